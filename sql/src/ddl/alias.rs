//! Alias types: other names for built-in types.

use rkyv::{Archive, Deserialize, Serialize};
use rowtide::types::Type;
use rowtide::{Catalog, TableName};

use super::records::{self, record, same_name};
use super::{Ddl, candidates, cannot_drop, names};
use crate::scalar::{Length, system_type};
use crate::security::{Caller, Permission};
use crate::syntax::ast::{DataType, Nullability, ObjectKind, ObjectName, TypeSize};
use crate::{Error, Result};

#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub(crate) struct AliasType {
    /// `user_type_id`.
    pub id: u32,
    pub name: TableName,
    pub ty: Type,
    /// Whether a column that does not say allows NULL.
    pub nullable: bool,
}

record!(AliasType, "sql.type", |this| [&this.name.database, &this.name.schema, &this.name.table]);

impl AliasType {
    /// The built-in types have the numbers below this.
    const FIRST_ID: u32 = 257;

    /// What a column of this type holds in `alias_type`. A `sysname` column holds `sys.sysname`.
    pub(crate) fn label(&self) -> String {
        format!("{}.{}", self.name.schema, self.name.table)
    }
}

pub(crate) fn alias_types(catalog: &Catalog, database: &str) -> Result<Vec<AliasType>> {
    records::list(catalog, &[database])
}

fn find(catalog: &Catalog, caller: &Caller, name: &ObjectName) -> Result<Option<AliasType>> {
    let get = |name: &TableName| {
        records::get(catalog, &[&name.database, &name.schema, &name.table]).transpose()
    };
    candidates(catalog, caller, name)?.iter().find_map(get).transpose()
}

/// The type of a declaration, and the alias by which it was named.
pub(super) fn resolve(
    catalog: &Catalog,
    caller: &Caller,
    written: &DataType,
) -> Result<(Type, Option<AliasType>)> {
    let unknown = match system_type(written, Length::Declared) {
        Ok(ty) if same_name(&written.name, "sysname") => {
            let name = TableName::new(caller.database(), "sys", "sysname");
            return Ok((
                ty,
                Some(AliasType { id: AliasType::FIRST_ID - 1, name, ty, nullable: false }),
            ));
        }
        Ok(ty) => return Ok((ty, None)),
        Err(error) => error,
    };
    let name = ObjectName { schema: written.schema.clone(), ..ObjectName::bare(&written.name) };
    match find(catalog, caller, &name)? {
        Some(alias) if written.size == TypeSize::Default => Ok((alias.ty, Some(alias))),
        Some(_) => Err(Error::new(2716, format!("The alias type '{name}' takes no size."))),
        None => Err(unknown),
    }
}

/// The type of a variable or a parameter.
pub(crate) fn resolve_type(catalog: &Catalog, caller: &Caller, written: &DataType) -> Result<Type> {
    Ok(resolve(catalog, caller, written)?.0)
}

pub(super) fn create(
    ddl: &mut Ddl<'_>,
    name: &ObjectName,
    ty: Type,
    nullability: Option<Nullability>,
) -> Result<()> {
    let name = names::place(ddl, &names::qualify(ddl, name)?, Permission::CreateType)?;
    let existing =
        records::get::<AliasType>(ddl.catalog(), &[&name.database, &name.schema, &name.table])?;
    if existing.is_some() || name.table.parse::<Type>().is_ok() {
        return Err(Error::new(219, format!("The type '{}' exists already.", name.table)));
    }
    let nullable = nullability != Some(Nullability::NotNull);
    let id = AliasType::FIRST_ID + ddl.new_id()?;
    records::put(ddl.tx, &AliasType { id, name, ty, nullable })
}

/// Gives `false` if there is no such type.
pub(super) fn drop(ddl: &mut Ddl<'_>, name: &ObjectName) -> Result<bool> {
    let Some(alias) = find(ddl.catalog(), ddl.caller, name)? else { return Ok(false) };
    let database = ddl.writable(&alias.name.database)?.name;
    if !ddl.caller.has_on_schema(ddl.catalog(), Permission::Alter, &database, &alias.name.schema)? {
        return Err(cannot_drop(218, ObjectKind::Type, name));
    }
    let label = Some(alias.label());
    let user = names::tables(ddl.catalog(), &database)
        .find(|table| table.columns().iter().any(|column| column.alias_type == label));
    if let Some(table) = user {
        return Err(Error::new(3732, format!("The type '{name}' is in use by {}.", table.name())));
    }
    records::remove(ddl.tx, &alias).map(|()| true)
}
