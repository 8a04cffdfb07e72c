//! Range scans, by primary key or index, a page at a time.

use std::ops::Bound;

use arrow_array::RecordBatch;

use super::rows::{Row, Rows};
use super::snapshot::{Snapshot, check_count};
use crate::catalog::{KeyCodec, ObjectId, Spelled, Table};
use crate::error::{Error, Result};
use crate::lsm::{Direction, KeyRange, Probe};
use crate::types::{IntoValues, Value};

/// A page ends with the row that takes it to this size, however many rows were asked for.
const PAGE_BYTES: usize = 4 << 20;
/// An iterator's pages grow from the first size to the second, so a short scan stays cheap.
const PAGE_ROWS: (usize, usize) = (16, 8192);

/// Which rows to read, and in which order. Each bound gives values for the first columns of the
/// primary key or index, as many as it likes; a row must meet all three.
#[derive(Clone, Debug)]
#[must_use]
pub struct Scan {
    index: Option<ObjectId>,
    prefix: Vec<Value<'static>>,
    lower: Bound<Vec<Value<'static>>>,
    upper: Bound<Vec<Value<'static>>>,
    direction: Direction,
}

fn owned<'a>(values: impl IntoValues<'a>) -> Vec<Value<'static>> {
    values.with_values(|values| values.iter().map(|value| value.clone().into_owned()).collect())
}

impl Scan {
    /// Every row, by primary key, or in the order inserted if the table has none.
    pub fn all() -> Self {
        Self {
            index: None,
            prefix: Vec::new(),
            lower: Bound::Unbounded,
            upper: Bound::Unbounded,
            direction: Direction::Forward,
        }
    }

    /// Goes by this index instead, in which NULL sorts first.
    pub fn index(self, index: ObjectId) -> Self {
        Self { index: Some(index), ..self }
    }

    /// Only the rows that start with these values.
    pub fn prefix<'a>(self, values: impl IntoValues<'a>) -> Self {
        Self { prefix: owned(values), ..self }
    }

    /// Only the rows from this bound up.
    pub fn lower<'a>(self, bound: Bound<impl IntoValues<'a>>) -> Self {
        Self { lower: bound.map(owned), ..self }
    }

    /// Only the rows up to this bound.
    pub fn upper<'a>(self, bound: Bound<impl IntoValues<'a>>) -> Self {
        Self { upper: bound.map(owned), ..self }
    }

    /// The highest first.
    pub fn reverse(self) -> Self {
        Self { direction: Direction::Backward, ..self }
    }

    fn range(&self, table: &Table, keys: &KeyCodec) -> Result<KeyRange> {
        let starting_with = |values: &[Value<'_>]| -> Result<KeyRange> {
            check_count(
                table,
                "the key or index",
                keys.parts.len(),
                values.len().max(keys.parts.len()),
            )?;
            let mut key = Vec::new();
            let spelled = keys.of_values(values, &mut key, &mut Vec::new());
            Ok(match spelled.map_err(|(position, error)| table.bad_value(position, error))? {
                Spelled::Whole => KeyRange::prefixed(key),
                Spelled::UpToNull => KeyRange { start: key.clone(), end: key },
            })
        };
        let KeyRange { start, end } = starting_with(&self.prefix)?;
        Ok(KeyRange {
            start: match &self.lower {
                Bound::Included(values) => start.max(starting_with(values)?.start),
                Bound::Excluded(values) => start.max(starting_with(values)?.end),
                Bound::Unbounded => start,
            },
            end: match &self.upper {
                Bound::Included(values) => end.min(starting_with(values)?.end),
                Bound::Excluded(values) => end.min(starting_with(values)?.start),
                Bound::Unbounded => end,
            },
        })
    }
}

/// How far a scan has come. It borrows nothing, so a transaction may write between its pages, and
/// then meets whatever it wrote ahead of the cursor.
#[derive(Clone, Debug)]
pub struct Cursor {
    table: Table,
    /// What is left, in the space of the rows or of an index.
    range: KeyRange,
    through_index: bool,
    /// What a row of the next page is likely to take at most, on average.
    row_bytes: usize,
    direction: Direction,
}

impl Cursor {
    /// Over a range of `keys`, which are those of the table's rows or of one of its indexes.
    pub(super) fn new(table: &Table, keys: &KeyCodec, range: KeyRange) -> Self {
        Self {
            table: table.clone(),
            range,
            row_bytes: 0,
            through_index: keys.space != table.row_keys().space,
            direction: Direction::Forward,
        }
    }

    pub(crate) fn over_rows(table: &Table) -> Self {
        Self::new(table, table.row_keys(), KeyRange::space(table.row_keys().space))
    }

    /// Splits off the part up to and with `last`, or all of it.
    fn advance(&mut self, last: Option<&[u8]>) -> KeyRange {
        let KeyRange { start, end } = &mut self.range;
        match (last, self.direction) {
            (None, _) => {
                std::mem::replace(&mut self.range, KeyRange { start: Vec::new(), end: Vec::new() })
            }
            (Some(last), Direction::Forward) => KeyRange {
                start: std::mem::replace(start, KeyRange::just_after(last)),
                end: start.clone(),
            },
            (Some(last), Direction::Backward) => {
                KeyRange { start: last.to_vec(), end: std::mem::replace(end, last.to_vec()) }
            }
        }
    }
}

