//! Gives names their meaning and expressions their types, with SQL Server's errors.
//!
//! Views, common table expressions and inline functions are bound afresh wherever they are named,
//! so each use has slots of its own. Slots are handed out in rising order: whatever a query reads
//! from around it lies below its own first slot.

mod call;
mod change;
mod condition;
mod cte;
mod draft;
mod for_xml;
mod from;
mod group;
mod into;
mod merge;
mod module;
mod named;
mod output;
mod query;
mod routine;
mod scope;
mod select;
mod statement;
mod target;
mod value;
mod window;
mod write;

use std::ops::Range;
use std::sync::Arc;

use rowtide::types::Type;
use rowtide::{Catalog, ColumnDef, Table, TableName};

pub(crate) use self::module::MAX_MODULE_DEPTH;
pub(super) use self::scope::{Relation, Scope};
use super::{Expr, Op, Premises, Program, Slot, Slots};
use crate::exec::{Home, Lookup};
use crate::scalar::{Conversion, ExprType};
use crate::security::{Caller, Permission};
use crate::syntax::ast::With;
use crate::{Error, Result};

/// Tables and queries in one statement, once its views and common table expressions are expanded.
const MAX_SOURCES: usize = 1 << 16;
/// Queries inside one another, likewise.
const MAX_QUERY_DEPTH: usize = 160;
/// Operators on top of one another, each of which takes stack while a row passes through.
const MAX_OPERATOR_DEPTH: usize = 768;

/// Binds one statement, with everything that it names.
pub(super) struct Binder<'a> {
    /// Absent for an expression that is bound without a session.
    lookup: Option<Lookup<'a>>,
    program: Program,
    premises: Premises,
    /// Every use of a stored table.
    scans: Vec<StoredUse>,
    /// The slots that the text names; reading a column needs a permission, updating it does not.
    named: Slots,
    /// The views and inline functions that are read, and by whom.
    views: Vec<(Caller, TableName)>,
    routines: Vec<routine::Bound>,
    /// A slot taken at the last volatile call, which tells whether a query holds one.
    last_volatile: Option<Slot>,
    /// Inside a user's scalar function, its [`Routine::turn`](super::Routine::turn).
    turn: Option<Slot>,
    sources: usize,
    query_depth: usize,
    max_recursion: u16,
}

/// One use of a stored table.
#[derive(Clone)]
struct StoredUse {
    home: Home,
    table: Table,
    first: Slot,
    caller: Caller,
    /// Whether the statement writes it.
    is_target: bool,
}

impl StoredUse {
    fn columns_among(&self, slots: &Slots) -> impl Iterator<Item = &str> {
        let columns = self.table.columns().iter().zip(self.first..);
        columns.filter(|(_, slot)| slots.contains(slot)).map(|(column, _)| column.name.as_str())
    }
}

/// An object that a statement reads, and as whom.
pub(crate) struct Read {
    pub(crate) caller: Caller,
    pub(crate) name: TableName,
    /// Those of a table that are named.
    pub(crate) columns: Vec<String>,
}

/// A value with what is known of it.
#[derive(Clone)]
pub(super) struct Typed {
    pub(super) expr: Expr,
    pub(super) ty: ExprType,
    nullable: bool,
}

impl Typed {
    fn new(expr: Expr, ty: ExprType) -> Self {
        Self { expr, ty, nullable: true }
    }

    /// Converts it as a variable or an argument of type `to` would.
    pub(super) fn into_type(self, to: Type) -> Result<Expr> {
        Ok(self.expr.converted(Conversion::implicit(self.ty, to)?))
    }

    /// Converts it to the common type of the branches that it is one of.
    fn into_branch(self, common: ExprType) -> Result<Expr> {
        Ok(self.expr.converted(Conversion::branch(self.ty, common)?))
    }

    /// Converts it to be stored in `column`.
    fn into_column(self, column: &ColumnDef) -> Result<Expr> {
        let conversion = Conversion::assignment(self.ty, column.ty)?;
        let store = || Op::Store(conversion, column.name.as_str().into());
        Ok(if conversion.is_identity() { self.expr } else { self.expr.under(store()) })
    }
}

impl<'a> Binder<'a> {
    pub(super) fn new(lookup: Option<Lookup<'a>>) -> Self {
        let (program, premises, scans, named, views, routines) = Default::default();
        let (last_volatile, turn, sources, query_depth) = (None, None, 0, 0);
        Self {
            lookup,
            program,
            premises,
            scans,
            named,
            views,
            routines,
            last_volatile,
            turn,
            sources,
            query_depth,
            max_recursion: With::DEFAULT_MAX_RECURSION,
        }
    }

    /// Checks that the caller may read each column that was named.
    pub(super) fn finish(mut self) -> Result<(Program, Premises)> {
        for (caller, view) in std::mem::take(&mut self.views) {
            caller.check(self.catalog()?, Permission::Select, &view)?;
        }
        for scan in std::mem::take(&mut self.scans).iter().filter(|scan| scan.home == Home::Store) {
            let read: Vec<&str> = scan.columns_among(&self.named).collect();
            if !scan.is_target || !read.is_empty() {
                scan.caller.check_columns(
                    self.catalog()?,
                    Permission::Select,
                    scan.table.name(),
                    &read,
                )?;
            }
        }
        Ok((self.program, self.premises))
    }

    pub(super) fn slots(&mut self, count: usize) -> Range<Slot> {
        self.program.slots += count;
        self.program.slots - count..self.program.slots
    }

    fn slot(&mut self) -> Slot {
        self.slots(1).start
    }

    fn lookup(&self) -> Result<Lookup<'a>> {
        self.lookup.ok_or_else(needs_session)
    }

    /// The store's catalog, on which the plan from now on depends.
    fn catalog(&mut self) -> Result<&'a Arc<Catalog>> {
        self.premises.uses_catalog.store = true;
        self.lookup()?.catalogs.store.ok_or_else(needs_session)
    }

    /// For system tables and functions, which may look at any catalog when they run.
    fn depend_on_catalogs(&mut self) {
        self.premises.uses_catalog.store = true;
        self.premises.uses_catalog.temporary = true;
    }

    fn count_source(&mut self) -> Result<()> {
        self.sources += 1;
        if self.sources > MAX_SOURCES {
            let text = format!(
                "With its views and common table expressions expanded, the statement reads more \
                 than {MAX_SOURCES} tables and queries. Split it up."
            );
            return Err(Error::new(8623, text));
        }
        Ok(())
    }
}

fn needs_session() -> Error {
    Error::new(1046, "Only the row's own columns and built-in functions can be used here.")
}
