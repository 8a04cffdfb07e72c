//! Turning fields into the values of a column. Whatever would come out different from what was written is refused.

use rowtide::types::arrow::ColumnBuilder;
use rowtide::types::{DateOrder, Decimal, Kind, SpelledTime, Time, Type, Value, ValueError};

use super::conventions::Conventions;
use super::number::{fits_float, is_rounded, plain};
use super::profile::Origin;
use super::reading::Family;
use crate::import::error::{Fault, excerpt};
use crate::import::options::DecimalMark;
use crate::import::source::{Field, Form};

/// Reads fields as one type.
#[derive(Clone, Copy, Debug)]
pub(in crate::import) struct Converter {
    pub(in crate::import) ty: Type,
    pub(in crate::import) origin: Origin,
    conventions: Conventions,
    family: Option<Family>,
    shortcut: Shortcut,
    /// Whether the type is only a stand-in, because no value has been seen yet.
    expects_none: bool,
}

/// The spelling that nearly all fields of a column have, and that needs no second look. Such a field gets the value
/// that the full reading would give it.
#[derive(Clone, Copy, Debug)]
enum Shortcut {
    None,
    Text,
    /// With this decimal mark; whole numbers only, while the mark is in doubt.
    Number(Option<DecimalMark>),
    /// `2026-01-05`.
    Date,
    /// `2026-01-05 08:00:00.25`, with up to so many digits after the second.
    DateTime(u8),
}

impl Converter {
    pub(in crate::import) fn new(ty: Type, origin: Origin, conventions: Conventions) -> Self {
        let (mark, order) = conventions.or_default();
        let shortcut = match (ty.kind(), conventions.mark) {
            (Kind::Text, _) => Shortcut::Text,
            (Kind::Int | Kind::Decimal, None) if conventions.doubts_points => {
                Shortcut::Number(None)
            }
            (Kind::Int | Kind::Decimal, _) => Shortcut::Number(Some(mark)),
            (Kind::Date, _) => Shortcut::Date,
            _ if let Type::DateTime2(digits) = ty => Shortcut::DateTime(digits),
            _ => Shortcut::None,
        };
        let family = Family::of(ty, mark, order);
        Self { ty, origin, conventions, family, shortcut, expects_none: false }
    }

    pub(super) fn without_values(self) -> Self {
        Self { expects_none: true, shortcut: Shortcut::None, ..self }
    }

    #[inline]
    pub(in crate::import) fn push_field(
        &self,
        field: Field<'_>,
        column: &mut ColumnBuilder,
    ) -> Result<(), Box<Fault>> {
        let pushed = match self.shortcut {
            _ if field.form == Form::Null => column.push_cell(None),
            Shortcut::Text if !field.is_null_word() => column.push_value(&field.text.into()),
            Shortcut::Number(mark) if let Some(number) = plain_number(field, mark) => {
                match (self.ty, number.scale) {
                    (Type::BigInt, 0) => {
                        column.push_cell(Some(&(number.mantissa as i64).to_le_bytes()))
                    }
                    (_, 0) => column.push_value(&Value::Int(number.mantissa as i64)),
                    _ => column.push_value(&number.into()),
                }
            }
            Shortcut::Date
                if let Some(SpelledTime { date: Some(date), time: None, .. }) = iso(field.text) =>
            {
                column.push_value(&date.into())
            }
            Shortcut::DateTime(digits)
                if let Some(moment) =
                    iso(field.text).filter(|moment| moment.fraction_digits <= digits) =>
            {
                column.push_value(&moment.local().into())
            }
            _ => return self.push_read(field, column).map_err(Box::new),
        };
        pushed.map_err(|error| Box::new(error.into()))
    }

    #[inline(never)]
    fn push_read(&self, field: Field<'_>, column: &mut ColumnBuilder) -> Result<(), Fault> {
        if self.expects_none && !field.text.is_empty() {
            return Err(Fault::Unforeseen);
        }
        self.push_exact(&self.read(field)?, column)
    }

    /// Adds a value from a file that has types of its own.
    pub(in crate::import) fn push_typed(
        &self,
        value: &Value<'_>,
        from: Type,
        column: &mut ColumnBuilder,
    ) -> Result<(), Fault> {
        match (value, self.ty.kind()) {
            (Value::Null, _) | (Value::Text(_), Kind::Text) => self.push_exact(value, column),
            (Value::Text(text), _) => {
                self.push_exact(&self.read(Field { text, form: Form::JsonText })?, column)
            }
            (_, Kind::Text) => self.push_exact(&from.to_text(value).into(), column),
            // Data frames turn whole numbers into floats as soon as one is missing.
            (Value::Float(_), Kind::Int | Kind::Decimal)
            | (Value::Int(_) | Value::Decimal(_), Kind::Float) => self.push_exact(
                &self.read(Field { text: &from.to_text(value), form: Form::JsonScalar })?,
                column,
            ),
            _ => self.push_exact(value, column),
        }
    }

