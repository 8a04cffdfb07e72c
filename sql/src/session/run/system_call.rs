//! Calling the system's procedures, and what they can ask of the session while they run.

use std::sync::Arc;
use std::time::Duration;

use rowtide::types::{Type, Value};
use rowtide::{Catalog, Store, Transaction};

use super::{Flow, Run, dynamic};
use crate::exec::{Host, ResultColumn};
use crate::scalar;
use crate::security::Caller;
use crate::session::arguments::{self, Binding, Callee, Formal, convert};

use crate::session::{Argument, Event, State};
use crate::syntax::ast::ObjectName;
use crate::{Ends, Error, Result, ddl, system};

/// A procedure that is written in Rust. If it fails, its return code is 1.
pub(crate) struct SystemProcedure {
    pub name: &'static str,
    pub parameters: &'static [SystemParameter],
    pub run: fn(&mut Call<'_, '_>) -> Result<()>,
}

#[derive(Clone, Copy)]
pub(crate) struct SystemParameter {
    name: &'static str,
    other_name: Option<&'static str>,
    ty: Type,
    required: bool,
    output: bool,
}

impl SystemParameter {
    pub(crate) const fn required(name: &'static str, ty: Type) -> Self {
        Self { name, other_name: None, ty, required: true, output: false }
    }

    /// It is NULL if it is left out, or given as `DEFAULT`.
    pub(crate) const fn optional(name: &'static str, ty: Type) -> Self {
        Self { required: false, ..Self::required(name, ty) }
    }

    pub(crate) const fn output(self) -> Self {
        Self { output: true, ..self }
    }

    /// A second name under which it can be passed.
    pub(crate) const fn also(self, name: &'static str) -> Self {
        Self { other_name: Some(name), ..self }
    }

    fn formal(&self) -> Formal<'static> {
        let Self { name, other_name, ty, required, output } = *self;
        Formal { name, other_name, ty, default: (!required).then_some(Value::Null), output }
    }
}

/// One call of a system procedure. Parameters are numbered from 0, in their declared order.
pub(crate) struct Call<'r, 'a> {
    pub(super) run: &'r mut Run<'a>,
    name: &'r str,
    parameters: &'r [SystemParameter],
    values: Vec<Value<'static>>,
    given: Vec<bool>,
    status: i32,
}

impl Call<'_, '_> {
    pub(crate) fn value(&self, parameter: usize) -> &Value<'static> {
        self.values.get(parameter).unwrap_or(&Value::Null)
    }

    pub(crate) fn values(&self) -> &[Value<'static>] {
        &self.values
    }

    pub(crate) fn text(&self, parameter: usize) -> Option<&str> {
        self.value(parameter).as_text()
    }

    /// The value of an integer or a bit.
    pub(crate) fn int(&self, parameter: usize) -> Option<i64> {
        match self.value(parameter) {
            Value::Bit(bit) => Some((*bit).into()),
            value => value.as_int(),
        }
    }

    /// Tells an explicit NULL from a parameter that was left out.
    pub(crate) fn is_given(&self, parameter: usize) -> bool {
        self.given.get(parameter).is_some_and(|&given| given)
    }

    pub(crate) fn set_output(&mut self, parameter: usize, value: Value<'static>) -> Result<()> {
        if let (Some(slot), Some(declared)) =
            (self.values.get_mut(parameter), self.parameters.get(parameter))
        {
            let from = scalar::type_of(&value).ty;
            *slot = convert(value, from, declared.ty, &self.run.state.context())?;
        }
        Ok(())
    }

    pub(crate) fn state(&self) -> &State {
        self.run.state
    }

    pub(crate) fn store(&self) -> &Store {
        &self.run.state.store
    }

    pub(crate) fn caller(&self) -> &Caller {
        &self.run.state.caller
    }

    /// The catalog, with the open transaction's edits.
    pub(crate) fn catalog(&self) -> Arc<Catalog> {
        self.run.transactions.store_catalog(self.run.state)
    }

    pub(crate) fn in_transaction(&self) -> bool {
        self.run.state.transaction_count > 0
    }

    /// Writes atomically: within the open transaction, or else in a commit of its own, for which
    /// `work` may run more than once.
    pub(crate) fn write<T>(
        &mut self,
        mut work: impl FnMut(&mut Transaction, &State) -> Result<T>,
    ) -> Result<T> {
        self.run.begin_implicitly();
        let state = &*self.run.state;
        self.run.transactions.write_store(state, |tx| work(tx, state))
    }

    pub(crate) fn message(&mut self, number: u32, text: impl Into<String>) -> Result<()> {
        self.run.output.send(Event::Message(
            &Error::new(number, text).with_severity(0).in_procedure(self.name),
        ));
        self.run.output.check()
    }

    pub(crate) fn result(
        &mut self,
        columns: &[ResultColumn],
        rows: &[Vec<Value<'static>>],
    ) -> Result<()> {
        self.run.send_rows(columns, rows)?;
        self.run.succeed(rows.len() as u64);
        Ok(())
    }

    /// Sends an error that no `CATCH` block takes and that ends nothing. The return code is 1.
    pub(crate) fn report(&mut self, error: Error) -> Result<()> {
        self.status = 1;
        let error = error.in_procedure(self.name).at_line(self.run.call_line);
        self.run.output.send(Event::Error(&error));
        self.run.output.check()
    }

    /// Waits, unless the session is cancelled.
    pub(crate) fn sleep(&self, duration: Duration) -> Result<()> {
        self.run.state.canceller.sleep(duration)
    }
}

