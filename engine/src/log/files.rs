//! The log's files. Each is named for the position of its first record, starts with a commit, and
//! ends where the next one starts.
//!
//! A sync after an overwrite costs a third of one after an append, so retired files are kept as
//! spares and written again. A reader holds a shared lock on its file, which is then not reused.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use parking_lot::Mutex;

use super::LogPosition;
use super::record::{Numbering, Seal};
use super::staged::{self, StagedFile};
use crate::bytes::Fields;
use crate::env::{Directory, FileKind, Lock, NamedFile, OpenMode};
use crate::error::{Error, Result};
use crate::lsn::Lsn;

const KIND: FileKind = FileKind { magic: *b"RowtLog\0", version: 1, name: "log file" };
/// The frame holds the store's id, the file's start and its seal.
pub(super) const HEADER_BYTES: usize = FileKind::FRAME_BYTES + 36;
/// Enough for the files that one flush retires together.
const MAX_SPARES: usize = 8;

/// An open log file.
#[derive(Debug)]
pub(crate) struct LogFile {
    pub(super) file: NamedFile,
    pub(super) start: LogPosition,
    pub(super) seal: Seal,
}

impl LogFile {
    pub(super) fn offset_of(&self, position: LogPosition) -> u64 {
        position.bytes_since(self.start).saturating_add(HEADER_BYTES as u64)
    }

    /// The position just past the file's last byte, whether that is a record's or not.
    pub(super) fn physical_end(&self) -> Result<LogPosition> {
        Ok(self.start.after(self.file.len()?.saturating_sub(HEADER_BYTES as u64)))
    }
}

#[derive(Debug)]
pub(crate) struct LogFiles {
    directory: Directory,
    store_id: u64,
    /// A file ends with the group of commits that takes it to this size.
    pub(super) file_bytes: u64,
    /// Ascending. A file is listed before any position in it is published.
    starts: ArcSwap<Vec<LogPosition>>,
    /// `None` unless this opening holds the writer's lock; without it no file may be touched.
    spares: Mutex<Option<Vec<String>>>,
    retiring: Mutex<()>,
}

fn file_name(start: LogPosition) -> String {
    format!("{:016x}.log", start.0)
}

/// The error for a file whose records stop at `position`, though the log goes on.
pub(super) fn ends_early(path: &Path, position: LogPosition) -> Error {
    let (address, next) = (position.0, file_name(position));
    let detail = format_args!(
        "it has no intact record at log position {address}, and there is no file {next} to go on with"
    );
    Error::corrupt(path, detail)
}

fn spare_name(start: LogPosition) -> String {
    format!("{:016x}.spare", start.0)
}

impl LogFiles {
    pub(crate) fn new(directory: Directory, store_id: u64, file_bytes: usize) -> Self {
        let (starts, spares, retiring) = Default::default();
        Self { directory, store_id, file_bytes: file_bytes as u64, starts, spares, retiring }
    }

    pub(crate) fn directory(&self) -> &Directory {
        &self.directory
    }

    /// Learns which files there are.
    pub(crate) fn discover(&self) -> Result<()> {
        self.starts.store(Arc::new(self.list()?));
        Ok(())
    }

    /// Where the oldest file starts by now, even if another process is retiring them.
    pub(crate) fn start_on_disk(&self) -> Result<LogPosition> {
        Ok(self.list()?.first().copied().unwrap_or_default())
    }

    fn list(&self) -> Result<Vec<LogPosition>> {
        let names = self.directory.list()?;
        let starts = names.iter().filter_map(|name| {
            let start = LogPosition(u64::from_str_radix(name.strip_suffix(".log")?, 16).ok()?);
            (*name == file_name(start)).then_some(start)
        });
        Ok(starts.collect())
    }

    /// Whether anything was ever written beyond the header of the first file.
    pub(crate) fn has_history(&self) -> Result<bool> {
        match self.starts.load()[..] {
            [] => Ok(false),
            [LogPosition(0)] => {
                Ok(self.directory.open(&file_name(LogPosition(0)), OpenMode::Read)?.len()?
                    > HEADER_BYTES as u64)
            }
            _ => Ok(true),
        }
    }

    pub(crate) fn start(&self) -> LogPosition {
        self.starts.load().first().copied().unwrap_or_default()
    }

    pub(super) fn last_start(&self) -> Option<LogPosition> {
        self.starts.load().last().copied()
    }

    /// The start of the file that holds `position`, and of the one after it.
    pub(super) fn locate(
        &self,
        position: LogPosition,
    ) -> Result<(LogPosition, Option<LogPosition>)> {
        let starts = self.starts.load();
        let (earlier, later) = starts.split_at(starts.partition_point(|&start| start <= position));
        Ok((*earlier.last().ok_or_else(|| self.missing(position))?, later.first().copied()))
    }

    pub(super) fn missing(&self, position: LogPosition) -> Error {
        Error::corrupt(
            self.directory.path(),
            format_args!("the file that holds log position {} is missing", position.0),
        )
    }

