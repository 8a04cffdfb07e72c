//! A simulated disk behind the store's file traits. All that it does follows from its seed.

mod faults;
mod media;

use std::collections::BTreeSet;
use std::io::{self, ErrorKind, Read};
use std::panic::Location;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use rowtide::env::{File, FileSystem, Lock, Mapping, OpenMode};

use faults::{Call, Faults};
pub(crate) use faults::{Fault, Moment, SyncSite};
use media::{Node, Shared, Tree};

/// Clones share the disk. Paths start with `/`.
#[derive(Clone, Debug)]
pub(crate) struct Disk(Arc<Mutex<State>>);

#[derive(Debug)]
struct State {
    tree: Tree,
    faults: Faults,
    /// The syncs from this place report success and do nothing.
    left_out: Option<SyncSite>,
    rng: Rng,
    bytes_read: usize,
    /// The thread that is held up at its next opening of a file.
    held_up: Option<&'static str>,
}

impl Disk {
    pub(crate) fn new(seed: u64, left_out: Option<SyncSite>) -> Self {
        let (tree, faults, rng) = (Tree::new(), Faults::default(), Rng::with_seed(seed));
        Self(Arc::new(Mutex::new(State {
            tree,
            faults,
            left_out,
            rng,
            bytes_read: 0,
            held_up: None,
        })))
    }

    /// Ends the last fault, and plans the next.
    pub(crate) fn plan(&self, fault: Option<(Fault, Moment)>) {
        self.state().faults.plan(fault);
    }

    /// The fault that has struck since it was planned.
    pub(crate) fn struck(&self) -> Option<Fault> {
        self.state().faults.struck
    }

    /// Nothing may be open.
    pub(crate) fn lose_power(&self) {
        let State { tree, rng, .. } = &mut *self.state();
        tree.lose_power(rng);
    }

    /// Has the syncs from this place do nothing from now on.
    pub(crate) fn leave_out(&self, site: Option<SyncSite>) {
        self.state().left_out = site;
    }

    /// The places that have synced so far.
    pub(crate) fn sync_sites(&self) -> BTreeSet<SyncSite> {
        self.state().faults.sync_sites.clone()
    }

    /// The bytes read so far, but for those that were mapped.
    pub(crate) fn bytes_read(&self) -> usize {
        self.state().bytes_read
    }

    pub(crate) fn hold_up(&self, thread: Option<&'static str>) {
        self.state().held_up = thread;
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn admit(&self, call: Call) -> io::Result<MutexGuard<'_, State>> {
        let mut state = self.state();
        state.faults.admit(call).map(|()| state)
    }
}

