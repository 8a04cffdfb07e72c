//! Appends commits to the log: one write and one sync for a group, unless the group is large.

use std::sync::Arc;

use super::files::{LogFile, LogFiles};
use super::record::{Closing, Header, Kind, Numbering};
use super::{Beacon, Ending, Fragments, LogPosition, StagedFile};
use crate::error::Result;

/// Records are gathered up to this size before they are written.
const WRITE_BYTES: usize = 1 << 20;
/// A group this small that grows the file also writes zeros ahead, so that the next ones overwrite.
/// For a larger one the zeros would cost more than they save.
const SMALL_GROUP_BYTES: u64 = 32 << 10;
/// The zeros double the file, within these bounds, so that a new store stays small.
const ZEROS_BYTES: (u64, u64) = (16 << 10, 1 << 20);
/// Written in larger pieces, the zeros would be cached in large pages, each synced whole.
const ZEROS: &[u8] = &[0; 4096];

/// A commit's operations.
#[derive(Debug)]
pub(crate) enum Body {
    InMemory(Fragments),
    Staged { file: Arc<StagedFile>, bytes: u64 },
}

#[derive(Debug)]
pub(crate) struct LogWriter {
    files: Arc<LogFiles>,
    beacon: Beacon,
    file: LogFile,
    file_len: u64,
    synced: LogPosition,
    /// Where `buffer` goes.
    written: LogPosition,
    buffer: Vec<u8>,
}

impl LogWriter {
    /// Goes on from `end`, in `file`, which is synced and holds nothing beyond that.
    pub(crate) fn new(
        files: Arc<LogFiles>,
        beacon: Beacon,
        file: LogFile,
        end: LogPosition,
    ) -> Result<Self> {
        beacon.publish(end, Ending::Unknown)?;
        beacon.light()?;
        Ok(Self {
            files,
            beacon,
            file_len: file.offset_of(end),
            file,
            synced: end,
            written: end,
            buffer: Vec::new(),
        })
    }

    /// Adds a commit.
    pub(crate) fn add(
        &mut self,
        numbering: Numbering,
        body: &Body,
        closing: Closing,
        extras: &[u8],
    ) -> Result<()> {
        match body {
            Body::InMemory(fragments) => fragments
                .records(numbering, self.synced)
                .try_for_each(|(header, payload)| self.add_record(header, &[payload]))?,
            Body::Staged { file, bytes } => {
                // A file is complete before the next begins.
                if self.written.after(self.buffer.len() as u64) > self.synced {
                    self.sync()?;
                }
                self.file = self.files.adopt(file, numbering, self.synced)?;
                self.written = self.synced.after(*bytes);
                self.file_len = self.file.offset_of(self.written);
            }
        }
        let (closing, ordinal) = (closing.encode(), numbering.row_operations);
        let (kind, payload_len) = (Kind::Close, closing.len() + extras.len());
        let header = Header { kind, payload_len, synced: self.synced, numbering, ordinal };
        self.add_record(header, &[&closing, extras])
    }

    /// Makes the commits added so far durable, and tells other processes.
    pub(crate) fn sync(&mut self) -> Result<()> {
        self.write_buffer()?;
        let end = self.file.offset_of(self.written);
        if end > self.file_len {
            self.file_len = end;
            if self.written.bytes_since(self.synced) <= SMALL_GROUP_BYTES {
                self.write_zeros()?;
            }
        }
        self.file.file.sync()?;
        self.synced = self.written;
        self.beacon.publish(self.synced, Ending::Unknown)?;
        if self.synced.bytes_since(self.file.start) >= self.files.file_bytes {
            self.start_new_file()?;
        }
        Ok(())
    }

    /// Ends the current file, if it holds anything, so that it can be retired.
    pub(crate) fn start_new_file(&mut self) -> Result<()> {
        if self.synced > self.file.start {
            self.file = self.files.add(self.synced)?;
            self.file_len = self.file.file.len()?;
        }
        Ok(())
    }

    /// Gives back the space that was kept for later commits. All else must have been synced.
    pub(crate) fn close(self) -> Result<()> {
        if self.file_len > self.file.offset_of(self.synced) {
            self.file.file.set_len(self.file.offset_of(self.synced))?;
        }
        self.beacon.publish(self.synced, Ending::Clean)
    }

    fn add_record(&mut self, header: Header, payload: &[&[u8]]) -> Result<()> {
        let position = self.written.after(self.buffer.len() as u64);
        header.encode(payload, self.file.seal, position, &mut self.buffer);
        if self.buffer.len() >= WRITE_BYTES {
            self.write_buffer()?;
        }
        Ok(())
    }

    fn write_buffer(&mut self) -> Result<()> {
        self.file.file.write_at(&self.buffer, self.file.offset_of(self.written))?;
        self.written = self.written.after(self.buffer.len() as u64);
        self.buffer.clear();
        self.buffer.shrink_to(4 * WRITE_BYTES);
        Ok(())
    }

    fn write_zeros(&mut self) -> Result<()> {
        let target = self.file_len
            + self.file_len.clamp(ZEROS_BYTES.0, ZEROS_BYTES.1).min(self.files.file_bytes);
        while self.file_len < target {
            let rest_of_page = &ZEROS[self.file_len as usize % ZEROS.len()..];
            self.file.file.write_at(rest_of_page, self.file_len)?;
            self.file_len += rest_of_page.len() as u64;
        }
        Ok(())
    }
}
