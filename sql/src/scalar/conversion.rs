//! Which conversions T-SQL allows, which it makes unasked, and the errors that they raise.
//! The engine's `cast` does the converting.

use std::borrow::Cow;

use rowtide::types::{
    DateOrder, Kind, Truncation, Type, Value, ValueError, cast, cast_text_to_time,
};

use super::typing::{counts_days, is_number, is_string, is_temporal, precedence};
use super::{Context, ExprType, xml};
use crate::{Error, Result};

/// A conversion between two types that is known to be allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Conversion {
    from: Type,
    to: Type,
    truncation: Truncation,
    identity: bool,
    /// See [`ExprType::padding`].
    padding: Option<u16>,
}

impl Conversion {
    /// The conversion for a variable or an argument. It cuts text that is too long.
    pub(crate) fn implicit(from: ExprType, to: Type) -> Result<Self> {
        let allowed = Self::explicit(from, to);
        if allowed.is_ok() && (from.is_null_literal() || !needs_asking(from.ty, to)) {
            return allowed;
        }
        let (source, target) = (from.ty.name(), to.name());
        Err(match allowed {
            Err(_) => Error::new(206, format!("{source} cannot be converted to {target}.")),
            Ok(_) => Error::new(
                257,
                format!("{source} is not converted to {target} implicitly; use CONVERT."),
            ),
        })
    }

    /// The conversion of a branch to the [common type](super::common_type) of them all.
    pub(crate) fn branch(from: ExprType, common: ExprType) -> Result<Self> {
        let (plain, padding) = (Self::implicit(from, common.ty)?, common.padding);
        Ok(Self { identity: plain.identity && padding.is_none(), padding, ..plain })
    }

    /// The conversion into a column. It refuses text that is too long.
    pub(crate) fn assignment(from: ExprType, to: Type) -> Result<Self> {
        Ok(Self { truncation: Truncation::Refuse, ..Self::implicit(from, to)? })
    }

    /// The conversion of `CAST`.
    pub(crate) fn explicit(from: ExprType, to: Type) -> Result<Self> {
        if from.is_null_literal() || holds_unchanged(from.ty, to) {
            Ok(Self::identity(to))
        } else if from.ty.can_cast(to) {
            Ok(Self { from: from.ty, identity: false, ..Self::identity(to) })
        } else {
            Err(ValueError::NoConversion { from: from.ty, to }.into())
        }
    }

    pub(super) fn identity(ty: Type) -> Self {
        Self { from: ty, to: ty, truncation: Truncation::Cut, identity: true, padding: None }
    }

    /// Whether every value comes through as it is.
    #[inline]
    pub(crate) fn is_identity(&self) -> bool {
        self.identity
    }

    /// Whether this value plainly comes through as it is.
    #[inline]
    pub(crate) fn leaves(&self, value: &Value<'_>) -> bool {
        self.identity || self.padding.is_none() && is_plainly_of(value, self.to)
    }

    pub(crate) fn target(&self) -> Type {
        self.to
    }

    #[inline]
    pub(crate) fn apply<'a>(&self, value: Value<'a>, context: &Context) -> Result<Value<'a>> {
        if self.leaves(&value) { Ok(value) } else { self.convert(value, context.date_order.0) }
    }

    pub(super) fn convert<'a>(&self, value: Value<'a>, order: DateOrder) -> Result<Value<'a>> {
        let Self { from, to, truncation, .. } = *self;
        let converted = match value {
            Value::Text(text) if is_temporal(to) => {
                let day_first = order == DateOrder::DayMonthYear && counts_days(to);
                let text = day_first.then(|| month_first(&text)).flatten().map_or(text, Cow::Owned);
                cast_text_to_time(&text, order, to)
            }
            value => cast(value, from, to, truncation),
        };
        match (converted.map_err(|cause| self.error(cause))?, self.padding) {
            (Value::Text(text), _) if to == Type::Xml => {
                xml::check(&text).map(|()| Value::Text(text))
            }
            (Value::Text(text), Some(width)) => {
                let missing = usize::from(width).saturating_sub(to.text_length(&text));
                Ok((text.into_owned() + &" ".repeat(missing)).into())
            }
            (value, _) => Ok(value),
        }
    }

    /// SQL Server numbers a failed conversion by its source type as well as by its cause.
    #[cold]
    fn error(&self, cause: ValueError) -> Error {
        let number = match (&cause, self.from.kind(), self.to) {
            (ValueError::NoSuchTime { .. }, _, to) if !counts_days(to) => 241,
            (ValueError::Overflow { .. }, Kind::Text, Type::TinyInt | Type::SmallInt) => 244,
            (ValueError::Overflow { .. }, Kind::Text, Type::Int) => 248,
            (ValueError::Overflow { .. }, Kind::Int, Type::TinyInt | Type::SmallInt) => 220,
            (ValueError::Overflow { .. }, Kind::Uuid, _) => 8170,
            (ValueError::Overflow { .. }, _, _) if is_number(self.from) => 8115,
            _ => crate::error::value_error_number(&cause),
        };
        Error::new(
            number,
            format!("Converting {} to {} failed: {cause}.", self.from.name(), self.to),
        )
    }
}

/// Whether a glance shows that `value` is one of `ty` as it stands. In doubt it says no.
#[inline]
pub(crate) fn is_plainly_of(value: &Value<'_>, ty: Type) -> bool {
    match (value, ty) {
        (Value::Int(_), Type::BigInt)
        | (Value::Text(_), Type::VarCharMax | Type::Text)
        | (Value::Binary(_), Type::Bytes) => true,
        (&Value::Int(number), Type::Int) => i32::try_from(number).is_ok(),
        // Text never has more characters than bytes.
        (Value::Text(text), Type::VarChar(limit) | Type::NVarChar(limit)) => {
            text.len() <= limit.into()
        }
        (Value::Binary(bytes), Type::VarBinary(limit)) => bytes.len() <= limit.into(),
        (Value::Binary(bytes), Type::Binary(length)) => bytes.len() == usize::from(length),
        _ => false,
    }
}

/// Under `DATEFORMAT dmy` the old date types read `2026-13-01` as year, day and month. This swaps
/// the last two, unless the text has the ISO form with a `T`.
fn month_first(text: &str) -> Option<String> {
    let (date, time) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
    let fields: Vec<_> = date.split(['-', '/', '.']).collect();
    match fields[..] {
        [year, day, month] if year.len() == 4 && !date.contains(char::is_alphabetic) => {
            Some(format!("{year}-{month}-{day} {time}"))
        }
        _ => None,
    }
}

/// Whether a conversion that exists must be written out.
fn needs_asking(from: Type, to: Type) -> bool {
    match (from.kind(), to.kind()) {
        _ if from == Type::Xml => to != Type::Xml,
        (Kind::Text, Kind::Binary) => to != Type::Image,
        (Kind::Binary, _) => is_temporal(to) && !counts_days(to),
        (_, to_kind) => is_temporal(from) && (is_number(to) || to_kind == Kind::Binary),
    }
}

/// Whether every value of `from` is a value of `to` as it stands.
fn holds_unchanged(from: Type, to: Type) -> bool {
    match (from, to) {
        _ if from == to => true,
        _ if from.kind() != to.kind() => false,
        (Type::Decimal { precision, scale }, Type::Decimal { precision: wider, scale: same }) => {
            scale == same && precision <= wider
        }
        _ if matches!(to.kind(), Kind::Int | Kind::Float) => precedence(from) <= precedence(to),
        _ => is_string(to) && to.has_room_for(from),
    }
}
