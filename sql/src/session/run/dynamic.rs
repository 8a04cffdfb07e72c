//! Dynamic SQL: `EXECUTE (text)`, `sp_executesql`, and the procedures by which drivers prepare it.
//!
//! These take any number of arguments after their own, so they are not bound like other procedures.

use std::sync::Arc;

use rowtide::types::Value;

use super::scopes::Entry;
use super::{Flow, Run};
use crate::session::Argument;
use crate::session::program::Program;
use crate::syntax::ast::Expr;
use crate::{Ends, Error, Result};

pub(super) type Dynamic = fn(&mut Run<'_>, &mut [Argument]) -> Flow<i32>;

pub(super) fn procedure(name: &str) -> Option<Dynamic> {
    Some(match name.to_ascii_lowercase().as_str() {
        "sp_executesql" => execute_sql,
        "sp_msforeachtable" => super::each_table::run,
        "sp_prepare" => |run, arguments| Ok(prepare(run, arguments).map(|_| 0)?),
        "sp_prepexec" => prepare_and_execute,
        "sp_execute" => |run, arguments| {
            let program = run.programs.held(handle(arguments)?)?;
            run.run_dynamic(&program, after(arguments, 1))
        },
        "sp_unprepare" => {
            |run, arguments| Ok(run.programs.release(handle(arguments)?).map(|()| 0)?)
        }
        _ => return None,
    })
}

fn after(arguments: &mut [Argument], own: usize) -> &mut [Argument] {
    arguments.get_mut(own..).unwrap_or_default()
}

/// The text at `position`; NULL, or no argument, reads as empty.
fn text<'a>(arguments: &'a [Argument], position: usize, parameter: &str) -> Result<&'a str> {
    match arguments.get(position).and_then(|argument| argument.value.as_ref()) {
        None | Some(Value::Null) => Ok(""),
        Some(Value::Text(text)) => Ok(text),
        Some(_) => Err(Error::new(214, format!("The parameter {parameter} must be text."))),
    }
}

fn handle(arguments: &[Argument]) -> Result<i32> {
    let handle =
        arguments.first().and_then(|argument| argument.value.as_ref()?.as_int()?.try_into().ok());
    handle.ok_or_else(|| Error::new(214, "The parameter @handle must be an int."))
}

fn execute_sql(run: &mut Run<'_>, arguments: &mut [Argument]) -> Flow<i32> {
    if arguments.is_empty() {
        return Err(Error::new(
            201,
            "sp_executesql expects the parameter @statement, which was not given.",
        )
        .into());
    }
    let program =
        run.parse_dynamic(text(arguments, 0, "@statement")?, text(arguments, 1, "@params")?)?;
    run.run_dynamic(&program, after(arguments, 2))
}

/// Takes `@handle OUTPUT, @params, @statement`.
fn prepare(run: &mut Run<'_>, arguments: &mut [Argument]) -> Result<Arc<Program>> {
    let program =
        run.parse_dynamic(text(arguments, 2, "@statement")?, text(arguments, 1, "@params")?)?;
    let [handle, _, _, ..] = arguments else {
        return Err(Error::new(
            201,
            "Preparing takes the parameters @handle, @params and @statement.",
        ));
    };
    // A driver passes a handle in to have it released.
    if let Some(old) = handle.value.as_ref().and_then(|old| old.as_int()?.try_into().ok()) {
        drop(run.programs.release(old));
    }
    handle.value = Some(Value::Int(run.programs.hold(program.clone())?.into()));
    Ok(program)
}

/// A call that is cut short returns no outputs, so nobody could release its handle.
fn prepare_and_execute(run: &mut Run<'_>, arguments: &mut [Argument]) -> Flow<i32> {
    let program = prepare(run, arguments)?;
    let held = handle(arguments)?;
    let outcome = run.run_dynamic(&program, after(arguments, 3));
    outcome.inspect_err(|_| drop(run.programs.release(held)))
}

impl Run<'_> {
    pub(super) fn execute_text(&mut self, pieces: &[Expr]) -> Flow {
        let mut text = String::new();
        for piece in pieces {
            text.extend(self.text(piece)?);
        }
        let program = self.parse_dynamic(&text, "")?;
        self.run_dynamic(&program, &mut []).map(drop)
    }

    /// To the caller, text that does not parse is a failure of its own statement.
    pub(super) fn parse_dynamic(&mut self, text: &str, declarations: &str) -> Result<Arc<Program>> {
        self.programs
            .batch(self.state.source(text), declarations)
            .map_err(|error| error.ending(Ends::Statement))
    }

    /// Runs text as the caller, outside any chain of ownership; its return code is its last error.
    pub(super) fn run_dynamic(
        &mut self,
        program: &Program,
        arguments: &mut [Argument],
    ) -> Flow<i32> {
        self.invoke(
            program,
            Entry { caller: self.state.caller.dynamic(), procedure: None },
            arguments,
        )?;
        Ok(self.state.status.error_number as i32)
    }
}
