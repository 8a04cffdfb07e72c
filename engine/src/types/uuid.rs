//! `uniqueidentifier` values.

use std::cmp::Ordering;
use std::str::FromStr;

use super::{Type, ValueError};

/// A 128-bit identifier. It sorts as SQL Server sorts it, by its last group first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Uuid([u8; 16]);

impl Uuid {
    /// The identifier with these bytes, in the order in which its text shows them.
    #[inline]
    pub const fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }

    /// The bytes, in the order in which the text shows them.
    #[inline]
    pub const fn to_bytes(self) -> [u8; 16] {
        self.0
    }

    /// The identifier with these bytes in SQL Server's layout, whose first three groups are little-endian.
    pub fn from_sql_bytes(bytes: [u8; 16]) -> Self {
        Self(Self(bytes).to_sql_bytes())
    }

    /// The bytes in SQL Server's layout.
    pub fn to_sql_bytes(self) -> [u8; 16] {
        [3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15].map(|position| self.0[position])
    }

    /// The bytes from the most significant to the least.
    #[inline]
    pub(super) fn sort_key(self) -> [u8; 16] {
        [10, 11, 12, 13, 14, 15, 8, 9, 7, 6, 5, 4, 3, 2, 1, 0].map(|position| self.0[position])
    }
}

impl Ord for Uuid {
    fn cmp(&self, other: &Self) -> Ordering {
        self.sort_key().cmp(&other.sort_key())
    }
}

impl PartialOrd for Uuid {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl FromStr for Uuid {
    type Err = ValueError;

    /// Reads 8-4-4-4-12 hexadecimal digits, with or without braces.
    fn from_str(text: &str) -> Result<Self, ValueError> {
        let bare = text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(text);
        let add = |bits: u128, (position, byte): (usize, u8)| match position {
            8 | 13 | 18 | 23 => (byte == b'-').then_some(bits),
            _ => Some(bits << 4 | u128::from(char::from(byte).to_digit(16)?)),
        };
        let bits = (bare.len() == 36).then(|| bare.bytes().enumerate().try_fold(0, add)).flatten();
        bits.map(|bits| Self(bits.to_be_bytes()))
            .ok_or_else(|| ValueError::bad_text(text, Type::Uuid))
    }
}
