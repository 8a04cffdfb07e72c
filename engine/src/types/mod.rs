//! Column types, their values, and the bytes that stand for them.
//!
//! A *cell* is the stored form of one value, a *row* packs one cell per column, and a *key* is a cell rewritten so
//! that bytes sort as values do. Conversions, collation and key order are defined here and nowhere else.

pub mod arrow;
mod cast;
mod cell;
mod collation;
mod data_type;
mod decimal;
mod error;
mod folding;
mod into_values;
mod key;
mod room;
mod row;
mod spelling;
mod temporal;
mod text;
mod uuid;
mod value;

#[cfg(test)]
mod tests;

pub use cast::{Truncation, cast, cast_text_to_time};
pub use collation::{Collation, fold_name, same_name};
pub use data_type::{Kind, Storage, Type};
pub use decimal::Decimal;
pub use error::ValueError;
pub use into_values::IntoValues;
pub use row::{RowLayout, RowView, RowWriter, SchemaVersion};
pub use spelling::{DateOrder, MONTHS, SpelledTime};
pub use temporal::{Date, DateTime, DateTimeOffset, Time};
pub use uuid::Uuid;
pub use value::{Value, compare};
