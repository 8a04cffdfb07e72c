//! `BEGIN`, `COMMIT`, `ROLLBACK` and `SAVE TRANSACTION`. Only the outermost pair has an effect.

use super::Run;
use crate::session::transactions::doomed;
use crate::session::{Event, TransactionChange};
use crate::syntax::ast::{Expr, TransactionVerb};
use crate::{Ends, Error, Result};

impl Run<'_> {
    pub(super) fn transaction(&mut self, verb: TransactionVerb, name: Option<&Expr>) -> Result<()> {
        let name = name.map(|name| self.text(name)).transpose()?.flatten();
        let is_open = self.state.transaction_count > 0;
        match (verb, name) {
            (TransactionVerb::Begin, name) => {
                self.begin_implicitly();
                if !is_open {
                    self.transactions.name = name;
                }
                self.begin();
                Ok(())
            }
            (TransactionVerb::Commit, _) if !is_open => {
                Err(Error::new(3902, "COMMIT found no open transaction."))
            }
            (TransactionVerb::Rollback, _) if !is_open => {
                Err(Error::new(3903, "ROLLBACK found no open transaction."))
            }
            (TransactionVerb::Save, _) if !is_open => {
                Err(Error::new(628, "SAVE TRANSACTION found no open transaction.")
                    .ending(Ends::Batch))
            }
            (TransactionVerb::Commit | TransactionVerb::Save, _) if self.state.doomed => {
                Err(doomed())
            }
            (TransactionVerb::Commit, _) => self.commit(),
            (TransactionVerb::Save, name) => {
                self.transactions.save(name.unwrap_or_default());
                Ok(())
            }
            (TransactionVerb::Rollback, Some(name)) if self.transactions.has_savepoint(&name) => {
                if self.state.doomed {
                    return Err(Error::new(
                        3931,
                        "A doomed transaction cannot go back to a savepoint; roll all of it back.",
                    ));
                }
                self.transactions.rollback_to(&name)
            }
            (TransactionVerb::Rollback, Some(name))
                if self.transactions.name.as_ref() != Some(&name) =>
            {
                Err(Error::new(
                    6401,
                    format!("No savepoint is named {name}, nor is the outermost transaction."),
                ))
            }
            (TransactionVerb::Rollback, _) => {
                self.roll_back();
                Ok(())
            }
        }
    }

    /// Under `IMPLICIT_TRANSACTIONS`, opens a transaction if there is none.
    pub(super) fn begin_implicitly(&mut self) {
        if self.state.settings.implicit_transactions && self.state.transaction_count == 0 {
            self.begin();
        }
    }

    fn begin(&mut self) {
        self.state.transaction_count = self.state.transaction_count.saturating_add(1);
        if self.state.transaction_count == 1 {
            self.output.send(Event::Transaction(TransactionChange::Began));
        }
    }

    fn commit(&mut self) -> Result<()> {
        if self.state.transaction_count > 1 {
            self.state.transaction_count -= 1;
            return Ok(());
        }
        let committed = self.transactions.commit(self.state);
        self.end(if committed.is_ok() {
            TransactionChange::Committed
        } else {
            TransactionChange::RolledBack
        });
        committed
    }

    /// Rolls back the open transaction, if there is one.
    pub(super) fn roll_back(&mut self) {
        if self.state.transaction_count > 0 {
            self.transactions.rollback();
            self.end(TransactionChange::RolledBack);
        }
    }

    fn end(&mut self, change: TransactionChange) {
        let state = &mut *self.state;
        (state.transaction_count, state.doomed) = (0, false);
        if state.settings.cursor_close_on_commit {
            state
                .cursors
                .values_mut()
                .chain(state.frame.cursors.values_mut())
                .for_each(|cursor| cursor.open = None);
        }
        self.output.send(Event::Transaction(change));
    }
}
