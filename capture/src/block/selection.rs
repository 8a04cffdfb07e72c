//! Which rows to read from a block.

use std::ops::Range;

use rowtide_engine::log::OperationKind;

use crate::codec::Scratch;

/// One of an update's two rows. An insert or a delete has one row, which either image gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Image {
    /// The row as it was.
    Before,
    /// The row as it became.
    After,
}

/// A list of rows, each an image of one of a block's changes. The same one serves every column.
pub struct Selection {
    changes: Range<usize>,
    offsets: Scratch<u32>,
    /// For each change, the row that is its before-image; `None` if no row is one.
    before_rows: Option<Scratch<u32>>,
}

/// In `before_rows`, for a change whose before-image is not selected.
const NO_ROW: u32 = u32::MAX;

impl Selection {
    /// The after-image of each of `changes`.
    pub fn whole(changes: Range<usize>) -> Self {
        Self { offsets: Scratch::collect(0..changes.len() as u32), changes, before_rows: None }
    }

    /// These rows, in this order. A row is an image of the change at some offset within `changes`,
    /// and comes at most once.
    ///
    /// # Panics
    /// If an offset lies outside `changes`.
    pub fn new(changes: Range<usize>, rows: impl IntoIterator<Item = (usize, Image)>) -> Self {
        let mut offsets = Scratch::new(2 * changes.len());
        let mut before_rows = None;
        let mut len = 0;
        for (slot, (offset, image)) in offsets.iter_mut().zip(rows) {
            assert!(offset < changes.len(), "a row outside the selected changes");
            *slot = offset as u32;
            if image == Image::Before {
                let no_rows = || Scratch::collect(changes.clone().map(|_| NO_ROW));
                before_rows.get_or_insert_with(no_rows)[offset] = len;
            }
            len += 1;
        }
        offsets.truncate(len as usize);
        Self { changes, offsets, before_rows }
    }

    /// Every row of the changes from `first` on, whose kinds are given: both images of an update.
    pub fn both_images(first: usize, kinds: &[OperationKind]) -> Self {
        let mut offsets = Scratch::new(2 * kinds.len());
        let mut before_rows = Scratch::new(kinds.len());
        let (target, mut len) = (&mut *offsets, 0);
        // Kinds come in no pattern, so two rows are always written and one may be overwritten.
        for ((&kind, before_row), offset) in kinds.iter().zip(before_rows.iter_mut()).zip(0..) {
            let is_update = kind == OperationKind::Update;
            target[len..len + 2].fill(offset);
            *before_row = std::hint::select_unpredictable(is_update, len as u32, NO_ROW);
            len += 1 + usize::from(is_update);
        }
        offsets.truncate(len);
        Self { changes: first..first + kinds.len(), offsets, before_rows: Some(before_rows) }
    }

    /// The changes that the rows lie within.
    pub fn changes(&self) -> Range<usize> {
        self.changes.clone()
    }

    /// For each row, the offset of its change within [`changes`](Self::changes).
    pub fn offsets(&self) -> &[u32] {
        &self.offsets
    }

    /// For each change, the row that is its before-image, or a number past the last row.
    pub fn before_rows(&self) -> Option<&[u32]> {
        self.before_rows.as_deref()
    }
}
