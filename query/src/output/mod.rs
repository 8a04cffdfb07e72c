//! The columns of a result, and making their arrays from the rows chosen in a block.

mod captured;
mod masks;

use std::sync::Arc;

use arrow_array::{ArrayRef, Int32Array, RecordBatch, RecordBatchOptions, new_null_array};
use arrow_schema::{DataType, Field, Fields, Schema, SchemaRef};
use rowtide_capture::block::{BlockReader, Cells, Scratch, Selection};
use rowtide_capture::{CapturedColumn, Instance};
use rowtide_engine::Lsn;
use rowtide_engine::log::OperationKind;
use rowtide_engine::types::Type;

pub(crate) use captured::NullRules;
pub(crate) use masks::{MaskLayout, UpdateFilter};

use crate::{Result, column};

const LSN_BYTES: usize = Lsn::ZERO.to_bytes().len();
const LSN: Type = Type::Binary(LSN_BYTES as u16);
const MASK: Type = Type::VarBinary(128);

/// One column of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    StartLsn,
    EndLsn,
    Seqval,
    Operation,
    Mask,
    CommandId,
    Before,
    /// By its place among the instance's columns.
    Captured(usize),
}

/// The rows of one batch.
pub(crate) struct Rows<'a> {
    pub(crate) reader: &'a BlockReader,
    pub(crate) selection: &'a Selection,
    /// Of each change in the selection's range.
    pub(crate) kinds: &'a [OperationKind],
}

impl Rows<'_> {
    pub(crate) fn len(&self) -> usize {
        self.selection.offsets().len()
    }

    /// For each row, the entry of its change.
    fn spread<T: Copy>(&self, by_change: &[T]) -> impl ExactSizeIterator<Item = T> {
        self.selection.offsets().iter().map(move |&offset| by_change[offset as usize])
    }

    /// Cells that were made here or read from the block, as an array.
    fn array(&self, cells: Cells, ty: Type) -> Result<ArrayRef> {
        Ok(cells.into_array(ty).map_err(|cause| self.reader.block().corrupt(cause))?)
    }

    fn lsns(&self, numbers: &[u64]) -> Result<ArrayRef> {
        // Two zero bytes and then the number, most significant byte first.
        let cells = self.spread(numbers).map(|number| u128::from(number.swap_bytes()) << 16);
        self.array(Cells::short(LSN_BYTES, cells), LSN)
    }

    /// The insert of a moved row shares the number of the delete just before it.
    fn seqvals(&self) -> Result<ArrayRef> {
        let mut numbers = self.reader.numbers(self.selection.changes())?;
        for (number, &kind) in numbers.iter_mut().zip(self.kinds) {
            *number = number.wrapping_sub(u64::from(kind == OperationKind::MovedInsert));
        }
        self.lsns(&numbers)
    }

    fn command_ids(&self) -> Result<ArrayRef> {
        let ids = self.reader.command_ids(self.selection.changes())?;
        Ok(int_array(Scratch::collect(self.spread(&ids).map(u32::cast_signed))))
    }
}

pub(crate) fn int_array(values: Scratch<i32>) -> ArrayRef {
    Arc::new(Int32Array::new(values.into_buffer().into(), None))
}

/// The shape of a result.
pub(crate) struct Output {
    pub(crate) instance: Arc<Instance>,
    pub(crate) null_rules: NullRules,
    /// The captured columns that were asked for, which are also those of [`Part::Before`].
    pub(crate) captured: Vec<usize>,
    parts: Vec<Part>,
    schema: SchemaRef,
}

fn captured_field(column: &CapturedColumn) -> Field {
    column.ty.arrow_field(&column.name, true)
}

/// The fields of [`Part::Before`].
pub(crate) fn before_fields(instance: &Instance, captured: &[usize]) -> Fields {
    captured.iter().map(|&index| captured_field(&instance.columns()[index])).collect()
}

impl Output {
    pub(crate) fn new(
        instance: Arc<Instance>,
        parts: Vec<Part>,
        captured: Vec<usize>,
        null_rules: NullRules,
    ) -> Self {
        let field = |part: &Part| match *part {
            Part::StartLsn => LSN.arrow_field(column::START_LSN, false),
            Part::EndLsn => LSN.arrow_field(column::END_LSN, true),
            Part::Seqval => LSN.arrow_field(column::SEQVAL, false),
            Part::Operation => Type::Int.arrow_field(column::OPERATION, false),
            Part::Mask => MASK.arrow_field(column::UPDATE_MASK, true),
            Part::CommandId => Type::Int.arrow_field(column::COMMAND_ID, true),
            Part::Before => Field::new(
                column::BEFORE,
                DataType::Struct(before_fields(&instance, &captured)),
                true,
            ),
            Part::Captured(index) => captured_field(&instance.columns()[index]),
        };
        let schema = Arc::new(Schema::new(Fields::from_iter(parts.iter().map(field))));
        Self { instance, null_rules, captured, parts, schema }
    }

    pub(crate) fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }

    pub(crate) fn has(&self, part: Part) -> bool {
        self.parts.contains(&part)
    }

    /// The batch of `rows`. `own` makes the parts in which the queries differ: the operation, the
    /// mask and the row before.
    pub(crate) fn batch(
        &self,
        rows: &Rows,
        mut own: impl FnMut(Part) -> Result<ArrayRef>,
    ) -> Result<RecordBatch> {
        let array = |&part: &Part| match part {
            Part::StartLsn => rows.lsns(&rows.reader.commits(rows.selection.changes())?),
            Part::EndLsn => Ok(new_null_array(&LSN.arrow_type(), rows.len())),
            Part::Seqval => rows.seqvals(),
            Part::CommandId => rows.command_ids(),
            Part::Captured(index) => self.captured_array(index, rows),
            Part::Operation | Part::Mask | Part::Before => own(part),
        };
        let arrays = self.parts.iter().map(array).collect::<Result<_>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
        Ok(RecordBatch::try_new_with_options(self.schema(), arrays, &options)?)
    }
}
