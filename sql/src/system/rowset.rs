//! Declaring rows: each column's name, type and value stand together, once.

use std::sync::Arc;

use rowtide::types::{Collation, Truncation, Type, Value, cast};

use super::{Inquiry, SYS, Viewer};
use crate::ddl::DBO;
use crate::ddl::records::same_name;
use crate::exec::{Lookup, Output, Request, ResultColumn, VirtualTable};
use crate::session::Call;
use crate::{Result, scalar};

/// The names that a [`rowset!`] may use for types.
pub(crate) mod column_types {
    pub(crate) use rowtide::types::Type::*;

    pub(crate) use crate::cdc::LSN;
    pub(crate) use crate::system::SYSNAME;
}

/// Declares a [`RowSet`]: nested loops over what the inquiry finds, and then the columns of one row.
/// A value is computed only if its column is wanted.
///
/// ```text
/// rowset!(|q| table in q.objects()?, column in table.columns(q)? =>
///     object_id: Int = table.id, name: SYSNAME = &column.name)
/// ```
///
/// With names and types alone, it never has a row.
macro_rules! rowset {
    (|$q:ident| $($item:pat in $source:expr),+ =>
        $($name:ident: $ty:ident $(($size:literal))? = $value:expr),+ $(,)?
    ) => {
        $crate::system::RowSet {
            columns: &[$((stringify!($name), $crate::system::column_types::$ty $(($size))?)),+],
            produce: |$q, row| {
                $crate::system::nested!($($item in $source),+ => {
                    $(if row.wants_next() { row.push(rowtide::types::Value::from($value))?; })+
                });
                Ok(())
            },
        }
    };
    ($($name:ident: $ty:ident $(($size:literal))?),+ $(,)?) => {
        $crate::system::RowSet {
            columns: &[$((stringify!($name), $crate::system::column_types::$ty $(($size))?)),+],
            produce: |_, _| Ok(()),
        }
    };
}

macro_rules! nested {
    (=> $body:block) => { $body };
    ($item:pat in $source:expr $(, $inner:pat in $inner_source:expr)* => $body:block) => {
        for $item in IntoIterator::into_iter($source) {
            $crate::system::nested!($($inner in $inner_source),* => $body)
        }
    };
}

pub(crate) use {nested, rowset};

/// Columns, and the way to their rows.
#[derive(Clone, Copy)]
pub(crate) struct RowSet {
    pub columns: &'static [(&'static str, Type)],
    pub produce: fn(&Inquiry<'_>, &mut Row) -> Result<()>,
}

/// Takes the values of a [`RowSet`], row after row.
pub(crate) struct Row {
    /// The type of each column that is wanted.
    wanted: Vec<Option<Type>>,
    values: Vec<Value<'static>>,
}

impl Row {
    /// Whether the next column is wanted. One that is not becomes NULL.
    pub(crate) fn wants_next(&mut self) -> bool {
        let is_wanted = self.next_type().is_some();
        self.values.extend((!is_wanted).then_some(Value::Null));
        is_wanted
    }

    pub(crate) fn push(&mut self, value: Value<'_>) -> Result<()> {
        let ty = self.next_type();
        self.values.push(ty.map_or(Ok(Value::Null), |ty| fit(value, ty))?);
        Ok(())
    }

    fn next_type(&self) -> Option<Type> {
        self.wanted[self.values.len() % self.wanted.len()]
    }
}

/// Gives a value the form of its declared type: padded, rounded or cut.
pub(super) fn fit(value: Value<'_>, ty: Type) -> Result<Value<'static>> {
    if scalar::is_plainly_of(&value, ty) {
        return Ok(value.into_owned());
    }
    let natural = value.natural_type().unwrap_or(ty);
    Ok(cast(value, natural, ty, Truncation::Cut)?.into_owned())
}

/// A column of the system's, which allows NULL and compares as names do.
pub(crate) fn result_column(name: &str, ty: Type) -> ResultColumn {
    let collation = Collation::CaseInsensitive;
    ResultColumn { name: name.to_owned(), ty, nullable: true, collation }
}

impl RowSet {
    pub(crate) fn result_columns(&self) -> Vec<ResultColumn> {
        self.columns.iter().map(|&(name, ty)| result_column(name, ty)).collect()
    }

    fn rows(
        &self,
        inquiry: &Inquiry<'_>,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Result<Vec<Vec<Value<'static>>>> {
        let columns = self.columns.iter().enumerate();
        let wanted = columns.map(|(place, &(_, ty))| is_wanted(place).then_some(ty)).collect();
        let mut row = Row { wanted, values: Vec::new() };
        (self.produce)(inquiry, &mut row)?;
        let (count, mut values) = (row.values.len() / self.columns.len(), row.values.into_iter());
        Ok((0..count).map(|_| values.by_ref().take(self.columns.len()).collect()).collect())
    }

    pub(crate) fn count(&self, inquiry: &Inquiry<'_>) -> Result<usize> {
        Ok(self.rows(inquiry, |_| false)?.len())
    }

    /// Makes it a table that a plan can scan.
    pub(crate) fn bind(self, viewer: Viewer) -> Arc<dyn VirtualTable> {
        Arc::new(BoundRows { columns: self.result_columns(), set: self, viewer })
    }

    /// Sends it as a procedure's result, sorted by the columns of these names.
    pub(crate) fn send(&self, call: &mut Call<'_, '_>, order: &[&str]) -> Result<()> {
        let mut rows = Inquiry::of_call(call, |inquiry| self.rows(inquiry, |_| true))?;
        let place = |name| self.columns.iter().position(|(known, _)| known == name);
        for key in order.iter().rev().filter_map(place) {
            rows.sort_by(|a, b| scalar::order(&a[key], &b[key], Collation::CaseInsensitive));
        }
        call.result(&self.result_columns(), &rows)
    }
}

struct BoundRows {
    set: RowSet,
    columns: Vec<ResultColumn>,
    viewer: Viewer,
}

impl VirtualTable for BoundRows {
    fn columns(&self) -> &[ResultColumn] {
        &self.columns
    }

    fn scan(&self, lookup: &Lookup<'_>, request: Request<'_>) -> Result<Output> {
        let inquiry = self.viewer.inquire(lookup, &[])?;
        self.set.rows(&inquiry, |place| request.projection.contains(&place)).map(Output::Rows)
    }
}

/// A view that every database has.
pub(crate) struct View {
    pub schema: &'static str,
    pub name: &'static str,
    pub rows: RowSet,
}

impl View {
    pub(crate) const fn sys(name: &'static str, rows: RowSet) -> Self {
        Self { schema: SYS, name, rows }
    }

    /// The views from before 2005, such as `sysobjects`, are in `dbo` too.
    pub(super) fn is_called(&self, schema: &str, name: &str) -> bool {
        let is_in_dbo = || self.name.starts_with(SYS) && same_name(schema, DBO);
        self.name.eq_ignore_ascii_case(name) && (same_name(self.schema, schema) || is_in_dbo())
    }
}
