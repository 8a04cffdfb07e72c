//! The store's state after one commit, and the two such states that are current.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use arc_swap::ArcSwap;
use immutable_chunkmap::map::Map;
use parking_lot::Mutex;

use crate::catalog::Catalog;
use crate::error::Result;
use crate::log::LogPosition;
use crate::lsm::{Direction, Entry, KeyRange, Layer, Merge, Probe, Source, Tree};
use crate::lsn::{Lsn, Stamp};
use crate::types::DateTime;

/// All that follows from the log up to one commit, but for the rows.
#[derive(Clone, Debug)]
pub(crate) struct Head {
    pub(crate) stamp: Stamp,
    pub(super) position: LogPosition,
    pub(crate) catalog: Arc<Catalog>,
    /// The first LSN and the epoch of each opening that has committed.
    pub(super) epochs: Map<Lsn, u64, 128>,
    /// The base of the memtable that was being filled, and its length then.
    pub(super) memtable_mark: (Lsn, usize),
}

impl Head {
    /// The epoch of the commit `lsn`, or of the last one before it; 0 if there is none.
    pub(super) fn epoch_at(&self, lsn: Lsn) -> u64 {
        self.epochs.range(..=lsn).next_back().map_or(0, |(_, &epoch)| epoch)
    }
}

/// A tree that holds every commit up to `head`, and perhaps later ones, which it hides.
#[derive(Debug)]
pub(crate) struct View {
    pub(crate) head: Head,
    pub(crate) tree: Arc<Tree>,
}

impl View {
    #[inline]
    pub(crate) fn get(&self, probe: &Probe<'_>) -> Result<&[u8]> {
        self.tree.get(probe, self.head.stamp.lsn)
    }

    pub(crate) fn scan<'a>(
        &'a self,
        range: &KeyRange,
        direction: Direction,
        newer: Vec<Source<'a>>,
    ) -> Result<Merge<'a>> {
        self.tree.scan(self.head.stamp.lsn, range, direction, newer)
    }

    /// What was written after `earlier`, if all of it is still in memtables.
    pub(crate) fn written_since(&self, earlier: &Head) -> Option<impl Iterator<Item = Entry<'_>>> {
        let layers = &self.tree.unflushed;
        let oldest = layers.iter().position(|layer| match layer {
            Layer::Memory(memtable) => memtable.base <= earlier.stamp.lsn,
            Layer::Spilled { .. } => true,
        })?;
        let ((base, len), lsn) = (earlier.memtable_mark, self.head.stamp.lsn);
        layers[oldest].memtable()?;
        let memtables = layers[..=oldest].iter().filter_map(Layer::memtable);
        Some(memtables.flat_map(move |memtable| {
            memtable.written_since(if memtable.base == base { len } else { 0 }, lsn)
        }))
    }
}

#[derive(Debug)]
pub(super) struct Views {
    /// As of the last commit that has an LSN. Its lock, held for a moment, orders every change here.
    latest: Mutex<Arc<View>>,
    /// As of the last commit on disk. Readers take no lock.
    durable: ArcSwap<View>,
    /// Its time, stored after it: asked for far more often, and much cheaper to load.
    durable_ticks: AtomicI64,
}

impl Views {
    pub(super) fn new(view: View) -> Self {
        let (durable_ticks, view) = (AtomicI64::new(view.head.stamp.time.ticks()), Arc::new(view));
        Self { latest: Mutex::new(Arc::clone(&view)), durable: ArcSwap::new(view), durable_ticks }
    }

    pub(super) fn latest(&self) -> Arc<View> {
        Arc::clone(&self.latest.lock())
    }

    pub(super) fn durable(&self) -> Arc<View> {
        self.durable.load_full()
    }

    /// The time of the last durable commit.
    pub(super) fn durable_time(&self) -> DateTime {
        DateTime::UNIX_EPOCH.saturating_add_ticks(self.durable_ticks.load(Ordering::Acquire))
    }

    /// Moves the latest view to `head`, with `layers` on top of its tree.
    pub(super) fn sequence(&self, head: Head, layers: Vec<Layer>) {
        let mut latest = self.latest.lock();
        let mut tree = Arc::clone(&latest.tree);
        if !layers.is_empty() {
            Arc::make_mut(&mut tree).unflushed.splice(..0, layers);
        }
        *latest = Arc::new(View { head, tree });
    }

    /// Shows readers every commit up to `head`, which has been sequenced.
    pub(super) fn make_durable(&self, head: Head) {
        let (latest, time) = (self.latest.lock(), head.stamp.time);
        self.durable.store(Arc::new(View { head, tree: Arc::clone(&latest.tree) }));
        self.durable_ticks.store(time.ticks(), Ordering::Release);
    }

    /// Changes where the rows are, but not what they are.
    pub(super) fn rearrange(&self, change: impl FnOnce(&mut Tree)) {
        let mut latest = self.latest.lock();
        let mut tree = Tree::clone(&latest.tree);
        change(&mut tree);
        let tree = Arc::new(tree);
        let durable = self.durable.swap(Arc::new(View {
            head: self.durable.load().head.clone(),
            tree: Arc::clone(&tree),
        }));
        let view = Arc::new(View { head: latest.head.clone(), tree });
        let old = std::mem::replace(&mut *latest, view);
        // Dropping the old views may unmap much memory, which nobody should wait for.
        drop(latest);
        drop((old, durable));
    }

    /// Starts the latest view again from a newer checkpoint. Only a follower does this.
    pub(super) fn restart(&self, view: View) {
        *self.latest.lock() = Arc::new(view);
    }
}
