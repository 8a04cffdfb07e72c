//! A transaction's life: its snapshot, savepoints, origin, and the way to its commit.

use std::any::Any;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::snapshot::Snapshot;
use super::statement::Workspace;
use super::validate::Dependencies;
use super::write_set::{Mark, WriteSet};
use crate::catalog::{Edit, ObjectId};
use crate::env::archive;
use crate::error::{Error, Result};
use crate::limits::{self, MAX_CATALOG_EDIT_BYTES, MAX_ORIGIN_BYTES};
use crate::log::{Extras, Origin, RowOperation};
use crate::lsn::{Lsn, Stamp};
use crate::store::{Engine, Proposal, View};
use crate::types::DateTime;

/// What a transaction needs to stay unchanged until it commits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Isolation {
    /// Everything that it read or wrote.
    #[default]
    Serializable,
    /// The rows that it wrote, and what its constraint checks read.
    ReadCommitted,
}

/// A point in a transaction, to go back to.
#[derive(Clone, Debug)]
pub struct Savepoint {
    id: u64,
    point: Point,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    writes: Mark,
    edits: usize,
}

/// Reads and writes that take effect together or not at all. It takes no lock; dropping it rolls
/// it back. It reads as a [`Snapshot`] does, and each call that writes is one atomic statement.
pub struct Transaction {
    pub(super) engine: Engine,
    pub(super) snapshot: Snapshot,
    pub(super) edits: Vec<Edit>,
    /// The counters that it has drawn from, whose values its commit records.
    pub(super) counters: hashbrown::HashSet<ObjectId>,
    pub(super) ddl_text: Option<String>,
    /// Kept between statements for its memory.
    pub(super) workspace: Option<Box<Workspace>>,
    /// What [`hold_until_durable`](Self::hold_until_durable) has taken.
    pub(crate) held: Vec<Box<dyn Any + Send + Sync>>,
    origin: Origin,
    began: DateTime,
    forced: bool,
    /// The ids of the savepoints that no rollback has passed, ascending.
    savepoints: Vec<u64>,
    /// Set if a statement was neither finished nor undone.
    broken: bool,
    met_conflict: bool,
}

impl Deref for Transaction {
    type Target = Snapshot;

    #[inline]
    fn deref(&self) -> &Snapshot {
        &self.snapshot
    }
}

impl fmt::Debug for Transaction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transaction").field("snapshot", &self.lsn()).finish_non_exhaustive()
    }
}

impl Transaction {
    pub(crate) fn new(engine: Engine, view: Arc<View>, isolation: Isolation) -> Self {
        let mut snapshot = Snapshot::new(view);
        snapshot.notes_reads = isolation == Isolation::Serializable;
        let (edits, counters, ddl_text, workspace, origin, savepoints) = Default::default();
        let began = engine.options().clock.now();
        Self {
            engine,
            snapshot,
            edits,
            counters,
            ddl_text,
            workspace,
            origin,
            began,
            held: Vec::new(),
            forced: false,
            savepoints,
            broken: false,
            met_conflict: false,
        }
    }

    /// Names who is making this commit.
    pub fn set_author(&mut self, author: &str) {
        self.origin.author = Some(author.to_owned());
    }

    /// Sets a tag on this commit, replacing one with the same key.
    pub fn set_tag(&mut self, key: impl Into<String>, value: impl Into<String>) {
        let key = key.into();
        self.origin.tags.retain(|(other, _)| *other != key);
        self.origin.tags.push((key, value.into()));
    }

    /// Has the commit logged even if it changes nothing.
    pub fn force_commit(&mut self) {
        self.forced = true;
    }

    /// Keeps what `take` gives, such as a lock, until it has rolled back or its commit is durable.
    /// It keeps one value of each type, and calls `take` only if it has none.
    pub fn hold_until_durable<T: Any + Send + Sync, E>(
        &mut self,
        take: impl FnOnce() -> Result<T, E>,
    ) -> Result<(), E> {
        if !self.held.iter().any(|held| held.is::<T>()) {
            self.held.push(Box::new(take()?));
        }
        Ok(())
    }

    /// How many row operations it has made, which is the `__$command_id` of the last.
    pub fn operations_logged(&self) -> u32 {
        self.snapshot.writes.row_operations
    }

