//! The store: an engine and its capture, opened and closed together.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use crate::cdc::{self, Capture, Instance};
use crate::feed::{Cursor, FeedBuilder};
use crate::types::DateTime;
use crate::{
    Access, CaptureOptions, Catalog, Changes, Committed, Engine, EngineError, Error, Isolation,
    Lsn, Options, Result, RowRules, Snapshot, Table, TableDef, TableName, Transaction,
};

/// One directory of tables and their changes. Clones share it, and it closes when the last clone
/// and the last [`Changes`] have gone.
#[derive(Clone, Debug)]
pub struct Store {
    capture: Capture,
}

impl Store {
    /// Opens the store in the directory `path` for writing, and creates it if there is none.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, Options::default())
    }

    /// Opens a store read-only, with another memory budget, or otherwise as `options` say.
    pub fn open_with(path: impl AsRef<Path>, options: Options) -> Result<Self> {
        Ok(Self { capture: Capture::open(Engine::open(path, options)?)? })
    }

    /// Closes the store for all clones. Unlike dropping it, this reports an error from the background.
    pub fn close(&self) -> Result<()> {
        let (capture, engine) = (self.capture.close(), self.engine().close());
        capture?;
        Ok(engine?)
    }

    /// Creates a table, or returns the existing one if its definition matches.
    pub fn create_table(&self, definition: TableDef) -> Result<Table> {
        Ok(self.write(|tx| tx.ensure_table(definition.clone()))?.value)
    }

    /// The table with this name; `orders` means `main.dbo.orders`.
    pub fn table(&self, name: impl Into<TableName>) -> Result<Table> {
        let name = name.into();
        Ok(self
            .catalog()
            .table(&name)
            .cloned()
            .ok_or_else(|| EngineError::NoSuchTable { table: name.to_string() })?)
    }

    /// Captures a table's changes from now on, or returns the existing instance if it matches.
    pub fn enable_capture(&self, table: &Table, options: CaptureOptions) -> Result<Changes> {
        let enabled = self.write_with(Isolation::Serializable, |tx| {
            self.capture.ensure_table(tx, table, &options)
        })?;
        Ok(self.changes_of(&enabled.value))
    }

    /// Removes a capture instance, and its changes with it.
    pub fn disable_capture(&self, changes: &Changes) -> Result<()> {
        let instance = changes.instance()?;
        self.write_with(Isolation::Serializable, |tx| {
            self.capture.disable_instance(tx, &instance)
        })?;
        Ok(())
    }

    /// The changes of the capture instance with this name, as `instance` or `database.instance`,
    /// or else of the table with this name, if that has just one instance.
    pub fn changes(&self, name: &str) -> Result<Changes> {
        self.refresh()?;
        let catalog = self.catalog();
        let full_name =
            |instance: &Instance| format!("{}.{}", instance.database(), instance.name());
        let mut found = Instance::named(&catalog, name)?;
        if found.is_empty() {
            let table = catalog
                .table(&name.into())
                .ok_or_else(|| Error::UnknownName { name: name.to_owned() })?;
            found = Instance::of_table(&catalog, table.id())?;
        }
        match &found[..] {
            [] => {
                Err(cdc::Error::TableNotTracked { table: TableName::from(name).to_string() }.into())
            }
            [instance] => Ok(self.changes_of(instance)),
            several => Err(Error::AmbiguousName {
                name: name.to_owned(),
                candidates: several.iter().map(full_name).collect(),
            }),
        }
    }

    /// The changes of an instance.
    pub fn changes_of(&self, instance: &Instance) -> Changes {
        Changes::new(self.capture.clone(), instance.id())
    }

    /// A feed for the consumer of this name, whose position is durable and holds cleanup back.
    pub fn consumer(&self, name: &str) -> FeedBuilder {
        FeedBuilder::new(self.capture.clone(), Some(name))
    }

    /// A feed with no name, which leaves no trace and holds nothing back.
    pub fn feed(&self) -> FeedBuilder {
        FeedBuilder::new(self.capture.clone(), None)
    }

    /// Every named consumer, with its state and lag.
    pub fn consumers(&self) -> Result<Vec<cdc::Consumer>> {
        Ok(self.capture.consumers()?)
    }

    /// Moves a consumer to a cursor that its feed gave, in this process or another.
    pub fn ack_consumer(&self, name: &str, cursor: Cursor) -> Result<()> {
        Ok(self.capture.acknowledge(name, cursor)?)
    }

    /// Has a consumer begin again with a snapshot. If it had expired, returns the commits among
    /// which it lost changes.
    pub fn reset_consumer(&self, name: &str) -> Result<Option<RangeInclusive<Lsn>>> {
        Ok(self.capture.reset_consumer(name)?)
    }

    /// Forgets a consumer, so that it holds nothing back.
    pub fn drop_consumer(&self, name: &str) -> Result<()> {
        Ok(self.capture.drop_consumer(name)?)
    }

    /// How far capture and the consumers lag, and what takes up space.
    pub fn status(&self) -> Result<cdc::Status> {
        Ok(self.capture.status()?)
    }

    /// Runs `work` as one serializable, durable transaction. After a conflict it is run again, so
    /// it should have no effect outside the transaction.
    pub fn write<T>(
        &self,
        work: impl FnMut(&mut Transaction) -> Result<T, EngineError>,
    ) -> Result<Committed<T>, EngineError> {
        self.write_with(Isolation::Serializable, work)
    }

    /// [`write`](Self::write) with a choice of isolation, and the caller's own error type.
    pub fn write_with<T, E: From<EngineError>>(
        &self,
        isolation: Isolation,
        work: impl FnMut(&mut Transaction) -> Result<T, E>,
    ) -> Result<Committed<T>, E> {
        let committed = self.engine().write(isolation, work);
        self.capture.keep_up();
        committed
    }

    /// [`write`](Self::write) for async code on any runtime, with the caller's own error type. It
    /// starts at once on another thread, and goes ahead even if the future is dropped.
    pub fn write_async<T, E, F>(
        &self,
        work: F,
    ) -> impl Future<Output = Result<Committed<T>, E>> + Send + use<T, E, F>
    where
        T: Send + 'static,
        E: From<EngineError> + Send + 'static,
        F: FnMut(&mut Transaction) -> Result<T, E> + Send + 'static,
    {
        let store = self.clone();
        crate::offload(move || store.write_with(Isolation::Serializable, work))
    }

    /// Begins a transaction that the caller commits, and runs again if that meets a conflict.
    pub fn begin(&self, isolation: Isolation) -> Result<Transaction, EngineError> {
        self.capture.keep_up();
        self.engine().begin(isolation)
    }

    /// The tables as of the last durable commit.
    pub fn snapshot(&self) -> Snapshot {
        self.engine().snapshot()
    }

    /// The definitions as of the last durable commit.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.engine().catalog()
    }

    /// The time in UTC, never earlier than an acknowledged commit.
    pub fn now(&self) -> DateTime {
        self.engine().now()
    }

    /// Supplies what evaluates defaults, checks and computed columns that are written in T-SQL.
    pub fn set_row_rules(&self, rules: Arc<dyn RowRules>) {
        self.engine().set_row_rules(rules);
    }

    /// In a read-only store, brings snapshots and the catalog up to the writer's last commit.
    /// Queries for changes do so by themselves.
    pub fn refresh(&self) -> Result<()> {
        Ok(self.engine().refresh()?)
    }

    /// Moves rows and changes from memory to their files, which frees the log behind them, and
    /// the space of changes that were cleaned up. Commits are durable without it.
    pub fn flush(&self) -> Result<()> {
        self.capture.flush()?;
        Ok(self.engine().flush()?)
    }

    /// Merges the tables' files, dropping old versions of rows.
    pub fn compact(&self) -> Result<()> {
        Ok(self.engine().compact()?)
    }

    /// Checks the stored tables and changes. An error names the damaged file.
    pub fn verify(&self) -> Result<()> {
        self.engine().verify()?;
        Ok(self.capture.verify()?)
    }

    /// Copies the store to a new or empty directory, while writes go on in any process. The copy
    /// is a store with every commit acknowledged before this call; the last one is returned.
    pub fn backup(&self, path: impl AsRef<Path>) -> Result<Lsn> {
        Ok(self.capture.backup(path.as_ref())?)
    }

    /// Mends the changes of a store that no writer has open, and says which it had to give up: an
    /// instance loses all up to its last damaged one, unless the log still has that. Damaged
    /// tables are an error, and need a backup.
    pub fn salvage(path: impl AsRef<Path>, options: Options) -> Result<Vec<cdc::Loss>> {
        let engine = Engine::open(path, Options { access: Access::Write, ..options })?;
        engine.verify_tables()?;
        let (capture, losses) = Capture::salvage(engine)?;
        let store = Self { capture };
        // This retires a damaged log file that nothing needs.
        store.flush()?;
        store.close().map(|()| losses)
    }

    /// The tables and the log.
    pub fn engine(&self) -> &Engine {
        self.capture.engine()
    }

    /// Everything else about capture: databases, jobs, cleanup, and the commit index.
    pub fn cdc(&self) -> &Capture {
        &self.capture
    }
}
