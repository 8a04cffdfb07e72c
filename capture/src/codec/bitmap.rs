//! Sets of positions: the changes that touched a column, and its NULLs.
//!
//! A sealed set is a roaring bitmap in the portable format. Roaring's dense container always spans
//! 65,536 positions, so where the bare bits of the block's own length are smaller, they are stored.

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder, Buffer};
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

/// The set as `len` bits; `None` if it is empty.
pub(crate) fn decode(bytes: &[u8], len: usize) -> Result<Option<BooleanBuffer>> {
    let mut input = Input(bytes);
    match input.byte() {
        Err(_) => Ok(None),
        Ok(BITS) => {
            let bits = Buffer::from(input.bytes(len.div_ceil(8))?);
            Ok(Some(BooleanBuffer::new(bits, 0, len)))
        }
        Ok(ROARING) => decode_roaring(input.0, len).map(Some),
        Ok(_) => Err(Malformed("an unknown kind of bitmap")),
    }
}

fn decode_roaring(bytes: &[u8], len: usize) -> Result<BooleanBuffer> {
    let set = RoaringBitmap::deserialize_from(bytes).map_err(|_| Malformed("a broken bitmap"))?;
    let mut bits = BooleanBufferBuilder::new(len);
    let mut positions = set.iter();
    while let Some(run) = positions.next_range() {
        let (first, last) = (*run.start() as usize, *run.end() as usize);
        ensure(bits.len() <= first && first <= last && last < len, "a bit beyond its changes")?;
        bits.advance(first - bits.len());
        bits.append_n(last - first + 1, true);
    }
    bits.advance(len - bits.len());
    Ok(bits.finish())
}
