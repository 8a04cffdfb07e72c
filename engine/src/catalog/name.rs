//! How tables, columns and other objects are named and numbered.

use std::fmt;

use rkyv::{Archive, Deserialize, Serialize};

use crate::types::fold_name;

/// The number of a table, an index or any other object. It fits an `int`, and is never reused.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Archive, Serialize, Deserialize,
)]
pub struct ObjectId(u32);

impl ObjectId {
    /// The id with this number.
    #[inline]
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// This id's number.
    #[inline]
    pub const fn get(self) -> u32 {
        self.0
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A column's number in its table: from 1, in the order added, and never reused.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Archive, Serialize, Deserialize,
)]
pub struct ColumnId(u32);

impl ColumnId {
    /// The id with this number.
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// This id's number.
    pub const fn get(self) -> u32 {
        self.0
    }
}

/// A table's full name, as it was typed. The catalog ignores letter case; `==` does not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Archive, Serialize, Deserialize)]
pub struct TableName {
    /// The database; `main` unless one is named.
    pub database: String,
    /// The schema; `dbo` unless one is named.
    pub schema: String,
    /// The table's own name.
    pub table: String,
}

impl TableName {
    /// The database of a name that gives none.
    pub const DEFAULT_DATABASE: &str = "main";
    /// The schema of a name that gives none.
    pub const DEFAULT_SCHEMA: &str = "dbo";

    /// The name with exactly these parts, which may contain dots.
    pub fn new(
        database: impl Into<String>,
        schema: impl Into<String>,
        table: impl Into<String>,
    ) -> Self {
        Self { database: database.into(), schema: schema.into(), table: table.into() }
    }

    /// The form in which names that differ only in letter case are equal.
    #[must_use]
    pub fn folded(&self) -> Self {
        Self::new(fold_name(&self.database), fold_name(&self.schema), fold_name(&self.table))
    }
}

/// Reads `table`, `schema.table` or `database.schema.table`.
impl From<&str> for TableName {
    fn from(name: &str) -> Self {
        let mut parts = name.rsplitn(3, '.');
        let mut next_or = |default| parts.next().filter(|part| !part.is_empty()).unwrap_or(default);
        let (table, schema, database) =
            (next_or(""), next_or(Self::DEFAULT_SCHEMA), next_or(Self::DEFAULT_DATABASE));
        Self::new(database, schema, table)
    }
}

impl From<&String> for TableName {
    fn from(name: &String) -> Self {
        name.as_str().into()
    }
}

impl From<String> for TableName {
    fn from(name: String) -> Self {
        name.as_str().into()
    }
}

impl From<&Self> for TableName {
    fn from(name: &Self) -> Self {
        name.clone()
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.database, self.schema, self.table)
    }
}
