//! One column of a block.
//!
//! Its *slots* are a cell for each change (the new one, or for a delete the old one), and then the
//! old cell of each update that changed it. So the old cell of the k-th bit of `changed` is in slot
//! `changes + k`. NULL slots are listed in a bitmap and have no value.
//!
//! ```text
//! changed bitmap | NULL bitmap | values
//! ```

use std::borrow::Cow;
use std::ops::Range;

use arrow_buffer::{BooleanBuffer, NullBuffer};
use rowtide_engine::types::{RowView, Storage};

use super::Selection;
use crate::codec::bitmap::Bitmap;
use crate::codec::{
    Cells, Effort, Entries, Input, Output, Pick, Plain, Result, Scratch, UuidTexts, Values, bitmap,
};

/// A run of slots that waits to be encoded.
struct Slots {
    len: u32,
    nulls: Vec<u32>,
    values: Plain,
}

impl Slots {
    fn new(storage: Storage) -> Self {
        Self { len: 0, nulls: Vec::new(), values: Plain::new(storage) }
    }

    #[inline(always)]
    fn push(&mut self, storage: Storage, cell: Option<&[u8]>) {
        match cell {
            Some(cell) => self.values.push_as(storage, cell),
            None => self.nulls.push(self.len),
        }
        self.len += 1;
    }

    fn copy(&mut self, from: &Column, slots: Range<usize>) -> Result<()> {
        if let Some(nulls) = &from.index.nulls {
            let nulls = nulls.bits.slice(slots.start, slots.len());
            self.nulls.extend(nulls.set_indices_u32().map(|slot| self.len + slot));
        }
        self.len += slots.len() as u32;
        from.values.copy_to(from.index.values_of(&slots), &mut self.values)
    }
}

/// A column that waits to be encoded.
pub(super) struct ColumnBuffer {
    changed: Vec<u32>,
    new: Slots,
    old: Slots,
}

impl ColumnBuffer {
    pub(super) fn new(storage: Storage) -> Self {
        Self { changed: Vec::new(), new: Slots::new(storage), old: Slots::new(storage) }
    }

    /// Turns an empty buffer to the use of another column.
    pub(super) fn set_storage(&mut self, storage: Storage) {
        (self.new.values.storage, self.old.values.storage) = (storage, storage);
    }

    /// Adds the next change: the cell at `position` of its row and, if it is an update and that
    /// cell differs, of its row `before`.
    #[inline(always)]
    pub(super) fn push(&mut self, position: usize, row: RowView, before: Option<RowView>) {
        // Each arm is compiled for its width, with moves and compares instead of calls.
        match self.new.values.storage {
            Storage::Fixed(8) => self.push_as(Storage::Fixed(8), position, row, before),
            Storage::Fixed(4) => self.push_as(Storage::Fixed(4), position, row, before),
            Storage::Fixed(16) => self.push_as(Storage::Fixed(16), position, row, before),
            Storage::Fixed(2) => self.push_as(Storage::Fixed(2), position, row, before),
            Storage::Fixed(_) => self.push_as(Storage::Fixed(1), position, row, before),
            Storage::Variable => self.push_as(Storage::Variable, position, row, before),
        }
    }

    #[inline(always)]
    fn push_as(
        &mut self,
        storage: Storage,
        position: usize,
        row: RowView,
        before: Option<RowView>,
    ) {
        let new = row.cell(position);
        if let Some(before) = before {
            let old = before.cell(position);
            let is_same = match (old, new, storage) {
                (Some(old), Some(new), Storage::Fixed(width)) => old[..width] == new[..width],
                _ => old == new,
            };
            if !is_same {
                self.changed.push(self.new.len);
                self.old.push(storage, old);
            }
        }
        self.new.push(storage, new);
    }

    pub(super) fn plain_bytes(&self) -> usize {
        self.new.values.plain_bytes() + self.old.values.plain_bytes()
    }

    pub(super) fn capacity_bytes(&self) -> usize {
        let slots = |slots: &Slots| 4 * slots.nulls.capacity() + slots.values.capacity_bytes();
        4 * self.changed.capacity() + slots(&self.new) + slots(&self.old)
    }

    /// Adds these `changes` of a block's column.
    pub(super) fn append(&mut self, column: &Column, changes: Range<usize>) -> Result<()> {
        if let Some(changed) = &column.index.changed {
            let within = changed.bits.slice(changes.start, changes.len());
            self.changed.extend(within.set_indices_u32().map(|change| self.new.len + change));
            self.old.copy(column, old_slots(changed, &changes))?;
        }
        self.new.copy(column, changes)
    }

    /// Writes the column and leaves the buffer empty.
    pub(super) fn drain(&mut self, effort: Effort, out: &mut Vec<u8>) {
        let Self { changed, new, old } = self;
        new.nulls.extend(old.nulls.drain(..).map(|slot| new.len + slot));
        new.values.append(&mut old.values);
        out.put_section(|out| bitmap::encode(changed, new.len as usize, effort, out));
        out.put_section(|out| {
            bitmap::encode(&new.nulls, (new.len + old.len) as usize, effort, out)
        });
        Values::encode(&new.values, effort, out);
        changed.clear();
        new.nulls.clear();
        new.values.clear();
        (new.len, old.len) = (0, 0);
    }
}

