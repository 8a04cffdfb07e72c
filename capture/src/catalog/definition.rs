//! Checking the options of a capture instance against its table, in SQL Server's order.

use rowtide_engine::limits::MAX_NAME_CHARS;
use rowtide_engine::{Catalog, Index, IndexKind, Table, TableName};

use super::{CaptureOptions, CapturedColumn, Instance, NetChanges, filegroup};
use crate::error::{Error, Result};

const MAX_INSTANCE_NAME_CHARS: usize = 100;
const MAX_NET_KEY_COLUMNS: usize = 14;
/// With its six columns of its own, a change table then has the 1,024 that any table may.
const MAX_CAPTURED_COLUMNS: usize = 1018;
const RESERVED_COLUMNS: [&str; 6] =
    ["__$start_lsn", "__$end_lsn", "__$seqval", "__$operation", "__$update_mask", "__$command_id"];

/// Options that have been checked against their table.
pub(super) struct Definition {
    pub(super) role: Option<String>,
    pub(super) filegroup: Option<String>,
    pub(super) index: Option<Index>,
    pub(super) supports_net_changes: bool,
    pub(super) columns: Vec<CapturedColumn>,
}

fn is_identifier(name: &str) -> bool {
    (1..=MAX_NAME_CHARS).contains(&name.chars().count())
        && !name.chars().any(|c| c.is_control() || c == '\u{FFFF}')
}

pub(super) fn instance_name(table: &Table, options: &CaptureOptions) -> Result<String> {
    let TableName { schema, table, .. } = table.name();
    let instance = options
        .name
        .as_ref()
        .map_or_else(|| format!("{schema}_{table}"), |name| name.trim_end().to_owned());
    if instance.chars().count() > MAX_INSTANCE_NAME_CHARS {
        return Err(Error::InstanceNameTooLong { instance, limit: MAX_INSTANCE_NAME_CHARS });
    }
    if !is_identifier(&instance) {
        return Err(Error::InvalidInstanceName { instance });
    }
    Ok(instance)
}

pub(super) fn define(
    catalog: &Catalog,
    table: &Table,
    options: &CaptureOptions,
) -> Result<Definition> {
    let table_name = || table.name().to_string();
    let role = match options.role.as_deref().map(str::trim_end) {
        Some("") => return Err(Error::EmptyRoleName),
        Some(role) if !is_identifier(role) => {
            return Err(Error::InvalidRoleName { role: role.to_owned() });
        }
        role => role.map(str::to_owned),
    };
    let database = &table.name().database;
    let filegroup = options
        .filegroup
        .as_ref()
        .map(|name| filegroup::require(catalog, database, name))
        .transpose()?;

    let index = identifying_index(table, options)?;
    let net_key = match (options.net_changes, index) {
        (NetChanges::On, None) => return Err(Error::NetChangesNeedKey { table: table_name() }),
        (NetChanges::Off, _) => None,
        (NetChanges::On | NetChanges::IfKeyed, index) => index,
    };
    if let Some(index) = net_key.filter(|index| index.columns.len() > MAX_NET_KEY_COLUMNS) {
        let (index, limit) = (index.name.clone(), MAX_NET_KEY_COLUMNS);
        return Err(Error::TooManyKeyColumns { table: table_name(), index, limit });
    }

    let columns = captured_columns(table, options)?;
    columns.iter().try_for_each(|column| check_column_name(table, &column.name))?;
    let mut key_columns = table
        .columns()
        .iter()
        .filter(|column| net_key.is_some_and(|key| key.columns.contains(&column.id)));
    if let Some(missing) =
        key_columns.find(|column| columns.iter().all(|captured| captured.id != column.id))
    {
        return Err(Error::KeyColumnNotCaptured {
            table: table_name(),
            column: missing.name.clone(),
        });
    }
    check_column_count(table, columns.len())?;
    Ok(Definition {
        role,
        filegroup,
        index: index.cloned(),
        supports_net_changes: net_key.is_some(),
        columns,
    })
}

