//! Where capture's files are: `changes/`, and `filegroups/<name>/` for each filegroup in use.

use rowtide_engine::Engine;
use rowtide_engine::env::Directory;
use rowtide_engine::types::fold_name;

use crate::error::Result;

/// Short enough for any file system.
const MAX_FOLDER_CHARS: usize = 60;

pub(crate) struct Folders {
    store: Directory,
    pub(super) store_id: u64,
}

impl Folders {
    pub(crate) fn new(engine: &Engine) -> Self {
        Self::of(engine.directory().clone(), engine.store_id())
    }

    pub(super) fn of(store: Directory, store_id: u64) -> Self {
        Self { store, store_id }
    }

    /// The directory of a filegroup's folder, or else the default one, which has the manifest too.
    pub(super) fn directory(&self, folder: Option<&str>) -> Directory {
        match folder {
            Some(folder) => self.store.child("filegroups").child(&folder_of(folder)),
            None => self.store.child("changes"),
        }
    }

    /// The default directory, and every filegroup's that exists.
    pub(crate) fn list(&self) -> Result<Vec<Directory>> {
        let names = self.store.child("filegroups").list()?;
        let folders =
            names.iter().filter(|&name| *name == folder_of(name)).map(|name| Some(&**name));
        Ok([None].into_iter().chain(folders).map(|folder| self.directory(folder)).collect())
    }

    /// Makes a folder's directory, durably, and its parent's too.
    pub(super) fn create(&self, folder: Option<&str>) -> Result<()> {
        Ok(self.directory(folder).create()?)
    }

    pub(super) fn seed(&self, segment: u64) -> u64 {
        self.store_id ^ segment
    }
}

/// A name that cannot lead out of the store. Two filegroups may share one, as segment ids never clash.
pub(super) fn folder_of(filegroup: &str) -> String {
    let safe =
        |c: char| if c.is_ascii_alphanumeric() || c == '-' { c.to_ascii_lowercase() } else { '_' };
    fold_name(filegroup).chars().take(MAX_FOLDER_CHARS).map(safe).collect()
}
