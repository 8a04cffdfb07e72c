//! A session's three homes for tables, and its transaction over them.
//!
//! Temporary tables and table variables live in two private engines of the session's own, opened
//! on first use, so keys, identities and constraints work in them as in the store. Temporary tables
//! take part in the session's transaction; table variables never do, so `ROLLBACK` leaves them.
//!
//! An open transaction begins in an engine only when it first needs to. So one that only reads
//! committed rows costs nothing, and a savepoint may predate either part.

use std::sync::Arc;

use rowtide::env::MemoryFileSystem;
use rowtide::log::LogPosition;
use rowtide::{
    Background, Catalog, Engine, EngineError, Isolation, Options, Savepoint, Snapshot, Transaction,
};

use super::State;
use crate::exec::{Access, Homes, Need, SqlRules, Storage};
use crate::syntax::ast::IsolationLevel;
use crate::{Error, Result};

/// The working memory of each of a session's own engines. Further rows go to scratch files.
const LOCAL_BUDGET_BYTES: usize = 32 << 20;

/// What a statement needs of each home.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs<'a> {
    pub homes: Homes<Need>,
    /// Whether a hint asks that what it reads stay unchanged.
    pub locks: bool,
    /// One that was taken for this statement already.
    pub snapshot: Option<&'a Snapshot>,
}

struct Mark {
    name: String,
    store: Option<Savepoint>,
    temporary: Option<Savepoint>,
}

#[derive(Default)]
pub(super) struct Transactions {
    in_store: Option<Transaction>,
    in_temporaries: Option<Transaction>,
    /// The name of the outermost `BEGIN TRANSACTION`.
    pub name: Option<String>,
    marks: Vec<Mark>,
    temporaries: Option<Engine>,
    variables: Option<Engine>,
}

fn opened<'a>(engine: &'a mut Option<Engine>, state: &State) -> Result<&'a Engine> {
    match engine {
        Some(engine) => Ok(engine),
        None => {
            let overflow = Arc::clone(&state.store.engine().options().file_system);
            let options = Options {
                file_system: Arc::new(MemoryFileSystem::overflowing_to(overflow)),
                background: Background::Inline,
                memory_budget_bytes: LOCAL_BUDGET_BYTES,
                ..Options::default()
            };
            let new = Engine::open("tempdb", options)?;
            // Nothing captures these tables, so their log need only last until they are flushed.
            new.log().release_before(LogPosition::new(u64::MAX));
            new.set_row_rules(Arc::new(SqlRules::new(new.options())));
            Ok(engine.insert(new))
        }
    }
}

/// Commits carry the login as their author, and the session's context as their tags.
fn sign(tx: &mut Transaction, state: &State) {
    tx.set_author(state.caller.login_name());
    for (key, entry) in &state.session_context {
        if let Some(value) = &entry.value {
            tx.set_tag(key, value);
        }
    }
}

fn access(tx: Option<&mut Transaction>, need: Need) -> Access<'_> {
    match tx {
        Some(tx) if need == Need::Write => Access::Write(tx),
        Some(tx) => Access::Read(tx),
        None => Access::Unused,
    }
}

impl Transactions {
    pub(super) fn store_catalog(&self, state: &State) -> Arc<Catalog> {
        self.in_store.as_ref().map_or_else(|| state.store.catalog(), |tx| tx.catalog().clone())
    }

    pub(super) fn temporary_catalog(&self) -> Option<Arc<Catalog>> {
        match &self.in_temporaries {
            Some(tx) => Some(tx.catalog().clone()),
            None => self.temporaries.as_ref().map(Engine::catalog),
        }
    }

    pub(super) fn catalogs(&self, state: &State) -> Homes<Option<Arc<Catalog>>> {
        Homes { store: Some(self.store_catalog(state)), ..self.local_catalogs() }
    }

