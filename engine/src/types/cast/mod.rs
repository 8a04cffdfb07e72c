//! T-SQL's conversions between types, in the default style and under `us_english`.
//!
//! Invariant: what a cast returns is a value of the target type as it stands, so storing it changes nothing more.

mod binary;
mod number;
mod string;
mod time;

pub use time::cast_text_to_time;

use super::{Kind, Type, Uuid, Value, ValueError};

/// What becomes of text or bytes that are too long for their new type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truncation {
    /// An error, unless only padding is lost: the rule for a column.
    Refuse,
    /// The end is dropped: the rule for `CAST`.
    Cut,
}

impl Type {
    /// Whether T-SQL can convert values of this type to `to`, explicitly if not implicitly.
    pub fn can_cast(self, to: Self) -> bool {
        use Kind::{Binary, Bit, Date, DateTime, DateTimeOffset, Decimal, Float, Int, Text, Time};
        let counts_days = |ty| matches!(ty, Self::DateTime | Self::SmallDateTime);
        let legacy_text = |ty| matches!(ty, Self::LegacyText | Self::LegacyNText);
        match (self.kind(), to.kind()) {
            (from, to) if from == to => true,
            _ if legacy_text(self) || legacy_text(to) || self == Self::Image => false,
            (from, _) if to == Self::Image => from == Text && !self.is_national(),
            (from, to_kind) if self == Self::Xml || to == Self::Xml => {
                from == Binary || to_kind == Binary
            }
            (Binary, Float) => false,
            (Text | Binary, _) | (_, Text | Binary) => true,
            (Bit | Int | Float | Decimal, Bit | Int | Float | Decimal) => true,
            (Bit | Int | Float | Decimal, _) => counts_days(to),
            (_, Bit | Int | Float | Decimal) => counts_days(self),
            (Date, Time) | (Time, Date) => false,
            (Date | Time | DateTime | DateTimeOffset, Date | Time | DateTime | DateTimeOffset) => {
                true
            }
            _ => false,
        }
    }
}

/// Converts a value of type `from` to type `to`. NULL stays NULL.
pub fn cast<'a>(
    value: Value<'a>,
    from: Type,
    to: Type,
    overflow: Truncation,
) -> Result<Value<'a>, ValueError> {
    if value.is_null() {
        return Ok(value);
    }
    let refused = || ValueError::NoConversion { from, to };
    if !from.can_cast(to) {
        return Err(refused());
    }
    let converted = match (to.kind(), value) {
        (Kind::Text, value) => Some(string::to_text(value, from, to, overflow)?),
        (Kind::Binary, value) => Some(binary::to_binary(value, from, to, overflow)?),
        (_, Value::Binary(bytes)) => Some(binary::from_binary(&bytes, to)?),
        (Kind::Bit | Kind::Int | Kind::Float | Kind::Decimal, value) => {
            number::to_number(&value, from, to)?
        }
        (Kind::Uuid, Value::Text(text)) => {
            // Whatever follows the 36th character is ignored.
            let length = if text.starts_with('{') { 38 } else { 36 };
            Some(text.get(..length).unwrap_or(&text).parse::<Uuid>()?.into())
        }
        (Kind::Uuid, value) => matches!(value, Value::Uuid(_)).then_some(value),
        (_, value) => time::to_time(&value, from, to)?,
    };
    converted.ok_or_else(refused)
}
