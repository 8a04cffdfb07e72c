//! One database's progress through the log, and the rows of its commit index.

use std::sync::Arc;

use rkyv::{Archive, Deserialize, Serialize};
use rowtide_engine::log::{Durable, LogPosition};
use rowtide_engine::{Lsn, ObjectId, Stamp};

use super::digest::{Closing, Digest, Touch};
use super::plan::LanePlan;
use super::sessions::SessionLog;
use crate::catalog::LaneId;
use crate::history::Commit;
use crate::jobs::is_heartbeat_of;

/// The end of a commit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub(crate) lsn: Lsn,
    pub(crate) position: LogPosition,
}

/// How far the log has been read. That may be inside a commit, which can outgrow memory.
#[derive(Clone, Copy, Debug, Default, Archive, Serialize, Deserialize)]
pub(crate) struct Cursor {
    /// The last whole commit.
    pub(crate) mark: Mark,
    /// The next record.
    pub(super) position: LogPosition,
}

impl Cursor {
    pub(crate) fn after(Durable { lsn, position }: Durable) -> Self {
        Self { mark: Mark { lsn, position }, position }
    }

    pub(super) fn pass(&mut self, digest: &Digest) {
        *self = Self { mark: digest.mark.unwrap_or(self.mark), position: digest.end };
    }
}

/// All that a lane needs to resume with each change exactly once.
#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub(crate) struct LaneRecord {
    pub(super) id: LaneId,
    pub(crate) cursor: Cursor,
    /// The instances that the commit under the cursor has touched so far.
    pub(super) touched: Vec<ObjectId>,
    /// The last row of the commit index.
    pub(super) last_commit: Option<Stamp>,
}

/// A lane as readers see it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LaneState {
    pub(crate) id: LaneId,
    pub(crate) mark: Mark,
    pub(crate) last_commit: Option<Stamp>,
    pub(crate) stopped_at: Option<Lsn>,
}

impl LaneState {
    /// Whether its job has yet to capture some commit up to `lsn`.
    pub(super) fn is_behind(&self, lsn: Lsn) -> bool {
        self.mark.lsn < lsn.min(self.stopped_at.unwrap_or(Lsn::MAX))
    }
}

pub(super) struct Lane {
    pub(super) record: LaneRecord,
    stopped_at: Option<Lsn>,
    pub(super) sessions: SessionLog,
    /// The changes of the commit under the cursor so far.
    changes: u64,
    /// The last row made, whose allocations the next one can usually share.
    previous: Option<Commit>,
}

impl Lane {
    pub(super) fn new(record: LaneRecord, plan: &LanePlan) -> Self {
        let sessions = SessionLog::new(plan.max_transactions);
        Self { record, stopped_at: plan.stopped_at, sessions, changes: 0, previous: None }
    }

    /// Takes up a new plan. A running job keeps its settings until it has been stopped.
    pub(super) fn follow(&mut self, plan: &LanePlan) {
        if self.stopped_at.is_some() {
            self.sessions.max_transactions = plan.max_transactions;
        }
        self.stopped_at = plan.stopped_at;
    }

    pub(super) fn state(&self) -> LaneState {
        let LaneRecord { id, cursor, last_commit, .. } = self.record;
        LaneState { id, mark: cursor.mark, last_commit, stopped_at: self.stopped_at }
    }

    /// Moves past a digest, and returns the new rows of the commit index.
    pub(super) fn pass(&mut self, digest: &Digest, plan: &LanePlan) -> Vec<Commit> {
        let mut commits = Vec::new();
        for closing in &digest.closings {
            self.note(&digest.touches[closing.touches.clone()]);
            let is_among = |commits: &[Lsn]| commits.binary_search(&closing.stamp.lsn).is_ok();
            if is_among(&plan.schema_changes) {
                self.sessions.count_schema_change();
            }
            let is_heartbeat =
                closing.is_forced && is_heartbeat_of(&closing.origin, &plan.database);
            if !self.record.touched.is_empty() {
                self.sessions.count_transaction(closing, std::mem::take(&mut self.changes));
            } else if !(is_heartbeat || is_among(&plan.enablings)) {
                continue;
            }
            commits.push(self.close(closing));
        }
        self.note(&digest.touches[digest.open_touches()]);
        self.record.cursor.pass(digest);
        commits
    }

    fn note(&mut self, touches: &[Touch]) {
        let LaneRecord { id, touched, .. } = &mut self.record;
        for touch in touches.iter().filter(|touch| touch.lane == *id) {
            self.changes += touch.changes;
            touched.push(touch.instance);
        }
        touched.sort_unstable();
        touched.dedup();
    }

    fn close(&mut self, &Closing { stamp, began, first_lsn, ref origin, .. }: &Closing) -> Commit {
        let (old_origin, old_instances) =
            self.previous.take().map(|old| (old.origin, old.instances)).unzip();
        let touched = &mut self.record.touched;
        let origin =
            old_origin.filter(|old| **old == *origin).unwrap_or_else(|| Arc::new(origin.clone()));
        let instances =
            old_instances.filter(|old| **old == **touched).unwrap_or_else(|| touched[..].into());
        touched.clear();
        self.record.last_commit = Some(stamp);
        self.previous.insert(Commit { stamp, began, first_lsn, origin, instances }).clone()
    }
}
