//! Writing a [`Segment`].

use super::files::{SegmentFiles, Size};
use super::filter;
use super::key::Probe;
use super::merge::Entry;
use super::segment::{HEADER_BYTES, KIND, Segment, SegmentId, SegmentRecord};
use super::slot::{self, ALIGNMENT, Slot};
use crate::env::{Caching, SealedWriter};
use crate::error::Result;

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
    pub(super) fn create(
        files: &'a SegmentFiles,
        caching: Caching,
        first_key: &'a [u8],
    ) -> Result<Self> {
        let id = files.new_id();
        let file = SealedWriter::create(&files.directory, &id.file_name(), KIND, id.0)?;
        Ok(Self {
            files,
            id,
            file: file.with_caching(caching),
            offsets: Vec::new(),
            hashes: Vec::new(),
            tombstones: 0,
            first_key,
            last_key: first_key,
        })
    }

    #[inline]
    pub(super) fn size(&self) -> Size {
        Size { bytes: self.file.position(), entries: self.offsets.len() }
    }

    #[inline]
    fn len(&self) -> usize {
        self.file.position() as usize
    }

    #[inline(always)]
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
        // The filter keeps absent keys away, so a free slot need not be near.
        let (filter, mut slots) =
            (filter::build(&self.hashes), vec![[0; 4]; self.hashes.len() * 3 / 2 + 1]);
        for (&hash, &offset) in self.hashes.iter().zip(&self.offsets) {
            if let Some(free) =
                slot::sequence(hash, slots.len()).find(|&index| slots[index] == [0; 4])
            {
                slots[free] = Slot::new(hash, u32::from_le_bytes(offset) as usize).0.to_le_bytes();
            }
        }
        let record = SegmentRecord {
            id: self.id,
            entries_end: self.len() as u32,
            entries: self.offsets.len() as u32,
            filter_words: filter.len() as u32,
            slots: slots.len() as u32,
            tombstones: self.tombstones,
            first_key: self.first_key.to_vec(),
            last_key: self.last_key.to_vec(),
        };
        self.file.append(filter.as_flattened())?;
        self.file.append(slots.as_flattened())?;
        self.file.append(self.offsets.as_flattened())?;
        self.file.finish_unsynced(&[])?;
        Segment::open_draft(&self.files.directory, record)
    }
}
