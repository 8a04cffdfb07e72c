//! The bytes of variable-length values, end to end, compressed in pages of a fixed plain size.
//!
//! Pages know nothing of where values start, so any range of bytes is found by division, whether
//! the values are short notes or 100 KB documents.

use std::ops::Range;

use ::fsst::Compressor;

use super::fsst::{self, Symbols};
use super::{Effort, Input, Malformed, Output, Result, Scratch, ensure, zstd};

const RAW: u8 = 0;
const FSST: u8 = 1;
const ZSTD: u8 = 2;

const ZSTD_PAGE_BYTES: usize = 32 << 10;
/// zstd can expand a few bytes without bound, so this is what bounds a decoder's allocation. Only
/// a block of one huge row has a larger heap.
const MAX_ZSTD_BYTES: usize = 32 << 20;
/// Less is not worth compressing.
const MIN_BYTES: usize = 256;
/// Less does not pay for training and storing a symbol table.
const MIN_FSST_BYTES: usize = 16 << 10;
/// zstd decodes several times slower than FSST, so it must be this much smaller to be chosen.
const ZSTD_HANDICAP: f64 = 1.6;
/// Likewise for either against no compression.
const RAW_HANDICAP: f64 = 0.85;

/// When zstd saves less than this, FSST saves next to nothing, and is not worth training.
const FSST_HOPELESS: f64 = 0.6;

fn sample(bytes: &[u8]) -> &[u8] {
    let middle = bytes.len().saturating_sub(ZSTD_PAGE_BYTES) / 2;
    &bytes[middle..bytes.len().min(middle + ZSTD_PAGE_BYTES)]
}

/// The share of its size that zstd leaves of a sample of `bytes`.
pub(super) fn zstd_ratio(bytes: &[u8]) -> f64 {
    let sample = sample(bytes);
    zstd::compress(sample).map_or(1.0, |page| page.len() as f64 / sample.len().max(1) as f64)
}

/// Writes `bytes` in the form that does best on a sample of them.
pub(super) fn encode(bytes: &[u8], effort: Effort, out: &mut Vec<u8>) {
    let start = out.len();
    out.put_size(bytes.len());
    if effort != Effort::Compress || bytes.len() < MIN_BYTES || compress(bytes, out).is_none() {
        out.truncate(start + 4);
        out.push(RAW);
        out.extend_from_slice(bytes);
    }
}

/// `None` if compression does not pay.
fn compress(bytes: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let zstd_ratio = Some(zstd_ratio(bytes)).filter(|&ratio| ratio < RAW_HANDICAP)?;
    let zstd_allowed = bytes.len() <= MAX_ZSTD_BYTES;
    if bytes.len() >= MIN_FSST_BYTES && zstd_ratio < FSST_HOPELESS {
        let (symbols, sample) = (Compressor::train(&vec![bytes]), sample(bytes));
        let ratio = symbols.compress(sample).len() as f64 / sample.len() as f64;
        if ratio < RAW_HANDICAP && (ratio < zstd_ratio * ZSTD_HANDICAP || !zstd_allowed) {
            out.push(FSST);
            fsst::write_symbols(&symbols, out);
            return write_pages(bytes, fsst::PAGE_BYTES, |page| Some(symbols.compress(page)), out);
        }
    }
    out.push(ZSTD);
    zstd_allowed.then(|| write_pages(bytes, ZSTD_PAGE_BYTES, zstd::compress, out))?
}

/// Writes the offsets between the pages, from zero, and then the pages.
fn write_pages(
    bytes: &[u8],
    page_bytes: usize,
    mut compress: impl FnMut(&[u8]) -> Option<Vec<u8>>,
    out: &mut Vec<u8>,
) -> Option<()> {
    let offsets = out.len();
    let pages = offsets + 4 * (bytes.len().div_ceil(page_bytes) + 1);
    out.resize(pages, 0);
    for (index, page) in bytes.chunks(page_bytes).enumerate() {
        out.append(&mut compress(page)?);
        out.set_size(offsets + 4 * (index + 1), out.len() - pages);
    }
    Some(())
}

