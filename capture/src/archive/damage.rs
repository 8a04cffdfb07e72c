//! Damaged change files: what the log can make again, and what is lost.
//!
//! A stream is mended by dropping its extents from the first damaged one on, and capturing them
//! again. That takes a log that reaches back to there, or to the stream's low water mark. So giving
//! changes up is just raising that mark until it does.

use std::collections::{BTreeMap, BTreeSet};

use rowtide_engine::log::{Durable, LogPosition, Record};
use rowtide_engine::{Catalog, Engine, Error, Lsn, ObjectId};

use super::manifest::Manifest;
use super::{Archive, Extent, Progress, Stored, segment};
use crate::catalog::Instance;
use crate::error::Result;
use crate::pipeline::Cursor;

/// An LSN for each of some instances and commit indexes.
pub(crate) type Marks = BTreeMap<ObjectId, Lsn>;

/// The place just before the oldest commit that the log has.
fn log_start(engine: &Engine) -> Result<Durable> {
    let log = engine.log();
    let (position, end) = (log.start(), log.durable());
    let run = log.reader(position).next_run(end.position, 0, Vec::new())?;
    let commit = match run.as_ref().and_then(|run| run.records().next()).transpose()? {
        Some(Record::Rows(fragment)) => fragment.commit(),
        Some(Record::Close(close)) => close.stamp().lsn,
        None => return Ok(end),
    };
    Ok(Durable { lsn: commit.previous(), position })
}

/// Each stream's low water mark.
fn floors(catalog: &Catalog) -> Result<Marks> {
    let mut floors = Marks::new();
    for instance in Instance::all(catalog)? {
        for stream in [instance.id(), instance.lane().0] {
            let floor = floors.entry(stream).or_insert(Lsn::MAX);
            *floor = instance.start_lsn().min(*floor);
        }
    }
    Ok(floors)
}

/// The extent from which to capture again for the sake of `damaged`, and its first wanted commit.
/// A commit that two extents share takes both.
fn restart_for(extents: &[Extent], damaged: usize, floor: Lsn) -> (usize, Lsn) {
    let shares_a_commit = |later: &usize| {
        let first = extents[*later].first_commit();
        first >= floor && first == extents[later - 1].last().last_commit()
    };
    let first = (1..=damaged).rev().find(|later| !shares_a_commit(later)).unwrap_or(0);
    (first, extents[first].first_commit().max(floor))
}

/// `None` if the segments that reach into the log are sound; checking only those keeps opening
/// quick. Otherwise the extents to keep, and from where to capture the others again.
pub(crate) fn plan_rebuild(engine: &Engine, stored: &Stored) -> Result<Option<(Stored, Marks)>> {
    let gone = log_start(engine)?.lsn;
    let recent = stored.values().flatten().filter(|extent| extent.last().last_commit() > gone);
    let segments: BTreeMap<_, _> =
        recent.map(|extent| (extent.record.segment, &extent.segment)).collect();
    let damaged: BTreeSet<_> =
        segments.keys().filter(|id| segments[id].verify().is_err()).collect();
    if damaged.is_empty() {
        return Ok(None);
    }
    let (mut kept, mut marks) = (stored.clone(), Marks::new());
    for (stream, floor) in floors(&engine.catalog())? {
        let Some(extents) = kept.get_mut(&stream) else { continue };
        let is_damaged = |extent: &Extent| {
            damaged.contains(&extent.record.segment) && extent.damaged_through(floor).is_some()
        };
        let restart = (0..extents.len())
            .filter(|&place| is_damaged(&extents[place]))
            .map(|place| restart_for(extents, place, floor))
            .find(|&(_, from)| from > gone);
        if let Some((first, from)) = restart {
            extents.truncate(first);
            marks.insert(stream, from);
        }
    }
    Ok(Some((kept, marks)))
}

/// What must be given up before a store's capture is sound again.
pub(crate) struct Verdict {
    /// For each stream that has lost something, the last commit lost.
    pub(crate) lost_through: Marks,
    /// If no stored change can be used, the place in the log to start afresh from.
    pub(crate) restart: Option<Durable>,
}

/// `None` if the outcome is damage; other errors say nothing about the files, and are passed on.
fn unless_damaged<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(crate::Error::Engine(error))
            if error.is_not_found() || matches!(error, Error::Corrupt { .. }) =>
        {
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}

