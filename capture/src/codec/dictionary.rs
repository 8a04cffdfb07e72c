//! Finding a column's distinct cells, and giving up early when there are too many.

use std::hash::{BuildHasher, Hash};

use hashbrown::DefaultHashBuilder;
use rowtide_engine::types::Storage;

use super::{Plain, Scratch};

/// The distinct keys at which the count of repeats tells whether to go on.
const PROBE: usize = 2048;

/// Up to 15 bytes and their count in one number, which hashes and compares without a loop.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Short(u128);

impl Short {
    pub(super) const MAX_BYTES: usize = 15;

    /// The first 16 of `bytes`, little-endian and padded with zeros.
    #[inline]
    pub(super) fn load(bytes: &[u8]) -> u128 {
        #[cold]
        fn padded(bytes: &[u8]) -> u128 {
            bytes.iter().rfold(0, |number, &byte| number << 8 | u128::from(byte))
        }
        bytes.first_chunk().map_or_else(|| padded(bytes), |&bytes| u128::from_le_bytes(bytes))
    }

    /// The first `len` bytes of what was loaded.
    #[inline]
    pub(super) fn new(loaded: u128, len: usize) -> Self {
        const MASKS: [u128; 16] = {
            let (mut masks, mut len) = ([0; 16], 0);
            while len < 16 {
                masks[len] = (1 << (8 * len)) - 1;
                len += 1;
            }
            masks
        };
        Self(loaded & MASKS[len % 16] | (len as u128) << 120)
    }

    /// Its bytes, padding, and lastly their count.
    pub(super) fn to_bytes(self) -> [u8; 16] {
        self.0.to_le_bytes()
    }
}

/// Numbers distinct keys in order of first use. Nearly every look-up is a hit, for which a sparse
/// array of codes is a few times faster than a general hash map.
pub(super) struct Interner<K> {
    hasher: DefaultHashBuilder,
    /// A power of two of them, at most a quarter of which hold a code.
    slots: Vec<u32>,
    /// By code.
    pub(super) keys: Vec<K>,
    seen: usize,
    max_entries: usize,
}

const EMPTY: u32 = u32::MAX;

impl<K: Hash + Eq + Copy> Interner<K> {
    pub(super) fn new(max_entries: usize) -> Self {
        let slots = vec![EMPTY; (8 * max_entries.clamp(1, PROBE)).next_power_of_two()];
        Self {
            hasher: DefaultHashBuilder::default(),
            slots,
            keys: Vec::new(),
            seen: 0,
            max_entries,
        }
    }

    /// The code of `key`; `None` once there are, or look set to be, too many distinct keys.
    #[inline(always)]
    pub(super) fn code(&mut self, key: K) -> Option<i64> {
        self.seen += 1;
        let slot = self.slot_of(key);
        match self.slots[slot] {
            EMPTY => self.add(key, slot),
            code => Some(code.into()),
        }
    }

    /// The slot that holds the code of `key`, or is to.
    #[inline(always)]
    fn slot_of(&self, key: K) -> usize {
        let last = self.slots.len() - 1;
        let mut slot = self.hasher.hash_one(key) as usize & last;
        while self.keys.get(self.slots[slot] as usize).is_some_and(|&other| other != key) {
            slot = (slot + 1) & last;
        }
        slot
    }

    #[inline(never)]
    fn add(&mut self, key: K, slot: usize) -> Option<i64> {
        let code = self.keys.len();
        if code == self.max_entries || code == PROBE && !self.is_promising() {
            return None;
        }
        self.slots[slot] = code as u32;
        self.keys.push(key);
        if self.keys.len() > self.slots.len() / 4 {
            self.slots = vec![EMPTY; 4 * self.slots.len()];
            for (code, &key) in (0..).zip(&self.keys) {
                let slot = self.slot_of(key);
                self.slots[slot] = code;
            }
        }
        Some(code as i64)
    }

    /// Whether there were at least half the repeats that `max_entries` equally likely keys give.
    fn is_promising(&self) -> bool {
        let (draws, keys) = (self.seen as f64, self.max_entries as f64);
        let expected = draws - keys * (1.0 - (-draws / keys).exp());
        (self.seen - self.keys.len()) as f64 >= expected / 2.0
    }
}

/// Distinct cells in order of first use, and each cell's place among them.
pub(super) struct Dictionary {
    pub(super) entries: Plain,
    pub(super) codes: Scratch<i64>,
}

impl Dictionary {
    /// `None` if the cells have, or look set to have, more than `max_entries` distinct values.
    pub(super) fn build(cells: &Plain, max_entries: usize) -> Option<Self> {
        let longest = match cells.storage {
            Storage::Fixed(width) => width,
            Storage::Variable => {
                cells.offsets.windows(2).fold(0, |most, at| most.max(at[1] - at[0])) as usize
            }
        };
        if longest > Short::MAX_BYTES {
            return Self::build_by(cells, max_entries, |index| cells.cell(index));
        }
        Self::build_by(cells, max_entries, |index| {
            let span = cells.span(index);
            Short::new(Short::load(&cells.bytes[span.start..]), span.len())
        })
    }

    fn build_by<K: Hash + Eq + Copy>(
        cells: &Plain,
        max_entries: usize,
        key: impl Fn(usize) -> K,
    ) -> Option<Self> {
        let (mut interner, mut distinct) = (Interner::new(max_entries), 0);
        let (mut entries, mut codes) = (Plain::new(cells.storage), Scratch::new(cells.len()));
        for (index, code) in codes.iter_mut().enumerate() {
            *code = interner.code(key(index))?;
            if *code as usize == distinct {
                entries.push(cells.cell(index));
                distinct += 1;
            }
        }
        Some(Self { entries, codes })
    }
}