/// An encoded heap.
pub(super) enum Heap<'a> {
    Raw(&'a [u8]),
    Fsst(Pages<'a>, Box<Symbols>),
    Zstd(Pages<'a>),
}

impl<'a> Heap<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut input = Input(bytes);
        let len = input.size()?;
        match input.byte()? {
            RAW => input.bytes(len).map(Self::Raw),
            FSST => {
                ensure(len / 8 <= bytes.len(), "more text than its codes can stand for")?;
                let symbols = Box::new(Symbols::parse(&mut input)?);
                Ok(Self::Fsst(Pages::parse(input, len, fsst::PAGE_BYTES)?, symbols))
            }
            ZSTD => {
                ensure(len <= MAX_ZSTD_BYTES, "more text than a block may hold")?;
                Pages::parse(input, len, ZSTD_PAGE_BYTES).map(Self::Zstd)
            }
            _ => Err(Malformed("an unknown compression")),
        }
    }

    /// The plain length.
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Raw(bytes) => bytes.len(),
            Self::Fsst(pages, _) | Self::Zstd(pages) => pages.len,
        }
    }

    /// The least that a read decodes, or what costs as much.
    pub(super) fn page_bytes(&self) -> usize {
        match self {
            Self::Raw(_) => MIN_BYTES,
            Self::Fsst(pages, _) | Self::Zstd(pages) => pages.page_bytes,
        }
    }

    /// Adds the plain bytes of `range`, which lies within the heap, to `out`.
    pub(super) fn append_to(&self, range: Range<usize>, out: &mut Vec<u8>) -> Result<()> {
        if let Self::Raw(bytes) = self {
            out.extend_from_slice(&bytes[range]);
            return Ok(());
        }
        let start = out.len();
        out.resize(start + range.len(), 0);
        self.read_into(range.start, &mut out[start..])
    }

    /// Fills `out` with the plain bytes from offset `start` on.
    pub(super) fn read_into(&self, start: usize, out: &mut [u8]) -> Result<()> {
        let range = start..start + out.len();
        ensure(range.end <= self.len(), "a value beyond the end of its text")?;
        match self {
            _ if range.is_empty() => {}
            Self::Raw(bytes) => out.copy_from_slice(&bytes[range]),
            Self::Fsst(pages, symbols) => {
                pages.read_into(range, out, |codes, page| symbols.decode(codes, page))?;
            }
            Self::Zstd(pages) => pages.read_into(range, out, zstd::decompress_into)?,
        }
        Ok(())
    }
}

/// Compressed pages and their offsets.
pub(super) struct Pages<'a> {
    len: usize,
    page_bytes: usize,
    offsets: &'a [[u8; 4]],
    bodies: &'a [u8],
}

impl<'a> Pages<'a> {
    fn parse(mut input: Input<'a>, len: usize, page_bytes: usize) -> Result<Self> {
        let offsets = input.records(len.div_ceil(page_bytes) + 1)?;
        Ok(Self { len, page_bytes, offsets, bodies: input.0 })
    }

    /// `range` lies within the heap and is as long as `out`.
    fn read_into(
        &self,
        range: Range<usize>,
        out: &mut [u8],
        mut decode: impl FnMut(&[u8], &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let offset = |index: usize| u32::from_le_bytes(self.offsets[index]) as usize;
        for index in range.start / self.page_bytes..range.end.div_ceil(self.page_bytes) {
            let body = self.bodies.get(offset(index)..offset(index + 1));
            let body = body.ok_or(Malformed("a page beyond the end of its text"))?;
            let page = index * self.page_bytes..self.len.min((index + 1) * self.page_bytes);
            let wanted = page.start.max(range.start)..page.end.min(range.end);
            let target = &mut out[wanted.start - range.start..wanted.end - range.start];
            if wanted == page {
                decode(body, target)?;
            } else {
                let mut whole = Scratch::new(page.len());
                decode(body, &mut whole)?;
                target.copy_from_slice(&whole[wanted.start - page.start..wanted.end - page.start]);
            }
        }
        Ok(())
    }
}
