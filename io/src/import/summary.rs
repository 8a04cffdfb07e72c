//! What an import tells its caller.

use std::fmt;

use rowtide::types::Type;
use rowtide::{Counts, Lsn};

use super::error::Place;

/// What an import did, or in a dry run would do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The commit; `None` in a dry run, and if there was nothing to change.
    pub lsn: Option<Lsn>,
    /// The rows, by what happened to them.
    pub counts: Counts,
    /// What it decided along the way.
    pub notes: Vec<Note>,
}

/// A decision of an import that its user should know of.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the text of each note says what its fields are")]
pub enum Note {
    SkippedTitle { lines: u64 },
    SkippedEmptyRows { rows: u64 },
    NoValues { columns: Vec<String> },
    Created { table: String, columns: Vec<(String, Type)> },
    Added { column: String, ty: Type },
    Retyped { column: String, from: Type, to: Type },
    KeptAsText { column: String, line: u64, text: String },
    Lookalike { place: Place, column: String },
    NotCaptured { columns: Vec<String> },
    WouldBeRefused { reason: String },
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SkippedTitle { lines } => write!(f, "skipped {lines} line(s) above the header"),
            Self::SkippedEmptyRows { rows } => write!(
                f,
                "skipped {rows} row(s) whose fields are all empty; --keep-empty-rows imports them"
            ),
            Self::NoValues { columns } => write!(
                f,
                "text for want of values, and later files will not change that: {}; --types chooses a type, \
                 for a key only when the table is created",
                columns.join(", ")
            ),
            Self::Created { table, columns } => {
                let columns: Vec<_> =
                    columns.iter().map(|(name, ty)| format!("{name} {ty}")).collect();
                write!(f, "new table {table} ({})", columns.join(", "))
            }
            Self::Added { column, ty } => write!(f, "new column {column} {ty}"),
            Self::Retyped { column, from, to } => {
                write!(f, "column {column} changes from {from} to {to}")
            }
            Self::KeptAsText { column, line, text } => {
                write!(
                    f,
                    "column {column} is text because of '{text}' on line {line}; see --null and --types"
                )
            }
            Self::Lookalike { place, column } => write!(
                f,
                "{place}, column {column}: the text differs from the table's only in the form of its accents, \
                 spaces, quotes or dashes, which counts as a change; other rows may too"
            ),
            Self::NotCaptured { columns } => {
                write!(f, "stored but not captured: {}", columns.join(", "))
            }
            Self::WouldBeRefused { reason } => {
                write!(f, "without --dry-run this is refused: {reason}")
            }
        }
    }
}

/// How far an import has come. Each number is a share of the stage, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    /// It is reading the file to learn its types.
    Surveying(f64),
    /// It is writing the rows.
    Loading(f64),
    /// It is looking for rows to delete, or committing.
    Finishing,
}
