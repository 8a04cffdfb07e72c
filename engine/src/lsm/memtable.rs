//! The newest commits, in memory: entries in commit order, and a hash table of each key's newest.
//!
//! ```text
//! LSN u64 | offset of the key's previous entry u32 | value length u32 | key length u16 | key | value
//! ```
//!
//! One thread writes. Readers take no lock, and walk a key's entries back to their own LSN.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::key::{KeyRange, Probe};
use super::memory::{Arena, ArenaWriter, Pages, prefetch};
use super::merge::{Direction, Entry, Source};
use super::slot::{self, ALIGNMENT, Slot};
use super::sorted::{KeyedBuffer, SortedView};
use crate::bytes::Fields;
use crate::lsn::Lsn;

pub(crate) const MAX_MEMTABLE_BYTES: usize = slot::MAX_OFFSET;
const HEADER_BYTES: usize = 18;
/// No entry is at offset zero, which so can mean "none".
const FIRST_OFFSET: usize = ALIGNMENT;
/// There is a slot for every so many bytes, and at most three in four are used.
const BYTES_PER_SLOT: usize = 64;
/// So many slots are fetched together for the keys being added.
const LOOKAHEAD: usize = 64;

#[derive(Debug)]
pub(crate) struct Memtable {
    /// It holds the commits after this one, up to the next layer's.
    pub(crate) base: Lsn,
    arena: Arc<Arena>,
    sorted: SortedView,
}

#[derive(Clone, Copy)]
struct Version<'a> {
    lsn: Lsn,
    previous: usize,
    entry: Entry<'a>,
}

impl<'a> Version<'a> {
    #[inline]
    fn at(bytes: &'a [u8], offset: usize) -> Self {
        let read = || {
            let mut fields = Fields(bytes.get(offset..)?);
            let (lsn, previous, value_len, key_len) =
                (fields.u64()?, fields.u32()?, fields.u32()?, fields.u16()?);
            let entry = Entry {
                key: fields.take(key_len.into())?,
                value: fields.take(value_len as usize)?,
            };
            Some(Self { lsn: Lsn::new(lsn), previous: previous as usize, entry })
        };
        read().expect("an entry is whole before its offset is published")
    }
}

#[inline]
fn stored_len(entry: Entry<'_>) -> usize {
    (HEADER_BYTES + entry.key.len() + entry.value.len()).next_multiple_of(ALIGNMENT)
}

/// A memtable as of one LSN.
#[derive(Clone, Copy)]
struct Visible<'a> {
    arena: &'a Arena,
    lsn: Lsn,
}

impl<'a> KeyedBuffer<'a> for Visible<'a> {
    #[inline]
    fn bytes(self) -> &'a [u8] {
        self.arena.bytes()
    }

    #[inline]
    fn key_at(self, offset: usize) -> (&'a [u8], usize) {
        let entry = Version::at(self.bytes(), offset).entry;
        (entry.key, offset + stored_len(entry))
    }

    #[inline]
    fn entry_at(self, mut offset: usize) -> Option<Entry<'a>> {
        while offset != 0 {
            let version = Version::at(self.bytes(), offset);
            if version.lsn <= self.lsn {
                return Some(version.entry);
            }
            offset = version.previous;
        }
        None
    }
}

impl Memtable {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.arena.bytes().len() == FIRST_OFFSET
    }

    /// The value that the key had at `lsn`, if this memtable knows.
    #[inline]
    pub(crate) fn get(&self, probe: &Probe<'_>, lsn: Lsn) -> Option<&[u8]> {
        let (_, newest) = self.find(probe.key, probe.hash);
        Visible { arena: &self.arena, lsn }.entry_at(newest).map(|entry| entry.value)
    }

    pub(crate) fn scan<'a>(
        &'a self,
        lsn: Lsn,
        range: &KeyRange,
        direction: Direction,
        sources: &mut Vec<Source<'a>>,
    ) {
        self.sorted.scan(
            Visible { arena: &self.arena, lsn },
            FIRST_OFFSET,
            range,
            direction,
            sources,
        );
    }

    /// The entries from `offset` on, which is a [`MemtableWriter::len`] of the past, up to `lsn`.
    pub(crate) fn written_since(&self, offset: usize, lsn: Lsn) -> impl Iterator<Item = Entry<'_>> {
        let (bytes, mut offset) = (self.arena.bytes(), offset.max(FIRST_OFFSET));
        std::iter::from_fn(move || {
            let version = (offset < bytes.len())
                .then(|| Version::at(bytes, offset))
                .filter(|version| version.lsn <= lsn)?;
            offset += stored_len(version.entry);
            Some(version.entry)
        })
    }

    #[inline]
    pub(super) fn prefetch_slot(&self, hash: u64) {
        prefetch(self.arena.slots(), slot::home(hash, self.arena.slots().len()));
    }

    /// The offset of the first entry whose key may have this hash.
    #[inline]
    pub(super) fn guess(&self, hash: u64) -> Option<usize> {
        let slots = self.arena.slots();
        let slot_at =
            |index: usize| Ok::<_, Infallible>(Slot(slots[index].load(Ordering::Acquire)));
        slot::candidates(hash, slots.len(), slot_at).next()?.ok()
    }

    /// As [`get`](Self::get), if the entry at `offset` has this key and was its newest after `lsn`.
    #[inline]
    pub(super) fn get_at(&self, offset: usize, key: &[u8], lsn: Lsn) -> Option<&[u8]> {
        let entry = Visible { arena: &self.arena, lsn }.entry_at(offset)?;
        (entry.key == key).then_some(entry.value)
    }

    /// Its entries, as the offsets count them.
    #[inline]
    pub(super) fn bytes(&self) -> &[u8] {
        self.arena.bytes()
    }

    /// The key's slot and the offset of its newest entry, or a free slot and zero.
    #[inline]
    fn find(&self, key: &[u8], hash: u64) -> (usize, usize) {
        let slots = self.arena.slots();
        for index in slot::sequence(hash, slots.len()) {
            let slot = Slot(slots[index].load(Ordering::Acquire));
            if slot.is_empty() {
                return (index, 0);
            }
            if let Some(offset) = slot.candidate(hash)
                && Version::at(self.arena.bytes(), offset).entry.key == key
            {
                return (index, offset);
            }
        }
        unreachable!("a quarter of the slots stay free")
    }
}

