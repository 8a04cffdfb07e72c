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

/// For each byte, its eight bits as the eight bytes of a word.
const BITS_TO_BYTES: [u64; 256] = {
    let (mut words, mut byte) = ([0; 256], 1);
    while byte < 256 {
        words[byte] = words[byte / 2] << 8 | (byte % 2) as u64;
        byte += 1;
    }
    words
};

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
        let mut masks = self.zeroed(kinds.len());
        // One byte of every mask at a time, so that eight changes are done at once.
        let mut plane =
            Scratch::<u64>::new(if width == 0 { 0 } else { kinds.len().next_multiple_of(64) / 8 });
        for (byte, &full) in self.full.iter().enumerate() {
            for (mask, &kind) in bytemuck::cast_slice_mut(&mut plane).iter_mut().zip(kinds) {
                *mask = if kind == OperationKind::Update { 0_u8 } else { full };
            }
            for &(column, _, bit) in self.bits.iter().filter(|bit| bit.1 == byte) {
                let Some(changed) = reader.changed(column, changes.clone())? else { continue };
                for (eights, word) in
                    plane.chunks_exact_mut(8).zip(changed.bit_chunks().iter_padded())
                {
                    for (eight, bits) in eights.iter_mut().zip(word.to_le_bytes()) {
                        *eight |= BITS_TO_BYTES[usize::from(bits)] * u64::from(bit);
                    }
                }
            }
            let plane: &[u8] = &bytemuck::cast_slice(&plane)[..kinds.len()];
            if width == 1 {
                masks[..kinds.len()].copy_from_slice(plane);
            } else {
                masks.chunks_exact_mut(width).zip(plane).for_each(|(mask, &own)| mask[byte] = own);
            }
        }
        Ok(masks)
    }

    /// The mask column of `rows`, from the masks of their range of changes and the slack after.
    pub(crate) fn array(
        &self,
        rows: &Rows,
        masks: &[u8],
        nulls: Option<NullBuffer>,
    ) -> Result<ArrayRef> {
        let width = self.width();
        if width == 1 {
            return rows.array(
                Cells::short(1, rows.spread(masks).map(u128::from)).with_nulls(nulls),
                MASK,
            );
        }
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
