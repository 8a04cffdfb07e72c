//! A transaction's writes: operations in their order, and by key.
//!
//! They gather in a chunk, which spills when it is full. A commit hands what was spilled to the log
//! and the tree as whole files, so a large one is not copied again and skips the memtable.

mod chunk;
mod spill;

use std::sync::Arc;

use chunk::Chunk;
pub(crate) use spill::Spill;
use spill::Spilled;

use crate::error::Result;
use crate::limits::{self, MAX_ROW_OPERATIONS};
use crate::log::{Body, Change, Operation};
use crate::lsm::{Direction, Entry, KeyRange, Probe, Run, Source};

/// A point in a write set, to go back to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    chunks: usize,
    operations: usize,
    row_operations: u32,
}

#[derive(Debug, Default)]
pub(crate) struct WriteSet {
    newest: Chunk,
    spilled: Spilled,
    pub(crate) row_operations: u32,
}

impl WriteSet {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.newest.len() == 0 && !self.has_spilled()
    }

    #[inline]
    pub(crate) fn has_spilled(&self) -> bool {
        self.spilled.chunks() > 0
    }

    /// The size of its fragments in the log.
    pub(crate) fn log_bytes(&self) -> u64 {
        self.spilled.log_bytes() + self.newest.fragments.log_bytes()
    }

    /// The entries in memory, in the order written, and their keys' hashes.
    pub(crate) fn in_memory(&self) -> (impl Iterator<Item = Entry<'_>>, &[u64]) {
        (self.newest.entries(0..self.newest.len()), &self.newest.hashes)
    }

    /// The spilled runs, newest first.
    pub(crate) fn runs(&self) -> impl Iterator<Item = &Arc<Run>> {
        self.spilled.runs()
    }

    /// What was last written under this key; empty if it was removed.
    #[inline]
    pub(super) fn get(&self, probe: &Probe<'_>) -> Result<Option<&[u8]>> {
        match self.newest.get(probe) {
            None if self.has_spilled() => self.spilled.get(probe),
            found => Ok(found),
        }
    }

    /// Sources for a merge, newest first.
    pub(super) fn scan(&self, range: &KeyRange, direction: Direction) -> Result<Vec<Source<'_>>> {
        let mut sources = Vec::new();
        self.newest.scan(range, direction, &mut sources);
        self.spilled.scan(range, direction, &mut sources)?;
        Ok(sources)
    }

    /// Gives its operations, in order.
    pub(super) fn visit(&self, mut visit: impl FnMut(Operation<'_>) -> Result<()>) -> Result<()> {
        (0..self.spilled.chunks()).try_for_each(|chunk| self.spilled.visit(chunk, &mut visit))?;
        self.newest.fragments.operations().try_for_each(visit)
    }

    /// Adds an operation whose key has this hash.
    #[inline]
    pub(crate) fn push(
        &mut self,
        operation: &Operation<'_>,
        hash: u64,
        spill: &Spill,
    ) -> Result<()> {
        operation.check_lengths()?;
        let ordinal = self.row_operations;
        if let Change::Row(_) = operation.change {
            limits::check(ordinal as usize + 1, MAX_ROW_OPERATIONS, || {
                "row operations in one transaction".to_owned()
            })?;
            self.row_operations += 1;
        }
        self.newest.push(operation, hash, ordinal);
        if spill.is_due(&self.newest) { self.spilled.add(&mut self.newest, spill) } else { Ok(()) }
    }

    #[inline]
    pub(super) fn mark(&self) -> Mark {
        Mark {
            chunks: self.spilled.chunks(),
            operations: self.newest.len(),
            row_operations: self.row_operations,
        }
    }

    /// Undoes everything after `mark`, and gives the keys of what it undoes.
    pub(super) fn rollback(
        &mut self,
        mark: Mark,
        spill: &Spill,
        mut undone: impl FnMut(&[u8]),
    ) -> Result<()> {
        if mark.chunks < self.spilled.chunks() {
            self.newest.truncate(0, &mut undone);
            for later in mark.chunks + 1..self.spilled.chunks() {
                self.spilled.visit(later, |operation| {
                    undone(operation.key);
                    Ok(())
                })?;
            }
            let mut ordinal = self.spilled.first_ordinal(mark.chunks);
            self.spilled.visit(mark.chunks, |operation| {
                self.newest.push(&operation, Probe::hash(operation.key), ordinal);
                ordinal += u32::from(operation.change != Change::Upkeep);
                Ok(())
            })?;
            self.spilled.truncate(mark.chunks, spill)?;
        }
        self.newest.truncate(mark.operations, undone);
        self.row_operations = mark.row_operations;
        Ok(())
    }

    /// Before a commit: if anything was spilled, the rest joins it.
    pub(crate) fn finish(&mut self, spill: &Spill) -> Result<()> {
        if !self.has_spilled() {
            return Ok(());
        }
        if self.newest.len() > 0 {
            self.spilled.add(&mut self.newest, spill)?;
        }
        self.spilled.finish(spill)
    }

    /// Gives up what the log needs, once finished and applied.
    pub(crate) fn take_body(&mut self) -> Body {
        match self.spilled.staged().filter(|_| self.has_spilled()) {
            Some(file) => Body::Staged { file, bytes: self.spilled.log_bytes() },
            None => Body::InMemory(std::mem::take(&mut self.newest.fragments)),
        }
    }

    /// Empties it, and keeps its memory.
    pub(crate) fn clear(&mut self) {
        self.newest.clear();
        (self.spilled, self.row_operations) = Default::default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::log::OperationKind;
    use crate::{Engine, Error, ObjectId, Options};

    #[test]
    fn the_row_operation_after_the_last_is_refused() {
        let engine = Engine::open("store", Options::in_memory()).unwrap();
        let row_operations = MAX_ROW_OPERATIONS as u32 - 1;
        let mut writes = WriteSet { row_operations, ..WriteSet::default() };
        let mut push = |change| {
            let table = ObjectId::new(1);
            let operation = Operation { change, table, key: b"key", before: b"", after: b"row" };
            writes.push(&operation, 0, engine.spill())
        };
        let insert = Change::Row(OperationKind::Insert);
        push(insert).unwrap();
        assert!(matches!(push(insert), Err(Error::Limit { limit: MAX_ROW_OPERATIONS, .. })));
        push(Change::Upkeep).unwrap();
        assert_eq!((writes.newest.len(), writes.row_operations), (2, i32::MAX as u32));
    }
}
