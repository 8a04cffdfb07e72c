//! Statements that read and change rows, and the result sets that they send.

use rowtide::Reservation;
use rowtide::types::Type;

use super::plans::borrowed;
use super::{Flow, Run};
use crate::exec::{
    self, Catalogs, Heading, HeldRows, Holder, Host, Outcome, ResultColumn, Storage,
};
use crate::plan::Plan;
use crate::scalar::{self, ExprType};
use crate::session::arguments::convert;
use crate::session::output::Diversion;
use crate::session::program::PlanSlot;
use crate::session::results::Row;
use crate::session::{Command, Done, Event, State};
use crate::syntax::ast::{Dml, Execute, Insert, InsertSource};
use crate::{Error, Result};

impl Run<'_> {
    /// Runs a statement and counts its rows.
    pub(super) fn dml(&mut self, slot: Option<&PlanSlot>, dml: &Dml) -> Flow<u64> {
        let command = match dml {
            Dml::Select(_) => Command::Select,
            Dml::SelectInto(..) | Dml::Insert(_) => Command::Insert,
            Dml::Update(_) => Command::Update,
            Dml::Delete(_) => Command::Delete,
            Dml::Merge(_) => Command::Merge,
        };
        if self.state.settings.format_only {
            return Ok(self.describe(dml).map(|()| 0)?);
        }
        let fed = match dml {
            Dml::Insert(Insert { source: InsertSource::Execute(execute), .. }) => {
                match self.rows_of(execute)? {
                    None => return Ok(0),
                    fed => fed,
                }
            }
            Dml::SelectInto(_, table) if table.is_temporary() => {
                self.make_way_for(&table.name).map(|()| None)?
            }
            _ => None,
        };
        let run = |plan: &Plan, state: &State, storage: Storage<'_>, sink: &mut dyn exec::Sink| {
            match &fed {
                Some((rows, types)) => plan.run_with_rows(state, storage, rows, types, sink),
                None => plan.run(state, storage, sink),
            }
        };
        let bind = |state: &State, catalogs: Catalogs<'_>| Plan::statement(dml, state, catalogs);
        let (mut outcome, plan) = self.with_plan(slot, bind, |plan, state, storage, output| {
            match plan.columns().zip(plan.schema()) {
                Some((columns, schema)) if command == Command::Select => {
                    let stream = |sink: &mut dyn exec::Sink| run(plan, state, storage, sink);
                    output.result_set(columns, schema, state.settings.text_size, stream)
                }
                _ => run(plan, state, storage, &mut Holder::new(Reservation::default())),
            }
        })?;
        let rows = self.absorb(dml, &mut outcome);
        let has_result = plan.schema().is_some();
        if let Some((columns, schema)) = plan.columns().zip(plan.schema())
            && command != Command::Select
        {
            let send = |sink: &mut dyn exec::Sink| outcome.send_output(sink);
            self.output.result_set(columns, schema, self.state.settings.text_size, send)?;
        }
        if command != Command::Select {
            self.rows_changed += rows;
        }
        if command != Command::Select || has_result {
            self.done(command, rows);
        }
        Ok(rows)
    }

    /// Keeps what a statement leaves to the session, and gives its count of rows.
    fn absorb(&mut self, dml: &Dml, outcome: &mut Outcome) -> u64 {
        self.state.status.work += outcome.work;
        for (slot, value) in outcome.assigned.drain(..) {
            self.state.set_variable(slot, value);
        }
        let inserted = matches!(dml, Dml::Insert(_) | Dml::SelectInto(..)) && outcome.rows > 0;
        if inserted || outcome.identity.is_some() {
            (self.state.status.identity, self.state.frame.scope_identity) =
                (outcome.identity, outcome.identity);
        }
        if let Dml::SelectInto(_, table) = dml
            && table.is_temporary()
        {
            self.adopt(&table.name);
        }
        outcome.rows
    }

    /// Under `FMTONLY` a statement sends its columns and does nothing.
    fn describe(&mut self, dml: &Dml) -> Result<()> {
        let catalogs = self.transactions.catalogs(self.state);
        let plan = Plan::statement(dml, self.state, borrowed(&catalogs))?;
        plan.columns().map_or(Ok(()), |columns| self.send_rows(columns, &[]))
    }

    /// Sends a whole result set.
    pub(super) fn send_rows(&mut self, columns: &[ResultColumn], rows: &[Row]) -> Result<()> {
        self.output.result_set(
            columns,
            &Heading::of(columns).schema,
            self.state.settings.text_size,
            |sink| rows.iter().try_for_each(|row| sink.values(row)),
        )?;
        self.done(Command::Select, rows.len() as u64);
        Ok(())
    }

    fn done(&mut self, command: Command, rows: u64) {
        if self.output.diverted.is_none() {
            let (report, nested) = (!self.state.settings.no_count, self.state.frame.level > 0);
            self.output.send(Event::Done(Done { command, rows, report, nested }));
        }
    }

    /// The rows of all the result sets of the `EXEC` in an `INSERT`, in types that hold them all.
    fn rows_of(&mut self, execute: &Execute) -> Flow<Option<(HeldRows, Vec<Type>)>> {
        if self.output.diverted.is_some() {
            return Err(Error::new(8164, "An INSERT .. EXEC cannot run inside another.").into());
        }
        let memory = self.state.store.engine().reserve_memory();
        self.output.diverted = Some(Diversion { memory: memory.another(), sets: Vec::new() });
        let executed = self.execute(execute);
        let sets = self.output.diverted.take().map(|diversion| diversion.sets).unwrap_or_default();
        executed?;
        let Some(width) = sets.first().map(|first| first.types.len()) else { return Ok(None) };
        if sets.iter().any(|set| set.types.len() != width) {
            return Err(Error::new(
                213,
                "The result sets of an INSERT .. EXEC differ in their number of columns.",
            )
            .into());
        }
        let common = |column: usize| {
            let types: Vec<_> = sets.iter().map(|set| ExprType::of(set.types[column])).collect();
            scalar::common_type(&types).map(|common| common.ty)
        };
        let types = (0..width).map(common).collect::<Result<Vec<_>>>()?;
        let (mut rows, context) = (Holder::new(memory), self.state.context());
        for set in sets {
            for row in set.rows.iter() {
                let values = row.zip(set.types.iter().zip(&types));
                rows.push(
                    values.map(|(value, (&from, &to))| {
                        convert(value.into_owned(), from, to, &context)
                    }),
                )?;
            }
        }
        Ok(Some((rows.finish()?, types)))
    }
}
