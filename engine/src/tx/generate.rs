//! From a caller's values to a stored row: generated columns, T-SQL's rules, types and NOT NULL.

use std::sync::Arc;

use super::{IdentityInsert, RowRules, Rules, StatementOptions, Transaction};
use crate::catalog::{Identity, ObjectId, Table};
use crate::error::{Error, Generated, Result};
use crate::lsm::start_key;
use crate::store::Counters;
use crate::types::{RowView, RowWriter, Value, ValueError};

impl Identity {
    /// An identity's counter only rises: it is 0 at first, then 1 more than the last value's
    /// distance from the seed.
    fn value_at(self, counter: u64) -> i128 {
        i128::from(self.seed) + i128::from(self.step.signum()) * (i128::from(counter) - 1)
    }

    fn counter_at(self, value: i128) -> u64 {
        let distance =
            value.saturating_sub(self.seed.into()).saturating_mul(self.step.signum().into());
        distance.saturating_add(1).clamp(0, u64::MAX.into()) as u64
    }
}

impl Transaction {
    /// Takes the table's next identity value. It is not given back if the transaction fails.
    pub fn next_identity(&mut self, table: &Table) -> Result<i64> {
        let table = self.resolve(table)?.clone();
        let (position, identity) =
            identity_of(&table).ok_or_else(|| table.definition().no_column("IDENTITY"))?;
        let step = |counter: u64| {
            counter.saturating_add(if counter == 0 { 1 } else { identity.step.unsigned_abs() })
        };
        let value = identity.value_at(self.draw(table.definition().identity_counter, step));
        i64::try_from(value).map_err(|_| {
            table.bad_value(position, ValueError::overflow(value, table.columns()[position].ty))
        })
    }

    /// The last identity value that any transaction took or gave for the table; `None` if there is none.
    pub fn last_identity(&self, table: &Table) -> Result<Option<i64>> {
        Ok(self.engine.last_identity(self.resolve(table)?))
    }

    /// Makes the table's identity go on after `last`, even if that was passed before. It starts from
    /// its seed again if `last` lies before that.
    pub fn reseed_identity(&mut self, table: &Table, last: i128) -> Result<Table> {
        let table = self.resolve(table)?;
        let mut definition = table.definition().clone();
        let (_, identity) = identity_of(table).ok_or_else(|| definition.no_column("IDENTITY"))?;
        // Counters only rise, so it takes a new one.
        definition.identity_counter = self.new_object_id()?;
        self.draw(definition.identity_counter, |_| identity.counter_at(last));
        self.put_table(definition)
    }

    /// Advances a counter, outside the transaction's isolation, and returns its new value.
    pub(super) fn draw(&mut self, counter: ObjectId, step: impl FnOnce(u64) -> u64) -> u64 {
        self.counters.insert(counter);
        self.engine.counters().advance(counter, step)
    }

    /// Sets `key` for a new row.
    #[inline]
    pub(super) fn key_for(&mut self, table: &Table, row: RowView<'_>, key: &mut Vec<u8>) {
        let keys = table.row_keys();
        if keys.parts.is_empty() {
            start_key(key, keys.space);
            key.extend_from_slice(&self.draw(keys.space, |id| id.saturating_add(1)).to_be_bytes());
        } else {
            keys.of_row(row, key);
        }
    }

