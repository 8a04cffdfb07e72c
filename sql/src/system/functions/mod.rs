//! The built-in functions that read the catalog. What the caller may not see gives NULL.

mod names;
mod properties;
mod security;

pub(super) use names::named;

use rowtide::types::Type;

use super::Builtin;

pub(super) const GROUPS: &[&[Builtin]] =
    &[names::FUNCTIONS, properties::FUNCTIONS, security::FUNCTIONS];

/// Those that answer to `sys` and to `master.dbo`. Scripts print LSNs with this one.
pub(super) const OF_MASTER: &[Builtin] =
    &[Builtin::new("fn_varbintohexstr", &[Type::Bytes], Type::Text, |q| {
        Ok(q.bytes(0).map(|bytes| Type::Bytes.to_text(&bytes.into()).to_ascii_lowercase()).into())
    })];
