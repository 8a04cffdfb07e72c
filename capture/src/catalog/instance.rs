//! A capture instance: its stored record, and its shape under one catalog.
//!
//! The record lists the columns as they stood when it was last written; the table has the last
//! word on those that still exist. The DDL guard rewrites the record before a column goes, so a
//! dropped column keeps its ordinal and its last type.

use rkyv::{Archive, Deserialize, Serialize};
use rowtide_engine::types::{
    Collation, SchemaVersion, Truncation, Type, Value, ValueError, cast, fold_name,
};
use rowtide_engine::{
    Catalog, Column, ColumnId, Entry, Index, Lsn, ObjectId, SchemaColumn, Stamp, Table,
    Transaction, env,
};

use super::{DatabaseRecord, LaneId, Retention, decode, filegroup, same_name, scoped_key};
use crate::error::{Error, Result};

const NAMESPACE: &str = "cdc.instance";
/// For each tracked table, the keys of its instances, oldest first.
const TRACKED: &str = "cdc.tracked";

/// One column of an instance's changes.
#[derive(Clone, Debug, PartialEq, Eq, Archive, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CapturedColumn {
    /// Its id in the source table.
    pub id: ColumnId,
    /// Its name.
    pub name: String,
    /// Its current type, to which older changes are converted.
    pub ty: Type,
    /// How its text compares.
    pub collation: Collation,
    /// Whether it is a computed column.
    pub computed: bool,
    /// Whether the table has lost it, so that it is NULL in later changes.
    pub dropped: bool,
}

impl From<&Column> for CapturedColumn {
    fn from(column: &Column) -> Self {
        let (name, computed) = (column.name.clone(), column.computed.is_some());
        Self {
            id: column.id,
            name,
            ty: column.ty,
            collation: column.collation,
            computed,
            dropped: false,
        }
    }
}

#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub(crate) struct InstanceRecord {
    pub(super) id: ObjectId,
    pub(super) lane: LaneId,
    pub(super) name: String,
    pub(super) database: String,
    pub(super) table: ObjectId,
    pub(super) columns: Vec<CapturedColumn>,
    pub(super) follows_columns: bool,
    pub(super) index: Option<ObjectId>,
    pub(super) supports_net_changes: bool,
    pub(super) role: Option<String>,
    pub(super) filegroup: Option<String>,
    /// The row operations that the enabling transaction made before it enabled, which are not captured.
    pub(super) operations_before: u32,
    pub(super) ddl_events: u32,
    pub(crate) retention: Retention,
    /// `None` until cleanup first raises it.
    pub(crate) low_water_mark: Option<Lsn>,
    pub(crate) removed_through: Option<Lsn>,
}

impl InstanceRecord {
    fn key(&self) -> String {
        scoped_key(&self.database, &self.name)
    }

    pub(crate) fn store(&self, tx: &mut Transaction) {
        tx.put_entry(NAMESPACE, &self.key(), env::archive(self));
    }

    pub(super) fn insert(&self, tx: &mut Transaction) -> Result<()> {
        let mut keys = tracked_keys(tx.catalog(), self.table)?;
        keys.push(self.key());
        self.store(tx);
        store_tracked_keys(tx, self.table, keys);
        Ok(())
    }

    pub(super) fn remove(&self, tx: &mut Transaction) -> Result<()> {
        let mut keys = tracked_keys(tx.catalog(), self.table)?;
        keys.retain(|key| *key != self.key());
        tx.remove_entry(NAMESPACE, &self.key());
        store_tracked_keys(tx, self.table, keys);
        Ok(())
    }
}

fn tracked_keys(catalog: &Catalog, table: ObjectId) -> Result<Vec<String>> {
    catalog.entry(TRACKED, &table.get().to_string()).map_or(Ok(Vec::new()), decode)
}

fn store_tracked_keys(tx: &mut Transaction, table: ObjectId, keys: Vec<String>) {
    if keys.is_empty() {
        tx.remove_entry(TRACKED, &table.get().to_string());
    } else {
        tx.put_entry(TRACKED, &table.get().to_string(), env::archive(&keys));
    }
}

/// Whether `table` has a capture instance.
pub fn is_tracked(catalog: &Catalog, table: ObjectId) -> bool {
    catalog.entry(TRACKED, &table.get().to_string()).is_some()
}

/// A capture instance, as one version of the catalog describes it.
#[derive(Clone, Debug)]
pub struct Instance {
    /// Its columns are brought up to date with `table`.
    pub(crate) record: InstanceRecord,
    table: Table,
    key: Vec<usize>,
    created: Stamp,
    modified: Lsn,
}

