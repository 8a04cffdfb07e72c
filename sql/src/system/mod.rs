//! The system's own objects: catalog views, metadata functions and the procedures that drivers call.
//! Those of change data capture are in [`crate::cdc`], and are found through here.
//!
//! Nothing is stored for them. Each is a declaration, answered from the catalog when it is asked,
//! and shows only what its caller may see.

mod builtin;
mod functions;
mod inquiry;
mod last_listing;
mod listing;
mod procedures;
mod rowset;
mod settings;
mod shape;
mod split;
mod type_facts;
mod views;

use std::sync::Arc;

use rowtide::types::Type;

pub(crate) use builtin::Builtin;
pub(crate) use inquiry::{Inquiry, Viewer};
pub(crate) use last_listing::LastListing;
pub(crate) use listing::derived_id;
pub(crate) use rowset::{RowSet, View, column_types, nested, result_column, rowset};
pub(crate) use settings::MAX_CAPTURED_BYTES;
pub(crate) use shape::ListedIndex;
pub(crate) use type_facts::TypeFacts;

use crate::ddl::records::same_name;
use crate::ddl::{self, DBO};
use crate::exec::{ContextFunction, Lookup, VirtualTable};
use crate::security::Caller;
use crate::session::SystemProcedure;
use crate::syntax::ast::ObjectName;
use crate::{Result, cdc};

pub(crate) const SYSNAME: Type = Type::NVarChar(128);
pub(crate) const SYS: &str = "sys";

/// The system's table, view or table function of that name, if there is one.
pub(crate) fn table(
    lookup: &Lookup<'_>,
    caller: &Caller,
    name: &ObjectName,
) -> Result<Option<Arc<dyn VirtualTable>>> {
    if name.is_bare() && same_name(&name.name, split::StringSplit::NAME) {
        return Ok(Some(Arc::new(split::StringSplit::new())));
    }
    let catalog = inquiry::catalog(lookup)?;
    let database = name.database.as_deref().unwrap_or(caller.database());
    let schema = name.schema.as_deref().unwrap_or(DBO);
    if let Some(object) = cdc::Object::find(catalog, database, schema, &name.name)? {
        return object.bind(catalog, Viewer::new(catalog, caller, database)?).map(Some);
    }
    if let Some(bind) = cdc::bind_view(schema, &name.name)
        && ddl::database(catalog, database)?.is_some()
    {
        return Ok(Some(bind(Viewer::new(catalog, caller, database)?)));
    }
    match views::all().find(|view| view.is_called(schema, &name.name)) {
        Some(view) if ddl::database(catalog, database)?.is_some() => {
            Ok(Some(view.rows.bind(Viewer::new(catalog, caller, database)?)))
        }
        _ => Ok(None),
    }
}

/// The metadata, security or CDC function of that name, bound to a number of arguments.
pub(crate) fn function(
    lookup: &Lookup<'_>,
    caller: &Caller,
    name: &ObjectName,
    arguments: usize,
) -> Result<Option<Arc<dyn ContextFunction>>> {
    let in_master =
        name.database.as_deref().is_some_and(|database| same_name(database, ddl::MASTER));
    let groups: &[&[Builtin]] = match name.schema.as_deref() {
        None => functions::GROUPS,
        Some(schema) if same_name(schema, SYS) => &[cdc::FUNCTIONS, functions::OF_MASTER],
        Some(schema) if same_name(schema, DBO) && in_master => &[functions::OF_MASTER],
        Some(_) => &[],
    };
    let mut known = groups.iter().copied().flatten();
    let Some(builtin) = known.find(|builtin| same_name(builtin.name, &name.name)) else {
        return Ok(None);
    };
    let database = name.database.as_deref().unwrap_or(caller.database());
    builtin.bind(Viewer::new(inquiry::catalog(lookup)?, caller, database)?, arguments).map(Some)
}

/// Whether a function of this name, without a schema, is one of the system's.
pub(crate) fn has_function(name: &str) -> bool {
    functions::GROUPS.iter().copied().flatten().any(|builtin| same_name(builtin.name, name))
}

/// The system's procedure of that name. Each answers to `sys`, to `dbo` and to no schema.
pub(crate) fn procedure(schema: Option<&str>, name: &str) -> Option<&'static SystemProcedure> {
    let is_system = schema.is_none_or(|schema| same_name(schema, SYS) || same_name(schema, DBO));
    all_procedures().find(|procedure| is_system && same_name(procedure.name, name))
}

fn all_procedures() -> impl Iterator<Item = &'static SystemProcedure> {
    cdc::PROCEDURES.iter().chain(procedures::GROUPS).copied().flatten()
}