    /// All but the store's.
    #[inline]
    pub(super) fn local_catalogs(&self) -> Homes<Option<Arc<Catalog>>> {
        Homes {
            store: None,
            temporary: self.temporary_catalog(),
            variable: self.variables.as_ref().map(Engine::catalog),
        }
    }

    pub(super) fn open_temporaries(&mut self, state: &State) -> Result<()> {
        opened(&mut self.temporaries, state).map(drop)
    }

    /// Lets the next statement see what has been committed since the last.
    ///
    /// A transaction that has lost a conflict keeps its old view, and learns of it when it commits.
    pub(super) fn refresh(&mut self, state: &State) -> Result<()> {
        match &mut self.in_store {
            Some(tx) if state.settings.isolation != IsolationLevel::Snapshot => {
                match tx.refresh() {
                    Err(EngineError::Conflict) => Ok(()),
                    refreshed => Ok(refreshed?),
                }
            }
            _ => Ok(()),
        }
    }

    /// Runs one statement, which must undo its own writes if it fails.
    ///
    /// Outside a transaction a write to the store commits by itself, and `work` runs again after a
    /// conflict; so it must have no effect but through its storage and its result.
    pub(super) fn statement<T>(
        &mut self,
        state: &State,
        needs: Needs<'_>,
        mut work: impl FnMut(Storage<'_>) -> Result<T>,
    ) -> Result<T> {
        let Needs { homes, locks, snapshot } = needs;
        let is_open = state.transaction_count > 0;
        if state.doomed && (homes.store == Need::Write || homes.temporary == Need::Write) {
            return Err(doomed());
        }
        let level = state.settings.isolation;
        let holds_reads =
            locks || matches!(level, IsolationLevel::RepeatableRead | IsolationLevel::Serializable);
        let isolation =
            if holds_reads { Isolation::Serializable } else { Isolation::ReadCommitted };

        if is_open && homes.temporary == Need::Write && self.in_temporaries.is_none() {
            self.in_temporaries =
                Some(opened(&mut self.temporaries, state)?.begin(Isolation::ReadCommitted)?);
        }
        let pins_view = holds_reads || level == IsolationLevel::Snapshot;
        let joins = homes.store == Need::Write || homes.store == Need::Read && pins_view;
        if is_open && joins && self.in_store.is_none() {
            self.in_store = Some(state.store.begin(isolation)?);
        }

        let Self { in_store, in_temporaries, temporaries, variables, .. } = self;
        // Gives the statement's own local transactions back, to be committed once the store's is.
        // They are boxed because most statements have none, and would still copy their room.
        let mut attempt = |store: Access<'_>| -> Result<(T, [Option<Box<Transaction>>; 2])> {
            let begin = |engine: &mut Option<Engine>, need: Need| -> Result<Option<Box<_>>> {
                if need == Need::Nothing {
                    return Ok(None);
                }
                Ok(Some(Box::new(opened(engine, state)?.begin(Isolation::ReadCommitted)?)))
            };
            let mut temporary =
                if in_temporaries.is_some() { None } else { begin(temporaries, homes.temporary)? };
            let mut variable = begin(variables, homes.variable)?;
            let storage = Homes {
                store,
                temporary: access(
                    in_temporaries.as_mut().or(temporary.as_deref_mut()),
                    homes.temporary,
                ),
                variable: access(variable.as_deref_mut(), homes.variable),
            };
            Ok((work(storage)?, [temporary, variable]))
        };
        let (value, locals) = match (in_store, homes.store) {
            (Some(tx), need) => {
                tx.set_isolation(isolation);
                attempt(access(Some(tx), need))?
            }
            (None, Need::Nothing) => attempt(Access::Unused)?,
            (None, Need::Read) => {
                let snapshot = match snapshot {
                    Some(snapshot) => snapshot,
                    None => &state.store.snapshot(),
                };
                attempt(Access::Read(snapshot))?
            }
            (None, Need::Write) => {
                let signed = |tx: &mut Transaction| {
                    sign(tx, state);
                    attempt(Access::Write(tx))
                };
                state.store.write_with(isolation, signed)?.value
            }
        };
        for tx in locals.into_iter().flatten() {
            tx.commit()?;
        }
        Ok(value)
    }

