//! Random statements, made in a real transaction and in the model side by side.

use std::rc::Rc;

use fastrand::Rng;
use rowtide::types::{Date, Decimal, Uuid};
use rowtide::{EngineError, Scan, StatementOptions, Transaction, Type, Value};

use super::state::{CODE, Change, ID, Model, Row, cell, column_name, number};

type Result<T = ()> = std::result::Result<T, EngineError>;

/// Few enough that keys are often deleted and inserted again.
const KEYS: i64 = 24;

pub(crate) const TYPES: [Type; 9] = [
    Type::Int,
    Type::BigInt,
    Type::Bit,
    Type::Float,
    Type::Decimal { precision: 12, scale: 2 },
    Type::Text,
    Type::Bytes,
    Type::Date,
    Type::Uuid,
];

/// One of a few values, so that an update often changes nothing; or NULL.
pub(crate) fn random_value(rng: &mut Rng, ty: Type) -> Value<'static> {
    let small = rng.u8(..6);
    match ty {
        _ if small == 5 => Value::Null,
        Type::Int => Value::Int(i64::from(small) * 1000 - 2000),
        Type::BigInt => Value::Int(i64::from(small) << (small * 12)),
        Type::Bit => Value::Bit(small.is_multiple_of(2)),
        Type::Float => Value::Float(f64::from(small) / 3.0),
        Type::Decimal { scale, .. } => {
            Value::Decimal(Decimal::new(i128::from(small) * 1999, scale))
        }
        Type::Text => "née Smith ".repeat(small.into()).into(),
        Type::Bytes => vec![small; usize::from(small) * 5].into(),
        Type::Date => {
            Value::Date(Date::from_days(i32::from(small) * 9000).expect("a date in range"))
        }
        _ => Value::Uuid(Uuid::from_bytes([small; 16])),
    }
}

/// A transaction under way. `model` is a copy, which counts only if it commits.
pub(crate) struct Writer<'a> {
    pub(crate) tx: &'a mut Transaction,
    pub(crate) model: &'a mut Model,
    pub(crate) rng: &'a mut Rng,
    pub(crate) operations: Vec<(usize, Change)>,
}

