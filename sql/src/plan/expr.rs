//! Bound expressions: every name is a slot, and every conversion is spelled out.
//!
//! A condition is an expression whose value is a bit, or NULL for unknown.

use std::collections::BTreeSet;
use std::mem::discriminant;
use std::ops::Range;
use std::sync::Arc;

use rowtide::types::{Collation, Value};

use super::Node;
use crate::exec::ContextFunction;
use crate::scalar::{Conversion, ExprType, Function};
use crate::syntax::ast::{BinaryOp, CompareOp};

/// The place of one column's current value. No two columns of a statement share one.
pub(crate) type Slot = usize;

/// A set of slots.
pub(crate) type Slots = BTreeSet<Slot>;

/// A value or a condition.
#[derive(Clone)]
pub(crate) enum Expr {
    Constant(Value<'static>),
    Slot(Slot),
    /// A variable of the session's batch.
    Variable(usize),
    /// A literal of the running statement, whose plan serves others too.
    Lifted(usize),
    /// The first operand of the nearest [`Op::Let`].
    Subject,
    Apply(Op, Vec<Expr>),
}

/// What is done with the operands of an [`Expr::Apply`].
#[derive(Clone)]
pub(crate) enum Op {
    /// The second operand, which may use the first many times without computing it again.
    Let,
    /// An operand that no row affects, kept under this number for the whole run.
    Once(usize),
    Convert(Conversion),
    /// A conversion for the column of this name, which its errors give.
    Store(Conversion, Box<str>),
    /// A built-in function, with the name and the operands' types that tell it from others.
    Function(Box<str>, Box<[ExprType]>, Function),
    /// A built-in function that gives another value at each call.
    Volatile(Function),
    /// Operators applied from left to right, one fewer than the operands.
    Chain(Vec<(BinaryOp, Function)>),
    Context(Box<str>, Arc<dyn ContextFunction>),
    /// A user's scalar function, by its place in the plan's routines.
    Routine {
        place: usize,
        volatile: bool,
    },
    /// Pairs of a condition and its result, then the result if none holds.
    Case,
    Coalesce,
    And,
    Or,
    Not,
    IsNull,
    /// Both operands are already of one kind.
    Compare(CompareOp, Collation),
    IsDistinct(Collation),
    /// `LIKE` between two texts, without `ESCAPE`.
    Like(Function, Collation),
    /// The only value of a query.
    Scalar(Arc<Subquery>),
    Exists(Arc<Subquery>),
    /// Whether the operand compares so with any value of a query.
    Any(CompareOp, Collation, Arc<Subquery>),
}

/// A query inside an expression.
pub(crate) struct Subquery {
    pub(crate) node: Node,
    /// Where its value appears; `EXISTS` has none.
    pub(crate) column: Option<Slot>,
    /// The slots that it writes.
    pub(crate) frame: Range<Slot>,
    /// The slots around it that it reads. Equal values there give an equal answer.
    pub(crate) outer: Vec<Slot>,
    /// The number under which a run remembers its answers.
    pub(crate) memo: usize,
    /// A correlated subquery with a random part works its value out afresh for each row.
    pub(crate) remembers: bool,
}

impl Drop for Subquery {
    fn drop(&mut self) {
        crate::stack::deeper(|| drop(std::mem::take(&mut self.node)));
    }
}

impl Subquery {
    /// Whether it stands for a long `IN` list.
    pub(crate) fn is_list(&self) -> bool {
        matches!(self.node, Node::Values(..))
    }
}

impl Expr {
    pub(crate) const NULL: Self = Self::Constant(Value::Null);

    /// Wraps this in an operation of one operand.
    pub(crate) fn under(self, op: Op) -> Self {
        Self::Apply(op, vec![self])
    }

    pub(crate) fn converted(self, conversion: Conversion) -> Self {
        match &self {
            _ if conversion.is_identity() => self,
            Self::Constant(value) if conversion.leaves(value) => self,
            _ => self.under(Op::Convert(conversion)),
        }
    }

    pub(crate) fn not_null(self) -> Self {
        self.under(Op::IsNull).under(Op::Not)
    }

    pub(crate) fn operands(&self) -> &[Self] {
        if let Self::Apply(_, operands) = self { operands } else { &[] }
    }

    pub(crate) fn operands_mut(&mut self) -> &mut [Self] {
        if let Self::Apply(_, operands) = self { operands } else { &mut [] }
    }

    pub(crate) fn subquery(&self) -> Option<&Arc<Subquery>> {
        match self {
            Self::Apply(Op::Scalar(query) | Op::Exists(query) | Op::Any(_, _, query), _) => {
                Some(query)
            }
            _ => None,
        }
    }

    /// Whether `test` holds for this or anything inside it, subqueries apart.
    pub(crate) fn contains(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        test(self) || self.operands().iter().any(|operand| operand.contains(test))
    }

