//! Expressions that give a value.

use std::sync::Arc;

use rowtide::types::{Type, Value};

use super::query::Rows;
use super::{Binder, Scope, Typed, needs_session};
use crate::plan::optimize::optimize;
use crate::plan::{Expr, Node, Op, Slot, Subquery};
use crate::scalar::{self, ExprType, Function, Length, OnFailure};
use crate::stack::deeper;
use crate::syntax::ast::{self, CastKind, CompareOp, UnaryOp};
use crate::{Error, Result};

impl Binder<'_> {
    pub(crate) fn value(&mut self, expr: &ast::Expr, scope: Scope) -> Result<Typed> {
        deeper(|| match expr {
            ast::Expr::Literal(literal) => {
                let (value, ty) = scalar::literal(literal)?;
                Ok(Typed { nullable: value.is_null(), expr: Expr::Constant(value), ty })
            }
            &ast::Expr::Lifted(number, ty) => {
                Ok(Typed { expr: Expr::Lifted(number), ty: ExprType::of(ty), nullable: false })
            }
            ast::Expr::Column(written) => {
                let column = scope.column(written)?;
                self.named.insert(column.slot);
                Ok(column.typed())
            }
            ast::Expr::Variable(variable) => self.variable(variable, scope),
            ast::Expr::Global(name) => self.global(name, scope),
            ast::Expr::MergeAction => {
                let misplaced =
                    || Error::new(207, "$action can stand only in the OUTPUT of a MERGE.");
                let expr = Expr::Slot(scope.action.ok_or_else(misplaced)?);
                Ok(Typed { expr, ty: ExprType::of(Type::NVarChar(10)), nullable: false })
            }
            ast::Expr::Unary(op, operand) => self.unary(*op, operand, scope),
            ast::Expr::Chain(first, rest) => self.chain(first, rest, scope),
            ast::Expr::Case(case) => self.case(case, scope),
            ast::Expr::Cast(cast) => self.cast(cast, scope),
            ast::Expr::Function(call) => self.call(call, scope),
            ast::Expr::Collate(operand, name) => {
                let operand = self.value(operand, scope)?;
                Ok(Typed { ty: operand.ty.collate(name)?, ..operand })
            }
            ast::Expr::AtTimeZone(value, zone) => {
                let operands = vec![self.value(value, scope)?, self.value(zone, scope)?];
                let function = scalar::at_time_zone(&[operands[0].ty, operands[1].ty])?;
                Ok(applied("AT TIME ZONE", function, operands))
            }
            ast::Expr::Subquery(query) => self.scalar_subquery(query, scope),
            ast::Expr::Default | ast::Expr::DatePart(_) => {
                Err(Error::new(156, "DEFAULT and date parts cannot stand here; give a value."))
            }
            condition => Ok(Typed::new(self.condition(condition, scope)?, ExprType::of(Type::Bit))),
        })
    }

    pub(super) fn values(&mut self, exprs: &[ast::Expr], scope: Scope) -> Result<Vec<Typed>> {
        exprs.iter().map(|expr| self.value(expr, scope)).collect()
    }

    pub(super) fn variable(&mut self, variable: &ast::Variable, scope: Scope) -> Result<Typed> {
        let mut value = match scope.variables {
            Some(variables) => variables.get(variable.slot).cloned().ok_or_else(needs_session)?,
            None => {
                let ty = self.lookup()?.host.variable_type(variable.slot)?;
                Typed::new(Expr::Variable(variable.slot), ExprType::of(ty))
            }
        };
        if let Some(shadow) = scope.shadows.iter().find(|shadow| shadow.variable == variable.slot) {
            value.expr = Expr::Slot(shadow.slot);
        }
        Ok(value)
    }

    fn unary(&mut self, op: UnaryOp, operand: &ast::Expr, scope: Scope) -> Result<Typed> {
        let operand = self.value(operand, scope)?;
        let (name, function) = match op {
            UnaryOp::Plus => return Ok(operand),
            UnaryOp::Minus => ("-", scalar::negate(operand.ty)?),
            UnaryOp::BitNot => ("~", scalar::bit_not(operand.ty)?),
        };
        Ok(match (op, &operand.expr) {
            (UnaryOp::Minus, Expr::Constant(Value::Int(number @ 0..))) => Typed {
                expr: Expr::Constant(Value::Int(-number)),
                ty: function.result(),
                nullable: false,
            },
            _ => applied(name, function, vec![operand]),
        })
    }

    fn chain(
        &mut self,
        first: &ast::Expr,
        rest: &[(ast::BinaryOp, ast::Expr)],
        scope: Scope,
    ) -> Result<Typed> {
        let Typed { expr, mut ty, .. } = self.value(first, scope)?;
        let (mut steps, mut operands) = match expr {
            Expr::Apply(Op::Chain(steps), operands) => (steps, operands),
            first => (Vec::new(), vec![first]),
        };
        for (op, operand) in rest {
            let operand = self.value(operand, scope)?;
            let function = scalar::operator(*op, ty, operand.ty)?;
            ty = function.result();
            steps.push((*op, function));
            operands.push(operand.expr);
        }
        Ok(Typed::new(Expr::Apply(Op::Chain(steps), operands), ty))
    }

    fn case(&mut self, case: &ast::Case, scope: Scope) -> Result<Typed> {
        let Some(operand) = &case.operand else {
            return self.branches(case, scope, |binder, when| binder.condition(when, scope));
        };
        let (subject, sharing) = share(self.value(operand, scope)?);
        let result = self.branches(case, scope, |binder, when| {
            compare(subject.clone(), CompareOp::Eq, binder.value(when, scope)?)
        })?;
        Ok(Typed { expr: sharing.around(result.expr), ..result })
    }

    fn branches(
        &mut self,
        case: &ast::Case,
        scope: Scope,
        mut test: impl FnMut(&mut Self, &ast::Expr) -> Result<Expr>,
    ) -> Result<Typed> {
        let (mut tests, mut results) = (Vec::new(), Vec::new());
        for (when, then) in &case.branches {
            tests.push(test(self, when)?);
            results.push(self.value(then, scope)?);
        }
        results.extend(case.otherwise.as_ref().map(|expr| self.value(expr, scope)).transpose()?);
        choice(tests, results)
    }

    fn cast(&mut self, cast: &ast::Cast, scope: Scope) -> Result<Typed> {
        let to = scalar::system_type(&cast.to, Length::Cast)?;
        let written = [&cast.value].into_iter().chain(&cast.style);
        let operands = written.map(|expr| self.value(expr, scope)).collect::<Result<Vec<_>>>()?;
        let types = types_of(&operands);
        let function = match cast.kind {
            CastKind::Convert => scalar::convert(&types, to, OnFailure::Raise),
            CastKind::TryConvert => scalar::convert(&types, to, OnFailure::Null),
            CastKind::Parse => scalar::parse(&types, to, OnFailure::Raise),
            CastKind::TryParse => scalar::parse(&types, to, OnFailure::Null),
        }?;
        Ok(applied(&format!("{:?} {to}", cast.kind), function, operands))
    }

    fn scalar_subquery(&mut self, query: &ast::Query, scope: Scope) -> Result<Typed> {
        let first = self.program.slots;
        let (node, value) = self.one_column(query, scope)?;
        let ty = if value.ty.is_null_literal() { ExprType::of(Type::Int) } else { value.ty };
        let query = self.subquery(node, Some(value.expr), first);
        Ok(Typed::new(Expr::Apply(Op::Scalar(query), Vec::new()), ty))
    }

    /// Binds a subquery that must have one column.
    pub(super) fn one_column(&mut self, query: &ast::Query, scope: Scope) -> Result<(Node, Typed)> {
        let Rows { node, mut items, .. } = self.nested_query(query, scope.inner())?;
        match (items.pop(), items.is_empty()) {
            (Some((_, value)), true) => Ok((node, value)),
            _ => Err(Error::new(116, "A subquery gives one column, unless it follows EXISTS.")),
        }
    }

    /// Finishes a subquery whose slots began at `first`.
    pub(super) fn subquery(
        &mut self,
        mut node: Node,
        value: Option<Expr>,
        first: Slot,
    ) -> Arc<Subquery> {
        let column = value.map(|value| self.slot_for(&mut node, value, first));
        let node = optimize(node, column.into_iter().collect(), &mut self.program);
        let (mut outer, memo) = (Vec::from_iter(node.outer()), self.program.memos);
        let is_random = self.last_volatile >= Some(first);
        let remembers = !is_random || outer.is_empty();
        outer.extend(self.turn.filter(|_| is_random));
        self.program.memos += 1;
        Arc::new(Subquery {
            node,
            column,
            frame: first..self.program.slots,
            outer,
            memo,
            remembers,
        })
    }

    /// A slot, `first` or later, in which `node` gives `value`.
    pub(super) fn slot_for(&mut self, node: &mut Node, value: Expr, first: Slot) -> Slot {
        match value {
            Expr::Slot(slot) if slot >= first => slot,
            value => {
                let slot = self.slot();
                *node = std::mem::take(node).computing(slot, value);
                slot
            }
        }
    }
}