impl Run<'_> {
    /// Calls the system procedure of that name, in the database that it names; tells whether there is one.
    pub(super) fn call_system(
        &mut self,
        name: &ObjectName,
        arguments: &mut [Argument],
        status: &mut i32,
    ) -> Flow<bool> {
        let schema = name.schema.as_deref();
        let in_sys = schema
            .is_none_or(|schema| ["sys", "dbo"].iter().any(|own| own.eq_ignore_ascii_case(schema)));

        let database = name.database.as_deref();

        if let Some(dynamic) = dynamic::procedure(&name.name).filter(|_| in_sys) {
            *status = self.in_database(database, |run| dynamic(run, arguments))?;
        } else if let Some(found) = system::procedure(schema, &name.name) {
            self.in_database(database, |run| {
                run.run_system(found.name, found.parameters, found.run, arguments, status)
            })?;
        } else if let Some(found) = ddl::procedure(&name.name).filter(|_| in_sys) {
            let parameter = |(position, &name)| SystemParameter {
                required: position < found.required,
                ..SystemParameter::optional(name, Type::Text)
            };
            let parameters: Vec<_> = found.parameters.iter().enumerate().map(parameter).collect();
            let body = |call: &mut Call<'_, '_>| {
                let values: Vec<_> =
                    call.values.iter().map(|value| value.as_text().map(str::to_owned)).collect();
                call.write(|tx, state| {
                    state.defining(tx, &state.caller, found.name, |ddl| (found.run)(ddl, &values))
                })
            };
            self.in_database(database, |run| {
                run.run_system(found.name, &parameters, body, arguments, status)
            })?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn in_database<T>(
        &mut self,
        database: Option<&str>,
        work: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        let Some(database) = database else { return work(self) };
        let moved =
            self.state.caller.using(&self.transactions.store_catalog(self.state), database)?;
        let caller = std::mem::replace(&mut self.state.caller, moved);
        let outcome = work(self);
        self.state.caller = caller;
        outcome
    }

    fn run_system(
        &mut self,
        name: &str,
        parameters: &[SystemParameter],
        body: impl FnOnce(&mut Call<'_, '_>) -> Result<()>,
        arguments: &mut [Argument],
        status: &mut i32,
    ) -> Flow {
        let (formals, context): (Vec<_>, _) =
            (parameters.iter().map(SystemParameter::formal).collect(), self.state.context());
        let Binding { values, sources } =
            arguments::bind(Callee::Procedure(name), &formals, arguments, &context)?;
        let given = sources
            .iter()
            .map(|source| source.is_some_and(|index| arguments[index].value.is_some()))
            .collect();
        self.succeed(0);
        let mut call = Call { run: self, name, parameters, values, given, status: 0 };
        if let Err(error) = body(&mut call) {
            *status = 1;
            // The scope that a compile error ends is the procedure's own.
            let ends = if error.ends() == Ends::Scope { Ends::Statement } else { error.ends() };
            return Err(error.in_procedure(name).ending(ends).into());
        }
        *status = call.status;
        Ok(arguments::write_back(
            &formals,
            Binding { values: call.values, sources },
            arguments,
            &context,
        )?)
    }
}
