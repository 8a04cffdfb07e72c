//! Writing Arrow batches. Columns are matched by name, and look-ups are overlapped.

use arrow_array::RecordBatch;

use super::{Counts, OnClash, Statement, StatementOptions, Transaction};
use crate::catalog::Table;
use crate::error::{Error, Result};
use crate::types::Value;
use crate::types::arrow::ColumnReader;

/// So many rows' look-ups are prefetched at a time: enough to meet each page of a filter repeatedly.
const PREFETCH_ROWS: usize = 4096;
/// So many come first, to see whether the tree could have them at all.
const TRIAL_ROWS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Insert,
    Upsert,
    Update,
    Delete,
}

impl Transaction {
    /// Adds the batch's rows. A column that it lacks gets its default, or NULL.
    pub fn insert_batch(&mut self, table: &Table, batch: &RecordBatch) -> Result<Counts> {
        self.statement(table, StatementOptions::default(), |statement| {
            statement.insert_batch(batch)
        })
    }

    /// Sets the batch's columns in the rows with its primary keys, and adds the rows that are new.
    pub fn upsert_batch(&mut self, table: &Table, batch: &RecordBatch) -> Result<Counts> {
        self.statement(table, StatementOptions::default(), |statement| {
            statement.upsert_batch(batch)
        })
    }

    /// Sets the batch's columns in the rows with its primary keys, and skips the keys that are new.
    pub fn update_batch(&mut self, table: &Table, batch: &RecordBatch) -> Result<Counts> {
        self.statement(table, StatementOptions::default(), |statement| {
            statement.write_batch(batch, Mode::Update)
        })
    }

    /// Removes the rows with the batch's primary keys.
    pub fn delete_batch(&mut self, table: &Table, batch: &RecordBatch) -> Result<Counts> {
        self.statement(table, StatementOptions::default(), |statement| {
            statement.write_batch(batch, Mode::Delete)
        })
    }
}

impl Statement<'_> {
    /// See [`Transaction::insert_batch`]. Returns the statement's counts so far.
    pub fn insert_batch(&mut self, batch: &RecordBatch) -> Result<Counts> {
        self.write_batch(batch, Mode::Insert)
    }

    /// See [`Transaction::upsert_batch`]. Returns the statement's counts so far.
    pub fn upsert_batch(&mut self, batch: &RecordBatch) -> Result<Counts> {
        self.write_batch(batch, Mode::Upsert)
    }

    fn write_batch(&mut self, batch: &RecordBatch, mode: Mode) -> Result<Counts> {
        let table = self.table;
        let readers = readers(table, batch, mode)?;
        let keys = table.row_keys();
        let key_of = |row: usize, key: &mut Vec<_>| {
            key.resize(keys.parts.len(), Value::Null);
            for (value, part) in key.iter_mut().zip(&keys.parts) {
                let _reported_when_written =
                    readers[part.position].as_ref().map(|reader| reader.load(row, value));
            }
        };
        let (mut values, mut key, mut cell) =
            (vec![Value::Null; readers.len()], Vec::new(), Vec::new());

        let (mut rows, mut is_worth_prefetching) =
            (0..0, !keys.parts.is_empty() && batch.num_rows() > 1);
        while rows.end < batch.num_rows() {
            let count = if rows.is_empty() { TRIAL_ROWS } else { PREFETCH_ROWS };
            rows = rows.end..batch.num_rows().min(rows.end + count);
            if is_worth_prefetching {
                let mut rows = rows.clone();
                is_worth_prefetching = self.tx.prefetch_keys(|bytes| {
                    key_of(rows.next()?, &mut key);
                    let _reported_when_written = keys.of_values(&key, bytes, &mut cell);
                    Some(())
                });
            }
            for row in rows.clone() {
                let written = self.guarded(|statement| {
                    for (column, (value, reader)) in values.iter_mut().zip(&readers).enumerate() {
                        if let Some(reader) = reader {
                            reader
                                .load(row, value)
                                .map_err(|error| table.bad_value(column, error))?;
                        }
                    }
                    if mode == Mode::Delete {
                        key_of(row, &mut key);
                        return statement.delete_key(&key).map(drop);
                    }
                    let given = |column: usize| readers[column].is_some().then(|| &values[column]);
                    if (mode != Mode::Insert && statement.replace(given)?) || mode == Mode::Update {
                        return Ok(());
                    }
                    for column in (0..readers.len()).filter(|&column| readers[column].is_none()) {
                        values[column] = statement.tx.default_for(table, column)?;
                    }
                    statement.add(
                        &values,
                        if mode == Mode::Insert { OnClash::Fail } else { OnClash::Wait },
                    )
                });
                written.map_err(|source| Error::InBatch { row, source: Box::new(source) })?;
            }
        }
        Ok(self.counts)
    }
}

/// The batch's reader, if it has one, for each of the table's columns.
fn readers<'a>(
    table: &Table,
    batch: &'a RecordBatch,
    mode: Mode,
) -> Result<Vec<Option<ColumnReader<'a>>>> {
    let name = || table.name().to_string();
    let mut readers: Vec<_> = table.columns().iter().map(|_| None).collect();
    for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        let position = table.position_of(field.name())?;
        let reader = ColumnReader::new(array).map_err(|error| table.bad_value(position, error))?;
        if readers[position].replace(reader).is_some() {
            return Err(Error::RepeatedColumn { table: name(), column: field.name().clone() });
        }
    }
    let key = &table.row_keys().parts;
    match key.iter().find(|part| readers[part.position].is_none()) {
        _ if mode == Mode::Insert => Ok(readers),
        None if key.is_empty() => Err(Error::NoPrimaryKey { table: name() }),
        None => Ok(readers),
        Some(part) => Err(Error::MissingKeyColumn {
            table: name(),
            column: table.columns()[part.position].name.clone(),
        }),
    }
}
