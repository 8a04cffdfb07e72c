//! The way from a plan's rows to the client's sink, or into an `INSERT .. EXEC`.

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use rowtide::types::arrow::ColumnBuilder;
use rowtide::types::{Type, Value};
use rowtide::{Input, Reservation, Rows};
use smallvec::SmallVec;

use super::{Event, Sink};
use crate::exec::{
    self, FEW_COLUMNS, HeldRows, Holder, ResultColumn, bytes_of, for_each_row, value_of,
};
use crate::scalar::is_plainly_of;
use crate::{Ends, Error, Result};

/// Single rows are gathered into a batch until it has this many, or about this many bytes.
const BATCH_ROWS: usize = 4096;
const BATCH_BYTES: usize = 4 << 20;

/// So many rows of a result go as values to a sink that takes them.
const SINGLE_ROWS: usize = 16;

/// Where result sets go while an `INSERT .. EXEC` runs.
pub(super) struct Diversion {
    pub memory: Reservation,
    pub sets: Vec<Diverted>,
}

/// A result set that an `INSERT .. EXEC` took.
pub(super) struct Diverted {
    pub types: Vec<Type>,
    pub rows: HeldRows,
}

pub(super) struct Output<'a> {
    sink: &'a mut dyn Sink,
    /// Set once the sink has failed; nothing is sent to it after that.
    failure: Option<Error>,
    pub diverted: Option<Diversion>,
}

