//! Changing definitions, with rows in the table.

use rowtide_engine::env::Directory;
use rowtide_engine::{
    Alter, Collation, ColumnDef, DefinitionError, Error, IndexDef, IndexKind, TableDef, Type, Value,
};

use crate::support::{begin, create, logged, open, pairs, problem, rows, tiny, write};

fn retype(name: &str, ty: Type) -> Alter {
    Alter::AlterColumn { name: name.into(), ty, nullable: true, collation: Collation::Binary }
}

#[test]
fn old_rows_read_as_if_they_had_been_rewritten() {
    let options = tiny();
    let engine = open(&options);
    let table = create(&engine, pairs("t").column("x", Type::Float));
    let mut tx = begin(&engine);
    tx.insert(&table, (1, 300, 2.75)).unwrap();
    tx.alter_table(
        &table,
        Alter::AddColumn { column: ColumnDef::new("w", Type::Int), fill: 7.into() },
    )
    .unwrap();
    assert!(matches!(tx.alter_table(&table, retype("v", Type::TinyInt)), Err(Error::Value { .. })));
    for alter in [
        retype("x", Type::Int),
        retype("x", Type::Float),
        retype("w", Type::Text),
        Alter::DropColumn("v".into()),
    ] {
        tx.alter_table(&table, alter).unwrap();
    }
    tx.alter_table(
        &table,
        Alter::AddColumn { column: ColumnDef::new("v", Type::Int), fill: Value::Null },
    )
    .unwrap();
    tx.insert(&table, (2, 0.5, "new", 1)).unwrap();
    tx.commit().unwrap();
    drop(engine);
    assert_eq!(rows(&open(&options), &table), ["1,2,7,NULL", "2,0.5,new,1"]);
}

#[test]
fn a_key_can_be_added_to_a_table_with_rows() {
    let engine = open(&tiny());
    let def = TableDef::new("t")
        .with_column(ColumnDef::new("id", Type::Int).not_null())
        .column("v", Type::Int);
    let table = create(&engine, def.index("by_v", ["v"]));
    write(&engine, |tx| (0..400).rev().try_for_each(|id| tx.insert(&table, (id, id % 7)))).unwrap();
    let add = |kind, column| Alter::AddIndex(IndexDef::new("k", kind, [column]));

    assert!(matches!(
        write(&engine, |tx| tx.alter_table(&table, add(IndexKind::Unique, "v"))),
        Err(Error::DuplicateKey { .. })
    ));
    assert_eq!(logged(&engine, |tx| tx.alter_table(&table, add(IndexKind::PrimaryKey, "id"))), []);
    assert_eq!(rows(&engine, &table)[..2], ["0,0", "1,1"]);
    assert!(matches!(
        problem(write(&engine, |tx| tx.alter_table(&table, retype("v", Type::BigInt)))),
        DefinitionError::ColumnInUse { .. }
    ));
    engine.verify().unwrap();
}

#[test]
fn ensuring_a_table_names_the_difference() {
    let engine = open(&tiny());
    let table = create(&engine, pairs("t"));
    let mut tx = begin(&engine);
    assert_eq!(tx.ensure_table(pairs("T")).unwrap().id(), table.id());
    let message = tx.ensure_table(pairs("t").column("w", Type::Date)).unwrap_err().to_string();
    assert!(message.contains("it lacks column 3 (w date)"), "{message}");
    assert_eq!(tx.commit().unwrap(), None);
}

#[test]
fn a_savepoint_undoes_ddl_and_entries() {
    let engine = open(&tiny());
    let mut tx = begin(&engine);
    tx.put_entry("notes", "kept", b"1");
    let savepoint = tx.savepoint();
    let table = tx.create_table(pairs("t")).unwrap();
    tx.remove_entry("notes", "kept");
    let later = tx.savepoint();
    tx.rollback_to(&savepoint).unwrap();
    assert!(matches!(tx.rollback_to(&later), Err(Error::StaleSavepoint)));
    assert!(matches!(tx.insert(&table, (1, 1)), Err(Error::NoSuchTable { .. })));
    let lsn = tx.commit().unwrap();
    assert_eq!(engine.catalog().entry("notes", "kept").map(|entry| entry.created.lsn), lsn);
}

#[test]
fn ddl_and_writes_that_race_do_not_both_commit() {
    let engine = open(&tiny());
    let table = create(&engine, pairs("t"));
    for ddl_first in [false, true] {
        let (mut writer, mut definer) = (begin(&engine), begin(&engine));
        writer.insert(&table, (i32::from(ddl_first), 1)).unwrap();
        definer
            .alter_table(&table, Alter::AddIndex(IndexDef::new("by_v", IndexKind::Unique, ["v"])))
            .unwrap();
        let (first, second) = if ddl_first { (definer, writer) } else { (writer, definer) };
        first.commit().unwrap();
        assert!(matches!(second.commit(), Err(Error::Conflict)));
        write(&engine, |tx| tx.delete(&table, 0)).unwrap();
    }
}

#[test]
fn dropping_a_table_frees_its_files() {
    let options = tiny();
    let engine = open(&options);
    let files =
        || Directory::new(options.file_system.clone(), "store/tables").list().unwrap().len();
    let table = create(&engine, pairs("t"));
    write(&engine, |tx| (0..2000).try_for_each(|id| tx.insert(&table, (id, id)))).unwrap();
    assert!(files() > 4);
    write(&engine, |tx| tx.drop_table(&table)).unwrap();
    assert_eq!(files(), 0);
}

#[test]
fn narrowing_conflicts_with_a_row_that_came_and_went() {
    for flush in [false, true] {
        let engine = open(&tiny());
        let table = create(&engine, pairs("t"));
        let mut narrower = begin(&engine);
        narrower.alter_table(&table, retype("v", Type::TinyInt)).unwrap();
        write(&engine, |tx| tx.insert(&table, (1, 300)).and(tx.delete(&table, 1))).unwrap();
        if flush {
            engine.flush().unwrap();
        }
        assert!(matches!(narrower.commit(), Err(Error::Conflict)));
    }
}
