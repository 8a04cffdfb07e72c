//! Measures memory, time and disk use on data far larger than the default memory budget.
//!
//!     cargo run --release --example bounds -- history|transaction|steady|wide|cycles COUNT
//!
//! The store is made in the temporary directory, and removed afterwards.

mod meter;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fastrand::Rng;
use rowtide::arrow_array::{ArrayRef, Int32Array, Int64Array, RecordBatch, StringArray};
use rowtide::{
    Access, Batches, CaptureOptions, Changes, Isolation, Options, Result, Store, Table, TableDef,
    Type,
};

use meter::{disk_mib, file_sizes, measured};

const BATCH_ROWS: i64 = 10_000;
const STATUSES: [&str; 5] = ["new", "paid", "packed", "shipped", "returned"];

struct Orders {
    store: Store,
    table: Table,
    changes: Changes,
    rng: Rng,
    /// Goes in each row written, so that every update changes something.
    revision: i32,
}

impl Orders {
    fn open(path: &Path) -> Result<Self> {
        let store = Store::open(path)?;
        let table = TableDef::new("orders")
            .column("id", Type::BigInt)
            .column("customer", Type::Int)
            .column("cents", Type::BigInt)
            .column("status", Type::Text)
            .column("revision", Type::Int);
        let table = store.create_table(table.primary_key(["id"]))?;
        let changes = store.enable_capture(&table, CaptureOptions::default())?;
        Ok(Self { store, table, changes, rng: Rng::with_seed(1), revision: 0 })
    }

    fn batch(&mut self, ids: Vec<i64>) -> RecordBatch {
        let (rows, rng) = (|| 0..ids.len(), &mut self.rng);
        let first = self.revision;
        self.revision = first.wrapping_add(ids.len() as i32);
        let customers = Int32Array::from_iter_values(rows().map(|_| rng.i32(0..1_000_000)));
        let cents = Int64Array::from_iter_values(rows().map(|_| rng.i64(0..100_000)));
        let statuses = StringArray::from_iter_values(rows().map(|_| STATUSES[rng.usize(..5)]));
        let revisions =
            Int32Array::from_iter_values(rows().map(|row| first.wrapping_add(row as i32)));
        let columns: [(_, ArrayRef); 5] = [
            ("id", Arc::new(Int64Array::from(ids))),
            ("customer", Arc::new(customers)),
            ("cents", Arc::new(cents)),
            ("status", Arc::new(statuses)),
            ("revision", Arc::new(revisions)),
        ];
        RecordBatch::try_from_iter(columns).expect("the columns are equally long")
    }

    fn load(&mut self, rows: i64) -> Result<()> {
        for ids in batches_of_ids(rows) {
            let batch = self.batch(ids);
            self.store.write(|tx| tx.insert_batch(&self.table, &batch))?;
        }
        self.settle()
    }

    /// Waits for capture, and for the flushes and compactions that are due.
    fn settle(&self) -> Result<()> {
        self.store.cdc().catch_up()?;
        Ok(self.store.engine().settle()?)
    }

    /// Updates `rows` random rows of as many, and returns the longest that a commit took.
    fn update(&mut self, rows: i64) -> Result<Duration> {
        let mut longest = Duration::ZERO;
        for mut ids in batches_of_ids(rows) {
            ids.fill_with(|| self.rng.i64(0..rows));
            let (batch, start) = (self.batch(ids), Instant::now());
            self.store.write(|tx| tx.update_batch(&self.table, &batch))?;
            longest = longest.max(start.elapsed());
        }
        self.settle()?;
        Ok(longest)
    }
}

fn batches_of_ids(rows: i64) -> impl Iterator<Item = Vec<i64>> {
    (0..rows)
        .step_by(BATCH_ROWS as usize)
        .map(move |first| (first..rows.min(first + BATCH_ROWS)).collect())
}

fn count(batches: Batches) -> Result<i64> {
    batches.map(|batch| Ok(batch?.num_rows() as i64)).sum()
}

