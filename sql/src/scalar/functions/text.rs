//! Functions that measure, cut and build text.
//!
//! Positions and lengths count characters, as under SQL Server's `_SC` collations.

use std::borrow::Cow;
use std::ops::Range;

use rowtide::types::{Kind, Truncation, Type, Value, cast};

use super::{Definition, MANY};
use crate::scalar::Function;
use crate::scalar::arithmetic::cut;
use crate::scalar::function::{Arguments, Signature, check_size};
use crate::scalar::typing::{is_opaque, varying};
use crate::{Error, Result};

pub(super) const FUNCTIONS: &[Definition] = &[
    ("LEN", 1, 1, length),
    ("LEFT", 2, 2, |call| end(call, End::Left)),
    ("RIGHT", 2, 2, |call| end(call, End::Right)),
    ("SUBSTRING", 3, 3, substring),
    ("STUFF", 4, 4, stuff),
    ("LTRIM", 1, 2, |call| trim(call, &[End::Left])),
    ("RTRIM", 1, 2, |call| trim(call, &[End::Right])),
    ("TRIM", 1, 2, |call| trim(call, &[End::Left, End::Right])),
    ("UPPER", 1, 1, |call| map(call, |text| recase(text, char::to_uppercase))),
    ("LOWER", 1, 1, |call| map(call, |text| recase(text, char::to_lowercase))),
    ("REVERSE", 1, 1, |call| map(call, |text| text.chars().rev().collect())),
    ("REPLICATE", 2, 2, replicate),
    ("SPACE", 1, 1, space),
    ("CONCAT", 2, MANY, |call| concat(call, 0)),
    ("CONCAT_WS", 3, MANY, |call| concat(call, 1)),
    ("ASCII", 1, 1, ascii),
    ("UNICODE", 1, 1, unicode),
    ("CHAR", 1, 1, character),
    ("NCHAR", 1, 1, national_character),
    ("QUOTENAME", 1, 2, quote_name),
    ("PARSENAME", 2, 2, parse_name),
    ("STRING_ESCAPE", 2, 2, string_escape),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Left,
    Right,
}

/// The byte offset of the character after the first `count`, or the end.
pub(super) fn offset(text: &str, count: i64) -> usize {
    let count = usize::try_from(count).unwrap_or(0);
    text.char_indices().nth(count).map_or(text.len(), |(offset, _)| offset)
}

