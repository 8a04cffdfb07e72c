//! Variable-length cells as their offsets and a heap.

use std::ops::Range;

use super::heap::{self, Heap};
use super::views::{SLACK_BYTES, Views};
use super::{Effort, Input, Integers, Malformed, Output, Pick, Plain, Result, Scratch, ensure};

/// Encoded variable-length cells.
pub(crate) struct Strings<'a> {
    offsets: Integers<'a>,
    heap: Heap<'a>,
}

impl<'a> Strings<'a> {
    pub(super) fn encode(cells: &Plain, effort: Effort, out: &mut Vec<u8>) {
        let offsets = Scratch::collect(cells.offsets.iter().map(|&offset| i64::from(offset)));
        out.put_section(|out| Integers::encode(&offsets, effort, out));
        heap::encode(&cells.bytes, effort, out);
    }

    pub(super) fn parse(mut input: Input<'a>, len: usize) -> Result<Self> {
        let offsets = Integers::parse(input.section()?, len + 1)?;
        Ok(Self { offsets, heap: Heap::parse(input.0)? })
    }

    /// Where the cells in `range` lie in the heap, and their ends counted from `base` on.
    fn locate(&self, range: &Range<usize>, base: usize, ends: &mut [u32]) -> Result<Range<usize>> {
        let offsets = self.offsets.read(range.start..range.end + 1)?;
        let (first, last) = (offsets[0], offsets[range.len()]);
        let within = 0 <= first && first <= last && last as u64 <= self.heap.len() as u64;
        ensure(within, "a value beyond the end of its text")?;
        let shift = (base as i64).wrapping_sub(first);
        for (end, offset) in ends.iter_mut().zip(&offsets[1..]) {
            *end = offset.wrapping_add(shift) as u32;
        }
        Ok(first as usize..last as usize)
    }

    pub(super) fn read(&self, pick: &Pick) -> Result<Views> {
        let [new, old] = &pick.ranges;
        let count = pick.decoded();
        let mut offsets = Scratch::<u32>::new(count + 2);
        let new = self.locate(new, 0, &mut offsets[1..])?;
        let old = self.locate(old, new.len(), &mut offsets[1 + pick.ranges[0].len()..])?;
        offsets[0] = 0;
        offsets[count + 1] = offsets[count];

        let mut bytes = Scratch::new(new.len() + old.len() + SLACK_BYTES);
        self.heap.read_into(new.start, &mut bytes[..new.len()])?;
        self.heap.read_into(old.start, &mut bytes[new.len()..new.len() + old.len()])?;
        if pick.indices.len() < count / 2 {
            compact(&bytes, &offsets, pick.indices)
        } else {
            Views::new(bytes, &offsets, pick.indices.iter().copied())
        }
    }

    /// Adds the cells in `range` to `out`.
    pub(super) fn copy_to(&self, range: Range<usize>, out: &mut Plain) -> Result<()> {
        let (count, start) = (out.offsets.len(), out.bytes.len());
        out.offsets.resize(count + range.len(), 0);
        let span = self.locate(&range, start, &mut out.offsets[count..])?;
        ensure(out.offsets[count - 1..].is_sorted(), "values that overlap")?;
        out.bytes.resize(start + span.len(), 0);
        self.heap.read_into(span.start, &mut out.bytes[start..])
    }
}

/// Views over a copy of just the chosen cells, so that a sparse result does not hold the rest.
fn compact(bytes: &[u8], offsets: &[u32], indices: &[u32]) -> Result<Views> {
    const OVERLAP: Malformed = Malformed("values that overlap");
    let cell = |index: u32| {
        let index = (index as usize).min(offsets.len() - 2);
        bytes.get(offsets[index] as usize..offsets[index + 1] as usize).ok_or(OVERLAP)
    };
    let len = indices.iter().try_fold(0, |len, &index| cell(index).map(|cell| len + cell.len()))?;
    // An unchanged cell may be chosen twice, for both images of its update.
    ensure(len <= 2 * bytes.len(), OVERLAP.0)?;
    let mut kept = Scratch::new(len + SLACK_BYTES);
    let mut kept_offsets = Scratch::new(indices.len() + 2);
    let (target, mut end) = (&mut *kept, 0);
    for (start, &index) in kept_offsets.iter_mut().zip(indices) {
        let cell = cell(index)?;
        *start = end as u32;
        target[end..end + cell.len()].copy_from_slice(cell);
        end += cell.len();
    }
    kept_offsets[indices.len()..].fill(end as u32);
    Views::new(kept, &kept_offsets, 0..indices.len() as u32)
}
