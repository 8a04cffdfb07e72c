//! Why a value does not fit, convert or decode.

use std::fmt::Display;

use super::Type;

/// A value that cannot be had in the type that was asked for. Callers add the table, column or line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ValueError {
    /// The value lies outside the type's range.
    #[error("{value} is out of range for {to}")]
    Overflow {
        /// The value, as text.
        value: Box<str>,
        /// The type that is too small.
        to: Type,
    },
    /// Text or bytes are longer than the type allows.
    #[error("'{value}' is too long for {to}; shorten it or widen the column")]
    TooLong {
        /// The start of the value, as text.
        value: Box<str>,
        /// The type that is too short.
        to: Type,
    },
    /// Storing the value would drop digits.
    #[error("{value} has more digits than {to} keeps; round it or widen the column")]
    Inexact {
        /// The value, as text.
        value: Box<str>,
        /// The type that is too coarse.
        to: Type,
    },
    /// The value is of another kind than the column.
    #[error("expected {to}, found {found}")]
    WrongType {
        /// What was given, such as "text".
        found: &'static str,
        /// The type of the column.
        to: Type,
    },
    /// Text does not spell a value of the type.
    #[error("'{text}' is not a valid {}", to.name())]
    BadText {
        /// The start of the text.
        text: Box<str>,
        /// The type that it was read as.
        to: Type,
    },
    /// A well-formed date or time names a day or an hour that does not exist.
    #[error("{value} is not a date or time that exists")]
    NoSuchTime {
        /// The date or time, as text.
        value: Box<str>,
    },
    /// T-SQL has no conversion between the two types.
    #[error("{from} cannot be converted to {to}")]
    NoConversion {
        /// The type of the value.
        from: Type,
        /// The type that was asked for.
        to: Type,
    },
    /// Stored bytes are not a cell or a row.
    #[error("stored bytes are damaged: {detail}")]
    InvalidBytes {
        /// What is wrong with them.
        detail: &'static str,
    },
    /// A type has an impossible length, precision or scale.
    #[error("{ty} is not a valid type: {rule}")]
    InvalidType {
        /// The type.
        ty: Type,
        /// The rule that it breaks.
        rule: &'static str,
    },
    /// Text does not spell a type.
    #[error(
        "`{name}` is not a type; use a T-SQL type such as bigint, decimal(18,4), date or nvarchar(max)"
    )]
    UnknownType {
        /// The text.
        name: Box<str>,
    },
    /// No column type corresponds to an Arrow type.
    #[error(
        "the Arrow type {name} has no column type; convert it to a number, text, bytes, a date or a time"
    )]
    UnsupportedArrow {
        /// The Arrow type, as text.
        name: Box<str>,
    },
}

impl ValueError {
    /// `value` is out of range for `to`.
    #[cold]
    pub fn overflow(value: impl Display, to: Type) -> Self {
        Self::Overflow { value: excerpt(value), to }
    }

    /// `text` does not spell a value of `to`.
    #[cold]
    pub fn bad_text(text: &str, to: Type) -> Self {
        Self::BadText { text: excerpt(text), to }
    }

    /// `to` cannot hold all the digits of `value`.
    #[cold]
    pub fn inexact(value: impl Display, to: Type) -> Self {
        Self::Inexact { value: excerpt(value), to }
    }

    #[cold]
    pub(super) fn too_long(value: impl Display, to: Type) -> Self {
        Self::TooLong { value: excerpt(value), to }
    }

    #[cold]
    pub(super) fn no_such_time(value: impl Display) -> Self {
        Self::NoSuchTime { value: excerpt(value) }
    }

    #[cold]
    pub(super) fn damaged(detail: &'static str) -> Self {
        Self::InvalidBytes { detail }
    }
}

/// Enough of a value to recognize it by, on one line.
fn excerpt(value: impl Display) -> Box<str> {
    const MAX_CHARS: usize = 100;
    let mut short = String::new();
    for (position, character) in value.to_string().chars().enumerate() {
        if position == MAX_CHARS {
            short.push_str("...");
            break;
        } else if character.is_control() {
            short.extend(character.escape_default());
        } else {
            short.push(character);
        }
    }
    short.into()
}
