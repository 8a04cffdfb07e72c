//! The log's one reader: it cuts the log into runs, has them digested, and applies them in order.
//!
//! The *front* is how far the log has been read at all. A lane stays with the front while its job
//! runs, and is scanned apart only to catch up after a stop. A new lane starts at the front, which
//! cannot have passed the commit that made it: the plan is renewed before every step.

use std::collections::VecDeque;
use std::sync::Arc;

use hashbrown::HashMap;
use rowtide_engine::log::{Durable, LogPosition, LogReader};
use rowtide_engine::sync::ArcSwap;
use rowtide_engine::{Engine, Lsn, ObjectId};

use super::digest::{Assignment, Builders, Digest};
use super::lane::{Cursor, Lane, LaneRecord};
use super::plan::Plan;
use super::{Budget, Published, ScanSession, Scope, Task, Workers};
use crate::archive::{Archive, Checkpoint, Extent, Progress};
use crate::catalog::LaneId;
use crate::error::{Error, Result};
use crate::history::CommitPage;

/// What the scanner borrows for one turn.
pub(super) struct Context<'a> {
    pub(super) engine: &'a Engine,
    pub(super) workers: &'a Workers,
    pub(super) budget: Budget,
    pub(super) published: &'a ArcSwap<Published>,
}

pub(super) struct Scanner {
    plan: Arc<Plan>,
    front: Cursor,
    lanes: Vec<Lane>,
    /// Kept between steps, with its file open.
    reader: Option<LogReader>,
    spares: Vec<(Vec<u8>, Builders)>,
    /// The number of the checkpoint that will store what is captured now.
    checkpoint: u64,
    pub(super) unsaved: Unsaved,
    /// Once set, the rest may be half updated, and is never used again.
    pub(super) failure: Option<Arc<Error>>,
}

/// What has built up since the last checkpoint was cut.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Unsaved {
    pub(super) memory_bytes: usize,
    pub(super) log_bytes: u64,
    pub(super) frees_space: bool,
}

impl Scanner {
    /// Resumes from what a manifest says.
    pub(super) fn new(
        engine: &Engine,
        progress: Progress,
        stored: HashMap<ObjectId, Vec<Extent>>,
    ) -> Result<Self> {
        let plan = Arc::new(Plan::default().next(&engine.catalog(), stored)?);
        let resume =
            |record: LaneRecord| plan.lanes.get(&record.id).map(|lane| Lane::new(record, lane));
        let mut scanner = Self {
            lanes: progress.lanes.into_iter().filter_map(resume).collect(),
            plan,
            front: progress.front,
            reader: None,
            spares: Vec::new(),
            checkpoint: 1,
            unsaved: Unsaved::default(),
            failure: None,
        };
        scanner.match_lanes();
        Ok(scanner)
    }

    pub(super) fn snapshot(&self) -> Arc<Published> {
        let lanes = self.lanes.iter().map(Lane::state).collect();
        Arc::new(Published {
            plan: Arc::clone(&self.plan),
            front: self.front.mark,
            lanes,
            unsaved: self.unsaved,
        })
    }

