//! Functions over values of any type, and random values.

use std::cmp::Ordering;
use std::sync::atomic::{self, AtomicU64};

use rowtide::types::{Storage, Type, Uuid, Value};

use super::{Definition, MANY};
use crate::Result;
use crate::scalar::function::Signature;
use crate::scalar::typing::{counts_days, is_string, is_temporal};
use crate::scalar::{Conversion, ExprType, Function, check_comparable, common_type, order};

pub(super) const FUNCTIONS: &[Definition] = &[
    ("ISNULL", 2, 2, is_null),
    ("GREATEST", 1, MANY, |call| extreme(call, Ordering::Greater)),
    ("LEAST", 1, MANY, |call| extreme(call, Ordering::Less)),
    ("DATALENGTH", 1, 1, data_length),
    ("ISNUMERIC", 1, 1, |call| converts_to(call, &[Type::Money, Type::Float])),
    ("ISDATE", 1, 1, |call| converts_to(call, &[Type::DateTime])),
    ("NEWID", 0, 0, |call| {
        call.returns(Type::Uuid, |_| Ok(new_id().into())).map(Function::volatile)
    }),
    ("NEWSEQUENTIALID", 0, 0, sequential_id),
    ("RAND", 0, 1, random),
];

/// Unlike `COALESCE`, it has the type of its first argument, and converts the second only if needed.
fn is_null(call: Signature<'_>) -> Result<Function> {
    let ty = call.ty(usize::from(call.types[0].is_null_literal()));
    let conversion = Conversion::implicit(call.types[1], ty)?;
    let function = call.returns(ty, move |mut a| match a.take(0) {
        Value::Null => conversion.apply(a.take(1), a.context),
        value => Ok(value),
    })?;
    Ok(function.seeing_null_from(0))
}

fn extreme(mut call: Signature<'_>, wanted: Ordering) -> Result<Function> {
    let common = common_type(&call.types)?;
    check_comparable(common)?;
    call.coerce_branches(common)?;
    let function = call.returns(common.ty, move |a| {
        let values = a.values.iter_mut().map(std::mem::take).filter(|value| !value.is_null());
        let better =
            |best, next| if order(&next, &best, common.collation) == wanted { next } else { best };
        Ok(values.reduce(better).unwrap_or_default())
    })?;
    Ok(function.seeing_null_from(0))
}

/// The bytes that SQL Server would store.
fn data_length(call: Signature<'_>) -> Result<Function> {
    let (ty, result) = (call.ty(0), call.position_type(0));
    let clock = 3 + usize::from(ty.scale() > 2) + usize::from(ty.scale() > 4);
    call.returns(result, move |a| {
        Ok(Value::from(match (&a.values[0], ty, ty.storage()) {
            (Value::Text(text), ..) => ty.text_length(text) * (1 + usize::from(ty.is_national())),
            (Value::Binary(bytes), ..) => bytes.len(),
            (Value::Decimal(number), Type::Decimal { .. }, _) => {
                1 + 4
                    * (number.mantissa.unsigned_abs().checked_ilog2().unwrap_or(0) as usize / 32
                        + 1)
            }
            (_, Type::Date, _) => 3,
            (_, Type::SmallDateTime, _) => 4,
            (_, Type::Time(_), _) => clock,
            (_, Type::DateTime2(_), _) => clock + 3,
            (_, Type::DateTimeOffset(_), _) => clock + 5,
            (.., Storage::Fixed(width)) => width,
            (.., Storage::Variable) => 0,
        }))
    })
}

/// 1 if the argument's text is that of a value of one of `targets`, else 0.
fn converts_to(mut call: Signature<'_>, targets: &'static [Type]) -> Result<Function> {
    let ty = call.ty(0);
    if is_temporal(ty) && !counts_days(ty) {
        return Err(call.invalid(0));
    }
    if !is_string(ty) {
        call.text(0)?;
    }
    let readers =
        targets.iter().map(|&to| Conversion::explicit(ExprType::of(Type::VarCharMax), to));
    let readers = readers.collect::<Result<Vec<_>>>()?;
    let function = call.returns(Type::Int, move |a| {
        let reads = |reader: &Conversion| reader.apply(a.text(0).into(), a.context).is_ok();
        Ok(Value::Int((!a.text(0).trim().is_empty() && readers.iter().any(reads)).into()))
    })?;
    Ok(function.seeing_null_from(0))
}

/// A random identifier of version 4.
fn new_id() -> Uuid {
    let mut bytes = fastrand::u128(..).to_be_bytes();
    bytes[6] = bytes[6] & 0x0F | 0x40;
    bytes[8] = bytes[8] & 0x3F | 0x80;
    Uuid::from_bytes(bytes)
}

/// A random identifier whose most significant bytes are a rising count of ticks.
fn sequential_id(call: Signature<'_>) -> Result<Function> {
    static LAST: AtomicU64 = AtomicU64::new(0);
    let function = call.returns(Type::Uuid, |a| {
        LAST.fetch_max(a.context.now.ticks().max(0).unsigned_abs(), atomic::Ordering::Relaxed);
        let count = LAST.fetch_add(1, atomic::Ordering::Relaxed).to_be_bytes();
        let mut bytes = new_id().to_bytes();
        bytes[10..].copy_from_slice(&count[..6]);
        bytes[8..10].copy_from_slice(&count[6..]);
        Ok(Uuid::from_bytes(bytes).into())
    })?;
    Ok(function.volatile())
}

/// A seed always gives the same number, though not the one that SQL Server gives.
fn random(mut call: Signature<'_>) -> Result<Function> {
    call.coerce(0, Type::Int)?;
    if call.types.is_empty() {
        return call.returns(Type::Float, |_| Ok(fastrand::f64().into())).map(Function::volatile);
    }
    call.returns(Type::Float, |a| {
        Ok(fastrand::Rng::with_seed(a.int(0).unsigned_abs()).f64().into())
    })
}
