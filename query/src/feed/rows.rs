//! Consecutive rows of one table, as Arrow or as plain values.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{ArrayRef, RecordBatch};
use rowtide_capture::{Commit, Cursor, Part};
use rowtide_engine::Lsn;
use rowtide_engine::types::Value;
use rowtide_engine::types::arrow::ColumnReader;

use super::shape::{CAPTURED_AT, LSN_AT, Mode, OPERATION_AT, Shape};
use crate::{Operation, Result};

/// Consecutive rows of one table. An update's old and new row are never parted.
#[derive(Clone, Debug)]
pub struct Rows {
    pub(super) shape: Arc<Shape>,
    /// Shared with the rows before and after, so that a small commit costs no arrays of its own.
    pub(super) batch: Arc<RecordBatch>,
    pub(super) range: Range<usize>,
    pub(super) commit: Option<Commit>,
    /// In their commit or snapshot; for net changes, just before the first of them.
    pub(super) cursor: Cursor,
}

/// One row's change, as values in the order of [`Shape::columns`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change<'a> {
    /// An insert, an update or a delete. A snapshot's row is an insert.
    pub operation: Operation,
    /// Its commit; of a net change, the key's last.
    pub lsn: Lsn,
    /// The whole row before it, unless it is an insert.
    pub before: Option<Vec<Value<'a>>>,
    /// The whole row after it, unless it is a delete.
    pub after: Option<Vec<Value<'a>>>,
    /// The place just after it.
    pub cursor: Cursor,
}

/// The columns that say what each row of a feed's batch is.
pub(super) struct Marks<'a>(pub(super) &'a RecordBatch);

impl Marks<'_> {
    pub(super) fn lsn(&self, row: usize) -> Lsn {
        let bytes = self.0.column(LSN_AT).as_binary_view().value(row);
        bytes.try_into().ok().and_then(Lsn::from_bytes).unwrap_or(Lsn::MAX)
    }

    pub(super) fn operation(&self, row: usize) -> Operation {
        Operation::from_number(self.int(OPERATION_AT, row)).unwrap_or(Operation::Merge)
    }

    /// Not of net changes.
    pub(super) fn command_id(&self, row: usize) -> u32 {
        self.int(self.0.num_columns() - 1, row).cast_unsigned()
    }

    fn int(&self, column: usize, row: usize) -> i32 {
        self.0.column(column).as_primitive::<Int32Type>().value(row)
    }
}

impl Rows {
    /// Their table.
    pub fn shape(&self) -> &Arc<Shape> {
        &self.shape
    }

    /// Their commit, with its time, author and tags. A snapshot and net changes have none.
    pub fn commit(&self) -> Option<&Commit> {
        self.commit.as_ref()
    }

    /// How many rows [`to_arrow`](Self::to_arrow) has; at least one.
    pub fn num_rows(&self) -> usize {
        self.range.len()
    }

    /// The rows in [`Shape::schema`], with nothing copied. Outside net mode an update is two rows.
    pub fn to_arrow(&self) -> RecordBatch {
        self.batch.slice(self.range.start, self.range.len())
    }

    /// The changes, one by one.
    pub fn changes(&self) -> Result<Vec<Change<'_>>> {
        let marks = Marks(&self.batch);
        let (values, last) =
            self.batch.columns()[CAPTURED_AT..].split_at(self.shape.columns().len());
        let values = self.readers(values)?;
        let starts =
            (self.shape.mode == Mode::Net).then(|| self.readers(last[0].as_struct().columns()));
        let starts = starts.transpose()?;
        let change = |row: usize| {
            let operation = marks.operation(row);
            let before = match (operation, &starts) {
                (Operation::Insert, _) => None,
                (_, Some(starts)) => Some(self.read(starts, row)?),
                (Operation::Update, None) => Some(self.read(&values, row - 1)?),
                (_, None) => Some(self.read(&values, row)?),
            };
            let after =
                (operation != Operation::Delete).then(|| self.read(&values, row)).transpose()?;
            let cursor = self.cursor.with_part(match self.cursor.position().part {
                Part::Snapshot => Part::Snapshot,
                Part::Net { to, rows } => {
                    Part::Net { to, rows: rows + (row + 1 - self.range.start) as u64 }
                }
                Part::Commands(_) | Part::Whole => Part::Commands(marks.command_id(row)),
            });
            Ok(Change { operation, lsn: marks.lsn(row), before, after, cursor })
        };
        self.range
            .clone()
            .filter(|&row| marks.operation(row) != Operation::UpdateOld)
            .map(change)
            .collect()
    }

    fn readers<'a>(&self, arrays: &'a [ArrayRef]) -> Result<Vec<ColumnReader<'a>>> {
        let reader = |(array, column): (&'a ArrayRef, _)| {
            ColumnReader::new(array).map_err(|source| self.shape.unconvertible(column, source))
        };
        arrays.iter().zip(self.shape.columns()).map(reader).collect()
    }

    fn read<'a>(&self, readers: &[ColumnReader<'a>], row: usize) -> Result<Vec<Value<'a>>> {
        let value = |(reader, column): (&ColumnReader<'a>, _)| {
            reader.value(row).map_err(|source| self.shape.unconvertible(column, source))
        };
        readers.iter().zip(self.shape.columns()).map(value).collect()
    }
}
