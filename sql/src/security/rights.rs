//! What one principal may do in one scope.
//!
//! A permission is held by an owner, or else when something grants it and nothing denies it: on the
//! object, its schema or the scope; to the principal or any of its roles; as itself or as a
//! permission that includes it.

use rowtide::{Catalog, TableName};

use super::grant::{Securable, State};
use super::principal::{fixed_roles, with_roles};
use super::{Grant, Permission, Principal, PrincipalId, SERVER, Target, owner_of, principals};
use crate::Result;
use crate::ddl;

pub(super) struct Rights<'c> {
    catalog: &'c Catalog,
    scope: &'c str,
    /// The principal, then its roles.
    ids: Vec<PrincipalId>,
}

impl<'c> Rights<'c> {
    /// The rights of `sa` or `dbo`.
    pub(super) fn unlimited(catalog: &'c Catalog, scope: &'c str) -> Self {
        let role = if scope == SERVER { PrincipalId::SYSADMIN } else { PrincipalId::DB_OWNER };
        Self { catalog, scope, ids: vec![PrincipalId::OWNER, role, PrincipalId::public(scope)] }
    }

    /// The rights of the first principal of `scope` that `wanted` picks.
    pub(super) fn find(
        catalog: &'c Catalog,
        scope: &'c str,
        wanted: impl Fn(&Principal) -> bool,
    ) -> Result<Option<Self>> {
        let all = principals(catalog, scope)?;
        Ok(all.iter().find(|principal| wanted(principal)).map(|found| {
            let mut ids = with_roles(&all, found.id);
            ids.push(PrincipalId::public(scope));
            Self { catalog, scope, ids }
        }))
    }

    pub(super) fn principal(&self) -> PrincipalId {
        self.ids[0]
    }

    /// Whether the principal is `id`, or a member of it.
    pub(super) fn includes(&self, id: PrincipalId) -> bool {
        self.ids.contains(&id)
    }

    /// Whether nothing can be denied to the principal.
    pub(super) fn is_unlimited(&self) -> bool {
        self.principal() == PrincipalId::OWNER
            || (self.scope == SERVER && self.includes(PrincipalId::SYSADMIN))
    }

    pub(super) fn on_scope(&self, permission: Permission) -> Result<bool> {
        Ok(self.is_unlimited() || self.scope_state(permission)? == Some(State::Granted))
    }

    pub(super) fn may_impersonate(&self, other: PrincipalId) -> Result<bool> {
        if self.is_unlimited() || self.principal() == other {
            return Ok(true);
        }
        let own = self.state(&Target::Principal(other), &[Permission::Impersonate])?;
        Ok(own.max(self.scope_state(Permission::Control)?) == Some(State::Granted))
    }

    pub(super) fn on_schema(&self, permission: Permission, schema: &str) -> Result<bool> {
        Ok(self.owns_schema(schema)? || self.inherited(permission, schema)? == Some(State::Granted))
    }

    /// The first of `columns` for which `permission` is not held, or `Some("")` if it is missing on
    /// the object as a whole. Without columns, any one column will do.
    pub(super) fn lacking<'n>(
        &self,
        permission: Permission,
        name: &TableName,
        columns: Columns<'n>,
    ) -> Result<Option<&'n str>> {
        let Some(securable) = Securable::find(self.catalog, name)? else {
            return Ok((!self.on_schema(permission, &name.schema)?).then_some(""));
        };
        if self.owns_schema(&name.schema)?
            || self.includes(owner_of(self.catalog, name, &securable.target)?)
        {
            return Ok(None);
        }
        let is_public = securable.is_public && permission == Permission::Select;
        let inherited =
            self.inherited(permission, &name.schema)?.max(is_public.then_some(State::Granted));
        let grants = self.grants(&securable.target, &[permission, Permission::Control])?;
        let allows = |column: Option<&String>| {
            let of_column = || {
                grants.iter().filter(|grant| column.is_some() && grant.column.as_ref() == column)
            };
            let overridden = |whole: &Grant| {
                of_column()
                    .any(|own| own.grantee == whole.grantee && own.permission == whole.permission)
            };
            let of_whole =
                grants.iter().filter(|grant| grant.column.is_none() && !overridden(grant));
            of_column().chain(of_whole).map(|grant| grant.state).max().max(inherited)
                == Some(State::Granted)
        };
        let mut granted_columns = grants.iter().map(|grant| grant.column.as_ref());
        Ok(match columns {
            Columns::All => (!allows(None) || !granted_columns.all(allows)).then_some(""),
            _ if !allows(None) && !granted_columns.any(allows) => Some(""),
            Columns::These(names) => {
                names.iter().copied().find(|name| !allows(securable.column_key(name).as_ref()))
            }
        })
    }

    fn owns_schema(&self, schema: &str) -> Result<bool> {
        Ok(self.is_unlimited()
            || self.includes(ddl::schema_owner(self.catalog, self.scope, schema)?))
    }

    /// What the objects of a schema inherit from it and from the database.
    fn inherited(&self, permission: Permission, schema: &str) -> Result<Option<State>> {
        let own = self.state(&Target::schema(schema), &[permission, Permission::Control])?;
        let widest =
            if permission == Permission::Alter { Permission::AlterAnySchema } else { permission };
        Ok(own.max(self.scope_state(widest)?))
    }

    fn scope_state(&self, permission: Permission) -> Result<Option<State>> {
        let mut including = vec![permission, Permission::Control];
        including.extend(permission.alters_database().then_some(Permission::Alter));
        including.extend(match permission {
            Permission::CreateRole => Some(Permission::AlterAnyRole),
            Permission::CreateSchema => Some(Permission::AlterAnySchema),
            _ => None,
        });
        let touches =
            |listed: &[Permission]| listed.iter().any(|listed| including.contains(listed));
        let roles = fixed_roles(self.scope).iter().filter(|role| self.includes(role.id));
        let fixed = roles.map(|role| {
            touches(role.denies)
                .then_some(State::Denied)
                .or(touches(role.grants).then_some(State::Granted))
        });
        Ok(fixed.max().flatten().max(self.state(&Target::whole(self.scope), &including)?))
    }

    /// The strongest state of any of `permissions` on a target without columns.
    fn state(&self, target: &Target, permissions: &[Permission]) -> Result<Option<State>> {
        Ok(self.grants(target, permissions)?.iter().map(|grant| grant.state).max())
    }

    fn grants(&self, target: &Target, permissions: &[Permission]) -> Result<Vec<Grant>> {
        let mut grants = Grant::on(self.catalog, self.scope, target)?;
        grants.retain(|grant| {
            self.includes(grant.grantee) && permissions.contains(&grant.permission)
        });
        Ok(grants)
    }
}

/// The columns for which a permission is wanted.
#[derive(Clone, Copy)]
pub(super) enum Columns<'n> {
    All,
    These(&'n [&'n str]),
}
