//! The styles of `CONVERT`.

use std::fmt::Write;

pub(super) use rowtide::types::MONTHS;
use rowtide::types::{DateOrder, DateTimeOffset, Kind, Type, Value};

use super::typing::counts_days;
use super::{Conversion, ExprType};
use crate::{Error, Result};

pub(super) const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// The layout of a date style: of the date, and of the time with what leads up to it.
///
/// `Y` `y` year; `m` `b` month; `d` `e` day; `H` `l` hour; `M` `S` minute and second; `p` AM or PM.
/// The fraction is `f`, `g` (after a colon in the old types) or `o` (left out when it is zero).
fn layout(style: i64) -> Option<(&'static str, &'static str)> {
    Some(match style {
        0 | 100 => ("b e Y", " l:Mp"),
        1 => ("m/d/y", ""),
        101 => ("m/d/Y", ""),
        2 => ("y.m.d", ""),
        102 => ("Y.m.d", ""),
        3 => ("d/m/y", ""),
        103 => ("d/m/Y", ""),
        4 => ("d.m.y", ""),
        104 => ("d.m.Y", ""),
        5 => ("d-m-y", ""),
        105 => ("d-m-Y", ""),
        6 => ("d b y", ""),
        106 => ("d b Y", ""),
        7 => ("b d, y", ""),
        107 => ("b d, Y", ""),
        8 | 24 | 108 => ("", " H:M:S"),
        9 | 109 => ("b e Y", " l:M:Sgp"),
        10 => ("m-d-y", ""),
        110 => ("m-d-Y", ""),
        11 => ("y/m/d", ""),
        111 => ("Y/m/d", ""),
        12 => ("ymd", ""),
        112 => ("Ymd", ""),
        13 | 113 => ("d b Y", " H:M:Sg"),
        14 | 114 => ("", " H:M:Sg"),
        20 | 120 => ("Y-m-d", " H:M:S"),
        21 | 25 | 121 => ("Y-m-d", " H:M:Sf"),
        22 => ("m/d/y", " l:M:S p"),
        23 => ("Y-m-d", ""),
        126 | 127 => ("Y-m-d", "TH:M:So"),
        _ => return None,
    })
}

/// The text of a value in a style; `None` if that is its ordinary text.
pub(super) fn write(value: &Value<'_>, from: Type, style: i64, to: Type) -> Result<Option<String>> {
    Ok(match (value, style) {
        (Value::Date(_) | Value::Time(_) | Value::DateTime(_) | Value::DateTimeOffset(_), _) => {
            Some(write_time(value, from, style)?)
        }
        (Value::Binary(_), 1 | 2) => {
            let mut text = value.to_string().split_off(if style == 1 { 0 } else { 2 });
            // Half a byte is never shown.
            text.truncate(to.length().map_or(usize::MAX, |length| length - length % 2));
            Some(text)
        }
        (Value::Binary(_), 3..) => return Err(no_such_style(9809, style, from)),
        (Value::Float(number), 1) => Some(scientific(*number, 7, 'e', 3)),
        (Value::Float(number), 2 | 126) => Some(scientific(*number, 15, 'e', 3)),
        (Value::Float(number), 3) => Some(scientific(*number, 16, 'e', 3)),
        (Value::Decimal(amount), 1..) if matches!(from, Type::Money | Type::SmallMoney) => {
            let cents = amount.rescale(2).unwrap_or(*amount);
            Some(if matches!(style, 2 | 126) {
                amount.to_string()
            } else {
                grouped(&cents.to_string())
            })
        }
        _ => None,
    })
}

fn no_such_style(number: u32, style: i64, ty: Type) -> Error {
    match style {
        130 | 131 => Error::unsupported("the Hijri styles of CONVERT"),
        _ => Error::new(number, format!("{style} is not a style for {}.", ty.name())),
    }
}

/// `1.5000000e+003`, with so many decimals and digits of exponent.
pub(super) fn scientific(
    number: f64,
    decimals: usize,
    letter: char,
    exponent_digits: usize,
) -> String {
    let text = format!("{number:.decimals$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let exponent: i32 = exponent.parse().unwrap_or_default();
    format!("{digits}{letter}{exponent:+0width$}", width = exponent_digits + 1)
}

/// A number's text with commas between its thousands.
pub(super) fn grouped(number: &str) -> String {
    let mut text = number.to_owned();
    let first_digit = usize::from(number.starts_with('-'));
    let mut end = number.find('.').unwrap_or(number.len());
    while end > first_digit + 3 {
        end -= 3;
        text.insert(end, ',');
    }
    text
}

/// `+05:30`.
pub(super) fn offset_text(minutes: i16) -> String {
    let (sign, minutes) = (if minutes < 0 { '-' } else { '+' }, minutes.unsigned_abs());
    format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60)
}

