//! Who runs a statement, and the checks that every statement passes through.

use std::sync::Arc;

use rowtide::{Catalog, TableName};

use super::grant::Securable;
use super::login::{connecting, login_failed};
use super::rights::{Columns, Rights};
use super::sole_use::{Presence, SessionKey};
use super::{
    Permission, Principal, PrincipalId, PrincipalKind, SERVER, Target, owner_of, principal,
    principals,
};
use crate::ddl::records::same_name;
use crate::ddl::{self, Database, Module};
use crate::{Ends, Error, Result};

/// Who runs, and where. It holds only ids, and rights are looked up in the catalog at each check,
/// so a `REVOKE` reaches sessions that are open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Caller {
    identity: Identity,
    login_name: Arc<str>,
    database: Arc<str>,
    module: Option<Arc<Inside>>,
    /// None for the checks that Rowtide makes on its own behalf.
    session: Option<SessionKey>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Identity {
    Login(PrincipalId),
    /// `EXECUTE AS USER`: a user of the database with this serial number, and a guest elsewhere.
    User {
        database: u32,
        user: PrincipalId,
    },
}

/// The module whose body is running.
#[derive(Debug, PartialEq, Eq)]
struct Inside {
    name: TableName,
    owner: PrincipalId,
    author: Option<PrincipalId>,
}

impl Caller {
    /// `sa`, as whom a program that embeds the store runs.
    pub(crate) fn administrator(database: &str) -> Self {
        let identity = Identity::Login(PrincipalId::OWNER);
        Self {
            identity,
            login_name: "sa".into(),
            database: database.into(),
            module: None,
            session: None,
        }
    }

    /// A login that may connect, in its default database or, if that is closed to it, in `master`.
    pub(crate) fn login(catalog: &Catalog, name: &str) -> Result<Self> {
        let login = connecting(catalog, name)?.ok_or_else(|| login_failed(name))?;
        let caller = Self::of_login(&login, ddl::MASTER);
        let PrincipalKind::Login { default_database, .. } = &login.kind else { return Ok(caller) };
        Ok(caller.using(catalog, default_database).unwrap_or(caller))
    }

    fn of_login(login: &Principal, database: &str) -> Self {
        let login_name = login.name.as_str().into();
        Self {
            identity: Identity::Login(login.id),
            login_name,
            database: database.into(),
            module: None,
            session: None,
        }
    }

    pub(crate) fn in_session(self, presence: &Presence) -> Self {
        Self { session: Some(presence.key()), ..self }
    }

    /// Refuses what the state of a database forbids, and any use of one that another session has
    /// to itself.
    pub(crate) fn check_database(
        &self,
        catalog: &Catalog,
        name: &str,
        writing: bool,
    ) -> Result<()> {
        Database::check_state(catalog, name, writing)?;
        match ddl::records::get::<Database>(catalog, &[name])? {
            // Whoever may not enter must not keep others out.
            Some(database) if database.sole_use.is_some() => {
                self.rights(catalog, name)?;
                self.occupy(&database)
            }
            _ => Ok(()),
        }
    }

