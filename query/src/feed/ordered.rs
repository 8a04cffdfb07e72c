//! A stretch of all changes: the tables' own, merged by commit and by place within the commit.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use arrow_array::RecordBatch;
use rowtide_capture::{Commit, CommitIndex, Part, Position};
use rowtide_engine::{Engine, Lsn};

use super::batch::Progress;
use super::rows::Marks;
use super::shape::all_changes;
use super::sources::{Sources, Window};
use super::{Batch, Event, Rows, Shape};
use crate::{Batches, Operation, Result};

/// A batch ends once this much has been decoded for it, however few rows that is.
const BATCH_BYTES: usize = 16 << 20;

/// A commit, and an operation in it.
type Place = (Lsn, u32);

/// One table's changes, with at least one row left in `batch`.
struct Lane {
    shape: Arc<Shape>,
    commits: CommitIndex,
    rest: Batches,
    batch: Arc<RecordBatch>,
    row: usize,
}

impl Lane {
    fn place(&self, row: usize) -> Place {
        let marks = Marks(&self.batch);
        (marks.lsn(row), marks.command_id(row))
    }

    /// The end of its next rows: those before `limit`, and `max_rows` or the whole of an update.
    fn run_end(&self, limit: Place, max_rows: usize) -> usize {
        let last = self.batch.num_rows().min(self.row.saturating_add(max_rows));
        let mut end = self.row + 1;
        // Steps that double, and then start small again, suit both tiny commits and huge ones.
        let mut step = 1;
        while end < last {
            let probe = (end + step).min(last) - 1;
            match (self.place(probe) < limit, step) {
                (true, _) => (end, step) = (probe + 1, step * 2),
                (false, 1) => break,
                (false, _) => step = 1,
            }
        }
        end + usize::from(Marks(&self.batch).operation(end - 1) == Operation::UpdateOld)
    }
}

pub(super) struct OrderedStretch {
    to: Lsn,
    lanes: Vec<Lane>,
    /// The lanes that have rows left, by the place of the next.
    heads: BinaryHeap<Reverse<(Place, usize)>>,
    /// The commit that has been begun and not ended.
    open: Option<Commit>,
}

impl OrderedStretch {
    pub(super) fn begin(sources: &Sources, window: Window, from: Position) -> Result<Self> {
        let mut stretch =
            Self { to: window.to, lanes: Vec::new(), heads: BinaryHeap::new(), open: None };
        let sharers = window.tables.len();
        for (shape, view) in window.tables {
            let mut query = all_changes(&sources.changes(&shape), view.instance()).among(sharers);
            if let Part::Commands(done) = from.part
                && view.min_lsn() <= from.commit
            {
                query = query.from_command(done.saturating_add(1));
                stretch.open = stretch.open.or(view.commits().get(from.commit)?);
            }
            let mut rest = query.read_in(&view, from.needs_from()..=window.to)?;
            if let Some(batch) = rest.next().transpose()? {
                let lane = Lane {
                    shape,
                    commits: view.commits().clone(),
                    rest,
                    batch: Arc::new(batch),
                    row: 0,
                };
                stretch.heads.push(Reverse((lane.place(0), stretch.lanes.len())));
                stretch.lanes.push(lane);
            }
        }
        Ok(stretch)
    }

    pub(super) fn fill(
        &mut self,
        engine: &Engine,
        batch: &mut Batch,
        max_rows: usize,
    ) -> Result<Progress> {
        let (mut rows, mut bytes) = (0, 0);
        loop {
            let next = self.heads.peek().map(|&Reverse(head)| head);
            let has_ended =
                |open: &mut Commit| next.is_none_or(|((lsn, _), _)| lsn != open.stamp.lsn);
            if let Some(commit) = self.open.take_if(has_ended) {
                batch.cursor = batch.cursor.with_part(Part::Whole);
                batch.events.push(Event::Commit(commit, batch.cursor));
            }
            let Some(((lsn, _), index)) = next else {
                batch.cursor = batch.cursor.moved_to(engine, Position::after(self.to));
                return Ok(Progress::Done);
            };
            if rows >= max_rows || bytes >= BATCH_BYTES {
                return Ok(Progress::More);
            }
            self.heads.pop();
            let lane = &mut self.lanes[index];
            if self.open.is_none() {
                let unlisted = || {
                    rowtide_engine::Error::corrupt(
                        engine.directory().path(),
                        format!("the commit index lacks {lsn}"),
                    )
                };
                self.open = Some(lane.commits.get(lsn)?.ok_or_else(unlisted)?);
                batch.cursor = batch.cursor.moved_to(engine, Position::after(lsn));
            }
            let rival = self.heads.peek().map(|&Reverse((place, _))| place);
            let limit = rival.into_iter().fold((lsn.next(), 0), Place::min);
            let range = lane.row..lane.run_end(limit, max_rows - rows);
            batch.cursor = batch.cursor.with_part(Part::Commands(lane.place(range.end - 1).1));
            (lane.row, rows) = (range.end, rows + range.len());
            batch.events.push(Event::Changes(Rows {
                shape: Arc::clone(&lane.shape),
                batch: Arc::clone(&lane.batch),
                range,
                commit: self.open.clone(),
                cursor: batch.cursor,
            }));
            if lane.row == lane.batch.num_rows() {
                let Some(more) = lane.rest.next().transpose()? else { continue };
                bytes += more.get_array_memory_size();
                (lane.batch, lane.row) = (Arc::new(more), 0);
            }
            self.heads.push(Reverse((lane.place(lane.row), index)));
        }
    }
}
