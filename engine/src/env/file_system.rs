//! The file traits. Every byte that a store reads or writes passes through them, so a test can
//! fail any call or cut the power. The syncs track their callers, so it can also leave out any one.

use std::fmt::Debug;
use std::io;
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use super::MemoryFileSystem;

/// What opening a file allows, and does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpenMode {
    /// Read a file that exists.
    Read,
    /// Read and write, creating the file if it is missing.
    Write,
    /// Read and write, starting from an empty file.
    Create,
}

/// An advisory lock, held until the [`File`] that took it is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lock {
    /// Excludes only an exclusive lock.
    Shared,
    /// Excludes every other lock, in this process too.
    Exclusive,
}

/// A tree of files. A change to a directory is durable only after [`sync_dir`](Self::sync_dir).
pub trait FileSystem: Debug + Send + Sync {
    /// Opens a file.
    fn open(&self, path: &Path, mode: OpenMode) -> io::Result<Box<dyn File>>;
    /// Makes one directory; fails with `AlreadyExists`, or `NotFound` if its parent is missing.
    fn create_dir(&self, path: &Path) -> io::Result<()>;
    /// The names in a directory, in any order.
    fn list(&self, path: &Path) -> io::Result<Vec<String>>;
    /// Renames a file atomically, replacing whatever had the new name.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
    /// Removes a file. Whoever has it open or mapped keeps its contents.
    fn remove(&self, path: &Path) -> io::Result<()>;
    /// Makes a directory's entries durable.
    #[track_caller]
    fn sync_dir(&self, path: &Path) -> io::Result<()>;
    /// Where queries and read-only openings put what outgrows their memory; by default, in memory
    /// all the same. Each call gives names of its own.
    /// A file there is created, written, opened once to be mapped, and removed.
    fn scratch(&self) -> Arc<dyn FileSystem> {
        Arc::new(MemoryFileSystem::default())
    }
}

/// An open file. A write is durable only after [`sync`](Self::sync).
#[allow(clippy::len_without_is_empty, reason = "nobody asks whether a file is empty")]
pub trait File: Debug + Send + Sync {
    /// Fills `buffer` from `offset` on, as far as the file goes, and returns how many bytes it read.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;
    /// Writes all of `bytes` at `offset`.
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;
    /// The length in bytes.
    fn len(&self) -> io::Result<u64>;
    /// Cuts the file, or extends it with zeros.
    fn set_len(&self, len: u64) -> io::Result<()>;
    /// Makes the contents and the length durable.
    #[track_caller]
    fn sync(&self) -> io::Result<()>;
    /// The contents of a file that will never be written or cut again.
    fn map(&self) -> io::Result<Mapping>;
    /// Takes a lock if it is free.
    fn try_lock(&self, lock: Lock) -> io::Result<bool>;
    /// Whether somebody has removed it since it was opened.
    fn is_removed(&self) -> io::Result<bool> {
        Ok(false)
    }
    /// A hint that this handle's large reads and writes are not worth caching.
    fn bypass_cache(&mut self) {}
}

/// The contents of an immutable file. It needs no file descriptor.
#[derive(Debug)]
pub enum Mapping {
    /// Mapped by the operating system.
    Mapped(memmap2::Mmap),
    /// Held in memory.
    Copied(Vec<u8>),
}

impl Deref for Mapping {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(map) => map,
            Self::Copied(bytes) => bytes,
        }
    }
}
