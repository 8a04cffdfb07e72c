//! Conversions to and from the binary types, in the byte layouts that SQL Server shows.
//!
//! Numbers and `datetime` are big-endian, and are padded and cut on the left. Everything else is padded and cut on
//! the right.

use std::borrow::Cow;

use super::{Truncation, number, time};
use crate::types::collation::unpadded;
use crate::types::temporal::step;
use crate::types::{
    Date, DateTime, DateTimeOffset, Decimal, Kind, Storage, Time, Type, Uuid, Value, ValueError,
};

/// The characters of bytes 0x80 to 0x9F in code page 1252, which is that of `varchar`. The rest is Latin-1.
const CODE_PAGE: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8D}Ž\u{8F}\u{90}‘’“”•–—˜™š›œ\u{9D}žŸ";

pub(super) fn to_binary<'a>(
    value: Value<'a>,
    from: Type,
    to: Type,
    overflow: Truncation,
) -> Result<Value<'a>, ValueError> {
    let bytes = match value {
        Value::Binary(bytes) => bytes,
        Value::Text(text) => encode_text(&text, from).into(),
        Value::Uuid(id) => id.to_sql_bytes().to_vec().into(),
        Value::Decimal(number) if let Type::Decimal { precision, .. } = from => {
            decimal_bytes(number, precision).into()
        }
        other => match big_endian(&other, from)? {
            Some(mut bytes) => {
                bytes.reverse();
                let mut bytes = fit(bytes.into(), to, overflow)?.into_owned();
                bytes.reverse();
                return Ok(bytes.into());
            }
            None => time_bytes(&other, from).into(),
        },
    };
    fit(bytes, to, overflow).map(Value::Binary)
}

pub(super) fn from_binary(bytes: &[u8], to: Type) -> Result<Value<'static>, ValueError> {
    let invalid = || ValueError::bad_text(&Value::from(bytes).to_string(), to);
    let last = |width: usize| {
        bytes[bytes.len().saturating_sub(width)..].iter().fold(0, |n, &b| n << 8 | i64::from(b))
    };
    let since_1900 = |days: i64, ticks: i64| {
        let midnight =
            (days + i64::from(Date::SQL_EPOCH.days())).saturating_mul(Time::TICKS_PER_DAY);
        Time::from_ticks(ticks)?;
        Ok(DateTime::from_ticks(midnight.saturating_add(ticks))?.round_for(to)?.into())
    };
    match to {
        Type::Bit => Ok(Value::Bit(last(1) != 0)),
        Type::TinyInt => Ok(last(1).into()),
        Type::SmallInt => Ok((last(2) as i16).into()),
        Type::Int => Ok((last(4) as i32).into()),
        Type::BigInt => Ok(last(8).into()),
        Type::SmallMoney => Ok(Decimal::new((last(4) as i32).into(), to.scale()).into()),
        Type::Money => Ok(Decimal::new(last(8).into(), to.scale()).into()),
        Type::DateTime => since_1900(last(8) >> 32, last(4) * 100_000 / 3),
        Type::SmallDateTime => since_1900(last(4) >> 16, last(2) * Time::TICKS_PER_MINUTE),
        Type::Decimal { .. } => match bytes {
            &[_, scale @ ..=Decimal::MAX_DIGITS, _, sign, ref digits @ ..]
                if !digits.is_empty() =>
            {
                let magnitude =
                    i128::from_le_bytes(padded(digits)).checked_abs().ok_or_else(invalid)?;
                number::from_exact(
                    Decimal::new(if sign == 0 { -magnitude } else { magnitude }, scale),
                    to,
                )
            }
            _ => Err(invalid()),
        },
        Type::Uuid => Ok(Uuid::from_sql_bytes(padded(bytes)).into()),
        _ => time_from_bytes(bytes, to).ok_or_else(invalid),
    }
}

/// Cuts or pads bytes on the right to the length of `to`.
fn fit(
    mut bytes: Cow<'_, [u8]>,
    to: Type,
    overflow: Truncation,
) -> Result<Cow<'_, [u8]>, ValueError> {
    match to.length() {
        Some(limit) if overflow == Truncation::Refuse && unpadded(&bytes, 0).len() > limit => {
            return Err(ValueError::too_long(Value::Binary(bytes), to));
        }
        Some(limit) if bytes.len() > limit || to.is_padded() && bytes.len() < limit => {
            bytes.to_mut().resize(limit, 0)
        }
        _ => {}
    }
    Ok(bytes)
}

fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    std::array::from_fn(|position| bytes.get(position).copied().unwrap_or(0))
}

