//! A consumer in another process is killed again and again, while writers, DDL and cleanup go on,
//! and the writer's store is closed and opened.

use std::sync::atomic::{AtomicBool, Ordering};

use rowtide::cdc::Instance;
use rowtide::{
    Access, Alter, Collation, ColumnDef, EngineError, Isolation, Store, Transaction, Type,
};

use super::*;
use crate::process::Process;
use crate::support::{noise, seeds};

const TABLES: [&str; 2] = ["a", "other.dbo.b"];

/// So small that flushes, checkpoints and the reuse of log files never stop.
fn open(path: impl AsRef<Path>, access: Access) -> Store {
    Store::open_with(path, Options { memory_budget_bytes: 512 << 10, access, ..Options::default() })
        .unwrap()
}

fn follow(directory: &Path, prepare: impl Fn(FeedBuilder) -> FeedBuilder) -> Store {
    let (source, copy) = (
        open(directory.join("source"), Access::ReadOnly),
        open(directory.join("copy"), Access::Create),
    );
    let feed = source.consumer("copy").at(replica::cursor(&copy)).batch_rows(40);
    let is_net = directory.join("net").exists();
    let mut feed = prepare(if is_net { feed.net() } else { feed }).open().unwrap();
    while let Some(batch) = feed.next(Duration::from_secs(60)).unwrap() {
        replica::load(&copy, &batch);
        println!("step");
        feed.ack(batch.cursor()).unwrap();
    }
    copy
}

#[test]
#[ignore = "the process that the test below starts and kills"]
fn consumer_process() {
    Process::directory().inspect(|directory| drop(follow(directory, |feed| feed)));
}

fn write(
    tx: &mut Transaction,
    tables: &[Table],
    rng: &mut fastrand::Rng,
) -> Result<(), EngineError> {
    for _ in 0..rng.usize(1..20) {
        let table = tx.catalog().table_by_id(tables[rng.usize(..2)].id()).unwrap().clone();
        let (id, text) = (rng.i64(0..150), noise(rng, 200));
        let mut row = vec![Value::Int(id), text.into()];
        row.resize_with(table.columns().len(), || Value::Int(rng.i64(0..1000)));
        if rng.u8(..4) == 0 {
            tx.delete(&table, id).map(drop)?
        } else {
            tx.upsert(&table, row).map(drop)?
        }
    }
    Ok(())
}

fn alter(
    tx: &mut Transaction,
    table: &Table,
    rng: &mut fastrand::Rng,
) -> Result<Table, EngineError> {
    let table = tx.catalog().table_by_id(table.id()).unwrap().clone();
    let (name, fresh) = (table.columns().last().unwrap().name.clone(), format!("n{}", rng.u64(..)));
    let alter = match rng.u8(..5) {
        0 if table.columns().len() > 2 => Alter::DropColumn(name),
        1 if table.columns().len() > 2 => Alter::AlterColumn {
            name,
            ty: Type::BigInt,
            nullable: true,
            collation: Collation::Binary,
        },
        2 => Alter::RenameColumn { from: name, to: fresh },
        _ => Alter::AddColumn {
            column: ColumnDef::new(fresh, Type::Int),
            fill: rng.bool().then(|| rng.i32(..)).into(),
        },
    };
    tx.alter_table(&table, alter)
}

fn clean(store: &Store) {
    let cleaned = store.write_with(Isolation::Serializable, |tx| {
        Instance::all(tx.catalog())?
            .iter()
            .try_for_each(|instance| store.cdc().discard_before(tx, instance, Lsn::MAX).map(drop))
    });
    cleaned.unwrap();
}

/// Stops the other threads when the test ends, however it does.
struct Finish<'a>(&'a AtomicBool);

impl Drop for Finish<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Runs writers, DDL and cleanup for as long as `meanwhile` takes.
fn churn(
    store: &Store,
    tables: &[Table],
    rng: &mut fastrand::Rng,
    meanwhile: impl FnOnce(&mut fastrand::Rng),
) {
    let is_over = &AtomicBool::new(false);
    std::thread::scope(|scope| {
        let _finish = Finish(is_over);
        for role in 0..3 {
            let mut rng = rng.fork();
            scope.spawn(move || {
                while !is_over.load(Ordering::Relaxed) {
                    match (role, rng.u8(..5)) {
                        (0, 0) => drop(
                            store.write(|tx| alter(tx, &tables[rng.usize(..2)], &mut rng)).unwrap(),
                        ),
                        (0, _) => clean(store),
                        _ => store.write(|tx| write(tx, tables, &mut rng)).unwrap().value,
                    }
                    std::thread::sleep(Duration::from_millis(8));
                }
            });
        }
        meanwhile(rng);
    });
}

#[test]
fn the_copy_of_a_killed_consumer_ends_equal_to_its_source() {
    for seed in seeds(0..2) {
        let (directory, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(seed));
        let (directory, source) = (directory.path(), directory.path().join("source"));
        if seed % 2 == 1 {
            std::fs::write(directory.join("net"), "").unwrap();
        }
        let mut store = open(&source, Access::Create);
        let tables = TABLES.map(|name| store.create_table(two_columns(name)).unwrap());
        for table in &tables {
            store.write(|tx| (0..10).try_for_each(|_| write(tx, &tables, &mut rng))).unwrap();
            store.enable_capture(table, following()).unwrap();
        }
        for round in 0..8 {
            let mut consumer = Process::start("feeds::killed::consumer_process", directory);
            if round % 2 == 1 {
                churn(&store, &tables, &mut rng, |_| consumer.await_lines("step", 1));
                store.close().unwrap();
                store = open(&source, Access::Write);
            }
            churn(&store, &tables, &mut rng, |rng| {
                consumer.await_lines("step", if round == 0 { 1 } else { rng.usize(3..15) });
                std::thread::sleep(Duration::from_micros(rng.u64(..3000)));
                consumer.kill();
            });
        }
        let copy = follow(directory, FeedBuilder::until_now);
        for (name, table) in TABLES.iter().zip(&tables) {
            assert_eq!(
                replica::rows(&copy, &copy.table(*name).unwrap()),
                replica::rows(&store, table),
                "seed {seed}"
            );
        }
        clean(&store);
        assert!(store.changes(TABLES[0]).unwrap().instance().unwrap().removed_through().is_some());
    }
}
