//! Timing a store's durable writes with capture, and checking what it then holds.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::answer::Answer;
use crate::{Arguments, Change, Field, KeyKind, Order, Orders, Result};

/// A store under test.
pub trait Writer: Sized {
    /// Makes the table with these rows in an empty directory, and then starts capturing it. Leaves
    /// no work for later.
    fn load(directory: &Path, key_kind: KeyKind, rows: &[Order]) -> Result<Self>;

    /// Commits the changes durably, as one transaction, capturing the rows before and after.
    fn commit(&mut self, changes: &[Change]) -> Result;

    /// Does whatever the commits have made due: capture, flushes, checkpoints.
    fn settle(&mut self) -> Result;

    /// Visits the table's rows, in any order.
    fn visit_rows(&mut self, visit: &mut dyn FnMut(&[Field])) -> Result;

    /// Visits the captured rows in order, each with SQL Server's number for its operation.
    fn visit_changes(&mut self, visit: &mut dyn FnMut(u8, &[Field])) -> Result;
}

/// A table's rows in any order, and its changes in their order.
#[derive(Default)]
pub(crate) struct Digest {
    rows: Answer,
    changes: DefaultHasher,
}

impl Digest {
    pub(crate) fn add_row(&mut self, fields: &[Field]) {
        self.rows.add(Answer::of_row(fields.iter().copied()));
    }

    pub(crate) fn add_change(&mut self, operation: u8, fields: &[Field]) {
        (operation, fields).hash(&mut self.changes);
    }

    /// Fails unless the store holds what was added here.
    pub(crate) fn check(&self, writer: &mut impl Writer) -> Result {
        let mut found = Self::default();
        writer.visit_rows(&mut |fields| found.add_row(fields))?;
        writer.visit_changes(&mut |operation, fields| found.add_change(operation, fields))?;
        self.compare(&found)
    }

    pub(crate) fn compare(&self, found: &Self) -> Result {
        if found.rows != self.rows {
            return Err("the table does not hold the workload's rows".into());
        }
        if found.changes.finish() != self.changes.finish() {
            return Err("the captured rows are not the workload's changes".into());
        }
        Ok(())
    }
}

/// Has `W` load the table that the arguments `directory`, `seed`, `key` and `rows` describe.
pub fn load<W: Writer>(arguments: &Arguments) -> Result<(Orders, W)> {
    let key_kind = arguments.get("key")?;
    let orders = Orders::new(arguments.get("seed")?, key_kind, arguments.get("rows")?);
    let writer = W::load(&arguments.get::<PathBuf>("directory")?, key_kind, orders.rows())?;
    Ok((orders, writer))
}

/// The next changes, and what a store must hold after them.
pub(crate) fn draw_changes(orders: &mut Orders, count: usize) -> (Vec<Change>, Digest) {
    let mut expected = Digest::default();
    let changes = Vec::from_iter((0..count).map(|_| {
        let (change, before) = orders.next_change();
        change
            .images(before.as_ref())
            .for_each(|(operation, row)| expected.add_change(operation, &row.fields()));
        change
    }));
    orders.rows().iter().for_each(|row| expected.add_row(&row.fields()));
    (changes, expected)
}

/// Takes the arguments `directory`, `seed`, `key`, `rows`, `changes` and `commit_size`, and prints
/// the seconds that the changes took. Fails unless the table and the captured rows are right.
pub fn measure_writes<W: Writer>(arguments: &Arguments) -> Result {
    let (mut orders, mut writer) = load::<W>(arguments)?;
    let (changes, expected) = draw_changes(&mut orders, arguments.get("changes")?);

    let mut commits = changes.chunks(arguments.get("commit_size")?);
    let start = Instant::now();
    commits.try_for_each(|commit| writer.commit(commit))?;
    writer.settle()?;
    let seconds = start.elapsed().as_secs_f64();

    expected.check(&mut writer)?;
    println!("{seconds}");
    Ok(())
}
