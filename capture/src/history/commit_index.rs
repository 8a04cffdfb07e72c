//! A database's captured commits, by LSN and by time: SQL Server's `cdc.lsn_time_mapping`.

use std::fmt;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use arc_swap::ArcSwapOption;
use rowtide_engine::types::DateTime;
use rowtide_engine::{Lsn, Stamp};

use super::commit_columns::Neighbours;
use super::{Commit, CommitPage, History, Summary};
use crate::error::Result;
use crate::pipeline::LanePlan;

/// So many slots hold at most 4 MiB of pages.
const SLOT_BITS: u32 = 8;

/// Pages decoded lately, each in the slot that its first LSN hashes to. A query may make a look-up
/// for each of its rows, in any order.
pub(crate) struct RecentPages([ArcSwapOption<Arc<[Commit]>>; 1 << SLOT_BITS]);

impl Default for RecentPages {
    fn default() -> Self {
        Self(std::array::from_fn(|_| ArcSwapOption::empty()))
    }
}

impl RecentPages {
    fn decode(&self, page: &CommitPage) -> Result<Arc<[Commit]>> {
        let ends = Some((page.summary.first, page.summary.last.lsn));
        let hash = page.summary.first.get().wrapping_mul(0x9E37_79B9_7F4A_7C15);
        // Oversized pages share one slot, which keeps the bound.
        let slot = &self.0[if page.is_oversized() { 0 } else { hash >> (64 - SLOT_BITS) } as usize];
        if let Some(recent) = slot.load().as_deref().filter(|recent| ends_of(recent) == ends) {
            return Ok(Arc::clone(recent));
        }
        let commits = page.commits()?;
        slot.store(Some(Arc::new(Arc::clone(&commits))));
        Ok(commits)
    }
}

fn ends_of(commits: &[Commit]) -> Option<(Lsn, Lsn)> {
    Some((commits.first()?.stamp.lsn, commits.last()?.stamp.lsn))
}

/// The commits of one database that cleanup has left, pinned as they stood when it was taken.
#[derive(Clone, Default)]
pub struct CommitIndex(Option<Pinned>);

#[derive(Clone)]
struct Pinned {
    history: Arc<History<CommitPage>>,
    recent: Arc<RecentPages>,
    floor: Lsn,
    last: Stamp,
}

impl fmt::Debug for CommitIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CommitIndex").field("last", &self.last()).finish_non_exhaustive()
    }
}

impl CommitIndex {
    pub(crate) fn pin(lane: &LanePlan, last: Option<Stamp>) -> Self {
        let (history, recent) = (lane.commits.history(), Arc::clone(&lane.recent));
        Self(last.map(|last| Pinned { history, recent, floor: lane.floor, last }))
    }

    /// The latest commit, whose LSN is the database's max LSN.
    pub fn last(&self) -> Option<Stamp> {
        self.0.as_ref().map(|pinned| pinned.last)
    }

    /// The commit with exactly this LSN.
    pub fn get(&self, lsn: Lsn) -> Result<Option<Commit>> {
        self.range(lsn..=lsn).next().transpose()
    }

    /// The commits in a range, in order. Pages are decoded as the iterator reaches them.
    pub fn range(&self, range: impl RangeBounds<Lsn>) -> Commits {
        let low = match range.start_bound() {
            Bound::Included(&lsn) => lsn,
            Bound::Excluded(&lsn) => lsn.next(),
            Bound::Unbounded => Lsn::ZERO,
        };
        let high = match range.end_bound() {
            Bound::Included(&lsn) => lsn,
            Bound::Excluded(&lsn) => lsn.previous(),
            Bound::Unbounded => Lsn::MAX,
        };
        let (low, high) = self
            .0
            .as_ref()
            .map_or((low, high), |pinned| (low.max(pinned.floor), high.min(pinned.last.lsn)));
        Commits { index: self.0.clone(), low, high, page: Arc::default() }
    }

