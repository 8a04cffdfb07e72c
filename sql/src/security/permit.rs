//! `GRANT`, `DENY`, `REVOKE` and `ALTER AUTHORIZATION`.

use rowtide::TableName;

use super::grant::{Securable, State, forget_target, revoke_all};
use super::users::{self, refuse_self_service, user_of};
use super::{
    Grant, Ownership, Permission, PrincipalId, SERVER, Target, login, unknown_or_forbidden,
};
use crate::ddl::records::{self, same_name};
use crate::ddl::{self, Ddl, ModuleKind, Object};
use crate::syntax::ast::{self, ObjectName, Permit, PermitAction};
use crate::{Error, Result};

/// What a statement's `ON` clause names.
struct Subject {
    scope: String,
    securable: Securable,
    /// Whether the caller may grant everything on it.
    controlled: bool,
}

pub(super) fn apply(ddl: &mut Ddl<'_>, permit: &Permit) -> Result<()> {
    for (name, columns) in &permit.permissions {
        if is_everyones(name, permit.on.as_ref()) {
            if permit.action != PermitAction::Grant {
                return Err(Error::unsupported(format_args!(
                    "taking away {name}, which everyone has there"
                )));
            }
            continue;
        }
        let permission = Permission::named(name);
        let permission =
            permission.ok_or_else(|| Error::unsupported(format_args!("the permission {name}")))?;
        let Subject { scope, securable, controlled } =
            subject(ddl, permit.on.as_ref(), permission)?;
        if !controlled && !administers(ddl, &scope, permission)? {
            return Err(Error::new(
                4613,
                format!("You may not grant, deny or revoke {permission} here."),
            ));
        }
        let has_columns = matches!(securable.target, Target::Object(_));
        let columns_suit = columns.is_empty() || (has_columns && permission.takes_columns());
        if !suits(permission, &securable) || !columns_suit {
            return Err(Error::new(
                4606,
                format!("The permission {permission} does not apply here."),
            ));
        }
        for grantee in &permit.to {
            let Some(grantee) = grantee_id(ddl, &scope, grantee)? else { continue };
            let (scope, target) = (scope.clone(), securable.target.clone());
            let grant = Grant {
                scope,
                target,
                grantee,
                permission,
                column: None,
                state: state(permit.action),
            };
            if columns.is_empty() {
                set_whole(ddl, &grant)?;
            }
            for column in columns {
                let missing = || Error::new(4615, format!("There is no column '{column}'."));
                set_column(
                    ddl,
                    Grant {
                        column: Some(securable.column_key(column).ok_or_else(missing)?),
                        ..grant.clone()
                    },
                )?;
            }
        }
    }
    Ok(())
}

/// Everyone may use the objects of `sys`, which check their callers themselves, and may list the
/// databases.
fn is_everyones(permission: &str, on: Option<&ast::Securable>) -> bool {
    match on {
        Some(ast::Securable::Object(ObjectName { schema: Some(schema), .. })) => {
            matches!(permission, "SELECT" | "EXECUTE")
                && ["sys", "INFORMATION_SCHEMA"].iter().any(|open| same_name(open, schema))
        }
        Some(_) => false,
        None => permission == "VIEW ANY DATABASE",
    }
}

fn state(action: PermitAction) -> State {
    match action {
        PermitAction::Grant => State::Granted,
        PermitAction::Deny => State::Denied,
        PermitAction::Revoke => State::Revoked,
    }
}

fn subject(ddl: &Ddl<'_>, on: Option<&ast::Securable>, permission: Permission) -> Result<Subject> {
    let (catalog, caller, database) = (ddl.catalog(), ddl.caller, ddl.caller.database());
    let plain = |scope: &str, target, controlled| {
        Ok(Subject {
            scope: scope.to_owned(),
            securable: Securable { target, object: None, is_public: false },
            controlled,
        })
    };
    let on_server = match on {
        None => permission.applies_to(&Target::Server),
        Some(on) => matches!(on, ast::Securable::Login(_)),
    };
    if !on_server {
        ddl.writable(database)?;
    }
    match on {
        None if on_server => plain(SERVER, Target::Server, caller.is_sysadmin(catalog)?),
        Some(ast::Securable::Login(name)) => plain(
            SERVER,
            Target::Principal(login::require(catalog, name)?.id),
            caller.is_sysadmin(catalog)?,
        ),
        Some(ast::Securable::Database(name)) if !same_name(name, database) => Err(other_database()),
        None | Some(ast::Securable::Database(_)) => {
            plain(database, Target::Database, ddl.may(Permission::Control)?)
        }
        Some(ast::Securable::User(name)) => {
            let user = users::require(catalog, database, name)?;
            plain(database, Target::Principal(user.id), ddl.may(Permission::Control)?)
        }
        Some(ast::Securable::Schema(name)) => {
            ddl::schema(catalog, database, name)?
                .ok_or_else(|| unknown_or_forbidden("schema", name))?;
            plain(
                database,
                Target::schema(name),
                caller.has_on_schema(catalog, Permission::Control, database, name)?,
            )
        }
        Some(ast::Securable::Object(name)) => {
            let (name, securable) = find(ddl, name)?;
            Ok(Subject {
                scope: database.to_owned(),
                securable,
                controlled: caller.has(catalog, Permission::Control, &name)?,
            })
        }
    }
}

fn other_database() -> Error {
    Error::new(
        4610,
        "Permissions are changed only in the current database; USE the other one first.",
    )
}

