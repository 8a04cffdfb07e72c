//! The current value of each slot.

use std::borrow::Cow;
use std::mem::take;
use std::ops::Range;

use rowtide::types::{RowView, Value};

use super::Direction;
use super::held_row::{Values, append_sort_key, append_value};
use crate::Result;
use crate::plan::{Copied, Key, Shadow, Slot};
use crate::scalar::append_key;

/// The slots of one query. Those that it lacks are found in the frames around it.
pub(super) struct Frame<'a> {
    first: Slot,
    values: Vec<Value<'static>>,
    outer: Option<&'a Frame<'a>>,
}

impl<'a> Frame<'a> {
    pub(super) fn new(slots: Range<Slot>) -> Self {
        let values = std::iter::repeat_with(|| Value::Null).take(slots.len()).collect();
        Self { first: slots.start, values, outer: None }
    }

    /// A frame for a subquery of this one's query.
    pub(super) fn inner(&'a self, slots: Range<Slot>) -> Self {
        Self { outer: Some(self), ..Self::new(slots) }
    }

    #[inline]
    pub(super) fn get(&self, slot: Slot) -> &Value<'static> {
        match self.values.get(slot.wrapping_sub(self.first)) {
            Some(value) => value,
            None => self.get_outer(slot),
        }
    }

    fn get_outer(&self, slot: Slot) -> &Value<'static> {
        self.outer.expect("the binder gives out only slots of enclosing queries").get(slot)
    }

    #[inline]
    pub(super) fn place(&mut self, slot: Slot) -> &mut Value<'static> {
        &mut self.values[slot - self.first]
    }

    #[inline]
    pub(super) fn set_int(&mut self, slot: Slot, number: i64) {
        match self.place(slot) {
            Value::Int(old) => *old = number,
            place => *place = Value::Int(number),
        }
    }

    #[inline]
    pub(super) fn set(&mut self, slot: Slot, value: Value<'static>) {
        *self.place(slot) = value;
    }

    #[inline]
    pub(super) fn take(&mut self, slot: Slot) -> Value<'static> {
        take(self.place(slot))
    }

    /// Sets a slot, reusing the memory of its last text or bytes.
    #[inline]
    pub(super) fn copy(&mut self, slot: Slot, value: &Value<'_>) {
        overwrite(self.place(slot), value);
    }

    /// Gives one slot the value of another.
    #[inline]
    pub(super) fn copy_slot(&mut self, to: Slot, from: Slot) {
        match self.values.get_disjoint_mut([to - self.first, from.wrapping_sub(self.first)]) {
            Ok([place, value]) => overwrite(place, value),
            Err(_) => self.set(to, self.get(from).clone()),
        }
    }

    pub(super) fn clear(&mut self, slots: &[Slot]) {
        slots.iter().for_each(|&slot| self.set(slot, Value::Null));
    }

    /// Sets `key` to bytes that are equal for rows that are equal in `keys`.
    #[inline]
    pub(super) fn key(&self, keys: &[Key], key: &mut Vec<u8>) {
        key.clear();
        keys.iter().for_each(|part| append_key(self.get(part.slot), part.collation, key));
    }

    /// Sets `key` to bytes that sort as rows do by `keys`.
    #[inline]
    pub(super) fn sort_key(&self, keys: &[Key], key: &mut Vec<u8>) {
        key.clear();
        for part in keys {
            let start = key.len();
            append_sort_key(self.get(part.slot), part.collation, key);
            if part.direction == Direction::Backward {
                key[start..].iter_mut().for_each(|byte| *byte = !*byte);
            }
        }
    }

    /// Sets `row` to the values in `slots`, and gives it.
    #[inline]
    pub(super) fn save<'r>(&self, slots: &[Slot], row: &'r mut Vec<u8>) -> &'r [u8] {
        row.clear();
        slots.iter().for_each(|&slot| append_value(self.get(slot), row));
        row
    }

    /// Puts the first values of a saved row into `slots`.
    #[inline]
    pub(super) fn restore(&mut self, slots: &[Slot], row: &[u8]) {
        let mut values = Values(row);
        slots.iter().for_each(|&slot| values.load(self.place(slot)));
    }

    /// The row whose cells are copied, unless an outer join has left it out.
    #[inline]
    pub(super) fn copied<'r>(&'r self, copied: &'r Option<Copied>) -> Result<Option<RowView<'r>>> {
        let Some(Copied { slot, table }) = copied else { return Ok(None) };
        Ok(self.get(*slot).as_bytes().map(|row| table.schema().layout().view(row)).transpose()?)
    }

    pub(super) fn take_variables(&mut self, shadows: &[Shadow]) -> Vec<(usize, Value<'static>)> {
        shadows.iter().map(|shadow| (shadow.variable, self.take(shadow.slot))).collect()
    }
}

#[inline(always)]
pub(super) fn overwrite(place: &mut Value<'static>, value: &Value<'_>) {
    match (&mut *place, value) {
        (Value::Int(old), Value::Int(new)) => *old = *new,
        (Value::Text(Cow::Owned(old)), Value::Text(new)) => new.as_ref().clone_into(old),
        (Value::Binary(Cow::Owned(old)), Value::Binary(new)) => new.as_ref().clone_into(old),
        _ => *place = value.borrowed().into_owned(),
    }
}

/// Empties a list and keeps its memory for items that borrow something else.
#[inline]
pub(super) fn recycle<T, U>(mut list: Vec<T>) -> Vec<U> {
    list.clear();
    list.into_iter().filter_map(|_| None).collect()
}

/// The length of a value's text or bytes.
#[inline]
pub(crate) fn bytes_of(value: &Value<'_>) -> usize {
    value.as_text().map(str::len).or(value.as_bytes().map(<[u8]>::len)).unwrap_or(0)
}