/// The bytes of a type that is shown big-endian; `None` for the newer date and time types.
fn big_endian(value: &Value<'_>, from: Type) -> Result<Option<Vec<u8>>, ValueError> {
    let (number, width) = match (value, from.storage()) {
        (Value::DateTime(moment), _) if matches!(from, Type::DateTime | Type::SmallDateTime) => {
            let days = i128::from(moment.date().days() - Date::SQL_EPOCH.days());
            match from {
                Type::DateTime => {
                    (days << 32 | i128::from(moment.to_300ths().rem_euclid(86_400 * 300)), 8)
                }
                _ => (days << 16 | i128::from(moment.time().ticks() / Time::TICKS_PER_MINUTE), 4),
            }
        }
        (
            Value::Bit(_) | Value::Int(_) | Value::Float(_) | Value::Decimal(_),
            Storage::Fixed(width),
        ) => (from.fixed_cell(value)?, width),
        _ => return Ok(None),
    };
    Ok(Some(number.to_be_bytes()[16 - width..].to_vec()))
}

/// Precision, scale, zero, sign, then the magnitude in as many 32-bit words as it needs.
fn decimal_bytes(number: Decimal, precision: u8) -> Vec<u8> {
    let magnitude = number.mantissa.unsigned_abs().to_le_bytes();
    let length = unpadded(&magnitude, 0).len().next_multiple_of(4).max(4);
    [&[precision, number.scale, 0, u8::from(number.mantissa >= 0)], &magnitude[..length]].concat()
}

/// How many bytes the time of day takes, with so many digits after the second.
fn clock_width(digits: u8) -> usize {
    match digits {
        ..=2 => 3,
        3 | 4 => 4,
        _ => 5,
    }
}

/// Scale and time of day, days since year 1, and offset: those that the type has, each little-endian.
fn time_bytes(value: &Value<'_>, from: Type) -> Vec<u8> {
    let instant = value.to_instant();
    let time = match *value {
        Value::Time(time) => Some(time),
        Value::Date(_) => None,
        _ => instant.map(|instant| instant.utc().time()),
    };
    let mut bytes = Vec::new();
    if let Some(time) = time {
        bytes.push(from.scale());
        bytes.extend(
            &(time.ticks() / step(from.scale())).to_le_bytes()[..clock_width(from.scale())],
        );
    }
    if let Some(instant) = instant {
        bytes.extend(&(instant.utc().date().days() - Date::MIN.days()).to_le_bytes()[..3]);
    }
    if let Value::DateTimeOffset(moment) = value {
        bytes.extend(moment.offset_minutes().to_le_bytes());
    }
    bytes
}

fn time_from_bytes(mut bytes: &[u8], to: Type) -> Option<Value<'static>> {
    let mut take = |width| bytes.split_off(..width).map(|field| i64::from_le_bytes(padded(field)));
    let (mut date, mut time) = (Date::SQL_EPOCH, Time::MIDNIGHT);
    if to.kind() != Kind::Date {
        let digits = Some(take(1)? as u8).filter(|&digits| digits <= Time::MAX_DIGITS)?;
        time = Time::from_ticks(take(clock_width(digits))? * step(digits)).ok()?;
    }
    if to.kind() != Kind::Time {
        date = Date::from_days(take(3)? as i32 + Date::MIN.days()).ok()?;
    }
    let offset_minutes = if to.kind() == Kind::DateTimeOffset { take(2)? as i16 } else { 0 };
    time::from_local(
        DateTimeOffset::new(DateTime::new(date, time), offset_minutes).ok()?.local(),
        offset_minutes,
        to,
    )
    .ok()
}

/// UTF-16 for the national types, else code page 1252. A character that the page lacks is written as UTF-8, where SQL
/// Server would already have lost it, so that different texts keep different hashes.
fn encode_text(text: &str, from: Type) -> Vec<u8> {
    if from.is_national() {
        return text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        let in_page = || {
            (0x80..)
                .zip(CODE_PAGE.chars())
                .find(|&(_, mapped)| mapped == character)
                .map(|(byte, _)| byte)
        };
        match u8::try_from(character).ok().or_else(in_page) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

pub(super) fn decode_text(bytes: &[u8], to: Type) -> String {
    if to.is_national() && (to != Type::Xml || bytes.contains(&0)) {
        let units: Vec<u16> =
            bytes.chunks(2).map(|pair| u16::from_le_bytes(padded(pair))).collect();
        String::from_utf16_lossy(&units)
    } else if to == Type::Xml {
        String::from_utf8_lossy(bytes).into_owned()
    } else {
        let in_page = |byte: u8| CODE_PAGE.chars().nth(byte.checked_sub(0x80)?.into());
        bytes.iter().map(|&byte| in_page(byte).unwrap_or(byte.into())).collect()
    }
}
