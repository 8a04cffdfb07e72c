//! What a feed hands over at a time.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::RecordBatch;
use rowtide_capture::{Commit, Cursor, Part};
use rowtide_engine::{Lsn, Stamp};

use super::{Rows, Shape};

/// One thing that a feed says.
#[derive(Clone, Debug)]
pub enum Event {
    /// A snapshot of this commit follows: forget every row of the feed's tables.
    Reset(Stamp),
    /// A table's shape from here on. It comes before the table's first rows in each opening of a
    /// feed, and whenever its name or its columns change.
    Schema(Arc<Shape>),
    /// Rows of a snapshot, as inserts.
    Snapshot(Rows),
    /// Changes of one commit, or net changes.
    Changes(Rows),
    /// The end of a transaction, and the place after it.
    Commit(Commit, Cursor),
    /// The end of a snapshot or of a round of net changes: a copy now equals the tables at this place.
    Consistent(Cursor),
    /// There are later commits, which the feed cannot give while a capture job is stopped.
    CaptureStopped {
        /// The database of that job.
        database: String,
        /// The last commit that it has read.
        scanned: Lsn,
    },
}

impl Event {
    /// Its rows, if it has any.
    pub fn rows(&self) -> Option<&Rows> {
        match self {
            Self::Snapshot(rows) | Self::Changes(rows) => Some(rows),
            _ => None,
        }
    }
}

/// Consecutive events, at least one. It holds many small transactions, or part of a large one.
#[derive(Clone, Debug)]
pub struct Batch {
    pub(super) events: Vec<Event>,
    pub(super) cursor: Cursor,
}

impl Batch {
    /// The events, in order.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The rows of its snapshot and its changes, in order.
    pub fn rows(&self) -> impl Iterator<Item = &Rows> {
        self.events.iter().filter_map(Event::rows)
    }

    /// The same rows in as few Arrow batches as need no copying, for a loader that wants columns.
    /// Each table's rows stay in order; the order between tables is lost.
    pub fn to_arrow(&self) -> Vec<(&Arc<Shape>, RecordBatch)> {
        let (mut runs, mut latest) = (Vec::<(&Rows, Range<usize>)>::new(), HashMap::new());
        for rows in self.rows() {
            let at = *latest.entry(Arc::as_ptr(&rows.batch)).or_insert(runs.len());
            match runs.get_mut(at) {
                Some((_, range)) => range.end = rows.range.end,
                None => runs.push((rows, rows.range.clone())),
            }
        }
        runs.into_iter()
            .map(|(rows, range)| (&rows.shape, rows.batch.slice(range.start, range.len())))
            .collect()
    }

    /// The place just after it.
    pub fn cursor(&self) -> Cursor {
        self.cursor
    }

    /// Whether it ends outside any transaction, snapshot or round of net changes.
    pub fn is_consistent(&self) -> bool {
        self.cursor.position().part == Part::Whole
    }
}

/// How a stretch stands after it has added to a batch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    More,
    Done,
}
