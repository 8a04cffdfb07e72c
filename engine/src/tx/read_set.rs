//! What a transaction has read, and so needs to stay as it was.

use hashbrown::{HashMap, HashSet};

use crate::catalog::ObjectId;
use crate::lsm::{KeyRange, space_of};

/// With more keys or ranges than these, a set is widened to one range for each table or index. That
/// bounds its memory, and can only add conflicts.
const MAX_KEYS: usize = 1 << 16;
const MAX_RANGES: usize = 1 << 14;

#[derive(Debug, Default)]
pub(super) struct ReadSet {
    /// Keys whose values, or absence, were read.
    pub(super) values: KeySet,
    /// Keys that only have to go on existing: the parents that foreign keys found.
    pub(super) existence: KeySet,
    /// Tables whose definitions were relied on.
    pub(super) tables: HashSet<ObjectId>,
}

#[derive(Debug, Default)]
pub(super) struct KeySet {
    pub(super) keys: HashSet<Box<[u8]>>,
    /// Each lies within one space.
    pub(super) ranges: Vec<KeyRange>,
    /// How many of `ranges` there were when they were last sorted and made disjoint.
    tidy_len: usize,
}

impl KeySet {
    pub(super) fn add_key(&mut self, key: &[u8]) {
        self.keys.get_or_insert_with(key, |key| key.into());
        if self.keys.len() > MAX_KEYS {
            self.coarsen();
        }
    }

    pub(super) fn add_range(&mut self, range: KeyRange) {
        self.ranges.push(range);
        if self.ranges.len() > 2 * MAX_RANGES {
            self.tidy();
            if self.ranges.len() > MAX_RANGES {
                self.coarsen();
            }
        }
    }

    /// Readies the set for [`contains`](Self::contains).
    pub(super) fn tidy(&mut self) {
        if self.tidy_len != self.ranges.len() {
            self.ranges.sort();
            self.ranges.dedup_by(|next, kept| {
                let joins =
                    next.start <= kept.end && space_of(&next.start) == space_of(&kept.start);
                if joins && next.end > kept.end {
                    kept.end = std::mem::take(&mut next.end);
                }
                joins
            });
            self.tidy_len = self.ranges.len();
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.keys.is_empty() && self.ranges.is_empty()
    }

    pub(super) fn contains(&self, key: &[u8]) -> bool {
        let candidate = self.ranges.get(self.ranges.partition_point(|range| *range.end <= *key));
        self.keys.contains(key) || candidate.is_some_and(|range| *range.start <= *key)
    }

    fn coarsen(&mut self) {
        let points = self
            .keys
            .drain()
            .map(|key| KeyRange { end: KeyRange::just_after(&key), start: key.into() });
        let mut hulls = HashMap::<ObjectId, KeyRange>::new();
        for range in points.chain(self.ranges.drain(..)) {
            let hull = hulls.entry(space_of(&range.start)).or_insert_with(|| range.clone());
            if range.start < hull.start {
                hull.start = range.start;
            }
            if range.end > hull.end {
                hull.end = range.end;
            }
        }
        self.ranges.extend(hulls.into_values());
        self.tidy_len = 0;
    }
}