impl Writer<'_> {
    pub(crate) fn random_statement(&mut self) -> Result {
        let table = self.rng.usize(..self.model.tables.len());
        let handle = self
            .tx
            .catalog()
            .table(&self.model.tables[table].name.as_str().into())
            .expect("the table exists")
            .clone();
        let id = self.rng.i64(0..KEYS);
        let Some(old) = self.model.tables[table].rows.get(&id).cloned() else {
            return self.insert(table, &handle, id);
        };
        match self.rng.u8(..20) {
            0..=7 => self.update(table, &handle, &old),
            8..=9 => self.upsert(table, &handle, &old),
            10..=13 => {
                assert!(self.tx.delete(&handle, id)?);
                self.log(table, Change::Delete(old));
                Ok(())
            }
            14..=15 => self.move_key(table, &handle, &old),
            16 => self.shift_keys(table, &handle),
            17 => self.swap_codes(table, &handle),
            18 => {
                match self
                    .tx
                    .insert(&handle, self.values(table, &old))
                    .expect_err("the key is taken")
                {
                    EngineError::DuplicateKey { .. } => Ok(()),
                    other => Err(other),
                }
            }
            _ => self.statement_undone(),
        }
    }

    fn insert(&mut self, table: usize, handle: &rowtide::Table, id: i64) -> Result {
        let mut row = self.randomized(table, &Row::default(), usize::MAX);
        Rc::make_mut(&mut row).insert(ID, id.into());
        if self.model.tables[table].has_code {
            Rc::make_mut(&mut row).insert(CODE, self.unused(table, CODE).into());
        }
        self.tx.insert(handle, self.values(table, &row))?;
        self.log(table, Change::Insert(row));
        Ok(())
    }

    fn update(&mut self, table: usize, handle: &rowtide::Table, old: &Row) -> Result {
        let count = self.rng.usize(1..4);
        let new = self.randomized(table, old, count);
        self.update_to(table, handle, old, new)
    }

    fn upsert(&mut self, table: usize, handle: &rowtide::Table, old: &Row) -> Result {
        let count = self.rng.usize(..9);
        let new = self.randomized(table, old, count);
        self.tx.upsert(handle, self.values(table, &new))?;
        self.log_update(table, old, new);
        Ok(())
    }

    fn move_key(&mut self, table: usize, handle: &rowtide::Table, old: &Row) -> Result {
        let key = if self.model.tables[table].has_code && self.rng.bool() { CODE } else { ID };
        let mut new = self.randomized(table, old, 1);
        Rc::make_mut(&mut new).insert(key, self.unused(table, key).into());
        self.update_to(table, handle, old, new)
    }

    /// `SET id = id + 1`, or minus one.
    fn shift_keys(&mut self, table: usize, handle: &rowtide::Table) -> Result {
        let step = if self.rng.bool() { 1 } else { -1 };
        let ids: Vec<_> = self.model.tables[table].rows.keys().map(|id| id + step).collect();
        self.assign_in_one_statement(table, handle, ID, &ids)
    }

    fn swap_codes(&mut self, table: usize, handle: &rowtide::Table) -> Result {
        if !self.model.is_identified_by_code(table) {
            return Ok(());
        }
        let codes = self.model.tables[table].rows.values().take(2).map(|row| number(row, CODE));
        let swapped: Vec<_> = codes.collect::<Vec<_>>().into_iter().rev().collect();
        self.assign_in_one_statement(table, handle, CODE, &swapped)
    }

    /// Gives the first rows these values of a key column: all the deletes, and then all the inserts.
    fn assign_in_one_statement(
        &mut self,
        table: usize,
        handle: &rowtide::Table,
        key: usize,
        values: &[i64],
    ) -> Result {
        if values.len() < 2 {
            return Ok(());
        }
        let real = self.tx.scan(handle, Scan::all())?.collect::<Result<Vec<_>>>()?;
        self.tx.statement(handle, StatementOptions::default(), |statement| {
            real.iter().zip(values).try_for_each(|(row, &value)| {
                statement.update(row.borrowed(), &[(key, value.into())]).map(drop)
            })
        })?;
        let old: Vec<_> =
            self.model.tables[table].rows.values().take(values.len()).cloned().collect();
        old.iter().for_each(|row| self.log(table, Change::Delete(row.clone())));
        for (mut row, &value) in old.into_iter().zip(values) {
            Rc::make_mut(&mut row).insert(key, value.into());
            self.log(table, Change::Insert(row));
        }
        Ok(())
    }

    fn statement_undone(&mut self) -> Result {
        let (savepoint, tables, logged) =
            (self.tx.savepoint(), self.model.tables.clone(), self.operations.len());
        self.random_statement()?;
        self.model.tables = tables;
        self.operations.truncate(logged);
        self.tx.rollback_to(&savepoint)
    }

    fn update_to(&mut self, table: usize, handle: &rowtide::Table, old: &Row, new: Row) -> Result {
        let differing =
            new.iter().filter(|&(column, value)| *column == ID || old.get(column) != Some(value));
        let named: Vec<_> =
            differing.map(|(&column, value)| (column_name(column), value.clone())).collect();
        assert!(self.tx.update(
            handle,
            number(old, ID),
            named.iter().map(|(name, value)| (name.as_str(), value.clone()))
        )?);
        self.log_update(table, old, new);
        Ok(())
    }

    fn log_update(&mut self, table: usize, old: &Row, new: Row) {
        let moved = |key| old.get(&key) != new.get(&key);
        if moved(ID) || self.model.is_identified_by_code(table) && moved(CODE) {
            self.log(table, Change::Delete(old.clone()));
            self.log(table, Change::MovedInsert(new));
        } else if self.values(table, old) != self.values(table, &new) {
            self.log(table, Change::Update(old.clone(), new));
        }
    }

    fn log(&mut self, table: usize, change: Change) {
        let rows = &mut self.model.tables[table].rows;
        match &change {
            Change::Insert(row) | Change::MovedInsert(row) | Change::Update(_, row) => {
                rows.insert(number(row, ID), row.clone())
            }
            Change::Delete(row) => rows.remove(&number(row, ID)),
        };
        self.operations.push((table, change));
    }

    /// `row` with new values in up to `count` columns that are not keys.
    fn randomized(&mut self, table: usize, row: &Row, count: usize) -> Row {
        let table = &self.model.tables[table];
        let mut free: Vec<_> = table.columns.iter().skip(1 + usize::from(table.has_code)).collect();
        self.rng.shuffle(&mut free);
        let mut row = row.clone();
        Rc::make_mut(&mut row).extend(
            free.into_iter().take(count).map(|(&column, &ty)| (column, random_value(self.rng, ty))),
        );
        row
    }

    fn unused(&mut self, table: usize, key: usize) -> i64 {
        let is_used = |value: &i64| {
            self.model.tables[table].rows.values().any(|row| number(row, key) == *value)
        };
        (self.rng.i64(0..KEYS)..)
            .find(|value| !is_used(value))
            .expect("there are more numbers than rows")
    }

    fn values(&self, table: usize, row: &Row) -> Vec<Value<'static>> {
        self.model.tables[table].columns.keys().map(|&column| cell(row, column)).collect()
    }
}
