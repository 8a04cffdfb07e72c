//! Who may manage capture, and who may read an instance.
//!
//! A reader is an owner of the database, or else holds `SELECT` on every captured column of the
//! source table and belongs to the gating role, if there is one. No ownership chain stands in for
//! either, so a view or a wrapper function gives away nothing.

use std::sync::Arc;

use parking_lot::Mutex;
use rowtide::Catalog;
use rowtide::cdc::{self, Instance};

use crate::security::{Caller, Permission};
use crate::system::Inquiry;
use crate::{Error, Result};

/// `caller` is in the instance's database.
pub(super) fn is_reader(catalog: &Catalog, caller: &Caller, instance: &Instance) -> Result<bool> {
    if caller.is_owner(catalog)? {
        return Ok(true);
    }
    if let Some(role) = instance.role()
        && caller.is_member(catalog, role)? != Some(true)
    {
        return Ok(false);
    }
    // A dropped column has no permissions of its own left, so those on the whole table count.
    let (source, columns) = (instance.table().name(), instance.columns());
    if columns.iter().any(|column| column.dropped)
        && !caller.has(catalog, Permission::Select, source)?
    {
        return Ok(false);
    }
    let live = columns.iter().filter(|column| !column.dropped);
    let names: Vec<_> = live.map(|column| column.name.as_str()).collect();
    Ok(caller.dynamic().check_columns(catalog, Permission::Select, source, &names).is_ok())
}

pub(super) fn require_enabled(catalog: &Catalog, database: &str) -> Result<()> {
    if cdc::is_enabled(catalog, database) {
        return Ok(());
    }
    Err(cdc::Error::DatabaseNotEnabled { database: database.to_owned() }.into())
}

/// The instances of the database that the caller may read, by name.
pub(super) fn readable_instances(q: &Inquiry<'_>) -> Result<Vec<Instance>> {
    let mut readable = Vec::new();
    for instance in Instance::in_database(q.catalog, q.database)? {
        if is_reader(q.catalog, q.caller, &instance)? {
            readable.push(instance);
        }
    }
    Ok(readable)
}

/// The answer for the name that was last asked about, as a function is asked for each row.
#[derive(Default)]
pub(crate) struct LastInstance(Mutex<Option<(String, Option<Arc<Instance>>)>>);

/// The instance that the first argument names, if there is one and the caller may read it.
pub(super) fn readable_instance(q: &Inquiry<'_>) -> Result<Option<Arc<Instance>>> {
    let Some(name) = q.text(0) else { return Ok(None) };
    let mut last = q.viewer.instance.0.lock();
    if let Some((_, known)) = last.as_ref().filter(|(asked, _)| asked == name) {
        return Ok(known.clone());
    }
    let found = match Instance::find(q.catalog, q.database, name.trim_end())? {
        Some(instance) if is_reader(q.catalog, q.caller, &instance)? => Some(Arc::new(instance)),
        _ => None,
    };
    *last = Some((name.to_owned(), found.clone()));
    Ok(found)
}

/// One answer for an instance that is missing and one that is forbidden, so that names do not leak.
pub(super) fn unreadable(number: u32, name: &str) -> Error {
    Error::new(
        number,
        format!("The capture instance '{name}' does not exist, or you may not read it."),
    )
}
