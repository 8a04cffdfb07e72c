//! Statements that change the catalog.

use std::sync::Arc;

use super::{Batch, DataType, Expr, ObjectName, Query, Security, Sourced};

/// A statement that changes the catalog.
#[derive(Clone, Debug, PartialEq)]
pub enum Ddl {
    /// `CREATE DATABASE name [COLLATE collation]`.
    CreateDatabase(String, Option<String>),
    /// `ALTER DATABASE`; no name means `CURRENT`.
    AlterDatabase(Option<String>, AlterDatabase),
    /// `CREATE SCHEMA name [AUTHORIZATION owner]`.
    CreateSchema(String, Option<String>),
    /// `ALTER SCHEMA schema TRANSFER object`.
    TransferObject(String, ObjectName),
    /// `CREATE TYPE name FROM base [NULL | NOT NULL]`.
    CreateType(ObjectName, DataType, Option<Nullability>),
    /// `CREATE TABLE`, perhaps of a `#temporary` one.
    CreateTable(ObjectName, TableElements),
    /// `ALTER TABLE`.
    AlterTable(ObjectName, AlterTable),
    /// `TRUNCATE TABLE`.
    TruncateTable(ObjectName),
    /// `CREATE INDEX name ON table`.
    CreateIndex(ObjectName, IndexSpec),
    /// `DROP INDEX`: each table with its index.
    DropIndex(Vec<(ObjectName, String)>, IfMissing),
    /// `CREATE`, `ALTER` or `CREATE OR ALTER` of a view, procedure or function.
    Define(DefineMode, Arc<Module>),
    /// `DROP` of anything but an index. Databases, schemas and principals have bare names.
    Drop(ObjectKind, Vec<ObjectName>, IfMissing),
    /// `UPDATE STATISTICS`, `ALTER INDEX .. REBUILD` and the like: nothing to do but find the table.
    Maintain(ObjectName),
    /// A statement about principals and permissions.
    Security(Security),
}

/// What `DROP` can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    /// `DATABASE`.
    Database,
    /// `SCHEMA`.
    Schema,
    /// `TYPE`.
    Type,
    /// `TABLE`.
    Table,
    /// `VIEW`.
    View,
    /// `PROCEDURE`.
    Procedure,
    /// `FUNCTION`.
    Function,
    /// `USER`.
    User,
    /// `ROLE`.
    Role,
    /// `LOGIN`.
    Login,
}

/// What `DROP` does about a missing object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfMissing {
    /// It fails.
    Fail,
    /// `IF EXISTS`.
    Skip,
}

/// What `ALTER DATABASE` does.
#[derive(Clone, Debug, PartialEq)]
pub enum AlterDatabase {
    /// `SET`: each option's first word and the rest of it, in upper case with single spaces,
    /// as in `("RECOVERY", "SIMPLE")` or `("OFFLINE", "")`.
    Set(Vec<(String, String)>, OpenTransactions),
    /// `ADD FILEGROUP name`.
    AddFilegroup(String),
    /// `ADD FILE (..), (..) [TO FILEGROUP name]`.
    AddFiles(Vec<FileSpec>, Option<String>),
    /// `REMOVE FILEGROUP name`.
    RemoveFilegroup(String),
    /// `REMOVE FILE name`.
    RemoveFile(String),
    /// `MODIFY NAME = name`.
    Rename(String),
    /// `COLLATE name`.
    Collate(String),
}

/// What `ALTER DATABASE .. SET` asks for other sessions' transactions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpenTransactions {
    /// Nothing.
    Leave,
    /// `WITH ROLLBACK ..`.
    RollBack,
}

/// A database file; its sizes are hints and are dropped.
#[derive(Clone, Debug, PartialEq)]
pub struct FileSpec {
    /// `NAME`.
    pub name: String,
    /// `FILENAME`.
    pub path: Option<String>,
}

/// The inside of `CREATE TABLE (..)`. Constraints written on a column, but for
/// its default, are moved to `constraints` with that column filled in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableElements {
    /// The columns, in order.
    pub columns: Vec<ColumnSpec>,
    /// The constraints, in order.
    pub constraints: Vec<Constraint>,
    /// Inline `INDEX` clauses.
    pub indexes: Vec<IndexSpec>,
}

/// A column's definition.
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnSpec {
    /// Its name.
    pub name: String,
    /// Its type, or its formula.
    pub kind: ColumnKind,
    /// `COLLATE`.
    pub collation: Option<String>,
    /// `NULL` or `NOT NULL`.
    pub nullability: Option<Nullability>,
    /// `IDENTITY (seed, step)`.
    pub identity: Option<(i64, i64)>,
    /// `DEFAULT`.
    pub default: Option<DefaultSpec>,
}

/// Whether a column is stored or computed.
#[derive(Clone, Debug, PartialEq)]
pub enum ColumnKind {
    /// An ordinary column.
    Typed(DataType),
    /// `AS formula [PERSISTED]`.
    Computed(Sourced<Expr>),
}

/// `NULL` or `NOT NULL`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nullability {
    /// `NULL`.
    Null,
    /// `NOT NULL`.
    NotNull,
}

/// `[CONSTRAINT name] DEFAULT value [WITH VALUES]` on a column.
#[derive(Clone, Debug, PartialEq)]
pub struct DefaultSpec {
    /// The constraint's name.
    pub name: Option<String>,
    /// The value.
    pub value: Sourced<Expr>,
    /// Whether existing rows get it even if the new column allows NULL.
    pub with_values: bool,
}

