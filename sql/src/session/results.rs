//! Results that are kept whole, for callers who do not stream.

use std::io;

use arrow_array::RecordBatch;
use rowtide::types::Value;
use rowtide::types::arrow::ColumnReader;

use super::{Event, Sink};
use crate::Result;
use crate::exec::{self, ResultColumn};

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
        let mut rows = Rows::default();
        self.batches.iter().try_for_each(|batch| exec::Sink::batch(&mut rows, batch.clone()))?;
        Ok(rows.0)
    }
}

/// Keeps what a plan puts out, as plain values.
#[derive(Default)]
pub(super) struct Rows(pub Vec<Row>);

impl exec::Sink for Rows {
    fn row(&mut self, row: &[Value<'_>]) -> Result<()> {
        self.0.push(row.iter().map(|value| value.borrowed().into_owned()).collect());
        Ok(())
    }

    fn batch(&mut self, batch: RecordBatch) -> Result<()> {
        for_each_row(&batch, |row| self.row(row))
    }
}

pub(super) fn for_each_row(
    batch: &RecordBatch,
    mut visit: impl FnMut(&[Value<'_>]) -> Result<()>,
) -> Result<()> {
    let readers = batch
        .columns()
        .iter()
        .map(|array| ColumnReader::new(array))
        .collect::<Result<Vec<_>, _>>()?;
    (0..batch.num_rows()).try_for_each(|row| {
        visit(&readers.iter().map(|reader| reader.value(row)).collect::<Result<Vec<_>, _>>()?)
    })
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
