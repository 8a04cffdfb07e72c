//! A stretch of net changes: one *round*, table after table.
//!
//! The same two commits always give the same rows in the same order, so a cursor inside a round
//! is its end and a count of rows.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow_array::RecordBatch;
use rowtide_capture::{Part, Position, View};
use rowtide_engine::Lsn;

use super::batch::Progress;
use super::shape::net_changes;
use super::sources::{Sources, Window};
use super::{Batch, Event, Rows, Shape};
use crate::{Batches, Result};

pub(super) struct NetStretch {
    from: Lsn,
    to: Lsn,
    waiting: VecDeque<(Arc<Shape>, View)>,
    running: Option<(Arc<Shape>, Batches)>,
    /// The next rows to give.
    ahead: Option<(Arc<Shape>, RecordBatch)>,
    /// The rows of the round that have been given, also by an earlier opening.
    given: u64,
}

impl NetStretch {
    pub(super) fn begin(sources: &Sources, window: Window, from: Position) -> Result<Self> {
        let given = if let Part::Net { rows, .. } = from.part { rows } else { 0 };
        let (to, waiting) = (window.to, window.tables.into());
        let mut stretch =
            Self { from: from.commit, to, waiting, running: None, ahead: None, given };
        let mut to_skip = given;
        stretch.advance(sources)?;
        while to_skip > 0
            && let Some((_, skipped)) =
                stretch.take(sources, to_skip.try_into().unwrap_or(usize::MAX))?
        {
            to_skip -= skipped.num_rows() as u64;
        }
        Ok(stretch)
    }

    pub(super) fn fill(
        &mut self,
        sources: &Sources,
        batch: &mut Batch,
        max_rows: usize,
    ) -> Result<Progress> {
        let (engine, to) = (sources.capture.engine(), self.to);
        if let Some((shape, rows)) = self.take(sources, max_rows)? {
            let position = Position { commit: self.from, part: Part::Net { to, rows: self.given } };
            let (cursor, range) = (batch.cursor.moved_to(engine, position), 0..rows.num_rows());
            self.given += range.len() as u64;
            batch.cursor = cursor.with_part(Part::Net { to, rows: self.given });
            batch.events.push(Event::Changes(Rows {
                shape,
                batch: Arc::new(rows),
                range,
                commit: None,
                cursor,
            }));
        }
        if self.ahead.is_some() {
            return Ok(Progress::More);
        }
        batch.cursor = batch.cursor.moved_to(engine, Position::after(to));
        batch.events.extend((self.given > 0).then_some(Event::Consistent(batch.cursor)));
        Ok(Progress::Done)
    }

    fn take(
        &mut self,
        sources: &Sources,
        max_rows: usize,
    ) -> Result<Option<(Arc<Shape>, RecordBatch)>> {
        let Some((shape, rows)) = self.ahead.take() else { return Ok(None) };
        if rows.num_rows() <= max_rows {
            self.advance(sources)?;
            return Ok(Some((shape, rows)));
        }
        self.ahead = Some((Arc::clone(&shape), rows.slice(max_rows, rows.num_rows() - max_rows)));
        Ok(Some((shape, rows.slice(0, max_rows))))
    }

    /// Looks ahead, so that the round's last rows can bring its end along.
    fn advance(&mut self, sources: &Sources) -> Result<()> {
        loop {
            if let Some((shape, batches)) = &mut self.running
                && let Some(rows) = batches.next().transpose()?
            {
                self.ahead = Some((Arc::clone(shape), rows));
                return Ok(());
            }
            self.running = None;
            let Some((shape, view)) = self.waiting.pop_front() else { return Ok(()) };
            let batches =
                net_changes(&sources.changes(&shape)).read_in(&view, self.from.next()..=self.to)?;
            self.running = Some((shape, batches));
        }
    }
}
