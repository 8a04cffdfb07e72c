//! `sp_rename` and `ALTER SCHEMA .. TRANSFER`.

use rowtide::{Alter, Table, TableName};

use super::alter_table::formula_using;
use super::records::{self, same_name};
use super::{Ddl, Module, Object, binding, constraint, database, module, names, table};
use crate::security::{self, Permission, Target};
use crate::syntax::ast::{AlterDatabase, ObjectName};
use crate::syntax::parse_name_parts;
use crate::{Error, Result};

/// Renames what `old` names: something of the sort `sort`, or else the first that fits of an object,
/// a constraint, a column and an index. `new` is taken literally, brackets and all.
pub(super) fn rename(ddl: &mut Ddl<'_>, old: &str, new: &str, sort: Option<&str>) -> Result<()> {
    names::check_name(new).map_err(|error| Error::new(15004, error.text()))?;
    let parts = parse_name_parts(old).ok_or_else(|| {
        Error::new(15253, format!("'{old}' is not a valid name.")).with_severity(11)
    })?;
    let renamed = match (sort.map(str::to_ascii_uppercase).as_deref(), &parts[..]) {
        (Some("DATABASE"), [name]) => {
            database::alter(ddl, name, &AlterDatabase::Rename(new.to_owned())).map(|()| true)?
        }
        (Some("DATABASE"), _) => false,
        (Some("OBJECT"), _) => object(ddl, &parts, new)?,
        (Some("COLUMN"), _) => column(ddl, &parts, new)?,
        (Some("INDEX"), _) => index(ddl, &parts, new)?,
        (None, _) => {
            object(ddl, &parts, new)? || column(ddl, &parts, new)? || index(ddl, &parts, new)?
        }
        (Some(sort @ ("USERDATATYPE" | "STATISTICS")), _) => {
            return Err(Error::unsupported(format_args!("sp_rename of a {sort}")));
        }
        (Some(sort), _) => {
            return Err(Error::new(15249, format!("'{sort}' is nothing that sp_rename knows."))
                .with_severity(11));
        }
    };
    let number = if sort.is_some() { 15248 } else { 15225 };
    let missing = || {
        Error::new(
            number,
            format!("The current database has nothing named '{old}' that you may rename."),
        )
    };
    if renamed { Ok(()) } else { Err(missing().with_severity(11)) }
}

/// The name that `parts` spell, if it is one in the current database.
fn local_name(ddl: &Ddl<'_>, parts: &[String]) -> Option<ObjectName> {
    let name = ObjectName::from_parts(parts.to_vec())?;
    let is_local =
        name.database.as_ref().is_none_or(|database| same_name(database, ddl.caller.database()));
    is_local.then_some(name)
}

fn may_alter(ddl: &Ddl<'_>, object: &Object) -> Result<bool> {
    ddl.writable(&object.name().database)?;
    let permitted = ddl.caller.has(ddl.catalog(), Permission::Alter, object.name())?;
    if let (Object::Table(table), true) = (object, permitted) {
        table::check_tracked(ddl, table)?;
    }
    Ok(permitted)
}

fn alterable(ddl: &Ddl<'_>, parts: &[String]) -> Result<Option<Object>> {
    let Some(name) = local_name(ddl, parts) else { return Ok(None) };
    match names::find(ddl.catalog(), ddl.caller, &name)? {
        Some(object) if may_alter(ddl, &object)? => Ok(Some(object)),
        _ => Ok(None),
    }
}

fn in_use(new: &str) -> Error {
    Error::new(15335, format!("The name '{new}' is in use already.")).with_severity(11)
}

fn check_free(ddl: &Ddl<'_>, old: &TableName, new: &str) -> Result<()> {
    let taken =
        !same_name(&old.table, new) && names::is_taken(ddl.catalog(), &names::sibling(old, new))?;
    if taken { Err(in_use(new)) } else { Ok(()) }
}

