//! Reading a call's parameters: a name, flags, a type and a value.

use std::borrow::Cow;

use encoding_rs::{UTF_8, WINDOWS_1252};
use rowtide::types::{
    Date, DateTime, DateTimeOffset, Decimal, Time, Type, Uuid, Value, ValueError,
};
use rowtide_sql::{Argument, Error};

use super::Fault;
use super::fields::{Fields, utf16};
use super::type_code::*;

const OUTPUT: u8 = 0x01;
const DEFAULT: u8 = 0x02;
const ENCRYPTED: u8 = 0x08;

const BAD_LENGTH: Fault = Fault::Malformed("a parameter's length does not suit its type");

impl From<ValueError> for Fault {
    fn from(error: ValueError) -> Self {
        Self::Refused(error.into())
    }
}

fn unsupported<T>(what: &str) -> Result<T, Fault> {
    Err(Fault::Refused(Error::unsupported(what)))
}

pub(super) fn decode(fields: &mut Fields<'_>) -> Result<Argument, Fault> {
    let (name, flags) = (fields.counted_text(1)?, fields.byte()?);
    if flags & ENCRYPTED != 0 {
        return unsupported("An encrypted parameter");
    }
    let (ty, value) = match fields.byte()? {
        NULL => (Type::Int, Value::Null),
        code @ (CHAR | VARCHAR | TEXT | NCHAR | NVARCHAR | NTEXT | BINARY | VARBINARY | IMAGE) => {
            string(code, fields)?
        }
        XML => xml(fields)?,
        VARIANT => return unsupported("A parameter of type sql_variant"),
        CLR => return unsupported("A parameter of a CLR type"),
        TABLE => return unsupported("A table-valued parameter"),
        code => small(code, fields)?,
    };
    let name = Some(name).filter(|name| !name.is_empty());
    Ok(Argument {
        name,
        ty,
        value: (flags & DEFAULT == 0).then_some(value),
        output: flags & OUTPUT != 0,
    })
}

/// A number, a time or a uniqueidentifier.
fn small(code: u8, fields: &mut Fields<'_>) -> Result<(Type, Value<'static>), Fault> {
    let (ty, len) = match FIXED.iter().find(|&&(fixed, ..)| fixed == code) {
        Some(&(_, nullable, len)) => (sized_type(nullable, len)?, len),
        None => {
            let ty = match code {
                DATE => Type::Date,
                TIME => Type::Time(fields.byte()?),
                DATETIME2 => Type::DateTime2(fields.byte()?),
                DATETIMEOFFSET => Type::DateTimeOffset(fields.byte()?),
                DECIMAL | NUMERIC => {
                    let (_max_len, precision, scale) =
                        (fields.byte()?, fields.byte()?, fields.byte()?);
                    // Drivers give a NULL no digits, and 0.001 fewer than its scale.
                    Type::Decimal { precision: precision.max(scale).max(1), scale }
                }
                _ => sized_type(code, fields.size(1)?)?,
            };
            (ty, fields.size(1)?)
        }
    };
    ty.validate()?;
    let mut cell = Fields(fields.take(len)?);
    let value = if len == 0 { Value::Null } else { small_value(ty, &mut cell)? };
    if cell.0.is_empty() { Ok((ty, value)) } else { Err(BAD_LENGTH) }
}

fn sized_type(code: u8, len: usize) -> Result<Type, Fault> {
    Ok(match (code, len) {
        (BIT, 1) => Type::Bit,
        (INT, 1) => Type::TinyInt,
        (INT, 2) => Type::SmallInt,
        (INT, 4) => Type::Int,
        (INT, 8) => Type::BigInt,
        (FLOAT, 4) => Type::Real,
        (FLOAT, 8) => Type::Float,
        (MONEY, 4) => Type::SmallMoney,
        (MONEY, 8) => Type::Money,
        (DATETIME, 4) => Type::SmallDateTime,
        (DATETIME, 8) => Type::DateTime,
        (GUID, 0 | 16) => Type::Uuid,
        _ => return Err(Fault::Malformed("a parameter's type is unknown")),
    })
}

