//! From a block's bitmap for each column to a mask for each change, and to filters on updates.

use std::ops::Range;

use arrow_array::ArrayRef;
use arrow_buffer::{BooleanBuffer, NullBuffer};
use rowtide_capture::block::{BlockReader, Cells, Scratch};
use rowtide_engine::ColumnId;
use rowtide_engine::log::OperationKind;
use rowtide_engine::types::arrow::ColumnBuilder;

use super::{MASK, Output, Rows};
use crate::Result;
use crate::mask::locate;
use crate::piece::Piece;

/// Where each column's bit lies in a mask.
pub(crate) struct MaskLayout {
    /// For each column that an update can mark, its byte and its bit.
    bits: Vec<(ColumnId, usize, u8)>,
    /// The mask of an insert or a delete.
    full: Vec<u8>,
}

impl MaskLayout {
    /// Masks of no bytes, for a query that needs none.
    pub(crate) const NONE: Self = Self { bits: Vec::new(), full: Vec::new() };

    /// SQL Server's masks, with a bit for each captured column.
    pub(crate) fn of_result(output: &Output) -> Self {
        let columns = output.instance.columns();
        let mut layout = Self { bits: Vec::new(), full: vec![0; columns.len().div_ceil(8)] };
        for (index, column) in columns.iter().enumerate() {
            if let Some((byte, bit)) = locate(index, layout.width()) {
                layout.full[byte] |= bit;
                layout.bits.extend((!output.hides(column)).then_some((column.id, byte, bit)));
            }
        }
        layout
    }

    /// Masks of one bit, which says whether any of these captured columns changed.
    pub(crate) fn any_of(output: &Output, columns: &[usize]) -> Self {
        Self { bits: visible(output, columns).map(|id| (id, 0, 1)).collect(), full: vec![1] }
    }

    /// The bytes of a mask.
    pub(crate) fn width(&self) -> usize {
        self.full.len()
    }

    /// The mask that has the bits of these captured columns.
    pub(crate) fn mask_of(&self, output: &Output, columns: &[usize]) -> Vec<u8> {
        let mut mask = vec![0; self.width()];
        for id in visible(output, columns) {
            self.bits
                .iter()
                .filter(|bit| bit.0 == id)
                .for_each(|&(_, byte, bit)| mask[byte] |= bit);
        }
        mask
    }

    /// Room for `count` masks, and the slack that [`array`](Self::array) reads past them.
    pub(crate) fn zeroed(&self, count: usize) -> Scratch<u8> {
        let mut masks = Scratch::new(count * self.width() + size_of::<u128>());
        masks.fill(0);
        masks
    }

    /// The masks of `changes`, end to end.
    pub(crate) fn of_changes(
        &self,
        reader: &BlockReader,
        changes: Range<usize>,
        kinds: &[OperationKind],
    ) -> Result<Scratch<u8>> {
        let width = self.width();
        let mut scratch = self.zeroed(kinds.len());
        let masks = &mut *scratch;
        // Kinds come in no pattern, so multiplying beats branching.
        let is_whole = |&kind| u8::from(kind != OperationKind::Update);
        match self.full[..] {
            [] => {}
            [full] => {
                masks.iter_mut().zip(kinds).for_each(|(mask, kind)| *mask = full * is_whole(kind))
            }
            _ => {
                for (mask, kind) in masks.chunks_exact_mut(width).zip(kinds) {
                    mask.iter_mut()
                        .zip(&self.full)
                        .for_each(|(byte, full)| *byte = full * is_whole(kind));
                }
            }
        }
        for &(column, byte, bit) in &self.bits {
            if let Some(changed) = reader.changed(column, changes.clone())? {
                changed.set_indices().for_each(|offset| masks[offset * width + byte] |= bit);
            }
        }
        Ok(scratch)
    }

    /// The mask column of `rows`, from the masks of their range of changes and the slack after.
    pub(crate) fn array(
        &self,
        rows: &Rows,
        masks: &[u8],
        nulls: Option<NullBuffer>,
    ) -> Result<ArrayRef> {
        let width = self.width();
        let starts =
            rows.selection.offsets().iter().map(|&offset| &masks[offset as usize * width..]);
        if width <= Cells::SHORT_BYTES {
            let load = |mask: &[u8]| mask.first_chunk().copied().map_or(0, u128::from_le_bytes);
            return rows.array(Cells::short(width, starts.map(load)).with_nulls(nulls), MASK);
        }
        let mut builder = ColumnBuilder::new(MASK, rows.len());
        for (row, mask) in starts.enumerate() {
            let mask =
                nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then(|| &mask[..width]);
            builder.push_cell(mask).map_err(|cause| rows.reader.block().corrupt(cause))?;
        }
        Ok(builder.finish())
    }
}

/// The ids of those of these captured columns that can count as changed.
fn visible(output: &Output, columns: &[usize]) -> impl Iterator<Item = ColumnId> {
    let columns = columns.iter().map(|&index| &output.instance.columns()[index]);
    columns.filter(|column| !output.hides(column)).map(|column| column.id)
}

/// Which updates count.
pub(crate) struct UpdateFilter {
    /// An update must have changed one of these; `None` if all updates count.
    any_of: Option<Vec<ColumnId>>,
}

impl UpdateFilter {
    /// Keeps the updates that changed one of `columns` or, with no list, any that is not hidden.
    pub(crate) fn new(output: &Output, columns: Option<Vec<usize>>) -> Self {
        let captured = output.instance.columns();
        let hides_some = captured.iter().any(|column| output.hides(column));
        let columns = columns.or_else(|| hides_some.then(|| (0..captured.len()).collect()));
        Self { any_of: columns.map(|columns| visible(output, &columns).collect()) }
    }

    /// The changes of `piece` that count, found without decoding a value; `None` for all.
    pub(crate) fn kept(
        &self,
        piece: &Piece,
        kinds: &[OperationKind],
    ) -> Result<Option<BooleanBuffer>> {
        let Some(columns) = &self.any_of else { return Ok(None) };
        let mut kept =
            BooleanBuffer::collect_bool(kinds.len(), |at| kinds[at] != OperationKind::Update);
        for &column in columns {
            if let Some(changed) = piece.reader()?.changed(column, piece.changes.clone())? {
                kept = &kept | &changed;
            }
        }
        Ok(Some(kept))
    }
}
