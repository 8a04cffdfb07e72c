//! Rowtide's change capture: from the log to columnar change segments.
//!
//! | Folder | Its job |
//! |---|---|
//! | `catalog` | instances, jobs and filegroups as catalog entries; the rules for DDL |
//! | `pipeline` | reading the log, and publishing whole commits in order |
//! | `block`, `codec` | changes as columns |
//! | `history` | each instance's blocks and each database's commit index, for readers to pin |
//! | `archive` | segment files and the manifest; merging, and freeing space |
//! | `jobs` | manual scans, cleanup, heartbeats and their schedule |
//! | `consumer` | cursors, and the durable positions that hold cleanup back |
//!
//! Capture never reads a table's rows: the log has all that it needs.

mod archive;
mod background;
pub mod block;
mod capture;
mod catalog;
mod codec;
mod consumer;
mod error;
mod history;
mod jobs;
mod pipeline;
mod salvage;
mod status;
mod time;

pub use capture::Capture;
pub use catalog::{
    CaptureOptions, CapturedColumn, DdlEvent, Enabled, Instance, Job, JobChanges, JobKind,
    JobSetting, JobSettings, NetChanges, Outcome, Retention, convert_forward, filegroups,
    is_enabled, is_tracked, jobs, parse_column_list,
};
pub use consumer::{Consumer, ConsumerState, Cursor, Part, Position, Resume, Start, Subscription};
pub use error::{Error, Result};
pub use history::{Commit, CommitIndex, Commits, View};
pub use jobs::ScanLimits;
pub use pipeline::{ScanError, ScanSession};
pub use salvage::Loss;
pub use status::{CaptureStatus, DiskUse, InstanceStatus, Problem, Status};
