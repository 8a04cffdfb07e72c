//! Creating, emptying and dropping tables, and who may change one.

use rowtide::{Alter, Catalog, DefinitionError, EngineError, Table, TableDef, TableName, cdc};

use super::{Ddl, Object, constraint, names};
use crate::security::{Caller, Permission, PrincipalId};
use crate::syntax::ast::{ObjectName, TableElements};
use crate::{Error, Result};

/// The definition of a new table or table variable. `catalog` is the one that has the alias types.
pub(crate) fn table_def(
    catalog: &Catalog,
    caller: &Caller,
    name: TableName,
    elements: &TableElements,
) -> Result<TableDef> {
    constraint::translate(catalog, caller, name, None, elements)
}

pub(super) fn create(ddl: &mut Ddl<'_>, name: &ObjectName, elements: &TableElements) -> Result<()> {
    let name = place(ddl, &names::qualify(ddl, name)?)?;
    let def = table_def(ddl.catalog(), ddl.caller, name, elements)?;
    ddl.tx.create_table(def)?;
    Ok(())
}

/// Creates the table of `SELECT INTO`.
pub(crate) fn create_table(ddl: &mut Ddl<'_>, def: TableDef) -> Result<Table> {
    let name = place(ddl, &def.name)?;
    Ok(ddl.tx.create_table(TableDef { name, ..def })?)
}

fn place(ddl: &Ddl<'_>, name: &TableName) -> Result<TableName> {
    let name = names::place(ddl, name, Permission::CreateTable)?;
    names::check_free(ddl.catalog(), &name).map(|()| name)
}

/// A table that the caller may alter. `number` is the statement's error for any other name.
pub(super) fn alterable(ddl: &Ddl<'_>, name: &ObjectName, number: u32) -> Result<Table> {
    match names::find_if_database(ddl, name)? {
        Some(Object::Table(table))
            if ddl.caller.has(ddl.catalog(), Permission::Alter, table.name())? =>
        {
            ddl.writable(&table.name().database)?;
            check_tracked(ddl, &table).map(|()| table)
        }
        _ => Err(Error::new(
            number,
            format!("The table '{name}' does not exist, or you lack the permission."),
        )),
    }
}

/// No grant is enough to change a table whose changes are captured.
pub(super) fn check_tracked(ddl: &Ddl<'_>, table: &Table) -> Result<()> {
    let is_in = |role| ddl.caller.is_in(ddl.catalog(), &table.name().database, role);
    if !cdc::is_tracked(ddl.catalog(), table.id())
        || is_in(PrincipalId::DB_OWNER)?
        || is_in(PrincipalId::DB_DDLADMIN)?
    {
        return Ok(());
    }
    let text = format!(
        "{} is captured, so only sysadmin, db_owner and db_ddladmin may change it.",
        table.name()
    );
    Err(Error::new(22914, text))
}

/// Makes one change, under the statement's text, and leaves `table` at its new revision.
pub(super) fn change(ddl: &mut Ddl<'_>, table: &mut Table, alter: Alter) -> Result<()> {
    let adds_index = matches!(alter, Alter::AddIndex(_));
    let adds_column = matches!(alter, Alter::AddColumn { .. });
    let drops_index = matches!(alter, Alter::DropIndex(_) | Alter::DropConstraint(_));
    ddl.tx.set_ddl_text(ddl.text);
    *table = ddl.tx.alter_table(table, alter).map_err(|cause| match cause {
        EngineError::DuplicateKey { index, key, .. } if adds_index => Error::new(
            1505,
            format!("{index} cannot be made, as several rows have the key ({key})."),
        ),
        EngineError::NullNotAllowed { column, .. } if adds_column => Error::new(
4901, format!("The table has rows, so the new column '{column}' needs a default or must allow NULL.")),
cause if drops_index => renumbered(cause, 3725),
        cause => cause.into(),
    })?;
    Ok(())
}

/// Each statement has its own number for a foreign key that stands in its way.
fn renumbered(cause: EngineError, number: u32) -> Error {
    let referenced = matches!(&cause, EngineError::Definition { problem, .. } if matches!(**problem, DefinitionError::Referenced { .. }));
    let error = Error::from(cause);
    if referenced { Error::new(number, error.text()) } else { error }
}

pub(super) fn truncate(ddl: &mut Ddl<'_>, name: &ObjectName) -> Result<()> {
    let table = alterable(ddl, name, 4701)?;
    ddl.tx.truncate_table(&table).map_err(|cause| renumbered(cause, 4712))
}

pub(super) fn drop(ddl: &mut Ddl<'_>, table: &Table) -> Result<()> {
    check_tracked(ddl, table)?;
    Ok(ddl.tx.drop_table(table)?)
}