    /// Takes a database for this session, if it is `SINGLE_USER`.
    pub(crate) fn occupy(&self, database: &Database) -> Result<()> {
        match self.session.zip(database.sole_use) {
            Some((session, sole_use)) if !session.take(sole_use) => {
                let text = format!(
                    "The database '{}' is SINGLE_USER, and another session has it. End that \
                     session, or set MULTI_USER.",
                    database.name
                );
                Err(Error::new(924, text).with_severity(14).ending(Ends::Scope))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn database(&self) -> &str {
        &self.database
    }

    pub(crate) fn login_name(&self) -> &str {
        &self.login_name
    }

    /// The login; none under `EXECUTE AS USER`.
    pub(crate) fn login_id(&self) -> Option<PrincipalId> {
        if let Identity::Login(id) = self.identity { Some(id) } else { None }
    }

    /// The caller's user in a database.
    pub(crate) fn user(&self, catalog: &Catalog, database: &str) -> Result<Principal> {
        let id = self.user_id(catalog, database)?;
        let user = principals(catalog, database)?.into_iter().find(|user| user.id == id);
        user.ok_or_else(|| self.shut_out(database))
    }

    pub(crate) fn user_id(&self, catalog: &Catalog, database: &str) -> Result<PrincipalId> {
        Ok(self.rights(catalog, database)?.principal())
    }

    /// The schema in which the caller's new objects go.
    pub(crate) fn default_schema(&self, catalog: &Catalog, database: &str) -> Result<String> {
        if !self.is_administrator()
            && let PrincipalKind::User { default_schema, .. } = self.user(catalog, database)?.kind
        {
            return Ok(default_schema);
        }
        Ok(ddl::DBO.to_owned())
    }

    /// The schema in which a name without one is sought first.
    pub(crate) fn first_schema(&self, catalog: &Catalog, database: &str) -> Result<String> {
        match self.module.as_ref().filter(|module| same_name(&module.name.database, database)) {
            Some(module) => Ok(module.name.schema.clone()),
            None => self.default_schema(catalog, database),
        }
    }

    /// `USE`.
    pub(crate) fn using(&self, catalog: &Catalog, database: &str) -> Result<Self> {
        let database =
            ddl::open_database(catalog, database).map_err(|error| error.ending(Ends::Scope))?;
        self.rights(catalog, &database.name)?;
        self.occupy(&database)?;
        Ok(Self { database: database.name.into(), ..self.clone() })
    }

    /// `EXECUTE AS USER`.
    pub(crate) fn as_user(&self, catalog: &Catalog, name: &str) -> Result<Self> {
        let user = self.impersonable(catalog, &self.database, name)?;
        let caller = self.with_user(catalog, &self.database, user)?;
        caller.rights(catalog, &self.database)?;
        Ok(caller)
    }

    /// `EXECUTE AS LOGIN`.
    pub(crate) fn as_login(&self, catalog: &Catalog, name: &str) -> Result<Self> {
        match (principal(catalog, SERVER, name)?, self.server_rights(catalog)?) {
            (Some(login), Some(rights))
                if !login.is_role() && rights.may_impersonate(login.id)? =>
            {
                Self { session: self.session, ..Self::of_login(&login, &self.database) }
                    .using(catalog, &self.database)
            }
            _ => Err(Error::new(
                15406,
                format!("The login '{name}' does not exist, or you may not impersonate it."),
            )),
        }
    }

    /// The user of that name, if the caller may run as it.
    pub(crate) fn impersonable(
        &self,
        catalog: &Catalog,
        database: &str,
        name: &str,
    ) -> Result<PrincipalId> {
        match principal(catalog, database, name)?.filter(|user| !user.is_role()) {
            Some(user) if self.rights(catalog, database)?.may_impersonate(user.id)? => Ok(user.id),
            _ => Err(Error::new(
                15517,
                format!("The user '{name}' does not exist, or you may not impersonate it."),
            )),
        }
    }

    fn with_user(&self, catalog: &Catalog, database: &str, user: PrincipalId) -> Result<Self> {
        let database = ddl::open_database(catalog, database)?;
        let found = principals(catalog, &database.name)?.into_iter().find(|found| found.id == user);
        let found = found.ok_or_else(|| self.shut_out(&database.name))?;
        let login = match found.kind {
            _ if user == PrincipalId::OWNER => Some(database.owner),
            PrincipalKind::User { login, .. } => login,
            _ => None,
        };
        let login = principals(catalog, SERVER)?.into_iter().find(|known| Some(known.id) == login);
        Ok(Self {
            identity: Identity::User { database: database.serial, user },
            login_name: login.unwrap_or(found).name.into(),
            database: database.name.into(),
            module: None,
            session: self.session,
        })
    }

    /// The caller of the body of a view, procedure or function.
    pub(crate) fn inside(&self, catalog: &Catalog, module: &Module) -> Result<Self> {
        let name = module.name.clone();
        let outer = match module.runs_as {
            Some(user) => self.with_user(catalog, &name.database, user)?,
            None => Self { database: name.database.as_str().into(), ..self.clone() },
        };
        let owner = owner_of(catalog, &name, &Target::Object(module.id))?;
        Ok(Self { module: Some(Arc::new(Inside { name, owner, author: module.author })), ..outer })
    }

    /// The caller of dynamic SQL, which no ownership chain reaches.
    pub(crate) fn dynamic(&self) -> Self {
        Self { module: None, ..self.clone() }
    }

    /// Requires a permission on an object and all its columns.
    pub(crate) fn check(
        &self,
        catalog: &Catalog,
        permission: Permission,
        name: &TableName,
    ) -> Result<()> {
        self.require(catalog, permission, name, Columns::All)
    }

    /// Requires a permission on these columns or, if there are none, on any one column.
    pub(crate) fn check_columns(
        &self,
        catalog: &Catalog,
        permission: Permission,
        name: &TableName,
        columns: &[&str],
    ) -> Result<()> {
        self.require(catalog, permission, name, Columns::These(columns))
    }

    fn require(
        &self,
        catalog: &Catalog,
        permission: Permission,
        name: &TableName,
        columns: Columns<'_>,
    ) -> Result<()> {
        self.check_database(catalog, &name.database, permission.writes())?;
        if self.is_administrator() {
            return Ok(());
        }
        let lacking = self.rights(catalog, &name.database)?.lacking(permission, name, columns)?;
        match lacking {
            None => Ok(()),
            Some(_) if self.is_chained(catalog, permission, name, columns)? => Ok(()),
            Some("") => {
                Err(Error::new(229, format!("You lack the {permission} permission on {name}."))
                    .with_state(5))
            }
            Some(column) => Err(Error::new(
                230,
                format!("You lack the {permission} permission on the column {column} of {name}."),
            )),
        }
    }

    /// Whether the running module lends its owner's access to an object of the same owner. A module
    /// that someone else wrote lends no more than its author has.
    fn is_chained(
        &self,
        catalog: &Catalog,
        permission: Permission,
        name: &TableName,
        columns: Columns<'_>,
    ) -> Result<bool> {
        let module = self.module.as_ref().filter(|module| {
            permission.is_chained() && same_name(&module.name.database, &name.database)
        });
        let (Some(module), Some(securable)) = (module, Securable::find(catalog, name)?) else {
            return Ok(false);
        };
        if owner_of(catalog, name, &securable.target)? != module.owner {
            return Ok(false);
        }
        let Some(author) = module.author else { return Ok(true) };
        match Rights::find(catalog, &name.database, |user| user.id == author)? {
            Some(rights) => Ok(rights.lacking(permission, name, columns)?.is_none()),
            None => Ok(false),
        }
    }

    /// Whether the caller has a permission on an object and all its columns, chains aside.
    pub(crate) fn has(
        &self,
        catalog: &Catalog,
        permission: Permission,
        name: &TableName,
    ) -> Result<bool> {
        Ok(self.rights(catalog, &name.database)?.lacking(permission, name, Columns::All)?.is_none())
    }

    pub(crate) fn has_on_schema(
        &self,
        catalog: &Catalog,
        permission: Permission,
        database: &str,
        schema: &str,
    ) -> Result<bool> {
        self.rights(catalog, database)?.on_schema(permission, schema)
    }

    pub(crate) fn has_on_database(
        &self,
        catalog: &Catalog,
        permission: Permission,
        database: &str,
    ) -> Result<bool> {
        Ok(self.rights(catalog, database)?.on_scope(permission)?
            || (permission == Permission::ViewDatabaseState
                && self.has_on_server(catalog, Permission::ViewServerState)?))
    }

    pub(crate) fn has_on_server(&self, catalog: &Catalog, permission: Permission) -> Result<bool> {
        self.server_rights(catalog)?.map_or(Ok(false), |rights| rights.on_scope(permission))
    }

    /// Whether the catalog views show an object: it takes any permission on it.
    pub(crate) fn can_see(&self, catalog: &Catalog, name: &TableName) -> Result<bool> {
        use Permission::{
            Alter, Delete, Execute, Insert, References, Select, Update, ViewDefinition,
        };
        if self.is_administrator() {
            return Ok(true);
        }
        let rights = self.rights(catalog, &name.database)?;
        for permission in
            [Select, ViewDefinition, Execute, Insert, Update, Delete, References, Alter]
        {
            if rights.lacking(permission, name, Columns::These(&[]))?.is_none() {
                return Ok(true);
            }
        }
        self.has_on_server(catalog, Permission::ViewAnyDefinition)
    }

    pub(crate) fn is_sysadmin(&self, catalog: &Catalog) -> Result<bool> {
        Ok(self.server_rights(catalog)?.is_some_and(|rights| rights.is_unlimited()))
    }

    /// Whether the caller is in `sysadmin`, or in the current database's `db_owner`.
    pub(crate) fn is_owner(&self, catalog: &Catalog) -> Result<bool> {
        self.is_in(catalog, &self.database, PrincipalId::DB_OWNER)
    }

    /// Whether the caller belongs to a role of the current database; `None` if there is no such role.
    pub(crate) fn is_member(&self, catalog: &Catalog, role: &str) -> Result<Option<bool>> {
        let role = principal(catalog, &self.database, role)?.filter(Principal::is_role);
        role.map(|role| self.is_in(catalog, &self.database, role.id)).transpose()
    }

    /// Whether the caller is, or is a member of, a principal of a database or of [`SERVER`].
    pub(crate) fn is_in(&self, catalog: &Catalog, scope: &str, id: PrincipalId) -> Result<bool> {
        match scope {
            SERVER => Ok(self.server_rights(catalog)?.is_some_and(|rights| rights.includes(id))),
            _ => Ok(self.rights(catalog, scope)?.includes(id)),
        }
    }

    fn is_administrator(&self) -> bool {
        self.identity == Identity::Login(PrincipalId::OWNER)
    }

    fn server_rights<'c>(&self, catalog: &'c Catalog) -> Result<Option<Rights<'c>>> {
        match self.login_id() {
            Some(PrincipalId::OWNER) => Ok(Some(Rights::unlimited(catalog, SERVER))),
            Some(id) => Rights::find(catalog, SERVER, |login| login.id == id),
            None => Ok(None),
        }
    }

    /// The caller's rights in a database, which it must be allowed into.
    fn rights<'c>(&self, catalog: &'c Catalog, name: &'c str) -> Result<Rights<'c>> {
        if self.is_sysadmin(catalog)? {
            return Ok(Rights::unlimited(catalog, name));
        }
        let database = ddl::database(catalog, name)?.ok_or_else(|| self.shut_out(name))?;
        let own = match self.identity {
            Identity::Login(login) if login == database.owner => {
                return Ok(Rights::unlimited(catalog, name));
            }
            Identity::Login(_) if self.server_rights(catalog)?.is_none() => {
                return Err(self.shut_out(name));
            }
            Identity::Login(id) => Rights::find(
                catalog,
                name,
                |user| matches!(user.kind, PrincipalKind::User { login, .. } if login == Some(id)),
            )?,
            Identity::User { database: serial, user } => {
                Rights::find(catalog, name, |found| serial == database.serial && found.id == user)?
            }
        };
        let guest = || Rights::find(catalog, name, |user| user.id == PrincipalId::GUEST);
        let rights =
            own.map_or_else(guest, |own| Ok(Some(own)))?.ok_or_else(|| self.shut_out(name))?;
        let connects = database.is_system() || rights.on_scope(Permission::Connect)?;
        let admitted = !database.is_restricted() || rights.includes(PrincipalId::DB_OWNER);
        if connects && admitted { Ok(rights) } else { Err(self.shut_out(name)) }
    }

    fn shut_out(&self, database: &str) -> Error {
        Error::new(
            916,
            format!("'{}' has no access to the database '{database}'.", self.login_name),
        )
        .ending(Ends::Scope)
    }
}
