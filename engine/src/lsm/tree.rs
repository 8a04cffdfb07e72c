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

/// An unflushed layer or a run.
#[derive(Clone, Copy)]
pub(super) enum Level<'a> {
    Memory(&'a Memtable),
    Disk(&'a Run),
}

impl Tree {
    /// The value that the key had at `lsn`; empty if it had none.
    #[inline]
    pub(crate) fn get(&self, probe: &Probe<'_>, lsn: Lsn) -> Result<&[u8]> {
        for (_, level) in self.levels(lsn) {
            let found = match level {
                Level::Memory(memtable) => memtable.get(probe, lsn),
                Level::Disk(run) => run.get(probe)?,
            };
            if let Some(value) = found {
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
        for (_, level) in self.levels(lsn) {
            match level {
                Level::Memory(memtable) => memtable.scan(lsn, range, direction, &mut sources),
                Level::Disk(run) => run.scan(range, direction, &mut sources)?,
            }
        }
        Merge::new(sources, range, direction)
    }

    /// The levels that may hold an entry as of `lsn`, newest first, with their numbers.
    #[inline]
    pub(super) fn levels(&self, lsn: Lsn) -> impl Iterator<Item = (usize, Level<'_>)> {
        let later = self.unflushed.iter().take_while(|layer| match layer {
            Layer::Memory(memtable) => memtable.base >= lsn || memtable.is_empty(),
            Layer::Spilled { commit, .. } => *commit > lsn,
        });
        (later.count()..self.unflushed.len() + self.runs.len()).map(|at| (at, self.level(at)))
    }

    #[inline]
    pub(super) fn level(&self, number: usize) -> Level<'_> {
        match self.unflushed.get(number) {
            Some(Layer::Memory(memtable)) => Level::Memory(memtable),
            Some(Layer::Spilled { run, .. }) => Level::Disk(run),
            None => Level::Disk(&self.runs[number - self.unflushed.len()]),
        }
    }
}
