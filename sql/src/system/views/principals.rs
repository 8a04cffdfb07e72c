//! Logins, users, roles and what was granted to them.

use rowtide::types::Value::Null;

use crate::Result;
use crate::ddl::{self, records};
use crate::security::{
    self, Grant, Permission, Principal, PrincipalId, PrincipalKind, SERVER, State, Target,
};
use crate::system::listing::Listed;
use crate::system::shape::ListedColumn;
use crate::system::{Inquiry, RowSet, View, rowset};

pub(super) const VIEWS: &[View] = &[
    View::sys("database_principals", DATABASE_PRINCIPALS),
    View::sys("database_role_members", DATABASE_ROLE_MEMBERS),
    View::sys("database_permissions", DATABASE_PERMISSIONS),
    View::sys("server_principals", SERVER_PRINCIPALS),
    View::sys("server_role_members", SERVER_ROLE_MEMBERS),
];

/// Whether the caller may see the other principals of a database, or of [`SERVER`].
fn sees_all(q: &Inquiry<'_>, scope: &str) -> Result<bool> {
    let on_server = |permission| q.caller.has_on_server(q.catalog, permission);
    Ok(on_server(Permission::ViewAnyDefinition)?
        || match scope {
            SERVER => on_server(Permission::AlterAnyLogin)?,
            _ => q.may(Permission::ViewDefinition)? || q.may(Permission::AlterAnyUser)?,
        })
}

/// Everyone sees the fixed principals, itself and its own roles.
pub(in crate::system) fn visible(q: &Inquiry<'_>, scope: &str) -> Result<Vec<Principal>> {
    let (sees_all, mut seen) = (sees_all(q, scope)?, Vec::new());
    for principal in security::principals(q.catalog, scope)? {
        if sees_all || principal.id.is_fixed() || q.caller.is_in(q.catalog, scope, principal.id)? {
            seen.push(principal);
        }
    }
    Ok(seen)
}

/// The name of a principal that the caller may see.
pub(in crate::system) fn name_of(
    q: &Inquiry<'_>,
    scope: &str,
    id: PrincipalId,
) -> Result<Option<String>> {
    Ok(visible(q, scope)?.into_iter().find(|found| found.id == id).map(|found| found.name))
}

/// A login's security id: its number, in as few bytes as hold it, so that `sa`'s is `0x01`.
pub(in crate::system) fn sid(login: PrincipalId) -> Vec<u8> {
    login.0.to_be_bytes().into_iter().skip_while(|&byte| byte == 0).collect()
}

/// The owner of an object, unless that is its schema's.
pub(super) fn own_owner(q: &Inquiry<'_>, object: &Listed) -> Result<Option<u32>> {
    let Ok(id) = u32::try_from(object.id) else { return Ok(None) };
    let owner = security::owner_of(q.catalog, &object.name, &Target::Object(id))?;
    let usual = ddl::schema_owner(q.catalog, q.database, &object.name.schema)?;
    Ok((owner != usual).then_some(owner.0))
}

fn role_owner(principal: &Principal) -> Option<u32> {
    if let PrincipalKind::Role { owner } = principal.kind { Some(owner.0) } else { None }
}

/// The login behind a user.
fn login_of(q: &Inquiry<'_>, user: &Principal) -> Result<Option<PrincipalId>> {
    Ok(match user.kind {
        _ if user.id == PrincipalId::OWNER => {
            ddl::database(q.catalog, q.database)?.map(|own| own.owner)
        }
        PrincipalKind::User { login, .. } => login,
        _ => None,
    })
}

fn is_fixed_role(principal: &Principal) -> bool {
    principal.is_role() && principal.id.is_fixed() && principal.name != "public"
}

const DATABASE_PRINCIPALS: RowSet = rowset!(|q| p in visible(q, q.database)?, login in [login_of(q, &p)?] =>
    name: SYSNAME = &p.name,
    principal_id: Int = p.id.0,
    type: Char(1) = if p.is_role() { "R" } else { "S" },
    type_desc: NVarChar(60) = if p.is_role() { "DATABASE_ROLE" } else { "SQL_USER" },
    default_schema_name: SYSNAME = match &p.kind {
        PrincipalKind::User { default_schema, .. } => Some(default_schema),
        _ => None,
    },
    create_date: DateTime = p.created,
    modify_date: DateTime = p.created,
    owning_principal_id: Int = role_owner(&p),
    sid: VarBinary(85) = login.map(sid),
    is_fixed_role: Bit = is_fixed_role(&p),
    authentication_type: Int = login.is_some(),
    authentication_type_desc: NVarChar(60) = if login.is_some() { "INSTANCE" } else { "NONE" },
);

