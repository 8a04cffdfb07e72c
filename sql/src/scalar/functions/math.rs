//! The mathematical functions.

use std::f64::consts::PI;

use rowtide::types::{Decimal, Kind, Type, Value};

use super::Definition;
use crate::scalar::exact::{fit_decimal, fit_float, fit_integer, overflow};
use crate::scalar::function::{Arguments, Signature};
use crate::scalar::{Conversion, ExprType, Function};
use crate::{Error, Result};

pub(super) const FUNCTIONS: &[Definition] = &[
    ("ABS", 1, 1, |call| exact(call, f64::abs, |n| Decimal::new(n.mantissa.abs(), n.scale))),
    ("SIGN", 1, 1, |call| exact(call, sign, |n| Decimal::new(n.mantissa.signum(), 0))),
    ("FLOOR", 1, 1, |call| whole(call, f64::floor, floor)),
    ("CEILING", 1, 1, |call| whole(call, f64::ceil, |n| negative(floor(negative(n))))),
    ("ROUND", 2, 3, round),
    ("POWER", 2, 2, |call| in_own_type(call, power)),
    ("DEGREES", 1, 1, |call| in_own_type(call, |a| a.float(0).to_degrees())),
    ("RADIANS", 1, 1, |call| in_own_type(call, |a| a.float(0).to_radians())),
    ("PI", 0, 0, |call| float(call, |_| PI)),
    ("SQRT", 1, 1, |call| float(call, |a| a.float(0).sqrt())),
    ("SQUARE", 1, 1, |call| float(call, |a| a.float(0).powi(2))),
    ("EXP", 1, 1, |call| float(call, |a| a.float(0).exp())),
    ("LOG", 1, 2, |call| float(call, logarithm)),
    ("LOG10", 1, 1, |call| float(call, |a| positive(a.float(0)).log10())),
    ("SIN", 1, 1, |call| float(call, |a| a.float(0).sin())),
    ("COS", 1, 1, |call| float(call, |a| a.float(0).cos())),
    ("TAN", 1, 1, |call| float(call, |a| a.float(0).tan())),
    ("COT", 1, 1, |call| float(call, |a| a.float(0).tan().recip())),
    ("ASIN", 1, 1, |call| float(call, |a| a.float(0).asin())),
    ("ACOS", 1, 1, |call| float(call, |a| a.float(0).acos())),
    ("ATAN", 1, 1, |call| float(call, |a| a.float(0).atan())),
    ("ATN2", 2, 2, |call| float(call, |a| a.float(0).atan2(a.float(1)))),
];

/// A function of floats. It gives NaN outside its domain.
type FloatFunction = fn(&Arguments<'_, '_>) -> f64;

fn sign(number: f64) -> f64 {
    if number == 0.0 { 0.0 } else { number.signum() }
}

fn positive(number: f64) -> f64 {
    if number > 0.0 { number } else { f64::NAN }
}

fn logarithm(a: &Arguments<'_, '_>) -> f64 {
    match a.values.get(1).and_then(Value::to_f64) {
        None => positive(a.float(0)).ln(),
        Some(1.0) => f64::NAN,
        Some(base) => positive(a.float(0)).ln() / positive(base).ln(),
    }
}

fn power(a: &Arguments<'_, '_>) -> f64 {
    let (base, exponent) = (a.float(0), a.float(1));
    if base == 0.0 && exponent < 0.0 { f64::NAN } else { base.powf(exponent) }
}

fn negative(number: Decimal) -> Decimal {
    Decimal::new(-number.mantissa, number.scale)
}

fn floor(number: Decimal) -> Decimal {
    let unit = Decimal::power_of_ten(number.scale).unwrap_or(i128::MAX);
    Decimal::new(number.mantissa.div_euclid(unit), 0)
}

fn in_domain(number: f64) -> Result<Value<'static>> {
    if number.is_nan() {
        return Err(Error::new(3623, "An argument lies outside the domain of its function."));
    }
    fit_float(number, Type::Float)
}

fn float(mut call: Signature<'_>, function: FloatFunction) -> Result<Function> {
    call.coerce_from(0, Type::Float)?;
    call.returns(Type::Float, move |a| in_domain(function(&a)))
}

