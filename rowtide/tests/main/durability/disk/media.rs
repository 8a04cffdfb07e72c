//! What the disk holds, what only the cache holds, and what a power cut makes of the difference.
//!
//! Every unsynced change may be kept or lost, whatever became of the others. A write is kept or
//! lost sector by sector, and a sector may be torn at any byte.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use rowtide::env::Lock;

const SECTOR_BYTES: usize = 512;

/// How much of what is unsynced reaches the disk, in percent. The extremes find the most.
pub(super) fn random_luck(rng: &mut Rng) -> u8 {
    [0, 0, 30, 50, 80, 100][rng.usize(..6)]
}

#[derive(Debug, Default)]
pub(super) struct Inode {
    pub(super) cached: Vec<u8>,
    stored: Vec<u8>,
    unsynced: Vec<Edit>,
    pub(super) locks: Vec<Lock>,
    pub(super) was_mapped: bool,
}

#[derive(Debug)]
enum Edit {
    Write(usize, Vec<u8>),
    Resize(usize),
}

fn overwrite(contents: &mut Vec<u8>, offset: usize, bytes: &[u8]) {
    let end = offset + bytes.len();
    if !bytes.is_empty() {
        contents.resize(contents.len().max(end), 0);
        contents[offset..end].copy_from_slice(bytes);
    }
}

impl Inode {
    pub(super) fn write(&mut self, offset: usize, bytes: &[u8]) {
        assert!(!self.was_mapped, "a mapped file is written");
        let len = self.cached.len();
        overwrite(&mut self.cached, offset, bytes);
        if self.cached.len() > len {
            self.unsynced.push(Edit::Resize(self.cached.len()));
        }
        self.unsynced.push(Edit::Write(offset, bytes.to_vec()));
    }

    pub(super) fn resize(&mut self, len: usize) {
        assert!(!self.was_mapped, "a mapped file is cut");
        self.cached.resize(len, 0);
        self.unsynced.push(Edit::Resize(len));
    }

    /// Stores `luck` percent of the unsynced edits, and forgets the rest.
    pub(super) fn write_back(&mut self, luck: u8, rng: &mut Rng) {
        for edit in std::mem::take(&mut self.unsynced) {
            match edit {
                Edit::Resize(len) if rng.u8(..100) < luck => self.stored.resize(len, 0),
                Edit::Resize(_) => {}
                Edit::Write(mut offset, bytes) => {
                    let mut rest = &bytes[..];
                    while !rest.is_empty() {
                        let len = rest.len().min(SECTOR_BYTES - offset % SECTOR_BYTES);
                        let kept = match rng.u8(..100) {
                            roll if roll < luck => len,
                            99 => rng.usize(..len),
                            _ => 0,
                        };
                        overwrite(&mut self.stored, offset, &rest[..kept]);
                        (offset, rest) = (offset + len, &rest[len..]);
                    }
                }
            }
        }
    }

    /// As on Linux, the cache keeps what the disk lost, and no later sync writes it again.
    pub(super) fn fail_sync(&mut self, rng: &mut Rng) {
        self.write_back(random_luck(rng), rng);
        self.unsynced.push(Edit::Resize(self.cached.len()));
    }
}

pub(super) type Shared = Arc<Mutex<Inode>>;

#[derive(Clone, Debug)]
pub(super) enum Node {
    File(Shared),
    Folder,
}

/// Takes one name away, gives another, or as a rename does both at once.
#[derive(Debug)]
struct Relink {
    remove: Option<String>,
    add: Option<(String, Node)>,
}

impl Relink {
    fn apply(&self, entries: &mut BTreeMap<String, Node>) {
        self.remove.iter().for_each(|name| drop(entries.remove(name)));
        entries.extend(self.add.clone());
    }
}

#[derive(Debug, Default)]
pub(super) struct Folder {
    pub(super) cached: BTreeMap<String, Node>,
    stored: BTreeMap<String, Node>,
    unsynced: Vec<Relink>,
}

impl Folder {
    pub(super) fn relink(&mut self, remove: Option<&str>, add: Option<(&str, Node)>) {
        let add = add.map(|(name, node)| (name.to_owned(), node));
        let relink = Relink { remove: remove.map(str::to_owned), add };
        relink.apply(&mut self.cached);
        self.unsynced.push(relink);
    }

    pub(super) fn write_back(&mut self, luck: u8, rng: &mut Rng) {
        let kept = self.unsynced.drain(..).filter(|_| rng.u8(..100) < luck);
        kept.for_each(|relink| relink.apply(&mut self.stored));
    }
}

/// Every folder, by its path from `/`.
#[derive(Debug)]
pub(super) struct Tree(BTreeMap<PathBuf, Folder>);

impl Tree {
    pub(super) fn new() -> Self {
        Self([("/".into(), Folder::default())].into())
    }

    pub(super) fn folder(&mut self, path: &Path) -> io::Result<&mut Folder> {
        self.0.get_mut(path).ok_or(ErrorKind::NotFound.into())
    }

    /// The folder that `path` is in, and its name there.
    pub(super) fn locate<'a>(&mut self, path: &'a Path) -> io::Result<(&mut Folder, &'a str)> {
        let name = path.file_name().and_then(|name| name.to_str());
        let (parent, name) = path.parent().zip(name).ok_or(ErrorKind::AlreadyExists)?;
        Ok((self.folder(parent)?, name))
    }

    pub(super) fn add_folder(&mut self, path: &Path) -> io::Result<()> {
        let (parent, name) = self.locate(path)?;
        if parent.cached.contains_key(name) {
            return Err(ErrorKind::AlreadyExists.into());
        }
        parent.relink(None, Some((name, Node::Folder)));
        self.0.insert(path.to_owned(), Folder::default());
        Ok(())
    }

    /// Leaves only what had reached the disk, and can be reached from `/`.
    pub(super) fn lose_power(&mut self, rng: &mut Rng) {
        let (mut before, mut reached) = (std::mem::take(&mut self.0), vec![PathBuf::from("/")]);
        while let Some(path) = reached.pop() {
            let mut folder = before.remove(&path).expect("a folder is named once");
            folder.write_back(random_luck(rng), rng);
            for (name, node) in &folder.stored {
                match node {
                    Node::Folder => reached.push(path.join(name)),
                    Node::File(inode) => {
                        let inode = &mut *inode.lock().unwrap();
                        inode.write_back(random_luck(rng), rng);
                        inode.cached.clone_from(&inode.stored);
                        inode.was_mapped = false;
                    }
                }
            }
            folder.cached.clone_from(&folder.stored);
            self.0.insert(path, folder);
        }
    }
}
