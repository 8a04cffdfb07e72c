//! The three things that can happen to a row, each with the upkeep of the table's indexes.

use super::Transaction;
use crate::catalog::{Index, KeyCodec, Table};
use crate::error::{Error, Result};
use crate::limits::{self, MAX_KEY_BYTES, MAX_ROW_BYTES};
use crate::log::{Change, Operation, OperationKind};
use crate::lsm::{Probe, SPACE_BYTES};
use crate::types::RowView;

/// Refuses a row, or its key, beyond the limits.
#[inline]
pub(super) fn check_size(table: &Table, key: &[u8], row: &[u8]) -> Result<()> {
    let name = table.name();
    limits::check(key.len() - SPACE_BYTES, MAX_KEY_BYTES, || {
        format!("bytes of a primary key of {name}")
    })?;
    limits::check(row.len(), MAX_ROW_BYTES, || format!("bytes of a row of {name}"))
}

/// Writes rows of one table to a transaction. The caller sees to it that they are unique.
pub(super) struct TableWriter<'a> {
    pub(super) tx: &'a mut Transaction,
    pub(super) table: &'a Table,
    /// Memory for an index entry's key.
    pub(super) entry_key: &'a mut Vec<u8>,
}

impl<'a> TableWriter<'a> {
    /// The unique index, if any, in which a new row under `key` would meet another.
    #[inline]
    pub(super) fn clash(&mut self, key: &Probe<'_>, row: RowView<'_>) -> Result<Option<&'a Index>> {
        if !self.table.row_keys().parts.is_empty() && self.is_taken(key)? {
            return Ok(self.table.primary_key());
        }
        self.index_clash(key.key, row)
    }

    /// The unique index, if any, in which the row under `key` would meet another with these values.
    #[inline]
    pub(super) fn index_clash(
        &mut self,
        key: &[u8],
        row: RowView<'_>,
    ) -> Result<Option<&'a Index>> {
        for (index, keys) in self
            .table
            .secondary_indexes()
            .filter(|(index, keys)| keys.must_be_unique(index.kind, row))
        {
            keys.of_row(row, self.entry_key);
            let probe = Probe::new(self.entry_key);
            if self.is_taken(&probe)? && self.tx.stored(&probe)? != KeyCodec::pointer(key) {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    #[cold]
    pub(super) fn duplicate(&self, index: &Index, row: RowView<'_>) -> Error {
        let (table, key) = (self.table.name().to_string(), self.table.show(row, &index.columns));
        Error::DuplicateKey { table, index: index.name.clone(), kind: index.kind, key }
    }

    #[inline]
    pub(super) fn insert(
        &mut self,
        change: Change,
        key: &Probe<'_>,
        row: RowView<'_>,
    ) -> Result<()> {
        self.write_row(change, key, &[], row.bytes())?;
        self.table.secondary_indexes().try_for_each(|index| self.add_entry(index, key.key, row))
    }

    #[inline]
    pub(super) fn delete(&mut self, key: &Probe<'_>, row: RowView<'_>) -> Result<()> {
        self.write_row(Change::Row(OperationKind::Delete), key, row.bytes(), &[])?;
        self.table
            .secondary_indexes()
            .try_for_each(|index| self.write_entry(index, key.key, row, &[]))
    }

    /// Changes a row that stays under its key.
    #[inline]
    pub(super) fn update(
        &mut self,
        key: &Probe<'_>,
        before: RowView<'_>,
        after: RowView<'_>,
    ) -> Result<()> {
        self.write_row(Change::Row(OperationKind::Update), key, before.bytes(), after.bytes())?;
        self.move_entries(key, before, after)
    }

    /// Like [`update`](Self::update), for DDL, which logs no row operation.
    pub(super) fn rewrite(
        &mut self,
        key: &Probe<'_>,
        before: RowView<'_>,
        after: RowView<'_>,
    ) -> Result<()> {
        self.write_row(Change::Upkeep, key, &[], after.bytes())?;
        self.move_entries(key, before, after)
    }

    #[inline]
    fn move_entries(
        &mut self,
        key: &Probe<'_>,
        before: RowView<'_>,
        after: RowView<'_>,
    ) -> Result<()> {
        for index in self.table.secondary_indexes().filter(|(_, keys)| keys.differs(before, after))
        {
            self.write_entry(index, key.key, before, &[])?;
            self.add_entry(index, key.key, after)?;
        }
        Ok(())
    }

    pub(super) fn add_entry(
        &mut self,
        index: (&Index, &KeyCodec),
        key: &[u8],
        row: RowView<'_>,
    ) -> Result<()> {
        self.write_entry(index, key, row, KeyCodec::pointer(key))
    }

    #[inline]
    fn write_row(
        &mut self,
        change: Change,
        key: &Probe<'_>,
        before: &[u8],
        after: &[u8],
    ) -> Result<()> {
        check_size(self.table, key.key, after)?;
        let operation = Operation { change, table: self.table.id(), key: key.key, before, after };
        self.tx.snapshot.writes.push(&operation, key.hash, self.tx.engine.spill())
    }

    fn write_entry(
        &mut self,
        (index, keys): (&Index, &KeyCodec),
        key: &[u8],
        row: RowView<'_>,
        value: &[u8],
    ) -> Result<()> {
        keys.of_row(row, self.entry_key);
        let what = || format!("bytes of an entry of index {} on {}", index.name, self.table.name());
        limits::check(self.entry_key.len() - SPACE_BYTES, MAX_KEY_BYTES, what)?;
        if !keys.must_be_unique(index.kind, row) {
            self.entry_key.extend_from_slice(KeyCodec::pointer(key));
        }
        let operation = Operation {
            change: Change::Upkeep,
            table: self.table.id(),
            key: self.entry_key,
            before: &[],
            after: value,
        };
        self.tx.snapshot.writes.push(
            &operation,
            Probe::hash(self.entry_key),
            self.tx.engine.spill(),
        )
    }

    #[inline]
    fn is_taken(&self, key: &Probe<'_>) -> Result<bool> {
        let taken = !self.tx.stored(key)?.is_empty();
        if taken {
            self.tx.note(self.table, |reads| reads.values.add_key(key.key));
        }
        Ok(taken)
    }
}
