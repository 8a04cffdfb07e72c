//! Log sequence numbers: the one order of everything that happens in a store.

use std::fmt;
use std::str::FromStr;

use rkyv::{Archive, Deserialize, Serialize};

use crate::types::DateTime;

/// A place in the store's history. A commit takes one number for each of its row operations and
/// then one for itself. A durable number is never reused, so a reader can keep one to resume from.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Archive,
    Serialize,
    Deserialize,
)]
pub struct Lsn(u64);

impl Lsn {
    /// The place before the first commit.
    pub const ZERO: Self = Self(0);
    /// A place after every commit.
    pub const MAX: Self = Self(u64::MAX);

    /// The LSN with this number.
    pub const fn new(number: u64) -> Self {
        Self(number)
    }

    /// This LSN's number.
    pub const fn get(self) -> u64 {
        self.0
    }

    /// The LSN just above this one.
    #[must_use]
    pub const fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    /// The LSN just below this one.
    #[must_use]
    pub const fn previous(self) -> Self {
        Self(self.0.saturating_sub(1))
    }

    /// The `binary(10)` form, which sorts as the number does.
    #[inline]
    pub const fn to_bytes(self) -> [u8; 10] {
        let [a, b, c, d, e, f, g, h] = self.0.to_be_bytes();
        [0, 0, a, b, c, d, e, f, g, h]
    }

    /// Reads the `binary(10)` form; `None` if it lies beyond any LSN that a store can reach.
    pub const fn from_bytes(bytes: [u8; 10]) -> Option<Self> {
        match bytes {
            [0, 0, number @ ..] => Some(Self(u64::from_be_bytes(number))),
            _ => None,
        }
    }
}

impl fmt::Display for Lsn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "0x{:020X}", self.0)
    }
}

/// Text that does not spell an LSN.
#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not an LSN; write 0x and up to 20 hex digits, as in 0x0000000000000000002A")]
pub struct ParseLsnError(String);

impl FromStr for Lsn {
    type Err = ParseLsnError;

    fn from_str(text: &str) -> Result<Self, ParseLsnError> {
        (text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")))
            .filter(|digits| digits.len() <= 20 && !digits.starts_with('+'))
            .and_then(|digits| u64::from_str_radix(digits, 16).ok())
            .map(Self)
            .ok_or_else(|| ParseLsnError(text.to_owned()))
    }
}

/// When a commit happened, in both orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub struct Stamp {
    /// The commit's LSN.
    pub lsn: Lsn,
    /// The commit's time in UTC, never earlier than that of the commit before it.
    pub time: DateTime,
}

impl Stamp {
    /// The stamp of whatever the current transaction has made and not yet committed.
    pub const PENDING: Self = Self { lsn: Lsn::MAX, time: DateTime::MAX };
}