/// The parts of a column that are decoded once for all reads of it.
pub(super) struct ColumnIndex {
    value_count: usize,
    /// `None` if no update changed the column.
    pub(super) changed: Option<Bitmap>,
    nulls: Option<Bitmap>,
    /// Where the values start in the column's bytes.
    values_offset: usize,
    entries: Entries,
}

/// The slots of the old cells of `changes`.
fn old_slots(changed: &Bitmap, changes: &Range<usize>) -> Range<usize> {
    let (ranks, first) = (changed.ranks(changes), changed.bits.len());
    first + ranks.start..first + ranks.end
}

impl ColumnIndex {
    pub(super) fn parse(bytes: &[u8], changes: usize) -> Result<Self> {
        let count = |bits: &Option<Bitmap>| bits.as_ref().map_or(0, Bitmap::count);
        let mut input = Input(bytes);
        let changed = bitmap::decode(input.section()?, changes)?;
        let slots = changes + count(&changed);
        let nulls = bitmap::decode(input.section()?, slots)?;
        let (value_count, values_offset) = (slots - count(&nulls), bytes.len() - input.0.len());
        Ok(Self { value_count, changed, nulls, values_offset, entries: Entries::default() })
    }

    /// The values of these slots.
    fn values_of(&self, slots: &Range<usize>) -> Range<usize> {
        let nulls = self.nulls.as_ref().map_or(0..0, |nulls| nulls.ranks(slots));
        slots.start - nulls.start..slots.end - nulls.end
    }
}

/// A stored column, ready to be read.
pub(super) struct Column<'a> {
    index: &'a ColumnIndex,
    values: Values<'a>,
}

impl<'a> Column<'a> {
    /// `index` was parsed from the same `bytes`.
    pub(super) fn open(bytes: &'a [u8], storage: Storage, index: &'a ColumnIndex) -> Result<Self> {
        let values = Values::parse(&bytes[index.values_offset..], storage, index.value_count)?;
        Ok(Self { index, values })
    }

    /// The cells of the rows of `selection`, which lies within the block.
    pub(super) fn read(&self, selection: &Selection) -> Result<Cells> {
        let new = selection.changes();
        // Each row's place among the slots `new` and `old`, laid end to end.
        let mut places = Cow::Borrowed(selection.offsets());
        let mut old = 0..0;
        if let (Some(changed), Some(before_rows)) = (&self.index.changed, selection.before_rows()) {
            old = old_slots(changed, &new);
            let changed = changed.bits.slice(new.start, new.len());
            let places = places.to_mut();
            for (offset, place) in changed.set_indices().zip(new.len() as u32..) {
                if let Some(row) = places.get_mut(before_rows[offset] as usize) {
                    *row = place;
                }
            }
        }
        let slots = [new, old];
        let ranges = slots.each_ref().map(|slots| self.index.values_of(slots));
        let pick = Pick { ranges, indices: &places };
        match &self.index.nulls {
            Some(nulls) if pick.decoded() < slots[0].len() + slots[1].len() => {
                self.read_with_nulls(&nulls.bits, &slots, pick)
            }
            _ => self.values.read(&pick, &self.index.entries),
        }
    }

    /// The cells of `changes`, if they are all UUIDs in the same letter case.
    pub(super) fn read_uuids(&self, changes: Range<usize>) -> Result<Option<UuidTexts>> {
        let values = self.index.values_of(&changes);
        if values.len() == changes.len() { self.values.read_uuids(values) } else { Ok(None) }
    }

    /// `pick` has the indices of slots, which this turns into those of values.
    fn read_with_nulls(
        &self,
        nulls: &BooleanBuffer,
        slots: &[Range<usize>; 2],
        pick: Pick,
    ) -> Result<Cells> {
        let null = pick.decoded() as u32;
        let mut value_of_slot = Scratch::<u32>::new(slots[0].len() + slots[1].len());
        let (new, old) = value_of_slot.split_at_mut(slots[0].len());
        let mut next = 0;
        for (target, slots) in [new, old].into_iter().zip(slots) {
            let words = nulls.inner().bit_chunks(slots.start, slots.len());
            for (target, mut word) in target.chunks_mut(64).zip(words.iter_padded()) {
                for value in target {
                    let is_null = word & 1 == 1;
                    *value = std::hint::select_unpredictable(is_null, null, next);
                    next += u32::from(!is_null);
                    word >>= 1;
                }
            }
        }
        let value_of_slot = &*value_of_slot;
        let indices =
            Scratch::collect(pick.indices.iter().map(|&slot| value_of_slot[slot as usize]));
        let indices = &*indices;
        let valid = BooleanBuffer::collect_bool(indices.len(), |row| indices[row] != null);
        let cells = self.values.read(&Pick { indices, ..pick }, &self.index.entries)?;
        Ok(cells.with_nulls(Some(NullBuffer::new(valid))))
    }
}