pub(super) fn types_of(values: &[Typed]) -> Vec<ExprType> {
    values.iter().map(|value| value.ty).collect()
}

pub(super) fn applied(name: &str, function: Function, operands: Vec<Typed>) -> Typed {
    let (ty, types) = (function.result(), types_of(&operands).into());
    let operands = operands.into_iter().map(|value| value.expr).collect();
    Typed::new(Expr::Apply(Op::Function(name.into(), types, function), operands), ty)
}

pub(super) fn compare(left: Typed, op: CompareOp, right: Typed) -> Result<Expr> {
    let how = scalar::Comparison::new(left.ty, right.ty)?;
    let operands = vec![left.expr.converted(how.left), right.expr.converted(how.right)];
    Ok(Expr::Apply(Op::Compare(op, how.collation), operands))
}

/// The first result whose test holds. There may be one more result than tests, for when none does.
pub(super) fn choice(tests: Vec<Expr>, results: Vec<Typed>) -> Result<Typed> {
    let ty = scalar::common_type(&types_of(&results))?;
    if ty.is_null_literal() {
        return Err(Error::new(
            8133,
            "At least one result of a CASE must be something other than NULL.",
        ));
    }
    let nullable = results.len() == tests.len() || results.iter().any(|result| result.nullable);
    let (mut tests, mut operands) = (tests.into_iter(), Vec::new());
    for result in results {
        operands.extend(tests.next());
        operands.push(result.into_branch(ty)?);
    }
    Ok(Typed { expr: Expr::Apply(Op::Case, operands), ty, nullable })
}

/// A value that must be computed before the expression that uses it, if there is one.
pub(super) struct Sharing(Option<Expr>);

/// Gives a stand-in for `value` that can be copied without computing the value twice.
pub(super) fn share(value: Typed) -> (Typed, Sharing) {
    match value.expr {
        Expr::Apply(..) => (Typed { expr: Expr::Subject, ..value }, Sharing(Some(value.expr))),
        _ => (value, Sharing(None)),
    }
}

impl Sharing {
    pub(super) fn around(self, user: Expr) -> Expr {
        match self.0 {
            Some(value) => Expr::Apply(Op::Let, vec![value, user]),
            None => user,
        }
    }
}
