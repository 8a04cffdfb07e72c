//! Step 1: the key, kind and mask of each change of a piece, by partition.
//!
//! ```text
//! offset in the piece u16 | operation u8 | key | mask        key: 8 bytes, or length u16 | bytes
//! ```

use std::hash::BuildHasher;

use hashbrown::DefaultHashBuilder;
use rowtide_capture::block::{Cells, Image, Scratch, Selection};
use rowtide_capture::{CapturedColumn, Instance};
use rowtide_engine::types::{Collation, Storage, Type};

use super::Plan;
use super::shuffle::Run;
use crate::{Operation, Result};

/// The bytes of a record before its key.
pub(super) const HEAD_BYTES: usize = 3;

/// How a change's key is made. In each form, keys are equal exactly when the index says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum KeyForm {
    /// The cells side by side in 8 bytes.
    Word,
    /// The one cell, as it is.
    Cell,
    /// The engine's key encoding, which folds text.
    Encoded,
}

/// The identifying columns.
pub(super) struct Keys {
    pub(super) form: KeyForm,
    /// Seeded at random, so that no set of keys is slow every time.
    pub(super) hasher: DefaultHashBuilder,
    columns: Vec<CapturedColumn>,
}

fn width(column: &CapturedColumn) -> Option<usize> {
    match column.ty.storage() {
        Storage::Fixed(width) => Some(width),
        Storage::Variable => None,
    }
}

impl Keys {
    pub(super) fn new(instance: &Instance) -> Self {
        let columns =
            Vec::from_iter(instance.key().iter().map(|&at| instance.columns()[at].clone()));
        let compares_by_cell = |column: &CapturedColumn| {
            let is_required =
                instance.table().columns().iter().any(|c| c.id == column.id && !c.nullable);
            let is_exact = width(column).is_some() || column.collation == Collation::Binary;
            is_required && is_exact && !matches!(column.ty, Type::DateTimeOffset(_))
        };
        let form = match columns.iter().map(width).sum() {
            _ if !columns.iter().all(compares_by_cell) => KeyForm::Encoded,
            Some(..=8) => KeyForm::Word,
            _ if columns.len() == 1 => KeyForm::Cell,
            _ => KeyForm::Encoded,
        };
        Self { form, hasher: DefaultHashBuilder::default(), columns }
    }

    /// `None` if a cell is NULL, which only damage can cause.
    fn words(&self, cells: &[Cells], count: usize) -> Option<Scratch<u64>> {
        fn add<const N: usize>(words: &mut [u64], cells: &[u8]) {
            for (word, cell) in words.iter_mut().zip(cells.as_chunks::<N>().0) {
                let mut bytes = [0; 8];
                bytes[..N].copy_from_slice(cell);
                *word = word.unbounded_shl(8 * N as u32) | u64::from_le_bytes(bytes);
            }
        }
        let mut words = Scratch::new(count);
        words.fill(0);
        for (column, cells) in self.columns.iter().zip(cells) {
            match width(column)? {
                1 => add::<1>(&mut words, cells.packed(1)?),
                2 => add::<2>(&mut words, cells.packed(2)?),
                4 => add::<4>(&mut words, cells.packed(4)?),
                _ => add::<8>(&mut words, cells.packed(8)?),
            }
        }
        Some(words)
    }

    /// The keys end to end, and the offsets between them.
    fn encoded(&self, cells: &[Cells], count: usize) -> (Vec<u8>, Vec<usize>) {
        let (mut bytes, mut offsets) = (Vec::new(), Vec::with_capacity(count + 1));
        offsets.push(0);
        for row in 0..count {
            for (column, cells) in self.columns.iter().zip(cells) {
                let cell = cells.get(row);
                bytes.push(cell.is_some().into());
                cell.inspect(|cell| column.ty.encode_key(column.collation, cell, &mut bytes));
            }
            offsets.push(bytes.len());
        }
        (bytes, offsets)
    }
}

