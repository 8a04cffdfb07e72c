//! A transaction's writes: operations in the form that the log takes, indexed by key.
//!
//! When the part in memory fills, it is spilled twice over: as it is, for the log, and as a sorted
//! run, for reading. The commit hands those runs to the tree, so a large one skips the memtable.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry as Slot;

use crate::bytes::Fields;
use crate::env::{Directory, FileKind, SealedFile, SealedWriter};
use crate::error::Result;
use crate::limits::{self, MAX_ROW_OPERATIONS};
use crate::log::{Change, Cut, FRAGMENT_BYTES, Operation, Operations};
use crate::lsm::{
    Direction, Entry, KeyRange, KeyedBuffer, MemtableWriter, Merge, Probe, Run, SegmentFiles,
    SortedView, Source, Tombstones, merge_runs,
};
use crate::options::{Background, Options};

const KIND: FileKind = FileKind { magic: *b"RowtOps\0", version: 1, name: "spilled transaction" };
/// So many spilled runs of one size are merged, which keeps the cost of a look-up logarithmic.
const FAN_IN: usize = 4;

/// When and where write sets spill.
#[derive(Debug)]
pub(crate) struct Spill {
    pub(crate) files: SegmentFiles,
    max_bytes: usize,
    max_operations: usize,
    background: Background,
}

impl Spill {
    pub(crate) fn new(files: SegmentFiles, options: &Options) -> Self {
        let (max_bytes, max_operations) = MemtableWriter::commit_limits(options.memtable_bytes());
        Self { files, max_bytes, max_operations, background: options.background }
    }
}

/// A point in a write set, to go back to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    chunks: usize,
    operations: usize,
    row_operations: u32,
}

/// The operations in their order: all that the log needs.
#[derive(Debug, Default)]
pub(crate) struct Pending {
    spilled: Vec<Chunk>,
    operations: Vec<u8>,
    cuts: Vec<Cut>,
    pub(crate) row_operations: u32,
}

/// Spilled operations. The file goes when this is dropped.
#[derive(Debug)]
struct Chunk {
    directory: Directory,
    name: String,
    id: u64,
    bytes: Range<usize>,
    cuts: Vec<Cut>,
}

impl Chunk {
    fn write(files: &SegmentFiles, operations: &[u8], cuts: &[Cut]) -> Result<Self> {
        let id = files.new_id().0;
        let name = format!("{id:016x}.spill");
        let mut file = SealedWriter::create(&files.directory, &name, KIND, id)?;
        let start = file.position() as usize;
        file.append(operations)?;
        file.finish_unsynced(&[])?;
        Ok(Self {
            directory: files.directory.clone(),
            name,
            id,
            bytes: start..start + operations.len(),
            cuts: cuts.to_vec(),
        })
    }

    /// The file is mapped only for the call, so its pages never add up in memory.
    fn visit(&self, visit: impl FnOnce(&[u8]) -> Result<()>) -> Result<()> {
        visit(
            SealedFile::open(&self.directory, &self.name, KIND, self.id)?
                .read(self.bytes.clone())?,
        )
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        self.directory.discard(&self.name);
    }
}

impl Pending {
    pub(crate) fn bytes(&self) -> u64 {
        self.spilled.iter().map(|chunk| chunk.bytes.len() as u64).sum::<u64>()
            + self.operations.len() as u64
    }

    pub(crate) fn fragments(&self) -> usize {
        self.spilled.iter().map(|chunk| chunk.cuts.len()).sum::<usize>() + self.cuts.len()
    }

    /// Gives each part of the operations, in order, with the cuts between its fragments.
    pub(crate) fn visit(&self, mut visit: impl FnMut(&[u8], &[Cut]) -> Result<()>) -> Result<()> {
        self.spilled
            .iter()
            .try_for_each(|chunk| chunk.visit(|operations| visit(operations, &chunk.cuts)))?;
        visit(&self.operations, &self.cuts)
    }

    /// Like [`visit`](Self::visit), but each spilled file goes as soon as it has been given, so a
    /// large commit never takes its size twice over, on disk or in the cache.
    pub(crate) fn drain(
        &mut self,
        mut visit: impl FnMut(&[u8], &[Cut]) -> Result<()>,
    ) -> Result<()> {
        self.spilled
            .drain(..)
            .try_for_each(|chunk| chunk.visit(|operations| visit(operations, &chunk.cuts)))?;
        self.visit(visit)
    }
}

#[derive(Debug, Default)]
pub(crate) struct WriteSet {
    pub(crate) pending: Pending,
    /// For each operation in memory: its key's hash, its offset, and the one on that key before it.
    hashes: Vec<u64>,
    offsets: Vec<u32>,
    shadowed: Vec<Option<u32>>,
    /// The number of each key's newest operation in memory. While the keys come in ascending order,
    /// as they do from a statement over many rows, it stays empty and `offsets` is searched instead.
    newest: HashTable<u32>,
    sorted: SortedView,
    /// Oldest first, each with the chunks that it holds.
    runs: Vec<(Range<usize>, Arc<Run>)>,
}

