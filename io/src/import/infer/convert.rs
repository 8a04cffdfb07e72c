//! Turning fields into the values of a column. Whatever would come out different from what was written is refused.

use rowtide::types::arrow::ColumnBuilder;
use rowtide::types::{Kind, Time, Type, Value, ValueError};

use super::conventions::Conventions;
use super::number::{is_rounded, plain};
use super::profile::Origin;
use super::reading::{Family, is_null_word};
use super::shape::fits_float;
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
    /// The decimal mark that needs no second look, or 0.
    trusted_mark: u8,
    /// Whether the type is only a stand-in, because no value has been seen yet.
    expects_none: bool,
}

impl Converter {
    pub(in crate::import) fn new(ty: Type, origin: Origin, conventions: Conventions) -> Self {
        let (mark, order) = conventions.or_default();
        let trusted_mark = match conventions.mark {
            None if conventions.doubts_points => 0,
            Some(DecimalMark::Comma) => b',',
            _ => b'.',
        };
        Self {
            ty,
            origin,
            conventions,
            family: Family::of(ty, mark, order),
            trusted_mark,
            expects_none: false,
        }
    }

    pub(super) fn without_values(self) -> Self {
        Self { expects_none: true, ..self }
    }

    #[inline]
    pub(in crate::import) fn push_field(
        &self,
        field: Field<'_>,
        column: &mut ColumnBuilder,
    ) -> Result<(), Box<Fault>> {
        let pushed = match self.family {
            _ if field.form == Form::Null => column.push_cell(None),
            _ if self.expects_none && !field.text.is_empty() => {
                return Err(Box::new(Fault::Unforeseen));
            }
            None if !is_null_word(field) => column.push_value(&field.text.into()),
            Some(Family::Number(_))
                if field.form == Form::Bare
                    && self.ty.kind() != Kind::Float
                    && let Some(number) = plain(field.text.as_bytes(), self.trusted_mark)
                        .filter(|_| self.trusted_mark != 0) =>
            {
                column.push_value(&if number.scale == 0 {
                    Value::Int(number.mantissa as i64)
                } else {
                    number.into()
                })
            }
            _ => {
                return self
                    .read(field)
                    .and_then(|value| self.push_exact(&value, column))
                    .map_err(Box::new);
            }
        };
        pushed.map_err(|error| Box::new(error.into()))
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
            (Value::Float(_), Kind::Int | Kind::Decimal) => self.push_exact(
                &self.read(Field { text: &from.to_text(value), form: Form::JsonScalar })?,
                column,
            ),
            _ => self.push_exact(value, column),
        }
    }

    fn read<'a>(&self, field: Field<'a>) -> Result<Value<'a>, Fault> {
        let text = || excerpt(field.text);
        let means_null = self.conventions.words_mean_null && is_null_word(field);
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
        let loses_digits = match reading.value {
            Value::Decimal(number) => self.ty.kind() == Kind::Float && !fits_float(number),
            _ => self.ty.kind() == Kind::DateTimeOffset && reading.spelled.offset_minutes.is_none(),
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
