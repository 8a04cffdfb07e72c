//! A column's non-NULL cells: choosing their encoding, and reading any of them back.

use std::ops::Range;
use std::sync::OnceLock;

use rowtide_engine::types::Storage;

use super::dictionary::Dictionary;
use super::heap;
use super::scratch::gather;
use super::strings::Strings;
use super::uuid::{UuidTexts, Uuids};
use super::words::{Vocabulary, Words};
use super::{Cells, Effort, Input, Integers, Malformed, Output, Plain, Result, Scratch, ensure};

const FIXED: u8 = 0;
const PACKED: u8 = 1;
const SPLIT: u8 = 2;
const STRINGS: u8 = 3;
const UUIDS: u8 = 4;
const DICTIONARY: u8 = 5;
const WORDS: u8 = 6;

/// The bits a value that a dictionary must save on packed numbers to be worth its extra look-up.
const DICTIONARY_GAIN_BITS: usize = 6;
/// A dictionary is decoded whole by every query, so its text is compressed only if it takes more
/// than this for each cell of the column.
const PLAIN_ENTRY_BYTES: usize = 4;
/// Words decode several times faster than zstd, and are chosen unless this much larger.
const WORDS_HANDICAP: f64 = 1.25;

/// A column of a block takes no more than this, apart from the cells of one huge update.
const MAX_EXPANDED_BYTES: usize = 2 * crate::block::MAX_PLAIN_BYTES;

/// The cells to read: decode two ranges, lay them end to end, and choose among them by index.
pub(crate) struct Pick<'a> {
    /// A block's new values and its old ones lie apart.
    pub(crate) ranges: [Range<usize>; 2],
    /// An index past the decoded cells stands for a NULL, and gives some valid cell.
    pub(crate) indices: &'a [u32],
}

impl Pick<'_> {
    pub(crate) fn decoded(&self) -> usize {
        self.ranges[0].len() + self.ranges[1].len()
    }

    /// Whether most of what the ranges hold is not wanted.
    pub(super) fn is_sparse(&self) -> bool {
        self.indices.len() < self.decoded() / 2
    }

    /// The chosen ranges of `integers`, and a zero.
    fn integers(&self, integers: &Integers) -> Result<Scratch<i64>> {
        let [new, old] = &self.ranges;
        let mut values = Scratch::new(self.decoded() + 1);
        integers.read_into(new.start, &mut values[..new.len()])?;
        integers.read_into(old.start, &mut values[new.len()..self.decoded()])?;
        values[self.decoded()] = 0;
        Ok(values)
    }
}

/// A dictionary's decoded entries, kept from one read of a column to the next.
#[derive(Default)]
pub(crate) struct Entries {
    cells: OnceLock<Result<Cells>>,
    words: OnceLock<Result<Vocabulary>>,
}

/// Encoded cells.
pub(crate) struct Values<'a> {
    len: usize,
    form: Form<'a>,
}

