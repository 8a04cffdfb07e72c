//! `CAST`, `CONVERT`, `PARSE` and their `TRY_` forms.

use rowtide::types::{DateOrder, Kind, Type, Value};

use super::function::{Arguments, Signature};
use super::typing::{is_number, is_temporal, varying};
use super::{Conversion, ExprType, Function, styles};
use crate::{Error, Result};

/// What a value that does not convert gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OnFailure {
    Raise,
    Null,
}

impl OnFailure {
    fn settle(self, converted: Result<Value<'_>>) -> Result<Value<'_>> {
        match converted {
            Err(error) if self == Self::Null && error.number() != Error::UNSUPPORTED => {
                Ok(Value::Null)
            }
            converted => converted,
        }
    }
}

/// Resolves a conversion of a value, with or without a style.
pub(crate) fn convert(arguments: &[ExprType], to: Type, failure: OnFailure) -> Result<Function> {
    let mut call = Signature::counted("CONVERT", arguments, 1, 2)?;
    call.coerce(1, Type::Int)?;
    let (from, plain) = (call.ty(0), Conversion::explicit(arguments[0], to)?);
    if arguments.len() == 1 {
        return call.returns(to, move |mut a| failure.settle(plain.apply(a.take(0), a.context)));
    }
    // A style says what the value looks like as text or bytes; that is then converted as usual.
    let spelled = if to.kind() == Kind::Binary { Type::Bytes } else { Type::VarCharMax };
    let finish = Conversion::explicit(ExprType::of(spelled), to).unwrap_or(plain);
    let styled = move |value: &Value<'_>, style: i64| -> Result<Option<Value<'static>>> {
        Ok(match (value, to.kind()) {
            (Value::Text(text), Kind::Binary) => styles::read_binary(text, style)?.map(Value::from),
            (Value::Text(text), _) if is_temporal(to) => {
                return styles::read_time(text, style, to).map(Some);
            }
            (_, Kind::Text) => styles::write(value, from, style, to)?.map(Value::from),
            _ => None,
        })
    };
    call.returns(to, move |mut a| {
        failure.settle(match styled(&a.values[0], a.int(1)) {
            Ok(None) => plain.apply(a.take(0), a.context),
            Ok(Some(value)) if !is_temporal(to) => finish.apply(value, a.context),
            other => other.map(Option::unwrap_or_default),
        })
    })
}

/// Resolves `PARSE(text AS type [USING culture])`.
pub(crate) fn parse(arguments: &[ExprType], to: Type, failure: OnFailure) -> Result<Function> {
    let mut call = Signature::counted("PARSE", arguments, 1, 2)?;
    if call.ty(0).kind() != Kind::Text {
        return Err(call.invalid(0));
    }
    if !is_temporal(to) && (!is_number(to) || to == Type::Bit) {
        return Err(Error::new(10761, format!("PARSE gives numbers, dates and times, not {to}.")));
    }
    call.texts()?;
    // Text with all the digits and an offset is read first, so that any date type takes it.
    let read_as = if is_temporal(to) { Type::DateTimeOffset(7) } else { to };
    let read = Conversion::explicit(ExprType::of(varying(call.ty(0), None)), read_as)?;
    let narrow = Conversion::explicit(ExprType::of(read_as), to)?;
    call.returns(to, move |a| {
        let (culture, text) = (Culture::of(&a, 1)?, a.text(0).trim());
        let plain = if is_temporal(to) { culture.date(text) } else { culture.number(text) };
        let value =
            (!plain.is_empty()).then(|| read.convert(plain.into(), culture.date_order).ok());
        let value = value.flatten().and_then(|value| narrow.apply(value, a.context).ok());
        let unreadable = || Error::new(9819, format!("'{text}' cannot be parsed as {to}."));
        failure.settle(value.ok_or_else(unreadable))
    })
}

/// How a language writes numbers, and dates as numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Culture {
    date_order: DateOrder,
    point: char,
    group: char,
}

impl Culture {
    pub(super) const US: Self =
        Self { date_order: DateOrder::MonthDayYear, point: '.', group: ',' };

    /// The culture that an optional argument names.
    pub(super) fn of(arguments: &Arguments<'_, '_>, position: usize) -> Result<Self> {
        let name = arguments.values.get(position).and_then(Value::as_text).unwrap_or("en-US");
        let british = Self { date_order: DateOrder::DayMonthYear, ..Self::US };
        match name.to_ascii_lowercase().as_str() {
            "en-us" | "en" => Ok(Self::US),
            "en-gb" | "en-au" | "en-nz" | "en-ie" => Ok(british),
            "de-de" | "es-es" | "it-it" | "nl-nl" | "pt-br" => {
                Ok(Self { point: ',', group: '.', ..british })
            }
            "fr-fr" => Ok(Self { point: ',', group: ' ', ..british }),
            _ => Err(Error::unsupported(format_args!("the culture '{name}'"))),
        }
    }

    /// A number without grouping and currency.
    fn number(self, text: &str) -> String {
        let kept = text.chars().filter(|&c| c != self.group && !matches!(c, '$' | '€' | '£'));
        kept.map(|c| if c == self.point { '.' } else { c }).collect::<String>().trim().to_owned()
    }

    /// A date without the name of its weekday.
    fn date(self, text: &str) -> String {
        let weekday =
            |word: &str| styles::WEEKDAYS.iter().any(|day| day.eq_ignore_ascii_case(word));
        text.split_once(',')
            .filter(|(first, _)| weekday(first))
            .map_or(text, |(_, rest)| rest)
            .into()
    }
}
