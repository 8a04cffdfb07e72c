//! A worker's job: one run of the log in, its changes as columns out.
//!
//! A run is digested with no knowledge of the runs before it, so it may begin and end inside a
//! commit. The scanner joins the pieces when it applies the digests in order.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;
use rowtide_engine::log::{Close, Fragment, LogPosition, LogRun, Origin, Record, RowOperation};
use rowtide_engine::types::{DateTime, RowLayout};
use rowtide_engine::{Lsn, ObjectId, Stamp};

use super::Mark;
use super::plan::{Plan, Route};
use crate::block::{Block, BlockBuilder};
use crate::catalog::LaneId;
use crate::error::Result;

/// What to take from the runs of one step.
pub(super) struct Assignment {
    pub(super) plan: Arc<Plan>,
    pub(super) lanes: Vec<LaneId>,
    /// Stop after this commit.
    pub(super) last_commit: Lsn,
    /// Stop after this many commits with changes. It counts within a run, so take one at a time.
    pub(super) allowance: u64,
    /// Whether the commit in which the first run begins already has changes.
    pub(super) begins_touched: bool,
}

/// The builders that the last run used, whose buffers the next one is likely to need.
pub(super) type Builders = HashMap<ObjectId, BlockBuilder>;

/// Some changes that one commit made in one instance.
pub(super) struct Touch {
    pub(super) lane: LaneId,
    pub(super) instance: ObjectId,
    pub(super) changes: u64,
}

/// The end of a commit that may need a row in a commit index.
pub(super) struct Closing {
    pub(super) stamp: Stamp,
    pub(super) began: DateTime,
    pub(super) first_lsn: Lsn,
    pub(super) origin: Origin,
    pub(super) is_forced: bool,
    pub(super) touches: Range<usize>,
}

#[derive(Default)]
pub(super) struct Digest {
    pub(super) blocks: Vec<(Arc<Route>, Vec<Block>)>,
    /// Those after the last closing's belong to a commit that goes on in the next run.
    pub(super) touches: Vec<Touch>,
    pub(super) closings: Vec<Closing>,
    /// The last commit that ended in it.
    pub(super) mark: Option<Mark>,
    pub(super) end: LogPosition,
    /// Whether the assignment said to stop, so that later runs must be thrown away.
    pub(super) is_final: bool,
    pub(super) builders: Builders,
    pub(super) buffer: Vec<u8>,
}

impl Digest {
    pub(super) fn of(run: LogRun, assignment: &Assignment, builders: Builders) -> Result<Self> {
        let mut digester = Digester {
            assignment,
            run: &run,
            spare_builders: builders,
            sinks: Vec::new(),
            by_table: HashMap::new(),
            digest: Self { end: run.end(), ..Self::default() },
            transactions: 0,
        };
        for record in run.records() {
            match record? {
                Record::Rows(fragment) => digester.take_rows(&fragment)?,
                Record::Close(close) => digester.take_close(&close)?,
            }
            if digester.digest.is_final {
                break;
            }
        }
        let digest = digester.finish();
        Ok(Self { buffer: run.into_buffer(), ..digest })
    }

    /// The touches that no closing accounts for yet.
    pub(super) fn open_touches(&self) -> Range<usize> {
        self.closings.last().map_or(0, |closing| closing.touches.end)..self.touches.len()
    }
}

struct Digester<'a> {
    assignment: &'a Assignment,
    run: &'a LogRun,
    spare_builders: Builders,
    sinks: Vec<Sink<'a>>,
    by_table: HashMap<ObjectId, Range<usize>>,
    digest: Digest,
    transactions: u64,
}

/// Collects one instance's changes.
struct Sink<'a> {
    route: &'a Arc<Route>,
    builder: Option<BlockBuilder>,
    blocks: Vec<Block>,
    /// The commit that it last took a change from, and that commit's place among the touches.
    touch: Option<(Lsn, usize)>,
}

