//! A table: its definition, and what every write would otherwise have to work out from it.

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;

use super::key_codec::{KeyCodec, KeyPart};
use super::schema::Upgrade;
use super::{
    CheckDef, Column, ColumnId, Definition, ForeignKey, Index, IndexKind, ObjectId, Schema,
    TableName,
};
use crate::error::{Error, Result};
use crate::lsn::Stamp;
use crate::types::{RowLayout, RowView, SchemaVersion, Storage, Type, ValueError, fold_name};

/// A handle on a table, and one revision of its definition. Reads and writes use the definition
/// in their own catalog, so a handle stays good through renames and other changes.
#[derive(Clone, Debug)]
pub struct Table(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    definition: Definition,
    schemas: Vec<Arc<Schema>>,
    upgrades: Vec<OnceLock<Upgrade>>,
    /// By each column's name as it was typed, and by its folded form.
    positions: HashMap<Box<str>, usize>,
    row_keys: KeyCodec,
    /// One for each of the definition's indexes.
    index_keys: Vec<KeyCodec>,
    identity: Option<usize>,
    row_version: Option<usize>,
    has_rules: bool,
}

impl Table {
    /// `None` if the definition contradicts itself, which only damaged bytes can make it do.
    pub(super) fn new(definition: Definition) -> Option<Self> {
        let mut schemas = Vec::new();
        for (version, columns) in definition.history.iter().enumerate() {
            let sound = columns.iter().all(|column| {
                let fits = |cell: &Vec<u8>| {
                    [Storage::Variable, Storage::Fixed(cell.len())].contains(&column.ty.storage())
                };
                column.ty.validate().is_ok() && column.fill.as_ref().is_none_or(fits)
            });
            (sound && columns.is_sorted_by(|a, b| a.id < b.id)).then_some(())?;
            schemas.push(Arc::new(Schema::new(
                SchemaVersion(version.try_into().ok()?),
                columns.clone(),
            )));
        }
        let (newest, columns) = (schemas.last()?, &definition.columns);
        let stored = newest.columns().iter().map(|column| (column.id, column.ty));
        stored.eq(columns.iter().map(|column| (column.id, column.ty))).then_some(())?;
        definition
            .foreign_keys
            .iter()
            .flat_map(|key| &key.columns)
            .try_for_each(|&id| newest.position(id).map(drop))?;

        let codec = |index: &Index| {
            let part = |&id: &ColumnId| {
                let position = newest.position(id)?;
                Some(KeyPart {
                    position,
                    ty: columns[position].ty,
                    collation: columns[position].collation,
                })
            };
            let primary = index.kind == IndexKind::PrimaryKey;
            let space = if primary { definition.space } else { index.space };
            Some(KeyCodec {
                space,
                parts: index.columns.iter().map(part).collect::<Option<_>>()?,
                marks_nulls: !primary,
            })
        };
        let row_keys =
            match definition.indexes.iter().find(|index| index.kind == IndexKind::PrimaryKey) {
                Some(primary_key) => codec(primary_key)?,
                None => KeyCodec { space: definition.space, parts: Vec::new(), marks_nulls: false },
            };
        let spellings = |(position, column): (usize, &Column)| {
            [column.name.clone(), fold_name(&column.name)].map(|name| (name.into(), position))
        };
        Some(Self(Arc::new(Compiled {
            upgrades: schemas.iter().map(|_| OnceLock::new()).collect(),
            positions: columns.iter().enumerate().flat_map(spellings).collect(),
            row_keys,
            index_keys: definition.indexes.iter().map(codec).collect::<Option<_>>()?,
            identity: columns.iter().position(|column| column.identity.is_some()),
            row_version: columns.iter().position(|column| column.ty == Type::RowVersion),
            has_rules: columns.iter().any(|column| column.computed.is_some())
                || definition.checks.iter().any(|check| check.enforced),
            schemas,
            definition,
        })))
    }

    /// Its number.
    #[inline]
    pub fn id(&self) -> ObjectId {
        self.0.definition.id
    }

    /// Its name.
    pub fn name(&self) -> &TableName {
        &self.0.definition.name
    }

    /// A number that is new after each change to the definition.
    #[inline]
    pub fn revision(&self) -> u32 {
        self.0.definition.revision.get()
    }

    /// The commit that created it.
    pub fn created(&self) -> Stamp {
        self.0.definition.created
    }

    /// The commit that last changed its definition.
    pub fn modified(&self) -> Stamp {
        self.0.definition.modified
    }

    /// Its columns, in order.
    #[inline]
    pub fn columns(&self) -> &[Column] {
        &self.0.definition.columns
    }

    /// Where the column of this name is, in any letter case.
    #[inline]
    pub fn column_position(&self, name: &str) -> Option<usize> {
        self.0
            .positions
            .get(name)
            .or_else(|| self.0.positions.get(fold_name(name).as_str()))
            .copied()
    }

