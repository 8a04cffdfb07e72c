//! The rules for DDL on a captured table. The engine asks before every change, from Rust or T-SQL.

use std::sync::Weak;

use rowtide_engine::{Alter, Column, Ddl, DdlGuard, Table, Transaction, Type};

use super::ddl_history::{self, DdlRecord};
use super::definition::{check_column_count, check_column_name};
use super::{Instance, is_tracked, same_name};
use crate::capture::{Capture, Core};
use crate::consumer::Holds;
use crate::error::{Error, Result};

/// Weak, because capture holds the engine that holds the guard.
pub(crate) struct Guard(pub(crate) Weak<Core>);

impl DdlGuard for Guard {
    fn review(
        &self,
        tx: &mut Transaction,
        table: &Table,
        ddl: Ddl<'_>,
        text: Option<&str>,
    ) -> rowtide_engine::Result<()> {
        if !is_tracked(tx.catalog(), table.id()) {
            return Ok(());
        }
        let capture = Capture::borrowed(self.0.upgrade().ok_or(rowtide_engine::Error::Closed)?);
        let instances = Instance::of_table(tx.catalog(), table.id())?;
        Ok(match ddl {
            Ddl::Truncate => Err(Error::TruncateTracked { table: table.name().to_string() }),
            Ddl::Drop => capture.remove_instances(tx, &instances),
            Ddl::Alter(alter) => instances
                .iter()
                .try_for_each(|instance| review(&capture, tx, instance, alter, text)),
        }?)
    }
}

fn review(
    capture: &Capture,
    tx: &mut Transaction,
    instance: &Instance,
    alter: &Alter,
    text: Option<&str>,
) -> Result<()> {
    check_allowed(instance, alter)?;
    let (mut required_column_update, mut revalued) = (false, None);
    if let Alter::AddColumn { column, .. } = alter {
        let is_generated =
            column.identity.is_some() || column.computed.is_some() || column.ty == Type::RowVersion;
        revalued = (is_generated && instance.follows_columns()).then_some(&column.name);
    }
    if let Alter::AlterColumn { name, ty, .. } = alter
        && let Some(column) = captured(instance, name).filter(|column| column.ty != *ty)
    {
        capture.check_changes_fit(tx, instance, column, *ty)?;
        revalued = (!column.ty.converts_exactly_to(*ty)).then_some(&column.name);
        required_column_update = true;
    }
    if let Some(column) = revalued {
        Holds::take(capture, tx)?.check_no_follower(instance, column)?;
    }
    let Some(description) = ddl_history::describe(instance.table(), alter) else { return Ok(()) };
    let (command, revalues_rows) = (text.map_or(description, str::to_owned), revalued.is_some());
    ddl_history::append(tx, instance, DdlRecord { command, required_column_update, revalues_rows })
}

fn check_allowed(instance: &Instance, alter: &Alter) -> Result<()> {
    let source = instance.table();
    let is_key_index =
        |name: &str| instance.index().is_some_and(|index| same_name(&index.name, name));
    let is_key_column = |name: &str| {
        instance
            .index()
            .zip(column(source, name))
            .is_some_and(|(index, column)| index.columns.contains(&column.id))
    };
    let (table, by) = (source.name().to_string(), instance.name().to_owned());
    match alter {
        Alter::AddColumn { column, .. } if instance.follows_columns() => {
            check_column_name(source, &column.name)?;
            check_column_count(source, instance.columns().len() + 1)
        }
        Alter::RenameColumn { to, .. } if instance.follows_columns() => {
            check_column_name(source, to)
        }
        Alter::RenameColumn { from, .. } if captured(instance, from).is_some() => {
            Err(Error::RenameCapturedColumn { table, column: from.clone(), instance: by })
        }
        Alter::DropColumn(name) | Alter::AlterColumn { name, .. } if is_key_column(name) => {
            Err(Error::IdentifyingColumn { table, column: name.clone(), instance: by })
        }
        Alter::DropConstraint(name) | Alter::Enforce { constraint: name, enforced: false, .. }
            if is_key_index(name) =>
        {
            Err(Error::IdentifyingConstraint { table, constraint: name.clone(), instance: by })
        }
        Alter::DropIndex(name) | Alter::IdentifyRows { index: name, identifies: false }
            if is_key_index(name) =>
        {
            Err(Error::IdentifyingIndex { table, index: name.clone(), instance: by })
        }
        Alter::Rename(name) if !same_name(&name.database, instance.database()) => {
            Err(Error::MoveTracked { table, instance: by })
        }
        _ => Ok(()),
    }
}

fn column<'a>(table: &'a Table, name: &str) -> Option<&'a Column> {
    table.columns().get(table.column_position(name)?)
}

fn captured<'a>(instance: &'a Instance, name: &str) -> Option<&'a Column> {
    column(instance.table(), name)
        .filter(|column| instance.columns().iter().any(|captured| captured.id == column.id))
}
