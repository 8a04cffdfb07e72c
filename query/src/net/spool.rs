//! Where the runs of a shuffle are kept: in memory while the budget lasts, and then in a scratch
//! file, which has no name and so cannot outlive the query.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::MmapMut;
use rowtide_capture::block::Scratch;
use rowtide_engine::env::{File, FileSystem, Mapping, OpenMode};

/// Up to here runs stay in their recycled buffers. Beyond it they would touch fresh small pages,
/// whose faults took a quarter of a large query's time, so they are copied to huge ones.
const RECYCLED_BYTES: usize = 12 << 20;
const CHUNK_BYTES: usize = 16 << 20;
const FILE_NAME: &str = "net-changes";

/// The bytes that all the spools of this process hold in memory, so that queries that run at the
/// same time share their budget.
static HELD_BYTES: AtomicUsize = AtomicUsize::new(0);

/// A share of [`HELD_BYTES`].
#[derive(Default)]
struct Held(usize);

impl Held {
    fn grow(&mut self, bytes: usize, limit: usize) -> bool {
        let add = |held: usize| Some(held + bytes).filter(|&sum| bytes == 0 || sum <= limit);
        let fits = HELD_BYTES.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).is_ok();
        self.0 += if fits { bytes } else { 0 };
        fits
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        HELD_BYTES.fetch_sub(self.0, Ordering::Relaxed);
    }
}

/// Where one run starts.
pub(super) enum Place {
    Own(Scratch<u8>),
    Chunk { chunk: usize, start: usize },
    File { start: usize },
}

/// Runs that can be read.
#[derive(Default)]
pub(super) struct Spool {
    chunks: Vec<MmapMut>,
    file: Option<Mapping>,
    held: Held,
}

impl Spool {
    /// The bytes from the start of a run on.
    #[inline]
    pub(super) fn bytes<'a>(&'a self, place: &'a Place) -> &'a [u8] {
        match *place {
            Place::Own(ref bytes) => bytes,
            Place::Chunk { chunk, start } => &self.chunks[chunk][start..],
            Place::File { start } => &self.file.as_deref().unwrap_or_default()[start..],
        }
    }
}

/// Runs that are being added.
pub(super) struct SpoolWriter {
    spool: Spool,
    limit_bytes: usize,
    /// What is used of the last chunk.
    chunk_bytes: usize,
    scratch: Arc<dyn FileSystem>,
    file: Option<Box<dyn File>>,
    file_bytes: usize,
}

impl SpoolWriter {
    /// Spills to a scratch file of `files` what would take all spools past `limit_bytes`.
    pub(super) fn new(files: &dyn FileSystem, limit_bytes: usize) -> Self {
        let (spool, scratch) = (Spool::default(), files.scratch());
        Self { spool, limit_bytes, chunk_bytes: CHUNK_BYTES, scratch, file: None, file_bytes: 0 }
    }

    pub(super) fn put(&mut self, bytes: Scratch<u8>) -> io::Result<Place> {
        if !self.spool.held.grow(bytes.len(), self.limit_bytes) {
            self.spill(&bytes)
        } else if self.spool.held.0 <= RECYCLED_BYTES || bytes.len() > CHUNK_BYTES / 4 {
            Ok(Place::Own(bytes))
        } else {
            Ok(self.copy(&bytes).unwrap_or(Place::Own(bytes)))
        }
    }

    /// `None` if the system has no chunk to give.
    fn copy(&mut self, bytes: &[u8]) -> Option<Place> {
        if self.chunk_bytes + bytes.len() > CHUNK_BYTES {
            let chunk = MmapMut::map_anon(CHUNK_BYTES).ok()?;
            #[cfg(target_os = "linux")]
            let _only_a_hint = chunk.advise(memmap2::Advice::HugePage);
            self.spool.chunks.push(chunk);
            self.chunk_bytes = 0;
        }
        let (chunk, start) = (self.spool.chunks.len().checked_sub(1)?, self.chunk_bytes);
        self.chunk_bytes += bytes.len();
        self.spool.chunks[chunk][start..self.chunk_bytes].copy_from_slice(bytes);
        Some(Place::Chunk { chunk, start })
    }

    fn spill(&mut self, bytes: &[u8]) -> io::Result<Place> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(self.scratch.open(Path::new(FILE_NAME), OpenMode::Create)?),
        };
        let start = self.file_bytes;
        file.write_at(bytes, start as u64)?;
        self.file_bytes += bytes.len();
        Ok(Place::File { start })
    }

    pub(super) fn finish(mut self) -> io::Result<Spool> {
        if self.file.is_some() {
            self.spool.file = Some(self.scratch.open(Path::new(FILE_NAME), OpenMode::Read)?.map()?);
        }
        Ok(self.spool)
    }
}

#[cfg(test)]
mod tests {
    use rowtide_engine::env::OsFileSystem;

    use super::*;

    #[test]
    fn runs_fill_buffers_then_chunks_and_then_a_file() {
        let run = |number: u8| {
            let mut bytes = Scratch::new((3 << 20) + usize::from(number));
            bytes.fill(number);
            bytes
        };
        let mut writer = SpoolWriter::new(&OsFileSystem, 34 << 20);
        let places = Vec::from_iter((0..14).map(|number| writer.put(run(number)).unwrap()));
        let spool = writer.finish().unwrap();
        let kind = |place: &Place| match place {
            Place::Own(_) => 'o',
            Place::Chunk { .. } => 'c',
            Place::File { .. } => 'f',
        };
        assert_eq!(String::from_iter(places.iter().map(kind)), "oooccccccccfff");
        for (place, number) in places.iter().zip(0..) {
            assert!(spool.bytes(place).starts_with(&run(number)));
        }
        drop(spool);
        assert_eq!(HELD_BYTES.load(Ordering::Relaxed), 0);
    }
}
