//! The rules for single values: types, operators, conversions, functions and aggregates.
//!
//! Everything here is resolved once, from the types of its arguments, into something that is then
//! applied to each row's values. Nothing here knows of tables, sessions or the catalog.
//!
//! Invariant: a value has the form of its type. A decimal carries its type's scale, padded types
//! are padded, and times are rounded to their precision.

mod aggregate;
mod arithmetic;
mod comparison;
mod conversion;
mod convert;
mod exact;
mod for_xml;
mod function;
mod functions;
mod like;
mod literal;
mod printf;
mod styles;
mod typing;
pub(crate) mod xml;

#[cfg(test)]
mod tests;

use std::str::FromStr;

use rowtide::types::{self, DateTime};

pub(crate) use aggregate::{Accumulator, Aggregate, is_aggregate};
pub(crate) use arithmetic::{bit_not, negate, operator};
pub(crate) use comparison::{Comparison, append_key, check_comparable, order};
pub(crate) use conversion::{Conversion, is_plainly_of};
pub(crate) use convert::{OnFailure, convert, parse};
pub(crate) use exact::integer as on_integers;
pub(crate) use for_xml::XmlWriter;
pub(crate) use function::Function;
pub use functions::function_names;
pub(crate) use functions::{at_time_zone, date_function, function};
pub(crate) use like::like;
pub(crate) use literal::{Length, literal, system_type, type_of};
pub(crate) use printf::format_message;
pub(crate) use typing::{ExprType, collation, common_type};

use crate::{Error, Result};

/// What a statement's values depend on besides their arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Context {
    /// The time, in UTC, that the whole statement sees.
    pub now: DateTime,
    /// `SET DATEFIRST`: the first day of the week, from 1 for Monday.
    pub date_first: u8,
    /// `SET DATEFORMAT`.
    pub date_order: DateOrder,
}

impl Context {
    /// The settings of a new session.
    pub(crate) fn at(now: DateTime) -> Self {
        Self { now, date_first: 7, date_order: DateOrder::default() }
    }
}

/// How a date that is written as three numbers is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct DateOrder(types::DateOrder);

impl FromStr for DateOrder {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "mdy" => Ok(Self(types::DateOrder::MonthDayYear)),
            "dmy" => Ok(Self(types::DateOrder::DayMonthYear)),
            "ymd" => Ok(Self(types::DateOrder::YearMonthDay)),
            "ydm" | "myd" | "dym" => Err(Error::unsupported(format_args!("DATEFORMAT {text}"))),
            _ => Err(Error::new(2741, format!("'{text}' is no date order; use mdy, dmy or ymd."))),
        }
    }
}
