//! One list of all that has an `object_id` in a database, cut to what the caller may see.
//!
//! Tables, keys and modules have ids in the catalog. What has none there takes one that is
//! [derived](derived_id) from its table's, and the system's own objects count down from -101.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rowtide::types::DateTime;
use rowtide::{Catalog, CheckDef, Column, ForeignKey, Index, IndexKind, Table, TableName};

use super::{Inquiry, SYS, View, all_procedures, views};
use crate::ddl::records::same_name;
use crate::ddl::{self, Module, ModuleKind, TEMPDB};
use crate::security::{Caller, Permission};
use crate::{Result, cdc};

const FIRST_SYSTEM_ID: i64 = -101;

/// An id for the `slot`th object that belongs to `owner`, above all that the catalog hands out.
pub(crate) fn derived_id(owner: u32, slot: usize) -> u32 {
    const SLOTS: u32 = 1 << 12;
    (1 << 30) + owner % (1 << 18) * SLOTS + slot as u32 % SLOTS
}

/// The id of a column's default.
pub(super) fn default_id(table: &Table, position: usize) -> u32 {
    derived_id(table.id().get(), position)
}

/// A type of object, as `sys.objects` and `sysobjects` name it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Kind {
    pub code: &'static str,
    pub description: &'static str,
    pub sysstat: u8,
}

impl Kind {
    const TABLE: Self = Self::new("U", "USER_TABLE", 3);
    const VIEW: Self = Self::new("V", "VIEW", 2);
    const PROCEDURE: Self = Self::new("P", "SQL_STORED_PROCEDURE", 4);
    const SCALAR_FUNCTION: Self = Self::new("FN", "SQL_SCALAR_FUNCTION", 0);
    const TABLE_FUNCTION: Self = Self::new("IF", "SQL_INLINE_TABLE_VALUED_FUNCTION", 0);
    const PRIMARY_KEY: Self = Self::new("PK", "PRIMARY_KEY_CONSTRAINT", 9);
    const UNIQUE: Self = Self::new("UQ", "UNIQUE_CONSTRAINT", 9);
    const FOREIGN_KEY: Self = Self::new("F", "FOREIGN_KEY_CONSTRAINT", 11);
    const CHECK: Self = Self::new("C", "CHECK_CONSTRAINT", 10);
    const DEFAULT: Self = Self::new("D", "DEFAULT_CONSTRAINT", 6);

    const fn new(code: &'static str, description: &'static str, sysstat: u8) -> Self {
        Self { code, description, sysstat }
    }

    fn of_module(kind: ModuleKind) -> Self {
        match kind {
            ModuleKind::View => Self::VIEW,
            ModuleKind::Procedure => Self::PROCEDURE,
            ModuleKind::ScalarFunction => Self::SCALAR_FUNCTION,
            ModuleKind::TableFunction => Self::TABLE_FUNCTION,
        }
    }
}

/// What an object is made from.
pub(super) enum Source {
    Table(Table),
    Module(Module),
    Capture(cdc::Object),
    Constraint(Table, Constraint),
    SystemView(&'static View),
    SystemRoutine,
}

pub(super) enum Constraint {
    Key(Index),
    Foreign(ForeignKey),
    Check(CheckDef),
    Default(Column),
}

/// A row of `sys.all_objects`.
pub(super) struct Listed {
    pub id: i64,
    pub name: TableName,
    pub kind: Kind,
    pub schema_id: u32,
    pub created: DateTime,
    pub modified: DateTime,
    pub source: Source,
}

impl Listed {
    fn new(id: impl Into<i64>, name: TableName, kind: Kind, source: Source) -> Self {
        let (created, modified) = (DateTime::UNIX_EPOCH, DateTime::UNIX_EPOCH);
        Self { id: id.into(), name, kind, schema_id: 0, created, modified, source }
    }

    fn dated(self, created: DateTime, modified: DateTime) -> Self {
        Self { created, modified, ..self }
    }

    pub(super) fn is_system(&self) -> bool {
        self.id < 0
    }

    /// `is_ms_shipped`: whether no user's statement defined it.
    pub(super) fn is_shipped(&self) -> bool {
        self.is_system() || matches!(self.source, Source::Capture(_))
    }

