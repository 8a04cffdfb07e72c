//! The parts of DDL that evaluate T-SQL over the rows that a table already has.

use rowtide::types::Value;
use rowtide::{CheckDef, Rules, Scan, StatementOptions, Table};

use super::Ddl;
use super::constraint::column_defs;
use crate::plan::RowExpression;
use crate::{Error, Result};

const PAGE_ROWS: usize = 1024;

/// Refuses a `CHECK` that is false for some row.
pub(super) fn check(ddl: &Ddl<'_>, table: &Table, check: &CheckDef) -> Result<()> {
    let condition = RowExpression::bind_check(&check.sql, &column_defs(table))?;
    let mut cursor = ddl.tx.cursor(table, Scan::all())?;
    while let Some(page) = ddl.tx.fetch(&mut cursor, PAGE_ROWS)? {
        for row in page.iter() {
            if condition.evaluate(&row.values()?, ddl.context)? == Value::Bit(false) {
                let text = format!(
                    "A row of {} breaks the CHECK constraint {}.",
                    table.name(),
                    check.name
                );
                return Err(Error::new(547, text).with_state(0));
            }
        }
    }
    Ok(())
}

/// Gives each row a value of its own in a column that no key has yet.
pub(super) fn fill(
    ddl: &mut Ddl<'_>,
    table: &Table,
    column: usize,
    value: impl Fn() -> Result<Value<'static>>,
) -> Result<()> {
    let mut cursor = ddl.tx.cursor(table, Scan::all())?;
    let options = StatementOptions { rules: Rules::AppliedByCaller, ..Default::default() };
    while let Some(page) = ddl.tx.fetch(&mut cursor, PAGE_ROWS)? {
        ddl.tx.statement(table, options, |statement| {
            page.iter().try_for_each(|row| {
                Ok::<_, Error>(statement.update(row, &[(column, value()?)]).map(drop)?)
            })
        })?;
    }
    Ok(())
}
