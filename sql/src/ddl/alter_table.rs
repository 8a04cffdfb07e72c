//! `ALTER TABLE`. The engine guards what keys depend on; what formulas depend on is guarded here.

use rowtide::types::{Type, Value};
use rowtide::{Alter, ColumnDef, ExistingRows, Table};

use super::constraint::{self, Sort, column_defs};
use super::records::same_name;
use super::table::{self, change};
use super::{Ddl, binding, column, rows};
use crate::exec::{Catalogs, Storage};
use crate::plan::{Plan, RowExpression};
use crate::syntax::ast::{
    AlterTable, Checking, ColumnSpec, Constraint, ConstraintKind, IfMissing, ObjectName,
    TableElements, TablePart,
};
use crate::syntax::parse_value;
use crate::{Error, Result};

pub(super) fn alter(ddl: &mut Ddl<'_>, name: &ObjectName, alter: &AlterTable) -> Result<()> {
    let table = &mut table::alterable(ddl, name, 4902)?;
    match alter {
        AlterTable::Add(elements, checking) => {
            add(ddl, table, elements, existing_rows(checking.unwrap_or(Checking::Check)))
        }
        AlterTable::AlterColumn(spec) => alter_column(ddl, table, spec),
        AlterTable::Drop(parts) => {
            parts.iter().try_for_each(|(part, name, if_missing)| match part {
                TablePart::Column => drop_column(ddl, table, name, *if_missing),
                TablePart::Constraint => drop_constraint(ddl, table, name, *if_missing),
            })
        }
        AlterTable::Enforce { names, enforce: checking, existing } => enforce(
            ddl,
            table,
            names,
            *checking,
            existing_rows(existing.unwrap_or(Checking::NoCheck)),
        ),
    }
}

fn existing_rows(checking: Checking) -> ExistingRows {
    if checking == Checking::Check { ExistingRows::Check } else { ExistingRows::Trust }
}

fn add(
    ddl: &mut Ddl<'_>,
    table: &mut Table,
    elements: &TableElements,
    existing: ExistingRows,
) -> Result<()> {
    let before = table.clone();
    let mut def = constraint::translate(
        ddl.catalog(),
        ddl.caller,
        before.name().clone(),
        Some(&before),
        elements,
    )?;
    for (column, spec) in
        def.columns.split_off(before.columns().len()).into_iter().zip(&elements.columns)
    {
        let fills = !column.nullable || asks_for_values(elements, spec);
        let default = column.default.clone().filter(|_| fills);
        add_column(ddl, table, column, default.map(|default| default.sql))?;
    }
    for (ColumnDef { name, default, .. }, old) in def.columns.into_iter().zip(before.columns()) {
        if default != old.default {
            change(ddl, table, Alter::SetDefault { column: name, default })?;
        }
    }
    def.indexes.into_iter().try_for_each(|index| change(ddl, table, Alter::AddIndex(index)))?;
    def.foreign_keys
        .into_iter()
        .try_for_each(|key| change(ddl, table, Alter::AddForeignKey { key, existing }))?;
    for check in def.checks {
        if existing == ExistingRows::Check {
            rows::check(ddl, table, &check)?;
        }
        change(ddl, table, Alter::AddCheck(check))?;
    }
    Ok(())
}

