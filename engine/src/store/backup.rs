//! Copying a store while it is being written, by this process or another.
//!
//! A copy is what a crash could have left: the manifests and segments of one moment, and the log
//! from there on. Segments are pinned by mapping them. The log cannot be pinned, so it is copied
//! first, and if the writer retires a file too soon the copy starts again from newer manifests.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::follower::persistently;
use super::manifest::{LOG_DIRECTORY, Manifest, TABLES_DIRECTORY};
use super::recovery::{LOCK_NAME, missing_manifest};
use super::view::Head;
use super::{Counters, Engine};
use crate::env::{Directory, Lock, OpenMode};
use crate::error::{Error, Result};
use crate::log::{Beacon, Durable, Ending, LogFiles, LogPosition};
use crate::lsm::{Run, Segment};
use crate::lsn::Lsn;

/// The files that a layer above derives from the log, pinned as they stood at one moment.
pub trait DerivedFiles {
    /// The start of the oldest commit that the layer would read again after a crash.
    fn log_needed_from(&self) -> LogPosition;

    /// Writes them, durably, to their places in the store `target`.
    fn copy_to(&self, target: &Directory) -> Result<()>;
}

/// The checkpoint that is on disk, read afresh and with its segments mapped.
pub(super) struct StoredCheckpoint {
    head: Head,
    counters: Counters,
    runs: Vec<Arc<Run>>,
}

impl StoredCheckpoint {
    pub(super) fn read(root: &Directory) -> Result<Self> {
        persistently(|| {
            let manifest = Manifest::read(root)?.ok_or_else(|| missing_manifest(root))?;
            let counters = Counters::default();
            let (head, runs) = manifest.load(root, &counters)?;
            Ok(Self { head, counters, runs })
        })
    }

    pub(super) fn segments(&self) -> impl Iterator<Item = &Arc<Segment>> {
        self.runs.iter().flat_map(|run| &run.segments)
    }
}

impl Engine {
    /// Copies the store, and what `pin` gives, to a new or empty directory. The copy holds every
    /// commit acknowledged before this call; the last is returned. Every byte is checked on its way.
    /// The manifest comes last, so a copy that was cut short does not open.
    pub fn backup<D: DerivedFiles>(
        &self,
        path: impl AsRef<Path>,
        mut pin: impl FnMut() -> Result<D>,
    ) -> Result<Lsn> {
        let target = Directory::new(Arc::clone(&self.options().file_system), path);
        let not_empty = || Error::NotEmpty { path: target.path().to_owned() };
        if !target.list()?.is_empty() {
            return Err(not_empty());
        }
        target.create()?;
        let lock = target.open(LOCK_NAME, OpenMode::Write)?;
        if !lock.lock(Lock::Exclusive, Duration::ZERO)? || target.list()? != [LOCK_NAME] {
            return Err(not_empty());
        }

        let (derived, checkpoint, end) = persistently(|| {
            let (derived, checkpoint) = (pin()?, StoredCheckpoint::read(self.directory())?);
            let from = derived.log_needed_from().min(checkpoint.head.position);
            self.refresh()?;
            let end = self.log().durable();
            if end.position < checkpoint.head.position {
                // Only another opening can have written that checkpoint.
                return Err(Error::Closed);
            }
            self.copy_log(from, end, &target)?;
            Ok((derived, checkpoint, end))
        })?;

        derived.copy_to(&target)?;
        let tables = target.child(TABLES_DIRECTORY);
        tables.create()?;
        let copy =
            |segment: &Arc<Segment>| segment.file().copy_to(&tables, &segment.id.file_name());
        checkpoint.segments().try_for_each(copy)?;
        tables.sync()?;
        let StoredCheckpoint { head, counters, runs } = &checkpoint;
        Manifest::new(self.store_id(), head, counters, runs).write(&target)?;
        Ok(end.lsn)
    }

    fn copy_log(&self, from: LogPosition, end: Durable, target: &Directory) -> Result<()> {
        let directory = target.child(LOG_DIRECTORY);
        directory.create()?;
        directory
            .list()?
            .iter()
            .try_for_each(|earlier_attempt| directory.remove(earlier_attempt))?;
        let copy = LogFiles::new(directory, self.store_id(), 0);
        self.log().reader(from).copy_to(&copy, end.position)?;
        Beacon::for_writer(target, self.store_id())?.publish(end.position, Ending::Unknown)
    }
}
