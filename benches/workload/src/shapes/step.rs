//! What a store is asked to do.

use crate::Field;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Cell {
    Int(i64),
    Text(Box<str>),
}

/// Values that own their text.
#[derive(Clone, Debug, Default)]
pub struct Record(pub(super) Vec<Cell>);

impl Record {
    /// The values.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = Field<'_>> {
        self.0.iter().map(|cell| match cell {
            Cell::Int(number) => Field::Int(*number),
            Cell::Text(text) => Field::Text(text),
        })
    }
}

/// What a [`Step`] does. A change is answered as SQL Server's number for its operation, and its row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Readies a new store for capture.
    Start,
    /// Begins a transaction.
    Begin,
    /// Commits it durably.
    Commit,
    /// Does whatever the commits have made due: capture, flushes, checkpoints.
    Settle,
    /// Makes the table, in a transaction.
    Create,
    /// Starts capturing it, in a transaction.
    Capture,
    /// The values are a new row.
    Insert,
    /// They are a key, and then a new value for this column.
    Update(usize),
    /// They are a key.
    Delete,
    /// Reads the row whose key they are.
    Get,
    /// Reads all rows.
    Scan,
    /// Reads all changes, without the rows before updates.
    AllChanges,
    /// Reads the net changes.
    NetChanges,
    /// Reads the newest commit's changes. The value is their count, for a store that needs it.
    Newest,
    /// Reads the time and the LSN of each commit, in order and in any form.
    Commits,
    /// The value is one of those times. Reads the LSN of the first commit at or after it.
    FindTime,
}

/// One statement, or one call.
#[derive(Clone, Debug)]
pub struct Step {
    /// What to do.
    pub action: Action,
    /// To the table of this number.
    pub table: usize,
    /// With what.
    pub values: Record,
}

impl Step {
    pub(super) fn on(table: usize, action: Action) -> Self {
        Self { action, table, values: Record::default() }
    }

    /// A step that concerns no table.
    pub fn of(action: Action) -> Self {
        Self::on(0, action)
    }
}

/// The steps in transactions of `size`.
pub(super) fn commits(steps: impl IntoIterator<Item = Step>, size: usize) -> Vec<Step> {
    let (mut steps, mut all) = (steps.into_iter().peekable(), Vec::new());
    while steps.peek().is_some() {
        all.push(Step::of(Action::Begin));
        all.extend(steps.by_ref().take(size));
        all.push(Step::of(Action::Commit));
    }
    all
}
