//! Expressions that are true, false or unknown.

use rowtide::types::Kind;

use super::value::{applied, compare, share, types_of};
use super::{Binder, Scope, Typed};
use crate::Result;
use crate::plan::{Expr, Node, Op, Slot};
use crate::scalar::{self, Comparison};
use crate::stack::deeper;
use crate::syntax::ast::{self, CompareOp, Quantifier};

/// A longer `IN` list of constants is hashed.
const MAX_COMPARED_ITEMS: usize = 8;

impl Binder<'_> {
    pub(crate) fn condition(&mut self, expr: &ast::Expr, scope: Scope) -> Result<Expr> {
        deeper(|| match expr {
            ast::Expr::And(parts) => self.connective(Op::And, parts, scope),
            ast::Expr::Or(parts) => self.connective(Op::Or, parts, scope),
            ast::Expr::Not(operand) => Ok(self.condition(operand, scope)?.under(Op::Not)),
            ast::Expr::Compare(left, op, right) => {
                compare(self.value(left, scope)?, *op, self.value(right, scope)?)
            }
            ast::Expr::IsNull(operand) => Ok(self.value(operand, scope)?.expr.under(Op::IsNull)),
            ast::Expr::IsDistinct(left, right) => {
                is_distinct(self.value(left, scope)?, self.value(right, scope)?)
            }
            ast::Expr::Between(between) => {
                let (value, sharing) = share(self.value(&between.value, scope)?);
                let low =
                    compare(value.clone(), CompareOp::GtEq, self.value(&between.low, scope)?)?;
                let high = compare(value, CompareOp::LtEq, self.value(&between.high, scope)?)?;
                Ok(sharing.around(Expr::Apply(Op::And, vec![low, high])))
            }
            ast::Expr::Like(like) => self.like(like, scope),
            ast::Expr::InList(value, items) => self.in_list(value, items, scope),
            ast::Expr::Quantified(test) => self.quantified(test, scope),
            ast::Expr::Exists(query) => {
                let first = self.program.slots;
                let node = self.nested_query(query, scope.inner())?.node;
                Ok(Expr::Apply(Op::Exists(self.subquery(node, None, first)), Vec::new()))
            }
            value => Ok(self.value(value, scope)?.expr),
        })
    }

    /// Binds a `WHERE` or an `ON` that may be missing.
    pub(super) fn conditions(
        &mut self,
        expr: Option<&ast::Expr>,
        scope: Scope,
    ) -> Result<Vec<Expr>> {
        expr.map(|expr| self.condition(expr, scope)).into_iter().collect()
    }

    fn connective(&mut self, op: Op, parts: &[ast::Expr], scope: Scope) -> Result<Expr> {
        let parts = parts.iter().map(|part| self.condition(part, scope));
        Ok(Expr::Apply(op, parts.collect::<Result<_>>()?))
    }

    fn like(&mut self, like: &ast::Like, scope: Scope) -> Result<Expr> {
        let written = [&like.value, &like.pattern].into_iter().chain(&like.escape);
        let operands = written.map(|expr| self.value(expr, scope)).collect::<Result<Vec<_>>>()?;
        let types = types_of(&operands);
        let function = scalar::like(&types)?;
        if let [value, pattern] = types[..]
            && types.iter().all(|side| side.ty.kind() == Kind::Text)
            && let Ok(how) = Comparison::new(value, pattern)
        {
            let operands = operands.into_iter().map(|operand| operand.expr).collect();
            return Ok(Expr::Apply(Op::Like(function, how.collation), operands));
        }
        Ok(applied("LIKE", function, operands).expr)
    }

    fn in_list(&mut self, value: &ast::Expr, items: &[ast::Expr], scope: Scope) -> Result<Expr> {
        let (value, items) = (self.value(value, scope)?, self.values(items, scope)?);
        let hows = items
            .iter()
            .map(|item| Comparison::new(value.ty, item.ty))
            .collect::<Result<Vec<_>>>()?;
        let typed = || hows.iter().zip(&items).filter(|(_, item)| !item.ty.is_null_literal());
        if let Some((&how, _)) = typed().next()
            && items.len() > MAX_COMPARED_ITEMS
            && items.iter().all(|item| item.expr.is_fixed())
            && typed().all(|(other, _)| (other.left, other.collation) == (how.left, how.collation))
        {
            let rows =
                items.into_iter().zip(hows).map(|(item, how)| vec![item.expr.converted(how.right)]);
            let slot = self.slot();
            let node = Node::Values(vec![slot], rows.collect());
            return Ok(self.any(value.expr, CompareOp::Eq, how, (node, Expr::Slot(slot)), slot));
        }
        let (value, sharing) = share(value);
        let tests = items.into_iter().map(|item| compare(value.clone(), CompareOp::Eq, item));
        let tests = tests.collect::<Result<Vec<_>>>()?;
        let test = <[Expr; 1]>::try_from(tests)
            .map_or_else(|tests| Expr::Apply(Op::Or, tests), |[one]| one);
        Ok(sharing.around(test))
    }

    /// `x op ALL (..)` becomes `NOT x opposite ANY (..)`.
    fn quantified(&mut self, test: &ast::Quantified, scope: Scope) -> Result<Expr> {
        let value = self.value(&test.value, scope)?;
        let first = self.program.slots;
        let (node, column) = self.one_column(&test.query, scope)?;
        let how = Comparison::new(value.ty, column.ty)?;
        let rows = (node, column.expr.converted(how.right));
        Ok(match test.quantifier {
            Quantifier::Any => self.any(value.expr, test.op, how, rows, first),
            Quantifier::All => {
                self.any(value.expr, opposite(test.op), how, rows, first).under(Op::Not)
            }
        })
    }

    fn any(
        &mut self,
        value: Expr,
        op: CompareOp,
        how: Comparison,
        rows: (Node, Expr),
        first: Slot,
    ) -> Expr {
        let query = self.subquery(rows.0, Some(rows.1), first);
        value.converted(how.left).under(Op::Any(op, how.collation, query))
    }
}

fn is_distinct(left: Typed, right: Typed) -> Result<Expr> {
    let how = Comparison::new(left.ty, right.ty)?;
    let operands = vec![left.expr.converted(how.left), right.expr.converted(how.right)];
    Ok(Expr::Apply(Op::IsDistinct(how.collation), operands))
}

fn opposite(op: CompareOp) -> CompareOp {
    match op {
        CompareOp::Eq => CompareOp::NotEq,
        CompareOp::NotEq => CompareOp::Eq,
        CompareOp::Lt => CompareOp::GtEq,
        CompareOp::LtEq => CompareOp::Gt,
        CompareOp::Gt => CompareOp::LtEq,
        CompareOp::GtEq => CompareOp::Lt,
    }
}
