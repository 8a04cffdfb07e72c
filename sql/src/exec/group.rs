//! `GROUP BY` and aggregates, by hashing. Groups come in the order of their first rows.

use rowtide::types::Value;

use super::buffer::{Buffer, KeySet};
use super::columnar;
use super::frame::Frame;
use super::run::{Consumer, Flow, Run};
use crate::Result;
use crate::plan::{Aggregation, Key, Node, Slot};
use crate::scalar::{Accumulator, append_key};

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
        let (mut groups, mut group_keys) = (Buffer::new(slots.len()), KeySet::default());
        let mut accumulators: Vec<Accumulator> = Vec::new();
        let mut start_group = |frame: &Frame, accumulators: &mut Vec<Accumulator>| {
            groups.save(frame, &slots);
            accumulators.extend(totals.iter().map(|total| total.function.start()));
        };
        if keys.is_empty() {
            start_group(frame, &mut accumulators);
        }
        if keys.is_empty()
            && totals.iter().all(|total| total.arguments.is_empty())
            && columnar::suits(input)
        {
            let rows = self.count_batches(input, frame)?;
            accumulators.iter_mut().for_each(|count| count.add_rows(rows));
        } else {
            // For DISTINCT: each accumulator's number with each value that it has had.
            let (mut seen, mut key) = (KeySet::default(), Vec::new());
            self.rows(input, frame, &mut |frame| {
                let mut group = 0;
                if !keys.is_empty() {
                    frame.key(keys, &mut key);
                    let known = group_keys.len();
                    group = group_keys.intern(&key);
                    if group == known {
                        start_group(frame, &mut accumulators);
                    }
                }
                for (total, place) in totals.iter().zip(group * totals.len()..) {
                    if let (Some(collation), Some(&slot)) =
                        (total.distinct, total.arguments.first())
                    {
                        key.clear();
                        key.extend_from_slice(&place.to_le_bytes());
                        append_key(frame.get(slot), collation, &mut key);
                        if !seen.insert(&key) {
                            continue;
                        }
                    }
                    accumulate(&mut accumulators[place], &total.arguments, frame)?;
                }
                Ok(())
            })?;
        }
        (0..groups.len()).try_for_each(|group| {
            self.step()?;
            groups.restore(group, frame, &slots);
            for (total, accumulator) in totals.iter().zip(&accumulators[group * totals.len()..]) {
                frame.set(total.result, accumulator.value()?);
            }
            consumer(frame)
        })
    }
}

#[inline]
fn accumulate(accumulator: &mut Accumulator, arguments: &[Slot], frame: &Frame) -> Result<()> {
    match arguments {
        [slot] => accumulator.add(std::slice::from_ref(frame.get(*slot))),
        _ => accumulator
            .add(&arguments.iter().map(|&slot| frame.get(slot).borrowed()).collect::<Vec<Value>>()),
    }
}
