//! Tables, columns and types, as ODBC and JDBC drivers ask for them.

use std::sync::Arc;

use rowtide::types::Type::{Bit, Int, NVarChar, VarChar};
use rowtide::types::Value::Null;
use rowtide::types::{Kind, Type};

use super::{check_qualifier, pattern};
use crate::session::{SystemParameter as Parameter, SystemProcedure};
use crate::system::listing::Listed;
use crate::system::shape::ListedColumn;
use crate::system::{Inquiry, RowSet, SYSNAME, TypeFacts, rowset};
use crate::{Result, ddl};

/// Each character of a name may take three in a pattern.
const PATTERN: Type = NVarChar(384);

pub(super) const PROCEDURES: &[SystemProcedure] = &[
    SystemProcedure {
        name: "sp_databases",
        parameters: &[],
        run: |call| DATABASES.send(call, &["DATABASE_NAME"]),
    },
    SystemProcedure {
        name: "sp_tables",
        parameters: &[
            Parameter::optional("@table_name", PATTERN),
            Parameter::optional("@table_owner", PATTERN),
            Parameter::optional("@table_qualifier", SYSNAME),
            Parameter::optional("@table_type", VarChar(100)),
            Parameter::optional("@fUsePattern", Bit),
        ],
        run: |call| {
            TABLES.send(call, &["TABLE_TYPE", "TABLE_QUALIFIER", "TABLE_OWNER", "TABLE_NAME"])
        },
    },
    SystemProcedure {
        name: "sp_columns",
        parameters: &[TABLE, OWNER, QUALIFIER, COLUMN, ODBC_VERSION],
        run: |call| OLD_COLUMNS.send(call, COLUMN_ORDER),
    },
    SystemProcedure {
        name: "sp_columns_100",
        parameters: &[
            TABLE,
            OWNER,
            QUALIFIER,
            COLUMN,
            Parameter::optional("@NameScope", Int),
            ODBC_VERSION,
            Parameter::optional("@fUsePattern", Bit),
        ],
        run: |call| COLUMNS.send(call, COLUMN_ORDER),
    },
    SystemProcedure { name: "sp_datatype_info", ..DATATYPE_INFO },
    SystemProcedure { name: "sp_datatype_info_90", ..DATATYPE_INFO },
    DATATYPE_INFO,
];

const TABLE: Parameter = Parameter::required("@table_name", PATTERN);
const OWNER: Parameter = Parameter::optional("@table_owner", PATTERN);
const QUALIFIER: Parameter = Parameter::optional("@table_qualifier", SYSNAME);
const COLUMN: Parameter = Parameter::optional("@column_name", PATTERN);
const ODBC_VERSION: Parameter = Parameter::optional("@ODBCVer", Int);
const COLUMN_ORDER: &[&str] = &["TABLE_OWNER", "TABLE_NAME", "ORDINAL_POSITION"];

const DATATYPE_INFO: SystemProcedure = SystemProcedure {
    name: "sp_datatype_info_100",
    parameters: &[Parameter::optional("@data_type", Int), ODBC_VERSION],
    run: |call| DATA_TYPES.send(call, &["DATA_TYPE", "MONEY"]),
};

const DATABASES: RowSet = rowset!(|q|
    database in ddl::databases(q.catalog)?, _ in q.caller.using(q.catalog, &database.name).ok()
=>
    DATABASE_NAME: SYSNAME = &database.name,
    DATABASE_SIZE: Int = Null,
    REMARKS: VarChar(254) = Null,
);

/// The objects of some kinds whose names and schemas fit the first two arguments.
fn matching(q: &Inquiry<'_>, kinds: &[&str], use_pattern: usize) -> Result<Vec<Arc<Listed>>> {
    check_qualifier(q, 2)?;
    let (name, schema) = (pattern(q, 0, Some(use_pattern))?, pattern(q, 1, Some(use_pattern))?);
    let mut objects = q.all_objects()?;
    objects.retain(|own| {
        kinds.contains(&own.kind.code) && name(&own.name.table) && schema(&own.name.schema)
    });
    Ok(objects)
}

/// Qualifier, owner, name and type. A `%` for just one of them, beside empty texts, lists its values.
fn tables(q: &Inquiry<'_>) -> Result<Vec<[Option<String>; 4]>> {
    Ok(match [0, 1, 2, 3].map(|argument| q.text(argument)) {
        [Some(""), Some(""), Some("%"), _] => {
            let databases = ddl::databases(q.catalog)?.into_iter();
            databases.map(|own| [Some(own.name), None, None, None]).collect()
        }
        [Some(""), Some("%"), Some(""), _] => {
            let schemas = ddl::schemas(q.catalog, q.database)?.into_iter();
            schemas.map(|own| [None, Some(own.name), None, None]).collect()
        }
        [Some(""), Some(""), Some(""), Some("%")] => {
            ["TABLE", "VIEW"].map(|kind| [None, None, None, Some(kind.to_owned())]).into()
        }
        [.., kinds] => {
            let row = |object: Arc<Listed>| {
                let kind = if object.kind.code == "U" { "TABLE" } else { "VIEW" };
                let is_it =
                    |listed: &str| listed.trim_matches([' ', '\'']).eq_ignore_ascii_case(kind);
                let row = [q.database, &object.name.schema, &object.name.table, kind];
                let is_wanted =
                    kinds.is_none_or(|kinds| kinds == "%" || kinds.split(',').any(is_it));
                is_wanted.then(|| row.map(|text| Some(text.to_owned())))
            };
            matching(q, &["U", "V"], 4)?.into_iter().filter_map(row).collect()
        }
    })
}

