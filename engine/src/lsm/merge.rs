//! Merging sorted sources into one stream in which the newest entry of each key wins.

use std::cmp::Ordering;
use std::collections::binary_heap::{BinaryHeap, PeekMut};

use super::key::{KeyRange, leading};
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry<'a> {
    pub(crate) key: &'a [u8],
    /// Empty for a tombstone.
    pub(crate) value: &'a [u8],
}

/// Entries with distinct keys, in a scan's direction, from its first bound on.
pub(crate) type Source<'a> = Box<dyn Iterator<Item = Result<Entry<'a>>> + 'a>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Direction {
    #[default]
    Forward,
    Backward,
}

impl Direction {
    /// The bound that a scan of `range` starts from.
    pub(super) fn first_bound(self, range: &KeyRange) -> &[u8] {
        match self {
            Self::Forward => &range.start,
            Self::Backward => &range.end,
        }
    }

    /// The indexes that a scan visits among `len` items, of which `split` are below its first bound.
    pub(super) fn walk(self, split: usize, len: usize) -> impl Iterator<Item = usize> {
        let (first, count) = match self {
            Self::Forward => (split, len - split),
            Self::Backward => (split.wrapping_sub(1), split),
        };
        (0..count).map(move |steps| self.step(first, steps))
    }

    #[inline]
    pub(super) fn step(self, index: usize, steps: usize) -> usize {
        match self {
            Self::Forward => index.wrapping_add(steps),
            Self::Backward => index.wrapping_sub(steps),
        }
    }
}

/// A source's next entry. The greatest is the one to give next.
struct Head<'a> {
    leading: u128,
    entry: Entry<'a>,
    source: usize,
    direction: Direction,
}

impl Ord for Head<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let keys =
            self.leading.cmp(&other.leading).then_with(|| self.entry.key.cmp(other.entry.key));
        let keys = if self.direction == Direction::Forward { keys.reverse() } else { keys };
        keys.then(other.source.cmp(&self.source))
    }
}

impl PartialOrd for Head<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Head<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Head<'_> {}

/// Gives tombstones too. Nothing follows an error.
pub(crate) struct Merge<'a> {
    sources: Vec<Source<'a>>,
    heads: BinaryHeap<Head<'a>>,
    last_bound: Vec<u8>,
    last_leading: u128,
}

impl<'a> Merge<'a> {
    /// Merges `sources`, given newest first, as far as `range` goes.
    pub(crate) fn new(
        mut sources: Vec<Source<'a>>,
        range: &KeyRange,
        direction: Direction,
    ) -> Result<Self> {
        let mut heads = BinaryHeap::with_capacity(sources.len());
        for (source, entries) in sources.iter_mut().enumerate() {
            if let Some(entry) = entries.next().transpose()? {
                heads.push(Head { leading: leading(entry.key), entry, source, direction });
            }
        }
        let last_bound = if direction == Direction::Forward { &range.end } else { &range.start };
        Ok(Self {
            sources,
            heads,
            last_leading: leading(last_bound),
            last_bound: last_bound.clone(),
        })
    }

    /// The entries that are not tombstones.
    pub(crate) fn live(self) -> impl Iterator<Item = Result<Entry<'a>>> {
        self.filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.value.is_empty()))
    }

    /// Moves every source past `key`.
    #[inline]
    fn pass(&mut self, key_leading: u128, key: &[u8]) -> Result<()> {
        while let Some(mut head) = self.heads.peek_mut()
            && head.leading == key_leading
            && (std::ptr::eq(head.entry.key, key) || head.entry.key == key)
        {
            match self.sources[head.source].next().transpose()? {
                Some(entry) => (head.leading, head.entry) = (leading(entry.key), entry),
                None => drop(PeekMut::pop(head)),
            }
        }
        Ok(())
    }
}

impl<'a> Iterator for Merge<'a> {
    type Item = Result<Entry<'a>>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let &Head { leading, entry, direction, .. } = self.heads.peek()?;
        let below =
            leading.cmp(&self.last_leading).then_with(|| entry.key.cmp(&self.last_bound)).is_lt();
        if below != (direction == Direction::Forward) {
            return None;
        }
        Some(self.pass(leading, entry.key).map(|()| entry).inspect_err(|_| self.heads.clear()))
    }
}
