//! Where new segments go, how large they get, and how many threads write them.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{self, JoinHandle};

use super::segment::SegmentId;
use crate::env::Directory;
use crate::error::{Error, Result};
use crate::options::{Background, Options};

/// A segment ends with the entry that takes it to this size.
const FULL_BYTES: u64 = 32 << 20;
/// Each file costs every opening some time, so smaller ones are merged.
const LARGE_BYTES: u64 = FULL_BYTES / 16;
/// A writer holds about 20 bytes for each entry, so a segment has at most one for so many bytes of a memtable.
const MEMTABLE_BYTES_PER_ENTRY: usize = 64;

/// How much a segment or a run holds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    pub(super) bytes: u64,
    pub(super) entries: usize,
}

impl Size {
    /// The mean of `count` parts.
    pub(super) fn shared_by(self, count: usize) -> Self {
        let count = count.max(1);
        Self { bytes: self.bytes / count as u64, entries: self.entries / count }
    }
}

#[derive(Debug)]
pub(crate) struct SegmentFiles {
    pub(crate) directory: Directory,
    max_entries: usize,
    background: Background,
    next_id: AtomicU64,
}

impl SegmentFiles {
    pub(crate) fn new(directory: Directory, options: &Options, epoch: u64) -> Self {
        Self {
            directory,
            max_entries: options.memtable_bytes() / MEMTABLE_BYTES_PER_ENTRY,
            background: options.background,
            next_id: AtomicU64::new(epoch),
        }
    }

    pub(crate) fn new_id(&self) -> SegmentId {
        SegmentId(self.next_id.fetch_add(1, Ordering::Relaxed))
    }

    #[inline]
    pub(super) fn is_full(&self, size: Size) -> bool {
        size.bytes >= FULL_BYTES || size.entries >= self.max_entries
    }

    /// Whether so much deserves a file of its own.
    #[inline]
    pub(super) fn is_large(&self, size: Size) -> bool {
        size.bytes >= LARGE_BYTES || size.entries >= self.max_entries / 4
    }

    /// Starts `work` on a thread; `None` if the store has no threads.
    pub(crate) fn spawn<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<Option<JoinHandle<T>>> {
        let thread = (self.background == Background::Threads).then(|| helper().spawn(work));
        thread.transpose().map_err(self.no_thread())
    }

    /// Does two things, side by side if there are threads. Most of a file's cost is that of fresh
    /// pages for the cache, which two threads get twice as fast.
    pub(crate) fn both<A: Send, B>(
        &self,
        first: impl FnOnce() -> Result<A> + Send,
        second: impl FnOnce() -> Result<B>,
    ) -> Result<(A, B)> {
        if self.background == Background::Inline {
            return Ok((first()?, second()?));
        }
        thread::scope(|scope| {
            let first = helper().spawn_scoped(scope, first).map_err(self.no_thread())?;
            let second = second();
            Ok((first.join().unwrap_or_else(|panic| resume_unwind(panic))?, second?))
        })
    }

    fn no_thread(&self) -> impl FnOnce(std::io::Error) -> Error {
        Error::io("start a thread for", self.directory.path())
    }
}

fn helper() -> thread::Builder {
    thread::Builder::new().name("rowtide-write".to_owned())
}
