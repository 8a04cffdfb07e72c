//! Runs a statement that writes, as one statement of the engine.
//!
//! A row is first decided (which change, with which values) and then written. Either each is written
//! as soon as it is decided or, where reading could meet the statement's own writes, all are decided
//! first.

use std::cell::RefCell;
use std::mem::take;

use rowtide::types::{Type, Value};
use rowtide::{Rules, Split, Statement, StatementOptions, Table, Transaction};

use super::buffer::{Buffer, KeySet};
use super::frame::{Frame, recycle};
use super::run::{Halt, Reader, Run, Setting, finished};
use super::sort::part_of;
use super::{Access, Home, Outcome, Sink, Storage, check_failed, readers};
use crate::plan::{Change, Count, Destination, Expr, Output, Repeats, Verb, Write};
use crate::scalar::{Context, Conversion, ExprType};
use crate::security::Caller;
use crate::{Error, Result, cdc, ddl};

type OwnedRows = Vec<Vec<Value<'static>>>;

/// What has come of a statement so far.
#[derive(Default)]
struct Written {
    outcome: Outcome,
    to_client: Option<Buffer>,
    to_table: OwnedRows,
    /// Memory for the assignments of an update.
    spare: Vec<(usize, Value<'static>)>,
}

/// `supplied` are the rows of a [`Node::Supplied`](crate::plan::Node::Supplied).
pub(super) fn run(
    write: &Write,
    setting: &Setting,
    mut storage: Storage,
    supplied: &[Vec<Value<'static>>],
    sink: &mut dyn Sink,
) -> Result<Outcome> {
    let limit = setting.lookup.and_then(|lookup| lookup.host.row_limit());
    let into = write.output.as_ref().and_then(|output| output.to_table.as_ref());
    // The engine undoes one statement by itself; two steps need a savepoint.
    let has_steps = into.is_some() || matches!(write.destination, Destination::New(_));
    let savepoint = has_steps.then(|| transaction(&mut storage[write.home]).savepoint());
    let written =
        write_table(write, setting, &mut storage, supplied, limit).and_then(|mut written| {
            if let Some((_, insert)) = into {
                let copied = write_table(insert, setting, &mut storage, &written.to_table, None)?;
                written.outcome.identity = written.outcome.identity.or(copied.outcome.identity);
            }
            Ok(written)
        });
    if let (Err(_), Some(savepoint)) = (&written, &savepoint) {
        transaction(&mut storage[write.home]).rollback_to(savepoint)?;
    }
    let Written { outcome, to_client, .. } = written?;
    if let Some(rows) = to_client {
        (0..rows.len()).try_for_each(|row| sink.row(&rows.row(row).collect::<Vec<_>>()))?;
    }
    Ok(outcome)
}

/// Converts the rows that a procedure gave to the types of the columns that they are for.
pub(super) fn convert_rows(
    write: &Write,
    rows: &[Vec<Value<'static>>],
    types: &[Type],
    context: &Context,
) -> Result<OwnedRows> {
    if !rows.is_empty() && types.len() != write.supplied.len() {
        let text = format!(
            "The procedure gave {} column(s), but the INSERT fills {}.",
            types.len(),
            write.supplied.len()
        );
        return Err(Error::new(213, text));
    }
    let convert = |((value, from), to): ((&Value<'static>, &Type), &Type)| match value {
        Value::Null => Ok(Value::Null),
        value => Conversion::assignment(ExprType::of(*from), *to)?.apply(value.clone(), context),
    };
    rows.iter()
        .map(|row| row.iter().zip(types).zip(&write.supplied).map(convert).collect())
        .collect()
}

fn transaction<'a>(access: &'a mut Access) -> &'a mut Transaction {
    match access {
        Access::Write(transaction) => transaction,
        _ => panic!("the session gives a transaction for each home that the plan writes"),
    }
}

fn write_table(
    write: &Write,
    setting: &Setting,
    storage: &mut Storage,
    supplied: &[Vec<Value<'static>>],
    limit: Option<u64>,
) -> Result<Written> {
    let (mut written, mut frame) = (Written::default(), Frame::new(0..setting.program.slots));
    let mut decided = None;
    if let Some(saved) = &write.buffered {
        let run = Run::new(setting, readers(storage)).supplying(supplied);
        let (mut rows, mut changes) = (Buffer::new(saved.len()), Vec::new());
        run.decide(write, limit, &mut frame, |change, frame| {
            rows.save(frame, saved);
            changes.push(change);
            Ok(())
        })?;
        if let Some(Count::Percent(percent)) = &write.top {
            changes.truncate(part_of(changes.len(), run.fraction(percent, &frame)?));
        }
        run.count(|work| &mut work.rows_buffered, changes.len());
        written.outcome.work = run.work();
        decided = Some((saved, rows, changes));
    }
    let count = decided.as_ref().map_or(1, |(_, _, changes)| changes.len());
    let split = if write.split_from.is_some_and(|least| count >= least) {
        Split::Always
    } else {
        Split::WhenMoved
    };
    let options =
        StatementOptions { split, identity: write.identity, rules: Rules::AppliedByCaller };

    let mut access = take(&mut storage[write.home]);
    let result = destination(write, setting, transaction(&mut access)).and_then(|table| {
        let size_limit = cdc::SizeLimit::of(transaction(&mut access).catalog(), &table);
        transaction(&mut access).statement(&table, options, |statement| {
            let (statement, mut readers) = (RefCell::new(statement), readers(storage));
            readers[write.home] = Reader::Statement(&statement);
            let run = Run::new(setting, readers).supplying(supplied);
            let mut store = |change: &Change, frame: &mut Frame| {
                if let Some(limit) = &size_limit {
                    for (position, _) in &change.values {
                        limit.check(&table, *position, frame.get(write.new.start + position))?;
                    }
                }
                run.store(write, change, &table, &statement, &mut written, frame)
            };
            match &decided {
                None => run.decide(write, limit, &mut frame, store)?,
                Some((saved, rows, changes)) => {
                    changes.iter().enumerate().try_for_each(|(row, change)| {
                        run.step()?;
                        rows.restore(row, &mut frame, saved);
                        store(change, &mut frame)
                    })?
                }
            }
            written.outcome.work += run.work();
            Ok::<_, Error>(())
        })
    });
    storage[write.home] = access;
    result?;
    written.outcome.assigned = frame.take_variables(&write.shadows);
    Ok(written)
}

/// The table to write, which `SELECT INTO` makes first.
fn destination(write: &Write, setting: &Setting, tx: &mut Transaction) -> Result<Table> {
    let definition = match &write.destination {
        Destination::Existing(table) => return Ok(table.clone()),
        Destination::New(definition) => definition.clone(),
    };
    let host = setting.lookup.expect("only a session runs statements").host;
    let administrator = Caller::administrator(&definition.name.database);
    let caller = if write.home == Home::Store { host.caller() } else { &administrator };
    let mut ddl = ddl::Ddl {
        store: host.store(),
        host,
        tx,
        caller,
        context: &setting.context,
        text: write.verb,
    };
    ddl::create_table(&mut ddl, definition)
}

impl Run<'_> {
    /// Calls `accept` for each row that is to change, with its new values in their slots.
    fn decide<'w>(
        &self,
        write: &'w Write,
        limit: Option<u64>,
        frame: &mut Frame,
        mut accept: impl FnMut(&'w Change, &mut Frame) -> Result<()>,
    ) -> Result<()> {
        let mut left = limit.unwrap_or(u64::MAX);
        match &write.top {
            Some(Count::Rows(count)) => {
                left = left.min(self.row_count(count, 0, 1014, frame)? as u64)
            }
            Some(Count::Percent(percent)) if self.fraction(percent, frame)? == 0.0 => left = 0,
            _ => {}
        }
        self.cast_shadows(&write.shadows, frame)?;
        if left == 0 {
            return Ok(());
        }
        let mut met: Option<(KeySet, Vec<Verb>)> = None;
        finished(self.rows(&write.input, frame, &mut |frame| {
            let Some(change) = self.first_change(write, frame)? else { return Ok(()) };
            if change.verb != Verb::Insert && write.repeats != Repeats::Impossible {
                let Some(locator) = write.locator.and_then(|slot| frame.get(slot).as_bytes())
                else {
                    return Ok(());
                };
                let (rows, verbs) = met.get_or_insert_default();
                match verbs.get(rows.intern(locator)) {
                    None => verbs.push(change.verb),
                    Some(&earlier)
                        if write.repeats == Repeats::Skipped
                            || (earlier, change.verb) == (Verb::Delete, Verb::Delete) =>
                    {
                        return Ok(());
                    }
                    Some(_) => return Err(changed_twice().into()),
                }
            }
            self.reassign(&change.variables, frame)?;
            for (position, value) in &change.values {
                self.compute(write.new.start + position, value, frame)?;
            }
            accept(change, frame)?;
            left -= 1;
            if left == 0 { Err(Halt::Enough) } else { Ok(()) }
        }))
    }

    #[inline]
    fn first_change<'w>(&self, write: &'w Write, frame: &Frame) -> Result<Option<&'w Change>> {
        for change in &write.changes {
            if self.all_hold(change.condition.as_slice(), frame)? {
                return Ok(Some(change));
            }
        }
        Ok(None)
    }

