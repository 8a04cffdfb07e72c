//! Writing result sets, given as streams of Arrow batches, in the formats that people and programs read.

mod columnar;
mod csv;
mod events;
mod feed;
mod grid;
mod jsonl;
mod lines;
mod narrator;
mod terminal;

use std::collections::HashSet;
use std::io::{self, Write};

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{ArrowError, Schema, SchemaRef};
use parquet::errors::ParquetError;
use rowtide::types::arrow::{ColumnBuilder, ColumnReader};
use rowtide::types::{Type, Value, ValueError, fold_name};

use crate::Formulas;
pub use feed::FeedWriter;
pub use narrator::Narrator;
pub use terminal::{Look, printable};

/// The type of a column of LSNs.
pub(crate) const LSN: Type = Type::Binary(10);

/// A way to write result sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Aligned columns, for people.
    Table(Look),
    /// A header row and the rows of each set, with a blank line between two sets. NULL is an empty field, and the
    /// empty text is `""`.
    Csv(Formulas),
    /// One JSON object a line.
    JsonLines,
    /// A Parquet file. All its sets must have the same columns.
    Parquet,
    /// An Arrow IPC file. All its sets must have the same columns.
    Arrow,
}

/// Why results could not be written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OutputError {
    /// The destination failed, or its reader has gone.
    #[error("cannot write the output: {0}")]
    Io(#[from] io::Error),
    /// A column holds something that has no text.
    #[error("cannot write the output: {0}")]
    Value(#[from] ValueError),
    /// A second result set does not fit a file that has one schema.
    #[error(
        "a Parquet or Arrow file holds one set of columns, but the results have several; write each to its own file, or use csv or jsonl"
    )]
    SeveralSchemas,
    /// A row came outside a result set, or with another number of columns.
    #[error("a row does not fit the current result set; begin a set with its columns first")]
    StrayRow,
    /// A feed's rows could not be read as values.
    #[error(transparent)]
    Feed(#[from] rowtide::QueryError),
    /// The Parquet or Arrow library refused the data.
    #[error("cannot encode the output: {0}")]
    Encoding(String),
}

impl From<ArrowError> for OutputError {
    fn from(error: ArrowError) -> Self {
        match error {
            ArrowError::IoError(_, source) => Self::Io(source),
            other => Self::Encoding(other.to_string()),
        }
    }
}

impl From<ParquetError> for OutputError {
    fn from(error: ParquetError) -> Self {
        match error {
            ParquetError::External(source) => source
                .downcast()
                .map_or_else(|other| Self::Encoding(other.to_string()), |source| Self::Io(*source)),
            other => Self::Encoding(other.to_string()),
        }
    }
}

type Result<T, E = OutputError> = std::result::Result<T, E>;

/// Where output goes. The text formats hand it whole lines.
type Sink<'a> = Box<dyn Write + Send + 'a>;

/// What each format does. `begin` starts a result set, and `write` adds to it.
trait Encoder: Send {
    fn begin(&mut self, schema: &SchemaRef) -> Result<()>;
    fn write(&mut self, batch: &RecordBatch) -> Result<()>;
    fn write_row(&mut self, schema: &SchemaRef, row: &[Value<'_>]) -> Result<()> {
        let array = |(ty, value)| {
            let mut builder = ColumnBuilder::new(ty, 1);
            builder.push_value(value).map(|()| builder.finish())
        };
        let arrays = column_types(schema)?.into_iter().zip(row).map(array);
        self.write(&RecordBatch::try_new(schema.clone(), arrays.collect::<Result<_, _>>()?)?)
    }
    fn flush(&mut self) -> Result<()>;
    fn finish(self: Box<Self>) -> Result<()>;
}

/// Writes any number of result sets to one destination, in bounded memory. It does its own buffering.
///
/// ```
/// # use std::sync::Arc;
/// # use arrow_array::{ArrayRef, RecordBatch, StringArray};
/// # use rowtide_io::{Format, Formulas, ResultWriter};
/// let names: ArrayRef = Arc::new(StringArray::from(vec![Some("a, b"), Some(""), None]));
/// let batch = RecordBatch::try_from_iter([("name", names)])?;
///
/// let mut csv = Vec::new();
/// let mut writer = ResultWriter::new(Format::Csv(Formulas::Guarded), &mut csv);
/// writer.begin(&batch.schema())?;
/// writer.write(&batch)?;
/// writer.finish()?;
/// assert_eq!(csv, b"name\n\"a, b\"\n\"\"\n\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ResultWriter<'a> {
    encoder: Box<dyn Encoder + 'a>,
    /// That of the current result set.
    schema: Option<SchemaRef>,
}

