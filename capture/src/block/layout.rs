//! A block's header and directory.
//!
//! ```text
//! summary | columns u16 | end of operations u32 | (column id u32, width u8, end u32)... | operations | column...
//! ```

use std::ops::Range;

use rkyv::{Archive, Deserialize, Serialize};
use rowtide_engine::limits::MAX_COLUMNS;
use rowtide_engine::types::{SchemaVersion, Storage};
use rowtide_engine::{ColumnId, Lsn};

use super::column::ColumnBuffer;
use super::memory::BlockBytes;
use super::operations::OperationBuffer;
use super::{MAX_CHANGES, MAX_PLAIN_BYTES};
use crate::codec::{Effort, Input, Malformed, Output, Result, ensure};

const SUMMARY_BYTES: usize = 8 + 8 + 4 + 4 + 4 + 2 + 1;
/// The bytes before the directory.
pub(super) const HEADER_BYTES: usize = SUMMARY_BYTES + 2 + 4;
pub(super) const ENTRY_BYTES: usize = 4 + 1 + 4;

/// What can be known of a block without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub struct BlockSummary {
    first_commit: Lsn,
    last_commit: Lsn,
    changes: u32,
    updates: u32,
    plain_bytes: u32,
    version: SchemaVersion,
    is_compressed: bool,
}

impl BlockSummary {
    /// The commit of its first change, which may have begun in an earlier block.
    pub fn first_commit(&self) -> Lsn {
        self.first_commit
    }

    /// The commit of its last change, which may go on in a later block.
    pub fn last_commit(&self) -> Lsn {
        self.last_commit
    }

    /// Its inserts, updates and deletes; at least one.
    pub fn changes(&self) -> usize {
        self.changes as usize
    }

    /// How many of its changes are updates.
    pub fn updates(&self) -> usize {
        self.updates as usize
    }

    /// About how much memory its changes take when not compressed.
    pub fn plain_bytes(&self) -> usize {
        self.plain_bytes as usize
    }

    /// The schema version of its rows.
    pub fn version(&self) -> SchemaVersion {
        self.version
    }

    /// Whether [`compress`](super::compress) made it.
    pub(crate) fn is_compressed(&self) -> bool {
        self.is_compressed
    }

    fn write(&self, header: &mut [u8]) {
        let commits = [self.first_commit, self.last_commit].map(|lsn| lsn.get().to_le_bytes());
        let counts = [self.changes, self.updates, self.plain_bytes].map(u32::to_le_bytes);
        let [low, high] = self.version.0.to_le_bytes();
        header[..16].copy_from_slice(commits.as_flattened());
        header[16..28].copy_from_slice(counts.as_flattened());
        header[28..SUMMARY_BYTES].copy_from_slice(&[low, high, self.is_compressed.into()]);
    }

    fn parse(input: &mut Input) -> Result<Self> {
        let summary = Self {
            first_commit: Lsn::new(input.word()? as u64),
            last_commit: Lsn::new(input.word()? as u64),
            changes: input.size()? as u32,
            updates: input.size()? as u32,
            plain_bytes: input.size()? as u32,
            version: SchemaVersion(u16::from_le_bytes(input.array()?)),
            is_compressed: input.byte()? != 0,
        };
        let is_possible = (1..=MAX_CHANGES).contains(&summary.changes())
            && summary.updates <= summary.changes
            && summary.first_commit <= summary.last_commit;
        ensure(is_possible, "an impossible header")?;
        Ok(summary)
    }
}

/// A column as a block names it. Blocks list their columns by rising id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    pub(super) id: ColumnId,
    pub(super) storage: Storage,
}

/// Appends a block's parts in order, filling in its directory as they end.
pub(super) struct BlockWriter {
    summary: BlockSummary,
    effort: Effort,
    bytes: BlockBytes,
    next_entry: usize,
}

