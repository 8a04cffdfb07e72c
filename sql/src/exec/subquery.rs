//! Subqueries. Each remembers its answers by the outer values that it read, so one that reads none
//! runs once.

use std::rc::Rc;

use rowtide::types::{Collation, Value};

use super::buffer::{Buffer, KeySet};
use super::eval::compare;
use super::frame::Frame;
use super::join::HashedRows;
use super::run::{Consumer, Halt, Run, finished};
use crate::plan::{Slot, Subquery};
use crate::scalar::{append_key, order};
use crate::syntax::ast::CompareOp;
use crate::{Error, Result};

/// A subquery with more distinct outer values than this forgets its answers and starts again.
const MAX_ANSWERS: usize = 1 << 16;

/// What a run remembers for one subquery or spool. Sets and hash tables are large, so only the last
/// one is kept, with the outer values that it was made for.
#[derive(Default)]
pub(super) enum Memo {
    #[default]
    Empty,
    Answers(KeySet, Vec<Value<'static>>),
    Set(Vec<u8>, Rc<ValueSet>),
    /// How often a spool has been asked.
    Asked(Vec<u8>, usize),
    Hashed(Vec<u8>, Rc<HashedRows>),
}

/// The distinct values of a query.
pub(super) struct ValueSet {
    keys: KeySet,
    /// Without NULL.
    pub(super) values: Buffer,
    least_and_most: Option<(Value<'static>, Value<'static>)>,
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
            let mut key = Vec::new();
            append_key(value, collation, &mut key);
            self.keys.find(&key).is_some()
        } else {
            compare(value, op, least, collation)? || compare(value, op, most, collation)?
        };
        (found || !self.has_null).then_some(found)
    }
}

/// Bytes that are equal only if nothing can tell the values in `slots` apart.
pub(super) fn exact_key(frame: &Frame, slots: &[Slot]) -> Vec<u8> {
    let mut key = Vec::new();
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
            && *made_for == outer
        {
            return Ok(Rc::clone(set));
        }
        let mut set = ValueSet {
            keys: KeySet::default(),
            values: Buffer::new(1),
            least_and_most: None,
            has_null: false,
        };
        let mut key = Vec::new();
        self.subquery(query, frame, &mut |frame| {
            let Some(slot) = query.column.filter(|&slot| !frame.get(slot).is_null()) else {
                set.has_null = true;
                return Ok(());
            };
            key.clear();
            append_key(frame.get(slot), collation, &mut key);
            if set.keys.insert(&key) {
                set.values.save(frame, &[slot]);
            }
            Ok(())
        })?;
        let values = || (0..set.values.len()).map(|row| set.values.get(row, 0));
        let least = values().min_by(|a, b| order(a, b, collation)).map(Value::into_owned);
        let most = values().max_by(|a, b| order(a, b, collation)).map(Value::into_owned);
        let set = Rc::new(ValueSet { least_and_most: least.zip(most), ..set });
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
        if let Memo::Answers(keys, answers) = &*memo.borrow()
            && let Some(place) = keys.find(&outer)
        {
            return Ok(answers[place].clone());
        }
        let answer = work_out()?;
        let memo = &mut *memo.borrow_mut();
        if !matches!(memo, Memo::Answers(keys, _) if keys.len() < MAX_ANSWERS) {
            *memo = Memo::Answers(KeySet::default(), Vec::new());
        }
        if let Memo::Answers(keys, answers) = memo
            && keys.insert(&outer)
        {
            answers.push(answer.clone());
        }
        Ok(answer)
    }
}
