//! Transfers that pass the operating system's cache by.
//!
//! Caching a byte costs a fresh page, which is many times dearer than sending it to the disk. So
//! bytes that will be read once, or not soon, go by direct I/O. That needs whole, aligned blocks of
//! the file and of memory: odd ends take the usual way, and the rest goes through one buffer.

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};

use memmap2::MmapMut;

const BLOCK_BYTES: usize = 4096;
const BUFFER_BYTES: usize = 2 << 20;
/// A smaller transfer would wait longer for the disk than its pages cost.
pub(super) const MIN_BYTES: usize = 128 << 10;

/// The aligned memory of one open file. Holding it is the right to change that file's mode.
#[derive(Debug)]
pub(super) struct Uncached(MmapMut);

impl Uncached {
    /// `None` if the file's system has no direct I/O in blocks of this size.
    pub(super) fn new(file: &File) -> Option<Self> {
        let block_bytes = file.metadata().ok()?.blksize();
        (block_bytes <= BLOCK_BYTES as u64).then_some(())?;
        directly(file, || MmapMut::map_anon(BUFFER_BYTES)).ok().map(Self)
    }

    pub(super) fn write_at(&mut self, file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
        let (head, rest) = bytes.split_at(offset.wrapping_neg() as usize % BLOCK_BYTES);
        let (blocks, tail) = rest.split_at(rest.len() - rest.len() % BLOCK_BYTES);
        file.write_all_at(head, offset)?;
        let mut offset = offset + head.len() as u64;
        for part in blocks.chunks(BUFFER_BYTES) {
            let aligned = &mut self.0[..part.len()];
            aligned.copy_from_slice(part);
            directly(file, || file.write_all_at(aligned, offset))?;
            offset += part.len() as u64;
        }
        file.write_all_at(tail, offset)
    }

    /// Reads some bytes, and returns how many; none only at the file's end.
    pub(super) fn read_at(
        &mut self,
        file: &File,
        out: &mut [u8],
        offset: u64,
    ) -> io::Result<usize> {
        let skipped = offset as usize % BLOCK_BYTES;
        let len = (skipped + out.len()).next_multiple_of(BLOCK_BYTES).min(BUFFER_BYTES);
        let read = directly(file, || file.read_at(&mut self.0[..len], offset - skipped as u64))?;
        io::Read::read(&mut self.0.get(skipped..read).unwrap_or_default(), out)
    }
}

#[cfg(not(target_os = "linux"))]
fn directly<T>(_: &File, _: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(target_os = "linux")]
fn directly<T>(file: &File, transfer: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    use rustix::fs::{OFlags, fcntl_setfl};

    fcntl_setfl(file, OFlags::DIRECT)?;
    let outcome = transfer();
    fcntl_setfl(file, OFlags::empty())?;
    outcome
}
