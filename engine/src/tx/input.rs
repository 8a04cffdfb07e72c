//! Writing for a caller who has just read what it writes from, as an SQL statement has: cells are
//! copied without being decoded, and a row in hand is not looked up again.

use std::cell::Cell;

use super::generate::{needs_completing, null_not_allowed, push};
use super::{OnClash, Statement};
use crate::catalog::Table;
use crate::error::{Error, Result};
use crate::lsm::Probe;
use crate::types::{RowView, RowWriter, Storage, Value};

/// What a column is given.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    /// This value.
    Value(&'a Value<'a>),
    /// What a stored row of any table has in the column at this position.
    Cell(&'a RowView<'a>, usize),
}

/// A stored row that is to change.
#[derive(Clone, Copy, Debug)]
pub struct Found<'a> {
    /// Its [locator](super::RowRef::locator).
    pub locator: &'a [u8],
    /// Its [bytes](RowView::bytes), which become the before-image. Give them only if they were
    /// read through [`Statement::snapshot`], and the statement has not changed that row.
    pub current: Option<&'a [u8]>,
}

impl<'a> Input<'a> {
    fn value(self, table: &Table, column: usize) -> Result<Value<'a>> {
        match self {
            Self::Value(value) => Ok(value.borrowed()),
            Self::Cell(row, from) => {
                row.value(from).map_err(|error| table.bad_value(column, error))
            }
        }
    }

    #[inline(always)]
    fn write(self, table: &Table, column: usize, writer: &mut RowWriter<'_>) -> Result<()> {
        match self {
            Self::Value(value) => push(table, column, value, writer),
            Self::Cell(row, from) if writer.takes_cell_of(row, from) => {
                let cell = row.cell(from);
                if cell.is_none() && !table.columns()[column].nullable {
                    return Err(null_not_allowed(table, column));
                }
                writer.push_cell(cell);
                Ok(())
            }
            Self::Cell(..) => push(table, column, &self.value(table, column)?, writer),
        }
    }
}

impl Statement<'_> {
    /// Like [`insert`](Self::insert), with `input(i)` for the column at position `i`.
    #[inline]
    pub fn insert_from<'v>(
        &mut self,
        input: impl Fn(usize) -> Input<'v>,
        on_clash: OnClash,
    ) -> Result<()> {
        self.guarded(|statement| {
            let table = statement.table;
            let columns = 0..table.columns().len();
            if table.identity_position().is_some() || needs_completing(table, statement.options) {
                let values = columns.map(|column| input(column).value(table, column));
                return statement.add(&values.collect::<Result<Vec<_>>>()?, on_clash);
            }
            build(table, input, &mut statement.work.after)?;
            statement.add_built(on_clash)
        })
    }

    /// Like [`update`](Self::update): the column at `columns[i]` gets `input(i)`. It is fastest if
    /// they ascend.
    #[inline]
    pub fn update_from<'v>(
        &mut self,
        row: Found<'_>,
        columns: &[usize],
        input: impl Fn(usize) -> Input<'v>,
    ) -> Result<bool> {
        self.guarded(|statement| {
            let table = statement.table;
            let is_plain = columns.is_sorted_by(|left, right| left < right)
                && columns.last().is_none_or(|&last| last < table.columns().len())
                && table.identity_position().is_none_or(|identity| !columns.contains(&identity))
                && !needs_completing(table, statement.options);
            if !is_plain {
                let value = |(place, &column): (usize, &usize)| {
                    Ok::<_, Error>((column, input(place).value(table, column)?))
                };
                let values = columns.iter().enumerate().map(value).collect::<Result<Vec<_>>>()?;
                return Ok(statement.aim(row.locator) && statement.assign(&values)?);
            }
            let Some(hash) = statement.take_up(row)? else { return Ok(false) };
            let work = &mut *statement.work;
            rebuild(table, table.view(&work.before), columns, input, &mut work.after)?;
            statement.change(hash).map(|()| true)
        })
    }

    /// Like [`delete`](Self::delete).
    pub fn delete_found(&mut self, row: Found<'_>) -> Result<bool> {
        self.guarded(|statement| {
            statement.take_up(row)?.map_or(Ok(false), |hash| statement.remove(hash).map(|()| true))
        })
    }

    /// Makes it the row in hand, and returns its key's hash if it is there.
    #[inline]
    fn take_up(&mut self, row: Found<'_>) -> Result<Option<u64>> {
        if !self.aim(row.locator) {
            return Ok(None);
        }
        let Some(current) = row.current else { return self.load() };
        debug_assert!(self.load()?.is_some() && self.work.before == current, "the row is stale");
        self.work.before.clear();
        self.table.append_current(current, &mut self.work.before)?;
        Ok(Some(Probe::hash(row.locator)))
    }
}

