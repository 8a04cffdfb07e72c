//! Sessions: the public door to T-SQL.
//!
//! A session is its [`State`], which plans read, and its [`Transactions`], which they write. For
//! the length of one call `run` joins the two with the caller's sink and walks the statements.

mod arguments;
mod cancel;
mod event;
mod frame;
mod functions;
mod output;
mod program;
mod results;
mod run;
mod state;
mod transactions;

use std::sync::Arc;

use rowtide::Store;
use rowtide::types::{IntoValues, Value};

pub use self::arguments::Argument;
pub use self::cancel::Canceller;
pub use self::event::{Command, Done, Event, Sink, TransactionChange};
pub(crate) use self::functions::{PRODUCT_VERSION, SERVER_NAME, function};
use self::program::{Program, Programs, Script};
pub use self::results::ResultSet;
use self::results::{Discard, Gather};
use self::run::Run;
pub(crate) use self::run::{Call, SET_SESSION_CONTEXT, SystemParameter, SystemProcedure};
pub use self::state::Client;
pub(crate) use self::state::State;
use self::transactions::Transactions;
use crate::exec::{SqlRules, Work};
use crate::security::Caller;
use crate::syntax::{self, Source};
use crate::{Error, Result, ddl};

/// Has the store apply defaults, `CHECK` constraints and computed columns that were written in T-SQL
/// to writes from Rust, which it otherwise refuses. Starting a [`Session`] does this too.
pub fn attach_rules(store: &Store) {
    store.set_row_rules(Arc::new(SqlRules::new(store.engine().options())));
}

/// What follows an error that no `CATCH` block takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnError {
    /// Nothing more of the batch or script runs.
    #[default]
    Stop,
    /// As in SQL Server, the error ends its statement, its procedure or its batch, and the rest runs.
    Continue,
}

/// A batch that is parsed once, and planned again only when the catalog changes.
#[derive(Clone)]
pub struct Prepared(Arc<Program>);

/// One user's conversation with a store: a current database, options, temporary tables and perhaps
/// an open transaction, which dropping the session rolls back.
pub struct Session {
    state: State,
    transactions: Transactions,
    programs: Programs,
    on_error: OnError,
    /// Who logged in, and where.
    origin: Caller,
}

impl Session {
    /// A session of the administrator, `sa`, in the database `main`.
    pub fn new(store: &Store) -> Self {
        Self::of(store, Caller::administrator(ddl::MAIN), Client::default())
    }

    /// A session with the rights of a login, in its default database. No password is checked.
    pub fn login(store: &Store, login: &str, client: Client) -> Result<Self> {
        Ok(Self::of(store, Caller::login(&store.catalog(), login)?, client))
    }

    fn of(store: &Store, caller: Caller, client: Client) -> Self {
        attach_rules(store);
        Self {
            state: State::new(store.clone(), caller.clone(), client),
            transactions: Transactions::default(),
            programs: Programs::default(),
            on_error: OnError::default(),
            origin: caller,
        }
    }