#[derive(Clone, Copy)]
struct InMemory<'a>(&'a [u8]);

impl<'a> InMemory<'a> {
    #[inline]
    fn operation(self, offset: usize) -> (Operation<'a>, usize) {
        let mut fields = Fields(&self.0[offset..]);
        let operation = Operation::decode(&mut fields).expect("the write set encoded it");
        (operation, self.0.len() - fields.0.len())
    }
}

impl<'a> KeyedBuffer<'a> for InMemory<'a> {
    #[inline]
    fn bytes(self) -> &'a [u8] {
        self.0
    }

    #[inline]
    fn key_at(self, offset: usize) -> (&'a [u8], usize) {
        let (operation, next) = self.operation(offset);
        (operation.key, next)
    }

    #[inline]
    fn entry_at(self, offset: usize) -> Option<Entry<'a>> {
        let (operation, _) = self.operation(offset);
        Some(Entry { key: operation.key, value: operation.after })
    }
}

impl WriteSet {
    pub(crate) fn is_empty(&self) -> bool {
        self.hashes.is_empty() && !self.has_spilled()
    }

    pub(crate) fn has_spilled(&self) -> bool {
        !self.pending.spilled.is_empty()
    }

    /// The entries in memory, in the order written, and their keys' hashes.
    pub(crate) fn in_memory(&self) -> (impl Iterator<Item = Entry<'_>>, &[u64]) {
        let operations = Operations::new(&self.pending.operations);
        (
            operations.map(|operation| Entry { key: operation.key, value: operation.after }),
            &self.hashes,
        )
    }

    /// The spilled runs, newest first.
    pub(crate) fn runs(&self) -> impl Iterator<Item = &Arc<Run>> {
        self.runs.iter().rev().map(|(_, run)| run)
    }

    /// What was last written under this key; empty if it was removed.
    #[inline]
    pub(super) fn get(&self, probe: &Probe<'_>) -> Result<Option<&[u8]>> {
        let operation = |number: u32| {
            InMemory(&self.pending.operations).operation(self.offsets[number as usize] as usize).0
        };
        let found = if self.newest.is_empty() {
            self.find_ascending(probe.key)
        } else {
            self.newest.find(probe.hash, |&number| operation(number).key == probe.key).copied()
        };
        if let Some(number) = found {
            return Ok(Some(operation(number).after));
        }
        self.runs().find_map(|run| run.get(probe).transpose()).transpose()
    }

    #[inline]
    fn key_at(&self, offset: u32) -> &[u8] {
        InMemory(&self.pending.operations).key_at(offset as usize).0
    }

    /// Whether a key is above that of the last operation in memory.
    #[inline]
    fn ascends_to(&self, key: &[u8]) -> bool {
        self.offsets.last().is_none_or(|&last| self.key_at(last) < key)
    }

    #[inline]
    fn find_ascending(&self, key: &[u8]) -> Option<u32> {
        if self.ascends_to(key) || key < self.key_at(self.offsets[0]) {
            return None;
        }
        let number = self.offsets.binary_search_by(|&offset| self.key_at(offset).cmp(key)).ok()?;
        Some(number as u32)
    }

