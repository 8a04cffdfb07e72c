//! The stated limits. Work beyond one is refused with [`Error::Limit`].

use crate::error::{Error, Result};

/// Columns in a table, as in SQL Server.
pub const MAX_COLUMNS: usize = 1024;
/// Columns in a key or index, as in SQL Server.
pub const MAX_KEY_COLUMNS: usize = 32;
/// Bytes of the values of one key or index entry; SQL Server allows 1,700.
pub const MAX_KEY_BYTES: usize = 8 << 10;
/// Bytes of one row. A row is always held in memory whole.
pub const MAX_ROW_BYTES: usize = 256 << 20;
/// Row operations in one transaction, since `__$command_id` is an `int`.
pub const MAX_ROW_OPERATIONS: usize = i32::MAX as usize;
/// Characters in a name, as in SQL Server's `sysname`.
pub const MAX_NAME_CHARS: usize = 128;
/// Bytes of a transaction's author and tags together.
pub const MAX_ORIGIN_BYTES: usize = 1 << 20;
/// Bytes of one transaction's catalog changes.
pub const MAX_CATALOG_EDIT_BYTES: usize = 1 << 30;
/// The smallest memory budget with which a store can make progress.
pub const MIN_MEMORY_BUDGET_BYTES: usize = 64 << 10;

/// Refuses `actual` if it exceeds `limit`; `what` names the thing counted and its unit.
#[inline]
pub(crate) fn check(actual: usize, limit: usize, what: impl FnOnce() -> String) -> Result<()> {
    if actual > limit { Err(Error::Limit { what: what(), actual, limit }) } else { Ok(()) }
}
