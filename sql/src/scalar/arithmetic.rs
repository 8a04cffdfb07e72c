//! The operators: which operands each takes, and the type that it gives.

use rowtide::types::{Date, DateTime, Decimal, Kind, Truncation, Type, Value, cast};

use super::exact::{self, division_by_zero, fit_decimal, fit_float, fit_integer};
use super::function::{Signature, check_size};
use super::typing::{counts_days, higher, is_number, is_string, is_temporal, padded, varying};
use super::{ExprType, Function};
use crate::syntax::ast::BinaryOp;
use crate::{Error, Result};

/// Resolves `left op right`.
pub(crate) fn operator(op: BinaryOp, left: ExprType, right: ExprType) -> Result<Function> {
    let adapt = |side: ExprType, other: ExprType| {
        if side.is_null_literal() { ExprType::of(other.ty) } else { side }
    };
    let (left, right) = (adapt(left, right), adapt(right, left));
    let mut call = Signature::new(symbol(op), &[left, right]);
    let ty = higher(left.ty, right.ty);
    let bitwise = matches!(op, BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor);
    let additive = matches!(op, BinaryOp::Add | BinaryOp::Subtract);
    let multiplicative = matches!(op, BinaryOp::Multiply | BinaryOp::Divide);
    let joinable = |ty| is_string(ty) || ty == Type::RowVersion;
    let same_strings = joinable(left.ty) && joinable(right.ty) && left.kind() == right.kind();
    let with_new_temporal =
        [left.ty, right.ty].iter().any(|&ty| is_temporal(ty) && !counts_days(ty));
    match ty.kind() {
        Kind::Text | Kind::Binary if op == BinaryOp::Add && same_strings => concatenation(call),
        Kind::Bit if bitwise => {
            call.coerce_from(0, ty)?;
            call.returns(ty, move |a| {
                Ok(Value::Bit(exact::integer(op, a.int(0), a.int(1), Type::Int)? != Value::Int(0)))
            })
        }
        Kind::Int => {
            call.coerce_from(0, ty)?;
            call.returns(ty, move |a| exact::integer(op, a.int(0), a.int(1), ty))
        }
        Kind::Decimal if !bitwise => on_decimals(op, call, ty),
        Kind::Float if !bitwise && op != BinaryOp::Modulo => {
            call.coerce_from(0, ty)?;
            call.returns(ty, move |a| on_floats(op, a.float(0), a.float(1), ty))
        }
        Kind::DateTime if additive && !with_new_temporal => on_days(op, call, ty),
        _ if left.ty.name() == right.ty.name() && (is_temporal(ty) || multiplicative) => {
            Err(invalid_operand(call.name, ty))
        }
        _ => {
            call.coerce_from(0, ty)?;
            let (name, left, right) = (call.name, left.ty.name(), right.ty.name());
            Err(Error::new(402, format!("The operator {name} cannot join {left} and {right}.")))
        }
    }
}

fn symbol(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "+",
        BinaryOp::Subtract => "-",
        BinaryOp::Multiply => "*",
        BinaryOp::Divide => "/",
        BinaryOp::Modulo => "%",
        BinaryOp::BitAnd => "&",
        BinaryOp::BitOr => "|",
        BinaryOp::BitXor => "^",
    }
}

pub(super) fn invalid_operand(operator: &str, ty: Type) -> Error {
    Error::new(8117, format!("{operator} does not take an operand of type {}.", ty.name()))
}

fn on_decimals(op: BinaryOp, mut call: Signature<'_>, meeting: Type) -> Result<Function> {
    for position in 0..2 {
        if !is_number(call.ty(position)) {
            call.coerce(position, meeting)?;
        }
    }
    let ty = match (meeting, call.types[0].digits(), call.types[1].digits()) {
        (Type::Decimal { .. }, Some(left), Some(right)) => exact::decimal_type(op, left, right),
        _ => meeting,
    };
    call.returns(ty, move |a| {
        let operand = |position: usize| a.values[position].to_decimal().unwrap_or_default();
        exact::decimal(op, operand(0), operand(1), ty)
    })
}

