//! An embedded table store whose every commit is also a change stream, with the semantics of SQL
//! Server's Change Data Capture. Changes come out as Arrow.
//!
//! ```
//! use rowtide::{CaptureOptions, Store, TableDef, Type};
//!
//! # let directory = tempfile::tempdir().unwrap();
//! # let path = directory.path().join("shop");
//! let store = Store::open(path)?;
//! let orders = store.create_table(
//!     TableDef::new("orders")
//!         .column("id", Type::BigInt)
//!         .column("status", Type::Text)
//!         .primary_key(["id"]),
//! )?;
//! let changes = store.enable_capture(&orders, CaptureOptions::default())?;
//!
//! store.write(|tx| tx.upsert(&orders, (1, "new")))?;
//! store.write(|tx| tx.update(&orders, 1, [("status", "paid")]))?;
//!
//! for batch in changes.net(..)? {
//!     assert_eq!(batch?.num_rows(), 1); // an insert of (1, "paid")
//! }
//! # Ok::<(), rowtide::Error>(())
//! ```
//!
//! [`Store`] is the way in, and [`Changes`] answers queries. A [`feed`] follows tables as they
//! change. [`cdc`] has jobs, cleanup and the
//! commit index. docs/embedding.md is the guide.

mod error;
mod store;

pub use arrow_array;
pub use arrow_schema;
pub use error::{Error, Result};
pub use rowtide_capture::CaptureOptions;
// Our own `Error` and `Result` shadow those of the two crates.
pub use rowtide_engine::{Error as EngineError, *};
pub use rowtide_query::{Error as QueryError, *};
pub use store::Store;

/// Capture instances, jobs, cleanup and the commit index. [`Store::cdc`] gives the handle.
pub mod cdc {
    pub use rowtide_capture::{
        Capture, CaptureOptions, CaptureStatus, CapturedColumn, Commit, CommitIndex, Commits,
        Consumer, ConsumerState, DdlEvent, DiskUse, Enabled, Error, Instance, InstanceStatus, Job,
        JobChanges, JobKind, JobSetting, JobSettings, Loss, NetChanges, Outcome, Problem, Result,
        Retention, ScanError, ScanLimits, ScanSession, Status, View, filegroups, is_enabled,
        is_tracked, jobs, parse_column_list,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/embedding.md")]
struct EmbeddingGuide;

#[cfg(doctest)]
#[doc = include_str!("../../docs/feeds.md")]
struct FeedsGuide;
