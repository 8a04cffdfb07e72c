//! What the tests share.

use rowtide_engine::log::{OperationKind, Record};
use rowtide_engine::{
    Background, DefinitionError, Engine, Error, Isolation, Options, Result, Scan, Snapshot, Table,
    TableDef, Transaction, Type,
};

/// A budget so small that a few hundred rows spill, flush and compact.
pub(crate) fn tiny() -> Options {
    Options {
        memory_budget_bytes: 72 << 10,
        background: Background::Inline,
        ..Options::in_memory()
    }
}

pub(crate) fn open(options: &Options) -> Engine {
    Engine::open("store", options.clone()).unwrap()
}

pub(crate) fn write<T>(
    engine: &Engine,
    work: impl FnMut(&mut Transaction) -> Result<T>,
) -> Result<T> {
    engine.write(Isolation::Serializable, work).map(|committed| committed.value)
}

pub(crate) fn begin(engine: &Engine) -> Transaction {
    engine.begin(Isolation::Serializable).unwrap()
}

pub(crate) fn create(engine: &Engine, def: TableDef) -> Table {
    write(engine, |tx| tx.create_table(def.clone())).unwrap()
}

/// `name(id int primary key, v int)`.
pub(crate) fn pairs(name: &str) -> TableDef {
    TableDef::new(name).column("id", Type::Int).column("v", Type::Int).primary_key(["id"])
}

pub(crate) fn scanned(snapshot: &Snapshot, table: &Table, scan: Scan) -> Vec<String> {
    let show = |row: rowtide_engine::Row| {
        row.values().unwrap().iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
    };
    snapshot.scan(table, scan).unwrap().map(|row| show(row.unwrap())).collect()
}

pub(crate) fn rows(engine: &Engine, table: &Table) -> Vec<String> {
    scanned(&engine.snapshot(), table, Scan::all())
}

/// The kinds of the row operations that `work` logs.
pub(crate) fn logged<T>(
    engine: &Engine,
    work: impl FnMut(&mut Transaction) -> Result<T>,
) -> Vec<OperationKind> {
    let log = engine.log();
    let (mut reader, mut kinds) = (log.reader(log.durable().position), Vec::new());
    write(engine, work).unwrap();
    while let Some(run) = reader.next_run(log.durable().position, 1 << 20, Vec::new()).unwrap() {
        for record in run.records() {
            if let Record::Rows(fragment) = record.unwrap() {
                kinds.extend(fragment.operations().map(|operation| operation.unwrap().kind));
            }
        }
    }
    kinds
}

pub(crate) fn problem<T: std::fmt::Debug>(outcome: Result<T>) -> DefinitionError {
    match outcome {
        Err(Error::Definition { problem, .. }) => *problem,
        other => panic!("expected a refused definition, got {other:?}"),
    }
}
