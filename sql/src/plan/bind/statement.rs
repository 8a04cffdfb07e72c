//! Whole statements, and the kinds of `SELECT` among them.

use super::query::Rows;
use super::{Binder, Scope, Typed};
use crate::Result;
use crate::exec::ResultColumn;
use crate::plan::optimize::{optimize, route_items};
use crate::plan::{Assign, Body, Expr, Shadow, Slot, Slots};
use crate::syntax::ast::{Dml, Query, QueryBody, SelectItem, Variable};

/// A statement's work, and the columns of its result set if it has one.
pub(super) type Bound = (Body, Option<Vec<ResultColumn>>);

impl Binder<'_> {
    pub(crate) fn statement(&mut self, dml: &Dml, scope: Scope) -> Result<Bound> {
        match dml {
            Dml::Select(query) => self.select_statement(query, scope),
            Dml::SelectInto(query, name) => self.select_into(query, name, scope),
            Dml::Insert(insert) => {
                self.with_ctes(&insert.with, scope, |binder, scope| binder.insert(insert, scope))
            }
            Dml::Update(update) => {
                self.with_ctes(&update.with, scope, |binder, scope| binder.update(update, scope))
            }
            Dml::Delete(delete) => {
                self.with_ctes(&delete.with, scope, |binder, scope| binder.delete(delete, scope))
            }
            Dml::Merge(merge) => {
                self.with_ctes(&merge.with, scope, |binder, scope| binder.merge(merge, scope))
            }
        }
    }

    pub(crate) fn select_statement(&mut self, query: &Query, scope: Scope) -> Result<Bound> {
        if let Some(assign) = self.assignment(query, scope)? {
            return Ok((Body::Assign(assign), None));
        }
        let Rows { node, items, .. } = self.query(query, &[], scope)?;
        let columns: Vec<_> =
            items.iter().map(|(name, value)| value.result_column(name.clone())).collect();
        let items = self.slots(items.len()).zip(items).map(|(slot, (_, value))| (slot, value.expr));
        Ok((route_items(node, items.collect(), &columns, &mut self.program), Some(columns)))
    }

    /// Binds a query as `SELECT @v = ..`, if that is what it is.
    pub(super) fn assignment(&mut self, query: &Query, scope: Scope) -> Result<Option<Assign>> {
        let QueryBody::Select(select) = &query.body else { return Ok(None) };
        let variables = select.items.iter().filter_map(|item| match item {
            SelectItem::Assign(variable, _) => Some(variable),
            _ => None,
        });
        let variables: Vec<&Variable> = variables.collect();
        if variables.is_empty() {
            return Ok(None);
        }
        let shadows = self.shadows(variables.iter().copied(), scope)?;
        let Rows { node, items, .. } = self.query(query, &shadows, scope)?;
        let (mut values, mut needed) = (Vec::new(), Slots::new());
        for (variable, (_, value)) in variables.into_iter().zip(items) {
            let (slot, value) =
                self.assign_variable(variable, value, Scope { shadows: &shadows, ..scope })?;
            value.add_reads(&mut needed);
            values.push((slot, value));
        }
        Ok(Some(Assign { input: optimize(node, needed, &mut self.program), shadows, values }))
    }

    pub(super) fn shadows<'v>(
        &mut self,
        variables: impl Iterator<Item = &'v Variable>,
        scope: Scope,
    ) -> Result<Vec<Shadow>> {
        let mut shadows: Vec<Shadow> = Vec::new();
        for variable in variables {
            if shadows.iter().all(|shadow| shadow.variable != variable.slot) {
                let initial = self.variable(variable, scope)?.expr;
                shadows.push(Shadow { variable: variable.slot, initial, slot: self.slot() });
            }
        }
        Ok(shadows)
    }

    /// The slot that stands for `variable` in `scope`, and `value` in the variable's type.
    pub(super) fn assign_variable(
        &mut self,
        variable: &Variable,
        value: Typed,
        scope: Scope,
    ) -> Result<(Slot, Expr)> {
        let shadow = scope.shadows.iter().find(|shadow| shadow.variable == variable.slot);
        let slot = shadow.map_or_else(|| self.slot(), |shadow| shadow.slot);
        Ok((slot, value.into_type(self.variable(variable, scope)?.ty.ty)?))
    }
}

impl Typed {
    pub(super) fn result_column(&self, name: String) -> ResultColumn {
        ResultColumn { name, ty: self.ty.ty, nullable: self.nullable, collation: self.ty.collation }
    }
}
