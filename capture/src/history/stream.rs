//! The pages of one instance or commit index, on their way from memory to disk.
//!
//! ```text
//! extents (in segment files) | sealed (in memory, awaiting a checkpoint) | tail (open, plain)
//! ```
//!
//! The scanner adds to the tail and seals it; a checkpoint turns sealed pages into extents. Each
//! replaces the whole [`History`] in one atomic swap, so a reader sees every row exactly once.

use std::sync::Arc;

use rowtide_engine::Lsn;
use rowtide_engine::sync::ArcSwap;

use super::{Page, Summary};
use crate::archive::Extent;
use crate::error::Result;
use crate::pipeline::{Task, Workers};

/// Less is compressed sooner than a worker wakes, and goes back to sleep.
const WORKER_BYTES: usize = 64 << 10;

/// Pages that nothing will be added to.
struct Sealed<P> {
    /// The first checkpoint that includes them.
    checkpoint: u64,
    first_commit: Lsn,
    last: Summary,
    /// The plain pages, until their compressed form replaces them.
    pages: Arc<ArcSwap<Vec<P>>>,
    compression: Option<Task<()>>,
}

impl<P: Page> Sealed<P> {
    /// `None` if there are no pages.
    fn plain(pages: Vec<P>, checkpoint: u64) -> Option<Self> {
        let (first_commit, last) =
            (pages.first()?.summary().first_commit(), pages.last()?.summary());
        let pages = Arc::new(ArcSwap::from_pointee(pages));
        Some(Self { checkpoint, first_commit, last, pages, compression: None })
    }

    /// If compressing fails, the pages stay plain, and the checkpoint meets the error again.
    fn compressing(self, workers: &Workers) -> Arc<Self> {
        let pages = Arc::clone(&self.pages);
        let is_small = pages.load().iter().map(P::size).sum::<usize>() < WORKER_BYTES;
        let compression = Task::new(move || {
            pages.store(Arc::new(vec![P::compress(&pages.load_full())?]));
            Ok(())
        });
        if is_small {
            compression.wait();
        } else {
            workers.start(&compression);
        }
        Arc::new(Self { compression: Some(compression), ..self })
    }
}

/// One state of a [`Stream`]. Its last commit may be incomplete, if that is not yet published.
pub(crate) struct History<P> {
    pub(crate) extents: Arc<[Extent]>,
    sealed: Arc<[Arc<Sealed<P>>]>,
    tail: Arc<Vec<P>>,
}

impl<P: Page> History<P> {
    /// The pages that may hold commits from `from` to `to`, in order.
    pub(crate) fn pages(&self, from: Lsn, to: Lsn) -> Result<Vec<P>> {
        let overlaps =
            |summary: &Summary| summary.last_commit() >= from && summary.first_commit() <= to;
        let first = self.extents.partition_point(|extent| extent.last().last_commit() < from);
        let mut pages = Vec::new();
        for extent in self.extents[first..].iter().take_while(|extent| extent.first_commit() <= to)
        {
            pages.extend(extent.pages(overlaps)?);
        }
        let first = self.sealed.partition_point(|sealed| sealed.last.last_commit() < from);
        let sealed = self.sealed[first..].iter().take_while(|sealed| sealed.first_commit <= to);
        for group in sealed.map(|sealed| sealed.pages.load_full()).chain([Arc::clone(&self.tail)]) {
            pages.extend(group.iter().filter(|page| overlaps(&page.summary())).cloned());
        }
        Ok(pages)
    }

    /// The first page that has `reached` something, as every later page must have too.
    pub(crate) fn first_page(&self, reached: impl Fn(&Summary) -> bool) -> Result<Option<P>> {
        let extent = self.extents.partition_point(|extent| !reached(extent.last()));
        if let Some(extent) = self.extents.get(extent) {
            return extent
                .page_at(|pages| Some(pages.partition_point(|page| !reached(&page.summary))));
        }
        let find = |group: &[P]| group.iter().find(|page| reached(&page.summary())).cloned();
        let sealed = self.sealed.get(self.sealed.partition_point(|sealed| !reached(&sealed.last)));
        Ok(sealed.map_or_else(|| find(&self.tail), |sealed| find(&sealed.pages.load())))
    }