    pub(super) fn table(&self) -> Option<&Table> {
        if let Source::Table(table) = &self.source { Some(table) } else { None }
    }

    pub(super) fn module(&self) -> Option<&Module> {
        if let Source::Module(module) = &self.source { Some(module) } else { None }
    }

    /// The constraint that it is, with its table.
    pub(super) fn constraint(&self) -> Option<(&Table, &Constraint)> {
        if let Source::Constraint(table, rule) = &self.source { Some((table, rule)) } else { None }
    }

    /// The id of a constraint's table; 0 for any other object.
    pub(super) fn parent_id(&self) -> u32 {
        self.constraint().map_or(0, |(table, _)| table.id().get())
    }

    /// Source text of this object's, unless the caller may only use the object.
    pub(super) fn reveal<T>(&self, q: &Inquiry<'_>, text: Option<T>) -> Result<Option<T>> {
        let name = self.constraint().map_or(&self.name, |(table, _)| table.name());
        let has = |permission| q.caller.has(q.catalog, permission, name);
        let is_shown = text.is_some()
            && (name.table.starts_with('#')
                || has(Permission::ViewDefinition)?
                || has(Permission::Alter)?
                || q.caller.has_on_server(q.catalog, Permission::ViewAnyDefinition)?);
        Ok(text.filter(|_| is_shown))
    }
}

/// Objects of one database, by id.
#[derive(Default)]
pub(super) struct Listing(Vec<Arc<Listed>>);

impl Listing {
    /// It is empty if there is no such database, or if that is closed to the caller.
    pub(super) fn of_database(q: &Inquiry<'_>, database: &str) -> Result<Arc<Self>> {
        let Ok(caller) = q.caller.using(q.catalog, database) else { return Ok(Arc::default()) };
        let catalogs = [q.lookup.catalogs.store, temporaries(q, caller.database())];
        q.lookup.host.session().last_listing.get(&caller, catalogs, || Self::new(q, &caller))
    }

    fn new(q: &Inquiry<'_>, caller: &Caller) -> Result<Self> {
        let database = caller.database();
        let (stored, of_capture) =
            (ddl::objects(q.catalog, database)?, cdc::Object::all(q.catalog, database)?);
        Self::of(q, caller, system_objects(database, None).collect(), stored, of_capture)
    }

    /// The visible object of this name. It lists only what could be meant, as scripts ask before
    /// each thing that they create.
    pub(super) fn find(q: &Inquiry<'_>, name: &TableName) -> Result<Option<Arc<Listed>>> {
        let Ok(caller) = q.caller.using(q.catalog, &name.database) else { return Ok(None) };
        let (catalog, database) = (q.catalog, caller.database());
        let owner = || catalog.table_with_constraint(name).cloned().map(ddl::Object::Table);
        let stored = ddl::object(catalog, name)?.or_else(owner);
        let of_capture = cdc::Object::find(catalog, database, &name.schema, &name.table)?;
        let system = system_objects(database, Some(&name.table)).collect();
        let is_meant = |object: &Arc<Listed>| match object.source {
            Source::SystemView(view) => view.is_called(&name.schema, &name.table),
            _ => {
                same_name(&object.name.table, &name.table)
                    && same_name(&object.name.schema, &name.schema)
            }
        };
        Ok(Self::of(q, &caller, system, stored, of_capture)?.0.into_iter().find(is_meant))
    }

    /// Adds to `all` those of the other objects that `caller` may see, and the session's `#tables`.
    fn of(
        q: &Inquiry<'_>,
        caller: &Caller,
        mut all: Vec<Listed>,
        stored: impl IntoIterator<Item = ddl::Object>,
        of_capture: impl IntoIterator<Item = cdc::Object>,
    ) -> Result<Self> {
        let database = caller.database();
        for object in stored {
            match object {
                _ if !caller.can_see(q.catalog, object.name())? => {}
                ddl::Object::Table(table) => all.extend(with_constraints(q, &table)),
                ddl::Object::Module(module) => all.push(module_object(module)),
            }
        }
        for object in of_capture {
            if object.is_visible(q.catalog, caller)? {
                all.push(capture_object(q, database, object));
            }
        }
        for table in temporaries(q, database).iter().flat_map(|catalog| catalog.tables()) {
            all.extend(with_constraints(q, table));
        }
        let mut schema_ids = HashMap::new();
        for Listed { name, schema_id, .. } in &mut all {
            *schema_id = match schema_ids.entry(name.schema.as_str()) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => *new.insert(
                    ddl::schema(q.catalog, database, &name.schema)?.map_or(0, |own| own.id),
                ),
            };
        }
        all.sort_by_key(|object| object.id);
        Ok(Self(all.into_iter().map(Arc::new).collect()))
    }

