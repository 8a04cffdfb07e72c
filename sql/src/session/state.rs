//! Everything of a session that a running plan may read.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use rowtide::types::{DateTime, Type, Value};
use rowtide::{ObjectId, RowBuffer, Store, Transaction};

use super::Canceller;
use super::frame::{Cursor, Frame, Slot};
use crate::ddl::Ddl;
use crate::exec::{Home, Host, Work};
use crate::scalar::Context;
use crate::security::{Caller, Presence};
use crate::syntax::ast::IsolationLevel;
use crate::syntax::{DoubleQuotes, Source};
use crate::system::LastListing;
use crate::{Error, Result};

/// SQL Server keeps the numbers below this for itself, and scripts filter by that.
const FIRST_SESSION_ID: u32 = 51;

/// Who is at the other end of a session, as they describe themselves.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Client {
    /// What `APP_NAME()` returns.
    pub application: String,
    /// What `HOST_NAME()` returns.
    pub host: String,
    /// The network address, if it has one.
    pub address: Option<String>,
}

/// The options of `SET`. A procedure's changes to them end with it.
#[derive(Clone, Copy)]
pub(super) struct Settings {
    pub no_count: bool,
    pub xact_abort: bool,
    pub implicit_transactions: bool,
    pub ansi_padding: bool,
    pub cursor_close_on_commit: bool,
    pub no_exec: bool,
    pub format_only: bool,
    pub quotes: DoubleQuotes,
    pub isolation: IsolationLevel,
    pub row_limit: Option<u64>,
    pub text_size: Option<usize>,
    /// Kept only to be read back: nothing ever waits for a lock.
    pub lock_timeout: i64,
    pub identity_insert: Option<(Home, ObjectId)>,
    pub context: Context,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            no_count: false,
            xact_abort: false,
            implicit_transactions: false,
            ansi_padding: true,
            cursor_close_on_commit: false,
            no_exec: false,
            format_only: false,
            quotes: DoubleQuotes::Name,
            isolation: IsolationLevel::default(),
            row_limit: None,
            text_size: None,
            lock_timeout: -1,
            identity_insert: None,
            context: Context::at(DateTime::UNIX_EPOCH),
        }
    }
}

/// What the last statements left behind.
#[derive(Clone, Copy, Default)]
pub(super) struct Status {
    pub row_count: u64,
    pub error_number: u32,
    pub identity: Option<i64>,
    pub fetch_status: i64,
    pub cursor_rows: usize,
    pub work: Work,
}

/// An error on its way to a `CATCH` block, or in one.
#[derive(Clone)]
pub(super) struct Caught {
    pub error: Error,
    /// Counted within its batch, not its script.
    pub line: u32,
    /// For a compile error, the level of the frame whose own `TRY` blocks cannot take it.
    pub passes_level: Option<u32>,
}

/// A value of `sp_set_session_context`.
pub(super) struct ContextValue {
    pub value: Option<String>,
    pub read_only: bool,
}

pub(crate) struct State {
    pub(super) store: Store,
    id: i16,
    client: Client,
    original_login: String,
    pub(super) canceller: Canceller,
    pub(super) caller: Caller,
    _presence: Presence,
    /// Whom each `REVERT` goes back to.
    pub(super) impersonations: Vec<Caller>,
    pub(super) settings: Settings,
    pub(super) frame: Frame,
    pub(super) status: Status,
    pub(super) transaction_count: u32,
    /// Whether the open transaction can only be rolled back.
    pub(super) doomed: bool,
    /// The errors of the `CATCH` blocks that are running, the innermost last.
    pub(super) caught: Vec<Caught>,
    /// Global cursors, by folded name.
    pub(super) cursors: HashMap<String, Cursor>,
    pub(super) session_context: BTreeMap<String, ContextValue>,
    pub(super) context_info: Option<Vec<u8>>,
    /// The running statement's literals, if they were lifted out of it.
    pub(super) literals: Arc<[Value<'static>]>,
    /// The running statement's time, once something has asked for it.
    pub(super) now: Cell<Option<DateTime>>,
    row_buffer: Cell<RowBuffer>,
    pub(crate) last_listing: LastListing,
}

impl State {
    pub(super) fn new(store: Store, caller: Caller, client: Client) -> Self {
        static STARTED: AtomicU32 = AtomicU32::new(0);
        let id = FIRST_SESSION_ID
            + STARTED.fetch_add(1, Ordering::Relaxed) % (i16::MAX as u32 - FIRST_SESSION_ID);
        let presence = Presence::begin();
        Self {
            store,
            id: id as i16,
            client,
            original_login: caller.login_name().to_owned(),
            canceller: Canceller::default(),
            caller: caller.in_session(&presence),
            _presence: presence,
            impersonations: Vec::new(),
            settings: Settings::default(),
            frame: Frame::default(),
            status: Status::default(),
            transaction_count: 0,
            doomed: false,
            caught: Vec::new(),
            cursors: HashMap::new(),
            session_context: BTreeMap::new(),
            context_info: None,
            literals: Arc::default(),
            now: Cell::new(None),
            row_buffer: Cell::default(),
            last_listing: LastListing::default(),
        }
    }

