//! Consecutive operations in memory: in the form that the log takes, and indexed by key.

use std::ops::Range;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry as Slot;

use crate::bytes::Fields;
use crate::error::Result;
use crate::log::{Fragments, Operation};
use crate::lsm::{
    Direction, Entry, KeyRange, KeyedBuffer, Merge, Probe, SortedView, Source, prefetch_room,
};

#[derive(Debug, Default)]
pub(super) struct Chunk {
    pub(super) fragments: Fragments,
    /// For each operation: its key's hash, its offset, and the one on that key before it.
    pub(super) hashes: Vec<u64>,
    offsets: Vec<u32>,
    shadowed: Vec<Option<u32>>,
    /// The number of each key's newest operation. While the keys come in ascending order, as they
    /// do from a statement over many rows, it stays empty and `offsets` is searched instead.
    newest: HashTable<u32>,
    sorted: SortedView,
}

#[derive(Clone, Copy)]
struct Encoded<'a>(&'a [u8]);

impl<'a> Encoded<'a> {
    #[inline]
    fn operation(self, offset: usize) -> (Operation<'a>, usize) {
        let mut fields = Fields(&self.0[offset..]);
        let operation = Operation::decode(&mut fields).expect("the chunk encoded it");
        (operation, self.0.len() - fields.0.len())
    }
}

impl<'a> KeyedBuffer<'a> for Encoded<'a> {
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
        Some(entry(self.operation(offset).0))
    }
}

#[inline]
fn entry(operation: Operation<'_>) -> Entry<'_> {
    Entry { key: operation.key, value: operation.after }
}

impl Chunk {
    /// How many operations it has.
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.offsets.len()
    }

    /// Whether each key is above the one before.
    #[inline]
    pub(super) fn ascends(&self) -> bool {
        self.newest.is_empty()
    }

    /// The entries of the operations with these numbers.
    pub(super) fn entries(
        &self,
        numbers: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = Entry<'_>> {
        self.offsets[numbers]
            .iter()
            .map(|&offset| entry(self.encoded().operation(offset as usize).0))
    }

    /// The newest entry of each key, in key order.
    pub(super) fn sorted(&self) -> Result<Merge<'_>> {
        let (everything, mut sources) = (KeyRange::everything(), Vec::new());
        self.scan(&everything, Direction::Forward, &mut sources);
        Merge::new(sources, &everything, Direction::Forward)
    }

    /// Adds sources for a merge, newest first.
    pub(super) fn scan<'a>(
        &'a self,
        range: &KeyRange,
        direction: Direction,
        sources: &mut Vec<Source<'a>>,
    ) {
        if !self.ascends() {
            return self.sorted.scan(self.encoded(), 0, range, direction, sources);
        }
        let rank =
            |bound: &[u8]| self.offsets.partition_point(|&offset| self.key_at(offset) < bound);
        let within = rank(&range.start)..rank(&range.end);
        if within.is_empty() {
            return;
        }
        let entries = self.entries(within).map(Ok);
        match direction {
            Direction::Forward => sources.push(Box::new(entries)),
            Direction::Backward => sources.push(Box::new(entries.rev())),
        }
    }

    /// What was last written under this key; empty if it was removed.
    #[inline]
    pub(super) fn get(&self, probe: &Probe<'_>) -> Option<&[u8]> {
        let offset = if self.ascends() {
            if self.is_above_last(probe.key) || probe.key < self.key_at(self.offsets[0]) {
                return None;
            }
            let found = self.offsets.binary_search_by(|&offset| self.key_at(offset).cmp(probe.key));
            self.offsets[found.ok()?]
        } else {
            let offset = |number: u32| self.offsets[number as usize];
            offset(*self.newest.find(probe.hash, |&at| self.key_at(offset(at)) == probe.key)?)
        };
        Some(self.encoded().operation(offset as usize).0.after)
    }

    /// Adds an operation whose key has this hash, after `ordinal` row operations of its transaction.
    #[inline]
    pub(super) fn push(&mut self, operation: &Operation<'_>, hash: u64, ordinal: u32) {
        let ascends = self.ascends() && self.is_above_last(operation.key);
        let shadowed = if ascends { None } else { self.index(operation.key, hash) };
        self.shadowed.push(shadowed);
        self.hashes.push(hash);
        let offset = self.fragments.bytes().len();
        self.offsets.push(offset as u32);
        self.fragments.push(operation, ordinal);
        prefetch_room(self.fragments.bytes(), self.fragments.bytes().len() - offset);
    }

    /// Keeps the first `count` operations, and gives the keys of the others.
    pub(super) fn truncate(&mut self, count: usize, mut undone: impl FnMut(&[u8])) {
        let Some(&len) = self.offsets.get(count) else { return };
        for number in (count..self.len()).rev() {
            undone(self.key_at(self.offsets[number]));
            if let Ok(mut slot) =
                self.newest.find_entry(self.hashes[number], |&newest| newest as usize == number)
            {
                match self.shadowed[number] {
                    Some(earlier) => *slot.get_mut() = earlier,
                    None => drop(slot.remove()),
                }
            }
        }
        self.cut(count, len as usize);
    }

    /// Empties it, and keeps its memory.
    pub(super) fn clear(&mut self) {
        self.newest.clear();
        self.cut(0, 0);
    }

    fn cut(&mut self, count: usize, len: usize) {
        self.fragments.truncate(len);
        self.hashes.truncate(count);
        self.offsets.truncate(count);
        self.shadowed.truncate(count);
        self.sorted.truncate(len);
    }

    /// Makes the next operation its key's newest, and returns the one that was.
    #[inline]
    fn index(&mut self, key: &[u8], hash: u64) -> Option<u32> {
        let Self { fragments, hashes, offsets, newest, .. } = self;
        let rehash = |&number: &u32| hashes[number as usize];
        if newest.is_empty() {
            for (number, &hash) in (0..).zip(hashes.iter()) {
                newest.insert_unique(hash, number, rehash);
            }
        }
        let is_same = |&number: &u32| {
            hashes[number as usize] == hash
                && Encoded(fragments.bytes()).key_at(offsets[number as usize] as usize).0 == key
        };
        match newest.entry(hash, is_same, rehash) {
            Slot::Occupied(mut slot) => {
                Some(std::mem::replace(slot.get_mut(), hashes.len() as u32))
            }
            Slot::Vacant(slot) => {
                slot.insert(hashes.len() as u32);
                None
            }
        }
    }

    #[inline]
    fn is_above_last(&self, key: &[u8]) -> bool {
        self.offsets.last().is_none_or(|&last| self.key_at(last) < key)
    }

    #[inline]
    fn key_at(&self, offset: u32) -> &[u8] {
        self.encoded().key_at(offset as usize).0
    }

    #[inline]
    fn encoded(&self) -> Encoded<'_> {
        Encoded(self.fragments.bytes())
    }
}
