//! Databases: names, owners and options. All of a store's databases share its files and its log.

use rkyv::{Archive, Deserialize, Serialize};
use rowtide::types::{Collation, DateTime};
use rowtide::{Alter, Catalog, Table, TableName, Transaction, cdc};

use super::names::{self, TEMPDB, check_name, implied_id};
use super::records::{self, Record, record, same_name};
use super::{AliasType, Ddl, Module, Property, Schema, cannot_drop, database_options};
use crate::security::{Grant, Ownership, Permission, Principal, PrincipalId};
use crate::syntax::ast::{AlterDatabase, FileSpec, ObjectKind, OpenTransactions};
use crate::{Error, Result, scalar};

pub(crate) const MASTER: &str = "master";
/// The database of tables whose Rust name has none.
pub(crate) const MAIN: &str = "main";
const MAIN_ID: u32 = 5;
const FIXED: [(u32, &str); 4] = [(1, MASTER), (2, TEMPDB), (4, "msdb"), (MAIN_ID, MAIN)];
const PRIMARY: &str = "PRIMARY";

#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub(crate) struct Database {
    /// `DB_ID`. That of a dropped database is used again.
    pub id: u32,
    /// A number that no other database has had.
    pub serial: u32,
    pub name: String,
    /// The login that is `dbo` in it.
    pub owner: PrincipalId,
    pub created: DateTime,
    /// See [`Database::option`].
    pub(super) options: Vec<(String, String)>,
    /// Under `SINGLE_USER`, a random number that stands for the right to use it.
    pub sole_use: Option<u64>,
    /// The logical names of its added files, each with its filegroup. No path is kept or touched.
    pub files: Vec<(String, String)>,
}

record!(Database, "sql.database", |this| [&this.name]);

impl Database {
    fn unstored(id: u32, name: &str) -> Self {
        let (owner, created) = (PrincipalId::OWNER, DateTime::UNIX_EPOCH);
        Self {
            id,
            serial: id,
            name: name.to_owned(),
            owner,
            created,
            options: Vec::new(),
            sole_use: None,
            files: Vec::new(),
        }
    }

    pub(crate) fn is_system(&self) -> bool {
        self.id < MAIN_ID
    }
}

pub(crate) fn database(catalog: &Catalog, name: &str) -> Result<Option<Database>> {
    let fixed = || {
        FIXED
            .iter()
            .find(|(_, fixed)| same_name(fixed, name))
            .map(|&(id, name)| Database::unstored(id, name))
    };
    let implied = || names::tables(catalog, name).next().map(implied_by);
    Ok(records::get(catalog, &[name])?.or_else(fixed).or_else(implied))
}

fn implied_by(table: &Table) -> Database {
    Database::unstored(implied_id(&table.name().database), &table.name().database)
}

/// Every database, by id.
pub(crate) fn databases(catalog: &Catalog) -> Result<Vec<Database>> {
    let mut all: Vec<Database> = records::list(catalog, &[])?;
    let fixed = FIXED.iter().map(|&(id, name)| (Some(id), name));
    for (id, name) in fixed.chain(catalog.tables().map(|table| (None, &*table.name().database))) {
        if !all.iter().any(|known| same_name(&known.name, name)) {
            all.push(Database::unstored(id.unwrap_or_else(|| implied_id(name)), name));
        }
    }
    all.sort_by_key(|database| database.id);
    Ok(all)
}

/// A database that exists and is online.
pub(crate) fn open_database(catalog: &Catalog, name: &str) -> Result<Database> {
    Database::check_state(catalog, name, false)?;
    database(catalog, name)?
        .ok_or_else(|| Error::new(911, format!("There is no database '{name}'.")))
}

