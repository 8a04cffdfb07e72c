//! What a query reads: one instance's changes, consistent with its validity interval.

use std::fmt;
use std::sync::Arc;

use rowtide_engine::{Lsn, ObjectId};

use super::{CommitIndex, History};
use crate::Capture;
use crate::block::Block;
use crate::catalog::{DatabaseRecord, Instance};
use crate::error::{Error, Result};
use crate::pipeline::LaneState;

/// An instance's changes as they stood at one moment. Cleanup takes nothing away from it.
#[derive(Clone)]
pub struct View {
    instance: Arc<Instance>,
    changes: Arc<History<Block>>,
    commits: CommitIndex,
    pub(crate) lane: LaneState,
}

impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View")
            .field("instance", &self.instance.name())
            .field("lane", &self.lane)
            .finish_non_exhaustive()
    }
}

impl View {
    /// The instance, with its current shape.
    pub fn instance(&self) -> &Arc<Instance> {
        &self.instance
    }

    /// The low end of the validity interval.
    pub fn min_lsn(&self) -> Lsn {
        self.instance.start_lsn()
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
        self.instance.removed_through()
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
        let pinned = self.pipeline().pin(
            |plan| plan.routes.get(&instance).map(|route| route.instance.lane()),
            |plan, lane, commits| {
                let route = plan.routes.get(&instance)?;
                Some(View {
                    instance: Arc::clone(&route.instance),
                    changes: route.changes.history(),
                    commits,
                    lane,
                })
            },
        )?;
        pinned.ok_or_else(|| Error::NoSuchInstance {
            instance: format!("with the id {}", instance.get()),
        })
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
