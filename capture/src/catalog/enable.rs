//! Enabling and disabling the capture of a table, with the checks in SQL Server's order.

use rowtide_engine::limits::MAX_NAME_CHARS;
use rowtide_engine::{Alter, Catalog, Index, IndexKind, ObjectId, Table, TableName, Transaction};

use super::instance::InstanceRecord;
use super::{
    CaptureOptions, CapturedColumn, DatabaseRecord, Instance, Job, LaneId, NetChanges, Retention,
    atomically, ddl_history, filegroup, job, same_name,
};
use crate::Capture;
use crate::consumer::Holds;
use crate::error::{Error, Result};

const MAX_INSTANCE_NAME_CHARS: usize = 100;
const MAX_INSTANCES_PER_TABLE: usize = 2;
const MAX_NET_KEY_COLUMNS: usize = 14;
/// With its six columns of its own, a change table then has the 1,024 that any table may.
const MAX_CAPTURED_COLUMNS: usize = 1018;
const RESERVED_COLUMNS: [&str; 6] =
    ["__$start_lsn", "__$end_lsn", "__$seqval", "__$operation", "__$update_mask", "__$command_id"];

/// What enabling a table made.
#[derive(Clone, Debug)]
pub struct Enabled {
    /// The new instance.
    pub instance: Instance,
    /// The jobs that were added and started, as it is the database's first.
    pub started_jobs: Vec<Job>,
}

/// Options that have been checked against their table.
struct Definition {
    role: Option<String>,
    filegroup: Option<String>,
    index: Option<Index>,
    supports_net_changes: bool,
    columns: Vec<CapturedColumn>,
}

impl Capture {
    /// Starts to capture a table's changes (`sp_cdc_enable_table`), from the next row that `tx` writes.
    pub fn enable_table(
        &self,
        tx: &mut Transaction,
        table: &TableName,
        options: &CaptureOptions,
    ) -> Result<Enabled> {
        let mut database = DatabaseRecord::require(tx.catalog(), &table.database)?;
        let table = find_table(tx.catalog(), table)?;
        if same_name(&table.name().schema, "cdc") {
            return Err(Error::ReservedSchema { table: table.name().to_string() });
        }
        let name = instance_name(&table, options)?;
        if let Some(taken) = Instance::find(tx.catalog(), &database.name, &name)? {
            return Err(Error::InstanceNameTaken {
                instance: name,
                table: taken.table().name().to_string(),
            });
        }
        if Instance::of_table(tx.catalog(), table.id())?.len() >= MAX_INSTANCES_PER_TABLE {
            return Err(Error::TooManyInstances { table: table.name().to_string() });
        }
        let Definition { role, filegroup, index, supports_net_changes, columns } =
            define(tx.catalog(), &table, options)?;

        atomically(tx, |tx| {
            let (lane, started_jobs) = match database.lane {
                Some(lane) => (lane, Vec::new()),
                None => (LaneId(tx.new_object_id()?), self.start_missing_jobs(tx, &database.name)?),
            };
            database.lane = Some(lane);
            database.instances += 1;
            database.store(tx);
            if let Some(index) = &index {
                identify_rows(tx, &table, index, true)?;
            }
            let record = InstanceRecord {
                id: tx.new_object_id()?,
                lane,
                name,
                database: database.name,
                table: table.id(),
                columns,
                follows_columns: options.follows_columns(),
                index: index.map(|index| index.id),
                supports_net_changes,
                role,
                filegroup,
                operations_before: tx.operations_logged(),
                ddl_events: 0,
                retention: options.retention,
                low_water_mark: None,
                removed_through: None,
            };
            record.insert(tx)?;
            Ok(Enabled {
                instance: Instance::require(tx.catalog(), &record.database, &record.name)?,
                started_jobs,
            })
        })
    }

    /// Like [`enable_table`](Self::enable_table), but enables the database too, and returns an
    /// existing instance that matches. A retention in `options` replaces the one that it has.
    pub fn ensure_table(
        &self,
        tx: &mut Transaction,
        table: &Table,
        options: &CaptureOptions,
    ) -> Result<Instance> {
        let current = tx.catalog().table_by_id(table.id()).cloned();
        let table =
            current.ok_or_else(|| Error::NoSuchTable { table: table.name().to_string() })?;
        let database = &table.name().database;
        let Some(mut existing) =
            Instance::find(tx.catalog(), database, &instance_name(&table, options)?)?
        else {
            return atomically(tx, |tx| {
                self.enable_database(tx, database)?;
                Ok(self.enable_table(tx, table.name(), options)?.instance)
            });
        };
        if let Some(difference) =
            difference(&existing, &table, options, &define(tx.catalog(), &table, options)?)
        {
            return Err(Error::InstanceDiffers {
                instance: existing.name().to_owned(),
                difference,
            });
        }
        if options.retention != Retention::default() && options.retention != existing.retention() {
            existing.record.retention = options.retention;
            existing.record.store(tx);
        }
        Ok(existing)
    }

