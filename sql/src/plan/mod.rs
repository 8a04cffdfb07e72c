//! From a syntax tree to a [`Plan`], which can be run many times.
//!
//! `bind` resolves names and types, checks permissions and builds operators as the query was
//! written. `optimize` then moves conditions to the scans, orders joins, chooses indexes, drops
//! needless sorts and prunes unused columns. [`crate::exec`] runs the result.

mod bind;
mod expr;
mod node;
mod optimize;
mod row_expression;
mod statement;

use std::sync::Arc;

use arrow_schema::SchemaRef;
use rowtide::types::Type;
use rowtide::{Catalog, ObjectId};

pub(crate) use self::bind::MAX_MODULE_DEPTH;
use self::bind::{Binder, Read, Scope};
pub(crate) use self::expr::{Expr, Op, Slot, Slots, Subquery};
pub(crate) use self::node::*;
pub(crate) use self::row_expression::RowExpression;
pub(crate) use self::statement::*;
use crate::Result;
use crate::exec::{Catalogs, Heading, Home, Homes, Host, Lookup, Need, ResultColumn};
use crate::security::Caller;
use crate::syntax::ast;

/// A statement or an expression, ready to run.
pub(crate) struct Plan {
    pub(crate) body: Body,
    pub(crate) program: Program,
    pub(crate) premises: Premises,
    caller: Caller,
    result: Option<Heading>,
    result_type: Option<Type>,
}

/// What every run of a plan needs beside its operators.
#[derive(Default)]
pub(crate) struct Program {
    pub(crate) slots: usize,
    /// How many [`Op::Once`] there are.
    pub(crate) onces: usize,
    /// How many subqueries and spools there are.
    pub(crate) memos: usize,
    pub(crate) routines: Vec<Routine>,
    pub(crate) reads_clock: bool,
}

/// What a plan took for granted.
#[derive(Default)]
pub(crate) struct Premises {
    /// The catalogs that it saw; it holds on to those that it used.
    pub(crate) catalogs: Homes<Option<Arc<Catalog>>>,
    uses_catalog: Homes<bool>,
    table_variables: Vec<(usize, ObjectId)>,
    /// Tables with an identity column that it inserts into, and their `IDENTITY_INSERT`.
    identity_inserts: Vec<(Home, ObjectId, bool)>,
    needs: Homes<Need>,
    locks: bool,
    /// For an expression bound without a session, a function in it that needs one.
    session_function: Option<String>,
}

impl Plan {
    /// Plans a statement.
    pub(crate) fn statement(dml: &ast::Dml, host: &dyn Host, catalogs: Catalogs) -> Result<Self> {
        Self::build(host, catalogs, |binder, scope| binder.statement(dml, scope))
    }

    /// Plans the query of a cursor.
    pub(crate) fn query(query: &ast::Query, host: &dyn Host, catalogs: Catalogs) -> Result<Self> {
        Self::build(host, catalogs, |binder, scope| binder.select_statement(query, scope))
    }

    /// Plans a value, converted to `to` if that is given.
    pub(crate) fn expression(
        expr: &ast::Expr,
        to: Option<Type>,
        host: &dyn Host,
        catalogs: Catalogs,
    ) -> Result<Self> {
        let mut result_type = None;
        let plan = Self::build(host, catalogs, |binder, scope| {
            let value = binder.value(expr, scope)?;
            let ty = *result_type.insert(to.unwrap_or(value.ty.ty));
            Ok((Body::Value(if to.is_some() { value.into_type(ty)? } else { value.expr }), None))
        })?;
        Ok(Self { result_type, ..plan })
    }

    /// Plans the condition of an `IF` or a `WHILE`.
    pub(crate) fn condition(expr: &ast::Expr, host: &dyn Host, catalogs: Catalogs) -> Result<Self> {
        Self::build(host, catalogs, |binder, scope| {
            Ok((Body::Value(binder.condition(expr, scope)?), None))
        })
    }

    /// Checks that a view's or an inline function's query binds, and gives its columns.
    pub(crate) fn check_module(
        module: &ast::Module,
        host: &dyn Host,
        catalogs: Catalogs,
        caller: &Caller,
    ) -> Result<Vec<ResultColumn>> {
        Binder::new(Some(Lookup { host, catalogs })).module_columns(module, Scope::of(caller))
    }

    /// The tables, views and functions that a view or a function reads.
    pub(crate) fn reads(
        module: &ast::Module,
        lookup: Lookup,
        caller: &Caller,
    ) -> Result<Vec<Read>> {
        Binder::new(Some(lookup)).module_reads(module, Scope::of(caller))
    }

    fn build(
        host: &dyn Host,
        catalogs: Catalogs,
        bind: impl FnOnce(&mut Binder, Scope) -> Result<(Body, Option<Vec<ResultColumn>>)>,
    ) -> Result<Self> {
        let mut binder = Binder::new(Some(Lookup { host, catalogs }));
        let (body, columns) = bind(&mut binder, Scope::of(host.caller()))?;
        let (program, mut premises) = binder.finish()?;
        for home in Home::ALL {
            premises.catalogs[home] =
                catalogs[home].filter(|_| premises.uses_catalog[home]).cloned();
        }
        let caller = host.caller().clone();
        let result = columns.map(|columns| Heading::of(&columns));
        Ok(Self { body, program, premises, caller, result, result_type: None })
    }

    /// Whether planning again would give the same plan.
    pub(crate) fn is_current(&self, host: &dyn Host, catalogs: Catalogs) -> bool {
        let Premises { catalogs: seen, uses_catalog, table_variables, identity_inserts, .. } =
            &self.premises;
        let same_catalog = |home: Home| {
            !uses_catalog[home]
                || seen[home].as_ref().map(Arc::as_ptr) == catalogs[home].map(Arc::as_ptr)
        };
        Home::ALL.into_iter().all(same_catalog)
            && (!uses_catalog.store || self.caller == *host.caller())
            && table_variables.iter().all(|&(slot, id)| host.table_variable(slot) == Some(id))
            && identity_inserts.iter().all(|&(home, id, on)| host.identity_insert(home, id) == on)
    }

    /// What a run does with the tables of `home`.
    pub(crate) fn needs(&self, home: Home) -> Need {
        self.premises.needs[home]
    }

    /// Whether a hint asks that what is read stay unchanged until the transaction ends.
    pub(crate) fn locks(&self) -> bool {
        self.premises.locks
    }

    /// The columns of its result set, if it returns one.
    pub(crate) fn columns(&self) -> Option<&[ResultColumn]> {
        self.result.as_ref().map(|result| &*result.columns)
    }

    /// The schema of that result set's batches.
    pub(crate) fn schema(&self) -> Option<&SchemaRef> {
        self.result.as_ref().map(|result| &result.schema)
    }

    /// The type of an expression's value.
    pub(crate) fn result_type(&self) -> Option<Type> {
        self.result_type
    }
}
