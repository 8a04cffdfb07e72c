//! Records that are found by their keys.
//!
//! A run of them is in the order of the keys' hashes. Those are spread evenly, so a key's place can
//! be worked out nearly, from a few landmarks.

use hashbrown::HashTable;

use super::Result;
use super::batch::{Batch, Entry, Record, lead};
use super::buffer::Records;
use super::bytes::same_bytes;
use super::sorter::{Runs, Sorter};
use crate::Reservation;

/// A look-up asks every run, so they are merged early.
const FAN_IN: usize = 4;

/// So many landmarks stay in a core's cache.
const MAX_LANDMARKS: usize = 1 << 15;
const ENTRIES_PER_LANDMARK: usize = 8;

/// Where each of some equal ranges of hashes starts in a run, and where the last one ends.
#[derive(Debug)]
pub(super) struct Landmarks(Vec<usize>);

impl Landmarks {
    fn of(entries: &[Entry]) -> Self {
        let ranges = (entries.len() / ENTRIES_PER_LANDMARK).clamp(1, MAX_LANDMARKS);
        let mut starts = vec![0; ranges + 1];
        entries.iter().for_each(|entry| starts[scaled(lead(entry), ranges).0 + 1] += 1);
        (0..ranges).for_each(|range| starts[range + 1] += starts[range]);
        Self(starts)
    }

    /// About where the entries with this hash are.
    #[inline]
    fn guess(&self, hash: u64) -> usize {
        let (range, within) = scaled(hash, self.0.len() - 1);
        self.0[range] + scaled(within, self.0[range + 1] - self.0[range]).0
    }
}

/// The whole part and the fraction of `count` times `fraction`, in which 2^64 stands for one.
#[inline]
fn scaled(fraction: u64, count: usize) -> (usize, u64) {
    let product = u128::from(fraction) * count as u128;
    ((product >> 64) as usize, product as u64)
}

/// The records of `run` that have the lead and the key of `wanted`, with their numbers.
#[inline]
fn matching<'a>(run: &'a Records, wanted: Record<'_>) -> impl Iterator<Item = (usize, &'a [u8])> {
    let entries = run.entries();
    let guess = run.landmarks.get_or_init(|| Landmarks::of(entries)).guess(wanted.lead);
    let mut reach = 4;
    let first = loop {
        let (low, high) = (guess.saturating_sub(reach), entries.len().min(guess + reach));
        if (low == 0 || lead(&entries[low]) < wanted.lead)
            && entries.get(high).is_none_or(|entry| lead(entry) >= wanted.lead)
        {
            break low + entries[low..high].partition_point(|entry| lead(entry) < wanted.lead);
        }
        reach *= 4;
    };
    (first..entries.len())
        .take_while(move |&number| lead(&entries[number]) == wanted.lead)
        .map(|number| (number, run.get(number)))
        .filter(move |(_, record)| same_bytes(record.key, wanted.key))
        .map(|(number, record)| (number, record.row))
}

/// The rows of an [`Index`] that are being added.
pub struct IndexBuilder(Sorter);

/// Any number of rows under each key.
pub struct Index(Records);

impl IndexBuilder {
    /// An empty one.
    pub fn new(memory: Reservation) -> Self {
        Self(Sorter::new(memory))
    }

    /// Adds a row under a key.
    #[inline]
    pub fn push(&mut self, key: &[u8], row: &[u8]) -> Result<()> {
        self.0.push(Record::hashed(key, row))
    }

    /// Ends the adding.
    pub fn finish(self) -> Result<Index> {
        let memory = self.0.memory.another();
        let mut sorted = self.0.finish()?;
        Ok(Index(match sorted.runs.len() {
            1 => sorted.runs.remove(0),
            _ => Records::in_files(sorted.iter(), &memory)?,
        }))
    }
}

