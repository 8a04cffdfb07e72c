//! The operating system's files.

use std::fs::{self, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::scratch::ScratchFiles;
use super::uncached::{self, Uncached};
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
        Ok(Box::new(OsFile::new(file)))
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
pub(super) struct OsFile {
    file: fs::File,
    /// If there is one, every transfer holds its lock, as some change the file's mode.
    uncached: Option<Mutex<Uncached>>,
    has_locked: AtomicBool,
}

impl OsFile {
    pub(super) fn new(file: fs::File) -> Self {
        Self { file, uncached: None, has_locked: AtomicBool::new(false) }
    }

    fn read_some(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        match self.uncached.as_ref().map(Mutex::lock).as_mut() {
            Some(way) if buffer.len() >= uncached::MIN_BYTES => {
                way.read_at(&self.file, buffer, offset)
            }
            _ => self.file.read_at(buffer, offset),
        }
    }
}

/// Closing is not enough to give up a lock: a child process that another thread is starting has a
/// copy of every descriptor until it runs its program.
impl Drop for OsFile {
    fn drop(&mut self) {
        if *self.has_locked.get_mut() {
            let _closing_releases_it_in_the_end = self.file.unlock();
        }
    }
}

impl File for OsFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self.read_some(&mut buffer[filled..], offset + filled as u64) {
                Ok(0) => break,
                Ok(read) => filled += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(filled)
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        match self.uncached.as_ref().map(Mutex::lock).as_mut() {
            Some(way) if bytes.len() >= uncached::MIN_BYTES => {
                way.write_at(&self.file, bytes, offset)
            }
            _ => self.file.write_all_at(bytes, offset),
        }
    }

    fn len(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.file.set_len(len)
    }

    fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }

    #[allow(unsafe_code, reason = "mapping a file is the only way to read it without a copy")]
    fn map(&self) -> io::Result<Mapping> {
        // SAFETY: only sealed files are mapped. The store never writes or cuts one, and never gives
        // its name to another, so the bytes stay as they are unless an outsider edits the store.
        unsafe { memmap2::Mmap::map(&self.file) }.map(Mapping::Mapped)
    }

    fn try_lock(&self, lock: Lock) -> io::Result<bool> {
        self.has_locked.store(true, Ordering::Relaxed);
        let attempt = match lock {
            Lock::Shared => self.file.try_lock_shared(),
            Lock::Exclusive => self.file.try_lock(),
        };
        match attempt {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    fn is_removed(&self) -> io::Result<bool> {
        Ok(self.file.metadata()?.nlink() == 0)
    }

    fn bypass_cache(&mut self) {
        self.uncached = Uncached::new(&self.file).map(Mutex::new);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_ends_with_its_file_though_a_copy_of_the_descriptor_lives() {
        let folder = tempfile::tempdir().unwrap();
        let open = || OsFile::new(fs::File::create(folder.path().join("lock")).unwrap());
        let (first, second) = (open(), open());
        assert!(first.try_lock(Lock::Exclusive).unwrap());
        assert!(!second.try_lock(Lock::Exclusive).unwrap());
        let _as_a_child_has_it = first.file.try_clone().unwrap();
        drop(first);
        assert!(second.try_lock(Lock::Exclusive).unwrap());
    }

    #[test]
    fn bypassing_the_cache_changes_no_byte() {
        let (folder, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(0));
        let path = folder.path().join("file");
        let mut file = OsFileSystem.open(&path, OpenMode::Create).unwrap();
        file.bypass_cache();
        let (mut source, mut expected) = (vec![0; 3 << 20], io::Cursor::new(Vec::new()));
        rng.fill(&mut source);
        for len in [100, 200 << 10, 5000, (2 << 20) + 4097, 256 << 10, 130_001].repeat(3) {
            let offset = rng.usize(..=expected.get_ref().len()) & !rng.choice([0, 4095]).unwrap();
            let bytes = &source[rng.usize(..1000)..][..len];
            file.write_at(bytes, offset as u64).unwrap();
            expected.set_position(offset as u64);
            io::Write::write_all(&mut expected, bytes).unwrap();

            let (offset, mut read) = (rng.usize(..expected.get_ref().len()), vec![0; len]);
            let count = file.read_at(&mut read, offset as u64).unwrap();
            let rest = &expected.get_ref()[offset..];
            assert!(read[..count] == rest[..len.min(rest.len())]);
        }
        assert!(fs::read(path).unwrap() == expected.into_inner());
    }
}