impl FileSystem for Disk {
    fn open(&self, path: &Path, mode: OpenMode) -> io::Result<Box<dyn File>> {
        while self.state().held_up.is_some_and(|name| thread::current().name() == Some(name)) {
            thread::sleep(Duration::from_millis(5));
        }
        let State { tree, faults, .. } = &mut *self.state();
        let (folder, name) = tree.locate(path)?;
        let inode = match (folder.cached.get(name).cloned(), mode) {
            (Some(Node::Folder), _) => return Err(ErrorKind::IsADirectory.into()),
            (Some(Node::File(inode)), OpenMode::Create) => {
                faults.admit(Call::Change)?;
                inode.lock().unwrap().resize(0);
                inode
            }
            (Some(Node::File(inode)), _) => faults.admit(Call::Read).map(|()| inode)?,
            (None, OpenMode::Read) => return Err(ErrorKind::NotFound.into()),
            (None, _) => {
                faults.admit(Call::Grow)?;
                let inode = Shared::default();
                folder.relink(None, Some((name, Node::File(Arc::clone(&inode)))));
                inode
            }
        };
        Ok(Box::new(Handle { disk: self.clone(), inode, holds_lock: AtomicBool::new(false) }))
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        let exists = self.state().tree.folder(path).is_ok();
        self.admit(if exists { Call::Read } else { Call::Grow })?.tree.add_folder(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        Ok(self.admit(Call::Read)?.tree.folder(path)?.cached.keys().cloned().collect())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        assert_eq!(from.parent(), to.parent(), "the store renames only within a directory");
        let mut state = self.admit(Call::Change)?;
        let to = state.tree.locate(to)?.1;
        let (folder, from) = state.tree.locate(from)?;
        let node = folder.cached.get(from).ok_or(ErrorKind::NotFound)?.clone();
        folder.relink(Some(from), Some((to, node)));
        Ok(())
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        let mut state = self.admit(Call::Change)?;
        let (folder, name) = state.tree.locate(path)?;
        folder.cached.get(name).ok_or(ErrorKind::NotFound)?;
        folder.relink(Some(name), None);
        Ok(())
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        let site = Location::caller();
        let State { tree, left_out, rng, .. } = &mut *self.admit(Call::Sync(site))?;
        if *left_out != Some(site) {
            tree.folder(path)?.write_back(100, rng);
        }
        Ok(())
    }
}

#[derive(Debug)]
struct Handle {
    disk: Disk,
    inode: Shared,
    holds_lock: AtomicBool,
}

impl Handle {
    fn read<T>(&self, read: impl FnOnce(&[u8]) -> T) -> io::Result<T> {
        self.disk.admit(Call::Read).map(|_| read(&self.inode.lock().unwrap().cached))
    }

    fn call_reaching(&self, end: usize) -> Call {
        if end > self.inode.lock().unwrap().cached.len() { Call::Grow } else { Call::Change }
    }
}

impl File for Handle {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let read =
            self.read(|bytes| bytes.get(offset as usize..).unwrap_or_default().read(buffer))?;
        read.inspect(|len| self.disk.state().bytes_read += len)
    }

    /// The write at which a fault strikes gets part of the way.
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        let call = self.call_reaching(offset as usize + bytes.len());
        let State { faults, rng, .. } = &mut *self.disk.state();
        let was_sound = faults.struck.is_none();
        let outcome = faults.admit(call);
        let len = match outcome {
            Ok(()) => bytes.len(),
            Err(_) if was_sound => rng.usize(..=bytes.len()),
            Err(_) => 0,
        };
        self.inode.lock().unwrap().write(offset as usize, &bytes[..len]);
        outcome
    }

    fn len(&self) -> io::Result<u64> {
        self.read(|bytes| bytes.len() as u64)
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        let admitted = self.disk.admit(self.call_reaching(len as usize));
        admitted.map(|_| self.inode.lock().unwrap().resize(len as usize))
    }

    fn sync(&self) -> io::Result<()> {
        let site = Location::caller();
        let State { faults, left_out, rng, .. } = &mut *self.disk.state();
        let (outcome, mut inode) = (faults.admit(Call::Sync(site)), self.inode.lock().unwrap());
        match outcome {
            _ if *left_out == Some(site) => {}
            Ok(()) => inode.write_back(100, rng),
            Err(_) if faults.struck.is_some_and(Fault::ends_the_process) => {}
            Err(_) => inode.fail_sync(rng),
        }
        outcome
    }

    fn map(&self) -> io::Result<Mapping> {
        self.inode.lock().unwrap().was_mapped = true;
        self.read(|bytes| Mapping::Copied(bytes.to_vec()))
    }

    fn try_lock(&self, lock: Lock) -> io::Result<bool> {
        drop(self.disk.admit(Call::Read)?);
        let locks = &mut self.inode.lock().unwrap().locks;
        let is_free = locks.iter().all(|&held| (held, lock) == (Lock::Shared, Lock::Shared));
        if is_free {
            locks.push(lock);
            self.holds_lock.store(true, Ordering::Relaxed);
        }
        Ok(is_free)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if *self.holds_lock.get_mut() {
            self.inode.lock().unwrap().locks.pop();
        }
    }
}
