//! The chunks of a write set that have left memory.
//!
//! Each is written in two forms: as it is, to the file that will join the log, and as a sorted run,
//! which will join the tree. That happens on other threads while the next chunk fills; until they
//! have been joined, the chunk is still read from memory.

use std::ops::Range;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::thread::JoinHandle;

use super::chunk::Chunk;
use crate::env::Caching;
use crate::error::Result;
use crate::log::{LogFiles, Operation, StagedFile};
use crate::lsm::{
    Direction, KeyRange, MemtableWriter, Probe, Run, SegmentFiles, Source, Tombstones, merge_runs,
};
use crate::options::Options;

/// So many runs of one size are merged, which keeps the cost of a look-up logarithmic.
const FAN_IN: usize = 8;
/// A sweep in key order never looks back. After so many chunks its rows are no longer cached, as
/// they would only push out others.
const CACHED_CHUNKS: usize = 18;

/// When and where write sets spill.
#[derive(Clone, Debug)]
pub(crate) struct Spill {
    pub(crate) files: Arc<SegmentFiles>,
    /// `None` if the operations are not for the log.
    log: Option<Arc<LogFiles>>,
    max_bytes: usize,
    max_operations: usize,
}

impl Spill {
    pub(crate) fn new(files: SegmentFiles, log: Arc<LogFiles>, options: &Options) -> Self {
        let (max_bytes, max_operations) = MemtableWriter::commit_limits(options.memtable_bytes());
        let (files, log) = (Arc::new(files), Some(log));
        Self { files, log, max_bytes, max_operations }
    }

    /// For operations that the log has already. They cannot be rolled back.
    pub(crate) fn for_replay(&self) -> Self {
        Self { log: None, ..self.clone() }
    }

    #[inline]
    pub(super) fn is_due(&self, chunk: &Chunk) -> bool {
        chunk.fragments.bytes().len() >= self.max_bytes || chunk.len() >= self.max_operations
    }
}

/// Oldest first, each with the numbers of the chunks that it holds.
#[derive(Clone, Debug, Default)]
struct Runs(Vec<(Range<usize>, Arc<Run>)>);

impl Runs {
    fn chunks(&self) -> usize {
        self.0.last().map_or(0, |(chunks, _)| chunks.end)
    }

    fn with(mut self, chunk: &Chunk, spill: &Spill) -> Result<Self> {
        let (number, files, len) = (self.chunks(), &*spill.files, chunk.len());
        let write = |caching, part| Run::write(files, caching, chunk.entries(part).map(Ok));
        let run = if !chunk.ascends() {
            Run::write(files, Caching::Keep, chunk.sorted()?)?
        } else if number >= CACHED_CHUNKS {
            write(Caching::Bypass, 0..len)?
        } else {
            let (low, high) = files
                .both(|| write(Caching::Keep, 0..len / 2), || write(Caching::Keep, len / 2..len))?;
            Run::new([low.segments, high.segments].concat())
        };
        self.0.push((number..number + 1, Arc::new(run)));
        while let Some(tier @ [(oldest, _), .., (newest, _)]) = self.0.last_chunk::<FAN_IN>()
            && oldest.len() == newest.len()
        {
            let inputs: Vec<_> = tier.iter().rev().map(|(_, run)| Arc::clone(run)).collect();
            let run = merge_runs(files, &inputs, Tombstones::Keep, |_| true)?;
            let merged = (oldest.start..newest.end, Arc::new(run));
            self.0.truncate(self.0.len() - FAN_IN);
            self.0.push(merged);
        }
        Ok(self)
    }
}

#[derive(Debug, Default)]
pub(super) struct Spilled {
    staged: Option<Arc<StagedFile>>,
    /// Where each chunk is in `staged`, and how many row operations come before it.
    extents: Vec<(Range<u64>, u32)>,
    runs: Runs,
    /// The newest chunk, if it is not yet in `runs`.
    leaving: Option<Arc<Chunk>>,
    /// What writes `leaving`. Without one, there are no threads or it failed, and `settle` does.
    writer: Option<JoinHandle<Result<Runs>>>,
}

impl Spilled {
    #[inline]
    pub(super) fn chunks(&self) -> usize {
        self.extents.len()
    }

    /// Their size in the log.
    pub(super) fn log_bytes(&self) -> u64 {
        self.extents.last().map_or(0, |(addresses, _)| addresses.end)
    }

    /// How many row operations come before one chunk.
    pub(super) fn first_ordinal(&self, number: usize) -> u32 {
        self.extents[number].1
    }

    /// The runs, newest first.
    pub(super) fn runs(&self) -> impl Iterator<Item = &Arc<Run>> {
        self.runs.0.iter().rev().map(|(_, run)| run)
    }

