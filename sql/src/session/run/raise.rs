//! What an error does: which `CATCH` block takes it, or else how much it ends.
//!
//! | The error ends | In `TRY` | Outside `TRY` |
//! |---|---|---|
//! | its statement | caught | the next statement runs |
//! | its scope | caught only by a caller | the caller's next statement runs |
//! | its batch | caught | the next batch runs |
//! | its transaction | caught; the transaction is doomed | rolled back; the next batch runs |
//!
//! `XACT_ABORT` moves every error but `RAISERROR`'s to the last row.

use super::{Flow, Halt, Run};
use crate::session::OnError;
use crate::session::state::Caught;
use crate::{Ends, Error};

/// From this severity on an error is fatal, and cannot be caught.
const FATAL_SEVERITY: u8 = 20;

impl Run<'_> {
    /// Deals with the failure of the statement on `line`.
    pub(super) fn raise(&mut self, error: Error, line: u32) -> Flow {
        let aborts = self.state.settings.xact_abort;
        self.dispatch(self.placed(error, line), aborts)
    }

    /// Like [`Run::raise`], for the errors that `XACT_ABORT` does not heed.
    pub(super) fn raise_mildly(&mut self, error: Error, line: u32) -> Flow {
        self.dispatch(self.placed(error, line), false)
    }

    pub(super) fn placed(&self, error: Error, line: u32) -> Error {
        match &self.state.frame.procedure {
            // An error that has a line, as one thrown again has, belongs where it first arose.
            Some((name, _)) if error.line().is_none() => error.at_line(line).in_procedure(name),
            _ => error.at_line(line),
        }
    }

    fn dispatch(&mut self, error: Error, aborts: bool) -> Flow {
        let frame = &self.state.frame;
        let ends_transaction = aborts || error.ends() == Ends::Transaction;
        let is_compile_error = error.ends() == Ends::Scope;
        let is_fatal = error.severity() >= FATAL_SEVERITY || self.is_interrupted();
        self.state.status.row_count = 0;

        if !is_fatal && (frame.caller_tries || frame.open_tries > 0 && !is_compile_error) {
            let line = error.line().unwrap_or(1);
            let line = line.checked_sub(frame.lines_before).filter(|&own| own > 0).unwrap_or(line);
            self.state.status.error_number = error.number();
            self.state.doomed |= ends_transaction && self.state.transaction_count > 0;
            let passes_level = is_compile_error.then_some(frame.level);
            return Err(Halt::Caught(Box::new(Caught { error, line, passes_level })));
        }
        let ends = error.ends();
        self.report(error);
        if ends_transaction {
            self.roll_back();
        }
        match ends {
            _ if is_fatal || ends_transaction || self.on_error == OnError::Stop => {
                Err(Halt::EndBatch)
            }
            Ends::Statement => Ok(()),
            Ends::Scope => Err(Halt::EndScope),
            Ends::Batch | Ends::Transaction => Err(Halt::EndBatch),
        }
    }
}
