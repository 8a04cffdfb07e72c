//! What is stored of permissions and owners, and how the things that they apply to are named.

use rkyv::{Archive, Deserialize, Serialize};
use rowtide::types::fold_name;
use rowtide::{Catalog, TableName, Transaction};

use super::{Permission, PrincipalId};
use crate::ddl::records::{self, record};
use crate::ddl::{self, Object};
use crate::{Result, cdc};

/// What a permission applies to, within its scope.
#[derive(Clone, Debug, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub(crate) enum Target {
    Server,
    Database,
    /// By its folded name.
    Schema(String),
    /// A table, a module or one of capture's objects, by its object id.
    Object(u32),
    /// A login or a user.
    Principal(PrincipalId),
}

impl Target {
    pub(crate) fn schema(name: &str) -> Self {
        Self::Schema(fold_name(name))
    }

    /// The whole of a scope.
    pub(super) fn whole(scope: &str) -> Self {
        if scope == super::SERVER { Self::Server } else { Self::Database }
    }

    pub(crate) fn key(&self) -> String {
        match self {
            Self::Server | Self::Database => String::new(),
            Self::Schema(name) => format!("schema {name}"),
            Self::Object(id) => format!("object {id}"),
            Self::Principal(id) => format!("principal {}", id.0),
        }
    }
}

/// A schema-scoped object, as permissions see it.
pub(super) struct Securable {
    pub target: Target,
    /// The object, unless it is one of the system's.
    pub object: Option<Object>,
    /// Whether everyone holds `SELECT` on it, unless that is denied.
    pub is_public: bool,
}

impl Securable {
    pub(super) fn find(catalog: &Catalog, name: &TableName) -> Result<Option<Self>> {
        let TableName { database, schema, table } = name;
        if let Some(own) = cdc::Object::find(catalog, database, schema, table)? {
            let (target, is_public) = (Target::Object(own.id()), own.is_public());
            return Ok(Some(Self { target, object: None, is_public }));
        }
        Ok(ddl::object(catalog, name)?.map(|object| Self {
            target: Target::Object(object.id()),
            object: Some(object),
            is_public: false,
        }))
    }

    /// How grants name a column: a table's by its id, so that they follow a rename. `None` if the
    /// table has no such column.
    pub(super) fn column_key(&self, column: &str) -> Option<String> {
        match &self.object {
            Some(Object::Table(table)) => {
                Some(table.columns().get(table.column_position(column)?)?.id.get().to_string())
            }
            _ => Some(fold_name(column)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Archive, Serialize, Deserialize)]
pub(crate) enum State {
    /// Only of a column: it is left out of the same principal's grant or denial on the whole object.
    Revoked,
    Granted,
    Denied,
}

#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub(crate) struct Grant {
    pub scope: String,
    pub target: Target,
    pub grantee: PrincipalId,
    pub permission: Permission,
    /// See [`Securable::column_key`].
    pub column: Option<String>,
    pub state: State,
}

record!(Grant, "sql.grant", |this| [
    &this.scope,
    &this.target.key(),
    &this.grantee.0.to_string(),
    this.permission.name(),
    this.column.as_deref().unwrap_or_default(),
]);

impl Grant {
    /// Every grant and denial on a target.
    pub(super) fn on(catalog: &Catalog, scope: &str, target: &Target) -> Result<Vec<Self>> {
        records::list(catalog, &[scope, &target.key()])
    }

    /// The grant by which a new login or user may connect.
    pub(super) fn connect(scope: &str, grantee: PrincipalId) -> Self {
        let target = Target::whole(scope);
        let permission =
            if target == Target::Server { Permission::ConnectSql } else { Permission::Connect };
        Self {
            scope: scope.to_owned(),
            target,
            grantee,
            permission,
            column: None,
            state: State::Granted,
        }
    }
}

/// The owner of an object that is not owned by its schema's owner.
#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub(crate) struct Ownership {
    pub database: String,
    pub target: Target,
    pub owner: PrincipalId,
}

record!(Ownership, "sql.owner", |this| [&this.database, &this.target.key()]);

/// The owner of the object `target`, whose name is `name`.
pub(crate) fn owner_of(
    catalog: &Catalog,
    name: &TableName,
    target: &Target,
) -> Result<PrincipalId> {
    match records::get::<Ownership>(catalog, &[&name.database, &target.key()])? {
        Some(own) => Ok(own.owner),
        None => ddl::schema_owner(catalog, &name.database, &name.schema),
    }
}

/// Removes the grants on a target.
pub(super) fn revoke_all(tx: &mut Transaction, scope: &str, target: &Target) -> Result<()> {
    Grant::on(tx.catalog(), scope, target)?.iter().try_for_each(|grant| records::remove(tx, grant))
}

/// Removes the grants on a target that is dropped or moved, and its own owner if it has one.
pub(crate) fn forget_target(tx: &mut Transaction, scope: &str, target: &Target) -> Result<()> {
    revoke_all(tx, scope, target)?;
    let ownership = records::get::<Ownership>(tx.catalog(), &[scope, &target.key()])?;
    ownership.iter().try_for_each(|ownership| records::remove(tx, ownership))
}
