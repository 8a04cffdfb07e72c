//! The state of one run of a plan.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::AddAssign;

use rowtide::types::Value;
use rowtide::{Cursor, Reservation, RowBuffer, RowRef, Rows, Scan, Snapshot, Statement, Table};

use super::frame::Frame;
use super::subquery::Memo;
use super::{Access, HeldRows, Home, Homes, Lookup};
use crate::plan::Program;
use crate::scalar::Context;
use crate::{Error, Result};

/// A run asks whether it was cancelled once in so many steps.
const STEPS_PER_CHECK: u64 = 1024;

/// A session does not keep the memory of a longer row than this.
const KEPT_ROW_BYTES: usize = 64 << 10;

/// Why rows stopped flowing early.
pub(super) enum Halt {
    /// A consumer has all that it wants.
    Enough,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

pub(super) type Flow = Result<(), Halt>;

/// What an operator calls for each of its rows.
pub(super) type Consumer<'a> = &'a mut dyn FnMut(&mut Frame) -> Flow;

/// For the outermost consumer, to which having had enough is success.
pub(super) fn finished(flow: Flow) -> Result<()> {
    if let Err(Halt::Failed(error)) = flow { Err(error) } else { Ok(()) }
}

/// How much work statements have done, which shows whether indexes served them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Work {
    /// Rows fetched from tables, system tables and table functions.
    pub rows_read: u64,
    /// Rows put in order.
    pub rows_sorted: u64,
    /// Rows held back until all were read, and written only then.
    pub rows_buffered: u64,
}

impl AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        self.rows_read += other.rows_read;
        self.rows_sorted += other.rows_sorted;
        self.rows_buffered += other.rows_buffered;
    }
}

/// What stays the same through all the phases of a statement.
pub(super) struct Setting<'a> {
    pub(super) program: &'a Program,
    pub(super) lookup: Option<Lookup<'a>>,
    pub(super) context: Context,
}

impl Setting<'_> {
    /// Without a session, nothing is held that the text of the expression does not bound.
    pub(super) fn memory(&self) -> Reservation {
        let reserve = |lookup: Lookup| lookup.host.store().engine().reserve_memory();
        self.lookup.map(reserve).unwrap_or_default()
    }
}

/// The way to read one home.
#[derive(Clone, Copy, Default)]
pub(super) enum Reader<'a> {
    #[default]
    Unused,
    Snapshot(&'a Snapshot),
    /// Through the statement that is writing there.
    Statement(&'a dyn Lend),
}

/// Hides a statement's lifetime from the run that reads through it.
pub(super) trait Lend {
    fn lend(&self, read: &mut dyn FnMut(&Snapshot));
}

impl Lend for RefCell<&mut Statement<'_>> {
    fn lend(&self, read: &mut dyn FnMut(&Snapshot)) {
        read(self.borrow().snapshot());
    }
}

impl<'a> Reader<'a> {
    pub(super) fn of(access: &'a Access) -> Self {
        match access {
            Access::Unused => Self::Unused,
            Access::Read(snapshot) => Self::Snapshot(snapshot),
            Access::Write(transaction) => Self::Snapshot(transaction),
        }
    }
}

/// One pass over a plan's operators.
pub(super) struct Run<'a> {
    pub(super) setting: &'a Setting<'a>,
    readers: Homes<Reader<'a>>,
    pub(super) supplied: Option<&'a HeldRows>,
    /// Memory for the row of a look-up, until its columns are in their slots.
    pub(super) found: RefCell<RowBuffer>,
    found_long_row: Cell<bool>,
    pub(super) onces: Box<[OnceCell<Value<'static>>]>,
    pub(super) memos: Box<[RefCell<Memo>]>,
    /// How many calls of users' functions are under way.
    pub(super) calls: Cell<usize>,
    pub(super) steps: Cell<u64>,
    work: Cell<Work>,
}

impl<'a> Run<'a> {
    #[inline]
    pub(super) fn new(setting: &'a Setting<'a>, readers: Homes<Reader<'a>>) -> Self {
        let onces = (0..setting.program.onces).map(|_| OnceCell::new()).collect();
        let memos = (0..setting.program.memos).map(|_| RefCell::default()).collect();
        let (found, found_long_row, calls, steps, work) = Default::default();
        Self {
            setting,
            readers,
            supplied: None,
            found,
            found_long_row,
            onces,
            memos,
            calls,
            steps,
            work,
        }
    }

    pub(super) fn supplying(self, supplied: Option<&'a HeldRows>) -> Self {
        Self { supplied, ..self }
    }

    #[inline]
    pub(super) fn lookup(&self) -> &Lookup<'a> {
        self.setting
            .lookup
            .as_ref()
            .expect("without a session, the binder admits nothing that needs one")
    }

    /// An empty part of the memory for queries.
    pub(super) fn memory(&self) -> Reservation {
        self.setting.memory()
    }

    pub(super) fn row_limit(&self) -> Option<u64> {
        self.lookup().host.row_limit()
    }

    /// Called in every loop whose length depends on data.
    #[inline]
    pub(super) fn step(&self) -> Result<()> {
        let steps = self.steps.get() + 1;
        self.steps.set(steps);
        match &self.setting.lookup {
            Some(lookup) if steps.is_multiple_of(STEPS_PER_CHECK) => lookup.host.check_cancelled(),
            _ => Ok(()),
        }
    }

    /// The memory of its look-ups, unless that has grown large.
    pub(super) fn into_buffer(self) -> RowBuffer {
        if self.found_long_row.get() { RowBuffer::default() } else { self.found.into_inner() }
    }

    pub(super) fn work(&self) -> Work {
        self.work.get()
    }

    #[inline]
    pub(super) fn count(&self, counter: fn(&mut Work) -> &mut u64, rows: usize) {
        let mut work = self.work.get();
        *counter(&mut work) += rows as u64;
        self.work.set(work);
    }

    #[inline]
    pub(super) fn get<'r>(
        &self,
        home: Home,
        table: &'r Table,
        key: &[Value<'_>],
        buffer: &'r mut RowBuffer,
    ) -> Result<Option<RowRef<'r>>> {
        let row = self.read(home, |snapshot| snapshot.get_in(table, key, buffer))?;
        self.count(|work| &mut work.rows_read, row.iter().count());
        if row.as_ref().is_some_and(|row| row.view().bytes().len() > KEPT_ROW_BYTES) {
            self.found_long_row.set(true);
        }
        Ok(row)
    }

    pub(super) fn cursor(&self, home: Home, table: &Table, scan: Scan) -> Result<Cursor> {
        self.read(home, |snapshot| snapshot.cursor(table, scan))
    }

    pub(super) fn fetch(
        &self,
        home: Home,
        cursor: &mut Cursor,
        rows: usize,
    ) -> Result<Option<Rows>> {
        let page = self.read(home, |snapshot| snapshot.fetch(cursor, rows))?;
        self.count(|work| &mut work.rows_read, page.as_ref().map_or(0, Rows::len));
        Ok(page)
    }

    #[inline]
    fn read<T>(
        &self,
        home: Home,
        read: impl FnOnce(&Snapshot) -> Result<T, rowtide::EngineError>,
    ) -> Result<T> {
        let (mut read, mut result) = (Some(read), None);
        let mut once = |snapshot: &Snapshot| result = read.take().map(|read| read(snapshot));
        match self.readers[home] {
            Reader::Snapshot(snapshot) => once(snapshot),
            Reader::Statement(statement) => statement.lend(&mut once),
            Reader::Unused => {}
        }
        Ok(result.expect("the session gives access to each home that the plan needs")?)
    }
}