    #[inline]
    pub(super) fn get(&self, probe: &Probe<'_>) -> Result<Option<&[u8]>> {
        if let Some(value) = self.leaving.as_ref().and_then(|chunk| chunk.get(probe)) {
            return Ok(Some(value));
        }
        for run in self.runs() {
            if let Some(value) = run.get(probe)? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    /// Adds sources for a merge, newest first.
    pub(super) fn scan<'a>(
        &'a self,
        range: &KeyRange,
        direction: Direction,
        sources: &mut Vec<Source<'a>>,
    ) -> Result<()> {
        self.leaving.iter().for_each(|chunk| chunk.scan(range, direction, sources));
        self.runs().try_for_each(|run| run.scan(range, direction, sources))
    }

    /// Gives the operations of one chunk, in order.
    pub(super) fn visit(
        &self,
        number: usize,
        visit: impl FnMut(Operation<'_>) -> Result<()>,
    ) -> Result<()> {
        match &self.leaving {
            Some(chunk) if number + 1 == self.chunks() => {
                chunk.fragments.operations().try_for_each(visit)
            }
            _ => {
                let staged = self.staged.as_ref().expect("replay reads no operation twice");
                staged.visit(self.extents[number].0.clone(), visit)
            }
        }
    }

    /// Takes `chunk`'s operations, and leaves it empty. After an error nothing is lost.
    #[cold]
    pub(super) fn add(&mut self, chunk: &mut Chunk, spill: &Spill) -> Result<()> {
        let mut next = self.settle(spill)?.unwrap_or_default();
        if let (None, Some(log)) = (&self.staged, &spill.log) {
            self.staged = Some(Arc::new(StagedFile::create(log, spill.files.new_id().0)?));
        }
        next.clear();
        let addresses = self.log_bytes()..self.log_bytes() + chunk.fragments.log_bytes();
        self.extents.push((addresses, chunk.fragments.first_ordinal()));
        let leaving = Arc::clone(self.leaving.insert(Arc::new(std::mem::replace(chunk, next))));
        self.writer = spill.files.spawn(self.job(leaving, spill))?;
        Ok(())
    }

    /// Returns once every chunk is in its files, with the memory of the last if that is now free.
    pub(super) fn settle(&mut self, spill: &Spill) -> Result<Option<Chunk>> {
        let Some(leaving) = &self.leaving else { return Ok(None) };
        self.runs = match self.writer.take() {
            Some(writer) => writer.join().unwrap_or_else(|panic| resume_unwind(panic))?,
            None => self.job(Arc::clone(leaving), spill)()?,
        };
        Ok(self.leaving.take().and_then(Arc::into_inner))
    }

    /// Keeps the first `count` chunks.
    pub(super) fn truncate(&mut self, count: usize, spill: &Spill) -> Result<()> {
        self.abandon_writer();
        self.leaving = None;
        self.extents.truncate(count);
        // A merged run may hold chunks from both sides, and then those that stay are sorted again.
        self.runs.0.retain(|(chunks, _)| chunks.end <= count);
        let mut chunk = Chunk::default();
        for number in self.runs.chunks()..count {
            chunk.clear();
            self.visit(number, |operation| {
                chunk.push(&operation, Probe::hash(operation.key), 0);
                Ok(())
            })?;
            self.runs = std::mem::take(&mut self.runs).with(&chunk, spill)?;
        }
        Ok(())
    }

    /// Before the commit: settles, and leaves as few runs as can be had without writing any.
    pub(super) fn finish(&mut self, spill: &Spill) -> Result<()> {
        self.settle(spill)?;
        self.runs.0.dedup_by(|(newer_chunks, newer), (chunks, run)| {
            run.beside(newer)
                .map(|both| (chunks.end, *run) = (newer_chunks.end, Arc::new(both)))
                .is_some()
        });
        self.staged.iter().try_for_each(|staged| staged.end_at(self.log_bytes()))
    }

    /// The file for the log, once finished.
    pub(super) fn staged(&self) -> Option<Arc<StagedFile>> {
        self.staged.clone()
    }

    /// The writing of `chunk`, which is the newest. It can be tried again.
    fn job(&self, chunk: Arc<Chunk>, spill: &Spill) -> impl FnOnce() -> Result<Runs> + use<> {
        let (staged, runs, spill) = (self.staged.clone(), self.runs.clone(), spill.clone());
        let address = self.log_bytes() - chunk.fragments.log_bytes();
        move || {
            let stage = || staged.iter().try_for_each(|file| file.write(&chunk.fragments, address));
            spill.files.both(stage, || runs.with(&chunk, &spill)).map(|((), runs)| runs)
        }
    }

    fn abandon_writer(&mut self) {
        let _its_files_go_with_it = self.writer.take().map(JoinHandle::join);
    }
}

impl Drop for Spilled {
    fn drop(&mut self) {
        self.abandon_writer();
    }
}