impl<'a> Output<'a> {
    pub(super) fn new(sink: &'a mut dyn Sink) -> Self {
        Self { sink, failure: None, diverted: None }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Sends an event. If the sink fails, the next [`Output::check`] says so.
    pub(super) fn send(&mut self, event: Event<'_>) {
        if self.failure.is_none()
            && let Err(cause) = self.sink.send(event)
        {
            let text = format!("The results could not be delivered: {cause}.");
            self.failure = Some(Error::new(233, text).ending(Ends::Batch));
        }
    }

    #[inline]
    pub(super) fn check(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Puts out the result set that `produce` writes. One that fails before its first row leaves no trace.
    pub(super) fn result_set<T>(
        &mut self,
        columns: &[ResultColumn],
        schema: &SchemaRef,
        text_size: Option<usize>,
        produce: impl FnOnce(&mut dyn exec::Sink) -> Result<T>,
    ) -> Result<T> {
        if let Some(Diversion { memory, sets }) = &mut self.diverted {
            let mut rows = Holder::new(memory.another());
            let produced = produce(&mut rows)?;
            sets.push(Diverted {
                types: columns.iter().map(|column| column.ty).collect(),
                rows: rows.finish()?,
            });
            return Ok(produced);
        }
        let text_size = text_size.filter(|_| columns.iter().any(|column| is_large(column.ty)));
        let mut stream = Stream {
            single_rows_left: if self.sink.takes_values() { SINGLE_ROWS } else { 0 },
            output: self,
            columns,
            schema,
            text_size,
            started: false,
            builders: Vec::new(),
            rows: 0,
            bytes: 0,
        };
        let produced = produce(&mut stream);
        if produced.is_ok() {
            stream.start();
        }
        let flushed = stream.flush();
        produced.and_then(|produced| flushed.map(|()| produced))
    }
}

struct Stream<'s, 'a> {
    output: &'s mut Output<'a>,
    columns: &'s [ResultColumn],
    schema: &'s SchemaRef,
    text_size: Option<usize>,
    started: bool,
    single_rows_left: usize,
    builders: Vec<ColumnBuilder>,
    rows: usize,
    bytes: usize,
}

impl Stream<'_, '_> {
    fn start(&mut self) {
        if !std::mem::replace(&mut self.started, true) {
            self.output.send(Event::Columns(self.columns, self.schema));
        }
    }

    fn flush(&mut self) -> Result<()> {
        if self.rows == 0 {
            return self.output.check();
        }
        let rows = std::mem::take(&mut self.rows);
        self.bytes = 0;
        // A row that failed half-way has left a value in the first columns.
        let arrays = self.builders.iter_mut().map(ColumnBuilder::finish);
        let arrays =
            arrays.map(|array| if array.len() > rows { array.slice(0, rows) } else { array });
        let arrays = arrays.collect();
        self.send(arrays)
    }

    /// Sends a row's values as a batch would hold them: rounded, scaled and padded.
    fn send_values(&mut self, row: &[Input<'_>]) -> Result<()> {
        let (mut values, mut cell) = (SmallVec::<[_; FEW_COLUMNS]>::new(), Vec::new());
        values.resize_with(row.len(), || Value::Null);
        for ((&input, column), place) in row.iter().zip(self.columns).zip(&mut values) {
            match input {
                Input::Cell(row, position) => row
                    .cell(position)
                    .map_or(Ok(()), |cell| column.ty.decode_in_place(cell, place))?,
                Input::Value(Value::Null) => {}
                Input::Value(value) if is_plainly_of(value, column.ty) => *place = value.borrowed(),
                Input::Value(value) => {
                    cell.clear();
                    column.ty.encode(value, &mut cell)?;
                    *place = column.ty.decode(&cell)?.into_owned();
                }
            }
        }
        self.start();
        self.output.send(Event::Row(&values));
        self.output.check()
    }

    fn send(&mut self, arrays: Vec<arrow_array::ArrayRef>) -> Result<()> {
        let batch = RecordBatch::try_new(self.schema.clone(), arrays).map_err(|cause| {
            Error::new(8624, format!("The rows do not fit their own columns: {cause}."))
        })?;
        self.start();
        self.single_rows_left = 0;
        self.output.send(Event::Rows(batch));
        self.output.check()
    }
}

impl exec::Sink for Stream<'_, '_> {
    fn row(&mut self, row: &[Input<'_>]) -> Result<()> {
        if self.single_rows_left > 0 && self.text_size.is_none() {
            self.single_rows_left -= 1;
            return self.send_values(row);
        }
        if self.builders.is_empty() {
            self.builders =
                self.columns.iter().map(|column| ColumnBuilder::new(column.ty, 1)).collect();
        }
        for ((builder, column), &input) in self.builders.iter_mut().zip(self.columns).zip(row) {
            match (input, self.text_size) {
                (_, Some(limit)) if is_large(column.ty) => {
                    let value = value_of(input)?;
                    self.bytes += limit.min(bytes_of(&value));
                    builder.push_value(&cut(&value, column.ty, limit))?
                }
                (Input::Value(value), _) => {
                    self.bytes += bytes_of(value);
                    builder.push_value(value)?
                }
                (Input::Cell(row, position), _) => {
                    let cell = row.cell(position);
                    self.bytes += cell.map_or(0, <[u8]>::len);
                    builder.push_cell(cell)?
                }
            }
        }
        self.rows += 1;
        if self.rows == BATCH_ROWS || self.bytes >= BATCH_BYTES { self.flush() } else { Ok(()) }
    }

    fn page(&mut self, page: &Rows, positions: &[usize]) -> Result<()> {
        if page.len() <= self.single_rows_left {
            return page.iter().try_for_each(|row| self.cells(row, positions));
        }
        self.batch(page.to_arrow(positions)?)
    }

    fn batch(&mut self, batch: RecordBatch) -> Result<()> {
        if self.text_size.is_some() {
            return for_each_row(&batch, |row| self.values(row));
        }
        self.flush()?;
        self.send(batch.into_parts().1)
    }
}

/// Whether `SET TEXTSIZE` applies to a type.
fn is_large(ty: Type) -> bool {
    matches!(
        ty,
        Type::VarCharMax
            | Type::Text
            | Type::Bytes
            | Type::LegacyText
            | Type::LegacyNText
            | Type::Image
    )
}

fn cut<'v>(value: &'v Value<'_>, ty: Type, limit_bytes: usize) -> Value<'v> {
    match value {
        Value::Binary(bytes) => Value::Binary(bytes.get(..limit_bytes).unwrap_or(bytes).into()),
        Value::Text(text) => {
            let mut bytes = 0;
            let end = text.find(|c: char| {
                bytes += if ty.is_national() { 2 * c.len_utf16() } else { 1 };
                bytes > limit_bytes
            });
            Value::Text(text[..end.unwrap_or(text.len())].into())
        }
        other => other.borrowed(),
    }
}
