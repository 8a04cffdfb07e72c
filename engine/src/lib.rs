//! Rowtide's storage engine: types, catalog, transactions, the log and LSM tables.

pub mod types;

pub use types::{
    Collation, Date, DateTime, DateTimeOffset, Decimal, IntoValues, Time, Type, Uuid, Value,
    ValueError,
};
