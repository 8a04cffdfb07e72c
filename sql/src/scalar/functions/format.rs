//! `FORMAT`, with .NET's format strings in US English, `FORMATMESSAGE` and `STR`.

use rowtide::types::{DateTimeOffset, Decimal, Kind, Type, Value};

use super::Definition;
use super::calendar::days_into_week;
use super::dates::instant;
use crate::scalar::arithmetic::cut;
use crate::scalar::convert::Culture;
use crate::scalar::function::Signature;
use crate::scalar::styles::{MONTHS, WEEKDAYS, grouped, offset_text, scientific};
use crate::scalar::typing::{is_number, is_temporal};
use crate::scalar::{Function, format_message};
use crate::{Error, Result};

pub(super) const FUNCTIONS: &[Definition] =
    &[("FORMAT", 2, 3, format), ("FORMATMESSAGE", 1, 21, message), ("STR", 1, 3, right_aligned)];

const RESULT: Type = Type::NVarChar(4000);

/// A format that .NET would not take gives NULL.
fn format(mut call: Signature<'_>) -> Result<Function> {
    let ty = call.ty(0);
    if !is_temporal(ty) && (!is_number(ty) || ty == Type::Bit) {
        return Err(call.invalid(0));
    }
    call.coerce_from(1, RESULT)?;
    call.returns(RESULT, move |a| {
        if Culture::of(&a, 2)? != Culture::US {
            return Err(Error::unsupported("FORMAT in a culture other than en-US"));
        }
        let (value, pattern) = (&a.values[0], a.text(1));
        let text =
            if is_number(ty) { number(value, pattern) } else { date(instant(value), pattern, ty) };
        cut(text.into(), RESULT)
    })
}

/// A piece of a custom format.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Piece {
    /// A character that may have a meaning.
    Plain(char),
    /// One that was quoted or escaped.
    Quoted(char),
}

fn pieces(pattern: &str) -> Vec<Piece> {
    let (mut pieces, mut characters) = (Vec::new(), pattern.chars());
    while let Some(character) = characters.next() {
        match character {
            '\\' => pieces.extend(characters.next().map(Piece::Quoted)),
            '\'' | '"' => pieces
                .extend(characters.by_ref().take_while(|&c| c != character).map(Piece::Quoted)),
            _ => pieces.push(Piece::Plain(character)),
        }
    }
    pieces
}

fn date(moment: DateTimeOffset, pattern: &str, ty: Type) -> Option<String> {
    let pattern = match pattern {
        _ if ty.kind() == Kind::Time && pattern.chars().count() == 1 => r"hh\:mm\:ss",
        "d" => "M/d/yyyy",
        "D" => "dddd, MMMM d, yyyy",
        "f" => "dddd, MMMM d, yyyy h:mm tt",
        "F" | "U" => "dddd, MMMM d, yyyy h:mm:ss tt",
        "g" => "M/d/yyyy h:mm tt",
        "G" | "" => "M/d/yyyy h:mm:ss tt",
        "m" | "M" => "MMMM d",
        "o" | "O" => "yyyy-MM-ddTHH:mm:ss.fffffffK",
        "r" | "R" => "ddd, dd MMM yyyy HH:mm:ss 'GMT'",
        "s" => "yyyy-MM-ddTHH:mm:ss",
        "t" => "h:mm tt",
        "T" => "h:mm:ss tt",
        "u" => "yyyy-MM-dd HH:mm:ssZ",
        "y" | "Y" => "MMMM yyyy",
        _ if pattern.chars().count() == 1 => return None,
        _ => pattern,
    };
    let mut text = String::new();
    for run in pieces(pattern).chunk_by(|a, b| a == b) {
        match run[0] {
            // A time of day is a span to .NET, which has fewer fields and no bare separators.
            Piece::Plain(letter) if ty.kind() == Kind::Time => {
                let letter =
                    "hmsfF".contains(letter).then_some(if letter == 'h' { 'H' } else { letter })?;
                text += &date_field(moment, letter, run.len(), ty)?;
            }
            Piece::Plain(letter) => text += &date_field(moment, letter, run.len(), ty)?,
            Piece::Quoted(character) => text.extend(run.iter().map(|_| character)),
        }
    }
    Some(text)
}

