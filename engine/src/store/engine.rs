//! The handle on an open store.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::{Mutex, RwLock};

use super::follower::Follower;
use super::maintenance::Maintenance;
use super::recovery::open_for_writing;
use super::tables::{Extent, Tables};
use super::writer::Writer;
use super::{Counters, View};
use crate::catalog::Catalog;
use crate::env::Directory;
use crate::error::{Error, Result};
use crate::limits::MIN_MEMORY_BUDGET_BYTES;
use crate::log::{BRIEF_BYTES, Log};
use crate::lsn::Lsn;
use crate::memory::{QueryMemory, Reservation};
use crate::options::{Access, Options};
use crate::tx::{DdlGuard, Isolation, RowRules, Snapshot, Spill, Transaction};
use crate::types::DateTime;

/// An open store. Clones share it; it closes when the last clone and transaction is dropped.
#[derive(Clone)]
pub struct Engine(Arc<Handle>);

/// The background threads hold the core alone, so they do not keep the store open.
struct Handle(Arc<Core>);

pub(super) struct Core {
    pub(super) tables: Tables,
    role: Role,
    options: Options,
    query_memory: Arc<QueryMemory>,
    ddl_guard: RwLock<Option<Arc<dyn DdlGuard>>>,
    row_rules: RwLock<Option<Arc<dyn RowRules>>>,
}

enum Role {
    Writer(Box<Writer>),
    Follower(Box<Mutex<Follower>>),
}

/// The parts of a store that is open for writing.
#[derive(Clone, Copy)]
pub(super) struct Writing<'a> {
    pub(super) tables: &'a Tables,
    pub(super) writer: &'a Writer,
}

impl Engine {
    /// Opens the store in the directory `path`, recovering it if its last writer died.
    pub fn open(path: impl AsRef<Path>, options: Options) -> Result<Self> {
        if options.memory_budget_bytes < MIN_MEMORY_BUDGET_BYTES {
            return Err(Error::BudgetTooSmall {
                given: options.memory_budget_bytes,
                needed: MIN_MEMORY_BUDGET_BYTES,
            });
        }
        let root = Directory::new(Arc::clone(&options.file_system), path);
        let (tables, role) = if options.access == Access::ReadOnly {
            Follower::open(&root, &options)
                .map(|(tables, follower)| (tables, Role::Follower(Box::new(follower.into()))))?
        } else {
            open_for_writing(&root, &options)
                .map(|(tables, writer)| (tables, Role::Writer(Box::new(writer))))?
        };
        let (ddl_guard, row_rules) = Default::default();
        let query_memory = Arc::new(QueryMemory::new(&options));
        let core = Core { tables, role, options, query_memory, ddl_guard, row_rules };
        let engine = Self(Arc::new(Handle(Arc::new(core))));
        if engine.core().writing().is_ok() {
            Maintenance::attach(&engine.0.0)?;
        }
        Ok(engine)
    }

    /// Finishes the background work that is due and releases the store, for every clone. Snapshots
    /// can still be read. It reports any failure that had stopped the store.
    pub fn close(&self) -> Result<()> {
        self.core().close()
    }

    /// The options that it was opened with.
    pub fn options(&self) -> &Options {
        &self.core().options
    }

    /// An empty part of the memory that its queries share.
    pub fn reserve_memory(&self) -> Reservation {
        Reservation::new(Arc::clone(&self.core().query_memory))
    }

    /// The store's directory, in which the layers above keep their files too.
    pub fn directory(&self) -> &Directory {
        &self.core().tables.root
    }

    /// A random number that the store got when it was created, and that its backups share.
    pub fn store_id(&self) -> u64 {
        self.core().tables.store_id
    }

    /// A random number of the opening that made the commit `lsn`, or the last durable one before it;
    /// 0 if there is none. Copies of a store that agree on it share their history up to there.
    pub fn epoch_at(&self, lsn: Lsn) -> u64 {
        self.durable_view().head.epoch_at(lsn)
    }

    /// Begins a transaction on the last durable commit.
    pub fn begin(&self, isolation: Isolation) -> Result<Transaction> {
        if self.core().writing().is_ok_and(|writing| writing.writer.closed.load(Ordering::Relaxed))
        {
            return Err(Error::Closed);
        }
        Ok(Transaction::new(self.clone(), self.durable_view(), isolation))
    }

