//! Turning declared columns, constraints and indexes into the engine's, for a new table or an old one.

use rowtide::{
    Catalog, CheckDef, ColumnDef, DefaultDef, ForeignKeyDef, IndexDef, IndexKind,
    ReferentialAction, Table, TableDef, TableName,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::names::{self, Object};
use super::records::{self, same_name};
use super::{column, index};
use crate::plan::RowExpression;
use crate::security::{Caller, Permission};
use crate::syntax::ast::{
    self, Constraint, ConstraintKind, Expr, ForeignKeySpec, KeySpec, Nullability, Sourced,
    TableElements,
};
use crate::{Error, Result};

/// The sorts of constraint, which share their schema's names with tables and modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Key,
    ForeignKey,
    Check,
    Default,
}

/// The names of a table's constraints.
pub(super) fn all(table: &Table) -> impl Iterator<Item = (Sort, &str)> {
    let keys = table.indexes().iter().filter(|index| is_constraint(index.kind));
    let defaults = table.columns().iter().filter_map(|column| column.default.as_ref());
    (keys.map(|index| (Sort::Key, index.name.as_str())))
        .chain(table.foreign_keys().iter().map(|key| (Sort::ForeignKey, key.name.as_str())))
        .chain(table.checks().iter().map(|check| (Sort::Check, check.name.as_str())))
        .chain(defaults.map(|default| (Sort::Default, default.name.as_str())))
}

pub(super) fn find(table: &Table, name: &str) -> Option<Sort> {
    all(table).find(|(_, known)| same_name(known, name)).map(|(sort, _)| sort)
}

pub(super) fn is_constraint(kind: IndexKind) -> bool {
    matches!(kind, IndexKind::PrimaryKey | IndexKind::UniqueConstraint)
}

pub(super) fn column_defs(table: &Table) -> Vec<ColumnDef> {
    table.columns().iter().map(|column| ColumnDef::clone(column)).collect()
}

/// The columns of `existing` and then the new ones, with only the new constraints and indexes.
pub(super) fn translate(
    catalog: &Catalog,
    caller: &Caller,
    name: TableName,
    existing: Option<&Table>,
    elements: &TableElements,
) -> Result<TableDef> {
    let mut def =
        TableDef { columns: existing.map(column_defs).unwrap_or_default(), ..TableDef::new(name) };
    let first = def.columns.len();
    for spec in &elements.columns {
        if column::position(&def.columns, &spec.name).is_some() {
            return Err(Error::new(
                2705,
                format!("The table would have two columns named '{}'.", spec.name),
            ));
        }
        def.columns.push(column::define(catalog, caller, spec)?);
    }
    column::type_computed(&mut def.columns, first)?;

    let mut builder = Builder { catalog, caller, def, existing, elements, names: Vec::new() };
    for spec in &elements.columns {
        if let Some(default) = &spec.default {
            builder.default(default.name.as_deref(), &default.value, &spec.name)?;
        }
    }
    elements.constraints.iter().try_for_each(|constraint| builder.constraint(constraint))?;
    for spec in &elements.indexes {
        let index = index::define(spec, &builder.def.columns)?;
        builder.def.indexes.push(index);
    }
    index::check_one_clustered(existing, &builder.def.indexes)?;
    Ok(builder.def)
}

struct Builder<'a> {
    catalog: &'a Catalog,
    caller: &'a Caller,
    def: TableDef,
    existing: Option<&'a Table>,
    elements: &'a TableElements,
    /// The names that this statement has given out.
    names: Vec<String>,
}

