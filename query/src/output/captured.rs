//! The captured columns of a result: converted forward to their present types and, if asked, left
//! out where SQL Server leaves them out.

use arrow_array::{ArrayRef, BooleanArray, new_null_array};
use arrow_select::nullif::nullif;
use rowtide_capture::block::{BlockReader, Cells, Selection};
use rowtide_capture::{CapturedColumn, convert_forward};
use rowtide_engine::log::OperationKind;
use rowtide_engine::types::arrow::ColumnBuilder;
use rowtide_engine::types::{Type, Value, ValueError};

use super::{Output, Rows};
use crate::{Error, Result};

/// Which values a result has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum NullRules {
    /// All of them.
    #[default]
    Complete,
    /// Not those of computed columns, nor all the large ones of old rows.
    SqlServer,
}

/// A column's cells as a block stores them.
pub(crate) struct Stored {
    pub(crate) cells: Cells,
    /// Their type, and then those that the column has had since.
    types: Vec<Type>,
}

impl Stored {
    /// Whether the cells have the column's present type.
    pub(crate) fn is_current(&self) -> bool {
        self.types.len() == 1
    }

    /// The value of a cell, converted at each change of type just as the table's rows were.
    pub(crate) fn value<'a>(&self, cell: Option<&'a [u8]>) -> Result<Value<'a>, ValueError> {
        cell.map_or(Ok(Value::Null), |cell| convert_forward(cell, &self.types))
    }

    fn converted(&self, ty: Type) -> Result<ArrayRef, ValueError> {
        let mut builder = ColumnBuilder::new(ty, self.cells.iter().len());
        self.cells.iter().try_for_each(|cell| builder.push_value(&self.value(cell)?))?;
        Ok(builder.finish())
    }
}

impl Output {
    /// Whether the column is NULL in every row and never counts as changed.
    pub(crate) fn hides(&self, column: &CapturedColumn) -> bool {
        self.null_rules == NullRules::SqlServer && column.computed
    }

    /// The selected cells of the captured column at `index`; `None` if the column is hidden or
    /// the block is from a time without it.
    pub(crate) fn stored(
        &self,
        index: usize,
        reader: &BlockReader,
        selection: &Selection,
    ) -> Result<Option<Stored>> {
        let column = &self.instance.columns()[index];
        let Some(storage) = reader.storage(column.id).filter(|_| !self.hides(column)) else {
            return Ok(None);
        };
        let types = self.instance.types_since(column.id, reader.block().summary().version());
        if types.first().map(|ty| ty.storage()) != Some(storage) {
            let (column, table) = (&column.name, self.instance.table().name());
            return Err(reader
                .block()
                .corrupt(format!("a change block does not match column {column} of {table}"))
                .into());
        }
        Ok(reader.read(column.id, selection)?.map(|cells| Stored { cells, types }))
    }

    /// The value in every row of the captured column at `index`, where [`stored`](Self::stored) has none.
    pub(crate) fn missing(&self, index: usize, reader: &BlockReader) -> Result<Value<'_>> {
        let column = &self.instance.columns()[index];
        if self.hides(column) {
            return Ok(Value::Null);
        }
        let version = reader.block().summary().version();
        self.instance.value_if_missing(column.id, version).map_err(self.unconvertible(index))
    }

    /// For `map_err`: a value of the captured column at `index` did not convert.
    pub(crate) fn unconvertible(&self, index: usize) -> impl FnOnce(ValueError) -> Error {
        move |source| Error::Conversion {
            instance: self.instance.name().to_owned(),
            column: self.instance.columns()[index].name.clone(),
            source: Box::new(source),
        }
    }

    pub(super) fn captured_array(&self, index: usize, rows: &Rows) -> Result<ArrayRef> {
        let column = &self.instance.columns()[index];
        let array = match self.stored(index, rows.reader, rows.selection)? {
            None => match self.missing(index, rows.reader)? {
                Value::Null => return Ok(new_null_array(&column.ty.arrow_type(), rows.len())),
                fill => {
                    repeated(&fill, column.ty, rows.len()).map_err(self.unconvertible(index))?
                }
            },
            Some(stored) if stored.is_current() => rows.array(stored.cells, column.ty)?,
            Some(stored) => stored.converted(column.ty).map_err(self.unconvertible(index))?,
        };
        match self.null_rules {
            NullRules::Complete => Ok(array),
            NullRules::SqlServer => without_old_large_values(array, column, rows),
        }
    }
}

fn repeated(value: &Value, ty: Type, rows: usize) -> Result<ArrayRef, ValueError> {
    let mut builder = ColumnBuilder::new(ty, rows);
    (0..rows).try_for_each(|_| builder.push_value(value))?;
    Ok(builder.finish())
}

fn without_old_large_values(
    array: ArrayRef,
    column: &CapturedColumn,
    rows: &Rows,
) -> Result<ArrayRef> {
    let is_legacy = matches!(column.ty, Type::LegacyText | Type::LegacyNText | Type::Image);
    let is_max = matches!(column.ty, Type::VarCharMax | Type::Text | Type::Bytes | Type::Xml);
    let before_rows = rows.selection.before_rows();
    if !(is_legacy || is_max && before_rows.is_some()) {
        return Ok(array);
    }
    let changed = rows.reader.changed(column.id, rows.selection.changes())?;
    let offsets = rows.selection.offsets();
    let left_out = arrow_buffer::BooleanBuffer::collect_bool(rows.len(), |row| {
        let offset = offsets[row] as usize;
        let is_update_old =
            before_rows.is_some_and(|before_rows| before_rows[offset] as usize == row);
        if is_legacy {
            is_update_old | (rows.kinds[offset] == OperationKind::Delete)
        } else {
            is_update_old & !changed.as_ref().is_some_and(|changed| changed.value(offset))
        }
    });
    Ok(nullif(&array, &BooleanArray::new(left_out, None))?)
}
