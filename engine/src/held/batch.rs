//! Records in memory, laid out as they are in a file.
//!
//! ```text
//! entries, each: lead u64 | offset of the record u64
//! records, each: key length | key | row length | row
//! ```
//!
//! Sorting moves only entries, and their leads settle most comparisons.

use super::bytes::{append_counted, take_counted};

pub(super) type Entry = [u8; 16];

/// A key and a row.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// The key's hash where records are found by it, and otherwise 0.
    pub(super) lead: u64,
    /// What it is sorted or found by.
    pub key: &'a [u8],
    /// What goes with the key.
    pub row: &'a [u8],
}

impl<'a> Record<'a> {
    /// One that sorts by its key.
    #[inline]
    pub fn new(key: &'a [u8], row: &'a [u8]) -> Self {
        Self { lead: 0, key, row }
    }

    #[inline]
    pub(super) fn hashed(key: &'a [u8], row: &'a [u8]) -> Self {
        Self { lead: xxhash_rust::xxh3::xxh3_64(key), key, row }
    }

    #[inline]
    pub(super) fn at(entry: &Entry, records: &'a [u8]) -> Self {
        let mut bytes = &records[offset(entry)..];
        Self { lead: lead(entry), key: take_counted(&mut bytes), row: take_counted(&mut bytes) }
    }
}

#[inline]
pub(super) fn lead(entry: &Entry) -> u64 {
    (u128::from_le_bytes(*entry) >> 64) as u64
}

#[inline]
fn offset(entry: &Entry) -> usize {
    u128::from_le_bytes(*entry) as u64 as usize
}

#[inline]
fn entry(lead: u64, offset: usize) -> Entry {
    (u128::from(lead) << 64 | offset as u128).to_le_bytes()
}

#[inline]
fn key_at<'a>(entry: &Entry, records: &'a [u8]) -> &'a [u8] {
    take_counted(&mut &records[offset(entry)..])
}

#[derive(Default)]
pub(super) struct Batch {
    pub(super) entries: Vec<u8>,
    pub(super) records: Vec<u8>,
}

impl Batch {
    pub(super) fn len(&self) -> usize {
        self.entries.len() / size_of::<Entry>()
    }

    #[inline]
    pub(super) fn bytes(&self) -> usize {
        self.entries.len() + self.records.len()
    }

    #[inline]
    pub(super) fn push(&mut self, record: Record<'_>) {
        self.entries.extend_from_slice(&entry(record.lead, self.records.len()));
        append_counted(record.key, &mut self.records);
        append_counted(record.row, &mut self.records);
    }

    #[inline]
    pub(super) fn get(&self, number: usize) -> Record<'_> {
        Record::at(&self.entries.as_chunks().0[number], &self.records)
    }

    #[inline]
    pub(super) fn lead(&self, number: usize) -> u64 {
        lead(&self.entries.as_chunks().0[number])
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        (0..self.len()).map(|number| self.get(number))
    }

    /// Removes the record that was pushed last.
    pub(super) fn pop(&mut self) {
        if let Some(last) = self.entries.last_chunk() {
            self.records.truncate(offset(last));
            self.entries.truncate(self.entries.len() - size_of::<Entry>());
        }
    }

    pub(super) fn clear(&mut self) {
        self.entries.clear();
        self.records.clear();
    }

    /// Readies the entries to be written out, with so many bytes of records before theirs.
    pub(super) fn shift(&mut self, bytes: usize) {
        for place in self.entries.as_chunks_mut().0 {
            *place = entry(lead(place), offset(place) + bytes);
        }
    }

    /// Orders the records by lead, then by key, and then as they came.
    pub(super) fn sort(&mut self) {
        let (entries, records) = (self.entries.as_chunks_mut().0, &self.records[..]);
        entries.sort_unstable_by_key(|entry| u128::from_le_bytes(*entry));
        for tied in entries.chunk_by_mut(|left, right| lead(left) == lead(right)) {
            let own = lead(&tied[0]);
            if tied.len() > 1 {
                sort_by_key(tied, records, 0);
                tied.iter_mut().for_each(|place| *place = entry(own, offset(place)));
            }
        }
    }
}

/// Sorts entries whose keys agree in their first `depth` bytes, and which are in the order in which
/// they came. It overwrites their leads: each round sorts by the next seven bytes that can differ,
/// so records are fetched once a round and not once a comparison.
fn sort_by_key(entries: &mut [Entry], records: &[u8], depth: usize) {
    /// With so few entries, or keys that agree for so long, comparing whole keys is as good.
    const FEW: usize = 8;
    const MAX_DEPTH: usize = 256;

    let rest = |entry: &Entry| &key_at(entry, records)[depth..];
    if entries.len() <= FEW || depth > MAX_DEPTH {
        return entries.sort_unstable_by_key(|entry| (rest(entry), offset(entry)));
    }
    let (first, mut longest) = (rest(&entries[0]), 0);
    let shared = entries.iter().map(rest).fold(first.len(), |shared, key| {
        longest = key.len().max(longest);
        key.iter().zip(&first[..shared]).take_while(|(left, right)| left == right).count()
    });
    if shared == longest {
        return;
    }
    for place in entries.iter_mut() {
        // Seven bytes, and how many of them there are; 8 if more follow.
        let (key, mut word) = (&rest(place)[shared..], [0; 8]);
        word.iter_mut().zip(key).for_each(|(to, byte)| *to = *byte);
        word[7] = key.len().min(8) as u8;
        *place = entry(u64::from_be_bytes(word), offset(place));
    }
    entries.sort_unstable_by_key(|entry| u128::from_le_bytes(*entry));
    for tied in entries.chunk_by_mut(|left, right| lead(left) == lead(right)) {
        if tied.len() > 1 && lead(&tied[0]) as u8 == 8 {
            sort_by_key(tied, records, depth + shared + 7);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorting_is_by_lead_then_key_and_is_stable() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (leads, prefix, longest) in [(1, 0, 3), (1, 5, 40), (3, 300, 12), (1000, 0, 2)] {
            let record = |number: u32| {
                let tail = Vec::from_iter((0..rng.usize(..longest)).map(|_| rng.u8(..16) / 15));
                (rng.u64(..leads), [vec![7; prefix], tail].concat(), number.to_be_bytes().to_vec())
            };
            let (mut expected, mut batch) =
                (Vec::from_iter((0..2000).map(record)), Batch::default());
            expected
                .iter()
                .for_each(|(lead, key, row)| batch.push(Record { lead: *lead, key, row }));
            batch.sort();
            expected.sort();
            let sorted =
                batch.iter().map(|record| (record.lead, record.key.into(), record.row.into()));
            assert!(sorted.eq(expected));
        }
    }
}
