//! Filegroups: named directories inside the store, which hold some instances' change segments.

use rowtide_engine::{Catalog, Transaction};

use super::{Instance, same_name, scoped_key};
use crate::Capture;
use crate::error::{Error, Result};

const NAMESPACE: &str = "cdc.filegroup";
/// The filegroup that every database has.
pub(super) const PRIMARY: &str = "PRIMARY";

/// The filegroups that were added to `database`, by name.
pub fn filegroups(catalog: &Catalog, database: &str) -> Vec<String> {
    let prefix = scoped_key(database, "");
    (catalog.entries(NAMESPACE).filter(|(key, _)| key.starts_with(&prefix)))
        .map(|(_, entry)| String::from_utf8_lossy(entry.value()).into_owned())
        .collect()
}

/// The name of an existing filegroup, as it was spelt when added.
pub(super) fn require(catalog: &Catalog, database: &str, name: &str) -> Result<String> {
    (filegroups(catalog, database).into_iter().chain([PRIMARY.to_owned()]))
        .find(|filegroup| same_name(filegroup, name))
        .ok_or_else(|| Error::NoSuchFilegroup {
            database: database.to_owned(),
            filegroup: name.to_owned(),
        })
}

impl Capture {
    /// Adds a filegroup. Its directory is made when the first changes are stored in it.
    pub fn add_filegroup(&self, tx: &mut Transaction, database: &str, name: &str) -> Result<()> {
        if name.trim_end().is_empty() {
            return Err(Error::EmptyName { what: "filegroup's name" });
        }
        if let Ok(filegroup) = require(tx.catalog(), database, name) {
            return Err(Error::FilegroupExists { database: database.to_owned(), filegroup });
        }
        tx.put_entry(NAMESPACE, &scoped_key(database, name), name);
        Ok(())
    }

    /// Removes a filegroup that was added, and that no instance uses.
    pub fn remove_filegroup(&self, tx: &mut Transaction, database: &str, name: &str) -> Result<()> {
        let key = scoped_key(database, name);
        if tx.catalog().entry(NAMESPACE, &key).is_none() {
            return Err(Error::NoSuchFilegroup {
                database: database.to_owned(),
                filegroup: name.to_owned(),
            });
        }
        let instances = Instance::in_database(tx.catalog(), database)?;
        if let Some(user) = instances
            .iter()
            .find(|instance| instance.filegroup().is_some_and(|own| same_name(own, name)))
        {
            return Err(Error::FilegroupInUse {
                filegroup: name.to_owned(),
                instance: user.name().to_owned(),
            });
        }
        tx.remove_entry(NAMESPACE, &key);
        Ok(())
    }
}