impl Instance {
    /// The instance called `name` in `database`.
    pub fn find(catalog: &Catalog, database: &str, name: &str) -> Result<Option<Self>> {
        catalog
            .entry(NAMESPACE, &scoped_key(database, name))
            .map(|entry| Self::load(catalog, entry))
            .transpose()
    }

    /// The instances of `table`, oldest first.
    pub fn of_table(catalog: &Catalog, table: ObjectId) -> Result<Vec<Self>> {
        let keys = tracked_keys(catalog, table)?;
        keys.iter()
            .filter_map(|key| catalog.entry(NAMESPACE, key))
            .map(|entry| Self::load(catalog, entry))
            .collect()
    }

    /// The instances of `database`, by name.
    pub fn in_database(catalog: &Catalog, database: &str) -> Result<Vec<Self>> {
        let prefix = scoped_key(database, "");
        let entries = catalog.entries(NAMESPACE).filter(|(key, _)| key.starts_with(&prefix));
        entries.map(|(_, entry)| Self::load(catalog, entry)).collect()
    }

    /// The instances of any database that `name` could mean, as `instance` or `database.instance`.
    pub fn named(catalog: &Catalog, name: &str) -> Result<Vec<Self>> {
        let (name, mut found) = (fold_name(name), Vec::new());
        for database in
            DatabaseRecord::all(catalog)?.iter().map(|database| fold_name(&database.name))
        {
            let own = name.strip_prefix(&database).and_then(|rest| rest.strip_prefix('.'));
            for name in [name.as_str()].into_iter().chain(own) {
                found.extend(Self::find(catalog, &database, name)?);
            }
        }
        Ok(found)
    }

    /// Every instance, by database and name.
    pub fn all(catalog: &Catalog) -> Result<Vec<Self>> {
        Self::entries(catalog).map(|(_, entry)| Self::load(catalog, entry)).collect()
    }

    pub(crate) fn require(catalog: &Catalog, database: &str, name: &str) -> Result<Self> {
        Self::find(catalog, database, name)?
            .ok_or_else(|| Error::NoSuchInstance { instance: name.to_owned() })
    }

    /// This very instance under another catalog.
    pub(crate) fn reload(&self, catalog: &Catalog) -> Result<Self> {
        let same = Self::find(catalog, self.database(), self.name())?
            .filter(|found| found.id() == self.id());
        same.ok_or_else(|| Error::NoSuchInstance { instance: self.name().to_owned() })
    }

    pub(crate) fn entries(catalog: &Catalog) -> impl Iterator<Item = (&str, &Entry)> {
        catalog.entries(NAMESPACE)
    }

    /// Whether loading `entry` under `catalog` would give this instance unchanged.
    pub(crate) fn is_current(&self, catalog: &Catalog, entry: &Entry) -> bool {
        entry.modified.lsn == self.modified
            && catalog
                .table_by_id(self.record.table)
                .is_some_and(|table| table.revision() == self.table.revision())
    }

    pub(crate) fn load(catalog: &Catalog, entry: &Entry) -> Result<Self> {
        let mut record: InstanceRecord = decode(entry)?;
        let missing =
            || Error::NoSuchTable { table: format!("for capture instance {}", record.name) };
        let table = catalog.table_by_id(record.table).ok_or_else(missing)?.clone();
        follow_table(&mut record, &table);
        let index = table
            .indexes()
            .iter()
            .find(|index| record.supports_net_changes && Some(index.id) == record.index);
        let key_columns = index.iter().flat_map(|index| &index.columns);
        let key = key_columns
            .filter_map(|&id| record.columns.iter().position(|column| column.id == id))
            .collect();
        Ok(Self { record, table, key, created: entry.created, modified: entry.modified.lsn })
    }

    /// Its id, which is never reused. In T-SQL it is the change table's `object_id`.
    pub fn id(&self) -> ObjectId {
        self.record.id
    }

    /// Its name, unique in its database.
    pub fn name(&self) -> &str {
        &self.record.name
    }

    /// The database that it belongs to.
    pub fn database(&self) -> &str {
        &self.record.database
    }

    /// The source table.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// The captured columns. A column's ordinal is its index plus one, and never changes.
    pub fn columns(&self) -> &[CapturedColumn] {
        &self.record.columns
    }

    /// Whether it takes up the table's new and renamed columns.
    pub fn follows_columns(&self) -> bool {
        self.record.follows_columns
    }

