//! `DECLARE`, `OPEN`, `FETCH`, `CLOSE` and `DEALLOCATE` of cursors.

use std::collections::HashMap;
use std::sync::Arc;

use rowtide::types::{Value, fold_name};

use super::Run;
use crate::exec::{Catalogs, Holder, Host};
use crate::plan::Plan;
use crate::session::State;
use crate::session::arguments::convert;
use crate::session::frame::{Cursor, OpenCursor};
use crate::syntax::ast::{CursorName, CursorScope, CursorVerb, Query, Variable};
use crate::{Error, Result};

fn written(name: &CursorName) -> &str {
    match name {
        CursorName::Name(name)
        | CursorName::Global(name)
        | CursorName::Variable(Variable { name, .. }) => name,
    }
}

impl Run<'_> {
    /// Runs a statement on a cursor and counts the rows that it fetched.
    pub(super) fn cursor(&mut self, name: &CursorName, verb: &CursorVerb) -> Result<u64> {
        match verb {
            CursorVerb::Declare(scope, query) => self.declare_cursor(name, *scope, query)?,
            CursorVerb::Open => self.open_cursor(name)?,
            CursorVerb::Fetch(into) => return self.fetch(name, into),
            CursorVerb::Close => {
                drop(self.find_cursor(name)?.open.take().ok_or_else(|| not_open(name))?)
            }
            CursorVerb::Deallocate => {
                let key = fold_name(written(name));
                self.cursors_holding(name, &key).remove(&key).ok_or_else(|| not_found(name))?;
            }
        }
        Ok(0)
    }

    /// A local cursor hides a global one of its name.
    fn cursors_holding(&mut self, name: &CursorName, key: &str) -> &mut HashMap<String, Cursor> {
        if !matches!(name, CursorName::Global(_)) && self.state.frame.cursors.contains_key(key) {
            &mut self.state.frame.cursors
        } else {
            &mut self.state.cursors
        }
    }

    fn find_cursor(&mut self, name: &CursorName) -> Result<&mut Cursor> {
        let key = fold_name(written(name));
        self.cursors_holding(name, &key).get_mut(&key).ok_or_else(|| not_found(name))
    }

    fn declare_cursor(
        &mut self,
        name: &CursorName,
        scope: CursorScope,
        query: &Query,
    ) -> Result<()> {
        let cursor = Cursor {
            query: Arc::new(query.clone()),
            variables: self.state.frame.slots.clone(),
            open: None,
        };
        let (key, is_variable) =
            (fold_name(written(name)), matches!(name, CursorName::Variable(_)));
        let is_local = is_variable || scope == CursorScope::Local;
        let cursors =
            if is_local { &mut self.state.frame.cursors } else { &mut self.state.cursors };
        if !is_variable && cursors.contains_key(&key) {
            return Err(Error::new(
                16915,
                format!("The cursor {} exists already; DEALLOCATE it first.", written(name)),
            ));
        }
        cursors.insert(key, cursor);
        Ok(())
    }

    fn open_cursor(&mut self, name: &CursorName) -> Result<()> {
        let cursor = self.find_cursor(name)?;
        if cursor.open.is_some() {
            return Err(Error::new(
                16905,
                format!("The cursor {} is open already.", written(name)),
            ));
        }
        let (query, variables) = (cursor.query.clone(), cursor.variables.clone());
        let current = std::mem::replace(&mut self.state.frame.slots, variables);
        let bind = |state: &State, catalogs: Catalogs<'_>| Plan::query(&query, state, catalogs);
        let read = self.with_plan(None, bind, |plan, state, storage, _| {
            let mut rows = Holder::new(state.store.engine().reserve_memory());
            plan.run(state, storage, &mut rows)?;
            rows.finish()
        });
        self.state.frame.slots = current;
        let (rows, plan) = read?;
        self.state.status.cursor_rows = rows.len();
        let columns = plan.columns().unwrap_or_default().to_vec();
        self.find_cursor(name)?.open = Some(OpenCursor { columns, rows, fetched: 0 });
        Ok(())
    }

    fn fetch(&mut self, name: &CursorName, into: &[Variable]) -> Result<u64> {
        self.state.status.fetch_status = -1;
        let open = self.find_cursor(name)?.open.as_mut().ok_or_else(|| not_open(name))?;
        if !into.is_empty() && into.len() != open.columns.len() {
            let text = format!(
                "FETCH names {} variable(s) for {} column(s).",
                into.len(),
                open.columns.len()
            );
            return Err(Error::new(16924, text));
        }
        let row = open.rows.get(open.fetched).map(|row| Vec::from_iter(row.map(Value::into_owned)));
        open.fetched += 1;
        let columns = open.columns.clone();
        let fetched = row.is_some();
        if into.is_empty() {
            self.send_rows(&columns, row.as_slice())?;
        }
        for ((variable, column), value) in into.iter().zip(&columns).zip(row.into_iter().flatten())
        {
            let value = convert(
                value,
                column.ty,
                self.state.variable_type(variable.slot)?,
                &self.state.context(),
            )?;
            self.state.set_variable(variable.slot, value);
        }
        self.state.status.fetch_status = if fetched { 0 } else { -1 };
        Ok(fetched.into())
    }
}

fn not_found(name: &CursorName) -> Error {
    match name {
        CursorName::Name(name) | CursorName::Global(name) => {
            Error::new(16916, format!("There is no cursor {name}."))
        }
        CursorName::Variable(variable) => {
            Error::new(16950, format!("{} has no cursor; SET one first.", variable.name))
        }
    }
}

fn not_open(name: &CursorName) -> Error {
    Error::new(16917, format!("The cursor {} is not open.", written(name)))
}
