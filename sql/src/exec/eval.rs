//! The values of expressions.

use std::borrow::Cow;
use std::cmp::Ordering;

use rowtide::Input;
use rowtide::types::{Collation, Kind, RowView, Value};

use super::frame::{Frame, overwrite};
use super::run::Run;
use crate::plan::{Expr, Op, Origin, Slot};
use crate::scalar::{Function, on_integers, order};
use crate::syntax::ast::{BinaryOp, CompareOp};
use crate::{Error, Result};

/// Where an [`Op::Let`] puts its first operand, in a frame of its own.
const SUBJECT: Slot = Slot::MAX - 1;

/// A call with up to this many arguments allocates no list of them.
const FEW_ARGUMENTS: usize = 3;

impl Run<'_> {
    #[inline]
    pub(super) fn eval<'v>(&'v self, expr: &'v Expr, frame: &'v Frame) -> Result<Value<'v>> {
        match self.peek(expr, frame) {
            Ok(value) => Ok(value.borrowed()),
            Err((op, operands)) => self.apply(op, operands, frame),
        }
    }

    /// The value of an expression that is already stored somewhere, or else its parts.
    #[inline(always)]
    pub(super) fn peek<'v>(
        &'v self,
        expr: &'v Expr,
        frame: &'v Frame,
    ) -> Result<&'v Value<'static>, (&'v Op, &'v [Expr])> {
        match expr {
            Expr::Slot(slot) => Ok(frame.get(*slot)),
            Expr::Constant(value) => Ok(value),
            Expr::Variable(slot) => Ok(self.lookup().host.variable(*slot)),
            Expr::Lifted(number) => Ok(self.lookup().host.literal(*number)),
            Expr::Subject => Ok(frame.get(SUBJECT)),
            Expr::Apply(op, operands) => Err((op, operands)),
        }
    }

    /// `source` is the row whose cells are copied, unless an outer join has left it out.
    #[inline(always)]
    pub(super) fn input<'v>(
        &'v self,
        origin: &'v Origin,
        source: Option<&'v RowView<'v>>,
        frame: &'v Frame,
    ) -> Input<'v> {
        match (origin, source) {
            (Origin::Value(leaf), _) => {
                Input::Value(self.peek(leaf, frame).ok().expect("an origin needs no computing"))
            }
            (Origin::Cell(position), Some(row)) => Input::Cell(row, *position),
            (Origin::Cell(_), None) => Input::Value(&Value::Null),
        }
    }

    /// Puts the value of `expr`, which does not read `slot`, into it.
    #[inline]
    pub(super) fn compute(&self, slot: Slot, expr: &Expr, frame: &mut Frame) -> Result<()> {
        match expr {
            Expr::Slot(from) => frame.copy_slot(slot, *from),
            Expr::Constant(value) => frame.copy(slot, value),
            _ if let Some(number) = self.integer(expr, frame) => frame.set_int(slot, number),
            _ => {
                let mut place = frame.take(slot);
                match self.eval(expr, frame)? {
                    Value::Text(Cow::Owned(text)) => place = text.into(),
                    Value::Binary(Cow::Owned(bytes)) => place = bytes.into(),
                    value => overwrite(&mut place, &value),
                }
                frame.set(slot, place);
            }
        }
        Ok(())
    }

    /// The value of stored integers and operators on them, worked out in registers. `None` for
    /// anything else, and for an error, which [`eval`](Self::eval) then reports.
    #[inline(always)]
    fn integer(&self, expr: &Expr, frame: &Frame) -> Option<i64> {
        match self.peek(expr, frame) {
            Ok(value) => value.as_int(),
            Err((Op::Chain(steps), operands)) => self.integer_chain(steps, operands, frame),
            Err(_) => None,
        }
    }

    fn integer_chain(
        &self,
        steps: &[(BinaryOp, Function)],
        operands: &[Expr],
        frame: &Frame,
    ) -> Option<i64> {
        let mut number = self.integer(&operands[0], frame)?;
        for ((op, function), operand) in steps.iter().zip(&operands[1..]) {
            let ty = Some(function.result().ty).filter(|ty| ty.kind() == Kind::Int)?;
            number = on_integers(*op, number, self.integer(operand, frame)?, ty).ok()?.as_int()?;
        }
        Some(number)
    }

    /// Sets slots one after another, from expressions that may read them.
    pub(super) fn reassign(&self, values: &[(Slot, Expr)], frame: &mut Frame) -> Result<()> {
        for (slot, expr) in values {
            let value = self.eval(expr, frame)?.into_owned();
            frame.set(*slot, value);
        }
        Ok(())
    }

    /// Whether all the conditions are true.
    #[inline]
    pub(super) fn all_hold(&self, conditions: &[Expr], frame: &Frame) -> Result<bool> {
        for condition in conditions {
            if self.truth(condition, frame)? != Some(true) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// True, false or unknown.
    pub(super) fn truth(&self, condition: &Expr, frame: &Frame) -> Result<Option<bool>> {
        match self.peek(condition, frame) {
            Ok(value) => Ok(as_truth(value)),
            Err((op, operands)) => self.judge(op, operands, frame),
        }
    }

    #[inline]
    fn judge(&self, op: &Op, operands: &[Expr], frame: &Frame) -> Result<Option<bool>> {
        Ok(match (op, operands) {
            (Op::Compare(op, collation), [left, right]) => {
                match (self.peek(left, frame), self.peek(right, frame)) {
                    (Ok(left), Ok(right)) => compare(left, *op, right, *collation),
                    _ if let Some(left) = self.integer(left, frame)
                        && let Some(right) = self.integer(right, frame) =>
                    {
                        Some(satisfies(left.cmp(&right), *op))
                    }
                    _ => compare(
                        &self.eval(left, frame)?,
                        *op,
                        &self.eval(right, frame)?,
                        *collation,
                    ),
                }
            }
            (Op::And, _) => self.connect(operands, false, frame)?,
            (Op::Or, _) => self.connect(operands, true, frame)?,
            (Op::Not, [operand]) => self.truth(operand, frame)?.map(|holds| !holds),
            (Op::IsNull, [operand]) => Some(match self.peek(operand, frame) {
                Ok(value) => value.is_null(),
                Err((op, operands)) => self.apply(op, operands, frame)?.is_null(),
            }),
            (Op::IsDistinct(collation), [left, right]) => {
                Some(order(&self.eval(left, frame)?, &self.eval(right, frame)?, *collation).is_ne())
            }
            (Op::Exists(query), _) => Some(self.exists(query, frame)?),
            (Op::Any(op, collation, query), [operand]) => {
                let value = self.eval(operand, frame)?;
                self.value_set(query, *collation, frame)?.any(&value, *op, *collation)
            }
            _ => as_truth(&self.apply(op, operands, frame)?),
        })
    }

    /// `AND` or `OR`: the first operand that is `decisive` settles it.
    fn connect(&self, operands: &[Expr], decisive: bool, frame: &Frame) -> Result<Option<bool>> {
        let mut result = Some(!decisive);
        for operand in operands {
            match self.truth(operand, frame)? {
                Some(truth) if truth == decisive => return Ok(Some(decisive)),
                Some(_) => {}
                None => result = None,
            }
        }
        Ok(result)
    }

    fn apply<'v>(
        &'v self,
        op: &'v Op,
        operands: &'v [Expr],
        frame: &'v Frame,
    ) -> Result<Value<'v>> {
        let context = &self.setting.context;
        match op {
            Op::Convert(conversion) => conversion.apply(self.eval(&operands[0], frame)?, context),
            Op::Store(conversion, column) => {
                conversion.apply(self.eval(&operands[0], frame)?, context).map_err(|error| {
                    Error::new(error.number(), format!("Column '{column}': {}", error.text()))
                })
            }
            Op::Function(.., function) | Op::Volatile(function) | Op::Like(function, _) => {
                self.call(operands, frame, |values| function.call(values, context))
            }
            Op::Chain(steps) => {
                let mut value = self.eval(&operands[0], frame)?;
                for ((_, function), operand) in steps.iter().zip(&operands[1..]) {
                    value = function.call(&mut [value, self.eval(operand, frame)?], context)?;
                }
                Ok(value)
            }
            Op::Once(place) => match self.onces[*place].get() {
                Some(value) => Ok(value.borrowed()),
                None => {
                    let value = self.eval(&operands[0], frame)?.into_owned();
                    Ok(self.onces[*place].get_or_init(|| value).borrowed())
                }
            },
            Op::Let => {
                let mut inner = frame.inner(SUBJECT..SUBJECT + 1);
                inner.set(SUBJECT, self.eval(&operands[0], frame)?.into_owned());
                Ok(self.eval(&operands[1], &inner)?.into_owned())
            }
            Op::Case => self.case(operands, frame),
            Op::Coalesce => {
                let mut values = operands.iter().map(|operand| self.eval(operand, frame));
                values.find(|value| !matches!(value, Ok(Value::Null))).unwrap_or(Ok(Value::Null))
            }
            Op::Context(_, function) => {
                self.call(operands, frame, |values| function.call(self.lookup(), values))
            }
            Op::Routine { place, .. } => self.call_routine(*place, operands, frame),
            Op::Scalar(query) => self.scalar(query, frame),
            Op::And
            | Op::Or
            | Op::Not
            | Op::IsNull
            | Op::Compare(..)
            | Op::IsDistinct(_)
            | Op::Exists(_)
            | Op::Any(..) => Ok(self.judge(op, operands, frame)?.into()),
        }
    }

    fn case<'v>(&'v self, operands: &'v [Expr], frame: &'v Frame) -> Result<Value<'v>> {
        let (branches, otherwise) = operands.as_chunks::<2>();
        for [when, then] in branches {
            if self.truth(when, frame)? == Some(true) {
                return self.eval(then, frame);
            }
        }
        otherwise.first().map_or(Ok(Value::Null), |otherwise| self.eval(otherwise, frame))
    }

    #[inline]
    fn call<'v>(
        &'v self,
        operands: &'v [Expr],
        frame: &'v Frame,
        function: impl FnOnce(&mut [Value<'v>]) -> Result<Value<'v>>,
    ) -> Result<Value<'v>> {
        if operands.len() > FEW_ARGUMENTS {
            return function(&mut self.eval_all(operands, frame)?);
        }
        let mut values: [Value; FEW_ARGUMENTS] = Default::default();
        for (value, operand) in values.iter_mut().zip(operands) {
            *value = self.eval(operand, frame)?;
        }
        function(&mut values[..operands.len()])
    }

    pub(super) fn eval_all<'v>(
        &'v self,
        exprs: &'v [Expr],
        frame: &'v Frame,
    ) -> Result<Vec<Value<'v>>> {
        exprs.iter().map(|expr| self.eval(expr, frame)).collect()
    }

    pub(super) fn eval_owned(&self, exprs: &[Expr], frame: &Frame) -> Result<Vec<Value<'static>>> {
        exprs.iter().map(|expr| Ok(self.eval(expr, frame)?.into_owned())).collect()
    }
}

#[inline]
fn as_truth(value: &Value<'_>) -> Option<bool> {
    if let Value::Bit(truth) = value { Some(*truth) } else { None }
}

#[inline]
pub(super) fn compare(
    left: &Value<'_>,
    op: CompareOp,
    right: &Value<'_>,
    collation: Collation,
) -> Option<bool> {
    (!left.is_null() && !right.is_null()).then(|| satisfies(order(left, right, collation), op))
}

#[inline]
pub(super) fn satisfies(ordering: Ordering, op: CompareOp) -> bool {
    match op {
        CompareOp::Eq => ordering.is_eq(),
        CompareOp::NotEq => ordering.is_ne(),
        CompareOp::Lt => ordering.is_lt(),
        CompareOp::LtEq => ordering.is_le(),
        CompareOp::Gt => ordering.is_gt(),
        CompareOp::GtEq => ordering.is_ge(),
    }
}
