//! Rowtide's change queries: all changes and net changes as Arrow, and look-ups of LSNs and times.
//!
//! [`Changes`] is the way in. A query pins the blocks of its range, cuts them into pieces, and
//! decodes the pieces in parallel a little ahead of its consumer, so its memory does not grow with
//! the range. The law that both queries keep: the table at one LSN, plus the changes after it up to
//! another, is the table at that other LSN.

mod ahead;
mod all;
mod batches;
mod changes;
pub mod column;
mod error;
pub mod feed;
pub mod mask;
mod net;
mod offload;
mod output;
mod piece;
mod query;
mod range;
mod time;

pub use all::{All, AllChanges, AllFilter};
pub use batches::Batches;
pub use changes::Changes;
pub use column::Operation;
pub use error::{Error, Result};
pub use net::{Net, NetChanges, NetFilter};
pub use offload::offload;
pub use query::{Query, sealed::Kind as QueryKind};
pub use range::{closed_range, decrement_lsn, increment_lsn};
pub use time::{Resolution, TimeRelation, lsn_at_time, max_lsn, time_of_lsn};
