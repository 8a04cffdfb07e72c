//! Reading a range of commits from a query's conditions on `__$start_lsn`.

use datafusion::common::ScalarValue;
use datafusion::logical_expr::{BinaryExpr, Expr, Operator};
use rowtide::{Lsn, column};

/// The first and the last commit that a condition lets through; `None` where it sets no bound.
pub(crate) type Bounds = (Option<Lsn>, Option<Lsn>);

/// The bounds that `filter` amounts to, if it compares `__$start_lsn` with a constant.
pub(crate) fn bounds(filter: &Expr) -> Option<Bounds> {
    let Expr::BinaryExpr(BinaryExpr { left, op, right }) = filter else { return None };
    let (name, operator, constant) = match (&**left, &**right) {
        (Expr::Column(column), Expr::Literal(constant, _)) => (&column.name, *op, constant),
        (Expr::Literal(constant, _), Expr::Column(column)) => (&column.name, op.swap()?, constant),
        _ => return None,
    };
    let (ScalarValue::BinaryView(Some(bytes)) | ScalarValue::Binary(Some(bytes))) = constant else {
        return None;
    };
    let lsn = Lsn::from_bytes(bytes[..].try_into().ok()?).filter(|_| name == column::START_LSN)?;
    Some(match operator {
        Operator::Eq => (Some(lsn), Some(lsn)),
        Operator::GtEq => (Some(lsn), None),
        Operator::Gt => (Some(lsn.next()), None),
        Operator::LtEq => (None, Some(lsn)),
        Operator::Lt => (None, Some(lsn.previous())),
        _ => return None,
    })
}
