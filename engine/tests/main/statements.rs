//! What one statement does, and what it logs.

use std::sync::Arc;

use arrow_array::{Int64Array, RecordBatch, StringArray};
use rowtide_engine::log::OperationKind::{Delete, Insert, MovedInsert, Update};
use rowtide_engine::{
    Alter, Collation, ColumnDef, Counts, Error, Result, Scan, Split, StatementOptions, Table,
    TableDef, Transaction, Type, Value, limits,
};

use crate::support::{begin, create, logged, open, pairs, rows, tiny, write};

/// `UPDATE t SET column = new(column)`.
fn update_all(
    tx: &mut Transaction,
    table: &Table,
    split: Split,
    column: usize,
    new: fn(i64) -> i64,
) -> Result<()> {
    let all = tx.scan(table, Scan::all())?.collect::<Result<Vec<_>>>()?;
    tx.statement(table, StatementOptions { split, ..Default::default() }, |statement| {
        all.iter().try_for_each(|row| {
            let value = new(row.value(column)?.as_int().unwrap());
            statement.update(row.borrowed(), &[(column, value.into())]).map(drop)
        })
    })
}

#[test]
fn moving_keys_logs_all_deletes_before_all_inserts() {
    let engine = open(&tiny());
    let table = create(&engine, pairs("t").unique("by_v", ["v"]));
    write(&engine, |tx| (1..=2).try_for_each(|id| tx.insert(&table, (id, id)))).unwrap();
    let split = [Delete, Delete, Insert, Insert];

    assert_eq!(
        logged(&engine, |tx| update_all(tx, &table, Split::WhenMoved, 0, |id| id + 1)),
        split
    );
    assert_eq!(logged(&engine, |tx| update_all(tx, &table, Split::WhenMoved, 1, |v| 3 - v)), split);
    assert_eq!(logged(&engine, |tx| update_all(tx, &table, Split::WhenMoved, 0, |id| id)), []);
    assert_eq!(logged(&engine, |tx| update_all(tx, &table, Split::Always, 0, |id| id)), split);
    assert_eq!(rows(&engine, &table), ["2,2", "3,1"]);

    let clash = write(&engine, |tx| update_all(tx, &table, Split::WhenMoved, 1, |_| 7));
    assert!(
        matches!(clash, Err(Error::DuplicateKey { index, key, .. }) if index == "by_v" && key == "7")
    );
    engine.verify().unwrap();
}

#[test]
fn moved_rows_that_outgrow_memory_can_still_be_changed_again() {
    let engine = open(&tiny());
    let (table, log) = (create(&engine, pairs("t")), engine.directory().child("log"));
    write(&engine, |tx| (0..600).try_for_each(|id| tx.insert(&table, (id, id)))).unwrap();
    let kinds = logged(&engine, |tx| {
        tx.statement(&table, StatementOptions::default(), |statement| {
            for id in (0..600).rev() {
                statement.update_key(&[id.into()], &[(0, (id + 1).into())])?;
            }
            assert!(log.list()?.iter().any(|name| name.ends_with(".staged")));
            // The statement still knows each row under its old key.
            statement.update_key(&[599.into()], &[(1, Value::Null)])?;
            statement.delete_key(&[300.into()])
        })
    });
    assert_eq!(kinds, [vec![Delete; 600], vec![Insert; 599]].concat());
    let kept = (0..599).filter(|&id| id != 300).map(|id| format!("{},{id}", id + 1));
    assert_eq!(rows(&engine, &table), kept.chain(["600,NULL".to_owned()]).collect::<Vec<_>>());
}

#[test]
fn a_single_row_is_split_only_when_its_identity_moves() {
    let engine = open(&tiny());
    let table = create(&engine, pairs("t").unique("by_v", ["v"]));
    assert_eq!(logged(&engine, |tx| tx.upsert(&table, (1, 1))), [Insert]);
    assert_eq!(logged(&engine, |tx| tx.upsert(&table, (1, 1))), []);
    assert_eq!(logged(&engine, |tx| tx.update(&table, 1, [("V", 2)])), [Update]);
    assert_eq!(logged(&engine, |tx| tx.update(&table, 1, [("id", 5)])), [Delete, MovedInsert]);
    write(&engine, |tx| {
        tx.alter_table(&table, Alter::IdentifyRows { index: "by_v".into(), identifies: true })
    })
    .unwrap();
    assert_eq!(logged(&engine, |tx| tx.update(&table, 5, [("v", 3)])), [Delete, MovedInsert]);
}

#[test]
fn a_failed_statement_leaves_its_transaction_as_it_was() {
    let engine = open(&tiny());
    let table = create(&engine, pairs("t"));
    let mut tx = begin(&engine);
    tx.insert(&table, (-1, 0)).unwrap();
    let options = StatementOptions::default();
    let spills_then_clashes = tx.statement(&table, options, |s| {
        (0..900).chain([-1]).try_for_each(|id| s.insert(&[id.into(), Value::Null]))
    });
    assert!(matches!(spills_then_clashes, Err(Error::DuplicateKey { .. })));
    let swallows_an_error = tx.statement(&table, options, |s| {
        Ok::<_, Error>(s.insert(&[Value::Null, Value::Null]).is_err())
    });
    assert!(matches!(swallows_an_error, Err(Error::BrokenStatement { .. })));
    assert_eq!(tx.operations_logged(), 1);
    tx.commit().unwrap();
    assert_eq!(rows(&engine, &table), ["-1,0"]);
}