fn date_field(moment: DateTimeOffset, letter: char, count: usize, ty: Type) -> Option<String> {
    let (year, month, day) = moment.local().date().parts();
    let (hour, minute, second, ticks) = moment.local().time().parts();
    let padded = |number: u32| format!("{number:0width$}", width = count.min(2));
    let named = |name: &str| if count == 3 { name[..3].to_owned() } else { name.to_owned() };
    let fraction = || format!("{ticks:07}").get(..count).map(str::to_owned);
    let offset = offset_text(moment.offset_minutes());
    Some(match (letter, count) {
        ('y', ..=2) => padded(year.unsigned_abs() % 100),
        ('y', _) => format!("{year:0count$}"),
        ('M', ..=2) => padded(month),
        ('M', _) => named(MONTHS[month as usize - 1]),
        ('d', ..=2) => padded(day),
        ('d', _) => named(WEEKDAYS[days_into_week(moment.local().date(), 1) as usize]),
        ('H', _) => padded(hour),
        ('h', _) => padded((hour + 11) % 12 + 1),
        ('m', _) => padded(minute),
        ('s', _) => padded(second),
        ('f', _) => fraction()?,
        ('F', _) => fraction()?.trim_end_matches('0').to_owned(),
        ('t', _) => (if hour < 12 { "AM" } else { "PM" })[..count.min(2)].to_owned(),
        ('z', 1) => format!("{:+}", moment.offset_minutes() / 60),
        ('z', 2) => offset[..3].to_owned(),
        ('z', _) => offset,
        ('K', _) if ty.kind() == Kind::DateTimeOffset => offset,
        ('K' | '%', _) => String::new(),
        _ => letter.to_string().repeat(count),
    })
}

/// The digits of a number's magnitude times 10^`shift`, rounded half away from zero to `decimals`.
fn fixed(value: &Value<'_>, shift: i32, decimals: usize) -> String {
    let exact = value.to_decimal().or_else(|| Decimal::from_f64(value.to_f64()?));
    let rounded = exact.and_then(|Decimal { mantissa, scale }| {
        let factor = Decimal::power_of_ten(shift.max(0).try_into().ok()?)?;
        let scale = scale.checked_add(shift.min(0).unsigned_abs().try_into().ok()?)?;
        Decimal::new(mantissa.abs().checked_mul(factor)?, scale).rescale(decimals.try_into().ok()?)
    });
    let inexact =
        || format!("{:.decimals$}", value.to_f64().unwrap_or(0.0).abs() * 10f64.powi(shift));
    rounded.map_or_else(inexact, |number| number.to_string())
}

