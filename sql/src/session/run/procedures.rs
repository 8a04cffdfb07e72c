//! `EXECUTE`: finding what is meant, and calling users' procedures.

use std::fmt::Display;
use std::sync::Arc;

use rowtide::types::{Type, Value};

use super::scopes::Entry;
use super::{Flow, Halt, Run};
use crate::ddl::{self, Object};
use crate::exec::Host;
use crate::security::Permission;
use crate::session::arguments::{self, Binding, Callee, Formal, convert};
use crate::session::program::Program;
use crate::session::{Argument, Event};
use crate::syntax::ast::{self, Execute, ExecuteTarget, Expr, ObjectName};
use crate::{Ends, Error, Result, syntax};

/// The return code of a procedure that an error of the usual severity has ended.
const FAILED: i32 = -6;

pub(super) fn not_found(name: impl Display) -> Error {
    Error::new(2812, format!("There is no procedure '{name}'.")).with_state(62)
}

impl Run<'_> {
    pub(super) fn execute(&mut self, execute: &Execute) -> Flow {
        self.transactions.refresh(self.state)?;
        let named;
        let name = match &execute.target {
            ExecuteTarget::Text(pieces) => return self.execute_text(pieces),
            ExecuteTarget::Procedure(name) => name,
            ExecuteTarget::Named(variable) => {
                let text = self.state.variable(variable.slot).as_text().unwrap_or("");
                named = syntax::parse_object_name(text).ok_or_else(|| not_found(text))?;
                &named
            }
        };
        let mut arguments = execute
            .arguments
            .iter()
            .map(|argument| self.argument(argument))
            .collect::<Result<Vec<_>>>()?;
        let mut status = 0;
        let called = self.call(name, &mut arguments, &mut status);
        // A call that failed before it ran leaves the variable as it was.
        if let Some(variable) = execute.status.as_ref().filter(|_| called.is_ok() || status != 0) {
            let ty = self.state.variable_type(variable.slot)?;
            let status = convert(Value::Int(status.into()), Type::Int, ty, &self.state.context())?;
            self.state.set_variable(variable.slot, status);
        }
        called?;
        for (written, argument) in execute.arguments.iter().zip(arguments) {
            if let (true, Expr::Variable(variable), Some(value)) =
                (written.output, &written.value, argument.value)
            {
                self.state.set_variable(variable.slot, value);
            }
        }
        Ok(())
    }

    fn argument(&mut self, written: &ast::Argument) -> Result<Argument> {
        let (value, ty) = match &written.value {
            Expr::Default => (None, Type::Int),
            value => self.value(None, value).map(|(value, ty)| (Some(value), ty))?,
        };
        Ok(Argument { name: written.name.clone(), ty, value, output: written.output })
    }

    /// Calls a system procedure or, if there is none of that name, a user's.
    pub(super) fn call(
        &mut self,
        name: &ObjectName,
        arguments: &mut [Argument],
        status: &mut i32,
    ) -> Flow {
        if !self.call_system(name, arguments, status)? {
            let (program, entry) = self.procedure(name)?.ok_or_else(|| not_found(name))?;
            *status = self.invoke(&program, entry, arguments)?;
        }
        if self.state.frame.level == 0 && self.output.diverted.is_none() {
            self.output.send(Event::Returned(*status));
        }
        Ok(())
    }

    /// A user's procedure that the caller may run, and what it runs as.
    pub(super) fn procedure(&mut self, name: &ObjectName) -> Result<Option<(Arc<Program>, Entry)>> {
        let catalog = self.transactions.store_catalog(self.state);
        let module = match ddl::find(&catalog, &self.state.caller, name)? {
            Some(Object::Module(module)) => module,
            Some(Object::Table(_)) => {
                return Err(Error::new(2809, format!("{name} is a table, so EXEC cannot run it.")));
            }
            None => return Ok(None),
        };
        self.state.caller.check(&catalog, Permission::Execute, &module.name)?;
        let program = self.programs.procedure(&module.text)?;
        let caller = self.state.caller.inside(&catalog, &module)?;
        Ok(Some((program, Entry { caller, procedure: Some((module.name.table, module.id)) })))
    }

    /// Runs a program in a scope of its own, and gives its return code.
    pub(super) fn invoke(
        &mut self,
        program: &Program,
        entry: Entry,
        arguments: &mut [Argument],
    ) -> Flow<i32> {
        let procedure = entry.procedure.as_ref().map(|(name, _)| name.clone());
        let callee = procedure.as_deref().map_or(Callee::Batch, Callee::Procedure);
        let transactions_before = self.state.transaction_count;
        let status = self.nested(entry, |run| {
            // To the caller, a call that cannot start is a failure of its own statement.
            let (formals, sources) = run
                .enter(program, callee, arguments)
                .map_err(|error| error.ending(Ends::Statement))?;
            let status = match run.block(program, &program.batch.statements) {
                Ok(()) => 0,
                Err(Halt::Return(status)) => status,
                Err(Halt::EndScope) => return Ok(FAILED),
                Err(halt) => return Err(halt),
            };
            if arguments.iter().any(|argument| argument.output) {
                let values =
                    (0..formals.len()).map(|slot| run.state.variable(slot).clone()).collect();
                arguments::write_back(
                    &formals,
                    Binding { values, sources },
                    arguments,
                    &run.state.context(),
                )?;
            }
            Ok(status)
        })?;
        let transactions = self.state.transaction_count;
        if transactions != transactions_before && !self.state.settings.implicit_transactions {
            let text = format!(
                "@@TRANCOUNT was {transactions_before} before EXECUTE and is {transactions} after it; match each BEGIN TRANSACTION with a COMMIT."
            );
            return Err(Error::new(266, text).with_state(2).into());
        }
        Ok(status)
    }

    /// Declares a program's variables and sets its parameters; tells which argument gave each.
    fn enter<'p>(
        &mut self,
        program: &'p Program,
        callee: Callee<'_>,
        arguments: &[Argument],
    ) -> Result<(Vec<Formal<'p>>, Vec<Option<usize>>)> {
        self.declare_variables(program)?;
        let mut formals = Vec::with_capacity(program.parameters.len());
        for (slot, parameter) in program.parameters.iter().enumerate() {
            let ty = self.state.variable_type(slot)?;
            let default = match &parameter.default {
                Some(default) => {
                    let (value, from) = self.value(None, default)?;
                    Some(convert(value, from, ty, &self.state.context())?)
                }
                None => None,
            };
            formals.push(Formal {
                name: &parameter.name,
                other_name: None,
                ty,
                default,
                output: parameter.output,
            });
        }
        let Binding { values, sources } =
            arguments::bind(callee, &formals, arguments, &self.state.context())?;
        for (slot, value) in values.into_iter().enumerate() {
            self.state.set_variable(slot, value);
        }
        Ok((formals, sources))
    }
}
