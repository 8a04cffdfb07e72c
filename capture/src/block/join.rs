//! Making one block of several: cheaply while they are open, and compressed when they are sealed.

use std::path::Path;

use rowtide_engine::{Error, Lsn, Result};

use super::layout::BlockWriter;
use super::memory::Workspace;
use super::{Block, BlockReader, MAX_CHANGES, MAX_PLAIN_BYTES};
use crate::codec::{Effort, ensure};

/// How many blocks of one size [`join_small`] lets gather.
const FAN_IN: usize = 8;
/// From these sizes on, a block's fixed costs no longer matter to a query.
const LARGE_CHANGES: usize = FAN_IN.pow(3);
const LARGE_BYTES: usize = MAX_PLAIN_BYTES / 64;

/// Joins the last blocks of an open tail whenever eight of a size have gathered. Called after each
/// push, it copies a change at most three times and keeps the tail short.
pub(crate) fn join_small(tail: &mut Vec<Block>) -> Result<()> {
    let level = |block: &Block| block.summary().changes().max(1).ilog(FAN_IN);
    let is_small = |block: &Block| {
        let summary = block.summary();
        !summary.is_compressed()
            && summary.changes() < LARGE_CHANGES
            && summary.plain_bytes() < LARGE_BYTES
    };
    while let Some(last) = tail.last().filter(|last| is_small(last)) {
        let is_peer = |block: &&Block| {
            is_small(block)
                && block.summary().version() == last.summary().version()
                && level(block) <= level(last)
        };
        let count = tail.iter().rev().take_while(is_peer).count();
        if count < FAN_IN {
            break;
        }
        let start = tail.len() - count;
        let end = start + fitting(&tail[start..]);
        let joined = join(&tail[start..end], Lsn::ZERO, Effort::Plain)?;
        tail.splice(start..end, [joined]);
    }
    Ok(())
}

/// How many of the first `blocks` make one block: at least one, if there are any.
pub(crate) fn fitting(blocks: &[Block]) -> usize {
    let Some((first, rest)) = blocks.split_first() else { return 0 };
    let first = first.summary();
    let (mut changes, mut bytes) = (first.changes(), first.plain_bytes());
    let fits = |block: &&Block| {
        let next = block.summary();
        (changes, bytes) = (changes + next.changes(), bytes + next.plain_bytes());
        next.version() == first.version() && changes <= MAX_CHANGES && bytes <= MAX_PLAIN_BYTES
    };
    1 + rest.iter().take_while(fits).count()
}

/// One compressed block of consecutive `blocks` of an instance, which must fit in one.
pub fn compress(blocks: &[Block]) -> Result<Block> {
    join(blocks, Lsn::ZERO, Effort::Compress)
}

/// The block of the changes of `blocks` in the commits from `from` on. It works a column at a
/// time, so that what is being encoded stays in the cache.
pub(super) fn join(blocks: &[Block], from: Lsn, effort: Effort) -> Result<Block> {
    let (mut parts, mut workspace) = (Vec::with_capacity(blocks.len()), Workspace::take());
    let Workspace { operations, column: buffer } = &mut workspace;
    for block in blocks {
        let reader = BlockReader::open(block)?;
        let changes = reader.seek(from, 0)?..reader.len();
        reader.decoded(operations.append(&reader.operations()?, changes.clone()))?;
        parts.push((reader, changes));
    }
    let is_one_block = operations.len() > 0 && fitting(blocks) == blocks.len();
    let Some((first, _)) = parts.first().filter(|_| is_one_block) else {
        return Err(Error::corrupt(
            Path::new("a change segment"),
            "its changes do not make one block",
        ));
    };
    for (reader, _) in &parts {
        reader.decoded(ensure(
            reader.shapes().eq(first.shapes()),
            "other columns than its neighbour",
        ))?;
    }
    let version = first.block().summary().version();
    let plain_bytes: usize = blocks.iter().map(|block| block.summary().plain_bytes()).sum();
    let cell_bytes = plain_bytes.saturating_sub(operations.plain_bytes());
    let mut writer =
        BlockWriter::new(version, operations, first.shapes().len(), cell_bytes, effort);
    for shape in first.shapes() {
        buffer.set_storage(shape.storage);
        for (reader, changes) in &parts {
            if let Some(column) = reader.column(shape.id)? {
                reader.decoded(buffer.append(&column, changes.clone()))?;
            }
        }
        writer.column(shape, buffer);
    }
    workspace.give_back();
    Ok(Block::written(writer))
}