/// `-` for a negative number whose digits are not all zero.
fn sign(value: &Value<'_>, digits: &str) -> &'static str {
    let shows = digits.contains(|digit| matches!(digit, '1'..='9'));
    if shows && value.to_f64().is_some_and(|number| number < 0.0) { "-" } else { "" }
}

fn number(value: &Value<'_>, pattern: &str) -> Option<String> {
    let standard = pattern.split_at_checked(1).filter(|(letter, count)| {
        letter.starts_with(char::is_alphabetic)
            && count.len() <= 2
            && count.bytes().all(|b| b.is_ascii_digit())
    });
    let Some((letter, count)) = standard.or(pattern.is_empty().then_some(("G", ""))) else {
        return Some(custom_number(value, &pieces(pattern)));
    };
    let count = count.parse::<usize>().ok();
    let (decimals, width) = (count.unwrap_or(2), count.unwrap_or(0));
    let digits = match letter {
        "N" | "n" | "C" | "c" => grouped(&fixed(value, 0, decimals)),
        "F" | "f" => fixed(value, 0, decimals),
        "P" | "p" => grouped(&fixed(value, 2, decimals)) + "%",
        "D" | "d" => format!("{:0width$}", value.as_int()?.unsigned_abs()),
        "X" | "x" => {
            let number = value.as_int()?;
            let bits =
                i32::try_from(number).map_or(number.cast_unsigned(), |n| n.cast_unsigned().into());
            return Some(if letter == "X" {
                format!("{bits:0width$X}")
            } else {
                format!("{bits:0width$x}")
            });
        }
        "E" | "e" => {
            return Some(scientific(value.to_f64()?, count.unwrap_or(6), letter.parse().ok()?, 3));
        }
        "G" | "g" | "R" | "r" => {
            return Some(match (value, count) {
                (_, None | Some(0)) => value.to_string(),
                (_, Some(count)) => {
                    format!("{:.*e}", count - 1, value.to_f64()?).parse::<f64>().ok()?.to_string()
                }
            });
        }
        _ => return None,
    };
    Some(match (letter, sign(value, &digits)) {
        ("C" | "c", "") => format!("${digits}"),
        ("C" | "c", _) => format!("(${digits})"),
        (_, sign) => format!("{sign}{digits}"),
    })
}

/// A format of `0`, `#`, `.`, `,` and `%`, with up to three sections: positive, negative and zero.
fn custom_number(value: &Value<'_>, pattern: &[Piece]) -> String {
    let sections: Vec<_> = pattern.split(|&piece| piece == Piece::Plain(';')).collect();
    let number = value.to_f64().unwrap_or(0.0);
    let own = sections
        .get(if number < 0.0 {
            1
        } else if number == 0.0 {
            2
        } else {
            0
        })
        .filter(|own| !own.is_empty());
    let section = own.unwrap_or(&sections[0]);
    let is_digit = |piece: &Piece| matches!(piece, Piece::Plain('0' | '#'));
    let is_zero = |piece: &&Piece| **piece == Piece::Plain('0');
    let point =
        section.iter().position(|&piece| piece == Piece::Plain('.')).unwrap_or(section.len());
    let (whole_pattern, fraction_pattern) = section.split_at(point);
    let [whole_places, fraction_places] = [whole_pattern, fraction_pattern]
        .map(|half| half.iter().filter(|piece| is_digit(piece)).collect::<Vec<_>>());

    // A comma among the digits groups them; each one after the last digit divides by a thousand.
    let (among, after) =
        whole_pattern.split_at(whole_pattern.iter().rposition(is_digit).map_or(0, |last| last + 1));
    let count = |pieces: &[Piece], wanted| {
        pieces.iter().filter(|&&piece| piece == Piece::Plain(wanted)).count() as i32
    };
    let digits =
        fixed(value, 2 * count(section, '%') - 3 * count(after, ','), fraction_places.len());
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let least_whole =
        whole_places.len() - whole_places.iter().position(is_zero).unwrap_or(whole_places.len());
    let whole = format!("{:0>least_whole$}", whole.trim_start_matches('0'));
    let least_fraction = fraction_places.iter().rposition(is_zero).map_or(0, |last| last + 1);
    let fraction = &fraction[..fraction.trim_end_matches('0').len().max(least_fraction)];

    let mut text = String::from(if own.is_some() { "" } else { sign(value, &digits) });
    let (mut whole, mut fraction, mut places_left) =
        (whole.chars(), fraction.chars(), whole_places.len());
    for (position, piece) in section.iter().enumerate() {
        match *piece {
            _ if is_digit(piece) && position > point => text.extend(fraction.next()),
            Piece::Plain('0' | '#' | '.') if position <= point => {
                places_left = places_left.saturating_sub(1);
                while whole.as_str().len() > places_left {
                    text.extend(whole.next());
                    let left = whole.as_str().len();
                    text.extend(
                        (left > 0 && left % 3 == 0 && count(among, ',') > 0).then_some(','),
                    );
                }
                text.extend((position == point && !fraction.as_str().is_empty()).then_some('.'));
            }
            Piece::Plain(',' | '.') => {}
            Piece::Plain(character) | Piece::Quoted(character) => text.push(character),
        }
    }
    text
}

fn message(call: Signature<'_>) -> Result<Function> {
    if call.ty(0).kind() != Kind::Text {
        return Err(Error::unsupported("FORMATMESSAGE with a message's number"));
    }
    let function =
        call.returns(RESULT, |a| cut(format_message(a.text(0), &a.values[1..])?.into(), RESULT))?;
    Ok(function.seeing_null_from(1))
}

/// `STR(number, length, decimals)`. Decimals give way to the length, and then all is asterisks.
fn right_aligned(mut call: Signature<'_>) -> Result<Function> {
    call.coerce(0, Type::Float)?;
    call.coerce_from(1, Type::Int)?;
    call.returns(Type::VarChar(8000), |a| {
        let (length @ 1..=8000, decimals @ 0..) = (a.int_or(1, 10), a.int_or(2, 0)) else {
            return Ok(Value::Null);
        };
        let length = length as usize;
        let spellings = (0..=decimals.min(16) as usize).rev().map(|decimals| {
            let digits = fixed(&a.values[0], 0, decimals);
            format!("{:>length$}", format!("{}{digits}", sign(&a.values[0], &digits)))
        });
        Ok(spellings
            .into_iter()
            .find(|text| text.len() == length)
            .unwrap_or_else(|| "*".repeat(length))
            .into())
    })
}
