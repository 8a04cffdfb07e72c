//! What blocks of changes and pages of commits have in common, so that both are buffered, stored,
//! merged and cleaned up by the same code.

use std::ops::Range;
use std::sync::Arc;

use rkyv::{Archive, Deserialize, Serialize};
use rowtide_engine::env::SealedFile;
use rowtide_engine::{Lsn, Result};

use super::commit_page::CommitSummary;
use crate::block::{self, Block, BlockSummary};

/// What is known of a page without reading it.
#[derive(Clone, Copy, Debug, Archive, Serialize, Deserialize)]
pub(crate) enum Summary {
    Changes(BlockSummary),
    Commits(CommitSummary),
}

impl Summary {
    pub(crate) fn first_commit(&self) -> Lsn {
        match self {
            Self::Changes(summary) => summary.first_commit(),
            Self::Commits(summary) => summary.first,
        }
    }

    pub(crate) fn last_commit(&self) -> Lsn {
        match self {
            Self::Changes(summary) => summary.last_commit(),
            Self::Commits(summary) => summary.last.lsn,
        }
    }
}

/// An immutable run of rows in LSN order, cheap to clone. It starts out plain, and is compressed
/// together with its neighbours before it is stored.
pub(crate) trait Page: Clone + Send + Sync + 'static {
    fn summary(&self) -> Summary;

    /// The page at `range` of a file; `None` if the summary is of the other kind.
    fn stored(file: Arc<SealedFile>, range: Range<usize>, summary: Summary) -> Option<Self>;

    /// The bytes that it takes up, in memory or in its file.
    fn size(&self) -> usize;

    /// Its stored form, if it is compressed.
    fn compressed_bytes(&self) -> Result<Option<&[u8]>>;

    /// The share of its rows, from 0 to 1, that belong to commits from `floor` on.
    fn share_since(&self, floor: Lsn) -> Result<f64>;

    /// A page of just those rows, of which there must be some.
    fn since(&self, floor: Lsn) -> Result<Self>;

    /// Decodes all of it.
    fn verify(&self) -> Result<()>;

    /// Joins small pages at the end, which keeps the list short under a stream of tiny commits.
    fn join_small(tail: &mut Vec<Self>) -> Result<()>;

    /// How many leading pages make one compressed page; at least one, if there is any.
    fn fitting(pages: &[Self]) -> usize;

    /// Makes one compressed page of pages that fit.
    fn compress(pages: &[Self]) -> Result<Self>;
}

impl Page for Block {
    fn summary(&self) -> Summary {
        Summary::Changes(*Block::summary(self))
    }

    fn stored(file: Arc<SealedFile>, range: Range<usize>, summary: Summary) -> Option<Self> {
        let Summary::Changes(summary) = summary else { return None };
        Some(Block::stored(file, range, summary))
    }

    fn size(&self) -> usize {
        self.stored_bytes()
    }

    fn compressed_bytes(&self) -> Result<Option<&[u8]>> {
        Block::summary(self).is_compressed().then(|| self.bytes()).transpose()
    }

    fn share_since(&self, floor: Lsn) -> Result<f64> {
        Ok(self.changes_since(floor)? as f64 / Block::summary(self).changes() as f64)
    }

    fn since(&self, floor: Lsn) -> Result<Self> {
        Block::since(self, floor)
    }

    fn verify(&self) -> Result<()> {
        Block::verify(self)
    }

    fn join_small(tail: &mut Vec<Self>) -> Result<()> {
        block::join_small(tail)
    }

    fn fitting(pages: &[Self]) -> usize {
        block::fitting(pages)
    }

    fn compress(pages: &[Self]) -> Result<Self> {
        block::compress(pages)
    }
}
