//! How much room a column's values need, and the types that give it with room to spare.

use rowtide::types::{Decimal, Kind, Time, Type, Value};

use super::number::fits_float;
use super::reading::Reading;

/// Inferred text starts below `nvarchar(max)`, whose unchanged old values T-SQL's change functions leave out.
pub(in crate::import) const SHORT_TEXT: Type = Type::NVarChar(4000);
/// A decimal of this precision is stored in half the bytes of a longer one.
const SHORT_PRECISION: u8 = 18;
/// Digits that a new decimal column has beyond its largest value.
const SPARE_DIGITS: u8 = 4;

/// The least that holds all the values seen so far.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Shape {
    /// Digits after the point or the second: as written, and without the zeros at the end.
    written_scale: u8,
    needed_scale: u8,
    whole_digits: u8,
    beyond_bigint: bool,
    beyond_decimal: bool,
    beyond_float: bool,
    has_date: bool,
    /// Whether a date has a time: written, and other than midnight.
    written_clock: bool,
    needed_clock: bool,
    has_lone_time: bool,
    has_offset: bool,
    lacks_offset: bool,
}

impl Shape {
    pub(super) fn add(&mut self, reading: &Reading) {
        let (written, needed) = match reading.value {
            Value::Decimal(number) => {
                let short = number.normalized();
                self.whole_digits =
                    self.whole_digits.max(number.digits().saturating_sub(number.scale));
                self.beyond_bigint |= i64::try_from(number.whole()).is_err();
                self.beyond_float |= !fits_float(&short.into(), Type::Float);
                (number.scale, short.scale)
            }
            Value::Float(_) => {
                self.beyond_decimal = true;
                return;
            }
            _ => {
                let spelled = &reading.spelled;
                self.has_date |= spelled.date.is_some();
                self.has_lone_time |= spelled.date.is_none();
                self.written_clock |= spelled.time.is_some();
                self.needed_clock |= spelled.local().time() != Time::MIDNIGHT;
                self.has_offset |= spelled.offset_minutes.is_some();
                self.lacks_offset |= spelled.offset_minutes.is_none();
                (spelled.fraction_digits.min(Time::MAX_DIGITS), spelled.local().time().digits())
            }
        };
        self.written_scale = self.written_scale.max(written);
        self.needed_scale = self.needed_scale.max(needed);
    }

    /// The type for a new column of these numbers, if one holds them all exactly.
    pub(super) fn number_type(self) -> Option<Type> {
        if self.written_scale == 0 && !self.beyond_bigint && !self.beyond_decimal {
            return Some(Type::BigInt);
        }
        let exact = decimal(self.whole_digits, SPARE_DIGITS, self.written_scale)
            .filter(|_| !self.beyond_decimal);
        exact.or((!self.beyond_float).then_some(Type::Float))
    }

    /// The type for a new column of these dates or times, if one holds them all.
    pub(super) fn moment_type(self) -> Option<Type> {
        match self {
            Self { has_date: true, has_lone_time: true, .. }
            | Self { has_offset: true, lacks_offset: true, .. } => None,
            Self { has_offset: true, .. } => Some(Type::DateTimeOffset(self.written_scale)),
            Self { has_lone_time: true, .. } => Some(Type::Time(self.written_scale)),
            Self { written_clock: true, .. } => Some(Type::DateTime2(self.written_scale)),
            _ => Some(Type::Date),
        }
    }

    /// `ty`, widened if these values need it. Zeros at the end, and midnight, need nothing.
    pub(super) fn widen(self, ty: Type) -> Type {
        let needed = match ty.kind() {
            Kind::Int | Kind::Decimal
                if self.needed_scale == 0 && !self.beyond_bigint && ty.kind() == Kind::Int =>
            {
                Type::BigInt
            }
            Kind::Int | Kind::Decimal => Type::Decimal {
                precision: (self.whole_digits + self.needed_scale).max(1),
                scale: self.needed_scale,
            },
            Kind::Date if !self.needed_clock => ty,
            Kind::Date | Kind::DateTime => Type::DateTime2(self.needed_scale),
            Kind::DateTimeOffset => Type::DateTimeOffset(self.needed_scale),
            Kind::Time => Type::Time(self.needed_scale),
            _ => ty,
        };
        widen(ty, needed)
    }
}

/// A type of the same family as `ty` that also holds the values of `other`; `ty` if it does, or if there is none.
pub(in crate::import) fn widen(ty: Type, other: Type) -> Type {
    let whole_digits = |ty: Type| ty.precision().unwrap_or(0).saturating_sub(ty.scale());
    let scale = ty.scale().max(other.scale());
    let longer = other.length().is_none_or(|length| ty.length().is_some_and(|room| length > room));
    match (ty.kind(), other.kind()) {
        (Kind::Int, Kind::Int) if whole_digits(other) > whole_digits(ty) => Type::BigInt,
        (Kind::Int, Kind::Int) => ty,
        (Kind::Int, Kind::Decimal) => {
            decimal(whole_digits(ty).max(whole_digits(other)), 0, scale).unwrap_or(ty)
        }
        (Kind::Decimal, Kind::Int | Kind::Decimal)
            if scale > ty.scale() || whole_digits(other) > whole_digits(ty) =>
        {
            // At 38 digits a longer fraction takes room from the whole part; the engine checks that the rows allow it.
            let kept = whole_digits(ty).min(Decimal::MAX_DIGITS.saturating_sub(scale));
            decimal(kept.max(whole_digits(other)), 0, scale).unwrap_or(ty)
        }
        (Kind::Float, Kind::Float) if other == Type::Float => other,
        (Kind::Date, Kind::DateTime) => Type::DateTime2(scale),
        (Kind::DateTime, Kind::DateTime) if scale > ty.scale() => Type::DateTime2(scale),
        (Kind::DateTimeOffset, Kind::DateTimeOffset) => Type::DateTimeOffset(scale),
        (Kind::Time, Kind::Time) => Type::Time(scale),
        (Kind::Text, Kind::Text) if longer && ty.length().is_some() => Type::Text,
        (Kind::Binary, Kind::Binary) if longer && ty.length().is_some() => Type::Bytes,
        _ => ty,
    }
}

/// A short decimal if that leaves `spare` digits, else a long one.
fn decimal(whole_digits: u8, spare: u8, scale: u8) -> Option<Type> {
    let precision = if whole_digits + spare + scale <= SHORT_PRECISION {
        SHORT_PRECISION
    } else {
        Decimal::MAX_DIGITS
    };
    (whole_digits + scale <= precision).then_some(Type::Decimal { precision, scale })
}