    pub(super) fn open(&self, start: LogPosition, mode: OpenMode) -> Result<LogFile> {
        let mut file = self.directory.open(&file_name(start), mode)?;
        let retired = mode == OpenMode::Read && !file.lock(Lock::Shared, Duration::ZERO)?;
        let mut header = [0; HEADER_BYTES];
        file.read_exact_at(&mut header, 0)?;
        let payload = KIND.unframe(&header, file.path())?;
        let Some(seal) = self.seal_in(payload, start).filter(|_| !retired) else {
            return Err(Error::corrupt(
                file.path(),
                "it belongs to another store, or another place in the log",
            ));
        };
        if mode == OpenMode::Read && seal.staged != Numbering::STAGED {
            file.bypass_cache();
        }
        Ok(LogFile { file, start, seal })
    }

    /// Adds an empty last file.
    pub(crate) fn add(&self, start: LogPosition) -> Result<LogFile> {
        self.add_sealed(start, Seal::plain(self.store_id))
    }

    pub(super) fn add_sealed(&self, start: LogPosition, seal: Seal) -> Result<LogFile> {
        let (draft, file) = match self.take_spare()? {
            Some(spare) => spare,
            None => (spare_name(start), self.directory.open(&spare_name(start), OpenMode::Create)?),
        };
        self.write_header(&file, start, seal)?;
        drop(file);
        self.install(&draft, start, seal)
    }

    /// Makes `staged` the last file, in the place of an empty one if that starts there too.
    pub(super) fn adopt(
        &self,
        staged: &StagedFile,
        numbering: Numbering,
        start: LogPosition,
    ) -> Result<LogFile> {
        let seal = staged.seal(numbering, start);
        self.write_header(&staged.file, start, seal)?;
        self.install(&staged.name, start, seal)
    }

    fn write_header(&self, file: &NamedFile, start: LogPosition, seal: Seal) -> Result<()> {
        let words = [self.store_id, start.0, seal.salt, seal.staged.commit.get()];
        let mut payload = words.map(u64::to_le_bytes).concat();
        payload.extend_from_slice(&seal.staged.row_operations.to_le_bytes());
        file.write_at(&KIND.frame(&payload), 0)?;
        file.sync()
    }

    /// The seal in a header, if that is of this store and this place.
    fn seal_in(&self, payload: &[u8], start: LogPosition) -> Option<Seal> {
        let mut fields = Fields(payload);
        ([fields.u64()?, fields.u64()?] == [self.store_id, start.0]).then_some(())?;
        let (salt, commit) = (fields.u64()?, Lsn::new(fields.u64()?));
        Some(Seal { salt, staged: Numbering { commit, row_operations: fields.u32()? } })
    }

    /// Gives a file its name in the log, which it gets only once its header is durable.
    fn install(&self, draft: &str, start: LogPosition, seal: Seal) -> Result<LogFile> {
        self.directory.rename(draft, &file_name(start))?;
        self.directory.sync()?;
        let file = self.directory.open(&file_name(start), OpenMode::Write)?;
        if self.last_start() != Some(start) {
            self.starts.rcu(|starts| [&starts[..], &[start]].concat());
        }
        Ok(LogFile { file, start, seal })
    }

    /// Lets this opening retire files.
    pub(crate) fn take_charge(&self) {
        *self.spares.lock() = Some(Vec::new());
    }

    /// Removes the spare and staged files of an earlier opening.
    pub(crate) fn remove_leftovers(&self) -> Result<()> {
        self.directory
            .list()?
            .iter()
            .filter(|name| name.ends_with(".spare") || name.ends_with(staged::SUFFIX))
            .try_for_each(|name| self.directory.remove(name))
    }

    /// Removes the spares, and retires nothing from now on.
    pub(crate) fn stand_down(&self) {
        let _no_retirement_under_way = self.retiring.lock();
        self.spares.lock().take().iter().flatten().for_each(|spare| self.directory.discard(spare));
    }

    /// Retires the files that end at or before `position`, oldest first, so that no gap opens.
    pub(super) fn retire_before(&self, position: LogPosition) -> Result<()> {
        let _one_at_a_time = self.retiring.lock();
        while let [oldest, next, ..] = self.starts.load()[..]
            && next <= position
        {
            let Some(spares) = self.spares.lock().as_ref().map(Vec::len) else { break };
            let keep = spares < MAX_SPARES && next.bytes_since(oldest) <= 2 * self.file_bytes;
            if keep {
                self.directory.rename(&file_name(oldest), &spare_name(oldest))?;
            } else {
                self.directory.remove(&file_name(oldest))?;
            }
            self.starts.rcu(|starts| starts[1..].to_vec());
            // A spare must not come back from a crash with its old name and new contents.
            self.directory.sync()?;
            if keep {
                self.spares.lock().get_or_insert_default().push(spare_name(oldest));
            }
        }
        Ok(())
    }

    fn take_spare(&self) -> Result<Option<(String, NamedFile)>> {
        while let Some(name) = self.spares.lock().as_mut().and_then(Vec::pop) {
            let file = self.directory.open(&name, OpenMode::Write)?;
            if file.lock(Lock::Exclusive, Duration::ZERO)? {
                return Ok(Some((name, file)));
            }
            self.directory.discard(&name);
        }
        Ok(None)
    }
}
