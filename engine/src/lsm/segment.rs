//! Table segments: immutable sorted entries in a sealed file.
//!
//! ```text
//! entries, each: value length u32 | key length u16 | key | value | padding to 8 bytes
//! the filter's words, u64 each
//! hash slots, u32 each
//! the entries' offsets, in key order, u32 each
//! ```

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rkyv::{Archive, Deserialize, Serialize};

use super::files::Size;
use super::filter;
use super::key::{Fence, KeyRange, Probe};
use super::memory::{prefetch, prefetch_entry};
use super::merge::Entry;
use super::slot::{self, ALIGNMENT, Slot};
use crate::bytes::Fields;
use crate::env::{Directory, FileKind, OpenMode, SealedFile};
use crate::error::{Error, Result};

pub(super) const KIND: FileKind =
    FileKind { magic: *b"RowtTab\0", version: 1, name: "table segment" };
pub(super) const HEADER_BYTES: usize = 6;

/// Names a file of the tree. Each opening counts on from its own random epoch, so none is reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub(crate) struct SegmentId(pub(crate) u64);

impl SegmentId {
    pub(crate) fn file_name(self) -> String {
        format!("{:016x}.rows", self.0)
    }
}

/// What the manifest says of a segment: enough to open it without reading any of it.
#[derive(Debug, Archive, Serialize, Deserialize)]
pub(crate) struct SegmentRecord {
    pub(super) id: SegmentId,
    pub(super) entries_end: u32,
    pub(super) entries: u32,
    pub(super) filter_words: u32,
    pub(super) slots: u32,
    pub(super) tombstones: u32,
    pub(super) first_key: Vec<u8>,
    pub(super) last_key: Vec<u8>,
}

/// Where a thread's last look-up ended. Statements over many rows look keys up in order, and then
/// the next entry, which is in cache, answers without the hash table, which is not.
#[derive(Clone, Copy)]
struct Finger {
    /// A segment's `serial`.
    segment: u64,
    /// The offset after the entry that was found.
    next: usize,
    /// Whether that entry followed the one found before it.
    in_order: bool,
}

thread_local! {
    static FINGER: Cell<Finger> = const { Cell::new(Finger { segment: 0, next: 0, in_order: false }) };
}

static NEXT_SERIAL: AtomicU64 = AtomicU64::new(1);

#[derive(Debug)]
pub(crate) struct Segment {
    file: SealedFile,
    /// Tells it from every other segment that this process has opened, in any store.
    serial: u64,
    pub(super) first: Fence,
    pub(super) last: Fence,
    /// The filter starts here.
    pub(super) entries_end: usize,
    filter_words: usize,
    slots_start: usize,
    slots: usize,
    offsets_start: usize,
    pub(super) entries: usize,
    pub(super) tombstones: usize,
    pub(crate) id: SegmentId,
    directory: Directory,
    /// A draft is not yet synced, and its file goes when it is dropped.
    is_draft: AtomicBool,
}

impl Segment {
    pub(crate) fn open(directory: &Directory, record: SegmentRecord) -> Result<Self> {
        let SegmentRecord { id, entries_end, entries, filter_words, slots, .. } = record;
        let [entries_end, entries, filter_words, slots] =
            [entries_end, entries, filter_words, slots].map(|n| n as usize);
        let slots_start = entries_end + 8 * filter_words;
        let offsets_start = slots_start + 4 * slots;
        let end = offsets_start + 4 * entries;
        let file = SealedFile::open_unread(directory, &id.file_name(), KIND, id.0, end)?;
        Ok(Self {
            file,
            serial: NEXT_SERIAL.fetch_add(1, Ordering::Relaxed),
            first: Fence::new(record.first_key),
            last: Fence::new(record.last_key),
            entries_end,
            filter_words,
            slots_start,
            slots,
            offsets_start,
            entries,
            tombstones: record.tombstones as usize,
            id,
            directory: directory.clone(),
            is_draft: AtomicBool::new(false),
        })
    }

    /// Opens what has just been written. Its file goes on an error too.
    pub(super) fn open_draft(directory: &Directory, record: SegmentRecord) -> Result<Self> {
        let name = record.id.file_name();
        let segment = Self::open(directory, record).inspect_err(|_| directory.discard(&name))?;
        segment.is_draft.store(true, Ordering::Relaxed);
        Ok(segment)
    }

    pub(crate) fn record(&self) -> SegmentRecord {
        SegmentRecord {
            id: self.id,
            entries_end: self.entries_end as u32,
            entries: self.entries as u32,
            filter_words: self.filter_words as u32,
            slots: self.slots as u32,
            tombstones: self.tombstones as u32,
            first_key: self.first.key.clone(),
            last_key: self.last.key.clone(),
        }
    }

    pub(super) fn size(&self) -> Size {
        Size { bytes: self.file.len(), entries: self.entries }
    }

    pub(crate) fn file(&self) -> &SealedFile {
        &self.file
    }

    pub(crate) fn first_key(&self) -> &[u8] {
        &self.first.key
    }

    pub(crate) fn last_key(&self) -> &[u8] {
        &self.last.key
    }

