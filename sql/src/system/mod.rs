//! The system's own tables, functions and procedures.

use std::sync::Arc;

use crate::Result;
use crate::exec::{ContextFunction, Lookup, VirtualTable};
use crate::security::Caller;
use crate::session::SystemProcedure;
use crate::syntax::ast::ObjectName;

pub(crate) fn table(
    _: &Lookup,
    _: &Caller,
    _: &ObjectName,
) -> Result<Option<Arc<dyn VirtualTable>>> {
    Ok(None)
}

pub(crate) fn function(
    _: &Lookup,
    _: &Caller,
    _: &ObjectName,
    _: usize,
) -> Result<Option<Arc<dyn ContextFunction>>> {
    Ok(None)
}

pub(crate) fn procedure(_: Option<&str>, _: &str) -> Option<&'static SystemProcedure> {
    None
}
