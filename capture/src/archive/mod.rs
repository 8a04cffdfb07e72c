//! Capture's files: change segments, and the manifest that makes them count.
//!
//! A checkpoint goes in this order: write and sync the segments, sync their directories, replace
//! the manifest, and only then release the log and remove what the manifest no longer lists. So
//! after a crash the manifest's segments and the log from its marks hold each change exactly once.

mod backup;
mod checkpoint;
mod damage;
mod folders;
mod manifest;
mod merge;
mod segment;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hashbrown::HashMap;
use rowtide_engine::env::Directory;
use rowtide_engine::log::{Log, LogPosition};
use rowtide_engine::{Access, Engine, Error, ObjectId};

pub(crate) use backup::ChangeFiles;
pub(crate) use checkpoint::Checkpoint;
pub(crate) use damage::{Marks, plan_rebuild};
pub(crate) use folders::Folders;
pub(crate) use manifest::Progress;
pub(crate) use segment::{Extent, Segment};

use crate::error::Result;
use manifest::Manifest;

/// The extents of each instance and commit index.
pub(crate) type Stored = HashMap<ObjectId, Vec<Extent>>;

/// The state of the manifest last read or written.
pub(crate) struct Archive {
    folders: Folders,
    /// 0 while there is no manifest.
    generation: u64,
    next_segment: u64,
    segments: BTreeMap<u64, Arc<Segment>>,
    /// The log that the manifest found at opening needs, until that is known to be durable.
    unconfirmed: Option<LogPosition>,
    is_shut: bool,
}

impl Archive {
    pub(crate) fn new(engine: &Engine) -> Self {
        Self {
            folders: Folders::new(engine),
            generation: 0,
            next_segment: 0,
            segments: BTreeMap::new(),
            unconfirmed: None,
            is_shut: false,
        }
    }

    /// Reads the manifest, unless it is the one last read. Afterwards the engine is at least as new.
    pub(crate) fn load(&mut self, engine: &Engine) -> Result<Option<(Progress, Stored)>> {
        if engine.options().access == Access::ReadOnly {
            return self.load_beside_writer(engine);
        }
        let manifest = self.read_or_renew_manifest(engine)?;
        self.check_not_ahead(&manifest, engine)?;
        let (progress, stored) = self.adopt(manifest)?;
        self.unconfirmed = Some(progress.oldest_needed());
        let orphans = self.orphans()?;
        if self.generation == 0 || !orphans.is_empty() {
            self.confirm(&engine.log())?;
            orphans.iter().for_each(|(directory, name)| directory.discard(name));
        }
        Ok(Some((progress, stored)))
    }

    /// Makes durable what the last writer may have died over, and releases the log behind it. It
    /// comes before any file is written or removed, so an opening that only reads syncs nothing.
    pub(crate) fn confirm(&mut self, log: &Log) -> Result<()> {
        if let Some(needed) = self.unconfirmed.filter(|_| !self.is_shut) {
            self.folders.create(None)?;
            self.folders.directory(None).sync()?;
            log.release_before(needed);
            self.unconfirmed = None;
        }
        Ok(())
    }

    /// The writer may remove a segment at any time, so each is mapped at once.
    fn load_beside_writer(&mut self, engine: &Engine) -> Result<Option<(Progress, Stored)>> {
        let mut loaded = None;
        loop {
            let (log_start, manifest) = (engine.log().start(), self.read_manifest()?);
            self.check_not_behind(&manifest, log_start)?;
            engine.refresh()?;
            if manifest.generation == self.generation {
                return Ok(loaded);
            }
            self.check_not_ahead(&manifest, engine)?;
            loaded = Some(self.adopt(manifest)?);
            let missing = self
                .segments
                .values()
                .filter(|segment| segment.open().is_err_and(|error| error.is_not_found()));
            if missing.count() == 0 {
                return Ok(loaded);
            }
        }
    }

    fn read_manifest(&self) -> Result<Manifest> {
        let store_id = self.folders.store_id;
        let manifest = Manifest::read(&self.folders.directory(None))?
            .unwrap_or(Manifest { store_id, ..Manifest::default() });
        if manifest.store_id == store_id {
            Ok(manifest)
        } else {
            Err(self.damaged("it belongs to another store").into())
        }
    }

