//! The standard's views of the catalog.

use rowtide::types::Value::Null;

use super::constraints::action;
use super::principals::name_of;
use crate::ddl;
use crate::system::shape::column_name;
use crate::system::{RowSet, View, rowset};

const fn view(name: &'static str, rows: RowSet) -> View {
    View { schema: "INFORMATION_SCHEMA", name, rows }
}

pub(super) const VIEWS: &[View] = &[
    view("SCHEMATA", SCHEMATA),
    view("TABLES", TABLES),
    view("COLUMNS", COLUMNS),
    view("VIEWS", USER_VIEWS),
    view("ROUTINES", ROUTINES),
    view("TABLE_CONSTRAINTS", TABLE_CONSTRAINTS),
    view("KEY_COLUMN_USAGE", KEY_COLUMN_USAGE),
    view("CONSTRAINT_COLUMN_USAGE", CONSTRAINT_COLUMN_USAGE),
    view("REFERENTIAL_CONSTRAINTS", REFERENTIAL_CONSTRAINTS),
    view("CHECK_CONSTRAINTS", CHECK_CONSTRAINTS),
];

const SCHEMATA: RowSet = rowset!(|q| schema in ddl::schemas(q.catalog, q.database)? =>
    CATALOG_NAME: SYSNAME = q.database,
    SCHEMA_NAME: SYSNAME = &schema.name,
    SCHEMA_OWNER: SYSNAME = name_of(q, q.database, schema.owner)?,
    DEFAULT_CHARACTER_SET_CATALOG: SYSNAME = Null,
    DEFAULT_CHARACTER_SET_SCHEMA: SYSNAME = Null,
    DEFAULT_CHARACTER_SET_NAME: SYSNAME = "UNICODE",
);

const TABLES: RowSet = rowset!(|q| o in q.objects_of(&["U", "V"])? =>
    TABLE_CATALOG: SYSNAME = q.database,
    TABLE_SCHEMA: SYSNAME = &o.name.schema,
    TABLE_NAME: SYSNAME = &o.name.table,
    TABLE_TYPE: VarChar(10) = if o.kind.code == "U" { "BASE TABLE" } else { "VIEW" },
);

const COLUMNS: RowSet = rowset!(|q| o in q.objects_of(&["U", "V"])?, c in o.columns(q)? =>
    TABLE_CATALOG: SYSNAME = q.database,
    TABLE_SCHEMA: SYSNAME = &o.name.schema,
    TABLE_NAME: SYSNAME = &o.name.table,
    COLUMN_NAME: SYSNAME = &c.def.name,
    ORDINAL_POSITION: Int = c.ordinal,
    COLUMN_DEFAULT: NVarChar(4000) = o.reveal(q, c.default_definition())?,
    IS_NULLABLE: VarChar(3) = if c.def.nullable { "YES" } else { "NO" },
    DATA_TYPE: SYSNAME = c.facts.name,
    CHARACTER_MAXIMUM_LENGTH: Int = c.facts.characters(),
    CHARACTER_OCTET_LENGTH: Int = c.facts.octets(),
    NUMERIC_PRECISION: TinyInt = c.facts.numeric_precision(),
    NUMERIC_PRECISION_RADIX: SmallInt = c.facts.radix(),
    NUMERIC_SCALE: Int = c.facts.numeric_scale(),
    DATETIME_PRECISION: SmallInt = c.facts.datetime_precision(),
    CHARACTER_SET_CATALOG: SYSNAME = Null,
    CHARACTER_SET_SCHEMA: SYSNAME = Null,
    CHARACTER_SET_NAME: SYSNAME = c.collation_name().map(|_| "UNICODE"),
    COLLATION_CATALOG: SYSNAME = Null,
    COLLATION_SCHEMA: SYSNAME = Null,
    COLLATION_NAME: SYSNAME = c.collation_name(),
    DOMAIN_CATALOG: SYSNAME = c.alias().map(|_| q.database),
    DOMAIN_SCHEMA: SYSNAME = c.alias().map(|(schema, _)| schema),
    DOMAIN_NAME: SYSNAME = c.alias().map(|(_, name)| name),
);

const USER_VIEWS: RowSet = rowset!(|q| o in q.objects_of(&["V"])?, module in o.module() =>
    TABLE_CATALOG: SYSNAME = q.database,
    TABLE_SCHEMA: SYSNAME = &o.name.schema,
    TABLE_NAME: SYSNAME = &o.name.table,
    VIEW_DEFINITION: NVarChar(4000) = o.reveal(q, Some(&module.text))?,
    CHECK_OPTION: VarChar(7) = "NONE",
    IS_UPDATABLE: VarChar(2) = "NO",
);

