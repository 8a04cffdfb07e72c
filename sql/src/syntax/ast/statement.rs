//! Batches, and the statements that steer a session.

use std::sync::Arc;

use rowtide::types::Value;

use super::{DataType, Ddl, Dml, Expr, ObjectName, Query, Sourced, TableElements, Variable};

/// Statements that share their variables: a batch, or the body of a procedure or function.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    /// The statements.
    pub statements: Vec<Statement>,
    /// Its parameters, then every variable declared anywhere in it.
    pub variables: Vec<VariableDecl>,
    /// One more than the highest [`Statement::id`].
    pub statement_count: usize,
}

/// A declared variable.
#[derive(Clone, Debug, PartialEq)]
pub struct VariableDecl {
    /// Its name, with the `@`.
    pub name: String,
    /// What it holds.
    pub kind: VariableKind,
    /// The line of its declaration.
    pub line: u32,
}

/// What a variable holds.
#[derive(Clone, Debug, PartialEq)]
pub enum VariableKind {
    /// One value.
    Scalar(DataType),
    /// A table.
    Table(TableElements),
    /// A cursor.
    Cursor,
}

/// A statement and its place.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    /// Its number in its batch, nested statements included.
    pub id: usize,
    /// The line on which it starts.
    pub line: u32,
    /// What it does.
    pub kind: StatementKind,
}

/// The tree of all the statements of a script that differ only in their literals.
#[derive(Debug, PartialEq)]
pub struct Form {
    /// Its number among the forms of its script.
    pub id: usize,
    /// Each literal in it is an [`Expr::Lifted`].
    pub dml: Dml,
}

/// What a statement does.
#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    /// A query or a change of rows.
    Dml(Box<Dml>),
    /// The same, as a form and the values of its literals.
    Lifted(Arc<Form>, Arc<[Value<'static>]>),
    /// A change of the catalog.
    Ddl(Box<Sourced<Ddl>>),
    /// `BEGIN .. END`.
    Block(Vec<Statement>),
    /// `DECLARE`, as the assignments of its initial values.
    Declare(Vec<Statement>),
    /// `SET @v = value`.
    Assign(Variable, Expr),
    /// `IF .. ELSE IF ..`: each branch, then the last `ELSE`.
    If(Vec<Branch>, Option<Box<Statement>>),
    /// `WHILE`.
    While(Box<Branch>),
    /// `BREAK`.
    Break,
    /// `CONTINUE`.
    Continue,
    /// `label:`.
    Label(String),
    /// `GOTO label`; the label is in the same block or one around it.
    Goto(String),
    /// `RETURN`.
    Return(Option<Expr>),
    /// `BEGIN TRY .. END TRY BEGIN CATCH .. END CATCH`.
    Try(Vec<Statement>, Vec<Statement>),
    /// `THROW number, message, state`, or a bare `THROW` inside `CATCH`.
    Throw(Option<Box<[Expr; 3]>>),
    /// `RAISERROR (message, severity, state, arguments..)`, and what follows `WITH`.
    RaiseError(Vec<Expr>, Vec<RaiseOption>),
    /// `PRINT`.
    Print(Expr),
    /// `WAITFOR DELAY`.
    WaitDelay(Expr),
    /// `WAITFOR TIME`.
    WaitTime(Expr),
    /// `EXECUTE`.
    Execute(Box<Execute>),
    /// `EXECUTE AS USER = name`.
    ExecuteAsUser(Expr),
    /// `EXECUTE AS LOGIN = name`.
    ExecuteAsLogin(Expr),
    /// `REVERT`.
    Revert,
    /// `USE`.
    Use(String),
    /// `BEGIN`, `COMMIT`, `ROLLBACK` or `SAVE TRANSACTION`, and its name.
    Transaction(TransactionVerb, Option<Expr>),
    /// `SET` of session options.
    Set(Vec<Setting>),
    /// A statement on a cursor.
    Cursor(CursorName, CursorVerb),
    /// `DBCC CHECKIDENT`.
    CheckIdentity(Box<CheckIdentity>),
    /// `CHECKPOINT`.
    Checkpoint,
}

/// `DBCC CHECKIDENT`.
#[derive(Clone, Debug, PartialEq)]
pub struct CheckIdentity {
    /// The table's name, as text.
    pub table: Expr,
    /// What becomes of its identity.
    pub reseed: Reseed<Expr>,
    /// Whether `WITH NO_INFOMSGS` was written.
    pub quiet: bool,
}

/// What `DBCC CHECKIDENT` does to an identity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reseed<T> {
    /// `NORESEED`: nothing.
    Never,
    /// It moves to the column's furthest value, if it is behind that.
    IfBehind,
    /// `RESEED, value`.
    To(T),
}

