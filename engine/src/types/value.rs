//! One value of any type, and the order of values.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::{Collation, Date, DateTime, DateTimeOffset, Decimal, Time, Type, Uuid};

/// The value of one column of one row. Text and bytes are borrowed where they can be.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value<'a> {
    /// No value.
    #[default]
    Null,
    /// A `bit`.
    Bit(bool),
    /// An integer of any width.
    Int(i64),
    /// A `real` or a `float`.
    Float(f64),
    /// A `decimal`, or money.
    Decimal(Decimal),
    /// Text of any type.
    Text(Cow<'a, str>),
    /// Bytes of any type.
    Binary(Cow<'a, [u8]>),
    /// A `date`.
    Date(Date),
    /// A `time`.
    Time(Time),
    /// A `smalldatetime`, `datetime` or `datetime2`.
    DateTime(DateTime),
    /// A `datetimeoffset`.
    DateTimeOffset(DateTimeOffset),
    /// A `uniqueidentifier`.
    Uuid(Uuid),
}

impl Value<'_> {
    /// The same value, owning its text or bytes.
    #[inline]
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Text(text) => Value::Text(text.into_owned().into()),
            Self::Binary(bytes) => Value::Binary(bytes.into_owned().into()),
            _ => self.copy_scalar(),
        }
    }

    /// The same value, borrowing this one's text or bytes.
    #[inline]
    pub fn borrowed(&self) -> Value<'_> {
        match self {
            Self::Text(text) => Value::Text(Cow::Borrowed(text)),
            Self::Binary(bytes) => Value::Binary(Cow::Borrowed(bytes)),
            _ => self.copy_scalar(),
        }
    }

    /// Copies a value that borrows nothing; its callers deal with text and bytes.
    #[inline]
    fn copy_scalar(&self) -> Value<'static> {
        match *self {
            Self::Null | Self::Text(_) | Self::Binary(_) => Value::Null,
            Self::Bit(value) => Value::Bit(value),
            Self::Int(value) => Value::Int(value),
            Self::Float(value) => Value::Float(value),
            Self::Decimal(value) => Value::Decimal(value),
            Self::Date(value) => Value::Date(value),
            Self::Time(value) => Value::Time(value),
            Self::DateTime(value) => Value::DateTime(value),
            Self::DateTimeOffset(value) => Value::DateTimeOffset(value),
            Self::Uuid(value) => Value::Uuid(value),
        }
    }

    /// Whether this is NULL.
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The integer, if this is one.
    #[inline]
    pub fn as_int(&self) -> Option<i64> {
        if let Self::Int(value) = self { Some(*value) } else { None }
    }

    /// The text, if this is text.
    #[inline]
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The bytes, if this is binary.
    #[inline]
    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Self::Binary(bytes) = self { Some(bytes) } else { None }
    }

    /// A bit, an integer or a decimal, as a decimal.
    #[inline]
    pub fn to_decimal(&self) -> Option<Decimal> {
        match *self {
            Self::Bit(value) => Some(i64::from(value).into()),
            Self::Int(value) => Some(value.into()),
            Self::Decimal(value) => Some(value),
            _ => None,
        }
    }

    /// Any number, as the nearest float.
    #[inline]
    pub fn to_f64(&self) -> Option<f64> {
        match *self {
            Self::Float(value) => Some(value),
            Self::Int(value) => Some(value as f64),
            _ => self.to_decimal().map(Decimal::to_f64),
        }
    }

    /// A date, or a date with a time, as an instant; in UTC if it has no offset.
    #[inline]
    pub fn to_instant(&self) -> Option<DateTimeOffset> {
        match *self {
            Self::Date(date) => Some(DateTime::from(date).into()),
            Self::DateTime(moment) => Some(moment.into()),
            Self::DateTimeOffset(moment) => Some(moment),
            _ => None,
        }
    }

    /// A type that holds this value as it is; `None` for NULL.
    pub fn natural_type(&self) -> Option<Type> {
        Some(match self {
            Self::Null => return None,
            Self::Bit(_) => Type::Bit,
            Self::Int(_) => Type::BigInt,
            Self::Float(_) => Type::Float,
            Self::Decimal(number) => {
                Type::Decimal { precision: Decimal::MAX_DIGITS, scale: number.scale }
            }
            Self::Text(_) => Type::Text,
            Self::Binary(_) => Type::Bytes,
            Self::Date(_) => Type::Date,
            Self::Time(time) => Type::Time(time.digits()),
            Self::DateTime(moment) => Type::DateTime2(moment.time().digits()),
            Self::DateTimeOffset(moment) => Type::DateTimeOffset(moment.utc().time().digits()),
            Self::Uuid(_) => Type::Uuid,
        })
    }

    /// The place of the value's kind among kinds that cannot be compared, and its name in messages.
    pub(super) fn kind(&self) -> (u8, &'static str) {
        match self {
            Self::Null => (0, "NULL"),
            Self::Bit(_) => (1, "a bit"),
            Self::Int(_) => (1, "an integer"),
            Self::Float(_) => (1, "a float"),
            Self::Decimal(_) => (1, "a decimal"),
            Self::Text(_) => (2, "text"),
            Self::Binary(_) => (3, "bytes"),
            Self::Time(_) => (4, "a time of day"),
            Self::Date(_) => (5, "a date"),
            Self::DateTime(_) => (5, "a date with a time"),
            Self::DateTimeOffset(_) => (5, "a time with an offset"),
            Self::Uuid(_) => (6, "a uniqueidentifier"),
        }
    }
}

