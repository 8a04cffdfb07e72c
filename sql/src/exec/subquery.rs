//! Subqueries. Each remembers its answers by the outer values that it read, so one that reads none
//! runs once.

use std::rc::Rc;

use rowtide::Reservation;
use rowtide::held::{Index, KeySet, Numbered, same_bytes};
use rowtide::types::{Collation, Value};

use super::eval::compare;
use super::frame::{Frame, overwrite};
use super::held_row::{Values, append_value};
use super::run::{Consumer, Halt, Run, finished};
use crate::plan::{Slot, Subquery};
use crate::scalar::{append_key, order};
use crate::syntax::ast::CompareOp;
use crate::{Error, Result};

/// A subquery with more answers than this, or than fit in memory, forgets them and starts again.
const MAX_ANSWERS: usize = 1 << 16;

/// Room for the key of most values.
pub(super) const KEY_BYTES: usize = 32;

/// What a run remembers for one subquery or spool. Sets and hash tables are large, so only the last
/// one is kept, with the outer values that it was made for.
#[derive(Default)]
pub(super) enum Memo {
    #[default]
    Empty,
    Answers(Numbered, Reservation),
    Set(Vec<u8>, Rc<ValueSet>),
    /// How often a spool has been asked.
    Asked(Vec<u8>, usize),
    Hashed(Vec<u8>, Rc<Index>),
}

/// The distinct values of a query.
pub(super) struct ValueSet {
    /// Without NULL. The row of each key is its value.
    pub(super) keys: KeySet,
    pub(super) least_and_most: Option<(Value<'static>, Value<'static>)>,
    has_null: bool,
}

impl ValueSet {
    /// `value op ANY (these)`.
    pub(super) fn any(
        &self,
        value: &Value<'_>,
        op: CompareOp,
        collation: Collation,
    ) -> Option<bool> {
        let Some((least, most)) = &self.least_and_most else {
            return (!self.has_null).then_some(false);
        };
        let found = if op == CompareOp::Eq && !value.is_null() {
            let mut key = Vec::with_capacity(KEY_BYTES);
            append_key(value, collation, &mut key);
            self.keys.get(&key).is_some()
        } else {
            compare(value, op, least, collation)? || compare(value, op, most, collation)?
        };
        (found || !self.has_null).then_some(found)
    }
}

/// Bytes that are equal only if nothing can tell the values in `slots` apart.
pub(super) fn exact_key(frame: &Frame, slots: &[Slot]) -> Vec<u8> {
    let mut key = Vec::with_capacity(KEY_BYTES * slots.len());
    for value in slots.iter().map(|&slot| frame.get(slot)) {
        append_key(value, Collation::Binary, &mut key);
        if let Value::DateTimeOffset(moment) = value {
            key.extend_from_slice(&moment.local().ticks().to_le_bytes());
        }
    }
    key
}

impl Run<'_> {
    pub(super) fn scalar(&self, query: &Subquery, frame: &Frame) -> Result<Value<'static>> {
        self.remembered(query, frame, || {
            let mut answer = None;
            self.subquery(query, frame, &mut |frame| {
                let value = query.column.map_or(Value::Null, |slot| frame.get(slot).clone());
                match answer.replace(value) {
                    Some(_) => Err(Error::new(
                        512,
                        "A subquery that stands for one value gave more than one row.",
                    )
                    .into()),
                    None => Ok(()),
                }
            })?;
            Ok(answer.unwrap_or_default())
        })
    }

    pub(super) fn exists(&self, query: &Subquery, frame: &Frame) -> Result<bool> {
        let answer = self.remembered(query, frame, || {
            let mut found = false;
            self.subquery(query, frame, &mut |_| {
                found = true;
                Err(Halt::Enough)
            })?;
            Ok(Value::Bit(found))
        })?;
        Ok(answer == Value::Bit(true))
    }

    pub(super) fn value_set(
        &self,
        query: &Subquery,
        collation: Collation,
        frame: &Frame,
    ) -> Result<Rc<ValueSet>> {
        let outer = exact_key(frame, &query.outer);
        if let Memo::Set(made_for, set) = &*self.memos[query.memo].borrow()
            && same_bytes(made_for, &outer)
        {
            return Ok(Rc::clone(set));
        }
        self.memos[query.memo].take();
        let mut set =
            ValueSet { keys: KeySet::new(self.memory()), least_and_most: None, has_null: false };
        let (mut key, mut row) = (Vec::new(), Vec::new());
        self.subquery(query, frame, &mut |frame| {
            let Some(slot) = query.column.filter(|&slot| !frame.get(slot).is_null()) else {
                set.has_null = true;
                return Ok(());
            };
            let value = frame.get(slot);
            key.clear();
            append_key(value, collation, &mut key);
            if set.keys.insert(&key, frame.save(&[slot], &mut row))? {
                match &mut set.least_and_most {
                    Some((least, _)) if order(value, least, collation).is_lt() => {
                        overwrite(least, value)
                    }
                    Some((_, most)) if order(value, most, collation).is_gt() => {
                        overwrite(most, value)
                    }
                    Some(_) => {}
                    none => *none = Some((value.clone(), value.clone())),
                }
            }
            Ok(())
        })?;
        let set = Rc::new(set);
        self.memos[query.memo].replace(Memo::Set(outer, Rc::clone(&set)));
        Ok(set)
    }

    fn subquery(&self, query: &Subquery, frame: &Frame, consumer: Consumer) -> Result<()> {
        finished(self.rows(&query.node, &mut frame.inner(query.frame.clone()), consumer))
    }

    fn remembered(
        &self,
        query: &Subquery,
        frame: &Frame,
        work_out: impl FnOnce() -> Result<Value<'static>>,
    ) -> Result<Value<'static>> {
        if !query.remembers {
            return work_out();
        }
        let (outer, memo) = (exact_key(frame, &query.outer), &self.memos[query.memo]);
        if let Memo::Answers(answers, _) = &*memo.borrow()
            && let Some(number) = answers.find(&outer)
        {
            return Ok(Values(answers.row(number)).next().unwrap_or_default().into_owned());
        }
        let (answer, mut row) = (work_out()?, Vec::new());
        append_value(&answer, &mut row);
        let memo = &mut *memo.borrow_mut();
        if !matches!(memo, Memo::Answers(..)) {
            *memo = Memo::Answers(Numbered::default(), self.memory());
        }
        if let Memo::Answers(answers, memory) = memo {
            if answers.len() >= MAX_ANSWERS || !memory.fits(answers.bytes()) {
                *answers = Numbered::default();
            }
            // A function that calls itself may have found the same answer meanwhile.
            if answers.find(&outer).is_none() {
                answers.add(&outer, &row);
            }
        }
        Ok(answer)
    }
}
