//! What the queries of one store hold in memory, counted together.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::env::{FileSystem, ScratchFile};
use crate::options::Options;

/// A holder has this fraction of the limit without asking, so that it makes progress whatever the
/// others hold. It asks for more in steps of the same size.
const STEPS: usize = 128;
const MIN_STEP_BYTES: usize = 4 << 10;

#[derive(Debug)]
pub(crate) struct QueryMemory {
    limit_bytes: usize,
    step_bytes: usize,
    held_bytes: AtomicUsize,
    files: Arc<dyn FileSystem>,
}

impl QueryMemory {
    /// The limit is two thirds of the queries' share. The rest is for the batches under way.
    pub(crate) fn new(options: &Options) -> Self {
        let limit_bytes = options.memory_budget_bytes / 4;
        Self {
            limit_bytes,
            step_bytes: (limit_bytes / STEPS).max(MIN_STEP_BYTES),
            held_bytes: AtomicUsize::new(0),
            files: Arc::clone(&options.file_system),
        }
    }
}

/// One holder's part of the memory for queries, given back when it is dropped. A holder who is
/// refused moves what it has to a scratch file. The default belongs to no store, and refuses nothing.
#[derive(Debug, Default)]
pub struct Reservation {
    memory: Option<Arc<QueryMemory>>,
    counted_bytes: usize,
}

impl Reservation {
    pub(crate) fn new(memory: Arc<QueryMemory>) -> Self {
        Self { memory: Some(memory), counted_bytes: 0 }
    }

    /// An empty reservation in the same store.
    #[must_use]
    pub fn another(&self) -> Self {
        Self { memory: self.memory.clone(), counted_bytes: 0 }
    }

    /// Whether the holder may have so many bytes in all. If so, they are counted.
    #[inline]
    pub fn fits(&mut self, bytes: usize) -> bool {
        let Some(memory) = &self.memory else { return true };
        if bytes <= self.counted_bytes + memory.step_bytes {
            return true;
        }
        let more = bytes - self.counted_bytes;
        let add = |held: usize| held.checked_add(more).filter(|&sum| sum <= memory.limit_bytes);
        // Relaxed: the count guards no other memory.
        let fits =
            memory.held_bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).is_ok();
        self.counted_bytes += if fits { more } else { 0 };
        fits
    }

    /// Gives back all that it has.
    pub fn release(&mut self) {
        if let Some(memory) = self.memory.as_ref().filter(|_| self.counted_bytes > 0) {
            memory.held_bytes.fetch_sub(std::mem::take(&mut self.counted_bytes), Ordering::Relaxed);
        }
    }

    /// A file for what does not fit.
    pub fn scratch_file(&self) -> io::Result<ScratchFile> {
        ScratchFile::create(&*self.memory.as_ref().ok_or(io::ErrorKind::Unsupported)?.files)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.release();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holders_share_the_limit_and_each_keeps_a_step() {
        let options = Options { memory_budget_bytes: 4 << 20, ..Options::in_memory() };
        let mut first = Reservation::new(Arc::new(QueryMemory::new(&options)));
        let mut second = first.another();
        assert!(first.fits(1 << 20) && !first.fits(2 << 20));
        assert!(second.fits(8 << 10) && !second.fits(9 << 10));
        drop(first);
        assert!(second.fits(1 << 20));
    }
}
