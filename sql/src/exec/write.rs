//! Runs a statement that writes, as one statement of the engine.
//!
//! A row is first decided (which change, with which values) and then written. Either each is written
//! as soon as it is decided or, where reading could meet the statement's own writes, all are decided
//! first.

use std::cell::RefCell;
use std::mem::take;

use rowtide::held::{Buffer, KeySet, Record, Records};
use rowtide::types::Type;
use rowtide::{Rules, Split, StatementOptions, Table, Transaction};

use super::change::{Writer, Written};
use super::frame::Frame;
use super::run::{Halt, Reader, Run, Setting, finished};
use super::sort::part_of;
use super::{Access, HeldRows, Holder, Home, Outcome, Storage, Work, readers};
use crate::plan::{Count, Destination, Repeats, Slot, Verb, Write};
use crate::scalar::{Conversion, ExprType};
use crate::security::Caller;
use crate::{Error, Result, cdc, ddl};

/// The rows of a statement that decides all before it writes any.
struct Decided<'a> {
    /// The key of each is the place of its change.
    rows: Records,
    saved: &'a [Slot],
    /// How many of them are to be written.
    count: usize,
    work: Work,
}

/// `supplied` are the rows of a [`Node::Supplied`](crate::plan::Node::Supplied).
pub(super) fn run(
    write: &Write,
    setting: &Setting,
    mut storage: Storage,
    supplied: Option<&HeldRows>,
) -> Result<Outcome> {
    let into = write.output.as_ref().and_then(|output| output.to_table.as_ref());
    // The engine undoes one statement by itself; more steps need a savepoint.
    let has_steps = write.output.is_some() || matches!(write.destination, Destination::New(_));
    let savepoint = has_steps.then(|| transaction(&mut storage[write.home]).savepoint());
    let mut steps = || {
        let limit = setting.lookup.and_then(|lookup| lookup.host.row_limit());
        let Written { mut outcome, to_client, to_table } =
            write_table(write, setting, &mut storage, supplied, limit)?;
        outcome.output = to_client.map(Holder::finish).transpose()?.map(Box::new);
        if let Some(((_, insert), rows)) = into.zip(to_table) {
            let copied = write_table(insert, setting, &mut storage, Some(&rows.finish()?), None)?;
            outcome.identity = outcome.identity.or(copied.outcome.identity);
        }
        Ok(outcome)
    };
    let outcome = steps();
    if let (Err(_), Some(savepoint)) = (&outcome, &savepoint) {
        transaction(&mut storage[write.home]).rollback_to(savepoint)?;
    }
    outcome
}

