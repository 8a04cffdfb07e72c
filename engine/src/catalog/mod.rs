//! The catalog: table definitions, and the small named records of the layers above.
//!
//! A [`Catalog`] never changes. A transaction edits a copy, its commit logs the [`Edit`]s, and
//! recovery applies them again to the copy that the manifest holds.

mod definition;
mod key_codec;
mod name;
mod problem;
mod request;
mod schema;
mod table;

use std::ops::Bound;
use std::path::Path;
use std::sync::Arc;

use hashbrown::HashSet;
use rkyv::{Archive, Deserialize, Serialize};

pub(crate) use definition::Definition;
pub use definition::{Column, ForeignKey, Index};
pub(crate) use key_codec::{KeyCodec, Spelled};
pub use name::{ColumnId, ObjectId, TableName};
pub use problem::DefinitionError;
pub use request::{
    Alter, CheckDef, ColumnDef, DefaultDef, ExistingRows, ForeignKeyDef, Identity, IndexDef,
    IndexKind, ReferentialAction, TableDef,
};
pub use schema::{Schema, SchemaColumn};
pub use table::Table;

use crate::error::{Error, Result};
use crate::lsn::{Lsn, Stamp};

/// A map whose copies share what they have in common, so that an edit does not cost a whole copy.
type Map<K, V> = immutable_chunkmap::map::Map<K, V, 32>;

/// Every table and entry as of one commit.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    tables: Map<ObjectId, Table>,
    /// By [`TableName::folded`].
    names: Map<Arc<TableName>, ObjectId>,
    /// Each constraint's folded name in its table's schema, and its table.
    constraints: Map<(Arc<TableName>, ObjectId), ()>,
    entries: Map<Arc<str>, Map<Arc<str>, Arc<Entry>>>,
    version: Lsn,
    /// The last commit that did more than replace entries' values.
    structure_version: Lsn,
}

/// A record that a layer above the engine keeps in the catalog, and changes in transactions.
#[derive(Clone, Debug, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub struct Entry {
    value: Vec<u8>,
    /// The commit that first put it.
    pub created: Stamp,
    /// The commit that last put it.
    pub modified: Stamp,
}

impl Entry {
    /// What was put.
    pub fn value(&self) -> &[u8] {
        &self.value
    }
}

/// One change to the catalog.
#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub(crate) enum Edit {
    PutTable(Box<Definition>),
    DropTable(ObjectId),
    PutEntry { namespace: String, key: String, value: Vec<u8> },
    RemoveEntry { namespace: String, key: String },
}

impl Edit {
    /// Roughly its stored size, for the limit on a transaction's edits.
    pub(crate) fn approximate_bytes(&self) -> usize {
        match self {
            Self::PutTable(table) => {
                256 * table.columns.len() + 32 * table.history.iter().map(Vec::len).sum::<usize>()
            }
            Self::DropTable(_) => 0,
            Self::PutEntry { key, value, .. } => key.len() + value.len(),
            Self::RemoveEntry { key, .. } => key.len(),
        }
    }
}

/// The catalog as the manifest holds it.
#[derive(Debug, Archive, Serialize, Deserialize)]
pub(crate) struct StoredCatalog {
    tables: Vec<Definition>,
    entries: Vec<(String, String, Entry)>,
    version: Lsn,
}

impl Catalog {
    /// The table with this name, in any letter case.
    pub fn table(&self, name: &TableName) -> Option<&Table> {
        self.table_by_id(*self.names.get(&name.folded())?)
    }

    /// The table with this id.
    #[inline]
    pub fn table_by_id(&self, id: ObjectId) -> Option<&Table> {
        self.tables.get(&id)
    }

