//! Rows as reads give them, always in the newest schema version of their table.

use std::fmt;
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};

use crate::catalog::Table;
use crate::error::Result;
use crate::types::arrow::array_of;
use crate::types::{RowView, Value};

/// A borrowed row. Columns are numbered from 0; a number past the last one panics.
#[derive(Clone, Copy)]
pub struct RowRef<'a> {
    pub(super) table: &'a Table,
    pub(super) key: &'a [u8],
    view: RowView<'a>,
}

impl<'a> RowRef<'a> {
    /// `row` has already been opened once as a row of `table`.
    #[inline]
    pub(super) fn new(table: &'a Table, key: &'a [u8], row: &'a [u8]) -> Self {
        Self { table, key, view: table.view(row) }
    }

    /// The value of one column.
    #[inline]
    pub fn value(&self, column: usize) -> Result<Value<'a>> {
        self.view.value(column).map_err(|error| self.table.bad_value(column, error))
    }

    /// Like [`value`](Self::value), into a place whose memory is used again.
    #[inline]
    pub fn load(&self, column: usize, place: &mut Value<'static>) -> Result<()> {
        self.view.load(column, place).map_err(|error| self.table.bad_value(column, error))
    }

    /// The values of all columns.
    pub fn values(&self) -> Result<Vec<Value<'a>>> {
        let mut values = Vec::from_iter((0..self.view.len()).map(|_| Value::Null));
        for (column, (place, ty)) in values.iter_mut().zip(self.view.layout().types()).enumerate() {
            if let Some(cell) = self.view.cell(column) {
                let decoded = ty.decode_in_place(cell, place);
                decoded.map_err(|error| self.table.bad_value(column, error))?;
            }
        }
        Ok(values)
    }

    /// Its stored cells.
    #[inline]
    pub fn view(&self) -> RowView<'a> {
        self.view
    }

    /// Bytes that tell it from every other row of the store, even in a table with no key.
    #[inline]
    pub fn locator(&self) -> &'a [u8] {
        self.key
    }

    /// An owned copy.
    pub fn to_row(&self) -> Row {
        Row {
            table: self.table.clone(),
            key_len: self.key.len(),
            bytes: [self.key, self.view.bytes()].concat(),
        }
    }
}

impl fmt::Debug for RowRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = |column| {
            self.view
                .value(column)
                .map_or_else(|error| error.to_string(), |value| value.to_string())
        };
        f.debug_map()
            .entries(
                self.table
                    .columns()
                    .iter()
                    .enumerate()
                    .map(|(at, column)| (&column.name, value(at))),
            )
            .finish()
    }
}

/// An owned row.
#[derive(Clone)]
pub struct Row {
    pub(super) table: Table,
    pub(super) key_len: usize,
    /// The key, then the row.
    pub(super) bytes: Vec<u8>,
}

impl Row {
    /// The value of one column, counted from 0; a number past the last one panics.
    #[inline]
    pub fn value(&self, column: usize) -> Result<Value<'_>> {
        self.borrowed().value(column)
    }

    /// The value of the column with this name.
    pub fn get(&self, column: &str) -> Result<Value<'_>> {
        self.value(self.table.position_of(column)?)
    }

    /// The values of all columns.
    pub fn values(&self) -> Result<Vec<Value<'_>>> {
        self.borrowed().values()
    }

    /// The same row, borrowed.
    #[inline]
    pub fn borrowed(&self) -> RowRef<'_> {
        let (key, row) = self.bytes.split_at(self.key_len);
        RowRef::new(&self.table, key, row)
    }
}

impl fmt::Debug for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.borrowed().fmt(f)
    }
}

/// Memory for one look-up after another; see [`Snapshot::get_in`](super::Snapshot::get_in).
#[derive(Debug, Default)]
pub struct RowBuffer {
    /// The key, then the row.
    pub(super) bytes: Vec<u8>,
    pub(super) cell: Vec<u8>,
}

/// A page of rows, in one buffer.
#[derive(Clone, Debug)]
pub struct Rows {
    table: Table,
    bytes: Vec<u8>,
    /// Where each row's key starts, and where the row itself does.
    starts: Vec<(usize, usize)>,
}

impl Rows {
    pub(super) fn with_capacity(table: Table, bytes: usize) -> Self {
        Self { table, bytes: Vec::with_capacity(bytes), starts: Vec::new() }
    }

    #[inline]
    pub(super) fn push(&mut self, key: &[u8], stored: &[u8]) -> Result<()> {
        self.starts.push((self.bytes.len(), self.bytes.len() + key.len()));
        self.bytes.extend_from_slice(key);
        self.table.append_current(stored, &mut self.bytes)
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes.len()
    }

    /// How many rows it has.
    #[inline]
    pub fn len(&self) -> usize {
        self.starts.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.starts.is_empty()
    }

    /// One row; an index past the last one panics.
    #[inline]
    pub fn row(&self, index: usize) -> RowRef<'_> {
        let (key_start, row_start) = self.starts[index];
        let end = self.starts.get(index + 1).map_or(self.bytes.len(), |next| next.0);
        RowRef::new(&self.table, &self.bytes[key_start..row_start], &self.bytes[row_start..end])
    }

    /// Every row, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = RowRef<'_>> {
        (0..self.len()).map(|index| self.row(index))
    }

    /// The columns at these positions, as Arrow.
    pub fn to_arrow(&self, columns: &[usize]) -> Result<RecordBatch> {
        let views: Vec<_> = self.iter().map(|row| row.view).collect();
        let (mut fields, mut arrays) = (Vec::new(), Vec::new());
        for &position in columns {
            let column = &self.table.columns()[position];
            let array = array_of(column.ty, views.iter().map(|view| view.cell(position)))
                .map_err(|error| self.table.bad_value(position, error))?;
            fields.push(
                column.ty.arrow_field(&column.name, column.nullable || array.null_count() > 0),
            );
            arrays.push(array);
        }
        let options = RecordBatchOptions::new().with_row_count(Some(views.len()));
        let batch = RecordBatch::try_new_with_options(
            Arc::new(arrow_schema::Schema::new(fields)),
            arrays,
            &options,
        );
        Ok(batch.expect("each array was built for its field"))
    }
}