/// Orders two values as their keys sort. NULL is lowest.
///
/// Numbers of any kind compare with each other, and so do dates with or without a time. Values of unrelated kinds
/// are never equal.
#[inline]
pub fn compare(left: &Value<'_>, right: &Value<'_>, collation: Collation) -> Ordering {
    match (left, right) {
        (Value::Int(left), Value::Int(right)) => left.cmp(right),
        (Value::Text(left), Value::Text(right)) => collation.compare(left, right),
        (Value::Binary(left), Value::Binary(right)) => {
            collation.significant(left, 0).cmp(collation.significant(right, 0))
        }
        (Value::Time(left), Value::Time(right)) => left.cmp(right),
        (Value::Uuid(left), Value::Uuid(right)) => left.cmp(right),
        _ => compare_across_kinds(left, right),
    }
}

fn compare_across_kinds(left: &Value<'_>, right: &Value<'_>) -> Ordering {
    if let (Some(left), Some(right)) = (left.to_decimal(), right.to_decimal()) {
        left.cmp(&right)
    } else if let (Some(left), Some(right)) = (left.to_f64(), right.to_f64()) {
        left.partial_cmp(&right).unwrap_or_else(|| left.total_cmp(&right))
    } else if let (Some(left), Some(right)) = (left.to_instant(), right.to_instant()) {
        left.utc().cmp(&right.utc())
    } else {
        left.kind().0.cmp(&right.kind().0)
    }
}

macro_rules! value_from {
    ($($variant:ident: $($source:ty),+;)+) => {$($(
        impl<'a> From<$source> for Value<'a> {
            #[inline]
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )+)+};
}

value_from! {
    Bit: bool;
    Int: i8, u8, i16, u16, i32, u32, i64;
    Float: f32, f64;
    Decimal: Decimal;
    Text: &'a str, &'a String, String, Cow<'a, str>;
    Binary: &'a [u8], &'a Vec<u8>, Vec<u8>;
    Date: Date;
    Time: Time;
    DateTime: DateTime, std::time::SystemTime;
    DateTimeOffset: DateTimeOffset;
    Uuid: Uuid;
}

impl From<u64> for Value<'_> {
    /// An integer, or a decimal if it is beyond `bigint`.
    #[inline]
    fn from(value: u64) -> Self {
        i64::try_from(value).map_or(Self::Decimal(Decimal::new(value.into(), 0)), Self::Int)
    }
}

impl From<usize> for Value<'_> {
    #[inline]
    fn from(value: usize) -> Self {
        Self::from(value as u64)
    }
}

impl<'a, const N: usize> From<&'a [u8; N]> for Value<'a> {
    #[inline]
    fn from(bytes: &'a [u8; N]) -> Self {
        Self::Binary(Cow::Borrowed(bytes))
    }
}

impl<'a> From<&'a Value<'_>> for Value<'a> {
    #[inline]
    fn from(value: &'a Value<'_>) -> Self {
        value.borrowed()
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
