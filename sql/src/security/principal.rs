//! Logins, users and roles: those that are stored, and those that every scope has.

use rkyv::{Archive, Deserialize, Serialize};
use rowtide::types::DateTime;
use rowtide::{Catalog, cdc};

use super::Permission;
use crate::Result;
use crate::ddl::records::{self, record, same_name};
use crate::ddl::{Ddl, MAIN};

/// The scope of logins and server roles. No database has this name.
pub(crate) const SERVER: &str = "";

/// A principal's number within its scope. The fixed ones have SQL Server's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub(crate) struct PrincipalId(pub u32);

impl PrincipalId {
    /// `sa` on the server and `dbo` in a database. No permission is ever checked for it.
    pub(crate) const OWNER: Self = Self(1);
    pub(crate) const GUEST: Self = Self(2);
    pub(crate) const INFORMATION_SCHEMA: Self = Self(3);
    pub(crate) const SYS: Self = Self(4);
    pub(crate) const CDC: Self = Self(5);
    pub(super) const SYSADMIN: Self = Self(3);
    pub(crate) const DB_OWNER: Self = Self(16384);
    pub(super) const DB_SECURITYADMIN: Self = Self(16386);
    pub(crate) const DB_DDLADMIN: Self = Self(16387);
    /// Principals that statements create are numbered from here.
    const FIRST_CREATED: u32 = 20_000;

    /// The role to which everyone in `scope` belongs.
    pub(crate) fn public(scope: &str) -> Self {
        Self(if scope == SERVER { 2 } else { 0 })
    }

    pub(crate) fn is_fixed(self) -> bool {
        self.0 < Self::FIRST_CREATED
    }
}

#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub(crate) struct Principal {
    /// A database, or [`SERVER`].
    pub scope: String,
    pub id: PrincipalId,
    pub name: String,
    pub kind: PrincipalKind,
    /// The roles of which it is a direct member.
    pub roles: Vec<PrincipalId>,
    pub created: DateTime,
}

record!(Principal, "sql.principal", |this| [&this.scope, &this.name]);

#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub(crate) enum PrincipalKind {
    /// The password is an Argon2 hash; a login without one cannot be authenticated.
    Login {
        password: Option<String>,
        check_policy: bool,
        default_database: String,
        enabled: bool,
    },
    User {
        login: Option<PrincipalId>,
        default_schema: String,
    },
    Role {
        owner: PrincipalId,
    },
}

impl PrincipalKind {
    pub(super) fn new_login() -> Self {
        Self::Login {
            password: None,
            check_policy: false,
            default_database: MAIN.to_owned(),
            enabled: true,
        }
    }
}

impl Principal {
    pub(super) fn create(
        ddl: &mut Ddl<'_>,
        scope: &str,
        name: &str,
        kind: PrincipalKind,
    ) -> Result<Self> {
        let id = PrincipalId(PrincipalId::FIRST_CREATED + ddl.new_id()?);
        Ok(Self { created: ddl.context.now, ..Self::fixed(scope, id, name, kind) })
    }

    fn fixed(scope: &str, id: PrincipalId, name: &str, kind: PrincipalKind) -> Self {
        let (scope, name) = (scope.to_owned(), name.to_owned());
        Self { scope, id, name, kind, roles: Vec::new(), created: DateTime::UNIX_EPOCH }
    }

    pub(crate) fn is_role(&self) -> bool {
        matches!(self.kind, PrincipalKind::Role { .. })
    }
}

/// A role that every scope of its sort has, with what it grants and denies on the whole scope.
pub(super) struct FixedRole {
    pub id: PrincipalId,
    name: &'static str,
    pub grants: &'static [Permission],
    pub denies: &'static [Permission],
}

