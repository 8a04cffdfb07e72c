//! What a query reads: one instance's changes, consistent with its validity interval.

use std::fmt;
use std::sync::Arc;

use rowtide_engine::{Lsn, ObjectId, Stamp};

use super::{CommitIndex, History};
use crate::Capture;
use crate::block::{Block, BlockReader};
use crate::catalog::{DatabaseRecord, Instance};
use crate::error::{Error, Result};
use crate::pipeline::{LaneState, Route};

/// An instance's changes as they stood at one moment. Cleanup takes nothing away from it.
#[derive(Clone)]
pub struct View {
    route: Arc<Route>,
    changes: Arc<History<Block>>,
    commits: CommitIndex,
    catalog_version: Lsn,
    pub(crate) lane: LaneState,
}

impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View")
            .field("instance", &self.instance().name())
            .field("lane", &self.lane)
            .finish_non_exhaustive()
    }
}

impl View {
    /// The instance, with its current shape.
    pub fn instance(&self) -> &Arc<Instance> {
        &self.route.instance
    }

    /// The low end of the validity interval.
    pub fn min_lsn(&self) -> Lsn {
        self.instance().start_lsn()
    }

    /// The high end of the validity interval, which the whole database shares. Only for an
    /// instance enabled while capture is stopped can it be missing, or below the low end.
    pub fn max_lsn(&self) -> Option<Lsn> {
        self.commits.last().map(|stamp| stamp.lsn)
    }

    /// The LSN up to which every commit has been captured, whether it changed anything or not.
    pub fn scanned(&self) -> Lsn {
        self.lane.mark.lsn
    }

    /// Whether the database's capture job is stopped, so that later commits may be missing.
    pub fn is_stopped(&self) -> bool {
        self.lane.stopped_at.is_some()
    }

    /// The commit of the latest of its changes that cleanup has removed.
    pub fn removed_through(&self) -> Option<Lsn> {
        self.instance().removed_through()
    }

    /// The last commit whose DDL gave the table's rows values that no change carries. The changes
    /// alone do not lead across it.
    pub fn revalued_at(&self) -> Option<Lsn> {
        self.route.revalued_at
    }

    /// The version of the catalog that describes it.
    pub fn catalog_version(&self) -> Lsn {
        self.catalog_version
    }

    /// Fails if cleanup has removed any of its changes in the commits from `from` on.
    pub fn check_kept(&self, from: Lsn) -> Result<()> {
        match self.removed_through().filter(|&to| to >= from) {
            Some(to) => {
                Err(Error::ChangesLost { instance: self.instance().name().to_owned(), from, to })
            }
            None => Ok(()),
        }
    }

    /// The database's commits.
    pub fn commits(&self) -> &CommitIndex {
        &self.commits
    }

    /// The blocks that hold the valid changes of the commits from `from` to `to`, in order. The
    /// first and last may hold others too, even outside the validity interval.
    pub fn blocks(&self, from: Lsn, to: Lsn) -> Result<Vec<Block>> {
        let (from, to) = (from.max(self.min_lsn()), to.min(self.scanned()));
        if from > to { Ok(Vec::new()) } else { self.changes.pages(from, to) }
    }

    /// The commit of its first valid change from `lsn` on.
    pub(crate) fn first_change_from(&self, lsn: Lsn) -> Result<Option<Stamp>> {
        let from = lsn.max(self.min_lsn());
        let block = self.changes.first_page(|block| block.last_commit() >= from)?;
        let commits = block.map(|block| block.commits()).transpose()?.unwrap_or_default();
        let Some(&first) = commits.iter().find(|&&commit| commit >= from) else { return Ok(None) };
        Ok(self.commits.time_of(first)?.map(|time| Stamp { lsn: first, time }))
    }

    /// How many valid changes it has from one operation of one commit on.
    pub(crate) fn count_from(&self, commit: Lsn, command_id: u32) -> Result<u64> {
        let (commit, command_id) = (commit, command_id).max((self.min_lsn(), 0));
        let count = |block: &Block| {
            let (summary, seek) =
                (block.summary(), |lsn, id| BlockReader::open(block)?.seek(lsn, id));
            let start = if summary.first_commit() > commit { 0 } else { seek(commit, command_id)? };
            let is_whole = summary.last_commit() <= self.scanned();
            let end = if is_whole { summary.changes() } else { seek(self.scanned().next(), 0)? };
            Ok(end.saturating_sub(start) as u64)
        };
        self.blocks(commit, Lsn::MAX)?.iter().map(count).sum()
    }

    /// The commit of its last valid change below `lsn`.
    pub(crate) fn last_change_before(&self, lsn: Lsn) -> Result<Option<Lsn>> {
        let Some(block) = self.changes.last_page(lsn.previous())? else { return Ok(None) };
        Ok(block.commits()?.into_iter().rfind(|commit| (self.min_lsn()..lsn).contains(commit)))
    }
}

impl Capture {
    /// Pins an instance's changes. Unless its capture job is stopped, they include every commit
    /// acknowledged before this call.
    pub fn view(&self, instance: ObjectId) -> Result<View> {
        self.find_view(instance)?.ok_or_else(|| Error::NoSuchInstance {
            instance: format!("with the id {}", instance.get()),
        })
    }

    /// [`view`](Self::view), or `None` if the instance has been disabled.
    pub fn find_view(&self, instance: ObjectId) -> Result<Option<View>> {
        self.pipeline().pin(
            |plan| plan.routes.get(&instance).map(|route| route.instance.lane()),
            |plan, lane, commits| {
                let route = plan.routes.get(&instance)?;
                Some(View {
                    route: Arc::clone(route),
                    changes: route.changes.history(),
                    commits,
                    catalog_version: plan.version,
                    lane,
                })
            },
        )
    }

    /// Pins the commit index of a database, as [`view`](Self::view) does changes. It is empty
    /// while the database has no instance.
    pub fn commits(&self, database: &str) -> Result<CommitIndex> {
        match self.pipeline().pin(|plan| plan.lane_of(database), |_, _, commits| Some(commits))? {
            Some(commits) => Ok(commits),
            None => DatabaseRecord::require(&self.engine().catalog(), database)
                .map(|_| CommitIndex::default()),
        }
    }
}
