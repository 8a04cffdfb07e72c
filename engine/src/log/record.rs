//! The log's records. A commit is any number of fragments and then one closing record.
//!
//! ```text
//! checksum u64 | kind u32 | payload length u32 | synced u64 | commit LSN u64 |
//! the commit's row operations u32 | those before this record u32 | payload
//! ```
//!
//! Every record, or else its file, names its commit and its place in it, so any run of records can
//! be decoded alone.
//! `synced` is how far the log was on disk when the record was written: it tells damage to durable
//! bytes from a torn tail.

use std::path::Path;

use rkyv::{Archive, Deserialize, Serialize};

use super::LogPosition;
use super::operation::{Operation, Operations, RowOperation};
use crate::bytes::Fields;
use crate::catalog::{Edit, ObjectId};
use crate::env::{checksum, unarchive};
use crate::error::{Error, Result};
use crate::lsn::{Lsn, Stamp};
use crate::types::DateTime;

pub(super) const HEADER_BYTES: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub(super) enum Kind {
    Fragment = u32::from_le_bytes(*b"rows"),
    Close = u32::from_le_bytes(*b"done"),
}

/// The LSNs that one commit takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Numbering {
    pub(crate) commit: Lsn,
    pub(crate) row_operations: u32,
}

impl Numbering {
    /// What a record has in place of its commit's until there is one.
    pub(super) const STAGED: Self = Self { commit: Lsn::ZERO, row_operations: 0 };

    pub(crate) fn after(previous: Lsn, row_operations: u32) -> Self {
        Self {
            commit: Lsn::new(previous.get().saturating_add(u64::from(row_operations) + 1)),
            row_operations,
        }
    }

    fn first(self) -> Lsn {
        Lsn::new(self.commit.get().saturating_sub(self.row_operations.into()))
    }
}

/// What a file's header adds to each of its records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Seal {
    /// With a record's position, the seed of its checksum.
    pub(super) salt: u64,
    /// The commit of the records that name none, as they were staged before it had a number.
    pub(super) staged: Numbering,
}

impl Seal {
    /// That of a file which is written at its place in the log.
    pub(super) fn plain(store_id: u64) -> Self {
        Self { salt: store_id, staged: Numbering::STAGED }
    }

    fn checksum(self, bytes: &[u8], position: LogPosition) -> u64 {
        checksum(bytes, self.salt.wrapping_add(position.0))
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub(super) kind: Kind,
    pub(super) payload_len: usize,
    pub(super) synced: LogPosition,
    pub(super) numbering: Numbering,
    pub(super) ordinal: u32,
}

impl Header {
    /// Reads the header at the start of `bytes`, which is yet to be checked.
    #[inline]
    pub(super) fn peek(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes.get(8..)?);
        let code = fields.u32()?;
        Some(Self {
            kind: [Kind::Fragment, Kind::Close].into_iter().find(|&kind| kind as u32 == code)?,
            payload_len: fields.u32()? as usize,
            synced: LogPosition(fields.u64()?),
            numbering: Numbering { commit: Lsn::new(fields.u64()?), row_operations: fields.u32()? },
            ordinal: fields.u32()?,
        })
    }

    pub(super) fn record_len(self) -> usize {
        HEADER_BYTES + self.payload_len
    }

    /// Appends the record that will lie at `position`.
    pub(super) fn encode(
        self,
        payload: &[&[u8]],
        seal: Seal,
        position: LogPosition,
        out: &mut Vec<u8>,
    ) {
        let start = out.len();
        out.extend_from_slice(&[0; 8]);
        out.extend_from_slice(&(self.kind as u32).to_le_bytes());
        out.extend_from_slice(&(self.payload_len as u32).to_le_bytes());
        out.extend_from_slice(&self.synced.0.to_le_bytes());
        out.extend_from_slice(&self.numbering.commit.get().to_le_bytes());
        out.extend_from_slice(&self.numbering.row_operations.to_le_bytes());
        out.extend_from_slice(&self.ordinal.to_le_bytes());
        payload.iter().for_each(|part| out.extend_from_slice(part));
        let (stored, covered) = out[start..].split_at_mut(8);
        stored.copy_from_slice(&seal.checksum(covered, position).to_le_bytes());
    }
}

/// Whether `record` is what this store wrote at `position`; a recycled file's old records are not.
pub(super) fn is_intact(record: &[u8], seal: Seal, position: LogPosition) -> bool {
    let mut fields = Fields(record);
    fields.u64().is_some_and(|stored| stored == seal.checksum(fields.0, position))
}

pub(super) fn damaged(path: &Path, position: LogPosition) -> Error {
    Error::corrupt(
        path,
        format_args!("the record at log position {} is missing or not intact", position.0),
    )
}

/// Who made a commit, and why.
#[derive(Clone, Debug, Default, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub struct Origin {
    /// The user that the transaction named.
    pub author: Option<String>,
    /// Free-form pairs, with distinct keys.
    pub tags: Vec<(String, String)>,
}

/// The parts of a closing record that most commits lack; stored only if there is one.
#[derive(Debug, Default, Archive, Serialize, Deserialize)]
pub(crate) struct Extras {
    pub(crate) origin: Origin,
    pub(crate) counters: Vec<(ObjectId, u64)>,
    pub(crate) edits: Vec<Edit>,
}

