//! Where the runs of a shuffle are kept: in memory while the budget lasts, and then in a scratch
//! file, which has no name and so cannot outlive the query.

use std::io;

use memmap2::MmapMut;
use rowtide_capture::block::Scratch;
use rowtide_engine::Reservation;
use rowtide_engine::env::{Mapping, ScratchFile};

/// Up to here runs stay in their recycled buffers. Beyond it they would touch fresh small pages,
/// whose faults took a quarter of a large query's time, so they are copied to huge ones.
const RECYCLED_BYTES: usize = 12 << 20;
const CHUNK_BYTES: usize = 16 << 20;

/// Where one run starts.
pub(super) enum Place {
    Own(Scratch<u8>),
    Chunk { chunk: usize, start: usize },
    File { start: usize },
}

/// Runs that can be read.
pub(super) struct Spool {
    chunks: Vec<MmapMut>,
    file: Option<Mapping>,
    memory: Reservation,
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
    held_bytes: usize,
    /// What is used of the last chunk.
    chunk_bytes: usize,
    file: Option<ScratchFile>,
    file_bytes: usize,
}

impl SpoolWriter {
    pub(super) fn new(memory: Reservation) -> Self {
        let spool = Spool { chunks: Vec::new(), file: None, memory };
        Self { spool, held_bytes: 0, chunk_bytes: CHUNK_BYTES, file: None, file_bytes: 0 }
    }

    pub(super) fn put(&mut self, bytes: Scratch<u8>) -> io::Result<Place> {
        if !self.spool.memory.fits(self.held_bytes + bytes.len()) {
            return self.spill(&bytes);
        }
        self.held_bytes += bytes.len();
        if self.held_bytes <= RECYCLED_BYTES || bytes.len() > CHUNK_BYTES / 4 {
            return Ok(Place::Own(bytes));
        }
        Ok(self.copy(&bytes).unwrap_or(Place::Own(bytes)))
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
            none => none.insert(self.spool.memory.scratch_file()?),
        };
        let start = self.file_bytes;
        file.append(bytes)?;
        self.file_bytes += bytes.len();
        Ok(Place::File { start })
    }

    pub(super) fn finish(mut self) -> io::Result<Spool> {
        self.spool.file = self.file.map(ScratchFile::into_mapping).transpose()?;
        Ok(self.spool)
    }
}

#[cfg(test)]
mod tests {
    use rowtide_engine::{Engine, Options};

    use super::*;

    #[test]
    fn runs_fill_buffers_then_chunks_and_then_a_file() {
        let run = |number: u8| {
            let mut bytes = Scratch::new((3 << 20) + usize::from(number));
            bytes.fill(number);
            bytes
        };
        let options = Options { memory_budget_bytes: 4 * (34 << 20), ..Options::in_memory() };
        let engine = Engine::open("store", options).unwrap();
        let mut writer = SpoolWriter::new(engine.reserve_memory());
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
        assert!(!engine.reserve_memory().fits(34 << 20));
        drop(spool);
        assert!(engine.reserve_memory().fits(34 << 20));
    }
}
