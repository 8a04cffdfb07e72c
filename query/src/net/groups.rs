//! A hash table from a partition's keys to the first and last of their changes.
//!
//! Whether a key is new cannot be predicted, so the table does not branch on it. Each change is
//! first written as a candidate group, which an empty slot stands for; the probe then ends at an
//! equal key either way, and the candidate is kept by counting it.

use std::hash::Hash;
use std::hint::select_unpredictable;

use bytemuck::Pod;

use super::Plan;
use super::record::{Head, number, rest_bytes};
use super::shuffle::Shuffle;

/// Slots for each group, at least. Few probes then meet another key.
const SPARSENESS: usize = 4;

/// A change: its piece, and the head of its record.
#[derive(Clone, Copy, Default)]
pub(super) struct Change {
    pub(super) piece: u32,
    pub(super) head: Head,
}

/// The changes of one key.
#[derive(Clone, Copy, Default)]
pub(super) struct Group {
    pub(super) first: Change,
    /// Its mask is that of all the changes.
    pub(super) last: Change,
}

/// A partition's groups, and the rests of their masks end to end.
pub(super) struct Groups {
    pub(super) groups: Vec<Group>,
    pub(super) mask_rests: Vec<u8>,
}

/// Where a table keeps its groups' keys.
pub(super) trait KeyStore: Default {
    type Key<'a>: Hash + Copy + PartialEq;

    /// The key at the start of `bytes`, and what follows it.
    fn parse(bytes: &[u8]) -> (Self::Key<'_>, &[u8]);
    fn resize(&mut self, groups: usize);
    /// Sets the key of the group after the last.
    fn propose(&mut self, group: usize, key: Self::Key<'_>);
    fn matches(&self, group: usize, key: Self::Key<'_>) -> bool;
    fn get(&self, group: usize) -> Self::Key<'_>;
}

impl<K: Pod + Hash + PartialEq> KeyStore for Vec<K> {
    type Key<'a> = K;

    #[inline]
    fn parse(bytes: &[u8]) -> (K, &[u8]) {
        let (key, rest) = bytes.split_at(size_of::<K>());
        (bytemuck::pod_read_unaligned(key), rest)
    }

    fn resize(&mut self, groups: usize) {
        self.resize(groups, K::zeroed());
    }

    #[inline]
    fn propose(&mut self, group: usize, key: K) {
        self[group] = key;
    }

    #[inline]
    fn matches(&self, group: usize, key: K) -> bool {
        self[group] == key
    }

    fn get(&self, group: usize) -> K {
        self[group]
    }
}

/// Keys of any length, end to end.
#[derive(Default)]
pub(super) struct ByteKeys {
    bytes: Vec<u8>,
    offsets: Vec<usize>,
}

impl KeyStore for ByteKeys {
    type Key<'a> = &'a [u8];

    #[inline]
    fn parse(bytes: &[u8]) -> (&[u8], &[u8]) {
        bytes[2..].split_at(number(&bytes[..2]))
    }

    fn resize(&mut self, groups: usize) {
        self.offsets.resize(groups + 1, 0);
    }

    #[inline]
    fn propose(&mut self, group: usize, key: &[u8]) {
        self.bytes.truncate(self.offsets[group]);
        self.bytes.extend_from_slice(key);
        self.offsets[group + 1] = self.bytes.len();
    }

    #[inline]
    fn matches(&self, group: usize, key: &[u8]) -> bool {
        self.get(group) == key
    }

    #[inline]
    fn get(&self, group: usize) -> &[u8] {
        &self.bytes[self.offsets[group]..self.offsets[group + 1]]
    }
}

const EMPTY: u32 = u32::MAX;

struct Table<'a, S> {
    plan: &'a Plan,
    /// A power of two of them, each a group's number or empty.
    slots: Vec<u32>,
    keys: S,
    /// Those from `count` on are room to grow.
    found: Groups,
    count: usize,
}

impl<S: KeyStore> Table<'_, S> {
    #[cold]
    fn grow(&mut self, groups: usize) {
        self.slots = vec![EMPTY; (groups * SPARSENESS).next_power_of_two()];
        self.keys.resize(groups);
        self.found.groups.resize(groups, Group::default());
        self.found.mask_rests.resize(groups * rest_bytes(&self.plan.masks), 0);
        let last_slot = self.slots.len() - 1;
        for group in 0..self.count {
            let mut slot = self.plan.keys.hash(self.keys.get(group)) as usize & last_slot;
            while self.slots[slot] != EMPTY {
                slot = (slot + 1) & last_slot;
            }
            self.slots[slot] = group as u32;
        }
    }

    /// Adds changes of one piece until they or the room run out, and gives those that are left.
    fn add<'r>(&mut self, piece: u32, mut records: &'r [u8]) -> &'r [u8] {
        let (slots, groups) = (&mut self.slots[..], &mut self.found.groups[..]);
        let (last_slot, rest_bytes, mut count) =
            (slots.len() - 1, rest_bytes(&self.plan.masks), self.count);
        while !records.is_empty() && count < groups.len() {
            let change = Change { piece, head: Head::of(records) };
            let (mask_rest, key) = records[Head::BYTES..].split_at(rest_bytes);
            let key = {
                let (key, later) = S::parse(key);
                records = later;
                key
            };
            self.keys.propose(count, key);
            groups[count] = Group { first: change, last: change };
            let mut slot = self.plan.keys.hash(key) as usize & last_slot;
            let group = loop {
                let group = select_unpredictable(slots[slot] == EMPTY, count, slots[slot] as usize);
                if self.keys.matches(group, key) {
                    break group;
                }
                slot = (slot + 1) & last_slot;
            };
            slots[slot] = group as u32;
            count += usize::from(group == count);
            let last = &mut groups[group].last;
            *last = Change { piece, head: change.head.with_mask_of(last.head) };
            if rest_bytes > 0 {
                let all = &mut self.found.mask_rests[group * rest_bytes..];
                all.iter_mut().zip(mask_rest).for_each(|(all, one)| *all |= one);
            }
        }
        self.count = count;
        records
    }
}

/// Groups the changes of a partition, starting with room for `expected` keys.
pub(super) fn group<S: KeyStore>(
    plan: &Plan,
    changes: &Shuffle,
    partition: usize,
    expected: usize,
) -> Groups {
    let found = Groups { groups: Vec::new(), mask_rests: Vec::new() };
    let mut table = Table { plan, slots: Vec::new(), keys: S::default(), found, count: 0 };
    table.grow(expected.max(1));
    for (records, piece) in changes.bucket(partition).zip(0..) {
        let mut left = table.add(piece, records);
        while !left.is_empty() {
            table.grow(2 * table.count);
            left = table.add(piece, left);
        }
    }
    table.found.groups.truncate(table.count);
    table.found
}
