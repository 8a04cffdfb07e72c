//! Private files that end with their process, for queries and for openings that may not write.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::os::OsFile;
use super::{File, FileSystem, Mapping, OpenMode};

/// One file of [`FileSystem::scratch`], which is written and then mapped. It goes when it, or its
/// mapping, is dropped.
#[derive(Debug)]
pub struct ScratchFile {
    files: Arc<dyn FileSystem>,
    pub(super) file: Box<dyn File>,
    len: u64,
}

impl ScratchFile {
    const NAME: &str = "scratch";

    pub(crate) fn create(files: &dyn FileSystem) -> io::Result<Self> {
        let files = files.scratch();
        Ok(Self { file: files.open(Path::new(Self::NAME), OpenMode::Create)?, files, len: 0 })
    }

    /// Adds bytes at its end.
    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_at(bytes, self.len)?;
        self.len += bytes.len() as u64;
        Ok(())
    }

    /// Its contents.
    pub fn into_mapping(self) -> io::Result<Mapping> {
        self.files.open(Path::new(Self::NAME), OpenMode::Read)?.map()
    }
}

/// Nameless files in the temporary directory. Each is written, and then opened for reading once,
/// which gives up its descriptor: from then on only its mapping keeps it.
#[derive(Debug, Default)]
pub(super) struct ScratchFiles(Mutex<BTreeMap<PathBuf, std::fs::File>>);

impl FileSystem for ScratchFiles {
    fn open(&self, path: &Path, mode: OpenMode) -> io::Result<Box<dyn File>> {
        let file = match mode {
            OpenMode::Read => self.0.lock().remove(path).ok_or(ErrorKind::NotFound)?,
            OpenMode::Write => return Err(ErrorKind::Unsupported.into()),
            OpenMode::Create => {
                let file = tempfile::tempfile()?;
                self.0.lock().insert(path.to_owned(), file.try_clone()?);
                file
            }
        };
        Ok(Box::new(OsFile::new(file)))
    }

    fn create_dir(&self, _: &Path) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    fn list(&self, _: &Path) -> io::Result<Vec<String>> {
        Err(ErrorKind::Unsupported.into())
    }

    fn rename(&self, _: &Path, _: &Path) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.0.lock().remove(path).map(drop).ok_or(ErrorKind::NotFound.into())
    }

    fn sync_dir(&self, _: &Path) -> io::Result<()> {
        Err(ErrorKind::Unsupported.into())
    }

    fn scratch(&self) -> Arc<dyn FileSystem> {
        Arc::new(Self::default())
    }
}
