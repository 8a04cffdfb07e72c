//! `WITH SCHEMABINDING`: what a view or function reads cannot be dropped, renamed or redefined.

use std::sync::Arc;

use rkyv::{Archive, Deserialize, Serialize};
use rowtide::{Table, TableName};

use super::records::same_name;
use super::{Ddl, modules};
use crate::exec::{Catalogs, Lookup};
use crate::plan::Plan;
use crate::security::Permission;
use crate::syntax::ast;
use crate::{Error, Result};

/// A table, view or function that a module reads, directly or through others.
#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub(crate) struct Dependency {
    object: u32,
    /// Those of a table that are named.
    columns: Vec<String>,
}

/// What the module that is about to get this name would depend on.
pub(super) fn dependencies(
    ddl: &Ddl<'_>,
    definition: &ast::Module,
    name: &TableName,
) -> Result<Vec<Dependency>> {
    let catalog = Arc::clone(ddl.tx.catalog());
    let catalogs = Catalogs { store: Some(&catalog), ..Catalogs::default() };
    let mut found = Vec::new();
    for read in Plan::reads(definition, Lookup { host: ddl.host, catalogs }, ddl.caller)? {
        let object = super::object(&catalog, &read.name)?.filter(|_| {
            same_name(&read.name.database, &name.database) && read.name.folded() != name.folded()
        });
        let Some(object) = object else {
            let text = format!(
                "'{}' cannot be bound to {}: WITH SCHEMABINDING reaches only other objects of its \
                 own database.",
                name.table, read.name
            );
            return Err(Error::new(4512, text));
        };
        let columns: Vec<_> = read.columns.iter().map(String::as_str).collect();
        read.caller.check_columns(&catalog, Permission::References, &read.name, &columns)?;
        found.push(Dependency { object: object.id(), columns: read.columns });
    }
    Ok(found)
}

/// Refuses, with the statement's own error number, to change an object that a module is bound to.
pub(super) fn check_object(ddl: &Ddl<'_>, id: u32, name: &TableName, number: u32) -> Result<()> {
    check(ddl, name, &name.table, number, |read| read.object == id)
}

/// As [`check_object`], for one column.
pub(super) fn check_column(ddl: &Ddl<'_>, table: &Table, column: &str, number: u32) -> Result<()> {
    check(ddl, table.name(), column, number, |read| {
        read.object == table.id().get() && read.columns.iter().any(|own| same_name(own, column))
    })
}

fn check(
    ddl: &Ddl<'_>,
    object: &TableName,
    changed: &str,
    number: u32,
    is_hit: impl Fn(&Dependency) -> bool,
) -> Result<()> {
    let modules = modules(ddl.catalog(), &object.database)?;
    match modules.iter().find(|module| module.bound_to.iter().flatten().any(&is_hit)) {
        None => Ok(()),
        Some(module) => Err(Error::new(
            number,
            format!(
                "'{}' depends on '{changed}' through WITH SCHEMABINDING; drop it first, or alter \
                 it to do without.",
                module.name.table
            ),
        )),
    }
}