impl Snapshot {
    /// The rows that `scan` selects.
    pub fn scan(&self, table: &Table, scan: Scan) -> Result<ScanIter<'_>> {
        Ok(ScanIter { snapshot: self, cursor: self.cursor(table, scan)?, page: None, given: 0 })
    }

    /// Starts a scan, to be read with [`fetch`](Self::fetch).
    pub fn cursor(&self, table: &Table, scan: Scan) -> Result<Cursor> {
        let table = self.resolve(table)?;
        let keys = scan.index.map_or(Ok(table.row_keys()), |index| table.index_keys(index))?;
        Ok(Cursor {
            direction: scan.direction,
            ..Cursor::new(table, keys, scan.range(table, keys)?)
        })
    }

    /// The cursor's next rows, at least one and at most `max_rows`; `None` at the end, and after an
    /// error. It is a conflict if the table's definition has changed since the cursor was made.
    pub fn fetch(&self, cursor: &mut Cursor, max_rows: usize) -> Result<Option<Rows>> {
        if cursor.range.is_empty() {
            return Ok(None);
        }
        if self.resolve(&cursor.table)?.revision() != cursor.table.revision() {
            return Err(Error::Conflict);
        }
        let (rows, covered) = self.read_page(cursor, max_rows)?;
        self.note(&cursor.table, |reads| {
            reads.values.add_range(covered);
            if cursor.through_index {
                rows.iter().for_each(|row| reads.values.add_key(row.key));
            }
        });
        Ok(Some(rows).filter(|rows| !rows.is_empty()))
    }

    /// Reads for a constraint check or for DDL, which depend on the whole range at any isolation.
    pub(super) fn checked_page(&self, cursor: &mut Cursor) -> Result<Option<Rows>> {
        if cursor.range.is_empty() {
            return Ok(None);
        }
        let (rows, covered) = self.read_page(cursor, PAGE_ROWS.1)?;
        let mut reads = self.reads.lock();
        reads.tables.insert(cursor.table.id());
        reads.values.add_range(covered);
        Ok(Some(rows).filter(|rows| !rows.is_empty()))
    }

    fn read_page(&self, cursor: &mut Cursor, max_rows: usize) -> Result<(Rows, KeyRange)> {
        let capacity = cursor.row_bytes.saturating_mul(max_rows).min(PAGE_BYTES);
        let (mut rows, mut row_key) =
            (Rows::with_capacity(cursor.table.clone(), capacity), Vec::new());
        let mut fill = || {
            for entry in self.merge(&cursor.range, cursor.direction)?.live() {
                let entry = entry?;
                if cursor.through_index {
                    cursor.table.row_keys().of_pointer(entry.value, &mut row_key);
                    rows.push(&row_key, self.stored(&Probe::new(&row_key))?)?;
                } else {
                    rows.push(entry.key, entry.value)?;
                }
                if rows.len() >= max_rows || rows.bytes() >= PAGE_BYTES {
                    return Ok(Some(entry.key));
                }
            }
            Ok(None)
        };
        let last: Result<_> = fill();
        let covered = cursor.advance(last.as_ref().ok().copied().flatten());
        cursor.row_bytes = rows.bytes() / rows.len().max(1) * 9 / 8;
        last.map(|_| (rows, covered))
    }
}

/// The rows of a scan, one at a time.
#[derive(Debug)]
pub struct ScanIter<'a> {
    snapshot: &'a Snapshot,
    cursor: Cursor,
    page: Option<Rows>,
    given: usize,
}

impl ScanIter<'_> {
    /// The rows not yet taken, as Arrow batches of all columns.
    pub fn batches(mut self) -> impl Iterator<Item = Result<RecordBatch>> {
        let columns: Vec<_> = (0..self.cursor.table.columns().len()).collect();
        let begun = (self.page.take().filter(|page| self.given < page.len()))
            .map(|page| Ok(page.to_arrow(&columns)?.slice(self.given, page.len() - self.given)));
        begun.into_iter().chain(std::iter::from_fn(move || {
            let page = self.snapshot.fetch(&mut self.cursor, PAGE_ROWS.1).transpose()?;
            Some(page.and_then(|page| page.to_arrow(&columns)))
        }))
    }
}

impl Iterator for ScanIter<'_> {
    type Item = Result<Row>;

    fn next(&mut self) -> Option<Result<Row>> {
        if self.page.as_ref().is_none_or(|page| self.given == page.len()) {
            let rows = (4 * std::mem::take(&mut self.given)).clamp(PAGE_ROWS.0, PAGE_ROWS.1);
            self.page = None;
            self.page = match self.snapshot.fetch(&mut self.cursor, rows) {
                Ok(page) => page,
                Err(error) => return Some(Err(error)),
            };
        }
        let row = self.page.as_ref()?.row(self.given).to_row();
        self.given += 1;
        Some(Ok(row))
    }
}
