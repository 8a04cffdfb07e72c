//! The procedures by which drivers and tools learn about a database.

mod catalog;
mod describe;
mod keys;
mod odbc;
mod tools;

use rowtide::types::Value;

use super::{Inquiry, SYSNAME};
use crate::ddl::records::same_name;
use crate::scalar::{self, ExprType};
use crate::session::{SET_SESSION_CONTEXT, SystemProcedure};
use crate::{Error, Result};

pub(super) const GROUPS: &[&[SystemProcedure]] = &[
    catalog::PROCEDURES,
    keys::PROCEDURES,
    tools::PROCEDURES,
    super::settings::PROCEDURES,
    &[describe::PROCEDURE, SET_SESSION_CONTEXT],
];

/// Refuses a qualifier that names another database than the current one.
fn check_qualifier(q: &Inquiry<'_>, argument: usize) -> Result<()> {
    match q.text(argument) {
        Some(name) if !name.is_empty() && !same_name(name, q.database) => {
            let text = format!("'{name}' is not the current database; USE it, or leave it out.");
            Err(Error::new(15250, text))
        }
        _ => Ok(()),
    }
}

/// Whether an argument is NULL or this name.
fn is_called(q: &Inquiry<'_>, argument: usize, name: &str) -> bool {
    q.text(argument).is_none_or(|wanted| same_name(wanted, name))
}

/// A test of names against an argument, which is a `LIKE` pattern unless `@fUsePattern` is 0. NULL
/// fits every name.
fn pattern<'a>(
    q: &'a Inquiry<'_>,
    argument: usize,
    use_pattern: Option<usize>,
) -> Result<impl Fn(&str) -> bool + 'a> {
    let like = scalar::like(&[ExprType::of(SYSNAME), ExprType::of(rowtide::types::Type::Text)])?;
    let is_plain = use_pattern.and_then(|flag| q.arguments.get(flag)) == Some(&Value::Bit(false));
    let context = q.lookup.host.context();
    Ok(move |name: &str| match q.text(argument) {
        Some(pattern) if !is_plain => {
            like.call(&mut [name.into(), pattern.into()], &context) == Ok(Value::Bit(true))
        }
        _ => is_called(q, argument, name),
    })
}
