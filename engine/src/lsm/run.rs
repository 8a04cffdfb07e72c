//! A sorted run: segments whose keys do not overlap.

use std::sync::Arc;

use super::key::{KeyRange, Probe, leading, space_of};
use super::merge::{Direction, Entry, Source};
use super::segment::{Segment, SegmentFiles, SegmentWriter};
use crate::error::Result;

/// A segment that has reached this share of its full size ends with its space, so that a large
/// table gets files of its own, which a compaction can leave alone and a drop can remove.
const OWN_FILE_SHARE: usize = 16;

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

    /// Writes sorted entries to draft segments.
    pub(crate) fn write<'a>(
        files: &'a SegmentFiles,
        entries: impl Iterator<Item = Result<Entry<'a>>>,
    ) -> Result<Self> {
        let (mut segments, mut open) = (Vec::new(), None::<SegmentWriter<'a>>);
        for entry in entries {
            let entry = entry?;
            if let Some(full) = open.take_if(|writer| {
                let same_space = space_of(writer.last_key) == space_of(entry.key);
                writer.len()
                    >= if same_space {
                        files.segment_bytes
                    } else {
                        files.segment_bytes / OWN_FILE_SHARE
                    }
            }) {
                segments.push(Arc::new(full.finish()?));
            }
            match &mut open {
                Some(writer) => writer.add(entry)?,
                None => open.insert(SegmentWriter::create(files, entry.key)?).add(entry)?,
            }
        }
        segments.extend(open.map(SegmentWriter::finish).transpose()?.map(Arc::new));
        Ok(Self::new(segments))
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.segments.iter().map(|segment| segment.file().len()).sum()
    }

    #[inline]
    pub(crate) fn get(&self, probe: &Probe<'_>) -> Result<Option<&[u8]>> {
        self.segment_for(probe).map_or(Ok(None), |segment| segment.get(probe))
    }

    #[inline]
    pub(super) fn segment_for(&self, probe: &Probe<'_>) -> Option<&Segment> {
        let mut index = self.ends.partition_point(|&end| end < probe.leading);
        if self.ends.get(index) == Some(&probe.leading) {
            index += self.segments[index..]
                .partition_point(|segment| probe.compare(&segment.last).is_gt());
        }
        self.segments
            .get(index)
            .filter(|segment| probe.compare(&segment.first).is_ge())
            .map(|segment| &**segment)
    }

    pub(crate) fn scan<'a>(
        &'a self,
        range: &KeyRange,
        direction: Direction,
        sources: &mut Vec<Source<'a>>,
    ) -> Result<()> {
        let from = &self.segments
            [self.segments.partition_point(|segment| segment.last.key < range.start)..];
        let within = &from[..from.partition_point(|segment| segment.overlaps(range))];
        let (first, rest) = match direction {
            Direction::Forward => within.split_first(),
            Direction::Backward => within.split_last(),
        }
        .unzip();
        let (Some(first), Some(rest)) = (first, rest) else { return Ok(()) };
        let head = first.walk(first.rank(direction.first_bound(range))?, direction);
        sources.push(match direction {
            _ if rest.is_empty() => Box::new(head),
            Direction::Forward => Box::new(
                head.chain(rest.iter().flat_map(move |segment| segment.walk(0, direction))),
            ),
            Direction::Backward => Box::new(head.chain(
                rest.iter().rev().flat_map(move |segment| segment.walk(segment.entries, direction)),
            )),
        });
        Ok(())
    }
}
