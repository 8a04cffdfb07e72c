//! Defaults, computed columns and `CHECK` constraints, bound outside any statement.

use rowtide::ColumnDef;
use rowtide::types::Value;

use super::bind::{Binder, Relation, Scope, Typed};
use super::{Expr, Premises, Program, Slots};
use crate::scalar::{Context, ExprType};
use crate::syntax::{ast, parse_condition, parse_value};
use crate::{Error, Result};

/// An expression over the columns of one row. One that asks for a fact of the session, as
/// `SUSER_SNAME()` does, can be bound but not evaluated.
pub(crate) struct RowExpression {
    expr: Expr,
    ty: ExprType,
    columns: Vec<usize>,
    program: Program,
    session_function: Option<String>,
}

impl RowExpression {
    /// Binds a default or a computed column.
    pub(crate) fn bind(sql: &str, columns: &[ColumnDef]) -> Result<Self> {
        Self::new(&parse_value(sql)?, columns)
    }

    /// Binds a `CHECK` constraint. Its value is a bit, or NULL for unknown.
    pub(crate) fn bind_check(sql: &str, columns: &[ColumnDef]) -> Result<Self> {
        Self::new(&parse_condition(sql)?, columns)
    }

    fn new(expr: &ast::Expr, columns: &[ColumnDef]) -> Result<Self> {
        let mut binder = Binder::new(None);
        let row = [Relation::of_columns(columns, binder.slots(columns.len()))];
        let Typed { expr, ty, .. } = binder.value(expr, Scope::default().over(&row))?;
        let mut read = Slots::new();
        expr.add_reads(&mut read);
        let (program, Premises { session_function, .. }) = binder.finish()?;
        Ok(Self { expr, ty, columns: read.into_iter().collect(), program, session_function })
    }

    pub(crate) fn ty(&self) -> ExprType {
        self.ty
    }

    pub(crate) fn needs_session(&self) -> bool {
        self.session_function.is_some()
    }

    /// Whether it depends on nothing but its row.
    pub(crate) fn is_constant(&self) -> bool {
        !self.program.reads_clock && !self.expr.is_volatile() && !self.needs_session()
    }

    /// The positions of the columns that it reads.
    pub(crate) fn columns(&self) -> &[usize] {
        &self.columns
    }

    pub(crate) fn evaluate(&self, row: &[Value<'_>], context: &Context) -> Result<Value<'static>> {
        if let Some(function) = &self.session_function {
            return Err(Error::unsupported(format_args!(
                "a table rule that calls {function} outside a T-SQL statement that writes the row"
            )));
        }
        let values = self.columns.iter().filter_map(|&column| Some((column, row.get(column)?)));
        crate::exec::evaluate_alone(&self.expr, &self.program, values, *context)
    }
}