    /// The store as of the last durable commit.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot::new(self.durable_view())
    }

    /// The catalog as of the last durable commit.
    pub fn catalog(&self) -> Arc<Catalog> {
        Arc::clone(&self.durable_view().head.catalog)
    }

    /// The log, to read.
    pub fn log(&self) -> Log {
        self.core().tables.log.clone()
    }

    /// The time in UTC, but never earlier than an acknowledged commit's.
    pub fn now(&self) -> DateTime {
        self.options().clock.now().max(self.core().tables.views.durable_time())
    }

    /// If it is open read-only, catches up with the writer. Snapshots and the log then show it.
    pub fn refresh(&self) -> Result<()> {
        match &self.core().role {
            Role::Writer(_) => Ok(()),
            Role::Follower(follower) => follower.lock().refresh(&self.core().tables),
        }
    }

    /// Writes every commit so far to table segments, so that the tables no longer need the log.
    pub fn flush(&self) -> Result<()> {
        self.core().writing()?.while_open(|writing| writing.flush_beyond(0))
    }

    /// Returns once the flushes and compactions that are due have been done.
    pub fn settle(&self) -> Result<()> {
        self.core().writing()?.while_open(|writing| {
            writing.flush_beyond(u64::MAX).map(|()| writing.attempt(|| writing.compact_due()))
        })
    }

    /// Flushes, and merges all table segments into one run, which frees the space of old rows.
    pub fn compact(&self) -> Result<()> {
        self.core().writing()?.while_open(|writing| {
            let merge = || writing.tables.compact(Extent::Everything).map(drop);
            writing.flush_beyond(0).map(|()| writing.attempt(merge))
        })
    }

    /// Stops all further writes, for a failure in a layer above after which none is safe.
    pub fn fail(&self, cause: &dyn fmt::Display) {
        if let Ok(writing) = self.core().writing() {
            writing.writer.fail(cause.to_string());
        }
    }

    /// Has `guard` review all DDL from now on.
    pub fn set_ddl_guard(&self, guard: Arc<dyn DdlGuard>) {
        *self.core().ddl_guard.write() = Some(guard);
    }

    /// Has `rules` evaluate defaults, computed columns and CHECKs from now on.
    pub fn set_row_rules(&self, rules: Arc<dyn RowRules>) {
        *self.core().row_rules.write() = Some(rules);
    }

    pub(crate) fn ddl_guard(&self) -> Option<Arc<dyn DdlGuard>> {
        self.core().ddl_guard.read().clone()
    }

    pub(crate) fn row_rules(&self) -> Option<Arc<dyn RowRules>> {
        self.core().row_rules.read().clone()
    }

    #[inline]
    pub(crate) fn check_writable(&self) -> Result<()> {
        self.core().writing()?.writer.check_open()
    }

    pub(crate) fn durable_view(&self) -> Arc<View> {
        self.core().tables.views.durable()
    }

    #[inline]
    pub(crate) fn spill(&self) -> &Spill {
        &self.core().tables.spill
    }

    pub(crate) fn counters(&self) -> &Counters {
        &self.core().tables.counters
    }

    #[inline]
    pub(super) fn core(&self) -> &Core {
        &self.0.0
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Engine").field(&self.directory().path()).finish()
    }
}

impl Core {
    #[inline]
    pub(super) fn writing(&self) -> Result<Writing<'_>> {
        match &self.role {
            Role::Writer(writer) => Ok(Writing { tables: &self.tables, writer }),
            Role::Follower(_) => Err(Error::ReadOnly),
        }
    }

    fn close(&self) -> Result<()> {
        self.ddl_guard.write().take();
        self.row_rules.write().take();
        let outcome = self.writing().map_or(Ok(()), Writing::close);
        self.tables.log.watermark().close();
        outcome
    }
}

impl Writing<'_> {
    /// Does a caller's maintenance. Closing waits for it, or it could replace the next writer's manifest.
    fn while_open(self, work: impl FnOnce(Self) -> Result<()>) -> Result<()> {
        let _no_closing_meanwhile = self.writer.lock.read();
        self.writer.check_open()?;
        work(self)?;
        self.writer.check_healthy()
    }

    /// Flushes the current memtable if it holds back more log than `log_bytes`, and waits for every
    /// flush that is due.
    fn flush_beyond(self, log_bytes: u64) -> Result<()> {
        let mut sequencer = self.writer.sequencer.lock();
        if sequencer.unflushed_log_bytes() > log_bytes {
            self.writer.maintenance.submit(sequencer.freeze_now(&self.tables.views)?);
        }
        let frozen = sequencer.frozen_through();
        drop(sequencer);
        self.wait_for_flush(frozen)
    }

    fn close(self) -> Result<()> {
        let Self { tables, writer } = self;
        let mut lock = writer.lock.write();
        let Some(_held_to_the_end) = lock.take() else { return writer.check_healthy() };
        let last = {
            let sequencer = writer.sequencer.lock();
            writer.closed.store(true, Ordering::Relaxed);
            sequencer.head.stamp.lsn
        };
        let drained = self.wait_durable(last);
        self.attempt(|| self.flush_beyond(BRIEF_BYTES));
        writer.maintenance.stop();
        if let Some(mut log) = writer.log.lock().take() {
            self.attempt(|| {
                let checkpoint = tables.checkpoint.lock().clone();
                if checkpoint.stamp.lsn == last {
                    log.start_new_file()?;
                    tables.log.flushed_before(checkpoint.position);
                }
                log.close()
            });
        }
        tables.log.files().stand_down();
        writer.check_healthy().and(drained)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if let Err(error) = self.0.close() {
            tracing::error!(%error, "the store was dropped after a failure");
        }
    }
}
