//! Cells: the stored bytes of single values.
//!
//! Invariant: within a type, identical values have identical cells, so a change can be found by comparing bytes.
//!
//! | Type | Cell |
//! |---|---|
//! | bit, integers | the number, little-endian like all that follow |
//! | real, float | the bits; never NaN, infinite or -0 |
//! | decimal, money | the mantissa at the type's scale |
//! | date | days since 1970 |
//! | time | microseconds since midnight; nanoseconds for `time(7)` |
//! | smalldatetime, datetime, datetime2 | microseconds since 1970; ticks for `datetime2(7)` |
//! | datetimeoffset | UTC ticks since 1970 × 65536, plus the offset in minutes as 16 bits |
//! | text, binary, rowversion, uniqueidentifier | the bytes; UTF-8 for text |

use std::borrow::Cow;

use super::{
    Date, DateTime, DateTimeOffset, Decimal, Kind, Storage, Time, Type, Uuid, Value, ValueError,
};

const NANOSECONDS_PER_TICK: i64 = 100;

impl Type {
    /// Appends the cell of a value that is not NULL. On an error it appends nothing.
    ///
    /// A value is widened or padded to the type, and floats and times are rounded to its precision. Anything else
    /// that would lose information is refused, and so is a value of another kind.
    #[inline]
    pub fn encode(self, value: &Value<'_>, out: &mut Vec<u8>) -> Result<(), ValueError> {
        match self.storage() {
            Storage::Fixed(width) => {
                let end = out.len() + width;
                out.extend_from_slice(&self.fixed_cell(value)?.to_le_bytes());
                out.truncate(end);
                Ok(())
            }
            Storage::Variable => self.encode_variable(value, out),
        }
    }

