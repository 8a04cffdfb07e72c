//! Why a table cannot be defined, altered or dropped as asked.

use crate::types::Type;

/// What is wrong with a definition.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what its fields are")]
pub enum DefinitionError {
    #[error("it already exists; choose another name, or drop it first")]
    TableExists,
    #[error(
        "it already exists with another definition: {difference}; alter it, or ask for it as it is"
    )]
    Differs { difference: String },
    #[error("a name is empty; give one")]
    EmptyName,
    #[error("it would have no columns; a table needs at least one")]
    NoColumns,
    #[error("it already has a column named {column}; choose another name")]
    ColumnExists { column: String },
    #[error("it already has an index or constraint named {name}; choose another name")]
    NameTaken { name: String },
    #[error("it already has a primary key; drop that first")]
    SecondPrimaryKey,
    #[error("it already has an identity column, so {column} cannot be one")]
    SecondIdentity { column: String },
    #[error("it already has a rowversion column, so {column} cannot be one")]
    SecondRowVersion { column: String },
    #[error(
        "identity column {column} must be of a whole-number type, with no default and a step other than 0"
    )]
    BadIdentity { column: String },
    #[error("{name} lists no columns; give it at least one")]
    EmptyKey { name: String },
    #[error("column {column} is of type {ty}, which cannot be part of a key or index")]
    UnindexableType { column: String, ty: Type },
    #[error(
        "column {column} allows NULL, so it cannot be part of the primary key; make it NOT NULL first"
    )]
    NullableKey { column: String },
    #[error("column {column} is used by {user}; drop that first")]
    ColumnInUse { column: String, user: String },
    #[error(
        "column {column} is an identity, rowversion or computed column, and cannot be altered that way"
    )]
    GeneratedColumn { column: String },
    #[error("it is referred to by foreign key {constraint} of {child}; drop that first")]
    Referenced { constraint: String, child: String },
    #[error(
        "foreign key {constraint} matches no primary key or unique index of {parent}; add one on those columns"
    )]
    NoParentKey { constraint: String, parent: String },
    #[error(
        "foreign key {constraint} needs column {column} to have the type and collation of {parent_column}"
    )]
    ParentTypeDiffers { constraint: String, column: String, parent_column: String },
    #[error(
        "foreign key {constraint} would set NOT NULL column {column} to NULL; allow NULL, or choose another action"
    )]
    CannotSetNull { constraint: String, column: String },
    #[error("the actions of foreign key {constraint} would lead back to this table; use NO ACTION")]
    CascadeCycle { constraint: String },
}
