//! Text as a dictionary of its words.
//!
//! FSST's 255 symbols are too few for a real vocabulary, and zstd, which finds it, decodes slowly.
//! Here a word is up to 15 bytes that end at a space or with their cell, and each word is one
//! bit-packed code that decodes with one move.

use super::dictionary::{Interner, Short};
use super::strings;
use super::views::Views;
use super::{Effort, Input, Integers, Malformed, Output, Pick, Plain, Result, Scratch, ensure};

/// Codes can take no bits, so this is what bounds a decoder's allocation.
const MAX_WORDS: usize = 2 << 20;
/// With shorter words on average, or fewer uses of each, the dictionary would not pay.
const MIN_WORD_BYTES: usize = 3;
const MIN_USES: usize = 8;

/// The word at the start of `bytes`, of which the first `cell_bytes` are its cell's.
#[inline]
fn next_word(bytes: &[u8], cell_bytes: usize) -> (Short, usize) {
    const ONES: u128 = u128::from_le_bytes([1; 16]);
    let loaded = Short::load(bytes);
    // The lowest set bit of `spaces` is in the first byte that is a space.
    let zero_at_spaces = loaded ^ (ONES * u128::from(b' '));
    let spaces = zero_at_spaces.wrapping_sub(ONES) & !zero_at_spaces & (ONES << 7);
    let len = (spaces.trailing_zeros() as usize / 8 + 1).min(cell_bytes).min(Short::MAX_BYTES);
    (Short::new(loaded, len), len)
}

/// Each word padded to 15 bytes, and then its length.
pub(super) type Vocabulary = Vec<[u8; 16]>;

/// Encoded text.
pub(crate) struct Words<'a> {
    count: usize,
    /// Between the cells, in words.
    offsets: Integers<'a>,
    codes: Integers<'a>,
    lengths: &'a [u8],
    spellings: &'a [u8],
}

impl<'a> Words<'a> {
    /// `None`, with nothing written, unless the cells are made of few enough distinct words.
    pub(super) fn encode(cells: &Plain, out: &mut Vec<u8>) -> Option<()> {
        let most = (cells.bytes.len() / MIN_WORD_BYTES).min(MAX_WORDS);
        let (mut interner, mut vocabulary) = (Interner::new(most / MIN_USES), Vocabulary::new());
        let (mut codes, mut offsets) = (Scratch::new(most), Scratch::new(cells.offsets.len()));
        let (slots, mut count, mut at) = (&mut *codes, 0, 0);
        for (offset, &end) in offsets.iter_mut().zip(&cells.offsets) {
            while at < end as usize {
                let (word, len) = next_word(&cells.bytes[at..], end as usize - at);
                *slots.get_mut(count)? =
                    interner.code(word, || vocabulary.push(word.to_bytes()))?;
                (count, at) = (count + 1, at + len);
            }
            *offset = count as i64;
        }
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
        Ok(Self { count, offsets, codes, lengths, spellings: input.0 })
    }

    pub(super) fn vocabulary(&self) -> Result<Vocabulary> {
        let mut spellings = Input(self.spellings);
        let word = |&len: &u8| {
            ensure(usize::from(len) <= Short::MAX_BYTES, "a word that is too long")?;
            let word = Short::new(Short::load(spellings.0), len.into());
            spellings.bytes(len.into()).map(|_| word.to_bytes())
        };
        self.lengths.iter().map(word).collect()
    }

    pub(super) fn read(&self, pick: &Pick, vocabulary: &[[u8; 16]]) -> Result<Views> {
        let (mut offsets, spans) = strings::locate_both(&self.offsets, self.count, pick)?;
        let mut codes = Pick { ranges: spans, indices: &[] }.integers(&self.codes)?;
        codes.truncate(codes.len() - 1);
        if pick.is_sparse() {
            let (codes, mut offsets) = strings::compact(&codes, &offsets, pick.indices)?;
            let bytes =
                spell(&codes[..offsets[pick.indices.len()] as usize], vocabulary, &mut offsets)?;
            Views::new(bytes, &offsets, 0..pick.indices.len() as u32)
        } else {
            let bytes = spell(&codes, vocabulary, &mut offsets)?;
            Views::new(bytes, &offsets, pick.indices.iter().copied())
        }
    }
}

/// The text of `codes`, with slack. Turns `offsets` from words into bytes.
fn spell(codes: &[i64], vocabulary: &[[u8; 16]], offsets: &mut [u32]) -> Result<Scratch<u8>> {
    let word = |code: i64| vocabulary.get(code as usize).ok_or(Malformed("an unknown word"));
    let mut starts = Scratch::<u32>::new(codes.len() + 1);
    let (starts, mut len) = (&mut *starts, 0);
    for (start, &code) in starts.iter_mut().zip(codes) {
        *start = len;
        len += u32::from(word(code)?[15]);
    }
    starts[codes.len()] = len;
    for offset in offsets {
        *offset = *starts.get(*offset as usize).ok_or(Malformed("values that overlap"))?;
    }
    // Each move is of a whole entry, whose padding the next overwrites.
    let mut bytes = Scratch::new(len as usize + 16);
    let text = &mut *bytes;
    for (&start, &code) in starts.iter().zip(codes) {
        text[start as usize..start as usize + 16].copy_from_slice(word(code)?);
    }
    Ok(bytes)
}
