//! Tables and functions that code supplies: the catalog views, CDC, and facts of the session.

use std::ops::Bound;

use arrow_array::RecordBatch;
use rowtide::types::{Type, Value};

use super::{Catalogs, Host, ResultColumn};
use crate::Result;

/// What such code can look at, when a plan is made and when it is run.
#[derive(Clone, Copy)]
pub(crate) struct Lookup<'a> {
    pub(crate) host: &'a dyn Host,
    pub(crate) catalogs: Catalogs<'a>,
}

/// Ascending or descending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Forward,
    Backward,
}

/// A system table or a system table function.
pub(crate) trait VirtualTable: Send + Sync {
    fn columns(&self) -> &[ResultColumn];

    /// For a function, the types in which it gets its arguments.
    fn parameters(&self) -> Option<&[Type]> {
        None
    }

    /// Lists of columns by each of which a forward scan is sorted. All begin with the same column,
    /// the one that a request's bounds apply to.
    fn orders(&self) -> &[Vec<usize>] {
        &[]
    }

    /// Whether it can be scanned backward.
    fn reversible(&self) -> bool {
        false
    }

    /// The column to ask for when only the number of rows matters.
    fn cheapest_column(&self) -> usize {
        self.columns().iter().position(|column| column.ty == Type::Int).unwrap_or(0)
    }

    fn scan(&self, lookup: &Lookup, request: Request<'_>) -> Result<Output>;
}

/// What one scan of a [`VirtualTable`] is to give.
pub(crate) struct Request<'a> {
    pub(crate) arguments: &'a [Value<'static>],
    /// The columns wanted, ascending; at least one.
    pub(crate) projection: &'a [usize],
    /// Bounds on the leading column, in its own type and never NULL. They must be applied exactly.
    pub(crate) lower: Bound<Value<'static>>,
    pub(crate) upper: Bound<Value<'static>>,
    pub(crate) direction: Direction,
}

/// The rows of a [`VirtualTable`].
pub(crate) enum Output {
    /// With all columns.
    Rows(Vec<Vec<Value<'static>>>),
    /// With the projected columns, each in its type's Arrow form. They are pulled only as needed.
    Batches(Box<dyn Iterator<Item = Result<RecordBatch>>>),
}

/// A scalar function that depends on more than its arguments. If no row affects those, one call
/// may serve a whole statement.
pub(crate) trait ContextFunction: Send + Sync {
    /// The types in which it gets its arguments.
    fn parameters(&self) -> &[Type];
    fn result_type(&self) -> Type;
    fn call(&self, lookup: &Lookup, arguments: &[Value<'_>]) -> Result<Value<'static>>;
}
