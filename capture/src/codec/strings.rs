//! Variable-length cells as their offsets and a heap.

use std::ops::Range;

use super::heap::{self, Heap};
use super::offsets::{OVERLAP, Offsets};
use super::views::Views;
use super::{Effort, Input, Integers, Output, Pick, Plain, Result, Scratch, ensure};

/// Encoded variable-length cells.
pub(crate) struct Strings<'a> {
    offsets: Offsets<'a>,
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
        let heap = Heap::parse(input.0)?;
        Ok(Self {
            offsets: Offsets { offsets, elements: heap.len(), page: heap.page_bytes() },
            heap,
        })
    }

    pub(super) fn read(&self, pick: &Pick) -> Result<Views> {
        self.offsets.fetch(pick, |start, out| self.heap.read_into(start, out))?.into_views()
    }

    /// Adds the cells in `range` to `out`.
    pub(super) fn copy_to(&self, range: Range<usize>, out: &mut Plain) -> Result<()> {
        let (count, start) = (out.offsets.len(), out.bytes.len());
        out.offsets.resize(count + range.len(), 0);
        let span = self.offsets.locate(&range, start, &mut out.offsets[count..])?;
        ensure(out.offsets[count - 1..].is_sorted(), OVERLAP.0)?;
        self.heap.append_to(span, &mut out.bytes)
    }
}