const TABLES: RowSet = rowset!(|q| [qualifier, owner, name, kind] in tables(q)? =>
    TABLE_QUALIFIER: SYSNAME = qualifier,
    TABLE_OWNER: SYSNAME = owner,
    TABLE_NAME: SYSNAME = name,
    TABLE_TYPE: VarChar(32) = kind,
    REMARKS: VarChar(254) = Null,
);

fn columns(q: &Inquiry<'_>, object: &Listed) -> Result<Vec<ListedColumn>> {
    let (fits, mut columns) = (pattern(q, 3, Some(6))?, object.columns(q)?);
    columns.retain(|column| fits(&column.def.name));
    Ok(columns)
}

fn type_name(column: &ListedColumn) -> String {
    match (column.alias(), column.def.identity, column.def.ty) {
        (Some((_, alias)), ..) => alias.to_owned(),
        (None, None, _) => column.facts.name.to_owned(),
        (None, Some(_), Type::Decimal { .. }) => "decimal() identity".to_owned(),
        (None, Some(_), _) => format!("{} identity", column.facts.name),
    }
}

/// The result of `sp_columns`, given the place of `@ODBCVer` and the columns of a later version.
macro_rules! column_rowset {
    (version $version:literal, |$c:ident| $($later:tt)*) => {
        rowset!(|q| o in matching(q, &["U", "V", "IF"], 6)?, $c in columns(q, &o)? =>
            TABLE_QUALIFIER: SYSNAME = q.database,
            TABLE_OWNER: SYSNAME = &o.name.schema,
            TABLE_NAME: SYSNAME = &o.name.table,
            COLUMN_NAME: SYSNAME = &$c.def.name,
            DATA_TYPE: SmallInt = $c.facts.odbc_type(q.int($version)),
            TYPE_NAME: SYSNAME = type_name(&$c),
            PRECISION: Int = $c.facts.column_size(),
            LENGTH: Int = $c.facts.buffer_length(),
            SCALE: SmallInt = $c.facts.odbc_scale(),
            RADIX: SmallInt = $c.facts.radix(),
            NULLABLE: SmallInt = $c.def.nullable,
            REMARKS: VarChar(254) = Null,
            COLUMN_DEF: NVarChar(4000) = o.reveal(q, $c.default_definition())?,
            SQL_DATA_TYPE: SmallInt = $c.facts.verbose_type().0,
            SQL_DATETIME_SUB: SmallInt = $c.facts.verbose_type().1,
            CHAR_OCTET_LENGTH: Int = $c.facts.octets().map(|octets| octets.max(0)),
            ORDINAL_POSITION: Int = $c.ordinal,
            IS_NULLABLE: VarChar(254) = if $c.def.nullable { "YES" } else { "NO" },
            $($later)*
            SS_DATA_TYPE: TinyInt = $c.facts.old_type($c.def.nullable),
        )
    };
}

const OLD_COLUMNS: RowSet = column_rowset!(version 4, |c|);

const COLUMNS: RowSet = column_rowset!(version 5, |c|
    SS_IS_SPARSE: SmallInt = 0,
    SS_IS_COLUMN_SET: SmallInt = 0,
    SS_IS_COMPUTED: SmallInt = c.def.computed.is_some(),
    SS_IS_IDENTITY: SmallInt = c.def.identity.is_some(),
    SS_UDT_CATALOG_NAME: SYSNAME = Null,
    SS_UDT_SCHEMA_NAME: SYSNAME = Null,
    SS_UDT_ASSEMBLY_TYPE_NAME: Text = Null,
    SS_XML_SCHEMACOLLECTION_CATALOG_NAME: SYSNAME = Null,
    SS_XML_SCHEMACOLLECTION_SCHEMA_NAME: SYSNAME = Null,
    SS_XML_SCHEMACOLLECTION_NAME: SYSNAME = Null,
);

fn data_types(q: &Inquiry<'_>) -> Vec<TypeFacts> {
    let (wanted, mut types) = (q.int(0).filter(|&number| number != 0), TypeFacts::built_in());
    types.retain(|own| wanted.is_none_or(|number| number == i64::from(own.odbc_type(q.int(1)))));
    types
}

const DATA_TYPES: RowSet = rowset!(|q| t in data_types(q) =>
    TYPE_NAME: SYSNAME = t.name,
    DATA_TYPE: SmallInt = t.odbc_type(q.int(1)),
    PRECISION: Int = t.column_size(),
    LITERAL_PREFIX: VarChar(32) = t.quotes().0,
    LITERAL_SUFFIX: VarChar(32) = t.quotes().1,
    CREATE_PARAMS: VarChar(32) = t.parameters(),
    NULLABLE: SmallInt = t.ty != Type::RowVersion,
    CASE_SENSITIVE: SmallInt = t.ty == Type::Xml,
    SEARCHABLE: SmallInt = t.searchable(),
    UNSIGNED_ATTRIBUTE: SmallInt = t.radix().map(|_| t.ty == Type::TinyInt),
    MONEY: SmallInt = t.is_money(),
    AUTO_INCREMENT: SmallInt = t.radix().map(|_| 0),
    LOCAL_TYPE_NAME: SYSNAME = t.name,
    MINIMUM_SCALE: SmallInt = t.odbc_scale().map(|most| if t.parameters().is_some() { 0 } else { most }),
    MAXIMUM_SCALE: SmallInt = t.odbc_scale().or((t.ty.kind() == Kind::Bit).then_some(0)),
    SQL_DATA_TYPE: SmallInt = t.verbose_type().0,
    SQL_DATETIME_SUB: SmallInt = t.verbose_type().1,
    NUM_PREC_RADIX: Int = t.radix(),
    INTERVAL_PRECISION: SmallInt = Null,
    USERTYPE: SmallInt = 0,
);
