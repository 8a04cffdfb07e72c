//! Rows that an operator holds on to, at 16 bytes a value and with no allocation for each.

use std::hash::BuildHasher;

use rowtide::types::{Date, DateTime, Decimal, Value};

use super::frame::Frame;
use crate::plan::Slot;

/// Rows of equally many values.
#[derive(Default)]
pub(super) struct Buffer {
    width: usize,
    rows: usize,
    cells: Vec<Cell>,
    text: String,
    bytes: Vec<u8>,
    others: Vec<Value<'static>>,
}

#[derive(Clone, Copy)]
enum Cell {
    Null,
    Bit(bool),
    Int(i64),
    Float(f64),
    Decimal(i64, u8),
    Date(Date),
    DateTime(DateTime),
    /// A start and a length.
    Text(usize, u32),
    Binary(usize, u32),
    Other(usize),
}

impl Buffer {
    pub(super) fn new(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    pub(super) fn len(&self) -> usize {
        self.rows
    }

    pub(super) fn clear(&mut self) {
        self.rows = 0;
        self.cells.clear();
        self.text.clear();
        self.bytes.clear();
        self.others.clear();
    }

    /// Adds a row of the values in `slots`.
    #[inline]
    pub(super) fn save(&mut self, frame: &Frame, slots: &[Slot]) {
        slots.iter().for_each(|&slot| self.push(frame.get(slot)));
        self.rows += 1;
    }

    pub(super) fn push_row(&mut self, row: &[Value<'_>]) {
        row.iter().for_each(|value| self.push(value));
        self.rows += 1;
    }

    pub(super) fn row(&self, row: usize) -> impl Iterator<Item = Value<'_>> {
        (0..self.width).map(move |column| self.get(row, column))
    }

    /// Puts a row's values back into `slots`.
    #[inline]
    pub(super) fn restore(&self, row: usize, frame: &mut Frame, slots: &[Slot]) {
        slots
            .iter()
            .enumerate()
            .for_each(|(column, &slot)| frame.copy(slot, &self.get(row, column)));
    }

    /// A buffer of just these rows, in this order.
    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let mut selected = Self { rows: rows.len(), ..Self::new(self.width) };
        rows.iter().flat_map(|&row| self.row(row)).for_each(|value| selected.push(&value));
        selected
    }

    #[inline]
    pub(super) fn get(&self, row: usize, column: usize) -> Value<'_> {
        match self.cells[row * self.width + column] {
            Cell::Null => Value::Null,
            Cell::Bit(value) => Value::Bit(value),
            Cell::Int(value) => Value::Int(value),
            Cell::Float(value) => Value::Float(value),
            Cell::Decimal(mantissa, scale) => Value::Decimal(Decimal::new(mantissa.into(), scale)),
            Cell::Date(value) => Value::Date(value),
            Cell::DateTime(value) => Value::DateTime(value),
            Cell::Text(start, length) => Value::from(&self.text[start..start + length as usize]),
            Cell::Binary(start, length) => Value::from(&self.bytes[start..start + length as usize]),
            Cell::Other(place) => self.others[place].borrowed(),
        }
    }

    #[inline]
    fn push(&mut self, value: &Value<'_>) {
        let cell = match value {
            Value::Null => Cell::Null,
            Value::Bit(value) => Cell::Bit(*value),
            Value::Int(value) => Cell::Int(*value),
            Value::Float(value) => Cell::Float(*value),
            Value::Date(value) => Cell::Date(*value),
            Value::DateTime(value) => Cell::DateTime(*value),
            Value::Decimal(value) if let Ok(mantissa) = value.mantissa.try_into() => {
                Cell::Decimal(mantissa, value.scale)
            }
            Value::Text(text) if let Ok(length) = text.len().try_into() => {
                self.text.push_str(text);
                Cell::Text(self.text.len() - text.len(), length)
            }
            Value::Binary(bytes) if let Ok(length) = bytes.len().try_into() => {
                self.bytes.extend_from_slice(bytes);
                Cell::Binary(self.bytes.len() - bytes.len(), length)
            }
            other => {
                self.others.push(other.borrowed().into_owned());
                Cell::Other(self.others.len() - 1)
            }
        };
        self.cells.push(cell);
    }
}

/// Distinct byte strings, numbered in the order in which they first came.
#[derive(Default)]
pub(super) struct KeySet {
    places: hashbrown::HashTable<usize>,
    hasher: hashbrown::DefaultHashBuilder,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl KeySet {
    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub(super) fn find(&self, key: &[u8]) -> Option<usize> {
        let is_key = |&place: &usize| stored(&self.bytes, &self.ends, place) == key;
        self.places.find(self.hasher.hash_one(key), is_key).copied()
    }

    /// The key's number. It is the former `len()` if the key is new.
    #[inline]
    pub(super) fn intern(&mut self, key: &[u8]) -> usize {
        let Self { places, hasher, bytes, ends } = self;
        let is_key = |&place: &usize| stored(bytes, ends, place) == key;
        let rehash = |&place: &usize| hasher.hash_one(stored(bytes, ends, place));
        let place = *places.entry(hasher.hash_one(key), is_key, rehash).or_insert(ends.len()).get();
        if place == ends.len() {
            bytes.extend_from_slice(key);
            ends.push(bytes.len());
        }
        place
    }

    /// Adds a key, and says whether it was new.
    #[inline]
    pub(super) fn insert(&mut self, key: &[u8]) -> bool {
        self.len() == self.intern(key)
    }
}

#[inline]
fn stored<'a>(bytes: &'a [u8], ends: &[usize], place: usize) -> &'a [u8] {
    &bytes[place.checked_sub(1).map_or(0, |before| ends[before])..ends[place]]
}
