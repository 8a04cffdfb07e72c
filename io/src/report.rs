//! A store's status as result sets, for a [`ResultWriter`](crate::ResultWriter).

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::Schema;
use rowtide::cdc::{CaptureStatus, Consumer, InstanceStatus, Status};
use rowtide::types::arrow::ColumnBuilder;
use rowtide::types::{Type, Value};
use rowtide::{Lsn, TableName};

use crate::output::{LSN, OutputError};

type Result<T> = std::result::Result<T, OutputError>;
type Column<'a, T> = (&'a str, Type, &'a dyn Fn(&T) -> Value<'static>);

fn rows<T>(items: &[T], columns: &[Column<'_, T>]) -> Result<RecordBatch> {
    let array = |(_, ty, value): &Column<'_, T>| {
        let mut builder = ColumnBuilder::new(*ty, items.len());
        items.iter().try_for_each(|item| builder.push_value(&value(item)))?;
        Ok(builder.finish())
    };
    let fields = Vec::from_iter(columns.iter().map(|(name, ty, _)| ty.arrow_field(*name, true)));
    Ok(RecordBatch::try_new(
        Arc::new(Schema::new(fields)),
        columns.iter().map(array).collect::<Result<_>>()?,
    )?)
}

fn lsn(lsn: impl Into<Option<Lsn>>) -> Value<'static> {
    lsn.into().map(|lsn| lsn.to_bytes().to_vec()).into()
}

fn count(number: impl Into<Option<u64>>) -> Value<'static> {
    number.into().map(|number| i64::try_from(number).unwrap_or(i64::MAX)).into()
}

/// A row for each consumer.
pub fn consumers(consumers: &[Consumer]) -> Result<RecordBatch> {
    rows(
        consumers,
        &[
            ("consumer", Type::Text, &|one| one.name.clone().into()),
            ("state", Type::Text, &|one| one.state.to_string().into()),
            ("instances", Type::Text, &|one| {
                Vec::from_iter(one.instances.iter().map(|(_, name)| &**name)).join(" ").into()
            }),
            ("lsn", LSN, &|one| lsn(one.cursor.lsn())),
            ("unread", Type::BigInt, &|one| count(one.unread_changes)),
            ("lag_seconds", Type::BigInt, &|one| count(one.lag.as_secs())),
            ("max_lag_seconds", Type::BigInt, &|one| count(one.max_lag.map(|cap| cap.as_secs()))),
        ],
    )
}

/// The sets for the tables, the instances, the databases' capture, the consumers, and the store.
pub fn status(status: &Status) -> Result<[RecordBatch; 5]> {
    let captured = std::collections::HashSet::<_>::from_iter(
        status.instances.iter().map(|instance| &instance.table),
    );
    let tables = rows::<TableName>(
        &status.tables,
        &[
            ("table", Type::Text, &|table| table.to_string().into()),
            ("captured", Type::Bit, &|table| captured.contains(table).into()),
        ],
    );
    let instances = rows::<InstanceStatus>(
        &status.instances,
        &[
            ("instance", Type::Text, &|one| one.name.clone().into()),
            ("of_table", Type::Text, &|one| one.table.to_string().into()),
            ("min_lsn", LSN, &|one| lsn(one.min_lsn)),
            ("max_lsn", LSN, &|one| lsn(one.max_lsn)),
            ("changes", Type::BigInt, &|one| count(one.changes)),
            ("bytes", Type::BigInt, &|one| count(one.bytes)),
            ("retention_minutes", Type::BigInt, &|one| {
                count(one.retention.map(|kept| kept.as_secs() / 60))
            }),
        ],
    );
    let databases = rows::<CaptureStatus>(
        &status.databases,
        &[
            ("database", Type::Text, &|one| one.database.clone().into()),
            ("capture", Type::Text, &|one| {
                if one.is_stopped { "stopped" } else { "running" }.into()
            }),
            ("scanned_lsn", LSN, &|one| lsn(one.scanned)),
            ("lag_bytes", Type::BigInt, &|one| count(one.lag_bytes)),
        ],
    );
    let store = rows(
        std::slice::from_ref(status),
        &[
            ("last_lsn", LSN, &|all| lsn(all.last_commit.lsn)),
            ("last_commit_utc", Type::DateTime2(0), &|all| all.last_commit.time.into()),
            ("log_bytes", Type::BigInt, &|all| count(all.disk.log_bytes)),
            ("table_bytes", Type::BigInt, &|all| count(all.disk.table_bytes)),
            ("change_bytes", Type::BigInt, &|all| count(all.disk.change_bytes)),
        ],
    );
    Ok([tables?, instances?, databases?, consumers(&status.consumers)?, store?])
}
