//! What a caller asks for when it creates or alters a table. Everything is given by name.

use rkyv::{Archive, Deserialize, Serialize};

use super::TableName;
use crate::types::{Collation, Type, Value};

/// A table to create.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableDef {
    /// Its name.
    pub name: TableName,
    /// Its columns, in order.
    pub columns: Vec<ColumnDef>,
    /// Its primary key, if it has one, and its other indexes.
    pub indexes: Vec<IndexDef>,
    /// Its references to other tables, or to itself.
    pub foreign_keys: Vec<ForeignKeyDef>,
    /// Its CHECK constraints.
    pub checks: Vec<CheckDef>,
}

fn names(names: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    names.into_iter().map(Into::into).collect()
}

impl TableDef {
    /// A table that has no columns yet.
    pub fn new(name: impl Into<TableName>) -> Self {
        Self {
            name: name.into(),
            columns: Vec::new(),
            indexes: Vec::new(),
            foreign_keys: Vec::new(),
            checks: Vec::new(),
        }
    }

    /// Adds a column that allows NULL, unless it becomes part of the primary key.
    #[must_use]
    pub fn column(self, name: impl Into<String>, ty: Type) -> Self {
        self.with_column(ColumnDef::new(name, ty))
    }

    /// Adds a column that is described in full.
    #[must_use]
    pub fn with_column(mut self, column: ColumnDef) -> Self {
        self.columns.push(column);
        self
    }

    /// Makes these columns the primary key, named `PK_` and the table's name.
    #[must_use]
    pub fn primary_key(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let name: String =
            format!("PK_{}", self.name.table).chars().take(crate::limits::MAX_NAME_CHARS).collect();
        self.with_index(IndexDef::new(name, IndexKind::PrimaryKey, columns))
    }

    /// Adds a unique index, in which NULL counts as a value.
    #[must_use]
    pub fn unique(
        self,
        name: impl Into<String>,
        columns: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.with_index(IndexDef::new(name, IndexKind::Unique, columns))
    }

    /// Adds an index that allows repeated values.
    #[must_use]
    pub fn index(
        self,
        name: impl Into<String>,
        columns: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.with_index(IndexDef::new(name, IndexKind::Plain, columns))
    }

    /// Adds a foreign key.
    #[must_use]
    pub fn foreign_key(mut self, key: ForeignKeyDef) -> Self {
        self.foreign_keys.push(key);
        self
    }

    fn with_index(mut self, index: IndexDef) -> Self {
        self.indexes.push(index);
        self
    }
}

/// One column.
#[derive(Clone, Debug, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub struct ColumnDef {
    /// Its name, unique in the table whatever the letter case.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// Whether it allows NULL.
    pub nullable: bool,
    /// How keys compare its text.
    pub collation: Collation,
    /// Set if the store numbers the rows in it.
    pub identity: Option<Identity>,
    /// What an insert that leaves it out gives it.
    pub default: Option<DefaultDef>,
    /// The T-SQL expression that gives its value, which is stored.
    pub computed: Option<String>,
    /// The alias under which T-SQL declared its type.
    pub alias_type: Option<String>,
}

impl ColumnDef {
    /// A column that allows NULL, and whose text compares by bytes.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        let (identity, default, computed, alias_type) = Default::default();
        Self {
            name: name.into(),
            ty,
            nullable: true,
            collation: Collation::Binary,
            identity,
            default,
            computed,
            alias_type,
        }
    }

    /// Forbids NULL.
    #[must_use]
    pub fn not_null(self) -> Self {
        Self { nullable: false, ..self }
    }

    /// Sets how keys compare its text.
    #[must_use]
    pub fn collation(self, collation: Collation) -> Self {
        Self { collation, ..self }
    }

    /// Has the store number the rows in it.
    #[must_use]
    pub fn identity(self, seed: i64, step: i64) -> Self {
        Self { identity: Some(Identity { seed, step }), nullable: false, ..self }
    }
}

/// How an identity column counts. A number that a transaction took and did not keep may be skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub struct Identity {
    /// The first number.
    pub seed: i64,
    /// What is added for each next one; not zero.
    pub step: i64,
}

/// A column's default.
#[derive(Clone, Debug, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub struct DefaultDef {
    /// The constraint's name.
    pub name: String,
    /// A T-SQL expression.
    pub sql: String,
}

/// A CHECK constraint.
#[derive(Clone, Debug, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub struct CheckDef {
    /// The constraint's name.
    pub name: String,
    /// A T-SQL condition on one row.
    pub sql: String,
    /// False after NOCHECK.
    pub enforced: bool,
}

