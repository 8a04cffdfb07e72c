//! Cutting a range of commits into pieces of blocks, each the work of one job.

use std::ops::{Range, RangeInclusive};
use std::sync::{Arc, OnceLock};

use rowtide_capture::View;
use rowtide_capture::block::{Block, BlockReader};
use rowtide_engine::{Engine, Lsn, Reservation};

use crate::Result;
use crate::ahead::Resources;

/// Changes this large come in small pieces, which are decoded within the cache and into recycled
/// buffers. Each piece costs some memory, so a range is not cut into many more than that.
const LARGE_CHANGE_BYTES: usize = 16 << 10;
const SMALL_PIECE_BYTES: usize = 512 << 10;
const MAX_SMALL_PIECES: usize = 4096;

/// What a query reads, and what it may use for that.
pub(crate) struct Scope {
    pub(crate) resources: Resources,
    pub(crate) memory: Reservation,
    first_commit: Lsn,
    /// A piece for each block; none is empty.
    spans: Vec<Piece>,
}

impl Scope {
    pub(crate) fn new(view: &View, commits: RangeInclusive<Lsn>, engine: &Engine) -> Result<Self> {
        let (from, to) = (*commits.start(), *commits.end());
        let blocks = if commits.is_empty() { Vec::new() } else { view.blocks(from, to)? };
        let mut spans = Vec::with_capacity(blocks.len());
        for block in blocks {
            let summary = *block.summary();
            let mut span = Piece::new(block, 0..summary.changes());
            if summary.first_commit() < from {
                span.changes.start = span.reader()?.seek(from, 0)?;
            }
            if summary.last_commit() > to {
                span.changes.end = span.reader()?.seek(to.next(), 0)?;
            }
            spans.extend((!span.changes.is_empty()).then_some(span));
        }
        let resources = Resources::of(engine.options(), spans.iter().map(Piece::plain_bytes).sum());
        Ok(Self { resources, memory: engine.reserve_memory(), first_commit: from, spans })
    }

    /// Leaves out the first commit's operations below `command_id`. A large commit spans many
    /// blocks, so they are searched by halves.
    pub(crate) fn skip_to_command(&mut self, command_id: u32) -> Result<()> {
        let seek = |span: &Piece| {
            Ok::<_, crate::Error>(span.reader()?.seek(self.first_commit, command_id)?)
        };
        let mut unknown = 0..self.spans.partition_point(|span| {
            span.source.block.summary().first_commit() <= self.first_commit
        });
        while !unknown.is_empty() {
            let middle = unknown.start.midpoint(unknown.end);
            let span = &mut self.spans[middle];
            span.changes.start = span.changes.start.max(seek(span)?);
            if span.changes.is_empty() {
                unknown.start = middle + 1;
            } else {
                unknown.end = middle;
            }
        }
        self.spans.drain(..unknown.start);
        Ok(())
    }

    pub(crate) fn spans(&self) -> &[Piece] {
        &self.spans
    }

    /// Pieces of at most `max_changes` and about `max_bytes`, in order.
    pub(crate) fn pieces(
        self,
        max_changes: usize,
        max_bytes: usize,
    ) -> impl DoubleEndedIterator<Item = Piece> {
        let bytes: usize = self.spans.iter().map(Piece::plain_bytes).sum();
        let small_bytes = (bytes / MAX_SMALL_PIECES).max(SMALL_PIECE_BYTES).min(max_bytes);
        self.spans.into_iter().flat_map(move |span| {
            let is_large = span.bytes_per_change() >= LARGE_CHANGE_BYTES;
            let max_bytes = if is_large { small_bytes } else { max_bytes };
            let most = (max_bytes / span.bytes_per_change()).clamp(1, max_changes);
            let Range { start, end } = span.changes;
            let even = (end - start).div_ceil((end - start).div_ceil(most));
            let piece =
                move |start: usize| Piece { changes: start..end.min(start + even), ..span.clone() };
            (start..end).step_by(even).map(piece)
        })
    }
}

/// A block that is opened when first needed, and closed with the last piece of it.
struct Source {
    block: Block,
    reader: OnceLock<BlockReader>,
}

/// Some consecutive changes of one block.
#[derive(Clone)]
pub(crate) struct Piece {
    source: Arc<Source>,
    pub(crate) changes: Range<usize>,
}

impl Piece {
    fn new(block: Block, changes: Range<usize>) -> Self {
        Self { source: Arc::new(Source { block, reader: OnceLock::new() }), changes }
    }

    /// The same changes for another pass. What that pass decodes is freed when it is through.
    pub(crate) fn reopened(&self) -> Self {
        Self::new(self.source.block.clone(), self.changes.clone())
    }

    pub(crate) fn reader(&self) -> Result<&BlockReader> {
        if let Some(reader) = self.source.reader.get() {
            return Ok(reader);
        }
        let reader = BlockReader::open(&self.source.block)?;
        Ok(self.source.reader.get_or_init(|| reader))
    }

    /// About how much its changes take when decoded.
    fn plain_bytes(&self) -> usize {
        self.changes.len() * self.bytes_per_change()
    }

    /// The plain size of an average change of its block; at least 1.
    pub(crate) fn bytes_per_change(&self) -> usize {
        let summary = self.source.block.summary();
        (summary.plain_bytes() / summary.changes().max(1)).max(1)
    }
}
