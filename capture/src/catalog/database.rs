//! Enabling and disabling capture for a whole database.

use rkyv::{Archive, Deserialize, Serialize};
use rowtide_engine::types::fold_name;
use rowtide_engine::{Catalog, ObjectId, Transaction, env};

use super::{Instance, atomically, decode, filegroup, job, same_name};
use crate::Capture;
use crate::error::{Error, Result};

const NAMESPACE: &str = "cdc.database";
const SYSTEM_DATABASES: [&str; 5] = ["master", "model", "msdb", "tempdb", "distribution"];

/// Whether a call had anything to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It made the change.
    Done,
    /// Things already stood as asked.
    Unchanged,
}

/// Names a database's capture from its first instance until its last is disabled: one mark in the
/// log, and one commit index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Archive, Serialize, Deserialize)]
pub(crate) struct LaneId(pub(crate) ObjectId);

#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub(crate) struct DatabaseRecord {
    pub(crate) name: String,
    /// `Some` exactly while there are instances.
    pub(crate) lane: Option<LaneId>,
    /// Counted here so that enabling one table conflicts with disabling the last other one.
    pub(super) instances: u32,
}

impl DatabaseRecord {
    pub(crate) fn require(catalog: &Catalog, database: &str) -> Result<Self> {
        let entry = catalog.entry(NAMESPACE, &fold_name(database));
        decode(entry.ok_or_else(|| Error::DatabaseNotEnabled { database: database.to_owned() })?)
    }

    pub(crate) fn all(catalog: &Catalog) -> Result<Vec<Self>> {
        catalog.entries(NAMESPACE).map(|(_, entry)| decode(entry)).collect()
    }

    pub(super) fn store(&self, tx: &mut Transaction) {
        tx.put_entry(NAMESPACE, &fold_name(&self.name), env::archive(self));
    }
}

/// Whether capture is enabled in `database`.
pub fn is_enabled(catalog: &Catalog, database: &str) -> bool {
    catalog.entry(NAMESPACE, &fold_name(database)).is_some()
}

impl Capture {
    /// Allows tables of `database` to be captured (`sp_cdc_enable_db`).
    pub fn enable_database(&self, tx: &mut Transaction, database: &str) -> Result<Outcome> {
        if SYSTEM_DATABASES.iter().any(|system| same_name(system, database)) {
            return Err(Error::SystemDatabase { database: database.to_owned() });
        }
        if is_enabled(tx.catalog(), database) {
            return Ok(Outcome::Unchanged);
        }
        DatabaseRecord { name: database.to_owned(), lane: None, instances: 0 }.store(tx);
        Ok(Outcome::Done)
    }

    /// Removes every instance and job of `database` (`sp_cdc_disable_db`).
    pub fn disable_database(&self, tx: &mut Transaction, database: &str) -> Result<Outcome> {
        if !is_enabled(tx.catalog(), database) {
            return Ok(Outcome::Unchanged);
        }
        atomically(tx, |tx| {
            self.remove_instances(tx, &Instance::in_database(tx.catalog(), database)?)?;
            job::remove_jobs(tx, database);
            tx.remove_entry(NAMESPACE, &fold_name(database));
            Ok(Outcome::Done)
        })
    }

    /// Removes all that capture knows of `database`, its filegroups too, before it is dropped.
    pub fn forget_database(&self, tx: &mut Transaction, database: &str) -> Result<()> {
        self.disable_database(tx, database)?;
        filegroup::filegroups(tx.catalog(), database)
            .iter()
            .try_for_each(|name| self.remove_filegroup(tx, database, name))
    }
}
