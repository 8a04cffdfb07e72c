//! Window functions. Ranks are given as rows arrive; the others hold one partition at a time.

use std::mem::{replace, swap};
use std::ops::Range;

use rowtide::Reservation;
use rowtide::held::{Buffer, Record, Records, same_bytes};
use rowtide::types::Value;

use super::Direction;
use super::frame::Frame;
use super::held_row::{Values, append_value};
use super::run::{Consumer, Flow, Run};
use crate::plan::{Node, Slot, Window, WindowFunction};
use crate::scalar::{Accumulator, Aggregate};
use crate::syntax::ast::{FrameBound, FrameUnit};
use crate::{Error, Result};

/// The totals that a sliding frame keeps. A longer one is summed afresh after so many rows.
const MAX_EARLIER: usize = 1 << 14;

impl Run<'_> {
    pub(super) fn window(
        &self,
        input: &Node,
        window: &Window,
        frame: &mut Frame,
        consumer: Consumer,
    ) -> Flow {
        if let WindowFunction::RowNumber | WindowFunction::Rank | WindowFunction::DenseRank =
            window.function
        {
            return self.rank(input, window, frame, consumer);
        }
        // A record's key tells its peers, and its row begins with the function's arguments.
        let slots: Vec<Slot> = window.arguments.iter().chain(&window.saved).copied().collect();
        let mut rows = Buffer::new(self.memory());
        let [mut partition, mut key, mut peers, mut row]: [Vec<u8>; 4] = Default::default();
        self.rows(input, frame, &mut |frame| {
            frame.key(&window.partition, &mut key);
            frame.key(&window.order, &mut peers);
            frame.save(&slots, &mut row);
            if !same_bytes(&key, &partition) {
                swap(&mut partition, &mut key);
                let whole = replace(&mut rows, Buffer::new(Reservation::default())).finish()?;
                self.give_partition(&whole, window, &slots, frame, consumer)?;
                rows = whole.into_buffer();
                // The input may still be using this row, which the partition has overwritten.
                frame.restore(&slots, &row);
            }
            Ok(rows.push(Record::new(&peers, &row))?)
        })?;
        self.give_partition(&rows.finish()?, window, &slots, frame, consumer)
    }

    fn rank(&self, input: &Node, window: &Window, frame: &mut Frame, consumer: Consumer) -> Flow {
        let (mut partition, mut peers, mut key) = (Vec::new(), Vec::new(), Vec::new());
        let (mut row, mut rank) = (0, 0);
        self.rows(input, frame, &mut |frame| {
            frame.key(&window.partition, &mut key);
            if !same_bytes(&key, &partition) {
                swap(&mut partition, &mut key);
                (row, rank) = (0, 0);
            }
            row += 1;
            if let WindowFunction::RowNumber = window.function {
                rank = row;
            } else {
                frame.key(&window.order, &mut key);
                if row == 1 || !same_bytes(&key, &peers) {
                    swap(&mut peers, &mut key);
                    rank = if let WindowFunction::Rank = window.function { row } else { rank + 1 };
                }
            }
            frame.set(window.result, Value::Int(rank));
            consumer(frame)
        })
    }

    fn give_partition(
        &self,
        rows: &Records,
        window: &Window,
        slots: &[Slot],
        frame: &mut Frame,
        consumer: Consumer,
    ) -> Flow {
        let partition = Partition { run: self, rows, window };
        let (mut peers, mut sliding) = (0..0, None);
        // A frame that only shrinks is summed from the end, where it only grows.
        let from_the_end = match (&window.function, window.frame.start, window.frame.end) {
            (WindowFunction::Aggregate(aggregate), start, FrameBound::UnboundedFollowing)
                if start != FrameBound::UnboundedPreceding =>
            {
                Some(partition.suffix_totals(aggregate)?)
            }
            _ => None,
        };
        for row in 0..rows.len() {
            self.step()?;
            if row == peers.end {
                peers = partition.peers_from(row);
            }
            let seen = partition.frame(row, &peers);
            let value = match (&window.function, &from_the_end) {
                (_, Some(totals)) => {
                    first_value(totals.get(rows.len() - seen.start).row).into_owned()
                }
                (WindowFunction::Aggregate(aggregate), _) => {
                    let start =
                        || Sliding { frame: 0..0, earlier: Vec::new(), later: aggregate.start() };
                    partition.total(aggregate, seen, sliding.get_or_insert_with(start))?
                }
                _ => partition.positional(row, &peers, seen)?.into_owned(),
            };
            frame.restore(slots, rows.get(row).row);
            frame.set(window.result, value);
            consumer(frame)?;
        }
        Ok(())
    }
}

fn first_value(row: &[u8]) -> Value<'_> {
    Values(row).next().unwrap_or_default()
}

/// The total of a frame that moves on, in two parts, so that each row is added about twice.
struct Sliding {
    frame: Range<usize>,
    /// The totals up to some row of the frame: the last from its first row, the one before that
    /// from its second, and so on.
    earlier: Vec<Accumulator>,
    /// The total from that row on.
    later: Accumulator,
}

