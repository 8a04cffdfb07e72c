//! Building an array one cell or value at a time.

use std::sync::Arc;

use arrow_array::builder::{BinaryViewBuilder, LargeBinaryBuilder, StringViewBuilder};
use arrow_array::{ArrayRef, LargeStringArray, StringViewArray};
use arrow_buffer::{MutableBuffer, NullBufferBuilder};

use super::fixed::from_whole_cells;
use crate::types::{Kind, Storage, Type, Value, ValueError};

/// Collects the values of one column into an array of [`Type::arrow_type`]. A push that fails adds nothing.
#[derive(Debug)]
pub struct ColumnBuilder {
    ty: Type,
    values: Values,
    /// Where a variable cell is checked and padded.
    scratch: Vec<u8>,
}

#[derive(Debug)]
enum Values {
    Fixed { width: usize, cells: MutableBuffer, nulls: NullBufferBuilder },
    Text(StringViewBuilder),
    Binary(BinaryViewBuilder),
}

impl ColumnBuilder {
    /// An empty column with room for `capacity` rows.
    pub fn new(ty: Type, capacity: usize) -> Self {
        let values = match ty.storage() {
            Storage::Fixed(width) => Values::Fixed {
                width,
                cells: MutableBuffer::new(capacity * width),
                nulls: NullBufferBuilder::new(capacity),
            },
            Storage::Variable if ty.kind() == Kind::Text => {
                Values::Text(StringViewBuilder::with_capacity(capacity))
            }
            Storage::Variable => Values::Binary(BinaryViewBuilder::with_capacity(capacity)),
        };
        Self { ty, values, scratch: Vec::new() }
    }

    /// Adds a cell of the column's type; `None` is NULL.
    #[inline]
    pub fn push_cell(&mut self, cell: Option<&[u8]>) -> Result<(), ValueError> {
        self.values.push(cell)
    }

    /// Adds a value by the rules of [`Type::encode`].
    #[inline]
    pub fn push_value(&mut self, value: &Value<'_>) -> Result<(), ValueError> {
        match (&mut self.values, value) {
            (values, Value::Null) => values.push(None),
            (&mut Values::Fixed { width, .. }, _) => {
                self.values.push(Some(&self.ty.fixed_cell(value)?.to_le_bytes()[..width]))
            }
            (Values::Text(views), Value::Text(text)) if self.ty.takes_unchanged(text) => {
                views.append_value(text);
                Ok(())
            }
            (values, _) => {
                self.scratch.clear();
                self.ty.encode_variable(value, &mut self.scratch)?;
                values.push(Some(&self.scratch))
            }
        }
    }

    /// The array of all that was pushed. The builder starts again empty.
    pub fn finish(&mut self) -> ArrayRef {
        match &mut self.values {
            Values::Fixed { width, cells, nulls } => {
                from_whole_cells(self.ty, *width, std::mem::take(cells).into(), nulls.finish())
            }
            Values::Text(views) => Arc::new(views.finish()),
            Values::Binary(views) => Arc::new(views.finish()),
        }
    }
}

/// The array of these cells of the type `ty`; `None` is NULL.
pub(crate) fn array_of<'a>(
    ty: Type,
    mut cells: impl ExactSizeIterator<Item = Option<&'a [u8]>>,
) -> Result<ArrayRef, ValueError> {
    if ty.kind() != Kind::Text {
        let mut builder = ColumnBuilder::new(ty, cells.len());
        cells.try_for_each(|cell| builder.push_cell(cell))?;
        return Ok(builder.finish());
    }
    // Laid end to end, texts are checked in one go, which is several times faster.
    let mut bytes = LargeBinaryBuilder::with_capacity(cells.len(), 16 * cells.len());
    bytes.extend(cells);
    let texts = LargeStringArray::try_from_binary(bytes.finish());
    Ok(Arc::new(StringViewArray::from(
        &texts.map_err(|_| ValueError::damaged("text is not UTF-8"))?,
    )))
}

impl Values {
    #[inline]
    fn push(&mut self, cell: Option<&[u8]>) -> Result<(), ValueError> {
        match (self, cell) {
            (Self::Fixed { width, cells, nulls }, None) => {
                cells.extend_zeros(*width);
                nulls.append_null();
            }
            (Self::Fixed { width, cells, nulls }, Some(cell)) => {
                // The common widths get copies of constant size.
                match (*width, cell.len()) {
                    (8, 8) => cells.extend_from_slice(&cell[..8]),
                    (4, 4) => cells.extend_from_slice(&cell[..4]),
                    (expected, found) if expected == found => cells.extend_from_slice(cell),
                    _ => return Err(ValueError::damaged("a cell has the wrong width")),
                }
                nulls.append_non_null();
            }
            (Self::Text(views), cell) => {
                views.append_option(cell.map(crate::types::cell::text).transpose()?)
            }
            (Self::Binary(views), cell) => views.append_option(cell),
        }
        Ok(())
    }
}
