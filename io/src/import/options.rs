//! What the caller of an import can choose. Each field is the command line's option of the same name.

use std::str::FromStr;

use rowtide::types::{DateOrder, Type};

use crate::Formulas;

/// How to read a file and what to do with its rows. The default inserts them, and guesses nothing that is in doubt.
#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    /// What to do with the rows.
    pub mode: Mode,
    /// The primary key of a table that the import creates.
    pub key: Vec<String>,
    /// Columns that are not read. If the table has them, its rows keep their values there.
    pub ignore: Vec<String>,
    /// Types to use instead of inferred ones.
    pub types: Vec<(String, Type)>,
    /// How many rows a sync may delete. Without it, a sync is refused if it reads no rows, or would delete over 100
    /// rows and over 10% of the table.
    pub max_deletes: Option<DeleteLimit>,
    /// Count the changes, and commit nothing.
    pub dry_run: bool,
    /// How the file is laid out and spelled.
    pub dialect: Dialect,
}

/// What an import does with the rows of its file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Adds them. A key that is already there is an error.
    #[default]
    Insert,
    /// Adds them or updates the rows with their keys, in the file's order.
    Upsert,
    /// Makes the table equal to the file: upserts them, and deletes all other rows.
    Sync,
}

/// The most rows that a sync may delete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeleteLimit {
    /// This many.
    Rows(u64),
    /// This share of the table.
    Percent(u8),
}

impl FromStr for DeleteLimit {
    type Err = &'static str;

    /// Reads `500`, `25%` or `all`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.strip_suffix('%') {
            _ if text.eq_ignore_ascii_case("all") => Some(Self::Percent(100)),
            Some(share) => share.parse().ok().filter(|&share| share <= 100).map(Self::Percent),
            None => text.parse().ok().map(Self::Rows),
        }
        .ok_or("expected a number of rows, a share such as 25%, or all")
    }
}

/// How a file is laid out and spelled. What is `None` is taken from the file, which is refused if it leaves a doubt.
#[derive(Clone, Debug, Default)]
pub struct Dialect {
    /// The file's format.
    pub format: Option<FileFormat>,
    /// The encoding of a text file that has no byte-order mark, such as `windows-1252`. The default is UTF-8.
    pub encoding: Option<String>,
    /// The ASCII character between fields.
    pub delimiter: Option<u8>,
    /// The first row is data, and the columns are named c1, c2 and so on.
    pub no_header: bool,
    /// Double quotes are ordinary characters.
    pub no_quotes: bool,
    /// How many lines stand above the header.
    pub skip: Option<usize>,
    /// How many lines stand below the data, not counting blank ones.
    pub skip_last: Option<usize>,
    /// Rows in which every field is empty are rows of NULLs, instead of being skipped.
    pub keep_empty_rows: bool,
    /// Words that mean NULL when they are not quoted. Giving any, even the empty one, makes `NULL` ordinary text.
    pub null: Vec<String>,
    /// The character before the fraction of a number.
    pub decimal: Option<DecimalMark>,
    /// The order of day, month and year. Giving it also admits two-digit years, as 1950 to 2049.
    pub date_order: Option<DateOrder>,
    /// Whether an apostrophe before a formula is a guard, to be removed.
    pub formulas: Formulas,
}

/// A kind of file that can be imported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    /// CSV, TSV and their kin.
    Delimited,
    /// One JSON object a line.
    JsonLines,
    /// Parquet.
    Parquet,
    /// An Arrow IPC file.
    Arrow,
}

/// The character before the fraction of a number. The other one may group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}
