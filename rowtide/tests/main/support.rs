//! A small store with a clock that tests move, and ways to look at its changes.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use rowtide::arrow_array::RecordBatch;
use rowtide::cdc::{self, Capture};
use rowtide::env::Clock;
use rowtide::types::DateTime;
use rowtide::types::arrow::ColumnReader;
use rowtide::{
    Background, CaptureOptions, Changes, Isolation, Lsn, Options, QueryError, Store, Table,
    TableDef, Transaction, Type, Value,
};

pub(crate) const MAIN: &str = "main";
pub(crate) const MINUTE: i64 = 60;
pub(crate) const DAY: i64 = 24 * 60 * MINUTE;

/// Asserts that a call was refused with an error of this pattern.
macro_rules! assert_refused {
    ($call:expr, $error:pat) => {
        match $call.map_err(rowtide::Error::from) {
            Err(rowtide::Error::Capture($error)) => {}
            other => panic!("expected {}, not {:?}", stringify!($error), other.map(drop)),
        }
    };
}
pub(crate) use assert_refused;

/// Stands still until it is moved. It starts at noon.
#[derive(Debug)]
pub(crate) struct ManualClock(AtomicI64);

impl ManualClock {
    pub(crate) fn advance(&self, seconds: i64) {
        self.0.fetch_add(seconds, Ordering::Relaxed);
    }
}

impl Clock for ManualClock {
    fn now(&self) -> DateTime {
        DateTime::UNIX_EPOCH.saturating_add_ticks(self.0.load(Ordering::Relaxed) * 10_000_000)
    }
}

/// A store without threads, whose table `t(id, v)` is captured as `dbo_t`.
pub(crate) struct Shop {
    pub(crate) store: Store,
    pub(crate) table: Table,
    pub(crate) clock: Arc<ManualClock>,
    pub(crate) options: Options,
    pub(crate) path: PathBuf,
}

impl Shop {
    /// In memory, with SQL Server's defaults.
    pub(crate) fn new() -> Self {
        Self::with(Path::new("shop"), Options::in_memory(), CaptureOptions::sql_server())
    }

    pub(crate) fn with(path: &Path, options: Options, capture: CaptureOptions) -> Self {
        let clock = Arc::new(ManualClock(AtomicI64::new(20_000 * DAY + DAY / 2)));
        let options = Options { clock: clock.clone(), background: Background::Inline, ..options };
        let store = Store::open_with(path, options.clone()).unwrap();
        let table = store.create_table(two_columns("t")).unwrap();
        store.enable_capture(&table, capture).unwrap();
        Self { store, table, clock, options, path: path.to_owned() }
    }

    /// Closing leaves a few changes to the log, so it is done twice: without a flush, and after one.
    pub(crate) fn reopen(&mut self) {
        self.close_and_open();
        self.store.cdc().flush().unwrap();
        self.close_and_open();
    }

    pub(crate) fn close_and_open(&mut self) {
        self.store.close().unwrap();
        self.store = Store::open_with(&self.path, self.options.clone()).unwrap();
    }

    /// Inserts `(id, "new")`, a second after the last commit.
    pub(crate) fn insert(&self, id: i64) -> Lsn {
        self.clock.advance(1);
        self.store.write(|tx| tx.insert(&self.table, (id, "new"))).unwrap().lsn.unwrap()
    }

    /// Commits one call of the capture API.
    pub(crate) fn edit<T>(
        &self,
        edit: impl Fn(&Capture, &mut Transaction) -> cdc::Result<T>,
    ) -> cdc::Result<T> {
        Ok(self.store.write_with(Isolation::Serializable, |tx| edit(self.store.cdc(), tx))?.value)
    }

    pub(crate) fn changes(&self) -> Changes {
        self.store.changes("dbo_t").unwrap()
    }

    pub(crate) fn instance(&self) -> cdc::Instance {
        cdc::Instance::find(&self.store.catalog(), MAIN, "dbo_t").unwrap().unwrap()
    }

    pub(crate) fn ids(&self) -> Vec<i64> {
        ids(&self.changes())
    }

    /// The names and sizes of the files in one of the store's directories.
    pub(crate) fn files(&self, directory: &str) -> Vec<(String, u64)> {
        let directory = self.store.engine().directory().child(directory);
        let size =
            |name: &str| directory.open(name, rowtide::env::OpenMode::Read).unwrap().len().unwrap();
        directory.list().unwrap().into_iter().map(|name| (name.clone(), size(&name))).collect()
    }

    pub(crate) fn bytes_in(&self, directory: &str) -> u64 {
        self.files(directory).iter().map(|(_, bytes)| bytes).sum()
    }
}

pub(crate) fn two_columns(name: &str) -> TableDef {
    TableDef::new(name).column("id", Type::BigInt).column("v", Type::Text).primary_key(["id"])
}

/// One column of a result.
pub(crate) fn column(
    batches: impl Iterator<Item = Result<RecordBatch, QueryError>>,
    name: &str,
) -> Vec<Value<'static>> {
    let mut values = Vec::new();
    for batch in batches {
        let batch = batch.unwrap();
        let reader = ColumnReader::new(batch.column_by_name(name).unwrap()).unwrap();
        values.extend((0..batch.num_rows()).map(|row| reader.value(row).unwrap().into_owned()));
    }
    values
}

pub(crate) fn numbers(
    batches: impl Iterator<Item = Result<RecordBatch, QueryError>>,
    name: &str,
) -> Vec<i64> {
    column(batches, name).iter().map(|value| value.as_int().unwrap()).collect()
}

/// The `id` of every change.
pub(crate) fn ids(changes: &Changes) -> Vec<i64> {
    numbers(changes.all(..).unwrap(), "id")
}

/// Text that does not compress.
pub(crate) fn noise(rng: &mut fastrand::Rng, chars: usize) -> String {
    (0..chars).map(|_| rng.alphanumeric()).collect()
}

/// The seeds to try: `ROWTIDE_SEEDS`, if that is set.
pub(crate) fn seeds(quick: std::ops::Range<u64>) -> std::ops::Range<u64> {
    let Ok(text) = std::env::var("ROWTIDE_SEEDS") else { return quick };
    let (start, end) = text.split_once("..").expect("seeds are written as 0..1000");
    start.parse().unwrap()..end.parse().unwrap()
}
