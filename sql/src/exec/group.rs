//! `GROUP BY` and aggregates.
//!
//! Groups are hashed while memory lasts, and come in the order of their first rows. The rows of any
//! further groups are sorted, and then totalled one group at a time.

use rowtide::held::{KeySet, Numbered, Record, Sorter};

use super::columnar;
use super::frame::{Frame, bytes_of};
use super::run::{Consumer, Flow, Run};
use crate::Result;
use crate::plan::{Aggregation, Key, Node, Slot};
use crate::scalar::{Accumulator, append_key};

/// The groups in hand.
struct Groups<'a> {
    slots: &'a [Slot],
    totals: &'a [Aggregation],
    /// Each with the values of `slots`.
    keys: Numbered,
    /// One for each of `totals`, group after group.
    accumulators: Vec<Accumulator>,
    /// What the accumulators of `MIN` and `MAX` keep, going by each group's first row.
    extreme_bytes: usize,
    /// For `DISTINCT`: each accumulator's number with each value that it has had.
    seen: KeySet,
    spare: Vec<u8>,
}

impl Run<'_> {
    pub(super) fn group(
        &self,
        input: &Node,
        keys: &[Key],
        totals: &[Aggregation],
        frame: &mut Frame,
        consumer: Consumer,
    ) -> Flow {
        let slots: Vec<Slot> = keys.iter().map(|key| key.slot).collect();
        if keys.is_empty() {
            let mut whole = self.groups(&slots, totals);
            whole.start(&[], frame);
            if totals.iter().all(|total| total.arguments.is_empty()) && columnar::suits(input) {
                let rows = self.count_batches(input, frame)?;
                whole.accumulators.iter_mut().for_each(|count| count.add_rows(rows));
            } else {
                self.rows(input, frame, &mut |frame| Ok(whole.accumulate(0, frame)?))?;
            }
            return self.give_groups(&mut whole, frame, consumer);
        }
        let arguments = totals.iter().flat_map(|total| &total.arguments);
        let saved: Vec<Slot> = slots.iter().chain(arguments).copied().collect();
        let (mut groups, mut memory) = (self.groups(&slots, totals), self.memory());
        let (mut overflow, mut key, mut row) = (Sorter::new(self.memory()), Vec::new(), Vec::new());
        // `STRING_AGG` grows with every row, so no number of its groups is sure to fit.
        let mut has_room = totals.iter().all(|total| total.arguments.len() < 2);
        self.rows(input, frame, &mut |frame| {
            frame.sort_key(keys, &mut key);
            let group = match groups.keys.find(&key) {
                Some(group) => group,
                None if has_room => {
                    let group = groups.start(&key, frame);
                    has_room = memory.fits(groups.bytes());
                    group
                }
                None => return Ok(overflow.push(Record::new(&key, frame.save(&saved, &mut row)))?),
            };
            Ok(groups.accumulate(group, frame)?)
        })?;
        self.give_groups(&mut groups, frame, consumer)?;
        groups = self.groups(&slots, totals);
        memory.release();

        let overflow = overflow.finish()?;
        let mut records = overflow.iter().peekable();
        while let Some(Record { key, row, .. }) = records.next() {
            self.step()?;
            frame.restore(&saved, row);
            if groups.keys.len() == 0 {
                groups.start(key, frame);
            }
            groups.accumulate(0, frame)?;
            if records.peek().is_none_or(|next| next.key != key) {
                self.give_groups(&mut groups, frame, consumer)?;
            }
        }
        Ok(())
    }

    fn groups<'a>(&self, slots: &'a [Slot], totals: &'a [Aggregation]) -> Groups<'a> {
        let (keys, accumulators, extreme_bytes, spare) = Default::default();
        let seen = KeySet::new(self.memory());
        Groups { slots, totals, keys, accumulators, extreme_bytes, seen, spare }
    }

    /// Gives the groups in hand, and forgets them.
    fn give_groups(&self, groups: &mut Groups, frame: &mut Frame, consumer: Consumer) -> Flow {
        groups.seen.clear();
        let mut accumulators = groups.accumulators.drain(..);
        for group in 0..groups.keys.len() {
            self.step()?;
            frame.restore(groups.slots, groups.keys.row(group));
            for (total, accumulator) in groups.totals.iter().zip(&mut accumulators) {
                frame.set(total.result, accumulator.value()?);
            }
            consumer(frame)?;
        }
        groups.keys.clear();
        Ok(())
    }
}

impl Groups<'_> {
    fn bytes(&self) -> usize {
        self.keys.bytes() + size_of_val(&self.accumulators[..]) + self.extreme_bytes
    }

    /// Starts the group of the frame's row, and gives its number.
    fn start(&mut self, key: &[u8], frame: &Frame) -> usize {
        self.accumulators.extend(self.totals.iter().map(|total| total.function.start()));
        let extremes = self.totals.iter().filter_map(|total| total.extreme);
        self.extreme_bytes += extremes.map(|key| bytes_of(frame.get(key.slot))).sum::<usize>();
        self.keys.add(key, frame.save(self.slots, &mut self.spare))
    }

    #[inline]
    fn accumulate(&mut self, group: usize, frame: &Frame) -> Result<()> {
        for (total, place) in self.totals.iter().zip(group * self.totals.len()..) {
            if let (Some(collation), Some(&slot)) = (total.distinct, total.arguments.first()) {
                self.spare.clear();
                self.spare.extend_from_slice(&place.to_le_bytes());
                append_key(frame.get(slot), collation, &mut self.spare);
                if !self.seen.insert(&self.spare, &[])? {
                    continue;
                }
            }
            let accumulator = &mut self.accumulators[place];
            match total.arguments[..] {
                [] => accumulator.add(&[]),
                [slot] => accumulator.add(std::slice::from_ref(frame.get(slot))),
                [first, second, ..] => {
                    accumulator.add(&[first, second].map(|slot| frame.get(slot).borrowed()))
                }
            }?;
        }
        Ok(())
    }
}
