//! The DDL that each instance's table has been through since the instance was enabled.

use rkyv::{Archive, Deserialize, Serialize};
use rowtide_engine::{
    Alter, Catalog, Entry, IndexKind, Lsn, ObjectId, Stamp, Table, Transaction, env,
};

use super::instance::InstanceRecord;
use super::{Instance, decode};
use crate::Capture;
use crate::error::Result;

/// Keyed by the instance's id and the event's number.
const NAMESPACE: &str = "cdc.ddl";

/// One DDL statement on a captured table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DdlEvent {
    /// Its commit.
    pub stamp: Stamp,
    /// Its text, or a description in T-SQL if it came from Rust.
    pub command: String,
    /// Whether it changed the type of a captured column.
    pub required_column_update: bool,
}

#[derive(Archive, Serialize, Deserialize)]
pub(super) struct DdlRecord {
    pub(super) command: String,
    pub(super) required_column_update: bool,
    /// Whether it gave the table's rows values that no change carries.
    pub(super) revalues_rows: bool,
}

fn key(instance: ObjectId, number: u32) -> String {
    format!("{}.{number}", instance.get())
}

/// Adds an event, and stores the instance's columns as they stand before it.
pub(super) fn append(
    tx: &mut Transaction,
    instance: &Instance,
    mut event: DdlRecord,
) -> Result<()> {
    let mut number = instance.record.ddl_events;
    // A statement that alters several things reaches the guard once for each.
    if let Some(last) = number
        .checked_sub(1)
        .and_then(|last| tx.catalog().entry(NAMESPACE, &key(instance.id(), last)))
        && last.created == Stamp::PENDING
        && let last = decode::<DdlRecord>(last)?
        && last.command == event.command
    {
        event.required_column_update |= last.required_column_update;
        event.revalues_rows |= last.revalues_rows;
        number -= 1;
    }
    tx.put_entry(NAMESPACE, &key(instance.id(), number), env::archive(&event));
    InstanceRecord { ddl_events: number.saturating_add(1), ..instance.record.clone() }.store(tx);
    Ok(())
}

pub(super) fn remove(tx: &mut Transaction, instance: &Instance) {
    for number in 0..events(tx.catalog(), instance).count() as u32 {
        tx.remove_entry(NAMESPACE, &key(instance.id(), number));
    }
}

/// The commit of each of an instance's events.
pub(crate) fn ddl_commits(catalog: &Catalog, instance: &Instance) -> impl Iterator<Item = Lsn> {
    events(catalog, instance).map(|entry| entry.created.lsn)
}

/// The last commit that gave the table's rows values which none of the instance's changes carries.
pub(crate) fn revalued_at(catalog: &Catalog, instance: &Instance) -> Result<Option<Lsn>> {
    events(catalog, instance).try_fold(None, |last, entry| {
        Ok(decode::<DdlRecord>(entry)?.revalues_rows.then_some(entry.created.lsn).or(last))
    })
}

/// An instance's events, oldest first. They have no gaps, so a damaged count costs no time.
fn events<'a>(catalog: &'a Catalog, instance: &Instance) -> impl Iterator<Item = &'a Entry> {
    (0..instance.record.ddl_events)
        .map_while(|number| catalog.entry(NAMESPACE, &key(instance.id(), number)))
}

/// The `ALTER TABLE` that `alter` amounts to; `None` for renames and indexes, which have no history.
pub(super) fn describe(table: &Table, alter: &Alter) -> Option<String> {
    let quote = |name: &str| format!("[{}]", name.replace(']', "]]"));
    let null = |nullable: bool| if nullable { "NULL" } else { "NOT NULL" };
    let action = match alter {
        Alter::AddColumn { column, .. } => {
            format!("ADD {} {} {}", quote(&column.name), column.ty, null(column.nullable))
        }
        Alter::DropColumn(name) => format!("DROP COLUMN {}", quote(name)),
        Alter::AlterColumn { name, ty, nullable, .. } => {
            format!("ALTER COLUMN {} {ty} {}", quote(name), null(*nullable))
        }
        Alter::SetDefault { column, default: Some(default) } => {
            format!("ADD DEFAULT {} FOR {}", default.sql, quote(column))
        }
        Alter::SetDefault { column, default: None } => {
            format!("ALTER COLUMN {} DROP DEFAULT", quote(column))
        }
        Alter::AddIndex(index)
            if matches!(index.kind, IndexKind::PrimaryKey | IndexKind::UniqueConstraint) =>
        {
            format!("ADD CONSTRAINT {}", quote(&index.name))
        }
        Alter::AddForeignKey { key, .. } => {
            format!("ADD CONSTRAINT {} FOREIGN KEY", quote(&key.name))
        }
        Alter::AddCheck(check) => {
            format!("ADD CONSTRAINT {} CHECK ({})", quote(&check.name), check.sql)
        }
        Alter::DropConstraint(name) => format!("DROP CONSTRAINT {}", quote(name)),
        Alter::Enforce { constraint, enforced, .. } => {
            format!(
                "{} CONSTRAINT {}",
                if *enforced { "CHECK" } else { "NOCHECK" },
                quote(constraint)
            )
        }
        _ => return None,
    };
    Some(format!(
        "ALTER TABLE {}.{} {action}",
        quote(&table.name().schema),
        quote(&table.name().table)
    ))
}

impl Capture {
    /// An instance's DDL that capture has reached, oldest first (`sp_cdc_get_ddl_history`).
    pub fn ddl_history(&self, instance: &Instance) -> Result<Vec<DdlEvent>> {
        if instance.created() == Stamp::PENDING {
            return Ok(Vec::new());
        }
        let view = self.view(instance.id())?;
        let catalog = self.engine().catalog();
        events(&catalog, view.instance())
            .filter(|entry| entry.created.lsn <= view.scanned())
            .map(|entry| {
                let DdlRecord { command, required_column_update, .. } = decode(entry)?;
                Ok(DdlEvent { stamp: entry.created, command, required_column_update })
            })
            .collect()
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use rowtide_engine::{Engine, Isolation, Options, TableDef, Type};

    use super::*;
    use crate::CaptureOptions;

    /// Found by fuzzing, as a hang.
    #[test]
    fn a_damaged_count_of_events_is_not_counted_up_to() {
        let capture = Capture::open(Engine::open("store", Options::in_memory()).unwrap()).unwrap();
        let mut tx = capture.engine().begin(Isolation::Serializable).unwrap();
        let table = tx.create_table(TableDef::new("t").column("id", Type::Int)).unwrap();
        let instance = capture.ensure_table(&mut tx, &table, &CaptureOptions::default()).unwrap();
        InstanceRecord { ddl_events: u32::MAX, ..instance.record.clone() }.store(&mut tx);
        tx.commit().unwrap();
        let instance = instance.reload(&capture.engine().catalog()).unwrap();
        assert!(capture.ddl_history(&instance).unwrap().is_empty());
    }
}
