//! Sets of positions: the changes that touched a column, and its NULLs.
//!
//! A sealed set is a roaring bitmap in the portable format. Roaring's dense container always spans
//! 65,536 positions, so where the bare bits of the block's own length are smaller, they are stored.

use std::ops::Range;

use arrow_buffer::{BooleanBuffer, Buffer};
use roaring::RoaringBitmap;

use super::{Effort, Input, Malformed, Result, ensure};

const BITS: u8 = 0;
const ROARING: u8 = 1;

/// Writes the set of rising `positions` below `len`. The empty set takes no bytes.
pub(crate) fn encode(positions: &[u32], len: usize, effort: Effort, out: &mut Vec<u8>) {
    if positions.is_empty() {
        return;
    }
    let start = out.len();
    out.push(BITS);
    out.resize(start + 1 + len.div_ceil(8), 0);
    let bits = &mut out[start + 1..];
    for &position in positions {
        bits[position as usize / 8] |= 1 << (position % 8);
    }
    if effort == Effort::Compress {
        let mut set = RoaringBitmap::from_lsb0_bytes(0, bits);
        set.optimize();
        let mut roaring = vec![ROARING];
        if set.serialized_size() <= bits.len() && set.serialize_into(&mut roaring).is_ok() {
            out.truncate(start);
            out.append(&mut roaring);
        }
    }
}

/// A decoded set, which can count its members before any position.
pub(crate) struct Bitmap {
    pub(crate) bits: BooleanBuffer,
    /// The members before each stride but the first.
    counts: Vec<usize>,
}

impl Bitmap {
    const STRIDE: usize = 512;

    fn new(bits: BooleanBuffer) -> Self {
        let counts = bits.values().chunks_exact(Self::STRIDE / 8).scan(0, |count, stride| {
            let words = stride.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
            *count += words.map(u64::count_ones).sum::<u32>() as usize;
            Some(*count)
        });
        Self { counts: counts.collect(), bits }
    }

    fn rank(&self, position: usize) -> usize {
        let (stride, rest) = (position / Self::STRIDE, position % Self::STRIDE);
        let before = stride.checked_sub(1).map_or(0, |stride| self.counts[stride]);
        before + self.bits.inner().count_set_bits_offset(position - rest, rest)
    }

    /// The members in `range`, by their places among all members.
    pub(crate) fn ranks(&self, range: &Range<usize>) -> Range<usize> {
        self.rank(range.start)..self.rank(range.end)
    }

    pub(crate) fn count(&self) -> usize {
        self.rank(self.bits.len())
    }
}

/// The set as `len` bits; `None` if it is empty.
pub(crate) fn decode(bytes: &[u8], len: usize) -> Result<Option<Bitmap>> {
    let mut input = Input(bytes);
    match input.byte() {
        Err(_) => Ok(None),
        Ok(BITS) => {
            let bits = Buffer::from(input.bytes(len.div_ceil(8))?);
            Ok(Some(Bitmap::new(BooleanBuffer::new(bits, 0, len))))
        }
        Ok(ROARING) => decode_roaring(input.0, len).map(Bitmap::new).map(Some),
        Ok(_) => Err(Malformed("an unknown kind of bitmap")),
    }
}

fn decode_roaring(bytes: &[u8], len: usize) -> Result<BooleanBuffer> {
    let set = RoaringBitmap::deserialize_from(bytes).map_err(|_| Malformed("a broken bitmap"))?;
    ensure(set.max().is_none_or(|last| (last as usize) < len), "a bit beyond its changes")?;
    let (mut words, mut positions) = (vec![0_u64; len.div_ceil(64)], set.iter());
    // A column that every update changes is one long run.
    while let Some(run) = positions.next_range() {
        let (first, last) = (*run.start() as usize, *run.end() as usize);
        let (head, tail) = (u64::MAX << (first % 64), u64::MAX >> (63 - last % 64));
        match words.get_mut(first / 64..=last / 64) {
            Some([only]) => *only |= head & tail,
            Some([start, whole @ .., end]) => {
                whole.fill(u64::MAX);
                (*start, *end) = (*start | head, *end | tail);
            }
            _ => return Err(Malformed("a broken bitmap")),
        }
    }
    Ok(BooleanBuffer::new(Buffer::from_vec(words), 0, len))
}