    /// Where its identity column is, if it has one.
    #[inline]
    pub fn identity_position(&self) -> Option<usize> {
        self.0.identity
    }

    /// The newest version of its column list.
    #[inline]
    pub fn schema(&self) -> &Arc<Schema> {
        &self.0.schemas[self.0.schemas.len() - 1]
    }

    /// Any version of its column list up to this revision's.
    #[inline]
    pub fn schema_at(&self, version: SchemaVersion) -> Option<&Arc<Schema>> {
        self.0.schemas.get(usize::from(version.0))
    }

    /// Its indexes, the primary key among them, oldest first.
    #[inline]
    pub fn indexes(&self) -> &[Index] {
        &self.0.definition.indexes
    }

    /// Its primary key, if it has one.
    pub fn primary_key(&self) -> Option<&Index> {
        self.indexes().iter().find(|index| index.kind == IndexKind::PrimaryKey)
    }

    /// The index of this name, in any letter case.
    pub fn index(&self, name: &str) -> Option<&Index> {
        self.0.definition.index_position(name).map(|position| &self.indexes()[position])
    }

    /// Its references to other tables, or to itself.
    #[inline]
    pub fn foreign_keys(&self) -> &[ForeignKey] {
        &self.0.definition.foreign_keys
    }

    /// Its CHECK constraints.
    pub fn checks(&self) -> &[CheckDef] {
        &self.0.definition.checks
    }

    #[inline]
    pub(crate) fn definition(&self) -> &Definition {
        &self.0.definition
    }

    /// The keys that the rows lie under. It has no parts if they lie under hidden ids.
    #[inline]
    pub(crate) fn row_keys(&self) -> &KeyCodec {
        &self.0.row_keys
    }

    /// Every index, with its keys.
    #[inline]
    pub(crate) fn keyed_indexes(&self) -> impl Iterator<Item = (&Index, &KeyCodec)> {
        self.indexes().iter().zip(&self.0.index_keys)
    }

    /// The indexes that have entries of their own: all but the primary key.
    #[inline]
    pub(crate) fn secondary_indexes(&self) -> impl Iterator<Item = (&Index, &KeyCodec)> {
        self.keyed_indexes().filter(|(index, _)| index.kind != IndexKind::PrimaryKey)
    }

    pub(crate) fn index_keys(&self, id: ObjectId) -> Result<&KeyCodec> {
        let found = self.keyed_indexes().find(|(index, _)| index.id == id);
        found
            .map(|(_, keys)| keys)
            .ok_or_else(|| self.definition().no_constraint(&format!("number {id}")))
    }

    #[inline]
    pub(crate) fn row_version_position(&self) -> Option<usize> {
        self.0.row_version
    }

    /// Whether each row written must pass through T-SQL: a computed column or an enforced CHECK.
    #[inline]
    pub(crate) fn has_rules(&self) -> bool {
        self.0.has_rules
    }

    #[inline]
    pub(crate) fn position_of(&self, column: &str) -> Result<usize> {
        self.column_position(column).ok_or_else(|| self.definition().no_column(column))
    }

    /// Opens a row that was built for this revision, or that [`append_current`](Self::append_current) gave.
    #[inline(always)]
    pub(crate) fn view<'a>(&'a self, row: &'a [u8]) -> RowView<'a> {
        self.schema().layout().reopen(row)
    }

    /// Appends a stored row to `out`, in the newest schema version.
    #[inline]
    pub(crate) fn append_current(&self, row: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let version = RowLayout::version_of(row).map_err(|error| self.bad_row(error))?;
        match self.0.schemas.get(usize::from(version.0)..) {
            Some(versions @ [then, _, ..]) => {
                let upgrade =
                    self.0.upgrades[usize::from(version.0)].get_or_init(|| Upgrade::new(versions));
                let upgraded = then
                    .layout()
                    .view(row)
                    .and_then(|row| upgrade.apply(row, self.schema().layout(), out));
                upgraded.map_err(|error| self.bad_row(error))
            }
            _ => (self.schema().layout().view(row))
                .map(|_| out.extend_from_slice(row))
                .map_err(|error| self.bad_row(error)),
        }
    }

    #[cold]
    pub(crate) fn bad_value(&self, position: usize, source: ValueError) -> Error {
        self.definition().bad_value(&self.columns()[position].name, source)
    }

    #[cold]
    fn bad_row(&self, source: ValueError) -> Error {
        self.definition().bad_value("*", source)
    }

    /// Some of a row's values, for an error message.
    #[cold]
    pub(crate) fn show(&self, row: RowView<'_>, columns: &[ColumnId]) -> String {
        let values = columns.iter().filter_map(|&id| row.value(self.schema().position(id)?).ok());
        values
            .map(|value| {
                format!("{:.100}", value.to_string().replace(char::is_control, "\u{FFFD}"))
            })
            .collect::<Vec<_>>()
            .join(", ")
    }
}
