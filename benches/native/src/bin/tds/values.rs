//! The workload's fields as tiberius's values, and as T-SQL.

use rowtide_workload::{Field, Order, PRICE, QUANTITY, UPDATED_AT};
use tiberius::numeric::Numeric;
use tiberius::time::{Date, DateTime2, Time};
use tiberius::{ColumnData, Query};

const MICROSECONDS_A_DAY: i64 = 86_400_000_000;
/// From the year 1, where TDS counts from, to 1970.
const EPOCH_DAYS: i64 = 719_162;

pub fn bind<'a>(query: &mut Query<'a>, row: &'a Order, column: usize) {
    match (row.field(column), column) {
        (Field::Null, _) => query.bind(None::<&str>),
        (Field::Text(text), _) => query.bind(text),
        (Field::Int(number), QUANTITY) => query.bind(number as i32),
        (Field::Int(cents), PRICE) => query.bind(Numeric::new_with_scale(cents.into(), 2)),
        (Field::Int(time), UPDATED_AT) => query.bind(Timestamp(time)),
        (Field::Int(number), _) => query.bind(number),
    }
}

/// Microseconds since 1970.
struct Timestamp(i64);

impl<'a> tiberius::IntoSql<'a> for Timestamp {
    fn into_sql(self) -> ColumnData<'a> {
        let date = Date::new((self.0 / MICROSECONDS_A_DAY + EPOCH_DAYS) as u32);
        let time = Time::new((self.0 % MICROSECONDS_A_DAY * 10) as u64, 7);
        ColumnData::DateTime2(Some(DateTime2::new(date, time)))
    }
}

/// A value as T-SQL. The workload's text has no quotes.
pub fn literal(row: &Order, column: usize) -> String {
    match (row.field(column), column) {
        (Field::Null, _) => "NULL".into(),
        (Field::Text(text), _) => format!("'{text}'"),
        (Field::Int(cents), PRICE) => format!("{}.{:02}", cents / 100, cents % 100),
        (Field::Int(time), UPDATED_AT) => format!(
            "DATEADD(mcs, {}, DATEADD(s, {}, CAST('1970-01-01' AS datetime2(6))))",
            time % 1_000_000,
            time / 1_000_000
        ),
        (Field::Int(number), _) => number.to_string(),
    }
}

pub fn field<'a>(value: &'a ColumnData) -> Field<'a> {
    match value {
        ColumnData::I64(Some(number)) => Field::Int(*number),
        ColumnData::I32(Some(number)) => Field::Int((*number).into()),
        ColumnData::String(Some(text)) => Field::Text(text),
        ColumnData::Numeric(Some(price)) => Field::Int(price.value() as i64),
        ColumnData::DateTime2(Some(at)) => {
            let days = i64::from(at.date().days()) - EPOCH_DAYS;
            Field::Int(days * MICROSECONDS_A_DAY + at.time().increments() as i64)
        }
        _ => Field::Null,
    }
}
