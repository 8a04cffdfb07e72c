//! The small file in which the writer publishes the durable position to other processes.
//!
//! It is rewritten after each sync of the log, before any commit is acknowledged, and is not
//! itself synced: it is never ahead of the log, and behind it only after a power cut. A live writer
//! holds a lock on it, which says that it is current.
//!
//! It also says whether the last writer left anything unsynced. That can be stale only after a power
//! cut, and then nothing is.

use std::time::Duration;

use super::LogPosition;
use crate::bytes::Fields;
use crate::env::{Directory, FileKind, Lock, NamedFile, OpenMode};
use crate::error::{Error, Result};

const KIND: FileKind = FileKind { magic: *b"RowtDur\0", version: 1, name: "durable mark" };
const NAME: &str = "durable";
/// A reader holds its lock only while it looks over the log's tail.
const READER_PATIENCE: Duration = Duration::from_secs(60);
/// A read that overlaps the writer's may be torn; so many in a row are not chance.
const READ_ATTEMPTS: usize = 8;

/// How the writer that published a position ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ending {
    /// It is still at work, or it died or failed.
    #[default]
    Unknown,
    /// It closed the store, and had synced all that it changed.
    Clean,
}

#[derive(Debug)]
pub(crate) struct Beacon {
    file: NamedFile,
    store_id: u64,
}

impl Beacon {
    pub(crate) fn for_writer(root: &Directory, store_id: u64) -> Result<Self> {
        Ok(Self { file: root.open(NAME, OpenMode::Write)?, store_id })
    }

    pub(crate) fn for_reader(root: &Directory, store_id: u64) -> Result<Option<Self>> {
        match root.open(NAME, OpenMode::Read) {
            Err(error) if error.is_not_found() => Ok(None),
            file => Ok(Some(Self { file: file?, store_id })),
        }
    }

    /// The published position; `None` if a crash or damage has left none.
    pub(crate) fn read(&self) -> Result<Option<LogPosition>> {
        Ok(self.read_with_ending()?.map(|(position, _)| position))
    }

    pub(crate) fn read_with_ending(&self) -> Result<Option<(LogPosition, Ending)>> {
        let mut bytes = [0; FileKind::FRAME_BYTES + 24];
        for _ in 0..READ_ATTEMPTS {
            self.file.read_at(&mut bytes, 0)?;
            let mut fields = match KIND.unframe(&bytes, self.file.path()) {
                Err(Error::Corrupt { .. }) => continue,
                payload => Fields(payload?),
            };
            let is_ours = fields.u64() == Some(self.store_id);
            let position = fields.u64().filter(|_| is_ours).map(LogPosition);
            let ending = if fields.u64() == Some(1) { Ending::Clean } else { Ending::Unknown };
            return Ok(position.map(|position| (position, ending)));
        }
        Ok(None)
    }

    pub(crate) fn publish(&self, position: LogPosition, ending: Ending) -> Result<()> {
        let words = [self.store_id, position.0, (ending == Ending::Clean).into()];
        self.file.write_at(&KIND.frame(words.map(u64::to_le_bytes).as_flattened()), 0)
    }

    /// Says, until this is dropped, that a writer keeps the position current.
    pub(crate) fn light(&self) -> Result<()> {
        if self.file.lock(Lock::Exclusive, READER_PATIENCE)? {
            return Ok(());
        }
        Err(Error::Locked { path: self.file.path().to_owned() })
    }

    /// Whether no writer is at work. If so, none commits until this is dropped.
    pub(crate) fn hold_if_dark(&self) -> Result<bool> {
        self.file.lock(Lock::Shared, Duration::ZERO)
    }
}
