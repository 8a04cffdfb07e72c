//! Conversions to the text types.

use std::borrow::Cow;

use super::{Truncation, binary};
use crate::types::spelling::MONTHS;
use crate::types::{DateTime, Type, Value, ValueError};

pub(super) fn to_text<'a>(
    value: Value<'a>,
    from: Type,
    to: Type,
    overflow: Truncation,
) -> Result<Value<'a>, ValueError> {
    // Cutting a number or an identifier short would give another one, so it is never done.
    let indivisible =
        matches!(value, Value::Int(_) | Value::Float(_) | Value::Decimal(_) | Value::Uuid(_));
    let starred = matches!(from, Type::TinyInt | Type::SmallInt | Type::Int) && !to.is_national();
    let mut text = match value {
        Value::Text(text) => text,
        Value::Binary(bytes) => binary::decode_text(&bytes, to).into(),
        Value::Float(number) => six_digits(number).into(),
        Value::Decimal(amount) if matches!(from, Type::Money | Type::SmallMoney) => {
            amount.rescale(2).unwrap_or(amount).to_string().into()
        }
        Value::DateTime(moment) if matches!(from, Type::DateTime | Type::SmallDateTime) => {
            to_the_minute(moment).into()
        }
        other => from.to_text(&other).into(),
    };
    if indivisible && to.length().is_some_and(|limit| text.len() > limit) {
        if !starred || overflow == Truncation::Refuse {
            return Err(ValueError::overflow(text, to));
        }
        text = "*".into();
    }
    fit(text, to, overflow).map(Value::Text)
}

/// Cuts or pads text to the length of `to`.
fn fit(mut text: Cow<'_, str>, to: Type, overflow: Truncation) -> Result<Cow<'_, str>, ValueError> {
    let Some(limit) = to.length().filter(|_| !to.takes_unchanged(&text)) else { return Ok(text) };
    let (mut length, mut end) = (0, text.len());
    for (position, character) in text.char_indices() {
        let units = if to.is_national() { character.len_utf16() } else { 1 };
        if length + units > limit {
            end = position;
            break;
        }
        length += units;
    }
    if overflow == Truncation::Refuse && text[end..].bytes().any(|byte| byte != b' ') {
        return Err(ValueError::too_long(text, to));
    }
    match &mut text {
        Cow::Borrowed(text) => *text = &text[..end],
        Cow::Owned(text) => text.truncate(end),
    }
    if to.is_padded() && length < limit {
        text.to_mut().extend(std::iter::repeat_n(' ', limit - length));
    }
    Ok(text)
}

/// At most six significant digits, with a three-digit exponent where one is needed: `123457`, `1.23457e+006`.
fn six_digits(number: f64) -> String {
    fn trimmed(digits: &str) -> &str {
        if digits.contains('.') {
            digits.trim_end_matches('0').trim_end_matches('.')
        } else {
            digits
        }
    }
    let scientific = format!("{number:.5e}");
    match scientific
        .split_once('e')
        .and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?)))
    {
        Some((_, exponent @ -4..6)) => {
            trimmed(&format!("{number:.*}", (5 - exponent) as usize)).to_owned()
        }
        Some((digits, exponent)) => format!("{}e{exponent:+04}", trimmed(digits)),
        None => scientific,
    }
}

/// `Jan  6 2016  3:04PM`.
fn to_the_minute(moment: DateTime) -> String {
    let ((year, month, day), (hour, minute, ..)) = (moment.date().parts(), moment.time().parts());
    let half = if hour < 12 { "AM" } else { "PM" };
    format!(
        "{:.3} {day:2} {year} {:2}:{minute:02}{half}",
        MONTHS[month as usize - 1],
        (hour + 11) % 12 + 1
    )
}