impl BlockWriter {
    /// Writes everything before the `columns`, whose cells take about `cell_bytes`. There is at
    /// least one operation.
    pub(super) fn new(
        version: SchemaVersion,
        operations: &OperationBuffer,
        columns: usize,
        cell_bytes: usize,
        effort: Effort,
    ) -> Self {
        let (first_commit, last_commit) = operations.commit_bounds();
        let summary = BlockSummary {
            first_commit,
            last_commit,
            changes: operations.len() as u32,
            updates: operations.updates() as u32,
            plain_bytes: operations.plain_bytes() as u32,
            version,
            is_compressed: effort == Effort::Compress,
        };
        let cell_bytes = cell_bytes.min(MAX_PLAIN_BYTES);
        let framing = 96 + columns * (48 + operations.len() / 2);
        let mut bytes = BlockBytes::with_capacity(match effort {
            Effort::Plain => cell_bytes + operations.plain_bytes() + framing,
            Effort::Pack | Effort::Compress => cell_bytes / 3,
        });
        bytes.resize(SUMMARY_BYTES, 0);
        bytes.extend((columns as u16).to_le_bytes());
        bytes.resize(HEADER_BYTES + columns * ENTRY_BYTES, 0);
        operations.write(effort, &mut bytes);
        let end = bytes.len();
        bytes.set_size(HEADER_BYTES - 4, end);
        Self { summary, effort, bytes, next_entry: HEADER_BYTES }
    }

    /// Writes the next column, and leaves its buffer empty.
    pub(super) fn column(&mut self, shape: Shape, buffer: &mut ColumnBuffer) {
        self.summary.plain_bytes =
            self.summary.plain_bytes.saturating_add(buffer.plain_bytes() as u32);
        buffer.drain(self.effort, &mut self.bytes);
        self.bytes.set_size(self.next_entry, shape.id.get() as usize);
        self.bytes[self.next_entry + 4] = match shape.storage {
            Storage::Fixed(width) => width as u8,
            Storage::Variable => 0,
        };
        let end = self.bytes.len();
        self.bytes.set_size(self.next_entry + 5, end);
        self.next_entry += ENTRY_BYTES;
    }

    pub(super) fn finish(mut self) -> (BlockSummary, BlockBytes) {
        self.summary.write(&mut self.bytes);
        self.bytes.trim();
        (self.summary, self.bytes)
    }
}

/// The fixed start of a block.
pub(super) struct Header {
    pub(super) summary: BlockSummary,
    pub(super) directory: Range<usize>,
    pub(super) operations: Range<usize>,
}

impl Header {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        let mut input = Input(bytes);
        let summary = BlockSummary::parse(&mut input)?;
        let columns = usize::from(u16::from_le_bytes(input.array()?));
        ensure(columns <= MAX_COLUMNS, "too many columns")?;
        let directory = HEADER_BYTES..HEADER_BYTES + columns * ENTRY_BYTES;
        Ok(Self { summary, operations: directory.end..input.size()?, directory })
    }

    /// Each column of the `directory`, and where its bytes lie.
    pub(super) fn columns(&self, directory: &[u8]) -> Result<Vec<(Shape, Range<usize>)>> {
        let mut columns = Vec::with_capacity(directory.len() / ENTRY_BYTES);
        let mut start = self.operations.end;
        for entry in directory.chunks(ENTRY_BYTES) {
            let mut entry = Input(entry);
            let id = ColumnId::new(entry.size()? as u32);
            let storage = match entry.byte()? {
                0 => Storage::Variable,
                width @ (1 | 2 | 4 | 8 | 16) => Storage::Fixed(width.into()),
                _ => return Err(Malformed("a column of an unknown width")),
            };
            let end = entry.size()?;
            columns.push((Shape { id, storage }, start..end));
            start = end;
        }
        ensure(columns.is_sorted_by(|a, b| a.0.id < b.0.id), "columns out of order")?;
        Ok(columns)
    }
}
