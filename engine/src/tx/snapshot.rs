//! Reading: the store as of one commit, under a transaction's own writes if there is one.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::read_set::ReadSet;
use super::rows::{Row, RowBuffer, RowRef};
use super::write_set::WriteSet;
use crate::catalog::{Catalog, Spelled, Table};
use crate::error::{Error, Result};
use crate::lsm::{Direction, KeyRange, Lookahead, Merge, Probe};
use crate::lsn::{Lsn, Stamp};
use crate::store::View;
use crate::types::{IntoValues, Value};

/// The store as of one durable commit. It never blocks and never changes; while it lives, it keeps
/// the memory and files that it reads from.
///
/// A [`Transaction`](super::Transaction) reads through one too, and then sees its own writes.
pub struct Snapshot {
    pub(super) view: Arc<View>,
    pub(super) catalog: Arc<Catalog>,
    pub(super) writes: WriteSet,
    pub(super) reads: Mutex<ReadSet>,
    /// Whether plain reads go in `reads`, or only the checks that writes make.
    pub(super) notes_reads: bool,
    pub(super) prefetched: Prefetched,
}

/// The keys that a snapshot was told of, in its view.
#[derive(Default)]
pub(super) struct Prefetched {
    /// Spares other reads the lock.
    has_more: AtomicBool,
    keys: Mutex<Lookahead>,
}

/// A clone of a transaction's snapshot has none of that transaction's writes.
impl Clone for Snapshot {
    fn clone(&self) -> Self {
        Self::new(Arc::clone(&self.view))
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("lsn", &self.lsn()).finish_non_exhaustive()
    }
}

impl Snapshot {
    pub(crate) fn new(view: Arc<View>) -> Self {
        let ((writes, reads, prefetched), catalog) =
            (Default::default(), Arc::clone(&view.head.catalog));
        Self { view, catalog, writes, reads, notes_reads: false, prefetched }
    }

    /// The last commit that it sees.
    pub fn lsn(&self) -> Lsn {
        self.stamp().lsn
    }

    /// That commit, and its time.
    pub fn stamp(&self) -> Stamp {
        self.view.head.stamp
    }

    /// Its tables and entries.
    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    /// The row with this primary key.
    pub fn get<'a>(&self, table: &Table, key: impl IntoValues<'a>) -> Result<Option<Row>> {
        let table = self.resolve(table)?;
        let mut buffer = RowBuffer { bytes: Vec::with_capacity(192), cell: Vec::new() };
        let key_len = key.with_values(|key| {
            self.look_up(table, key, &mut buffer).map(|row| row.map(|row| row.key.len()))
        })?;
        Ok(key_len.map(|key_len| Row { table: table.clone(), key_len, bytes: buffer.bytes }))
    }

    /// Like [`get`](Self::get), without allocating. It is a conflict if `table` is not as this
    /// snapshot defines it.
    #[inline]
    pub fn get_in<'a>(
        &self,
        table: &'a Table,
        key: &[Value<'_>],
        buffer: &'a mut RowBuffer,
    ) -> Result<Option<RowRef<'a>>> {
        if self.resolve(table)?.revision() != table.revision() {
            return Err(Error::Conflict);
        }
        self.look_up(table, key, buffer)
    }

    #[inline]
    fn look_up<'a>(
        &self,
        table: &'a Table,
        key: &[Value<'_>],
        RowBuffer { bytes, cell }: &'a mut RowBuffer,
    ) -> Result<Option<RowRef<'a>>> {
        if row_key(table, key, bytes, cell)? == Spelled::UpToNull {
            return Ok(None);
        }
        self.note(table, |reads| reads.values.add_key(bytes));
        let (key_len, stored) = (bytes.len(), self.stored(&Probe::new(bytes))?);
        if stored.is_empty() {
            return Ok(None);
        }
        table.append_current(stored, bytes)?;
        let (key, row) = bytes.split_at(key_len);
        Ok(Some(RowRef::new(table, key, row)))
    }

    /// Says that the rows with these primary keys are about to be read or written, in this order.
    /// Their look-ups then overlap, which is several times faster for scattered keys. It takes up to
    /// 65,536, and forgets those of the call before.
    pub fn prefetch<'a>(&self, table: &Table, keys: impl IntoIterator<Item = impl IntoValues<'a>>) {
        let (mut keys, mut cell) = (keys.into_iter(), Vec::new());
        let are_several = keys.size_hint().1.is_none_or(|most| most > 1);
        let (true, Ok(table)) = (are_several, self.resolve(table)) else { return };
        self.prefetch_keys(|key| {
            keys.next().map(|values| {
                _ = values.with_values(|values| row_key(table, values, key, &mut cell))
            })
        });
    }

    /// Prefetches each key that `next` sets, until it gives `None`. Returns whether that spares work.
    pub(super) fn prefetch_keys(&self, next: impl FnMut(&mut Vec<u8>) -> Option<()>) -> bool {
        self.prefetched.keys.try_lock().is_some_and(|mut keys| {
            self.prefetched.has_more.store(true, Ordering::Relaxed);
            keys.locate((&self.view.tree, self.lsn()), next)
        })
    }

    /// The table as this snapshot's catalog defines it.
    #[inline]
    pub(super) fn resolve(&self, table: &Table) -> Result<&Table> {
        self.catalog
            .table_by_id(table.id())
            .ok_or_else(|| Error::NoSuchTable { table: table.name().to_string() })
    }

    /// Notes a plain read of `table`, if this is a serializable transaction's snapshot.
    #[inline]
    pub(super) fn note(&self, table: &Table, read: impl FnOnce(&mut ReadSet)) {
        if self.notes_reads {
            let mut reads = self.reads.lock();
            reads.tables.insert(table.id());
            read(&mut reads);
        }
    }

    /// The value under a key; empty if there is none.
    #[inline]
    pub(crate) fn stored(&self, probe: &Probe<'_>) -> Result<&[u8]> {
        match self.writes.get(probe)? {
            Some(own) => Ok(own),
            None if self.prefetched.has_more.load(Ordering::Relaxed) => self.get_prefetched(probe),
            None => self.view.get(probe),
        }
    }

    fn get_prefetched(&self, probe: &Probe<'_>) -> Result<&[u8]> {
        let found = self.prefetched.keys.try_lock().and_then(|mut keys| {
            let found = keys.get((&self.view.tree, self.lsn()), probe);
            self.prefetched.has_more.store(!keys.is_spent(), Ordering::Relaxed);
            found
        });
        found.unwrap_or_else(|| self.view.get(probe))
    }

    pub(crate) fn merge(&self, range: &KeyRange, direction: Direction) -> Result<Merge<'_>> {
        self.view.scan(range, direction, self.writes.scan(range, direction)?)
    }
}

/// Sets `key` from the values of a whole primary key.
#[inline]
pub(super) fn row_key(
    table: &Table,
    values: &[Value<'_>],
    key: &mut Vec<u8>,
    cell: &mut Vec<u8>,
) -> Result<Spelled> {
    let keys = table.row_keys();
    if keys.parts.is_empty() {
        return Err(Error::NoPrimaryKey { table: table.name().to_string() });
    }
    check_count(table, "the primary key", keys.parts.len(), values.len())?;
    keys.of_values(values, key, cell).map_err(|(position, error)| table.bad_value(position, error))
}

#[inline]
pub(super) fn check_count(
    table: &Table,
    what: &'static str,
    expected: usize,
    given: usize,
) -> Result<()> {
    if expected == given {
        Ok(())
    } else {
        Err(Error::WrongCount { table: table.name().to_string(), what, expected, given })
    }
}
