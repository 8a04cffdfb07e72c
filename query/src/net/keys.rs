//! The keys by which changes are grouped. In each form, two keys are equal exactly when the
//! identifying index calls them equal; nothing rests on a hash alone.

use std::hash::{BuildHasher, Hash};
use std::ops::{BitOr, Range};

use bytemuck::Pod;
use hashbrown::DefaultHashBuilder;
use rowtide_capture::block::{BlockReader, Cells, LetterCase, Scratch, Selection};
use rowtide_capture::{CapturedColumn, Instance};
use rowtide_engine::types::{Collation, Storage, Type};

use crate::piece::Piece;
use crate::{Error, Result};

/// How a change's key is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum KeyForm {
    /// The cells side by side in 8 bytes.
    Narrow,
    /// The cells side by side in 16 bytes.
    Wide,
    /// The 16 bytes of a UUID kept as text. It is a guess, which any other key proves wrong.
    Uuid(LetterCase),
    /// The one cell, as it is.
    Cell,
    /// The engine's key encoding, which folds text.
    Encoded,
}

/// The keys of a piece's changes.
pub(super) enum PieceKeys {
    Narrow(Scratch<u64>),
    Wide(Scratch<u128>),
    Cell(Cells),
    /// End to end, and the offsets between them.
    Encoded(Vec<u8>, Vec<usize>),
}

/// The identifying columns.
pub(super) struct Keys {
    /// Seeded at random, so that no set of keys is slow every time.
    hasher: DefaultHashBuilder,
    columns: Vec<CapturedColumn>,
    /// The form that suits any key.
    pub(super) sure_form: KeyForm,
}

fn width(column: &CapturedColumn) -> Option<usize> {
    match column.ty.storage() {
        Storage::Fixed(width) => Some(width),
        Storage::Variable => None,
    }
}

#[cold]
pub(super) fn unusable(reader: &BlockReader) -> Error {
    reader.block().corrupt("a change block lacks a usable key").into()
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
        let sure_form = match columns.iter().map(width).sum() {
            _ if !columns.iter().all(compares_by_cell) => KeyForm::Encoded,
            Some(..=8) => KeyForm::Narrow,
            Some(..=16) => KeyForm::Wide,
            _ if columns.len() == 1 => KeyForm::Cell,
            _ => KeyForm::Encoded,
        };
        Self { hasher: DefaultHashBuilder::default(), columns, sure_form }
    }

    /// The fastest form that the first key of `piece` allows.
    pub(super) fn guess_form(&self, piece: Option<&Piece>) -> Result<KeyForm> {
        let ([column], Some(piece), KeyForm::Cell | KeyForm::Encoded) =
            (&self.columns[..], piece, self.sure_form)
        else {
            return Ok(self.sure_form);
        };
        let first =
            piece.reader()?.read_uuids(column.id, piece.changes.start..piece.changes.start + 1)?;
        Ok(first.map_or(self.sure_form, |uuids| KeyForm::Uuid(uuids.case)))
    }

    #[inline]
    pub(super) fn hash(&self, key: impl Hash) -> u64 {
        self.hasher.hash_one(key)
    }

    /// The keys of `changes`; `None` if `form` is a guess that they prove wrong.
    pub(super) fn read(
        &self,
        form: KeyForm,
        reader: &BlockReader,
        changes: Range<usize>,
    ) -> Result<Option<PieceKeys>> {
        if let (KeyForm::Uuid(case), [column]) = (form, &self.columns[..]) {
            let uuids = reader.read_uuids(column.id, changes)?.filter(|uuids| uuids.case == case);
            return Ok(uuids.map(|uuids| PieceKeys::Wide(uuids.numbers)));
        }
        let (count, selection) = (changes.len(), Selection::whole(changes));
        let read = |column: &CapturedColumn| {
            let is_as_declared = reader.storage(column.id) == Some(column.ty.storage());
            reader
                .read(column.id, &selection)?
                .filter(|_| is_as_declared)
                .ok_or_else(|| unusable(reader))
        };
        let mut cells = self.columns.iter().map(read).collect::<Result<Vec<_>>>()?;
        let keys = match form {
            KeyForm::Narrow => {
                self.side_by_side(&cells, count, u64::unbounded_shl).map(PieceKeys::Narrow)
            }
            KeyForm::Wide => {
                self.side_by_side(&cells, count, u128::unbounded_shl).map(PieceKeys::Wide)
            }
            KeyForm::Cell => cells.pop().map(PieceKeys::Cell),
            KeyForm::Uuid(_) | KeyForm::Encoded => Some(self.encoded(&cells, count)),
        };
        keys.map(Some).ok_or_else(|| unusable(reader))
    }

    /// `None` if a cell is NULL, which only damage can cause.
    fn side_by_side<K>(
        &self,
        cells: &[Cells],
        count: usize,
        shift: impl Fn(K, u32) -> K,
    ) -> Option<Scratch<K>>
    where
        K: Pod + Send + BitOr<Output = K>,
    {
        let mut keys = Scratch::<K>::new(count);
        keys.fill(K::zeroed());
        for (column, cells) in self.columns.iter().zip(cells) {
            let width = width(column)?;
            let bytes = cells.packed(width)?;
            match width {
                1 => add::<K, 1>(&mut keys, bytes, &shift),
                2 => add::<K, 2>(&mut keys, bytes, &shift),
                4 => add::<K, 4>(&mut keys, bytes, &shift),
                8 => add::<K, 8>(&mut keys, bytes, &shift),
                _ => add::<K, 16>(&mut keys, bytes, &shift),
            }
        }
        Some(keys)
    }

    fn encoded(&self, cells: &[Cells], count: usize) -> PieceKeys {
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
        PieceKeys::Encoded(bytes, offsets)
    }
}

/// Shifts a column's cells of `N` bytes into the keys, which have room for them.
fn add<K: Pod + BitOr<Output = K>, const N: usize>(
    keys: &mut [K],
    cells: &[u8],
    shift: impl Fn(K, u32) -> K,
) {
    for (key, cell) in keys.iter_mut().zip(cells.as_chunks::<N>().0) {
        let mut widened = K::zeroed();
        bytemuck::bytes_of_mut(&mut widened)[..N].copy_from_slice(cell);
        *key = shift(*key, 8 * N as u32) | widened;
    }
}
