//! One write of a key, as transactions buffer it and the log stores it.
//!
//! ```text
//! change u8 | key length u16 | table u32 | before length u32 | after length u32 | key | before | after
//! ```
//!
//! Operations are physical, so replay needs no catalog; those on rows carry both images, so
//! capture needs no table.

use crate::bytes::Fields;
use crate::catalog::ObjectId;
use crate::error::Result;
use crate::limits;
use crate::lsn::Lsn;

const HEADER_BYTES: usize = 15;

/// What happened to a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperationKind {
    /// It was added.
    Insert,
    /// Some of its values changed, but none that identifies it.
    Update,
    /// It was removed.
    Delete,
    /// It was added under its new key by a single-row update, just after the delete of its old
    /// key, whose `__$seqval` it shares.
    MovedInsert,
}

/// One change to one row.
#[derive(Clone, Copy, Debug)]
pub struct RowOperation<'a> {
    /// The row's table.
    pub table: ObjectId,
    /// What happened.
    pub kind: OperationKind,
    /// The operation's own LSN, below its commit's.
    pub number: Lsn,
    /// Its place in its commit, from 1.
    pub command_id: u32,
    /// The whole row before; empty for an insert. It has the schema version of `after`.
    pub before: &'a [u8],
    /// The whole row after; empty for a delete.
    pub after: &'a [u8],
}

/// What an operation is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    /// A user's change to a row, which takes an LSN.
    Row(OperationKind),
    /// The upkeep of an index, or a row's move to new storage.
    Upkeep,
}

impl Change {
    /// By their stored codes, which start at 1 so that zeroed bytes are none of them.
    const ALL: [Self; 5] = [
        Self::Row(OperationKind::Insert),
        Self::Row(OperationKind::Update),
        Self::Row(OperationKind::Delete),
        Self::Row(OperationKind::MovedInsert),
        Self::Upkeep,
    ];

    #[inline]
    fn code(self) -> u8 {
        match self {
            Self::Row(kind) => kind as u8 + 1,
            Self::Upkeep => 5,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Operation<'a> {
    pub(crate) change: Change,
    pub(crate) table: ObjectId,
    pub(crate) key: &'a [u8],
    pub(crate) before: &'a [u8],
    /// The key's new value; empty if it is removed, as no row or index entry is empty.
    pub(crate) after: &'a [u8],
}

impl<'a> Operation<'a> {
    /// Refuses one whose lengths do not fit their fields. The limits on keys and rows are far lower.
    #[inline]
    pub(crate) fn check_lengths(&self) -> Result<()> {
        limits::check(self.key.len(), u16::MAX.into(), || "bytes of a key".to_owned())?;
        let images = self.before.len() + self.after.len();
        limits::check(images, i32::MAX as usize, || "bytes of a change to one row".to_owned())
    }

    /// Its [lengths](Self::check_lengths) must fit.
    #[inline]
    pub(crate) fn encode(&self, out: &mut Vec<u8>) {
        let mut header = [self.change.code(); HEADER_BYTES];
        header[1..3].copy_from_slice(&(self.key.len() as u16).to_le_bytes());
        header[3..7].copy_from_slice(&self.table.get().to_le_bytes());
        header[7..11].copy_from_slice(&(self.before.len() as u32).to_le_bytes());
        header[11..].copy_from_slice(&(self.after.len() as u32).to_le_bytes());
        out.extend_from_slice(&header);
        out.extend_from_slice(self.key);
        out.extend_from_slice(self.before);
        out.extend_from_slice(self.after);
    }

    #[inline]
    pub(crate) fn decode(fields: &mut Fields<'a>) -> Option<Self> {
        let header: [u8; HEADER_BYTES] = fields.array()?;
        let mut header = Fields(&header);
        let change = *Change::ALL.get(usize::from(header.u8()?).wrapping_sub(1))?;
        let (key_len, table) = (header.u16()?, ObjectId::new(header.u32()?));
        Some(Self {
            change,
            table,
            key: fields.take(key_len.into())?,
            before: fields.take(header.u32()? as usize)?,
            after: fields.take(header.u32()? as usize)?,
        })
    }

    /// The row operation that this is, if it is one. `ordinal` counts those before it in its
    /// commit, the first of which has the LSN `first`.
    #[inline]
    pub(crate) fn numbered(self, first: Lsn, ordinal: &mut u32) -> Option<RowOperation<'a>> {
        let Change::Row(kind) = self.change else { return None };
        let number = Lsn::new(first.get().wrapping_add(u64::from(*ordinal)));
        *ordinal = ordinal.wrapping_add(1);
        Some(RowOperation {
            table: self.table,
            kind,
            number,
            command_id: *ordinal,
            before: self.before,
            after: self.after,
        })
    }
}

/// The operations in some bytes. It ends early at a malformed one, and then [`rest`](Self::rest)
/// is not empty.
#[derive(Clone)]
pub(crate) struct Operations<'a>(Fields<'a>);

impl<'a> Operations<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self(Fields(bytes))
    }

    pub(crate) fn rest(&self) -> &'a [u8] {
        self.0.0
    }
}

impl<'a> Iterator for Operations<'a> {
    type Item = Operation<'a>;

    #[inline]
    fn next(&mut self) -> Option<Operation<'a>> {
        let mut fields = self.0;
        let operation = Operation::decode(&mut fields)?;
        self.0 = fields;
        Some(operation)
    }
}