    /// Applies the table's rules to a decided row, and writes it.
    fn store(
        &self,
        write: &Write,
        change: &Change,
        table: &Table,
        statement: &RefCell<&mut Statement>,
        written: &mut Written,
        frame: &mut Frame,
    ) -> Result<()> {
        let (new, rules) = (write.new.start, &change.rules);
        if let Some(position) = rules.identity {
            frame.set(new + position, Value::Int(statement.borrow_mut().next_identity()?));
        }
        rules
            .computed
            .iter()
            .try_for_each(|(position, value)| self.compute(new + position, value, frame))?;
        for (name, check) in &rules.checks {
            if self.truth(check, frame)? == Some(false) {
                return Err(check_failed(write.verb, name, table));
            }
        }
        let mut engine = statement.borrow_mut();
        let locator = write.locator.and_then(|slot| frame.get(slot).as_bytes()).unwrap_or_default();
        let found = match change.verb {
            Verb::Insert if write.locator.is_some() => {
                engine.insert_last(frame.range(write.new.clone())).map(|()| true)?
            }
            Verb::Insert => engine.insert(frame.range(write.new.clone())).map(|()| true)?,
            Verb::Delete => engine.delete_at(locator)?,
            Verb::Update => {
                let mut assignments = recycle(take(&mut written.spare));
                let columns = change.values.iter().chain(&rules.computed);
                assignments.extend(
                    columns.map(|(position, _)| (*position, frame.get(new + position).borrowed())),
                );
                let found = engine.update_at(locator, &assignments)?;
                written.spare = recycle(assignments);
                found
            }
        };
        if !found {
            return Ok(());
        }
        written.outcome.rows += 1;
        if let (Verb::Insert, Some(position)) = (change.verb, table.identity_position()) {
            let identity = engine.written().value(position)?.to_decimal();
            written.outcome.identity =
                identity.and_then(|identity| identity.whole().try_into().ok());
        }
        let Some(output) = &write.output else { return Ok(()) };
        for &position in &output.inserted {
            let value = if change.verb == Verb::Delete {
                Value::Null
            } else {
                engine.written().value(position)?
            };
            frame.copy(output.first_inserted + position, &value);
        }
        drop(engine);
        frame.set(output.action, change.verb.name().into());
        self.output(output, written, frame)
    }

    fn output(&self, output: &Output, written: &mut Written, frame: &Frame) -> Result<()> {
        if let Some(items) = &output.to_client {
            written
                .to_client
                .get_or_insert_with(|| Buffer::new(items.len()))
                .push_row(&self.eval_all(items, frame)?);
        }
        let values: Option<&[Expr]> = output.to_table.as_ref().map(|into| &into.0[..]);
        written.to_table.extend(values.map(|values| self.eval_owned(values, frame)).transpose()?);
        Ok(())
    }
}

fn changed_twice() -> Error {
    let text = "The MERGE would change one row twice, because several source rows match it. \
                Narrow its ON clause, or group the source.";
    Error::new(8672, text)
}