/// The value of a default that calls a function of the session.
fn ask_session(ddl: &Ddl<'_>, sql: &str, ty: Type) -> Result<Value<'static>> {
    let catalog = ddl.store.catalog();
    let catalogs = Catalogs { store: Some(&catalog), ..Catalogs::default() };
    Plan::expression(&parse_value(sql)?, Some(ty), ddl.host, catalogs)?
        .evaluate(ddl.host, Storage::default())
}

/// Whether a new column's default has `WITH VALUES`, on the column or as a constraint of its own.
fn asks_for_values(elements: &TableElements, spec: &ColumnSpec) -> bool {
    let asks = |constraint: &Constraint| match &constraint.kind {
        ConstraintKind::Default { column, with_values, .. } => {
            *with_values && same_name(column, &spec.name)
        }
        _ => false,
    };
    spec.default.as_ref().is_some_and(|default| default.with_values)
        || elements.constraints.iter().any(asks)
}

/// Existing rows get the value of `filling`, or else NULL.
fn add_column(
    ddl: &mut Ddl<'_>,
    table: &mut Table,
    column: ColumnDef,
    filling: Option<String>,
) -> Result<()> {
    let Some(sql) = filling else {
        return change(ddl, table, Alter::AddColumn { column, fill: Value::Null });
    };
    let (default, conversion) = column::bind_default(&sql, &column)?;
    let context = *ddl.context;
    let asked = default.needs_session().then(|| ask_session(ddl, &sql, column.ty)).transpose()?;
    let value = || match &asked {
        Some(value) => Ok(value.clone()),
        None => conversion.apply(default.evaluate(&[], &context)?, &context),
    };
    let fill = value()?;
    // The clock stands still within a statement, so only a random default differs from row to row.
    let is_random = fill != value()?;
    change(ddl, table, Alter::AddColumn { column, fill })?;
    if is_random { rows::fill(ddl, table, table.columns().len() - 1, value) } else { Ok(()) }
}

fn no_column(table: &Table, name: &str) -> Error {
    Error::new(4924, format!("{} has no column '{name}'.", table.name()))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Formula {
    Computed,
    Check,
}

/// A computed column that reads a column, or else a `CHECK` that does.
pub(super) fn formula_using(table: &Table, position: usize) -> Result<Option<(Formula, &str)>> {
    let columns = column_defs(table);
    for column in table.columns() {
        if let Some(sql) = &column.computed
            && RowExpression::bind(sql, &columns)?.columns().contains(&position)
        {
            return Ok(Some((Formula::Computed, &column.name)));
        }
    }
    for check in table.checks() {
        if RowExpression::bind_check(&check.sql, &columns)?.columns().contains(&position) {
            return Ok(Some((Formula::Check, &check.name)));
        }
    }
    Ok(None)
}

fn in_use(column: &str, user: &str) -> Error {
    Error::new(5074, format!("'{user}' depends on the column '{column}'; drop it first."))
}

fn alter_column(ddl: &mut Ddl<'_>, table: &mut Table, spec: &ColumnSpec) -> Result<()> {
    let position = table.column_position(&spec.name).ok_or_else(|| no_column(table, &spec.name))?;
    binding::check_column(ddl, table, &spec.name, 5074)?;
    let (old, new) = (&table.columns()[position], column::define(ddl.catalog(), ddl.caller, spec)?);
    if new.ty == Type::RowVersion && old.ty != new.ty {
        return Err(Error::new(
            4927,
            format!("The column '{}' cannot become a rowversion.", old.name),
        ));
    }
    if !old.ty.can_cast(new.ty) {
        return Err(Error::new(
            206,
            format!("{} cannot be converted to {}.", old.ty.name(), new.ty.name()),
        ));
    }
    // A column that was made from Rust keeps comparing by bytes unless the statement says otherwise.
    let collation = if spec.collation.is_some() { new.collation } else { old.collation };
    let resized = old.ty.name() == new.ty.name();
    let default = old.default.as_ref().filter(|_| !resized).map(|default| default.name.as_str());
    let formula = formula_using(table, position)?.filter(|&(formula, _)| match formula {
        _ if collation != old.collation => true,
        Formula::Computed => old.ty != new.ty,
        Formula::Check => !resized,
    });
    if let Some(user) = formula.map(|(_, name)| name).or(default) {
        return Err(in_use(&old.name, user));
    }
    let nullable = new.nullable && (old.identity.is_none() || spec.nullability.is_some());
    let becomes_xml = new.ty == Type::Xml && old.ty != new.ty;
    change(
        ddl,
        table,
        Alter::AlterColumn { name: spec.name.clone(), ty: new.ty, nullable, collation },
    )?;
    if becomes_xml { rows::check_xml(ddl, table, position) } else { Ok(()) }
}

fn drop_column(
    ddl: &mut Ddl<'_>,
    table: &mut Table,
    name: &str,
    if_missing: IfMissing,
) -> Result<()> {
    let Some(position) = table.column_position(name) else {
        return if if_missing == IfMissing::Skip { Ok(()) } else { Err(no_column(table, name)) };
    };
    if let Some((_, user)) = formula_using(table, position)? {
        return Err(in_use(name, user));
    }
    binding::check_column(ddl, table, name, 5074)?;
    change(ddl, table, Alter::DropColumn(name.to_owned()))
}

fn drop_constraint(
    ddl: &mut Ddl<'_>,
    table: &mut Table,
    name: &str,
    if_missing: IfMissing,
) -> Result<()> {
    match constraint::find(table, name) {
        Some(_) => change(ddl, table, Alter::DropConstraint(name.to_owned())),
        None if if_missing == IfMissing::Skip => Ok(()),
        None => Err(Error::new(3728, format!("'{name}' is not a constraint of {}.", table.name()))),
    }
}

/// No names means every foreign key and `CHECK`.
fn enforce(
    ddl: &mut Ddl<'_>,
    table: &mut Table,
    names: &[String],
    checking: Checking,
    existing: ExistingRows,
) -> Result<()> {
    let switches = |sort| matches!(sort, Sort::ForeignKey | Sort::Check);
    let every = || {
        constraint::all(table).filter(|&(sort, _)| switches(sort)).map(|(_, name)| name.to_owned())
    };
    let (names, enforced) = (
        if names.is_empty() { every().collect() } else { names.to_vec() },
        checking == Checking::Check,
    );
    for name in names {
        match constraint::find(table, &name) {
            None => {
                return Err(Error::new(
                    4917,
                    format!("'{name}' is not a constraint of {}.", table.name()),
                ));
            }
            Some(sort) if !switches(sort) => {
                return Err(Error::new(
                    11415,
                    format!("'{name}' is neither a foreign key nor a CHECK, so it is always on."),
                ));
            }
            Some(_) => {}
        }
        let check = table.checks().iter().find(|check| same_name(&check.name, &name));
        if let Some(check) = check.filter(|_| enforced && existing == ExistingRows::Check) {
            rows::check(ddl, table, check)?;
        }
        change(ddl, table, Alter::Enforce { constraint: name, enforced, existing })?;
    }
    Ok(())
}
