//! Joins. Each is a loop over its left side; the right side seeks an index or looks into a spool.

use std::rc::Rc;

use arrow_buffer::BooleanBufferBuilder;
use rowtide::held::{Index, IndexBuilder, Record, Sorter, same_bytes};

use super::frame::Frame;
use super::held_row::append_value;
use super::run::{Consumer, Flow, Run, finished};
use super::subquery::{KEY_BYTES, Memo, exact_key};
use crate::Result;
use crate::plan::{Equality, Expr, FullJoin, LeftJoin, Node, Slot, Spool};
use crate::scalar::append_key;

/// After so many seeks into a virtual table, a join hashes it.
const MAX_SLOW_SEEKS: usize = 256;

/// A hashed row begins with its place among the rows as they came, in bytes that sort.
const PLACE_BYTES: usize = size_of::<u64>();

impl Run<'_> {
    pub(super) fn product(&self, inputs: &[Node], frame: &mut Frame, consumer: Consumer) -> Flow {
        match inputs {
            [] => consumer(frame),
            [last] => self.rows(last, frame, consumer),
            [first, rest @ ..] => {
                self.rows(first, frame, &mut |frame| self.product(rest, frame, consumer))
            }
        }
    }

    pub(super) fn left_join(&self, join: &LeftJoin, frame: &mut Frame, consumer: Consumer) -> Flow {
        self.rows(&join.left, frame, &mut |frame| {
            let mut matched = false;
            self.rows(&join.right, frame, &mut |frame| {
                matched = true;
                consumer(frame)
            })?;
            if matched {
                return Ok(());
            }
            frame.clear(&join.padded);
            consumer(frame)
        })
    }

    pub(super) fn full_join(&self, join: &FullJoin, frame: &mut Frame, consumer: Consumer) -> Flow {
        let right = self.hash(&join.right, &join.keys, &join.saved, frame)?;
        let (mut was_matched, mut key) = (BooleanBufferBuilder::new(right.len()), Vec::new());
        was_matched.append_n(right.len(), false);
        self.rows(&join.left, frame, &mut |frame| {
            let (known, mut matched) =
                (self.join_key(&join.keys, |part| &part.probe, frame, &mut key)?, false);
            for (number, row) in right.get(&key).take_while(|_| known) {
                self.step()?;
                frame.restore(&join.saved, &row[PLACE_BYTES..]);
                if self.all_hold(&join.conditions, frame)? {
                    matched = true;
                    was_matched.set_bit(number, true);
                    consumer(frame)?;
                }
            }
            if matched {
                return Ok(());
            }
            frame.clear(&join.saved);
            consumer(frame)
        })?;
        // A `MERGE` inserts these, and numbers them, in the order of its source.
        let mut unmatched = Sorter::new(self.memory());
        for (_, row) in right.rows().enumerate().filter(|row| !was_matched.get_bit(row.0)) {
            self.step()?;
            unmatched.push(Record::new(&row[..PLACE_BYTES], &row[PLACE_BYTES..]))?;
        }
        drop(right);
        frame.clear(&join.padded);
        self.give(unmatched.finish()?.iter().map(|record| record.row), &join.saved, frame, consumer)
    }

    pub(super) fn spool(
        &self,
        input: &Node,
        spool: &Spool,
        frame: &mut Frame,
        consumer: Consumer,
    ) -> Flow {
        let mut wanted = Vec::with_capacity(KEY_BYTES);
        if !self.join_key(&spool.keys, |part| &part.probe, frame, &mut wanted)? {
            return Ok(());
        }
        let (outer, memo) = (exact_key(frame, &spool.outer), &self.memos[spool.memo]);
        let (hashed, asked) = match &*memo.borrow() {
            Memo::Hashed(made_for, hashed) if same_bytes(made_for, &outer) => {
                (Some(Rc::clone(hashed)), 0)
            }
            Memo::Asked(made_for, asked) if same_bytes(made_for, &outer) => (None, *asked),
            _ => (None, 0),
        };
        let hashed = match (hashed, &spool.seeking) {
            (Some(hashed), _) => hashed,
            (None, Some(seeking)) if asked < MAX_SLOW_SEEKS => {
                memo.replace(Memo::Asked(outer, asked + 1));
                return self.rows(seeking, frame, consumer);
            }
            // It may never be asked again, so the first time it holds nothing.
            (None, None) if asked == 0 => {
                memo.replace(Memo::Asked(outer, 1));
                let mut key = Vec::new();
                return self.rows(input, frame, &mut |frame| {
                    let known = self.join_key(&spool.keys, |part| &part.inner, frame, &mut key)?;
                    if known && same_bytes(&key, &wanted) { consumer(frame) } else { Ok(()) }
                });
            }
            (None, _) => {
                memo.take();
                let hashed = Rc::new(self.hash(input, &spool.keys, &spool.saved, frame)?);
                memo.replace(Memo::Hashed(outer, Rc::clone(&hashed)));
                hashed
            }
        };
        let rows = hashed.get(&wanted).map(|(_, row)| &row[PLACE_BYTES..]);
        self.give(rows, &spool.saved, frame, consumer)
    }

    fn hash(
        &self,
        input: &Node,
        keys: &[Equality],
        saved: &[Slot],
        frame: &mut Frame,
    ) -> Result<Index> {
        let (mut rows, mut key, mut row) =
            (IndexBuilder::new(self.memory()), Vec::new(), Vec::new());
        let mut place = 0u64;
        finished(self.rows(input, frame, &mut |frame| {
            self.join_key(keys, |part| &part.inner, frame, &mut key)?;
            row.clear();
            row.extend_from_slice(&place.to_be_bytes());
            saved.iter().for_each(|&slot| append_value(frame.get(slot), &mut row));
            place += 1;
            Ok(rows.push(&key, &row)?)
        }))?;
        Ok(rows.finish()?)
    }

    /// Sets `key` from one side of each equality. Gives `false` at a NULL, which equals nothing, and
    /// then the key is too short to equal any whole one.
    #[inline]
    fn join_key(
        &self,
        parts: &[Equality],
        side: impl Fn(&Equality) -> &Expr,
        frame: &Frame,
        key: &mut Vec<u8>,
    ) -> Result<bool> {
        key.clear();
        for part in parts {
            let value = self.eval(side(part), frame)?;
            if value.is_null() {
                return Ok(false);
            }
            append_key(&value, part.collation, key);
        }
        Ok(true)
    }
}
