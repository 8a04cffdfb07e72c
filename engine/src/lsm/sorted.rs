//! Append now, sort later: key order over an append-only buffer, made only when a scan asks.
//!
//! What was appended since the last scan becomes a sorted run of offsets. Runs of like size are
//! joined, so there are few, and each entry is sorted a logarithmic number of times.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::key::{KeyRange, leading};
use super::memory::prefetch_entry;
use super::merge::{Direction, Entry, Source};

/// How many entries ahead of a scan to prefetch.
const LOOKAHEAD: usize = 12;

/// Entries with keys, in the order written, each known by its offset.
pub(crate) trait KeyedBuffer<'a>: Copy + 'a {
    fn bytes(self) -> &'a [u8];
    /// The key of the entry at `offset`, and the offset of the next entry.
    fn key_at(self, offset: usize) -> (&'a [u8], usize);
    /// What a scan gives for the key whose newest entry is at `offset`.
    fn entry_at(self, offset: usize) -> Option<Entry<'a>>;
}

#[derive(Debug, Default)]
pub(crate) struct SortedView {
    /// Oldest first, covering adjoining parts of the buffer.
    runs: Mutex<Vec<SortedRun>>,
}

#[derive(Clone, Debug)]
struct SortedRun {
    covers: Range<usize>,
    /// The newest entry of each key, in key order.
    offsets: Arc<[u32]>,
}

impl SortedView {
    /// Adds sources, newest first, for the entries of `buffer` from `first` on.
    pub(crate) fn scan<'a>(
        &self,
        buffer: impl KeyedBuffer<'a>,
        first: usize,
        range: &KeyRange,
        direction: Direction,
        sources: &mut Vec<Source<'a>>,
    ) {
        let mut runs = self.runs.lock();
        let (mut start, end) =
            (runs.last().map_or(first, |run| run.covers.end), buffer.bytes().len());
        if start < end {
            while let Some(joined) = runs.pop_if(|run| run.covers.len() <= 2 * (end - start)) {
                start = joined.covers.start;
            }
            runs.push(SortedRun { covers: start..end, offsets: sort(buffer, start..end) });
        }
        for offsets in runs.iter().rev().map(|run| Arc::clone(&run.offsets)) {
            let bound = direction.first_bound(range);
            let split = offsets.partition_point(|&offset| buffer.key_at(offset as usize).0 < bound);
            sources.push(Box::new(direction.walk(split, offsets.len()).filter_map(move |index| {
                if let Some(&ahead) = offsets.get(direction.step(index, LOOKAHEAD)) {
                    prefetch_entry(buffer.bytes(), ahead as usize);
                }
                buffer.entry_at(offsets[index] as usize).map(Ok)
            })));
        }
    }

    /// Forgets the entries from `len` on.
    pub(crate) fn truncate(&mut self, len: usize) {
        self.runs.get_mut().retain(|run| run.covers.end <= len);
    }
}

/// Key bytes in a sort word. The other four hold the offset, inverted so that the newest comes first.
const DIGIT_BYTES: usize = 12;

fn word(key: &[u8], depth: usize, offset: u32) -> u128 {
    leading(key.get(depth..).unwrap_or_default()) & !u128::from(u32::MAX) | u128::from(!offset)
}

fn sort<'a>(buffer: impl KeyedBuffer<'a>, part: Range<usize>) -> Arc<[u32]> {
    let (mut words, mut offset) = (Vec::new(), part.start);
    while offset < part.end {
        let (key, next) = buffer.key_at(offset);
        prefetch_entry(buffer.bytes(), offset + 2048);
        words.push(word(key, 0, offset as u32));
        offset = next;
    }
    let mut offsets = Vec::with_capacity(words.len());
    sort_words(buffer, &mut words, 0, &mut offsets);
    offsets.into()
}

/// Sorts plain numbers, and goes back to the keys only where their bytes so far tie.
fn sort_words<'a>(
    buffer: impl KeyedBuffer<'a>,
    words: &mut [u128],
    depth: usize,
    offsets: &mut Vec<u32>,
) {
    words.sort_unstable();
    let depth = depth + DIGIT_BYTES;
    for tied in words.chunk_by_mut(|a, b| a >> 32 == b >> 32) {
        let newest = !(tied[0] as u32);
        // No key is a prefix of another, so if one ends here they are all the same.
        if tied.len() == 1 || buffer.key_at(newest as usize).0.len() <= depth {
            offsets.push(newest);
            continue;
        }
        for tie in tied.iter_mut() {
            let offset = !(*tie as u32);
            *tie = word(buffer.key_at(offset as usize).0, depth, offset);
        }
        sort_words(buffer, tied, depth, offsets);
    }
}
