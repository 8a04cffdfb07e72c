//! Opening a store: load the checkpoint, find the log's end, and replay what lies between.
//!
//! Recovery may itself be cut short at any point. It removes only what no durable manifest names,
//! and what lies beyond the last whole commit.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Counters;
use super::manifest::{self, LOG_DIRECTORY, Manifest, TABLES_DIRECTORY};
use super::sequencer::{Commit, Sequencer};
use super::tables::{Extent, FlushJob, Tables, is_table_file};
use super::view::{Head, Views};
use super::writer::Writer;
use crate::env::{Directory, Lock, OpenMode};
use crate::error::{Error, Result};
use crate::log::{
    Beacon, Durable, Ending, Log, LogFiles, LogPosition, LogReader, LogWriter, Numbering, Record,
    repair_tail,
};
use crate::lsm::{Probe, SegmentFiles};
use crate::lsn::{Lsn, Stamp};
use crate::options::{Access, Options};
use crate::tx::{Spill, WriteSet};
use crate::types::DateTime;

pub(super) const LOCK_NAME: &str = "lock";
const REPLAY_RUN_BYTES: usize = 1 << 20;

/// Takes the writer's lock, creates the store if that is wanted, and recovers it.
pub(super) fn open_for_writing(root: &Directory, options: &Options) -> Result<(Tables, Writer)> {
    if !root.list()?.iter().any(|name| name == manifest::NAME) {
        if options.access != Access::Create {
            return Err(missing_manifest(root));
        }
        root.create()?;
    }
    let lock = root.open(LOCK_NAME, OpenMode::Write)?;
    if !lock.lock(Lock::Exclusive, options.lock_wait)? {
        return Err(Error::Locked { path: root.path().to_owned() });
    }
    if lock.is_removed()? {
        // Its holder removed the whole store, so it keeps nobody out of the next one there.
        return open_for_writing(root, options);
    }
    let manifest = match Manifest::read(root)? {
        Some(manifest) => manifest,
        None => create(root, options)?,
    };
    let beacon = Beacon::for_writer(root, manifest.store_id)?;
    let (published, ending) = beacon.read_with_ending()?.unwrap_or_default();
    if ending == Ending::Clean {
        beacon.publish(published, Ending::Unknown)?;
    } else {
        // The last writer may have died between a rename and its sync, which we will rely on.
        root.sync()?;
        root.child(LOG_DIRECTORY).sync()?;
    }

    let epoch = options.clock.nonce();
    let (tables, mut sequencer) =
        load(root, manifest, root.child(TABLES_DIRECTORY), epoch, options)?;
    let files = tables.log.files();
    let (file, end) = repair_tail(files, published.max(sequencer.head.position), ending)?;
    tables.remove_orphans()?;
    files.remove_leftovers()?;
    let mut reader = tables.log.reader(sequencer.head.position);
    replay(&tables, &mut sequencer, &mut reader, end, |job, head| {
        tables.views.make_durable(head.clone());
        tables.flush(job)?;
        tables.compact(Extent::WhatIsDue).map(drop)
    })?;
    files.take_charge();
    tables.log.flushed_before(tables.checkpoint.lock().position);
    let log = LogWriter::new(Arc::clone(files), beacon, file, end)?;
    Ok((tables, Writer::new(sequencer, log, lock, epoch, options.background)))
}

/// The store as of `manifest`. Transactions and flushes write their segments in `drafts`.
pub(super) fn load(
    root: &Directory,
    manifest: Manifest,
    drafts: Directory,
    epoch: u64,
    options: &Options,
) -> Result<(Tables, Sequencer)> {
    let (store_id, counters, memtable_bytes) =
        (manifest.store_id, Counters::default(), options.memtable_bytes());
    let (head, runs) = manifest.load(root, &counters)?;
    let files = Arc::new(LogFiles::new(root.child(LOG_DIRECTORY), store_id, memtable_bytes / 2));
    files.discover()?;
    let (sequencer, view) = Sequencer::new(head.clone(), runs, memtable_bytes)?;
    let tables = Tables {
        root: root.clone(),
        store_id,
        log: Log::new(Arc::clone(&files)),
        views: Views::new(view),
        counters,
        spill: Spill::new(SegmentFiles::new(drafts, options, epoch), files, options),
        checkpoint: Mutex::new(head),
        compacting: Mutex::default(),
    };
    Ok((tables, sequencer))
}

