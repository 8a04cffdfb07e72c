//! Turning the log's row operations into plain blocks.

use std::sync::Arc;

use rowtide_engine::log::{OperationKind, RowOperation};
use rowtide_engine::types::{RowLayout, RowView, SchemaVersion, ValueError};
use rowtide_engine::{ColumnId, Lsn, Schema};

use super::Block;
use super::column::ColumnBuffer;
use super::layout::{BlockWriter, Shape};
use super::operations::OperationBuffer;
use crate::codec::Effort;

/// A built block is a small part of a sealed one, so that whole ones pack it well.
const FULL_CHANGES: usize = super::MAX_CHANGES / 8;
const FULL_BYTES: usize = super::MAX_PLAIN_BYTES / 8;

struct Captured {
    shape: Shape,
    /// In the table's rows.
    position: usize,
    buffer: ColumnBuffer,
}

/// Collects the changes of one instance under one schema version. It keeps its buffers from one
/// block to the next.
pub struct BlockBuilder {
    layout: RowLayout,
    columns: Vec<Captured>,
    operations: OperationBuffer,
    /// Of the rows that were pushed; at least those of their captured cells.
    row_bytes: usize,
}

impl BlockBuilder {
    /// A builder for the `captured` columns of rows of `schema`. Those that it lacks are left out.
    pub(crate) fn new(schema: &Arc<Schema>, captured: &[ColumnId]) -> Self {
        let positions = captured.iter().filter_map(|&id| Some((id, schema.position(id)?)));
        Self::for_layout(schema.layout().clone(), positions)
    }

    /// A builder for some columns of rows of `layout`, given by id and position.
    ///
    /// # Panics
    /// If a position lies outside the layout.
    pub fn for_layout(
        layout: RowLayout,
        captured: impl IntoIterator<Item = (ColumnId, usize)>,
    ) -> Self {
        let types: Vec<_> = layout.types().collect();
        let mut columns = Vec::from_iter(captured.into_iter().map(|(id, position)| {
            let storage = types[position].storage();
            Captured { shape: Shape { id, storage }, position, buffer: ColumnBuffer::new(storage) }
        }));
        columns.sort_by_key(|column| column.shape.id);
        Self { layout, columns, operations: OperationBuffer::default(), row_bytes: 0 }
    }

    /// The schema version of the rows that it takes.
    pub(crate) fn version(&self) -> SchemaVersion {
        self.layout.version()
    }

    /// Whether [`finish`](Self::finish) must come before the next push.
    pub(crate) fn is_full(&self) -> bool {
        self.operations.len() >= FULL_CHANGES || self.row_bytes >= FULL_BYTES
    }

    /// Adds an operation of `commit`, unless it is an update that changed no captured column;
    /// says whether it did. Operations must come in the log's order.
    pub fn push(&mut self, commit: Lsn, operation: &RowOperation) -> Result<bool, ValueError> {
        let is_delete = operation.kind == OperationKind::Delete;
        let row = self.layout.view(if is_delete { operation.before } else { operation.after })?;
        let is_update = operation.kind == OperationKind::Update;
        let before = if is_update { Some(self.layout.view(operation.before)?) } else { None };
        if before.is_some_and(|before| self.is_same(before, row)) {
            return Ok(false);
        }
        // Two loops, so that neither asks for each column which kind this is.
        match before {
            Some(_) => self.columns.iter_mut().for_each(|c| c.buffer.push(c.position, row, before)),
            None => self.columns.iter_mut().for_each(|c| c.buffer.push(c.position, row, None)),
        }
        self.operations.push(commit, operation);
        self.row_bytes += operation.before.len() + operation.after.len();
        Ok(true)
    }

    /// Whether two rows agree in every captured column. Equal rows have equal bytes.
    fn is_same(&self, before: RowView, after: RowView) -> bool {
        if self.columns.len() == after.len() {
            return before.bytes() == after.bytes();
        }
        self.columns
            .iter()
            .all(|column| before.cell(column.position) == after.cell(column.position))
    }

    /// The block of what was pushed since the last one, if anything was.
    pub fn finish(&mut self) -> Option<Block> {
        if self.operations.len() == 0 {
            return None;
        }
        let cell_bytes: usize = self.columns.iter().map(|column| column.buffer.plain_bytes()).sum();

        let (version, count) = (self.version(), self.columns.len());
        let mut writer =
            BlockWriter::new(version, &self.operations, count, cell_bytes, Effort::Plain);
        for column in &mut self.columns {
            writer.column(column.shape, &mut column.buffer);
        }
        self.operations.clear();
        self.row_bytes = 0;
        Some(Block::written(writer))
    }
}
