//! Step 2: one partition's changes, reduced to a net change for each key.
//!
//! ```text
//! winner, by the piece of the last change:  offset u16 | net operation u8 | mask
//! first, by the piece of the first change:  offset u16 | offset of the last u16 | piece of the last u32
//! ```

use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::scan::{HEAD_BYTES, KeyForm};
use super::shuffle::{Run, Shuffle};
use super::{PARTITION_CHANGES, Plan, copy_mask, number};
use crate::output::Part;
use crate::{Operation, Result};

pub(super) const FIRST_BYTES: usize = 8;

/// A change: its piece, and the head of its record.
#[derive(Clone, Copy)]
struct Change(u64);

impl Change {
    #[inline]
    fn new(piece: usize, record: &[u8]) -> Self {
        Self((piece as u64) << 32 | number(&record[..HEAD_BYTES]) as u64)
    }

    fn piece(self) -> usize {
        (self.0 >> 32) as usize
    }

    fn offset(self) -> [u8; 2] {
        (self.0 as u16).to_le_bytes()
    }

    fn is(self, operation: Operation) -> bool {
        (self.0 >> 16) as u8 == operation as u8
    }
}

/// The changes of one key.
struct Group {
    first: Change,
    last: Change,
}

impl Group {
    fn existed(&self) -> bool {
        !self.first.is(Operation::Insert)
    }

    /// `None` for a row that came and went.
    fn operation(&self) -> Option<Operation> {
        const BY_ENDS: [[Option<Operation>; 2]; 2] =
            [[Some(Operation::Insert), None], [Some(Operation::Update), Some(Operation::Delete)]];
        BY_ENDS[usize::from(self.existed())][usize::from(self.last.is(Operation::Delete))]
    }
}

/// The groups in order of first sight, and their combined masks.
struct Groups {
    groups: Vec<Group>,
    masks: Vec<u8>,
}

impl Groups {
    /// Adds a change to the group that `entry` holds or, with `key`, comes to hold.
    #[inline]
    fn add<K>(
        &mut self,
        entry: Entry<(K, u32)>,
        key: impl FnOnce() -> K,
        change: Change,
        mask: &[u8],
    ) {
        match entry {
            Entry::Occupied(entry) => {
                let group = entry.get().1 as usize;
                self.groups[group].last = change;
                match mask {
                    [] => {}
                    [byte] => self.masks[group] |= byte,
                    _ => self.masks[group * mask.len()..]
                        .iter_mut()
                        .zip(mask)
                        .for_each(|(all, one)| *all |= one),
                }
            }
            Entry::Vacant(entry) => {
                entry.insert((key(), self.groups.len() as u32));
                self.groups.push(Group { first: change, last: change });
                match mask {
                    [] => {}
                    [byte] => self.masks.push(*byte),
                    _ => self.masks.extend_from_slice(mask),
                }
            }
        }
    }

    fn add_word_keys(&mut self, plan: &Plan, changes: &Shuffle, partition: usize) -> Result<()> {
        let hash = |word: u64| plan.keys.hasher.hash_one(word);
        let mut table = HashTable::<(u64, u32)>::with_capacity(self.groups.capacity());
        changes.read(partition, |piece, records| {
            for record in records.chunks_exact(HEAD_BYTES + 8 + plan.masks.width()) {
                let (key, mask) = record[HEAD_BYTES..].split_at(8);
                let key = number(key) as u64;
                let entry = table.entry(hash(key), |slot| slot.0 == key, |slot| hash(slot.0));
                self.add(entry, || key, Change::new(piece, record), mask);
            }
        })
    }

    fn add_byte_keys(&mut self, plan: &Plan, changes: &Shuffle, partition: usize) -> Result<()> {
        let hash = |key: &[u8]| plan.keys.hasher.hash_one(key);
        // A slot has the place of its key's length and bytes in `kept`.
        let mut table = HashTable::<(usize, u32)>::with_capacity(self.groups.capacity());
        let mut kept = Vec::new();
        fn key_at(bytes: &[u8], start: usize) -> &[u8] {
            &bytes[start + 2..][..number(&bytes[start..start + 2])]
        }
        changes.read(partition, |piece, mut records| {
            while !records.is_empty() {
                let key = key_at(records, HEAD_BYTES);
                let (record, rest) = records.split_at(HEAD_BYTES + 2 + key.len());
                let (mask, rest) = rest.split_at(plan.masks.width());
                let entry = table.entry(
                    hash(key),
                    |slot| key_at(&kept, slot.0) == key,
                    |slot| hash(key_at(&kept, slot.0)),
                );
                let keep = || {
                    kept.extend_from_slice(&record[HEAD_BYTES..]);
                    kept.len() - (2 + key.len())
                };
                self.add(entry, keep, Change::new(piece, record), mask);
                records = rest;
            }
        })
    }
}

/// What the later steps need of one partition.
pub(super) struct Merged {
    pub(super) winners: Run,
    /// Of the keys that had a row at the start, if the query gives those rows.
    pub(super) firsts: Option<Run>,
}

pub(super) fn merge(plan: &Plan, changes: &Shuffle, partition: usize) -> Result<Merged> {
    let width = plan.masks.width();
    // Too large a guess costs more, in cache misses, than growing does.
    let expected =
        (changes.bucket_bytes(partition) / (HEAD_BYTES + 8 + width)).min(PARTITION_CHANGES);
    let mut found = Groups {
        groups: Vec::with_capacity(expected),
        masks: Vec::with_capacity(expected * width),
    };
    match plan.keys.form {
        KeyForm::Word => found.add_word_keys(plan, changes, partition)?,
        KeyForm::Cell | KeyForm::Encoded => found.add_byte_keys(plan, changes, partition)?,
    }
    let Groups { groups, masks } = &found;

    let is_wanted = |group: usize, operation| match &plan.wanted_bits {
        Some(wanted) if operation == Operation::Update => {
            wanted.iter().zip(&masks[group * width..]).any(|(wanted, mask)| wanted & mask != 0)
        }
        _ => true,
    };
    let winners = Vec::from_iter(groups.iter().enumerate().filter_map(|(at, group)| {
        group
            .operation()
            .filter(|&operation| is_wanted(at, operation))
            .map(|operation| (at as u32, operation))
    }));
    let group = |winner: usize| &groups[winners[winner].0 as usize];
    let pieces = plan.pieces.len();

    let firsts = plan.output.has(Part::Before).then(|| {
        let existed = Vec::from_iter((0..winners.len()).map(group).filter(|group| group.existed()));
        let place = |at: usize| (existed[at].first.piece(), FIRST_BYTES);
        Run::sort(pieces, existed.len(), place, |at, record| {
            let Group { first, last } = existed[at];
            record[..2].copy_from_slice(&first.offset());
            record[2..4].copy_from_slice(&last.offset());
            record[4..].copy_from_slice(&(last.piece() as u32).to_le_bytes());
        })
    });
    let place = |winner| (group(winner).last.piece(), HEAD_BYTES + width);
    let winners = Run::sort(pieces, winners.len(), place, |winner, record| {
        let ((at, operation), [low, high]) = (winners[winner], group(winner).last.offset());
        let (head, mask) = record.split_at_mut(HEAD_BYTES);
        head.copy_from_slice(&[low, high, operation as u8]);
        copy_mask(mask, &masks[at as usize * width..]);
    });
    Ok(Merged { winners, firsts })
}
