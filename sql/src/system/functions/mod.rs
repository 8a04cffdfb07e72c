//! The built-in functions that read the catalog. What the caller may not see gives NULL.

mod names;
mod properties;
mod security;

pub(super) use names::named;

use super::Builtin;

pub(super) const GROUPS: &[&[Builtin]] =
    &[names::FUNCTIONS, properties::FUNCTIONS, security::FUNCTIONS];