    /// The last commit whose time is early and the first whose time is not. `is_early` must hold
    /// for all times up to some time, and for none after it.
    pub fn split_by_time(
        &self,
        is_early: impl Fn(DateTime) -> bool,
    ) -> Result<(Option<Stamp>, Option<Stamp>)> {
        self.split(|stamp| is_early(stamp.time))
    }

    /// The time of the commit with exactly this LSN; much quicker than [`get`](Self::get).
    pub fn time_of(&self, lsn: Lsn) -> Result<Option<DateTime>> {
        let (_, next) = self.split(|stamp| stamp.lsn < lsn)?;
        Ok(next.filter(|stamp| stamp.lsn == lsn).map(|stamp| stamp.time))
    }

    fn split(&self, is_early: impl Fn(Stamp) -> bool) -> Result<Neighbours> {
        let Some(Pinned { history, floor, last, .. }) = &self.0 else { return Ok((None, None)) };
        // The pages may have more at either end than was pinned.
        let is_early =
            |stamp: Stamp| (stamp.lsn < *floor) | (stamp.lsn <= last.lsn) & is_early(stamp);
        let ends_late =
            |page: &Summary| matches!(page, Summary::Commits(page) if !is_early(page.last));
        let (mut early, late) =
            history.first_page(ends_late)?.map_or(Ok((None, None)), |page| page.split(is_early))?;
        if early.is_none() {
            let before = late.map_or(Lsn::MAX, |late| late.lsn.previous());
            early = history.last_page(before)?.map(|page| page.summary.last);
        }
        Ok((early.filter(|early| early.lsn >= *floor), late.filter(|late| late.lsn <= last.lsn)))
    }
}

/// Iterates over part of a [`CommitIndex`], from either end. Nothing follows an error.
pub struct Commits {
    /// `None` once finished.
    index: Option<Pinned>,
    low: Lsn,
    high: Lsn,
    page: Arc<[Commit]>,
}

impl fmt::Debug for Commits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commits")
            .field("low", &self.low)
            .field("high", &self.high)
            .finish_non_exhaustive()
    }
}

impl Commits {
    /// Makes sure of the page that covers `lsn`, or else of the one that `find` gives.
    fn turn_to(
        &mut self,
        lsn: Lsn,
        find: impl FnOnce(&History<CommitPage>) -> Result<Option<CommitPage>>,
    ) -> Option<Result<()>> {
        let index = self.index.as_ref().filter(|_| self.low <= self.high)?;
        if ends_of(&self.page).is_none_or(|(first, last)| !(first..=last).contains(&lsn)) {
            match find(&index.history).transpose()?.and_then(|page| index.recent.decode(&page)) {
                Ok(page) => self.page = page,
                Err(error) => {
                    self.index = None;
                    return Some(Err(error));
                }
            }
        }
        Some(Ok(()))
    }
}

impl Iterator for Commits {
    type Item = Result<Commit>;

    fn next(&mut self) -> Option<Result<Commit>> {
        let low = self.low;
        if let Err(error) =
            self.turn_to(low, |history| history.first_page(|page| page.last_commit() >= low))?
        {
            return Some(Err(error));
        }
        let commit = self.page.get(self.page.partition_point(|commit| commit.stamp.lsn < low))?;
        self.low = commit.stamp.lsn.next();
        (commit.stamp.lsn <= self.high).then(|| Ok(commit.clone()))
    }
}

impl DoubleEndedIterator for Commits {
    fn next_back(&mut self) -> Option<Result<Commit>> {
        let high = self.high;
        if let Err(error) = self.turn_to(high, |history| history.last_page(high))? {
            return Some(Err(error));
        }
        let commit =
            self.page[..self.page.partition_point(|commit| commit.stamp.lsn <= high)].last()?;
        self.high = commit.stamp.lsn.previous();
        (commit.stamp.lsn >= self.low).then(|| Ok(commit.clone()))
    }
}
