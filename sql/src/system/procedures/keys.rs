//! Keys and indexes, as ODBC and JDBC drivers ask for them.

use std::sync::Arc;

use rowtide::types::Type::Char;
use rowtide::types::Value::Null;
use rowtide::{ReferentialAction, TableName};

use super::{check_qualifier, is_called, pattern};
use crate::session::{SystemParameter as Parameter, SystemProcedure};
use crate::system::listing::Listed;
use crate::system::shape::column_name;
use crate::system::{Inquiry, RowSet, SYSNAME, rowset};
use crate::{Error, Result};

pub(super) const PROCEDURES: &[SystemProcedure] = &[
    SystemProcedure {
        name: "sp_pkeys",
        parameters: &[TABLE, OWNER, QUALIFIER],
        run: |call| PRIMARY_KEYS.send(call, &["TABLE_OWNER", "KEY_SEQ"]),
    },
    SystemProcedure {
        name: "sp_fkeys",
        parameters: &[
            Parameter::optional("@pktable_name", SYSNAME),
            Parameter::optional("@pktable_owner", SYSNAME),
            Parameter::optional("@pktable_qualifier", SYSNAME),
            Parameter::optional("@fktable_name", SYSNAME),
            Parameter::optional("@fktable_owner", SYSNAME),
            Parameter::optional("@fktable_qualifier", SYSNAME),
        ],
        run: |call| {
            let order =
                ["PKTABLE_OWNER", "PKTABLE_NAME", "FKTABLE_OWNER", "FKTABLE_NAME", "KEY_SEQ"];
            FOREIGN_KEYS.send(call, &order)
        },
    },
    SystemProcedure { name: "sp_statistics", ..STATISTICS },
    STATISTICS,
];

const TABLE: Parameter = Parameter::required("@table_name", SYSNAME);
const OWNER: Parameter = Parameter::optional("@table_owner", SYSNAME);
const QUALIFIER: Parameter = Parameter::optional("@table_qualifier", SYSNAME);

const STATISTICS: SystemProcedure = SystemProcedure {
    name: "sp_statistics_100",
    parameters: &[
        TABLE,
        OWNER,
        QUALIFIER,
        Parameter::optional("@index_name", SYSNAME),
        Parameter::optional("@is_unique", Char(1)),
        Parameter::optional("@accuracy", Char(1)),
    ],
    run: |call| INDEXES.send(call, &["NON_UNIQUE", "TYPE", "INDEX_NAME", "SEQ_IN_INDEX"]),
};

/// Whether a table's name and schema fit the two arguments from `first` on.
fn fits(q: &Inquiry<'_>, first: usize, name: &TableName) -> bool {
    is_called(q, first, &name.table) && is_called(q, first + 1, &name.schema)
}

fn tables(q: &Inquiry<'_>) -> Result<Vec<Arc<Listed>>> {
    check_qualifier(q, 2)?;
    let mut tables = q.objects_of(&["U"])?;
    tables.retain(|table| q.text(0).is_some() && fits(q, 0, &table.name));
    Ok(tables)
}

const PRIMARY_KEYS: RowSet = rowset!(|q|
    o in tables(q)?,
    table in o.table(),
    key in table.primary_key(),
    (place, &column) in (1..).zip(&key.columns)
=>
    TABLE_QUALIFIER: SYSNAME = q.database,
    TABLE_OWNER: SYSNAME = &o.name.schema,
    TABLE_NAME: SYSNAME = &o.name.table,
    COLUMN_NAME: SYSNAME = column_name(table, column),
    KEY_SEQ: SmallInt = place,
    PK_NAME: SYSNAME = &key.name,
);

fn foreign_keys(q: &Inquiry<'_>) -> Result<Vec<Arc<Listed>>> {
    check_qualifier(q, 2).and(check_qualifier(q, 5))?;
    if q.text(0).or(q.text(3)).is_none() {
        return Err(Error::new(15252, "Name the table of the primary key, or of the foreign key."));
    }
    let mut keys = q.objects_of(&["F"])?;
    keys.retain(|key| key.constraint().is_some_and(|(table, _)| fits(q, 3, table.name())));
    Ok(keys)
}

