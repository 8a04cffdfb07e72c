//! Tiered compaction: which runs to merge, and the merge. A read pays one probe for each run, and a
//! row is rewritten about once each time that the data around it grows sixfold.

use std::ops::Range;
use std::sync::Arc;

use super::files::SegmentFiles;
use super::key::{KeyRange, space_of};
use super::merge::{Direction, Merge};
use super::run::{Run, size_of_all};
use super::segment::Segment;
use crate::catalog::ObjectId;
use crate::env::Caching;
use crate::error::Result;

/// So many runs of like size are merged.
const FAN_IN: usize = 6;
/// A run belongs to a tier unless it is so many times as large as the largest newer one.
const TIER_RATIO: u64 = 3;
/// With more runs than this, the newest are merged whatever their sizes.
const MAX_TIERED_RUNS: usize = 16;
/// A larger merge stays on one thread: two would get so far ahead of the disk that commits stall.
const MAX_HALVED_BYTES: u64 = 512 << 20;

/// What a merge does with tombstones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tombstones {
    /// Older runs may still hold their keys.
    Keep,
    /// The merge includes the oldest run.
    Drop,
}

/// Two adjoining runs, of those given newest first, that make one as they are; and that one. So a
/// table that is only appended to stays a single run.
pub(crate) fn join_runs(files: &SegmentFiles, runs: &[Arc<Run>]) -> Option<(Range<usize>, Run)> {
    runs.array_windows().enumerate().find_map(|(place, [newer, older])| {
        // Only a merge gets rid of small files and of tombstones.
        let is_large = files.is_large(newer.size().shared_by(newer.segments.len()));
        let joined = (is_large && newer.tombstones() == 0).then(|| older.beside(newer))??;
        Some((place..place + 2, joined))
    })
}

/// The adjoining runs, of those given newest first, that are due to be merged.
pub(crate) fn runs_to_merge(runs: &[Arc<Run>]) -> Option<Range<usize>> {
    let (oldest, newer) = runs.split_last()?;
    let (tombstones, bytes) = newer
        .iter()
        .fold((0, 0), |(count, bytes), run| (count + run.tombstones(), bytes + run.size().bytes));
    // Either way, much of the space may be that of rows which are gone.
    if 2 * tombstones > oldest.size().entries
        || (newer.len() > 1 && bytes > 2 * oldest.size().bytes)
    {
        return Some(0..runs.len());
    }
    let tier_from = |start: usize| {
        let (mut end, mut largest) = (start + 1, runs[start].size().bytes);
        while let Some(next) =
            runs.get(end).map(|run| run.size().bytes).filter(|&next| next < TIER_RATIO * largest)
        {
            (end, largest) = (end + 1, largest.max(next));
        }
        start..end
    };
    (0..runs.len())
        .map(tier_from)
        .find(|tier| tier.len() >= FAN_IN)
        .or((runs.len() > MAX_TIERED_RUNS).then_some(0..FAN_IN))
}

/// Merges `runs`, given newest first, leaving out the spaces that are not live. Only segments that
/// overlap, or are small, are rewritten: a table that is only appended to is not copied once its
/// segments are large.
pub(crate) fn merge_runs(
    files: &SegmentFiles,
    runs: &[Arc<Run>],
    tombstones: Tombstones,
    is_live: impl Fn(ObjectId) -> bool + Sync,
) -> Result<Run> {
    let is_dead = |segment: &Segment| {
        let space = space_of(segment.first_key());
        space == space_of(segment.last_key()) && !is_live(space)
    };
    let alive = |run: &Arc<Run>| {
        Run::new(run.segments.iter().filter(|segment| !is_dead(segment)).cloned().collect())
    };
    let runs: Vec<_> = runs.iter().map(alive).collect();
    let mut segments: Vec<_> = runs.iter().flat_map(|run| &run.segments).collect();
    segments.sort_by_key(|segment| segment.first_key());
    let can_stay = |segment: &Segment| {
        space_of(segment.first_key()) == space_of(segment.last_key())
            && files.is_large(segment.size())
            && (tombstones == Tombstones::Keep || segment.tombstones == 0)
    };
    let write = |range: &KeyRange| {
        let mut sources = Vec::new();
        runs.iter().try_for_each(|run| run.scan(range, Direction::Forward, &mut sources))?;
        let mut last_space = None;
        let kept = Merge::new(sources, range, Direction::Forward)?.filter(|entry| {
            let Ok(entry) = entry else { return true };
            let space = space_of(entry.key);
            last_space.take_if(|(last, _)| *last != space);
            last_space.get_or_insert_with(|| (space, is_live(space))).1
                && (tombstones == Tombstones::Keep || !entry.value.is_empty())
        });
        Run::write(files, Caching::Keep, kept).map(|run| run.segments)
    };
    let rewrite = |range: &KeyRange| match halves(files, &runs, range)? {
        None => write(range),
        Some([low, high]) => {
            files.both(|| write(&low), || write(&high)).map(|(low, high)| [low, high].concat())
        }
    };

    let (mut merged, mut rest, mut reached) = (Vec::new(), KeyRange::everything(), None::<&[u8]>);
    for (index, &segment) in segments.iter().enumerate() {
        let alone = reached < Some(segment.first_key())
            && segments.get(index + 1).is_none_or(|next| segment.last_key() < next.first_key());
        reached = reached.max(Some(segment.last_key()));
        if alone && can_stay(segment) {
            let start =
                std::mem::replace(&mut rest.start, KeyRange::just_after(segment.last_key()));
            merged.extend(rewrite(&KeyRange { start, end: segment.first_key().to_vec() })?);
            merged.push(Arc::clone(segment));
        }
    }
    merged.extend(rewrite(&rest)?);
    Ok(Run::new(merged))
}

/// `range`, cut in the middle of the run that has most of it, if that would fill a segment. No
/// segment of `runs` may lie partly within it.
fn halves(files: &SegmentFiles, runs: &[Run], range: &KeyRange) -> Result<Option<[KeyRange; 2]>> {
    let parts = runs.iter().map(|run| run.within(range)).map(|part| (size_of_all(part), part));
    let parts = Vec::from_iter(parts);
    let bytes: u64 = parts.iter().map(|(size, _)| size.bytes).sum();
    let largest = parts.into_iter().max_by_key(|(size, _)| size.bytes);
    let Some((size, segments)) =
        largest.filter(|&(size, _)| files.is_full(size) && bytes <= MAX_HALVED_BYTES)
    else {
        return Ok(None);
    };
    let mut rank = size.entries / 2;
    for segment in segments {
        if rank < segment.entries {
            let middle = segment.key_of(rank)?.to_vec();
            let low = KeyRange { start: range.start.clone(), end: middle.clone() };
            return Ok(Some([low, KeyRange { start: middle, end: range.end.clone() }]));
        }
        rank -= segment.entries;
    }
    Ok(None)
}