fn read_log(engine: &Engine, from: LogPosition) -> Result<()> {
    Ok(engine.log().verify_from(from)?)
}

impl Archive {
    /// Reads every file of a store whose capture is not open, and changes nothing.
    pub(crate) fn examine(&mut self, engine: &Engine) -> Result<Verdict> {
        let whole_log = read_log(engine, engine.log().start()).and_then(|()| log_start(engine));
        let start = unless_damaged(whole_log)?.unwrap_or(engine.log().durable());
        let loaded = self.read_manifest().and_then(|manifest| {
            self.check_not_behind(&manifest, engine.log().start())?;
            self.check_not_ahead(&manifest, engine)?;
            read_log(engine, manifest.progress.oldest_needed())?;
            self.adopt(manifest)
        });
        let floors = floors(&engine.catalog())?;
        let Some((_, stored)) = unless_damaged(loaded)? else {
            let older = floors.into_iter().filter(|&(_, floor)| floor <= start.lsn);
            let lost_through = older.map(|(stream, _)| (stream, start.lsn)).collect();
            return Ok(Verdict { lost_through, restart: Some(start) });
        };

        for segment in self.segments.values() {
            unless_damaged(segment.verify())?;
        }
        let lost = |(stream, floor)| {
            let extents = stored.get(&stream)?;
            let mut beyond_the_log = (0..extents.len())
                .rev()
                .filter(|&place| restart_for(extents, place, floor).1 <= start.lsn);
            let last = beyond_the_log.find_map(|place| extents[place].damaged_through(floor))?;
            Some((stream, last.min(start.lsn)))
        };
        Ok(Verdict { lost_through: floors.into_iter().filter_map(lost).collect(), restart: None })
    }

    /// Replaces the manifest with one that lists nothing, and resumes at `start`.
    pub(crate) fn restart(&self, engine: &Engine, start: Durable) -> Result<()> {
        let mut next_segment = 0;
        for directory in self.folders.list()? {
            let names = directory.list()?;
            let ids = names
                .iter()
                .filter_map(|name| segment::id_of(name))
                .filter(|&id| id < u64::MAX / 2);
            next_segment = ids.fold(next_segment, |next, id| next.max(id + 1));
        }
        let manifest = Manifest {
            store_id: self.folders.store_id,
            // The last one is unknown, and a reader must not take this for it.
            generation: engine.options().clock.nonce() >> 1 | 1,
            next_segment,
            progress: Progress { front: Cursor::after(start), lanes: Vec::new() },
            ..Manifest::default()
        };
        self.folders.create(None)?;
        Ok(manifest.write(&self.folders.directory(None))?)
    }

    /// The manifest. If it is lost or damaged but the log has every change that is kept, a new one.
    pub(super) fn read_or_renew_manifest(&self, engine: &Engine) -> Result<Manifest> {
        let read = || {
            let manifest = self.read_manifest()?;
            self.check_not_behind(&manifest, engine.log().start())?;
            Ok(manifest)
        };
        if let Some(manifest) = unless_damaged(read())? {
            return Ok(manifest);
        }
        let start = log_start(engine)?;
        if floors(&engine.catalog())?.values().all(|&floor| floor > start.lsn) {
            tracing::warn!("capture's manifest is damaged; capturing again from the log");
            self.restart(engine, start)?;
        }
        read()
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use rowtide_engine::{Isolation, Options, TableDef, Type};

    use super::*;
    use crate::{Capture, CaptureOptions};

    /// Found by fuzzing, as a hang.
    #[test]
    fn a_manifest_whose_lsn_lags_behind_its_position_is_refused() {
        let engine = Engine::open("store", Options::in_memory()).unwrap();
        let (capture, mut tx) =
            (Capture::open(engine.clone()), engine.begin(Isolation::Serializable).unwrap());
        let table = tx.create_table(TableDef::new("t").column("id", Type::Int)).unwrap();
        capture.unwrap().ensure_table(&mut tx, &table, &CaptureOptions::default()).unwrap();
        tx.commit().unwrap();

        let mark = Durable { lsn: Lsn::ZERO, ..engine.log().durable() };
        Archive::new(&engine).restart(&engine, mark).unwrap();
        let error = Capture::open(engine).unwrap().catch_up().unwrap_err().to_string();
        assert!(error.contains("changes/manifest is damaged"), "{error}");
    }
}
