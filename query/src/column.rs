//! The names of the columns that a result has besides the captured ones.

use rowtide_engine::log::OperationKind;

/// The LSN of the change's commit, as `binary(10)`.
pub const START_LSN: &str = "__$start_lsn";
/// Always NULL; only in the shape of the change table.
pub const END_LSN: &str = "__$end_lsn";
/// The LSN of the row operation, as `binary(10)`.
pub const SEQVAL: &str = "__$seqval";
/// The number of an [`Operation`], as `int`.
pub const OPERATION: &str = "__$operation";
/// The columns that changed; see [`mask`](crate::mask).
pub const UPDATE_MASK: &str = "__$update_mask";
/// The operation's place in its commit, from 1; only in the shape of the change table.
pub const COMMAND_ID: &str = "__$command_id";
/// The row at the start of the range, as a struct; only in net changes that ask for it.
pub const BEFORE: &str = "__$before";

/// What a row of a result stands for: the values of [`OPERATION`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Operation {
    /// A removed row, with its last values.
    Delete = 1,
    /// An added row.
    Insert = 2,
    /// A row before an update.
    UpdateOld = 3,
    /// A row after an update.
    Update = 4,
    /// An added or updated row, in net changes `all with merge`.
    Merge = 5,
}

impl Operation {
    /// The operation with this number.
    pub fn from_number(number: i32) -> Option<Self> {
        [Self::Delete, Self::Insert, Self::UpdateOld, Self::Update, Self::Merge]
            .into_iter()
            .find(|&operation| operation as i32 == number)
    }
}

impl From<OperationKind> for Operation {
    #[inline]
    fn from(kind: OperationKind) -> Self {
        match kind {
            OperationKind::Insert | OperationKind::MovedInsert => Self::Insert,
            OperationKind::Update => Self::Update,
            OperationKind::Delete => Self::Delete,
        }
    }
}
