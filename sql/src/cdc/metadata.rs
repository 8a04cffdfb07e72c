//! The tables that describe instances and jobs.

use rowtide::cdc::{self, CapturedColumn, Instance, Job};
use rowtide::types::Value::{self, Null};
use rowtide::{Catalog, Column, Stamp, Transaction};

use super::{SCHEMA, lsn_value};
use crate::Result;
use crate::ddl::{self, DBO};
use crate::system::{Inquiry, RowSet, TypeFacts, View, rowset};

pub(super) const JOBS: &str = "cdc_jobs";
/// An empty catalog entry, which says that the job table has been needed.
const JOB_TABLE: (&str, &str) = ("sql.cdc", JOBS);

/// Grants name these by their places here, so a new one goes last.
pub(super) const TABLES: &[View] = &[
    View { schema: SCHEMA, name: "change_tables", rows: CHANGE_TABLES },
    View { schema: SCHEMA, name: "captured_columns", rows: CAPTURED_COLUMNS },
    View { schema: SCHEMA, name: "index_columns", rows: INDEX_COLUMNS },
    View { schema: SCHEMA, name: "ddl_history", rows: DDL_HISTORY },
    View { schema: DBO, name: "systranschemas", rows: TRAN_SCHEMAS },
    View { schema: DBO, name: JOBS, rows: CDC_JOBS },
];

fn instances(q: &Inquiry<'_>) -> Result<Vec<Instance>> {
    let mut instances = Instance::in_database(q.catalog, q.database)?;
    instances.sort_by_key(Instance::id);
    Ok(instances)
}

/// It is NULL until the transaction that enables the instance commits.
pub(super) fn start_lsn(instance: &Instance) -> Value<'static> {
    (instance.created() != Stamp::PENDING).then(|| lsn_value(instance.start_lsn())).into()
}

/// The columns that identify the source table's rows.
pub(super) fn key_columns(instance: &Instance) -> impl Iterator<Item = &Column> {
    let (table, ids) =
        (instance.table(), instance.index().into_iter().flat_map(|own| &own.columns));
    ids.filter_map(|&id| table.columns().get(table.schema().position(id)?))
}

/// Each captured column with its ordinal.
pub(super) fn ordinals(instance: &Instance) -> impl Iterator<Item = (u32, &CapturedColumn)> {
    (1..).zip(instance.columns())
}

const CHANGE_TABLES: RowSet = rowset!(|q| instance in instances(q)? =>
    object_id: Int = instance.id().get(),
    version: Int = 0,
    source_object_id: Int = instance.table().id().get(),
    capture_instance: SYSNAME = instance.name(),
    start_lsn: LSN = start_lsn(&instance),
    end_lsn: LSN = Null,
    supports_net_changes: Bit = instance.supports_net_changes(),
    has_drop_pending: Bit = Null,
    role_name: SYSNAME = instance.role(),
    index_name: SYSNAME = instance.index().map(|index| &index.name),
    filegroup_name: SYSNAME = instance.filegroup(),
    create_date: DateTime = q.time_of(instance.created()),
    partition_switch: Bit = true,
);

const CAPTURED_COLUMNS: RowSet = rowset!(|q| instance in instances(q)?, (ordinal, column) in ordinals(&instance) =>
    object_id: Int = instance.id().get(),
    column_name: SYSNAME = &column.name,
    column_id: Int = column.id.get(),
    column_type: SYSNAME = TypeFacts::from(column.ty).name,
    column_ordinal: Int = ordinal,
    is_computed: Bit = column.computed,
    masking_function: NVarChar(4000) = Null,
);

const INDEX_COLUMNS: RowSet = rowset!(|q| instance in instances(q)?, (ordinal, column) in (1..).zip(key_columns(&instance)) =>
    object_id: Int = instance.id().get(),
    column_name: SYSNAME = &column.name,
    index_ordinal: TinyInt = ordinal,
    column_id: Int = column.id.get(),
);

const DDL_HISTORY: RowSet = rowset!(|q| instance in instances(q)?, event in q.store().cdc().ddl_history(&instance)? =>
    source_object_id: Int = instance.table().id().get(),
    object_id: Int = instance.id().get(),
    required_column_update: Bit = event.required_column_update,
    ddl_command: Text = &event.command,
    ddl_lsn: LSN = lsn_value(event.stamp.lsn),
    ddl_time: DateTime = event.stamp.time,
);

/// SQL Server's log reader keeps schema versions here. Rowtide's has them in the catalog.
const TRAN_SCHEMAS: RowSet = rowset!(tabid: Int, startlsn: LSN, endlsn: LSN, typeid: Int);

/// Every job, with its database's id.
fn all_jobs(catalog: &Catalog) -> Result<Vec<(u32, Job)>> {
    let mut all = Vec::new();
    for database in ddl::databases(catalog)? {
        if cdc::is_enabled(catalog, &database.name) {
            all.extend(
                cdc::jobs(catalog, &database.name)?.into_iter().map(|job| (database.id, job)),
            );
        }
    }
    Ok(all)
}

/// `msdb.dbo.cdc_jobs` appears with the first job, and stays.
pub(super) fn has_job_table(catalog: &Catalog) -> Result<bool> {
    Ok(catalog.entry(JOB_TABLE.0, JOB_TABLE.1).is_some() || !all_jobs(catalog)?.is_empty())
}

pub(super) fn keep_job_table(tx: &mut Transaction) {
    if tx.catalog().entry(JOB_TABLE.0, JOB_TABLE.1).is_none() {
        tx.put_entry(JOB_TABLE.0, JOB_TABLE.1, []);
    }
}

/// Declares rows that end with a job's settings.
macro_rules! job_rowset {
    (|$q:ident| $item:pat in $source:expr, settings of $job:ident => $($own:tt)*) => {
        $crate::system::rowset!(|$q| $item in $source =>
            $($own)*
            maxtrans: Int = $job.settings.max_transactions,
            maxscans: Int = $job.settings.max_scans,
            continuous: Bit = $job.settings.continuous,
            pollinginterval: BigInt = $job.settings.polling_seconds,
            retention: BigInt = $job.settings.retention_minutes,
            threshold: BigInt = $job.settings.threshold,
        )
    };
}

pub(super) use job_rowset;

const CDC_JOBS: RowSet = job_rowset!(|q| (database, job) in all_jobs(q.catalog)?, settings of job =>
    database_id: Int = database,
    job_type: NVarChar(20) = job.kind.to_string(),
    job_id: Uuid = job.id,
);
