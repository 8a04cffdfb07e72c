//! Variable-length cells as their offsets and a heap.

use std::ops::Range;

use bytemuck::Pod;

use super::heap::{self, Heap};
use super::scratch::at_most;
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

    pub(super) fn read(&self, pick: &Pick) -> Result<Views> {
        let (offsets, [new, old]) = locate_both(&self.offsets, self.heap.len(), pick)?;
        let mut bytes = Scratch::new(new.len() + old.len() + SLACK_BYTES);
        self.heap.read_into(new.start, &mut bytes[..new.len()])?;
        self.heap.read_into(old.start, &mut bytes[new.len()..new.len() + old.len()])?;
        if pick.is_sparse() {
            let (bytes, offsets) = compact(&bytes, &offsets, pick.indices)?;
            Views::new(bytes, &offsets)
        } else {
            Ok(Views::new(bytes, &offsets)?.take(pick.indices))
        }
    }

    /// Adds the cells in `range` to `out`.
    pub(super) fn copy_to(&self, range: Range<usize>, out: &mut Plain) -> Result<()> {
        let (count, start) = (out.offsets.len(), out.bytes.len());
        out.offsets.resize(count + range.len(), 0);
        let span =
            locate(&self.offsets, self.heap.len(), &range, start, &mut out.offsets[count..])?;
        ensure(out.offsets[count - 1..].is_sorted(), OVERLAP.0)?;
        self.heap.append_to(span, &mut out.bytes)
    }
}

const OVERLAP: Malformed = Malformed("values that overlap");

/// Where the cells in `range` lie among `len` elements, given the `offsets` between all cells.
/// Writes their ends, counted from `base` on.
fn locate(
    offsets: &Integers,
    len: usize,
    range: &Range<usize>,
    base: usize,
    ends: &mut [u32],
) -> Result<Range<usize>> {
    let offsets = offsets.read(range.start..range.end + 1)?;
    let (first, last) = (offsets[0], offsets[range.len()]);
    ensure(
        0 <= first && first <= last && last as u64 <= len as u64,
        "a value beyond the end of its text",
    )?;
    let shift = (base as i64).wrapping_sub(first);
    for (end, offset) in ends.iter_mut().zip(&offsets[1..]) {
        *end = offset.wrapping_add(shift) as u32;
    }
    Ok(first as usize..last as usize)
}

/// Where the two ranges of `pick` lie among `len` elements; and, with those laid end to end, the
/// offsets between their cells and an empty last one for NULL.
pub(super) fn locate_both(
    offsets: &Integers,
    len: usize,
    pick: &Pick,
) -> Result<(Scratch<u32>, [Range<usize>; 2])> {
    let ([new, old], count) = (&pick.ranges, pick.decoded());
    let mut joined = Scratch::<u32>::new(count + 2);
    let first = locate(offsets, len, new, 0, &mut joined[1..])?;
    let second = locate(offsets, len, old, first.len(), &mut joined[1 + new.len()..])?;
    joined[0] = 0;
    joined[count + 1] = joined[count];
    Ok((joined, [first, second]))
}

/// The elements and offsets of just the cells at `indices`, so that a sparse result neither
/// finishes decoding the rest nor holds on to them. The elements have 64 bytes of slack.
pub(super) fn compact<T: Pod + Send>(
    elements: &[T],
    offsets: &[u32],
    indices: &[u32],
) -> Result<(Scratch<T>, Scratch<u32>)> {
    let last = offsets.len() - 2;
    let span = |index: u32| {
        let index = at_most(index, last);
        (offsets[index] as usize, offsets[index + 1].wrapping_sub(offsets[index]) as usize)
    };
    let len: usize = indices.iter().map(|&index| span(index).1).sum();
    // An unchanged cell may be chosen twice, for both images of its update.
    ensure(len <= 2 * elements.len(), OVERLAP.0)?;
    // Most cells are short, and moving a fixed length and then overwriting is faster than a call.
    let stride = 64 / size_of::<T>();
    let (mut kept, mut kept_offsets) =
        (Scratch::new(len + stride), Scratch::new(indices.len() + 1));
    let (target, mut end) = (&mut *kept, 0);
    for (offset, &index) in kept_offsets.iter_mut().zip(indices) {
        let (start, len) = span(index);
        match elements.get(start..start + stride) {
            Some(more) if len <= stride => target[end..end + stride].copy_from_slice(more),
            _ => target[end..end + len]
                .copy_from_slice(elements.get(start..start + len).ok_or(OVERLAP)?),
        }
        *offset = end as u32;
        end += len;
    }
    kept_offsets[indices.len()] = end as u32;
    Ok((kept, kept_offsets))
}
