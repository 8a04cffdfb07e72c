//! Joins. Each is a loop over its left side; the right side seeks an index or looks into a spool.

use std::rc::Rc;

use super::buffer::{Buffer, KeySet};
use super::frame::Frame;
use super::run::{Consumer, Flow, Run, finished};
use super::subquery::{Memo, exact_key};
use crate::Result;
use crate::plan::{Equality, Expr, FullJoin, LeftJoin, Node, Slot, Spool};
use crate::scalar::append_key;

/// After so many seeks into a virtual table, a join hashes it.
const MAX_SLOW_SEEKS: usize = 256;

/// Rows, chained by key in the order in which they came.
pub(super) struct HashedRows {
    rows: Buffer,
    keys: KeySet,
    /// For each key, its first row and its last.
    ends: Vec<(usize, usize)>,
    /// For each row, the next of its key; 0 ends a chain, as no row comes before the first.
    next: Vec<usize>,
}

impl HashedRows {
    fn matching(&self, key: &[u8]) -> impl Iterator<Item = usize> + use<'_> {
        let first = self.keys.find(key).map(|place| self.ends[place].0);
        std::iter::successors(first, |&row| Some(self.next[row]).filter(|&next| next != 0))
    }
}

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
        let (mut was_matched, mut key) = (vec![false; right.rows.len()], Vec::new());
        self.rows(&join.left, frame, &mut |frame| {
            let (known, mut matched) =
                (self.join_key(&join.keys, |part| &part.probe, frame, &mut key)?, false);
            for row in right.matching(&key).take_while(|_| known) {
                self.step()?;
                right.rows.restore(row, frame, &join.saved);
                if self.all_hold(&join.conditions, frame)? {
                    (matched, was_matched[row]) = (true, true);
                    consumer(frame)?;
                }
            }
            if matched {
                return Ok(());
            }
            frame.clear(&join.saved);
            consumer(frame)
        })?;
        frame.clear(&join.padded);
        (0..right.rows.len()).filter(|&row| !was_matched[row]).try_for_each(|row| {
            self.step()?;
            right.rows.restore(row, frame, &join.saved);
            consumer(frame)
        })
    }

    pub(super) fn spool(
        &self,
        input: &Node,
        spool: &Spool,
        frame: &mut Frame,
        consumer: Consumer,
    ) -> Flow {
        let mut wanted = Vec::new();
        if !self.join_key(&spool.keys, |part| &part.probe, frame, &mut wanted)? {
            return Ok(());
        }
        let (outer, memo) = (exact_key(frame, &spool.outer), &self.memos[spool.memo]);
        let (hashed, asked) = match &*memo.borrow() {
            Memo::Hashed(made_for, hashed) if *made_for == outer => (Some(Rc::clone(hashed)), 0),
            Memo::Asked(made_for, asked) if *made_for == outer => (None, *asked),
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
                    if known && key == wanted { consumer(frame) } else { Ok(()) }
                });
            }
            (None, _) => {
                let hashed = Rc::new(self.hash(input, &spool.keys, &spool.saved, frame)?);
                memo.replace(Memo::Hashed(outer, Rc::clone(&hashed)));
                hashed
            }
        };
        hashed.matching(&wanted).try_for_each(|row| {
            self.step()?;
            hashed.rows.restore(row, frame, &spool.saved);
            consumer(frame)
        })
    }

    fn hash(
        &self,
        input: &Node,
        keys: &[Equality],
        saved: &[Slot],
        frame: &mut Frame,
    ) -> Result<HashedRows> {
        let (rows, mut key) = (Buffer::new(saved.len()), Vec::new());
        let mut hashed =
            HashedRows { rows, keys: KeySet::default(), ends: Vec::new(), next: Vec::new() };
        finished(self.rows(input, frame, &mut |frame| {
            let row = hashed.rows.len();
            hashed.rows.save(frame, saved);
            hashed.next.push(0);
            if self.join_key(keys, |part| &part.inner, frame, &mut key)? {
                match hashed.ends.get_mut(hashed.keys.intern(&key)) {
                    Some((_, last)) => hashed.next[std::mem::replace(last, row)] = row,
                    None => hashed.ends.push((row, row)),
                }
            }
            Ok(())
        }))?;
        Ok(hashed)
    }

    /// Sets `key` from one side of each equality. Gives `false` if a value is NULL, which equals nothing.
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
