//! Conversions to the number types.
//!
//! Decimals and floats are truncated to an integer; money and `datetime` are rounded to one. Everything is rounded to
//! a decimal's scale.

use std::num::IntErrorKind;

use crate::types::{Date, DateTime, Decimal, Kind, Time, Type, Value, ValueError};

/// `None` if the value is of a kind that has no such conversion.
pub(super) fn to_number(
    value: &Value<'_>,
    from: Type,
    to: Type,
) -> Result<Option<Value<'static>>, ValueError> {
    Ok(Some(match *value {
        Value::Text(ref text) => from_text(text, to)?,
        Value::Float(number) => from_float(number, to)?,
        Value::DateTime(moment) => {
            let since_1900 = moment.to_300ths() - DateTime::from(Date::SQL_EPOCH).to_300ths();
            let days =
                since_1900 as f64 / (Time::TICKS_PER_DAY / Time::TICKS_PER_SECOND * 300) as f64;
            from_float(if to.kind() == Kind::Int { (days + 0.5).floor() } else { days }, to)?
        }
        Value::Decimal(number)
            if to.kind() == Kind::Int && !matches!(from, Type::Money | Type::SmallMoney) =>
        {
            from_exact(Decimal::new(number.whole(), 0), to)?
        }
        _ => return value.to_decimal().map(|number| from_exact(number, to)).transpose(),
    }))
}

pub(super) fn from_exact(number: Decimal, to: Type) -> Result<Value<'static>, ValueError> {
    match to.kind() {
        Kind::Bit => Ok(Value::Bit(number.mantissa != 0)),
        Kind::Float => to.round_float(number.to_f64()).map(Value::Float),
        kind => match number.rescale(to.scale()).filter(|scaled| to.holds(scaled.mantissa)) {
            Some(scaled) if kind == Kind::Int => Ok(Value::Int(scaled.mantissa as i64)),
            Some(scaled) => Ok(scaled.into()),
            None => Err(ValueError::overflow(number, to)),
        },
    }
}

fn from_float(number: f64, to: Type) -> Result<Value<'static>, ValueError> {
    let exact = match to.kind() {
        Kind::Bit => return Ok(Value::Bit(number != 0.0)),
        Kind::Float => return to.round_float(number).map(Value::Float),
        Kind::Int => number.is_finite().then(|| Decimal::new(number as i128, 0)),
        // The float's exact digits decide the rounding, so enough of them are written to hide no tie.
        _ => Decimal::parse_rounded(
            &format!("{number:.*}", usize::from(to.scale()) + 24),
            to.scale(),
        )
        .ok(),
    };
    exact
        .and_then(|exact| from_exact(exact, to).ok())
        .ok_or_else(|| ValueError::overflow(Value::Float(number), to))
}

fn from_text(text: &str, to: Type) -> Result<Value<'static>, ValueError> {
    let bad_text = || ValueError::bad_text(text, to);
    let trimmed = text.trim_matches(' ');
    let exact = |digits: &str| match Decimal::parse_rounded(digits, to.scale()) {
        Ok(number) => from_exact(number, to),
        Err(ValueError::Overflow { .. }) => Err(ValueError::overflow(trimmed, to)),
        Err(_) => Err(bad_text()),
    };
    let blank = matches!(trimmed, "" | "+" | "-");
    match to {
        Type::Decimal { .. } => exact(trimmed),
        _ if blank => from_exact(Decimal::default(), to),
        Type::Money | Type::SmallMoney => {
            exact(&trimmed.replacen(['$', '€', '£', '¥'], "", 1).replace(',', ""))
        }
        Type::Real | Type::Float => {
            let digits = trimmed.replace(['d', 'D'], "e");
            let spelled_out = digits.bytes().any(|byte| matches!(byte, b'n' | b'N'));
            let number = digits.parse().ok().filter(|_| !spelled_out).ok_or_else(bad_text)?;
            to.round_float(number).map(Value::Float).map_err(|_| ValueError::overflow(trimmed, to))
        }
        Type::Bit if trimmed.eq_ignore_ascii_case("true") => Ok(Value::Bit(true)),
        Type::Bit if trimmed.eq_ignore_ascii_case("false") => Ok(Value::Bit(false)),
        _ => match trimmed.parse::<i128>().map_err(|error| *error.kind()) {
            Ok(number) => from_exact(Decimal::new(number, 0), to),
            Err(IntErrorKind::PosOverflow | IntErrorKind::NegOverflow) => {
                Err(ValueError::overflow(trimmed, to))
            }
            Err(_) => Err(bad_text()),
        },
    }
}
