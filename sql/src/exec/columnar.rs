//! Passes a virtual table's Arrow batches through filters, projections, limits and `COUNT(*)`
//! without taking them apart. Only the columns that an expression reads are turned into values.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, BooleanArray, RecordBatch, RecordBatchOptions,
};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use arrow_schema::{ArrowError, SchemaRef};
use arrow_select::filter::FilterBuilder;
use rowtide::types::Value;
use rowtide::types::arrow::ColumnBuilder;

use super::Sink;
use super::eval::satisfies;
use super::frame::Frame;
use super::run::{Flow, Halt, Run, finished};
use super::scan::{Batch, BatchConsumer};
use crate::plan::{Expr, Node, Op, Select, Slot, Slots, Step};
use crate::syntax::ast::CompareOp;
use crate::{Error, Result};

/// Whether an operator's rows can be had as batches.
pub(super) fn suits(mut node: &Node) -> bool {
    loop {
        match node {
            Node::Virtual(_) => return true,
            Node::Pipe(input, Step::Filter(_) | Step::Guard(_)) => node = input,
            Node::Pipe(input, Step::Compute(values)) if values.is_empty() => node = input,
            Node::Pipe(input, Step::Limit(limit)) if limit.ties.is_none() => node = input,
            _ => return false,
        }
    }
}

impl Run<'_> {
    /// Sends the rows of a query whose input [`suits`].
    pub(super) fn send_batches(
        &self,
        select: &Select,
        schema: &SchemaRef,
        frame: &mut Frame,
        sink: &mut dyn Sink,
    ) -> Result<u64> {
        let (mut sent, limit) = (0, self.row_limit().unwrap_or(u64::MAX));
        let items = select.items();
        finished(self.batches(&select.input, frame, &mut |batch, frame| {
            let batch = batch.slice(0, usize::try_from(limit - sent).unwrap_or(usize::MAX));
            if batch.rows > 0 {
                let arrays = items
                    .iter()
                    .zip(schema.fields())
                    .map(|(item, field)| self.column(item, field, &batch, frame));
                let options = RecordBatchOptions::new().with_row_count(Some(batch.rows));
                let arrays = arrays.collect::<Result<_>>()?;
                sink.batch(
                    RecordBatch::try_new_with_options(Arc::clone(schema), arrays, &options)
                        .map_err(malformed)?,
                )?;
            }
            sent += batch.rows as u64;
            if sent == limit { Err(Halt::Enough) } else { Ok(()) }
        }))?;
        Ok(sent)
    }

    pub(super) fn count_batches(&self, node: &Node, frame: &mut Frame) -> Result<usize> {
        let mut rows = 0;
        finished(self.batches(node, frame, &mut |batch, _| {
            rows += batch.rows;
            Ok(())
        }))?;
        Ok(rows)
    }

    fn batches(&self, node: &Node, frame: &mut Frame, consumer: BatchConsumer) -> Flow {
        match node {
            Node::Virtual(scan) => self.virtual_batches(scan, frame, consumer),
            Node::Pipe(_, Step::Guard(conditions)) if !self.all_hold(conditions, frame)? => Ok(()),
            Node::Pipe(input, Step::Filter(conditions)) => {
                self.batches(input, frame, &mut |mut batch, frame| {
                    for condition in conditions {
                        let mask = self.mask(condition, &batch, frame)?;
                        batch = batch.filter(mask)?;
                    }
                    consumer(batch, frame)
                })
            }
            Node::Pipe(input, Step::Limit(limit)) => {
                let (skipped, end) = self.limit_range(input, limit, frame)?;
                let (mut seen, mut reached) = (0, false);
                let flow = self.batches(input, frame, &mut |batch, frame| {
                    let (from, to) = (skipped.saturating_sub(seen), end - seen);
                    seen += batch.rows;
                    consumer(batch.slice(from, to), frame)?;
                    reached = seen >= end;
                    if reached { Err(Halt::Enough) } else { Ok(()) }
                });
                if reached { Ok(()) } else { flow }
            }
            Node::Pipe(input, _) => self.batches(input, frame, consumer),
            _ => Ok(()),
        }
    }

    fn column(
        &self,
        item: &Expr,
        field: &arrow_schema::Field,
        batch: &Batch,
        frame: &mut Frame,
    ) -> Result<ArrayRef> {
        if let Some(array) = batch.array_of(item) {
            return Ok(Arc::clone(array));
        }
        let ty = rowtide::Type::from_arrow(field)
            .ok_or_else(|| malformed(ArrowError::SchemaError(field.to_string())))?;
        let mut builder = ColumnBuilder::new(ty, batch.rows);
        self.for_each_row(item, batch, frame, |frame| {
            Ok(builder.push_value(&self.eval(item, frame)?)?)
        })?;
        Ok(builder.finish())
    }

    /// The rows for which a condition is true.
    fn mask(&self, condition: &Expr, batch: &Batch, frame: &mut Frame) -> Result<BooleanBuffer> {
        if let Some(mask) = self.integer_mask(condition, batch, frame) {
            return Ok(mask);
        }
        let mut mask = BooleanBufferBuilder::new(batch.rows);
        self.for_each_row(condition, batch, frame, |frame| {
            mask.append(self.truth(condition, frame)? == Some(true));
            Ok(())
        })?;
        Ok(mask.finish())
    }

    /// The mask of comparisons between integer columns and fixed integers, a word at a time.
    fn integer_mask(
        &self,
        condition: &Expr,
        batch: &Batch,
        frame: &Frame,
    ) -> Option<BooleanBuffer> {
        if let Expr::Apply(op @ (Op::And | Op::Or), parts) = condition {
            let masks = parts.iter().map(|part| self.integer_mask(part, batch, frame));
            return masks
                .reduce(|a, b| Some(if let Op::And = op { &a? & &b? } else { &a? | &b? }))?;
        }
        condition.as_comparisons().find_map(|(column, op, value, _)| {
            let array = batch.array_of(column).filter(|_| value.is_fixed())?;
            let Value::Int(value) = self.eval(value, frame).ok()? else { return None };
            compare_all::<Int32Type>(array, op, value)
                .or_else(|| compare_all::<Int64Type>(array, op, value))
        })
    }

    fn for_each_row(
        &self,
        reader: &Expr,
        batch: &Batch,
        frame: &mut Frame,
        mut visit: impl FnMut(&Frame) -> Result<()>,
    ) -> Result<()> {
        let mut read = Slots::new();
        reader.add_reads(&mut read);
        finished(self.batch_rows(batch, |slot: Slot| read.contains(&slot), frame, &mut |frame| {
            Ok(visit(frame)?)
        }))
    }
}

