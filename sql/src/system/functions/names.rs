//! From names to ids and back.

use std::sync::Arc;

use rowtide::types::Type::{self, Int, SmallInt};
use rowtide::types::Value;
use rowtide::{Identity, TableName};

use crate::Result;
use crate::ddl::records::same_name;
use crate::ddl::{self, Database, Schema};
use crate::syntax::parse_object_name;
use crate::system::listing::{Constraint, Listed, Listing};
use crate::system::shape::ListedColumn;
use crate::system::views::columns::types;
use crate::system::{Builtin, Inquiry, SYSNAME};

/// A name of several parts, each of which may be quoted.
pub(super) const PATH: Type = Type::NVarChar(4000);
const IDENTITY: Type = Type::Decimal { precision: 38, scale: 0 };

pub(super) const FUNCTIONS: &[Builtin] = &[
    Builtin::new("DB_ID", &[SYSNAME], Int, |q| Ok(database(q)?.map(|own| own.id).into()))
        .optional(1),
    Builtin::new("DB_NAME", &[Int], SYSNAME, |q| Ok(database(q)?.map(|own| own.name).into()))
        .optional(1),
    Builtin::new("SCHEMA_ID", &[SYSNAME], Int, |q| Ok(schema(q)?.map(|own| own.id).into()))
        .optional(1),
    Builtin::new("SCHEMA_NAME", &[Int], SYSNAME, |q| Ok(schema(q)?.map(|own| own.name).into()))
        .optional(1),
    Builtin::new("OBJECT_ID", &[PATH, SYSNAME], Int, object_id).optional(1),
    Builtin::new("OBJECT_NAME", &[Int, Int], SYSNAME, |q| Ok(name(q)?.map(|own| own.table).into()))
        .optional(1),
    Builtin::new("OBJECT_SCHEMA_NAME", &[Int, Int], SYSNAME, |q| {
        Ok(name(q)?.map(|own| own.schema).into())
    })
    .optional(1),
    Builtin::new("OBJECT_DEFINITION", &[Int], Type::Text, object_definition),
    Builtin::new("COL_NAME", &[Int, Int], SYSNAME, |q| {
        Ok(column(q, numbered(q)?)?.map(|column| column.def.name).into())
    }),
    Builtin::new("COL_LENGTH", &[PATH, SYSNAME], SmallInt, |q| {
        Ok(column(q, named(q)?)?.map(|column| column.facts.max_length).into())
    }),
    Builtin::new("INDEX_COL", &[PATH, Int, Int], SYSNAME, index_column),
    Builtin::new("TYPE_ID", &[PATH], Int, |q| {
        let name = q.text(0).and_then(parse_object_name);
        let is_named = |own: &str| name.as_ref().is_some_and(|name| same_name(&name.name, own));
        Ok(types(q)?.iter().find(|own| is_named(&own.name)).map(|own| own.id).into())
    }),
    Builtin::new("TYPE_NAME", &[Int], SYSNAME, |q| {
        let found = types(q)?.into_iter().find(|own| q.int(0) == Some(own.id.into()));
        Ok(found.map(|own| own.name).into())
    }),
    Builtin::new("IDENT_SEED", &[PATH], IDENTITY, |q| Ok(identity(q)?.map(|own| own.seed).into())),
    Builtin::new("IDENT_INCR", &[PATH], IDENTITY, |q| Ok(identity(q)?.map(|own| own.step).into())),
    Builtin::new("IDENT_CURRENT", &[PATH], IDENTITY, |q| {
        let stored = named(q)?.filter(|table| q.catalog.table(&table.name).is_some());
        let current = |(table, identity): (Arc<Listed>, Identity)| {
            table.last_identity(q).unwrap_or(identity.seed)
        };
        Ok(stored.zip(identity(q)?).map(current).into())
    }),
];

/// Whether an argument is this name or this id.
pub(super) fn means(argument: &Value<'_>, name: &str, id: u32) -> bool {
    argument.as_text().is_some_and(|text| same_name(text, name))
        || argument.as_int() == Some(id.into())
}

