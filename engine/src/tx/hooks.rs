//! Where the layers above take part in writes, without the engine knowing them.

use super::Transaction;
use crate::catalog::{Alter, Table};
use crate::error::Result;
use crate::types::Value;

/// A change to an existing table, as a [`DdlGuard`] sees it.
#[derive(Clone, Copy, Debug)]
pub enum Ddl<'a> {
    /// Its definition is about to change.
    Alter(&'a Alter),
    /// It is about to be dropped.
    Drop,
    /// It is about to be emptied, with no row operation logged.
    Truncate,
}

/// Has a say in every change to an existing table, whichever interface asks for it.
pub trait DdlGuard: Send + Sync {
    /// Refuses the change, or notes it in `tx`; such notes are undone if the change then fails.
    /// `text` is the statement, if the caller gave one.
    fn review(
        &self,
        tx: &mut Transaction,
        table: &Table,
        ddl: Ddl<'_>,
        text: Option<&str>,
    ) -> Result<()>;
}

/// Evaluates the rules that are written in T-SQL. Without one, a write that needs them is refused.
pub trait RowRules: Send + Sync {
    /// The value of the default of the column at this position.
    fn default(&self, table: &Table, column: usize) -> Result<Value<'static>>;

    /// Sets the row's computed columns, and then tests its enforced CHECKs.
    fn complete(&self, table: &Table, row: &mut [Value<'_>]) -> Result<()>;
}