/// A table constraint.
#[derive(Clone, Debug, PartialEq)]
pub struct Constraint {
    /// Its name, if given.
    pub name: Option<String>,
    /// Its rule.
    pub kind: ConstraintKind,
}

/// The rule of a constraint.
#[derive(Clone, Debug, PartialEq)]
pub enum ConstraintKind {
    /// `PRIMARY KEY`.
    PrimaryKey(KeySpec),
    /// `UNIQUE`.
    Unique(KeySpec),
    /// `FOREIGN KEY`.
    ForeignKey(ForeignKeySpec),
    /// `CHECK`.
    Check(Sourced<Expr>),
    /// `DEFAULT value FOR column`.
    Default {
        /// The value.
        value: Sourced<Expr>,
        /// The column.
        column: String,
        /// As in [`DefaultSpec`], if the same statement adds the column.
        with_values: bool,
    },
}

/// The columns of a key or an index. `ASC` and `DESC` are hints and are dropped.
#[derive(Clone, Debug, PartialEq)]
pub struct KeySpec {
    /// The columns, in order.
    pub columns: Vec<String>,
    /// `CLUSTERED` or `NONCLUSTERED`, if written.
    pub clustered: Option<bool>,
}

/// An index.
#[derive(Clone, Debug, PartialEq)]
pub struct IndexSpec {
    /// Its name.
    pub name: String,
    /// Whether `UNIQUE` was written.
    pub unique: bool,
    /// Its key.
    pub key: KeySpec,
    /// `INCLUDE`.
    pub include: Vec<String>,
    /// `WHERE`.
    pub filter: Option<Sourced<Expr>>,
    /// Whether `DROP_EXISTING = ON` was written.
    pub drop_existing: bool,
}

/// A foreign key.
#[derive(Clone, Debug, PartialEq)]
pub struct ForeignKeySpec {
    /// The referencing columns.
    pub columns: Vec<String>,
    /// The referenced table.
    pub parent: ObjectName,
    /// The referenced columns; none means its primary key.
    pub parent_columns: Vec<String>,
    /// `ON DELETE`.
    pub on_delete: ReferentialAction,
    /// `ON UPDATE`.
    pub on_update: ReferentialAction,
}

/// What happens to children when their parent goes or moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferentialAction {
    /// `NO ACTION`.
    NoAction,
    /// `CASCADE`.
    Cascade,
    /// `SET NULL`.
    SetNull,
    /// `SET DEFAULT`.
    SetDefault,
}

/// What `ALTER TABLE` does.
#[derive(Clone, Debug, PartialEq)]
pub enum AlterTable {
    /// `[WITH CHECK | WITH NOCHECK] ADD ..`.
    Add(TableElements, Option<Checking>),
    /// `ALTER COLUMN`: only a name, a type, a collation and nullability are set.
    AlterColumn(Box<ColumnSpec>),
    /// `DROP COLUMN .., CONSTRAINT ..`.
    Drop(Vec<(TablePart, String, IfMissing)>),
    /// `[WITH existing] CHECK | NOCHECK CONSTRAINT names`.
    Enforce {
        /// The constraints; none means `ALL`.
        names: Vec<String>,
        /// Whether later writes are checked.
        enforce: Checking,
        /// Whether the rows already there are checked.
        existing: Option<Checking>,
    },
}

/// `CHECK` or `NOCHECK`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checking {
    /// `CHECK`.
    Check,
    /// `NOCHECK`.
    NoCheck,
}

/// What `ALTER TABLE .. DROP` removes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TablePart {
    /// A column.
    Column,
    /// A constraint.
    Constraint,
}

/// How a module's definition treats an existing one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefineMode {
    /// `CREATE`.
    Create,
    /// `ALTER`.
    Alter,
    /// `CREATE OR ALTER`.
    CreateOrAlter,
}

/// A view, procedure or function. It is alone in its batch, so the batch's text is its definition.
#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    /// Its name.
    pub name: ObjectName,
    /// Its parameters, which are variable slots 0, 1, .. of its body.
    pub parameters: Vec<Parameter>,
    /// `WITH EXECUTE AS`.
    pub execute_as: ModuleUser,
    /// `WITH SCHEMABINDING`.
    pub schema_bound: bool,
    /// What it is and does.
    pub body: ModuleBody,
}

/// The user as whom a module runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ModuleUser {
    /// Its caller.
    Caller,
    /// Its owner.
    Owner,
    /// A user by name.
    Named(String),
}

/// The body of a module.
#[derive(Clone, Debug, PartialEq)]
pub enum ModuleBody {
    /// A view, with names for its columns if given.
    View(Vec<String>, Query),
    /// A procedure.
    Procedure(Batch),
    /// A function that returns one value of a type.
    ScalarFunction(DataType, Batch),
    /// `RETURNS TABLE AS RETURN query`.
    InlineFunction(Query),
}

/// A parameter of a procedure, a function or a parameterised batch.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// Its name, with the `@`.
    pub name: String,
    /// Its type.
    pub ty: DataType,
    /// Its default, a constant.
    pub default: Option<Expr>,
    /// Whether `OUTPUT` was written.
    pub output: bool,
}