fn write_time(value: &Value<'_>, from: Type, style: i64) -> Result<String> {
    let (date, time) = layout(style).ok_or_else(|| no_such_style(281, style, from))?;
    let date = if from.kind() == Kind::Time { "" } else { date };
    let time = if from.kind() == Kind::Date { "" } else { time };
    if date.is_empty() && time.is_empty() {
        return Err(Error::new(8114, format!("Style {style} shows no part of a {}.", from.name())));
    }
    let time = if date.is_empty() { &time[1..] } else { time };
    let moment = super::functions::instant(value);
    let moment = if style == 127 { DateTimeOffset::from(moment.utc()) } else { moment };
    let (year, month, day) = moment.local().date().parts();
    let (hour, minute, second, ticks) = moment.local().time().parts();
    let digits = if counts_days(from) { 3 } else { usize::from(from.scale()) };
    let mut text = String::with_capacity(34);
    for field in date.chars().chain(time.chars()) {
        // Writing to a string cannot fail.
        let _ = match field {
            'Y' => write!(text, "{year:04}"),
            'y' => write!(text, "{:02}", year % 100),
            'm' => write!(text, "{month:02}"),
            'b' => write!(text, "{:.3}", MONTHS[month as usize - 1]),
            'd' => write!(text, "{day:02}"),
            'e' => write!(text, "{day:2}"),
            'H' => write!(text, "{hour:02}"),
            'l' if date.is_empty() => write!(text, "{}", (hour + 11) % 12 + 1),
            'l' => write!(text, "{:2}", (hour + 11) % 12 + 1),
            'M' => write!(text, "{minute:02}"),
            'S' => write!(text, "{second:02}"),
            'p' => text.write_str(if hour < 12 { "AM" } else { "PM" }),
            'f' | 'g' | 'o' if digits == 0 || (field == 'o' && ticks == 0) => Ok(()),
            'g' if counts_days(from) => write!(text, ":{:.3}", format!("{ticks:07}")),
            'f' | 'g' | 'o' => write!(text, ".{:.digits$}", format!("{ticks:07}")),
            other => text.write_char(other),
        };
    }
    if from.kind() == Kind::DateTimeOffset && !time.is_empty() {
        match style {
            127 => text.push('Z'),
            126 => text += &offset_text(moment.offset_minutes()),
            _ => text.extend([" ", &offset_text(moment.offset_minutes())]),
        }
    }
    Ok(text)
}

/// Reads a date or a time. Of its style only the order of day, month and year matters.
pub(super) fn read_time(text: &str, style: i64, to: Type) -> Result<Value<'static>> {
    let (date, _) = layout(style).ok_or_else(|| no_such_style(9809, style, to))?;
    let order = match date.chars().next() {
        Some('d') => DateOrder::DayMonthYear,
        Some('y' | 'Y') => DateOrder::YearMonthDay,
        _ => DateOrder::MonthDayYear,
    };
    let conversion = Conversion::explicit(ExprType::of(Type::VarCharMax), to)?;
    Ok(conversion.convert(text.into(), order)?.into_owned())
}

/// Reads hexadecimal digits, in style 1 after `0x`; `None` for style 0, which takes the text's bytes.
pub(super) fn read_binary(text: &str, style: i64) -> Result<Option<Vec<u8>>> {
    let digits = match style {
        0 => return Ok(None),
        1 if !text.is_empty() => text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")),
        1 | 2 => Some(text),
        _ => return Err(no_such_style(9809, style, Type::Bytes)),
    };
    let nibble = |digit: &u8| char::from(*digit).to_digit(16);
    let byte = |pair: &[u8]| Some((nibble(pair.first()?)? * 16 + nibble(pair.get(1)?)?) as u8);
    let bytes =
        digits.and_then(|digits| digits.trim_end().as_bytes().chunks(2).map(byte).collect());
    let prefix = if style == 1 { "0x and then " } else { "" };
    let malformed =
        || Error::new(8114, format!("Style {style} needs {prefix}pairs of hexadecimal digits."));
    bytes.map(Some).ok_or_else(malformed)
}
