//! Schemas, and the objects in them.

use rowtide::cdc::is_tracked;
use rowtide::types::Value::Null;

use super::object_rowset;
use crate::ddl::Property;
use crate::security::Target;
use crate::system::listing::Listed;
use crate::system::{Inquiry, RowSet, View, rowset};
use crate::{Result, ddl};

pub(super) const VIEWS: &[View] = &[
    View::sys("schemas", SCHEMAS),
    View::sys("objects", object_rowset!(|q| o in q.objects()? =>)),
    View::sys("all_objects", object_rowset!(|q| o in q.all_objects()? =>)),
    View::sys("tables", TABLES),
    View::sys("views", USER_VIEWS),
    View::sys("procedures", PROCEDURES),
    View::sys("sql_modules", SQL_MODULES),
    View::sys("triggers", TRIGGERS),
    View::sys("extended_properties", EXTENDED_PROPERTIES),
    View::sys("change_tracking_tables", CHANGE_TRACKING_TABLES),
];

const SCHEMAS: RowSet = rowset!(|q| schema in ddl::schemas(q.catalog, q.database)? =>
    name: SYSNAME = &schema.name,
    schema_id: Int = schema.id,
    principal_id: Int = schema.owner.0,
);

const TABLES: RowSet = object_rowset!(|q| o in q.objects_of(&["U"])? =>
    lob_data_space_id: Int = 0,
    max_column_id_used: Int = o.columns(q)?.last().map(|column| column.id),
    uses_ansi_nulls: Bit = true,
    is_replicated: Bit = is_captured(q, &o),
    has_replication_filter: Bit = false,
    is_merge_published: Bit = false,
    is_tracked_by_cdc: Bit = is_captured(q, &o),
    lock_escalation: TinyInt = 0,
    lock_escalation_desc: NVarChar(60) = "TABLE",
    is_filetable: Bit = false,
    is_memory_optimized: Bit = false,
    durability: TinyInt = 0,
    durability_desc: NVarChar(60) = "SCHEMA_AND_DATA",
    temporal_type: TinyInt = 0,
    temporal_type_desc: NVarChar(60) = "NON_TEMPORAL_TABLE",
    history_table_id: Int = Null,
    is_external: Bit = false,
    is_node: Bit = false,
    is_edge: Bit = false,
);

/// A `#table` is in a catalog of its own, where its id means something else.
fn is_captured(q: &Inquiry<'_>, object: &Listed) -> bool {
    q.catalog.table(&object.name).is_some_and(|table| is_tracked(q.catalog, table.id()))
}

const USER_VIEWS: RowSet = object_rowset!(|q| o in q.objects_of(&["V"])? =>
    is_replicated: Bit = false,
    with_check_option: Bit = false,
    is_tracked_by_cdc: Bit = false,
);

const PROCEDURES: RowSet = object_rowset!(|q| o in q.objects_of(&["P"])? =>
    is_auto_executed: Bit = false,
    is_execution_replicated: Bit = false,
);

const SQL_MODULES: RowSet = rowset!(|q| o in q.objects()?, module in o.module() =>
    object_id: Int = o.id,
    definition: Text = o.reveal(q, Some(&module.text))?,
    uses_ansi_nulls: Bit = true,
    uses_quoted_identifier: Bit = true,
    is_schema_bound: Bit = module.bound_to.is_some(),
    execute_as_principal_id: Int = module.runs_as.map(|user| user.0),
);

// Tools look for what a store cannot have, and rightly find none.

const TRIGGERS: RowSet = rowset!(
    name: SYSNAME, object_id: Int, parent_class: TinyInt, parent_class_desc: NVarChar(60),
    parent_id: Int, type: Char(2), type_desc: NVarChar(60), create_date: DateTime,
    modify_date: DateTime, is_ms_shipped: Bit, is_disabled: Bit, is_not_for_replication: Bit,
    is_instead_of_trigger: Bit,
);

/// What a property is on: its class, the class's name and its id. `None` if that is gone or hidden.
fn holder(q: &Inquiry<'_>, property: &Property) -> Result<Option<(u8, &'static str, i64)>> {
    Ok(match &property.target {
        Target::Schema(name) => {
            ddl::schema(q.catalog, q.database, name)?.map(|own| (3, "SCHEMA", own.id.into()))
        }
        Target::Object(id) => {
            let has_column = |table: &rowtide::Table| {
                table.columns().iter().any(|column| column.id.get() == property.column)
            };
            let object = q.object((*id).into())?;
            object
                .filter(|object| property.column == 0 || object.table().is_some_and(has_column))
                .map(|object| (1, "OBJECT_OR_COLUMN", object.id))
        }
        _ => Some((0, "DATABASE", 0)),
    })
}

const EXTENDED_PROPERTIES: RowSet = rowset!(|q| p in ddl::properties(q.catalog, q.database)?, (class, class_name, major) in holder(q, &p)? =>
    class: TinyInt = class,
    class_desc: NVarChar(60) = class_name,
    major_id: Int = major,
    minor_id: Int = p.column,
    name: SYSNAME = &p.name,
    value: NVarChar(4000) = p.value.as_ref(),
);

const CHANGE_TRACKING_TABLES: RowSet = rowset!(
    object_id: Int, is_track_columns_updated_on: Bit, min_valid_version: BigInt,
    begin_version: BigInt, cleanup_version: BigInt,
);
