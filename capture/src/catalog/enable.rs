//! Enabling and disabling the capture of a table, with the checks in SQL Server's order.

use rowtide_engine::{Alter, Catalog, Index, IndexKind, ObjectId, Table, TableName, Transaction};

use super::definition::{Definition, define, difference, instance_name};
use super::instance::InstanceRecord;
use super::{
    CaptureOptions, DatabaseRecord, Instance, Job, LaneId, Retention, atomically, ddl_history, job,
    same_name,
};
use crate::Capture;
use crate::consumer::Holds;
use crate::error::{Error, Result};

const MAX_INSTANCES_PER_TABLE: usize = 2;

/// What enabling a table made.
#[derive(Clone, Debug)]
pub struct Enabled {
    /// The new instance.
    pub instance: Instance,
    /// The jobs that were added and started, as it is the database's first.
    pub started_jobs: Vec<Job>,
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
