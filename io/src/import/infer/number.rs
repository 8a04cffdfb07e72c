//! Reading numbers as people write them.

use std::fmt::LowerExp;

use rowtide::types::{Decimal, Type, Value};

use super::Evidence;
use crate::import::options::DecimalMark;

/// A number written with a plus and at least this many digits is taken for a phone number.
const PHONE_DIGITS: usize = 7;
/// The most significant digits that any float needs.
const FLOAT_DIGITS: usize = 17;

/// The number that `text` spells under `mark`: a decimal at the scale that is written, or a float if none can hold it.
#[inline]
pub(super) fn read_number(text: &str, mark: DecimalMark) -> Option<(Value<'static>, Evidence)> {
    match plain(text.as_bytes(), mark) {
        Some(number) => Some((number.into(), Evidence::Plain)),
        None => spelled(text, mark),
    }
}

/// Whether `text` is how a spreadsheet saves a whole number of 12 digits or more: `1.23457E+11`.
pub(super) fn is_rounded(text: &str) -> bool {
    text.split_once("E+").is_some_and(|(digits, power)| {
        let shown = digits.bytes().filter(u8::is_ascii_digit).count();
        power.trim_end().parse().is_ok_and(|power: usize| power >= 11 && shown <= power)
    })
}

impl DecimalMark {
    /// The mark, and the other character, which may group thousands.
    fn bytes(self) -> (u8, u8) {
        if self == Self::Point { (b'.', b',') } else { (b',', b'.') }
    }
}

/// Nearly all numbers: an optional minus, up to 18 digits with no needless zero in front, and at most one mark.
#[inline]
pub(super) fn plain(text: &[u8], mark: DecimalMark) -> Option<Decimal> {
    let (digits, mark) = (text.strip_prefix(b"-").unwrap_or(text), mark.bytes().0);
    if !matches!(digits.len(), 1..=18) || matches!(digits, [b'0', b'0'..=b'9', ..]) {
        return None;
    }
    let (mut magnitude, mut scale) = (0i64, 0);
    for (position, &byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => magnitude = magnitude * 10 + i64::from(byte - b'0'),
            _ if byte == mark && scale == 0 && position + 1 < digits.len() => {
                scale = digits.len() - position - 1
            }
            _ => return None,
        }
    }
    Some(Decimal::new(
        (if digits.len() < text.len() { -magnitude } else { magnitude }).into(),
        scale as u8,
    ))
}

fn spelled(text: &str, mark: DecimalMark) -> Option<(Value<'static>, Evidence)> {
    let ascii: String = text.trim().chars().map(to_ascii).collect::<Option<_>>()?;
    let (mark, group) = mark.bytes();
    let accounting =
        ascii.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).or(ascii.strip_suffix('-'));
    let unsigned = accounting.or(ascii.strip_prefix(['-', '+'])).unwrap_or(&ascii);
    let (digits, exponent) = unsigned
        .split_once(['e', 'E'])
        .map_or((unsigned, None), |(digits, power)| (digits, Some(power)));
    let (whole, fraction) = digits
        .split_once(char::from(mark))
        .map_or((digits, None), |(whole, rest)| (whole, Some(rest)));
    let separator = whole.bytes().find(|byte| [group, b' ', b'\''].contains(byte));
    let whole =
        separator.map_or(Some(whole.to_owned()), |separator| ungroup(whole, separator.into()))?;
    let after = fraction.unwrap_or_default();
    if whole.len() + after.len() == 0
        || !whole.bytes().chain(after.bytes()).all(|byte| byte.is_ascii_digit())
    {
        return None;
    }

    let is_phone = ascii.starts_with('+') && fraction.is_none() && whole.len() >= PHONE_DIGITS;
    // `(7)`, `7-`, `7.`, `1E5` and `555 123` are as often labels as numbers.
    let is_label = after.is_empty()
        && (accounting.is_some()
            || fraction.is_some()
            || exponent.is_some_and(|power| !power.starts_with(['+', '-']))
            || separator == Some(b' ') && text.is_ascii());
    let evidence = match () {
        () if is_phone || whole.len() > 1 && whole.starts_with('0') => Evidence::Lossy,
        () if is_label => Evidence::Weak,
        () => Evidence::Plain,
    };

    let sign = if accounting.is_some() || ascii.starts_with('-') { "-" } else { "" };
    let power: i16 = exponent.map_or(Some(0), |power| power.parse().ok())?;
    if let Some(number) =
        exact(&format!("{sign}{whole}{after}"), i64::from(power) - after.len() as i64)
    {
        return Some((number.into(), evidence));
    }
    let float: f64 = format!("{sign}{whole}.{after}0e{power}").parse().ok()?;
    let digits = format!("{whole}{after}");
    let keeps_digits = exponent.is_some() && has_digits(float, &digits);
    let in_range = float.is_finite() && (float != 0.0 || digits.bytes().all(|digit| digit == b'0'));
    in_range.then(|| (float.into(), if keeps_digits { evidence } else { Evidence::Lossy }))
}