    /// Brings `scope` a bounded way nearer to `target`: the front first, then the lanes behind it.
    pub(super) fn step(&mut self, cx: &Context<'_>, target: Durable, scope: Scope) -> Result<()> {
        self.renew_plan(cx)?;
        let behind = self
            .lanes
            .iter()
            .filter(|lane| scope.includes(lane.record.id) && lane.state().is_behind(target.lsn));
        let front = (self.front.mark.lsn < target.lsn).then_some(self.front.position);
        let Some(from) = behind.map(|lane| lane.record.cursor.position).chain(front).max() else {
            return Ok(());
        };

        // Lanes that stand together are scanned together, and stop where they meet the next ones.
        let running = || self.lanes.iter().filter(|lane| lane.state().is_behind(Lsn::MAX));
        let positions =
            running().map(|lane| lane.record.cursor.position).chain([self.front.position]);
        let until =
            positions.filter(|&position| position > from).fold(target.position, LogPosition::min);
        let group: Vec<_> =
            running().filter(|lane| lane.record.cursor.position == from).map(Lane::state).collect();
        if group.is_empty() {
            self.unsaved.log_bytes += target.position.bytes_since(from);
            self.front = Cursor::after(target);
            cx.published.store(self.snapshot());
            return Ok(());
        }

        let assignment = Arc::new(Assignment {
            plan: Arc::clone(&self.plan),
            lanes: group.iter().map(|lane| lane.id).collect(),
            last_commit: group.iter().filter_map(|lane| lane.stopped_at).fold(Lsn::MAX, Lsn::min),
            allowance: u64::MAX,
            begins_touched: false,
        });
        let started = cx.engine.now();
        self.scan(cx, &assignment, from, until, cx.budget.step_bytes())?;
        let ended = cx.engine.now();
        for lane in self.lanes.iter_mut().filter(|lane| assignment.lanes.contains(&lane.record.id))
        {
            lane.sessions.end_scan(started, ended);
        }
        Ok(())
    }

    /// Scans one run for a stopped lane, up to `target`, which the front has passed. Returns the
    /// transactions that it took, or `None` if the lane is there, gone or running.
    pub(super) fn step_by_hand(
        &mut self,
        cx: &Context<'_>,
        id: LaneId,
        target: Durable,
        allowance: u64,
    ) -> Result<Option<u64>> {
        let is_due = |lane: &Lane| {
            lane.state().stopped_at.is_some() && lane.record.cursor.mark.lsn < target.lsn
        };
        let Some(lane) = self.lane(id).filter(|lane| is_due(lane)) else { return Ok(None) };
        lane.sessions.max_transactions = u64::MAX;
        let (from, begins_touched) = (lane.record.cursor.position, !lane.record.touched.is_empty());
        let plan = Arc::clone(&self.plan);
        let assignment =
            Assignment { plan, lanes: vec![id], last_commit: Lsn::MAX, allowance, begins_touched };
        self.scan(cx, &Arc::new(assignment), from, target.position, 1).map(Some)
    }

    pub(super) fn lane(&mut self, id: LaneId) -> Option<&mut Lane> {
        self.lanes.iter_mut().find(|lane| lane.record.id == id)
    }

    pub(super) fn sessions(&mut self, database: &str) -> Vec<ScanSession> {
        self.plan
            .lane_of(database)
            .and_then(|id| self.lane(id))
            .map_or_else(Vec::new, |lane| lane.sessions.report())
    }

    /// Whether the next opening, left to capture the log again, would fall short of this one: in
    /// the space that is freed, or in a stopped lane, which does not catch up by itself.
    pub(super) fn needs_saving(&self) -> bool {
        self.unsaved.frees_space || self.lanes.iter().any(|lane| lane.state().stopped_at.is_some())
    }

    /// Seals every tail, so that the sealed pages are exactly what the cursors have passed.
    pub(super) fn cut(&mut self) -> Checkpoint {
        let number = self.checkpoint;
        self.plan.routes.values().for_each(|route| route.changes.seal(number));
        self.plan.lanes.values().for_each(|lane| lane.commits.seal(number));
        (self.checkpoint, self.unsaved) = (number + 1, Unsaved::default());
        let lanes = self.lanes.iter().map(|lane| lane.record.clone()).collect();
        Checkpoint {
            number,
            plan: Arc::clone(&self.plan),
            progress: Progress { front: self.front, lanes },
        }
    }

    fn renew_plan(&mut self, cx: &Context<'_>) -> Result<()> {
        let catalog = cx.engine.catalog();
        if catalog.version() != self.plan.version {
            let plan = self.plan.next(&catalog, HashMap::new())?;
            self.unsaved.frees_space |= self.plan.frees_space(&plan);
            self.plan = Arc::new(plan);
            self.match_lanes();
            cx.published.store(self.snapshot());
        }
        Ok(())
    }

