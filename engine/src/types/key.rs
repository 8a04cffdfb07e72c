//! Keys: cells rewritten so that their bytes sort as their values do.
//!
//! Invariants: no key is a prefix of another key of its type, so the keys of several columns can be joined; and two
//! keys are equal exactly when the collation calls their values equal. A key does not depend on the width of an
//! integer, the precision of a decimal or the length of a text type, so widening those leaves every index valid.

use super::cell::integer;
use super::collation::unpadded;
use super::folding::fold_char;
use super::{Collation, Kind, Type, Uuid};

impl Type {
    /// Appends the key of a cell of this type.
    #[inline]
    pub fn encode_key(self, collation: Collation, cell: &[u8], out: &mut Vec<u8>) {
        match self {
            Self::BigInt | Self::Int | Self::SmallInt => integer_key(integer(cell) as i64, out),
            _ => self.encode_other_key(collation, cell, out),
        }
    }

    fn encode_other_key(self, collation: Collation, cell: &[u8], out: &mut Vec<u8>) {
        match (self.kind(), collation) {
            (Kind::Text, Collation::Binary) if self.is_padded() => padded_text_key(cell, out),
            (Kind::Text, Collation::Binary | Collation::CaseSensitive) => {
                out.extend(collation.significant(cell, b' ').iter().copied().map(text_byte));
                out.push(0);
            }
            (Kind::Text, Collation::CaseInsensitive) => folded_text_key(unpadded(cell, b' '), out),
            (Kind::Binary, _) => binary_key(collation.significant(cell, 0), out),
            (Kind::Bit | Kind::Int, _) if cell.len() == 1 => {
                integer_key(integer(cell) as i64 & 0xFF, out)
            }
            (Kind::Float, _) => {
                // Read as a signed integer, a float's bits sort rightly once a negative's magnitude is inverted.
                let (bits, magnitude) = (
                    integer(cell) as i64,
                    if self == Self::Real { i32::MAX.into() } else { i64::MAX },
                );
                integer_key(if bits < 0 { bits ^ magnitude } else { bits }, out);
            }
            (Kind::DateTimeOffset, _) => wide_integer_key(integer(cell) >> 16, out),
            (Kind::Uuid, _) => {
                out.extend_from_slice(&Uuid::from_bytes(integer(cell).to_le_bytes()).sort_key())
            }
            _ => wide_integer_key(integer(cell), out),
        }
    }
}

/// A byte that gives sign and length, then the bytes that differ from the sign, most significant first.
#[inline]
fn integer_key(number: i64, out: &mut Vec<u8>) {
    let sign = number >> 63;
    let length = (71 - (number ^ sign).leading_zeros()) / 8;
    let mut key = [(0x80 + length as u8) ^ sign as u8; 9];
    key[1..].copy_from_slice(&number.wrapping_shl(64 - 8 * length).to_be_bytes());
    // A copy of constant size and a cut are faster than a copy of variable size.
    let end = out.len() + 1 + length as usize;
    out.extend_from_slice(&key);
    out.truncate(end);
}

/// The same encoding as [`integer_key`], for up to 16 bytes.
fn wide_integer_key(number: i128, out: &mut Vec<u8>) {
    if let Ok(narrow) = i64::try_from(number) {
        return integer_key(narrow, out);
    }
    let sign = number >> 127;
    let skipped = (number ^ sign).leading_zeros() as usize / 8;
    out.push((0x90 - skipped as u8) ^ sign as u8);
    out.extend_from_slice(&number.to_be_bytes()[skipped..]);
}

/// UTF-8 never uses the highest byte values, so adding one frees 0 to end the key, with no escapes.
#[inline]
fn text_byte(byte: u8) -> u8 {
    byte.saturating_add(1)
}

fn folded_text_key(cell: &[u8], out: &mut Vec<u8>) {
    if cell.is_ascii() {
        out.extend(cell.iter().map(|byte| text_byte(byte.to_ascii_lowercase())));
    } else {
        for character in String::from_utf8_lossy(cell).chars() {
            out.extend(fold_char(character).encode_utf8(&mut [0; 4]).bytes().map(text_byte));
        }
    }
    out.push(0);
}

/// Sorts as if the padding never ended: the end of the key stands for it, and an inner space goes below or above the
/// end as the next other byte is below or above a space.
fn padded_text_key(cell: &[u8], out: &mut Vec<u8>) {
    const END: u8 = b' ' + 1;
    let start = out.len();
    out.extend_from_slice(unpadded(cell, b' '));
    let mut space = END;
    for byte in out[start..].iter_mut().rev() {
        match *byte {
            b' ' => *byte = space,
            ..b' ' => space = END - 1,
            _ => (*byte, space) = (byte.saturating_add(2), END + 1),
        }
    }
    out.push(END);
}

/// A zero byte is written as `00 FF`, and `00 00` ends the key.
fn binary_key(cell: &[u8], out: &mut Vec<u8>) {
    for run in cell.split_inclusive(|&byte| byte == 0) {
        out.extend_from_slice(run);
        if run.ends_with(&[0]) {
            out.push(0xFF);
        }
    }
    out.extend_from_slice(&[0, 0]);
}