    /// `log_start` must be from before the manifest was read.
    fn check_not_behind(&self, manifest: &Manifest, log_start: LogPosition) -> Result<(), Error> {
        if manifest.progress.oldest_needed() < log_start {
            return Err(self.damaged(
                "it is missing or out of date, or the oldest log files that it needs are gone",
            ));
        }
        Ok(())
    }

    fn check_not_ahead(&self, manifest: &Manifest, engine: &Engine) -> Result<(), Error> {
        if manifest.progress.front.mark.position > engine.log().durable().position {
            return Err(self.damaged("it has changes that the log has lost"));
        }
        Ok(())
    }

    pub(crate) fn damaged(&self, detail: &str) -> Error {
        Error::corrupt(&self.folders.directory(None).path().join(manifest::NAME), detail)
    }

    /// Makes `manifest` the current one. Segments that it shares with the last stay as they are.
    fn adopt(&mut self, manifest: Manifest) -> Result<(Progress, Stored)> {
        let highest_id = manifest.segments.iter().map(|record| record.id).max();
        if highest_id >= Some(manifest.next_segment) || manifest.next_segment > u64::MAX / 2 {
            return Err(self.damaged("it would have a segment's name used again").into());
        }
        let segments = manifest.segments.into_iter().map(|record| {
            let known = self.segments.get(&record.id).cloned();
            (record.id, known.unwrap_or_else(|| Arc::new(Segment::new(&self.folders, record))))
        });
        let segments: BTreeMap<_, _> = segments.collect();
        let mut stored = Stored::new();
        for (stream, records) in manifest.streams {
            let extents = records.into_iter().map(|record| {
                Some(Extent { record, segment: segments.get(&record.segment)?.clone() })
            });
            let extents = extents
                .collect::<Option<_>>()
                .ok_or_else(|| self.damaged("it uses a segment that it does not list"))?;
            stored.insert(stream, extents);
        }
        (self.generation, self.next_segment, self.segments) =
            (manifest.generation, manifest.next_segment, segments);
        Ok((manifest.progress, stored))
    }

    /// The segments that the manifest does not list.
    fn orphans(&self) -> Result<Vec<(Directory, String)>> {
        let is_orphan =
            |name: &String| segment::id_of(name).is_some_and(|id| !self.segments.contains_key(&id));
        let mut orphans = Vec::new();
        for directory in self.folders.list()? {
            let names = directory.list()?.into_iter().filter(is_orphan);
            orphans.extend(names.map(|name| (directory.clone(), name)));
        }
        Ok(orphans)
    }

    /// Makes a checkpoint durable, moves its pages from memory to their files, and releases the log.
    pub(crate) fn store(&mut self, checkpoint: &Checkpoint, log: &Log) -> Result<()> {
        if self.is_shut {
            return Err(Error::Closed.into());
        }
        self.confirm(log)?;
        let written = checkpoint.write_segments(&self.folders, &mut self.next_segment)?;
        let used: BTreeSet<_> = written
            .streams
            .iter()
            .flat_map(|(_, extents)| extents)
            .map(|extent| extent.segment)
            .collect();
        let (kept, unused): (Vec<_>, Vec<_>) =
            self.segments().into_iter().partition(|segment| used.contains(&segment.record.id));
        let manifest = Manifest {
            store_id: self.folders.store_id,
            generation: self.generation.wrapping_add(1),
            next_segment: self.next_segment,
            progress: checkpoint.progress.clone(),
            segments: kept
                .iter()
                .map(|segment| segment.record.clone())
                .chain(written.segments)
                .collect(),
            streams: written.streams,
        };
        manifest.write(&self.folders.directory(None))?;

        let (_, mut stored) = self.adopt(manifest)?;
        let mut extents_of = |id: ObjectId| Arc::from(stored.remove(&id).unwrap_or_default());
        for (&id, route) in &checkpoint.plan.routes {
            route.changes.replace_extents(&extents_of(id), checkpoint.number);
        }
        for (id, lane) in &checkpoint.plan.lanes {
            lane.commits.replace_extents(&extents_of(id.0), checkpoint.number);
        }
        unused.iter().for_each(|segment| segment.retire());
        log.release_before(checkpoint.progress.oldest_needed());
        Ok(())
    }

    pub(crate) fn segments(&self) -> Vec<Arc<Segment>> {
        self.segments.values().cloned().collect()
    }

    /// Refuses every later checkpoint, as another writer may then have the store.
    pub(crate) fn shut(&mut self) {
        self.is_shut = true;
    }
}