/// Loads the rows, makes as many random updates, and reads the whole history both ways.
fn history(path: &Path, rows: i64) -> Result<()> {
    let mut orders = Orders::open(path)?;
    measured("insert", || orders.load(rows))?;
    let longest = measured("update", || orders.update(rows))?;
    assert_eq!(measured("all changes", || count(orders.changes.all(..)?))?, 2 * rows);
    assert_eq!(measured("net changes", || count(orders.changes.net(..)?))?, rows);
    orders.store.close()?;
    let start = Instant::now();
    let _store = Store::open(path)?;
    let (opening, disk) = (start.elapsed(), disk_mib(path));
    println!("longest commit {longest:.0?}; opening {opening:.1?}; {disk:.0} MiB on disk");
    Ok(())
}

/// Inserts all the rows in one transaction.
fn transaction(path: &Path, rows: i64) -> Result<()> {
    let mut orders = Orders::open(path)?;
    let captured = measured("commit and read", || {
        let mut tx = orders.store.begin(Isolation::Serializable)?;
        for ids in batches_of_ids(rows) {
            let batch = orders.batch(ids);
            tx.insert_batch(&orders.table, &batch)?;
        }
        tx.commit()?;
        count(orders.changes.all(..)?)
    })?;
    assert_eq!(captured, rows);
    orders.store.close()
}

/// Round after round, makes as many updates as there are rows, and cleans up the round before.
fn steady(path: &Path, rows: i64) -> Result<()> {
    let mut orders = Orders::open(path)?;
    orders.load(rows)?;
    print!("MiB on disk after each round:");
    for _ in 0..30 {
        let (mark, instance) = (orders.changes.max_lsn()?, orders.changes.instance()?);
        orders.update(rows)?;
        let store = &orders.store;
        store.write_with(Isolation::Serializable, |tx| {
            store.cdc().discard_before(tx, &instance, mark)
        })?;
        print!(" {:.0}", disk_mib(path));
    }
    println!();
    orders.store.close()
}

/// Commits rows of 1 MiB in one transaction, and has a reader replay the log's one huge file.
fn wide(path: &Path, rows: i64) -> Result<()> {
    let store = Store::open(path)?;
    let table = TableDef::new("blobs").column("id", Type::BigInt).column("bytes", Type::Bytes);
    let table = store.create_table(table.primary_key(["id"]))?;
    store.enable_capture(&table, CaptureOptions::default())?;
    let blob = |id: i64| vec![id as u8; 1 << 20];
    let reader =
        Store::open_with(path, Options { access: Access::ReadOnly, ..Options::default() })?;
    measured("commit", || {
        store.write(|tx| (0..rows).try_for_each(|id| tx.insert(&table, (id, blob(id)))))
    })?;
    let check = |store: &Store| {
        assert_eq!(count(store.changes("blobs")?.all(..)?)?, rows);
        let last = store.snapshot().get(&table, rows - 1)?.expect("it was committed");
        assert!(last.value(1)? == blob(rows - 1).into());
        store.verify()
    };
    measured("read beside the writer", || check(&reader))?;
    store.close()?;
    measured("reopen and read", || check(&Store::open(path)?))
}

/// Opens the store, writes one row and closes it, so many times.
fn cycles(path: &Path, count: i64) -> Result<()> {
    for tenth in 0..10 {
        let cycle = |id| {
            let mut orders = Orders::open(path)?;
            let batch = orders.batch(vec![id]);
            orders.store.write(|tx| tx.insert_batch(&orders.table, &batch))?;
            orders.store.close()
        };
        let ids = count * tenth / 10..count * (tenth + 1) / 10;
        measured(&format!("cycles {ids:?}"), || ids.clone().try_for_each(cycle))?;
    }
    println!("{} files, {:.1} MiB on disk", file_sizes(path).len(), disk_mib(path));
    Ok(())
}

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let (name, rows) = (arguments.next(), arguments.next().and_then(|rows| rows.parse().ok()));
    let directory = tempfile::tempdir()?;
    match (name.as_deref(), rows) {
        (Some("history"), Some(rows)) => history(directory.path(), rows)?,
        (Some("transaction"), Some(rows)) => transaction(directory.path(), rows)?,
        (Some("steady"), Some(rows)) => steady(directory.path(), rows)?,
        (Some("wide"), Some(rows)) => wide(directory.path(), rows)?,
        (Some("cycles"), Some(count)) => cycles(directory.path(), count)?,
        _ => {
            eprintln!("usage: bounds history|transaction|steady|wide|cycles COUNT");
            return Ok(ExitCode::from(2));
        }
    }
    Ok(ExitCode::SUCCESS)
}
