//! What can go wrong, in words that give the cause, the place and the remedy.

use std::io;
use std::path::{Path, PathBuf};

use crate::catalog::{DefinitionError, IndexKind};
use crate::types::ValueError;

/// The result of an engine call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an engine call failed. Unless the variant says otherwise, the call changed nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what its fields are")]
pub enum Error {
    #[error("another transaction changed what this one had read; run it again")]
    Conflict,

    #[error(
        "table {table} already has a row with the key ({key}) in {index}; use another key, or upsert"
    )]
    DuplicateKey { table: String, index: String, kind: IndexKind, key: String },

    #[error("column {column} of {table} does not allow NULL; give it a value")]
    NullNotAllowed { table: String, column: String },

    #[error("column {column} of {table}: {source}")]
    Value { table: String, column: String, source: Box<ValueError> },

    #[error(
        "foreign key {constraint} of {table} needs a row with the key ({key}) in {parent}; \
         add the parent row first, and remove it last"
    )]
    ForeignKey { constraint: String, table: String, parent: String, key: String },

    #[error(
        "column {column} of {table} is {generated}, so the store sets it; leave it out or pass NULL"
    )]
    GeneratedColumn { table: String, column: String, generated: Generated },

    #[error("{what} of {table} has {expected} column(s), but {given} value(s) were given")]
    WrongCount { table: String, what: &'static str, expected: usize, given: usize },

    #[error(
        "table {table} has no primary key, so its rows cannot be found by key; add one, or scan"
    )]
    NoPrimaryKey { table: String },

    #[error("there is no table {table}; check the name, or create it")]
    NoSuchTable { table: String },

    #[error("table {table} has no column {column}; check the name")]
    NoSuchColumn { table: String, column: String },

    #[error("table {table} has no index or constraint {name}; check the name")]
    NoSuchConstraint { table: String, name: String },

    #[error("column {column} of {table} is given twice; give it once")]
    RepeatedColumn { table: String, column: String },

    #[error("column {column} of {table} is missing, and is needed to find the rows; include it")]
    MissingKeyColumn { table: String, column: String },

    #[error("table {table}: {problem}")]
    Definition { table: String, problem: Box<DefinitionError> },

    #[error(
        "table {table} has a default, CHECK or computed column written in T-SQL; attach the T-SQL rules to the store, or write through T-SQL"
    )]
    RulesUnavailable { table: String },

    #[error("row {} of the batch: {source}", row + 1)]
    InBatch { row: usize, source: Box<Error> },

    #[error(
        "a statement on {table} went on after one of its rows had failed; return that error instead"
    )]
    BrokenStatement { table: String },

    #[error(
        "a statement of this transaction was cut short and could not be undone; roll the transaction back"
    )]
    BrokenTransaction,

    /// A guard or a rule hook said no; downcast the error to learn why.
    #[error(transparent)]
    Refused(Box<dyn std::error::Error + Send + Sync>),

    #[error("{what}: {actual} is over the limit of {limit}")]
    Limit { what: String, actual: usize, limit: usize },

    #[error("a memory budget of {given} bytes is too small to work with; allow at least {needed}")]
    BudgetTooSmall { given: usize, needed: usize },

    #[error("that savepoint belongs to another transaction, or a rollback has already passed it")]
    StaleSavepoint,

    #[error("there is no store at {}; check the path", path.display())]
    NoStore { path: PathBuf },

    #[error("{} is not empty; choose a new directory", path.display())]
    NotEmpty { path: PathBuf },

    #[error("another writer has the store at {} open; close it, wait for it, or open the store read-only", path.display())]
    Locked { path: PathBuf },

    #[error("the store is open read-only; open it for writing to change it")]
    ReadOnly,

    #[error("the store is closed; open it again")]
    Closed,

    /// The log could not be written or synced. After reopening, the commit is there whole or not at all.
    #[error(
        "the commit may or may not have been stored: {cause}; remove the cause, reopen the store and look"
    )]
    OutcomeUnknown { cause: String },

    #[error(
        "the store takes no more writes after an earlier failure: {cause}; remove the cause and reopen it"
    )]
    Stopped { cause: String },

    #[error("cannot {action} {}: {source}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },

    #[error("{} is damaged: {detail}; restore the store from a backup, or salvage it if only changes are affected", path.display())]
    Corrupt { path: PathBuf, detail: String },

    #[error("{} is a {kind} of format version {found}, but this release reads version {supported}; use a newer release", path.display())]
    UnknownVersion { path: PathBuf, kind: &'static str, found: u32, supported: u32 },
}

/// Why a column's values come from the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Generated {
    /// It counts up from a seed.
    #[error("an identity")]
    Identity,
    /// It changes with every write.
    #[error("a rowversion")]
    RowVersion,
}

impl Error {
    /// The file at `path` does not hold what was written to it.
    #[cold]
    pub fn corrupt(path: &Path, detail: impl ToString) -> Self {
        Self::Corrupt { path: path.to_owned(), detail: detail.to_string() }
    }

    /// For `map_err`: says what was being done to which file.
    pub fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }

    /// Whether a file was not there, as happens to a reader when the writer has just removed it.
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Io { source, .. } if source.kind() == io::ErrorKind::NotFound)
    }
}
