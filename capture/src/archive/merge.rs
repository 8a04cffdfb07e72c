//! Which segments a checkpoint writes afresh.
//!
//! A small segment is rewritten only together with at least half its size in other pages, so a
//! page is rewritten a logarithmic number of times, and only that many small files are left. A
//! segment that is a quarter garbage is rewritten to free the space.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::segment::{Extent, Segment};

/// A section of this size gets a file to itself, and is never merged again.
pub(super) const LARGE_SECTION_BYTES: u64 = 2 << 20;
/// Bounds the time that one checkpoint spends on merging, however many tables share a segment.
const MAX_MERGED_BYTES: u64 = 128 << 20;
/// A file smaller than this takes up a whole disk block all the same.
const TINY_BYTES: u64 = 4 << 10;

/// What is still needed of each segment, and what is about to be written to each folder.
#[derive(Default)]
pub(super) struct Census {
    segments: BTreeMap<u64, Usage>,
    fresh_bytes: BTreeMap<Option<String>, u64>,
}

struct Usage {
    segment: Arc<Segment>,
    bytes: u64,
    extents: Vec<Extent>,
}

impl Census {
    pub(super) fn count_stored(&mut self, extent: &Extent) {
        let unused =
            || Usage { segment: Arc::clone(&extent.segment), bytes: 0, extents: Vec::new() };
        let usage = self.segments.entry(extent.record.segment).or_insert_with(unused);
        usage.bytes = usage.bytes.saturating_add(extent.record.live_bytes);
        usage.extents.push(extent.clone());
    }

    pub(super) fn count_fresh(&mut self, folder: Option<&str>, bytes: u64) {
        if (1..LARGE_SECTION_BYTES).contains(&bytes) {
            *self.fresh_bytes.entry(folder.map(str::to_owned)).or_default() += bytes;
        }
    }

    /// The ids of the segments to rewrite.
    pub(super) fn choose(mut self) -> BTreeSet<u64> {
        let mut usages: Vec<_> = self.segments.into_values().collect();
        usages.sort_by_key(|usage| usage.bytes);
        let mut chosen = BTreeSet::new();
        for Usage { segment, bytes, extents } in usages {
            let merged = self.fresh_bytes.entry(segment.record.folder.clone()).or_default();
            let is_small = bytes / (extents.len() as u64) < LARGE_SECTION_BYTES
                && merged.saturating_add(bytes) <= MAX_MERGED_BYTES;
            let is_worth_merging =
                is_small && *merged > 0 && bytes <= (2 * *merged).max(TINY_BYTES);
            let is_wasteful = bytes < segment.record.page_bytes / 4 * 3;
            // Damage that is still wanted is left to those who read it, and does not stop capture.
            if (is_worth_merging || is_wasteful || segment.is_known_damaged())
                && (segment.verify().is_ok() || extents.iter().all(Extent::is_readable))
            {
                *merged += if is_small { bytes } else { 0 };
                chosen.insert(segment.record.id);
            }
        }
        chosen
    }
}