    /// The last page that starts at or before `lsn`.
    pub(crate) fn last_page(&self, lsn: Lsn) -> Result<Option<P>> {
        let starts_early = |summary: &Summary| summary.first_commit() <= lsn;
        let find = |group: &[P]| group.iter().rfind(|page| starts_early(&page.summary())).cloned();
        let sealed =
            &self.sealed[..self.sealed.partition_point(|sealed| sealed.first_commit <= lsn)];
        if let Some(page) = find(&self.tail).or_else(|| find(&sealed.last()?.pages.load())) {
            return Ok(Some(page));
        }
        let early =
            &self.extents[..self.extents.partition_point(|extent| extent.first_commit() <= lsn)];
        let Some(extent) = early.last() else { return Ok(None) };
        extent.page_at(|pages| {
            pages.partition_point(|page| starts_early(&page.summary)).checked_sub(1)
        })
    }

    /// The sealed pages that belong to `checkpoint`, once any compression of them has ended.
    pub(crate) fn sealed_for(&self, checkpoint: u64) -> Vec<P> {
        let groups = || self.sealed.iter().filter(|sealed| sealed.checkpoint <= checkpoint);
        groups().flat_map(|sealed| &sealed.compression).for_each(Task::wait);
        groups().flat_map(|sealed| Vec::clone(&sealed.pages.load())).collect()
    }
}

/// The current [`History`] of an instance or a commit index.
pub(crate) struct Stream<P>(ArcSwap<History<P>>);

impl<P: Page> Stream<P> {
    pub(crate) fn new(extents: Vec<Extent>) -> Self {
        Self(ArcSwap::from_pointee(History {
            extents: extents.into(),
            sealed: Arc::default(),
            tail: Arc::default(),
        }))
    }

    pub(crate) fn history(&self) -> Arc<History<P>> {
        self.0.load_full()
    }

    /// Adds plain pages, and has the workers compress whatever then fills a page. Returns the
    /// bytes added. Only the scanner calls it.
    pub(crate) fn append(
        &self,
        pages: impl IntoIterator<Item = P>,
        checkpoint: u64,
        workers: &Workers,
    ) -> Result<usize> {
        let mut tail = Vec::clone(&self.0.load().tail);
        let mut bytes = 0;
        for page in pages {
            bytes += page.size();
            tail.push(page);
            P::join_small(&mut tail)?;
        }
        let mut sealed = Vec::new();
        while let full = P::fitting(&tail)
            && full < tail.len()
        {
            let pages = Sealed::plain(tail.drain(..full).collect(), checkpoint);
            sealed.extend(pages.map(|pages| pages.compressing(workers)));
        }
        self.replace_tail(&sealed, tail);
        Ok(bytes)
    }

    /// Seals the tail, for `checkpoint` to compress with its stored neighbours. Only the scanner calls it.
    pub(crate) fn seal(&self, checkpoint: u64) {
        let tail = Vec::clone(&self.0.load().tail);
        if let Some(sealed) = Sealed::plain(tail, checkpoint) {
            self.replace_tail(&[Arc::new(sealed)], Vec::new());
        }
    }

    /// Replaces the extents, and with them the sealed pages that `checkpoint` has stored.
    pub(crate) fn replace_extents(&self, extents: &Arc<[Extent]>, checkpoint: u64) {
        self.0.rcu(|old| History {
            extents: Arc::clone(extents),
            sealed: old
                .sealed
                .iter()
                .filter(|sealed| sealed.checkpoint > checkpoint)
                .cloned()
                .collect(),
            tail: Arc::clone(&old.tail),
        });
    }

    fn replace_tail(&self, sealed: &[Arc<Sealed<P>>], tail: Vec<P>) {
        let tail = Arc::new(tail);
        self.0.rcu(|old| History {
            extents: Arc::clone(&old.extents),
            sealed: if sealed.is_empty() {
                Arc::clone(&old.sealed)
            } else {
                [&old.sealed, sealed].concat().into()
            },
            tail: Arc::clone(&tail),
        });
    }
}
