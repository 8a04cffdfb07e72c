//! The types of constants, of Rust parameters and of type names.

use rowtide::types::{Decimal, Type, Value};

use super::ExprType;
use super::typing::holding;
use crate::syntax::ast::{DataType, Literal, TypeSize};
use crate::{Ends, Error, Result};

/// A constant's value and type.
pub(crate) fn literal(literal: &Literal) -> Result<(Value<'static>, ExprType)> {
    let (value, ty) = match literal {
        Literal::Null => return Ok((Value::Null, ExprType::NULL)),
        Literal::Integer(digits) => match digits.parse::<i32>() {
            Ok(value) => return Ok((value.into(), ExprType::integer(value))),
            Err(_) => decimal(digits)?,
        },
        Literal::Decimal(digits) => decimal(digits)?,
        Literal::Float(digits) => {
            let parsed = digits.trim_end_matches(['e', 'E', '+', '-']).parse::<f64>();
            let value = parsed.ok().filter(|value| value.is_finite());
            let too_large = || Error::new(168, format!("{digits} is beyond the range of float."));
            (value.ok_or_else(too_large)?.into(), Type::Float)
        }
        Literal::Money(digits) => {
            let value = digits.parse::<Decimal>().ok().and_then(|value| value.rescale(4));
            let value = value.filter(|value| i64::try_from(value.mantissa).is_ok());
            let too_large = || Error::new(151, format!("${digits} is beyond the range of money."));
            (value.ok_or_else(too_large)?.into(), Type::Money)
        }
        Literal::String(text) => {
            (text.clone().into(), holding(Type::VarCharMax, Some(text.chars().count())))
        }
        Literal::NString(text) => {
            (text.clone().into(), holding(Type::Text, Some(text.encode_utf16().count())))
        }
        Literal::Binary(bytes) => (bytes.clone().into(), holding(Type::Bytes, Some(bytes.len()))),
    };
    Ok((value, ExprType::of(ty)))
}

fn decimal(digits: &str) -> Result<(Value<'static>, Type)> {
    let value: Decimal = digits.parse().map_err(|_| {
        Error::new(1007, format!("The number {digits} has more than the 38 digits of a decimal."))
    })?;
    Ok((value.into(), narrowest_decimal(value)))
}

fn narrowest_decimal(value: Decimal) -> Type {
    let precision = value.digits().max(value.scale).clamp(1, Decimal::MAX_DIGITS);
    Type::Decimal { precision, scale: value.scale.min(precision) }
}

/// The type of a parameter that came from Rust. Few types serve all values, so that plans are reused.
pub(crate) fn type_of(value: &Value<'_>) -> ExprType {
    ExprType::of(match value {
        Value::Null => return ExprType::NULL,
        Value::Int(number) if i32::try_from(*number).is_ok() => Type::Int,
        Value::Decimal(number) => narrowest_decimal(*number),
        Value::Time(_) => Type::Time(7),
        Value::DateTime(_) => Type::DateTime2(7),
        Value::DateTimeOffset(_) => Type::DateTimeOffset(7),
        _ => value.natural_type().unwrap_or(Type::Int),
    })
}

/// The length of a character or binary type that is written without one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Length {
    /// In a declaration: 1.
    Declared,
    /// In `CAST` and `CONVERT`: 30.
    Cast,
}

/// The built-in type that a name spells.
pub(crate) fn system_type(written: &DataType, default: Length) -> Result<Type> {
    let name = written.name.to_ascii_lowercase();
    if matches!(&*name, "sql_variant" | "geography" | "geometry" | "hierarchyid" | "cursor") {
        return Err(Error::unsupported(format_args!("the type {name}")));
    }
    let in_sys = written.schema.as_ref().is_none_or(|schema| {
        schema.eq_ignore_ascii_case("sys")
            || (name == "sysname" && schema.eq_ignore_ascii_case("dbo"))
    });
    let Some(plain) = name.parse::<Type>().ok().filter(|_| in_sys && !name.contains('(')) else {
        let number = if default == Length::Cast { 243 } else { 2715 };
        return Err(Error::new(number, format!("There is no type named '{}'.", written.name)));
    };
    let size = match written.size {
        TypeSize::Default if default == Length::Cast && plain.length() == Some(1) => "30".into(),
        TypeSize::Default => return Ok(plain),
        TypeSize::Max => "max".into(),
        TypeSize::One(length) => length.to_string(),
        TypeSize::Two(precision, scale) => format!("{precision},{scale}"),
    };
    let spelling = format!("{name}({size})");
    spelling.parse().map_err(|_| {
        let (number, rule) = size_rule(plain, written.size);
        Error::new(number, format!("{spelling} is not a valid type: {rule}.")).ending(Ends::Scope)
    })
}

/// The rule that `size` broke, with its error number.
fn size_rule(plain: Type, size: TypeSize) -> (u32, &'static str) {
    match (plain, size) {
        (_, TypeSize::One(0) | TypeSize::Two(0, _)) => (1001, "the size must be at least 1"),
        (Type::Decimal { .. }, TypeSize::Two(..=38, _)) => (192, "the scale exceeds the precision"),
        (Type::Decimal { .. }, _) => (2750, "the precision is at most 38"),
        (Type::Float, _) => (2750, "the precision is at most 53"),
        (Type::Time(_) | Type::DateTime2(_) | Type::DateTimeOffset(_), _) => {
            (1002, "the precision is at most 7")
        }
        (Type::NChar(1) | Type::NVarChar(1), _) => (2717, "the length is at most 4000"),
        _ if plain.length() == Some(1) => (131, "the length is at most 8000"),
        _ => (2716, "it takes no size"),
    }
}