    /// Runs a batch, with `values` as `@p1`, `@p2` and so on, and counts the rows that it changed.
    pub fn execute<'v>(&mut self, sql: &str, values: impl IntoValues<'v>) -> Result<u64> {
        values.with_values(|values| self.run_inferred(sql, values, &mut Discard))
    }

    /// Runs a batch, with `values` as `@p1`, `@p2` and so on, and gives its first result set.
    pub fn query<'v>(&mut self, sql: &str, values: impl IntoValues<'v>) -> Result<ResultSet> {
        let mut gather = Gather::default();
        values.with_values(|values| self.run_inferred(sql, values, &mut gather))?;
        Ok(gather.finish())
    }

    /// Parses a batch whose parameters are declared as in `@id int, @name nvarchar(20)`.
    pub fn prepare(&self, sql: &str, declarations: &str) -> Result<Prepared> {
        Ok(Prepared(Arc::new(Program::batch(self.state.source(sql), declarations)?)))
    }

    /// Runs a prepared batch and counts the rows that it changed.
    pub fn execute_prepared<'v>(
        &mut self,
        prepared: &Prepared,
        values: impl IntoValues<'v>,
    ) -> Result<u64> {
        self.run_prepared(prepared, values, &mut Discard)
    }

    /// Runs a prepared batch and gives its first result set.
    pub fn query_prepared<'v>(
        &mut self,
        prepared: &Prepared,
        values: impl IntoValues<'v>,
    ) -> Result<ResultSet> {
        let mut gather = Gather::default();
        self.run_prepared(prepared, values, &mut gather)?;
        Ok(gather.finish())
    }

    /// Runs a prepared batch, streams what happens to `sink`, and counts the rows that it changed.
    ///
    /// A value that is too long for its parameter is refused, not cut as T-SQL would cut it.
    pub fn run_prepared<'v>(
        &mut self,
        prepared: &Prepared,
        values: impl IntoValues<'v>,
        sink: &mut dyn Sink,
    ) -> Result<u64> {
        let mut run = Run::new(self, sink);
        values.with_values(|values| run.batch(Ok(&prepared.0), values));
        run.finish()
    }

    /// Runs one batch and streams what happens to `sink`. Every error that is not caught goes to
    /// the sink, and the first is also returned.
    pub fn run(&mut self, batch: &str, sink: &mut dyn Sink) -> Result<()> {
        self.run_inferred(batch, &[], sink).map(drop)
    }

    /// Like [`Session::run`], for a script of batches between `GO` lines. Errors name the script's lines.
    pub fn run_script(&mut self, script: &str, sink: &mut dyn Sink) -> Result<()> {
        let (mut run, mut shared) = (Run::new(self, sink), Script::default());
        for batch in syntax::batches(script) {
            let source = Source { first_line: batch.first_line, ..run.state().source(batch.text) };
            let program = shared.batch(source, "");
            for _ in 0..batch.repeat {
                run.batch(program.as_ref().map_err(Error::clone), &[]);
                if run.has_stopped() {
                    return run.finish().map(drop);
                }
            }
        }
        run.finish().map(drop)
    }

    /// Calls a procedure, writes its `OUTPUT` values back into `arguments`, and gives its return code.
    pub fn call(
        &mut self,
        procedure: &str,
        arguments: &mut [Argument],
        sink: &mut dyn Sink,
    ) -> Result<i32> {
        let mut run = Run::new(self, sink);
        let status = run.remote_call(procedure, arguments);
        run.finish().map(|_| status)
    }

    fn run_inferred(
        &mut self,
        sql: &str,
        values: &[Value<'_>],
        sink: &mut dyn Sink,
    ) -> Result<u64> {
        let (declarations, nulls) = arguments::infer_declarations(values);
        let program =
            self.programs.batch(Source { nulls: &nulls, ..self.state.source(sql) }, &declarations);
        let typed: Vec<_> =
            values.iter().filter(|value| !value.is_null()).map(Value::borrowed).collect();
        let mut run = Run::new(self, sink);
        run.batch(program.as_deref().map_err(Error::clone), &typed);
        run.finish()
    }

    /// Makes a database the current one, as `USE` does.
    pub fn use_database(&mut self, name: &str) -> Result<()> {
        self.state.caller =
            self.state.caller.using(&self.transactions.store_catalog(&self.state), name)?;
        Ok(())
    }

    /// The current database.
    pub fn database(&self) -> &str {
        self.state.caller.database()
    }

    /// The session's number, `@@SPID`.
    pub fn id(&self) -> i16 {
        self.state.id()
    }

    /// `@@TRANCOUNT`: zero unless a transaction is open.
    pub fn transaction_count(&self) -> u32 {
        self.state.transaction_count()
    }

    /// The work that its queries and changes of rows have done since this was last called.
    pub fn take_work(&mut self) -> Work {
        std::mem::take(&mut self.state.status.work)
    }

    /// Chooses what follows an error that is not caught.
    pub fn set_on_error(&mut self, on_error: OnError) {
        self.on_error = on_error;
    }

    /// A handle by which another thread can stop what this session runs.
    pub fn canceller(&self) -> Canceller {
        self.state.canceller.clone()
    }

    /// Rolls back, and forgets everything since the login: database, options, temporary tables,
    /// cursors, context and prepared handles.
    pub fn reset(&mut self) {
        self.transactions = Transactions::default();
        self.programs.forget_handles();
        self.state.reset(self.origin.clone());
    }
}
