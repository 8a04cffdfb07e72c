//! DDL on captured tables.

use std::path::Path;

use rowtide::cdc::{self, Error as Refusal, JobKind};
use rowtide::{
    Alter, CaptureOptions, ColumnDef, EngineError, IndexDef, IndexKind, Lsn, Options, Type, Value,
};

use crate::support::{MAIN, Shop, assert_refused, column, ids};

fn alter(shop: &Shop, alter: Alter) -> Result<Lsn, EngineError> {
    Ok(shop.store.write(|tx| tx.alter_table(&shop.table, alter.clone()))?.lsn.unwrap())
}

fn add(name: &str, ty: Type) -> Alter {
    Alter::AddColumn { column: ColumnDef::new(name, ty), fill: Value::Null }
}

fn retype(name: &str, ty: Type) -> Alter {
    Alter::AlterColumn { name: name.into(), ty, nullable: true, collation: Default::default() }
}

fn rename(from: &str, to: &str) -> Alter {
    Alter::RenameColumn { from: from.into(), to: to.into() }
}

fn set(shop: &Shop, id: i64, column: &str, value: impl Into<Value<'static>>) -> Lsn {
    let value = value.into();
    shop.clock.advance(1);
    shop.store
        .write(|tx| tx.update(&shop.table, id, [(column, value.clone())]))
        .unwrap()
        .lsn
        .unwrap()
}

fn history(shop: &Shop) -> Vec<(Lsn, String, bool)> {
    let events = shop.store.cdc().ddl_history(&shop.instance()).unwrap().into_iter();
    events.map(|event| (event.stamp.lsn, event.command, event.required_column_update)).collect()
}

#[test]
fn only_a_following_instance_takes_a_new_column() {
    let shop = Shop::new();
    let following = shop
        .store
        .enable_capture(&shop.table, CaptureOptions::default().name("following"))
        .unwrap();
    shop.insert(1);
    let added = alter(&shop, add("w", Type::Int)).unwrap();
    set(&shop, 1, "w", 7);
    set(&shop, 1, "w", 8);
    assert_eq!(column(following.all(..).unwrap(), "w"), [Value::Null, 7.into(), 8.into()]);
    assert_eq!(shop.ids(), [1]);
    assert_eq!(
        history(&shop),
        [(added, "ALTER TABLE [dbo].[t] ADD [w] int NULL".to_owned(), false)]
    );
}

#[test]
fn earlier_changes_show_what_a_new_column_was_filled_with() {
    let shop = Shop::with(Path::new("shop"), Options::in_memory(), CaptureOptions::default());
    shop.insert(1);
    alter(&shop, Alter::AddColumn { column: ColumnDef::new("w", Type::Int), fill: 1000.into() })
        .unwrap();
    assert_eq!(column(shop.changes().net(..).unwrap(), "w"), [1000.into()]);

    shop.store.write(|tx| tx.update(&shop.table, 1, [("w", 5)])).unwrap();
    let last = set(&shop, 1, "v", "other");
    assert_refused!(alter(&shop, retype("w", Type::TinyInt)), Refusal::ChangesWouldNotFit { .. });
    shop.edit(|cdc, tx| cdc.discard_before(tx, &shop.instance(), last)).unwrap();
    alter(&shop, retype("w", Type::TinyInt)).unwrap();
}

#[test]
fn a_dropped_column_keeps_its_old_values_and_its_place() {
    let mut shop = Shop::new();
    shop.store.enable_capture(&shop.table, CaptureOptions::default().name("following")).unwrap();
    shop.insert(1);
    alter(&shop, Alter::DropColumn("v".into())).unwrap();
    alter(&shop, add("v", Type::Int)).unwrap();
    shop.store.write(|tx| tx.insert(&shop.table, (2, 20))).unwrap();
    shop.reopen();

    let following = shop.store.changes("following").unwrap();
    assert_eq!(column(shop.changes().all(..).unwrap(), "v"), ["new".into(), Value::Null]);
    assert_eq!(column(following.all(..).unwrap(), "v__dropped_2"), ["new".into(), Value::Null]);
    assert_eq!(column(following.all(..).unwrap(), "v"), [Value::Null, 20.into()]);
}

#[test]
fn a_retyped_column_converts_its_old_changes() {
    let shop = Shop::new();
    shop.store.write(|tx| tx.insert(&shop.table, (1, "42"))).unwrap();
    let altered = shop.store.write(|tx| {
        tx.set_ddl_text("alter it");
        tx.alter_table(&shop.table, add("w", Type::Int))?;
        tx.alter_table(&shop.table, retype("v", Type::Int))
    });
    set(&shop, 1, "v", 43);
    assert_eq!(column(shop.changes().all(..).unwrap(), "v"), [42.into(), 43.into()]);
    assert_eq!(history(&shop), [(altered.unwrap().lsn.unwrap(), "alter it".to_owned(), true)]);
}

#[test]
fn narrowing_is_refused_until_the_changes_that_would_not_fit_are_cleaned_up() {
    let shop = Shop::new();
    shop.store.write(|tx| tx.insert(&shop.table, (1, "much too long"))).unwrap();
    let shortened = set(&shop, 1, "v", "ok");
    let last = set(&shop, 1, "v", "fine");
    shop.store.flush().unwrap();
    for (mark, fits) in [(Lsn::ZERO, false), (shortened, false), (last, true)] {
        shop.edit(|cdc, tx| cdc.discard_before(tx, &shop.instance(), mark)).unwrap();
        match alter(&shop, retype("v", Type::NVarChar(4))) {
            outcome if fits => drop(outcome.unwrap()),
            outcome => assert_refused!(outcome, Refusal::ChangesWouldNotFit { .. }),
        }
    }
    assert_eq!(column(shop.changes().all(..).unwrap(), "v"), ["fine".into()]);
    assert_eq!(history(&shop).len(), 1);
}

