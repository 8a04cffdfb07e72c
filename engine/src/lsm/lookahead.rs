//! Finding many keys at once, for look-ups that will follow in the same order.
//!
//! A look-up alone waits for memory at each level that it tries. Here a level is tried for all the
//! keys together, so that their misses overlap, and the entries are fetched shortly before their turns.
//! Every answer is the one that [`Tree::get`] would give.

use super::key::Probe;
use super::memory::{prefetch, prefetch_entry};
use super::run::Run;
use super::tree::{Level, Tree};
use crate::error::Result;
use crate::lsn::Lsn;

/// No more keys are taken, which bounds the memory.
const MAX_KEYS: usize = 1 << 16;
/// So many misses are started before the first is needed.
const BLOCK_KEYS: usize = 128;
/// So many entries are fetched together. One alone would wait while its address is translated.
const BLOCK_ENTRIES: usize = 64;
/// The look-ups may pass over so many keys in a row.
const MAX_SKIPPED: usize = 8;

/// Keys, and where they are in one tree as of one LSN.
#[derive(Debug, Default)]
pub(crate) struct Lookahead {
    keys: Vec<u8>,
    wanted: Vec<Wanted>,
    /// The first key that no look-up has passed.
    next: usize,
    /// The first key whose entry has not been fetched.
    unfetched: usize,
}

#[derive(Clone, Debug)]
struct Wanted {
    hash: u64,
    key: std::ops::Range<usize>,
    /// The first entry that may be this key's. Without one, the tree lacks the key.
    place: Option<Place>,
}

#[derive(Clone, Copy, Debug)]
struct Place {
    level: u32,
    segment: u32,
    offset: u32,
}

/// A key that no level so far has, and its place in `wanted`.
type Sought<'a> = (Probe<'a>, usize);

impl Lookahead {
    fn clear(&mut self) {
        self.keys.clear();
        self.wanted.clear();
        (self.next, self.unfetched) = (0, 0);
    }

    /// Whether every key has been passed.
    pub(crate) fn is_spent(&self) -> bool {
        self.next + 1 >= self.wanted.len()
    }

    /// Starts again, with each key that `next` sets until it gives `None`. Returns whether any
    /// had to be sought, and did not simply lie outside every level.
    pub(crate) fn locate(
        &mut self,
        (tree, lsn): (&Tree, Lsn),
        mut next: impl FnMut(&mut Vec<u8>) -> Option<()>,
    ) -> bool {
        self.clear();
        let mut key = Vec::new();
        while self.wanted.len() < MAX_KEYS && next(&mut key).is_some() {
            let (hash, start) = (Probe::hash(&key), self.keys.len());
            self.keys.extend_from_slice(&key);
            self.wanted.push(Wanted { hash, key: start..self.keys.len(), place: None });
        }
        // The look-ups will meet any damage, and report it.
        self.try_levels(tree, lsn).inspect_err(|_| self.clear()).unwrap_or(false)
    }

    /// The key's value, empty if it has none; `None` if it is not among the next.
    #[inline]
    pub(crate) fn get<'a>(
        &mut self,
        (tree, lsn): (&'a Tree, Lsn),
        probe: &Probe<'_>,
    ) -> Option<Result<&'a [u8]>> {
        let passed = self.wanted[self.next..].iter().take(MAX_SKIPPED).position(|wanted| {
            wanted.hash == probe.hash && self.keys[wanted.key.clone()] == *probe.key
        })?;
        // It stays next, as a write may look its key up twice.
        self.next += passed;
        if self.next >= self.unfetched {
            self.prefetch_block(tree);
        }
        let Some(Place { level, segment, offset }) = self.wanted[self.next].place else {
            return Some(Ok(&[]));
        };
        let (level, offset) = (level as usize, offset as usize);
        let found = match tree.level(level) {
            Level::Memory(memtable) => Ok(memtable.get_at(offset, probe.key, lsn)),
            Level::Disk(run) => run.segments[segment as usize].get_at(offset, probe.key),
        };
        Some(found.and_then(|found| found.map_or_else(|| tree.get(probe, lsn), Ok)))
    }

    fn prefetch_block(&mut self, tree: &Tree) {
        self.unfetched = self.wanted.len().min(self.next + BLOCK_ENTRIES);
        let mut entries = [&[][..]; BLOCK_ENTRIES];
        for (entry, wanted) in entries.iter_mut().zip(&self.wanted[self.next..]) {
            let Some(Place { level, segment, offset }) = wanted.place else { continue };
            let bytes = match tree.level(level as usize) {
                Level::Memory(memtable) => memtable.bytes(),
                Level::Disk(run) => run.segments[segment as usize].file().unchecked(),
            };
            *entry = bytes.get(offset as usize..).unwrap_or_default();
        }
        // With nothing between them, the most misses overlap.
        let entries = entries.iter().filter(|entry| !entry.is_empty());
        entries.clone().for_each(|entry| prefetch(entry, 0));
        entries.for_each(|entry| prefetch_entry(entry, 0));
    }

    fn try_levels(&mut self, tree: &Tree, lsn: Lsn) -> Result<bool> {
        let Self { keys, wanted, .. } = self;
        let probe = |wanted: &Wanted| Probe::with_hash(&keys[wanted.key.clone()], wanted.hash);
        let mut sought: Vec<Sought<'_>> = wanted.iter().map(probe).zip(0..).collect();
        let mut was_sought = false;
        for (number, level) in tree.levels(lsn) {
            let mut found = |index: usize, segment: usize, offset: usize| {
                let [level, segment, offset] = [number, segment, offset].map(|at| at as u32);
                wanted[index].place = Some(Place { level, segment, offset });
            };
            match level {
                Level::Memory(memtable) => {
                    was_sought = true;
                    for block in sought.chunks(BLOCK_KEYS) {
                        block.iter().for_each(|(probe, _)| memtable.prefetch_slot(probe.hash));
                        for (probe, index) in block {
                            memtable.guess(probe.hash).inspect(|&offset| found(*index, 0, offset));
                        }
                    }
                }
                Level::Disk(run) => was_sought |= try_run(run, &sought, found)?,
            }
            sought.retain(|&(_, index)| wanted[index].place.is_none());
        }
        Ok(was_sought)
    }
}

/// Calls `found` with the place in `wanted`, the segment and the offset of each likely entry.
/// Returns whether any key lay within a segment.
fn try_run(
    run: &Run,
    sought: &[Sought<'_>],
    mut found: impl FnMut(usize, usize, usize),
) -> Result<bool> {
    let (mut likely, mut was_sought) = (Vec::with_capacity(BLOCK_KEYS), false);
    for block in sought.chunks(BLOCK_KEYS) {
        for (probe, index) in block {
            if let Some(segment) = run.segment_for(probe) {
                likely.push((probe.hash, *index, segment));
            }
        }
        likely.iter().for_each(|&(hash, _, segment)| run.segments[segment].prefetch_filter(hash));
        was_sought |= !likely.is_empty();
        let mut kept = 0;
        for at in 0..likely.len() {
            let (hash, _, segment) = likely[at];
            likely[kept] = likely[at];
            kept += usize::from(run.segments[segment].may_have(hash)?);
        }
        likely.truncate(kept);
        likely.iter().for_each(|&(hash, _, segment)| run.segments[segment].prefetch_slot(hash));
        for (hash, index, segment) in likely.drain(..) {
            run.segments[segment].guess(hash)?.inspect(|&offset| found(index, segment, offset));
        }
    }
    Ok(was_sought)
}
