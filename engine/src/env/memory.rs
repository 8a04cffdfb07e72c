//! Files in memory, for stores that need not outlive their process.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock, RwLockWriteGuard};

use super::{File, FileSystem, Lock, Mapping, OpenMode, ScratchFile};

/// With somewhere to overflow to, a file stays in memory up to this size.
const MAX_SMALL_BYTES: u64 = 256 << 10;
/// And once it is mapped, up to this one: such files are many, and a mapping in memory is a copy.
const MAX_MAPPED_BYTES: u64 = 8 << 10;

/// A file system that starts empty, and in which every directory exists.
#[derive(Debug, Default)]
pub struct MemoryFileSystem {
    files: Mutex<BTreeMap<PathBuf, Arc<Contents>>>,
    overflow: Option<Arc<dyn FileSystem>>,
}

impl MemoryFileSystem {
    /// One whose larger files move to the [scratch](FileSystem::scratch) files of `other`.
    pub fn overflowing_to(other: Arc<dyn FileSystem>) -> Self {
        Self { overflow: Some(other), ..Self::default() }
    }
}

#[derive(Debug, Default)]
struct Contents {
    bytes: RwLock<Bytes>,
    locks: Mutex<Vec<Lock>>,
}

#[derive(Debug)]
enum Bytes {
    Small(Vec<u8>),
    Large(ScratchFile),
    /// A large file that was mapped, and so will not change. It needs no descriptor.
    Sealed(Mapping),
}

impl Default for Bytes {
    fn default() -> Self {
        Self::Small(Vec::new())
    }
}

impl FileSystem for MemoryFileSystem {
    fn open(&self, path: &Path, mode: OpenMode) -> io::Result<Box<dyn File>> {
        let mut files = self.files.lock();
        let contents = match mode {
            OpenMode::Read => files.get(path).ok_or(ErrorKind::NotFound)?,
            OpenMode::Write | OpenMode::Create => files.entry(path.to_owned()).or_default(),
        };
        if mode == OpenMode::Create {
            *contents.bytes.write() = Bytes::default();
        }
        let (contents, overflow) = (Arc::clone(contents), self.overflow.clone());
        Ok(Box::new(MemoryFile { contents, overflow, held: Mutex::default() }))
    }

    fn create_dir(&self, _: &Path) -> io::Result<()> {
        Ok(())
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        let files = self.files.lock();
        let children = files.keys().filter_map(|file| file.strip_prefix(path).ok()?.iter().next());
        let mut names: Vec<_> = children.map(|name| name.to_string_lossy().into_owned()).collect();
        names.dedup();
        Ok(names)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut files = self.files.lock();
        let contents = files.remove(from).ok_or(ErrorKind::NotFound)?;
        files.insert(to.to_owned(), contents);
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.files.lock().remove(path).map(drop).ok_or(ErrorKind::NotFound.into())
    }

    fn sync_dir(&self, _: &Path) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Debug)]
struct MemoryFile {
    contents: Arc<Contents>,
    overflow: Option<Arc<dyn FileSystem>>,
    held: Mutex<Option<Lock>>,
}

impl MemoryFile {
    /// The bytes, moved out of memory if they, or those up to `end`, are more than `max_bytes`.
    fn placed(&self, end: u64, max_bytes: u64) -> io::Result<RwLockWriteGuard<'_, Bytes>> {
        let mut bytes = self.contents.bytes.write();
        if let (Bytes::Small(small), Some(overflow)) = (&*bytes, &self.overflow)
            && end.max(small.len() as u64) > max_bytes
        {
            let mut large = ScratchFile::create(&**overflow)?;
            large.append(small)?;
            *bytes = Bytes::Large(large);
        }
        Ok(bytes)
    }
}

impl File for MemoryFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let mut read = |bytes: &[u8]| {
            io::Read::read(&mut bytes.get(offset as usize..).unwrap_or_default(), buffer)
        };
        match &*self.contents.bytes.read() {
            Bytes::Small(bytes) => read(bytes),
            Bytes::Sealed(bytes) => read(bytes),
            Bytes::Large(large) => large.file.read_at(buffer, offset),
        }
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        match &mut *self.placed(offset + bytes.len() as u64, MAX_SMALL_BYTES)? {
            Bytes::Small(contents) => {
                let mut cursor = io::Cursor::new(contents);
                cursor.set_position(offset);
                io::Write::write_all(&mut cursor, bytes)
            }
            Bytes::Large(large) => large.file.write_at(bytes, offset),
            Bytes::Sealed(_) => Err(ErrorKind::PermissionDenied.into()),
        }
    }

    fn len(&self) -> io::Result<u64> {
        match &*self.contents.bytes.read() {
            Bytes::Small(bytes) => Ok(bytes.len() as u64),
            Bytes::Sealed(bytes) => Ok(bytes.len() as u64),
            Bytes::Large(large) => large.file.len(),
        }
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        match &mut *self.placed(len, MAX_SMALL_BYTES)? {
            Bytes::Small(bytes) => bytes.resize(len as usize, 0),
            Bytes::Large(large) => large.file.set_len(len)?,
            Bytes::Sealed(_) => return Err(ErrorKind::PermissionDenied.into()),
        }
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        Ok(())
    }

    fn map(&self) -> io::Result<Mapping> {
        let mut bytes = self.placed(0, MAX_MAPPED_BYTES)?;
        match &*bytes {
            Bytes::Small(bytes) => Ok(Mapping::Copied(bytes.clone())),
            Bytes::Sealed(bytes) => Ok(Mapping::Copied(bytes.to_vec())),
            Bytes::Large(large) => {
                let given = large.file.map()?;
                *bytes = Bytes::Sealed(large.file.map()?);
                Ok(given)
            }
        }
    }

    fn try_lock(&self, lock: Lock) -> io::Result<bool> {
        let mut locks = self.contents.locks.lock();
        let free = locks.iter().all(|&other| other == Lock::Shared && lock == Lock::Shared);
        if free {
            locks.push(lock);
            *self.held.lock() = Some(lock);
        }
        Ok(free)
    }
}

impl Drop for MemoryFile {
    fn drop(&mut self) {
        // The locks held at one time are all of one kind, so any of them stands for ours.
        if self.held.get_mut().is_some() {
            self.contents.locks.lock().pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::env::OsFileSystem;

    #[test]
    fn only_small_files_stay_in_memory_and_all_keep_their_bytes() {
        let files = MemoryFileSystem::overflowing_to(Arc::new(OsFileSystem));
        for (kibibytes, stays) in [(1, true), (100, false), (300, false)] {
            let file = files.open(Path::new("file"), OpenMode::Create).unwrap();
            let bytes = Vec::from_iter((0..kibibytes << 10).map(|at: usize| (at % 251) as u8));
            for (part, offset) in bytes.chunks(1000).zip((0..).step_by(1000)) {
                file.write_at(part, offset).unwrap();
            }
            let mapping = file.map().unwrap();
            assert_eq!(matches!(mapping, Mapping::Copied(_)), stays);
            let mut read = vec![0; file.len().unwrap() as usize];
            file.read_at(&mut read, 0).unwrap();
            assert!(*mapping == bytes && *file.map().unwrap() == bytes && read == bytes);
        }
    }
}