impl<'a> ResultWriter<'a> {
    /// A writer that has written nothing yet.
    pub fn new(format: Format, destination: impl Write + Send + 'a) -> Self {
        let sink: Sink<'a> = Box::new(destination);
        let encoder: Box<dyn Encoder + 'a> = match format {
            Format::Table(look) => Box::new(grid::Grid::new(sink, look)),
            Format::Csv(formulas) => Box::new(lines::Lines::new(sink, csv::Csv::new(formulas))),
            Format::JsonLines => Box::new(lines::Lines::new(sink, jsonl::JsonLines::default())),
            Format::Parquet => {
                Box::new(columnar::OneSchema::<columnar::ParquetFile<'a>>::new(sink))
            }
            Format::Arrow => Box::new(columnar::OneSchema::<columnar::ArrowFile<'a>>::new(sink)),
        };
        Self { encoder, schema: None }
    }

    /// Starts a result set, ending the one before it. The fields' metadata gives the exact column types.
    pub fn begin(&mut self, schema: &SchemaRef) -> Result<()> {
        self.flush()?;
        self.schema = Some(schema.clone());
        self.encoder.begin(schema)
    }

    /// Adds rows to the current result set, or starts one with the batch's schema if there is none.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        if self.schema.is_none() {
            self.begin(batch.schema_ref())?;
        }
        self.encoder.write(batch)
    }

    /// Adds one row to the current result set. Each value must be of its column's type.
    ///
    /// For CSV and JSON Lines this is much quicker than a batch of one row.
    pub fn write_row(&mut self, row: &[Value<'_>]) -> Result<()> {
        match &self.schema {
            Some(schema) if schema.fields().len() == row.len() => {
                self.encoder.write_row(schema, row)
            }
            _ => Err(OutputError::StrayRow),
        }
    }

    /// Hands over all rows written so far, if the format is a text. More rows of the same set may follow.
    pub fn flush(&mut self) -> Result<()> {
        if self.schema.is_some() { self.encoder.flush() } else { Ok(()) }
    }

    /// Ends the current result set, if there is one, and flushes it.
    pub fn end(&mut self) -> Result<()> {
        self.flush()?;
        self.schema = None;
        Ok(())
    }

    /// Ends the output. A Parquet or Arrow file is unreadable without this.
    pub fn finish(mut self) -> Result<()> {
        self.end()?;
        self.encoder.finish()
    }
}

fn column_types(schema: &Schema) -> Result<Vec<Type>> {
    let unsupported = |name: String| ValueError::UnsupportedArrow { name: name.into() }.into();
    (schema.fields().iter())
        .map(|field| {
            Type::from_arrow(field).ok_or_else(|| unsupported(field.data_type().to_string()))
        })
        .collect()
}

fn column_readers(arrays: &[ArrayRef]) -> Result<Vec<ColumnReader<'_>>> {
    arrays.iter().map(|array| Ok(ColumnReader::new(array)?)).collect()
}

/// Names for formats that find columns by name: an unnamed third column is `c3`, and a second `id` is `id_2`.
fn distinct_names(schema: &Schema) -> Vec<String> {
    let mut taken = HashSet::new();
    let distinct = |(position, name): (usize, &String)| {
        let base = if name.is_empty() { format!("c{position}") } else { name.clone() };
        let mut candidates =
            [base.clone()].into_iter().chain((2..).map(|repeat| format!("{base}_{repeat}")));
        candidates.find(|candidate| taken.insert(fold_name(candidate))).unwrap_or_default()
    };
    (1..).zip(schema.fields().iter().map(|field| field.name())).map(distinct).collect()
}
