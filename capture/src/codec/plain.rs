//! Cells that wait to be encoded.

use std::ops::Range;

use rowtide_engine::types::Storage;

/// A growing sequence of non-NULL cells of one column.
pub(crate) struct Plain {
    pub(crate) storage: Storage,
    pub(super) bytes: Vec<u8>,
    /// Zero, and then where each variable cell ends.
    pub(super) offsets: Vec<u32>,
}

impl Plain {
    pub(crate) fn new(storage: Storage) -> Self {
        Self { storage, bytes: Vec::new(), offsets: vec![0] }
    }

    pub(crate) fn len(&self) -> usize {
        match self.storage {
            Storage::Fixed(width) => self.bytes.len() / width,
            Storage::Variable => self.offsets.len() - 1,
        }
    }

    /// What the cells take in a plain block.
    pub(crate) fn plain_bytes(&self) -> usize {
        self.bytes.len() + (self.offsets.len() - 1) * size_of::<i64>()
    }

    pub(crate) fn capacity_bytes(&self) -> usize {
        self.bytes.capacity() + size_of::<u32>() * self.offsets.capacity()
    }

    /// A fixed cell must have the column's width.
    #[inline]
    pub(super) fn push(&mut self, cell: &[u8]) {
        self.push_as(self.storage, cell);
    }

    /// [`push`](Self::push) for a caller who names the column's `storage` as a constant, which
    /// makes the copy a move instead of a call.
    #[inline(always)]
    pub(crate) fn push_as(&mut self, storage: Storage, cell: &[u8]) {
        if let Storage::Fixed(width) = storage {
            self.bytes.extend_from_slice(&cell[..width]);
        } else {
            self.bytes.extend_from_slice(cell);
            self.offsets.push(self.bytes.len() as u32);
        }
    }

    /// Moves all the cells of `other` to the end.
    pub(crate) fn append(&mut self, other: &mut Self) {
        let shift = self.bytes.len() as u32;
        self.offsets.extend(other.offsets.drain(1..).map(|end| end + shift));
        self.bytes.append(&mut other.bytes);
    }

    pub(crate) fn clear(&mut self) {
        self.bytes.clear();
        self.offsets.truncate(1);
    }

    #[inline]
    pub(super) fn cell(&self, index: usize) -> &[u8] {
        &self.bytes[self.span(index)]
    }

    pub(super) fn cells(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.len()).map(|index| self.cell(index))
    }

    #[inline]
    pub(super) fn span(&self, index: usize) -> Range<usize> {
        match self.storage {
            Storage::Fixed(width) => index * width..(index + 1) * width,
            Storage::Variable => self.offsets[index] as usize..self.offsets[index + 1] as usize,
        }
    }
}
