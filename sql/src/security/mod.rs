//! Who may do what: logins, users, roles and permissions.
//!
//! Logins and server roles are principals of the scope [`SERVER`]; users and database roles are
//! those of a database. One set of rules serves both scopes.
//!
//! Invariants:
//! - Grants name principals, tables and modules by ids that are never reused, so whatever takes a
//!   dropped one's name inherits nothing.
//! - No statement gives its own caller a right that the caller lacked, short of owning the database.

mod caller;
mod grant;
mod login;
mod password;
mod permission;
mod permit;
mod principal;
mod rights;
mod sole_use;
mod users;

pub(crate) use caller::Caller;
pub(crate) use grant::{Grant, Ownership, State, Target, forget_target, owner_of};
pub(crate) use login::drop_login;
pub use login::{authenticate, has_password, set_password};
pub(crate) use permission::Permission;
pub(crate) use principal::{
    Principal, PrincipalId, PrincipalKind, SERVER, principal, principals, with_roles,
};
pub(crate) use sole_use::Presence;
pub(crate) use users::{drop_principal, ensure_role};

use crate::ddl::Ddl;
use crate::syntax::ast::Security;
use crate::{Error, Result};

/// Runs a statement about principals and permissions.
pub(crate) fn execute(statement: &Security, ddl: &mut Ddl<'_>) -> Result<()> {
    match statement {
        Security::CreateLogin(name, options) => login::create(ddl, name, options),
        Security::AlterLogin(name, options) => login::alter(ddl, name, options),
        Security::CreateUser { name, login, default_schema } => {
            users::create_user(ddl, name, login.as_deref(), default_schema.as_deref())
        }
        Security::SetDefaultSchema(user, schema) => users::set_default_schema(ddl, user, schema),
        Security::CreateRole(name, owner) => users::create_role(ddl, name, owner.as_deref()),
        Security::AlterRole { server, role, change, member } => {
            let scope = if *server { SERVER } else { ddl.caller.database() };
            users::change_membership(ddl, scope, role, *change, member)
        }
        Security::Permit(permit) => permit::apply(ddl, permit),
        Security::AlterAuthorization(securable, owner) => permit::set_owner(ddl, securable, owner),
    }
}

/// One answer for what is missing and what is forbidden, so that names do not leak.
pub(crate) fn unknown_or_forbidden(what: &str, name: impl std::fmt::Display) -> Error {
    Error::new(15151, format!("The {what} '{name}' does not exist, or you lack the permission."))
}

fn forbidden(action: &str) -> Error {
    Error::new(15247, format!("You lack the permission to {action}."))
}