    pub(super) fn objects(&self) -> &[Arc<Listed>] {
        &self.0
    }

    pub(super) fn by_id(&self, id: i64) -> Option<&Arc<Listed>> {
        self.0.get(self.0.binary_search_by_key(&id, |object| object.id).ok()?)
    }
}

/// The catalog of the session's `#tables`, if they are in `database`.
fn temporaries<'a>(q: &Inquiry<'a>, database: &str) -> Option<&'a Arc<Catalog>> {
    q.lookup.catalogs.temporary.filter(|_| same_name(database, TEMPDB))
}

/// All of them, or those of one name.
fn system_objects(database: &str, wanted: Option<&str>) -> impl Iterator<Item = Listed> {
    let routine = |name, kind| (SYS, name, kind, Source::SystemRoutine);
    let views =
        views::all().map(|view| (view.schema, view.name, Kind::VIEW, Source::SystemView(view)));
    let procedures = all_procedures().map(move |own| routine(own.name, Kind::PROCEDURE));
    let functions = cdc::FUNCTIONS.iter().map(move |own| routine(own.name, Kind::SCALAR_FUNCTION));
    let objects = views.chain(procedures).chain(functions).zip(0..);
    let objects = objects
        .filter(move |((_, name, ..), _)| wanted.is_none_or(|wanted| same_name(wanted, name)));
    objects.map(move |((schema, name, kind, source), place)| {
        Listed::new(FIRST_SYSTEM_ID - place, TableName::new(database, schema, name), kind, source)
    })
}

fn module_object(module: Module) -> Listed {
    let Module { id, kind, created, modified, .. } = module;
    Listed::new(id, module.name.clone(), Kind::of_module(kind), Source::Module(module))
        .dated(created, modified)
}

fn capture_object(q: &Inquiry<'_>, database: &str, object: cdc::Object) -> Listed {
    let kind = if object.is_function() { Kind::TABLE_FUNCTION } else { Kind::TABLE };
    let created = object.instance().map_or(DateTime::UNIX_EPOCH, |own| q.time_of(own.created()));
    Listed::new(object.id(), object.name(database), kind, Source::Capture(object))
        .dated(created, created)
}

fn with_constraints(q: &Inquiry<'_>, table: &Table) -> Vec<Listed> {
    let (id, own) = (table.id().get(), table.name());
    let mut all = vec![Listed::new(id, own.clone(), Kind::TABLE, Source::Table(table.clone()))];
    let mut add = |id: u32, name: &str, kind, constraint| {
        let name = TableName::new(&own.database, &own.schema, name);
        all.push(Listed::new(id, name, kind, Source::Constraint(table.clone(), constraint)));
    };
    for index in table.indexes() {
        let kind = match index.kind {
            IndexKind::PrimaryKey => Kind::PRIMARY_KEY,
            IndexKind::UniqueConstraint => Kind::UNIQUE,
            IndexKind::Unique | IndexKind::UniqueUnlessNull | IndexKind::Plain => continue,
        };
        add(index.id.get(), &index.name, kind, Constraint::Key(index.clone()));
    }
    for key in table.foreign_keys() {
        add(key.id.get(), &key.name, Kind::FOREIGN_KEY, Constraint::Foreign(key.clone()));
    }
    for (position, column) in table.columns().iter().enumerate() {
        if let Some(default) = &column.default {
            let id = default_id(table, position);
            add(id, &default.name, Kind::DEFAULT, Constraint::Default(column.clone()));
        }
    }
    for (slot, check) in (rowtide::limits::MAX_COLUMNS..).zip(table.checks()) {
        add(derived_id(id, slot), &check.name, Kind::CHECK, Constraint::Check(check.clone()));
    }
    let (created, modified) = (q.time_of(table.created()), q.time_of(table.modified()));
    all.into_iter().map(|object| object.dated(created, modified)).collect()
}
