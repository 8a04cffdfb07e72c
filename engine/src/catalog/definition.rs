//! A table's definition as it is stored, and the rules that each addition to it must meet.

use std::ops::Deref;

use rkyv::{Archive, Deserialize, Serialize};

use super::{
    CheckDef, ColumnDef, ColumnId, DefinitionError, ForeignKeyDef, IndexDef, IndexKind, ObjectId,
    ReferentialAction, SchemaColumn, TableName,
};
use crate::error::{Error, Result};
use crate::limits::{self, MAX_COLUMNS, MAX_KEY_COLUMNS, MAX_NAME_CHARS};
use crate::lsn::Stamp;
use crate::types::{Collation, Kind, Type, ValueError, same_name};

/// A column of a table.
#[derive(Clone, Debug, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub struct Column {
    /// Its number, which outlasts renames and changes of type.
    pub id: ColumnId,
    pub(crate) def: ColumnDef,
}

impl Deref for Column {
    type Target = ColumnDef;

    #[inline]
    fn deref(&self) -> &ColumnDef {
        &self.def
    }
}

/// A table's primary key, or one of its other indexes. See [`IndexDef`].
#[derive(Clone, Debug, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub struct Index {
    /// Its number.
    pub id: ObjectId,
    /// Its name.
    pub name: String,
    /// Its columns, the most significant first.
    pub columns: Vec<ColumnId>,
    /// What it enforces.
    pub kind: IndexKind,
    /// Whether T-SQL calls it clustered.
    pub clustered: bool,
    /// Whether a reader of the log tells rows apart by it.
    pub identifies_rows: bool,
    /// Where its entries are; the primary key has none, as the rows themselves lie under it.
    pub(crate) space: ObjectId,
}

/// A table's reference to a unique index. See [`ForeignKeyDef`].
#[derive(Clone, Debug, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub struct ForeignKey {
    /// Its number.
    pub id: ObjectId,
    /// The constraint's name.
    pub name: String,
    /// The referring columns, in the order of the parent index's.
    pub columns: Vec<ColumnId>,
    /// The table referred to.
    pub parent: ObjectId,
    /// Its index.
    pub parent_index: ObjectId,
    /// That index's columns.
    pub parent_columns: Vec<ColumnId>,
    /// What deleting a parent row does.
    pub on_delete: ReferentialAction,
    /// What changing a parent row's key does.
    pub on_update: ReferentialAction,
    /// False after NOCHECK.
    pub enforced: bool,
}

impl ForeignKey {
    /// Whether a change to the parent can write to this key's table.
    pub(crate) fn acts(&self) -> bool {
        [self.on_delete, self.on_update] != [ReferentialAction::NoAction; 2]
    }
}

#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub(crate) struct Definition {
    pub(crate) id: ObjectId,
    pub(crate) name: TableName,
    /// New with each change, even one that is rolled back.
    pub(crate) revision: ObjectId,
    pub(crate) created: Stamp,
    pub(crate) modified: Stamp,
    /// Where the rows are, and the counter of their hidden ids if they have no key.
    pub(crate) space: ObjectId,
    pub(crate) identity_counter: ObjectId,
    pub(crate) columns: Vec<Column>,
    pub(super) last_column: ColumnId,
    /// Every schema version's columns; the last describes `columns`.
    pub(crate) history: Vec<Vec<SchemaColumn>>,
    pub(crate) indexes: Vec<Index>,
    pub(crate) foreign_keys: Vec<ForeignKey>,
    pub(crate) checks: Vec<CheckDef>,
    /// The tables that have a foreign key to this one.
    pub(crate) referenced_by: Vec<ObjectId>,
}

impl Definition {
    /// A table with no columns, whose first space and counter take numbers of their own.
    pub(crate) fn new(
        name: TableName,
        id: ObjectId,
        space: ObjectId,
        identity_counter: ObjectId,
    ) -> Self {
        let (columns, history, indexes, foreign_keys, checks, referenced_by) = Default::default();
        Self {
            id,
            name,
            revision: id,
            created: Stamp::PENDING,
            modified: Stamp::PENDING,
            space,
            identity_counter,
            columns,
            last_column: ColumnId::new(0),
            history,
            indexes,
            foreign_keys,
            checks,
            referenced_by,
        }
    }

