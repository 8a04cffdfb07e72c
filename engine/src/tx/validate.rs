//! The one conflict check: has anything that a transaction read changed between two views?

use super::read_set::{KeySet, ReadSet};
use super::write_set::WriteSet;
use crate::catalog::{Edit, Table};
use crate::error::Result;
use crate::lsm::{Direction, KeyRange, Merge, Probe};
use crate::store::View;

/// What a transaction depends on. Every write has read its own key.
pub(super) struct Dependencies<'a> {
    pub(super) reads: &'a mut ReadSet,
    pub(super) writes: &'a WriteSet,
    pub(super) edits: &'a [Edit],
}

/// Whether a key's two values are as good as each other; an empty one is absent.
type Agrees = fn(&[u8], &[u8]) -> bool;

const SAME_VALUE: Agrees = |old, new| old == new;
const STILL_THERE: Agrees = |old, new| old.is_empty() || !new.is_empty();

impl Dependencies<'_> {
    pub(super) fn hold(self, old: &View, new: &View) -> Result<bool> {
        let (before, after) = (&old.head.catalog, &new.head.catalog);
        if before.version() != after.version() {
            let same = |&id| {
                before.table_by_id(id).map(Table::revision)
                    == after.table_by_id(id).map(Table::revision)
            };
            if !self.reads.tables.iter().all(same) || !before.edits_hold_on(self.edits, after) {
                return Ok(false);
            }
        }
        let ReadSet { values, existence, .. } = self.reads;
        if values.is_empty() && existence.is_empty() && self.writes.is_empty() {
            return Ok(true);
        }
        values.tidy();
        existence.tidy();

        // Usually the commits in between are few, and still in memory.
        if let Some(written) = new.written_since(&old.head) {
            for entry in written {
                let removed_parent = entry.value.is_empty() && existence.contains(entry.key);
                if removed_parent
                    || values.contains(entry.key)
                    || self.writes.get(&Probe::new(entry.key))?.is_some()
                {
                    return Ok(false);
                }
            }
            return Ok(true);
        }

        // Comparing states misses a row that came and went, which the log still has in its old type.
        let alters = self.edits.iter().any(|edit| matches!(edit, Edit::PutTable(_)));
        if alters && !values.ranges.is_empty() {
            return Ok(false);
        }

        // Otherwise everything is read again, from both.
        let everything = KeyRange::everything();
        for entry in Merge::new(
            self.writes.scan(&everything, Direction::Forward)?,
            &everything,
            Direction::Forward,
        )? {
            if !key_agrees(entry?.key, old, new, SAME_VALUE)? {
                return Ok(false);
            }
        }
        Ok(set_agrees(values, old, new, SAME_VALUE)?
            && set_agrees(existence, old, new, STILL_THERE)?)
    }
}

fn key_agrees(key: &[u8], old: &View, new: &View, agrees: Agrees) -> Result<bool> {
    let probe = Probe::new(key);
    Ok(agrees(old.get(&probe)?, new.get(&probe)?))
}

fn set_agrees(set: &KeySet, old: &View, new: &View, agrees: Agrees) -> Result<bool> {
    for key in &set.keys {
        if !key_agrees(key, old, new, agrees)? {
            return Ok(false);
        }
    }
    for range in &set.ranges {
        for view in [old, new] {
            for entry in view.scan(range, Direction::Forward, Vec::new())?.live() {
                if !key_agrees(entry?.key, old, new, agrees)? {
                    return Ok(false);
                }
            }
        }
    }
    Ok(true)
}
