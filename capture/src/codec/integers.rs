//! Bit-packed integers, in pages that decode on their own.
//!
//! A page stores each value's distance from the page's least value or, where that takes fewer
//! bits, from the value before it. Constant and evenly rising pages take no bits at all.
//! Arithmetic wraps, so any 64 bits come back as they were.

use std::ops::Range;

use bitpacking::{BitPacker, BitPacker8x};

use super::{Effort, Input, Malformed, Output, Result, Scratch, ensure};

/// The values that the packer takes at once; it picks its vector instructions at run time.
pub(super) const GROUP: usize = BitPacker8x::BLOCK_LEN;
const PAGE: usize = 4 * GROUP;
/// A page's directory entry: base, offset of its body, and bit width.
const ENTRY_BYTES: usize = 8 + 4 + 1;
/// Set in the width of a page of differences, whose body starts with the least difference.
const DELTA: u8 = 0x80;

const WORDS: u8 = 0;
const PAGES: u8 = 1;

/// An encoded sequence of integers.
#[derive(Clone, Copy)]
pub(crate) enum Integers<'a> {
    Words(&'a [[u8; 8]]),
    Pages { directory: &'a [[u8; ENTRY_BYTES]], bodies: &'a [u8] },
}

impl<'a> Integers<'a> {
    pub(crate) fn encode(values: &[i64], effort: Effort, out: &mut Vec<u8>) {
        let start = out.len();
        if effort != Effort::Plain {
            encode_pages(values, out);
            if out.len() - start <= size_of_val(values) {
                return;
            }
            out.truncate(start);
        }
        out.push(WORDS);
        out.extend_from_slice(bytemuck::cast_slice(values));
    }

    pub(crate) fn parse(bytes: &'a [u8], len: usize) -> Result<Self> {
        let mut input = Input(bytes);
        match input.byte()? {
            WORDS => input.records(len).map(Self::Words),
            PAGES => {
                Ok(Self::Pages { directory: input.records(len.div_ceil(PAGE))?, bodies: input.0 })
            }
            _ => Err(Malformed("an unknown encoding of integers")),
        }
    }

    /// Whether the directory alone shows that every value is zero.
    pub(super) fn is_zero(&self) -> bool {
        matches!(self, Self::Pages { directory, .. }
            if directory.iter().all(|entry| entry[..8] == [0; 8] && entry[12] == 0))
    }

    /// The values in `range`.
    pub(crate) fn read(&self, range: Range<usize>) -> Result<Scratch<i64>> {
        let mut values = Scratch::new(range.len());
        self.read_into(range.start, &mut values)?;
        Ok(values)
    }

    /// How many of the `len` values lead up to the first that is not early. It decodes one page.
    pub(crate) fn partition_point(
        &self,
        len: usize,
        is_early: impl Fn(i64) -> bool,
    ) -> Result<usize> {
        let (mut pages, mut first) = (0..len.div_ceil(PAGE), [0]);
        while pages.len() > 1 {
            let middle = pages.start.midpoint(pages.end);
            self.read_into(middle * PAGE, &mut first)?;
            pages = if is_early(first[0]) { middle..pages.end } else { pages.start..middle };
        }
        let start = pages.start * PAGE;
        let page = self.read(start..len.min(start + PAGE))?;
        Ok(start + page.partition_point(|&value| is_early(value)))
    }

    /// Fills `out` with the values from position `start` on.
    pub(super) fn read_into(&self, mut start: usize, mut out: &mut [i64]) -> Result<()> {
        const TOO_FEW: Malformed = Malformed("too few integers");
        match *self {
            Self::Words(words) => {
                let words = words.get(start..start + out.len()).ok_or(TOO_FEW)?;
                out.iter_mut().zip(words).for_each(|(to, word)| *to = i64::from_le_bytes(*word));
            }
            Self::Pages { directory, bodies } => {
                while !out.is_empty() {
                    let (head, rest) = out.split_at_mut(out.len().min(PAGE - start % PAGE));
                    let entry = directory.get(start / PAGE).ok_or(TOO_FEW)?;
                    decode_page(entry, bodies, start % PAGE, head)?;
                    start += head.len();
                    out = rest;
                }
            }
        }
        Ok(())
    }
}

/// The least of some values, and the bits that the distance to the greatest takes.
fn frame(values: &[i64]) -> (i64, u8) {
    let (least, greatest) =
        values.iter().fold((i64::MAX, i64::MIN), |(low, high), &v| (low.min(v), high.max(v)));
    (least, (u64::BITS - greatest.wrapping_sub(least).leading_zeros()) as u8)
}

