//! Creating and dropping users and roles, and changing who belongs to a role.

use rowtide::{Catalog, Transaction};

use super::grant::revoke_all;
use super::principal::with_roles;
use super::{
    Grant, Ownership, Permission, Principal, PrincipalId, PrincipalKind, SERVER, Target, forbidden,
    login, principal, principals, unknown_or_forbidden,
};
use crate::ddl::{self, Ddl, records};
use crate::syntax::ast::{Membership, ObjectKind};
use crate::{Error, Result};

pub(super) fn require(catalog: &Catalog, scope: &str, name: &str) -> Result<Principal> {
    principal(catalog, scope, name)?.ok_or_else(|| unknown_or_forbidden("principal", name))
}

/// The user of a database that stands for a login.
pub(super) fn user_of(
    catalog: &Catalog,
    database: &str,
    id: PrincipalId,
) -> Result<Option<Principal>> {
    let is_for = |user: &Principal| matches!(user.kind, PrincipalKind::User { login, .. } if login == Some(id));
    Ok(principals(catalog, database)?.into_iter().find(is_for))
}

/// Only an owner of the database may change the rights of itself or of a role that it is in.
pub(super) fn refuse_self_service(ddl: &Ddl<'_>, subject: &Principal) -> Result<()> {
    if subject.scope == SERVER || ddl.caller.is_owner(ddl.catalog())? {
        return Ok(());
    }
    match ddl.caller.is_in(ddl.catalog(), &subject.scope, subject.id)? {
        true => Err(forbidden("change your own rights")),
        false => Ok(()),
    }
}

fn add(ddl: &mut Ddl<'_>, name: &str, kind: PrincipalKind) -> Result<PrincipalId> {
    let database = ddl.caller.database();
    ddl::check_name(name)?;
    if principal(ddl.catalog(), database, name)?.is_some() {
        return Err(Error::new(
            15023,
            format!("The database already has a user or role '{name}'."),
        ));
    }
    let principal = Principal::create(ddl, database, name, kind)?;
    records::put(ddl.tx, &principal).map(|()| principal.id)
}

pub(super) fn create_user(
    ddl: &mut Ddl<'_>,
    name: &str,
    login: Option<&str>,
    schema: Option<&str>,
) -> Result<()> {
    let database = ddl.writable(ddl.caller.database())?;
    if !ddl.may(Permission::AlterAnyUser)? {
        return Err(forbidden("create users"));
    }
    let unknown = |name| Error::new(15007, format!("There is no login '{name}'."));
    let login = login
        .map(|name| login::require(ddl.catalog(), name).map_err(|_| unknown(name)))
        .transpose()?;
    if let Some(login) = &login {
        if login.id == PrincipalId::OWNER {
            return Err(special(&login.name));
        }
        let user = user_of(ddl.catalog(), &database.name, login.id)?;
        // A repeated statement is told that its user exists.
        if login.id == database.owner
            || user.is_some_and(|user| !records::same_name(&user.name, name))
        {
            return Err(Error::new(
                15063,
                format!("The login '{}' has a user here already.", login.name),
            ));
        }
    }
    let default_schema = schema.unwrap_or(ddl::DBO).to_owned();
    let id =
        add(ddl, name, PrincipalKind::User { login: login.map(|login| login.id), default_schema })?;
    records::put(ddl.tx, &Grant::connect(&database.name, id))
}

pub(super) fn set_default_schema(ddl: &mut Ddl<'_>, name: &str, schema: &str) -> Result<()> {
    let database = ddl.writable(ddl.caller.database())?.name;
    let mut user = require(ddl.catalog(), &database, name)?;
    let permitted = ddl.may(Permission::AlterAnyUser)?
        || ddl.caller.user_id(ddl.catalog(), &database)? == user.id;
    match &mut user.kind {
        _ if user.id.is_fixed() => {
            return Err(Error::new(15150, format!("'{name}' cannot be altered.")));
        }
        PrincipalKind::User { default_schema, .. } if permitted => {
            schema.clone_into(default_schema)
        }
        _ => return Err(unknown_or_forbidden("user", name)),
    }
    records::put(ddl.tx, &user)
}

pub(super) fn create_role(ddl: &mut Ddl<'_>, name: &str, owner: Option<&str>) -> Result<()> {
    ddl.writable(ddl.caller.database())?;
    if !ddl.may(Permission::CreateRole)? {
        return Err(forbidden("create roles"));
    }
    let owner = ddl.new_owner(owner)?;
    add(ddl, name, PrincipalKind::Role { owner }).map(drop)
}

/// Creates a role in the current database unless it has one of that name, as for a gating role.
pub(crate) fn ensure_role(ddl: &mut Ddl<'_>, name: &str) -> Result<()> {
    match principal(ddl.catalog(), ddl.caller.database(), name)? {
        Some(existing) if existing.is_role() => Ok(()),
        _ => create_role(ddl, name, None),
    }
}

