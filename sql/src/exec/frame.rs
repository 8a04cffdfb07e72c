//! The current value of each slot.

use std::borrow::Cow;
use std::mem::take;
use std::ops::Range;

use rowtide::types::Value;

use crate::plan::{Key, Shadow, Slot};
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

    pub(super) fn range(&self, slots: Range<Slot>) -> &[Value<'static>] {
        &self.values[slots.start - self.first..slots.end - self.first]
    }

    #[inline]
    pub(super) fn set(&mut self, slot: Slot, value: Value<'static>) {
        self.values[slot - self.first] = value;
    }

    #[inline]
    pub(super) fn take(&mut self, slot: Slot) -> Value<'static> {
        take(&mut self.values[slot - self.first])
    }

    /// Sets a slot, reusing the memory of its last text or bytes.
    #[inline]
    pub(super) fn copy(&mut self, slot: Slot, value: &Value<'_>) {
        overwrite(&mut self.values[slot - self.first], value);
    }

    /// Gives one slot the value of another.
    #[inline]
    pub(super) fn copy_slot(&mut self, to: Slot, from: Slot) {
        let mut place = self.take(to);
        overwrite(&mut place, self.get(from));
        self.set(to, place);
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

    pub(super) fn take_variables(&mut self, shadows: &[Shadow]) -> Vec<(usize, Value<'static>)> {
        shadows.iter().map(|shadow| (shadow.variable, self.take(shadow.slot))).collect()
    }
}

#[inline]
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