/// The type in which a function that keeps its first argument's type computes.
fn working_type(call: &mut Signature<'_>) -> Result<Type> {
    let ty = match call.ty(0) {
        Type::TinyInt | Type::SmallInt => Type::Int,
        Type::SmallMoney => Type::Money,
        ty if matches!(ty.kind(), Kind::Int | Kind::Decimal) => ty,
        _ => Type::Float,
    };
    call.coerce(0, ty)?;
    Ok(ty)
}

fn fit_exact(number: Option<Decimal>, ty: Type) -> Result<Value<'static>> {
    match ty.kind() {
        Kind::Int => fit_integer(number.and_then(|number| number.whole().try_into().ok()), ty),
        _ => fit_decimal(number, ty),
    }
}

/// A function that loses no digits of an exact number.
fn exact(
    mut call: Signature<'_>,
    of_float: fn(f64) -> f64,
    of_exact: fn(Decimal) -> Decimal,
) -> Result<Function> {
    let ty = match working_type(&mut call)? {
        Type::Decimal { precision, scale }
            if precision == scale && precision < Decimal::MAX_DIGITS =>
        {
            Type::Decimal { precision: precision + 1, scale }
        }
        ty => ty,
    };
    giving(call, ty, of_float, of_exact)
}

/// As [`exact`], for a function that gives whole numbers.
fn whole(
    mut call: Signature<'_>,
    of_float: fn(f64) -> f64,
    of_exact: fn(Decimal) -> Decimal,
) -> Result<Function> {
    let ty = match working_type(&mut call)? {
        Type::Decimal { precision, .. } => Type::Decimal { precision, scale: 0 },
        ty => ty,
    };
    giving(call, ty, of_float, of_exact)
}

fn giving(
    call: Signature<'_>,
    ty: Type,
    of_float: fn(f64) -> f64,
    of_exact: fn(Decimal) -> Decimal,
) -> Result<Function> {
    call.returns(ty, move |a| match a.values[0].to_decimal() {
        Some(number) => fit_exact(Some(of_exact(number)), ty),
        None => Ok((of_float(a.float(0)) + 0.0).into()),
    })
}

/// A function that is computed in floats and converted back to its first argument's type.
fn in_own_type(mut call: Signature<'_>, function: FloatFunction) -> Result<Function> {
    let ty = match working_type(&mut call)? {
        Type::Decimal { scale, .. } => Type::Decimal {
            precision: Decimal::MAX_DIGITS,
            scale: if call.name == "POWER" { scale } else { 18 },
        },
        ty => ty,
    };
    call.coerce_from(0, Type::Float)?;
    let back = Conversion::explicit(ExprType::of(Type::Float), ty)?;
    call.returns(ty, move |a| back.apply(in_domain(function(&a))?, a.context))
}

/// Rounds half away from zero, or cuts if the third argument is not 0. The type stays.
fn round(mut call: Signature<'_>) -> Result<Function> {
    let ty = working_type(&mut call)?;
    call.coerce_from(1, Type::Int)?;
    call.returns(ty, move |a| {
        let (digits, cuts) = (a.int(1), a.int_or(2, 0) != 0);
        let Some(number) = a.values[0].to_decimal() else {
            return round_float(a.float(0), digits, cuts);
        };
        let dropped = (i64::from(number.scale) - digits).clamp(0, u8::MAX.into()) as u8;
        let Some(unit) = Decimal::power_of_ten(dropped) else {
            return fit_exact(Some(Decimal::default()), ty);
        };
        let rest = number.mantissa % unit;
        let away =
            if !cuts && rest != 0 && rest.abs() >= unit / 2 { unit * rest.signum() } else { 0 };
        let mantissa = (number.mantissa - rest).checked_add(away).ok_or_else(|| overflow(ty))?;
        fit_exact(Some(Decimal::new(mantissa, number.scale)), ty)
    })
}

fn round_float(number: f64, digits: i64, cuts: bool) -> Result<Value<'static>> {
    let unit = 10f64.powi(digits.unsigned_abs().min(308) as i32);
    let scaled = if digits < 0 { number / unit } else { number * unit };
    if scaled.abs() >= 2f64.powi(f64::MANTISSA_DIGITS as i32) {
        return Ok(number.into());
    }
    // A product that was itself rounded up to a tie is no tie.
    let short_of_tie = digits > 0
        && scaled.fract().abs() == 0.5
        && number.abs().mul_add(unit, -scaled.abs()) < 0.0;
    let whole = if cuts || short_of_tie { scaled.trunc() } else { scaled.round() };
    fit_float(if digits < 0 { whole * unit } else { whole / unit }, Type::Float)
}