impl Index {
    /// How many rows it has.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The rows of a key as they came, each with its place among all the [`rows`](Self::rows).
    #[inline]
    pub fn get<'a>(&'a self, key: &[u8]) -> impl Iterator<Item = (usize, &'a [u8])> {
        matching(&self.0, Record::hashed(key, &[]))
    }

    /// All its rows, with those of each key together.
    pub fn rows(&self) -> impl Iterator<Item = &[u8]> {
        self.0.rows()
    }
}

/// Distinct keys, each with a row, numbered as they came. Its owner keeps it within the budget.
#[derive(Default)]
pub struct Numbered {
    batch: Batch,
    numbers: HashTable<usize>,
}

impl Numbered {
    /// How many keys it has.
    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    /// Counts the table thrice, as it is beside one of twice its size while it grows.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.batch.bytes() + 3 * self.numbers.allocation_size()
    }

    /// The number of a key, if it has it.
    #[inline]
    pub fn find(&self, key: &[u8]) -> Option<usize> {
        self.number_of(Record::hashed(key, &[]))
    }

    /// Adds a key that it lacks, and gives its number.
    pub fn add(&mut self, key: &[u8], row: &[u8]) -> usize {
        self.add_record(Record::hashed(key, row))
    }

    /// The row of the key with this number.
    pub fn row(&self, number: usize) -> &[u8] {
        self.batch.get(number).row
    }

    /// Empties it, and keeps its memory.
    pub fn clear(&mut self) {
        self.batch.clear();
        self.numbers.clear();
    }

    #[inline]
    fn number_of(&self, wanted: Record<'_>) -> Option<usize> {
        self.numbers
            .find(wanted.lead, |&number| same_bytes(self.batch.get(number).key, wanted.key))
            .copied()
    }

    #[inline]
    fn add_record(&mut self, record: Record<'_>) -> usize {
        let number = self.len();
        self.batch.push(record);
        self.numbers.insert_unique(record.lead, number, |&other| self.batch.lead(other));
        number
    }
}

/// Distinct keys, each with the row that it first came with. It can be asked while it grows.
pub struct KeySet {
    recent: Numbered,
    memory: Reservation,
    earlier: Runs,
}

impl KeySet {
    /// An empty one.
    pub fn new(memory: Reservation) -> Self {
        Self { recent: Numbered::default(), memory, earlier: Runs::default() }
    }

    /// The row of a key, if it has it.
    #[inline]
    pub fn get(&self, key: &[u8]) -> Option<&[u8]> {
        self.row_of(Record::hashed(key, &[]))
    }

    /// Adds a key unless it has it, and says whether it was new.
    #[inline]
    pub fn insert(&mut self, key: &[u8], row: &[u8]) -> Result<bool> {
        let record = Record::hashed(key, row);
        if self.row_of(record).is_some() {
            return Ok(false);
        }
        self.recent.add_record(record);
        if !self.memory.fits(self.recent.bytes()) {
            self.recent.numbers = HashTable::new();
            self.earlier.add(&mut self.recent.batch, FAN_IN, &self.memory)?;
        }
        Ok(true)
    }

    /// All the rows, if they are in memory and there is room for `bytes_each` more beside each.
    pub fn few_rows(&self, bytes_each: usize) -> Option<impl Iterator<Item = &[u8]>> {
        let has_room = self.memory.another().fits(self.recent.len() * bytes_each);
        (has_room && self.earlier.runs.is_empty())
            .then(|| self.recent.batch.iter().map(|record| record.row))
    }

    /// Empties it.
    pub fn clear(&mut self) {
        self.recent.clear();
        self.earlier = Runs::default();
    }

    #[inline]
    fn row_of(&self, wanted: Record<'_>) -> Option<&[u8]> {
        match self.recent.number_of(wanted) {
            Some(number) => Some(self.recent.row(number)),
            None => self.earlier.runs.iter().find_map(|run| Some(matching(run, wanted).next()?.1)),
        }
    }
}