fn find(ddl: &Ddl<'_>, name: &ObjectName) -> Result<(TableName, Securable)> {
    for candidate in ddl::candidates(ddl.catalog(), ddl.caller, name)? {
        if !same_name(&candidate.database, ddl.caller.database()) {
            return Err(other_database());
        }
        if let Some(securable) = Securable::find(ddl.catalog(), &candidate)?
            && ddl.caller.can_see(ddl.catalog(), &candidate)?
        {
            return Ok((candidate, securable));
        }
    }
    Err(unknown_or_forbidden("object", name))
}

/// `db_securityadmin` manages every permission but those that would lead to all the others.
fn administers(ddl: &Ddl<'_>, scope: &str, permission: Permission) -> Result<bool> {
    Ok(scope != SERVER
        && !matches!(permission, Permission::Control | Permission::Impersonate)
        && ddl.caller.is_in(ddl.catalog(), scope, PrincipalId::DB_SECURITYADMIN)?)
}

fn suits(permission: Permission, securable: &Securable) -> bool {
    let is_run = |kind| matches!(kind, ModuleKind::Procedure | ModuleKind::ScalarFunction);
    let runs = matches!(&securable.object, Some(Object::Module(module)) if is_run(module.kind));
    permission.applies_to(&securable.target)
        && match (permission, &securable.target) {
            (Permission::Execute, Target::Object(_)) => runs,
            _ => !runs || !permission.is_chained(),
        }
}

/// `None` for `sa` and `dbo`, whose rights nothing changes.
fn grantee_id(ddl: &Ddl<'_>, scope: &str, name: &str) -> Result<Option<PrincipalId>> {
    let grantee = users::require(ddl.catalog(), scope, name)?;
    if grantee.is_role() && grantee.id.is_fixed() && grantee.id != PrincipalId::public(scope) {
        return Err(Error::new(
            4617,
            format!("The permissions of the fixed role '{name}' cannot be changed."),
        ));
    }
    // An owner of one object may well grant it to everyone, itself included, as that gains it nothing.
    if ddl.caller.is_in(ddl.catalog(), ddl.caller.database(), PrincipalId::DB_SECURITYADMIN)? {
        refuse_self_service(ddl, &grantee)?;
    }
    Ok(Some(grantee.id).filter(|&id| id != PrincipalId::OWNER))
}

/// The grants of the same permission to the same principal: on the whole target and on its columns.
fn related(ddl: &Ddl<'_>, grant: &Grant) -> Result<Vec<Grant>> {
    let mut grants = Grant::on(ddl.catalog(), &grant.scope, &grant.target)?;
    grants.retain(|other| other.grantee == grant.grantee && other.permission == grant.permission);
    Ok(grants)
}

/// What is said of a whole target replaces what was said of its columns.
fn set_whole(ddl: &mut Ddl<'_>, grant: &Grant) -> Result<()> {
    related(ddl, grant)?.iter().try_for_each(|old| records::remove(ddl.tx, old))?;
    if grant.state == State::Revoked { Ok(()) } else { records::put(ddl.tx, grant) }
}

fn set_column(ddl: &mut Ddl<'_>, grant: Grant) -> Result<()> {
    let is_exception = related(ddl, &grant)?.iter().any(|other| other.column.is_none());
    match grant.state {
        State::Revoked if !is_exception => records::remove(ddl.tx, &grant),
        _ => records::put(ddl.tx, &grant),
    }
}

/// A schema's or an object's grants go with its old owner.
pub(super) fn set_owner(ddl: &mut Ddl<'_>, securable: &ast::Securable, owner: &str) -> Result<()> {
    if let ast::Securable::Database(name) = securable {
        return set_database_owner(ddl, name, owner);
    }
    let database = ddl.writable(ddl.caller.database())?.name;
    if !ddl.may(Permission::Control)? {
        return Err(super::forbidden("change owners"));
    }
    let owner = users::require(ddl.catalog(), &database, owner)?.id;
    match securable {
        ast::Securable::Schema(name) => {
            let mut schema = ddl::schema(ddl.catalog(), &database, name)?
                .ok_or_else(|| unknown_or_forbidden("schema", name))?;
            if schema.is_fixed() {
                return Err(Error::new(15150, format!("The schema '{name}' cannot be altered.")));
            }
            schema.owner = owner;
            for object in ddl::objects(ddl.catalog(), &database)?
                .iter()
                .filter(|object| same_name(&object.name().schema, name))
            {
                revoke_all(ddl.tx, &database, &Target::Object(object.id()))?;
            }
            revoke_all(ddl.tx, &database, &Target::schema(name))?;
            records::put(ddl.tx, &schema)
        }
        ast::Securable::Object(name) => {
            let target = find(ddl, name)?.1.target;
            forget_target(ddl.tx, &database, &target)?;
            records::put(ddl.tx, &Ownership { database, target, owner })
        }
        _ => Err(Error::new(15344, "A user or a login has no owner.")),
    }
}

fn set_database_owner(ddl: &mut Ddl<'_>, name: &str, owner: &str) -> Result<()> {
    let mut database = match ddl::database(ddl.catalog(), name)? {
        Some(database) if ddl.caller.is_sysadmin(ddl.catalog())? => database,
        _ => return Err(unknown_or_forbidden("database", name)),
    };
    database.owner = login::require(ddl.catalog(), owner)?.id;
    if database.is_system() {
        return Err(Error::new(15109, format!("The owner of '{name}' cannot be changed.")));
    }
    if user_of(ddl.catalog(), name, database.owner)?.is_some() {
        return Err(Error::new(
            15110,
            format!("'{owner}' is a user of '{name}'; drop that user first."),
        ));
    }
    records::put(ddl.tx, &database)
}
