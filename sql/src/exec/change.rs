//! Writes one decided row: the table's rules, the engine's call, and the row of `OUTPUT`.

use std::cell::RefCell;

use rowtide::types::Value;
use rowtide::{Found, Input, OnClash, Statement, Table};

use super::frame::{Frame, bytes_of};
use super::run::Run;
use super::{Holder, Outcome, check_failed, value_of};
use crate::Result;
use crate::cdc::SizeLimit;
use crate::plan::{Change, Expr, Origin, Output, Verb, Write};

/// What has come of a statement so far.
#[derive(Default)]
pub(super) struct Written {
    pub(super) outcome: Outcome,
    pub(super) to_client: Option<Holder>,
    pub(super) to_table: Option<Holder>,
}

pub(super) struct Writer<'a, 's, 't> {
    pub(super) write: &'a Write,
    pub(super) table: &'a Table,
    /// The run reads through it too, between writes.
    pub(super) statement: &'a RefCell<&'s mut Statement<'t>>,
    pub(super) size_limit: Option<SizeLimit>,
    pub(super) written: &'a mut Written,
}

impl Writer<'_, '_, '_> {
    #[inline]
    pub(super) fn store(&mut self, run: &Run, change: &Change, frame: &mut Frame) -> Result<()> {
        self.apply_rules(run, change, frame)?;
        if !self.change_row(run, change, frame)? {
            return Ok(());
        }
        self.written.outcome.rows += 1;
        if let (Verb::Insert, Some(position)) = (change.verb, self.table.identity_position()) {
            let identity = self.statement.borrow().written().value(position)?.to_decimal();
            self.written.outcome.identity =
                identity.and_then(|identity| identity.whole().try_into().ok());
        }
        match &self.write.output {
            Some(output) => self.output(run, output, change.verb, frame),
            None => Ok(()),
        }
    }

    #[inline]
    fn apply_rules(&self, run: &Run, change: &Change, frame: &mut Frame) -> Result<()> {
        let (new, rules) = (self.write.new.start, &change.rules);
        if let Some(position) = rules.identity {
            frame.set_int(new + position, self.statement.borrow_mut().next_identity()?);
        }
        for (position, value) in &rules.computed {
            run.compute(new + position, value, frame)?;
        }
        for (name, check) in &rules.checks {
            if run.truth(check, frame)? == Some(false) {
                return Err(check_failed(self.write.verb, name, self.table));
            }
        }
        Ok(())
    }

    /// Returns whether there was a row to change.
    #[inline]
    fn change_row(&self, run: &Run, change: &Change, frame: &Frame) -> Result<bool> {
        let write = self.write;
        let bytes = |slot| frame.get(slot).as_bytes();
        let source = frame.copied(&write.copied)?;
        let input = |origin| run.input(origin, source.as_ref(), frame);
        if let Some(limit) = &self.size_limit {
            let may_exceed = source.is_some_and(|row| !limit.admits(row.bytes().len()));
            for (&position, origin) in change.columns.iter().zip(&change.origins) {
                if may_exceed || matches!(origin, Origin::Value(_)) {
                    self.check_size(limit, position, input(origin))?;
                }
            }
        }
        let row = || Found {
            locator: write.locator.and_then(bytes).unwrap_or_default(),
            current: write.current.and_then(bytes),
        };
        let mut engine = self.statement.borrow_mut();
        Ok(match change.verb {
            Verb::Insert => {
                let on_clash = if write.locator.is_some() { OnClash::Wait } else { OnClash::Fail };
                engine
                    .insert_from(|column| input(&change.origins[column]), on_clash)
                    .map(|()| true)?
            }
            Verb::Update => {
                engine.update_from(row(), &change.columns, |place| input(&change.origins[place]))?
            }
            Verb::Delete => engine.delete_found(row())?,
        })
    }

    #[inline]
    fn check_size(&self, limit: &SizeLimit, position: usize, input: Input<'_>) -> Result<()> {
        match input {
            Input::Value(value) if limit.admits(bytes_of(value)) => Ok(()),
            _ if self.table.columns()[position].computed.is_some() => Ok(()),
            _ => limit.check(self.table, position, &value_of(input)?),
        }
    }

    fn output(&mut self, run: &Run, output: &Output, verb: Verb, frame: &mut Frame) -> Result<()> {
        for &position in &output.inserted {
            let place = frame.place(output.first_inserted + position);
            match verb {
                Verb::Delete => *place = Value::Null,
                _ => self.statement.borrow().written().load(position, place)?,
            }
        }
        frame.set(output.action, verb.name().into());
        let hold = |items: &[Expr], rows: &mut Option<Holder>| {
            let rows = rows.get_or_insert_with(|| Holder::new(run.memory()));
            rows.push(items.iter().map(|item| run.eval(item, frame)))
        };
        let Written { to_client, to_table, .. } = &mut *self.written;
        output.to_client.iter().try_for_each(|items| hold(items, to_client))?;
        output.to_table.iter().try_for_each(|(items, _)| hold(items, to_table))
    }
}
