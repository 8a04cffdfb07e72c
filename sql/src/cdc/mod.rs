//! SQL Server's Change Data Capture surface, as a translation of [`rowtide::cdc`] and
//! [`rowtide::Changes`].
//!
//! What is captured, kept and refused is decided there. Here are only the things that T-SQL adds:
//! names, parameters, result sets and who may call.

mod access;
mod changes;
mod commits;
mod consumers;
mod metadata;
mod monitor;
mod object;
mod procedures;
mod scalars;
mod size_limit;

use std::ops::Bound;

use rowtide::Lsn;
use rowtide::types::{Type, Value};

pub(crate) use access::LastInstance;
pub(crate) use commits::bind_view;
pub(crate) use monitor::VIEWS;
pub(crate) use object::Object;
pub(crate) use procedures::PROCEDURES;
pub(crate) use scalars::FUNCTIONS;
pub(crate) use size_limit::SizeLimit;

use crate::exec::Request;

pub(crate) const LSN: Type = Type::Binary(10);
const MASK: Type = Type::VarBinary(128);
const SCHEMA: &str = "cdc";

fn lsn_value(lsn: Lsn) -> Value<'static> {
    lsn.to_bytes().to_vec().into()
}

/// The LSN that a `binary(10)` stands for. A value too high to be one lies past every commit, as
/// [`Lsn::MAX`] does.
fn lsn_of(value: &Value<'_>) -> Option<Lsn> {
    Some(Lsn::from_bytes(value.as_bytes()?.try_into().ok()?).unwrap_or(Lsn::MAX))
}

/// The first and last commit that a scan's bounds let through; the first is the higher if none is.
fn sought(request: &Request<'_>) -> (Lsn, Lsn) {
    let end = |bound: &Bound<Value<'_>>, open, step: fn(Lsn) -> Lsn| match bound {
        Bound::Unbounded => Some(open),
        Bound::Included(value) => lsn_of(value),
        Bound::Excluded(value) => lsn_of(value).map(step),
    };
    let first = end(&request.lower, Lsn::ZERO, Lsn::next);
    first.zip(end(&request.upper, Lsn::MAX, Lsn::previous)).unwrap_or((Lsn::MAX, Lsn::ZERO))
}
