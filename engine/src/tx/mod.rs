//! Transactions: optimistic, over snapshots.
//!
//! A transaction buffers its writes and notes what it reads. One check, made when it commits or
//! moves to a newer snapshot, asks whether any of that has changed. Unique and foreign-key checks
//! are such reads, and every write has read its own key.

mod alter;
mod batch;
mod ddl;
mod foreign_key;
mod generate;
mod held;
mod hooks;
mod input;
mod read_set;
mod rows;
mod scan;
mod snapshot;
mod statement;
mod table_writer;
mod terms;
mod transaction;
mod validate;
mod write_set;

pub use hooks::{Ddl, DdlGuard, RowRules};
pub use input::{Found, Input};
pub use rows::{Row, RowBuffer, RowRef, Rows};
pub use scan::{Cursor, Scan, ScanIter};
pub use snapshot::Snapshot;
pub use statement::Statement;
pub use terms::{Counts, IdentityInsert, OnClash, Rules, Split, StatementOptions};
pub use transaction::{Isolation, Savepoint, Transaction};
pub(crate) use write_set::{Spill, WriteSet};
