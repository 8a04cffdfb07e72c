//! Defaults, computed columns and `CHECK` constraints for writes that do not come through T-SQL.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::RwLock;
use rowtide::env::Clock;
use rowtide::types::Value;
use rowtide::{ColumnDef, EngineError, ObjectId, Options, RowRules, Table};

use crate::plan::RowExpression;
use crate::scalar::{Context, Conversion};
use crate::{Error, Result};

/// The hook through which the engine applies rules that are written in T-SQL.
pub(crate) struct SqlRules {
    clock: Arc<dyn Clock>,
    bound: RwLock<HashMap<ObjectId, Arc<TableRules>>>,
}

/// One table's rules. One that needs a session fails only the writes that use it.
struct TableRules {
    table: Table,
    /// For each column, its default or its formula.
    values: Vec<Option<Result<RowExpression>>>,
    checks: Vec<(String, Result<RowExpression>)>,
}

/// The error for a row that breaks a `CHECK` constraint.
pub(crate) fn check_failed(verb: &str, constraint: &str, table: &Table) -> Error {
    let text = format!(
        "The {verb} statement conflicted with the CHECK constraint \"{constraint}\" of {}.",
        table.name()
    );
    Error::new(547, text).with_state(0)
}

impl SqlRules {
    pub(crate) fn new(options: &Options) -> Self {
        Self { clock: Arc::clone(&options.clock), bound: RwLock::default() }
    }

    fn of(&self, table: &Table) -> Arc<TableRules> {
        let known = self.bound.read().get(&table.id()).cloned();
        // A revision's number is used again after a rollback, so the definition itself is compared.
        known.filter(|rules| std::ptr::eq(rules.table.columns(), table.columns())).unwrap_or_else(
            || {
                let rules = Arc::new(TableRules::bind(table));
                self.bound.write().insert(table.id(), Arc::clone(&rules));
                rules
            },
        )
    }
}

impl TableRules {
    fn bind(table: &Table) -> Self {
        let columns: Vec<ColumnDef> =
            table.columns().iter().map(|column| (**column).clone()).collect();
        let value = |column: &ColumnDef| match (&column.computed, &column.default) {
            (Some(sql), _) => Some(RowExpression::bind(sql, &columns)),
            (None, default) => {
                default.as_ref().map(|default| RowExpression::bind(&default.sql, &[]))
            }
        };
        let enforced = table.checks().iter().filter(|check| check.enforced);
        let checks = enforced
            .map(|check| (check.name.clone(), RowExpression::bind_check(&check.sql, &columns)));
        Self {
            table: table.clone(),
            values: columns.iter().map(value).collect(),
            checks: checks.collect(),
        }
    }

    fn value(
        &self,
        position: usize,
        row: &[Value<'_>],
        context: &Context,
    ) -> Result<Value<'static>> {
        let Some(rule) = &self.values[position] else { return Ok(Value::Null) };
        let rule = rule.as_ref().map_err(Error::clone)?;
        Conversion::assignment(rule.ty(), self.table.columns()[position].ty)?
            .apply(rule.evaluate(row, context)?, context)
    }

    fn complete(&self, row: &mut [Value<'_>], context: &Context) -> Result<()> {
        // The rules expect each value in its column's form: rounded, scaled and padded.
        let mut cell = Vec::new();
        let mut stored = Vec::with_capacity(row.len());
        for (value, column) in row.iter().zip(self.table.columns()) {
            cell.clear();
            if value.is_null() || column.computed.is_some() {
                stored.push(Value::Null);
            } else if column.ty.encode(value, &mut cell).is_ok() {
                stored.push(column.ty.decode(&cell)?.into_owned());
            } else {
                // The engine refuses this row, and says why.
                return Ok(());
            }
        }
        for (position, _) in
            self.table.columns().iter().enumerate().filter(|(_, column)| column.computed.is_some())
        {
            stored[position] = self.value(position, &stored, context)?;
            row[position] = stored[position].clone();
        }
        for (name, check) in &self.checks {
            if check.as_ref().map_err(Error::clone)?.evaluate(&stored, context)?
                == Value::Bit(false)
            {
                return Err(check_failed("write", name, &self.table));
            }
        }
        Ok(())
    }
}

impl RowRules for SqlRules {
    fn default(&self, table: &Table, column: usize) -> Result<Value<'static>, EngineError> {
        self.of(table).value(column, &[], &Context::at(self.clock.now())).map_err(refused)
    }

    fn complete(&self, table: &Table, row: &mut [Value<'_>]) -> Result<(), EngineError> {
        self.of(table).complete(row, &Context::at(self.clock.now())).map_err(refused)
    }
}

fn refused(error: Error) -> EngineError {
    EngineError::Refused(Box::new(error))
}