    /// Sources for a merge, newest first.
    pub(super) fn scan(&self, range: &KeyRange, direction: Direction) -> Result<Vec<Source<'_>>> {
        let mut sources = Vec::new();
        self.sorted.scan(InMemory(&self.pending.operations), 0, range, direction, &mut sources);
        self.runs().try_for_each(|run| run.scan(range, direction, &mut sources))?;
        Ok(sources)
    }

    /// Adds an operation whose key has this hash.
    #[inline]
    pub(crate) fn push(
        &mut self,
        operation: &Operation<'_>,
        hash: u64,
        spill: &Spill,
    ) -> Result<()> {
        let ascends = self.newest.is_empty() && self.ascends_to(operation.key);
        let Self { pending, hashes, offsets, .. } = self;
        if !ascends && self.newest.is_empty() {
            for (number, &hash) in (0..).zip(hashes.iter()) {
                self.newest.insert_unique(hash, number, |&other| hashes[other as usize]);
            }
        }
        let offset = pending.operations.len();
        let ordinal = pending.row_operations;
        if let Change::Row(_) = operation.change {
            limits::check(ordinal as usize + 1, MAX_ROW_OPERATIONS, || {
                "row operations in one transaction".to_owned()
            })?;
            pending.row_operations += 1;
        }
        if pending.cuts.last().is_none_or(|cut| offset - cut.offset >= FRAGMENT_BYTES) {
            pending.cuts.push(Cut { offset, ordinal });
        }
        let number = hashes.len() as u32;
        let is_same = |&other: &u32| {
            InMemory(&pending.operations).key_at(offsets[other as usize] as usize).0
                == operation.key
        };
        self.shadowed.push(if ascends {
            None
        } else {
            match self.newest.entry(hash, is_same, |&other| hashes[other as usize]) {
                Slot::Occupied(mut slot) => Some(std::mem::replace(slot.get_mut(), number)),
                Slot::Vacant(slot) => {
                    slot.insert(number);
                    None
                }
            }
        });
        hashes.push(hash);
        offsets.push(offset as u32);
        operation.encode(&mut pending.operations);
        if pending.operations.len() >= spill.max_bytes || hashes.len() >= spill.max_operations {
            self.spill(spill)?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn mark(&self) -> Mark {
        Mark {
            chunks: self.pending.spilled.len(),
            operations: self.hashes.len(),
            row_operations: self.pending.row_operations,
        }
    }

    /// Undoes everything after `mark`, and gives the keys of what it undoes.
    pub(super) fn rollback(
        &mut self,
        mark: Mark,
        spill: &Spill,
        mut undone: impl FnMut(&[u8]),
    ) -> Result<()> {
        if mark.chunks < self.pending.spilled.len() {
            self.truncate(0, &mut undone);
            // A merged run may hold chunks from both sides of the mark, so it is made again.
            self.runs.retain(|(chunks, _)| chunks.end <= mark.chunks);
            let first = self.runs.last().map_or(0, |(chunks, _)| chunks.end);
            let chunks = self.pending.spilled.split_off(first);
            self.pending.row_operations = chunks[0].cuts[0].ordinal;
            for (number, chunk) in (first..).zip(&chunks) {
                chunk.visit(|operations| {
                    for (index, operation) in Operations::new(operations).enumerate() {
                        if (number, index) < (mark.chunks, mark.operations) {
                            self.push(&operation, Probe::hash(operation.key), spill)?;
                        } else {
                            undone(operation.key);
                        }
                    }
                    Ok(())
                })?;
            }
        }
        self.truncate(mark.operations, undone);
        self.pending.row_operations = mark.row_operations;
        Ok(())
    }

    /// Before a commit: if anything was spilled, the rest joins it.
    pub(crate) fn finish(&mut self, spill: &Spill) -> Result<()> {
        if self.has_spilled() && !self.hashes.is_empty() { self.spill(spill) } else { Ok(()) }
    }

    /// Empties it, and keeps its memory.
    pub(crate) fn clear(&mut self) {
        self.clear_memory();
        self.runs.clear();
        self.pending.spilled.clear();
        self.pending.row_operations = 0;
    }

    fn clear_memory(&mut self) {
        self.pending.operations.clear();
        self.pending.cuts.clear();
        self.hashes.clear();
        self.offsets.clear();
        self.shadowed.clear();
        self.newest.clear();
        self.sorted.truncate(0);
    }

    /// Keeps the first `count` operations in memory.
    fn truncate(&mut self, count: usize, mut undone: impl FnMut(&[u8])) {
        let Some(&len) = self.offsets.get(count) else { return };
        for number in (count..self.hashes.len()).rev() {
            undone(InMemory(&self.pending.operations).key_at(self.offsets[number] as usize).0);
            if let Ok(mut slot) =
                self.newest.find_entry(self.hashes[number], |&newest| newest as usize == number)
            {
                match self.shadowed[number] {
                    Some(earlier) => *slot.get_mut() = earlier,
                    None => drop(slot.remove()),
                }
            }
        }
        self.pending.operations.truncate(len as usize);
        self.pending.cuts.retain(|cut| cut.offset < len as usize);
        self.hashes.truncate(count);
        self.offsets.truncate(count);
        self.shadowed.truncate(count);
        self.sorted.truncate(len as usize);
    }

    #[cold]
    fn spill(&mut self, spill: &Spill) -> Result<()> {
        let (files, Pending { operations, cuts, .. }) = (&spill.files, &self.pending);
        let write_chunk = || Chunk::write(files, operations, cuts);
        let (chunk, run) = std::thread::scope(|scope| {
            // Most of the cost is the kernel's, for fresh pages, and two cores halve it.
            let helper = (spill.background == Background::Threads)
                .then(|| std::thread::Builder::new().spawn_scoped(scope, write_chunk).ok())
                .flatten();
            let (everything, mut sources) = (KeyRange::everything(), Vec::new());
            self.sorted.scan(
                InMemory(operations),
                0,
                &everything,
                Direction::Forward,
                &mut sources,
            );
            let run = Merge::new(sources, &everything, Direction::Forward)
                .and_then(|entries| Run::write(files, entries));
            let joined = helper.map(|helper| {
                helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            (joined.unwrap_or_else(write_chunk), run)
        });
        let (run, number) = (run?, self.pending.spilled.len());
        self.pending.spilled.push(chunk?);
        self.runs.push((number..number + 1, Arc::new(run)));
        self.clear_memory();

        while let Some(tier @ [(oldest, _), .., (newest, _)]) = self.runs.last_chunk::<FAN_IN>()
            && oldest.len() == newest.len()
        {
            let inputs: Vec<_> = tier.iter().rev().map(|(_, run)| Arc::clone(run)).collect();
            let merged = (
                oldest.start..newest.end,
                Arc::new(merge_runs(files, &inputs, Tombstones::Keep, |_| true)?),
            );
            self.runs.truncate(self.runs.len() - FAN_IN);
            self.runs.push(merged);
        }
        Ok(())
    }
}