    /// Gives its row operations so far, in order. Their LSNs are not yet known, and count from zero.
    pub fn visit_operations(
        &self,
        mut visit: impl FnMut(RowOperation<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut ordinal = 0;
        self.snapshot
            .writes
            .visit(|write| write.numbered(Lsn::ZERO, &mut ordinal).map_or(Ok(()), &mut visit))
    }

    /// Marks the transaction as it now stands.
    pub fn savepoint(&mut self) -> Savepoint {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        self.savepoints.push(id);
        Savepoint { id, point: self.point() }
    }

    /// Undoes everything since `savepoint`, which stays good. Later savepoints do not.
    pub fn rollback_to(&mut self, savepoint: &Savepoint) -> Result<()> {
        let place =
            self.savepoints.binary_search(&savepoint.id).map_err(|_| Error::StaleSavepoint)?;
        self.savepoints.truncate(place + 1);
        self.undo(savepoint.point)
    }

    /// Changes which of its reads from now on must stay unchanged.
    pub fn set_isolation(&mut self, isolation: Isolation) {
        self.snapshot.notes_reads = isolation == Isolation::Serializable;
    }

    /// Moves to the newest durable snapshot. If something that it depends on has changed, that is a
    /// conflict, and it stays where it is: it can still read, but hardly commit a write.
    pub fn refresh(&mut self) -> Result<()> {
        self.advance(self.engine.durable_view())
    }

    /// Makes its writes durable and visible, and returns the commit's LSN; `None` if it wrote nothing.
    pub fn commit(self) -> Result<Option<Lsn>> {
        self.engine.clone().commit(self)
    }

    #[inline]
    pub(super) fn point(&self) -> Point {
        Point { writes: self.snapshot.writes.mark(), edits: self.edits.len() }
    }

    /// Runs `work`, and undoes it if it fails.
    #[inline]
    pub(super) fn atomically<T, E: From<Error>>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        self.engine.check_writable()?;
        let point = self.point();
        // If `work` panics, half of it must not be committed.
        let broken = std::mem::replace(&mut self.broken, true);
        let outcome = work(self);
        self.broken = broken;
        if outcome.is_err() {
            self.undo(point)?;
        }
        outcome
    }

    fn undo(&mut self, point: Point) -> Result<()> {
        if point.edits < self.edits.len() {
            self.edits.truncate(point.edits);
            self.rebuild_catalog();
        }
        let Snapshot { writes, reads, notes_reads, .. } = &mut self.snapshot;
        // The caller may have acted on what those writes read.
        let undone = |key: &[u8]| _ = notes_reads.then(|| reads.get_mut().values.add_key(key));
        writes.rollback(point.writes, self.engine.spill(), undone).inspect_err(|error| {
            self.engine.fail(error);
            self.broken = true;
        })
    }

    fn rebuild_catalog(&mut self) {
        self.snapshot.catalog = Arc::clone(&self.snapshot.view.head.catalog);
        for edit in &self.edits {
            Arc::make_mut(&mut self.snapshot.catalog).apply(edit, Stamp::PENDING);
        }
    }

    /// Moves to `view`, if that is newer, provided that nothing it depends on has changed.
    pub(crate) fn advance(&mut self, view: Arc<View>) -> Result<()> {
        let Snapshot { view: old, writes, reads, prefetched, .. } = &mut self.snapshot;
        if self.broken {
            return Err(Error::BrokenTransaction);
        }
        if view.head.stamp.lsn > old.head.stamp.lsn {
            if (Dependencies { reads: reads.get_mut(), writes, edits: &self.edits })
                .hold(old, &view)?
            {
                let same_catalog = old.head.catalog.version() == view.head.catalog.version();
                (*old, *prefetched) = (view, Default::default());
                if !same_catalog {
                    self.rebuild_catalog();
                }
            } else {
                self.met_conflict = true;
                return Err(Error::Conflict);
            }
        }
        Ok(())
    }

    /// How many runs its tree has, which says how far compaction lags.
    pub(crate) fn run_count(&self) -> usize {
        self.snapshot.view.tree.runs.len()
    }

    pub(crate) fn met_conflict(&self) -> bool {
        self.met_conflict
    }

    /// Does all of a commit's work that needs no lock. `None` if there is nothing to commit.
    pub(crate) fn propose(&mut self) -> Result<Option<Proposal>> {
        if self.snapshot.writes.is_empty() && self.edits.is_empty() && !self.forced {
            return Ok(None);
        }
        self.engine.check_writable()?;
        self.snapshot.writes.finish(self.engine.spill())?;
        let origin = std::mem::take(&mut self.origin);
        let origin_bytes = origin
            .tags
            .iter()
            .flat_map(|(key, value)| [key, value])
            .chain(&origin.author)
            .map(String::len)
            .sum();
        limits::check(origin_bytes, MAX_ORIGIN_BYTES, || {
            "bytes of a transaction's author and tags".to_owned()
        })?;
        let edit_bytes = self.edits.iter().map(Edit::approximate_bytes).sum();
        limits::check(edit_bytes, MAX_CATALOG_EDIT_BYTES, || {
            "bytes of one transaction's catalog changes".to_owned()
        })?;

        let counters: Vec<_> =
            self.counters.iter().map(|&id| (id, self.engine.counters().get(id))).collect();
        let is_bare = origin == Origin::default() && counters.is_empty() && self.edits.is_empty();
        let extras = if is_bare {
            Vec::new()
        } else {
            archive(&Extras { origin, counters, edits: self.edits.clone() }).to_vec()
        };
        Ok(Some(Proposal { began: self.began, forced: self.forced, extras }))
    }

    pub(crate) fn changes(&mut self) -> (&mut WriteSet, &[Edit]) {
        (&mut self.snapshot.writes, &self.edits)
    }
}
