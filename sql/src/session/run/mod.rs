//! The interpreter: one [`Run`] for each call of a session.
//!
//! An error is dealt with at the statement where it arises (see `raise`). What then travels up
//! through blocks and procedures is a [`Halt`], which says only how far to go.

mod context;
mod cursors;
mod definitions;
mod describe;
mod dynamic;
mod each_table;
mod flow;
mod messages;
mod plans;
mod procedures;
mod raise;
mod rows;
mod scopes;
mod settings;
mod system_call;
mod transaction;

use rowtide::types::Value;

pub(crate) use self::context::SET_SESSION_CONTEXT;
pub(crate) use self::system_call::{Call, SystemParameter, SystemProcedure};
use super::output::Output;
use super::program::{Program, Programs};
use super::state::Caught;
use super::transactions::Transactions;
use super::{Argument, Event, OnError, Session, Sink, State};
use crate::exec::Host;
use crate::scalar::{self, Conversion};
use crate::{Ends, Error, Result, syntax};

/// Why the statements of a block stop before its end.
enum Halt {
    /// The statement has failed, and nothing has been done about it yet.
    Failed(Error),
    /// An error is on its way to a `CATCH` block.
    Caught(Box<Caught>),
    /// An error that has been reported ends the procedure, or the dynamic SQL.
    EndScope,
    /// An error that has been reported ends the client's batch.
    EndBatch,
    Return(i32),
    Break,
    Continue,
    Goto(String),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

type Flow<T = ()> = Result<T, Halt>;

pub(super) struct Run<'a> {
    state: &'a mut State,
    transactions: &'a mut Transactions,
    programs: &'a mut Programs,
    output: Output<'a>,
    on_error: OnError,
    first_error: Option<Error>,
    rows_changed: u64,
    /// The line of the latest `EXEC`.
    call_line: u32,
}

impl<'a> Run<'a> {
    pub(super) fn new(session: &'a mut Session, sink: &'a mut dyn Sink) -> Self {
        let Session { state, transactions, programs, on_error, .. } = session;
        let output = Output::new(sink);
        Self {
            state,
            transactions,
            programs,
            output,
            on_error: *on_error,
            first_error: None,
            rows_changed: 0,
            call_line: 1,
        }
    }

    pub(super) fn state(&self) -> &State {
        self.state
    }

    /// Runs a batch of the client's, or reports why it did not parse.
    pub(super) fn batch(&mut self, program: Result<&Program>, values: &[Value<'_>]) {
        match program {
            Ok(program) => self.outermost(program, |run| {
                run.set_parameters(program, values)?;
                run.block(program, &program.batch.statements)
            }),
            Err(error) => self.report(error),
        }
    }

    /// Calls a procedure for the client, outside any batch, and gives its return code.
    pub(super) fn remote_call(&mut self, procedure: &str, arguments: &mut [Argument]) -> i32 {
        let mut status = 0;
        self.outermost(&Program::empty(), |run| {
            let name = syntax::parse_object_name(procedure)
                .ok_or_else(|| procedures::not_found(procedure))?;
            run.call(&name, arguments, &mut status)
        });
        status
    }

    fn outermost(&mut self, program: &Program, work: impl FnOnce(&mut Self) -> Flow) {
        self.state.frame.lines_before = program.first_line - 1;
        let outcome = self.declare_variables(program).map_err(Halt::from).and_then(|()| work(self));
        if let Err(Halt::Failed(error)) = outcome {
            drop(self.raise(error, program.first_line));
        }
        if let Err(error) = self.drop_variables() {
            self.report(error);
        }
        if self.state.doomed {
            self.report(Error::new(
                3998,
                "The batch ended in a doomed transaction, which is rolled back.",
            ));
            self.roll_back();
        }
    }

    fn set_parameters(&mut self, program: &Program, values: &[Value<'_>]) -> Result<()> {
        let (wanted, given) = (program.parameters.len(), values.len());
        if wanted != given {
            let text =
                format!("The batch has {wanted} parameter(s), but {given} value(s) were given.");
            return Err(
                Error::new(if given < wanted { 8178 } else { 8144 }, text).ending(Ends::Batch)
            );
        }
        for (slot, value) in values.iter().enumerate() {
            let ty = self.state.variable_type(slot)?;
            if scalar::is_plainly_of(value, ty) {
                self.state.set_variable(slot, value.borrowed().into_owned());
                continue;
            }
            let conversion = Conversion::assignment(scalar::type_of(value), ty)?;
            let value = conversion.apply(value.borrowed(), &self.state.context())?;
            self.state.set_variable(slot, value.into_owned());
        }
        Ok(())
    }

    /// Whether no further batch of a script should run.
    pub(super) fn has_stopped(&self) -> bool {
        self.is_interrupted() || self.on_error == OnError::Stop && self.first_error.is_some()
    }

    fn is_interrupted(&self) -> bool {
        self.state.canceller.is_raised() || self.output.has_failed()
    }

    fn report(&mut self, error: Error) {
        self.state.status.error_number = error.number();
        self.output.send(Event::Error(&error));
        self.first_error.get_or_insert(error);
    }

    /// The first error, or else the number of rows changed.
    pub(super) fn finish(self) -> Result<u64> {
        self.state.canceller.withdraw();
        self.first_error.map_or_else(|| self.output.check(), Err).map(|()| self.rows_changed)
    }
}
