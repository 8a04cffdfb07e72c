//! A block's bytes, wherever they are.

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rowtide_engine::env::SealedFile;
use rowtide_engine::{ColumnId, Error, Lsn, Result};

use super::join::join;
use super::layout::BlockWriter;
use super::memory::BlockBytes;
use super::{BlockReader, BlockSummary};
use crate::codec::{Effort, Malformed};

/// An immutable block, in memory or in a segment. A clone keeps the segment's contents readable.
#[derive(Clone)]
pub struct Block {
    summary: BlockSummary,
    place: Place,
}

#[derive(Clone)]
enum Place {
    Memory(Arc<BlockBytes>),
    File(Arc<SealedFile>, Range<usize>),
}

/// Stands for the file in an error about a block that has none.
const IN_MEMORY: &str = "a change block in memory";

impl Block {
    /// The block at `range` of a segment. Nothing is read yet.
    pub(crate) fn stored(
        file: Arc<SealedFile>,
        range: Range<usize>,
        summary: BlockSummary,
    ) -> Self {
        Self { summary, place: Place::File(file, range) }
    }

    /// The block with these [`bytes`](Self::bytes). Only its header is checked.
    #[cfg(test)]
    pub(super) fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        let header = super::layout::Header::parse(&bytes)
            .map_err(|cause| Error::corrupt(Path::new(IN_MEMORY), cause))?;
        Ok(Self { summary: header.summary, place: Place::Memory(Arc::new(BlockBytes(bytes))) })
    }

    pub(super) fn written(writer: BlockWriter) -> Self {
        let (summary, bytes) = writer.finish();
        Self { summary, place: Place::Memory(Arc::new(bytes)) }
    }

    /// Its LSN bounds and counts.
    pub fn summary(&self) -> &BlockSummary {
        &self.summary
    }

    /// Its length, in memory or in its segment.
    pub(crate) fn stored_bytes(&self) -> usize {
        match &self.place {
            Place::Memory(bytes) => bytes.len(),
            Place::File(_, range) => range.len(),
        }
    }

    /// Its encoding.
    pub(crate) fn bytes(&self) -> Result<&[u8]> {
        match &self.place {
            Place::Memory(bytes) => Ok(bytes),
            Place::File(file, range) => file.read(range.clone()),
        }
    }

    /// Part of its encoding. Only that part's checksums are checked.
    pub(super) fn part(&self, part: Range<usize>) -> Result<&[u8]> {
        match &self.place {
            Place::Memory(bytes) if part.start <= part.end && part.end <= bytes.len() => {
                Ok(&bytes[part])
            }
            Place::File(file, range) if part.start <= part.end && part.end <= range.len() => {
                file.read(range.start + part.start..range.start + part.end)
            }
            _ => Err(self.corrupt(Malformed("a part beyond its end"))),
        }
    }

    /// The error for damage in this block, which names its file.
    #[cold]
    pub fn corrupt(&self, detail: impl ToString) -> Error {
        match &self.place {
            Place::Memory(_) => Error::corrupt(Path::new(IN_MEMORY), detail),
            Place::File(file, _) => Error::corrupt(file.path(), detail),
        }
    }

    /// Decodes everything, to find damage that checksums do not show.
    pub(crate) fn verify(&self) -> Result<()> {
        let reader = BlockReader::open(self)?;
        let selection = reader.every_row(Lsn::ZERO)?;
        reader.command_ids(0..reader.len())?;
        reader.shapes().try_for_each(|shape| reader.read(shape.id, &selection).map(drop))
    }

    /// The commits that it has changes of, in order.
    pub(crate) fn commits(&self) -> Result<Vec<Lsn>> {
        let reader = BlockReader::open(self)?;
        let runs = reader.decoded(reader.operations()?.runs(0..reader.len()))?;
        let mut commits = Vec::from_iter(runs.map(|run| run.commit));
        commits.dedup();
        Ok(commits)
    }

    /// How many of its changes belong to the commits from `from` on.
    pub(crate) fn changes_since(&self, from: Lsn) -> Result<usize> {
        Ok(self.summary.changes() - BlockReader::open(self)?.seek(from, 0)?)
    }

    /// The block of just those changes, of which there must be some. It is compressed if this is.
    pub(crate) fn since(&self, from: Lsn) -> Result<Self> {
        let effort = if self.summary.is_compressed() { Effort::Compress } else { Effort::Plain };
        join(std::slice::from_ref(self), from, effort)
    }

    /// Visits the new and old cells of `column`, but not its NULLs, in the commits from `from` on.
    pub(crate) fn visit_cells<E: From<Error>>(
        &self,
        column: ColumnId,
        from: Lsn,
        visit: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let reader = BlockReader::open(self)?;
        let selection = reader.every_row(from)?;
        let cells = reader.read(column, &selection)?;
        cells.iter().flat_map(|cells| cells.iter().flatten()).try_for_each(visit)
    }
}

impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Block").field(&self.summary).finish()
    }
}
