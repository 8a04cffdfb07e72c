//! The crate's own example, as a service runs it: the same set-up at every start.

use std::path::Path;

use rowtide::{CaptureOptions, Changes, Store, TableDef, Type, Value};

use crate::support::{column, numbers};

fn run(path: &Path) -> rowtide::Result<Changes> {
    let store = Store::open(path)?;
    let orders = store.create_table(
        TableDef::new("orders")
            .column("id", Type::BigInt)
            .column("status", Type::Text)
            .primary_key(["id"]),
    )?;
    let changes = store.enable_capture(&orders, CaptureOptions::default())?;

    store.write(|tx| tx.upsert(&orders, (1, "new")))?;
    store.write(|tx| tx.update(&orders, 1, [("status", "paid")]))?;
    Ok(changes)
}

#[test]
fn the_example_runs_twice_on_one_directory() -> rowtide::Result<()> {
    let directory = tempfile::tempdir().unwrap();
    for all_operations in [&[2, 4][..], &[2, 4, 4, 4]] {
        let changes = run(&directory.path().join("shop"))?;
        assert_eq!(numbers(changes.all(..)?, "__$operation"), all_operations);
        assert_eq!(numbers(changes.net(..)?, "__$operation"), [2]);
        assert_eq!(column(changes.net(..)?, "status"), [Value::from("paid")]);
    }
    Ok(())
}

#[test]
fn handles_can_be_shared_between_threads() {
    fn shared<T: Clone + Send + Sync + 'static>() {}
    shared::<(Store, Changes, rowtide::Table, rowtide::Snapshot, rowtide::cdc::Capture)>();
}
