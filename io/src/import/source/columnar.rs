//! The rows of a Parquet or Arrow file, which come with their types.

use std::fmt::Display;

use arrow_array::RecordBatch;
use arrow_ipc::reader::FileReader;
use arrow_schema::{ArrowError, SchemaRef};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::input::Input;
use crate::import::error::{ImportError, Result};
use crate::import::options::FileFormat;

/// The size of the batches to read, as far as the file's own figures tell.
const BATCH_BYTES: i64 = 1 << 20;
const BATCH_ROWS: i64 = 4096;

pub(in crate::import) struct Columnar {
    input: Input,
    format: FileFormat,
    pub(in crate::import) schema: SchemaRef,
}

/// One pass over the file.
struct Pass {
    schema: SchemaRef,
    batches: Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>>>,
    /// How many batches to expect.
    count: u64,
}

impl Columnar {
    pub(super) fn open(input: Input, format: FileFormat) -> Result<Self> {
        Ok(Self { schema: Pass::start(&input, format)?.schema, input, format })
    }

    /// The batches in order, each with the share of the file that has then been read.
    pub(in crate::import) fn batches(
        &self,
    ) -> Result<impl Iterator<Item = Result<(RecordBatch, f64)>>> {
        let Pass { batches, count, .. } = Pass::start(&self.input, self.format)?;
        Ok(batches.zip(1u32..).map(move |(batch, number)| {
            Ok((
                batch.map_err(|error| unreadable(self.format, error))?,
                f64::from(number) / count.max(1) as f64,
            ))
        }))
    }
}

impl Pass {
    fn start(input: &Input, format: FileFormat) -> Result<Self> {
        let file = input.file.try_clone()?;
        if format == FileFormat::Arrow {
            let reader = FileReader::try_new_buffered(file, None)
                .map_err(|error| unreadable(format, error))?;
            return Ok(Self {
                schema: reader.schema(),
                count: reader.num_batches() as u64,
                batches: Box::new(reader),
            });
        }
        let builder = ParquetRecordBatchReaderBuilder::try_new(file)
            .map_err(|error| unreadable(format, error))?;
        let row_bytes = builder
            .metadata()
            .row_groups()
            .iter()
            .map(|group| group.total_byte_size() / group.num_rows().max(1));
        let batch_rows = (BATCH_BYTES / row_bytes.max().unwrap_or(1).max(1)).clamp(1, BATCH_ROWS);
        let count = (builder.metadata().file_metadata().num_rows() / batch_rows).unsigned_abs() + 1;
        let schema = builder.schema().clone();
        let reader = builder
            .with_batch_size(batch_rows as usize)
            .build()
            .map_err(|error| unreadable(format, error))?;
        Ok(Self { schema, batches: Box::new(reader), count })
    }
}

fn unreadable(format: FileFormat, error: impl Display) -> ImportError {
    let format = if format == FileFormat::Arrow { "Arrow" } else { "Parquet" };
    ImportError::Columnar { format, detail: error.to_string() }
}
