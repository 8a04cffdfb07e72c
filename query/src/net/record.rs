//! The records that the steps hand to each other.
//!
//! ```text
//! change, by partition:                     head | rest of the mask | key
//! winner, by the piece of the last change:  head | rest of the mask
//! head:                                     offset in the piece u16 | operation u8 | first byte of the mask
//! key:                                      8 bytes, 16 bytes, or length u16 | bytes
//! ```
//!
//! Up to eight columns, and whenever masks are not wanted, the mask has no rest.

use crate::output::MaskLayout;

/// The start of a change or a winner.
#[derive(Clone, Copy, Default)]
pub(super) struct Head(u32);

impl Head {
    pub(super) const BYTES: usize = 4;

    #[inline]
    pub(super) fn new(offset: usize, operation: u8, mask: u8) -> Self {
        Self(offset as u32 | u32::from(operation) << 16 | u32::from(mask) << 24)
    }

    #[inline]
    pub(super) fn of(record: &[u8]) -> Self {
        Self(bytemuck::pod_read_unaligned(&record[..Self::BYTES]))
    }

    #[inline]
    pub(super) fn offset(self) -> usize {
        (self.0 & 0xFFFF) as usize
    }

    #[inline]
    pub(super) fn operation(self) -> u8 {
        (self.0 >> 16) as u8
    }

    #[inline]
    pub(super) fn mask(self) -> u8 {
        (self.0 >> 24) as u8
    }

    /// This head, with the bits of another's mask too.
    #[inline]
    pub(super) fn with_mask_of(self, other: Self) -> Self {
        Self(self.0 | other.0 & 0xFF00_0000)
    }

    /// Writes it and the `rest` of its mask, and gives what is left of the record.
    #[inline]
    pub(super) fn write<'a>(self, rest: &[u8], record: &'a mut [u8]) -> &'a mut [u8] {
        let (head, after) = record.split_at_mut(Self::BYTES);
        head.copy_from_slice(&self.0.to_ne_bytes());
        if rest.is_empty() {
            return after;
        }
        let (mask, key) = after.split_at_mut(rest.len());
        mask.copy_from_slice(rest);
        key
    }
}

/// The bytes of a mask that its head does not hold.
pub(super) fn rest_bytes(masks: &MaskLayout) -> usize {
    masks.width().saturating_sub(1)
}

/// The little-endian number in `bytes`, which are at most eight.
#[inline]
pub(super) fn number(bytes: &[u8]) -> usize {
    let mut word = [0; 8];
    word[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(word) as usize
}