const SERVER_PRINCIPALS: RowSet = rowset!(|q| p in visible(q, SERVER)? =>
    name: SYSNAME = &p.name,
    principal_id: Int = p.id.0,
    sid: VarBinary(85) = sid(p.id),
    type: Char(1) = if p.is_role() { "R" } else { "S" },
    type_desc: NVarChar(60) = if p.is_role() { "SERVER_ROLE" } else { "SQL_LOGIN" },
    is_disabled: Bit = matches!(p.kind, PrincipalKind::Login { enabled: false, .. }),
    create_date: DateTime = p.created,
    modify_date: DateTime = p.created,
    default_database_name: SYSNAME = match &p.kind {
        PrincipalKind::Login { default_database, .. } => Some(default_database),
        _ => None,
    },
    default_language_name: SYSNAME = (!p.is_role()).then_some("us_english"),
    credential_id: Int = Null,
    owning_principal_id: Int = role_owner(&p),
    is_fixed_role: Bit = is_fixed_role(&p),
);

const DATABASE_ROLE_MEMBERS: RowSet = rowset!(|q| member in visible(q, q.database)?, role in &member.roles =>
    role_principal_id: Int = role.0,
    member_principal_id: Int = member.id.0,
);

const SERVER_ROLE_MEMBERS: RowSet = rowset!(|q| member in visible(q, SERVER)?, role in &member.roles =>
    role_principal_id: Int = role.0,
    member_principal_id: Int = member.id.0,
);

/// The grants that the caller may see: all, or those that reach it.
fn grants(q: &Inquiry<'_>) -> Result<Vec<Grant>> {
    let (sees_all, mut seen) = (q.may(Permission::ViewDefinition)?, Vec::new());
    for grant in records::list::<Grant>(q.catalog, &[q.database])? {
        if sees_all || q.caller.is_in(q.catalog, q.database, grant.grantee)? {
            seen.push(grant);
        }
    }
    Ok(seen)
}

/// What a grant is on: its class, the class's name and its ids. `None` if that is gone.
fn securable(q: &Inquiry<'_>, grant: &Grant) -> Result<Option<(u8, &'static str, i64, u32)>> {
    Ok(match &grant.target {
        Target::Server | Target::Database => Some((0, "DATABASE", 0, 0)),
        Target::Principal(user) => Some((4, "DATABASE_PRINCIPAL", user.0.into(), 0)),
        Target::Schema(name) => {
            ddl::schema(q.catalog, q.database, name)?.map(|own| (3, "SCHEMA", own.id.into(), 0))
        }
        Target::Object(id) => {
            let Some(object) = q.object((*id).into())? else { return Ok(None) };
            let Some(key) = &grant.column else { return Ok(Some((1, OBJECT, object.id, 0))) };
            let is_granted = |column: &ListedColumn| match object.table() {
                Some(_) => column.id.to_string() == *key,
                None => records::same_name(&column.def.name, key),
            };
            object
                .columns(q)?
                .into_iter()
                .find(is_granted)
                .map(|own| (1, OBJECT, object.id, own.id))
        }
    })
}

const OBJECT: &str = "OBJECT_OR_COLUMN";

fn state(grant: &Grant) -> &'static str {
    match grant.state {
        State::Granted => "GRANT",
        State::Denied => "DENY",
        State::Revoked => "REVOKE",
    }
}

const DATABASE_PERMISSIONS: RowSet = rowset!(|q| grant in grants(q)?, (class, class_name, major, minor) in securable(q, &grant)? =>
    class: TinyInt = class,
    class_desc: NVarChar(60) = class_name,
    major_id: Int = major,
    minor_id: Int = minor,
    grantee_principal_id: Int = grant.grantee.0,
    grantor_principal_id: Int = PrincipalId::OWNER.0,
    permission_name: SYSNAME = grant.permission.name(),
    state: Char(1) = &state(&grant)[..1],
    state_desc: NVarChar(60) = state(&grant),
);
