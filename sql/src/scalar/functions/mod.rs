//! The built-in functions that depend on nothing but their arguments and the clock.

mod calendar;
mod dates;
mod digest;
mod format;
mod general;
mod math;
mod search;
mod text;
mod zones;

pub(crate) use dates::date_function;
pub(super) use dates::instant;
pub(crate) use zones::at_time_zone;

use super::function::Signature;
use super::{ExprType, Function};
use crate::Result;

/// A function's name, its least and most arguments, and how a call of it is resolved.
pub(super) type Definition = (&'static str, usize, usize, fn(Signature<'_>) -> Result<Function>);

/// The most arguments of a function that takes any number.
const MANY: usize = 254;

/// Resolves a call; `None` if the name is not one of these functions'.
pub(crate) fn function(name: &str, arguments: &[ExprType]) -> Result<Option<Function>> {
    let found = definitions().find(|(known, ..)| known.eq_ignore_ascii_case(name));
    let resolve = |&(name, least, most, resolve): &Definition| {
        resolve(Signature::counted(name, arguments, least, most)?)
    };
    found.map(resolve).transpose()
}

/// The names of the built-in functions of single values, in upper case.
pub fn function_names() -> impl Iterator<Item = &'static str> {
    definitions().map(|&(name, ..)| name)
}

pub(super) fn definitions() -> impl Iterator<Item = &'static Definition> {
    let groups = [
        general::FUNCTIONS,
        text::FUNCTIONS,
        search::FUNCTIONS,
        dates::FUNCTIONS,
        zones::FUNCTIONS,
        math::FUNCTIONS,
        digest::FUNCTIONS,
        format::FUNCTIONS,
        super::xml::FUNCTIONS,
    ];
    groups.into_iter().flatten()
}
