//! Views, procedures and functions, which are stored as their text.

use rkyv::{Archive, Deserialize, Serialize};
use rowtide::types::DateTime;
use rowtide::{Catalog, TableName};

use super::binding::{self, Dependency};
use super::records::{self, record};
use super::{Ddl, Object, names, resolve_type};
use crate::security::{self, Permission, PrincipalId, Target};
use crate::syntax::ast::{self, DefineMode, ModuleBody, ModuleUser};
use crate::{Error, Result};

#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub(crate) struct Module {
    /// `OBJECT_ID`, which `ALTER` keeps.
    pub id: u32,
    pub name: TableName,
    pub kind: ModuleKind,
    /// The batch that defined it. The name in there is stale after a rename.
    pub text: String,
    /// The user of its `EXECUTE AS` clause, fixed when it was defined.
    pub runs_as: Option<PrincipalId>,
    /// Who last defined or moved it, unless that was an owner of the database.
    pub author: Option<PrincipalId>,
    /// What it reads, if it was defined `WITH SCHEMABINDING`.
    pub bound_to: Option<Vec<Dependency>>,
    pub created: DateTime,
    pub modified: DateTime,
}

record!(Module, "sql.module", |this| [&this.name.database, &this.name.schema, &this.name.table]);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub(crate) enum ModuleKind {
    View,
    Procedure,
    ScalarFunction,
    TableFunction,
}

/// The modules of a database, by schema and name.
pub(crate) fn modules(catalog: &Catalog, database: &str) -> Result<Vec<Module>> {
    records::list(catalog, &[database])
}

pub(super) fn define(ddl: &mut Ddl<'_>, mode: DefineMode, definition: &ast::Module) -> Result<()> {
    let (kind, permission) = match &definition.body {
        ModuleBody::View(..) => (ModuleKind::View, Permission::CreateView),
        ModuleBody::Procedure(_) => (ModuleKind::Procedure, Permission::CreateProcedure),
        ModuleBody::InlineFunction(_) => (ModuleKind::TableFunction, Permission::CreateFunction),
        ModuleBody::ScalarFunction(result, _) => {
            resolve_type(ddl.catalog(), ddl.caller, result)?;
            (ModuleKind::ScalarFunction, Permission::CreateFunction)
        }
    };
    for parameter in &definition.parameters {
        resolve_type(ddl.catalog(), ddl.caller, &parameter.ty)?;
    }
    let now = ddl.context.now;
    let (id, name, created) = match replaced(ddl, mode, &definition.name, kind)? {
        Some(old) => {
            binding::check_object(ddl, old.id, &old.name, 3729)?;
            (old.id, old.name, old.created)
        }
        None => {
            let name = names::place(ddl, &names::qualify(ddl, &definition.name)?, permission)?;
            names::check_free(ddl.catalog(), &name)?;
            (ddl.new_id()?, name, now)
        }
    };
    let bind = || binding::dependencies(ddl, definition, &name);
    let bound_to = definition.schema_bound.then(bind).transpose()?;
    let runs_as = runs_as(ddl, &definition.execute_as, &name, id)?;
    let (text, author) = (ddl.text.to_owned(), author(ddl)?);
    let module = Module { id, name, kind, text, runs_as, author, bound_to, created, modified: now };
    if module.bound_to.is_some() {
        // Unlike replacing a record, removing one conflicts with a concurrent change to a table.
        records::remove(ddl.tx, &module)?;
    }
    records::put(ddl.tx, &module)
}

/// The module that a definition takes the place of.
fn replaced(
    ddl: &Ddl<'_>,
    mode: DefineMode,
    name: &ast::ObjectName,
    kind: ModuleKind,
) -> Result<Option<Module>> {
    let existing = match mode {
        DefineMode::Create => None,
        DefineMode::Alter => names::find(ddl.catalog(), ddl.caller, name)?,
        DefineMode::CreateOrAlter => names::object(ddl.catalog(), &names::qualify(ddl, name)?)?,
    };
    match existing {
        None if mode == DefineMode::Alter => {
            Err(Error::new(208, format!("There is no object '{name}'.")))
        }
        None => Ok(None),
        Some(Object::Module(module)) if module.kind == kind => {
            ddl.writable(&module.name.database)?;
            if !ddl.caller.has(ddl.catalog(), Permission::Alter, &module.name)? {
                return Err(Error::new(
                    3701,
                    format!("You lack the permission to alter '{name}'."),
                )
                .with_severity(14));
            }
            Ok(Some(module))
        }
        Some(_) => {
            Err(Error::new(2010, format!("'{name}' is another kind of object; drop it first.")))
        }
    }
}

/// The user that the clause names, whom the author must be able to impersonate.
fn runs_as(
    ddl: &Ddl<'_>,
    clause: &ModuleUser,
    name: &TableName,
    id: u32,
) -> Result<Option<PrincipalId>> {
    let user = match clause {
        ModuleUser::Caller => return Ok(None),
        ModuleUser::Named(user) => user.clone(),
        ModuleUser::Owner => {
            let owner = security::owner_of(ddl.catalog(), name, &Target::Object(id))?;
            let principals = security::principals(ddl.catalog(), &name.database)?;
            principals
                .into_iter()
                .find(|user| user.id == owner)
                .map(|user| user.name)
                .unwrap_or_default()
        }
    };
    ddl.caller.impersonable(ddl.catalog(), &name.database, &user).map(Some)
}

/// The caller, as the [`Module::author`] of a module in the current database.
pub(super) fn author(ddl: &Ddl<'_>) -> Result<Option<PrincipalId>> {
    match ddl.caller.is_owner(ddl.catalog())? {
        true => Ok(None),
        false => ddl.caller.user_id(ddl.catalog(), ddl.caller.database()).map(Some),
    }
}
