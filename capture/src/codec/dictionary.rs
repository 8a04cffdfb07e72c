//! Finding a column's distinct cells, and giving up early when there are too many.

use std::hash::BuildHasher;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

use super::{Plain, Scratch};

/// The cells after which the count of repeats tells whether to go on.
const PROBE: usize = 2048;

/// Distinct cells in order of first use, and each cell's place among them.
pub(super) struct Dictionary {
    pub(super) entries: Plain,
    pub(super) codes: Scratch<i64>,
}

impl Dictionary {
    /// `None` if the cells have, or look set to have, more than `max_entries` distinct values.
    pub(super) fn build(cells: &Plain, max_entries: usize) -> Option<Self> {
        let hasher = DefaultHashBuilder::default();
        let mut table = HashTable::<u32>::with_capacity(max_entries.min(PROBE));
        let mut entries = Plain::new(cells.storage);
        let mut codes = Scratch::new(cells.len());
        for (seen, (cell, code)) in cells.cells().zip(codes.iter_mut()).enumerate() {
            let distinct = table.len();
            if seen == PROBE && !is_promising(PROBE - distinct, max_entries) {
                return None;
            }
            let entry = table.entry(
                hasher.hash_one(cell),
                |&code| entries.cell(code as usize) == cell,
                |&code| hasher.hash_one(entries.cell(code as usize)),
            );
            *code = match entry {
                Entry::Occupied(entry) => i64::from(*entry.get()),
                Entry::Vacant(_) if distinct == max_entries => return None,
                Entry::Vacant(entry) => {
                    entry.insert(distinct as u32);
                    entries.push(cell);
                    distinct as i64
                }
            };
        }
        Some(Self { entries, codes })
    }
}

/// Whether the probe saw at least half the repeats that `max_entries` equally likely values give.
fn is_promising(repeats: usize, max_entries: usize) -> bool {
    let (draws, values) = (PROBE as f64, max_entries as f64);
    let expected = draws - values * (1.0 - (-draws / values).exp());
    repeats as f64 >= expected / 2.0
}
