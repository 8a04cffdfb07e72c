//! What becomes of columns: projection, changes of schema, large values and SQL Server's NULLs.

use std::sync::Arc;

use rowtide_capture::CaptureOptions;
use rowtide_engine::{
    Alter, Collation, ColumnDef, Options, RowRules, Table, TableDef, Type, Value,
};
use rowtide_query::mask;

use crate::fixture::{Fixture, lines, rows, simple};

#[test]
fn projection_reaches_every_column_of_the_result() {
    let fixture = Fixture::new(simple());
    fixture.commit(|tx, t| tx.insert(t, (1, 10)).and_then(|()| tx.update(t, 1, [("v", 11)])));
    let table = fixture.changes.query_all().change_table();
    let names =
        Vec::from_iter(table.schema().unwrap().fields().iter().map(|field| field.name().clone()));
    assert_eq!(
        names.join(" "),
        "__$start_lsn __$end_lsn __$seqval __$operation __$update_mask id v __$command_id"
    );
    assert_eq!(lines(table.clone().project([7, 6, 3]).read(..), 0), ["1 10 2", "2 10 3", "2 11 4"]);
    assert_eq!(rows(table.project([]).read(..)), [[], [], []] as [[Value; 0]; 3]);
    assert_eq!(
        lines(fixture.changes.query_net().with_mask().columns(["V"]).project([3, 1]).read(..), 0),
        ["11 2"]
    );

    let instance = fixture.changes.instance().unwrap();
    let changed =
        ["id", "V", "w"].map(|column| mask::has_column_changed(&instance, column, &[0x02]));
    assert_eq!(changed, [Some(false), Some(true), None]);
}

#[test]
fn older_changes_are_converted_through_each_later_type() {
    let fixture = Fixture::new(simple().column("gone", Type::Int));
    let retype = |ty| Alter::AlterColumn {
        name: "v".into(),
        ty,
        nullable: true,
        collation: Collation::Binary,
    };
    let start = fixture.commit(|tx, t| tx.insert(t, (1, 10, 5)));
    fixture.commit(|tx, t| tx.update(t, 1, [("v", 11)]));
    fixture.alter(retype(Type::Decimal { precision: 12, scale: 2 }));
    fixture.alter(Alter::DropColumn("gone".into()));
    fixture.alter(retype(Type::VarChar(20)));
    fixture.alter(Alter::AddColumn { column: ColumnDef::new("w", Type::Int), fill: Value::Null });
    fixture.commit(|tx, t| tx.update(t, 1, [("w", 7)]));
    assert_eq!(
        lines(fixture.changes.query_all().update_old().read(..), 2),
        [
            "2 0x0F 1 10.00 5 NULL",
            "3 0x02 1 10.00 5 NULL",
            "4 0x02 1 11.00 5 NULL",
            "3 0x08 1 11.00 NULL NULL",
            "4 0x08 1 11.00 NULL 7",
        ]
    );
    let net = fixture.changes.query_net().with_mask().with_before().columns(["v", "w"]);
    let [row] = &rows(net.read(start.next()..))[..] else { panic!("one key changed") };
    assert_eq!(row[2].to_string(), "0x0A");
    assert_eq!(row[3..], ["11.00".into(), 7.into(), true.into(), "10.00".into(), Value::Null]);
}

#[test]
fn a_swap_under_a_named_index_loses_no_row() {
    let code = ColumnDef { nullable: false, ..ColumnDef::new("code", Type::Text) };
    let table = simple().with_column(code).unique("by_code", ["code"]);
    let fixture =
        Fixture::with(table, &CaptureOptions::default().index("by_code"), Options::in_memory());
    let start =
        fixture.commit(|tx, t| tx.insert(t, (1, 0, "a")).and_then(|()| tx.insert(t, (2, 0, "b"))));
    fixture.commit(|tx, t| {
        tx.statement(t, Default::default(), |statement| {
            statement.update_key(&[1.into()], &[(2, "b".into())])?;
            statement.update_key(&[2.into()], &[(2, "a".into())])
        })
    });
    let net = fixture.changes.query_net().with_mask();
    assert_eq!(lines(net.read(start.next()..), 1), ["4 0x07 1 0 b", "4 0x07 2 0 a"]);
}

/// Makes the last column twice the second.
struct Doubling;

impl RowRules for Doubling {
    fn default(&self, _: &Table, _: usize) -> rowtide_engine::Result<Value<'static>> {
        Ok(Value::Null)
    }

    fn complete(&self, _: &Table, row: &mut [Value<'_>]) -> rowtide_engine::Result<()> {
        if let [_, Value::Int(v), .., doubled] = row {
            *doubled = Value::Int(*v * 2);
        }
        Ok(())
    }
}

fn with_large_and_computed_columns(how: &CaptureOptions) -> Fixture {
    let doubled =
        ColumnDef { computed: Some("v * 2".into()), ..ColumnDef::new("doubled", Type::Int) };
    let table = simple()
        .column("max", Type::VarCharMax)
        .column("legacy", Type::LegacyText)
        .with_column(doubled);
    let fixture = Fixture::with(table, how, Options::in_memory());
    fixture.capture.engine().set_row_rules(Arc::new(Doubling));
    fixture.commit(|tx, t| {
        tx.insert(t, (1, 1, "m", "l", Value::Null))?;
        tx.update(t, 1, [("v", 2)])?;
        tx.update(t, 1, [("max", "M"), ("legacy", "L")])?;
        tx.delete(t, 1)
    });
    fixture
}