    pub(super) fn reset(&mut self, caller: Caller) {
        let fresh = Self::new(self.store.clone(), caller, self.client.clone());
        *self = Self { id: self.id, canceller: self.canceller.clone(), ..fresh };
    }

    pub(crate) fn id(&self) -> i16 {
        self.id
    }

    /// Who logged in, whoever is being impersonated.
    pub(crate) fn original_login(&self) -> &str {
        &self.original_login
    }

    pub(crate) fn client(&self) -> &Client {
        &self.client
    }

    pub(crate) fn transaction_count(&self) -> u32 {
        self.transaction_count
    }

    /// Text, to be read as this session's options say.
    pub(super) fn source<'a>(&self, text: &'a str) -> Source<'a> {
        Source { quotes: self.settings.quotes, ..Source::new(text) }
    }

    /// Gives `work` what a definition runs in. `text` is the statement's.
    pub(crate) fn defining<T>(
        &self,
        tx: &mut Transaction,
        caller: &Caller,
        text: &str,
        work: impl FnOnce(&mut Ddl<'_>) -> T,
    ) -> T {
        let context = &Context { now: self.now(), ..self.context() };
        work(&mut Ddl { store: &self.store, host: self, tx, caller, context, text })
    }

    /// Stores a value that already has the variable's type.
    pub(super) fn set_variable(&mut self, slot: usize, new: Value<'static>) {
        if let Some(Slot::Scalar(_, value)) = self.frame.slots.get_mut(slot) {
            *value = new;
        }
    }
}

impl Host for State {
    fn store(&self) -> &Store {
        &self.store
    }

    fn caller(&self) -> &Caller {
        &self.caller
    }

    fn context(&self) -> Context {
        self.settings.context
    }

    fn now(&self) -> DateTime {
        let now = self.now.get().unwrap_or_else(|| self.store.now());
        self.now.set(Some(now));
        now
    }

    fn variable_type(&self, slot: usize) -> Result<Type> {
        match self.frame.slots.get(slot) {
            Some(Slot::Scalar(ty, _)) => Ok(*ty),
            _ => Err(Error::new(137, "No variable can be used here.")),
        }
    }

    fn variable(&self, slot: usize) -> &Value<'static> {
        match self.frame.slots.get(slot) {
            Some(Slot::Scalar(_, value)) => value,
            _ => &Value::Null,
        }
    }

    fn literal(&self, number: usize) -> &Value<'static> {
        &self.literals[number]
    }

    fn table_variable(&self, slot: usize) -> Option<ObjectId> {
        match self.frame.slots.get(slot) {
            Some(Slot::Table(id)) => Some(*id),
            _ => None,
        }
    }

    fn identity_insert(&self, home: Home, table: ObjectId) -> bool {
        self.settings.identity_insert == Some((home, table))
    }

    fn row_limit(&self) -> Option<u64> {
        self.settings.row_limit
    }

    fn row_buffer(&self) -> &Cell<RowBuffer> {
        &self.row_buffer
    }

    fn check_cancelled(&self) -> Result<()> {
        self.canceller.check()
    }

    fn session(&self) -> &State {
        self
    }
}