/// Applies the commits up to `until` and shows them to readers. `flush` gets each job that falls
/// due, and the last commit applied.
pub(super) fn replay(
    tables: &Tables,
    sequencer: &mut Sequencer,
    reader: &mut LogReader,
    until: LogPosition,
    mut flush: impl FnMut(FlushJob, &Head) -> Result<()>,
) -> Result<()> {
    let (mut writes, mut buffer, spill) =
        (WriteSet::default(), Vec::new(), tables.spill.for_replay());
    while let Some(run) = reader.next_run(until, REPLAY_RUN_BYTES, buffer)? {
        for record in run.records() {
            match record? {
                Record::Rows(fragment) => fragment.writes().try_for_each(|operation| {
                    operation.and_then(|operation| {
                        writes.push(&operation, Probe::hash(operation.key), &spill)
                    })
                })?,
                Record::Close(close) => {
                    if close.numbering
                        != Numbering::after(sequencer.head.stamp.lsn, writes.row_operations)
                    {
                        return Err(Error::corrupt(
                            close.path,
                            format_args!("commit {} is out of sequence", close.stamp().lsn),
                        ));
                    }
                    let extras = close.extras()?;
                    tables.counters.restore(&extras.counters);
                    writes.finish(&spill)?;
                    let (stamp, end, epoch) = (close.stamp(), close.end(), close.closing.epoch);
                    let commit =
                        Commit { stamp, end, epoch, edits: &extras.edits, path: close.path };
                    if let Some(job) = sequencer.apply(&tables.views, &commit, &writes)? {
                        flush(job, &sequencer.head)?;
                    }
                    writes.clear();
                }
            }
        }
        buffer = run.into_buffer();
    }
    if sequencer.head.position < until {
        return Err(Error::corrupt(
            tables.log.path(),
            "the log ends in the middle of a commit that was durable",
        ));
    }
    publish(tables, sequencer.head.clone());
    Ok(())
}

/// Shows a durable commit to snapshots, and then to the log's readers.
pub(super) fn publish(tables: &Tables, head: Head) {
    let durable = Durable { lsn: head.stamp.lsn, position: head.position };
    tables.views.make_durable(head);
    tables.log.publish(durable);
}

/// Why there is no manifest: there is no store, or the store has lost it.
pub(super) fn missing_manifest(root: &Directory) -> Error {
    let files = LogFiles::new(root.child(LOG_DIRECTORY), 0, 0);
    let has_segments =
        || Ok(root.child(TABLES_DIRECTORY).list()?.iter().any(|name| is_table_file(name)));
    match files.discover().and_then(|()| Ok(files.has_history()? || has_segments()?)) {
        Ok(false) => Error::NoStore { path: root.path().to_owned() },
        Ok(true) => Error::corrupt(&root.path().join(manifest::NAME), "it is missing"),
        Err(error) => error,
    }
}

/// The manifest comes last: until it is there, the next opening starts afresh.
fn create(root: &Directory, options: &Options) -> Result<Manifest> {
    match missing_manifest(root) {
        Error::NoStore { .. } => {}
        damage => return Err(damage),
    }
    let store_id = options.clock.nonce();
    root.child(TABLES_DIRECTORY).create()?;
    root.child(LOG_DIRECTORY).create()?;
    LogFiles::new(root.child(LOG_DIRECTORY), store_id, 0).add(LogPosition::default())?;
    let (position, catalog, epochs, memtable_mark) = Default::default();
    let head = Head {
        stamp: Stamp { lsn: Lsn::ZERO, time: DateTime::MIN },
        position,
        catalog,
        epochs,
        memtable_mark,
    };
    let manifest = Manifest::new(store_id, &head, &Counters::default(), &[]);
    manifest.write(root)?;
    Ok(manifest)
}