    /// Syncs a draft and keeps its file, so that a manifest can name it.
    pub(crate) fn keep(&self) -> Result<()> {
        if self.is_draft.load(Ordering::Relaxed) {
            self.directory.open(&self.id.file_name(), OpenMode::Write)?.sync()?;
            self.is_draft.store(false, Ordering::Relaxed);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn get(&self, probe: &Probe<'_>) -> Result<Option<&[u8]>> {
        let finger = FINGER.get();
        let next = (finger.segment == self.serial).then_some(finger.next);
        let mut found = None;
        if let Some(offset) = next.filter(|&offset| finger.in_order && offset < self.entries_end) {
            found = self.get_at(offset, probe.key)?.map(|value| (offset, value));
        }
        if found.is_none() {
            found = self.find(probe)?;
        }
        let Some((offset, value)) = found else { return Ok(None) };
        let end = offset + stored_len(Entry { key: probe.key, value });
        FINGER.set(Finger { segment: self.serial, next: end, in_order: next == Some(offset) });
        Ok(Some(value))
    }

    /// The value of the entry at `offset`, if it has this key.
    #[inline]
    pub(super) fn get_at(&self, offset: usize, key: &[u8]) -> Result<Option<&[u8]>> {
        self.entry_at(offset).map(|entry| (entry.key == key).then_some(entry.value))
    }

    /// The offset and the value of a key's entry, by the hash table.
    #[inline]
    fn find(&self, probe: &Probe<'_>) -> Result<Option<(usize, &[u8])>> {
        self.prefetch_slot(probe.hash);
        if !self.may_have(probe.hash)? {
            return Ok(None);
        }
        for offset in slot::candidates(probe.hash, self.slots, |index| self.slot(index)) {
            let offset = offset?;
            prefetch_entry(self.file.unchecked(), offset);
            if let Some(value) = self.get_at(offset, probe.key)? {
                return Ok(Some((offset, value)));
            }
        }
        Ok(None)
    }

    /// Whether the filter lets a key with this hash through.
    #[inline]
    pub(super) fn may_have(&self, hash: u64) -> Result<bool> {
        let word = u64::from_le_bytes(self.array(self.filter_word_of(hash))?);
        Ok(filter::bits(hash) & !word == 0)
    }

    /// The offset of the first entry whose key may have this hash.
    #[inline]
    pub(super) fn guess(&self, hash: u64) -> Result<Option<usize>> {
        slot::candidates(hash, self.slots, |index| self.slot(index)).next().transpose()
    }

    #[inline]
    pub(super) fn prefetch_filter(&self, hash: u64) {
        prefetch(self.file.unchecked(), self.filter_word_of(hash));
    }

    #[inline]
    pub(super) fn prefetch_slot(&self, hash: u64) {
        prefetch(self.file.unchecked(), self.slots_start + 4 * slot::home(hash, self.slots));
    }

    /// How many entries are below `bound`.
    pub(super) fn rank(&self, bound: &[u8]) -> Result<usize> {
        let (mut low, mut high) = (0, if bound <= self.first_key() { 0 } else { self.entries });
        while low < high {
            let middle = low.midpoint(high);
            if self.key_of(middle)? < bound {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        Ok(low)
    }

    /// The key of the entry that has `rank` below it.
    pub(super) fn key_of(&self, rank: usize) -> Result<&[u8]> {
        Ok(self.entry_at(self.offset_of(rank)?)?.key)
    }

    pub(super) fn overlaps(&self, range: &KeyRange) -> bool {
        self.first.key < range.end && range.start <= self.last.key
    }

    /// Checks every checksum, the order of the keys, and that each can be found in every way.
    pub(crate) fn verify(&self) -> Result<()> {
        self.file.verify()?;
        let (mut previous, mut offset, mut is_sound) = (None, FileKind::HEADER_BYTES, true);
        for rank in 0..self.entries {
            let entry @ Entry { key, value } = self.entry_at(offset)?;
            is_sound &= previous < Some(key)
                && (self.first_key()..=self.last_key()).contains(&key)
                && self.offset_of(rank)? == offset
                && self.find(&Probe::new(key))? == Some((offset, value));
            (previous, offset) = (Some(key), offset + stored_len(entry));
        }
        if is_sound && offset == self.entries_end {
            return Ok(());
        }
        let detail = "its entries are out of order, or missing from its hash table";
        Err(Error::corrupt(self.file.path(), detail))
    }

    /// The offset of the entry that has `rank` below it, or the end if that is all of them.
    #[inline]
    pub(super) fn offset_of(&self, rank: usize) -> Result<usize> {
        if rank >= self.entries {
            return Ok(self.entries_end);
        }
        Ok(u32::from_le_bytes(self.array(self.offsets_start + 4 * rank)?) as usize)
    }

    #[inline(always)]
    pub(super) fn entry_at(&self, offset: usize) -> Result<Entry<'_>> {
        // The lengths are used unchecked only to choose the bytes to check, which include them.
        let mut header = Fields(self.file.unchecked().get(offset..).unwrap_or_default());
        let (value_len, key_len) =
            (header.u32().unwrap_or(0) as usize, usize::from(header.u16().unwrap_or(0)));
        let bytes = self.file.read(offset..offset + HEADER_BYTES + key_len + value_len)?;
        let (key, value) = bytes[HEADER_BYTES..].split_at(key_len);
        Ok(Entry { key, value })
    }

    #[inline]
    fn filter_word_of(&self, hash: u64) -> usize {
        self.entries_end + 8 * slot::home(hash, self.filter_words)
    }

    #[inline(always)]
    fn slot(&self, index: usize) -> Result<Slot> {
        Ok(Slot(u32::from_le_bytes(self.array(self.slots_start + 4 * index)?)))
    }

    #[inline(always)]
    fn array<const N: usize>(&self, start: usize) -> Result<[u8; N]> {
        Ok(Fields(self.file.read(start..start + N)?).array().unwrap_or([0; N]))
    }
}

/// How far the next entry is from this one.
#[inline]
pub(super) fn stored_len(entry: Entry<'_>) -> usize {
    (HEADER_BYTES + entry.key.len() + entry.value.len()).next_multiple_of(ALIGNMENT)
}

impl Drop for Segment {
    fn drop(&mut self) {
        if *self.is_draft.get_mut() {
            self.directory.discard(&self.id.file_name());
        }
    }
}
