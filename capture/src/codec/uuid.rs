//! UUIDs kept as text, stored as their 16 bytes.
//!
//! They are common as keys, and being random they defeat dictionaries and cost general compressors
//! a quarter more than this.

use std::ops::Range;

use super::views::{SLACK_BYTES, Views};
use super::{Cells, Input, Malformed, Pick, Plain, Result, Scratch};

const TEXT_BYTES: usize = 36;
const HYPHENS: [usize; 4] = [8, 13, 18, 23];
/// Where each byte's two digits stand.
const DIGITS: [usize; 16] = [0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34];
const NOT_A_DIGIT: u8 = 0xFF;

/// How a UUID's digits from `a` to `f` are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LetterCase {
    /// As `abcdef`.
    Lower,
    /// As `ABCDEF`.
    Upper,
}

impl LetterCase {
    /// By their stored codes.
    const ALL: [Self; 2] = [Self::Lower, Self::Upper];

    fn alphabet(self) -> &'static Alphabet {
        &ALPHABETS[self as usize]
    }
}

/// Cells that are all hyphenated UUIDs in one letter case. Two are equal just if their numbers are.
pub struct UuidTexts {
    /// Of every cell.
    pub case: LetterCase,
    /// Each cell's 16 bytes.
    pub numbers: Scratch<u128>,
}

impl UuidTexts {
    pub(super) fn parse(cells: &Cells) -> Option<Self> {
        LetterCase::ALL.into_iter().find_map(|case| {
            let mut numbers = Scratch::new(cells.iter().len());
            for (number, cell) in numbers.iter_mut().zip(cells.iter()) {
                *number = u128::from_le_bytes(case.alphabet().parse(cell?)?);
            }
            Some(Self { case, numbers })
        })
    }
}

/// The digits of one letter case.
struct Alphabet {
    /// The digit for ten.
    ten: u8,
    /// By character.
    values: [u8; 256],
}

static ALPHABETS: [Alphabet; 2] =
    [Alphabet::new(b"0123456789abcdef"), Alphabet::new(b"0123456789ABCDEF")];

impl Alphabet {
    const fn new(digits: &[u8; 16]) -> Self {
        let (mut alphabet, mut value) = (Self { ten: digits[10], values: [NOT_A_DIGIT; 256] }, 0);
        while value < 16 {
            alphabet.values[digits[value] as usize] = value as u8;
            value += 1;
        }
        alphabet
    }

    #[inline]
    fn parse(&self, cell: &[u8]) -> Option<[u8; 16]> {
        let text: &[u8; TEXT_BYTES] = cell.try_into().ok()?;
        let (mut bytes, mut seen) = ([0; 16], 0);
        for (byte, at) in bytes.iter_mut().zip(DIGITS) {
            let high = self.values[usize::from(text[at])];
            let low = self.values[usize::from(text[at + 1])];
            seen |= high | low;
            *byte = high << 4 | low;
        }
        (seen != NOT_A_DIGIT && HYPHENS.iter().all(|&at| text[at] == b'-')).then_some(bytes)
    }

    /// The eight digits of four bytes, all worked out in one word.
    #[inline(always)]
    fn digits(&self, bytes: [u8; 4]) -> [u8; 8] {
        const ONES: u64 = u64::from_le_bytes([1; 8]);
        let word = u64::from(u32::from_le_bytes(bytes));
        let word = (word | word << 16) & 0x0000_FFFF_0000_FFFF;
        let word = (word | word << 8) & 0x00FF_00FF_00FF_00FF;
        let nibbles = (word >> 4 | word << 8) & (0xF * ONES);
        let is_letter = (nibbles + 6 * ONES) >> 4 & ONES;
        (nibbles + u64::from(b'0') * ONES + is_letter * u64::from(self.ten - b'0' - 10))
            .to_le_bytes()
    }

    #[inline(always)]
    fn format(&self, bytes: &[u8; 16], text: &mut [u8; TEXT_BYTES]) {
        let [first, second, third, fourth] = bytes.as_chunks().0 else { return };
        let (second, third) = (self.digits(*second), self.digits(*third));
        text[..8].copy_from_slice(&self.digits(*first));
        text[9..13].copy_from_slice(&second[..4]);
        text[14..18].copy_from_slice(&second[4..]);
        text[19..23].copy_from_slice(&third[..4]);
        text[24..28].copy_from_slice(&third[4..]);
        text[28..].copy_from_slice(&self.digits(*fourth));
        HYPHENS.iter().for_each(|&at| text[at] = b'-');
    }
}

/// Encoded UUIDs.
pub(crate) struct Uuids<'a> {
    case: LetterCase,
    values: &'a [[u8; 16]],
}

impl<'a> Uuids<'a> {
    /// `None`, with some bytes written, unless every cell is a UUID in the same letter case.
    pub(super) fn encode(cells: &Plain, out: &mut Vec<u8>) -> Option<()> {
        let start = out.len();
        LetterCase::ALL.into_iter().find_map(|case| {
            out.truncate(start);
            out.push(case as u8);
            cells
                .cells()
                .try_for_each(|cell| case.alphabet().parse(cell).map(|bytes| out.extend(bytes)))
        })
    }

    pub(super) fn parse(mut input: Input<'a>, len: usize) -> Result<Self> {
        let case = LetterCase::ALL.get(usize::from(input.byte()?));
        let case = *case.ok_or(Malformed("UUIDs in an unknown letter case"))?;
        Ok(Self { case, values: input.records(len)? })
    }

    /// Those in `range`, without making their text.
    pub(super) fn numbers(&self, range: Range<usize>) -> Option<UuidTexts> {
        let numbers = self.values.get(range)?.iter().map(|&bytes| u128::from_le_bytes(bytes));
        Some(UuidTexts { case: self.case, numbers: Scratch::collect(numbers) })
    }

    pub(super) fn read(&self, pick: &Pick) -> Result<Views> {
        let [new, old] = pick.ranges.clone().map(|range| &self.values[range]);
        if pick.indices.len() < pick.decoded() {
            let value = |index: usize| new.get(index).or_else(|| old.get(index - new.len()));
            let chosen =
                pick.indices.iter().map(|&index| value(index as usize).unwrap_or(&[0; 16]));
            self.format(pick.indices.len(), chosen)
        } else {
            // Any valid cell will do for NULL.
            let all = new.iter().chain(old).chain([&[0; 16]]);
            Ok(self.format(pick.decoded() + 1, all)?.take(pick.indices))
        }
    }

    fn format<'v>(
        &self,
        count: usize,
        values: impl Iterator<Item = &'v [u8; 16]>,
    ) -> Result<Views> {
        let mut bytes = Scratch::new(count * TEXT_BYTES + SLACK_BYTES);
        let alphabet = self.case.alphabet();
        for (text, value) in bytes.as_chunks_mut().0.iter_mut().zip(values) {
            alphabet.format(value, text);
        }
        let offsets = (0..count + 1).map(|index| (index * TEXT_BYTES) as u32);
        Views::new(bytes, &Scratch::collect(offsets))
    }
}