/// The one handle that adds to a [`Memtable`].
#[derive(Debug)]
pub(crate) struct MemtableWriter {
    arena: ArenaWriter,
    memtable: Arc<Memtable>,
    keys_left: usize,
}

impl MemtableWriter {
    pub(crate) fn new(capacity_bytes: usize, base: Lsn, pages: Pages) -> std::io::Result<Self> {
        assert!(capacity_bytes <= MAX_MEMTABLE_BYTES);
        let slot_count = capacity_bytes / BYTES_PER_SLOT;
        Ok(Self::on(ArenaWriter::new(slot_count as u32, capacity_bytes as u32, pages)?, base))
    }

    /// Gives up the memtable, but keeps a claim on its memory.
    pub(crate) fn retire(self) -> RetiredMemtable {
        RetiredMemtable(self.arena)
    }

    fn on(mut arena: ArenaWriter, base: Lsn) -> Self {
        arena.append(FIRST_OFFSET, |_| ());
        let keys_left = arena.arena().slots().len() / 4 * 3;
        let memtable =
            Memtable { base, arena: Arc::clone(arena.arena()), sorted: SortedView::default() };
        Self { arena, memtable: Arc::new(memtable), keys_left }
    }

    /// The most bytes of operations, and the most operations, that one commit may bring to a
    /// memtable of this capacity. They always fit in an empty one, with room to spare.
    pub(crate) fn commit_limits(capacity_bytes: usize) -> (usize, usize) {
        (capacity_bytes / 4, capacity_bytes / BYTES_PER_SLOT / 4)
    }

    pub(crate) fn memtable(&self) -> &Arc<Memtable> {
        &self.memtable
    }

    pub(crate) fn len(&self) -> usize {
        self.arena.arena().bytes().len()
    }

    /// Whether `count` entries fit, whose keys and values take at most `bytes`.
    pub(crate) fn has_room(&self, count: usize, bytes: usize) -> bool {
        count <= self.keys_left && bytes + count * (HEADER_BYTES + ALIGNMENT) <= self.arena.room()
    }

    /// Adds one commit's entries, given the hashes of their keys.
    pub(crate) fn add<'a>(
        &mut self,
        lsn: Lsn,
        entries: impl Iterator<Item = Entry<'a>>,
        hashes: &[u64],
    ) {
        for (number, (entry, &hash)) in entries.zip(hashes).enumerate() {
            if number % LOOKAHEAD == 0 {
                let ahead = hashes[number..].iter().take(LOOKAHEAD);
                ahead.for_each(|&hash| self.memtable.prefetch_slot(hash));
            }
            let (index, previous) = self.memtable.find(entry.key, hash);
            let offset = self.arena.append(stored_len(entry), |bytes| {
                let (header, body) = bytes.split_at_mut(HEADER_BYTES);
                header[..8].copy_from_slice(&lsn.get().to_le_bytes());
                header[8..12].copy_from_slice(&(previous as u32).to_le_bytes());
                header[12..16].copy_from_slice(&(entry.value.len() as u32).to_le_bytes());
                header[16..].copy_from_slice(&(entry.key.len() as u16).to_le_bytes());
                let (key, value) = body.split_at_mut(entry.key.len());
                key.copy_from_slice(entry.key);
                value[..entry.value.len()].copy_from_slice(entry.value);
            });
            self.memtable.arena.slots()[index].store(Slot::new(hash, offset).0, Ordering::Release);
            self.keys_left -= usize::from(previous == 0);
        }
    }
}

/// A full memtable's memory. Filling it again is several times cheaper than filling fresh pages.
#[derive(Debug)]
pub(crate) struct RetiredMemtable(ArenaWriter);

impl RetiredMemtable {
    /// An empty memtable, if the old one has been flushed and no snapshot reads it.
    pub(crate) fn reuse(self, base: Lsn) -> Option<MemtableWriter> {
        self.0.recycled().map(|arena| MemtableWriter::on(arena, base))
    }
}