fn on_floats(op: BinaryOp, left: f64, right: f64, ty: Type) -> Result<Value<'static>> {
    let result = match op {
        BinaryOp::Add => left + right,
        BinaryOp::Subtract => left - right,
        BinaryOp::Multiply => left * right,
        _ if right == 0.0 => return Err(division_by_zero()),
        _ => left / right,
    };
    fit_float(result, ty)
}

/// `datetime` adds and subtracts as the time since 1900-01-01.
fn on_days(op: BinaryOp, mut call: Signature<'_>, ty: Type) -> Result<Function> {
    call.coerce_from(0, Type::DateTime)?;
    call.returns(ty, move |a| {
        let count = |value: &Value<'_>| value.to_instant().map_or(0, |at| at.utc().to_300ths());
        let span = count(&a.values[1]) - DateTime::from(Date::SQL_EPOCH).to_300ths();
        let sum = count(&a.values[0]) + if op == BinaryOp::Add { span } else { -span };
        let moment = DateTime::from_ticks((i128::from(sum) * 100_000 / 3) as i64);
        moment.and_then(|at| at.round_for(ty)).map(Value::from).map_err(|_| exact::overflow(ty))
    })
}

/// The result is cut at 8,000 bytes unless an operand has a `max` type.
fn concatenation(call: Signature<'_>) -> Result<Function> {
    let (left, right) = (call.ty(0), call.ty(1));
    let family = higher(left, right);
    let length =
        left.length_as(family).zip(right.length_as(family)).map(|(left, right)| left + right);
    let is_fixed =
        left.is_padded() && right.is_padded() && left.is_national() == right.is_national();
    let ty = if is_fixed { padded(family, length) } else { varying(family, length) };
    let may_cut = ty.length() < length;
    call.returns(ty, move |mut a| {
        let joined = match (a.take(0), &a.values[1]) {
            (Value::Text(left), Value::Text(right)) => {
                check_size(left.len() + right.len())?;
                Value::from(left.into_owned() + right)
            }
            (Value::Binary(left), Value::Binary(right)) => {
                check_size(left.len() + right.len())?;
                Value::from([&*left, right].concat())
            }
            _ => Value::Null,
        };
        if may_cut { cut(joined, ty) } else { Ok(joined) }
    })
}

/// Cuts text or bytes to the length of `ty`.
pub(super) fn cut(value: Value<'_>, ty: Type) -> Result<Value<'_>> {
    Ok(cast(value, varying(ty, None), ty, Truncation::Cut)?)
}

/// Resolves `-operand`.
pub(crate) fn negate(operand: ExprType) -> Result<Function> {
    let ty = if operand.ty == Type::TinyInt { Type::SmallInt } else { operand.ty };
    if !is_number(ty) || ty == Type::Bit {
        return Err(invalid_operand("-", ty));
    }
    let negation = Signature::new("-", &[operand]).returns(ty, move |a| match a.values[0] {
        Value::Int(number) => fit_integer(number.checked_neg(), ty),
        Value::Decimal(Decimal { mantissa, scale }) => {
            fit_decimal(Some(Decimal::new(-mantissa, scale)), ty)
        }
        _ => fit_float(-a.float(0), ty),
    })?;
    let literal = operand.constant().and_then(i32::checked_neg).map(ExprType::integer);
    Ok(literal.into_iter().fold(negation, Function::typed_as))
}

/// Resolves `~operand`.
pub(crate) fn bit_not(operand: ExprType) -> Result<Function> {
    let ty = operand.ty;
    if !matches!(ty.kind(), Kind::Bit | Kind::Int) {
        return Err(invalid_operand("~", ty));
    }
    Signature::new("~", &[operand]).returns(ty, move |a| {
        Ok(match ty {
            Type::Bit => Value::Bit(a.int(0) == 0),
            Type::TinyInt => Value::Int(255 - a.int(0)),
            _ => Value::Int(!a.int(0)),
        })
    })
}
