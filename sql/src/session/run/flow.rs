//! Control flow, and the dispatch of every other statement.

use rowtide::types::Type;

use super::{Flow, Halt, Run};
use crate::exec::Host;
use crate::security::Caller;
use crate::session::program::Program;
use crate::syntax::ast::{Branch, Expr, Statement, StatementKind};
use crate::{Result, stack};

impl Run<'_> {
    pub(super) fn block(&mut self, program: &Program, statements: &[Statement]) -> Flow {
        let mut rest = statements.iter();
        while let Some(statement) = rest.next() {
            match self.statement(program, statement) {
                Err(Halt::Goto(label)) => {
                    rest = statements.iter();
                    if !rest.any(|statement| matches!(&statement.kind, StatementKind::Label(own) if *own == label)) {
                        return Err(Halt::Goto(label));
                    }
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn statement(&mut self, program: &Program, statement: &Statement) -> Flow {
        match self.start_step().map_err(Halt::from).and_then(|()| self.step(program, statement)) {
            Err(Halt::Failed(error)) => self.raise(error, statement.line),
            outcome => outcome,
        }
    }

    fn start_step(&mut self) -> Result<()> {
        self.state.now.set(None);
        self.state.check_cancelled()?;
        self.output.check()
    }

    fn step(&mut self, program: &Program, statement: &Statement) -> Flow {
        let slot = program.plan_slot(statement.id);
        let row_count = match &statement.kind {
            StatementKind::Set(settings) => {
                settings.iter().try_for_each(|setting| self.set(setting)).map(|()| 0)?
            }
            _ if self.state.settings.no_exec => return Ok(()),

            // These leave `@@ROWCOUNT` and `@@ERROR` to the statements inside them.
            StatementKind::Block(statements) => {
                return stack::deeper(|| self.block(program, statements));
            }
            StatementKind::If(branches, otherwise) => {
                return self.conditional(program, branches, otherwise.as_deref());
            }
            StatementKind::While(branch) => return self.repeat(program, branch),
            StatementKind::Try(attempt, handler) => {
                return stack::deeper(|| self.attempt(program, attempt, handler));
            }
            StatementKind::Declare(assignments) => return self.declare(program, assignments),
            StatementKind::Execute(execute) => {
                self.call_line = statement.line;
                return self.execute(execute);
            }
            StatementKind::RaiseError(arguments, options) => {
                return self.raise_error(arguments, options, statement.line);
            }
            StatementKind::Label(_) => return Ok(()),
            StatementKind::Goto(label) => return Err(Halt::Goto(label.clone())),
            StatementKind::Break => return Err(Halt::Break),
            StatementKind::Continue => return Err(Halt::Continue),
            StatementKind::Return(status) => {
                return Err(Halt::Return(self.return_code(status.as_ref())?));
            }
            StatementKind::Throw(arguments) => {
                return Err(self.thrown(arguments.as_deref())?.into());
            }

            StatementKind::Dml(dml) => self.dml(slot, dml)?,
            StatementKind::Lifted(form, literals) => {
                self.state.literals = literals.clone();
                self.dml(Some(&program.form_slot(form)), &form.dml)?
            }
            StatementKind::Assign(variable, value) => {
                let value = self.value_as(slot, value, self.state.variable_type(variable.slot)?)?;
                self.state.set_variable(variable.slot, value);
                1
            }
            StatementKind::Cursor(name, verb) => self.cursor(name, verb)?,
            StatementKind::Ddl(ddl) => self.define(ddl).map(|()| 0)?,
            StatementKind::CheckIdentity(check) => self.check_identity(check).map(|()| 0)?,
            StatementKind::Transaction(verb, name) => {
                self.transaction(*verb, name.as_ref()).map(|()| 0)?
            }
            StatementKind::Print(value) => self.print(slot, value, statement.line).map(|()| 0)?,
            StatementKind::WaitDelay(time) => self.wait_delay(time).map(|()| 0)?,
            StatementKind::WaitTime(time) => self.wait_until(time).map(|()| 0)?,
            StatementKind::Use(database) => self.use_database(database).map(|()| 0)?,
            StatementKind::ExecuteAsUser(name) => {
                self.impersonate(name, Caller::as_user).map(|()| 0)?
            }
            StatementKind::ExecuteAsLogin(name) => {
                self.impersonate(name, Caller::as_login).map(|()| 0)?
            }
            StatementKind::Revert => self.revert().map(|()| 0)?,
            // Every commit is durable already.
            StatementKind::Checkpoint => 0,
        };
        self.succeed(row_count);
        Ok(())
    }

    pub(super) fn succeed(&mut self, row_count: u64) {
        (self.state.status.row_count, self.state.status.error_number) = (row_count, 0);
    }

    /// All the initial values of one `DECLARE` see the `@@ROWCOUNT` and `@@ERROR` from before it.
    fn declare(&mut self, program: &Program, assignments: &[Statement]) -> Flow {
        let before = self.state.status;
        assignments.iter().try_for_each(|assignment| {
            self.state.status = before;
            self.statement(program, assignment)
        })
    }

    /// Whether a branch's condition holds; nothing if it failed, and the next statement is to run.
    fn holds(&mut self, program: &Program, branch: &Branch) -> Flow<Option<bool>> {
        match self
            .start_step()
            .and_then(|()| self.test(program.plan_slot(branch.id), &branch.condition))
        {
            Ok(holds) => {
                self.succeed(0);
                Ok(Some(holds))
            }
            Err(error) => self.raise(error, branch.line).map(|()| None),
        }
    }

    fn conditional<'s>(
        &mut self,
        program: &Program,
        branches: &'s [Branch],
        mut chosen: Option<&'s Statement>,
    ) -> Flow {
        for branch in branches {
            match self.holds(program, branch)? {
                Some(false) => continue,
                Some(true) => chosen = Some(&branch.body),
                None => chosen = None,
            }
            break;
        }
        chosen.map_or(Ok(()), |body| stack::deeper(|| self.statement(program, body)))
    }

    fn repeat(&mut self, program: &Program, branch: &Branch) -> Flow {
        while self.holds(program, branch)? == Some(true) {
            match stack::deeper(|| self.statement(program, &branch.body)) {
                Err(Halt::Break) => break,
                Ok(()) | Err(Halt::Continue) => {}
                halted => return halted,
            }
        }
        Ok(())
    }

    fn attempt(&mut self, program: &Program, attempt: &[Statement], handler: &[Statement]) -> Flow {
        self.state.frame.open_tries += 1;
        let outcome = self.block(program, attempt);
        self.state.frame.open_tries -= 1;
        match outcome {
            Err(Halt::Caught(caught)) if caught.passes_level != Some(self.state.frame.level) => {
                self.state.caught.push(*caught);
                let handled = self.block(program, handler);
                self.state.caught.pop();
                self.state.status.error_number =
                    if handled.is_ok() { 0 } else { self.state.status.error_number };
                handled
            }
            outcome => outcome,
        }
    }

    fn return_code(&mut self, status: Option<&Expr>) -> Result<i32> {
        let code = status.map(|status| self.value_as(None, status, Type::Int)).transpose()?;
        self.succeed(1);
        Ok(code.and_then(|code| code.as_int()).unwrap_or(0) as i32)
    }
}
