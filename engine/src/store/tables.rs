//! Flushes and compactions: the only changes to the manifest.
//!
//! Each publishes in the same order: write, sync the files, sync their directory, replace the
//! manifest, swap the tree, and only then remove what is no longer named.

use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashSet;
use parking_lot::Mutex;

use super::Counters;
use super::manifest::Manifest;
use super::view::{Head, Views};
use crate::catalog::Catalog;
use crate::env::{Caching, Directory};
use crate::error::Result;
use crate::log::Log;
use crate::lsm::{
    Direction, KeyRange, Layer, Merge, Run, SegmentId, Tombstones, join_runs, merge_runs,
    runs_to_merge, space_of,
};
use crate::tx::Spill;

/// The oldest unflushed layers, newest first, and the last commit that they hold.
#[derive(Debug)]
pub(super) struct FlushJob {
    pub(super) layers: Vec<Layer>,
    pub(super) checkpoint: Head,
}

/// How much a compaction takes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Extent {
    WhatIsDue,
    Everything,
}

/// What every opening has, whether it writes or follows.
#[derive(Debug)]
pub(super) struct Tables {
    pub(super) root: Directory,
    pub(super) store_id: u64,
    pub(super) log: Log,
    pub(super) views: Views,
    pub(super) counters: Counters,
    pub(super) spill: Spill,
    /// The manifest's. Holding it is the right to change the manifest and the tree's runs.
    pub(super) checkpoint: Mutex<Head>,
    pub(super) compacting: Mutex<()>,
}

/// The place of a run with a segment that ends in a dropped table or index.
pub(super) fn dead_segment(runs: &[Arc<Run>], catalog: &Catalog) -> Option<usize> {
    let live = LazyCell::new(|| catalog.live_spaces());
    runs.iter().position(|run| {
        run.segments.iter().any(|segment| !live.contains(&space_of(segment.last_key())))
    })
}

/// Whether `name` is that of a segment.
pub(super) fn is_table_file(name: &str) -> bool {
    name.strip_suffix(".rows")
        .is_some_and(|id| id.len() == 16 && u64::from_str_radix(id, 16).is_ok())
}

impl Tables {
    pub(super) fn run_count(&self) -> usize {
        self.views.durable().tree.runs.len()
    }

    /// Jobs come one at a time, in order, and only once their commits are visible to readers.
    pub(super) fn flush(&self, job: FlushJob) -> Result<()> {
        let mut flushed = Vec::new();
        for layer in &job.layers {
            flushed.push(match layer {
                Layer::Spilled { run, .. } => Arc::clone(run),
                Layer::Memory(memtable) => {
                    let (everything, mut sources) = (KeyRange::everything(), Vec::new());
                    memtable.scan(
                        job.checkpoint.stamp.lsn,
                        &everything,
                        Direction::Forward,
                        &mut sources,
                    );
                    Arc::new(Run::write(
                        &self.spill.files,
                        Caching::Keep,
                        Merge::new(sources, &everything, Direction::Forward)?,
                    )?)
                }
            });
        }
        self.keep(&flushed)?;
        let mut checkpoint = self.checkpoint.lock();
        self.publish(&job.checkpoint, 0..0, flushed, job.layers.len())?;
        *checkpoint = job.checkpoint;
        tracing::debug!(lsn = %checkpoint.stamp.lsn, "flushed");
        self.log.flushed_before(checkpoint.position);
        Ok(())
    }

    pub(super) fn is_compaction_due(&self) -> bool {
        let catalog = Arc::clone(&self.checkpoint.lock().catalog);
        self.due(&self.views.durable().tree.runs, &catalog).is_some()
    }

    /// The runs to compact next, and their replacement if that takes no merge.
    fn due(&self, runs: &[Arc<Run>], catalog: &Catalog) -> Option<(Range<usize>, Option<Run>)> {
        if let Some((chosen, joined)) = join_runs(&self.spill.files, runs) {
            return Some((chosen, Some(joined)));
        }
        let with_dead_rows = || dead_segment(runs, catalog).map(|run| run..run + 1);
        runs_to_merge(runs).or_else(with_dead_rows).map(|chosen| (chosen, None))
    }

    /// Does one merge, and returns whether there was one to do.
    pub(super) fn compact(&self, extent: Extent) -> Result<bool> {
        let _one_at_a_time = self.compacting.lock();
        let (runs, catalog) = {
            let checkpoint = self.checkpoint.lock();
            (self.views.durable().tree.runs.clone(), Arc::clone(&checkpoint.catalog))
        };
        let due = match extent {
            Extent::Everything => (!runs.is_empty()).then_some((0..runs.len(), None)),
            Extent::WhatIsDue => self.due(&runs, &catalog),
        };
        let Some((chosen, joined)) = due else { return Ok(false) };
        let merge = || {
            let is_oldest = chosen.end == runs.len();
            let tombstones = if is_oldest { Tombstones::Drop } else { Tombstones::Keep };
            let (files, live) = (&self.spill.files, catalog.live_spaces());
            merge_runs(files, &runs[chosen.clone()], tombstones, |space| live.contains(&space))
        };
        let merged = vec![Arc::new(joined.map_or_else(merge, Ok)?)];
        self.keep(&merged)?;

        let kept: HashSet<_> = segment_ids(&merged).collect();
        {
            let checkpoint = self.checkpoint.lock();
            let flushed_since = self.run_count() - runs.len();
            self.publish(
                &checkpoint,
                chosen.start + flushed_since..chosen.end + flushed_since,
                merged,
                0,
            )?;
        }
        tracing::debug!(runs = chosen.len(), "compacted");
        // Snapshots that still read them keep their mappings.
        for id in segment_ids(&runs[chosen]).filter(|id| !kept.contains(id)) {
            self.spill.files.directory.discard(&id.file_name());
        }
        Ok(true)
    }

    /// Removes what a crash left: segments that no manifest names.
    pub(super) fn remove_orphans(&self) -> Result<()> {
        let named: HashSet<_> =
            segment_ids(&self.views.durable().tree.runs).map(SegmentId::file_name).collect();
        let directory = &self.spill.files.directory;
        directory
            .list()?
            .iter()
            .filter(|&name| is_table_file(name) && !named.contains(name))
            .try_for_each(|name| directory.remove(name))
    }

    fn keep(&self, runs: &[Arc<Run>]) -> Result<()> {
        let mut segments = runs.iter().flat_map(|run| &run.segments).peekable();
        if segments.peek().is_none() {
            return Ok(());
        }
        segments.try_for_each(|segment| segment.keep())?;
        self.spill.files.directory.sync()
    }

    /// Puts `new` in the place of the runs `old` and of the oldest `flushed_layers` layers.
    fn publish(
        &self,
        checkpoint: &Head,
        old: Range<usize>,
        new: Vec<Arc<Run>>,
        flushed_layers: usize,
    ) -> Result<()> {
        let mut runs = self.views.durable().tree.runs.clone();
        runs.splice(old, new.into_iter().filter(|run| !run.segments.is_empty()));
        Manifest::new(self.store_id, checkpoint, &self.counters, &runs).write(&self.root)?;
        self.views.rearrange(|tree| {
            tree.unflushed.truncate(tree.unflushed.len() - flushed_layers);
            tree.runs = runs;
        });
        Ok(())
    }
}

fn segment_ids(runs: &[Arc<Run>]) -> impl Iterator<Item = SegmentId> {
    runs.iter().flat_map(|run| &run.segments).map(|segment| segment.id)
}