#[test]
fn a_row_that_waits_for_its_statements_end_meets_the_limits_too() {
    let engine = open(&tiny());
    let def = TableDef::new("t").column("id", Type::Text).column("v", Type::Int);
    let table = create(&engine, def.primary_key(["id"]).unique("by_v", ["v"]));
    write(&engine, |tx| tx.insert(&table, ("a", 1))).unwrap();
    let clashes = write(&engine, |tx| tx.upsert(&table, ("k".repeat(70_000), 1)));
    assert!(matches!(clashes, Err(Error::Limit { limit: limits::MAX_KEY_BYTES, .. })));
    let moves = write(&engine, |tx| tx.update(&table, "a", [("id", "k".repeat(70_000))]));
    assert!(matches!(moves, Err(Error::Limit { limit: limits::MAX_KEY_BYTES, .. })));
    assert_eq!(rows(&engine, &table), ["a,1"]);
}

#[test]
fn bad_input_names_its_cause() {
    let engine = open(&tiny());
    let table = create(
        &engine,
        TableDef::new("t").column("id", Type::Text).column("v", Type::TinyInt).primary_key(["id"]),
    );
    let mut tx = begin(&engine);
    let errors = [
        (tx.insert(&table, ("a", 256)), "column v of main.dbo.t: 256 is out of range"),
        (tx.insert(&table, (1, 1)), "column id of main.dbo.t: expected nvarchar(max)"),
        (tx.insert(&table, (Value::Null, 1)), "column id of main.dbo.t does not allow NULL"),
        (tx.insert(&table, "a"), "has 2 column(s), but 1 value(s)"),
        (
            tx.insert(&table, ("k".repeat(limits::MAX_KEY_BYTES + 1), 1)),
            "bytes of a primary key of main.dbo.t",
        ),
        (tx.update(&table, "a", [("w", 1)]).map(drop), "has no column w"),
        (tx.update(&table, "a", [("v", 1), ("V", 2)]).map(drop), "is given twice"),
    ];
    for (outcome, expected) in errors {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert_eq!(tx.commit().unwrap(), None);
}

#[test]
fn a_key_that_ignores_case_keeps_what_was_typed() {
    let engine = open(&tiny());
    let name = ColumnDef::new("name", Type::NVarChar(5)).collation(Collation::CaseInsensitive);
    let table = create(&engine, TableDef::new("t").with_column(name).primary_key(["name"]));
    write(&engine, |tx| tx.insert(&table, "Éva")).unwrap();
    assert!(matches!(
        write(&engine, |tx| tx.insert(&table, "éVA ")),
        Err(Error::DuplicateKey { .. })
    ));
    assert_eq!(
        engine.snapshot().get(&table, "ÉVA").unwrap().unwrap().value(0).unwrap(),
        "Éva".into()
    );
    assert!(engine.snapshot().get(&table, "longer than the column").unwrap().is_none());
}

#[test]
fn batches_match_columns_by_name() {
    let engine = open(&tiny());
    let table = create(&engine, pairs("t").column("note", Type::Text));
    let batch = |ids: &[i64], notes: &[&str]| {
        let columns = [
            ("NOTE", Arc::new(StringArray::from(notes.to_vec())) as _),
            ("id", Arc::new(Int64Array::from(ids.to_vec())) as _),
        ];
        RecordBatch::try_from_iter(columns).unwrap()
    };
    let mut tx = begin(&engine);
    tx.insert_batch(&table, &batch(&[1, 2, 3], &["a", "b", "c"])).unwrap();
    tx.update(&table, 2, [("v", 20)]).unwrap();
    let counts = tx.upsert_batch(&table, &batch(&[1, 2, 4], &["a", "B", "d"])).unwrap();
    assert_eq!(counts, Counts { inserted: 1, updated: 1, deleted: 0, unchanged: 1 });
    assert_eq!(tx.update_batch(&table, &batch(&[4, 9], &["D", "x"])).unwrap().updated, 1);
    assert_eq!(tx.delete_batch(&table, &batch(&[3, 9], &["", ""])).unwrap().deleted, 1);
    assert!(matches!(
        tx.insert_batch(&table, &batch(&[7, 1], &["", ""])),
        Err(Error::InBatch { row: 1, .. })
    ));
    tx.commit().unwrap();
    assert_eq!(rows(&engine, &table), ["1,NULL,a", "2,20,B", "4,NULL,D"]);

    let batches = engine
        .snapshot()
        .scan(&table, Scan::all())
        .unwrap()
        .batches()
        .collect::<Result<Vec<_>>>()
        .unwrap();
    assert_eq!((batches.len(), batches[0].num_rows(), batches[0].num_columns()), (1, 3, 3));
}
