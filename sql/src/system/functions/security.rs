//! Who the caller is, and what it may do.

use rowtide::types::Type::{self, Int};
use rowtide::types::Value;

use super::names::{PATH, means, named};
use crate::ddl::records::same_name;
use crate::security::{self, Permission, Principal, PrincipalId, SERVER};
use crate::syntax::parse_object_name;
use crate::system::views::principals::{sid, visible};
use crate::system::{Builtin, Inquiry, SYSNAME};
use crate::{Result, ddl};

const SID: Type = Type::VarBinary(85);

pub(super) const FUNCTIONS: &[Builtin] = &[
    Builtin::new("USER", &[], SYSNAME, user_name),
    Builtin::new("CURRENT_USER", &[], SYSNAME, user_name),
    Builtin::new("SESSION_USER", &[], SYSNAME, user_name),
    Builtin::new("USER_NAME", &[Int], SYSNAME, user_name).optional(1),
    Builtin::new("USER_ID", &[SYSNAME], Int, user_id).optional(1),
    Builtin::new("DATABASE_PRINCIPAL_ID", &[SYSNAME], Int, user_id).optional(1),
    Builtin::new("SYSTEM_USER", &[], SYSNAME, login_name),
    Builtin::new("SUSER_NAME", &[Int], SYSNAME, login_name).optional(1),
    Builtin::new("SUSER_SNAME", &[SID], SYSNAME, login_name).optional(1),
    Builtin::new("SUSER_ID", &[SYSNAME], Int, |q| Ok(login(q)?.map(|own| own.id.0).into()))
        .optional(1),
    Builtin::new("SUSER_SID", &[SYSNAME], SID, |q| Ok(login(q)?.map(|own| sid(own.id)).into()))
        .optional(1),
    Builtin::new("ORIGINAL_LOGIN", &[], SYSNAME, |q| {
        Ok(q.lookup.host.session().original_login().to_owned().into())
    }),
    Builtin::new("IS_MEMBER", &[SYSNAME], Int, |q| is_member(q, q.database)),
    Builtin::new("IS_ROLEMEMBER", &[SYSNAME, SYSNAME], Int, |q| is_member(q, q.database))
        .optional(1),
    Builtin::new("IS_SRVROLEMEMBER", &[SYSNAME, SYSNAME], Int, |q| is_member(q, SERVER))
        .optional(1),
    Builtin::new("HAS_DBACCESS", &[SYSNAME], Int, |q| {
        let database = q.text(0).map_or(Ok(None), |name| ddl::database(q.catalog, name))?;
        Ok(database.map(|own| q.caller.using(q.catalog, &own.name).is_ok()).into())
    }),
    Builtin::new(
        "HAS_PERMS_BY_NAME",
        &[PATH, SYSNAME, SYSNAME, PATH, SYSNAME],
        Int,
        has_permission,
    )
    .optional(2),
];

/// The visible principal that an argument stands for, by name, id or security id.
fn find(q: &Inquiry<'_>, scope: &str, argument: &Value<'_>) -> Result<Option<Principal>> {
    Ok(visible(q, scope)?.into_iter().find(|own| {
        means(argument, &own.name, own.id.0) || argument.as_bytes() == Some(&sid(own.id))
    }))
}

fn user(q: &Inquiry<'_>) -> Result<Option<Principal>> {
    match q.arguments.first() {
        Some(argument) => find(q, q.database, argument),
        None => q.caller.user(q.catalog, q.database).map(Some),
    }
}

fn user_name(q: &Inquiry<'_>) -> Result<Value<'static>> {
    Ok(user(q)?.map(|user| user.name).into())
}

fn user_id(q: &Inquiry<'_>) -> Result<Value<'static>> {
    Ok(user(q)?.map(|user| user.id.0).into())
}

fn login(q: &Inquiry<'_>) -> Result<Option<Principal>> {
    match q.arguments.first() {
        Some(argument) => find(q, SERVER, argument),
        None => security::principal(q.catalog, SERVER, q.caller.login_name()),
    }
}

fn login_name(q: &Inquiry<'_>) -> Result<Value<'static>> {
    if q.arguments.is_empty() {
        return Ok(q.caller.login_name().to_owned().into());
    }
    Ok(login(q)?.map(|login| login.name).into())
}

/// Whether the caller, or else the principal in the second argument, belongs to a role.
fn is_member(q: &Inquiry<'_>, scope: &str) -> Result<Value<'static>> {
    let role = q.text(0).map_or(Ok(None), |name| security::principal(q.catalog, scope, name))?;
    let Some(role) = role.filter(Principal::is_role) else { return Ok(Value::Null) };
    let Some(other) = q.arguments.get(1) else {
        return Ok(q.caller.is_in(q.catalog, scope, role.id)?.into());
    };
    let all = security::principals(q.catalog, scope)?;
    let belongs = |member: Principal| {
        role.id == PrincipalId::public(scope)
            || security::with_roles(&all, member.id).contains(&role.id)
    };
    Ok(find(q, scope, other)?.map(belongs).into())
}

fn has_permission(q: &Inquiry<'_>) -> Result<Value<'static>> {
    let (catalog, caller) = (q.catalog, q.caller.dynamic());
    let class = q.text(1).unwrap_or("SERVER").to_ascii_uppercase();
    let last_part = |argument| q.text(argument).and_then(parse_object_name).map(|own| own.name);
    if class == "OBJECT" && q.text(2).is_some_and(|permission| same_name(permission, "ANY")) {
        return Ok(named(q)?.is_some().into());
    }
    let Some(permission) = q.text(2).and_then(Permission::named) else { return Ok(Value::Null) };
    Ok(Value::from(match class.as_str() {
        "SERVER" => caller.has_on_server(catalog, permission)?,
        "DATABASE" => {
            let name = last_part(0).unwrap_or_else(|| q.database.to_owned());
            caller.using(catalog, &name).is_ok()
                && caller.has_on_database(catalog, permission, &name)?
        }
        "SCHEMA" => match ddl::schema(catalog, q.database, &last_part(0).unwrap_or_default())? {
            Some(schema) => caller.has_on_schema(catalog, permission, q.database, &schema.name)?,
            None => false,
        },
        "OBJECT" => match (named(q)?, last_part(3)) {
            (None, _) => false,
            (Some(object), _) if object.is_system() => {
                matches!(permission, Permission::Select | Permission::Execute)
            }
            (Some(object), None) => caller.has(catalog, permission, &object.name)?,
            (Some(object), Some(column)) => {
                object.columns(q)?.iter().any(|own| same_name(&own.def.name, &column))
                    && caller.check_columns(catalog, permission, &object.name, &[&column]).is_ok()
            }
        },
        _ => return Ok(Value::Null),
    }))
}
