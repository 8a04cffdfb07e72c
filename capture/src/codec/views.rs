//! Variable-length cells as Arrow views.
//!
//! Arrow's checked constructor validates row by row, which takes longer than all of decoding. This
//! module validates the buffer once instead, and so holds the crate's only `unsafe`.
//!
//! Invariant: every view is well formed (an inline one is padded with zeros; any other has the
//! prefix of, and lies within, buffer 0), and if `is_text`, every view's bytes are UTF-8. Only
//! [`Views::new`] and [`Views::inline`] make views; everything else copies them.

#![allow(unsafe_code, reason = "see the module's header")]

use std::hint::select_unpredictable;
use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryViewArray, StringViewArray};
use arrow_buffer::{Buffer, NullBuffer, ScalarBuffer};

use super::scratch::gather;
use super::{Result, Scratch, ensure};

/// The longest cell that lives inside its view.
pub(super) const INLINE_BYTES: usize = 12;
/// What [`Views::new`] reads past the last cell.
pub(super) const SLACK_BYTES: usize = INLINE_BYTES;

/// For each inline length, the bytes of a cell that its view holds.
const HELD: [(u32, u64); 16] = {
    let mut masks = [(0, 0); 16];
    let mut len = 0;
    while len <= INLINE_BYTES {
        let mask = (1_u128 << (8 * len)) - 1;
        masks[len] = (mask as u32, (mask >> 32) as u64);
        len += 1;
    }
    masks
};

#[derive(Clone)]
pub(super) struct Views {
    views: ScalarBuffer<u128>,
    bytes: Buffer,
    is_text: bool,
}

impl Views {
    /// A view of the bytes between each two `offsets`. `bytes` goes on for
    /// [`SLACK_BYTES`] beyond the last.
    pub(super) fn new(mut bytes: Scratch<u8>, offsets: &[u32]) -> Result<Self> {
        let end = offsets.last().map_or(0, |&end| end as usize);
        // No early exit, so that the loop is vectorized.
        let rising = offsets.windows(2).fold(true, |rising, pair| rising & (pair[0] <= pair[1]));
        let fits = end + SLACK_BYTES <= bytes.len() && i32::try_from(end).is_ok();
        ensure(rising && fits, "values that overlap")?;

        let source: &[u8] = &bytes;
        let is_text = source[..end].is_ascii()
            || str::from_utf8(&source[..end])
                .is_ok_and(|text| offsets.iter().all(|&at| text.is_char_boundary(at as usize)));
        let views =
            Scratch::collect(offsets.windows(2).map(|at| view(source, at[0], at[1] - at[0])));
        bytes.truncate(end);
        Ok(Self { views: views.into_buffer().into(), bytes: bytes.into_buffer(), is_text })
    }

    /// A view of the first `len` little-endian bytes of each number.
    #[inline]
    pub(super) fn inline(len: usize, cells: impl ExactSizeIterator<Item = u128>) -> Self {
        assert!(len <= INLINE_BYTES, "a cell too long for its view");
        let held = (1 << (8 * len)) - 1;
        let views = Scratch::collect(cells.map(|cell| len as u128 | (cell & held) << 32));
        Self { views: views.into_buffer().into(), bytes: Buffer::default(), is_text: false }
    }

    /// The cells at `indices`; an index past the end reads the last.
    pub(super) fn take(&self, indices: &[u32]) -> Self {
        let views = gather(&self.views, indices, |view| view).into_buffer().into();
        Self { views, bytes: self.bytes.clone(), is_text: self.is_text }
    }

    pub(super) fn len(&self) -> usize {
        self.views.len()
    }

    #[inline]
    pub(super) fn get(&self, index: usize) -> &[u8] {
        let view = &self.views[index];
        let (len, start) = (*view as u32 as usize, (*view >> 96) as usize);
        if len <= INLINE_BYTES {
            &bytemuck::bytes_of(view)[4..4 + len]
        } else {
            &self.bytes[start..start + len]
        }
    }

    /// `None` unless the cells are UTF-8 and `nulls` is as long as they are.
    pub(super) fn into_text(self, nulls: Option<NullBuffer>) -> Option<ArrayRef> {
        (self.is_text && self.matches(nulls.as_ref())).then(|| {
            // SAFETY: the module's invariant and the checks above are what `try_new` verifies.
            Arc::new(unsafe {
                StringViewArray::new_unchecked(self.views, [self.bytes].into(), nulls)
            }) as ArrayRef
        })
    }

    /// `None` unless `nulls` is as long as the cells.
    pub(super) fn into_binary(self, nulls: Option<NullBuffer>) -> Option<ArrayRef> {
        self.matches(nulls.as_ref()).then(|| {
            // SAFETY: the module's invariant and the check above are what `try_new` verifies.
            Arc::new(unsafe {
                BinaryViewArray::new_unchecked(self.views, [self.bytes].into(), nulls)
            }) as ArrayRef
        })
    }

    fn matches(&self, nulls: Option<&NullBuffer>) -> bool {
        nulls.is_none_or(|nulls| nulls.len() == self.len())
    }
}

/// Short and long cells mix freely, so this does not branch on the length.
#[inline]
fn view(bytes: &[u8], start: u32, len: u32) -> u128 {
    let head = &bytes[start as usize..start as usize + INLINE_BYTES];
    let prefix: u32 = bytemuck::pod_read_unaligned(&head[..4]);
    let suffix: u64 = bytemuck::pod_read_unaligned(&head[4..]);
    let is_inline = len as usize <= INLINE_BYTES;
    let (prefix_mask, suffix_mask) =
        HELD[select_unpredictable(is_inline, len as usize, INLINE_BYTES) % 16];
    let low = u64::from(len) | u64::from(prefix & prefix_mask) << 32;
    let high = select_unpredictable(is_inline, suffix & suffix_mask, u64::from(start) << 32);
    u128::from(low) | u128::from(high) << 64
}
