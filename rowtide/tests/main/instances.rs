//! Enabling and disabling: every option, and every refusal.

use rowtide::cdc::{self, Error as Refusal, Instance, NetChanges, Outcome};
use rowtide::{CaptureOptions, ColumnDef, Error, Isolation, TableDef, Type};

use crate::support::{MAIN, Shop, assert_refused, ids, two_columns};

fn enable(shop: &Shop, table: &str, options: CaptureOptions) -> cdc::Result<Instance> {
    shop.edit(|cdc, tx| cdc.enable_table(tx, &table.into(), &options))
        .map(|enabled| enabled.instance)
}

fn names(instance: &Instance) -> Vec<&str> {
    instance.columns().iter().map(|column| column.name.as_str()).collect()
}

fn items() -> TableDef {
    TableDef::new("items")
        .column("id", Type::Int)
        .with_column(ColumnDef { nullable: false, ..ColumnDef::new("sku", Type::Text) })
        .column("barcode", Type::Text)
        .column("__$operation", Type::Int)
        .primary_key(["id"])
        .unique("by_sku", ["sku"])
        .unique("by_barcode", ["barcode"])
        .index("plain", ["sku", "id"])
}

#[test]
fn a_table_is_refused_for_the_reasons_that_sql_server_gives() {
    let shop = Shop::new();
    for table in [
        items(),
        two_columns("cdc.own"),
        two_columns("other.dbo.t"),
        TableDef::new("heap").column("v", Type::Int),
    ] {
        shop.store.create_table(table).unwrap();
    }
    let before = shop.store.catalog().version();
    let options = CaptureOptions::sql_server;
    let items = |options| enable(&shop, "items", options);

    assert_refused!(enable(&shop, "other.dbo.t", options()), Refusal::DatabaseNotEnabled { .. });
    assert_refused!(enable(&shop, "", options()), Refusal::EmptyName { .. });
    assert_refused!(enable(&shop, "missing", options()), Refusal::NoSuchTable { .. });
    assert_refused!(enable(&shop, "CDC.own", options()), Refusal::ReservedSchema { .. });
    assert_refused!(items(options().name("n".repeat(101))), Refusal::InstanceNameTooLong { .. });
    assert_refused!(items(options().name("  ")), Refusal::InvalidInstanceName { .. });
    assert_refused!(items(options().name("DBO_T ")), Refusal::InstanceNameTaken { .. });
    assert_refused!(items(options().role(" ")), Refusal::EmptyRoleName);
    assert_refused!(items(options().role("a\0b")), Refusal::InvalidRoleName { .. });
    assert_refused!(items(options().filegroup("fast")), Refusal::NoSuchFilegroup { .. });
    assert_refused!(items(options().index("missing")), Refusal::NoSuchIndex { .. });
    assert_refused!(items(options().index("plain")), Refusal::IndexNotUnique { .. });
    assert_refused!(items(options().index("by_barcode")), Refusal::NullableKeyColumn { .. });
    assert_refused!(
        enable(&shop, "heap", options().net_changes(NetChanges::On)),
        Refusal::NetChangesNeedKey { .. }
    );
    assert_refused!(items(options().columns(["id", "missing"])), Refusal::NoSuchColumn { .. });
    assert_refused!(items(options()), Refusal::ReservedColumnName { .. });
    assert_refused!(items(options().columns(["sku"])), Refusal::KeyColumnNotCaptured { .. });
    assert_refused!(
        shop.edit(|cdc, tx| cdc.enable_database(tx, "Master")),
        Refusal::SystemDatabase { .. }
    );
    assert_eq!(shop.store.catalog().version(), before);

    enable(&shop, "t", options().name("second")).unwrap();
    assert_refused!(enable(&shop, "t", options().name("third")), Refusal::TooManyInstances { .. });
}

#[test]
fn keys_and_shapes_have_limits() {
    let shop = Shop::new();
    let name = |column: usize| format!("c{column}");
    let wide = (0..1019)
        .fold(TableDef::new("wide"), |table, column| table.column(name(column), Type::Int));
    shop.store.create_table(wide.primary_key((0..15).map(name))).unwrap();
    let without_net = || CaptureOptions::default().net_changes(NetChanges::Off);

    assert_refused!(
        enable(&shop, "wide", CaptureOptions::default()),
        Refusal::TooManyKeyColumns { .. }
    );
    assert_refused!(enable(&shop, "wide", without_net()), Refusal::TooManyColumns { .. });
    assert_eq!(
        enable(&shop, "wide", without_net().columns((1..1019).map(name))).unwrap().columns().len(),
        1018
    );
}

#[test]
fn an_instance_records_its_options() {
    let shop = Shop::new();
    shop.store.create_table(items()).unwrap();
    let options = CaptureOptions::sql_server().columns(["barcode", "SKU", "sku"]);
    let by_sku = enable(
        &shop,
        "items",
        options.clone().index("BY_SKU").role("readers  ").filegroup("primary"),
    )
    .unwrap();
    assert_eq!(
        (by_sku.name(), by_sku.role(), by_sku.filegroup()),
        ("dbo_items", Some("readers"), Some("PRIMARY"))
    );
    assert_eq!((names(&by_sku), by_sku.key()), (vec!["sku", "barcode"], &[0][..]));

    let without_net =
        enable(&shop, "items", options.name("plain").net_changes(NetChanges::Off)).unwrap();
    assert!(!without_net.supports_net_changes() && without_net.key().is_empty());
    assert_eq!(
        without_net.index().map(|index| index.id),
        without_net.table().primary_key().map(|index| index.id)
    );
}

