//! From a name as it was written to the object that it means, or to the place for a new one.

use rowtide::limits::MAX_NAME_CHARS;
use rowtide::{Catalog, Table, TableName};

use super::records::{self, same_name};
use super::{DBO, Ddl, Module, ModuleKind, database, modules, schema};
use crate::security::{Caller, Permission};
use crate::syntax::ast::{ObjectKind, ObjectName};
use crate::{Error, Result};

/// The database of `#temporary` tables.
pub(crate) const TEMPDB: &str = "tempdb";

/// What a name in a schema can stand for.
#[derive(Clone, Debug)]
pub(crate) enum Object {
    Table(Table),
    Module(Module),
}

impl Object {
    pub(crate) fn id(&self) -> u32 {
        match self {
            Self::Table(table) => table.id().get(),
            Self::Module(module) => module.id,
        }
    }

    pub(crate) fn name(&self) -> &TableName {
        match self {
            Self::Table(table) => table.name(),
            Self::Module(module) => &module.name,
        }
    }

    pub(super) fn kind(&self) -> ObjectKind {
        match self {
            Self::Table(_) => ObjectKind::Table,
            Self::Module(Module { kind: ModuleKind::View, .. }) => ObjectKind::View,
            Self::Module(Module { kind: ModuleKind::Procedure, .. }) => ObjectKind::Procedure,
            Self::Module(_) => ObjectKind::Function,
        }
    }
}

/// The full name of a `#temporary` table.
pub(crate) fn temporary_name(name: &str) -> TableName {
    TableName::new(TEMPDB, DBO, name)
}

/// The full names that a name may stand for, in the order in which to try them.
pub(crate) fn candidates(
    catalog: &Catalog,
    caller: &Caller,
    name: &ObjectName,
) -> Result<Vec<TableName>> {
    if name.is_temporary() {
        return Ok(vec![temporary_name(&name.name)]);
    }
    let database = name.database.as_deref().unwrap_or(caller.database());
    let within = |schema: &str| TableName::new(database, schema, &name.name);
    if let Some(schema) = &name.schema {
        return Ok(vec![within(schema)]);
    }
    let first = caller.first_schema(catalog, database)?;
    Ok(if same_name(&first, DBO) { vec![within(DBO)] } else { vec![within(&first), within(DBO)] })
}

/// The table or module that a name means.
pub(crate) fn find(
    catalog: &Catalog,
    caller: &Caller,
    name: &ObjectName,
) -> Result<Option<Object>> {
    let candidates = candidates(catalog, caller, name)?;
    candidates.iter().find_map(|candidate| object(catalog, candidate).transpose()).transpose()
}

/// As [`find`], but a database that does not exist simply holds nothing.
pub(super) fn find_if_database(ddl: &Ddl<'_>, name: &ObjectName) -> Result<Option<Object>> {
    match &name.database {
        Some(written) if database(ddl.catalog(), written)?.is_none() => Ok(None),
        _ => find(ddl.catalog(), ddl.caller, name),
    }
}

pub(crate) fn object(catalog: &Catalog, name: &TableName) -> Result<Option<Object>> {
    match catalog.table(name) {
        Some(table) => Ok(Some(Object::Table(table.clone()))),
        None => Ok(records::get(catalog, &[&name.database, &name.schema, &name.table])?
            .map(Object::Module)),
    }
}

pub(super) fn tables<'c>(
    catalog: &'c Catalog,
    database: &'c str,
) -> impl Iterator<Item = &'c Table> {
    catalog.tables().filter(move |table| same_name(&table.name().database, database))
}

/// The tables and modules of a database.
pub(crate) fn objects(catalog: &Catalog, database: &str) -> Result<Vec<Object>> {
    let modules = modules(catalog, database)?.into_iter().map(Object::Module);
    Ok(tables(catalog, database).cloned().map(Object::Table).chain(modules).collect())
}

/// Refuses a name that cannot be stored.
pub(crate) fn check_name(name: &str) -> Result<()> {
    if name.trim().is_empty() || name.contains('\0') {
        return Err(Error::new(1038, "A name must not be blank, or hold the character 0."));
    }
    if name.chars().count() > MAX_NAME_CHARS {
        return Err(Error::new(
            103,
            format!("The name '{name:.30}...' is longer than {MAX_NAME_CHARS} characters."),
        ));
    }
    Ok(())
}

/// The full name of a new object, as it was written.
pub(super) fn qualify(ddl: &Ddl<'_>, name: &ObjectName) -> Result<TableName> {
    new_name(ddl.catalog(), ddl.caller, name)
}

/// As [`qualify`], before there is a transaction.
pub(crate) fn new_name(catalog: &Catalog, caller: &Caller, name: &ObjectName) -> Result<TableName> {
    if name.is_temporary() {
        return Ok(temporary_name(&name.name));
    }
    let database = name.database.as_deref().unwrap_or(caller.database());
    let default_schema = || caller.default_schema(catalog, database);
    Ok(TableName::new(database, &name.schema.clone().map_or_else(default_schema, Ok)?, &name.name))
}

/// Checks that the caller may create something of this name, and spells its database and schema as
/// they were declared.
pub(super) fn place(ddl: &Ddl<'_>, name: &TableName, permission: Permission) -> Result<TableName> {
    check_name(&name.table)?;
    if database(ddl.catalog(), &name.database)?.is_none() {
        return Err(Error::new(2702, format!("There is no database '{}'.", name.database)));
    }
    let database = ddl.writable(&name.database)?.name;
    if !ddl.caller.has_on_database(ddl.catalog(), permission, &database)? {
        return Err(Error::new(
            262,
            format!("You lack the {permission} permission in the database '{database}'."),
        ));
    }
    Ok(TableName::new(&database, &receiving_schema(ddl, &database, &name.schema)?, &name.table))
}

/// The name of a schema into which the caller may put objects.
pub(super) fn receiving_schema(ddl: &Ddl<'_>, database: &str, name: &str) -> Result<String> {
    match schema(ddl.catalog(), database, name)?.filter(|schema| !schema.is_closed()) {
        Some(schema)
            if ddl.caller.has_on_schema(ddl.catalog(), Permission::Alter, database, name)? =>
        {
            Ok(schema.name)
        }
        _ => Err(Error::new(
            2760,
            format!("The schema '{name}' does not exist, or you may not use it."),
        )),
    }
}

/// Whether a table, a module, a constraint or one of capture's objects has this name.
pub(super) fn is_taken(catalog: &Catalog, name: &TableName) -> Result<bool> {
    Ok(object(catalog, name)?.is_some()
        || crate::cdc::Object::find(catalog, &name.database, &name.schema, &name.table)?.is_some()
        || catalog.table_with_constraint(name).is_some())
}

pub(super) fn check_free(catalog: &Catalog, name: &TableName) -> Result<()> {
    if is_taken(catalog, name)? { Err(taken(&name.table)) } else { Ok(()) }
}

pub(super) fn taken(name: &str) -> Error {
    Error::new(2714, format!("The database already has an object named '{name}'.")).with_state(6)
}

/// Another name in the same schema.
pub(super) fn sibling(of: &TableName, name: &str) -> TableName {
    TableName::new(&of.database, &of.schema, name)
}

/// A number for a database or schema that only a table's name implies. It is the same at every
/// opening, fits a `smallint`, and lies above the numbers that statements hand out.
pub(super) fn implied_id(name: &str) -> u32 {
    const FIRST: u32 = 16_400;
    let hash = xxhash_rust::xxh3::xxh3_64(records::key(&[name]).as_bytes());
    FIRST + hash as u32 % (i16::MAX as u32 - FIRST)
}
