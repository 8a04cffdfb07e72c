//! Parquet and Arrow files. Each has one schema, which the first result set gives it.

use std::cmp::Reverse;
use std::io::BufWriter;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_ipc::writer::FileWriter;
use arrow_schema::{DataType, Field, FieldRef, Schema, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowColumnWriter, ArrowLeafColumn, ArrowRowGroupWriterFactory,
    compute_leaves,
};
use parquet::basic::{Compression, Encoding};
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::SerializedFileWriter;
use rayon::prelude::*;
use rowtide::types::Type;

use super::{Encoder, LSN, OutputError, Result, Sink, distinct_names};

/// A row group is held in memory until it is whole, so it ends at whichever of these comes first.
const ROW_GROUP_ROWS: usize = 1 << 19;
const ROW_GROUP_BYTES: usize = 64 << 20;
/// Batches wait until they are this large together, since waking the cores for each would leave them idle.
const WAITING_BYTES: usize = 16 << 20;

pub(super) trait ColumnarFile<'a>: Sized + Send {
    fn create(sink: Sink<'a>, schema: &SchemaRef) -> Result<Self>;
    fn append(&mut self, batch: &RecordBatch) -> Result<()>;
    fn close(self) -> Result<()>;
}

/// A file that is created with the first result set, and takes later sets of the same shape.
pub(super) struct OneSchema<'a, F> {
    sink: Option<Sink<'a>>,
    file: Option<(F, SchemaRef)>,
}

impl<'a, F> OneSchema<'a, F> {
    pub(super) fn new(sink: Sink<'a>) -> Self {
        Self { sink: Some(sink), file: None }
    }
}

impl<'a, F: ColumnarFile<'a>> Encoder for OneSchema<'a, F> {
    fn begin(&mut self, schema: &SchemaRef) -> Result<()> {
        let named = schema.fields().iter().zip(distinct_names(schema));
        let fields: Vec<_> = named
            .map(|(field, name)| Field::clone(field).with_name(name).with_nullable(true))
            .collect();
        let schema = Arc::new(Schema::new(fields));
        if let Some(sink) = self.sink.take() {
            self.file = Some((F::create(sink, &schema)?, Arc::clone(&schema)));
        }
        if self.file.as_ref().is_some_and(|(_, first)| *first == schema) {
            Ok(())
        } else {
            Err(OutputError::SeveralSchemas)
        }
    }

    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let (file, schema) = self.file.as_mut().ok_or(OutputError::SeveralSchemas)?;
        file.append(&RecordBatch::try_new(Arc::clone(schema), batch.columns().to_vec())?)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        if self.sink.is_some() {
            self.begin(&Arc::new(Schema::empty()))?;
        }
        self.file.map_or(Ok(()), |(file, _)| file.close())
    }
}

pub(super) struct ArrowFile<'a>(FileWriter<BufWriter<Sink<'a>>>);

impl<'a> ColumnarFile<'a> for ArrowFile<'a> {
    fn create(sink: Sink<'a>, schema: &SchemaRef) -> Result<Self> {
        Ok(Self(FileWriter::try_new_buffered(sink, schema)?))
    }

    fn append(&mut self, batch: &RecordBatch) -> Result<()> {
        Ok(self.0.write(batch)?)
    }

    fn close(mut self) -> Result<()> {
        Ok(self.0.finish()?)
    }
}

/// A Parquet file whose columns are encoded side by side, while the row group before is being written.
pub(super) struct ParquetFile<'a> {
    file: SerializedFileWriter<Sink<'a>>,
    factory: ArrowRowGroupWriterFactory,
    /// The open row group; empty if there is none.
    columns: Vec<OpenColumn>,
    rows: usize,
    /// The row group before, until it is written.
    closed: Vec<ArrowColumnChunk>,
    groups: usize,
}

struct OpenColumn {
    writer: ArrowColumnWriter,
    waiting: Vec<ArrowLeafColumn>,
    waiting_bytes: usize,
}