fn object(ddl: &mut Ddl<'_>, parts: &[String], new: &str) -> Result<bool> {
    if let Some(object) = alterable(ddl, parts)? {
        binding::check_object(ddl, object.id(), object.name(), 15336)?;
        check_free(ddl, object.name(), new)?;
        let name = names::sibling(object.name(), new);
        return move_object(ddl, object, name).map(|()| true);
    }
    let Some(written) = local_name(ddl, parts) else { return Ok(false) };
    for name in names::candidates(ddl.catalog(), ddl.caller, &written)? {
        let owner = ddl.catalog().table_with_constraint(&name).cloned();
        if let Some(mut table) = owner
            && may_alter(ddl, &Object::Table(table.clone()))?
        {
            check_free(ddl, &name, new)?;
            let alter = Alter::RenameConstraint { from: name.table, to: new.to_owned() };
            return table::change(ddl, &mut table, alter).map(|()| true);
        }
    }
    Ok(false)
}

/// The table that all but the last part name, and the last part.
fn member<'p>(ddl: &Ddl<'_>, parts: &'p [String]) -> Result<Option<(Table, &'p String)>> {
    let Some((last, owner)) = parts.split_last() else { return Ok(None) };
    Ok(if let Some(Object::Table(table)) = alterable(ddl, owner)? {
        Some((table, last))
    } else {
        None
    })
}

fn column(ddl: &mut Ddl<'_>, parts: &[String], new: &str) -> Result<bool> {
    let Some((mut table, name)) = member(ddl, parts)? else { return Ok(false) };
    let Some(position) = table.column_position(name) else { return Ok(false) };
    if table.column_position(new).is_some_and(|other| other != position) {
        return Err(in_use(new));
    }
    binding::check_column(ddl, &table, name, 15336)?;
    if let Some((_, user)) = formula_using(&table, position)? {
        return Err(Error::new(
            15336,
            format!("'{name}' cannot be renamed while '{user}' depends on it."),
        ));
    }
    table::change(ddl, &mut table, Alter::RenameColumn { from: name.clone(), to: new.to_owned() })
        .map(|()| true)
}

fn index(ddl: &mut Ddl<'_>, parts: &[String], new: &str) -> Result<bool> {
    let Some((mut table, name)) = member(ddl, parts)? else { return Ok(false) };
    let Some(index) = table.index(name) else { return Ok(false) };
    if table.index(new).is_some_and(|other| other.id != index.id) {
        return Err(in_use(new));
    }
    if constraint::is_constraint(index.kind) {
        check_free(ddl, &names::sibling(table.name(), name), new)?;
    }
    table::change(
        ddl,
        &mut table,
        Alter::RenameConstraint { from: name.clone(), to: new.to_owned() },
    )
    .map(|()| true)
}

fn move_object(ddl: &mut Ddl<'_>, object: Object, name: TableName) -> Result<()> {
    match object {
        Object::Table(mut table) => table::change(ddl, &mut table, Alter::Rename(name)),
        Object::Module(old) => {
            records::remove(ddl.tx, &old)?;
            let author = module::author(ddl)?.or(old.author);
            records::put(ddl.tx, &Module { name, author, modified: ddl.context.now, ..old })
        }
    }
}

/// The object loses its grants, and takes the new schema's owner.
pub(super) fn transfer(ddl: &mut Ddl<'_>, schema: &str, name: &ObjectName) -> Result<()> {
    let database = ddl.writable(ddl.caller.database())?.name;
    let schema = names::receiving_schema(ddl, &database, schema)
        .map_err(|_| security::unknown_or_forbidden("schema", schema))?;
    let object = match names::find(ddl.catalog(), ddl.caller, name)?
        .filter(|object| same_name(&object.name().database, &database))
    {
        Some(object)
            if ddl.caller.has(ddl.catalog(), Permission::Control, object.name())?
                && may_alter(ddl, &object)? =>
        {
            object
        }
        _ => return Err(security::unknown_or_forbidden("object", name)),
    };
    if same_name(&object.name().schema, &schema) {
        return Ok(());
    }
    binding::check_object(ddl, object.id(), object.name(), 15348)?;
    let target = TableName::new(&database, schema, &object.name().table);
    let mut moving = vec![target.table.as_str()];
    if let Object::Table(table) = &object {
        moving.extend(constraint::all(table).map(|(_, name)| name));
    }
    for name in moving {
        if names::is_taken(ddl.catalog(), &names::sibling(&target, name))? {
            return Err(Error::new(
                15530,
                format!("The schema '{}' has an object named '{name}' already.", target.schema),
            ));
        }
    }
    security::forget_target(ddl.tx, &database, &Target::Object(object.id()))?;
    move_object(ddl, object, target)
}
