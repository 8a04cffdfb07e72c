//! How a table's rows are spread over files.

use std::ops::Range;

use rowtide_engine::env::OpenMode;
use rowtide_engine::{Background, Engine, Error, Options, Table, TableDef, Type};

use crate::support::{create, open, pairs, rows, tiny, write};

fn files(engine: &Engine) -> Vec<String> {
    engine.directory().child("tables").list().unwrap()
}

fn upsert(engine: &Engine, table: &Table, ids: Range<i32>, value: i32) {
    write(engine, |tx| ids.clone().try_for_each(|id| tx.upsert(table, (id, value)))).unwrap();
}

#[test]
fn a_small_budget_does_not_make_a_file_of_each_memtable() {
    let engine = open(&Options { memory_budget_bytes: 1 << 20, ..tiny() });
    let notes = TableDef::new("t").column("id", Type::Int).column("note", Type::Text);
    let (table, note) = (create(&engine, notes.primary_key(["id"])), "x".repeat(2000));
    // Each commit spills to several files, and none overlaps another.
    for first in (0..6000).step_by(100) {
        write(&engine, |tx| {
            (first..first + 100).try_for_each(|id| tx.insert(&table, (id, &*note)))
        })
        .unwrap();
    }
    assert!(files(&engine).len() < 100, "{} files", files(&engine).len());
    assert_eq!(rows(&engine, &table).len(), 6000);
}

#[test]
fn a_merge_in_halves_keeps_each_row_once() {
    for background in [Background::Inline, Background::Threads] {
        let engine = open(&Options { background, ..tiny() });
        let table = create(&engine, pairs("t"));
        upsert(&engine, &table, 0..1001, 1);
        upsert(&engine, &table, 200..900, 2);
        engine.compact().and(engine.verify()).unwrap();
        let expected = (0..1001).map(|id| format!("{id},{}", 1 + (200..900).contains(&id) as u8));
        assert_eq!(rows(&engine, &table), Vec::from_iter(expected));
    }
}

#[test]
fn opening_reads_no_segment_but_a_read_checks_its_version() {
    let options = tiny();
    let engine = open(&options);
    let table = create(&engine, pairs("t"));
    upsert(&engine, &table, 0..10, 1);
    engine.flush().and(engine.close()).unwrap();
    let file = engine.directory().child("tables").open(&files(&engine)[0], OpenMode::Write);
    file.unwrap().write_at([99_u32, !99].map(u32::to_le_bytes).as_flattened(), 8).unwrap();
    let outcome = open(&options).snapshot().get(&table, 3);
    assert!(matches!(outcome, Err(Error::UnknownVersion { found: 99, .. })), "{outcome:?}");
}
