//! Merging sorted sources into one stream in which the newest entry of each key wins.
//!
//! The sources' next entries play a tournament. Each match keeps its loser, so the entry that
//! replaces the winner plays only the matches on its own way up, and mostly compares numbers.

use std::hint::select_unpredictable;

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

    /// A number that does not fall from key to key in a scan.
    #[inline(always)]
    fn rank(self, key: &[u8]) -> u128 {
        if self == Self::Forward { leading(key) } else { !leading(key) }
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

/// A source's next entry.
#[derive(Clone, Copy)]
struct Player {
    /// The key's leading bytes, inverted for a backward scan; the highest once the source has ended.
    rank: u128,
    source: usize,
}

/// Gives tombstones too. Nothing follows an error.
pub(crate) struct Merge<'a> {
    sources: Vec<Source<'a>>,
    heads: Vec<Option<Entry<'a>>>,
    /// The winner, and then the loser of each match. The source `n` comes up from `len + n`.
    players: Vec<Player>,
    direction: Direction,
    last_bound: Vec<u8>,
    last_rank: u128,
}

impl<'a> Merge<'a> {
    /// Merges `sources`, given newest first, as far as `range` goes.
    pub(crate) fn new(
        mut sources: Vec<Source<'a>>,
        range: &KeyRange,
        direction: Direction,
    ) -> Result<Self> {
        let last_bound = if direction == Direction::Forward { &range.end } else { &range.start };
        let mut merge = Self {
            heads: sources
                .iter_mut()
                .map(|source| source.next().transpose())
                .collect::<Result<_>>()?,
            players: vec![Player { rank: 0, source: 0 }; sources.len()],
            sources,
            direction,
            last_rank: direction.rank(last_bound),
            last_bound: last_bound.clone(),
        };
        if !merge.players.is_empty() {
            merge.players[0] = merge.play_all(1);
        }
        Ok(merge)
    }

    /// The entries that are not tombstones.
    pub(crate) fn live(self) -> impl Iterator<Item = Result<Entry<'a>>> {
        self.filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.value.is_empty()))
    }

    /// Plays the matches from `place` down, and returns their winner.
    fn play_all(&mut self, place: usize) -> Player {
        if let Some(source) = place.checked_sub(self.players.len()) {
            return self.player(source);
        }
        let (a, b) = (self.play_all(2 * place), self.play_all(2 * place + 1));
        let winner;
        (winner, self.players[place]) = if self.beats(a, b) { (a, b) } else { (b, a) };
        winner
    }

    /// Moves the winner's source on.
    #[inline(always)]
    fn advance(&mut self, source: usize) -> Result<()> {
        self.heads[source] = match self.sources[source].next() {
            Some(Ok(entry)) => Some(entry),
            Some(Err(error)) => return Err(error),
            None => None,
        };
        let (mut winner, mut place) = (self.player(source), (self.players.len() + source) / 2);
        while place > 0 {
            let other = self.players[place];
            let wins = self.beats(winner, other);
            self.players[place] = select_unpredictable(wins, other, winner);
            winner = select_unpredictable(wins, winner, other);
            place /= 2;
        }
        self.players[0] = winner;
        Ok(())
    }

    #[inline(always)]
    fn player(&self, source: usize) -> Player {
        let rank = self.heads[source].map_or(u128::MAX, |entry| self.direction.rank(entry.key));
        Player { rank, source }
    }

    #[inline(always)]
    fn beats(&self, a: Player, b: Player) -> bool {
        if a.rank == b.rank { self.breaks_tie(a.source, b.source) } else { a.rank < b.rank }
    }

    #[inline(never)]
    fn breaks_tie(&self, a: usize, b: usize) -> bool {
        let (Some(first), Some(second)) = (self.heads[a], self.heads[b]) else {
            return self.heads[a].is_some();
        };
        let keys = first.key.cmp(second.key);
        if self.direction == Direction::Forward { keys } else { keys.reverse() }
            .then(a.cmp(&b))
            .is_lt()
    }
}

impl<'a> Iterator for Merge<'a> {
    type Item = Result<Entry<'a>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let Player { rank, mut source } = *self.players.first()?;
        let entry = self.heads[source]?;
        let is_beyond =
            || (entry.key < &*self.last_bound) != (self.direction == Direction::Forward);
        if rank >= self.last_rank && is_beyond() {
            return None;
        }
        // Older entries of the same key follow at once.
        loop {
            if let Err(error) = self.advance(source) {
                self.players.clear();
                return Some(Err(error));
            }
            source = self.players[0].source;
            if self.players[0].rank != rank
                || self.heads[source].is_none_or(|next| next.key != entry.key)
            {
                return Some(Ok(entry));
            }
        }
    }
}
