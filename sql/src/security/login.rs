//! Logins: who may connect, and who may create, change and drop one.

use rowtide::{Catalog, Isolation, Store};

use super::password::{check_strength, hash, verify};
use super::rights::Rights;
use super::users::remove;
use super::{
    Grant, Permission, Principal, PrincipalId, PrincipalKind, SERVER, forbidden, principal,
    unknown_or_forbidden,
};
use crate::ddl::{self, Ddl, records};
use crate::syntax::ast::LoginOptions;
use crate::{Error, Result};

/// Checks a login's password. It is slow on purpose: some tens of milliseconds, and 19 MiB.
///
/// The error is 18456, and takes as long to come, whether the login is unknown, disabled or without
/// a password, or the password is wrong.
pub fn authenticate(store: &Store, login: &str, password: &str) -> Result<()> {
    let found = connecting(&store.catalog(), login)?;
    if verify(found.as_ref().and_then(stored_hash), password) {
        Ok(())
    } else {
        Err(login_failed(login))
    }
}

/// Whether a login exists and has a password. `sa` has none until one is set.
pub fn has_password(store: &Store, login: &str) -> Result<bool> {
    Ok(principal(&store.catalog(), SERVER, login)?.as_ref().and_then(stored_hash).is_some())
}

/// Sets a login's password, as `sa` would with `ALTER LOGIN`.
pub fn set_password(store: &Store, login: &str, password: &str) -> Result<()> {
    let (new, hashed) = (password, hash(password)?);
    let committed = store.write_with(Isolation::Serializable, |tx| {
        let mut login = require(tx.catalog(), login)?;
        if let PrincipalKind::Login { password, check_policy, .. } = &mut login.kind {
            check_policy.then(|| check_strength(new, &login.name)).transpose()?;
            *password = Some(hashed.clone());
        }
        records::put(tx, &login)
    });
    committed.map(drop)
}

fn stored_hash(login: &Principal) -> Option<&str> {
    if let PrincipalKind::Login { password, .. } = &login.kind { password.as_deref() } else { None }
}

pub(super) fn login_failed(name: &str) -> Error {
    Error::new(18456, format!("Login failed for user '{name}'."))
}

/// The login of that name, if it is enabled and may connect.
pub(super) fn connecting(catalog: &Catalog, name: &str) -> Result<Option<Principal>> {
    let enabled =
        |login: &Principal| matches!(login.kind, PrincipalKind::Login { enabled: true, .. });
    let Some(login) = principal(catalog, SERVER, name)?.filter(enabled) else { return Ok(None) };
    match Rights::find(catalog, SERVER, |found| found.id == login.id)? {
        Some(rights) if rights.on_scope(Permission::ConnectSql)? => Ok(Some(login)),
        _ => Ok(None),
    }
}

pub(super) fn require(catalog: &Catalog, name: &str) -> Result<Principal> {
    let login = principal(catalog, SERVER, name)?.filter(|login| !login.is_role());
    login.ok_or_else(|| unknown_or_forbidden("login", name))
}

pub(super) fn create(ddl: &mut Ddl<'_>, name: &str, options: &LoginOptions) -> Result<()> {
    if !ddl.caller.has_on_server(ddl.catalog(), Permission::AlterAnyLogin)? {
        return Err(forbidden("create logins"));
    }
    ddl::check_name(name)?;
    if principal(ddl.catalog(), SERVER, name)?.is_some() {
        return Err(Error::new(15025, format!("The server already has a principal '{name}'.")));
    }
    let login = Principal::create(ddl, SERVER, name, PrincipalKind::new_login())?;
    records::put(ddl.tx, &Grant::connect(SERVER, login.id))?;
    store_with(ddl, login, options)
}

/// A login may change its own default database and, given the old one, its own password. Only a
/// `sysadmin` may reset another's password, since that hands over all the login's rights.
pub(super) fn alter(ddl: &mut Ddl<'_>, name: &str, options: &LoginOptions) -> Result<()> {
    let (catalog, caller) = (ddl.catalog(), ddl.caller);
    let login = require(catalog, name)?;
    let is_own = caller.login_id() == Some(login.id)
        && options.enabled.is_none()
        && options.check_policy.is_none();
    let permitted = match (&options.password, &options.old_password) {
        (Some(_), None) => caller.is_sysadmin(catalog)?,
        (_, Some(old)) => (is_own || manages(ddl, &login)?) && verify(stored_hash(&login), old),
        (None, None) => is_own || manages(ddl, &login)?,
    };
    if permitted {
        store_with(ddl, login, options)
    } else {
        Err(unknown_or_forbidden("login", name))
    }
}

/// Whether the caller may disable or drop a login. One with a server role is left to `sysadmin`.
fn manages(ddl: &Ddl<'_>, login: &Principal) -> Result<bool> {
    Ok(ddl.caller.is_sysadmin(ddl.catalog())?
        || (login.roles.is_empty()
            && ddl.caller.has_on_server(ddl.catalog(), Permission::AlterAnyLogin)?))
}

fn store_with(ddl: &mut Ddl<'_>, mut login: Principal, options: &LoginOptions) -> Result<()> {
    if let PrincipalKind::Login { password, check_policy, default_database, enabled } =
        &mut login.kind
    {
        *check_policy = options.check_policy.unwrap_or(*check_policy);
        if let Some(new) = &options.password {
            check_policy.then(|| check_strength(new, &login.name)).transpose()?;
            *password = Some(hash(new)?);
        }
        if let Some(name) = &options.default_database {
            let missing = || Error::new(15010, format!("There is no database '{name}'."));
            *default_database = ddl::database(ddl.catalog(), name)?.ok_or_else(missing)?.name;
        }
        *enabled = options.enabled.unwrap_or(*enabled);
    }
    records::put(ddl.tx, &login)
}

/// Gives `false` if there is no such login. Its users stay, without a login.
pub(crate) fn drop_login(ddl: &mut Ddl<'_>, name: &str) -> Result<bool> {
    let login = principal(ddl.catalog(), SERVER, name)?.filter(|login| !login.is_role());
    let Some(login) = login else { return Ok(false) };
    if !manages(ddl, &login)? {
        return Err(unknown_or_forbidden("login", name));
    }
    if login.id == PrincipalId::OWNER {
        return Err(Error::new(15405, "The login 'sa' cannot be dropped; disable it instead."));
    }
    if ddl.caller.login_id() == Some(login.id) {
        return Err(Error::new(15434, format!("The login '{name}' is in use by this session.")));
    }
    if let Some(owned) =
        ddl::databases(ddl.catalog())?.iter().find(|database| database.owner == login.id)
    {
        let text = format!(
            "The login '{name}' owns the database '{}'; change its owner first.",
            owned.name
        );
        return Err(Error::new(15174, text));
    }
    remove(ddl.tx, &login).map(|()| true)
}