pub(super) fn create(ddl: &mut Ddl<'_>, name: &str, collation: Option<&str>) -> Result<()> {
    let owner = match ddl.caller.login_id() {
        Some(login)
            if ddl.caller.has_on_server(ddl.catalog(), Permission::CreateAnyDatabase)? =>
        {
            login
        }
        _ => return Err(Error::new(262, "You lack the permission to create databases.")),
    };
    check_new_name(ddl, name)?;
    collation.map(check_collation).transpose()?;
    // A database that only Rust's tables implied may have left records behind.
    move_records(ddl.tx, name, None)?;
    // Writing one record in common keeps two transactions from taking the same id.
    records::put(ddl.tx, &open_database(ddl.catalog(), MASTER)?)?;
    let used: Vec<_> = databases(ddl.catalog())?.iter().map(|database| database.id).collect();
    let id = (MAIN_ID..).find(|id| used.binary_search(id).is_err()).unwrap_or_default();
    let serial = u32::from(u16::MAX) + ddl.new_id()?;
    records::put(
        ddl.tx,
        &Database { serial, owner, created: ddl.context.now, ..Database::unstored(id, name) },
    )
}

fn check_new_name(ddl: &Ddl<'_>, name: &str) -> Result<()> {
    check_name(name)?;
    match database(ddl.catalog(), name)? {
        Some(_) => {
            Err(Error::new(1801, format!("The database '{name}' exists already.")).with_state(3))
        }
        None => Ok(()),
    }
}

fn check_collation(name: &str) -> Result<()> {
    match scalar::collation(name)? {
        Collation::CaseInsensitive => Ok(()),
        Collation::CaseSensitive | Collation::Binary => Err(Error::unsupported(format_args!(
            "{name} for a whole database, only for its columns"
        ))),
    }
}

/// The database, if it exists and the caller has `permission` on it.
fn permitted(ddl: &Ddl<'_>, name: &str, permission: Permission) -> Result<Option<Database>> {
    let granted = || ddl.caller.has_on_database(ddl.catalog(), permission, name).unwrap_or(false);
    Ok(database(ddl.catalog(), name)?.filter(|_| granted()))
}

pub(super) fn alter(ddl: &mut Ddl<'_>, name: &str, change: &AlterDatabase) -> Result<()> {
    let mut database = permitted(ddl, name, Permission::Alter)?.ok_or_else(|| {
        Error::new(5011, format!("The database '{name}' does not exist, or you may not alter it."))
            .with_severity(14)
    })?;
    match change {
        AlterDatabase::Set(options, open) => {
            let took_writes = database.takes_writes();
            options.iter().try_for_each(|(option, value)| {
                database_options::set(&mut database, option, value)
            })?;
            ddl.caller.occupy(&database)?;
            if took_writes && (*open == OpenTransactions::RollBack || !database.takes_writes()) {
                fail_open_writers(ddl, name)?;
            }
        }
        AlterDatabase::AddFilegroup(filegroup) => {
            check_name(filegroup)?;
            ddl.store.cdc().add_filegroup(ddl.tx, name, filegroup)?;
        }
        AlterDatabase::RemoveFilegroup(filegroup) => {
            if database.files.iter().any(|(_, owner)| same_name(owner, filegroup)) {
                return Err(Error::new(
                    5042,
                    format!("The filegroup '{filegroup}' still has files."),
                ));
            }
            ddl.store.cdc().remove_filegroup(ddl.tx, name, filegroup)?;
        }
        AlterDatabase::AddFiles(files, filegroup) => {
            add_files(
                ddl.catalog(),
                &mut database,
                files,
                filegroup.as_deref().unwrap_or(PRIMARY),
            )?;
        }
        AlterDatabase::RemoveFile(file) => {
            let position = database.files.iter().position(|(known, _)| same_name(known, file));
            database.files.remove(
                position.ok_or_else(|| Error::new(5009, format!("There is no file '{file}'.")))?,
            );
        }
        AlterDatabase::Rename(new) => rename(ddl, &mut database, new)?,
        AlterDatabase::Collate(collation) => check_collation(collation)?,
    }
    records::put(ddl.tx, &database)
}

/// Gives each table a new revision, so that no transaction that has written one can commit.
fn fail_open_writers(ddl: &mut Ddl<'_>, database: &str) -> Result<()> {
    for table in names::tables(ddl.catalog(), database).cloned().collect::<Vec<_>>() {
        ddl.tx.alter_table(&table, Alter::Rename(table.name().clone()))?;
    }
    Ok(())
}