struct Partition<'a, 'r> {
    run: &'a Run<'r>,
    rows: &'a Records,
    window: &'a Window,
}

impl Partition<'_, '_> {
    fn argument(&self, row: usize, place: usize) -> Value<'_> {
        Values(self.rows.get(row).row).nth(place).unwrap_or_default()
    }

    /// The rows from `first` on that the window's order does not tell from it.
    fn peers_from(&self, first: usize) -> Range<usize> {
        let differs = |&row: &usize| self.rows.get(row).key != self.rows.get(first).key;
        first..(first + 1..self.rows.len()).find(differs).unwrap_or(self.rows.len())
    }

    /// The rows that `row` sees.
    fn frame(&self, row: usize, peers: &Range<usize>) -> Range<usize> {
        let (frame, count) = (self.window.frame, self.rows.len());
        let current = if frame.unit == FrameUnit::Range { peers.clone() } else { row..row + 1 };
        let edge = |bound, current: usize| match bound {
            FrameBound::UnboundedPreceding => 0,
            FrameBound::Preceding(rows) => current.saturating_sub(rows as usize),
            FrameBound::CurrentRow => current,
            FrameBound::Following(rows) => count.min(current + rows as usize),
            FrameBound::UnboundedFollowing => count,
        };
        let start = edge(frame.start, current.start);
        start..edge(frame.end, current.end).max(start)
    }

    fn positional(
        &self,
        row: usize,
        peers: &Range<usize>,
        mut seen: Range<usize>,
    ) -> Result<Value<'_>> {
        let count = self.rows.len();
        Ok(match self.window.function {
            WindowFunction::PercentRank => {
                Value::Float(peers.start as f64 / (count - 1).max(1) as f64)
            }
            WindowFunction::CumeDist => Value::Float(peers.end as f64 / count as f64),
            WindowFunction::Ntile => {
                let tiles =
                    self.argument(row, 0).as_int().and_then(|tiles| usize::try_from(tiles).ok());
                let tiles = tiles
                    .filter(|&tiles| tiles > 0)
                    .ok_or_else(|| Error::new(4116, "NTILE takes a number above 0."))?;
                // The first `larger` tiles have one row more than the others.
                let (size, larger) = (count / tiles, count % tiles);
                Value::from(
                    1 + if row < larger * (size + 1) {
                        row / (size + 1)
                    } else {
                        (row - larger) / size
                    },
                )
            }
            WindowFunction::Shift(direction) => {
                let Some(distance) = self.argument(row, 1).as_int() else { return Ok(Value::Null) };
                let distance = usize::try_from(distance)
                    .map_err(|_| Error::new(8730, "LAG and LEAD take no negative offset."))?;
                let other = if direction == Direction::Forward {
                    row.checked_add(distance)
                } else {
                    row.checked_sub(distance)
                };
                other
                    .filter(|&other| other < count)
                    .map_or_else(|| self.argument(row, 2), |other| self.argument(other, 0))
            }
            WindowFunction::FirstValue => {
                seen.next().map_or(Value::Null, |first| self.argument(first, 0))
            }
            _ => seen.next_back().map_or(Value::Null, |last| self.argument(last, 0)),
        })
    }

    /// The total of the rows `seen`. Neither end of a frame is before that of the last one.
    fn total(
        &self,
        aggregate: &Aggregate,
        seen: Range<usize>,
        sliding: &mut Sliding,
    ) -> Result<Value<'static>> {
        let Sliding { frame, earlier, later } = sliding;
        if seen.start > frame.start {
            earlier.truncate(earlier.len().saturating_sub(seen.start - frame.start));
            if earlier.is_empty() {
                let mut total = aggregate.start();
                for row in seen.clone().rev() {
                    self.add(&mut total, row)?;
                    earlier.extend((row - seen.start < MAX_EARLIER).then(|| total.clone()));
                }
                (*later, frame.end) = (aggregate.start(), seen.end);
            }
        }
        (frame.end..seen.end).try_for_each(|row| self.add(later, row))?;
        *frame = seen;
        match earlier.last().cloned() {
            Some(mut total) => total.merge(later).and_then(|()| total.value()),
            None => later.value(),
        }
    }

    /// The totals of the last none, one, two and so on of the rows.
    fn suffix_totals(&self, aggregate: &Aggregate) -> Result<Records> {
        let (mut totals, mut bytes) = (Buffer::new(self.run.memory()), Vec::new());
        let mut accumulator = aggregate.start();
        for row in (0..=self.rows.len()).rev() {
            if row < self.rows.len() {
                self.add(&mut accumulator, row)?;
            }
            bytes.clear();
            append_value(&accumulator.value()?, &mut bytes);
            totals.push_row(&bytes)?;
        }
        Ok(totals.finish()?)
    }

    fn add(&self, accumulator: &mut Accumulator, row: usize) -> Result<()> {
        self.run.step()?;
        let value = self.window.arguments.first().map(|_| self.argument(row, 0));
        accumulator.add(value.as_slice())
    }
}
