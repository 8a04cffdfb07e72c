//! Formats with one line a row. Large batches are turned into text on all cores, while the text before them is
//! being written.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};
use rayon::prelude::*;
use rowtide::types::Value;
use rowtide::types::arrow::ColumnReader;

use super::{Encoder, Result, Sink, column_readers};

/// Rows that one task turns into text: enough to outweigh handing it over.
const ROWS_PER_PIECE: usize = 1024;

pub(super) trait LineFormat: Send + Sync {
    /// What stands between two result sets.
    const BETWEEN_SETS: &[u8];
    const LINE_START: &[u8];
    const LINE_END: &[u8];

    /// Takes note of the columns, and gives whatever comes before the rows.
    fn describe(&mut self, schema: &Schema) -> Result<Vec<u8>>;

    /// Writes a value, and what sets it off from the one before.
    fn write_field(&self, position: usize, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()>;
}

fn write_rows<F: LineFormat>(
    format: &F,
    columns: &[ColumnReader<'_>],
    rows: Range<usize>,
    out: &mut Vec<u8>,
) -> Result<()> {
    let mut value = Value::Null;
    for row in rows {
        out.extend_from_slice(F::LINE_START);
        for (position, column) in columns.iter().enumerate() {
            column.load(row, &mut value)?;
            format.write_field(position, &value, out)?;
        }
        out.extend_from_slice(F::LINE_END);
    }
    Ok(())
}

pub(super) struct Lines<'a, F> {
    sink: Sink<'a>,
    format: F,
    /// The schema of the latest set, and its header. Sets from one plan share their schema.
    described: Option<(SchemaRef, Vec<u8>)>,
    line: Vec<u8>,
    /// Text that is still to be written, in order.
    ready: Vec<Vec<u8>>,
    /// Emptied buffers, kept because fresh memory is slow to fill.
    spare: Vec<Vec<u8>>,
}

impl<'a, F> Lines<'a, F> {
    pub(super) fn new(sink: Sink<'a>, format: F) -> Self {
        Self {
            sink,
            format,
            described: None,
            line: Vec::new(),
            ready: Vec::new(),
            spare: Vec::new(),
        }
    }
}

impl<F: LineFormat> Encoder for Lines<'_, F> {
    fn begin(&mut self, schema: &SchemaRef) -> Result<()> {
        if self.described.is_some() {
            self.sink.write_all(F::BETWEEN_SETS)?;
        }
        let (_, header) = match &mut self.described {
            Some(same) if Arc::ptr_eq(&same.0, schema) => same,
            other => other.insert((schema.clone(), self.format.describe(schema)?)),
        };
        Ok(self.sink.write_all(header)?)
    }

    fn write_row(&mut self, _: &SchemaRef, row: &[Value<'_>]) -> Result<()> {
        let Self { sink, format, line, ready, .. } = self;
        drain(ready, sink)?;
        line.clear();
        line.extend_from_slice(F::LINE_START);
        for (position, value) in row.iter().enumerate() {
            format.write_field(position, value, line)?;
        }
        line.extend_from_slice(F::LINE_END);
        Ok(sink.write_all(line)?)
    }

    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let (columns, rows) = (column_readers(batch.columns())?, batch.num_rows());
        let Self { sink, format, ready, spare, .. } = self;
        let pieces = rows.div_ceil(ROWS_PER_PIECE);
        spare.resize_with(spare.len().max(pieces), Vec::new);
        let fill = |(piece, out): (usize, &mut Vec<u8>)| {
            let first = piece * ROWS_PER_PIECE;
            // Neighbours in the list share a cache line, so the buffer is filled away from it.
            let mut text = std::mem::take(out);
            write_rows(format, &columns, first..rows.min(first + ROWS_PER_PIECE), &mut text)
                .map(|()| *out = text)
        };
        let (written, filled) = if pieces > 1 {
            rayon::join(
                || drain(ready, sink),
                || spare[..pieces].par_iter_mut().enumerate().try_for_each(fill),
            )
        } else {
            (drain(ready, sink), spare[..pieces].iter_mut().enumerate().try_for_each(fill))
        };
        std::mem::swap(ready, spare);
        written.and(filled)
    }

    fn flush(&mut self) -> Result<()> {
        drain(&mut self.ready, &mut self.sink)?;
        Ok(self.sink.flush()?)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

fn drain(pieces: &mut [Vec<u8>], sink: &mut Sink<'_>) -> Result<()> {
    for piece in pieces {
        sink.write_all(piece)?;
        piece.clear();
    }
    Ok(())
}
