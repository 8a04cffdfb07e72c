//! FSST: one byte stands for one of up to 255 common pieces of 1 to 8 bytes.
//!
//! The library trains and compresses. Decoding is done here, because the library's decoder trusts
//! its input and panics on damage.

use ::fsst::{Compressor, ESCAPE_CODE};

use super::{Input, Malformed, Result, ensure};

/// The bytes that are compressed together, and so the least that a read decodes.
pub(super) const PAGE_BYTES: usize = 4 << 10;

/// Writes the table that [`Symbols::parse`] reads.
pub(super) fn write_symbols(compressor: &Compressor, out: &mut Vec<u8>) {
    let count = compressor.n_symbols();
    out.push(count as u8);
    out.extend(compressor.symbol_lengths().iter().take(count));
    let symbols = compressor.symbol_table().iter().take(count);
    out.extend(symbols.flat_map(|symbol| symbol.to_u64().to_le_bytes()));
}

/// What each code stands for. An unused code stands for nothing.
pub(super) struct Symbols {
    pieces: [[u8; 8]; 256],
    lengths: [u8; 256],
}

impl Symbols {
    pub(super) fn parse(input: &mut Input) -> Result<Self> {
        let count = usize::from(input.byte()?);
        let mut symbols = Self { pieces: [[0; 8]; 256], lengths: [0; 256] };
        symbols.lengths[..count].copy_from_slice(input.bytes(count)?);
        symbols.pieces[..count].copy_from_slice(input.records(count)?);
        ensure(symbols.lengths.iter().all(|&len| len <= 8), "a symbol that is too long")?;
        Ok(symbols)
    }

    /// Decodes a page, which must come to the length of `out`.
    pub(super) fn decode(&self, codes: &[u8], out: &mut [u8]) -> Result<()> {
        // Whole pieces are copied and then partly overwritten. Wrapping at the page's end keeps
        // damaged input in bounds without a check for each code.
        let mut page = [0; PAGE_BYTES + 8];
        let mut len = 0;
        let mut codes = codes.iter();
        while let Some(&code) = codes.next() {
            let at = len % PAGE_BYTES;
            if code == ESCAPE_CODE {
                page[at] = *codes.next().ok_or(Malformed("text that ends in an escape"))?;
                len += 1;
            } else {
                page[at..at + 8].copy_from_slice(&self.pieces[usize::from(code)]);
                len += usize::from(self.lengths[usize::from(code)]);
            }
        }
        ensure(len == out.len() && len <= PAGE_BYTES, "a page of text of the wrong length")?;
        out.copy_from_slice(&page[..len]);
        Ok(())
    }
}