#[test]
fn enabling_again_returns_a_matching_instance_and_names_a_difference() {
    let shop = Shop::new();
    shop.insert(1);
    assert_eq!(
        ids(&shop.store.enable_capture(&shop.table, CaptureOptions::sql_server()).unwrap()),
        [1]
    );
    let differing =
        shop.store.enable_capture(&shop.table, CaptureOptions::sql_server().columns(["id"]));
    assert!(differing.unwrap_err().to_string().contains("its columns are id, v"));
}

#[test]
fn an_instance_starts_at_the_point_in_its_transaction_where_it_was_enabled() {
    let shop = Shop::new();
    let enabled = shop.store.write_with(Isolation::Serializable, |tx| {
        let table = tx.create_table(two_columns("u"))?;
        tx.insert(&table, (1, "before"))?;
        shop.store.cdc().ensure_table(tx, &table, &CaptureOptions::default())?;
        tx.insert(&table, (2, "after"))?;
        Ok::<_, Error>(())
    });
    let changes = shop.store.changes("u").unwrap();
    assert_eq!(ids(&changes), [2]);
    let view = shop.store.cdc().view(changes.instance().unwrap().id()).unwrap();
    assert_eq!(
        (Some(view.min_lsn()), view.max_lsn()),
        (enabled.as_ref().unwrap().lsn, enabled.unwrap().lsn)
    );
}

#[test]
fn two_instances_overlap_from_the_start_of_the_second() {
    let shop = Shop::new();
    shop.insert(1);
    let second =
        shop.store.enable_capture(&shop.table, CaptureOptions::default().name("second")).unwrap();
    assert!(ids(&second).is_empty());
    shop.insert(2);
    assert_eq!((shop.ids(), ids(&second)), (vec![1, 2], vec![2]));
    assert!(matches!(shop.store.changes("t"), Err(Error::AmbiguousName { .. })));

    shop.store.disable_capture(&shop.changes()).unwrap();
    shop.insert(3);
    assert_eq!(ids(&shop.store.changes("t").unwrap()), [2, 3]);
}

#[test]
fn an_instance_enabled_again_under_its_name_is_another_one() {
    let shop = Shop::new();
    let old = shop.changes();
    shop.insert(1);
    shop.edit(|cdc, tx| cdc.disable_table(tx, &"t".into(), None)).unwrap();
    assert_eq!(cdc::jobs(&shop.store.catalog(), MAIN).unwrap(), []);
    assert_eq!(shop.store.cdc().commits(MAIN).unwrap().last(), None);

    shop.insert(2);
    let enabled = shop
        .edit(|cdc, tx| cdc.enable_table(tx, &"t".into(), &CaptureOptions::sql_server()))
        .unwrap();
    assert_eq!(enabled.started_jobs.len(), 2);
    shop.insert(3);
    assert_eq!(shop.ids(), [3]);
    assert!(old.all(..).is_err());
}

#[test]
fn disabling_is_refused_for_the_wrong_table() {
    let shop = Shop::new();
    shop.store.create_table(two_columns("u")).unwrap();
    let disable =
        |table: &str, instance| shop.edit(|cdc, tx| cdc.disable_table(tx, &table.into(), instance));
    assert_refused!(disable("t", Some("")), Refusal::EmptyName { .. });
    assert_refused!(disable("missing", None), Refusal::NoSuchTable { .. });
    assert_refused!(disable("u", None), Refusal::TableNotTracked { .. });
    assert_refused!(disable("t", Some("dbo_u")), Refusal::InstanceOfOtherTable { .. });
    assert_refused!(shop.store.changes("u"), Refusal::TableNotTracked { .. });
    assert!(matches!(shop.store.changes("missing"), Err(Error::UnknownName { .. })));
}

#[test]
fn disabling_a_database_removes_everything() {
    let shop = Shop::new();
    shop.insert(1);
    assert_eq!(shop.edit(|cdc, tx| cdc.enable_database(tx, "MAIN")).unwrap(), Outcome::Unchanged);
    assert_eq!(shop.edit(|cdc, tx| cdc.disable_database(tx, MAIN)).unwrap(), Outcome::Done);
    assert_eq!(shop.edit(|cdc, tx| cdc.disable_database(tx, MAIN)).unwrap(), Outcome::Unchanged);
    assert!(!cdc::is_tracked(&shop.store.catalog(), shop.table.id()));
    assert_refused!(shop.store.cdc().commits(MAIN), Refusal::DatabaseNotEnabled { .. });
    shop.store.flush().unwrap();
    assert_eq!(
        shop.files("changes").into_iter().map(|(name, _)| name).collect::<Vec<_>>(),
        ["manifest"]
    );
}

#[test]
fn a_rolled_back_enabling_leaves_nothing() {
    let shop = Shop::new();
    let table = shop.store.create_table(two_columns("other.dbo.u")).unwrap();
    let mut tx = shop.store.begin(Isolation::Serializable).unwrap();
    shop.store.cdc().ensure_table(&mut tx, &table, &CaptureOptions::default()).unwrap();
    assert!(cdc::is_tracked(tx.catalog(), table.id()));
    drop(tx);
    assert!(!cdc::is_enabled(&shop.store.catalog(), "other"));
}
