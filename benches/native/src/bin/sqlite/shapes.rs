//! The other shapes' steps as prepared statements.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hint::black_box;
use std::path::Path;

use rowtide_workload::Result;
use rowtide_workload::shapes::{Action, Dialect, Interface, Shape, Step, Visit};
use rusqlite::Connection;

use crate::dialect::{Sql, database, ready_log};
use crate::settings::pragmas;
use crate::values::{bind, fields};

pub struct Library {
    connection: Connection,
    shape: Shape,
}

impl Interface for Library {
    fn open(directory: &Path, shape: Shape) -> Result<Self> {
        let connection = Connection::open(database(directory))?;
        connection.execute_batch(&pragmas(shape.budget_mib))?;
        Ok(Self { connection, shape })
    }

    fn stage(directory: &Path, shape: Shape, steps: &[Step]) -> Result {
        ready_log(directory, shape, steps)
    }

    /// Each statement is prepared once in a run.
    fn run(&mut self, steps: &[Step], mut visit: Option<Visit>) -> Result {
        let mut statements = HashMap::new();
        for step in steps {
            let sql = || Sql::statement(self.shape, step, |at| format!("?{}", at + 1));
            if matches!(step.action, Action::Start | Action::Capture | Action::Settle) {
                self.connection.execute_batch(&sql())?;
                continue;
            }
            let statement = match statements.entry((step.table, step.action)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(self.connection.prepare(&sql())?),
            };
            bind(statement, step.values.fields())?;
            let (columns, mut rows) = (statement.column_count(), statement.raw_query());
            while let Some(row) = rows.next()? {
                match &mut visit {
                    Some(visit) => visit(&fields(row)?),
                    None => (0..columns).for_each(|at| _ = black_box(row.get_ref_unwrap(at))),
                }
            }
        }
        Ok(())
    }

    fn close(self) -> Result {
        Ok(self.connection.close().map_err(|(_, error)| error)?)
    }
}
