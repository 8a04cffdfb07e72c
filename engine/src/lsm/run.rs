//! A sorted run: segments whose keys do not overlap.

use std::sync::Arc;

use super::files::{SegmentFiles, Size};
use super::key::{KeyRange, Probe, leading, space_of};
use super::merge::{Direction, Entry, Source};
use super::segment::{Segment, stored_len};
use super::segment_writer::SegmentWriter;
use crate::env::{Caching, FileKind};
use crate::error::Result;

#[derive(Debug)]
pub(crate) struct Run {
    /// In key order.
    pub(crate) segments: Vec<Arc<Segment>>,
    /// The start of each segment's last key, side by side, so that a search stays in the cache.
    ends: Vec<u128>,
}

impl Run {
    pub(crate) fn new(segments: Vec<Arc<Segment>>) -> Self {
        Self {
            ends: segments.iter().map(|segment| leading(segment.last_key())).collect(),
            segments,
        }
    }

    /// Writes sorted entries to draft segments. A large segment ends with its space, so that a large
    /// table gets files of its own, which a compaction can leave alone and a drop can remove.
    pub(crate) fn write<'a>(
        files: &'a SegmentFiles,
        caching: Caching,
        entries: impl Iterator<Item = Result<Entry<'a>>>,
    ) -> Result<Self> {
        let (mut segments, mut open) = (Vec::new(), None::<SegmentWriter<'a>>);
        for entry in entries {
            let entry = entry?;
            if let Some(full) = open.take_if(|writer| {
                files.is_full(writer.size())
                    || (space_of(writer.last_key) != space_of(entry.key)
                        && files.is_large(writer.size()))
            }) {
                segments.push(Arc::new(full.finish()?));
            }
            match &mut open {
                Some(writer) => writer,
                None => open.insert(SegmentWriter::create(files, caching, entry.key)?),
            }
            .add(entry)?;
        }
        segments.extend(open.map(SegmentWriter::finish).transpose()?.map(Arc::new));
        Ok(Self::new(segments))
    }

    /// The segments of both as one run, if none overlaps another.
    pub(crate) fn beside(&self, other: &Self) -> Option<Self> {
        let mut segments = [&self.segments[..], &other.segments].concat();
        segments.sort_by(|a, b| a.first_key().cmp(b.first_key()));
        segments.is_sorted_by(|a, b| a.last_key() < b.first_key()).then(|| Self::new(segments))
    }

    pub(super) fn tombstones(&self) -> usize {
        self.segments.iter().map(|segment| segment.tombstones).sum()
    }

    pub(super) fn size(&self) -> Size {
        size_of_all(&self.segments)
    }

    /// The segments that may have keys in `range`.
    pub(super) fn within(&self, range: &KeyRange) -> &[Arc<Segment>] {
        let from = &self.segments
            [self.segments.partition_point(|segment| segment.last.key < range.start)..];
        &from[..from.partition_point(|segment| segment.overlaps(range))]
    }

    #[inline]
    pub(crate) fn get(&self, probe: &Probe<'_>) -> Result<Option<&[u8]>> {
        self.segment_for(probe).map_or(Ok(None), |segment| self.segments[segment].get(probe))
    }

    /// The place of the segment whose keys span this one.
    #[inline(always)]
    pub(super) fn segment_for(&self, probe: &Probe<'_>) -> Option<usize> {
        let mut index = self.ends.partition_point(|&end| end < probe.leading);
        if self.ends.get(index) == Some(&probe.leading) {
            index += self.segments[index..]
                .partition_point(|segment| probe.compare(&segment.last).is_gt());
        }
        probe.compare(&self.segments.get(index)?.first).is_ge().then_some(index)
    }

    pub(crate) fn scan<'a>(
        &'a self,
        range: &KeyRange,
        direction: Direction,
        sources: &mut Vec<Source<'a>>,
    ) -> Result<()> {
        match (direction, self.within(range)) {
            (_, []) => {}
            (Direction::Forward, [segment, rest @ ..]) => {
                let offset = segment.offset_of(segment.rank(&range.start)?)?;
                sources.push(Box::new(Forward { segment, offset, rest: rest.iter() }));
            }
            (Direction::Backward, [rest @ .., last]) => {
                let whole = rest.iter().rev().map(|segment| (segment, segment.entries));
                let parts = [(last, last.rank(&range.end)?)].into_iter().chain(whole);
                sources.push(Box::new(parts.flat_map(|(segment, below)| {
                    (0..below).rev().map(|rank| segment.entry_at(segment.offset_of(rank)?))
                })));
            }
        }
        Ok(())
    }
}

pub(super) fn size_of_all(segments: &[Arc<Segment>]) -> Size {
    Size {
        bytes: segments.iter().map(|segment| segment.size().bytes).sum(),
        entries: segments.iter().map(|segment| segment.entries).sum(),
    }
}

/// Entries as they lie, one after another.
struct Forward<'a> {
    segment: &'a Segment,
    offset: usize,
    rest: std::slice::Iter<'a, Arc<Segment>>,
}

impl<'a> Iterator for Forward<'a> {
    type Item = Result<Entry<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.offset >= self.segment.entries_end {
            (self.segment, self.offset) = (self.rest.next()?, FileKind::HEADER_BYTES);
        }
        Some(self.segment.entry_at(self.offset).inspect(|&entry| self.offset += stored_len(entry)))
    }
}