    /// Runs `work` as one atomic statement that writes the store.
    pub(super) fn write_store<T>(
        &mut self,
        state: &State,
        mut work: impl FnMut(&mut Transaction) -> Result<T>,
    ) -> Result<T> {
        // What a definition depends on, such as the rows that a new constraint was checked against,
        // must still hold when it commits.
        let homes = Homes { store: Need::Write, ..Homes::default() };
        let needs = Needs { homes, locks: true, snapshot: None };
        self.statement(state, needs, |storage| match storage.store {
            Access::Write(tx) => atomically(tx, &mut work),
            Access::Read(_) | Access::Unused => Err(EngineError::ReadOnly.into()),
        })
    }

    /// Runs `work` as one atomic statement on the temporary tables, even in a doomed transaction.
    pub(super) fn write_temporaries<T>(
        &mut self,
        state: &State,
        work: impl FnMut(&mut Transaction) -> Result<T>,
    ) -> Result<T> {
        let engine = opened(&mut self.temporaries, state)?;
        match &mut self.in_temporaries {
            Some(tx) => atomically(tx, work),
            none if state.transaction_count > 0 => {
                atomically(none.insert(engine.begin(Isolation::ReadCommitted)?), work)
            }
            _ => Ok(engine.write(Isolation::ReadCommitted, work)?.value),
        }
    }

    pub(super) fn write_variables<T>(
        &mut self,
        state: &State,
        work: impl FnMut(&mut Transaction) -> Result<T>,
    ) -> Result<T> {
        Ok(opened(&mut self.variables, state)?.write(Isolation::ReadCommitted, work)?.value)
    }

    pub(super) fn save(&mut self, name: String) {
        let store = self.in_store.as_mut().map(Transaction::savepoint);
        self.marks.push(Mark {
            name,
            store,
            temporary: self.in_temporaries.as_mut().map(Transaction::savepoint),
        });
    }

    /// Rolls back to the last savepoint of that name, which stays.
    pub(super) fn rollback_to(&mut self, name: &str) -> Result<()> {
        let Some(position) = self.marks.iter().rposition(|mark| mark.name == name) else {
            return Ok(());
        };
        self.marks.truncate(position + 1);
        let mark = &self.marks[position];
        for (part, savepoint) in
            [(&mut self.in_store, &mark.store), (&mut self.in_temporaries, &mark.temporary)]
        {
            match (part.as_mut(), savepoint) {
                (Some(tx), Some(savepoint)) => tx.rollback_to(savepoint)?,
                _ => *part = None,
            }
        }
        Ok(())
    }

    pub(super) fn has_savepoint(&self, name: &str) -> bool {
        self.marks.iter().any(|mark| mark.name == name)
    }

    /// Ends the transaction, also if it fails.
    pub(super) fn commit(&mut self, state: &State) -> Result<()> {
        let (in_store, in_temporaries) = (self.in_store.take(), self.in_temporaries.take());
        self.rollback();
        if let Some(mut tx) = in_store {
            sign(&mut tx, state);
            tx.commit()?;
        }
        in_temporaries.map(Transaction::commit).transpose()?;
        Ok(())
    }

    pub(super) fn rollback(&mut self) {
        (self.in_store, self.in_temporaries, self.name) = (None, None, None);
        self.marks.clear();
    }
}

fn atomically<T>(
    tx: &mut Transaction,
    work: impl FnOnce(&mut Transaction) -> Result<T>,
) -> Result<T> {
    let savepoint = tx.savepoint();
    let outcome = work(tx);
    if outcome.is_err() {
        tx.rollback_to(&savepoint)?;
    }
    outcome
}

pub(super) fn doomed() -> Error {
    Error::new(
        3930,
        "An error has doomed the transaction, so it can neither write nor commit; roll it back.",
    )
}
