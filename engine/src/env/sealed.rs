//! Immutable files, read through a mapping and checksummed by page.
//!
//! ```text
//! header | contents | footer | a checksum for each 4 KiB of those | trailer
//! ```
//!
//! A page is checked the first time that it is read, so opening takes constant time, and a warm
//! point read pays one bit test for its safety.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Directory, FileKind, Mapping, NamedFile, OpenMode, checksum};
use crate::bytes::Fields;
use crate::error::{Error, Result};

const PAGE_BYTES: usize = 4096;
/// The footer's start and end, and their checksum.
const TRAILER_BYTES: usize = 24;
/// Writes this large let the kernel cache and map the file in huge pages.
const WRITE_BYTES: usize = 2 << 20;

fn page_checksum(page: &[u8], file_id: u64, number: usize) -> u64 {
    checksum(page, file_id ^ (number as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15))
}

/// Whether a new file is worth its place in the operating system's cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Caching {
    Keep,
    Bypass,
}

/// Writes a [`SealedFile`]. Dropped unfinished, it removes the file.
#[derive(Debug)]
pub struct SealedWriter {
    directory: Directory,
    /// `None` once finished.
    unfinished: Option<String>,
    file: NamedFile,
    id: u64,
    written: u64,
    buffer: Vec<u8>,
    checksums: Vec<u8>,
}

impl SealedWriter {
    /// Starts the file `name`. Its checksums hold only for a reader who gives the same `id`.
    pub fn create(directory: &Directory, name: &str, kind: FileKind, id: u64) -> Result<Self> {
        let mut buffer = Vec::with_capacity(WRITE_BYTES);
        buffer.extend(kind.header());
        Ok(Self {
            file: directory.open(name, OpenMode::Create)?,
            directory: directory.clone(),
            unfinished: Some(name.to_owned()),
            id,
            written: 0,
            buffer,
            checksums: Vec::new(),
        })
    }

    pub(crate) fn with_caching(mut self, caching: Caching) -> Self {
        if caching == Caching::Bypass {
            self.file.bypass_cache();
        }
        self
    }

    /// The offset that the next byte gets. The first is 16.
    #[inline]
    pub fn position(&self) -> u64 {
        self.written + self.buffer.len() as u64
    }

    /// Adds to the contents.
    #[inline]
    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        if self.buffer.len() + bytes.len() >= WRITE_BYTES {
            return self.append_and_write(bytes);
        }
        self.buffer.extend_from_slice(bytes);
        Ok(())
    }

    #[inline(never)]
    fn append_and_write(&mut self, mut bytes: &[u8]) -> Result<()> {
        while let Some(part) = bytes.split_off(..WRITE_BYTES - self.buffer.len()) {
            self.buffer.extend_from_slice(part);
            self.checksum_buffer();
            self.write_buffer()?;
        }
        self.buffer.extend_from_slice(bytes);
        Ok(())
    }

    /// Ends the file, syncs it and returns its length. The caller syncs the directory.
    pub fn finish(mut self, footer: &[u8]) -> Result<u64> {
        self.write_end(footer)?;
        self.file.sync()?;
        self.unfinished = None;
        Ok(self.written)
    }

    /// Like [`finish`](Self::finish), for a file that need not survive a crash, or not yet.
    pub fn finish_unsynced(mut self, footer: &[u8]) -> Result<u64> {
        self.write_end(footer)?;
        self.unfinished = None;
        Ok(self.written)
    }

    fn write_end(&mut self, footer: &[u8]) -> Result<()> {
        let footer_start = self.position();
        self.append(footer)?;
        let bounds = [footer_start.to_le_bytes(), self.position().to_le_bytes()].concat();
        self.checksum_buffer();
        self.buffer.append(&mut self.checksums);
        self.buffer.extend_from_slice(&bounds);
        self.buffer.extend_from_slice(&checksum(&bounds, self.id).to_le_bytes());
        self.write_buffer()
    }

    fn checksum_buffer(&mut self) {
        for page in self.buffer.chunks(PAGE_BYTES) {
            let sum = page_checksum(page, self.id, self.checksums.len() / 8);
            self.checksums.extend_from_slice(&sum.to_le_bytes());
        }
    }

    fn write_buffer(&mut self) -> Result<()> {
        self.file.write_at(&self.buffer, self.written)?;
        self.written = self.position();
        self.buffer.clear();
        Ok(())
    }
}

impl Drop for SealedWriter {
    fn drop(&mut self) {
        if let Some(name) = &self.unfinished {
            self.directory.discard(name);
        }
    }
}

/// An immutable file, of which no byte is handed out unchecked. It holds no file descriptor.
#[derive(Debug)]
pub struct SealedFile {
    mapping: Mapping,
    path: PathBuf,
    kind: FileKind,
    id: u64,
    /// Its end is also the end of the checksummed bytes.
    footer: Range<usize>,
    /// A bit for each page whose checksum has been seen to match.
    checked: Box<[AtomicU64]>,
}

#[allow(clippy::len_without_is_empty, reason = "a sealed file always has its header")]
impl SealedFile {
    /// Maps the file `name`, and checks its kind, length and footer.
    pub fn open(directory: &Directory, name: &str, kind: FileKind, id: u64) -> Result<Self> {
        let file = Self::map(directory, name, kind, id, |mapping| footer_range(mapping, id))?;
        kind.check_header(&file.mapping, &file.path)?;
        file.read(file.footer.clone())?;
        Ok(file)
    }

