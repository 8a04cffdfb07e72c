//! The tables and table functions that enabling capture brings into a database.
//!
//! None is stored: each exists while the catalog has the instance, database or job behind it.

use std::sync::Arc;

use rowtide::cdc::{self, Instance};
use rowtide::types::fold_name;
use rowtide::{Catalog, TableName};

use super::changes::{self, Shape};
use super::metadata::{self, JOBS};
use super::{SCHEMA, access, commits};
use crate::ddl::records::same_name;
use crate::exec::{ResultColumn, VirtualTable};
use crate::security::{Caller, Permission};
use crate::system::{Inquiry, ListedIndex, View, Viewer, derived_id};
use crate::{Error, Result};

const TIME_MAPPING: &str = "lsn_time_mapping";

pub(crate) enum Object {
    /// A change table, or one of the two query functions.
    Changes(Shape, Arc<Instance>),
    TimeMapping,
    /// One of the other tables, with its slot among them.
    Metadata(usize, &'static View),
}

impl Object {
    pub(crate) fn find(
        catalog: &Catalog,
        database: &str,
        schema: &str,
        name: &str,
    ) -> Result<Option<Self>> {
        let is_it = |object: &Self| {
            let (own_schema, own_name) = object.name_parts();
            same_name(&own_name, name) && same_name(own_schema, schema)
        };
        if let Some(table) = Self::shared().find(is_it) {
            return Ok(table.exists(catalog, database)?.then_some(table));
        }
        if !same_name(schema, SCHEMA) {
            return Ok(None);
        }
        let folded = fold_name(name);
        for shape in Shape::ALL {
            let (prefix, suffix) = shape.affixes();
            let inner = folded.strip_prefix(&fold_name(prefix));
            if let Some(inner) = inner.and_then(|rest| rest.strip_suffix(&fold_name(suffix)))
                && let Some(instance) = Instance::find(catalog, database, inner)?
                && shape.is_offered_by(&instance)
            {
                return Ok(Some(Self::Changes(shape, Arc::new(instance))));
            }
        }
        Ok(None)
    }

    /// All those of a database.
    pub(crate) fn all(catalog: &Catalog, database: &str) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for table in Self::shared() {
            all.extend(table.exists(catalog, database)?.then_some(table));
        }
        all.extend(
            Instance::in_database(catalog, database)?.into_iter().flat_map(Self::of_instance),
        );
        Ok(all)
    }

    pub(super) fn of_instance(instance: Instance) -> impl Iterator<Item = Self> {
        let instance = Arc::new(instance);
        let offered: Vec<_> =
            Shape::ALL.into_iter().filter(|shape| shape.is_offered_by(&instance)).collect();
        offered.into_iter().map(move |shape| Self::Changes(shape, Arc::clone(&instance)))
    }

    /// The tables that belong to no one instance.
    fn shared() -> impl Iterator<Item = Self> {
        let metadata = (1..).zip(metadata::TABLES).map(|(slot, table)| Self::Metadata(slot, table));
        metadata.chain([Self::TimeMapping])
    }

    fn exists(&self, catalog: &Catalog, database: &str) -> Result<bool> {
        match self {
            Self::Metadata(_, table) if table.name == JOBS => {
                Ok(same_name(database, "msdb") && metadata::has_job_table(catalog)?)
            }
            // A user's table of the same name, made earlier, stays in sight.
            _ => {
                Ok(cdc::is_enabled(catalog, database)
                    && catalog.table(&self.name(database)).is_none())
            }
        }
    }

    fn name_parts(&self) -> (&'static str, std::borrow::Cow<'static, str>) {
        match self {
            Self::Changes(shape, instance) => (SCHEMA, shape.name_for(instance).into()),
            Self::TimeMapping => (SCHEMA, TIME_MAPPING.into()),
            Self::Metadata(_, table) => (table.schema, table.name.into()),
        }
    }

    pub(crate) fn name(&self, database: &str) -> TableName {
        let (schema, name) = self.name_parts();
        TableName::new(database, schema, name)
    }

    pub(crate) fn id(&self) -> u32 {
        match self {
            Self::Changes(Shape::Table, instance) => instance.id().get(),
            Self::Changes(shape, instance) => derived_id(instance.id().get(), *shape as usize),
            Self::TimeMapping => derived_id(0, 0),
            Self::Metadata(slot, _) => derived_id(0, *slot),
        }
    }

    pub(crate) fn instance(&self) -> Option<&Instance> {
        if let Self::Changes(_, instance) = self { Some(instance) } else { None }
    }

    pub(crate) fn is_function(&self) -> bool {
        matches!(self, Self::Changes(Shape::All | Shape::Net, _))
    }

    /// Whether everyone holds `SELECT` on it unless that is denied. The functions check for a
    /// reader themselves.
    pub(crate) fn is_public(&self) -> bool {
        self.is_function() || matches!(self, Self::TimeMapping)
    }

    /// Whether the catalog views show it to a caller in its database. A query function's name and
    /// columns tell of its source, so only readers see it.
    pub(crate) fn is_visible(&self, catalog: &Catalog, caller: &Caller) -> Result<bool> {
        match self.instance().filter(|_| self.is_function()) {
            Some(instance) => access::is_reader(catalog, caller, instance),
            None => caller.can_see(catalog, &self.name(caller.database())),
        }
    }

    pub(crate) fn columns(&self) -> Vec<ResultColumn> {
        match self {
            Self::Changes(shape, instance) => shape.columns(instance),
            Self::TimeMapping => commits::columns(),
            Self::Metadata(_, table) => table.rows.result_columns(),
        }
    }

    pub(crate) fn indexes(&self) -> Vec<ListedIndex> {
        match self {
            Self::Changes(Shape::Table, instance) => changes::indexes(instance),
            _ => Vec::new(),
        }
    }

    pub(crate) fn count_rows(&self, q: &Inquiry<'_>) -> Result<usize> {
        match self {
            Self::Changes(_, instance) => changes::count_rows(q, instance),
            Self::TimeMapping => Ok(commits::index(q)?.range(..).count()),
            Self::Metadata(_, table) => table.rows.count(q),
        }
    }

    /// Makes it a table that a plan can scan, if the viewer may read it.
    pub(crate) fn bind(self, catalog: &Catalog, viewer: Viewer) -> Result<Arc<dyn VirtualTable>> {
        let (caller, name) = (&viewer.caller, self.name(viewer.caller.database()));
        match &self {
            // Each scan of a change table checks the columns that it reads.
            Self::Changes(Shape::Table, _) => {
                caller.check_columns(catalog, Permission::Select, &name, &[])
            }
            _ => caller.check(catalog, Permission::Select, &name),
        }?;
        Ok(match self {
            Self::Changes(Shape::All | Shape::Net, instance)
                if !access::is_reader(catalog, caller, &instance)? =>
            {
                let text = format!(
                    "You may not read {name}: that takes SELECT on every captured column, and \
                     membership of the gating role if the instance has one."
                );
                return Err(Error::new(229, text).with_state(5));
            }
            Self::Changes(shape, instance) => changes::bind(shape, instance, name, viewer),
            Self::TimeMapping => commits::bind(viewer),
            Self::Metadata(_, table) => table.rows.bind(viewer),
        })
    }
}