/// A part of a text, without a copy if the text is borrowed.
fn part(text: Cow<'_, str>, range: Range<usize>) -> Value<'_> {
    match text {
        Cow::Borrowed(text) => text[range].into(),
        Cow::Owned(text) => text[range].to_owned().into(),
    }
}

/// The type of a text that may grow: 8,000 bytes, unless `ty` has no limit.
pub(super) fn roomy(ty: Type) -> Type {
    varying(ty, ty.length().map(|_| usize::MAX))
}

/// The type of a part of the first argument whose length is another argument.
fn part_type(call: &Signature<'_>, length: usize) -> Type {
    let (ty, wanted) = (call.ty(0), call.types[length].constant());
    let wanted = wanted.and_then(|wanted| usize::try_from(wanted).ok()).unwrap_or(usize::MAX);
    let available = if is_opaque(ty) { Some(usize::MAX) } else { ty.length() };
    let units_per_character = if ty.is_national() { 2 } else { 1 };
    varying(
        ty,
        available.map(|available| available.min(wanted.saturating_mul(units_per_character))),
    )
}

fn count_argument(arguments: &Arguments<'_, '_>, position: usize) -> Result<i64> {
    match arguments.int(position) {
        count @ 0.. => Ok(count),
        count => {
            Err(Error::new(537, format!("LEFT, RIGHT and SUBSTRING take no length of {count}.")))
        }
    }
}

fn length(mut call: Signature<'_>) -> Result<Function> {
    call.text(0)?;
    let ty = call.position_type(0);
    call.returns(ty, |a| Ok(a.text(0).trim_end_matches(' ').chars().count().into()))
}

fn end(mut call: Signature<'_>, end: End) -> Result<Function> {
    call.text(0)?;
    let ty = part_type(&call, 1);
    call.coerce(1, Type::BigInt)?;
    call.returns(ty, move |mut a| {
        let (count, text) = (count_argument(&a, 1)?, a.take_text(0));
        let range = match end {
            End::Left => 0..offset(&text, count),
            End::Right => offset(&text, text.chars().count() as i64 - count)..text.len(),
        };
        Ok(part(text, range))
    })
}

fn substring(mut call: Signature<'_>) -> Result<Function> {
    if call.types[0].is_null_literal() {
        call.text(0)?;
    }
    if !matches!(call.ty(0).kind(), Kind::Text | Kind::Binary) || call.ty(0) == Type::Xml {
        return Err(call.invalid(0));
    }
    let ty = part_type(&call, 2);
    call.coerce_from(1, Type::BigInt)?;
    call.returns(ty, move |mut a| {
        // A start before the first character uses up some of the length.
        let skipped = a.int(1).saturating_sub(1);
        let count = count_argument(&a, 2)?.saturating_add(skipped.min(0)).max(0);
        match a.take(0) {
            Value::Text(text) => {
                let start = offset(&text, skipped);
                let end = start + offset(&text[start..], count);
                if ty.length().is_some() {
                    cut(part(text, start..end), ty)
                } else {
                    Ok(part(text, start..end))
                }
            }
            value => {
                let rest =
                    value.as_bytes().unwrap_or_default().iter().skip(skipped.max(0) as usize);
                let count = ty.length().unwrap_or(usize::MAX).min(count as usize);
                Ok(rest.take(count).copied().collect::<Vec<_>>().into())
            }
        }
    })
}

fn stuff(mut call: Signature<'_>) -> Result<Function> {
    let (text, inserted) = (call.text(0)?, call.text(3)?);
    let family = if inserted.is_national() { inserted } else { text };
    let ty = varying(family, [text, inserted].into_iter().map(|ty| ty.length_as(family)).sum());
    call.coerce(1, Type::BigInt)?;
    call.coerce(2, Type::BigInt)?;
    let function = call.returns(ty, move |a| {
        let (text, position, count) = (a.text(0), a.int(1), a.int(2));
        let start = offset(text, position.saturating_sub(1));
        if position < 1 || count < 0 || start == text.len() {
            return Ok(Value::Null);
        }
        check_size(text.len() + a.text(3).len())?;
        let rest = &text[start..];
        cut([&text[..start], a.text(3), &rest[offset(rest, count)..]].concat().into(), ty)
    })?;
    Ok(function.seeing_null_from(3))
}

fn trim(mut call: Signature<'_>, ends: &'static [End]) -> Result<Function> {
    let ty = call.texts()?;
    let collation = call.collation();
    call.returns(ty, move |mut a| {
        let text = a.take_text(0);
        let set = a.values.get(1).and_then(Value::as_text).unwrap_or(" ");
        let trimmed = |c| set.chars().any(|one| collation.fold_char(one) == collation.fold_char(c));
        let kept = if ends.contains(&End::Right) { text.trim_end_matches(trimmed) } else { &text };
        let end = kept.len();
        let kept = if ends.contains(&End::Left) { kept.trim_start_matches(trimmed) } else { kept };
        let start = end - kept.len();
        Ok(part(text, start..end))
    })
}

fn map(mut call: Signature<'_>, change: fn(&str) -> String) -> Result<Function> {
    let ty = call.texts()?;
    call.returns(ty, move |a| Ok(change(a.text(0)).into()))
}

/// Changes case one character for one, so `ß` stays.
fn recase<I: ExactSizeIterator<Item = char>>(text: &str, change: fn(char) -> I) -> String {
    let single = |c| Some(change(c)).filter(|changed| changed.len() == 1)?.next();
    text.chars().map(|c| single(c).unwrap_or(c)).collect()
}

fn replicate(mut call: Signature<'_>) -> Result<Function> {
    let ty = roomy(call.text(0)?);
    call.coerce(1, Type::BigInt)?;
    call.returns(ty, move |a| {
        let Ok(times) = usize::try_from(a.int(1)) else { return Ok(Value::Null) };
        let fitting = ty.length().map(|limit| limit / a.text(0).chars().count().max(1));
        let times = fitting.map_or(times, |fitting| fitting.min(times));
        check_size(a.text(0).len().saturating_mul(times))?;
        cut(a.text(0).repeat(times).into(), ty)
    })
}

fn space(mut call: Signature<'_>) -> Result<Function> {
    call.coerce(0, Type::Int)?;
    call.returns(Type::VarChar(8000), |a| {
        Ok(usize::try_from(a.int(0)).ok().map(|count| " ".repeat(count.min(8000))).into())
    })
}

/// Joins the arguments from `first` on that are not NULL; one before them is the separator.
fn concat(mut call: Signature<'_>, first: usize) -> Result<Function> {
    (0..call.types.len()).try_for_each(|position| call.open_legacy_text(position))?;
    let family = call.texts()?;
    let lengths = call.types.iter().map(|argument| argument.ty.length_as(family));
    let separators = family.length().unwrap_or(0) * first * call.types.len();
    let ty = varying(family, lengths.sum::<Option<usize>>().map(|sum| sum + separators));
    let function = call.returns(ty, move |a| {
        let separator = if first == 0 { "" } else { a.text(0) };
        let parts: Vec<_> = a.values[first..].iter().filter_map(Value::as_text).collect();
        check_size(parts.iter().map(|part| part.len() + separator.len()).sum())?;
        cut(parts.join(separator).into(), ty)
    })?;
    Ok(function.seeing_null_from(0))
}

fn ascii(mut call: Signature<'_>) -> Result<Function> {
    call.text(0)?;
    call.returns(Type::Int, |a| {
        let first = &a.text(0)[..offset(a.text(0), 1)];
        let bytes = cast(first.into(), Type::VarCharMax, Type::Bytes, Truncation::Cut)?;
        Ok(match bytes.as_bytes() {
            Some(&[code]) => code.into(),
            Some([_, ..]) => b'?'.into(),
            _ => Value::Null,
        })
    })
}

fn unicode(mut call: Signature<'_>) -> Result<Function> {
    call.text(0)?;
    call.returns(Type::Int, |a| Ok(a.text(0).chars().next().map(u32::from).into()))
}

fn character(mut call: Signature<'_>) -> Result<Function> {
    call.coerce(0, Type::Int)?;
    call.returns(Type::Char(1), |a| {
        let byte = u8::try_from(a.int(0)).ok().map(|code| vec![code]);
        Ok(cast(byte.into(), Type::Bytes, Type::Char(1), Truncation::Cut)?)
    })
}

fn national_character(mut call: Signature<'_>) -> Result<Function> {
    call.coerce(0, Type::Int)?;
    call.returns(Type::NVarChar(2), |a| {
        Ok(u32::try_from(a.int(0)).ok().and_then(char::from_u32).map(String::from).into())
    })
}

fn quote_name(mut call: Signature<'_>) -> Result<Function> {
    call.texts()?;
    call.returns(Type::NVarChar(258), |a| {
        let quote = a.values.get(1).and_then(Value::as_text).and_then(|quote| quote.chars().next());
        let pairs = ["[]", "''", "\"\"", "()", "<>", "{}", "``"];
        let pair = pairs.into_iter().find(|pair| pair.contains(quote.unwrap_or('[')));
        let quoted = pair.filter(|_| a.text(0).encode_utf16().count() <= 128).map(|pair| {
            let (open, close) = pair.split_at(1);
            format!("{open}{}{close}", a.text(0).replace(close, &close.repeat(2)))
        });
        Ok(quoted.into())
    })
}

/// A part of a dotted name, counted from the right. Its parts need not be valid identifiers.
fn parse_name(mut call: Signature<'_>) -> Result<Function> {
    call.text(0)?;
    call.coerce(1, Type::Int)?;
    call.returns(Type::NVarChar(128), |a| {
        let text = a.text(0);
        let parts = match text.contains(['[', '"']) {
            true => crate::syntax::parse_name_parts(text).unwrap_or_default(),
            false => text.splitn(5, '.').map(str::to_owned).collect(),
        };
        let valid = parts.len() <= 4 && parts.iter().all(|part| part.encode_utf16().count() <= 128);
        let part = usize::try_from(a.int(1) - 1).ok().and_then(|n| parts.into_iter().nth_back(n));
        Ok(part.filter(|part| valid && !part.is_empty()).into())
    })
}

fn string_escape(mut call: Signature<'_>) -> Result<Function> {
    call.texts()?;
    call.returns(Type::Text, |a| {
        if !a.text(1).eq_ignore_ascii_case("json") {
            return Err(Error::new(13622, "STRING_ESCAPE knows only the type 'json'."));
        }
        let mut escaped = String::new();
        for character in a.text(0).chars() {
            match character {
                '"' | '\\' | '/' => escaped.extend(['\\', character]),
                '\n' | '\r' | '\t' => escaped.extend(character.escape_default()),
                '\u{8}' => escaped += "\\b",
                '\u{c}' => escaped += "\\f",
                ..' ' => escaped += &format!("\\u{:04x}", u32::from(character)),
                _ => escaped.push(character),
            }
            check_size(escaped.len())?;
        }
        Ok(escaped.into())
    })
}
