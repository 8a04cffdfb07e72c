//! Results that are kept whole, for callers who do not stream.

use std::io;

use arrow_array::RecordBatch;
use rowtide::types::Value;

use super::{Event, Sink};
use crate::Result;
use crate::exec::{ResultColumn, for_each_row};

pub(super) type Row = Vec<Value<'static>>;

/// The rows of one query.
#[derive(Clone, Debug, Default)]
pub struct ResultSet {
    /// The columns; none if the batch returned no result set.
    pub columns: Vec<ResultColumn>,
    /// The rows, as Arrow.
    pub batches: Vec<RecordBatch>,
}

impl ResultSet {
    /// The rows, as plain values.
    pub fn rows(&self) -> Result<Vec<Vec<Value<'static>>>> {
        let mut rows = Vec::new();
        for batch in &self.batches {
            for_each_row(batch, |row| {
                rows.push(row.iter().map(|value| value.borrowed().into_owned()).collect());
                Ok(())
            })?;
        }
        Ok(rows)
    }
}

/// Keeps the first result set.
#[derive(Default)]
pub(super) struct Gather {
    first: ResultSet,
    sets: usize,
}

impl Gather {
    pub(super) fn finish(self) -> ResultSet {
        self.first
    }
}

impl Sink for Gather {
    fn send(&mut self, event: Event<'_>) -> io::Result<()> {
        match event {
            Event::Columns(columns, _) => {
                self.sets += 1;
                if self.sets == 1 {
                    self.first.columns = columns.to_vec();
                }
            }
            Event::Rows(batch) if self.sets == 1 => self.first.batches.push(batch),
            _ => {}
        }
        Ok(())
    }
}

pub(super) struct Discard;

impl Sink for Discard {
    fn send(&mut self, _: Event<'_>) -> io::Result<()> {
        Ok(())
    }
}
