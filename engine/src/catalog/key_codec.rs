//! From rows and values to the keys of one table or index.
//!
//! A row lies under its primary key, or under a hidden row id. An index entry lies under the
//! index's values, followed by the row's key unless they must be unique, and holds the row's key.

use super::{IndexKind, ObjectId};
use crate::lsm::{SPACE_BYTES, start_key};
use crate::types::{Collation, RowView, Type, Value, ValueError};

#[derive(Clone, Copy, Debug)]
pub(crate) struct KeyPart {
    /// The column's place in the table's newest rows.
    pub(crate) position: usize,
    pub(crate) ty: Type,
    pub(crate) collation: Collation,
}

#[derive(Debug)]
pub(crate) struct KeyCodec {
    pub(crate) space: ObjectId,
    pub(crate) parts: Vec<KeyPart>,
    /// An index has a byte before each value, which sorts NULL first; a primary key needs none.
    pub(super) marks_nulls: bool,
}

/// How far some values could be written as a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelled {
    Whole,
    /// Up to a NULL, which a primary key never holds.
    UpToNull,
}

impl KeyCodec {
    /// Sets `key` from a row of the table.
    #[inline]
    pub(crate) fn of_row(&self, row: RowView<'_>, key: &mut Vec<u8>) {
        self.of_cells(self.parts.iter().map(|part| row.cell(part.position)), key);
    }

    /// Sets `key` from cells for its leading columns.
    #[inline]
    pub(crate) fn of_cells<'a>(
        &self,
        cells: impl Iterator<Item = Option<&'a [u8]>>,
        key: &mut Vec<u8>,
    ) {
        start_key(key, self.space);
        self.parts.iter().zip(cells).for_each(|(part, cell)| self.push(part, cell, key));
    }

    /// Sets `key` from values for its leading columns; an error gives the column's position.
    #[inline]
    pub(crate) fn of_values<'a>(
        &self,
        values: impl IntoIterator<Item = &'a Value<'a>>,
        key: &mut Vec<u8>,
        cell: &mut Vec<u8>,
    ) -> Result<Spelled, (usize, ValueError)> {
        start_key(key, self.space);
        for (part, value) in self.parts.iter().zip(values) {
            if value.is_null() {
                if !self.marks_nulls {
                    return Ok(Spelled::UpToNull);
                }
                self.push(part, None, key);
                continue;
            }
            cell.clear();
            match part.ty.encode(value, cell) {
                Ok(()) => self.push(part, Some(cell), key),
                // Too long to be stored, it still has its place in the order.
                Err(ValueError::TooLong { .. }) => {
                    self.push(part, value.as_text().map(str::as_bytes).or(value.as_bytes()), key)
                }
                Err(error) => return Err((part.position, error)),
            }
        }
        Ok(Spelled::Whole)
    }

    /// Sets `key` to that of the row which an index entry points at.
    pub(crate) fn of_pointer(&self, pointer: &[u8], key: &mut Vec<u8>) {
        start_key(key, self.space);
        key.extend_from_slice(pointer);
    }

    /// What an index entry holds for the row under `key`.
    pub(crate) fn pointer(key: &[u8]) -> &[u8] {
        &key[SPACE_BYTES..]
    }

    /// Whether an index of this kind lets no other row share this one's values.
    #[inline]
    pub(crate) fn must_be_unique(&self, kind: IndexKind, row: RowView<'_>) -> bool {
        kind.is_unique()
            || (kind == IndexKind::UniqueUnlessNull
                && self.parts.iter().all(|part| row.cell(part.position).is_some()))
    }

    /// Whether two rows differ in any stored byte of the key's columns.
    #[inline]
    pub(crate) fn differs(&self, before: RowView<'_>, after: RowView<'_>) -> bool {
        self.parts.iter().any(|part| before.cell(part.position) != after.cell(part.position))
    }

    #[inline]
    fn push(&self, part: &KeyPart, cell: Option<&[u8]>, key: &mut Vec<u8>) {
        if self.marks_nulls {
            key.push(u8::from(cell.is_some()));
        }
        if let Some(cell) = cell {
            part.ty.encode_key(part.collation, cell, key);
        }
    }
}
