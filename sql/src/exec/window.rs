//! Window functions. Ranks are given as rows arrive; the others hold one partition at a time.

use std::ops::Range;

use rowtide::types::Value;

use super::Direction;
use super::buffer::Buffer;
use super::frame::Frame;
use super::run::{Consumer, Flow, Run};
use super::sort::RowOrder;
use crate::plan::{Node, Window, WindowFunction};
use crate::scalar::{Accumulator, Aggregate};
use crate::syntax::ast::{FrameBound, FrameUnit};
use crate::{Error, Result};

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
        let (mut rows, mut next) =
            (Buffer::new(window.saved.len()), Buffer::new(window.saved.len()));
        let (mut partition, mut key) = (Vec::new(), Vec::new());
        self.rows(input, frame, &mut |frame| {
            frame.key(&window.partition, &mut key);
            if key == partition {
                rows.save(frame, &window.saved);
                return Ok(());
            }
            // Giving the finished partition overwrites this row, which the input may still be using.
            next.save(frame, &window.saved);
            self.give_partition(&rows, window, frame, consumer)?;
            next.restore(0, frame, &window.saved);
            rows.clear();
            std::mem::swap(&mut rows, &mut next);
            std::mem::swap(&mut partition, &mut key);
            Ok(())
        })?;
        self.give_partition(&rows, window, frame, consumer)
    }

    fn rank(&self, input: &Node, window: &Window, frame: &mut Frame, consumer: Consumer) -> Flow {
        let (mut partition, mut peers, mut key) = (Vec::new(), Vec::new(), Vec::new());
        let (mut row, mut rank) = (0, 0);
        self.rows(input, frame, &mut |frame| {
            frame.key(&window.partition, &mut key);
            if key != partition {
                std::mem::swap(&mut partition, &mut key);
                (row, rank) = (0, 0);
            }
            row += 1;
            if let WindowFunction::RowNumber = window.function {
                rank = row;
            } else {
                frame.key(&window.order, &mut key);
                if row == 1 || key != peers {
                    std::mem::swap(&mut peers, &mut key);
                    rank = if let WindowFunction::Rank = window.function { row } else { rank + 1 };
                }
            }
            frame.set(window.result, Value::Int(rank));
            consumer(frame)
        })
    }

    fn give_partition(
        &self,
        rows: &Buffer,
        window: &Window,
        frame: &mut Frame,
        consumer: Consumer,
    ) -> Flow {
        let columns =
            window.arguments.iter().filter_map(|slot| window.saved.binary_search(slot).ok());
        let partition = Partition {
            rows,
            window,
            columns: columns.collect(),
            order: RowOrder::new(&window.order, &window.saved),
        };
        let (mut peers, mut total) = (0..0, None);
        // A frame that only shrinks is summed from the end, where it only grows.
        let mut from_the_end = match (&window.function, window.frame.start, window.frame.end) {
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
            let value = match (&window.function, &mut from_the_end) {
                (_, Some(totals)) => totals[seen.start].clone(),
                (WindowFunction::Aggregate(aggregate), _) => {
                    partition.total(aggregate, seen, &mut total)?
                }
                _ => partition.positional(row, &peers, seen)?.into_owned(),
            };
            rows.restore(row, frame, &window.saved);
            frame.set(window.result, value);
            consumer(frame)?;
        }
        Ok(())
    }
}

struct Partition<'a> {
    rows: &'a Buffer,
    window: &'a Window,
    /// Where the function's arguments are in `rows`.
    columns: Vec<usize>,
    order: RowOrder,
}

impl Partition<'_> {
    fn argument(&self, row: usize, place: usize) -> Value<'_> {
        self.rows.get(row, self.columns[place])
    }

    /// The rows from `first` on that the window's order does not tell from it.
    fn peers_from(&self, first: usize) -> Range<usize> {
        let differs = |&row: &usize| self.order.compare(self.rows, first, row).is_ne();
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

    /// Goes on from the `last` frame's total if this frame only adds rows to it.
    fn total(
        &self,
        aggregate: &Aggregate,
        seen: Range<usize>,
        last: &mut Option<(Range<usize>, Accumulator)>,
    ) -> Result<Value<'static>> {
        let kept = last.take().filter(|(summed, _)| summed.start == seen.start);
        let (summed, mut accumulator) =
            kept.unwrap_or_else(|| (seen.start..seen.start, aggregate.start()));
        (summed.end..seen.end).try_for_each(|row| self.add(&mut accumulator, row))?;
        last.insert((seen, accumulator)).1.value()
    }

    /// For each row, and one past the last, the total from there to the end.
    fn suffix_totals(&self, aggregate: &Aggregate) -> Result<Vec<Value<'static>>> {
        let mut accumulator = aggregate.start();
        let mut totals = vec![accumulator.value()?];
        for row in (0..self.rows.len()).rev() {
            self.add(&mut accumulator, row)?;
            totals.push(accumulator.value()?);
        }
        totals.reverse();
        Ok(totals)
    }

    fn add(&self, accumulator: &mut Accumulator, row: usize) -> Result<()> {
        let value = self.columns.first().map(|&column| self.rows.get(row, column));
        accumulator.add(value.as_slice())
    }
}