    pub(crate) fn refuse(&self, problem: DefinitionError) -> Error {
        Error::Definition { table: self.name.to_string(), problem: Box::new(problem) }
    }

    #[cold]
    pub(crate) fn bad_value(&self, column: &str, source: ValueError) -> Error {
        Error::Value {
            table: self.name.to_string(),
            column: column.to_owned(),
            source: Box::new(source),
        }
    }

    #[cold]
    pub(crate) fn no_column(&self, column: &str) -> Error {
        Error::NoSuchColumn { table: self.name.to_string(), column: column.to_owned() }
    }

    pub(crate) fn no_constraint(&self, name: &str) -> Error {
        Error::NoSuchConstraint { table: self.name.to_string(), name: name.to_owned() }
    }

    pub(crate) fn spaces(&self) -> impl Iterator<Item = ObjectId> {
        self.indexes.iter().map(|index| index.space).chain([self.space])
    }

    pub(crate) fn position(&self, column: &str) -> Result<usize> {
        self.columns
            .iter()
            .position(|other| same_name(&other.name, column))
            .ok_or_else(|| self.no_column(column))
    }

    pub(crate) fn index_position(&self, name: &str) -> Option<usize> {
        self.indexes.iter().position(|index| same_name(&index.name, name))
    }

    pub(crate) fn foreign_key_position(&self, name: &str) -> Option<usize> {
        self.foreign_keys.iter().position(|key| same_name(&key.name, name))
    }

    pub(crate) fn check_position(&self, name: &str) -> Option<usize> {
        self.checks.iter().position(|check| same_name(&check.name, name))
    }