/// The fixed start of a closing record's payload; the archived [`Extras`] follow it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Closing {
    pub(crate) time: DateTime,
    pub(crate) began: DateTime,
    pub(crate) epoch: u64,
    pub(crate) edits_catalog: bool,
    pub(crate) forced: bool,
}

impl Closing {
    const BYTES: usize = 25;

    /// The size of a closing record with these extras.
    pub(crate) fn log_bytes(extras: &[u8]) -> u64 {
        (HEADER_BYTES + Self::BYTES + extras.len()) as u64
    }

    pub(super) fn encode(self) -> [u8; Self::BYTES] {
        let mut bytes = [u8::from(self.edits_catalog) | u8::from(self.forced) << 1; Self::BYTES];
        bytes[..8].copy_from_slice(&self.time.ticks().to_le_bytes());
        bytes[8..16].copy_from_slice(&self.began.ticks().to_le_bytes());
        bytes[16..24].copy_from_slice(&self.epoch.to_le_bytes());
        bytes
    }

    fn decode(fields: &mut Fields<'_>) -> Option<Self> {
        let mut time = || DateTime::from_ticks(fields.u64()?.cast_signed()).ok();
        let (time, began) = (time()?, time()?);
        let (epoch, flags) = (fields.u64()?, fields.u8()?);
        Some(Self { time, began, epoch, edits_catalog: flags & 1 != 0, forced: flags & 2 != 0 })
    }
}

/// One checked record.
#[derive(Debug)]
pub enum Record<'a> {
    /// Some of a commit's operations.
    Rows(Fragment<'a>),
    /// The end of a commit.
    Close(Close<'a>),
}

impl<'a> Record<'a> {
    /// Checks and splits off the record at the start of `bytes`, and moves `position` past it.
    pub(super) fn decode(
        bytes: &mut &'a [u8],
        seal: Seal,
        position: &mut LogPosition,
        path: &'a Path,
    ) -> Option<Self> {
        let header = Header::peek(bytes)?;
        let record = bytes
            .split_off(..header.record_len())
            .filter(|record| is_intact(record, seal, *position))?;
        let mut payload = Fields(&record[HEADER_BYTES..]);
        let is_staged = header.numbering == Numbering::STAGED;
        let numbering = if is_staged { seal.staged } else { header.numbering };
        let end = position.after(record.len() as u64);
        let record = match header.kind {
            Kind::Fragment => Self::Rows(Fragment {
                numbering,
                ordinal: header.ordinal,
                payload: payload.0,
                position: *position,
                path,
            }),
            Kind::Close => Self::Close(Close {
                numbering,
                closing: Closing::decode(&mut payload)?,
                extras: payload.0,
                end,
                path,
            }),
        };
        *position = end;
        Some(record)
    }
}

/// A bounded run of one commit's operations.
#[derive(Clone, Copy, Debug)]
pub struct Fragment<'a> {
    numbering: Numbering,
    ordinal: u32,
    payload: &'a [u8],
    position: LogPosition,
    path: &'a Path,
}

impl<'a> Fragment<'a> {
    /// The LSN of the commit that it belongs to.
    pub fn commit(&self) -> Lsn {
        self.numbering.commit
    }

    /// Its row operations, in order.
    #[inline]
    pub fn operations(&self) -> impl Iterator<Item = Result<RowOperation<'a>>> + use<'a> {
        let (first, mut ordinal) = (self.numbering.first(), self.ordinal);
        self.writes().filter_map(move |write| {
            write.map(|write| write.numbered(first, &mut ordinal)).transpose()
        })
    }

    /// Every operation, index upkeep too.
    #[inline]
    pub(crate) fn writes(&self) -> impl Iterator<Item = Result<Operation<'a>>> + use<'a> {
        let (mut operations, path, position) =
            (Operations::new(self.payload), self.path, self.position);
        std::iter::from_fn(move || match operations.next() {
            Some(operation) => Some(Ok(operation)),
            None if operations.rest().is_empty() => None,
            None => {
                operations = Operations::new(&[]);
                Some(Err(damaged(path, position)))
            }
        })
    }
}

/// The record that ends a commit.
#[derive(Clone, Copy, Debug)]
pub struct Close<'a> {
    pub(crate) numbering: Numbering,
    pub(crate) closing: Closing,
    extras: &'a [u8],
    end: LogPosition,
    pub(crate) path: &'a Path,
}

impl Close<'_> {
    /// The commit's LSN and time.
    pub fn stamp(&self) -> Stamp {
        Stamp { lsn: self.numbering.commit, time: self.closing.time }
    }

    /// When its transaction began.
    pub fn began(&self) -> DateTime {
        self.closing.began
    }

    /// The LSN of its first row operation, or its own if it has none.
    pub fn first_lsn(&self) -> Lsn {
        self.numbering.first()
    }

    /// Where the next commit starts.
    pub fn end(&self) -> LogPosition {
        self.end
    }

    /// Whether it changed a table's definition or a catalog entry.
    pub fn edits_catalog(&self) -> bool {
        self.closing.edits_catalog
    }

    /// Whether its transaction asked to be logged even if empty.
    pub fn is_forced(&self) -> bool {
        self.closing.forced
    }

    /// Its author and tags.
    pub fn origin(&self) -> Result<Origin> {
        Ok(self.extras()?.origin)
    }

    pub(crate) fn extras(&self) -> Result<Extras> {
        if self.extras.is_empty() {
            Ok(Extras::default())
        } else {
            unarchive(self.extras, self.path)
        }
    }
}