#[test]
fn narrowing_is_refused_for_changes_that_are_not_captured_yet() {
    let shop = Shop::new();
    let come_and_go = |tx: &mut rowtide::Transaction| {
        tx.insert(&shop.table, (1, "much too long"))?;
        tx.delete(&shop.table, 1)
    };
    let in_one_transaction = shop.store.write(|tx| {
        come_and_go(tx)?;
        tx.alter_table(&shop.table, retype("v", Type::NVarChar(4)))
    });
    assert_refused!(in_one_transaction, Refusal::ChangesWouldNotFit { .. });

    shop.edit(|cdc, tx| cdc.stop_job(tx, MAIN, JobKind::Capture)).unwrap();
    shop.store.write(come_and_go).unwrap();
    assert_refused!(
        alter(&shop, retype("v", Type::NVarChar(4))),
        Refusal::ChangesWouldNotFit { .. }
    );
}

#[test]
fn narrowing_conflicts_with_a_change_that_slips_in_before_it_commits() {
    let shop = Shop::new();
    let mut narrowing = shop.store.begin(rowtide::Isolation::ReadCommitted).unwrap();
    narrowing.alter_table(&shop.table, retype("v", Type::NVarChar(4))).unwrap();
    let slipped_in = shop.store.write(|tx| {
        tx.insert(&shop.table, (1, "much too long"))?;
        tx.delete(&shop.table, 1)
    });
    slipped_in.unwrap();
    assert!(matches!(narrowing.commit(), Err(EngineError::Conflict)));
}

#[test]
fn ddl_shows_in_the_history_once_capture_reaches_it() {
    let shop = Shop::new();
    shop.edit(|cdc, tx| cdc.stop_job(tx, MAIN, JobKind::Capture)).unwrap();
    shop.insert(1);
    alter(&shop, Alter::DropColumn("v".into())).unwrap();
    assert_eq!(history(&shop), []);
    shop.edit(|cdc, tx| cdc.start_job(tx, MAIN, JobKind::Capture)).unwrap();
    assert_eq!(history(&shop).len(), 1);
    assert_eq!(column(shop.changes().all(..).unwrap(), "v"), ["new".into()]);
}

#[test]
fn what_identifies_rows_or_would_lose_changes_is_refused() {
    let shop = Shop::new();
    let primary_key = shop.table.primary_key().unwrap().name.clone();
    assert_refused!(
        shop.store.write(|tx| tx.truncate_table(&shop.table)),
        Refusal::TruncateTracked { .. }
    );
    assert_refused!(alter(&shop, rename("V", "w")), Refusal::RenameCapturedColumn { .. });
    assert_refused!(
        alter(&shop, Alter::DropConstraint(primary_key)),
        Refusal::IdentifyingConstraint { .. }
    );
    assert_refused!(alter(&shop, retype("id", Type::Int)), Refusal::IdentifyingColumn { .. });
    assert_refused!(
        alter(&shop, Alter::DropColumn("id".into())),
        Refusal::IdentifyingColumn { .. }
    );
    assert_refused!(alter(&shop, Alter::Rename("other.dbo.t".into())), Refusal::MoveTracked { .. });
    assert_eq!(history(&shop), []);

    let index = IndexDef {
        name: "by_id".into(),
        columns: vec!["id".into()],
        kind: IndexKind::Unique,
        clustered: false,
    };
    alter(&shop, Alter::AddIndex(index)).unwrap();
    let by_index = shop
        .store
        .enable_capture(&shop.table, CaptureOptions::default().name("second").index("by_id"))
        .unwrap();
    assert_refused!(
        alter(&shop, Alter::DropIndex("by_id".into())),
        Refusal::IdentifyingIndex { .. }
    );
    shop.store.disable_capture(&by_index).unwrap();
    alter(&shop, Alter::DropIndex("by_id".into())).unwrap();
}

#[test]
fn capture_goes_on_through_renames() {
    let shop = Shop::with(Path::new("shop"), Options::in_memory(), CaptureOptions::default());
    shop.insert(1);
    alter(&shop, Alter::Rename("renamed".into())).unwrap();
    alter(&shop, rename("v", "w")).unwrap();
    assert_refused!(alter(&shop, rename("w", "__$seqval")), Refusal::ReservedColumnName { .. });
    shop.insert(2);
    assert_eq!(ids(&shop.store.changes("renamed").unwrap()), [1, 2]);
    assert_eq!(column(shop.changes().all(..).unwrap(), "w"), ["new".into(), "new".into()]);
    assert_eq!(history(&shop), []);
}

#[test]
fn dropping_a_table_removes_its_instances() {
    let mut shop = Shop::new();
    shop.insert(1);
    shop.store.write(|tx| tx.drop_table(&shop.table)).unwrap();
    shop.reopen();
    assert!(cdc::Instance::all(&shop.store.catalog()).unwrap().is_empty());
    assert_eq!(cdc::jobs(&shop.store.catalog(), MAIN).unwrap(), []);
}