/// An option of `RAISERROR`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RaiseOption {
    /// `LOG`.
    Log,
    /// `NOWAIT`. Every message is sent at once.
    NoWait,
    /// `SETERROR`.
    SetError,
}

/// A condition and what runs if it holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    /// The condition's number among the statements of its batch.
    pub id: usize,
    /// The condition's line.
    pub line: u32,
    /// The condition.
    pub condition: Expr,
    /// What runs.
    pub body: Statement,
}

/// `EXECUTE`.
#[derive(Clone, Debug, PartialEq)]
pub struct Execute {
    /// The variable that gets the return code.
    pub status: Option<Variable>,
    /// What runs.
    pub target: ExecuteTarget,
    /// The arguments; those with names come last.
    pub arguments: Vec<Argument>,
}

/// What `EXECUTE` runs.
#[derive(Clone, Debug, PartialEq)]
pub enum ExecuteTarget {
    /// A procedure.
    Procedure(ObjectName),
    /// The procedure whose name a variable holds.
    Named(Variable),
    /// `EXECUTE (a + b)`: the text that these literals and variables spell.
    Text(Vec<Expr>),
}

/// An argument of a procedure.
#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    /// The parameter's name, with the `@`.
    pub name: Option<String>,
    /// A constant, a variable or [`Expr::Default`].
    pub value: Expr,
    /// Whether `OUTPUT` was written; then the value is a variable.
    pub output: bool,
}

/// What is done with the transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransactionVerb {
    /// `BEGIN TRANSACTION`.
    Begin,
    /// `COMMIT`.
    Commit,
    /// `ROLLBACK`.
    Rollback,
    /// `SAVE TRANSACTION`.
    Save,
}

/// A session option that is honoured. Those that change no result leave no node.
#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    /// An option that is `ON` or `OFF`.
    Switch(Switch, bool),
    /// `IDENTITY_INSERT table ON | OFF`.
    IdentityInsert(ObjectName, bool),
    /// `TRANSACTION ISOLATION LEVEL`.
    Isolation(IsolationLevel),
    /// `ROWCOUNT`.
    RowCount(Expr),
    /// `DATEFORMAT`.
    DateFormat(Expr),
    /// `DATEFIRST`.
    DateFirst(Expr),
    /// `LANGUAGE`.
    Language(Expr),
    /// `LOCK_TIMEOUT`.
    LockTimeout(Expr),
    /// `TEXTSIZE`.
    TextSize(Expr),
    /// `CONTEXT_INFO`.
    ContextInfo(Expr),
}

/// The options that are `ON` or `OFF`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    /// `NOCOUNT`.
    NoCount,
    /// `XACT_ABORT`.
    XactAbort,
    /// `IMPLICIT_TRANSACTIONS`.
    ImplicitTransactions,
    /// `QUOTED_IDENTIFIER`.
    QuotedIdentifier,
    /// `ANSI_PADDING`.
    AnsiPadding,
    /// `CURSOR_CLOSE_ON_COMMIT`.
    CursorCloseOnCommit,
    /// `NOEXEC`.
    NoExec,
    /// `FMTONLY`.
    FormatOnly,
}

/// A transaction isolation level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IsolationLevel {
    /// `READ UNCOMMITTED`.
    ReadUncommitted,
    /// `READ COMMITTED`.
    #[default]
    ReadCommitted,
    /// `REPEATABLE READ`.
    RepeatableRead,
    /// `SERIALIZABLE`.
    Serializable,
    /// `SNAPSHOT`.
    Snapshot,
}

/// How a statement names a cursor.
#[derive(Clone, Debug, PartialEq)]
pub enum CursorName {
    /// By its name.
    Name(String),
    /// `GLOBAL name`, which passes over a local cursor of that name.
    Global(String),
    /// By a cursor variable.
    Variable(Variable),
}

/// What is done with a cursor.
#[derive(Clone, Debug, PartialEq)]
pub enum CursorVerb {
    /// `DECLARE name CURSOR FOR query`, or `SET @v = CURSOR FOR query`.
    Declare(CursorScope, Box<Query>),
    /// `OPEN`.
    Open,
    /// `FETCH NEXT`, into variables or to the client.
    Fetch(Vec<Variable>),
    /// `CLOSE`.
    Close,
    /// `DEALLOCATE`.
    Deallocate,
}

/// How long a cursor's name lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CursorScope {
    /// To the end of its batch or procedure.
    Local,
    /// To the end of the session.
    Global,
}
