//! Directories and files that know their paths, so that every error names its file.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{File, FileKind, FileSystem, Lock, Mapping, OpenMode};
use crate::error::{Error, Result};

/// How syncing a directory fails if it is somebody else's, or on a medium that cannot be written.
const NOT_OURS: [ErrorKind; 3] =
    [ErrorKind::PermissionDenied, ErrorKind::ReadOnlyFilesystem, ErrorKind::InvalidInput];

/// One directory of a [`FileSystem`].
#[derive(Clone, Debug)]
pub struct Directory {
    file_system: Arc<dyn FileSystem>,
    path: Arc<Path>,
}

impl Directory {
    /// The directory at `path`, which need not exist yet.
    pub fn new(file_system: Arc<dyn FileSystem>, path: impl AsRef<Path>) -> Self {
        Self { file_system, path: path.as_ref().into() }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The directory `name` inside this one, which need not exist yet.
    #[must_use]
    pub fn child(&self, name: &str) -> Self {
        Self::new(Arc::clone(&self.file_system), self.path.join(name))
    }

    /// Makes this directory and any missing parent, durably. It may exist already.
    ///
    /// Whoever made a directory may have died before syncing it. So one that exists is synced too,
    /// and always before anything is made inside it.
    pub fn create(&self) -> Result<()> {
        let Some(parent) = self.path.parent() else { return Ok(()) };
        let parent = if parent == Path::new("") { Path::new(".") } else { parent };
        let parent = Self::new(Arc::clone(&self.file_system), parent);
        let listing = self.file_system.list(&self.path);
        let is_new = match listing.as_ref().map_err(io::Error::kind) {
            Err(ErrorKind::NotFound) if parent.path != self.path => true,
            Ok(_) | Err(ErrorKind::PermissionDenied) => false,
            Err(_) => return listing.map(drop).map_err(Error::io("create", &self.path)),
        };
        if is_new {
            parent.create()?;
            match self.file_system.create_dir(&self.path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                outcome => outcome.map_err(Error::io("create", &self.path))?,
            }
        }
        match parent.sync() {
            // No store's directory can have been made in such a parent.
            Err(Error::Io { source, .. }) if !is_new && NOT_OURS.contains(&source.kind()) => Ok(()),
            outcome => outcome,
        }
    }

    /// The names in it, sorted; none if it does not exist.
    pub fn list(&self) -> Result<Vec<String>> {
        let mut names = match self.file_system.list(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            listing => listing.map_err(Error::io("list", &self.path))?,
        };
        names.sort_unstable();
        Ok(names)
    }

    /// Opens the file `name`.
    pub fn open(&self, name: &str, mode: OpenMode) -> Result<NamedFile> {
        let path = self.path.join(name);
        let file = self.file_system.open(&path, mode).map_err(Error::io("open", &path))?;
        Ok(NamedFile { file, path })
    }

    /// Renames a file within this directory.
    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        let from = self.path.join(from);
        self.file_system.rename(&from, &self.path.join(to)).map_err(Error::io("rename", &from))
    }

    /// Removes the file `name`, if there is one.
    pub fn remove(&self, name: &str) -> Result<()> {
        let path = self.path.join(name);
        match self.file_system.remove(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            outcome => outcome.map_err(Error::io("remove", &path)),
        }
    }

    /// Makes the creations, renames and removals so far durable.
    #[track_caller]
    pub fn sync(&self) -> Result<()> {
        self.file_system.sync_dir(&self.path).map_err(Error::io("sync", &self.path))
    }

    /// Replaces a small file atomically and durably. One writer at a time for each name.
    pub fn replace(&self, name: &str, kind: FileKind, payload: &[u8]) -> Result<()> {
        let draft = format!("{name}.new");
        let written = self.open(&draft, OpenMode::Create).and_then(|file| {
            file.write_at(&kind.frame(payload), 0)?;
            file.sync()
        });
        if written.is_err() {
            self.discard(&draft);
        }
        written?;
        self.rename(&draft, name)?;
        self.sync()
    }

    /// The payload of a file that [`replace`](Self::replace) wrote; `None` if there is no such file.
    pub fn read(&self, name: &str, kind: FileKind) -> Result<Option<Vec<u8>>> {
        let file = match self.open(name, OpenMode::Read) {
            Err(error) if error.is_not_found() => return Ok(None),
            file => file?,
        };
        let mut bytes = vec![0; file.len()? as usize];
        file.read_exact_at(&mut bytes, 0)?;
        Ok(Some(kind.unframe(&bytes, file.path())?.to_vec()))
    }

    /// Removes a file that nothing refers to. If that fails, the next opening clears it away.
    pub fn discard(&self, name: &str) {
        if let Err(error) = self.remove(name) {
            tracing::warn!(%error, "an unused file stays behind");
        }
    }
}

/// An open [`File`] whose errors name it.
#[derive(Debug)]
pub struct NamedFile {
    file: Box<dyn File>,
    path: PathBuf,
}

#[allow(clippy::len_without_is_empty, reason = "nobody asks whether a file is empty")]
impl NamedFile {
    /// Where it was opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// See [`File::read_at`].
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize> {
        self.file.read_at(buffer, offset).map_err(Error::io("read", &self.path))
    }

    /// Fills `buffer`; a file too short for that is damaged.
    pub fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> Result<()> {
        if self.read_at(buffer, offset)? < buffer.len() {
            return Err(Error::corrupt(&self.path, "it ends too early"));
        }
        Ok(())
    }

    /// See [`File::write_at`].
    pub fn write_at(&self, bytes: &[u8], offset: u64) -> Result<()> {
        self.file.write_at(bytes, offset).map_err(Error::io("write", &self.path))
    }

    /// See [`File::len`].
    pub fn len(&self) -> Result<u64> {
        self.file.len().map_err(Error::io("measure", &self.path))
    }

    /// See [`File::set_len`].
    pub fn set_len(&self, len: u64) -> Result<()> {
        self.file.set_len(len).map_err(Error::io("resize", &self.path))
    }

    /// See [`File::sync`].
    #[track_caller]
    pub fn sync(&self) -> Result<()> {
        self.file.sync().map_err(Error::io("sync", &self.path))
    }

    /// See [`File::map`].
    pub fn map(&self) -> Result<Mapping> {
        self.file.map().map_err(Error::io("map", &self.path))
    }

    /// See [`File::is_removed`].
    pub(crate) fn is_removed(&self) -> Result<bool> {
        self.file.is_removed().map_err(Error::io("measure", &self.path))
    }

    /// See [`File::bypass_cache`].
    pub(crate) fn bypass_cache(&mut self) {
        self.file.bypass_cache();
    }

    /// Takes a lock if it is free, or becomes free within `wait`.
    pub fn lock(&self, lock: Lock, wait: Duration) -> Result<bool> {
        let start = Instant::now();
        while !self.file.try_lock(lock).map_err(Error::io("lock", &self.path))? {
            if start.elapsed() >= wait {
                return Ok(false);
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(true)
    }
}
