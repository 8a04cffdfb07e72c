//! Text as a dictionary of its words.
//!
//! FSST's 255 symbols are too few for a real vocabulary, and zstd, which finds it, decodes slowly.
//! Here a word is up to 15 bytes that end at a space or with their cell, and each word is one
//! bit-packed code that decodes with one move.

use super::dictionary::{Interner, Short};
use super::integers::GROUP;
use super::offsets::{Fetched, OVERLAP, Offsets};
use super::views::Views;
use super::{Effort, Input, Integers, Malformed, Output, Pick, Plain, Result, Scratch, ensure};

/// Codes can take no bits, so this is what bounds a decoder's allocation.
const MAX_WORDS: usize = 4 << 20;
/// With shorter words on average, or fewer uses of each, the dictionary would not pay.
const MIN_WORD_BYTES: usize = 3;
const MIN_USES: usize = 8;

/// A bit for each byte of `cells` that ends a word by being a space or the last of its cell.
/// Finding them all first lets the look-ups of successive words overlap.
fn word_ends(cells: &Plain) -> Scratch<u64> {
    const LOW_SEVEN: u64 = u64::from_le_bytes([0x7F; 8]);
    let spaces_of = |eight: &[u8; 8]| {
        let zero_at_spaces = u64::from_le_bytes(*eight) ^ u64::from_le_bytes([b' '; 8]);
        let high_at_spaces =
            !(((zero_at_spaces & LOW_SEVEN) + LOW_SEVEN) | zero_at_spaces | LOW_SEVEN);
        // The product has the eight high bits side by side in its top byte.
        ((high_at_spaces >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
    };
    let mut ends = Scratch::<u64>::new(cells.bytes.len() / 64 + 1);
    ends.fill(0);
    let bits: &mut [u8] = bytemuck::cast_slice_mut(&mut ends);
    let (eights, rest) = cells.bytes.as_chunks();
    bits.iter_mut().zip(eights).for_each(|(bits, eight)| *bits = spaces_of(eight));
    bits[eights.len()] = rest.iter().rfold(0, |bits, &byte| bits << 1 | u8::from(byte == b' '));
    for last in cells.offsets.iter().filter_map(|&end| (end as usize).checked_sub(1)) {
        bits[last / 8] |= 1 << (last % 8);
    }
    ends
}

/// Each word, and whatever fills its 16 bytes.
pub(super) type Vocabulary = Vec<[u8; 16]>;

/// Encoded text.
pub(crate) struct Words<'a> {
    offsets: Offsets<'a>,
    codes: Integers<'a>,
    lengths: &'a [u8],
    spellings: &'a [u8],
}

impl<'a> Words<'a> {
    /// `None`, with nothing written, unless the cells are made of few enough distinct words.
    pub(super) fn encode(cells: &Plain, out: &mut Vec<u8>) -> Option<()> {
        let most = (cells.bytes.len() / MIN_WORD_BYTES).min(MAX_WORDS);
        let (mut interner, mut codes) = (Interner::new(most / MIN_USES), Scratch::new(most));
        let mut ends = word_ends(cells);
        // For each 64 bytes, the words that end before them.
        let mut counts = Scratch::<u32>::new(ends.len());
        let (slots, mut count, mut start) = (&mut *codes, 0, 0);
        for ((ends, before), first) in ends.iter_mut().zip(counts.iter_mut()).zip((0..).step_by(64))
        {
            *before = count as u32;
            let (mut left, limit) = (*ends, cells.bytes.len().min(first + 64));
            while left != 0 || start + Short::MAX_BYTES <= limit {
                let mut end = first + left.trailing_zeros() as usize + 1;
                if end - start > Short::MAX_BYTES {
                    end = start + Short::MAX_BYTES;
                    *ends |= 1 << (end - 1 - first);
                } else {
                    left &= left - 1;
                }
                let word = Short::new(Short::load(&cells.bytes[start..]), end - start);
                *slots.get_mut(count)? = interner.code(word)?;
                (count, start) = (count + 1, end);
            }
        }
        let (ends, counts) = (&*ends, &*counts);
        let offsets = Scratch::collect(cells.offsets.iter().map(|&offset| {
            let (at, below) = (offset as usize / 64, (1 << (offset % 64)) - 1);
            i64::from(counts[at] + (ends[at] & below).count_ones())
        }));
        let vocabulary = Vec::from_iter(interner.keys.iter().map(|word| word.to_bytes()));
        out.put_size(count);
        out.put_section(|out| Integers::encode(&offsets, Effort::Compress, out));
        out.put_section(|out| Integers::encode(&codes[..count], Effort::Compress, out));
        out.put_section(|out| out.extend(vocabulary.iter().map(|word| word[15])));
        out.extend(vocabulary.iter().flat_map(|word| &word[..usize::from(word[15])]));
        Some(())
    }

    pub(super) fn parse(mut input: Input<'a>, len: usize) -> Result<Self> {
        let count = input.size()?;
        let offsets = Integers::parse(input.section()?, len + 1)?;
        let codes = Integers::parse(input.section()?, count)?;
        let lengths = input.section()?;
        ensure(count <= MAX_WORDS && lengths.len() <= count, "more words than a block may hold")?;
        let offsets = Offsets { offsets, elements: count, page: GROUP };
        Ok(Self { offsets, codes, lengths, spellings: input.0 })
    }

    pub(super) fn vocabulary(&self) -> Result<Vocabulary> {
        let (mut spellings, mut vocabulary) =
            (Input(self.spellings), Vec::with_capacity(self.lengths.len()));
        for len in self.lengths.iter().map(|&len| usize::from(len)) {
            ensure(len <= Short::MAX_BYTES, "a word that is too long")?;
            vocabulary.push(Short::load(spellings.0).to_le_bytes());
            spellings.bytes(len)?;
        }
        Ok(vocabulary)
    }

    /// `vocabulary` is this text's own.
    pub(super) fn read(&self, pick: &Pick, vocabulary: &[[u8; 16]]) -> Result<Views> {
        let Fetched { elements: mut codes, mut offsets, indices } =
            self.offsets.fetch(pick, |start, out| self.codes.read_into(start, out))?;
        codes.truncate(offsets.last().map_or(0, |&count| count as usize));
        let elements = self.spell(&codes, vocabulary, &mut offsets)?;
        Fetched { elements, offsets, indices }.into_views()
    }

    /// The text of `codes`, with slack. Turns `offsets` from words into bytes.
    fn spell(
        &self,
        codes: &[i64],
        vocabulary: &[[u8; 16]],
        offsets: &mut [u32],
    ) -> Result<Scratch<u8>> {
        const UNKNOWN: Malformed = Malformed("an unknown word");
        let mut starts = Scratch::<u32>::new(codes.len() + 1);
        let (starts, mut len) = (&mut *starts, 0);
        for (start, &code) in starts.iter_mut().zip(codes) {
            *start = len;
            len += u32::from(*self.lengths.get(code as usize).ok_or(UNKNOWN)?);
        }
        starts[codes.len()] = len;
        for offset in offsets {
            *offset = *starts.get(*offset as usize).ok_or(OVERLAP)?;
        }
        // Each move is of a whole entry, whose padding the next overwrites.
        let mut bytes = Scratch::new(len as usize + 16);
        let text = &mut *bytes;
        for (&start, &code) in starts.iter().zip(codes) {
            let word = vocabulary.get(code as usize).ok_or(UNKNOWN)?;
            text[start as usize..start as usize + 16].copy_from_slice(word);
        }
        Ok(bytes)
    }
}
