//! The small file in which the writer publishes the durable position to other processes.
//!
//! It is rewritten after each sync of the log, before any commit is acknowledged, and is not
//! itself synced: it is never ahead of the log, and behind it only after a power cut. A live writer
//! holds a lock on it, which says that it is current.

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
        let mut bytes = [0; FileKind::FRAME_BYTES + 16];
        for _ in 0..READ_ATTEMPTS {
            self.file.read_at(&mut bytes, 0)?;
            let mut fields = match KIND.unframe(&bytes, self.file.path()) {
                Err(Error::Corrupt { .. }) => continue,
                payload => Fields(payload?),
            };
            let is_ours = fields.u64() == Some(self.store_id);
            return Ok(fields.u64().filter(|_| is_ours).map(LogPosition));
        }
        Ok(None)
    }

    pub(crate) fn publish(&self, position: LogPosition) -> Result<()> {
        self.file.write_at(
            &KIND.frame([self.store_id.to_le_bytes(), position.0.to_le_bytes()].as_flattened()),
            0,
        )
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