    /// What a column gets when a write leaves it out.
    pub(super) fn default_for(&self, table: &Table, column: usize) -> Result<Value<'static>> {
        if table.columns()[column].default.is_none() {
            return Ok(Value::Null);
        }
        self.rules_for(table)?.default(table, column)
    }

    /// Sets `out` to a new row with these values, one for each column.
    #[inline]
    pub(super) fn build_row(
        &mut self,
        table: &Table,
        options: StatementOptions,
        values: &[Value<'_>],
        out: &mut Vec<u8>,
    ) -> Result<()> {
        if table.identity_position().is_none() && !needs_completing(table, options) {
            return encode(table, values, out);
        }
        (0..values.len())
            .filter(|&column| !values[column].is_null())
            .try_for_each(|column| check_settable(table, options, column))?;
        let mut values: Vec<_> = values.iter().map(Value::borrowed).collect();
        if let Some((position, identity)) = identity_of(table) {
            if values[position].is_null() && options.identity == IdentityInsert::Generate {
                values[position] = Value::Int(self.next_identity(table)?);
            }
            self.complete(table, options, &mut values, out)?;
            let given =
                values[position].to_decimal().map_or(0, |given| identity.counter_at(given.whole()));
            self.draw(table.definition().identity_counter, |counter| counter.max(given));
            return Ok(());
        }
        self.complete(table, options, &mut values, out)
    }

    /// Sets `out` to `before` with some values changed. `assigned` gives a column's new value.
    #[inline]
    pub(super) fn rebuild_row<'v>(
        &mut self,
        table: &Table,
        options: StatementOptions,
        before: RowView<'_>,
        assigned: impl Fn(usize) -> Option<&'v Value<'v>>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let generated =
            || table.identity_position().into_iter().chain(table.row_version_position());
        // Naming a generated column is harmless if its value is the one that it has.
        if let Some(column) = generated().find(|&column| {
            assigned(column).is_some_and(|new| {
                !new.is_null() && !before.value(column).is_ok_and(|old| is_same(&old, new))
            })
        }) {
            return check_settable(
                table,
                StatementOptions { identity: IdentityInsert::Generate, ..options },
                column,
            );
        }
        let assigned =
            |column| assigned(column).filter(|_| generated().all(|other| other != column));
        if needs_completing(table, options) {
            let value = |column| match assigned(column) {
                Some(value) => Ok(value.borrowed()),
                None => before.value(column).map_err(|error| table.bad_value(column, error)),
            };
            return self.complete(
                table,
                options,
                &mut (0..before.len()).map(value).collect::<Result<Vec<_>>>()?,
                out,
            );
        }
        out.clear();
        let mut writer = table.schema().layout().writer(out);
        for column in 0..before.len() {
            match assigned(column) {
                Some(value) => push(table, column, value, &mut writer)?,
                None => writer.push_cell(before.cell(column)),
            }
        }
        Ok(())
    }

    /// Stamps the rowversion, applies T-SQL's rules, and sets `out` to the row.
    pub(super) fn complete(
        &mut self,
        table: &Table,
        options: StatementOptions,
        values: &mut [Value<'_>],
        out: &mut Vec<u8>,
    ) -> Result<()> {
        if let Some(position) = table.row_version_position() {
            values[position] = self
                .draw(Counters::ROW_VERSION, |version| version.saturating_add(1))
                .to_be_bytes()
                .to_vec()
                .into();
        }
        if table.has_rules() && options.rules == Rules::Hook {
            self.rules_for(table)?.complete(table, values)?;
        }
        encode(table, values, out)
    }

    fn rules_for(&self, table: &Table) -> Result<Arc<dyn RowRules>> {
        self.engine
            .row_rules()
            .ok_or_else(|| Error::RulesUnavailable { table: table.name().to_string() })
    }
}

impl crate::Engine {
    /// [`Transaction::last_identity`], for a table as the caller's catalog has it.
    pub fn last_identity(&self, table: &Table) -> Option<i64> {
        let counter = self.counters().get(table.definition().identity_counter);
        let (_, identity) = identity_of(table).filter(|_| counter > 0)?;
        identity.value_at(counter).try_into().ok()
    }
}

fn identity_of(table: &Table) -> Option<(usize, Identity)> {
    table
        .identity_position()
        .and_then(|position| Some((position, table.columns()[position].identity?)))
}

fn is_same(old: &Value<'_>, new: &Value<'_>) -> bool {
    old == new || old.to_decimal().is_some_and(|old| Some(old) == new.to_decimal())
}

#[inline]
pub(super) fn needs_completing(table: &Table, options: StatementOptions) -> bool {
    table.row_version_position().is_some() || (table.has_rules() && options.rules == Rules::Hook)
}

/// Refuses a value for a column that the store sets. One for a computed column is overwritten.
fn check_settable(table: &Table, options: StatementOptions, column: usize) -> Result<()> {
    let generated = if table.row_version_position() == Some(column) {
        Generated::RowVersion
    } else if table.identity_position() == Some(column)
        && options.identity == IdentityInsert::Generate
    {
        Generated::Identity
    } else {
        return Ok(());
    };
    Err(Error::GeneratedColumn {
        table: table.name().to_string(),
        column: table.columns()[column].name.clone(),
        generated,
    })
}

#[inline]
fn encode(table: &Table, values: &[Value<'_>], out: &mut Vec<u8>) -> Result<()> {
    out.clear();
    let mut writer = table.schema().layout().writer(out);
    values
        .iter()
        .enumerate()
        .try_for_each(|(column, value)| push(table, column, value, &mut writer))
}

#[inline]
pub(super) fn push(
    table: &Table,
    column: usize,
    value: &Value<'_>,
    writer: &mut RowWriter<'_>,
) -> Result<()> {
    if value.is_null() && !table.columns()[column].nullable {
        return Err(null_not_allowed(table, column));
    }
    writer.push_value(value).map_err(|error| table.bad_value(column, error))
}

#[cold]
pub(super) fn null_not_allowed(table: &Table, column: usize) -> Error {
    Error::NullNotAllowed {
        table: table.name().to_string(),
        column: table.columns()[column].name.clone(),
    }
}
