//! Seeking in a block and decoding parts of it.

use std::ops::Range;
use std::sync::OnceLock;

use arrow_buffer::BooleanBuffer;
use rowtide_engine::log::OperationKind;
use rowtide_engine::types::Storage;
use rowtide_engine::{ColumnId, Lsn, Result};

use super::column::{Column, ColumnIndex};
use super::layout::{HEADER_BYTES, Header, Shape};
use super::operations::{self, Operations};
use super::{Block, Selection};
use crate::codec::{self, Cells, Scratch, UuidTexts, ensure};

struct Listed {
    shape: Shape,
    bytes: Range<usize>,
    index: OnceLock<codec::Result<ColumnIndex>>,
}

/// An opened block, which threads may share. It touches a column's bytes only when asked for that
/// column, and keeps what later reads of it would decode again.
///
/// Changes are numbered from zero in LSN order. A range that ends past the block is an error.
pub struct BlockReader {
    block: Block,
    operations: Range<usize>,
    columns: Vec<Listed>,
}

impl BlockReader {
    /// Reads the directory.
    pub fn open(block: &Block) -> Result<Self> {
        let damaged = |cause| block.corrupt(cause);
        let header = Header::parse(block.part(0..HEADER_BYTES)?).map_err(damaged)?;
        ensure(header.summary == *block.summary(), "another header than its segment lists")
            .map_err(damaged)?;
        let columns = header.columns(block.part(header.directory.clone())?).map_err(damaged)?;
        let list = |(shape, bytes)| Listed { shape, bytes, index: OnceLock::new() };
        let columns = columns.into_iter().map(list).collect();
        Ok(Self { block: block.clone(), operations: header.operations, columns })
    }

    /// The block that it reads.
    pub fn block(&self) -> &Block {
        &self.block
    }

    pub(super) fn len(&self) -> usize {
        self.block.summary().changes()
    }

    /// The number of changes before operation `command_id` of `commit`; neither need exist.
    pub fn seek(&self, commit: Lsn, command_id: u32) -> Result<usize> {
        let operations = self.operations()?;
        let start = self.decoded(operations.seek(commit))?;
        if command_id == 0 {
            return Ok(start);
        }
        let end = self.decoded(operations.seek(commit.next()))?;
        Ok(start + self.command_ids(start..end)?.partition_point(|&id| id < command_id))
    }

    /// What each of `changes` did.
    pub fn kinds(&self, changes: Range<usize>) -> Result<Vec<OperationKind>> {
        self.check(&changes)?;
        let codes = self.decoded(self.operations()?.kinds.read(changes))?;
        Ok(codes.iter().map(|&code| operations::kind(code)).collect())
    }

    /// The number of the commit LSN of each of `changes`.
    pub fn commits(&self, changes: Range<usize>) -> Result<Scratch<u64>> {
        self.check(&changes)?;
        self.decoded(self.operations()?.spread(changes, |run| run.commit.get()))
    }

    /// The number of the own LSN of each of `changes`.
    pub fn numbers(&self, changes: Range<usize>) -> Result<Scratch<u64>> {
        self.check(&changes)?;
        self.decoded(self.operations()?.numbers.read(changes)).map(Scratch::cast)
    }

    /// The place of each of `changes` in its commit, from 1.
    pub fn command_ids(&self, changes: Range<usize>) -> Result<Scratch<u32>> {
        let numbers = self.numbers(changes.clone())?;
        let bases = self.decoded(self.operations()?.spread(changes, |run| run.base as u64))?;
        let pairs = numbers.iter().zip(bases.iter());
        Ok(Scratch::collect(pairs.map(|(number, &base)| number.wrapping_sub(base) as u32)))
    }

    /// How the block stores `column`, if it has it.
    pub fn storage(&self, column: ColumnId) -> Option<Storage> {
        self.find(column).map(|listed| listed.shape.storage)
    }

    /// Which of `changes` are updates that changed `column`; `None` if none in the block is.
    pub fn changed(
        &self,
        column: ColumnId,
        changes: Range<usize>,
    ) -> Result<Option<BooleanBuffer>> {
        self.check(&changes)?;
        let Some(listed) = self.find(column) else { return Ok(None) };
        let changed = self.index(listed)?.changed.as_ref();
        Ok(changed.map(|changed| changed.bits.slice(changes.start, changes.len())))
    }

    /// The cells of `column` in the selected rows; `None` if the block lacks the column.
    pub fn read(&self, column: ColumnId, selection: &Selection) -> Result<Option<Cells>> {
        self.check(&selection.changes())?;
        self.column(column)?.map(|column| self.decoded(column.read(selection))).transpose()
    }

    /// The cells of `column` in `changes`, if they are all UUIDs as text in one letter case. It is
    /// much faster than reading that text.
    pub fn read_uuids(&self, column: ColumnId, changes: Range<usize>) -> Result<Option<UuidTexts>> {
        self.check(&changes)?;
        self.column(column)?.map_or(Ok(None), |column| self.decoded(column.read_uuids(changes)))
    }

    /// Both images of every change in the commits from `from` on.
    pub(super) fn every_row(&self, from: Lsn) -> Result<Selection> {
        let first = self.seek(from, 0)?;
        Ok(Selection::both_images(first, &self.kinds(first..self.len())?))
    }

    pub(super) fn shapes(&self) -> impl ExactSizeIterator<Item = Shape> {
        self.columns.iter().map(|listed| listed.shape)
    }

    pub(super) fn operations(&self) -> Result<Operations<'_>> {
        self.decoded(Operations::parse(self.block.part(self.operations.clone())?, self.len()))
    }

    pub(super) fn column(&self, id: ColumnId) -> Result<Option<Column<'_>>> {
        let Some(listed) = self.find(id) else { return Ok(None) };
        let bytes = self.block.part(listed.bytes.clone())?;
        self.decoded(Column::open(bytes, listed.shape.storage, self.index(listed)?)).map(Some)
    }

    /// Names the file in a decoder's error.
    pub(super) fn decoded<T>(&self, result: codec::Result<T>) -> Result<T> {
        result.map_err(|cause| self.block.corrupt(cause))
    }

    fn find(&self, id: ColumnId) -> Option<&Listed> {
        let found = self.columns.binary_search_by_key(&id, |listed| listed.shape.id);
        self.columns.get(found.ok()?)
    }

    fn index<'a>(&self, listed: &'a Listed) -> Result<&'a ColumnIndex> {
        let index = match listed.index.get() {
            Some(index) => index,
            None => {
                let bytes = self.block.part(listed.bytes.clone())?;
                listed.index.get_or_init(|| ColumnIndex::parse(bytes, self.len()))
            }
        };
        self.decoded(index.as_ref().map_err(|&cause| cause))
    }

    fn check(&self, changes: &Range<usize>) -> Result<()> {
        self.decoded(ensure(
            changes.start <= changes.end && changes.end <= self.len(),
            "too few changes",
        ))
    }
}
