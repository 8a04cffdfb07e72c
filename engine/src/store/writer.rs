//! What only an opening for writing has, and how it stops.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Mutex, ReentrantMutex, RwLock};

use super::commit::Queued;
use super::maintenance::Maintenance;
use super::sequencer::Sequencer;
use crate::env::NamedFile;
use crate::error::{Error, Result};
use crate::log::{GroupCommit, LogWriter};
use crate::options::Background;
use crate::types::DateTime;

#[derive(Debug)]
pub(super) struct Writer {
    /// Every commit passes through it; a transaction that keeps conflicting holds it while it runs.
    pub(super) turn: ReentrantMutex<()>,
    pub(super) sequencer: Mutex<Sequencer>,
    /// No later commit is stamped before this.
    pub(super) time_floor: Mutex<DateTime>,
    pub(super) commits: GroupCommit<Queued>,
    /// Used by one group's leader at a time; `None` once closed.
    pub(super) log: Mutex<Option<LogWriter>>,
    pub(super) epoch: u64,
    pub(super) maintenance: Maintenance,
    /// The writer's lock, held until the last worker has ended.
    pub(super) lock: RwLock<Option<NamedFile>>,
    pub(super) closed: AtomicBool,
    failure: OnceLock<String>,
}

impl Writer {
    pub(super) fn new(
        sequencer: Sequencer,
        log: LogWriter,
        lock: NamedFile,
        epoch: u64,
        background: Background,
    ) -> Self {
        let last = sequencer.head.stamp;
        Self {
            turn: ReentrantMutex::new(()),
            sequencer: Mutex::new(sequencer),
            time_floor: Mutex::new(last.time),
            commits: GroupCommit::new(last.lsn),
            log: Mutex::new(Some(log)),
            epoch,
            maintenance: Maintenance::new(background),
            lock: RwLock::new(Some(lock)),
            closed: AtomicBool::new(false),
            failure: OnceLock::new(),
        }
    }

    /// Stops all further writes, and wakes whoever waits for background work. The first cause stays.
    pub(super) fn fail(&self, cause: String) {
        tracing::error!(cause, "the store takes no more writes");
        self.failure.get_or_init(|| cause);
        self.maintenance.release_waiters();
    }

    #[inline]
    pub(super) fn check_healthy(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |cause| Err(Error::Stopped { cause: cause.clone() }))
    }

    #[inline]
    pub(super) fn check_open(&self) -> Result<()> {
        if self.closed.load(Ordering::Relaxed) { Err(Error::Closed) } else { self.check_healthy() }
    }
}
