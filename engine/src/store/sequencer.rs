//! Applying commits to the tree and the catalog, one at a time and in LSN order.
//!
//! A new commit, recovery and a follower in another process all come through here, so they agree.

use std::path::Path;
use std::sync::Arc;

use super::tables::{FlushJob, dead_segment};
use super::view::{Head, View, Views};
use crate::catalog::{Catalog, Edit};
use crate::error::{Error, Result};
use crate::log::LogPosition;
use crate::lsm::{Layer, MemtableWriter, Pages, RetiredMemtable, Run, Tree};
use crate::lsn::{Lsn, Stamp};
use crate::tx::WriteSet;

/// A memtable is flushed, however empty, once the log that it holds back is so many times its size.
const LOG_PRESSURE: u64 = 4;

/// What a commit is, besides its rows.
pub(super) struct Commit<'a> {
    pub(super) stamp: Stamp,
    pub(super) end: LogPosition,
    pub(super) epoch: u64,
    pub(super) edits: &'a [Edit],
    /// The file to blame if the edits make no sense.
    pub(super) path: &'a Path,
}

#[derive(Debug)]
pub(super) struct Sequencer {
    pub(super) head: Head,
    /// That of the last commit applied, which spares most commits a search of the epochs.
    epoch: Option<u64>,
    memtable: MemtableWriter,
    retired: Option<RetiredMemtable>,
    memtable_bytes: usize,
    /// Where the log was when the memtable was begun.
    memtable_start: LogPosition,
}

impl Sequencer {
    /// Starts from a checkpoint, and gives the view of it.
    pub(super) fn new(
        head: Head,
        runs: Vec<Arc<Run>>,
        memtable_bytes: usize,
    ) -> Result<(Self, View)> {
        let memtable = new_memtable(memtable_bytes, head.stamp.lsn, Pages::Small)?;
        let tree = Arc::new(Tree {
            unflushed: vec![Layer::Memory(Arc::clone(memtable.memtable()))],
            runs,
        });
        let view = View { head: head.clone(), tree };
        Ok((
            Self {
                memtable_start: head.position,
                head,
                epoch: None,
                memtable,
                retired: None,
                memtable_bytes,
            },
            view,
        ))
    }

    /// How much log a reopening would replay into the current memtable.
    pub(super) fn unflushed_log_bytes(&self) -> u64 {
        self.head.position.bytes_since(self.memtable_start)
    }

    /// Applies the next commit, or on error nothing. Returns the flush that it has made due, if any.
    pub(super) fn apply(
        &mut self,
        views: &Views,
        commit: &Commit<'_>,
        writes: &WriteSet,
    ) -> Result<Option<FlushJob>> {
        let mut head = Head { stamp: commit.stamp, position: commit.end, ..self.head.clone() };
        for edit in commit.edits {
            Arc::make_mut(&mut head.catalog)
                .apply(edit, commit.stamp)
                .ok_or_else(|| Catalog::contradiction(commit.path))?;
        }
        if self.epoch != Some(commit.epoch) && head.epoch_at(Lsn::MAX) != commit.epoch {
            head.epochs.insert_cow(self.head.stamp.lsn.next(), commit.epoch);
        }

        let (entries, hashes) = writes.in_memory();
        let (mut flush, mut layers) = (None, Vec::new());
        if writes.has_spilled() || (hashes.is_empty() && self.frees_a_segment(views, commit, &head))
        {
            let mut job = self.freeze(head.clone(), Pages::Small)?;
            let spilled = || {
                writes
                    .runs()
                    .map(|run| Layer::Spilled { commit: commit.stamp.lsn, run: Arc::clone(run) })
            };
            job.layers.splice(..0, spilled());
            layers = [self.layer()].into_iter().chain(spilled()).collect();
            flush = Some(job);
        } else {
            let is_full = !self.memtable.has_room(hashes.len(), writes.log_bytes() as usize);
            if is_full || self.unflushed_log_bytes() > LOG_PRESSURE * self.memtable_bytes as u64 {
                flush =
                    Some(self.freeze(
                        self.head.clone(),
                        if is_full { Pages::Huge } else { Pages::Small },
                    )?);
                layers.push(self.layer());
            }
            self.memtable.add(commit.stamp.lsn, entries, hashes);
        }
        head.memtable_mark = (self.memtable.memtable().base, self.memtable.len());
        (self.head, self.epoch) = (head.clone(), Some(commit.epoch));
        views.sequence(head, layers);
        Ok(flush)
    }

    /// The last commit that a flush has been asked for.
    pub(super) fn frozen_through(&self) -> Lsn {
        self.memtable.memtable().base
    }

    /// Begins a new memtable. Something must have been committed since the last one was begun.
    pub(super) fn freeze_now(&mut self, views: &Views) -> Result<FlushJob> {
        let job = self.freeze(self.head.clone(), Pages::Small)?;
        views.sequence(self.head.clone(), vec![self.layer()]);
        Ok(job)
    }

    fn freeze(&mut self, checkpoint: Head, pages: Pages) -> Result<FlushJob> {
        let base = checkpoint.stamp.lsn;
        let reused = self.retired.take().and_then(|retired| retired.reuse(base));
        let next = reused.map_or_else(|| new_memtable(self.memtable_bytes, base, pages), Ok)?;
        let layers = vec![self.layer()];
        let old = std::mem::replace(&mut self.memtable, next);
        // Huge pages are asked for when memtables fill, and only then is memory worth keeping.
        self.retired = (pages == Pages::Huge).then(|| old.retire());
        self.memtable_start = checkpoint.position;
        Ok(FlushJob { layers, checkpoint })
    }

    fn layer(&self) -> Layer {
        Layer::Memory(Arc::clone(self.memtable.memtable()))
    }

    /// A dropped table's files can go only after a checkpoint, so its drop makes one due.
    fn frees_a_segment(&self, views: &Views, commit: &Commit<'_>, head: &Head) -> bool {
        commit.edits.iter().any(|edit| self.head.catalog.loses_a_space_by(edit))
            && dead_segment(&views.latest().tree.runs, &head.catalog).is_some()
    }
}

fn new_memtable(bytes: usize, base: Lsn, pages: Pages) -> Result<MemtableWriter> {
    MemtableWriter::new(bytes, base, pages).map_err(Error::io("allocate", Path::new("a memtable")))
}