/// Converts the rows that a procedure gave to the types of the columns that they are for.
pub(super) fn convert_rows(
    write: &Write,
    rows: &HeldRows,
    types: &[Type],
    setting: &Setting,
) -> Result<HeldRows> {
    if rows.len() > 0 && types.len() != write.supplied.len() {
        let text = format!(
            "The procedure gave {} column(s), but the INSERT fills {}.",
            types.len(),
            write.supplied.len()
        );
        return Err(Error::new(213, text));
    }
    let mut converted = Holder::new(setting.memory());
    for row in rows.iter() {
        converted.push(row.zip(types).zip(&write.supplied).map(|((value, from), to)| {
            let from = if value.is_null() { ExprType::NULL } else { ExprType::of(*from) };
            Conversion::assignment(from, *to)?.apply(value, &setting.context)
        }))?;
    }
    converted.finish()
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
    supplied: Option<&HeldRows>,
    limit: Option<u64>,
) -> Result<Written> {
    let mut frame = Frame::new(0..setting.program.slots);
    let decided = write.buffered.as_ref().map(|saved| {
        let run = Run::new(setting, readers(storage)).supplying(supplied);
        run.decide_all(write, saved, limit, &mut frame)
    });
    let decided = decided.transpose()?;
    let count = decided.as_ref().map_or(1, |decided| decided.count);
    let split = match write.split_from {
        Some(least) if count >= least => Split::Always,
        _ => Split::WhenMoved,
    };
    let options =
        StatementOptions { split, identity: write.identity, rules: Rules::AppliedByCaller };

    let (mut access, mut written) = (take(&mut storage[write.home]), Written::default());
    let result = destination(write, setting, transaction(&mut access)).and_then(|table| {
        let size_limit = cdc::SizeLimit::of(transaction(&mut access).catalog(), &table);
        transaction(&mut access).statement(&table, options, |statement| {
            let (statement, mut readers) = (RefCell::new(statement), readers(storage));
            readers[write.home] = Reader::Statement(&statement);
            let run = Run::new(setting, readers).supplying(supplied);
            let (table, statement, written) = (&table, &statement, &mut written);
            let mut writer = Writer { write, table, statement, size_limit, written };
            let mut store = |change: usize, frame: &mut Frame| {
                writer.store(&run, &write.changes[change], frame)
            };
            match &decided {
                None => run.decide(write, limit, &mut frame, store)?,
                Some(Decided { rows, saved, count, .. }) => {
                    for Record { key, row, .. } in (0..*count).map(|number| rows.get(number)) {
                        run.step()?;
                        frame.restore(saved, row);
                        store(key[0].into(), &mut frame)?;
                    }
                }
            }
            written.outcome.work = run.work();
            Ok::<_, Error>(())
        })
    });
    storage[write.home] = access;
    result?;
    written.outcome.work += decided.map(|decided| decided.work).unwrap_or_default();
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
    fn decide_all<'w>(
        &self,
        write: &Write,
        saved: &'w [Slot],
        limit: Option<u64>,
        frame: &mut Frame,
    ) -> Result<Decided<'w>> {
        let (mut rows, mut row) = (Buffer::new(self.memory()), Vec::new());
        // A `MERGE` has at most five changes.
        self.decide(write, limit, frame, |change, frame| {
            Ok(rows.push(Record::new(&[change as u8], frame.save(saved, &mut row)))?)
        })?;
        let rows = rows.finish()?;
        let count = match &write.top {
            Some(Count::Percent(percent)) => part_of(rows.len(), self.fraction(percent, frame)?),
            _ => rows.len(),
        };
        self.count(|work| &mut work.rows_buffered, count);
        Ok(Decided { rows, saved, count, work: self.work() })
    }

    /// Calls `accept` for each row that is to change, with the place of its change, once the values
    /// that need computing are in their slots.
    fn decide(
        &self,
        write: &Write,
        limit: Option<u64>,
        frame: &mut Frame,
        mut accept: impl FnMut(usize, &mut Frame) -> Result<()>,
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
        let mut met = (write.repeats != Repeats::Impossible).then(|| KeySet::new(self.memory()));
        finished(self.rows(&write.input, frame, &mut |frame| {
            let Some(place) = self.first_change(write, frame)? else { return Ok(()) };
            let change = &write.changes[place];
            if let Some(met) = met.as_mut().filter(|_| change.verb != Verb::Insert)
                && !is_first_change(write, change.verb, met, frame)?
            {
                return Ok(());
            }
            self.reassign(&change.variables, frame)?;
            for (position, value) in &change.values {
                self.compute(write.new.start + position, value, frame)?;
            }
            accept(place, frame)?;
            left -= 1;
            if left == 0 { Err(Halt::Enough) } else { Ok(()) }
        }))
    }

    #[inline(always)]
    fn first_change(&self, write: &Write, frame: &Frame) -> Result<Option<usize>> {
        for (place, change) in write.changes.iter().enumerate() {
            if self.all_hold(&change.conditions, frame)? {
                return Ok(Some(place));
            }
        }
        Ok(None)
    }
}

/// Whether the frame has a stored row that is not among those `met`, to which it is added.
fn is_first_change(write: &Write, verb: Verb, met: &mut KeySet, frame: &Frame) -> Result<bool> {
    let Some(locator) = write.locator.and_then(|slot| frame.get(slot).as_bytes()) else {
        return Ok(false);
    };
    if met.insert(locator, &[verb as u8])? {
        return Ok(true);
    }
    let deleted_twice = verb == Verb::Delete && met.get(locator) == Some(&[verb as u8]);
    if write.repeats == Repeats::Skipped || deleted_twice {
        return Ok(false);
    }
    let text = "The MERGE would change one row twice, because several source rows match it. \
                Narrow its ON clause, or group the source.";
    Err(Error::new(8672, text))
}