    fn match_lanes(&mut self) {
        let plan = Arc::clone(&self.plan);
        self.lanes.retain(|lane| plan.lanes.contains_key(&lane.record.id));
        for (&id, lane_plan) in &plan.lanes {
            let record =
                LaneRecord { id, cursor: self.front, touched: Vec::new(), last_commit: None };
            match self.lane(id) {
                Some(lane) => lane.follow(lane_plan),
                None => self.lanes.push(Lane::new(record, lane_plan)),
            }
        }
    }

    /// Digests runs, several at once, until they reach `max_bytes`, and publishes them in order.
    /// Returns how many commits had changes.
    fn scan(
        &mut self,
        cx: &Context<'_>,
        assignment: &Arc<Assignment>,
        from: LogPosition,
        until: LogPosition,
        max_bytes: u64,
    ) -> Result<u64> {
        if from >= until {
            // Only a manifest whose LSNs and positions disagree leads here, and would for ever.
            return Err(Archive::new(cx.engine).damaged("its marks do not fit the log").into());
        }
        let kept = self.reader.take().filter(|reader| reader.position() == from);
        let mut reader = kept.unwrap_or_else(|| cx.engine.log().reader(from));
        let has_more = |reader: &LogReader| {
            reader.position() < until && reader.position().bytes_since(from) < max_bytes
        };
        let mut in_flight = VecDeque::new();
        let (mut position, mut transactions) = (from, 0);
        loop {
            while has_more(&reader) && in_flight.len() <= 2 * cx.workers.count() {
                let (buffer, builders) = self.spares.pop().unwrap_or_default();
                let Some(run) = reader.next_run(until, cx.budget.run_bytes(), buffer)? else {
                    break;
                };
                let assignment = Arc::clone(assignment);
                let task = Task::new(move || Digest::of(run, &assignment, builders));
                // A lone run is digested here, sooner than a worker would wake.
                if !in_flight.is_empty() || has_more(&reader) {
                    cx.workers.start(&task);
                }
                in_flight.push_back(task);
            }
            let Some(oldest) = in_flight.pop_front() else { break };
            let mut digest = oldest.finish()?;
            transactions += self.apply(cx, &assignment.lanes, position, &mut digest)?;
            position = digest.end;
            // One huge row must not leave huge buffers behind.
            if digest.buffer.capacity() <= 2 * cx.budget.run_bytes() {
                self.spares.push((digest.buffer, digest.builders));
            }
            if digest.is_final {
                break;
            }
        }
        self.reader = Some(reader);
        Ok(transactions)
    }

    /// Adds a digest's rows to their streams, and only then publishes the marks that reveal them.
    fn apply(
        &mut self,
        cx: &Context<'_>,
        lanes: &[LaneId],
        from: LogPosition,
        digest: &mut Digest,
    ) -> Result<u64> {
        for (route, blocks) in digest.blocks.drain(..) {
            self.unsaved.memory_bytes +=
                route.changes.append(blocks, self.checkpoint, cx.workers)?;
        }
        let mut transactions = 0;
        for lane in self.lanes.iter_mut().filter(|lane| lanes.contains(&lane.record.id)) {
            let plan = &self.plan.lanes[&lane.record.id];
            let commits = lane.pass(digest, plan);
            transactions +=
                commits.iter().filter(|commit| !commit.instances.is_empty()).count() as u64;
            if !commits.is_empty() {
                self.unsaved.memory_bytes += plan.commits.append(
                    CommitPage::paginate(&commits),
                    self.checkpoint,
                    cx.workers,
                )?;
            }
        }
        if self.front.position == from {
            self.front.pass(digest);
        }
        self.unsaved.log_bytes += digest.end.bytes_since(from);
        cx.published.store(self.snapshot());
        Ok(transactions)
    }
}
