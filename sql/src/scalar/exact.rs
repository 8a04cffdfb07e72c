//! Arithmetic on integers, decimals and money, with SQL Server's rules for precision and scale.
//!
//! Decimals are computed in 128 bits where that is enough, and else again in 256.

use arrow_buffer::i256;
use rowtide::types::{Decimal, Type, Value};

use crate::syntax::ast::BinaryOp;
use crate::{Error, Result};

/// When a product or a quotient has too many digits, its scale gives way down to this.
const LEAST_SCALE: u8 = 6;

#[cold]
pub(super) fn overflow(ty: Type) -> Error {
    Error::new(8115, format!("Arithmetic overflow: the result does not fit in {ty}.")).with_state(2)
}

#[cold]
pub(super) fn division_by_zero() -> Error {
    Error::new(8134, "Division by zero.")
}

/// A result as a value of the integer type `ty`. `None` stands for one that has overflowed already.
#[inline]
pub(super) fn fit_integer(number: Option<i64>, ty: Type) -> Result<Value<'static>> {
    let fits = |&number: &i64| match ty {
        Type::TinyInt => u8::try_from(number).is_ok(),
        Type::SmallInt => i16::try_from(number).is_ok(),
        Type::Int => i32::try_from(number).is_ok(),
        _ => true,
    };
    number.filter(fits).map(Value::Int).ok_or_else(|| overflow(ty))
}

/// A result, rounded, as a value of the decimal or money type `ty`.
#[inline]
pub(super) fn fit_decimal(number: Option<Decimal>, ty: Type) -> Result<Value<'static>> {
    let fits = |number: &Decimal| match ty {
        Type::Decimal { precision, .. } => number.fits(precision),
        Type::SmallMoney => i32::try_from(number.mantissa).is_ok(),
        _ => i64::try_from(number.mantissa).is_ok(),
    };
    let number = number.and_then(|number| number.rescale(ty.scale()));
    number.filter(fits).map(Value::Decimal).ok_or_else(|| overflow(ty))
}

/// A result as a value of the float type `ty`.
#[inline]
pub(super) fn fit_float(number: f64, ty: Type) -> Result<Value<'static>> {
    let number = if ty == Type::Real { f64::from(number as f32) } else { number };
    // Adding zero turns the negative zero into the positive one.
    if number.is_finite() { Ok(Value::Float(number + 0.0)) } else { Err(overflow(ty)) }
}

#[inline]
pub(crate) fn integer(op: BinaryOp, left: i64, right: i64, ty: Type) -> Result<Value<'static>> {
    let result = match op {
        BinaryOp::Add => left.checked_add(right),
        BinaryOp::Subtract => left.checked_sub(right),
        BinaryOp::Multiply => left.checked_mul(right),
        BinaryOp::Divide | BinaryOp::Modulo if right == 0 => return Err(division_by_zero()),
        BinaryOp::Divide => left.checked_div(right),
        BinaryOp::Modulo => Some(left.wrapping_rem(right)),
        BinaryOp::BitAnd => Some(left & right),
        BinaryOp::BitOr => Some(left | right),
        BinaryOp::BitXor => Some(left ^ right),
    };
    fit_integer(result, ty)
}

/// The type of an operation on two decimals, each given by its precision and scale.
pub(super) fn decimal_type(op: BinaryOp, (p1, s1): (u8, u8), (p2, s2): (u8, u8)) -> Type {
    const MAX: u8 = Decimal::MAX_DIGITS;
    let (whole1, whole2) = (p1 - s1, p2 - s2);
    let yielding =
        |whole: u8, scale: u8| (whole, scale.min(MAX.saturating_sub(whole).max(LEAST_SCALE)));
    let (whole, scale) = match op {
        BinaryOp::Multiply => yielding(whole1 + whole2 + 1, s1 + s2),
        BinaryOp::Divide => yielding(whole1 + s2, (s1 + p2 + 1).max(LEAST_SCALE)),
        BinaryOp::Modulo => (whole1.min(whole2), s1.max(s2)),
        _ => (whole1.max(whole2) + 1, s1.max(s2).min(MAX - whole1.max(whole2))),
    };
    Type::Decimal { precision: (whole + scale).clamp(1, MAX), scale }
}

