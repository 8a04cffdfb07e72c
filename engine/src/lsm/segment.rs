//! Table segments: immutable sorted entries in a sealed file.
//!
//! ```text
//! entries, each: value length u32 | key length u16 | key | value | padding to 8 bytes
//! the entries' offsets, in key order, u32 each
//! hash slots, u32 each
//! footer
//! ```

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rkyv::{Archive, Deserialize, Serialize};

use super::key::{Fence, KeyRange, Probe};
use super::memory::{prefetch, prefetch_entry};
use super::merge::{Direction, Entry};
use super::slot::{self, ALIGNMENT, Slot};
use crate::bytes::Fields;
use crate::env::{Directory, FileKind, OpenMode, SealedFile, SealedWriter, archive, unarchive};
use crate::error::{Error, Result};

const KIND: FileKind = FileKind { magic: *b"RowtTab\0", version: 1, name: "table segment" };
const HEADER_BYTES: usize = 6;

/// Names a file of the tree. Each opening counts on from its own random epoch, so none is reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Archive, Serialize, Deserialize)]
pub(crate) struct SegmentId(pub(crate) u64);

impl SegmentId {
    pub(crate) fn file_name(self) -> String {
        format!("{:016x}.rows", self.0)
    }
}

/// Where new segments go.
#[derive(Debug)]
pub(crate) struct SegmentFiles {
    pub(crate) directory: Directory,
    /// A segment ends with the entry that takes it to this size.
    pub(super) segment_bytes: usize,
    next_id: AtomicU64,
}

impl SegmentFiles {
    pub(crate) fn new(directory: Directory, memtable_bytes: usize, epoch: u64) -> Self {
        Self { directory, segment_bytes: memtable_bytes / 2, next_id: AtomicU64::new(epoch) }
    }

    pub(crate) fn new_id(&self) -> SegmentId {
        SegmentId(self.next_id.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Archive, Serialize, Deserialize)]
struct Footer {
    offsets_start: u32,
    entries: u32,
    slots: u32,
    tombstones: u32,
    first_key: Vec<u8>,
    last_key: Vec<u8>,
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
    offsets_start: usize,
    slots_start: usize,
    slots: usize,
    pub(super) entries: usize,
    pub(super) tombstones: usize,
    pub(crate) id: SegmentId,
    directory: Directory,
    /// A draft is not yet synced, and its file goes when it is dropped.
    is_draft: AtomicBool,
}

impl Segment {
    pub(crate) fn open(directory: &Directory, id: SegmentId) -> Result<Self> {
        let file = SealedFile::open(directory, &id.file_name(), KIND, id.0)?;
        let footer: Footer = unarchive(file.footer(), file.path())?;
        let (offsets_start, entries, slots) =
            (footer.offsets_start as usize, footer.entries as usize, footer.slots as usize);
        let slots_start = offsets_start + 4 * entries;
        if slots_start + 4 * slots > file.unchecked().len() {
            return Err(Error::corrupt(file.path(), "its footer does not fit it"));
        }
        Ok(Self {
            file,
            serial: NEXT_SERIAL.fetch_add(1, Ordering::Relaxed),
            first: Fence::new(footer.first_key),
            last: Fence::new(footer.last_key),
            offsets_start,
            slots_start,
            slots,
            entries,
            tombstones: footer.tombstones as usize,
            id,
            directory: directory.clone(),
            is_draft: AtomicBool::new(false),
        })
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
        if let Some(offset) = next.filter(|&offset| finger.in_order && offset < self.offsets_start)
        {
            let entry = self.entry_at(offset)?;
            found = (entry.key == probe.key).then_some((offset, entry.value));
        }
        if found.is_none() {
            found = self.find(probe)?;
        }
        let Some((offset, value)) = found else { return Ok(None) };
        let end =
            offset + (HEADER_BYTES + probe.key.len() + value.len()).next_multiple_of(ALIGNMENT);
        FINGER.set(Finger { segment: self.serial, next: end, in_order: next == Some(offset) });
        Ok(Some(value))
    }

    /// The offset and the value of a key's entry, by the hash table.
    #[inline]
    fn find(&self, probe: &Probe<'_>) -> Result<Option<(usize, &[u8])>> {
        for index in slot::sequence(probe.hash, self.slots) {
            let slot = Slot(self.word(self.slots_start, index)?);
            if slot.is_empty() {
                break;
            }
            if let Some(offset) = slot.candidate(probe.hash) {
                let entry = self.entry_at(offset)?;
                if entry.key == probe.key {
                    return Ok(Some((offset, entry.value)));
                }
            }
        }
        Ok(None)
    }

    #[inline]
    pub(super) fn prefetch_slot(&self, hash: u64) {
        prefetch(self.file.unchecked(), self.slots_start + 4 * slot::home(hash, self.slots));
    }

    /// Returns whether the key is likely to be here.
    #[inline]
    pub(super) fn prefetch_entry(&self, hash: u64) -> bool {
        let guess = slot::guess(hash, self.slots, |index| {
            Slot(self.word(self.slots_start, index).unwrap_or(0))
        });
        guess.inspect(|&offset| prefetch_entry(self.file.unchecked(), offset)).is_some()
    }

