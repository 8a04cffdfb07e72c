//! The view of the named consumers.

use rowtide::cdc::{Consumer, Instance};

use super::lsn_value;
use super::monitor::capture;
use crate::Result;
use crate::system::{Inquiry, RowSet, rowset};

/// Each consumer of this database's instances, with their names. A sysadmin sees the others too.
fn visible(q: &Inquiry<'_>) -> Result<Vec<(Consumer, Vec<String>)>> {
    let (consumers, own) =
        (capture(q)?.consumers()?, Instance::in_database(q.catalog, q.database)?);
    let sees_all = q.caller.is_sysadmin(q.catalog)?;
    let with_names = |consumer: Consumer| {
        let follows =
            |instance: &&Instance| consumer.instances.iter().any(|(id, _)| *id == instance.id());
        let names =
            Vec::from_iter(own.iter().filter(follows).map(|instance| instance.name().to_owned()));
        (sees_all || !names.is_empty()).then_some((consumer, names))
    };
    Ok(consumers.into_iter().filter_map(with_names).collect())
}

pub(super) const CONSUMERS: RowSet = rowset!(|q| (c, instances) in visible(q)? =>
    name: SYSNAME = &c.name,
    state: NVarChar(20) = c.state.to_string(),
    capture_instances: Text = instances.join(", "),
    position_lsn: LSN = lsn_value(c.cursor.lsn()),
    unread_changes: BigInt = c.unread_changes,
    lag_seconds: BigInt = c.lag.as_secs(),
    max_lag_seconds: BigInt = c.max_lag.map(|cap| cap.as_secs().min(i64::MAX as u64)),
    holds_past_retention: Bit = c.holds_past_retention,
    modify_date: DateTime = c.updated,
);
