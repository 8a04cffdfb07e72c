//! The way of a result's rows to the session.

use arrow_array::RecordBatch;
use rowtide::held::{Buffer, Records};
use rowtide::types::Value;
use rowtide::types::arrow::ColumnReader;
use rowtide::{Input, Reservation, RowRef, Rows};
use smallvec::SmallVec;

use super::frame::{Frame, recycle};
use super::held_row::{Values, append_value};
use super::run::{Halt, Run, finished};
use crate::Result;
use crate::plan::Select;

/// A row with up to this many columns is handed on without allocating a list of them.
pub(crate) const FEW_COLUMNS: usize = 16;

/// Takes the rows of a result as they are produced. One result may come either way.
pub(crate) trait Sink {
    /// A cell is of its column's type.
    fn row(&mut self, row: &[Input<'_>]) -> Result<()>;

    fn batch(&mut self, batch: RecordBatch) -> Result<()> {
        for_each_row(&batch, |row| self.values(row))
    }

    /// The cells of a stored row at these positions.
    fn cells(&mut self, row: RowRef<'_>, positions: &[usize]) -> Result<()> {
        let view = row.view();
        let cells = positions.iter().map(|&position| Input::Cell(&view, position));
        self.row(&SmallVec::<[_; FEW_COLUMNS]>::from_iter(cells))
    }

    /// Likewise, those of many rows.
    fn page(&mut self, page: &Rows, positions: &[usize]) -> Result<()> {
        page.iter().try_for_each(|row| self.cells(row, positions))
    }

    fn values(&mut self, row: &[Value<'_>]) -> Result<()> {
        self.row(&Vec::from_iter(row.iter().map(Input::Value)))
    }
}

pub(crate) fn for_each_row(
    batch: &RecordBatch,
    mut visit: impl FnMut(&[Value<'_>]) -> Result<()>,
) -> Result<()> {
    let readers = batch.columns().iter().map(|array| ColumnReader::new(array));
    let readers = readers.collect::<Result<Vec<_>, _>>()?;
    (0..batch.num_rows()).try_for_each(|row| {
        visit(&readers.iter().map(|reader| reader.value(row)).collect::<Result<Vec<_>, _>>()?)
    })
}

#[inline(always)]
pub(crate) fn value_of(input: Input<'_>) -> Result<Value<'_>> {
    match input {
        Input::Value(value) => Ok(value.borrowed()),
        Input::Cell(row, position) => Ok(row.value(position)?),
    }
}

/// Keeps rows for later, within the memory budget.
pub(crate) struct Holder {
    rows: Buffer,
    spare: Vec<u8>,
}

/// What a [`Holder`] has kept.
#[derive(Debug)]
pub(crate) struct HeldRows(pub(super) Records);

impl Holder {
    pub(crate) fn new(memory: Reservation) -> Self {
        Self { rows: Buffer::new(memory), spare: Vec::new() }
    }

    pub(crate) fn push<'v>(&mut self, row: impl Iterator<Item = Result<Value<'v>>>) -> Result<()> {
        self.spare.clear();
        for value in row {
            append_value(&value?, &mut self.spare);
        }
        Ok(self.rows.push_row(&self.spare)?)
    }

    pub(crate) fn finish(self) -> Result<HeldRows> {
        Ok(HeldRows(self.rows.finish()?))
    }
}

impl Sink for Holder {
    fn row(&mut self, row: &[Input<'_>]) -> Result<()> {
        self.push(row.iter().map(|&input| value_of(input)))
    }
}

impl HeldRows {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// The values of a row, counted from 0.
    pub(crate) fn get(&self, row: usize) -> Option<impl Iterator<Item = Value<'_>>> {
        (row < self.len()).then(|| Values(self.0.get(row).row))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = impl Iterator<Item = Value<'_>>> {
        self.0.rows().map(Values)
    }
}

impl Run<'_> {
    pub(super) fn send_rows(
        &self,
        select: &Select,
        frame: &mut Frame,
        sink: &mut dyn Sink,
    ) -> Result<u64> {
        let (mut rows, limit) = (0, self.row_limit());
        let mut spare = Vec::<Input>::with_capacity(select.origins.len());
        finished(self.rows(&select.input, frame, &mut |frame| {
            select.values.iter().try_for_each(|(slot, value)| self.compute(*slot, value, frame))?;
            let (source, mut row) =
                (frame.copied(&select.copied)?, recycle(std::mem::take(&mut spare)));
            row.extend(
                select.origins.iter().map(|origin| self.input(origin, source.as_ref(), frame)),
            );
            sink.row(&row)?;
            spare = recycle(row);
            rows += 1;
            if Some(rows) == limit { Err(Halt::Enough) } else { Ok(()) }
        }))?;
        Ok(rows)
    }
}
