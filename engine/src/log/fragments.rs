//! Operations in memory, cut into the fragments that the log will store.

use super::LogPosition;
use super::operation::{Operation, Operations};
use super::record::{HEADER_BYTES, Header, Kind, Numbering};

/// A fragment ends with the operation that takes it to this size, which bounds capture's runs.
const FRAGMENT_BYTES: usize = 256 << 10;

#[derive(Debug, Default)]
pub(crate) struct Fragments {
    operations: Vec<u8>,
    cuts: Vec<Cut>,
}

/// Where a fragment starts.
#[derive(Clone, Copy, Debug)]
struct Cut {
    offset: usize,
    /// The commit's row operations before it.
    ordinal: u32,
}

impl Fragments {
    /// The encoded operations.
    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.operations
    }

    pub(crate) fn operations(&self) -> impl Iterator<Item = Operation<'_>> {
        Operations::new(&self.operations)
    }

    /// Their size as records.
    pub(crate) fn log_bytes(&self) -> u64 {
        (self.operations.len() + self.cuts.len() * HEADER_BYTES) as u64
    }

    /// How many of the commit's row operations come before these.
    pub(crate) fn first_ordinal(&self) -> u32 {
        self.cuts.first().map_or(0, |cut| cut.ordinal)
    }

    /// Adds an operation that comes after `ordinal` row operations of its commit.
    #[inline]
    pub(crate) fn push(&mut self, operation: &Operation<'_>, ordinal: u32) {
        let offset = self.operations.len();
        if offset == 0 {
            // Spares the smallest commits from growing it three times.
            self.operations.reserve(512);
        }
        if self.cuts.last().is_none_or(|cut| offset - cut.offset >= FRAGMENT_BYTES) {
            self.cuts.push(Cut { offset, ordinal });
        }
        operation.encode(&mut self.operations);
    }

    /// Keeps the operations in the first `len` bytes.
    pub(crate) fn truncate(&mut self, len: usize) {
        self.operations.truncate(len);
        self.cuts.retain(|cut| cut.offset < len);
    }

    /// The header and the payload of each.
    pub(super) fn records(
        &self,
        numbering: Numbering,
        synced: LogPosition,
    ) -> impl Iterator<Item = (Header, &[u8])> {
        let ends = self.cuts.iter().skip(1).map(|cut| cut.offset).chain([self.operations.len()]);
        self.cuts.iter().zip(ends).map(move |(&Cut { offset, ordinal }, end)| {
            let (kind, payload_len) = (Kind::Fragment, end - offset);
            (
                Header { kind, payload_len, synced, numbering, ordinal },
                &self.operations[offset..end],
            )
        })
    }
}
