//! Cells of any length, as offsets into a run of elements: bytes, or the codes of words.

use std::ops::Range;

use bytemuck::Pod;

use super::scratch::at_most;
use super::views::Views;
use super::{Integers, Malformed, Pick, Result, Scratch, ensure};

/// What may be read or overwritten past the last cell.
const SLACK_BYTES: usize = 64;
/// Cells of this many pages on average are decoded one by one, so that unwanted ones cost nothing.
const LONG_CELL_PAGES: usize = 4;

pub(super) const OVERLAP: Malformed = Malformed("values that overlap");

/// Encoded offsets between the cells of a column.
pub(super) struct Offsets<'a> {
    pub(super) offsets: Integers<'a>,
    /// How many elements there are, and the least that a read of them decodes.
    pub(super) elements: usize,
    pub(super) page: usize,
}

/// The decoded elements of some cells, with slack after them.
pub(super) struct Fetched<'a, T> {
    pub(super) elements: Scratch<T>,
    pub(super) offsets: Scratch<u32>,
    /// Which of the cells are wanted, unless they all are.
    pub(super) indices: Option<&'a [u32]>,
}

impl Fetched<'_, u8> {
    pub(super) fn into_views(self) -> Result<Views> {
        let views = Views::new(self.elements, &self.offsets)?;
        Ok(self.indices.map(|indices| views.take(indices)).unwrap_or(views))
    }
}

impl Offsets<'_> {
    /// Where the cells in `range` lie among the elements. Writes their ends, counted from `base` on.
    pub(super) fn locate(
        &self,
        range: &Range<usize>,
        base: usize,
        ends: &mut [u32],
    ) -> Result<Range<usize>> {
        let offsets = self.offsets.read(range.start..range.end + 1)?;
        let (first, last) = (offsets[0], offsets[range.len()]);
        ensure(
            0 <= first && first <= last && last as u64 <= self.elements as u64,
            "a value beyond the end of its text",
        )?;
        let shift = (base as i64).wrapping_sub(first);
        for (end, offset) in ends.iter_mut().zip(&offsets[1..]) {
            *end = offset.wrapping_add(shift) as u32;
        }
        Ok(first as usize..last as usize)
    }

    /// The cells of `pick`. `read` fills a slice with the elements from some position on.
    pub(super) fn fetch<'p, T: Pod + Send>(
        &self,
        pick: &Pick<'p>,
        read: impl Fn(usize, &mut [T]) -> Result<()>,
    ) -> Result<Fetched<'p, T>> {
        // The two ranges end to end, and then an empty cell for NULL.
        let ([new, old], count) = (&pick.ranges, pick.decoded());
        let mut offsets = Scratch::<u32>::new(count + 2);
        let first = self.locate(new, 0, &mut offsets[1..])?;
        let second = self.locate(old, first.len(), &mut offsets[1 + new.len()..])?;
        (offsets[0], offsets[count + 1]) = (0, (first.len() + second.len()) as u32);

        let (len, slack) = (first.len() + second.len(), SLACK_BYTES / size_of::<T>());
        if pick.indices.len() < count && len / count >= LONG_CELL_PAGES * self.page {
            return select(&offsets, pick.indices, |cell, target| {
                let start = cell.start.checked_sub(first.len());
                let start = start.map_or(first.start + cell.start, |start| second.start + start);
                read(start, &mut target[..cell.len()])
            });
        }
        let mut elements = Scratch::new(len + slack);
        read(first.start, &mut elements[..first.len()])?;
        read(second.start, &mut elements[first.len()..len])?;
        if !pick.is_sparse() {
            return Ok(Fetched { elements, offsets, indices: Some(pick.indices) });
        }
        // A sparse result neither finishes decoding the other cells nor holds on to them.
        let elements = &*elements;
        select(&offsets, pick.indices, |cell, target| {
            // Most cells are short, and moving a fixed length is faster than a call.
            match elements.get(cell.start..cell.start + slack) {
                Some(more) if cell.len() <= slack => target[..slack].copy_from_slice(more),
                _ => target[..cell.len()].copy_from_slice(elements.get(cell).ok_or(OVERLAP)?),
            }
            Ok(())
        })
    }
}

/// Just the cells at `indices`. `copy` puts one at the start of a slice that has room and slack.
#[inline]
fn select<T: Pod + Send>(
    offsets: &[u32],
    indices: &[u32],
    copy: impl Fn(Range<usize>, &mut [T]) -> Result<()>,
) -> Result<Fetched<'static, T>> {
    let last = offsets.len() - 2;
    let cell = |index: u32| {
        let index = at_most(index, last);
        let start = offsets[index] as usize;
        start..start + offsets[index + 1].wrapping_sub(offsets[index]) as usize
    };
    let len: usize = indices.iter().map(|&index| cell(index).len()).sum();
    // An unchanged cell may be chosen twice, for both images of its update.
    ensure(len <= 2 * offsets[last + 1] as usize, OVERLAP.0)?;
    let mut elements = Scratch::new(len + SLACK_BYTES / size_of::<T>());
    let mut kept = Scratch::new(indices.len() + 1);
    let (target, mut end) = (&mut *elements, 0);
    for (offset, &index) in kept.iter_mut().zip(indices) {
        let (cell, start) = (cell(index), end);
        (*offset, end) = (start as u32, start + cell.len());
        copy(cell, &mut target[start..])?;
    }
    kept[indices.len()] = end as u32;
    Ok(Fetched { elements, offsets: kept, indices: None })
}