fn identifying_index<'a>(table: &'a Table, options: &CaptureOptions) -> Result<Option<&'a Index>> {
    let Some(name) = &options.index else { return Ok(table.primary_key()) };
    let (table_name, index_name) = (table.name().to_string(), name.clone());
    let Some(index) = table.index(name) else {
        return Err(Error::NoSuchIndex { table: table_name, index: index_name });
    };
    if index.kind == IndexKind::Plain {
        return Err(Error::IndexNotUnique { table: table_name, index: index_name });
    }
    match table
        .columns()
        .iter()
        .find(|column| column.nullable && index.columns.contains(&column.id))
    {
        Some(column) => Err(Error::NullableKeyColumn {
            table: table_name,
            index: index_name,
            column: column.name.clone(),
        }),
        None => Ok(Some(index)),
    }
}

fn captured_columns(table: &Table, options: &CaptureOptions) -> Result<Vec<CapturedColumn>> {
    let Some(names) = &options.columns else {
        return Ok(table.columns().iter().map(CapturedColumn::from).collect());
    };
    if names.is_empty() {
        return Err(Error::MalformedColumnList { list: String::new() });
    }
    let unknown = |name: &String| Error::NoSuchColumn {
        table: table.name().to_string(),
        column: name.clone(),
    };
    let listed = names.iter().map(|name| table.column_position(name).ok_or_else(|| unknown(name)));
    let listed = listed.collect::<Result<Vec<_>>>()?;
    let columns =
        table.columns().iter().enumerate().filter(|(position, _)| listed.contains(position));
    Ok(columns.map(|(_, column)| column.into()).collect())
}

pub(super) fn check_column_name(table: &Table, name: &str) -> Result<()> {
    if RESERVED_COLUMNS.iter().any(|reserved| reserved.eq_ignore_ascii_case(name.trim_end())) {
        return Err(Error::ReservedColumnName {
            table: table.name().to_string(),
            column: name.to_owned(),
        });
    }
    Ok(())
}

pub(super) fn check_column_count(table: &Table, count: usize) -> Result<()> {
    if count > MAX_CAPTURED_COLUMNS {
        return Err(Error::TooManyColumns {
            table: table.name().to_string(),
            limit: MAX_CAPTURED_COLUMNS,
        });
    }
    Ok(())
}

/// The first way in which `existing` is not what `options` ask for.
pub(super) fn difference(
    existing: &Instance,
    table: &Table,
    options: &CaptureOptions,
    wanted: &Definition,
) -> Option<String> {
    let or_none = |name: Option<&str>| name.unwrap_or("none").to_owned();
    let live = || existing.columns().iter().filter(|column| !column.dropped);
    Some(if existing.table().id() != table.id() {
        format!("it captures the table {}", existing.table().name())
    } else if existing.follows_columns() != options.follows_columns() {
        (if existing.follows_columns() {
            "it follows the table's columns"
        } else {
            "its shape is fixed"
        })
        .to_owned()
    } else if options.columns.is_some() && !live().eq(&wanted.columns) {
        format!(
            "its columns are {}",
            live().map(|column| column.name.as_str()).collect::<Vec<_>>().join(", ")
        )
    } else if existing.record.index != wanted.index.as_ref().map(|index| index.id) {
        format!(
            "its identifying index is {}",
            or_none(existing.index().map(|index| index.name.as_str()))
        )
    } else if existing.supports_net_changes() != wanted.supports_net_changes {
        format!(
            "its net changes are {}",
            if existing.supports_net_changes() { "on" } else { "off" }
        )
    } else if existing.record.role != wanted.role {
        format!("its gating role is {}", or_none(existing.role()))
    } else if existing.record.filegroup != wanted.filegroup {
        format!("its filegroup is {}", or_none(existing.filegroup()))
    } else {
        return None;
    })
}