    /// Changes how long an instance's changes are kept, from the next cleanup on.
    pub fn set_retention(
        &self,
        tx: &mut Transaction,
        instance: &Instance,
        retention: Retention,
    ) -> Result<()> {
        InstanceRecord { retention, ..instance.reload(tx.catalog())?.record }.store(tx);
        Ok(())
    }

    /// Removes one instance of a table, or both, with their changes (`sp_cdc_disable_table`).
    pub fn disable_table(
        &self,
        tx: &mut Transaction,
        table: &TableName,
        instance: Option<&str>,
    ) -> Result<()> {
        DatabaseRecord::require(tx.catalog(), &table.database)?;
        if instance.is_some_and(|name| name.trim_end().is_empty()) {
            return Err(Error::EmptyName { what: "capture instance's name" });
        }
        let table = find_table(tx.catalog(), table)?;
        let mut instances = Instance::of_table(tx.catalog(), table.id())?;
        if instances.is_empty() {
            return Err(Error::TableNotTracked { table: table.name().to_string() });
        }
        if let Some(name) = instance {
            instances.retain(|instance| same_name(instance.name(), name.trim_end()));
            if instances.is_empty() {
                return Err(Error::InstanceOfOtherTable {
                    table: table.name().to_string(),
                    instance: name.to_owned(),
                });
            }
        }
        atomically(tx, |tx| self.remove_instances(tx, &instances))
    }

    /// Removes this very instance, with its changes.
    pub fn disable_instance(&self, tx: &mut Transaction, instance: &Instance) -> Result<()> {
        atomically(tx, |tx| self.remove_instances(tx, &[instance.reload(tx.catalog())?]))
    }

    pub(super) fn remove_instances(
        &self,
        tx: &mut Transaction,
        instances: &[Instance],
    ) -> Result<()> {
        let holds = Holds::take(self, tx)?;
        instances.iter().try_for_each(|instance| holds.check_finished(tx, instance))?;
        // Once an instance is gone, a replay of the log no longer finds its commits. Saving them
        // first keeps the database's highest LSN from falling after a crash.
        self.flush()?;
        for instance in instances {
            instance.record.remove(tx)?;
            ddl_history::remove(tx, instance);
            let others = Instance::of_table(tx.catalog(), instance.table().id())?;
            let is_needed =
                |index: ObjectId| others.iter().any(|other| other.record.index == Some(index));
            if let Some(index) = instance.index().filter(|index| !is_needed(index.id)) {
                identify_rows(tx, instance.table(), index, false)?;
            }
            let mut database = DatabaseRecord::require(tx.catalog(), instance.database())?;
            database.instances = database.instances.saturating_sub(1);
            if database.instances == 0 {
                database.lane = None;
                job::remove_jobs(tx, &database.name);
            }
            database.store(tx);
        }
        Ok(())
    }
}

/// Tells the engine whether a change to the index's values is a delete and an insert. For a
/// primary key it always is.
fn identify_rows(
    tx: &mut Transaction,
    table: &Table,
    index: &Index,
    identifies: bool,
) -> Result<()> {
    if index.kind != IndexKind::PrimaryKey {
        tx.alter_table(table, Alter::IdentifyRows { index: index.name.clone(), identifies })?;
    }
    Ok(())
}

fn find_table(catalog: &Catalog, name: &TableName) -> Result<Table> {
    if name.schema.trim_end().is_empty() {
        return Err(Error::EmptyName { what: "schema's name" });
    }
    if name.table.trim_end().is_empty() {
        return Err(Error::EmptyName { what: "table's name" });
    }
    catalog.table(name).cloned().ok_or_else(|| Error::NoSuchTable { table: name.to_string() })
}

fn is_identifier(name: &str) -> bool {
    (1..=MAX_NAME_CHARS).contains(&name.chars().count())
        && !name.chars().any(|c| c.is_control() || c == '\u{FFFF}')
}

fn instance_name(table: &Table, options: &CaptureOptions) -> Result<String> {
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

fn define(catalog: &Catalog, table: &Table, options: &CaptureOptions) -> Result<Definition> {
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
fn difference(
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
