//! The fragments of a large transaction, written as a log file before it commits.
//!
//! The commit gives the file its place in the log by renaming it, so they are written only once.
//! Until then neither their position nor their commit is known: the file's [`Seal`] supplies both.

use std::ops::Range;

use super::files::{HEADER_BYTES, LogFiles};
use super::record::{Numbering, Record, Seal, damaged};
use super::{Fragments, LogPosition, Operation};
use crate::env::{Directory, NamedFile, OpenMode};
use crate::error::Result;

pub(super) const SUFFIX: &str = ".staged";
/// Records are gathered up to this size before they are written.
const WRITE_BYTES: usize = 1 << 20;

/// A file of fragments, addressed from its first. It goes when this is dropped, unless the log has it.
#[derive(Debug)]
pub(crate) struct StagedFile {
    directory: Directory,
    pub(super) name: String,
    pub(super) file: NamedFile,
    salt: u64,
}

impl StagedFile {
    /// Starts a file whose `id` no other has had.
    pub(crate) fn create(log: &LogFiles, id: u64) -> Result<Self> {
        let (directory, name) = (log.directory().clone(), format!("{id:016x}{SUFFIX}"));
        let mut file = directory.open(&name, OpenMode::Create)?;
        file.bypass_cache();
        Ok(Self { directory, name, file, salt: id })
    }

    /// Writes `fragments` from `address` on.
    pub(crate) fn write(&self, fragments: &Fragments, mut address: u64) -> Result<()> {
        let mut records = fragments.records(Numbering::STAGED, LogPosition(0)).peekable();
        let mut buffer = Vec::with_capacity(2 * WRITE_BYTES);
        while let Some((header, payload)) = records.next() {
            let position = LogPosition(address + buffer.len() as u64);
            header.encode(&[payload], self.own_seal(), position, &mut buffer);
            if buffer.len() >= WRITE_BYTES || records.peek().is_none() {
                self.file.write_at(&buffer, HEADER_BYTES as u64 + address)?;
                address += buffer.len() as u64;
                buffer.clear();
            }
        }
        Ok(())
    }

    /// Gives the operations of what one [`write`](Self::write) put at `addresses`.
    pub(crate) fn visit(
        &self,
        addresses: Range<u64>,
        mut visit: impl FnMut(Operation<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut bytes = vec![0; (addresses.end - addresses.start) as usize];
        self.file.read_exact_at(&mut bytes, HEADER_BYTES as u64 + addresses.start)?;
        let (mut rest, mut position, path) =
            (&bytes[..], LogPosition(addresses.start), self.file.path());
        while !rest.is_empty() {
            match Record::decode(&mut rest, self.own_seal(), &mut position, path) {
                Some(Record::Rows(rows)) => rows.writes().try_for_each(|write| visit(write?))?,
                _ => return Err(damaged(path, position)),
            }
        }
        Ok(())
    }

    /// Cuts off what a rollback has left beyond `len`, which could pass for records.
    pub(crate) fn end_at(&self, len: u64) -> Result<()> {
        self.file.set_len(HEADER_BYTES as u64 + len)
    }

    /// What makes its records those of the commit `numbering`, from `start` on.
    pub(super) fn seal(&self, numbering: Numbering, start: LogPosition) -> Seal {
        Seal { salt: self.salt.wrapping_sub(start.0), staged: numbering }
    }

    fn own_seal(&self) -> Seal {
        self.seal(Numbering::STAGED, LogPosition(0))
    }
}

impl Drop for StagedFile {
    fn drop(&mut self) {
        self.directory.discard(&self.name);
    }
}