/// A key or an index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IndexDef {
    /// Its name, unique among the table's indexes and constraints.
    pub name: String,
    /// Its columns, the most significant first.
    pub columns: Vec<String>,
    /// What it enforces.
    pub kind: IndexKind,
    /// Whether T-SQL calls it clustered. A change to its values is then logged as a delete and an
    /// insert; rows are stored by primary key either way.
    pub clustered: bool,
}

impl IndexDef {
    /// An index that is clustered if it is the primary key.
    pub fn new(
        name: impl Into<String>,
        kind: IndexKind,
        columns: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self {
            name: name.into(),
            columns: names(columns),
            kind,
            clustered: kind == IndexKind::PrimaryKey,
        }
    }
}

/// What an index enforces, and how it was declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub enum IndexKind {
    /// The rows' key: unique, and never NULL.
    PrimaryKey,
    /// Unique, declared as a constraint.
    UniqueConstraint,
    /// Unique, declared as an index.
    Unique,
    /// Unique among the rows that have no NULL in its columns.
    UniqueUnlessNull,
    /// Nothing.
    Plain,
}

impl IndexKind {
    /// Whether no two rows at all may share its values.
    pub fn is_unique(self) -> bool {
        !matches!(self, Self::UniqueUnlessNull | Self::Plain)
    }
}

/// A foreign key. A row with NULL in any of its columns refers to nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ForeignKeyDef {
    /// The constraint's name.
    pub name: String,
    /// The referring columns.
    pub columns: Vec<String>,
    /// The table referred to.
    pub parent: TableName,
    /// The columns of one of its unique indexes, in the order of `columns`; none for its primary key.
    pub parent_columns: Vec<String>,
    /// What deleting a parent row does.
    pub on_delete: ReferentialAction,
    /// What changing a parent row's key does.
    pub on_update: ReferentialAction,
    /// False after NOCHECK.
    pub enforced: bool,
}

impl ForeignKeyDef {
    /// A reference to `parent`'s primary key, which keeps parent rows from going.
    pub fn new(
        name: impl Into<String>,
        columns: impl IntoIterator<Item = impl Into<String>>,
        parent: impl Into<TableName>,
    ) -> Self {
        let (parent_columns, on_delete, on_update) = Default::default();
        Self {
            name: name.into(),
            columns: names(columns),
            parent: parent.into(),
            parent_columns,
            on_delete,
            on_update,
            enforced: true,
        }
    }
}

/// What happens to the rows that refer to a key that goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub enum ReferentialAction {
    /// The statement is refused.
    #[default]
    NoAction,
    /// They go too, or take the new key.
    Cascade,
    /// Their referring columns become NULL.
    SetNull,
    /// Their referring columns take their defaults.
    SetDefault,
}

/// Whether a constraint that comes into force is tested on the rows already there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExistingRows {
    /// They must satisfy it.
    Check,
    /// They are left as they are.
    Trust,
}

/// One change to a table's definition. Only those on keys and indexes write any rows.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant says what its fields are")]
pub enum Alter {
    /// Adds a last column. Existing rows read as `fill`, or are numbered or computed if it is that kind.
    AddColumn { column: ColumnDef, fill: Value<'static> },
    /// Drops a column that no index, key or default uses.
    DropColumn(String),
    /// Changes a column, if every row converts.
    AlterColumn { name: String, ty: Type, nullable: bool, collation: Collation },
    /// Renames a column.
    RenameColumn { from: String, to: String },
    /// Renames the table.
    Rename(TableName),
    /// Sets or removes a column's default.
    SetDefault { column: String, default: Option<DefaultDef> },
    /// Adds and fills an index, or the primary key.
    AddIndex(IndexDef),
    /// Drops an index, or the primary key.
    DropIndex(String),
    /// Adds a foreign key.
    AddForeignKey { key: ForeignKeyDef, existing: ExistingRows },
    /// Adds a CHECK. The engine cannot read T-SQL, so the caller tests the existing rows.
    AddCheck(CheckDef),
    /// Drops a key, foreign key, CHECK or default.
    DropConstraint(String),
    /// Renames an index, key, foreign key, CHECK or default.
    RenameConstraint { from: String, to: String },
    /// Turns a foreign key or a CHECK on or off; `existing` applies to a foreign key.
    Enforce { constraint: String, enforced: bool, existing: ExistingRows },
    /// Says whether a reader of the log tells rows apart by this unique index. If so, a change to
    /// its values is logged as a delete and an insert.
    IdentifyRows { index: String, identifies: bool },
}