impl OpenColumn {
    fn encode(&mut self) -> Result<()> {
        self.waiting_bytes = 0;
        Ok(self.waiting.drain(..).try_for_each(|leaf| self.writer.write(&leaf))?)
    }
}

fn write_row_group(
    file: &mut SerializedFileWriter<Sink<'_>>,
    chunks: &mut Vec<ArrowColumnChunk>,
) -> Result<()> {
    if !chunks.is_empty() {
        let mut group = file.next_row_group()?;
        chunks.drain(..).try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
        group.close()?;
    }
    Ok(())
}

impl ParquetFile<'_> {
    /// The largest columns go first, so that the cores finish together.
    fn encode(&mut self) -> Result<()> {
        let mut columns = Vec::from_iter(&mut self.columns);
        columns.sort_by_key(|column| Reverse(column.waiting_bytes));
        let (written, encoded) = rayon::join(
            || write_row_group(&mut self.file, &mut self.closed),
            || columns.into_iter().par_bridge().try_for_each(OpenColumn::encode),
        );
        written.and(encoded)
    }

    fn close_row_group(&mut self) -> Result<()> {
        let chunks = self.columns.par_drain(..).map(|column| column.writer.close());
        self.closed = chunks.collect::<Result<_, _>>()?;
        self.rows = 0;
        Ok(())
    }
}

impl<'a> ColumnarFile<'a> for ParquetFile<'a> {
    fn create(sink: Sink<'a>, schema: &SchemaRef) -> Result<Self> {
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_dictionary_page_size_limit(256 << 10);
        // What outgrows its dictionary is mostly keys, times and LSNs, whose differences leave little to compress.
        let with_deltas = |properties: WriterPropertiesBuilder, field: &FieldRef| {
            let encoding = match field.data_type() {
                DataType::Int64 | DataType::Timestamp(..) => Encoding::DELTA_BINARY_PACKED,
                _ if Type::from_arrow(field) == Some(LSN) => Encoding::DELTA_BYTE_ARRAY,
                _ => return properties,
            };
            properties.set_column_encoding(field.name().as_str().into(), encoding)
        };
        let properties = schema.fields().iter().fold(properties, with_deltas).build();
        let (file, factory) = ArrowWriter::try_new(sink, Arc::clone(schema), Some(properties))?
            .into_serialized_writer()?;
        Ok(Self { file, factory, columns: Vec::new(), rows: 0, closed: Vec::new(), groups: 0 })
    }

    fn append(&mut self, batch: &RecordBatch) -> Result<()> {
        if self.columns.is_empty() {
            let open = |writer| OpenColumn { writer, waiting: Vec::new(), waiting_bytes: 0 };
            let writers = self.factory.create_column_writers(self.groups)?;
            self.columns = writers.into_iter().map(open).collect();
            self.groups += 1;
        }
        let mut columns = self.columns.iter_mut();
        for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
            for (leaf, column) in compute_leaves(field, array)?.into_iter().zip(&mut columns) {
                column.waiting.push(leaf);
                column.waiting_bytes += array.get_array_memory_size();
            }
        }
        self.rows += batch.num_rows();
        let waiting: usize = self.columns.iter().map(|column| column.waiting_bytes).sum();
        if self.rows < ROW_GROUP_ROWS && waiting < WAITING_BYTES {
            return Ok(());
        }
        self.encode()?;
        let bytes: usize = self.columns.iter().map(|column| column.writer.memory_size()).sum();
        if self.rows >= ROW_GROUP_ROWS || bytes >= ROW_GROUP_BYTES {
            self.close_row_group()?;
        }
        Ok(())
    }

    fn close(mut self) -> Result<()> {
        self.encode()?;
        if self.rows > 0 {
            self.close_row_group()?;
        }
        write_row_group(&mut self.file, &mut self.closed)?;
        self.file.close()?;
        Ok(())
    }
}
