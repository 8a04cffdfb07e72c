//! The nine `sys.fn_cdc_*` functions. A NULL argument gives NULL.

use rowtide::types::Type::{self, Bit, DateTime, Int};
use rowtide::types::Value;
use rowtide::{Lsn, Resolution, cdc, decrement_lsn, increment_lsn, lsn_at_time, mask};

use super::access::readable_instance;
use super::{LSN, MASK, changes, commits, lsn_of, lsn_value};
use crate::system::{Builtin, Inquiry, SYSNAME};
use crate::{Error, Result};

pub(crate) const FUNCTIONS: &[Builtin] = &[
    Builtin::new("fn_cdc_get_min_lsn", &[SYSNAME], LSN, min_lsn),
    Builtin::new("fn_cdc_get_max_lsn", &[], LSN, max_lsn),
    Builtin::new("fn_cdc_increment_lsn", &[LSN], LSN, |q| Ok(step(q, increment_lsn))),
    Builtin::new("fn_cdc_decrement_lsn", &[LSN], LSN, |q| Ok(step(q, decrement_lsn))),
    Builtin::new("fn_cdc_map_lsn_to_time", &[LSN], DateTime, lsn_to_time),
    Builtin::new("fn_cdc_map_time_to_lsn", &[Type::NVarChar(30), DateTime], LSN, time_to_lsn),
    Builtin::new("fn_cdc_get_column_ordinal", &[SYSNAME, SYSNAME], Int, column_ordinal),
    Builtin::new("fn_cdc_is_bit_set", &[Int, MASK], Bit, |q| {
        Ok(q.int(0).zip(q.bytes(1)).map(|(ordinal, mask)| mask::is_bit_set(ordinal, mask)).into())
    }),
    Builtin::new("fn_cdc_has_column_changed", &[SYSNAME, SYSNAME, MASK], Bit, has_column_changed),
];

/// In SQL Server these functions read tables of the schema `cdc`, and fail for the lack of them.
fn require_tables(q: &Inquiry<'_>) -> Result<()> {
    if *q.viewer.is_captured.get_or_init(|| cdc::is_enabled(q.catalog, q.database)) {
        return Ok(());
    }
    let text =
        format!("The database '{}' has no cdc tables; run sys.sp_cdc_enable_db first.", q.database);
    Err(Error::new(208, text).ending(crate::Ends::Statement))
}

fn min_lsn(q: &Inquiry<'_>) -> Result<Value<'static>> {
    require_tables(q)?;
    let Some(instance) = readable_instance(q)? else {
        return Ok(q.text(0).map(|_| lsn_value(Lsn::ZERO)).into());
    };
    let reached =
        changes::view(q, &instance)?.filter(|view| view.max_lsn() >= Some(view.min_lsn()));
    Ok(reached.map(|view| lsn_value(view.min_lsn())).into())
}

fn max_lsn(q: &Inquiry<'_>) -> Result<Value<'static>> {
    require_tables(q)?;
    Ok(commits::index(q)?.last().map(|last| lsn_value(last.lsn)).into())
}

fn step(q: &Inquiry<'_>, step: fn([u8; 10]) -> [u8; 10]) -> Value<'static> {
    q.bytes(0).and_then(|lsn| lsn.try_into().ok()).map(|lsn| step(lsn).to_vec()).into()
}

fn lsn_to_time(q: &Inquiry<'_>) -> Result<Value<'static>> {
    require_tables(q)?;
    let Some(lsn) = q.arguments.first().and_then(lsn_of) else { return Ok(Value::Null) };
    Ok(commits::index(q)?.get(lsn)?.map(|commit| commit.stamp.time).into())
}

fn time_to_lsn(q: &Inquiry<'_>) -> Result<Value<'static>> {
    require_tables(q)?;
    let relation = q.text(0).and_then(|text| text.parse().ok());
    let (Some(relation), Some(&Value::DateTime(time))) = (relation, q.arguments.get(1)) else {
        return Ok(Value::Null);
    };
    match lsn_at_time(q.store().cdc(), q.database, relation, time, Resolution::SqlDateTime) {
        // The transaction that enabled capture has not committed yet.
        Err(_) if !cdc::is_enabled(&q.store().catalog(), q.database) => Ok(Value::Null),
        found => Ok(found?.map(lsn_value).into()),
    }
}

fn column_ordinal(q: &Inquiry<'_>) -> Result<Value<'static>> {
    require_tables(q)?;
    let found = readable_instance(q)?.zip(q.text(1));
    Ok(found.and_then(|(instance, column)| mask::column_ordinal(&instance, column)).into())
}

fn has_column_changed(q: &Inquiry<'_>) -> Result<Value<'static>> {
    let ordinal = column_ordinal(q)?.as_int();
    Ok(ordinal.zip(q.bytes(2)).map(|(ordinal, mask)| mask::is_bit_set(ordinal, mask)).into())
}
