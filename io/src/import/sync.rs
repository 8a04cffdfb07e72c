//! The second half of a sync: deleting the rows whose keys the file does not have.
//!
//! The file's keys are sorted into the table's own order, so one pass over both finds the difference.

use std::iter::Peekable;

use rowtide::held::{Record, Sorter};
use rowtide::types::{Collation, Type, ValueError};
use rowtide::{Counts, Reservation, Scan, Statement, Table};

use super::chunks::Chunk;
use super::error::{Fault, ImportError, Place, Result};
use super::options::DeleteLimit;
use super::plan::key_positions;

/// Without a limit of its own, a sync may delete this many rows, or this share of the table.
const HARMLESS_ROWS: u64 = 100;
const HARMLESS_PERCENT: u64 = 10;
const PAGE_ROWS: usize = 4096;

pub(super) struct Reconciler<'a> {
    table: &'a Table,
    /// The position, type and collation of each column of the key.
    parts: Vec<(usize, Type, Collation)>,
    /// Each of the file's keys, with the number of its place.
    keys: Sorter,
    /// Whether places are lines or rows.
    place: fn(u64) -> Place,
}

impl<'a> Reconciler<'a> {
    pub(super) fn new(table: &'a Table, memory: Reservation) -> Self {
        let part = |position: usize| {
            (position, table.columns()[position].ty, table.columns()[position].collation)
        };
        Self {
            table,
            parts: key_positions(table).map(part).collect(),
            keys: Sorter::new(memory),
            place: Place::Line,
        }
    }

    /// Notes that the file has the keys of these rows.
    pub(super) fn keep(&mut self, chunk: &Chunk) -> Result<()> {
        let readers =
            self.parts.iter().filter_map(|&(position, ..)| chunk.column(self.table, position));
        let readers: Vec<_> = readers.collect();
        let (mut key, mut cell) = (Vec::new(), Vec::new());
        for (row, &place) in chunk.places.iter().enumerate() {
            key.clear();
            let encoded =
                readers.iter().zip(&self.parts).try_for_each(|(reader, &(_, ty, collation))| {
                    cell.clear();
                    ty.encode(&reader.value(row)?, &mut cell)?;
                    ty.encode_key(collation, &cell, &mut key);
                    Ok::<_, ValueError>(())
                });
            encoded.map_err(|error| Fault::from(error).at(place))?;
            let number;
            (self.place, number) = match place {
                Place::Line(number) => (Place::Line as fn(u64) -> Place, number),
                Place::Row(number) => (Place::Row as _, number),
            };
            self.keys.push(Record::new(&key, &number.to_le_bytes()))?;
        }
        Ok(())
    }

    pub(super) fn delete_others(self, statement: &mut Statement<'_>) -> Result<()> {
        let (sorted, mut key) = (self.keys.finish()?, Vec::new());
        let mut kept = Distinct { records: sorted.iter().peekable(), place: self.place };
        let mut cursor = statement.snapshot().cursor(self.table, Scan::all())?;
        while let Some(rows) = statement.snapshot().fetch(&mut cursor, PAGE_ROWS)? {
            for row in rows.iter() {
                key.clear();
                for &(position, ty, collation) in &self.parts {
                    ty.encode_key(
                        collation,
                        row.view().cell(position).unwrap_or_default(),
                        &mut key,
                    );
                }
                while kept.current().is_some_and(|kept| kept < &key[..]) {
                    kept.advance()?;
                }
                if kept.current() != Some(&key) {
                    statement.delete(row)?;
                }
            }
        }
        // The keys that are left must be checked for repeats too.
        while kept.current().is_some() {
            kept.advance()?;
        }
        Ok(())
    }
}

/// Sorted keys, of which none may come twice.
struct Distinct<I: Iterator> {
    records: Peekable<I>,
    place: fn(u64) -> Place,
}

impl<'a, I: Iterator<Item = Record<'a>>> Distinct<I> {
    fn current(&mut self) -> Option<&'a [u8]> {
        self.records.peek().map(|record| record.key)
    }

    /// Moves to the next key, and refuses it if it is the same.
    fn advance(&mut self) -> Result<()> {
        let place = |record: Record<'_>| {
            (self.place)(record.row.first_chunk().copied().map_or(0, u64::from_le_bytes))
        };
        match (self.records.next(), self.records.peek()) {
            (Some(first), Some(&next)) if first.key == next.key => {
                Err(Fault::RepeatedKey { first: place(first) }.at(place(next)))
            }
            _ => Ok(()),
        }
    }
}

/// Refuses a sync that looks more like a broken file than like news.
pub(super) fn check_deletes(counts: Counts, limit: Option<DeleteLimit>) -> Result<()> {
    let (deletes, rows) = (counts.deleted, counts.deleted + counts.updated + counts.unchanged);
    let allowed = match limit {
        None if deletes == rows && counts.inserted == 0 => {
            return Err(ImportError::EmptySync { rows });
        }
        None => HARMLESS_ROWS.max(rows * HARMLESS_PERCENT / 100),
        Some(DeleteLimit::Rows(allowed)) => allowed,
        Some(DeleteLimit::Percent(share)) => rows * u64::from(share) / 100,
    };
    if deletes > allowed { Err(ImportError::TooManyDeletes { deletes, rows }) } else { Ok(()) }
}
