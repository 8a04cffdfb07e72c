//! From a file's bytes to its rows. Text formats give records of untyped fields; columnar formats give batches.

mod columnar;
mod delimited;
mod fields;
mod input;
mod jsonl;
mod layout;
mod lines;
mod record;

use std::ops::ControlFlow;

pub(super) use columnar::Columnar;
pub use input::Input;
pub(super) use record::{Field, Form, Visitor};

use super::error::{ImportError, Result};
use super::options::{Dialect, FileFormat};

pub(super) enum Source {
    Text(Text),
    Columnar(Columnar),
    /// Delimited text with nothing in it.
    Blank,
}

pub(super) enum Text {
    Delimited(delimited::Delimited),
    JsonLines(jsonl::JsonLines),
}

impl Source {
    /// Finds the file's format and layout. `known` has the names of the table's columns, if it exists.
    pub(super) fn open(input: Input, dialect: &Dialect, known: &[String]) -> Result<Self> {
        let format =
            dialect.format.map_or_else(|| input.evident_format(), |format| Ok(Some(format)))?;
        if let Some(format @ (FileFormat::Parquet | FileFormat::Arrow)) = format {
            return Columnar::open(input, format).map(Self::Columnar);
        }
        let mut input = input.into_utf8(dialect.encoding.as_deref())?;
        let head: Vec<u8> =
            input.head(64)?.into_iter().filter(|byte| !byte.is_ascii_whitespace()).collect();
        // A header may have names in brackets, as in `[id],[name]`.
        let is_array = match head[..] {
            _ if dialect.format == Some(FileFormat::Delimited) => false,
            [b'[', b'{' | b'[' | b'"', ..] | [b'[', b']'] => true,
            [b'[', ..] => format == Some(FileFormat::JsonLines),
            _ => false,
        };
        if is_array {
            let remedy = "turn it into JSON Lines, one object a line, with jq -c '.[]'";
            return Err(ImportError::NotATable { what: "a JSON array", remedy });
        }
        let looks_like_json = head.starts_with(b"{\"");
        Ok(Self::Text(
            if format.map_or(looks_like_json, |format| format == FileFormat::JsonLines) {
                Text::JsonLines(jsonl::JsonLines::new(input, dialect.null.clone()))
            } else {
                let Some(layout) = layout::Layout::find(&mut input, dialect, known)? else {
                    return Ok(Self::Blank);
                };
                Text::Delimited(delimited::Delimited::new(input, layout, dialect))
            },
        ))
    }

    /// How many rows were passed over in the last reading, because all their fields are empty.
    pub(super) fn empty_rows(&self) -> u64 {
        if let Self::Text(Text::Delimited(file)) = self { file.empty_rows } else { 0 }
    }

    /// Whether a later row may bring a column that the earlier ones lack.
    pub(super) fn has_open_columns(&self) -> bool {
        matches!(self, Self::Text(Text::JsonLines(_)))
    }
}

impl Text {
    /// Visits the rows in order, and says whether the visitor stopped it.
    pub(super) fn scan(&mut self, visit: Visitor<'_>) -> Result<ControlFlow<()>> {
        match self {
            Self::Delimited(file) => file.scan(visit),
            Self::JsonLines(file) => file.scan(visit),
        }
    }

    /// The names of the columns that have been met; empty where the file gives none.
    pub(super) fn names(&self) -> &[String] {
        match self {
            Self::Delimited(file) => &file.layout.names,
            Self::JsonLines(file) => &file.names,
        }
    }

    pub(super) fn length_bytes(&self) -> u64 {
        let range = match self {
            Self::Delimited(file) => &file.input.range,
            Self::JsonLines(file) => &file.input.range,
        };
        range.end - range.start
    }

    /// Files with semicolons come from places where the comma is the decimal mark.
    pub(super) fn has_semicolons(&self) -> bool {
        matches!(self, Self::Delimited(file) if file.layout.syntax.delimiter == b';')
    }

    /// How many lines above the header were taken for a title.
    pub(super) fn title_lines(&self) -> u64 {
        if let Self::Delimited(file) = self { file.layout.title_lines } else { 0 }
    }

    /// In a file of one column, a blank line is the only way to write NULL.
    pub(super) fn keep_lone_nulls(&mut self) {
        if let Self::Delimited(file) = self {
            file.keep_empty_rows |= file.layout.names.len() == 1;
        }
    }
}
