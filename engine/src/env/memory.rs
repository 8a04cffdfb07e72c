//! Files in memory, for stores that need not outlive their process.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

use super::{File, FileSystem, Lock, Mapping, OpenMode};

/// A file system that starts empty, and in which every directory exists.
#[derive(Debug, Default)]
pub struct MemoryFileSystem {
    files: Mutex<BTreeMap<PathBuf, Arc<Contents>>>,
}

#[derive(Debug, Default)]
struct Contents {
    bytes: RwLock<Vec<u8>>,
    locks: Mutex<Vec<Lock>>,
}

impl FileSystem for MemoryFileSystem {
    fn open(&self, path: &Path, mode: OpenMode) -> io::Result<Box<dyn File>> {
        let mut files = self.files.lock();
        let contents = match mode {
            OpenMode::Read => files.get(path).ok_or(ErrorKind::NotFound)?,
            OpenMode::Write | OpenMode::Create => files.entry(path.to_owned()).or_default(),
        };
        if mode == OpenMode::Create {
            contents.bytes.write().clear();
        }
        Ok(Box::new(MemoryFile { contents: Arc::clone(contents), held: Mutex::default() }))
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
    held: Mutex<Option<Lock>>,
}

impl File for MemoryFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        io::Read::read(
            &mut self.contents.bytes.read().get(offset as usize..).unwrap_or_default(),
            buffer,
        )
    }

    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        let mut contents = self.contents.bytes.write();
        let mut cursor = io::Cursor::new(&mut *contents);
        cursor.set_position(offset);
        io::Write::write_all(&mut cursor, bytes)
    }

    fn len(&self) -> io::Result<u64> {
        Ok(self.contents.bytes.read().len() as u64)
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.contents.bytes.write().resize(len as usize, 0);
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        Ok(())
    }

    fn map(&self) -> io::Result<Mapping> {
        Ok(Mapping::Copied(self.contents.bytes.read().clone()))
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