/// An arithmetic operation whose result has the decimal or money type `ty`. A quotient is cut off at
/// the type's scale; other results are rounded to it.
#[inline]
pub(super) fn decimal(
    op: BinaryOp,
    left: Decimal,
    right: Decimal,
    ty: Type,
) -> Result<Value<'static>> {
    if matches!(op, BinaryOp::Divide | BinaryOp::Modulo) && right.mantissa == 0 {
        return Err(division_by_zero());
    }
    let result = compute::<i128>(op, left, right, ty.scale())
        .or_else(|| compute::<i256>(op, left, right, ty.scale())?.to_i128());
    fit_decimal(result.map(|mantissa| Decimal::new(mantissa, ty.scale())), ty)
}

/// The mantissa of the result at `scale`; `None` if a step overflows `N`.
#[inline]
fn compute<N: Mantissa>(op: BinaryOp, left: Decimal, right: Decimal, scale: u8) -> Option<N> {
    let at = |number: Decimal, scale: u8| N::widen(number.mantissa).shift(scale - number.scale);
    let common = left.scale.max(right.scale);
    let (exact, exact_scale) = match op {
        BinaryOp::Multiply => {
            (N::widen(left.mantissa).times(N::widen(right.mantissa))?, left.scale + right.scale)
        }
        BinaryOp::Divide => {
            let dividend_scale = left.scale.max(scale + right.scale);
            return at(left, dividend_scale)?.over(at(right, dividend_scale - scale)?);
        }
        BinaryOp::Modulo => (at(left, common)?.remainder(at(right, common)?)?, common),
        BinaryOp::Subtract => (at(left, common)?.minus(at(right, common)?)?, common),
        _ => (at(left, common)?.plus(at(right, common)?)?, common),
    };
    if exact_scale <= scale {
        return exact.shift(scale - exact_scale);
    }
    let half = N::widen(if exact < N::widen(0) { -5 } else { 5 }).shift(exact_scale - scale - 1)?;
    exact.plus(half)?.over(N::widen(1).shift(exact_scale - scale)?)
}

/// An integer with checked arithmetic.
trait Mantissa: Copy + Ord {
    fn widen(number: i128) -> Self;
    fn plus(self, other: Self) -> Option<Self>;
    fn minus(self, other: Self) -> Option<Self>;
    fn times(self, other: Self) -> Option<Self>;
    fn over(self, other: Self) -> Option<Self>;
    fn remainder(self, other: Self) -> Option<Self>;

    /// Appends `digits` zeros.
    #[inline]
    fn shift(self, digits: u8) -> Option<Self> {
        if digits == 0 {
            return Some(self);
        }
        let step = digits.min(Decimal::MAX_DIGITS);
        self.times(Self::widen(Decimal::power_of_ten(step)?))?.shift(digits - step)
    }
}

macro_rules! mantissa {
    ($($integer:ty: $widen:expr;)+) => {$(
        impl Mantissa for $integer {
            fn widen(number: i128) -> Self { $widen(number) }
            fn plus(self, other: Self) -> Option<Self> { self.checked_add(other) }
            fn minus(self, other: Self) -> Option<Self> { self.checked_sub(other) }
            fn times(self, other: Self) -> Option<Self> { self.checked_mul(other) }
            fn over(self, other: Self) -> Option<Self> { self.checked_div(other) }
            fn remainder(self, other: Self) -> Option<Self> { self.checked_rem(other) }
        }
    )+};
}

mantissa! {
    i128: i128::from;
    i256: i256::from_i128;
}
