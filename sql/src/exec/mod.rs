//! Runs plans.
//!
//! Operators push rows: each writes its columns into the slots of a [`Frame`] and calls its
//! consumer. Results therefore stream, and a consumer that has enough ends the scans below it.
//! An operator that must hold rows keeps them in [`rowtide::held`], within the memory budget.

mod cells;
mod change;
mod columnar;
mod eval;
mod external;
mod frame;
mod group;
mod heading;
mod held_row;
mod host;
mod join;
mod operators;
mod ranges;
mod result;
mod routine;
mod rules;
mod run;
mod scan;
mod sort;
mod subquery;
mod window;
mod write;

use rowtide::types::{Type, Value};

pub(crate) use self::external::{
    ContextFunction, Direction, Lookup, Output, Request, VirtualTable,
};
use self::frame::Frame;
pub(crate) use self::frame::bytes_of;
pub(crate) use self::heading::Heading;
pub use self::heading::ResultColumn;
pub(crate) use self::host::{Access, Catalogs, Home, Homes, Host, Need, Storage};
pub(crate) use self::result::{FEW_COLUMNS, HeldRows, Holder, Sink, for_each_row, value_of};
pub(crate) use self::rules::{SqlRules, check_failed};
pub use self::run::Work;
use self::run::{Reader, Run, Setting};
use crate::plan::{Body, Expr, Plan, Program, Slot};
use crate::scalar::Context;
use crate::{Error, Result};

/// What a statement did.
#[derive(Debug, Default)]
pub(crate) struct Outcome {
    /// Rows returned, assigned from or changed.
    pub(crate) rows: u64,
    /// The identity value of the last row inserted.
    pub(crate) identity: Option<i64>,
    /// Variables, by slot, and their new values.
    pub(crate) assigned: Vec<(usize, Value<'static>)>,
    pub(crate) work: Work,
    /// The rows of a write's `OUTPUT`. It may run again, so they wait until it has committed.
    output: Option<Box<HeldRows>>,
}

impl Outcome {
    pub(crate) fn send_output(&self, sink: &mut dyn Sink) -> Result<()> {
        self.output
            .iter()
            .flat_map(|rows| rows.iter())
            .try_for_each(|row| sink.values(&Vec::from_iter(row)))
    }
}

impl Plan {
    /// Runs a statement. If it fails, it has changed no table. Only a query sends rows to `sink`.
    pub(crate) fn run(
        &self,
        host: &dyn Host,
        storage: Storage,
        sink: &mut dyn Sink,
    ) -> Result<Outcome> {
        let setting = self.setting(host);
        if let Body::Write(write) = &self.body {
            return write::run(write, &setting, storage, None);
        }
        let (run, frame) =
            (Run::new(&setting, readers(&storage)), || Frame::new(0..self.program.slots));
        run.found.replace(host.row_buffer().take());
        let mut outcome = Outcome::default();
        match &self.body {
            Body::Cells(scan) => outcome.rows = run.send_cells(scan, sink)?,
            Body::Select(select) => {
                outcome.rows = match self.schema().filter(|_| columnar::suits(&select.input)) {
                    Some(schema) => run.send_batches(select, schema, &mut frame(), sink)?,
                    None => run.send_rows(select, &mut frame(), sink)?,
                }
            }
            Body::Assign(assign) => {
                let mut frame = frame();
                outcome.rows = run.assign(assign, host.row_limit(), &mut frame)?;
                outcome.assigned = frame.take_variables(&assign.shadows);
            }
            Body::Value(_) | Body::Write(_) => {}
        }
        outcome.work = run.work();
        host.row_buffer().set(run.into_buffer());
        Ok(outcome)
    }

    /// Runs `INSERT .. EXEC` on the rows that the procedure gave, whose columns are of `types`.
    pub(crate) fn run_with_rows(
        &self,
        host: &dyn Host,
        storage: Storage,
        rows: &HeldRows,
        types: &[Type],
        sink: &mut dyn Sink,
    ) -> Result<Outcome> {
        let (Body::Write(write), setting) = (&self.body, self.setting(host)) else {
            return self.run(host, storage, sink);
        };
        let rows = write::convert_rows(write, rows, types, &setting)?;
        write::run(write, &setting, storage, Some(&rows))
    }

    /// The value of an expression.
    pub(crate) fn evaluate(&self, host: &dyn Host, storage: Storage) -> Result<Value<'static>> {
        let Body::Value(expr) = &self.body else {
            return Err(Error::new(4145, "A statement has no value."));
        };
        let (setting, frame) = (self.setting(host), Frame::new(0..0));
        Ok(Run::new(&setting, readers(&storage)).eval(expr, &frame)?.into_owned())
    }

    /// Whether a condition is true.
    pub(crate) fn test(&self, host: &dyn Host, storage: Storage) -> Result<bool> {
        Ok(self.evaluate(host, storage)? == Value::Bit(true))
    }

    fn setting<'a>(&'a self, host: &'a dyn Host) -> Setting<'a> {
        let mut context = host.context();
        if self.program.reads_clock {
            context.now = host.now();
        }
        let catalogs = self.premises.catalogs.as_ref().map(Option::as_ref);
        Setting { program: &self.program, lookup: Some(Lookup { host, catalogs }), context }
    }
}

fn readers<'a>(storage: &'a Storage) -> Homes<Reader<'a>> {
    storage.as_ref().map(Reader::of)
}

/// Evaluates an expression that needs no session, with these values in its slots.
pub(crate) fn evaluate_alone<'v>(
    expr: &Expr,
    program: &Program,
    values: impl Iterator<Item = (Slot, &'v Value<'v>)>,
    context: Context,
) -> Result<Value<'static>> {
    let (setting, mut frame) =
        (Setting { program, lookup: None, context }, Frame::new(0..program.slots));
    values.for_each(|(slot, value)| frame.copy(slot, value));
    Ok(Run::new(&setting, Homes::default()).eval(expr, &frame)?.into_owned())
}
