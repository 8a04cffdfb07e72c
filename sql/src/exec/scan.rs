//! Reads stored tables a page at a time, and virtual tables a batch at a time.

use std::ops::Bound;

use arrow_array::ArrayRef;
use rowtide::types::Value;
use rowtide::types::arrow::{ColumnBuilder, ColumnReader};
use rowtide::{RowRef, Scan};

use super::frame::Frame;
use super::ranges::{Fit, KeyRange, fit};
use super::run::{Consumer, Flow, Run};
use super::{Direction, Output, Request};
use crate::Result;
use crate::plan::{Expr, KeyPart, Seek, Slot, TableScan, VirtualScan, locator};

/// Pages grow from the first size to the second, so a consumer that stops early wastes little.
const PAGE_ROWS: (usize, usize) = (8, 1024);

/// A virtual table with more ranges than this is read once, from the first to the last.
const MAX_VIRTUAL_RANGES: usize = 16;

/// Rows as Arrow arrays, each with the slot that it is for.
pub(super) struct Batch {
    pub(super) rows: usize,
    pub(super) columns: Vec<(Slot, ArrayRef)>,
}

pub(super) type BatchConsumer<'a> = &'a mut dyn FnMut(Batch, &mut Frame) -> Flow;

impl Run<'_> {
    pub(super) fn scan_table(
        &self,
        scan: &TableScan,
        frame: &mut Frame,
        consumer: Consumer,
    ) -> Flow {
        let (index, parts, probe) = match &scan.seek {
            Seek::Everything => return self.pages(scan, Scan::all(), frame, consumer),
            Seek::Point(parts, key) => {
                self.step()?;
                let row = match (&parts[..], &key[..]) {
                    ([part], [value]) => match self.key_value(part, value, frame)? {
                        Some(value) => self.get(scan.home, &scan.table, &[value])?,
                        None => None,
                    },
                    _ => {
                        let key = parts
                            .iter()
                            .zip(key)
                            .map(|(part, value)| self.key_value(part, value, frame));
                        match key.collect::<Result<Option<Vec<_>>>>()? {
                            Some(key) => self.get(scan.home, &scan.table, &key)?,
                            None => None,
                        }
                    }
                };
                return row.map_or(Ok(()), |row| give(scan, row.borrowed(), frame, consumer));
            }
            Seek::Index(index, parts, probe) => (*index, parts, probe),
        };
        let is_primary = scan.table.primary_key().is_some_and(|key| key.id == index);
        for range in directed(self.ranges(probe, parts, frame)?, scan.direction) {
            self.step()?;
            if is_primary && range.is_point(parts) {
                let row = self.get(scan.home, &scan.table, &range.lower.prefix)?;
                row.map_or(Ok(()), |row| give(scan, row.borrowed(), frame, consumer))?;
            } else {
                let [lower, upper] = range.into_bounds();
                self.pages(
                    scan,
                    Scan::all().index(index).lower(lower).upper(upper),
                    frame,
                    consumer,
                )?;
            }
        }
        Ok(())
    }

    /// A value of a primary key, in its column's type; `None` if no key can equal it.
    #[inline]
    fn key_value<'v>(
        &'v self,
        part: &KeyPart,
        value: &'v Expr,
        frame: &'v Frame,
    ) -> Result<Option<Value<'v>>> {
        Ok(match fit(self.eval(value, frame)?, part.ty, part.widest_collation()) {
            Fit::Exact(value) => Some(value),
            _ => None,
        })
    }

    fn pages(&self, scan: &TableScan, rows: Scan, frame: &mut Frame, consumer: Consumer) -> Flow {
        let rows = if scan.direction == Direction::Backward { rows.reverse() } else { rows };
        let (mut cursor, mut size) = (self.cursor(scan.home, &scan.table, rows)?, PAGE_ROWS.0);
        while let Some(page) = self.fetch(scan.home, &mut cursor, size)? {
            for row in page.iter() {
                self.step()?;
                give(scan, row, frame, consumer)?;
            }
            size = PAGE_ROWS.1.min(size * 4);
        }
        Ok(())
    }

    pub(super) fn scan_virtual(
        &self,
        scan: &VirtualScan,
        frame: &mut Frame,
        consumer: Consumer,
    ) -> Flow {
        self.virtual_batches(scan, frame, &mut |batch, frame| {
            self.batch_rows(&batch, |_| true, frame, consumer)
        })
    }

    /// Gives the rows of a batch, with those of its columns whose slots are `wanted`.
    pub(super) fn batch_rows(
        &self,
        batch: &Batch,
        wanted: impl Fn(Slot) -> bool,
        frame: &mut Frame,
        consumer: Consumer,
    ) -> Flow {
        let columns = batch.columns.iter().filter(|column| wanted(column.0));
        let readers = columns
            .map(|(slot, array)| Ok((*slot, ColumnReader::new(array)?)))
            .collect::<Result<Vec<_>>>()?;
        (0..batch.rows).try_for_each(|row| {
            self.step()?;
            for (slot, reader) in &readers {
                frame.copy(*slot, &reader.value(row)?);
            }
            consumer(frame)
        })
    }

    pub(super) fn virtual_batches(
        &self,
        scan: &VirtualScan,
        frame: &mut Frame,
        consumer: BatchConsumer,
    ) -> Flow {
        let arguments = self.eval_owned(&scan.arguments, frame)?;
        let mut ranges = match &scan.seek {
            Some((part, probe)) => self.ranges(probe, &[*part], frame)?,
            None => vec![KeyRange::everything()],
        };
        if ranges.len() > MAX_VIRTUAL_RANGES {
            ranges[0].upper = ranges[ranges.len() - 1].upper.clone();
            ranges.truncate(1);
        }
        // Rows are counted in some column, even if none is read.
        let projection = if scan.columns.is_empty() {
            &[scan.table.cheapest_column()]
        } else {
            &scan.columns[..]
        };
        for range in directed(ranges, scan.direction) {
            let [lower, upper] =
                range.into_bounds().map(|bound| bound.map(|mut key| key.pop().unwrap_or_default()));
            let [lower, upper] = [lower, upper].map(|bound| match bound {
                Bound::Included(Value::Null) | Bound::Excluded(Value::Null) => Bound::Unbounded,
                bound => bound,
            });
            let request = Request {
                arguments: &arguments,
                projection,
                lower,
                upper,
                direction: scan.direction,
            };
            let mut give = |rows: usize, arrays: Vec<ArrayRef>| {
                self.lookup().host.check_cancelled()?;
                self.count(|work| &mut work.rows_read, rows);
                let slots = scan.columns.iter().map(|position| scan.first + position);
                consumer(Batch { rows, columns: slots.zip(arrays).collect() }, frame)
            };
            match scan.table.scan(self.lookup(), request)? {
                Output::Rows(rows) => give(rows.len(), arrays_of(scan, &rows)?)?,
                Output::Batches(batches) => {
                    for batch in batches {
                        let (_, arrays, rows) = batch?.into_parts();
                        give(rows, arrays)?;
                    }
                }
            }
        }
        Ok(())
    }
}

#[inline]
fn give(scan: &TableScan, row: RowRef<'_>, frame: &mut Frame, consumer: Consumer) -> Flow {
    for &position in &scan.columns {
        frame.copy(scan.first + position, &row.value(position)?);
    }
    if scan.locates {
        frame.copy(locator(&scan.table, scan.first), &row.locator().into());
    }
    consumer(frame)
}

fn directed(mut ranges: Vec<KeyRange>, direction: Direction) -> Vec<KeyRange> {
    if direction == Direction::Backward {
        ranges.reverse();
    }
    ranges
}

fn arrays_of(scan: &VirtualScan, rows: &[Vec<Value<'static>>]) -> Result<Vec<ArrayRef>> {
    let array = |&position: &usize| {
        let mut builder = ColumnBuilder::new(scan.table.columns()[position].ty, rows.len());
        rows.iter().try_for_each(|row| builder.push_value(&row[position]))?;
        Ok(builder.finish())
    };
    scan.columns.iter().map(array).collect()
}
