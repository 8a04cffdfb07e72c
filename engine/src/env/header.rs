//! What every file starts with: its kind and format version.

use std::path::Path;

use crate::bytes::Fields;
use crate::error::{Error, Result};

/// A kind of file, in the one format version that this release reads and writes.
#[derive(Clone, Copy, Debug)]
pub struct FileKind {
    /// The file's first eight bytes.
    pub magic: [u8; 8],
    /// The format version.
    pub version: u32,
    /// What errors call such a file.
    pub name: &'static str,
}

/// The checksum of all stored bytes. `place` ties them to their file and position, so that stale
/// or misplaced bytes fail. Fuzz builds accept anything, to reach the decoders behind it.
///
/// It is XXH3, from the crate that chooses vector instructions at run time.
#[inline]
pub(crate) fn checksum(bytes: &[u8], place: u64) -> u64 {
    if cfg!(fuzzing) { 0 } else { twox_hash::XxHash3_64::oneshot_with_seed(place, bytes) }
}

impl FileKind {
    /// The header: magic, version, and the version's complement, which tells damage from novelty.
    pub(crate) const HEADER_BYTES: usize = 16;
    /// What [`frame`](Self::frame) adds to a payload.
    pub(crate) const FRAME_BYTES: usize = Self::HEADER_BYTES + 8;

    pub(crate) fn header(self) -> Vec<u8> {
        [&self.magic[..], &self.version.to_le_bytes(), &(!self.version).to_le_bytes()].concat()
    }

    pub(crate) fn check_header(self, bytes: &[u8], path: &Path) -> Result<()> {
        let mut fields = Fields(bytes);
        match (fields.array(), fields.u32(), fields.u32()) {
            (Some(magic), Some(found), Some(complement))
                if magic == self.magic && complement == !found =>
            {
                if found == self.version {
                    return Ok(());
                }
                Err(Error::UnknownVersion {
                    path: path.to_owned(),
                    kind: self.name,
                    found,
                    supported: self.version,
                })
            }
            _ => {
                Err(Error::corrupt(path, format_args!("it does not start as a {} does", self.name)))
            }
        }
    }

    /// A header, `payload`, and a checksum of both.
    pub(crate) fn frame(self, payload: &[u8]) -> Vec<u8> {
        let mut bytes = self.header();
        bytes.extend_from_slice(payload);
        bytes.extend_from_slice(&checksum(&bytes, 0).to_le_bytes());
        bytes
    }

    /// The payload of what [`frame`](Self::frame) made.
    pub(crate) fn unframe<'a>(self, bytes: &'a [u8], path: &Path) -> Result<&'a [u8]> {
        self.check_header(bytes, path)?;
        (bytes.split_last_chunk())
            .filter(|(framed, stored)| checksum(framed, 0) == u64::from_le_bytes(**stored))
            .and_then(|(framed, _)| framed.get(Self::HEADER_BYTES..))
            .ok_or_else(|| Error::corrupt(path, "its checksum does not match"))
    }
}
