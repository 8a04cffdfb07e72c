//! `ORDER BY`, `TOP` and `OFFSET`.

use rowtide::held::{Record, Sorter};
use rowtide::types::Value;

use super::frame::Frame;
use super::run::{Consumer, Flow, Halt, Run, finished};
use crate::plan::{Count, Expr, Limit, Node, Sort, Step};
use crate::{Error, Result};

impl Run<'_> {
    /// Rows after the first `wanted` may be left out.
    pub(super) fn sort(
        &self,
        input: &Node,
        sort: &Sort,
        wanted: usize,
        frame: &mut Frame,
        consumer: Consumer,
    ) -> Flow {
        let (mut rows, mut key, mut row) =
            (Sorter::of_first(wanted, self.memory()), Vec::new(), Vec::new());
        self.rows(input, frame, &mut |frame| {
            self.count(|work| &mut work.rows_sorted, 1);
            frame.sort_key(&sort.keys, &mut key);
            if rows.wants(&key) {
                rows.push(Record::new(&key, frame.save(&sort.saved, &mut row)))?;
            }
            Ok(())
        })?;
        self.give(rows.finish()?.iter().map(|record| record.row), &sort.saved, frame, consumer)
    }

    pub(super) fn limit(
        &self,
        input: &Node,
        limit: &Limit,
        frame: &mut Frame,
        consumer: Consumer,
    ) -> Flow {
        let (skipped, end) = self.limit_range(input, limit, frame)?;
        if end <= skipped {
            return Ok(());
        }
        let (mut seen, mut reached, mut last, mut key) = (0, false, Vec::new(), Vec::new());
        let mut limited = |frame: &mut Frame| {
            seen += 1;
            if let Some(keys) = limit.ties.as_ref().filter(|_| seen >= end) {
                frame.key(keys, if seen == end { &mut last } else { &mut key });
                reached = seen > end && key != last;
                return if reached { Err(Halt::Enough) } else { consumer(frame) };
            }
            if seen > skipped {
                consumer(frame)?;
            }
            reached = seen == end;
            if reached { Err(Halt::Enough) } else { Ok(()) }
        };
        let flow = match input {
            Node::Pipe(input, Step::Sort(sort)) if limit.ties.is_none() => {
                self.sort(input, sort, end, frame, &mut limited)
            }
            _ => self.rows(input, frame, &mut limited),
        };
        if reached { Ok(()) } else { flow }
    }

    /// How many rows a limit skips, and after how many it ends.
    pub(super) fn limit_range(
        &self,
        input: &Node,
        limit: &Limit,
        frame: &mut Frame,
    ) -> Result<(usize, usize)> {
        let offset = limit
            .offset
            .as_ref()
            .map(|offset| self.row_count(offset, 0, 10742, frame))
            .transpose()?;
        let count = match &limit.count {
            None => usize::MAX,
            Some(Count::Rows(count)) if offset.is_some() => {
                self.row_count(count, 1, 10744, frame)?
            }
            Some(Count::Rows(count)) => self.row_count(count, 0, 1014, frame)?,
            Some(Count::Percent(percent)) => match self.fraction(percent, frame)? {
                1.0.. => usize::MAX,
                fraction => {
                    let unsorted =
                        if let Node::Pipe(below, Step::Sort(_)) = input { below } else { input };
                    let mut total = 0;
                    finished(self.rows(unsorted, frame, &mut |_| {
                        total += 1;
                        Ok(())
                    }))?;
                    part_of(total, fraction)
                }
            },
        };
        let offset = offset.unwrap_or(0);
        Ok((offset, offset.saturating_add(count)))
    }

    /// A number of rows; below `least` it is the error `number`.
    pub(super) fn row_count(
        &self,
        count: &Expr,
        least: usize,
        number: u32,
        frame: &Frame,
    ) -> Result<usize> {
        let count = self.eval(count, frame)?.as_int().and_then(|count| usize::try_from(count).ok());
        let wrong = || {
            Error::new(number, format!("A number of rows must be {least} or more, and not NULL."))
                .with_severity(15)
        };
        count.filter(|&count| count >= least).ok_or_else(wrong)
    }

    /// A `TOP .. PERCENT`, from 0 to 1.
    pub(super) fn fraction(&self, percent: &Expr, frame: &Frame) -> Result<f64> {
        match self.eval(percent, frame)? {
            Value::Float(percent @ 0.0..=100.0) => Ok(percent / 100.0),
            _ => Err(Error::new(1031, "TOP PERCENT takes a number from 0 to 100.")),
        }
    }
}

/// Rounds up, but not because of the error in the fraction's last digit.
pub(super) fn part_of(total: usize, fraction: f64) -> usize {
    (total as f64 * fraction * (1.0 - 4.0 * f64::EPSILON)).ceil() as usize
}