enum Form<'a> {
    Fixed {
        width: usize,
        bytes: &'a [u8],
    },
    /// Cells of up to 8 bytes as signed integers.
    Packed {
        width: usize,
        integers: Integers<'a>,
    },
    /// Cells of 16 bytes. `high` is XORed with the sign of `low`, so it is zero for most decimals.
    Split {
        low: Integers<'a>,
        high: Integers<'a>,
    },
    Strings(Strings<'a>),
    Uuids(Uuids<'a>),
    Words(Words<'a>),
    Dictionary {
        entries: Box<Values<'a>>,
        codes: Integers<'a>,
    },
}

impl<'a> Values<'a> {
    pub(crate) fn encode(cells: &Plain, effort: Effort, out: &mut Vec<u8>) {
        let start = out.len();
        match (effort, cells.storage) {
            (Effort::Plain | Effort::Pack, _) => encode_each(cells, effort, out),
            (Effort::Compress, Storage::Variable) => {
                match Dictionary::build(cells, cells.len() / 2) {
                    Some(dictionary) => encode_dictionary(&dictionary, out),
                    None => encode_each(cells, effort, out),
                }
            }
            (Effort::Compress, Storage::Fixed(_)) => {
                encode_each(cells, effort, out);
                let end = out.len();
                let bits = (end - start) * 8 / cells.len().max(1);
                let code_bits = bits.saturating_sub(DICTIONARY_GAIN_BITS).min(16);
                if let Some(dictionary) =
                    Dictionary::build(cells, (cells.len() / 8).min(1 << code_bits))
                {
                    encode_dictionary(&dictionary, out);
                    let larger =
                        if out.len() - end < end - start { start..end } else { end..out.len() };
                    out.drain(larger);
                }
            }
        }
    }

    /// Reads the encoding of `len` cells.
    pub(crate) fn parse(bytes: &'a [u8], storage: Storage, len: usize) -> Result<Self> {
        let mut input = Input(bytes);
        let form = match (input.byte()?, storage) {
            (FIXED, Storage::Fixed(width)) => {
                Form::Fixed { width, bytes: input.bytes(len * width)? }
            }
            (PACKED, Storage::Fixed(width @ ..=8)) => {
                Form::Packed { width, integers: Integers::parse(input.0, len)? }
            }
            (SPLIT, Storage::Fixed(16)) => {
                let low = Integers::parse(input.section()?, len)?;
                Form::Split { low, high: Integers::parse(input.0, len)? }
            }
            (STRINGS, Storage::Variable) => Form::Strings(Strings::parse(input, len)?),
            (UUIDS, Storage::Variable) => Form::Uuids(Uuids::parse(input, len)?),
            (WORDS, Storage::Variable) => Form::Words(Words::parse(input, len)?),
            (DICTIONARY, _) => {
                let count = input.size()?;
                let codes = Integers::parse(input.section()?, len)?;
                let is_flat = input.0.first() != Some(&DICTIONARY);
                ensure(count <= len && is_flat, "a dictionary larger than its column")?;
                Form::Dictionary { entries: Box::new(Self::parse(input.0, storage, count)?), codes }
            }
            _ => return Err(Malformed("an encoding that does not suit its column")),
        };
        Ok(Self { len, form })
    }

    /// The cells that `pick` chooses. `known` must not have served another column.
    pub(crate) fn read(&self, pick: &Pick, known: &Entries) -> Result<Cells> {
        let is_inside = |range: &Range<usize>| range.start <= range.end && range.end <= self.len;
        ensure(pick.ranges.iter().all(is_inside), "too few values")?;
        let indices = pick.indices;
        match &self.form {
            &Form::Fixed { width, bytes } => {
                let [new, old] =
                    pick.ranges.clone().map(|at| &bytes[at.start * width..at.end * width]);
                let mut cells = Scratch::new(new.len() + old.len() + width);
                cells[..new.len()].copy_from_slice(new);
                cells[new.len()..][..old.len()].copy_from_slice(old);
                cells[new.len() + old.len()..].fill(0_u8);
                Ok(Cells::of_width(width, cells.into_buffer()).take(indices))
            }
            Form::Packed { width, integers } => {
                let values = pick.integers(integers)?;
                Ok(match width {
                    1 => Cells::fixed(gather(&values, indices, |value| value as i8)),
                    2 => Cells::fixed(gather(&values, indices, |value| value as i16)),
                    4 => Cells::fixed(gather(&values, indices, |value| value as i32)),
                    _ => Cells::fixed(gather(&values, indices, |value| value)),
                })
            }
            Form::Split { low, high } => {
                let mut cells = gather(&pick.integers(low)?, indices, i128::from);
                if !high.is_zero() {
                    let highs = gather(&pick.integers(high)?, indices, |high| high);
                    for (cell, &high) in cells.iter_mut().zip(highs.iter()) {
                        *cell ^= i128::from(high) << 64;
                    }
                }
                Ok(Cells::fixed(cells))
            }
            Form::Strings(strings) => strings.read(pick).map(Cells::variable),
            Form::Uuids(uuids) => uuids.read(pick).map(Cells::variable),
            Form::Words(words) => {
                let vocabulary = known.words.get_or_init(|| words.vocabulary());
                words.read(pick, vocabulary.as_ref().map_err(|&error| error)?).map(Cells::variable)
            }
            Form::Dictionary { entries, codes } => {
                let decoded = known.cells.get_or_init(|| entries.read_range(0..entries.len, 1));
                let mut codes = pick.integers(codes)?;
                let count = entries.len as i64;
                // Negative unless every code lies in `0..count`.
                let fit = |all, &code: &i64| all | code | (count - 1).wrapping_sub(code);
                let all = codes[..pick.decoded()].iter().fold(0, fit);
                ensure(all >= 0, "a code beyond its dictionary")?;
                codes[pick.decoded()] = count;
                Ok(decoded.as_ref().map_err(|&error| error)?.take(&gather(
                    &codes,
                    indices,
                    |code| code as u32,
                )))
            }
        }
    }

    /// The cells in `range` as UUIDs, if they are all the text of one in the same letter case.
    pub(crate) fn read_uuids(&self, range: Range<usize>) -> Result<Option<UuidTexts>> {
        match &self.form {
            Form::Uuids(uuids) => Ok(uuids.numbers(range)),
            _ => Ok(UuidTexts::parse(&self.read_range(range, 0)?)),
        }
    }

    /// The cells in `range`, and then `nulls` stand-ins for NULL.
    fn read_range(&self, range: Range<usize>, nulls: usize) -> Result<Cells> {
        let indices = Scratch::collect(0..(range.len() + nulls) as u32);
        self.read(&Pick { ranges: [range, 0..0], indices: &indices }, &Entries::default())
    }

    /// Adds the cells in `range` to `out`, which has their storage.
    pub(crate) fn copy_to(&self, range: Range<usize>, out: &mut Plain) -> Result<()> {
        ensure(range.start <= range.end && range.end <= self.len, "too few values")?;
        match &self.form {
            Form::Fixed { width, bytes } => {
                out.bytes.extend_from_slice(&bytes[range.start * width..range.end * width]);
            }
            Form::Strings(strings) => strings.copy_to(range, out)?,
            _ => {
                let cells = self.read_range(range, 0)?;
                let lengths = || cells.iter().flatten().map(<[u8]>::len);
                let one_update = 2 * lengths().max().unwrap_or(0);
                ensure(
                    lengths().sum::<usize>() <= MAX_EXPANDED_BYTES + one_update,
                    "a dictionary that expands beyond any block",
                )?;
                cells.iter().flatten().for_each(|cell| out.push(cell));
            }
        }
        Ok(())
    }
}

fn encode_dictionary(dictionary: &Dictionary, out: &mut Vec<u8>) {
    out.push(DICTIONARY);
    out.put_size(dictionary.entries.len());
    out.put_section(|out| Integers::encode(&dictionary.codes, Effort::Compress, out));
    let is_slight = dictionary.entries.bytes.len() <= PLAIN_ENTRY_BYTES * dictionary.codes.len();
    encode_each(&dictionary.entries, if is_slight { Effort::Pack } else { Effort::Compress }, out);
}

/// Writes the cells in a form that does not look for repeats.
fn encode_each(cells: &Plain, effort: Effort, out: &mut Vec<u8>) {
    let start = out.len();
    if effort != Effort::Plain {
        let is_smaller = match cells.storage {
            Storage::Fixed(width) => {
                encode_numbers(&cells.bytes, width, out);
                out.len() - start < cells.bytes.len()
            }
            Storage::Variable => {
                out.push(UUIDS);
                Uuids::encode(cells, out).is_some()
                    || effort == Effort::Compress && {
                        out.truncate(start);
                        encode_words(cells, out)
                    }
            }
        };
        if is_smaller {
            return;
        }
        out.truncate(start);
    }
    if cells.storage == Storage::Variable {
        out.push(STRINGS);
        Strings::encode(cells, effort, out);
    } else {
        out.push(FIXED);
        out.extend_from_slice(&cells.bytes);
    }
}

/// Whether what it wrote is worth keeping.
fn encode_words(cells: &Plain, out: &mut Vec<u8>) -> bool {
    let start = out.len();
    out.push(WORDS);
    Words::encode(cells, out).is_some() && {
        // The alternative spends about a byte on each cell's offset.
        let ratio = (heap::zstd_ratio(&cells.bytes) * WORDS_HANDICAP).min(1.0);
        out.len() - start < (cells.bytes.len() as f64 * ratio) as usize + cells.len()
    }
}

fn encode_numbers(bytes: &[u8], width: usize, out: &mut Vec<u8>) {
    fn pack<const N: usize>(bytes: &[u8], out: &mut Vec<u8>, value: impl Fn([u8; N]) -> i64) {
        let values = Scratch::collect(bytes.as_chunks().0.iter().map(|&cell| value(cell)));
        Integers::encode(&values, Effort::Compress, out);
    }
    out.push(if width == 16 { SPLIT } else { PACKED });
    match width {
        1 => pack(bytes, out, |cell| i8::from_le_bytes(cell).into()),
        2 => pack(bytes, out, |cell| i16::from_le_bytes(cell).into()),
        4 => pack(bytes, out, |cell| i32::from_le_bytes(cell).into()),
        8 => pack(bytes, out, i64::from_le_bytes),
        _ => {
            out.put_section(|out| pack(bytes, out, |cell| i128::from_le_bytes(cell) as i64));
            pack(bytes, out, |cell| {
                let value = i128::from_le_bytes(cell);
                ((value ^ i128::from(value as i64)) >> 64) as i64
            });
        }
    }
}