fn rule(action: ReferentialAction) -> u8 {
    match action {
        ReferentialAction::Cascade => 0,
        ReferentialAction::NoAction => 1,
        ReferentialAction::SetNull => 2,
        ReferentialAction::SetDefault => 3,
    }
}

const FOREIGN_KEYS: RowSet = rowset!(|q|
    o in foreign_keys(q)?,
    (table, key) in o.foreign_key(),
    listed in q.object(key.parent.get().into())?,
    parent in listed.table().filter(|parent| fits(q, 0, parent.name())),
    (place, (&own, &referenced)) in (1..).zip(key.columns.iter().zip(&key.parent_columns))
=>
    PKTABLE_QUALIFIER: SYSNAME = q.database,
    PKTABLE_OWNER: SYSNAME = &parent.name().schema,
    PKTABLE_NAME: SYSNAME = &parent.name().table,
    PKCOLUMN_NAME: SYSNAME = column_name(parent, referenced),
    FKTABLE_QUALIFIER: SYSNAME = q.database,
    FKTABLE_OWNER: SYSNAME = &table.name().schema,
    FKTABLE_NAME: SYSNAME = &table.name().table,
    FKCOLUMN_NAME: SYSNAME = column_name(table, own),
    KEY_SEQ: SmallInt = place,
    UPDATE_RULE: SmallInt = rule(key.on_update),
    DELETE_RULE: SmallInt = rule(key.on_delete),
    FK_NAME: SYSNAME = &key.name,
    PK_NAME: SYSNAME =
        parent.indexes().iter().find(|index| index.id == key.parent_index).map(|index| &index.name),
    DEFERRABILITY: SmallInt = 7,
);

/// One column of an index.
struct IndexPart {
    index: String,
    is_unique: bool,
    is_clustered: bool,
    place: u32,
    column: Option<String>,
    filter: Option<String>,
}

/// First a row for the table itself, then the columns of its indexes.
fn index_parts(q: &Inquiry<'_>, table: &Listed) -> Result<Vec<Option<IndexPart>>> {
    let (is_named, columns) = (pattern(q, 3, None)?, table.columns(q)?);
    let only_unique = q.text(4).is_some_and(|flag| flag.eq_ignore_ascii_case("Y"));
    let mut parts = vec![None];
    for (_, index) in table.indexes() {
        let (is_unique, filter) = (index.is_unique(), table.filter(q, &index)?);
        if is_named(&index.name) && (is_unique || !only_unique) {
            parts.extend((1..).zip(&index.columns).map(|(place, &id)| {
                let column =
                    columns.iter().find(|own| own.id == id).map(|own| own.def.name.clone());
                let (is_clustered, index) = (index.clustered, index.name.clone());
                Some(IndexPart {
                    index,
                    is_unique,
                    is_clustered,
                    place,
                    column,
                    filter: filter.clone(),
                })
            }));
        }
    }
    Ok(parts)
}

// Counting rows means reading them, so it is done only when `@accuracy` asks for it.
const INDEXES: RowSet = rowset!(|q| o in tables(q)?, part in &index_parts(q, &o)? =>
    TABLE_QUALIFIER: SYSNAME = q.database,
    TABLE_OWNER: SYSNAME = &o.name.schema,
    TABLE_NAME: SYSNAME = &o.name.table,
    NON_UNIQUE: SmallInt = part.as_ref().map(|part| !part.is_unique),
    INDEX_QUALIFIER: SYSNAME = part.as_ref().map(|_| &o.name.table),
    INDEX_NAME: SYSNAME = part.as_ref().map(|part| &part.index),
    TYPE: SmallInt = part.as_ref().map_or(0, |part| if part.is_clustered { 1 } else { 3 }),
    SEQ_IN_INDEX: SmallInt = part.as_ref().map(|part| part.place),
    COLUMN_NAME: SYSNAME = part.as_ref().and_then(|part| part.column.as_ref()),
    COLLATION: Char(1) = part.as_ref().map(|_| "A"),
    CARDINALITY: BigInt =
        (part.is_none() && q.text(5) == Some("E")).then(|| o.count_rows(q)).transpose()?,
    PAGES: BigInt = Null,
    FILTER_CONDITION: VarChar(128) = part.as_ref().and_then(|part| part.filter.as_ref()),
);