    /// Maps a file that has no footer, and whose contents end at `end`. Only its length is checked
    /// until it is read, as touching a page takes longer than all else.
    pub(crate) fn open_unread(
        directory: &Directory,
        name: &str,
        kind: FileKind,
        id: u64,
        end: usize,
    ) -> Result<Self> {
        let footer = |file: &[u8]| has_length_for(file, end).then_some(end..end);
        Self::map(directory, name, kind, id, footer)
    }

    fn map(
        directory: &Directory,
        name: &str,
        kind: FileKind,
        id: u64,
        find_footer: impl FnOnce(&[u8]) -> Option<Range<usize>>,
    ) -> Result<Self> {
        let file = directory.open(name, OpenMode::Read)?;
        let (mapping, path) = (file.map()?, file.path().to_owned());
        let Some(footer) = find_footer(&mapping) else {
            kind.check_header(&mapping, &path)?;
            return Err(not_as_written(&path));
        };
        let checked =
            (0..footer.end.div_ceil(PAGE_BYTES * 64)).map(|_| AtomicU64::new(0)).collect();
        Ok(Self { mapping, path, kind, id, footer, checked })
    }

    /// Where it was opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The whole file's length in bytes.
    pub fn len(&self) -> u64 {
        self.mapping.len() as u64
    }

    /// What the writer finished with.
    pub fn footer(&self) -> &[u8] {
        &self.mapping[self.footer.clone()]
    }

    /// The bytes at these offsets.
    #[inline(always)]
    pub fn read(&self, range: Range<usize>) -> Result<&[u8]> {
        let page = range.start / PAGE_BYTES;
        match self.unchecked().get(range.clone()) {
            Some(bytes) if range.end <= (page + 1) * PAGE_BYTES && self.is_checked(page) => {
                Ok(bytes)
            }
            _ => self.check_and_read(range),
        }
    }

    #[inline(never)]
    fn check_and_read(&self, range: Range<usize>) -> Result<&[u8]> {
        let Some(bytes) = self.unchecked().get(range.clone()) else {
            return Err(Error::corrupt(&self.path, "it refers to bytes beyond its end"));
        };
        let pages = range.start / PAGE_BYTES..range.end.div_ceil(PAGE_BYTES);
        pages.filter(|&page| !self.is_checked(page)).try_for_each(|page| self.check_page(page))?;
        Ok(bytes)
    }

    #[inline(always)]
    fn is_checked(&self, page: usize) -> bool {
        // Relaxed: the bit guards no write, as the page never changes.
        let bits = self.checked.get(page / 64).map_or(0, |bits| bits.load(Ordering::Relaxed));
        bits & (1 << (page % 64)) != 0
    }

    /// Checks every page afresh. One that fails can no longer be read, even if it once passed.
    pub fn verify(&self) -> Result<()> {
        let pages = 0..self.footer.end.div_ceil(PAGE_BYTES);
        pages.map(|page| self.check_page(page)).fold(Ok(()), Result::and)?;
        let is_whole = footer_range(&self.mapping, self.id).as_ref() == Some(&self.footer);
        is_whole.then_some(()).ok_or_else(|| not_as_written(&self.path))
    }

    /// Verifies the file and writes a synced copy, even if it has been removed since it was opened.
    pub fn copy_to(&self, directory: &Directory, name: &str) -> Result<()> {
        self.verify()?;
        let copy = directory.open(name, OpenMode::Create)?;
        copy.write_at(&self.mapping, 0)?;
        copy.sync()
    }

    /// The checksummed bytes, unchecked: good only for guesses, such as what to prefetch.
    #[inline]
    pub(crate) fn unchecked(&self) -> &[u8] {
        &self.mapping[..self.footer.end]
    }

    fn check_page(&self, page: usize) -> Result<()> {
        let (bits, bit) = (&self.checked[page / 64], 1 << (page % 64));
        // The header says how every page is to be read.
        (self.kind.check_header(&self.mapping, &self.path))
            .and_then(|()| self.compare_checksum(page))
            .inspect(|()| _ = bits.fetch_or(bit, Ordering::Relaxed))
            .inspect_err(|_| _ = bits.fetch_and(!bit, Ordering::Relaxed))
    }

    fn compare_checksum(&self, page: usize) -> Result<()> {
        let (contents, checksums) = self.mapping.split_at(self.footer.end);
        let start = page * PAGE_BYTES;
        let actual =
            page_checksum(&contents[start..contents.len().min(start + PAGE_BYTES)], self.id, page);
        if Fields(&checksums[page * 8..]).u64() == Some(actual) {
            return Ok(());
        }
        Err(Error::corrupt(&self.path, format_args!("the page at byte {start} fails its checksum")))
    }
}

/// Reads the trailer, if it is intact and agrees with the file's length.
fn footer_range(file: &[u8], id: u64) -> Option<Range<usize>> {
    let (_, trailer) = file.split_last_chunk::<TRAILER_BYTES>()?;
    let mut fields = Fields(trailer);
    let footer = usize::try_from(fields.u64()?).ok()?..usize::try_from(fields.u64()?).ok()?;
    let intact = fields.u64()? == checksum(&trailer[..16], id)
        && footer.start <= footer.end
        && has_length_for(file, footer.end);
    intact.then_some(footer)
}

/// Whether `file` has just the checksums and the trailer after `end`.
fn has_length_for(file: &[u8], end: usize) -> bool {
    file.len().checked_sub(end) == Some(end.div_ceil(PAGE_BYTES) * 8 + TRAILER_BYTES)
}

fn not_as_written(path: &Path) -> Error {
    Error::corrupt(path, "it has been cut short, or is not the file that was written")
}