fn small_value(ty: Type, cell: &mut Fields<'_>) -> Result<Value<'static>, Fault> {
    let signed = |cell: &mut Fields<'_>, len: usize| {
        Ok::<_, Fault>(cell.unsigned(len)?.cast_signed() << (64 - 8 * len) >> (64 - 8 * len))
    };
    let date = |cell: &mut Fields<'_>| {
        Ok::<_, Fault>(Date::from_days((cell.unsigned(3)?.cast_signed() + DATE_EPOCH) as i32)?)
    };
    let time = |cell: &mut Fields<'_>| {
        let (len, unit) = time_layout(ty.scale());
        Ok::<_, Fault>(Time::from_ticks(cell.unsigned(len)?.cast_signed() * unit)?)
    };
    let instant =
        |cell: &mut Fields<'_>| time(cell).and_then(|time| Ok(DateTime::new(date(cell)?, time)));
    let since_1900 = |days: i64, ticks: i64| {
        let ticks =
            (days + DATETIME_EPOCH).saturating_mul(Time::TICKS_PER_DAY).saturating_add(ticks);
        DateTime::from_ticks(ticks)?.round_for(ty).map(Value::DateTime)
    };
    let float = |number: f64| {
        if number.is_finite() {
            Ok(Value::Float(number))
        } else {
            Err(ValueError::overflow(number, ty))
        }
    };
    Ok(match ty {
        Type::Bit => Value::Bit(cell.byte()? != 0),
        Type::TinyInt => Value::Int(cell.byte()?.into()),
        Type::SmallInt => Value::Int(signed(cell, 2)?),
        Type::Int => Value::Int(signed(cell, 4)?),
        Type::BigInt => Value::Int(signed(cell, 8)?),
        Type::Real => float(f32::from_bits(cell.unsigned(4)? as u32).into())?,
        Type::Float => float(f64::from_bits(cell.unsigned(8)?))?,
        Type::SmallMoney => Value::Decimal(Decimal::new(signed(cell, 4)?.into(), 4)),
        Type::Money => {
            Value::Decimal(Decimal::new(cell.unsigned(8)?.rotate_left(32).cast_signed().into(), 4))
        }
        Type::Decimal { precision, scale } => {
            let (sign, low) =
                (if cell.byte()? == 0 { -1 } else { 1 }, cell.unsigned(cell.0.len().min(8))?);
            let magnitude = u128::from(cell.unsigned(cell.0.len().min(8))?) << 64 | u128::from(low);
            let number = i128::try_from(magnitude)
                .ok()
                .map(|magnitude| Decimal::new(sign * magnitude, scale));
            Value::Decimal(
                number
                    .filter(|number| number.fits(precision))
                    .ok_or_else(|| ValueError::overflow(magnitude, ty))?,
            )
        }
        Type::SmallDateTime => since_1900(
            cell.unsigned(2)?.cast_signed(),
            cell.unsigned(2)?.cast_signed() * Time::TICKS_PER_MINUTE,
        )?,
        Type::DateTime => since_1900(
            signed(cell, 4)?,
            cell.unsigned(4)?.cast_signed() * Time::TICKS_PER_SECOND / 300,
        )?,
        Type::Date => Value::Date(date(cell)?),
        Type::Time(_) => Value::Time(time(cell)?),
        Type::DateTime2(_) => Value::DateTime(instant(cell)?),
        Type::DateTimeOffset(_) => {
            Value::DateTimeOffset(DateTimeOffset::new(instant(cell)?, signed(cell, 2)? as i16)?)
        }
        _ => Value::Uuid(Uuid::from_sql_bytes(cell.take(16)?.try_into().map_err(|_| BAD_LENGTH)?)),
    })
}

/// Text or bytes. The old large types count as `max`.
fn string(code: u8, fields: &mut Fields<'_>) -> Result<(Type, Value<'static>), Fault> {
    let is_legacy = matches!(code, TEXT | NTEXT | IMAGE);
    let declared = fields.size(if is_legacy { 4 } else { 2 })?;
    let collation =
        if matches!(code, BINARY | VARBINARY | IMAGE) { &[] } else { fields.take(5)? };
    let bytes = match (is_legacy, declared) {
        (false, NO_LENGTH) => chunks(fields)?,
        _ => match (is_legacy, fields.size(if is_legacy { 4 } else { 2 })?) {
            (true, 0xFFFF_FFFF) | (false, NO_LENGTH) => None,
            (_, len) => Some(Cow::Borrowed(fields.take(len)?)),
        },
    };
    let len = declared.max(bytes.as_ref().map_or(0, |bytes| bytes.len())).max(2);
    let short = (!is_legacy && len <= MAX_SHORT_BYTES).then_some(len as u16);
    Ok(match code {
        BINARY | VARBINARY | IMAGE => {
            (short.map_or(Type::Bytes, Type::VarBinary), bytes.map(Cow::into_owned).into())
        }
        NCHAR | NVARCHAR | NTEXT => (
            short.map_or(Type::Text, |len| Type::NVarChar(len / 2)),
            bytes.map(|bytes| utf16(&bytes)).transpose()?.into(),
        ),
        _ => (
            short.map_or(Type::VarCharMax, Type::VarChar),
            bytes.map(|bytes| code_page_text(&bytes, collation)).transpose()?.into(),
        ),
    })
}

fn code_page_text(bytes: &[u8], collation: &[u8]) -> Result<String, Fault> {
    let encoding = match collation {
        [.., flags, _] if flags & 0x04 != 0 => UTF_8,
        _ if bytes.is_ascii() || collation == IGNORING_CASE || collation == BY_BYTES => {
            WINDOWS_1252
        }
        _ => return unsupported("A varchar parameter in a collation other than the server's"),
    };
    let text = encoding.decode_without_bom_handling_and_without_replacement(bytes);
    text.map_or_else(|| unsupported("Text that is not well-formed UTF-8"), |text| Ok(text.into()))
}

fn xml(fields: &mut Fields<'_>) -> Result<(Type, Value<'static>), Fault> {
    if fields.byte()? != 0 {
        return unsupported("An xml parameter with a schema collection");
    }
    let text =
        chunks(fields)?.map(|bytes| utf16(bytes.strip_prefix(b"\xFF\xFE").unwrap_or(&bytes)));
    Ok((Type::Xml, text.transpose()?.into()))
}

/// A `max` value: its total length, which may be unknown, and then chunks up to an empty one.
fn chunks(fields: &mut Fields<'_>) -> Result<Option<Cow<'static, [u8]>>, Fault> {
    if fields.unsigned(8)? == u64::MAX {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    while let len @ 1.. = fields.size(4)? {
        bytes.extend_from_slice(fields.take(len)?);
    }
    Ok(Some(bytes.into()))
}
