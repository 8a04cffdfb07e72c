//! The rows of a file as Arrow batches in the table's types.

use std::ops::ControlFlow;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use rowtide::Table;
use rowtide::types::arrow::{ColumnBuilder, ColumnReader};
use rowtide::types::{Type, ValueError, same_name};

use super::error::{Fault, ImportError, Place, Result};
use super::plan::{Plan, Planned};
use super::source::{Columnar, Source, Text};

/// A chunk ends at whichever comes first. It stays small enough to be in the cache when it is written.
const CHUNK_ROWS: usize = 4096;
const CHUNK_BYTES: u64 = 1 << 20;

pub(super) struct Chunk {
    pub(super) batch: RecordBatch,
    /// Where each row came from.
    pub(super) places: Vec<Place>,
    /// The share of the file that has been read.
    pub(super) share: f64,
}

impl Chunk {
    /// The values for a column of the table, if the file has it.
    pub(super) fn column(&self, table: &Table, position: usize) -> Option<ColumnReader<'_>> {
        let mut fields = self.batch.schema_ref().fields().iter();
        let at =
            fields.position(|field| same_name(field.name(), &table.columns()[position].name))?;
        ColumnReader::new(self.batch.column(at)).ok()
    }
}

/// Takes chunks in order, and says whether it wants more.
type Consumer<'c> = &'c mut dyn FnMut(Chunk) -> ControlFlow<()>;

pub(super) fn read(source: &mut Source, plan: &Plan, consume: Consumer<'_>) -> Result<()> {
    match source {
        Source::Text(text) => read_text(text, plan, consume),
        Source::Columnar(file) => read_columnar(file, plan, consume),
        Source::Blank => Ok(()),
    }
}

fn read_text(text: &mut Text, plan: &Plan, consume: Consumer<'_>) -> Result<()> {
    let builders = |rows| {
        plan.columns
            .iter()
            .map(|column| ColumnBuilder::new(column.converter.ty, rows))
            .collect::<Vec<_>>()
    };
    let (mut columns, mut places, mut start) = (builders(0), Vec::new(), 0);
    let length = text.length_bytes();
    let mut send = |columns: &mut Vec<ColumnBuilder>, places: &mut Vec<Place>, position: u64| {
        let arrays = std::mem::replace(columns, builders(places.len()))
            .iter_mut()
            .map(ColumnBuilder::finish)
            .collect();
        let places = std::mem::replace(places, Vec::with_capacity(places.len()));
        Ok::<_, ImportError>(consume(chunk(plan, arrays, places, position as f64 / length as f64)?))
    };
    let flow = text.scan(&mut |record| {
        let place = Place::Line(record.line);
        let unforeseen = plan
            .blank_columns
            .iter()
            .copied()
            .find(|&column| !record.field(column).text.is_empty());
        if let Some(column) = unforeseen.or((record.names.len() > plan.width).then_some(plan.width))
        {
            return Err(Fault::Unforeseen.in_column(place, &record.names[column]));
        }
        for (Planned { name, source, converter }, column) in plan.columns.iter().zip(&mut columns) {
            converter
                .push_field(record.field(*source), column)
                .map_err(|fault| fault.in_column(place, name))?;
        }
        places.push(place);
        if places.len() < CHUNK_ROWS && record.position - start < CHUNK_BYTES {
            return Ok(ControlFlow::Continue(()));
        }
        start = record.position;
        send(&mut columns, &mut places, start)
    })?;
    if flow.is_continue() && !places.is_empty() {
        send(&mut columns, &mut places, length).map(drop)?;
    }
    Ok(())
}

fn read_columnar(file: &Columnar, plan: &Plan, consume: Consumer<'_>) -> Result<()> {
    let mut rows = 0;
    for read in file.batches()? {
        let (batch, share) = read?;
        let places: Vec<_> = (rows + 1..).take(batch.num_rows()).map(Place::Row).collect();
        rows += places.len() as u64;
        let arrays = plan.columns.iter().map(|column| {
            convert(column, file.schema.field(column.source), batch.column(column.source)).map_err(
                |(row, fault)| {
                    fault.in_column(
                        places.get(row).copied().unwrap_or(Place::Row(rows)),
                        &column.name,
                    )
                },
            )
        });
        if consume(chunk(plan, arrays.collect::<Result<_>>()?, places, share)?).is_break() {
            break;
        }
    }
    Ok(())
}

/// The array in the column's type; an error gives its row.
fn convert(column: &Planned, field: &Field, array: &ArrayRef) -> Result<ArrayRef, (usize, Fault)> {
    let (from, to) = (Type::from_arrow(field).unwrap_or(Type::Text), column.converter.ty);
    if let DataType::Timestamp(TimeUnit::Nanosecond, _) | DataType::Time64(TimeUnit::Nanosecond) =
        array.data_type()
    {
        let data = array.to_data();
        let too_fine = |&(row, count): &(usize, &i64)| count % 100 != 0 && array.is_valid(row);
        if let Some((row, _)) =
            data.buffer::<i64>(0).iter().take(array.len()).enumerate().find(too_fine)
        {
            return Err((row, ValueError::inexact("a time with single nanoseconds", to).into()));
        }
    }
    if from == to {
        return Ok(Arc::clone(array));
    }
    let reader = ColumnReader::new(array).map_err(|error| (0, error.into()))?;
    let mut builder = ColumnBuilder::new(to, array.len());
    for row in 0..array.len() {
        let value = reader.value(row).map_err(Fault::from);
        value
            .and_then(|value| column.converter.push_typed(&value, from, &mut builder))
            .map_err(|fault| (row, fault))?;
    }
    Ok(builder.finish())
}

fn chunk(plan: &Plan, arrays: Vec<ArrayRef>, places: Vec<Place>, share: f64) -> Result<Chunk> {
    let field = |(column, array): (&Planned, &ArrayRef)| {
        Field::new(&column.name, array.data_type().clone(), true)
    };
    let schema =
        Arc::new(Schema::new(plan.columns.iter().zip(&arrays).map(field).collect::<Vec<_>>()));
    let rows = RecordBatchOptions::new().with_row_count(Some(places.len()));
    let batch =
        RecordBatch::try_new_with_options(schema, arrays, &rows).map_err(std::io::Error::other)?;
    Ok(Chunk { batch, places, share })
}