/// The changes of a piece that count, apart from their keys.
struct Scanned<'a> {
    plan: &'a Plan,
    offsets: &'a [u32],
    kinds: &'a [rowtide_engine::log::OperationKind],
    masks: &'a [u8],
}

impl Scanned<'_> {
    /// Uses other bits of the hash than the partition's table does.
    #[inline]
    fn partition(&self, key: impl std::hash::Hash) -> u16 {
        let bits = self.plan.keys.hasher.hash_one(key) >> 32 & 0xFF_FFFF;
        ((bits * self.plan.partitions as u64) >> 24) as u16
    }

    #[inline]
    fn deal(
        &self,
        partitions: &[u16],
        key_bytes: impl Fn(usize) -> usize,
        write_key: impl Fn(usize, &mut [u8]),
    ) -> Run {
        let width = self.plan.masks.width();
        let place =
            |row: usize| (usize::from(partitions[row]), HEAD_BYTES + key_bytes(row) + width);
        Run::sort(self.plan.partitions, partitions.len(), place, |row, record| {
            let offset = self.offsets[row] as usize;
            let [low, high] = (offset as u16).to_le_bytes();
            let (head, rest) = record.split_at_mut(HEAD_BYTES);
            head.copy_from_slice(&[low, high, Operation::from(self.kinds[offset]) as u8]);
            let (key, mask) = rest.split_at_mut(key_bytes(row));
            write_key(row, key);
            super::copy_mask(mask, &self.masks[offset * width..]);
        })
    }

    fn deal_words(&self, words: &[u64]) -> Run {
        let partitions = Scratch::collect(words.iter().map(|&word| self.partition(word)));
        self.deal(&partitions, |_| 8, |row, key| key.copy_from_slice(&words[row].to_le_bytes()))
    }

    /// `None` if a key is longer than any that the engine takes.
    fn deal_bytes<'k>(&self, keys: impl Iterator<Item = &'k [u8]>) -> Option<Run> {
        let keys = Vec::from_iter(keys);
        keys.iter().all(|key| u16::try_from(key.len()).is_ok()).then(|| {
            let partitions = Scratch::collect(keys.iter().map(|&key| self.partition(key)));
            self.deal(
                &partitions,
                |row| 2 + keys[row].len(),
                |row, key| {
                    key[..2].copy_from_slice(&(keys[row].len() as u16).to_le_bytes());
                    key[2..].copy_from_slice(keys[row]);
                },
            )
        })
    }
}

pub(super) fn scan(plan: &Plan, piece: usize) -> Result<Run> {
    let piece = plan.pieces[piece].reopened();
    let (reader, changes) = (piece.reader()?, piece.changes.clone());
    let unusable = || reader.block().corrupt("a change block lacks a usable key").into();
    let kinds = reader.kinds(changes.clone())?;
    let masks = plan.masks.of_changes(reader, changes.clone(), &kinds)?;
    let selection = match plan.updates.kept(&piece, &kinds)? {
        Some(kept) => Selection::new(changes, kept.set_indices().map(|at| (at, Image::After))),
        None => Selection::whole(changes),
    };
    let read = |column: &CapturedColumn| {
        let is_as_declared = reader.storage(column.id) == Some(column.ty.storage());
        reader.read(column.id, &selection)?.filter(|_| is_as_declared).ok_or_else(unusable)
    };
    let cells = plan.keys.columns.iter().map(read).collect::<Result<Vec<_>>>()?;

    let count = selection.offsets().len();
    let scanned = Scanned { plan, offsets: selection.offsets(), kinds: &kinds, masks: &masks };
    let run = match (plan.keys.form, &cells[..]) {
        (KeyForm::Word, _) => {
            plan.keys.words(&cells, count).map(|words| scanned.deal_words(&words))
        }
        (KeyForm::Cell, [cells]) => scanned.deal_bytes(cells.iter().map(Option::unwrap_or_default)),
        _ => {
            let (bytes, offsets) = plan.keys.encoded(&cells, count);
            scanned.deal_bytes(offsets.windows(2).map(|pair| &bytes[pair[0]..pair[1]]))
        }
    };
    run.ok_or_else(unusable)
}
