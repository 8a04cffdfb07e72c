//! Records in the order in which they came.

use std::io;
use std::sync::OnceLock;

use super::batch::{Batch, Entry, Record};
use super::keyed::Landmarks;
use super::{NoRoom, Result};
use crate::Reservation;
use crate::env::{Mapping, ScratchFile};

/// What a buffer that has moved to files gathers for one write.
const WRITE_BYTES: usize = 256 << 10;

/// Records that are being added.
pub struct Buffer {
    batch: Batch,
    memory: Reservation,
    files: Option<Files>,
}

struct Files {
    entries: ScratchFile,
    records: ScratchFile,
    record_bytes: usize,
}

/// Records that can be read, in any order.
#[derive(Debug)]
pub struct Records {
    entries: Mapping,
    records: Mapping,
    memory: Reservation,
    /// Made when one is first sought by its key.
    pub(super) landmarks: OnceLock<Landmarks>,
}

impl Buffer {
    /// An empty one.
    pub fn new(memory: Reservation) -> Self {
        Self { batch: Batch::default(), memory, files: None }
    }

    /// Adds a record.
    #[inline]
    pub fn push(&mut self, record: Record<'_>) -> Result<()> {
        self.batch.push(record);
        match self.files {
            None if self.memory.fits(self.batch.bytes()) => Ok(()),
            Some(_) if self.batch.bytes() < WRITE_BYTES => Ok(()),
            _ => self.write().map_err(NoRoom),
        }
    }

    /// Adds a record that has no key.
    #[inline]
    pub fn push_row(&mut self, row: &[u8]) -> Result<()> {
        self.push(Record::new(&[], row))
    }

    /// Ends the adding.
    pub fn finish(mut self) -> Result<Records> {
        if self.files.is_some() {
            self.write().map_err(NoRoom)?;
        }
        let Some(Files { entries, records, .. }) = self.files else {
            return Ok(Records::in_memory(self.batch, self.memory));
        };
        let [entries, records] = [entries, records].map(|file| file.into_mapping().map_err(NoRoom));
        Ok(Records::new(entries?, records?, self.memory))
    }

    #[cold]
    fn write(&mut self) -> io::Result<()> {
        let files = match &mut self.files {
            Some(files) => files,
            none => {
                let (entries, records) = (self.memory.scratch_file()?, self.memory.scratch_file()?);
                none.insert(Files { entries, records, record_bytes: 0 })
            }
        };
        self.batch.shift(files.record_bytes);
        files.entries.append(&self.batch.entries)?;
        files.records.append(&self.batch.records)?;
        files.record_bytes += self.batch.records.len();
        if self.batch.bytes() > 2 * WRITE_BYTES {
            self.batch = Batch::default();
        }
        self.batch.clear();
        self.memory.release();
        Ok(())
    }
}

impl Records {
    fn new(entries: Mapping, records: Mapping, memory: Reservation) -> Self {
        Self { entries, records, memory, landmarks: OnceLock::new() }
    }

    pub(super) fn in_memory(batch: Batch, memory: Reservation) -> Self {
        let Batch { entries, records } = batch;
        Self::new(Mapping::Copied(entries), Mapping::Copied(records), memory)
    }

    /// Puts records in files, however few they are.
    pub(super) fn in_files<'a>(
        mut records: impl Iterator<Item = Record<'a>>,
        memory: &Reservation,
    ) -> Result<Self> {
        let mut buffer = Buffer::new(memory.another());
        buffer.write().map_err(NoRoom)?;
        records.try_for_each(|record| buffer.push(record))?;
        buffer.finish()
    }

    #[inline]
    pub(super) fn entries(&self) -> &[Entry] {
        self.entries.as_chunks().0
    }

    /// How many there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.entries().len()
    }

    /// The record that has `number` before it.
    #[inline]
    pub fn get(&self, number: usize) -> Record<'_> {
        Record::at(&self.entries()[number], &self.records)
    }

    /// Their rows, in order.
    pub fn rows(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|number| self.get(number).row)
    }

    /// An empty buffer, with their memory.
    pub fn into_buffer(self) -> Buffer {
        let mut buffer = Buffer::new(self.memory);
        if let (Mapping::Copied(entries), Mapping::Copied(records)) = (self.entries, self.records) {
            buffer.batch = Batch { entries, records };
            buffer.batch.clear();
        }
        buffer
    }
}

/// Rows of which the last to come is the first to go.
pub struct Stack {
    top: Batch,
    memory: Reservation,
    /// What was written out, each part with how many of its rows are left, which is at least one.
    below: Vec<(Records, usize)>,
}

impl Stack {
    /// An empty one.
    pub fn new(memory: Reservation) -> Self {
        Self { top: Batch::default(), memory, below: Vec::new() }
    }

    /// Adds a row on top.
    pub fn push(&mut self, row: &[u8]) -> Result<()> {
        self.top.push(Record::new(&[], row));
        if !self.memory.fits(self.top.bytes()) {
            self.below.push((Records::in_files(self.top.iter(), &self.memory)?, self.top.len()));
            self.top.clear();
        }
        Ok(())
    }

    /// Gives the last row to `take`, and removes it. `None` if there is none.
    pub fn pop<T>(&mut self, take: impl FnOnce(&[u8]) -> T) -> Option<T> {
        if let Some(last) = self.top.len().checked_sub(1) {
            let taken = take(self.top.get(last).row);
            self.top.pop();
            return Some(taken);
        }
        let (records, left) = self.below.last_mut()?;
        *left -= 1;
        let taken = take(records.get(*left).row);
        self.below.pop_if(|(_, left)| *left == 0);
        Some(taken)
    }
}