    /// The index that identifies rows, also when net changes are off.
    pub fn index(&self) -> Option<&Index> {
        self.table.indexes().iter().find(|index| Some(index.id) == self.record.index)
    }

    /// The key of net changes, as indexes into [`columns`](Self::columns); empty if they are off.
    pub fn key(&self) -> &[usize] {
        &self.key
    }

    /// Whether it offers net changes.
    pub fn supports_net_changes(&self) -> bool {
        self.record.supports_net_changes
    }

    /// The role that T-SQL readers must belong to.
    pub fn role(&self) -> Option<&str> {
        self.record.role.as_deref()
    }

    /// The filegroup that was named for it.
    pub fn filegroup(&self) -> Option<&str> {
        self.record.filegroup.as_deref()
    }

    /// How long its changes are kept.
    pub fn retention(&self) -> Retention {
        self.record.retention
    }

    /// The commit that enabled it; [`Stamp::PENDING`] inside that transaction.
    pub fn created(&self) -> Stamp {
        self.created
    }

    /// The low end of its validity interval: the enabling commit, until cleanup raises it.
    pub fn start_lsn(&self) -> Lsn {
        self.record.low_water_mark.unwrap_or(self.created.lsn)
    }

    /// The commit of the latest of its changes that cleanup has removed.
    pub fn removed_through(&self) -> Option<Lsn> {
        self.record.removed_through
    }

    /// The types that a column has had, from that in rows of `version` or its first after them.
    /// A value is converted through each in turn, as the table's rows were.
    pub fn types_since(&self, column: ColumnId, version: SchemaVersion) -> Vec<Type> {
        let mut types: Vec<_> = self.column_since(column, version).map(|then| then.ty).collect();
        types.dedup();
        types
    }

    /// A column's value in changes of `version`, which lacks it: what adding the column gave the
    /// table's rows, or NULL if it had been dropped.
    pub fn value_if_missing(
        &self,
        column: ColumnId,
        version: SchemaVersion,
    ) -> Result<Value<'_>, ValueError> {
        let fill =
            self.column_since(column, version).next().and_then(|added| added.fill.as_deref());
        fill.map_or(Ok(Value::Null), |cell| {
            convert_forward(cell, &self.types_since(column, version))
        })
    }

    fn column_since(
        &self,
        column: ColumnId,
        version: SchemaVersion,
    ) -> impl Iterator<Item = &SchemaColumn> {
        let schemas = (version.0..=u16::MAX)
            .map_while(|version| self.table.schema_at(SchemaVersion(version)));
        schemas.filter_map(move |schema| schema.columns().get(schema.position(column)?))
    }

    pub(crate) fn lane(&self) -> LaneId {
        self.record.lane
    }

    /// Whether the instance existed when this operation of this commit was made.
    #[inline]
    pub(crate) fn takes(&self, commit: Lsn, command_id: u32) -> bool {
        (commit, command_id) > (self.created.lsn, self.record.operations_before)
    }

    /// The filegroup that holds its segments, unless that is the default one.
    pub(crate) fn own_filegroup(&self) -> Option<&str> {
        self.filegroup().filter(|&name| name != filegroup::PRIMARY)
    }
}

/// The value of a cell of the first of `types`, converted to each of the others in turn.
pub fn convert_forward<'a>(cell: &'a [u8], types: &[Type]) -> Result<Value<'a>, ValueError> {
    let stored = types.first().map_or(Ok(Value::Null), |first| first.decode(cell))?;
    types
        .array_windows()
        .try_fold(stored, |value, &[from, to]| cast(value, from, to, Truncation::Refuse))
}

fn follow_table(record: &mut InstanceRecord, table: &Table) {
    let newest = record.columns.iter().map(|column| column.id).max();
    for captured in &mut record.columns {
        match table
            .schema()
            .position(captured.id)
            .and_then(|position| table.columns().get(position))
        {
            Some(column) => *captured = column.into(),
            None => captured.dropped = true,
        }
    }
    if !record.follows_columns {
        return;
    }
    record.columns.extend(
        table.columns().iter().filter(|column| Some(column.id) > newest).map(CapturedColumn::from),
    );
    // A live column gets the name that it shares with a dropped one.
    for dropped in record.columns.iter_mut().filter(|column| column.dropped) {
        while table.columns().iter().any(|column| same_name(&column.name, &dropped.name)) {
            dropped.name = format!("{}__dropped_{}", dropped.name, dropped.id.get());
        }
    }
}
