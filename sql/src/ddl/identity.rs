//! `DBCC CHECKIDENT`.

use rowtide::types::Value;
use rowtide::{Identity, Table};

use super::{Ddl, rows, table};
use crate::syntax::ast::{ObjectName, Reseed};
use crate::{Error, Result};

/// Reseeds a table's identity as asked, and reports how it stood before.
pub(crate) fn check_identity(
    ddl: &mut Ddl<'_>,
    name: &ObjectName,
    reseed: Reseed<i64>,
) -> Result<String> {
    let table = table::alterable(ddl, name, 2501)?;
    let Some((position, identity)) =
        table.identity_position().and_then(|at| Some((at, table.columns()[at].identity?)))
    else {
        return Err(Error::new(7997, format!("The table '{name}' has no identity column.")));
    };
    let current = ddl.tx.last_identity(&table)?.map(i128::from);
    let shown = |value: Option<i128>| value.map_or("NULL".to_owned(), |value| value.to_string());
    let mut report = format!("The current identity value is {}", shown(current));
    let last = if let Reseed::To(value) = reseed {
        table.columns()[position].ty.encode(&Value::Int(value), &mut Vec::new())?;
        Some(last_before(identity, current, value.into())?)
    } else {
        let furthest = furthest(ddl, &table, position, identity)?;
        report += &format!(", and the column has reached {}", shown(furthest));
        let is_ahead = |&value: &i128| {
            progress(identity, value) > current.map_or(-1, |own| progress(identity, own))
        };
        furthest.filter(is_ahead).filter(|_| reseed == Reseed::IfBehind)
    };
    last.map(|last| ddl.tx.reseed_identity(&table, last)).transpose()?;
    Ok(report + ".")
}

/// How far a value lies past the seed, in the identity's direction.
fn progress(identity: Identity, value: i128) -> i128 {
    (value - i128::from(identity.seed)) * i128::from(identity.step.signum())
}

/// The value to go on after. An identity that has given no value yet gives `value` itself next.
fn last_before(identity: Identity, current: Option<i128>, value: i128) -> Result<i128> {
    let step = i128::from(identity.step);
    let last =
        if current.is_none() && progress(identity, value) >= 0 { value - step } else { value };
    if progress(identity, last) < 0 && progress(identity, last + step) != 0 {
        return Err(Error::unsupported(format_args!(
            "reseeding to {value}, which would put the identity before its seed of {}",
            identity.seed
        )));
    }
    Ok(last)
}

fn furthest(
    ddl: &Ddl<'_>,
    table: &Table,
    column: usize,
    identity: Identity,
) -> Result<Option<i128>> {
    let mut furthest = None;
    rows::for_each(ddl, table, |values| {
        let value = values[column].to_decimal().map(|value| value.whole());
        furthest = furthest.into_iter().chain(value).max_by_key(|&value| progress(identity, value));
        Ok(())
    })?;
    Ok(furthest)
}