    /// Every table, oldest first.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.tables.into_iter().map(|(_, table)| table)
    }

    /// A table of that schema with a key, foreign key, CHECK or default of that name, in any letter case.
    pub fn table_with_constraint(&self, name: &TableName) -> Option<&Table> {
        let first = (Arc::new(name.folded()), ObjectId::new(0));
        let ((found, id), ()) = self.constraints.range(first.clone()..).next()?;
        self.table_by_id(*id).filter(|_| *found == first.0)
    }

    /// The foreign keys that refer to `parent`, each with its own table.
    pub fn references_to<'a>(
        &'a self,
        parent: &'a Table,
    ) -> impl Iterator<Item = (&'a Table, &'a ForeignKey)> {
        (parent.definition().referenced_by.iter().filter_map(|&id| self.table_by_id(id)))
            .flat_map(|child| child.foreign_keys().iter().map(move |key| (child, key)))
            .filter(|(_, key)| key.parent == parent.id())
    }

    /// The commit that last edited the catalog; [`Lsn::MAX`] in a transaction that has edited it.
    pub fn version(&self) -> Lsn {
        self.version
    }

    /// The entry with exactly this key.
    pub fn entry(&self, namespace: &str, key: &str) -> Option<&Entry> {
        self.entries.get(namespace)?.get(key).map(Arc::as_ref)
    }

    /// A namespace's entries, by key.
    pub fn entries<'a>(
        &'a self,
        namespace: &str,
    ) -> impl Iterator<Item = (&'a str, &'a Entry)> + use<'a> {
        self.entries.get(namespace).into_iter().flatten().map(|(key, entry)| (&**key, &**entry))
    }

    /// Those of a namespace's entries whose keys start with `prefix`, by key.
    pub fn entries_with_prefix<'a>(
        &'a self,
        namespace: &str,
        prefix: &'a str,
    ) -> impl Iterator<Item = (&'a str, &'a Entry)> + use<'a> {
        (self.entries.get(namespace).into_iter())
            .flat_map(move |keys| keys.range::<str, _>((Bound::Included(prefix), Bound::Unbounded)))
            .map(|(key, entry)| (&**key, &**entry))
            .take_while(move |(key, _)| key.starts_with(prefix))
    }

    /// Whether `edit` may abandon one of [`live_spaces`](Self::live_spaces).
    pub(crate) fn loses_a_space_by(&self, edit: &Edit) -> bool {
        match edit {
            Edit::PutTable(new) => self.table_by_id(new.id).is_some_and(|old| {
                old.definition().spaces().any(|space| new.spaces().all(|kept| kept != space))
            }),
            Edit::DropTable(_) => true,
            Edit::PutEntry { .. } | Edit::RemoveEntry { .. } => false,
        }
    }

    /// The spaces that hold rows or index entries. Any other space that has keys is dead for good.
    pub(crate) fn live_spaces(&self) -> HashSet<ObjectId> {
        self.tables().flat_map(|table| table.definition().spaces()).collect()
    }

    /// Applies an edit made by the commit `stamp`. `None` if a definition contradicts itself.
    pub(crate) fn apply(&mut self, edit: &Edit, stamp: Stamp) -> Option<()> {
        self.version = stamp.lsn;
        if self.is_structural(edit) {
            self.structure_version = stamp.lsn;
        }
        match edit {
            Edit::PutTable(definition) => {
                let created = self.remove_table(definition.id).map_or(stamp, |old| old.created());
                self.add_table(Definition { created, modified: stamp, ..(**definition).clone() })?;
            }
            Edit::DropTable(id) => drop(self.remove_table(*id)),
            Edit::PutEntry { namespace, key, value } => {
                let created = self.entry(namespace, key).map_or(stamp, |old| old.created);
                self.add_entry(
                    namespace,
                    key,
                    Entry { value: value.clone(), created, modified: stamp },
                );
            }
            Edit::RemoveEntry { namespace, key } => {
                drop(self.entries.get_mut_cow(&**namespace).map(|keys| keys.remove_cow(&**key)))
            }
        }
        Some(())
    }

    /// Whether `edits`, made on this catalog, still stand on `newer`. Replacing an entry's value
    /// depends on that entry alone; any other edit may depend on all that exists, and on its absence.
    pub(crate) fn edits_hold_on(&self, edits: &[Edit], newer: &Self) -> bool {
        edits.iter().all(|edit| {
            (!self.is_structural(edit) || self.structure_version == newer.structure_version)
                && match edit {
                    Edit::PutEntry { namespace, key, .. }
                    | Edit::RemoveEntry { namespace, key } => {
                        self.entry(namespace, key) == newer.entry(namespace, key)
                    }
                    Edit::PutTable(_) | Edit::DropTable(_) => true,
                }
        })
    }

    pub(crate) fn to_stored(&self) -> StoredCatalog {
        let entries = self.entries.into_iter().flat_map(|(namespace, keys)| {
            keys.into_iter().map(move |(key, entry)| {
                (namespace.to_string(), key.to_string(), Entry::clone(entry))
            })
        });
        let tables = self.tables().map(|table| table.definition().clone());
        StoredCatalog {
            tables: tables.collect(),
            entries: entries.collect(),
            version: self.version,
        }
    }

    pub(crate) fn from_stored(stored: StoredCatalog, path: &Path) -> Result<Self> {
        let mut catalog =
            Self { version: stored.version, structure_version: stored.version, ..Self::default() };
        for definition in stored.tables {
            catalog.add_table(definition).ok_or_else(|| Self::contradiction(path))?;
        }
        for (namespace, key, entry) in stored.entries {
            catalog.add_entry(&namespace, &key, entry);
        }
        Ok(catalog)
    }

    pub(crate) fn contradiction(path: &Path) -> Error {
        Error::corrupt(path, "a table's definition contradicts itself")
    }

    fn is_structural(&self, edit: &Edit) -> bool {
        !matches!(edit, Edit::PutEntry { namespace, key, .. } if self.entry(namespace, key).is_some())
    }

    fn add_table(&mut self, definition: Definition) -> Option<()> {
        let table = Table::new(definition)?;
        self.names.insert_cow(Arc::new(table.name().folded()), table.id());
        constraints_of(&table).for_each(|name| _ = self.constraints.insert_cow(name, ()));
        self.tables.insert_cow(table.id(), table);
        Some(())
    }

    fn remove_table(&mut self, id: ObjectId) -> Option<Table> {
        let table = self.tables.remove_cow(&id)?;
        self.names.remove_cow(&table.name().folded());
        constraints_of(&table).for_each(|name| _ = self.constraints.remove_cow(&name));
        Some(table)
    }

    fn add_entry(&mut self, namespace: &str, key: &str, entry: Entry) {
        self.entries.get_or_default_cow(namespace.into()).insert_cow(key.into(), Arc::new(entry));
    }
}

fn constraints_of(table: &Table) -> impl Iterator<Item = (Arc<TableName>, ObjectId)> {
    let keys = table
        .indexes()
        .iter()
        .filter(|index| matches!(index.kind, IndexKind::PrimaryKey | IndexKind::UniqueConstraint));
    let names = (keys.map(|key| &key.name))
        .chain(table.foreign_keys().iter().map(|key| &key.name))
        .chain(table.checks().iter().map(|check| &check.name))
        .chain(table.columns().iter().filter_map(|column| Some(&column.default.as_ref()?.name)));
    let TableName { database, schema, .. } = table.name();
    names.map(move |name| (Arc::new(TableName::new(database, schema, name).folded()), table.id()))
}
