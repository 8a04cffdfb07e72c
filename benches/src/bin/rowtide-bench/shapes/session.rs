//! Steps as prepared statements in a T-SQL session.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io;
use std::path::Path;

use rowtide::Store;
use rowtide_benches::{field, plain_value, settle, time};
use rowtide_sql::{Event, Prepared, Session, Sink};
use rowtide_workload::shapes::{Action, Dialect, Interface, Shape, Step, Visit, list};
use rowtide_workload::{Field, Result};

use super::api::Api;
use super::dialect::{TSql, type_of};
use super::show;

/// Takes a result's rows in whichever form they come.
struct Shown<'a>(Option<Visit<'a>>);

impl Sink for Shown<'_> {
    fn send(&mut self, event: Event<'_>) -> io::Result<()> {
        match (std::hint::black_box(event), &mut self.0) {
            (Event::Rows(batch), visit) => {
                show(batch, visit).map_err(|error| io::Error::other(error.to_string()))?
            }
            (Event::Row(row), Some(visit)) => visit(&Vec::from_iter(row.iter().map(field))),
            _ => {}
        }
        Ok(())
    }

    fn takes_values(&self) -> bool {
        true
    }
}

pub(super) struct InSession {
    store: Store,
    shape: Shape,
    session: Session,
}

impl InSession {
    fn prepare(&self, step: &Step) -> Result<Prepared> {
        let ty = |at| match step.action {
            Action::FindTime => "datetime",
            Action::Newest => "bigint",
            Action::Update(column) if at == self.shape.key_columns() => type_of(self.shape, column),
            _ => type_of(self.shape, at),
        };
        let parameters = list(step.values.fields().len(), ", ", |at| format!("@v{at} {}", ty(at)));
        let sql = TSql::statement(self.shape, step, |at| format!("@v{at}"));
        Ok(self.session.prepare(&sql, &parameters)?)
    }
}

impl Interface for InSession {
    fn open(directory: &Path, shape: Shape) -> Result<Self> {
        let store = super::open(directory, shape)?;
        Ok(Self { session: Session::new(&store), store, shape })
    }

    /// Each statement is prepared once in a run.
    fn run(&mut self, steps: &[Step], visit: Option<Visit>) -> Result {
        let (mut statements, mut values) = (HashMap::new(), Vec::new());
        let mut sink = Shown(visit);
        for step in steps {
            if step.action == Action::Settle {
                settle(&self.store)?;
                continue;
            }
            let statement = match statements.entry((step.table, step.action)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(self.prepare(step)?),
            };
            values.clear();
            values.extend(step.values.fields().map(|field| match (step.action, field) {
                (Action::FindTime, Field::Int(microseconds)) => time(microseconds),
                _ => plain_value(field),
            }));
            self.session.run_prepared(statement, &values, &mut sink)?;
        }
        Ok(())
    }

    fn backfill(&mut self, changes: Vec<Step>) -> Result {
        Api::new(self.store.clone(), self.shape).backfill(changes)
    }

    fn close(self) -> Result {
        Ok(self.store.close()?)
    }
}
