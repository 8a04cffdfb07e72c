//! The aggregate functions. All of them skip NULL, and all but the counts give NULL for no rows.

use std::cmp::Ordering;

use rowtide::types::{Collation, DateTime, Decimal, Kind, Type, Value};

use super::arithmetic::invalid_operand;
use super::exact::{self, fit_decimal, fit_float, fit_integer, overflow};
use super::function::{Signature, check_size};
use super::typing::{is_opaque, varying};
use super::{Context, Conversion, ExprType, order};
use crate::syntax::ast::BinaryOp;
use crate::{Error, Result};

const NAMES: [&str; 12] = [
    "COUNT",
    "COUNT_BIG",
    "SUM",
    "AVG",
    "MIN",
    "MAX",
    "STRING_AGG",
    "CHECKSUM_AGG",
    "VAR",
    "VARP",
    "STDEV",
    "STDEVP",
];

pub(crate) fn is_aggregate(name: &str) -> bool {
    NAMES.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// An aggregate function, resolved for the types of its arguments.
#[derive(Clone, Debug)]
pub(crate) struct Aggregate {
    result: ExprType,
    empty: State,
}

/// An aggregate's state for one group.
#[derive(Clone, Debug)]
pub(crate) struct Accumulator {
    ty: Type,
    count: i64,
    state: State,
}

#[derive(Clone, Debug)]
enum State {
    Count,
    /// The exclusive or of integers.
    Checksum(i64),
    /// The sum of integers, or of the mantissas of decimals of one scale.
    Exact {
        sum: Decimal,
        total: Total,
    },
    Float {
        sum: f64,
        total: Total,
    },
    Extreme {
        best: Value<'static>,
        wanted: Ordering,
        collation: Collation,
    },
    /// Welford's running mean and sum of squared deviations. `lost` degrees of freedom: 1 for a sample.
    Spread {
        mean: f64,
        squares: f64,
        lost: i64,
        measure: Measure,
    },
    Joined {
        text: String,
        to_text: Conversion,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Total {
    Sum,
    Average,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Measure {
    Variance,
    Deviation,
}

impl Aggregate {
    /// Resolves a call. `COUNT(*)` has no arguments.
    pub(crate) fn new(name: &str, arguments: &[ExprType]) -> Result<Self> {
        let name = name.to_ascii_uppercase();
        let (least, most) = match &*name {
            "COUNT" | "COUNT_BIG" => (arguments.len().min(1), 1),
            "STRING_AGG" => (2, 2),
            _ => (1, 1),
        };
        let mut call = Signature::counted(&name, arguments, least, most)?;
        let input = arguments.first().copied().unwrap_or(ExprType::NULL);
        let numeric = matches!(input.kind(), Kind::Int | Kind::Decimal | Kind::Float);
        let (ty, empty) = match &*name {
            "COUNT" => (Type::Int, State::Count),
            "COUNT_BIG" => (Type::BigInt, State::Count),
            "CHECKSUM_AGG" if input.ty == Type::Int => (Type::Int, State::Checksum(0)),
            "SUM" if numeric => totalling(input.ty, Total::Sum),
            "AVG" if numeric => totalling(input.ty, Total::Average),
            "MIN" | "MAX" if input.ty != Type::Bit && !is_opaque(input.ty) => {
                let wanted = if name == "MIN" { Ordering::Less } else { Ordering::Greater };
                (input.ty, State::Extreme { best: Value::Null, wanted, collation: input.collation })
            }
            "STRING_AGG" => {
                call.text(0)?;
                if arguments[1].kind() != Kind::Text && !arguments[1].is_null_literal() {
                    return Err(call.invalid(1));
                }
                let family = if input.kind() == Kind::Text { input.ty } else { Type::Text };
                let to_text = Conversion::implicit(input, varying(family, None))?;
                let ty = varying(family, call.ty(0).length().map(|_| usize::MAX));
                (ty, State::Joined { text: String::new(), to_text })
            }
            "VAR" | "VARP" | "STDEV" | "STDEVP" if numeric => {
                let measure =
                    if name.starts_with("VAR") { Measure::Variance } else { Measure::Deviation };
                let lost = i64::from(!name.ends_with('P'));
                (Type::Float, State::Spread { mean: 0.0, squares: 0.0, lost, measure })
            }
            _ => return Err(invalid_operand(&name, input.ty)),
        };
        Ok(Self { result: ExprType::derived(ty, arguments), empty })
    }

    /// Joins texts of any length, with nothing between them.
    pub(crate) fn concatenation() -> Result<Self> {
        Self::new("STRING_AGG", &[ExprType::of(Type::Text), ExprType::NULL])
    }

    pub(crate) fn result(&self) -> ExprType {
        self.result
    }

    /// The state of a group without rows.
    pub(crate) fn start(&self) -> Accumulator {
        Accumulator { ty: self.result.ty, count: 0, state: self.empty.clone() }
    }
}

fn totalling(input: Type, total: Total) -> (Type, State) {
    let ty = match input {
        Type::Real | Type::Float => return (Type::Float, State::Float { sum: 0.0, total }),
        Type::Decimal { scale, .. } => Type::Decimal {
            precision: Decimal::MAX_DIGITS,
            scale: if total == Total::Average { scale.max(6) } else { scale },
        },
        Type::Money | Type::SmallMoney => Type::Money,
        Type::BigInt => Type::BigInt,
        _ => Type::Int,
    };
    (ty, State::Exact { sum: Decimal::new(0, input.scale()), total })
}

impl Accumulator {
    /// Takes in one row's arguments.
    #[inline]
    pub(crate) fn add(&mut self, arguments: &[Value<'_>]) -> Result<()> {
        let value = arguments.first().unwrap_or(&Value::Int(1));
        if value.is_null() {
            return Ok(());
        }
        self.count += 1;
        match &mut self.state {
            State::Count => {}
            State::Checksum(sum) => *sum ^= value.as_int().unwrap_or_default(),
            State::Exact { sum, .. } => {
                let term = value.to_decimal().and_then(|term| term.rescale(sum.scale));
                let added = term.and_then(|term| sum.mantissa.checked_add(term.mantissa));
                sum.mantissa = added.ok_or_else(|| overflow(self.ty))?;
            }
            State::Float { sum, .. } => *sum += value.to_f64().unwrap_or_default(),
            State::Extreme { best, wanted, collation } => {
                if self.count == 1 || order(value, best, *collation) == *wanted {
                    *best = value.borrowed().into_owned();
                }
            }
            State::Spread { mean, squares, .. } => {
                let number = value.to_f64().unwrap_or_default();
                let distance = number - *mean;
                *mean += distance / self.count as f64;
                *squares += distance * (number - *mean);
            }
            State::Joined { text, to_text } => {
                if self.count > 1 {
                    text.extend(arguments.get(1).and_then(Value::as_text));
                }
                // Making text depends on no setting.
                let item = to_text.apply(value.borrowed(), &Context::at(DateTime::UNIX_EPOCH))?;
                text.extend(item.as_text());
                check_size(text.len())?;
            }
        }
        Ok(())
    }

    /// Takes in the rows that another has had, of the same window aggregate.
    pub(crate) fn merge(&mut self, other: &Self) -> Result<()> {
        let (own, added) = (self.count, other.count);
        match (&mut self.state, &other.state) {
            _ if added == 0 => {}
            (State::Checksum(sum), State::Checksum(more)) => *sum ^= more,
            (State::Exact { sum, .. }, State::Exact { sum: more, .. }) => {
                let total = sum.mantissa.checked_add(more.mantissa);
                sum.mantissa = total.ok_or_else(|| overflow(self.ty))?;
            }
            (State::Float { sum, .. }, State::Float { sum: more, .. }) => *sum += more,
            (_, State::Extreme { best, .. }) => self.add(std::slice::from_ref(best))?,
            (
                State::Spread { mean, squares, .. },
                State::Spread { mean: other_mean, squares: more, .. },
            ) => {
                let (distance, share) = (other_mean - *mean, added as f64 / (own + added) as f64);
                *mean += distance * share;
                *squares += more + distance * distance * own as f64 * share;
            }
            _ => {}
        }
        self.count = own + added;
        Ok(())
    }

    /// Takes in so many rows of a `COUNT(*)`.
    pub(crate) fn add_rows(&mut self, rows: usize) {
        self.count += rows as i64;
    }

    /// The aggregate of the rows so far.
    pub(crate) fn value(&self) -> Result<Value<'static>> {
        let (ty, count) = (self.ty, self.count);
        match &self.state {
            State::Count => fit_integer(Some(count), ty),
            _ if count == 0 => Ok(Value::Null),
            State::Checksum(sum) => Ok(Value::Int(*sum)),
            State::Exact { sum, total } if ty.kind() == Kind::Int => {
                let sum = fit_integer(sum.mantissa.try_into().ok(), ty)?.as_int().unwrap_or(0);
                Ok(Value::Int(if *total == Total::Average { sum / count } else { sum }))
            }
            State::Exact { sum, total: Total::Sum } => fit_decimal(Some(*sum), ty),
            State::Exact { sum, .. } => exact::decimal(BinaryOp::Divide, *sum, count.into(), ty),
            State::Float { sum, total: Total::Sum } => fit_float(*sum, ty),
            State::Float { sum, .. } => fit_float(sum / count as f64, ty),
            State::Extreme { best, .. } => Ok(best.clone()),
            State::Spread { lost, .. } if count == *lost => Ok(Value::Null),
            State::Spread { squares, lost, measure, .. } => {
                let variance = squares / (count - lost) as f64;
                fit_float(
                    if *measure == Measure::Variance { variance } else { variance.sqrt() },
                    ty,
                )
            }
            State::Joined { text, .. } => match ty.length() {
                Some(limit) if ty.text_length(text) > limit => Err(Error::new(
                    9829,
                    format!(
                        "STRING_AGG's result is too long for {ty}; cast its input to a max type."
                    ),
                )),
                _ => Ok(text.clone().into()),
            },
        }
    }
}