impl Digester<'_> {
    fn take_rows(&mut self, fragment: &Fragment<'_>) -> Result<()> {
        let commit = fragment.commit();
        let (mut table, mut sinks) = (None, 0..0);
        for operation in fragment.operations() {
            let operation = operation?;
            if table != Some(operation.table) {
                (table, sinks) = (Some(operation.table), self.sinks_of(operation.table));
            }
            for sink in &mut self.sinks[sinks.clone()] {
                if sink.push(commit, &operation, self.run)? {
                    sink.count(commit, &mut self.digest.touches);
                }
            }
        }
        Ok(())
    }

    fn sinks_of(&mut self, table: ObjectId) -> Range<usize> {
        let Assignment { plan, lanes, .. } = self.assignment;
        let sinks = self.by_table.entry(table).or_insert_with(|| {
            let start = self.sinks.len();
            for route in plan.by_table.get(&table).into_iter().flatten() {
                if lanes.contains(&route.instance.lane()) {
                    let builder = self.spare_builders.remove(&route.instance.id());
                    self.sinks.push(Sink { route, builder, blocks: Vec::new(), touch: None });
                }
            }
            start..self.sinks.len()
        });
        sinks.clone()
    }

    fn take_close(&mut self, close: &Close<'_>) -> Result<()> {
        let digest = &mut self.digest;
        let (stamp, touches, is_first) =
            (close.stamp(), digest.open_touches(), digest.mark.is_none());
        self.transactions +=
            u64::from(!touches.is_empty() || is_first && self.assignment.begins_touched);
        if is_first || !touches.is_empty() || close.edits_catalog() || close.is_forced() {
            let (began, first_lsn, is_forced) =
                (close.began(), close.first_lsn(), close.is_forced());
            digest.closings.push(Closing {
                stamp,
                began,
                first_lsn,
                origin: close.origin()?,
                is_forced,
                touches,
            });
        }
        digest.mark = Some(Mark { lsn: stamp.lsn, position: close.end() });
        if stamp.lsn >= self.assignment.last_commit
            || self.transactions >= self.assignment.allowance
        {
            (digest.end, digest.is_final) = (close.end(), true);
        }
        Ok(())
    }

    fn finish(mut self) -> Digest {
        for Sink { route, builder, mut blocks, .. } in self.sinks {
            let Some(mut builder) = builder else { continue };
            blocks.extend(builder.finish());
            self.digest.builders.insert(route.instance.id(), builder);
            if !blocks.is_empty() {
                self.digest.blocks.push((Arc::clone(route), blocks));
            }
        }
        self.digest
    }
}

impl Sink<'_> {
    /// Returns whether the operation was a change for this instance.
    #[inline]
    fn push(
        &mut self,
        commit: Lsn,
        operation: &RowOperation<'_>,
        run: &LogRun,
    ) -> rowtide_engine::Result<bool> {
        if !self.route.instance.takes(commit, operation.command_id) {
            return Ok(false);
        }
        let damaged =
            |detail: &dyn ToString| rowtide_engine::Error::corrupt(run.path(), detail.to_string());
        let row = if operation.after.is_empty() { operation.before } else { operation.after };
        let version = RowLayout::version_of(row).map_err(|error| damaged(&error))?;
        let builder = match &mut self.builder {
            Some(builder) if builder.version() == version => builder,
            other => {
                let schema = self.route.instance.table().schema_at(version);
                let schema = schema.ok_or_else(|| {
                    damaged(&"a row has a schema version that its table never had")
                })?;
                self.blocks.extend(other.as_mut().and_then(BlockBuilder::finish));
                other.insert(BlockBuilder::new(schema, &self.route.columns))
            }
        };
        if builder.is_full() {
            self.blocks.extend(builder.finish());
        }
        builder.push(commit, operation).map_err(|error| damaged(&error))
    }

    #[inline]
    fn count(&mut self, commit: Lsn, touches: &mut Vec<Touch>) {
        match self.touch {
            Some((touched_by, place)) if touched_by == commit => touches[place].changes += 1,
            _ => {
                self.touch = Some((commit, touches.len()));
                touches.push(Touch {
                    lane: self.route.instance.lane(),
                    instance: self.route.instance.id(),
                    changes: 1,
                });
            }
        }
    }
}
