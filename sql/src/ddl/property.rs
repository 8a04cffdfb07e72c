//! Extended properties: named notes on a database, a schema, an object or a table's column.

use rkyv::{Archive, Deserialize, Serialize};
use rowtide::{Catalog, TableName, Transaction};

use super::records::{self, record};
use super::{Ddl, Object, check_name, object, schema};
use crate::security::{Permission, Target};
use crate::{Error, Result};

#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub(crate) struct Property {
    pub database: String,
    pub target: Target,
    /// A column's id, or 0 for the target as a whole.
    pub column: u32,
    pub name: String,
    pub value: Option<String>,
}

record!(Property, "sql.property", |this| [
    &this.database,
    &this.target.key(),
    &this.column.to_string(),
    &this.name
]);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Edit {
    Add,
    Update,
    Drop,
}

pub(crate) fn properties(catalog: &Catalog, database: &str) -> Result<Vec<Property>> {
    records::list(catalog, &[database])
}

/// `levels` holds a type and a name for the schema, the object and the column, as far as they go.
pub(super) fn edit(
    ddl: &mut Ddl<'_>,
    edit: Edit,
    name: String,
    value: Option<String>,
    levels: &[Option<String>],
) -> Result<()> {
    check_name(&name)?;
    let database = ddl.writable(ddl.caller.database())?.name;
    let missing =
        || Error::new(15135, "The property's object does not exist, or you may not alter it.");
    let (target, column) = locate(ddl, &database, levels)?.ok_or_else(missing)?;
    let property = Property { database, target, column, name, value };
    match (edit, records::exists(ddl.catalog(), &property)) {
        (Edit::Add, false) | (Edit::Update, true) => records::put(ddl.tx, &property),
        (Edit::Drop, true) => records::remove(ddl.tx, &property),
        (_, true) => {
            Err(Error::new(15233, format!("The property '{}' exists already.", property.name)))
        }
        (_, false) => Err(Error::new(15217, format!("There is no property '{}'.", property.name))),
    }
}

/// What the levels name, if it exists and the caller may alter it.
fn locate(
    ddl: &Ddl<'_>,
    database: &str,
    levels: &[Option<String>],
) -> Result<Option<(Target, u32)>> {
    const KINDS: [&[&str]; 3] =
        [&["SCHEMA"], &["TABLE", "VIEW", "PROCEDURE", "FUNCTION"], &["COLUMN"]];
    let mut names = Vec::new();
    for (depth, (level, kinds)) in levels.chunks(2).zip(KINDS).enumerate() {
        match level {
            [None, None] => {}
            [Some(kind), Some(name)] if names.len() == depth => {
                if !kinds.iter().any(|known| known.eq_ignore_ascii_case(kind)) {
                    return Err(Error::unsupported(format_args!(
                        "extended properties at the level {kind}"
                    )));
                }
                names.push(name.as_str());
            }
            _ => {
                return Err(Error::new(
                    15600,
                    "Each level needs its type, its name and the levels above it.",
                ));
            }
        }
    }
    let (catalog, caller) = (ddl.catalog(), ddl.caller);
    Ok(match names[..] {
        [] => ddl.may(Permission::Alter)?.then_some((Target::Database, 0)),
        [name] => {
            let permitted = caller.has_on_schema(catalog, Permission::Alter, database, name)?;
            schema(catalog, database, name)?
                .filter(|_| permitted)
                .map(|_| (Target::schema(name), 0))
        }
        [schema, name, ref column @ ..] => {
            let name = TableName::new(database, schema, name);
            let Some(object) = object(catalog, &name)? else { return Ok(None) };
            let column = match (&object, column.first()) {
                _ if !caller.has(catalog, Permission::Alter, &name)? => None,
                (_, None) => Some(0),
                (Object::Table(table), Some(column)) => {
                    table.column_position(column).map(|position| table.columns()[position].id.get())
                }
                _ => {
                    return Err(Error::unsupported(
                        "extended properties on the columns of a view or function",
                    ));
                }
            };
            column.map(|column| (Target::Object(object.id()), column))
        }
    })
}

/// Removes the properties of something that is dropped.
pub(super) fn forget(tx: &mut Transaction, database: &str, target: &Target) -> Result<()> {
    let properties: Vec<Property> = records::list(tx.catalog(), &[database, &target.key()])?;
    properties.iter().try_for_each(|property| records::remove(tx, property))
}