pub(super) fn fixed_roles(scope: &str) -> &'static [FixedRole] {
    use Permission::*;
    const fn role(id: u32, name: &'static str, grants: &'static [Permission]) -> FixedRole {
        FixedRole { id: PrincipalId(id), name, grants, denies: &[] }
    }
    const OF_SERVER: &[FixedRole] = &[
        role(2, "public", &[]),
        role(3, "sysadmin", &[Control]),
        role(4, "securityadmin", &[AlterAnyLogin]),
        role(5, "serveradmin", &[ViewServerState]),
        role(6, "setupadmin", &[]),
        role(7, "processadmin", &[ViewServerState]),
        role(8, "diskadmin", &[]),
        role(9, "dbcreator", &[CreateAnyDatabase]),
        role(10, "bulkadmin", &[]),
    ];
    const DDL: &[Permission] = &[
        AlterAnySchema,
        References,
        CreateTable,
        CreateView,
        CreateProcedure,
        CreateFunction,
        CreateType,
    ];
    const OF_DATABASE: &[FixedRole] = &[
        role(0, "public", &[]),
        role(16384, "db_owner", &[Control]),
        role(16385, "db_accessadmin", &[AlterAnyUser, CreateSchema, Connect]),
        role(16386, "db_securityadmin", &[AlterAnyRole, CreateSchema, ViewDefinition]),
        role(16387, "db_ddladmin", DDL),
        role(16389, "db_backupoperator", &[]),
        role(16390, "db_datareader", &[Select]),
        role(16391, "db_datawriter", &[Insert, Update, Delete]),
        FixedRole { denies: &[Select], ..role(16392, "db_denydatareader", &[]) },
        FixedRole { denies: &[Insert, Update, Delete], ..role(16393, "db_denydatawriter", &[]) },
    ];
    if scope == SERVER { OF_SERVER } else { OF_DATABASE }
}

/// The principals that a scope has before any statement runs in it.
fn fixed(catalog: &Catalog, scope: &str) -> Vec<Principal> {
    let member = |role, principal| Principal { roles: vec![role], ..principal };
    let user = |id, name: &str| {
        let kind = PrincipalKind::User { login: None, default_schema: name.to_owned() };
        Principal::fixed(scope, id, name, kind)
    };
    let mut principals = if scope == SERVER {
        let kind = PrincipalKind::new_login();
        vec![member(PrincipalId::SYSADMIN, Principal::fixed(scope, PrincipalId::OWNER, "sa", kind))]
    } else {
        vec![
            member(PrincipalId::DB_OWNER, user(PrincipalId::OWNER, "dbo")),
            user(PrincipalId::GUEST, "guest"),
            user(PrincipalId::INFORMATION_SCHEMA, "INFORMATION_SCHEMA"),
            user(PrincipalId::SYS, "sys"),
        ]
    };
    if cdc::is_enabled(catalog, scope) {
        principals.push(member(PrincipalId::DB_OWNER, user(PrincipalId::CDC, "cdc")));
    }
    let role = || PrincipalKind::Role { owner: PrincipalId::OWNER };
    principals.extend(
        fixed_roles(scope)
            .iter()
            .map(|fixed| Principal::fixed(scope, fixed.id, fixed.name, role())),
    );
    principals
}

/// The principals of a database or of [`SERVER`], by id.
pub(crate) fn principals(catalog: &Catalog, scope: &str) -> Result<Vec<Principal>> {
    // A fixed principal is stored once it has been changed, and the stored one counts.
    let mut all: Vec<Principal> = records::list(catalog, &[scope])?;
    all.extend(fixed(catalog, scope));
    all.sort_by_key(|principal| principal.id.0);
    all.dedup_by_key(|principal| principal.id);
    Ok(all)
}

/// The principal of that name in a database or in [`SERVER`].
pub(crate) fn principal(catalog: &Catalog, scope: &str, name: &str) -> Result<Option<Principal>> {
    let fixed = || fixed(catalog, scope).into_iter().find(|fixed| same_name(&fixed.name, name));
    Ok(records::get(catalog, &[scope, name])?.or_else(fixed))
}

/// `member`, and every role that it belongs to directly or through other roles, but for `public`.
pub(crate) fn with_roles(all: &[Principal], member: PrincipalId) -> Vec<PrincipalId> {
    let (mut ids, mut visited) = (vec![member], 0);
    while let Some(&id) = ids.get(visited) {
        for role in all.iter().filter(|principal| principal.id == id).flat_map(|found| &found.roles)
        {
            if !ids.contains(role) {
                ids.push(*role);
            }
        }
        visited += 1;
    }
    ids
}