    /// The position of the column whose default has this name.
    pub(crate) fn default_position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| {
            column.default.as_ref().is_some_and(|default| same_name(&default.name, name))
        })
    }

    /// The name of an index, foreign key, CHECK or default, to change it.
    pub(crate) fn constraint_name(&mut self, name: &str) -> Option<&mut String> {
        let defaults = self
            .columns
            .iter_mut()
            .filter_map(|column| Some(&mut column.def.default.as_mut()?.name));
        (self.indexes.iter_mut().map(|index| &mut index.name))
            .chain(self.foreign_keys.iter_mut().map(|key| &mut key.name))
            .chain(self.checks.iter_mut().map(|check| &mut check.name))
            .chain(defaults)
            .find(|other| same_name(other, name))
    }

    pub(crate) fn check_name(&self, name: &str) -> Result<()> {
        if name.trim().is_empty() {
            return Err(self.refuse(DefinitionError::EmptyName));
        }
        limits::check(name.chars().count(), MAX_NAME_CHARS, || {
            format!("characters in the name {name:.40}...")
        })
    }

    pub(crate) fn check_new_constraint(&mut self, name: &str) -> Result<()> {
        if self.constraint_name(name).is_some() {
            return Err(self.refuse(DefinitionError::NameTaken { name: name.to_owned() }));
        }
        self.check_name(name)
    }

    /// Makes the columns as they now are the newest schema version, if their ids or types changed.
    /// `fill` is for a column that is new.
    pub(crate) fn record_schema(&mut self, fill: Option<Vec<u8>>) -> Result<()> {
        if self.columns.is_empty() {
            return Err(self.refuse(DefinitionError::NoColumns));
        }
        let mut columns: Vec<_> = self
            .columns
            .iter()
            .map(|column| SchemaColumn { id: column.id, ty: column.ty, fill: None })
            .collect();
        let shape = |column: &SchemaColumn| (column.id, column.ty);
        if self
            .history
            .last()
            .is_some_and(|newest| newest.iter().map(shape).eq(columns.iter().map(shape)))
        {
            return Ok(());
        }
        limits::check(self.history.len(), u16::MAX.into(), || {
            format!("changes to the columns of {}", self.name)
        })?;
        columns[self.columns.len() - 1].fill = fill;
        self.history.push(columns);
        Ok(())
    }

    pub(crate) fn add_column(&mut self, mut def: ColumnDef) -> Result<()> {
        limits::check(self.columns.len() + 1, MAX_COLUMNS, || format!("columns of {}", self.name))?;
        self.check_name(&def.name)?;
        def.ty.validate().map_err(|error| self.bad_value(&def.name, error))?;
        if let Some(default) = &def.default {
            self.check_new_constraint(&default.name)?;
        }
        let column = def.name.clone();
        if self.columns.iter().any(|other| same_name(&other.name, &column)) {
            return Err(self.refuse(DefinitionError::ColumnExists { column }));
        }
        if def.ty == Type::RowVersion
            && self.columns.iter().any(|other| other.ty == Type::RowVersion)
        {
            return Err(self.refuse(DefinitionError::SecondRowVersion { column }));
        }
        if let Some(identity) = def.identity {
            if self.columns.iter().any(|other| other.identity.is_some()) {
                return Err(self.refuse(DefinitionError::SecondIdentity { column }));
            }
            if !counts(def.ty)
                || identity.step == 0
                || def.default.is_some()
                || def.computed.is_some()
            {
                return Err(self.refuse(DefinitionError::BadIdentity { column }));
            }
            def.nullable = false;
        }
        self.last_column = ColumnId::new(self.last_column.get().saturating_add(1));
        self.columns.push(Column { id: self.last_column, def });
        Ok(())
    }

    /// Adds an index whose entries will lie in `space`.
    pub(crate) fn add_index(
        &mut self,
        def: &IndexDef,
        id: ObjectId,
        space: ObjectId,
    ) -> Result<()> {
        self.check_new_constraint(&def.name)?;
        let primary = def.kind == IndexKind::PrimaryKey;
        if primary && self.indexes.iter().any(|index| index.kind == IndexKind::PrimaryKey) {
            return Err(self.refuse(DefinitionError::SecondPrimaryKey));
        }
        let columns = self.key_columns(&def.name, &def.columns)?;
        for column in &columns {
            if matches!(column.ty, Type::LegacyText | Type::LegacyNText | Type::Image | Type::Xml) {
                return Err(self.refuse(DefinitionError::UnindexableType {
                    column: column.name.clone(),
                    ty: column.ty,
                }));
            }
            if primary && column.nullable {
                return Err(
                    self.refuse(DefinitionError::NullableKey { column: column.name.clone() })
                );
            }
        }
        let columns = columns.iter().map(|column| column.id).collect();
        let (name, kind, clustered) = (def.name.clone(), def.kind, def.clustered);
        self.indexes.push(Index {
            id,
            name,
            columns,
            kind,
            clustered,
            identifies_rows: false,
            space,
        });
        Ok(())
    }

    /// Finds the columns and the index that a foreign key of this table means.
    pub(crate) fn resolve_foreign_key(
        &self,
        def: &ForeignKeyDef,
        parent: &Self,
        id: ObjectId,
    ) -> Result<ForeignKey> {
        let constraint = def.name.clone();
        let children = self.key_columns(&def.name, &def.columns)?;
        let primary_key = parent.indexes.iter().find(|index| index.kind == IndexKind::PrimaryKey);
        let parents: Vec<_> = if def.parent_columns.is_empty() {
            primary_key
                .iter()
                .flat_map(|key| &key.columns)
                .filter_map(|&id| parent.column(id))
                .collect()
        } else {
            parent.key_columns(&def.name, &def.parent_columns)?
        };
        let place = |id: &ColumnId| parents.iter().position(|column| column.id == *id);
        let index = (primary_key.into_iter().chain(&parent.indexes))
            .filter(|index| {
                index.kind.is_unique()
                    && [parents.len(), index.columns.len()] == [children.len(); 2]
            })
            .find(|index| index.columns.iter().all(|id| place(id).is_some()));
        let Some(index) = index else {
            return Err(self.refuse(DefinitionError::NoParentKey {
                constraint,
                parent: parent.name.to_string(),
            }));
        };
        for (child, referred) in children.iter().zip(&parents) {
            let column = child.name.clone();
            if !share_keys((child.ty, child.collation), (referred.ty, referred.collation)) {
                return Err(self.refuse(DefinitionError::ParentTypeDiffers {
                    constraint,
                    column,
                    parent_column: referred.name.clone(),
                }));
            }
            if !child.nullable
                && [def.on_delete, def.on_update].contains(&ReferentialAction::SetNull)
            {
                return Err(self.refuse(DefinitionError::CannotSetNull { constraint, column }));
            }
        }
        Ok(ForeignKey {
            id,
            name: constraint,
            columns: index
                .columns
                .iter()
                .filter_map(place)
                .map(|place| children[place].id)
                .collect(),
            parent: parent.id,
            parent_index: index.id,
            parent_columns: index.columns.clone(),
            on_delete: def.on_delete,
            on_update: def.on_update,
            enforced: def.enforced,
        })
    }

    /// The name of an index or foreign key that has this column.
    pub(crate) fn key_using(&self, column: ColumnId) -> Option<&String> {
        let indexes = self.indexes.iter().map(|index| (&index.name, &index.columns));
        let foreign_keys = self.foreign_keys.iter().map(|key| (&key.name, &key.columns));
        indexes
            .chain(foreign_keys)
            .find(|(_, columns)| columns.contains(&column))
            .map(|(name, _)| name)
    }

    /// Changes a column. One that is part of a key may only change in ways that keep its keys.
    pub(crate) fn alter_column(
        &mut self,
        position: usize,
        ty: Type,
        nullable: bool,
        collation: Collation,
    ) -> Result<()> {
        let old = &self.columns[position];
        let column = old.name.clone();
        ty.validate().map_err(|error| self.bad_value(&column, error))?;
        let breaks_identity = old.identity.is_some() && (nullable || !counts(ty));
        if breaks_identity
            || old.computed.is_some()
            || (old.ty == Type::RowVersion) != (ty == Type::RowVersion)
        {
            return Err(self.refuse(DefinitionError::GeneratedColumn { column }));
        }
        let keeps_keys = share_keys((old.ty, old.collation), (ty, collation))
            && (old.ty == ty || !ty.is_padded());
        if let Some(user) = self.key_using(old.id).filter(|_| !keeps_keys) {
            return Err(self.refuse(DefinitionError::ColumnInUse { column, user: user.clone() }));
        }
        if nullable
            && self
                .indexes
                .iter()
                .any(|index| index.kind == IndexKind::PrimaryKey && index.columns.contains(&old.id))
        {
            return Err(self.refuse(DefinitionError::NullableKey { column }));
        }
        let def = &mut self.columns[position].def;
        def.alias_type.take_if(|_| def.ty != ty);
        (def.ty, def.nullable, def.collation) = (ty, nullable, collation);
        self.record_schema(None)
    }

    fn column(&self, id: ColumnId) -> Option<&Column> {
        self.columns.iter().find(|column| column.id == id)
    }

    fn key_columns(&self, key: &str, names: &[String]) -> Result<Vec<&Column>> {
        if names.is_empty() {
            return Err(self.refuse(DefinitionError::EmptyKey { name: key.to_owned() }));
        }
        limits::check(names.len(), MAX_KEY_COLUMNS, || {
            format!("columns of {key} on {}", self.name)
        })?;
        let mut columns: Vec<&Column> = Vec::new();
        for name in names {
            let column = &self.columns[self.position(name)?];
            if columns.iter().any(|earlier| earlier.id == column.id) {
                return Err(Error::RepeatedColumn {
                    table: self.name.to_string(),
                    column: name.clone(),
                });
            }
            columns.push(column);
        }
        Ok(columns)
    }
}

/// Whether an identity column can have this type.
fn counts(ty: Type) -> bool {
    matches!(
        ty,
        Type::TinyInt | Type::SmallInt | Type::Int | Type::BigInt | Type::Decimal { scale: 0, .. }
    )
}

/// Whether equal values of the two kinds of column have equal keys.
fn share_keys(
    (left, left_collation): (Type, Collation),
    (right, right_collation): (Type, Collation),
) -> bool {
    match (left, right) {
        (Type::Decimal { scale: left, .. }, Type::Decimal { scale: right, .. }) => left == right,
        _ if left.kind() == Kind::Text => {
            right.kind() == Kind::Text && left_collation == right_collation
        }
        (Type::VarBinary(_) | Type::Bytes, Type::VarBinary(_) | Type::Bytes) => true,
        _ => left == right,
    }
}