    /// Whether it, or a subquery inside it, reads a slot that passes `test`.
    pub(crate) fn reads(&self, mut test: impl FnMut(Slot) -> bool) -> bool {
        self.contains(&mut |expr| match (expr, expr.subquery()) {
            (Self::Slot(slot), _) => test(*slot),
            (_, Some(query)) => query.outer.iter().any(|slot| test(*slot)),
            _ => false,
        })
    }

    pub(crate) fn reads_any(&self, slots: &Slots) -> bool {
        self.reads(|slot| slots.contains(&slot))
    }

    pub(crate) fn reads_only(&self, slots: &Slots) -> bool {
        !self.reads(|slot| !slots.contains(&slot))
    }

    pub(crate) fn add_reads(&self, slots: &mut Slots) {
        self.reads(|slot| {
            slots.insert(slot);
            false
        });
    }

    pub(crate) fn is_volatile(&self) -> bool {
        self.contains(&mut |expr| {
            matches!(expr, Self::Apply(Op::Volatile(_) | Op::Routine { volatile: true, .. }, _))
        })
    }

    /// Whether it has one value for a whole run.
    pub(crate) fn is_fixed(&self) -> bool {
        !self.reads(|_| true) && !self.is_volatile()
    }

    /// Whether the two are written alike, as `GROUP BY` and `DISTINCT` need to know.
    pub(crate) fn same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Constant(left), Self::Constant(right)) => {
                left == right && left.natural_type() == right.natural_type()
            }
            (Self::Slot(left), Self::Slot(right))
            | (Self::Variable(left), Self::Variable(right))
            | (Self::Lifted(left), Self::Lifted(right)) => left == right,
            (Self::Subject, Self::Subject) => true,
            (Self::Apply(op, operands), Self::Apply(other_op, others)) => {
                op.same(other_op) && all_same(operands, others)
            }
            _ => false,
        }
    }

    /// The conditions that must all hold for this one to hold.
    pub(crate) fn into_conjuncts(self) -> Vec<Self> {
        match self {
            Self::Apply(Op::And, parts) => {
                parts.into_iter().flat_map(Self::into_conjuncts).collect()
            }
            other => vec![other],
        }
    }

    /// A comparison read from both sides: `a < b`, then `b > a`.
    pub(crate) fn as_comparisons(
        &self,
    ) -> impl Iterator<Item = (&Self, CompareOp, &Self, Collation)> {
        let sides = match (self, self.operands()) {
            (Self::Apply(Op::Compare(op, collation), _), [left, right]) => {
                Some([(left, *op, right, *collation), (right, mirrored(*op), left, *collation)])
            }
            _ => None,
        };
        sides.into_iter().flatten()
    }
}

/// Whether two lists are the [same](Expr::same), item by item.
pub(super) fn all_same(left: &[Expr], right: &[Expr]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(left, right)| left.same(right))
}

/// Whether two chains apply the same operators, for results of the same types.
pub(super) fn same_steps(left: &[(BinaryOp, Function)], right: &[(BinaryOp, Function)]) -> bool {
    let kind = |(op, function): &(BinaryOp, Function)| (*op, function.result().ty);
    left.iter().map(kind).eq(right.iter().map(kind))
}

fn mirrored(op: CompareOp) -> CompareOp {
    match op {
        CompareOp::Lt => CompareOp::Gt,
        CompareOp::LtEq => CompareOp::GtEq,
        CompareOp::Gt => CompareOp::Lt,
        CompareOp::GtEq => CompareOp::LtEq,
        CompareOp::Eq | CompareOp::NotEq => op,
    }
}

impl Op {
    fn same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Convert(left), Self::Convert(right)) => left.target() == right.target(),
            (Self::Function(left, types, _), Self::Function(right, others, _)) => {
                left.eq_ignore_ascii_case(right) && types == others
            }
            (Self::Context(left, _), Self::Context(right, _)) => left.eq_ignore_ascii_case(right),
            (Self::Chain(left), Self::Chain(right)) => same_steps(left, right),
            (Self::Like(_, left), Self::Like(_, right))
            | (Self::IsDistinct(left), Self::IsDistinct(right)) => left == right,
            (Self::Routine { place, volatile }, Self::Routine { place: other, .. }) => {
                place == other && !volatile
            }
            (Self::Compare(op, collation), Self::Compare(other_op, other)) => {
                (op, collation) == (other_op, other)
            }
            (Self::Any(op, collation, _), Self::Any(other_op, other, _))
                if (op, collation) != (other_op, other) =>
            {
                false
            }
            (Self::Any(_, _, left), Self::Any(_, _, right))
                if let (Node::Values(slots, left), Node::Values(_, right)) =
                    (&left.node, &right.node)
                    && slots.len() == 1 =>
            {
                left.len() == right.len() && left.iter().zip(right).all(|(a, b)| all_same(a, b))
            }
            (Self::Scalar(left), Self::Scalar(right))
            | (Self::Exists(left), Self::Exists(right))
            | (Self::Any(_, _, left), Self::Any(_, _, right)) => Arc::ptr_eq(left, right),
            (Self::Volatile(_), _) => false,
            _ => discriminant(self) == discriminant(other),
        }
    }
}