/// Sets `out` to `before` with the inputs in `columns`, which ascend.
#[inline]
fn rebuild<'v>(
    table: &Table,
    before: RowView<'_>,
    columns: &[usize],
    input: impl Fn(usize) -> Input<'v>,
    out: &mut Vec<u8>,
) -> Result<()> {
    out.clear();
    if columns.iter().all(|&column| is_fixed(table, column))
        && let Some(mut writer) = before.copy_as(before.layout(), out)
    {
        for (place, &column) in columns.iter().enumerate() {
            writer.reopen(column);
            input(place).write(table, column, &mut writer)?;
        }
        return Ok(());
    }
    // Columns are asked for in order, so the next that is assigned is mostly the one.
    let next = Cell::new(0);
    let input = |column: usize| {
        let place = match columns.get(next.get()) {
            Some(&assigned) if assigned == column => Ok(next.get()),
            _ => columns.binary_search(&column),
        };
        place.map_or(Input::Cell(&before, column), |place| {
            next.set(place + 1);
            input(place)
        })
    };
    build(table, input, out)
}

/// Sets `out` to the row that has `input(i)` in the column at position `i`.
#[inline]
fn build<'v>(table: &Table, input: impl Fn(usize) -> Input<'v>, out: &mut Vec<u8>) -> Result<()> {
    if copy_whole(table, &input, out)? {
        return Ok(());
    }
    out.clear();
    let mut writer = table.schema().layout().writer(out);
    (0..table.columns().len())
        .try_for_each(|column| input(column).write(table, column, &mut writer))
}

/// Like [`build`], if all but some fixed cells come from their own places in one row with the
/// table's types. Says whether they do.
#[inline]
fn copy_whole<'v>(
    table: &Table,
    input: impl Fn(usize) -> Input<'v>,
    out: &mut Vec<u8>,
) -> Result<bool> {
    out.clear();
    let Some(Input::Cell(source, _)) = table.columns().len().checked_sub(1).map(&input) else {
        return Ok(false);
    };
    let Some(mut writer) = source.copy_as(table.schema().layout(), out) else { return Ok(false) };
    for column in 0..source.len() {
        match input(column) {
            Input::Cell(row, from) if from == column && std::ptr::eq(row, source) => {
                if source.is_null(column) && !table.columns()[column].nullable {
                    return Err(null_not_allowed(table, column));
                }
            }
            other if is_fixed(table, column) => {
                writer.reopen(column);
                other.write(table, column, &mut writer)?;
            }
            _ => return Ok(false),
        }
    }
    Ok(true)
}

#[inline]
fn is_fixed(table: &Table, column: usize) -> bool {
    table.columns()[column].ty.storage() != Storage::Variable
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ColumnDef, Engine, Isolation, Options, StatementOptions, TableDef, Type};

    #[test]
    fn cells_of_another_type_are_converted_and_checked_as_values_are() {
        let engine = Engine::open("store", Options::in_memory()).unwrap();
        let mut tx = engine.begin(Isolation::Serializable).unwrap();
        let [from, to] =
            [("from", Type::Int, true), ("to", Type::BigInt, false)].map(|(name, ty, nullable)| {
                let size = ColumnDef { nullable, ..ColumnDef::new("size", Type::SmallInt) };
                tx.create_table(
                    TableDef::new(name).column("id", ty).with_column(size).primary_key(["id"]),
                )
                .unwrap()
            });
        tx.insert(&from, (7, 3)).unwrap();
        tx.insert(&from, (70_000, Value::Null)).unwrap();
        let rows = [7, 70_000].map(|id| tx.get(&from, id).unwrap().unwrap());
        let [small, large] = rows.each_ref().map(|row| row.borrowed().view());
        let options = StatementOptions::default();
        let mut insert = |inputs: [Input<'_>; 2]| {
            tx.statement(&to, options, |writing| {
                writing.insert_from(|column| inputs[column], OnClash::Fail)
            })
        };
        let null = insert([Input::Cell(&large, 0), Input::Cell(&large, 1)]);
        assert!(matches!(null, Err(Error::NullNotAllowed { .. })), "{null:?}");
        assert!(insert([Input::Cell(&small, 0), Input::Cell(&large, 0)]).is_err());
        insert([Input::Cell(&large, 0), Input::Cell(&small, 1)]).unwrap();

        let row = tx.get(&to, 70_000).unwrap().unwrap();
        let found = Found { locator: row.borrowed().locator(), current: None };
        let mut update = |columns: &[usize]| {
            tx.statement(&to, options, |writing| {
                writing.update_from(found, columns, |place| Input::Cell(&small, place))
            })
        };
        assert!(matches!(update(&[1, 1]), Err(Error::RepeatedColumn { .. })));
        assert!(update(&[1, 0]).unwrap());
        assert_eq!(tx.get(&to, 3).unwrap().unwrap().get("size").unwrap(), Value::Int(7));
    }
}
