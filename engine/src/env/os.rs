//! The operating system's files.

use std::fs::{self, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use super::scratch::ScratchFiles;
use super::{File, FileSystem, Lock, Mapping, OpenMode};

/// The real file system. On macOS the standard library syncs with `F_FULLFSYNC`.
#[derive(Clone, Copy, Debug, Default)]
pub struct OsFileSystem;

impl FileSystem for OsFileSystem {
    fn open(&self, path: &Path, mode: OpenMode) -> io::Result<Box<dyn File>> {
        let write = mode != OpenMode::Read;
        let file = OpenOptions::new()
            .read(true)
            .write(write)
            .create(write)
            .truncate(mode == OpenMode::Create)
            .open(path)?;
        Ok(Box::new(OsFile(file)))
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        fs::create_dir(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        fs::read_dir(path)?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
            .collect()
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        fs::File::open(path)?.sync_all()
    }

    fn scratch(&self) -> Arc<dyn FileSystem> {
        Arc::new(ScratchFiles::default())
    }
}

#[derive(Debug)]
pub(super) struct OsFile(pub(super) fs::File);

/// Closing is not enough to give up a lock: a child process that another thread is starting has a
/// copy of every descriptor until it runs its program.
impl Drop for OsFile {
    fn drop(&mut self) {
        let _closing_releases_it_in_the_end = self.0.unlock();
    }
}

impl File for OsFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self.0.read_at(&mut buffer[filled..], offset + filled as u64) {
                Ok(0) => break,
                Ok(read) => filled += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(filled)
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.0.write_all_at(bytes, offset)
    }

    fn len(&self) -> io::Result<u64> {
        Ok(self.0.metadata()?.len())
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.0.set_len(len)
    }

    fn sync(&self) -> io::Result<()> {
        self.0.sync_data()
    }

    #[allow(unsafe_code, reason = "mapping a file is the only way to read it without a copy")]
    fn map(&self) -> io::Result<Mapping> {
        // SAFETY: only sealed files are mapped. The store never writes or cuts one, and never gives
        // its name to another, so the bytes stay as they are unless an outsider edits the store.
        unsafe { memmap2::Mmap::map(&self.0) }.map(Mapping::Mapped)
    }

    fn try_lock(&self, lock: Lock) -> io::Result<bool> {
        let attempt = match lock {
            Lock::Shared => self.0.try_lock_shared(),
            Lock::Exclusive => self.0.try_lock(),
        };
        match attempt {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_ends_with_its_file_though_a_copy_of_the_descriptor_lives() {
        let folder = tempfile::tempdir().unwrap();
        let open = || OsFile(fs::File::create(folder.path().join("lock")).unwrap());
        let (first, second) = (open(), open());
        assert!(first.try_lock(Lock::Exclusive).unwrap());
        assert!(!second.try_lock(Lock::Exclusive).unwrap());
        let _as_a_child_has_it = first.0.try_clone().unwrap();
        drop(first);
        assert!(second.try_lock(Lock::Exclusive).unwrap());
    }
}
