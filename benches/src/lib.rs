//! The "orders" workload on Rowtide, with its default settings and through its public API.

use std::path::Path;

use arrow_array::RecordBatch;
use rowtide::types::arrow::ColumnReader;
use rowtide::{
    CaptureOptions, Changes, ColumnDef, DateTime, Decimal, Lsn, Scan, Store, Table, TableDef, Time,
    Type, Value,
};
use rowtide_workload::{
    COLUMNS, Change, Field, KeyKind, Order, PRICE, Result, SharedWriter, UPDATED_AT, Writer,
};

const LOAD_COMMIT_ROWS: usize = 10_000;

/// The types of [`COLUMNS`].
pub fn types(key_kind: KeyKind) -> [Type; COLUMNS.len()] {
    let key = if key_kind == KeyKind::BigInt { Type::BigInt } else { Type::Text };
    let price = Type::Decimal { precision: 9, scale: 2 };
    [key, Type::BigInt, Type::Text, Type::Int, price, Type::DateTime2(6), Type::Text, Type::Text]
}

/// A number as a bigint, and a text as itself.
#[inline]
pub fn plain_value(field: Field<'_>) -> Value<'_> {
    match field {
        Field::Null => Value::Null,
        Field::Int(number) => number.into(),
        Field::Text(text) => text.into(),
    }
}

/// The time so long after 1970 began.
#[inline]
pub fn time(microseconds: i64) -> Value<'static> {
    DateTime::UNIX_EPOCH.saturating_add_ticks(microseconds * Time::TICKS_PER_MICROSECOND).into()
}

/// A column of `row` as Rowtide takes it.
#[inline]
pub fn value(row: &Order, column: usize) -> Value<'_> {
    match (row.field(column), column) {
        (Field::Int(cents), PRICE) => Decimal::new(cents.into(), 2).into(),
        (Field::Int(microseconds), UPDATED_AT) => time(microseconds),
        (other, _) => plain_value(other),
    }
}

/// All of `row` as Rowtide takes it.
#[inline]
pub fn values(row: &Order) -> [Value<'_>; COLUMNS.len()] {
    std::array::from_fn(|column| value(row, column))
}

/// A value as the workload has it. Binary values are LSNs, and become their numbers.
pub fn field<'a>(value: &'a Value) -> Field<'a> {
    match value {
        Value::Int(number) => Field::Int(*number),
        Value::Text(text) => Field::Text(text),
        Value::Decimal(price) => Field::Int(price.mantissa as i64),
        Value::DateTime(time) => Field::Int(time.ticks() / Time::TICKS_PER_MICROSECOND),
        Value::Binary(lsn) => {
            lsn.last_chunk().map_or(Field::Null, |&low| Field::Int(i64::from_be_bytes(low)))
        }
        _ => Field::Null,
    }
}

/// Visits the rows of `batch`.
pub fn visit_batch(batch: &RecordBatch, mut visit: impl FnMut(&[Field])) -> Result {
    let readers = batch
        .columns()
        .iter()
        .map(|array| Ok(ColumnReader::new(array)?))
        .collect::<Result<Vec<_>>>()?;
    let mut values = Vec::new();
    for row in 0..batch.num_rows() {
        values.clear();
        for reader in &readers {
            values.push(reader.value(row)?);
        }
        visit(&Vec::from_iter(values.iter().map(field)));
    }
    Ok(())
}

/// Makes a table of orders that holds `rows`.
pub fn load_table(store: &Store, table: &str, key_kind: KeyKind, rows: &[Order]) -> Result<Table> {
    let column = |(name, ty)| ColumnDef { nullable: name == "note", ..ColumnDef::new(name, ty) };
    let columns = COLUMNS.into_iter().zip(types(key_kind)).map(column);
    let orders = store.create_table(
        columns.fold(TableDef::new(table), TableDef::with_column).primary_key(["id"]),
    )?;
    for rows in rows.chunks(LOAD_COMMIT_ROWS) {
        store.write(|tx| rows.iter().try_for_each(|row| tx.insert(&orders, values(row))))?;
    }
    Ok(orders)
}

/// Does what the commits have made due. Even the last, open block of changes is compressed and synced.
pub fn settle(store: &Store) -> Result {
    store.cdc().flush()?;
    Ok(store.engine().settle()?)
}

/// A store with the captured table `orders`.
pub struct Shop {
    /// The store.
    pub store: Store,
    /// The table.
    pub orders: Table,
    /// Its changes.
    pub changes: Changes,
}

impl Shop {
    /// Opens what [`Writer::load`] made.
    pub fn open(directory: &Path) -> Result<Self> {
        let store = Store::open(directory)?;
        Ok(Self { orders: store.table("orders")?, changes: store.changes("orders")?, store })
    }

    /// Commits the changes as one transaction, and gives its LSN.
    pub fn write(&self, changes: &[Change]) -> Result<Lsn> {
        let orders = &self.orders;
        let committed = self.store.write(|tx| {
            tx.prefetch(orders, changes.iter().map(|change| value(change.row(), 0)));
            changes.iter().try_for_each(|change| match change {
                Change::Insert(row) => tx.insert(orders, values(row)),
                Change::Update(row, _) => {
                    let assignments =
                        change.columns().map(|column| (COLUMNS[column], value(row, column)));
                    tx.update(orders, value(row, 0), assignments).map(drop)
                }
                Change::Delete(row) => tx.delete(orders, value(row, 0)).map(drop),
            })
        })?;
        Ok(committed.lsn.ok_or("a commit changed nothing")?)
    }
}

impl Writer for Shop {
    fn load(directory: &Path, key_kind: KeyKind, rows: &[Order]) -> Result<Self> {
        let store = Store::open(directory)?;
        let orders = load_table(&store, "orders", key_kind, rows)?;
        let changes = store.enable_capture(&orders, CaptureOptions::default())?;
        store.flush()?;
        store.engine().settle()?;
        Ok(Self { store, orders, changes })
    }

    fn commit(&mut self, changes: &[Change]) -> Result {
        self.write(changes).map(drop)
    }

    fn settle(&mut self) -> Result {
        settle(&self.store)
    }

    fn visit_rows(&mut self, visit: &mut dyn FnMut(&[Field])) -> Result {
        let snapshot = self.store.snapshot();
        snapshot
            .scan(&self.orders, Scan::all())?
            .batches()
            .try_for_each(|batch| visit_batch(&batch?, &mut *visit))
    }

    fn visit_changes(&mut self, visit: &mut dyn FnMut(u8, &[Field])) -> Result {
        let operation_and_row = [2].into_iter().chain(4..4 + COLUMNS.len());
        for batch in self.changes.query_all().update_old().project(operation_and_row).read(..)? {
            visit_batch(&batch?, |fields| {
                if let [Field::Int(operation), row @ ..] = fields {
                    visit(*operation as u8, row);
                }
            })?;
        }
        Ok(())
    }
}

impl SharedWriter for Shop {
    fn client(&self) -> Result<impl FnMut(&[Change]) -> Result + Send> {
        Ok(|changes: &[Change]| self.write(changes).map(drop))
    }
}