/// Whether the caller may change a role's members, or drop it.
fn manages(ddl: &Ddl<'_>, role: &Principal) -> Result<bool> {
    let (catalog, caller) = (ddl.catalog(), ddl.caller);
    let PrincipalKind::Role { owner } = role.kind else { return Ok(false) };
    if role.scope == SERVER {
        return caller.is_sysadmin(catalog);
    }
    // A role inside a fixed role carries all its rights, and is guarded like it.
    let is_powerful =
        with_roles(&principals(catalog, &role.scope)?, role.id).iter().any(|id| id.is_fixed());
    Ok(caller.is_owner(catalog)?
        || (!is_powerful
            && (ddl.may(Permission::AlterAnyRole)?
                || caller.is_in(catalog, &role.scope, owner)?)))
}

fn special(name: &str) -> Error {
    Error::new(15405, format!("The special principal '{name}' cannot be used here."))
}

pub(super) fn change_membership(
    ddl: &mut Ddl<'_>,
    scope: &str,
    role: &str,
    change: Membership,
    member: &str,
) -> Result<()> {
    if scope != SERVER {
        ddl.writable(scope)?;
    }
    let role = match principal(ddl.catalog(), scope, role)? {
        Some(role) if manages(ddl, &role)? => role,
        _ => return Err(unknown_or_forbidden("role", role)),
    };
    let mut member = require(ddl.catalog(), scope, member)?;
    if role.id == PrincipalId::public(scope) {
        return Err(Error::new(15081, "Everyone is a member of public; that cannot be changed."));
    }
    if member.id.is_fixed() && (scope == SERVER || member.id != PrincipalId::GUEST) {
        return Err(special(&member.name));
    }
    refuse_self_service(ddl, &member)?;
    member.roles.retain(|&id| id != role.id);
    if change == Membership::Add {
        if with_roles(&principals(ddl.catalog(), scope)?, role.id).contains(&member.id) {
            return Err(Error::new(
                15413,
                format!("'{}' would be a member of itself.", member.name),
            ));
        }
        member.roles.push(role.id);
    }
    records::put(ddl.tx, &member)
}

/// `DROP USER` or `DROP ROLE`. Gives `false` if there is no such principal.
pub(crate) fn drop_principal(ddl: &mut Ddl<'_>, kind: ObjectKind, name: &str) -> Result<bool> {
    let database = ddl.writable(ddl.caller.database())?.name;
    let found = principal(ddl.catalog(), &database, name)?;
    let Some(found) = found.filter(|found| found.is_role() == (kind == ObjectKind::Role)) else {
        return Ok(false);
    };
    if !(if found.is_role() { manages(ddl, &found)? } else { ddl.may(Permission::AlterAnyUser)? }) {
        return Err(unknown_or_forbidden("principal", name));
    }
    if found.id.is_fixed() {
        return Err(Error::new(15150, format!("'{name}' cannot be dropped.")));
    }
    refuse_self_service(ddl, &found)?;
    if let Some((number, reason)) = still_needed(ddl.catalog(), &found)? {
        return Err(Error::new(number, format!("'{name}' cannot be dropped while it {reason}.")));
    }
    remove(ddl.tx, &found).map(|()| true)
}

fn still_needed(catalog: &Catalog, principal: &Principal) -> Result<Option<(u32, &'static str)>> {
    let (database, id) = (&*principal.scope, principal.id);
    let all = principals(catalog, database)?;
    let mut owns_object = false;
    for owned in records::list::<Ownership>(catalog, &[database])? {
        // A table that was dropped from Rust leaves its record behind.
        owns_object |= owned.owner == id
            && ddl::objects(catalog, database)?
                .iter()
                .any(|object| Target::Object(object.id()) == owned.target);
    }
    let reasons = [
        (all.iter().any(|member| member.roles.contains(&id)), 15144, "has members"),
        (
            ddl::schemas(catalog, database)?.iter().any(|schema| schema.owner == id),
            15138,
            "owns a schema",
        ),
        (
            all.iter()
                .any(|role| matches!(role.kind, PrincipalKind::Role { owner } if owner == id)),
            15421,
            "owns a role",
        ),
        (owns_object, 15183, "owns an object"),
        (
            ddl::modules(catalog, database)?.iter().any(|module| module.runs_as == Some(id)),
            15136,
            "is named in an EXECUTE AS clause",
        ),
    ];
    Ok(reasons.into_iter().find(|(holds, ..)| *holds).map(|(_, number, reason)| (number, reason)))
}

/// Removes a principal, with what was granted to it and on it.
pub(super) fn remove(tx: &mut Transaction, principal: &Principal) -> Result<()> {
    let grants: Vec<Grant> = records::list(tx.catalog(), &[&principal.scope])?;
    for grant in grants.iter().filter(|grant| grant.grantee == principal.id) {
        records::remove(tx, grant)?;
    }
    revoke_all(tx, &principal.scope, &Target::Principal(principal.id))?;
    records::remove(tx, principal)
}
