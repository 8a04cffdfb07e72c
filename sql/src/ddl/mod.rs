//! Statements that change the catalog, and the look-up of what they made.
//!
//! Tables are the engine's. Databases, schemas, alias types and modules are [`records`]. A table
//! made from Rust needs none of them: its name alone makes its database and schema exist.
//!
//! A statement that fails may have done part of its work; the session undoes that.

mod alias;
mod alter_table;
mod binding;
mod column;
mod constraint;
mod database;
mod database_options;
mod identity;
mod index;
mod module;
mod names;
mod procedures;
mod property;
pub(crate) mod records;
mod rename;
mod rows;
mod schema;
mod table;

use rowtide::{Catalog, Store, Transaction};

pub(crate) use alias::{AliasType, alias_types, resolve_type};
pub(crate) use database::{Database, MAIN, MASTER, database, databases, open_database};
pub(crate) use identity::check_identity;
pub(crate) use module::{Module, ModuleKind, modules};
pub(crate) use names::{
    Object, TEMPDB, candidates, check_name, find, new_name, object, objects, temporary_name,
};
pub(crate) use procedures::procedure;
pub(crate) use property::{Property, properties};
pub(crate) use schema::{DBO, Schema, schema, schema_owner, schemas};
pub(crate) use table::{create_table, table_def};

use crate::exec::Host;
use crate::scalar::{Context, Length, system_type};
use crate::security::{self, Caller, Permission, PrincipalId};
use crate::syntax::ast::{self, IfMissing, ObjectKind, ObjectName};
use crate::{Error, Result};

/// What a statement runs in.
pub(crate) struct Ddl<'a> {
    /// The store that `tx` belongs to.
    pub store: &'a Store,
    pub host: &'a dyn Host,
    pub tx: &'a mut Transaction,
    pub caller: &'a Caller,
    pub context: &'a Context,
    /// The statement's text; for a view, procedure or function, its whole batch.
    pub text: &'a str,
}

impl Ddl<'_> {
    pub(crate) fn catalog(&self) -> &Catalog {
        self.tx.catalog()
    }

    pub(crate) fn new_id(&mut self) -> Result<u32> {
        Ok(self.tx.new_object_id()?.get())
    }

    /// A database that is about to be changed.
    pub(crate) fn writable(&self, name: &str) -> Result<Database> {
        self.caller.check_database(self.catalog(), name, true)?;
        open_database(self.catalog(), name)
    }

    /// Whether the caller has a permission on the current database.
    pub(crate) fn may(&self, permission: Permission) -> Result<bool> {
        self.caller.has_on_database(self.catalog(), permission, self.caller.database())
    }

    /// The owner of something new: the caller, or one that the caller could act as anyway.
    pub(crate) fn new_owner(&self, named: Option<&str>) -> Result<PrincipalId> {
        let (catalog, database) = (self.catalog(), self.caller.database());
        let Some(name) = named else { return self.caller.user_id(catalog, database) };
        match security::principal(catalog, database, name)? {
            Some(owner)
                if self.caller.is_owner(catalog)?
                    || self.caller.is_in(catalog, database, owner.id)? =>
            {
                Ok(owner.id)
            }
            _ => Err(security::unknown_or_forbidden("user", name)),
        }
    }
}

/// Runs a statement.
pub(crate) fn execute(statement: &ast::Ddl, ddl: &mut Ddl<'_>) -> Result<()> {
    match statement {
        ast::Ddl::CreateDatabase(name, collation) => {
            database::create(ddl, name, collation.as_deref())
        }
        ast::Ddl::AlterDatabase(name, change) => {
            database::alter(ddl, name.as_deref().unwrap_or(ddl.caller.database()), change)
        }
        ast::Ddl::CreateSchema(name, owner) => schema::create(ddl, name, owner.as_deref()),
        ast::Ddl::TransferObject(schema, object) => rename::transfer(ddl, schema, object),
        ast::Ddl::CreateType(name, base, nullability) => {
            alias::create(ddl, name, system_type(base, Length::Declared)?, *nullability)
        }
        ast::Ddl::CreateTable(name, elements) => table::create(ddl, name, elements),
        ast::Ddl::AlterTable(name, change) => alter_table::alter(ddl, name, change),
        ast::Ddl::TruncateTable(name) => table::truncate(ddl, name),
        ast::Ddl::CreateIndex(table, index) => index::create(ddl, table, index),
        ast::Ddl::DropIndex(indexes, if_missing) => {
            indexes.iter().try_for_each(|(table, name)| index::drop(ddl, table, name, *if_missing))
        }
        ast::Ddl::Define(mode, module) => module::define(ddl, *mode, module),
        ast::Ddl::Drop(kind, names, if_missing) => {
            names.iter().try_for_each(|name| drop(ddl, *kind, name, *if_missing))
        }
        ast::Ddl::Maintain(name) => table::alterable(ddl, name, 1088).map(|_| ()),
        ast::Ddl::Security(statement) => security::execute(statement, ddl),
    }
}

fn drop(
    ddl: &mut Ddl<'_>,
    kind: ObjectKind,
    name: &ObjectName,
    if_missing: IfMissing,
) -> Result<()> {
    let (dropped, number) = match kind {
        ObjectKind::Database => (database::drop(ddl, &name.name)?, 3701),
        ObjectKind::Schema => (schema::drop(ddl, &name.name)?, 15151),
        ObjectKind::Type => (alias::drop(ddl, name)?, 218),
        ObjectKind::Login => (security::drop_login(ddl, &name.name)?, 15151),
        ObjectKind::User | ObjectKind::Role => {
            (security::drop_principal(ddl, kind, &name.name)?, 15151)
        }
        _ => (drop_object(ddl, kind, name)?, 3701),
    };
    if dropped || if_missing == IfMissing::Skip {
        Ok(())
    } else {
        Err(cannot_drop(number, kind, name))
    }
}

/// Gives `false` if there is no such table, view, procedure or function.
fn drop_object(ddl: &mut Ddl<'_>, kind: ObjectKind, name: &ObjectName) -> Result<bool> {
    let Some(object) = names::find_if_database(ddl, name)? else { return Ok(false) };
    let (catalog, full) = (ddl.catalog(), object.name());
    ddl.writable(&full.database)?;
    if !ddl.caller.has_on_schema(catalog, Permission::Alter, &full.database, &full.schema)?
        && !ddl.caller.has(catalog, Permission::Control, full)?
    {
        return Err(cannot_drop(3701, kind, name).with_severity(14));
    }
    if object.kind() != kind {
        let (actual, wanted) = (kind_name(object.kind()), kind_name(kind));
        return Err(Error::new(3705, format!("'{name}' is a {actual}, not a {wanted}.")));
    }
    binding::check_object(ddl, object.id(), full, 3729)?;
    let target = security::Target::Object(object.id());
    security::forget_target(ddl.tx, &full.database, &target)?;
    property::forget(ddl.tx, &full.database, &target)?;
    match &object {
        Object::Table(table) => table::drop(ddl, table)?,
        Object::Module(module) => records::remove(ddl.tx, module)?,
    }
    Ok(true)
}

fn cannot_drop(number: u32, kind: ObjectKind, name: impl std::fmt::Display) -> Error {
    let kind = kind_name(kind);
    Error::new(
        number,
        format!("Cannot drop the {kind} '{name}': it does not exist, or you lack the permission."),
    )
}

fn kind_name(kind: ObjectKind) -> String {
    format!("{kind:?}").to_lowercase()
}
