//! The procedures that describe instances to their readers.

use std::sync::Arc;

use rowtide::TableName;
use rowtide::cdc::{self, Instance};
use rowtide::types::Value::Null;

use crate::cdc::access::{readable_instance, readable_instances, require_enabled, unreadable};
use crate::cdc::lsn_value;
use crate::cdc::metadata::{key_columns, ordinals, start_lsn};
use crate::session::{SystemParameter as Parameter, SystemProcedure};
use crate::syntax::quote_name;
use crate::system::{Inquiry, RowSet, SYSNAME, TypeFacts, rowset};
use crate::{Error, Result};

pub(super) const PROCEDURES: &[SystemProcedure] = &[
    SystemProcedure {
        name: "sp_cdc_help_change_data_capture",
        parameters: &[
            Parameter::optional("@source_schema", SYSNAME),
            Parameter::optional("@source_name", SYSNAME),
        ],
        run: |call| INSTANCES.send(call, &["source_schema", "source_table", "capture_instance"]),
    },
    SystemProcedure {
        name: "sp_cdc_get_captured_columns",
        parameters: &[Parameter::required("@capture_instance", SYSNAME)],
        run: |call| CAPTURED_COLUMNS.send(call, &[]),
    },
    SystemProcedure {
        name: "sp_cdc_get_ddl_history",
        parameters: &[Parameter::required("@capture_instance", SYSNAME)],
        run: |call| DDL_HISTORY.send(call, &[]),
    },
];

/// Declares rows that begin with an instance's source and name.
macro_rules! instance_rowset {
    (|$q:ident| $instance:ident in $instances:expr $(, $item:pat in $source:expr)* => $($own:tt)*) => {
        rowset!(|$q| $instance in $instances $(, $item in $source)* =>
            source_schema: SYSNAME = &$instance.table().name().schema,
            source_table: SYSNAME = &$instance.table().name().table,
            capture_instance: SYSNAME = $instance.name(),
            $($own)*
        )
    };
}

/// The readable instances of the table that the arguments name, or else of every table.
fn instances(q: &Inquiry<'_>) -> Result<Vec<Instance>> {
    require_enabled(q.catalog, q.database)?;
    let mut instances = readable_instances(q)?;
    let name = match (q.text(0), q.text(1)) {
        (None, None) => return Ok(instances),
        (Some(schema), Some(table)) => TableName::new(q.database, schema, table),
        _ => {
            return Err(Error::new(
                22972,
                "Give both @source_schema and @source_name, or neither.",
            ));
        }
    };
    let table = match q.catalog.table(&name) {
        Some(table) if q.caller.can_see(q.catalog, &name)? => table,
        _ => return Err(cdc::Error::NoSuchTable { table: name.to_string() }.into()),
    };
    if !cdc::is_tracked(q.catalog, table.id()) {
        return Err(cdc::Error::TableNotTracked { table: name.to_string() }.into());
    }
    instances.retain(|instance| instance.table().id() == table.id());
    Ok(instances)
}

/// `[id], [name]`, or NULL for no names.
fn list<'a>(names: impl Iterator<Item = &'a String>) -> Option<String> {
    names.map(|name| quote_name(name)).reduce(|list, name| list + ", " + &name)
}

const INSTANCES: RowSet = instance_rowset!(|q| instance in instances(q)? =>
    object_id: Int = instance.id().get(),
    source_object_id: Int = instance.table().id().get(),
    start_lsn: LSN = start_lsn(&instance),
    end_lsn: LSN = Null,
    supports_net_changes: Bit = instance.supports_net_changes(),
    has_drop_pending: Bit = Null,
    role_name: SYSNAME = instance.role(),
    index_name: SYSNAME = instance.index().map(|index| &index.name),
    filegroup_name: SYSNAME = instance.filegroup(),
    create_date: DateTime = q.time_of(instance.created()),
    index_column_list: Text = list(key_columns(&instance).map(|column| &column.name)),
    captured_column_list: Text = list(instance.columns().iter().map(|column| &column.name)),
);

fn named_instance(q: &Inquiry<'_>) -> Result<Arc<Instance>> {
    require_enabled(q.catalog, q.database)?;
    let Some(name) = q.text(0).filter(|name| !name.trim_end().is_empty()) else {
        return Err(cdc::Error::EmptyName { what: "capture instance's name" }.into());
    };
    readable_instance(q)?.ok_or_else(|| unreadable(22981, name))
}

const CAPTURED_COLUMNS: RowSet = instance_rowset!(|q|
    instance in [named_instance(q)?],
    (ordinal, column) in ordinals(&instance),
    facts in [TypeFacts::from(column.ty)]
=>
    column_name: SYSNAME = &column.name,
    column_id: Int = column.id.get(),
    column_ordinal: Int = ordinal,
    data_type: SYSNAME = facts.name,
    character_maximum_length: Int = facts.characters(),
    numeric_precision: TinyInt = facts.numeric_precision(),
    numeric_precision_radix: SmallInt = facts.radix(),
    numeric_scale: Int = facts.numeric_scale(),
    datetime_precision: SmallInt = facts.datetime_precision(),
);

const DDL_HISTORY: RowSet = instance_rowset!(|q|
    instance in [named_instance(q)?], event in q.store().cdc().ddl_history(&instance)?
=>
    required_column_update: Bit = event.required_column_update,
    ddl_command: Text = &event.command,
    ddl_lsn: LSN = lsn_value(event.stamp.lsn),
    ddl_time: DateTime = event.stamp.time,
);
