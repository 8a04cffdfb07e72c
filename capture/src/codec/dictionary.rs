//! Finding a column's distinct cells, and giving up early when there are too many.

use std::hash::Hash;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use rowtide_engine::types::Storage;

use super::{Plain, Scratch};

/// The keys after which the count of repeats tells whether to go on.
const PROBE: usize = 2048;

/// Up to 15 bytes and their count in one number, which hashes and compares without a loop.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Short(u128);

impl Short {
    pub(super) const MAX_BYTES: usize = 15;

    /// The first 16 of `bytes`, little-endian and padded with zeros.
    #[inline]
    pub(super) fn load(bytes: &[u8]) -> u128 {
        let padded = || std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0));
        u128::from_le_bytes(bytes.first_chunk().copied().unwrap_or_else(padded))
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

/// Numbers distinct keys in order of first use.
pub(super) struct Interner<K> {
    codes: HashMap<K, u32>,
    seen: usize,
    max_entries: usize,
}

impl<K: Hash + Eq> Interner<K> {
    pub(super) fn new(max_entries: usize) -> Self {
        Self { codes: HashMap::with_capacity(max_entries.min(PROBE)), seen: 0, max_entries }
    }

    /// The code of `key`; `None` once there are, or look set to be, too many distinct keys.
    #[inline]
    pub(super) fn code(&mut self, key: K, on_first_use: impl FnOnce()) -> Option<i64> {
        let distinct = self.codes.len();
        if self.seen == PROBE && !self.is_promising() {
            return None;
        }
        self.seen += 1;
        match self.codes.entry(key) {
            Entry::Occupied(entry) => Some(i64::from(*entry.get())),
            Entry::Vacant(_) if distinct == self.max_entries => None,
            Entry::Vacant(entry) => {
                on_first_use();
                Some(i64::from(*entry.insert(distinct as u32)))
            }
        }
    }

    /// Whether there were at least half the repeats that `max_entries` equally likely keys give.
    #[cold]
    fn is_promising(&self) -> bool {
        let (draws, keys) = (self.seen as f64, self.max_entries as f64);
        let expected = draws - keys * (1.0 - (-draws / keys).exp());
        (self.seen - self.codes.len()) as f64 >= expected / 2.0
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

    fn build_by<K: Hash + Eq>(
        cells: &Plain,
        max_entries: usize,
        key: impl Fn(usize) -> K,
    ) -> Option<Self> {
        let mut interner = Interner::new(max_entries);
        let (mut entries, mut codes) = (Plain::new(cells.storage), Scratch::new(cells.len()));
        for (index, code) in codes.iter_mut().enumerate() {
            *code = interner.code(key(index), || entries.push(cells.cell(index)))?;
        }
        Some(Self { entries, codes })
    }
}
