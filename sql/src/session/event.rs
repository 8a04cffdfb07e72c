//! What a session tells its client while it runs.

use std::io;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use rowtide::Value;

use crate::Error;
use crate::exec::ResultColumn;

/// Takes a session's events as they happen. Any `FnMut(Event<'_>) -> io::Result<()>` is one.
pub trait Sink {
    /// Blocking here holds the session back, and holds no lock that other sessions need. An error
    /// ends the batch.
    fn send(&mut self, event: Event<'_>) -> io::Result<()>;

    /// Whether the first rows of a result may come as [`Event::Row`]. For a look-up by key, making
    /// Arrow arrays takes longer than all the rest.
    fn takes_values(&self) -> bool {
        false
    }
}

impl<F: FnMut(Event<'_>) -> io::Result<()>> Sink for F {
    fn send(&mut self, event: Event<'_>) -> io::Result<()> {
        self(event)
    }
}

/// Something that happened in a session.
///
/// A result set is one `Columns`, any number of `Row` and `Rows`, and then `Done`. If its statement fails,
/// `Done` does not come.
#[derive(Debug)]
pub enum Event<'a> {
    /// A result set starts: its columns, and the schema of its batches.
    Columns(&'a [ResultColumn], &'a SchemaRef),
    /// Rows of the current result set.
    Rows(RecordBatch),
    /// One row of the current result set, for a sink that [takes values](Sink::takes_values).
    Row(&'a [Value<'a>]),
    /// A statement that reads or changes rows has succeeded.
    Done(Done),
    /// `PRINT`, or any other message of severity 10 or less.
    Message(&'a Error),
    /// An error that no `CATCH` block took.
    Error(&'a Error),
    /// `USE` has changed the session's database.
    Database {
        /// The one before.
        from: &'a str,
        /// The one now.
        to: &'a str,
    },
    /// The outermost transaction has begun or ended.
    Transaction(TransactionChange),
    /// A procedure that the client's own batch called has returned this code.
    Returned(i32),
}

/// The end of a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Done {
    /// What kind of statement it was.
    pub command: Command,
    /// The rows that it returned or changed.
    pub rows: u64,
    /// Whether the count is meant to be shown, which `SET NOCOUNT ON` turns off.
    pub report: bool,
    /// Whether it ran inside a procedure or dynamic SQL.
    pub nested: bool,
}

/// The kinds of statement that count rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// `SELECT`, `FETCH`, or a system procedure's result.
    Select,
    /// `INSERT` or `SELECT INTO`.
    Insert,
    /// `UPDATE`.
    Update,
    /// `DELETE`.
    Delete,
    /// `MERGE`.
    Merge,
}

/// A change to the outermost transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransactionChange {
    /// It has begun.
    Began,
    /// It is durable.
    Committed,
    /// It is undone.
    RolledBack,
}