/// Whether the nearest value of `ty`, a `float` or a `real`, has all the digits of `number`.
pub(super) fn fits_float(number: &Value<'_>, ty: Type) -> bool {
    let text = match number {
        Value::Decimal(number)
            if ty == Type::Float && u32::from(number.digits()) <= f64::DIGITS =>
        {
            return true;
        }
        Value::Decimal(number) => format!("{}e-{}", number.mantissa, number.scale),
        Value::Float(float) if ty == Type::Real => format!("{float:e}"),
        _ => return true,
    };
    if ty == Type::Real {
        text.parse().is_ok_and(|real: f32| has_digits(real, &text))
    } else {
        text.parse().is_ok_and(|float: f64| has_digits(float, &text))
    }
}

/// Whether `float` prints with the significant digits of `text`: at its shortest, or when asked for as many.
fn has_digits(float: impl LowerExp, text: &str) -> bool {
    let significant = |text: &str| {
        let digits = text.split('e').next().unwrap_or_default().replace(['-', '.'], "");
        digits.trim_matches('0').to_owned()
    };
    let written = significant(text);
    written.len() <= FLOAT_DIGITS
        && (significant(&format!("{float:e}")) == written
            || significant(&format!("{float:.*e}", written.len().saturating_sub(1))) == written)
}

/// `digits` × 10^`power`, if a decimal can hold it.
fn exact(digits: &str, power: i64) -> Option<Decimal> {
    let shift =
        u8::try_from(power.unsigned_abs()).ok().filter(|&shift| shift <= Decimal::MAX_DIGITS)?;
    let mantissa: i128 = digits.parse().ok()?;
    let number = match power {
        ..0 => Decimal::new(mantissa, shift),
        _ => Decimal::new(mantissa.checked_mul(Decimal::power_of_ten(shift)?)?, 0),
    };
    number.fits(Decimal::MAX_DIGITS).then_some(number)
}

/// The digits of `1,234,567`; `None` unless the groups are those of thousands.
fn ungroup(whole: &str, separator: char) -> Option<String> {
    let (first, rest) = whole.split_once(separator)?;
    let well_grouped = matches!(first.as_bytes(), [b'1'..=b'9', ..] if first.len() <= 3)
        && rest.split(separator).all(|group| group.len() == 3);
    well_grouped.then(|| whole.replace(separator, ""))
}

/// The ASCII character that a typographic or full-width one stands for.
fn to_ascii(character: char) -> Option<char> {
    match character {
        '\u{2212}' | '\u{2013}' => Some('-'),
        '\u{A0}' | '\u{2009}' | '\u{202F}' => Some(' '),
        '\u{2019}' => Some('\''),
        '\u{FF01}'..='\u{FF5E}' => char::from_u32(u32::from(character) - 0xFEE0),
        _ => character.is_ascii().then_some(character),
    }
}
