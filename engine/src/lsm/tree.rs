//! The tree at one moment: its layers, newest first. It never changes; a new one replaces it whole.

use std::sync::Arc;

use super::key::{KeyRange, Probe};
use super::memtable::Memtable;
use super::merge::{Direction, Merge, Source};
use super::run::Run;
use crate::error::Result;
use crate::lsn::Lsn;

/// Writes that only the log makes durable.
#[derive(Clone, Debug)]
pub(crate) enum Layer {
    Memory(Arc<Memtable>),
    /// Part of one large commit, already sorted on disk by its transaction.
    Spilled {
        commit: Lsn,
        run: Arc<Run>,
    },
}

impl Layer {
    pub(crate) fn memtable(&self) -> Option<&Memtable> {
        match self {
            Self::Memory(memtable) => Some(memtable),
            Self::Spilled { .. } => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tree {
    pub(crate) unflushed: Vec<Layer>,
    /// The runs that the manifest names. They hold only durable commits, which every reader sees.
    pub(crate) runs: Vec<Arc<Run>>,
}

impl Tree {
    /// The value that the key had at `lsn`; empty if it had none.
    #[inline]
    pub(crate) fn get(&self, probe: &Probe<'_>, lsn: Lsn) -> Result<&[u8]> {
        for layer in &self.unflushed {
            let found = match layer {
                Layer::Memory(memtable) => memtable.get(probe, lsn),
                Layer::Spilled { commit, run } if *commit <= lsn => run.get(probe)?,
                Layer::Spilled { .. } => None,
            };
            if let Some(value) = found {
                return Ok(value);
            }
        }
        for run in &self.runs {
            if let Some(value) = run.get(probe)? {
                return Ok(value);
            }
        }
        Ok(&[])
    }

    /// Merges the tree as of `lsn` under the newer `sources`.
    pub(crate) fn scan<'a>(
        &'a self,
        lsn: Lsn,
        range: &KeyRange,
        direction: Direction,
        mut sources: Vec<Source<'a>>,
    ) -> Result<Merge<'a>> {
        for layer in &self.unflushed {
            match layer {
                Layer::Memory(memtable) => memtable.scan(lsn, range, direction, &mut sources),
                Layer::Spilled { commit, run } if *commit <= lsn => {
                    run.scan(range, direction, &mut sources)?
                }
                Layer::Spilled { .. } => {}
            }
        }
        for run in &self.runs {
            run.scan(range, direction, &mut sources)?;
        }
        Merge::new(sources, range, direction)
    }

    /// Brings these keys' entries into the cache. Their misses overlap, so each costs a fraction of
    /// what it would alone; a few dozen keys are enough for that.
    pub(crate) fn prefetch(&self, probes: &mut Vec<Probe<'_>>) {
        for layer in &self.unflushed {
            match layer {
                Layer::Memory(memtable) => {
                    probes.iter().for_each(|probe| memtable.prefetch_slot(probe.hash));
                    probes.retain(|probe| !memtable.prefetch_entry(probe.hash));
                }
                Layer::Spilled { run, .. } => prefetch_from(run, probes),
            }
        }
        self.runs.iter().for_each(|run| prefetch_from(run, probes));
    }
}

/// Keeps the probes that `run` is unlikely to answer.
fn prefetch_from(run: &Run, probes: &mut Vec<Probe<'_>>) {
    let segments: Vec<_> = (probes.iter())
        .map(|probe| run.segment_for(probe).inspect(|segment| segment.prefetch_slot(probe.hash)))
        .collect();
    let mut segments = segments.into_iter();
    probes.retain(|probe| {
        !segments.next().flatten().is_some_and(|segment| segment.prefetch_entry(probe.hash))
    });
}