    /// How many entries are below `bound`.
    pub(super) fn rank(&self, bound: &[u8]) -> Result<usize> {
        let (mut low, mut high) = (0, if bound <= self.first_key() { 0 } else { self.entries });
        while low < high {
            let middle = low.midpoint(high);
            if self.entry(middle)?.key < bound { low = middle + 1 } else { high = middle }
        }
        Ok(low)
    }

    /// The entries in `direction` from the bound that has `rank` entries below it.
    pub(super) fn walk(
        &self,
        rank: usize,
        direction: Direction,
    ) -> impl Iterator<Item = Result<Entry<'_>>> {
        direction.walk(rank, self.entries).map(|index| self.entry(index))
    }

    pub(super) fn overlaps(&self, range: &KeyRange) -> bool {
        self.first.key < range.end && range.start <= self.last.key
    }

    /// Checks every checksum, the order of the keys, and that each can be found by its hash.
    pub(crate) fn verify(&self) -> Result<()> {
        self.file.verify()?;
        let mut previous: Option<&[u8]> = None;
        for entry in self.walk(0, Direction::Forward) {
            let Entry { key, value } = entry?;
            let in_order =
                previous < Some(key) && self.first_key() <= key && key <= self.last_key();
            if !in_order || self.find(&Probe::new(key))?.map(|found| found.1) != Some(value) {
                return Err(Error::corrupt(
                    self.file.path(),
                    "its entries are out of order, or missing from its hash table",
                ));
            }
            previous = Some(key);
        }
        Ok(())
    }

    #[inline]
    fn word(&self, array_start: usize, index: usize) -> Result<u32> {
        let start = array_start + 4 * index;
        Ok(Fields(self.file.read(start..start + 4)?).u32().unwrap_or(0))
    }

    #[inline]
    fn entry(&self, index: usize) -> Result<Entry<'_>> {
        self.entry_at(self.word(self.offsets_start, index)? as usize)
    }

    #[inline]
    fn entry_at(&self, offset: usize) -> Result<Entry<'_>> {
        // The lengths are used unchecked only to choose the bytes to check, which include them.
        let mut header = Fields(self.file.unchecked().get(offset..).unwrap_or_default());
        let (value_len, key_len) =
            (header.u32().unwrap_or(0) as usize, usize::from(header.u16().unwrap_or(0)));
        let bytes = self.file.read(offset..offset + HEADER_BYTES + key_len + value_len)?;
        let (key, value) = bytes[HEADER_BYTES..].split_at(key_len);
        Ok(Entry { key, value })
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        if *self.is_draft.get_mut() {
            self.directory.discard(&self.id.file_name());
        }
    }
}

/// Writes entries, in key order, to a draft segment.
pub(super) struct SegmentWriter<'a> {
    files: &'a SegmentFiles,
    id: SegmentId,
    file: SealedWriter,
    offsets: Vec<[u8; 4]>,
    hashes: Vec<u64>,
    tombstones: u32,
    first_key: &'a [u8],
    pub(super) last_key: &'a [u8],
}

impl<'a> SegmentWriter<'a> {
    pub(super) fn create(files: &'a SegmentFiles, first_key: &'a [u8]) -> Result<Self> {
        let id = files.new_id();
        let file = SealedWriter::create(&files.directory, &id.file_name(), KIND, id.0)?;
        Ok(Self {
            files,
            id,
            file,
            offsets: Vec::new(),
            hashes: Vec::new(),
            tombstones: 0,
            first_key,
            last_key: first_key,
        })
    }

    pub(super) fn len(&self) -> usize {
        self.file.position() as usize
    }

    #[inline]
    pub(super) fn add(&mut self, entry: Entry<'a>) -> Result<()> {
        self.offsets.push((self.len() as u32).to_le_bytes());
        self.hashes.push(Probe::hash(entry.key));
        self.tombstones += u32::from(entry.value.is_empty());
        self.last_key = entry.key;
        let lengths = entry.value.len() as u64 | (entry.key.len() as u64) << 32;
        self.file.append(&lengths.to_le_bytes()[..HEADER_BYTES])?;
        self.file.append(entry.key)?;
        self.file.append(entry.value)?;
        self.file.append(&[0; ALIGNMENT][..self.len().wrapping_neg() % ALIGNMENT])
    }

    pub(super) fn finish(mut self) -> Result<Segment> {
        // With two slots in five free, a probe seldom leaves its first cache line.
        let mut slots = vec![[0; 4]; self.hashes.len() * 5 / 3 + 1];
        for (&hash, &offset) in self.hashes.iter().zip(&self.offsets) {
            if let Some(free) =
                slot::sequence(hash, slots.len()).find(|&index| slots[index] == [0; 4])
            {
                slots[free] = Slot::new(hash, u32::from_le_bytes(offset) as usize).0.to_le_bytes();
            }
        }
        let footer = Footer {
            offsets_start: self.len() as u32,
            entries: self.offsets.len() as u32,
            slots: slots.len() as u32,
            tombstones: self.tombstones,
            first_key: self.first_key.to_vec(),
            last_key: self.last_key.to_vec(),
        };
        self.file.append(self.offsets.as_flattened())?;
        self.file.append(slots.as_flattened())?;
        self.file.finish_unsynced(&archive(&footer))?;
        let directory = &self.files.directory;
        let segment = Segment::open(directory, self.id)
            .inspect_err(|_| directory.discard(&self.id.file_name()))?;
        segment.is_draft.store(true, Ordering::Relaxed);
        Ok(segment)
    }
}