const ROUTINES: RowSet = rowset!(|q| o in q.objects_of(&["P", "FN", "IF"])? =>
    SPECIFIC_CATALOG: SYSNAME = q.database,
    SPECIFIC_SCHEMA: SYSNAME = &o.name.schema,
    SPECIFIC_NAME: SYSNAME = &o.name.table,
    ROUTINE_CATALOG: SYSNAME = q.database,
    ROUTINE_SCHEMA: SYSNAME = &o.name.schema,
    ROUTINE_NAME: SYSNAME = &o.name.table,
    ROUTINE_TYPE: NVarChar(20) = if o.kind.code == "P" { "PROCEDURE" } else { "FUNCTION" },
    ROUTINE_BODY: NVarChar(30) = "SQL",
    ROUTINE_DEFINITION: NVarChar(4000) = o.reveal(q, o.module().map(|module| &module.text))?,
    CREATED: DateTime = o.created,
    LAST_ALTERED: DateTime = o.modified,
);

const TABLE_CONSTRAINTS: RowSet = rowset!(|q|
    o in q.objects_of(&["PK", "UQ", "F", "C"])?, (table, _) in o.constraint()
=>
    CONSTRAINT_CATALOG: SYSNAME = q.database,
    CONSTRAINT_SCHEMA: SYSNAME = &o.name.schema,
    CONSTRAINT_NAME: SYSNAME = &o.name.table,
    TABLE_CATALOG: SYSNAME = q.database,
    TABLE_SCHEMA: SYSNAME = &o.name.schema,
    TABLE_NAME: SYSNAME = &table.name().table,
    CONSTRAINT_TYPE: VarChar(11) =
        o.kind.description.trim_end_matches("_CONSTRAINT").replace('_', " "),
    IS_DEFERRABLE: VarChar(2) = "NO",
    INITIALLY_DEFERRED: VarChar(2) = "NO",
);

const KEY_COLUMN_USAGE: RowSet = rowset!(|q|
    o in q.objects()?, (table, _) in o.constraint(), (place, &column) in (1..).zip(o.key_columns())
=>
    CONSTRAINT_CATALOG: SYSNAME = q.database,
    CONSTRAINT_SCHEMA: SYSNAME = &o.name.schema,
    CONSTRAINT_NAME: SYSNAME = &o.name.table,
    TABLE_CATALOG: SYSNAME = q.database,
    TABLE_SCHEMA: SYSNAME = &o.name.schema,
    TABLE_NAME: SYSNAME = &table.name().table,
    COLUMN_NAME: SYSNAME = column_name(table, column),
    ORDINAL_POSITION: Int = place,
);

const CONSTRAINT_COLUMN_USAGE: RowSet = rowset!(|q|
    o in q.objects()?, (table, _) in o.constraint(), &column in o.key_columns()
=>
    TABLE_CATALOG: SYSNAME = q.database,
    TABLE_SCHEMA: SYSNAME = &o.name.schema,
    TABLE_NAME: SYSNAME = &table.name().table,
    COLUMN_NAME: SYSNAME = column_name(table, column),
    CONSTRAINT_CATALOG: SYSNAME = q.database,
    CONSTRAINT_SCHEMA: SYSNAME = &o.name.schema,
    CONSTRAINT_NAME: SYSNAME = &o.name.table,
);

const REFERENTIAL_CONSTRAINTS: RowSet = rowset!(|q|
    o in q.objects()?, (_, key) in o.foreign_key(), unique in [q.object(key.parent_index.get().into())?]
=>
    CONSTRAINT_CATALOG: SYSNAME = q.database,
    CONSTRAINT_SCHEMA: SYSNAME = &o.name.schema,
    CONSTRAINT_NAME: SYSNAME = &o.name.table,
    UNIQUE_CONSTRAINT_CATALOG: SYSNAME = q.database,
    UNIQUE_CONSTRAINT_SCHEMA: SYSNAME = unique.as_ref().map(|unique| &unique.name.schema),
    UNIQUE_CONSTRAINT_NAME: SYSNAME = unique.as_ref().map(|unique| &unique.name.table),
    MATCH_OPTION: VarChar(7) = "SIMPLE",
    UPDATE_RULE: VarChar(11) = action(key.on_update).1,
    DELETE_RULE: VarChar(11) = action(key.on_delete).1,
);

const CHECK_CONSTRAINTS: RowSet = rowset!(|q| o in q.objects()?, check in o.check() =>
    CONSTRAINT_CATALOG: SYSNAME = q.database,
    CONSTRAINT_SCHEMA: SYSNAME = &o.name.schema,
    CONSTRAINT_NAME: SYSNAME = &o.name.table,
    CHECK_CLAUSE: NVarChar(4000) = o.reveal(q, Some(&check.sql))?,
);
