//! Reading the durable log in runs of whole records, for recovery, capture and other processes.

use std::path::Path;
use std::sync::Arc;

use super::LogPosition;
use super::files::{LogFile, LogFiles, ends_early};
use super::record::{HEADER_BYTES, Header, Record, Seal, damaged};
use crate::env::OpenMode;
use crate::error::Result;

const CHECKED_RUN_BYTES: usize = 1 << 20;

/// Cuts the log into runs. It only finds the records' bounds; whoever decodes a run checks it.
#[derive(Debug)]
pub struct LogReader {
    files: Arc<LogFiles>,
    position: LogPosition,
    file: Option<(LogFile, Arc<Path>)>,
}

impl LogReader {
    pub(super) fn new(files: Arc<LogFiles>, position: LogPosition) -> Self {
        Self { files, position, file: None }
    }

    /// Where the next run starts.
    pub fn position(&self) -> LogPosition {
        self.position
    }

    /// The next records before `until`, which is the end of a durable commit: as many as fit in
    /// `max_bytes`, but at least one. They are read into `reuse`. `None` once there.
    pub fn next_run(
        &mut self,
        until: LogPosition,
        max_bytes: usize,
        reuse: Vec<u8>,
    ) -> Result<Option<LogRun>> {
        let start = self.position;
        if start >= until {
            return Ok(None);
        }
        let (file_start, next_file) = self.files.locate(start)?;
        let (file, path) = match &mut self.file {
            Some(open) if open.0.start == file_start => open,
            slot => {
                let file = self.files.open(file_start, OpenMode::Read)?;
                let path = file.file.path().into();
                slot.insert((file, path))
            }
        };
        let available = next_file.map_or(until, |next| next.min(until)).bytes_since(start);

        let mut buffer = reuse;
        let mut len = read_records(
            file,
            start,
            available.min(max_bytes.max(HEADER_BYTES) as u64) as usize,
            &mut buffer,
        )?;
        if len == 0
            && let Some(header) = Header::peek(&buffer)
            && header.record_len() as u64 <= available.min(file.physical_end()?.bytes_since(start))
        {
            len = read_records(file, start, header.record_len(), &mut buffer)?;
        }
        if len == 0 {
            return Err(if start > file.start {
                ends_early(path, start)
            } else {
                damaged(path, start)
            });
        }
        self.position = start.after(len as u64);
        Ok(Some(LogRun { buffer, len, start, seal: file.seal, path: Arc::clone(path) }))
    }

    /// Checks the records from here, the start of a commit, up to `until`, and writes them durably
    /// to the empty log `copy`.
    pub(crate) fn copy_to(self, copy: &LogFiles, until: LogPosition) -> Result<()> {
        let (files, mut open) = (Arc::clone(&self.files), None);
        self.visit_checked(until, |run| {
            let file = open.take().map_or_else(|| copy.add_sealed(run.start, run.seal), Ok)?;
            file.file.write_at(&run.buffer[..run.len], file.offset_of(run.start))?;
            if run.end() == until || files.locate(run.end())?.0 == run.end() {
                return file.file.sync();
            }
            open = Some(file);
            Ok(())
        })?;
        copy.add(until).map(drop)
    }

    pub(super) fn visit_checked(
        mut self,
        until: LogPosition,
        mut visit: impl FnMut(&LogRun) -> Result<()>,
    ) -> Result<()> {
        let mut buffer = Vec::new();
        while let Some(run) = self.next_run(until, CHECKED_RUN_BYTES, buffer)? {
            run.records().try_for_each(|record| record.map(drop))?;
            visit(&run)?;
            buffer = run.into_buffer();
        }
        Ok(())
    }
}

/// Reads up to `len` bytes, and returns how many of them make whole records.
fn read_records(
    file: &LogFile,
    start: LogPosition,
    len: usize,
    buffer: &mut Vec<u8>,
) -> Result<usize> {
    buffer.resize(len, 0);
    let read = file.file.read_at(buffer, file.offset_of(start))?;
    let mut whole = 0;
    while let Some(header) = Header::peek(&buffer[whole..read])
        && header.record_len() <= read - whole
    {
        whole += header.record_len();
    }
    Ok(whole)
}

/// Consecutive records of one file. A large commit spans several runs.
#[derive(Debug)]
pub struct LogRun {
    buffer: Vec<u8>,
    len: usize,
    start: LogPosition,
    seal: Seal,
    path: Arc<Path>,
}

#[allow(clippy::len_without_is_empty, reason = "a run has at least one record")]
impl LogRun {
    /// The records, each checked against its checksum. Nothing follows an error.
    pub fn records(&self) -> impl Iterator<Item = Result<Record<'_>>> {
        let (mut rest, mut position) = (&self.buffer[..self.len], self.start);
        std::iter::from_fn(move || {
            (!rest.is_empty()).then(|| {
                Record::decode(&mut rest, self.seal, &mut position, &self.path).ok_or_else(|| {
                    rest = &[];
                    damaged(&self.path, position)
                })
            })
        })
    }

    /// Where the next run starts.
    pub fn end(&self) -> LogPosition {
        self.start.after(self.len as u64)
    }

    /// Its size in bytes.
    pub fn len(&self) -> usize {
        self.len
    }

    /// The file that it came from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Gives up its memory, to read another run into.
    pub fn into_buffer(self) -> Vec<u8> {
        self.buffer
    }
}