fn find_database(q: &Inquiry<'_>, argument: Option<&Value<'_>>) -> Result<Option<Database>> {
    let Some(argument) = argument else { return ddl::database(q.catalog, q.database) };
    Ok(ddl::databases(q.catalog)?.into_iter().find(|own| means(argument, &own.name, own.id)))
}

/// The database that the first argument names or numbers; without one, the current database.
pub(super) fn database(q: &Inquiry<'_>) -> Result<Option<Database>> {
    find_database(q, q.arguments.first())
}

/// Likewise a schema; without an argument, the caller's default.
fn schema(q: &Inquiry<'_>) -> Result<Option<Schema>> {
    let Some(argument) = q.arguments.first() else {
        return ddl::schema(
            q.catalog,
            q.database,
            &q.caller.default_schema(q.catalog, q.database)?,
        );
    };
    let mut schemas = ddl::schemas(q.catalog, q.database)?.into_iter();
    Ok(schemas.find(|own| means(argument, &own.name, own.id)))
}

/// The object that the first argument names.
pub(in crate::system) fn named(q: &Inquiry<'_>) -> Result<Option<Arc<Listed>>> {
    // Without `tempdb..` in front, SQL Server seeks a `#table` in the current database.
    let name = q.text(0).and_then(parse_object_name);
    let name = name.filter(|name| !name.is_temporary() || name.database.is_some());
    let candidates = name.and_then(|name| ddl::candidates(q.catalog, q.caller, &name).ok());
    for candidate in candidates.unwrap_or_default() {
        if let Some(found) = Listing::find(q, &candidate)? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// The object of this database whose id is the first argument.
pub(super) fn numbered(q: &Inquiry<'_>) -> Result<Option<Arc<Listed>>> {
    q.int(0).map_or(Ok(None), |id| q.object(id))
}

/// The column of `object` that the second argument names or numbers.
pub(super) fn column(q: &Inquiry<'_>, object: Option<Arc<Listed>>) -> Result<Option<ListedColumn>> {
    let (Some(object), Some(argument)) = (object, q.arguments.get(1)) else { return Ok(None) };
    Ok(object.columns(q)?.into_iter().find(|column| means(argument, &column.def.name, column.id)))
}

fn object_id(q: &Inquiry<'_>) -> Result<Value<'static>> {
    let is_of_kind =
        |own: &Arc<Listed>| q.text(1).is_none_or(|kind| same_name(kind, own.kind.code));
    Ok(named(q)?.filter(is_of_kind).map(|object| object.id).into())
}

fn name(q: &Inquiry<'_>) -> Result<Option<TableName>> {
    let (Some(id), Some(database)) = (q.int(0), find_database(q, q.arguments.get(1))?) else {
        return Ok(None);
    };
    Ok(q.listing_of(&database.name)?.by_id(id).map(|object| object.name.clone()))
}

fn object_definition(q: &Inquiry<'_>) -> Result<Value<'static>> {
    let Some(object) = numbered(q)? else { return Ok(Value::Null) };
    let text = match object.constraint() {
        Some((_, Constraint::Check(check))) => Some(check.sql.clone()),
        Some((_, Constraint::Default(column))) => {
            column.default.as_ref().map(|own| own.sql.clone())
        }
        _ => object.module().map(|module| module.text.clone()),
    };
    Ok(object.reveal(q, text)?.into())
}

fn index_column(q: &Inquiry<'_>) -> Result<Value<'static>> {
    let Some(table) = named(q)? else { return Ok(Value::Null) };
    let indexes = table.indexes().into_iter().filter(|(id, _)| q.int(1) == Some((*id).into()));
    let mut keys = (1..).zip(indexes.flat_map(|(_, index)| index.columns));
    let id = keys.find(|(place, _)| q.int(2) == Some(*place)).map(|(_, id)| id);
    Ok(table.columns(q)?.into_iter().find(|own| Some(own.id) == id).map(|own| own.def.name).into())
}

fn identity(q: &Inquiry<'_>) -> Result<Option<Identity>> {
    Ok(named(q)?.and_then(|object| object.table()?.columns().iter().find_map(|own| own.identity)))
}
