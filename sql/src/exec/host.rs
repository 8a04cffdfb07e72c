//! What a plan needs from the session that plans and runs it.

use std::cell::Cell;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use rowtide::types::{DateTime, Type, Value};
use rowtide::{Catalog, ObjectId, RowBuffer, Snapshot, Store, Transaction};

use crate::Result;
use crate::scalar::Context;
use crate::security::Caller;
use crate::session::State;

/// A session, as a statement sees it.
pub(crate) trait Host {
    fn store(&self) -> &Store;
    fn caller(&self) -> &Caller;
    fn session(&self) -> &State;
    /// The session's settings. The time in them is not used.
    fn context(&self) -> Context;
    /// Asked once, and only by a statement that reads the clock.
    fn now(&self) -> DateTime;
    fn variable_type(&self, slot: usize) -> Result<Type>;
    /// A variable's value, which is of its declared type.
    fn variable(&self, slot: usize) -> &Value<'static>;
    /// One of the literals that were lifted out of the running statement.
    fn literal(&self, number: usize) -> &Value<'static>;
    /// The table, in [`Home::Variable`], that a table variable stands for.
    fn table_variable(&self, slot: usize) -> Option<ObjectId>;
    /// Whether `IDENTITY_INSERT` is on for a table.
    fn identity_insert(&self, home: Home, table: ObjectId) -> bool;
    /// `SET ROWCOUNT`.
    fn row_limit(&self) -> Option<u64>;
    /// Memory for look-ups, which one query leaves to the next.
    fn row_buffer(&self) -> &Cell<RowBuffer>;
    fn check_cancelled(&self) -> Result<()>;
}

/// Which engine holds a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Home {
    Store,
    /// `#tables`.
    Temporary,
    /// `@tables`.
    Variable,
}

/// One thing for each [`Home`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Homes<T> {
    pub(crate) store: T,
    pub(crate) temporary: T,
    pub(crate) variable: T,
}

/// What a plan does with the tables of one home.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    #[default]
    Nothing,
    Read,
    Write,
}

/// The way to the tables of one home, which must meet the plan's [`Need`].
#[derive(Default)]
pub(crate) enum Access<'a> {
    #[default]
    Unused,
    Read(&'a Snapshot),
    Write(&'a mut Transaction),
}

pub(crate) type Storage<'a> = Homes<Access<'a>>;

/// A home that has never held a table has no catalog.
pub(crate) type Catalogs<'a> = Homes<Option<&'a Arc<Catalog>>>;

impl Home {
    pub(crate) const ALL: [Self; 3] = [Self::Store, Self::Temporary, Self::Variable];
}

impl<T> Homes<T> {
    pub(crate) fn as_ref(&self) -> Homes<&T> {
        Homes { store: &self.store, temporary: &self.temporary, variable: &self.variable }
    }

    pub(crate) fn map<U>(self, mut f: impl FnMut(T) -> U) -> Homes<U> {
        Homes { store: f(self.store), temporary: f(self.temporary), variable: f(self.variable) }
    }
}

impl<T> Index<Home> for Homes<T> {
    type Output = T;

    fn index(&self, home: Home) -> &T {
        self.as_ref().into_one(home)
    }
}

impl<T> IndexMut<Home> for Homes<T> {
    fn index_mut(&mut self, home: Home) -> &mut T {
        let Self { store, temporary, variable } = self;
        Homes { store, temporary, variable }.into_one(home)
    }
}

impl<T> Homes<T> {
    fn into_one(self, home: Home) -> T {
        match home {
            Home::Store => self.store,
            Home::Temporary => self.temporary,
            Home::Variable => self.variable,
        }
    }
}
