//! Schemas and their owners.

use rkyv::{Archive, Deserialize, Serialize};
use rowtide::{Catalog, cdc};

use super::names::{self, check_name, implied_id};
use super::records::{self, record, same_name};
use super::{Ddl, alias_types, cannot_drop, objects};
use crate::security::{self, Permission, PrincipalId, Target};
use crate::syntax::ast::ObjectKind;
use crate::{Error, Result};

pub(crate) const DBO: &str = "dbo";

/// Each is owned by the user of the same name and number.
const FIXED: [(&str, PrincipalId); 5] = [
    (DBO, PrincipalId::OWNER),
    ("guest", PrincipalId::GUEST),
    ("INFORMATION_SCHEMA", PrincipalId::INFORMATION_SCHEMA),
    ("sys", PrincipalId::SYS),
    ("cdc", PrincipalId::CDC),
];

#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub(crate) struct Schema {
    pub database: String,
    pub id: u32,
    pub name: String,
    pub owner: PrincipalId,
}

record!(Schema, "sql.schema", |this| [&this.database, &this.name]);

impl Schema {
    pub(crate) fn is_fixed(&self) -> bool {
        self.id <= PrincipalId::CDC.0
    }

    /// Whether it holds only the system's objects.
    pub(super) fn is_closed(&self) -> bool {
        [PrincipalId::INFORMATION_SCHEMA.0, PrincipalId::SYS.0].contains(&self.id)
    }
}

/// The schemas that need no record; one that tables imply comes once for each of them.
fn unstored<'c>(catalog: &'c Catalog, database: &'c str) -> impl Iterator<Item = Schema> {
    let schema = |id, name: &str, owner| Schema {
        database: database.to_owned(),
        id,
        name: name.to_owned(),
        owner,
    };
    let fixed = FIXED
        .into_iter()
        .filter(|&(_, owner)| owner != PrincipalId::CDC || cdc::is_enabled(catalog, database));
    let implied = names::tables(catalog, database).map(|table| &table.name().schema);
    fixed
        .map(move |(name, owner)| schema(owner.0, name, owner))
        .chain(implied.map(move |name| schema(implied_id(name), name, PrincipalId::OWNER)))
}

pub(crate) fn schema(catalog: &Catalog, database: &str, name: &str) -> Result<Option<Schema>> {
    let unstored = || unstored(catalog, database).find(|schema| same_name(&schema.name, name));
    Ok(records::get(catalog, &[database, name])?.or_else(unstored))
}

/// The schemas of a database, by id.
pub(crate) fn schemas(catalog: &Catalog, database: &str) -> Result<Vec<Schema>> {
    let mut all: Vec<Schema> = records::list(catalog, &[database])?;
    for schema in unstored(catalog, database) {
        if !all.iter().any(|known| same_name(&known.name, &schema.name)) {
            all.push(schema);
        }
    }
    all.sort_by_key(|schema| schema.id);
    Ok(all)
}

pub(crate) fn schema_owner(catalog: &Catalog, database: &str, name: &str) -> Result<PrincipalId> {
    Ok(schema(catalog, database, name)?.map_or(PrincipalId::OWNER, |schema| schema.owner))
}

pub(super) fn create(ddl: &mut Ddl<'_>, name: &str, owner: Option<&str>) -> Result<()> {
    let database = ddl.writable(ddl.caller.database())?.name;
    if !ddl.may(Permission::CreateSchema)? {
        return Err(Error::new(15247, "You lack the permission to create schemas."));
    }
    check_name(name)?;
    if schema(ddl.catalog(), &database, name)?.is_some() {
        return Err(names::taken(name));
    }
    let owner = ddl.new_owner(owner)?;
    // Writing one record in common keeps two transactions from taking the same id.
    records::put(ddl.tx, &ddl.writable(&database)?)?;
    let last =
        records::list::<Schema>(ddl.catalog(), &[&database])?.iter().map(|schema| schema.id).max();
    let id = last.unwrap_or(PrincipalId::CDC.0) + 1;
    security::forget_target(ddl.tx, &database, &Target::schema(name))?;
    records::put(ddl.tx, &Schema { database, id, name: name.to_owned(), owner })
}

/// Gives `false` if there is no such schema.
pub(super) fn drop(ddl: &mut Ddl<'_>, name: &str) -> Result<bool> {
    let (catalog, database) = (ddl.catalog(), ddl.writable(ddl.caller.database())?.name);
    let Some(schema) = schema(catalog, &database, name)? else { return Ok(false) };
    if !ddl.may(Permission::AlterAnySchema)?
        && !ddl.caller.has_on_schema(catalog, Permission::Control, &database, name)?
    {
        return Err(cannot_drop(15151, ObjectKind::Schema, name));
    }
    if schema.is_fixed() {
        return Err(Error::new(15150, format!("The schema '{name}' cannot be dropped.")));
    }
    let (objects, types) = (objects(catalog, &database)?, alias_types(catalog, &database)?);
    let mut members =
        objects.iter().map(|object| object.name()).chain(types.iter().map(|alias| &alias.name));
    if let Some(member) = members.find(|member| same_name(&member.schema, name)) {
        return Err(Error::new(
            3729,
            format!("The schema '{name}' still holds '{}'.", member.table),
        ));
    }
    security::forget_target(ddl.tx, &database, &Target::schema(name))?;
    super::property::forget(ddl.tx, &database, &Target::schema(name))?;
    records::remove(ddl.tx, &schema).map(|()| true)
}