impl Builder<'_> {
    fn constraint(&mut self, Constraint { name, kind }: &Constraint) -> Result<()> {
        let name = name.as_deref();
        match kind {
            ConstraintKind::PrimaryKey(key) => self.key(name, key, IndexKind::PrimaryKey),
            ConstraintKind::Unique(key) => self.key(name, key, IndexKind::UniqueConstraint),
            // SQL Server does not enforce them there either.
            ConstraintKind::ForeignKey(_) if self.is_temporary() => Ok(()),
            ConstraintKind::ForeignKey(key) => self.foreign_key(name, key),
            ConstraintKind::Default { value, column, .. } => self.default(name, value, column),
            ConstraintKind::Check(condition) => {
                let sql = column::stored_text(condition);
                let only = match *RowExpression::bind_check(&sql, &self.def.columns)?.columns() {
                    [only] => Some(self.def.columns[only].name.clone()),
                    _ => None,
                };
                let name = self.name(name, "CK", only.as_deref())?;
                self.def.checks.push(CheckDef { name, sql, enforced: true });
                Ok(())
            }
        }
    }

    fn is_temporary(&self) -> bool {
        self.def.name.table.starts_with(['#', '@'])
    }

    fn default(&mut self, name: Option<&str>, value: &Sourced<Expr>, column: &str) -> Result<()> {
        let position = column::position(&self.def.columns, column);
        let position = position.ok_or_else(|| {
            Error::new(1752, format!("There is no column '{column}' to give a default."))
        })?;
        if self.def.columns[position].default.is_some() {
            return Err(Error::new(
                1781,
                format!("The column '{column}' has a default already; drop that first."),
            ));
        }
        let sql = column::stored_text(value);
        column::bind_default(&sql, &self.def.columns[position])?;
        self.def.columns[position].default =
            Some(DefaultDef { name: self.name(name, "DF", Some(column))?, sql });
        Ok(())
    }

    fn key(&mut self, name: Option<&str>, key: &KeySpec, kind: IndexKind) -> Result<()> {
        let primary = kind == IndexKind::PrimaryKey;
        index::check_columns(&key.columns, &self.def.columns)?;
        if primary && self.def.indexes.iter().any(|index| index.kind == kind) {
            return Err(Error::new(8110, "A table can have only one primary key."));
        }
        for spec in
            self.elements.columns.iter().filter(|spec| {
                primary && key.columns.iter().any(|name| same_name(name, &spec.name))
            })
        {
            if spec.nullability == Some(Nullability::Null) {
                return Err(Error::new(
                    8111,
                    format!("The primary key's column '{}' cannot allow NULL.", spec.name),
                ));
            }
            self.def
                .columns
                .iter_mut()
                .filter(|column| column.name == spec.name)
                .for_each(|column| column.nullable = false);
        }
        let clustered = key.clustered.unwrap_or(primary && !self.has_clustered());
        let name = self.name(name, if primary { "PK" } else { "UQ" }, None)?;
        self.def.indexes.push(IndexDef { name, columns: key.columns.clone(), kind, clustered });
        Ok(())
    }

    /// Whether an index is clustered already, or is declared to be.
    fn has_clustered(&self) -> bool {
        let keys =
            self.elements.constraints.iter().filter_map(|constraint| match &constraint.kind {
                ConstraintKind::Unique(key) => Some(key),
                _ => None,
            });
        keys.chain(self.elements.indexes.iter().map(|index| &index.key))
            .any(|key| key.clustered == Some(true))
            || self
                .existing
                .is_some_and(|table| table.indexes().iter().any(|index| index.clustered))
    }

    fn foreign_key(&mut self, name: Option<&str>, key: &ForeignKeySpec) -> Result<()> {
        if let Some(missing) =
            key.columns.iter().find(|name| column::position(&self.def.columns, name).is_none())
        {
            return Err(Error::new(
                1769,
                format!("The foreign key names '{missing}', which is not a column of its table."),
            ));
        }
        if ![0, key.columns.len()].contains(&key.parent_columns.len()) {
            return Err(Error::new(8139, "A foreign key needs as many columns as it refers to."));
        }
        let parent = self.parent(key)?;
        let only = (key.columns.len() == 1).then(|| key.columns[0].as_str());
        let name = self.name(name, "FK", only)?;
        self.def.foreign_keys.push(ForeignKeyDef {
            parent_columns: key.parent_columns.clone(),
            on_delete: action(key.on_delete),
            on_update: action(key.on_update),
            ..ForeignKeyDef::new(name, &key.columns, parent)
        });
        Ok(())
    }

    /// The table that a foreign key refers to. The caller needs `REFERENCES` on its columns, since
    /// the key tells which values they hold.
    fn parent(&self, key: &ForeignKeySpec) -> Result<TableName> {
        let own = &self.def.name;
        if key.parent.database.as_ref().is_some_and(|database| !same_name(database, &own.database))
        {
            return Err(Error::new(1763, "A foreign key cannot refer to another database."));
        }
        let written =
            ast::ObjectName { database: Some(own.database.clone()), ..key.parent.clone() };
        for candidate in names::candidates(self.catalog, self.caller, &written)? {
            if candidate.folded() == own.folded() {
                return Ok(own.clone());
            }
            let Some(Object::Table(parent)) = names::object(self.catalog, &candidate)? else {
                continue;
            };
            if let Some(missing) =
                key.parent_columns.iter().find(|name| parent.column_position(name).is_none())
            {
                return Err(Error::new(
                    1770,
                    format!(
                        "The foreign key refers to '{missing}', which is not a column of {candidate}."
                    ),
                ));
            }
            let columns: Vec<_> = key.parent_columns.iter().map(String::as_str).collect();
            match columns[..] {
                [] => self.caller.check(self.catalog, Permission::References, &candidate)?,
                _ => self.caller.check_columns(
                    self.catalog,
                    Permission::References,
                    &candidate,
                    &columns,
                )?,
            }
            return Ok(candidate);
        }
        Err(Error::new(
            1767,
            format!("The foreign key refers to '{}', which is not a table.", key.parent),
        ))
    }

    /// The given name if it is free, else one of SQL Server's pattern: `DF__orders__statu__1A2B3C4D`.
    fn name(&mut self, given: Option<&str>, prefix: &str, column: Option<&str>) -> Result<String> {
        let table = &self.def.name;
        let is_taken = |name: &str| -> Result<bool> {
            let own = same_name(name, &table.table)
                || self.names.iter().any(|used| same_name(used, name));
            Ok(own || names::is_taken(self.catalog, &names::sibling(table, name))?)
        };
        let name = match given {
            Some(name) if is_taken(name)? => return Err(names::taken(name)),
            Some(name) => name.to_owned(),
            None => {
                let mut seed = self.names.len() as u64;
                loop {
                    let name = generated(prefix, table, column, seed);
                    if !is_taken(&name)? {
                        break name;
                    }
                    seed += 1;
                }
            }
        };
        self.names.push(name.clone());
        Ok(name)
    }
}

fn generated(prefix: &str, table: &TableName, column: Option<&str>, seed: u64) -> String {
    let hash = xxh3_64_with_seed(records::key(&[&table.schema, &table.table]).as_bytes(), seed);
    let (table, short) = (&table.table, hash as u32);
    match column {
        _ if matches!(prefix, "PK" | "UQ") => format!("{prefix}__{table:.8}__{hash:016X}"),
        None => format!("{prefix}__{table:.16}__{short:08X}"),
        Some(column) => {
            // The two names share 14 characters, of which the table's may claim 9.
            let for_column = 14 - table.chars().count().min(9);
            let for_table = 14 - column.chars().count().min(for_column);
            format!("{prefix}__{table:.for_table$}__{column:.for_column$}__{short:08X}")
        }
    }
}

fn action(written: ast::ReferentialAction) -> ReferentialAction {
    match written {
        ast::ReferentialAction::NoAction => ReferentialAction::NoAction,
        ast::ReferentialAction::Cascade => ReferentialAction::Cascade,
        ast::ReferentialAction::SetNull => ReferentialAction::SetNull,
        ast::ReferentialAction::SetDefault => ReferentialAction::SetDefault,
    }
}