    /// The value that a cell holds.
    #[inline]
    pub fn decode(self, cell: &[u8]) -> Result<Value<'_>, ValueError> {
        match self.storage() {
            Storage::Fixed(width) if width != cell.len() => {
                Err(ValueError::damaged("a cell has the wrong width"))
            }
            Storage::Fixed(_) if self != Self::RowVersion => self
                .fixed_value(integer(cell))
                .ok_or_else(|| ValueError::damaged("a cell is out of its type's range")),
            _ if self.kind() == Kind::Binary => Ok(Value::Binary(Cow::Borrowed(cell))),
            _ => str::from_utf8(cell)
                .map(Value::from)
                .map_err(|_| ValueError::damaged("text is not UTF-8")),
        }
    }

    /// [`decode`](Self::decode) into `place`, since moving a value that has just been written stalls
    /// the processor. The cell must have this type's width.
    #[inline]
    pub fn decode_in_place<'a>(
        self,
        cell: &'a [u8],
        place: &mut Value<'a>,
    ) -> Result<(), ValueError> {
        match self {
            Self::BigInt | Self::Int | Self::SmallInt => *place = Value::Int(integer(cell) as i64),
            _ if self.kind() == Kind::Text => *place = text(cell)?.into(),
            _ => *place = self.decode(cell)?,
        }
        Ok(())
    }

    /// [`decode_in_place`](Self::decode_in_place) for an owned value, whose memory is used again.
    #[inline]
    pub(super) fn decode_into(
        self,
        cell: &[u8],
        place: &mut Value<'static>,
    ) -> Result<(), ValueError> {
        match (self, &mut *place) {
            (Self::BigInt | Self::Int | Self::SmallInt, Value::Int(number)) => {
                *number = integer(cell) as i64;
            }
            (Self::Decimal { scale, .. }, Value::Decimal(number)) => {
                *number = Decimal::new(integer(cell), scale);
            }
            (_, Value::Text(Cow::Owned(old))) if self.kind() == Kind::Text => {
                text(cell)?.clone_into(old);
            }
            _ => *place = self.decode(cell)?.into_owned(),
        }
        Ok(())
    }

    /// The cell of a fixed-width type, in the low bytes of an integer.
    #[inline(always)]
    pub(super) fn fixed_cell(self, value: &Value<'_>) -> Result<i128, ValueError> {
        match (self, value) {
            (Self::BigInt, &Value::Int(number)) => Ok(number.into()),
            (Self::Int, &Value::Int(number)) if i32::try_from(number).is_ok() => Ok(number.into()),
            (Self::Bit, &Value::Bit(bit)) => Ok(bit.into()),
            (Self::Date, Value::Date(date)) => Ok(date.days().into()),
            (Self::Decimal { precision, scale }, Value::Decimal(number))
                if number.scale == scale && number.fits(precision) =>
            {
                Ok(number.mantissa)
            }
            (Self::DateTime2(6), Value::DateTime(moment))
                if moment.ticks() % Time::TICKS_PER_MICROSECOND == 0 =>
            {
                Ok((moment.ticks() / Time::TICKS_PER_MICROSECOND).into())
            }
            _ => self.converted_cell(value),
        }
    }

    fn converted_cell(self, value: &Value<'_>) -> Result<i128, ValueError> {
        Ok(match (self.kind(), value) {
            (Kind::Bit | Kind::Int | Kind::Decimal, &Value::Int(number)) => {
                self.exact_cell(number.into())?
            }
            (Kind::Int | Kind::Decimal, &Value::Decimal(number)) => self.exact_cell(number)?,
            (Kind::Decimal, &Value::Float(number)) => match Decimal::from_f64(number) {
                Some(number) => self.exact_cell(number)?,
                None if number.abs() < 1.0 => return Err(ValueError::inexact(value, self)),
                None => return Err(ValueError::overflow(value, self)),
            },
            (Kind::Float, &Value::Float(number)) => self.float_cell(number)?,
            (Kind::Float, &Value::Decimal(number)) => self.float_cell(number.to_f64())?,
            (Kind::Float, &Value::Int(number)) => {
                let rounded = self.round_float(number as f64)?;
                if rounded as i128 != i128::from(number) {
                    return Err(ValueError::inexact(number, self));
                }
                self.float_cell(rounded)?
            }
            (Kind::Time, Value::Time(time)) => match self.scale() {
                Time::MAX_DIGITS => time.ticks() * NANOSECONDS_PER_TICK,
                digits => time.round(digits).ticks() / Time::TICKS_PER_MICROSECOND,
            }
            .into(),
            (Kind::DateTime, _)
                if let Some(moment) = value.to_instant().filter(|at| at.offset_minutes() == 0) =>
            {
                let ticks = moment.utc().round_for(self)?.ticks();
                (if self.scale() == Time::MAX_DIGITS {
                    ticks
                } else {
                    ticks / Time::TICKS_PER_MICROSECOND
                })
                .into()
            }
            (Kind::DateTimeOffset, _) if let Some(moment) = value.to_instant() => {
                let moment = moment.round(self.scale());
                i128::from(moment.utc().ticks()) << 16
                    | i128::from(moment.offset_minutes().cast_unsigned())
            }
            (Kind::Uuid, Value::Uuid(id)) => i128::from_le_bytes(id.to_bytes()),
            (Kind::Binary, Value::Binary(bytes)) => {
                let mut padded = [0; 16];
                self.padding(bytes.len(), value)?;
                padded[..bytes.len()].copy_from_slice(bytes);
                i128::from_le_bytes(padded)
            }
            _ => return Err(self.wrong_type(value)),
        })
    }

    fn exact_cell(self, number: Decimal) -> Result<i128, ValueError> {
        match number.rescale(self.scale()) {
            Some(scaled) if scaled.scale < number.scale && scaled != number => {
                Err(ValueError::inexact(number, self))
            }
            Some(scaled) if self.holds(scaled.mantissa) => Ok(scaled.mantissa),
            _ => Err(ValueError::overflow(number, self)),
        }
    }

    /// Whether an exact number type has room for this mantissa.
    #[inline]
    pub(super) fn holds(self, mantissa: i128) -> bool {
        match self {
            Self::Bit => matches!(mantissa, 0 | 1),
            Self::TinyInt => u8::try_from(mantissa).is_ok(),
            Self::SmallInt => i16::try_from(mantissa).is_ok(),
            Self::Int | Self::SmallMoney => i32::try_from(mantissa).is_ok(),
            Self::Decimal { precision, scale } => Decimal::new(mantissa, scale).fits(precision),
            _ => i64::try_from(mantissa).is_ok(),
        }
    }

    /// The nearest value of `real` or `float`. Adding zero turns -0 into 0.
    #[inline]
    pub(super) fn round_float(self, number: f64) -> Result<f64, ValueError> {
        let rounded = if self == Self::Real { f64::from(number as f32) } else { number } + 0.0;
        if rounded.is_finite() {
            Ok(rounded)
        } else {
            Err(ValueError::overflow(Value::Float(number), self))
        }
    }

    fn float_cell(self, number: f64) -> Result<i128, ValueError> {
        let rounded = self.round_float(number)?;
        Ok(if self == Self::Real {
            (rounded as f32).to_bits().into()
        } else {
            rounded.to_bits().into()
        })
    }

    /// The value of a fixed-width cell that was read as an integer; `None` if no value has that cell.
    #[inline]
    pub(super) fn fixed_value(self, cell: i128) -> Option<Value<'static>> {
        let low = cell as i64;
        let from_microseconds = || low.checked_mul(Time::TICKS_PER_MICROSECOND);
        Some(match self {
            Self::Bit => Value::Bit(low != 0),
            Self::TinyInt => Value::Int(low & 0xFF),
            Self::SmallInt | Self::Int | Self::BigInt => Value::Int(low),
            Self::Real => Value::Float(f32::from_bits(low as u32).into()),
            Self::Float => Value::Float(f64::from_bits(low.cast_unsigned())),
            Self::Decimal { .. } | Self::Money | Self::SmallMoney => {
                Decimal::new(cell, self.scale()).into()
            }
            Self::Date => Date::from_days(low as i32).ok()?.into(),
            Self::Time(Time::MAX_DIGITS) => {
                Time::from_ticks(low / NANOSECONDS_PER_TICK).ok()?.into()
            }
            Self::Time(_) => Time::from_ticks(from_microseconds()?).ok()?.into(),
            Self::DateTime2(Time::MAX_DIGITS) => DateTime::from_ticks(low).ok()?.into(),
            Self::SmallDateTime | Self::DateTime | Self::DateTime2(_) => {
                DateTime::from_ticks(from_microseconds()?).ok()?.into()
            }
            Self::DateTimeOffset(_) => {
                let utc = DateTime::from_ticks((cell >> 16).try_into().ok()?).ok()?;
                DateTimeOffset::new(utc, low as i16).ok()?.into()
            }
            Self::Uuid => Uuid::from_bytes(cell.to_le_bytes()).into(),
            _ => return None,
        })
    }

    #[inline]
    pub(super) fn encode_variable(
        self,
        value: &Value<'_>,
        out: &mut Vec<u8>,
    ) -> Result<(), ValueError> {
        let (bytes, padding, filler) = match (self.kind(), value) {
            (Kind::Text, Value::Text(text)) if self.takes_unchanged(text) => {
                out.extend_from_slice(text.as_bytes());
                return Ok(());
            }
            (Kind::Text, Value::Text(text)) => {
                (text.as_bytes(), self.padding(self.text_length(text), value)?, b' ')
            }
            (Kind::Binary, Value::Binary(bytes)) => {
                (&**bytes, self.padding(bytes.len(), value)?, 0)
            }
            // Arrow cannot tell 16 fixed bytes from an identifier.
            (Kind::Binary, Value::Uuid(id)) => {
                return self.encode_variable(&Value::from(&id.to_bytes()), out);
            }
            _ => return Err(self.wrong_type(value)),
        };
        out.extend_from_slice(bytes);
        out.resize(out.len() + padding, filler);
        Ok(())
    }

    /// Whether `text` plainly needs no padding or cutting: it never has more characters than bytes.
    #[inline]
    pub(super) fn takes_unchanged(self, text: &str) -> bool {
        !self.is_padded() && self.length().is_none_or(|limit| text.len() <= limit)
    }

    /// The length of `text` as this type counts it.
    pub fn text_length(self, text: &str) -> usize {
        let surrogate_pairs = || text.bytes().filter(|&byte| byte >= 0xF0).count();
        text.chars().count() + if self.is_national() { surrogate_pairs() } else { 0 }
    }

    /// How much padding a value of this length gets.
    fn padding(self, length: usize, value: &Value<'_>) -> Result<usize, ValueError> {
        match self.length() {
            Some(limit) if length > limit => Err(ValueError::too_long(value, self)),
            Some(limit) if self.is_padded() => Ok(limit - length),
            _ => Ok(0),
        }
    }

    #[cold]
    fn wrong_type(self, value: &Value<'_>) -> ValueError {
        ValueError::WrongType { found: value.kind().1, to: self }
    }
}

/// A fixed-width cell as a signed integer; 0 for bytes of any other width.
#[inline]
pub(super) fn integer(cell: &[u8]) -> i128 {
    match *cell {
        [a] => a.cast_signed().into(),
        [a, b] => i16::from_le_bytes([a, b]).into(),
        [a, b, c, d] => i32::from_le_bytes([a, b, c, d]).into(),
        _ => match cell.try_into() {
            Ok(bytes) => i64::from_le_bytes(bytes).into(),
            Err(_) => cell.try_into().map_or(0, i128::from_le_bytes),
        },
    }
}

/// A cell of a text type as text.
#[inline]
pub(super) fn text(cell: &[u8]) -> Result<&str, ValueError> {
    str::from_utf8(cell).map_err(|_| ValueError::damaged("text is not UTF-8"))
}
