//! The parts of DDL that evaluate T-SQL over the rows that a table already has.

use rowtide::types::Value;
use rowtide::{CheckDef, Rules, Scan, StatementOptions, Table};

use super::Ddl;
use super::constraint::column_defs;
use crate::plan::RowExpression;
use crate::scalar::xml;
use crate::{Error, Result};

const PAGE_ROWS: usize = 1024;

/// Refuses a `CHECK` that is false for some row.
pub(super) fn check(ddl: &Ddl<'_>, table: &Table, check: &CheckDef) -> Result<()> {
    let condition = RowExpression::bind_check(&check.sql, &column_defs(table))?;
    for_each(ddl, table, |values| {
        if condition.evaluate(values, ddl.context)? != Value::Bit(false) {
            return Ok(());
        }
        let text = format!("A row of {} breaks the CHECK constraint {}.", table.name(), check.name);
        Err(Error::new(547, text).with_state(0))
    })
}

/// Refuses a column that holds text which is not well-formed XML.
pub(super) fn check_xml(ddl: &Ddl<'_>, table: &Table, column: usize) -> Result<()> {
    for_each(ddl, table, |values| values[column].as_text().map_or(Ok(()), xml::check))
}

pub(super) fn for_each(
    ddl: &Ddl<'_>,
    table: &Table,
    mut visit: impl FnMut(&[Value<'_>]) -> Result<()>,
) -> Result<()> {
    let mut cursor = ddl.tx.cursor(table, Scan::all())?;
    while let Some(page) = ddl.tx.fetch(&mut cursor, PAGE_ROWS)? {
        page.iter().try_for_each(|row| visit(&row.values()?))?;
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
