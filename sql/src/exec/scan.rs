//! Reads stored tables a page at a time, and virtual tables a batch at a time.

use std::ops::Bound;
use std::slice;

use arrow_array::ArrayRef;
use rowtide::types::Value;
use rowtide::types::arrow::{ColumnBuilder, ColumnReader};
use rowtide::{Cursor, RowBuffer, RowRef, Scan};
use smallvec::SmallVec;

use super::frame::Frame;
use super::ranges::{Fit, KeyRange, fit};
use super::run::{Consumer, Flow, Run};
use super::{Direction, Output, Request};
use crate::Result;
use crate::plan::{Expr, KeyPart, Seek, Slot, TableScan, VirtualScan};
use crate::scalar::is_plainly_of;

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
                // The key may hold a subquery, which makes look-ups of its own.
                let mut buffer = self.found.take();
                let row = self.point(scan, (parts, key), frame, &mut buffer)?;
                let found = row.map(|row| load(scan, row, frame)).transpose()?.is_some();
                self.found.replace(buffer);
                return if found { consumer(frame) } else { Ok(()) };
            }
            Seek::Index(index, parts, probe) => (*index, parts, probe),
        };
        let is_primary = scan.table.primary_key().is_some_and(|key| key.id == index);
        for range in directed(self.ranges(probe, parts, frame)?, scan.direction) {
            self.step()?;
            if is_primary && range.is_point(parts) {
                if self.load_key(scan, &range.lower.prefix, frame)? {
                    consumer(frame)?;
                }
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

    /// Finds the row whose primary key has these values.
    #[inline]
    pub(super) fn point<'r>(
        &self,
        scan: &'r TableScan,
        (parts, key): (&[KeyPart], &[Expr]),
        frame: &Frame,
        buffer: &'r mut RowBuffer,
    ) -> Result<Option<RowRef<'r>>> {
        if let ([part], [value]) = (parts, key)
            && let Ok(value) = self.peek(value, frame)
            && is_plainly_of(value, part.ty)
        {
            return self.get(scan.home, &scan.table, slice::from_ref(value), buffer);
        }
        let mut values = SmallVec::<[_; 2]>::new();
        for (part, value) in parts.iter().zip(key) {
            let Some(value) = self.key_value(part, value, frame)? else { return Ok(None) };
            values.push(value);
        }
        self.get(scan.home, &scan.table, &values, buffer)
    }

    #[inline]
    fn load_key(&self, scan: &TableScan, key: &[Value<'_>], frame: &mut Frame) -> Result<bool> {
        let buffer = &mut *self.found.borrow_mut();
        let row = self.get(scan.home, &scan.table, key, buffer)?;
        row.map_or(Ok(false), |row| load(scan, row, frame).map(|()| true))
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

    pub(super) fn open(&self, scan: &TableScan, rows: Scan) -> Result<Cursor> {
        let rows = if scan.direction == Direction::Backward { rows.reverse() } else { rows };
        self.cursor(scan.home, &scan.table, rows)
    }

    fn pages(&self, scan: &TableScan, rows: Scan, frame: &mut Frame, consumer: Consumer) -> Flow {
        let (mut cursor, mut size) = (self.open(scan, rows)?, PAGE_ROWS.0);
        while let Some(page) = self.fetch(scan.home, &mut cursor, size)? {
            for row in page.iter() {
                self.step()?;
                load(scan, row, frame)?;
                consumer(frame)?;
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

/// Puts what is used of a row into its slots.
#[inline(always)]
fn load(scan: &TableScan, row: RowRef<'_>, frame: &mut Frame) -> Result<()> {
    for &position in &scan.columns {
        row.load(position, frame.place(scan.first + position))?;
    }
    if scan.locates {
        frame.copy(scan.locator(), &row.locator().into());
    }
    if scan.gives_bytes {
        frame.copy(scan.bytes(), &row.view().bytes().into());
    }
    Ok(())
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
