//! A read-only opening, which follows the writer through the log with the code of recovery.
//!
//! It writes nothing, and holds nothing back: if the writer removes a file that it was about to
//! read, it starts again from the newer manifest.

use super::manifest::Manifest;
use super::recovery::{load, missing_manifest, replay};
use super::sequencer::Sequencer;
use super::tables::Tables;
use crate::env::Directory;
use crate::error::{Error, Result};
use crate::log::{Beacon, LogPosition, LogReader, find_end};
use crate::options::Options;

/// A failure that lasts through so many attempts is not a race with the writer.
const ATTEMPTS: usize = 16;

#[derive(Debug)]
pub(super) struct Follower {
    sequencer: Sequencer,
    reader: LogReader,
    beacon: Option<Beacon>,
    memtable_bytes: usize,
    /// The durable position when the manifest was last read; `None` if it must be read again.
    manifest_read_at: Option<LogPosition>,
}

fn read_manifest(root: &Directory) -> Result<Manifest> {
    Manifest::read(root)?.ok_or_else(|| missing_manifest(root))
}

/// Tries again after a failure that the writer may have caused by removing or reusing a file.
pub(super) fn persistently<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    for _ in 1..ATTEMPTS {
        match attempt() {
            Err(error) if error.is_not_found() || matches!(error, Error::Corrupt { .. }) => {
                std::thread::yield_now()
            }
            outcome => return outcome,
        }
    }
    attempt()
}

impl Follower {
    pub(super) fn open(root: &Directory, options: &Options) -> Result<(Tables, Self)> {
        persistently(|| {
            let drafts = Directory::new(options.file_system.scratch(), "a temporary file");
            let (tables, sequencer) = load(root, read_manifest(root)?, drafts, 0, options)?;
            let (start, memtable_bytes) = (sequencer.head.position, options.memtable_bytes());
            let mut follower = Self {
                sequencer,
                reader: tables.log.reader(start),
                beacon: None,
                memtable_bytes,
                manifest_read_at: Some(start),
            };
            let end = follower.first_end(&tables)?;
            follower.replay(&tables, end)?;
            Ok((tables, follower))
        })
    }

    /// Catches up with the commits that the writer has made durable.
    pub(super) fn refresh(&mut self, tables: &Tables) -> Result<()> {
        persistently(|| self.catch_up(tables).inspect_err(|_| self.manifest_read_at = None))
    }

    /// With no writer at work the published position may be stale, so the log itself decides.
    fn first_end(&self, tables: &Tables) -> Result<LogPosition> {
        let beacon = Beacon::for_reader(&tables.root, tables.store_id)?;
        let is_dark = beacon.as_ref().map_or(Ok(true), Beacon::hold_if_dark)?;
        let published = beacon.as_ref().map(Beacon::read).transpose()?.flatten();
        let known = published.unwrap_or_default().max(self.sequencer.head.position);
        tables.log.files().discover()?;
        if is_dark || published.is_none() { find_end(tables.log.files(), known) } else { Ok(known) }
    }

    fn catch_up(&mut self, tables: &Tables) -> Result<()> {
        if self.beacon.is_none() {
            self.beacon = Beacon::for_reader(&tables.root, tables.store_id)?;
        }
        let published = self.beacon.as_ref().map(Beacon::read).transpose()?.flatten();
        let end = published.unwrap_or_default().max(tables.log.durable().position);
        if self.manifest_read_at.is_some() && end == self.sequencer.head.position {
            return Ok(());
        }
        // A newer checkpoint frees this process's memtables, and saves replaying a large commit.
        if self
            .manifest_read_at
            .is_none_or(|then| end.bytes_since(then) > self.memtable_bytes as u64 / 8)
        {
            let manifest = read_manifest(&tables.root)?;
            if manifest.store_id != tables.store_id {
                return Err(Error::NoStore { path: tables.root.path().to_owned() });
            }
            if self.manifest_read_at.is_none()
                || manifest.stamp.lsn > tables.checkpoint.lock().stamp.lsn
            {
                let (head, runs) = manifest.load(&tables.root, &tables.counters)?;
                let (sequencer, view) = Sequencer::new(head.clone(), runs, self.memtable_bytes)?;
                (self.sequencer, self.reader) = (sequencer, tables.log.reader(head.position));
                tables.views.restart(view);
                *tables.checkpoint.lock() = head;
            }
            self.manifest_read_at = Some(end);
        }
        tables.log.files().discover()?;
        self.replay(tables, end)
    }

    fn replay(&mut self, tables: &Tables, end: LogPosition) -> Result<()> {
        replay(tables, &mut self.sequencer, &mut self.reader, end, |_, _| Ok(()))
    }
}