#[test]
fn old_rows_are_complete_unless_sql_servers_rules_are_asked_for() {
    let query = with_large_and_computed_columns(&CaptureOptions::default())
        .changes
        .query_all()
        .update_old();
    assert_eq!(
        lines(query.read(..), 2),
        [
            "2 0x1F 1 1 m l 2",
            "3 0x12 1 1 m l 2",
            "4 0x12 1 2 m l 4",
            "3 0x0C 1 2 m l 4",
            "4 0x0C 1 2 M L 4",
            "1 0x1F 1 2 M L 4"
        ]
    );
    assert_eq!(
        lines(query.sql_server().read(..), 2),
        [
            "2 0x1F 1 1 m l NULL",
            "3 0x02 1 1 NULL NULL NULL",
            "4 0x02 1 2 m l NULL",
            "3 0x0C 1 2 m NULL NULL",
            "4 0x0C 1 2 M L NULL",
            "1 0x1F 1 2 M NULL NULL",
        ]
    );
}

#[test]
fn by_sql_servers_rules_a_computed_column_alone_makes_no_update() {
    let how = CaptureOptions::default().columns(["id", "doubled"]);
    let query = with_large_and_computed_columns(&how).changes.query_all();
    assert_eq!(lines(query.read(..), 2), ["2 0x03 1 2", "4 0x02 1 4", "1 0x03 1 4"]);
    assert_eq!(lines(query.sql_server().read(..), 2), ["2 0x03 1 NULL", "1 0x03 1 NULL"]);
}

#[test]
fn large_values_come_whole_and_in_bounded_batches() {
    let table = TableDef::new("t")
        .column("id", Type::Int)
        .column("document", Type::Text)
        .primary_key(["id"]);
    let options = Options { memory_budget_bytes: 64 << 20, ..Options::in_memory() };
    let fixture = Fixture::with(table, &CaptureOptions::default(), options);
    let document = |id: i64| Value::from(format!("{id:04} is a document. ").repeat(5000));
    let start = fixture.commit(|tx, t| (0..60).try_for_each(|id| tx.insert(t, (id, document(id)))));
    fixture.commit(|tx, t| (0..60).try_for_each(|id| tx.upsert(t, (id, Value::Null))));
    fixture.capture.flush().unwrap();

    let all = fixture.changes.query_all().columns(["document"]).project([4]);
    assert_eq!(rows(all.read(..=start)), Vec::from_iter((0..60).map(|id| vec![document(id)])));
    let net = fixture.changes.query_net().with_before().columns(["document"]).project([3, 4]);
    let emptied = (0..60).map(|id| vec![Value::Null, true.into(), document(id)]);
    assert_eq!(rows(net.read(start.next()..)), Vec::from_iter(emptied));
    assert!(all.read(..).unwrap().all(|batch| batch.unwrap().num_rows() <= 16));
}

#[test]
fn every_type_comes_back_from_open_and_sealed_blocks() {
    let samples = [
        ("bit", "1"),
        ("tinyint", "255"),
        ("smallint", "-32768"),
        ("real", "1.5"),
        ("float", "-2.25"),
        ("decimal(18,2)", "-9999999999999999.99"),
        ("decimal(38,0)", "-99999999999999999999999999999999999999"),
        ("money", "-3.1415"),
        ("smallmoney", "-2.7182"),
        ("char(3)", "é"),
        ("binary(2)", "ab"),
        ("date", "0001-01-01"),
        ("time(7)", "23:59:59.9999999"),
        ("datetime", "1753-01-01"),
        ("datetime2(7)", "9999-12-31 23:59:59.9999999"),
        ("datetimeoffset(7)", "1960-02-03 04:05:06.7 -08:00"),
        ("uniqueidentifier", "00112233-4455-6677-8899-aabbccddeeff"),
    ];
    let types = samples.map(|(ty, _)| ty.parse::<Type>().unwrap());
    let cast = |(&ty, (_, text))| {
        let refuse = rowtide_engine::types::Truncation::Refuse;
        rowtide_engine::types::cast(Value::from(text), Type::VarCharMax, ty, refuse).unwrap()
    };
    let values = Vec::from_iter(types.iter().zip(samples).map(cast));
    let table =
        types.iter().fold(TableDef::new("t"), |table, &ty| table.column(ty.to_string(), ty));
    let fixture = Fixture::new(table);
    let written = Vec::from_iter(
        (0..600)
            .map(|at| if at % 3 == 0 { vec![Value::Null; types.len()] } else { values.clone() }),
    );
    fixture.commit(|tx, t| written.iter().try_for_each(|row| tx.insert(t, &row[..])));
    for _ in 0..2 {
        assert_eq!(rows(fixture.changes.query_all().project(4..4 + types.len()).read(..)), written);
        fixture.capture.flush().unwrap();
    }
}
