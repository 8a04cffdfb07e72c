//! Why an import was refused.

use std::fmt;
use std::io;

use rowtide::EngineError;
use rowtide::types::{Type, ValueError};

use crate::Suggestion;

pub(super) type Result<T, E = ImportError> = std::result::Result<T, E>;

/// Why an import changed nothing. The remedies name the command line's options, which are the fields of
/// [`ImportOptions`](super::ImportOptions).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what its fields are")]
pub enum ImportError {
    #[error("cannot read it: {0}")]
    Io(#[from] io::Error),

    #[error("cannot use a temporary file: {0}; make room, or set TMPDIR to another folder")]
    Scratch(io::Error),

    #[error("it is {what}; {remedy}")]
    NotATable { what: &'static str, remedy: &'static str },

    #[error("it is not a readable {format} file: {detail}")]
    Columnar { format: &'static str, detail: String },

    #[error("it has no columns and no rows; check the program that wrote it")]
    Empty,

    #[error("`{0}` is not an encoding; use a name such as windows-1252, utf-16le or shift_jis")]
    UnknownEncoding(String),

    #[error("--delimiter must be an ASCII character other than a quote or a line end")]
    UnusableDelimiter,

    #[error("{place}: {fault}")]
    At { place: Place, fault: Box<Fault> },

    #[error("{place}, column {column}: {fault}")]
    InColumn { place: Place, column: String, fault: Box<Fault> },

    #[error("column {column}: {source}; or skip it with --ignore")]
    UnsupportedColumn { column: String, source: ValueError },

    #[error("it has two columns named {column}; rename one")]
    RepeatedColumn { column: String },

    #[error("it has no column {column}, which {option} names{suggestion}")]
    UnknownColumn { column: String, option: &'static str, suggestion: Suggestion },

    #[error(
        "it has no column {column}, which table {table} has{suggestion} \
         (--ignore {column} leaves that column alone; --no-header reads a file without names)"
    )]
    MissingColumn { table: String, column: String, suggestion: Suggestion },

    #[error(
        "table {table} has no column {column}; add it to the table, or skip it with --ignore {column}"
    )]
    ExtraColumn { table: String, column: String },

    #[error(
        "column {column} of {table} is declared as {declared}, which --types cannot change; use ALTER TABLE"
    )]
    DeclaredType { table: String, column: String, declared: String },

    #[error("its values need column {column} to become {to}, but {source}")]
    Retype { column: String, to: Type, source: Box<rowtide::Error> },

    #[error("column {column} is part of the key, so --ignore cannot skip it")]
    IgnoredKey { column: String },

    #[error(
        "there is no table {table}, and to create it an upsert or a sync needs --key{suggestion}"
    )]
    NoTable { table: String, suggestion: Suggestion },

    #[error(
        "table {table} has no key, which upsert and sync need and --key cannot add; \
         import into a new table with --key, or add the rows with --mode insert and no --key"
    )]
    NoKey { table: String },

    #[error("the key of table {table} is ({key}), which --key cannot change; leave the option out")]
    OtherKey { table: String, key: String },

    #[error(
        "the sync read no rows, and would delete all {rows} of the table; if that is meant, pass --max-deletes {rows}"
    )]
    EmptySync { rows: u64 },

    #[error(
        "the sync would delete {deletes} of the table's {rows} rows; check the file, and if that is meant, pass --max-deletes {deletes}"
    )]
    TooManyDeletes { deletes: u64, rows: u64 },

    #[error(transparent)]
    Store(#[from] rowtide::Error),
}

/// What is wrong at one place of a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what its fields are")]
pub enum Fault {
    #[error(
        "the bytes are not {encoding}; name the file's encoding, as in --encoding windows-1252"
    )]
    Encoding { encoding: &'static str },

    #[error("a row is over {} MiB long; look for a quote that is never closed", .limit_bytes >> 20)]
    LongRow { limit_bytes: usize },

    #[error(
        "a quoted field is never closed, or has text after its closing quote; write a quote in it twice, or pass --no-quotes"
    )]
    Quote,

    #[error(
        "the row has {found} field(s), not {expected}; quote text that holds the delimiter, or see --delimiter, --skip and --skip-last"
    )]
    FieldCount { found: usize, expected: usize },

    #[error("the fields could be separated by {first:?} or by {second:?}; choose with --delimiter")]
    Delimiter { first: char, second: char },

    #[error(
        "'{text}' looks like data, not a column's name; pass --no-header, or --skip {above} if this line is the header"
    )]
    DataAsHeader { text: String, above: u64 },

    #[error(
        "this looks like a second header or a row of units ('{text}' above numbers or dates); remove it, \
         or pass --skip {} if it has the names, or --skip {above} if it is data", .above + 1
    )]
    SecondHeader { text: String, above: u64 },

    #[error(
        "this row repeats the header, as where files were joined; remove it, or pass --skip {above} if it is data"
    )]
    RepeatedHeader { above: u64 },

    #[error(
        "'{text}' looks like the start of a row of totals; pass --skip-last 1 to drop it, or --skip-last 0 to keep it"
    )]
    Totals { text: String },

    #[error("{detail}; JSON Lines has one whole object on each line, and no enclosing array")]
    Json { detail: String },

    #[error("this column was not there a moment ago; import the file once it has been written")]
    Unforeseen,

    #[error(
        "'{text}' could have a decimal point or a decimal comma; choose with --decimal point or --decimal comma"
    )]
    DecimalMark { text: String },

    #[error(
        "'{text}' could have the month or the day first; choose with --date-order mdy or --date-order dmy"
    )]
    DateOrder { text: String },

    #[error(
        "'{text}' has a two-digit year; pass --date-order mdy, dmy or ymd to read it as 1950 to 2049"
    )]
    ShortYear { text: String },

    #[error(
        "{text} could be text or a missing value; pass --null '{text}' to read it as NULL, or --null '' to keep it"
    )]
    NullWord { text: String },

    #[error(
        "'{text}' would not be the same as a {ty}; correct it, or choose the column's type with --types"
    )]
    Spelling { text: String, ty: String },

    #[error(
        "'{text}' looks like a long number that a spreadsheet rounded; save the column with all its digits, \
         or make it a float with --types"
    )]
    Rounded { text: String },

    #[error("{0}; correct it, or see --null, --types and --ignore")]
    Value(#[from] ValueError),

    #[error("its key is also that of {first}; a sync needs each key once")]
    RepeatedKey { first: Place },

    #[error(transparent)]
    Store(EngineError),
}

/// Where in a file a row is. Both count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// The line of a text file on which the row starts.
    Line(u64),
    /// The row of a Parquet or Arrow file.
    Row(u64),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(f, "line {number}"),
            Self::Row(number) => write!(f, "row {number}"),
        }
    }
}

impl Fault {
    #[cold]
    pub(super) fn at(self, place: Place) -> ImportError {
        ImportError::At { place, fault: Box::new(self) }
    }

    #[cold]
    pub(super) fn in_column(self, place: Place, column: &str) -> ImportError {
        ImportError::InColumn { place, column: column.to_owned(), fault: Box::new(self) }
    }
}

impl From<EngineError> for ImportError {
    fn from(error: EngineError) -> Self {
        Self::Store(error.into())
    }
}

/// Enough of a field to find it by.
pub(super) fn excerpt(text: &str) -> String {
    crate::printable(&text[..text.floor_char_boundary(60)]).into_owned()
}

impl From<rowtide::held::NoRoom> for ImportError {
    fn from(error: rowtide::held::NoRoom) -> Self {
        Self::Scratch(error.0)
    }
}