fn compare_all<T: ArrowPrimitiveType<Native: TryFrom<i64> + Ord>>(
    array: &ArrayRef,
    op: CompareOp,
    value: i64,
) -> Option<BooleanBuffer> {
    let (numbers, value) =
        (array.as_primitive_opt::<T>()?.values(), T::Native::try_from(value).ok()?);
    let [less, equal, greater] = [-1, 0, 1].map(|sign: i8| satisfies(sign.cmp(&0), op));
    let holds = |row: usize| {
        (less & (numbers[row] < value))
            | (equal & (numbers[row] == value))
            | (greater & (numbers[row] > value))
    };
    let mask = BooleanBuffer::collect_bool(numbers.len(), holds);
    Some(array.nulls().map_or_else(|| mask.clone(), |present| &mask & present.inner()))
}

impl Batch {
    fn array_of(&self, expr: &Expr) -> Option<&ArrayRef> {
        let Expr::Slot(slot) = expr else { return None };
        self.columns.iter().find(|column| column.0 == *slot).map(|column| &column.1)
    }

    /// Those of the rows `from..to` that it has.
    fn slice(mut self, from: usize, to: usize) -> Self {
        let (from, to) = (from.min(to).min(self.rows), to.min(self.rows));
        if to - from < self.rows {
            self.columns.iter_mut().for_each(|(_, array)| *array = array.slice(from, to - from));
        }
        Self { rows: to - from, ..self }
    }

    fn filter(mut self, mask: BooleanBuffer) -> Result<Self> {
        let filter = FilterBuilder::new(&BooleanArray::new(mask, None)).optimize().build();
        for (_, array) in &mut self.columns {
            *array = filter.filter(array).map_err(malformed)?;
        }
        Ok(Self { rows: filter.count(), ..self })
    }
}

fn malformed(cause: ArrowError) -> Error {
    Error::new(824, format!("A system table gave rows that do not match its columns: {cause}."))
}
