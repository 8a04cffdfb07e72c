//! The log: the source of truth, from which tables and change segments are derived.
//!
//! Invariant: recovery yields whole commits, in order and without gaps, up to at least the last
//! one reported durable. So a failed write closes the log: a commit written behind half a record
//! could never be replayed.
//!
//! One thread at a time appends. Readers, in any process, stay below the durable position.

mod beacon;
mod files;
mod fragments;
mod group;
mod operation;
mod pace;
mod polling;
mod reader;
mod record;
mod staged;
mod tail;
mod writer;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use arc_swap::ArcSwap;
use rkyv::{Archive, Deserialize, Serialize};

pub(crate) use beacon::{Beacon, Ending};
pub(crate) use files::LogFiles;
pub(crate) use fragments::Fragments;
pub(crate) use group::GroupCommit;
pub(crate) use operation::{Change, Operation};
pub use operation::{OperationKind, RowOperation};
pub use reader::{LogReader, LogRun};
pub use record::{Close, Fragment, Origin, Record};
pub(crate) use record::{Closing, Extras, Numbering};
pub(crate) use staged::StagedFile;
pub(crate) use tail::{find_end, repair_tail};
pub(crate) use writer::{Body, LogWriter};

use crate::error::Result;
use crate::lsn::Lsn;
use crate::watermark::Watermark;

/// An opening reads so much log again in less time than closing would take to write it to files.
pub(crate) const BRIEF_BYTES: u64 = 32 << 10;

/// A byte's address in the log, counted across all its files from the store's creation.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Archive,
    Serialize,
    Deserialize,
)]
pub struct LogPosition(u64);

impl LogPosition {
    /// The position with this address.
    pub const fn new(address: u64) -> Self {
        Self(address)
    }

    /// This position's address.
    pub const fn get(self) -> u64 {
        self.0
    }

    /// How many bytes lie between `earlier` and this position; 0 if it is not earlier.
    pub const fn bytes_since(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }

    pub(crate) const fn after(self, bytes: u64) -> Self {
        Self(self.0.saturating_add(bytes))
    }
}

/// The last commit that is on disk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Durable {
    /// Its LSN.
    pub lsn: Lsn,
    /// Where it ends.
    pub position: LogPosition,
}

/// A reader's handle on the log. It does not keep the engine open.
#[derive(Clone, Debug)]
pub struct Log(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    files: Arc<LogFiles>,
    durable: ArcSwap<Durable>,
    watermark: Watermark,
    /// A file goes only when both the tables and the log's reader have durably passed it.
    flushed: AtomicU64,
    released: AtomicU64,
}

impl Log {
    pub(crate) fn new(files: Arc<LogFiles>) -> Self {
        Self(Arc::new(Shared {
            files,
            durable: ArcSwap::default(),
            watermark: Watermark::new(0),
            flushed: AtomicU64::new(0),
            released: AtomicU64::new(0),
        }))
    }

    /// How far the log is on disk; never behind [`watermark`](Self::watermark).
    pub fn durable(&self) -> Durable {
        **self.0.durable.load()
    }

    /// The durable position, to wait on. The engine's catalog and snapshots already cover it.
    pub fn watermark(&self) -> &Watermark {
        &self.0.watermark
    }

    /// The start of the oldest commit that is kept.
    pub fn start(&self) -> LogPosition {
        self.0.files.start()
    }

    /// Whether so little is kept that closing may leave what derives from it to the next opening.
    pub fn is_brief(&self) -> bool {
        self.durable().position.bytes_since(self.start()) <= BRIEF_BYTES
    }

    /// The directory of the log's files.
    pub fn path(&self) -> &Path {
        self.0.files.directory().path()
    }

    /// Says that the log's reader will never again, even after a crash, need what lies before
    /// `position`. Each opening keeps the whole log until this is first called.
    pub fn release_before(&self, position: LogPosition) {
        self.0.released.fetch_max(position.0, Ordering::SeqCst);
        self.trim();
    }

    /// Reads from `from`, which is the start of a record.
    pub fn reader(&self, from: LogPosition) -> LogReader {
        LogReader::new(Arc::clone(&self.0.files), from)
    }

    /// Checks every durable record from `from` on.
    pub fn verify_from(&self, from: LogPosition) -> Result<()> {
        self.reader(from).visit_checked(self.durable().position, |_| Ok(()))
    }

    pub(crate) fn files(&self) -> &Arc<LogFiles> {
        &self.0.files
    }

    pub(crate) fn publish(&self, durable: Durable) {
        self.0.durable.store(Arc::new(durable));
        self.0.watermark.advance(durable.position.0);
    }

    pub(crate) fn flushed_before(&self, position: LogPosition) {
        self.0.flushed.fetch_max(position.0, Ordering::SeqCst);
        self.trim();
    }

    fn trim(&self) {
        let needed =
            self.0.flushed.load(Ordering::SeqCst).min(self.0.released.load(Ordering::SeqCst));
        if let Err(error) = self.0.files.retire_before(LogPosition(needed)) {
            tracing::warn!(%error, "an old log file stays until the next flush");
        }
    }
}