fn add_files(
    catalog: &Catalog,
    database: &mut Database,
    files: &[FileSpec],
    filegroup: &str,
) -> Result<()> {
    let added = cdc::filegroups(catalog, &database.name);
    if !added.iter().map(String::as_str).chain([PRIMARY]).any(|known| same_name(known, filegroup)) {
        return Err(Error::new(
            5014,
            format!("The database has no filegroup '{filegroup}'; add it first."),
        ));
    }
    for FileSpec { name, .. } in files {
        if database.files.iter().any(|(known, _)| same_name(known, name)) {
            return Err(Error::new(1828, format!("The database already has a file '{name}'.")));
        }
        database.files.push((name.clone(), filegroup.to_owned()));
    }
    Ok(())
}

fn rename(ddl: &mut Ddl<'_>, database: &mut Database, new: &str) -> Result<()> {
    let old = database.name.clone();
    if database.id <= MAIN_ID {
        return Err(Error::new(5016, format!("The database '{old}' cannot be renamed.")));
    }
    if same_name(&old, ddl.caller.database()) {
        return Err(Error::new(
            5030,
            format!("The database '{old}' is in use; USE another one first."),
        ));
    }
    if cdc::is_enabled(ddl.catalog(), &old) {
        return Err(Error::unsupported(
            "renaming a database while change data capture is enabled in it",
        ));
    }
    if !same_name(&old, new) {
        check_new_name(ddl, new)?;
        move_records(ddl.tx, new, None)?;
    }
    for table in names::tables(ddl.catalog(), &old).cloned().collect::<Vec<_>>() {
        ddl.tx.alter_table(
            &table,
            Alter::Rename(TableName::new(new, &table.name().schema, &table.name().table)),
        )?;
    }
    for filegroup in cdc::filegroups(ddl.catalog(), &old) {
        ddl.store.cdc().remove_filegroup(ddl.tx, &old, &filegroup)?;
        ddl.store.cdc().add_filegroup(ddl.tx, new, &filegroup)?;
    }
    new.clone_into(&mut database.name);
    move_records(ddl.tx, &old, Some(new))
}

/// Gives `false` if there is no such database.
pub(super) fn drop(ddl: &mut Ddl<'_>, name: &str) -> Result<bool> {
    let Some(database) = database(ddl.catalog(), name)? else { return Ok(false) };
    if permitted(ddl, name, Permission::Control)?.is_none() {
        return Err(cannot_drop(3701, ObjectKind::Database, name));
    }
    if database.id <= MAIN_ID {
        return Err(Error::new(
            3708,
            format!("The database '{name}' is built in, and cannot be dropped."),
        ));
    }
    if same_name(name, ddl.caller.database()) {
        return Err(Error::new(
            3702,
            format!("The database '{name}' is in use; USE another one first."),
        ));
    }
    ddl.store.cdc().forget_database(ddl.tx, name)?;
    let tables: Vec<_> = names::tables(ddl.catalog(), name).cloned().collect();
    // Foreign keys may form cycles, so they go before any table does.
    for table in &tables {
        for key in table.foreign_keys() {
            ddl.tx.alter_table(table, Alter::DropConstraint(key.name.clone()))?;
        }
    }
    for table in &tables {
        ddl.tx.drop_table(table)?;
    }
    move_records(ddl.tx, name, None).map(|()| true)
}

/// Moves every record of a database to another name, or removes them all.
fn move_records(tx: &mut Transaction, from: &str, to: Option<&str>) -> Result<()> {
    fn each<R: Record>(
        tx: &mut Transaction,
        from: &str,
        to: Option<&str>,
        database: fn(&mut R) -> &mut String,
    ) -> Result<()> {
        for mut record in records::list::<R>(tx.catalog(), &[from])? {
            records::remove(tx, &record)?;
            if let Some(to) = to {
                to.clone_into(database(&mut record));
                records::put(tx, &record)?;
            }
        }
        Ok(())
    }
    each(tx, from, to, |record: &mut Database| &mut record.name)?;
    each(tx, from, to, |record: &mut Schema| &mut record.database)?;
    each(tx, from, to, |record: &mut AliasType| &mut record.name.database)?;
    each(tx, from, to, |record: &mut Module| &mut record.name.database)?;
    each(tx, from, to, |record: &mut Property| &mut record.database)?;
    each(tx, from, to, |record: &mut Principal| &mut record.scope)?;
    each(tx, from, to, |record: &mut Grant| &mut record.scope)?;
    each(tx, from, to, |record: &mut Ownership| &mut record.database)
}