    fn read<'a>(&self, field: Field<'a>) -> Result<Value<'a>, Fault> {
        let text = || excerpt(field.text);
        let means_null = self.conventions.words_mean_null && field.is_null_word();
        let Some(family) = self.family else {
            return if means_null {
                Err(Fault::NullWord { text: text() })
            } else {
                Ok(field.text.into())
            };
        };
        if means_null || field.text.is_empty() {
            return Ok(Value::Null);
        }
        let reading =
            family.read(field).ok_or_else(|| ValueError::bad_text(field.text, self.ty))?;
        let loses_digits = match self.ty.kind() {
            Kind::Float => !fits_float(&reading.value, self.ty),
            kind => kind == Kind::DateTimeOffset && reading.spelled.offset_minutes.is_none(),
        };
        let open_mark = matches!(family, Family::Number(_))
            && self.conventions.mark.is_none()
            && field.form != Form::JsonScalar;
        if reading.evidence > self.origin.accepts()
            || loses_digits && !matches!(self.origin, Origin::Declared(_))
        {
            Err(Fault::Spelling { text: text(), ty: self.ty.to_string() })
        } else if self.ty.kind() == Kind::Int
            && field.form != Form::JsonScalar
            && is_rounded(field.text)
        {
            Err(Fault::Rounded { text: text() })
        } else if open_mark
            && (field.text.contains(',')
                || self.conventions.doubts_points && field.text.contains('.'))
        {
            Err(Fault::DecimalMark { text: text() })
        } else if reading.spelled.short_year && !self.conventions.admits_short_years {
            Err(Fault::ShortYear { text: text() })
        } else if reading.spelled.used_order && self.conventions.order.is_none() {
            Err(Fault::DateOrder { text: text() })
        } else {
            Ok(reading.value)
        }
    }

    /// The engine rounds times to their column, so it is checked here that they need no rounding.
    fn push_exact(&self, value: &Value<'_>, column: &mut ColumnBuilder) -> Result<(), Fault> {
        let scale = self.ty.scale();
        let is_exact = match (value, value.to_instant(), self.ty.kind()) {
            (Value::Time(time), ..) => time.round(scale) == *time,
            (_, Some(moment), Kind::Date)
                if moment.offset_minutes() == 0 && moment.utc().time() == Time::MIDNIGHT =>
            {
                return Ok(column.push_value(&moment.utc().date().into())?);
            }
            (_, Some(moment), Kind::DateTime) => moment.utc().round_for(self.ty)? == moment.utc(),
            (_, Some(moment), Kind::DateTimeOffset) => moment.round(scale) == moment,
            _ => true,
        };
        Ok(if is_exact {
            column.push_value(value)
        } else {
            Err(ValueError::inexact(value, self.ty))
        }?)
    }
}

#[inline]
fn plain_number(field: Field<'_>, mark: Option<DecimalMark>) -> Option<Decimal> {
    let mark = match field.form {
        Form::JsonText => return None,
        Form::JsonScalar => Some(DecimalMark::Point),
        _ => mark,
    };
    plain(field.text.as_bytes(), mark.unwrap_or(DecimalMark::Point))
        .filter(|number| mark.is_some() || number.scale == 0)
}

/// A whole date that starts with its year, and perhaps a time, with no offset and no padding.
#[inline]
fn iso(text: &str) -> Option<SpelledTime> {
    let [b'0'..=b'9', _, _, _, b'-', b'0'..=b'9', b'0'..=b'9', b'-', .., b'0'..=b'9'] =
        text.as_bytes()
    else {
        return None;
    };
    let Ok(spelled) = SpelledTime::parse(text, DateOrder::default(), Type::Date) else {
        return None;
    };
    let is_guessed = spelled.used_order || spelled.short_year || spelled.implied_day;
    (spelled.date.is_some() && spelled.offset_minutes.is_none() && !is_guessed).then_some(spelled)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Dialect;

    #[test]
    fn a_shortcut_gives_what_the_full_reading_does() {
        let texts = "7|-0|007|.5|5.|1.50|1,5|1.234|300|999999999999999999|1e3|NULL| 1|x|\
            2026-01-05|2026-01-05 |2026-02-30|2026-01-05 00:00:00|2026-01-05T08:00|2026-01-05 08:00:00.120|\
            2026-01-05 08:00:00.1234|2026-01-05 08:00:00+02:00|2026-01-05 08:00:00:5|1 26-01-05|9999-12-31 23:59:59.999|";
        let types =
            "tinyint bigint decimal(5,1) money date datetime2(0) datetime2(3) char(3) nvarchar(9)";
        let marks = [(None, false), (None, true), (Some(DecimalMark::Comma), true)];
        for (ty, (decimal, doubts_points)) in
            types.split(' ').flat_map(|ty| marks.map(|mark| (ty, mark)))
        {
            let ty: Type = ty.parse().unwrap();
            let conventions =
                Conventions::given(&Dialect { decimal, ..Dialect::default() }, doubts_points);
            let quick = Converter::new(ty, Origin::New, conventions);
            for form in [Form::Bare, Form::Quoted, Form::JsonText, Form::JsonScalar] {
                for text in texts.split('|') {
                    let read = |converter: Converter| {
                        let mut column = ColumnBuilder::new(ty, 1);
                        converter
                            .push_field(Field { text, form }, &mut column)
                            .ok()
                            .map(|()| column.finish())
                    };
                    let full = Converter { shortcut: Shortcut::None, ..quick };
                    assert_eq!(
                        read(quick),
                        read(full),
                        "{text} as {form:?} to {ty}, {conventions:?}"
                    );
                }
            }
        }
    }
}