/// Fills all but the first of `differences` with those of `values`, and gives their [`frame`].
fn frame_differences(values: &[i64], differences: &mut [i64]) -> (i64, u8) {
    for (difference, pair) in differences[1..].iter_mut().zip(values.windows(2)) {
        *difference = pair[1].wrapping_sub(pair[0]);
    }
    frame(&differences[1..])
}

fn encode_pages(values: &[i64], out: &mut Vec<u8>) {
    out.push(PAGES);
    let directory = out.len();
    let bodies = directory + values.len().div_ceil(PAGE) * ENTRY_BYTES;
    out.resize(bodies, 0);
    let mut differences = [0; PAGE];
    for (page, entry) in values.chunks(PAGE).zip((directory..).step_by(ENTRY_BYTES)) {
        out.set_size(entry + 8, out.len() - bodies);
        let (least, bits) = frame(page);
        let differences = &mut differences[..page.len()];
        // Most pages show at their start that differences will not help.
        let (step, delta_bits) =
            match frame_differences(page, &mut differences[..page.len().min(32)]) {
                (_, delta_bits) if delta_bits >= bits => (0, bits),
                _ => frame_differences(page, differences),
            };
        let (base, width) = if page.len() > 1 && delta_bits < bits {
            differences[0] = step;
            out.extend_from_slice(&step.to_le_bytes());
            pack(differences, step, delta_bits, out);
            (page[0].wrapping_sub(step), delta_bits | DELTA)
        } else {
            pack(page, least, bits, out);
            (least, bits)
        };
        out[entry..entry + 8].copy_from_slice(&base.to_le_bytes());
        out[entry + 12] = width;
    }
}

/// The packer takes 32 bits, so a group of wider values is its low halves and then the rest.
fn planes(bits: u8) -> (u8, u8) {
    (bits.min(32), bits.saturating_sub(32))
}

fn pack(values: &[i64], base: i64, bits: u8, out: &mut Vec<u8>) {
    let packer = BitPacker8x::new();
    let (low_bits, high_bits) = planes(bits);
    let mut lanes = [0; GROUP];
    for group in values.chunks(GROUP) {
        lanes[group.len()..].fill(0);
        for (shift, bits) in [(0, low_bits), (32, high_bits)] {
            if bits > 0 {
                for (lane, value) in lanes.iter_mut().zip(group) {
                    *lane = (value.wrapping_sub(base) as u64 >> shift) as u32;
                }
                let at = out.len();
                out.resize(at + BitPacker8x::compressed_block_size(bits), 0);
                packer.compress(&lanes, &mut out[at..], bits);
            }
        }
    }
}

/// Fills `out` with one page's values from its `skip`th on.
fn decode_page(entry: &[u8], bodies: &[u8], skip: usize, out: &mut [i64]) -> Result<()> {
    let (mut entry, mut body) = (Input(entry), Input(bodies));
    let base = entry.word()?;
    body.bytes(entry.size()?)?;
    let width = entry.byte()?;
    let bits = width & !DELTA;
    ensure(bits <= 64, "integers of more than 64 bits")?;
    if width & DELTA == 0 {
        return unpack(body, base, bits, skip, out);
    }
    let step = body.word()?;
    let mut sum = base;
    if skip > 0 {
        let skipped = &mut [0; PAGE][..skip];
        unpack(body, step, bits, 0, skipped)?;
        sum = skipped.iter().fold(sum, |sum, &difference| sum.wrapping_add(difference));
    }
    unpack(body, step, bits, skip, out)?;
    for value in out {
        sum = sum.wrapping_add(*value);
        *value = sum;
    }
    Ok(())
}

fn unpack(mut body: Input, base: i64, bits: u8, skip: usize, mut out: &mut [i64]) -> Result<()> {
    if bits == 0 {
        out.fill(base);
        return Ok(());
    }
    let packer = BitPacker8x::new();
    let (low_bits, high_bits) = planes(bits);
    let packed_bytes = BitPacker8x::compressed_block_size;
    body.bytes(skip / GROUP * (packed_bytes(low_bits) + packed_bytes(high_bits)))?;
    let mut skip = skip % GROUP;
    let mut lanes = [0; GROUP];
    while !out.is_empty() {
        let (group, rest) = out.split_at_mut(out.len().min(GROUP - skip));
        packer.decompress(body.bytes(packed_bytes(low_bits))?, &mut lanes, low_bits);
        for (value, &lane) in group.iter_mut().zip(&lanes[skip..]) {
            *value = base.wrapping_add(i64::from(lane));
        }
        if high_bits > 0 {
            packer.decompress(body.bytes(packed_bytes(high_bits))?, &mut lanes, high_bits);
            for (value, &lane) in group.iter_mut().zip(&lanes[skip..]) {
                *value = value.wrapping_add(i64::from(lane) << 32);
            }
        }
        (out, skip) = (rest, 0);
    }
    Ok(())
}
