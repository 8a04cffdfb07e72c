//! `CREATE INDEX` and `DROP INDEX`.

use rowtide::{Alter, ColumnDef, IndexDef, IndexKind, Table};

use super::constraint::{column_defs, is_constraint};
use super::{Ddl, Object, column, names, table};
use crate::plan::RowExpression;
use crate::syntax::ast::{Expr, IfMissing, IndexSpec, ObjectName};
use crate::{Error, Result};

/// `INCLUDE`, and the filter of an index that is not unique, change no result: they are checked and
/// dropped.
pub(super) fn define(spec: &IndexSpec, columns: &[ColumnDef]) -> Result<IndexDef> {
    check_columns(&spec.key.columns, columns)?;
    check_columns(&spec.include, columns)?;
    if let Some(filter) = &spec.filter {
        RowExpression::bind_check(&filter.text, columns)?;
    }
    let kind = match &spec.filter {
        _ if !spec.unique => IndexKind::Plain,
        None => IndexKind::Unique,
        Some(filter) if excludes_only_nulls(&filter.node, &spec.key.columns, columns) => {
            IndexKind::UniqueUnlessNull
        }
        Some(_) => {
            return Err(Error::unsupported(
                "a unique index whose WHERE clause is not IS NOT NULL on its columns",
            ));
        }
    };
    Ok(IndexDef {
        clustered: spec.key.clustered == Some(true),
        ..IndexDef::new(&spec.name, kind, &spec.key.columns)
    })
}

/// Whether a filter passes exactly the rows that have no NULL in the key.
fn excludes_only_nulls(filter: &Expr, key: &[String], columns: &[ColumnDef]) -> bool {
    let terms = if let Expr::And(terms) = filter { terms } else { std::slice::from_ref(filter) };
    let not_null = |term: &Expr| match term {
        Expr::Not(test)
            if let Expr::IsNull(value) = &**test
                && let Expr::Column(tested) = &**value =>
        {
            column::position(columns, &tested.name)
        }
        _ => None,
    };
    let Some(tested) = terms.iter().map(not_null).collect::<Option<Vec<_>>>() else { return false };
    let key: Vec<_> = key.iter().filter_map(|name| column::position(columns, name)).collect();
    tested.iter().all(|position| key.contains(position))
        && key.iter().all(|&position| !columns[position].nullable || tested.contains(&position))
}

pub(super) fn check_columns(names: &[String], columns: &[ColumnDef]) -> Result<()> {
    match names.iter().find(|name| column::position(columns, name).is_none()) {
        Some(missing) => Err(Error::new(1911, format!("The table has no column '{missing}'."))),
        None => Ok(()),
    }
}

pub(super) fn check_one_clustered(existing: Option<&Table>, new: &[IndexDef]) -> Result<()> {
    let old = existing.into_iter().flat_map(Table::indexes).filter(|index| index.clustered).count();
    match old + new.iter().filter(|index| index.clustered).count() {
        ..=1 => Ok(()),
        _ => Err(Error::new(
            if old == 0 { 8112 } else { 1902 },
            "A table can have only one clustered index.",
        )),
    }
}

pub(super) fn create(ddl: &mut Ddl<'_>, name: &ObjectName, spec: &IndexSpec) -> Result<()> {
    if let Some(Object::Module(_)) = names::find_if_database(ddl, name)? {
        return Err(Error::unsupported("indexed views"));
    }
    let mut table = table::alterable(ddl, name, 1088)?;
    let mut index = define(spec, &column_defs(&table))?;
    match table.index(&spec.name).map(|old| old.kind) {
        Some(old) if spec.drop_existing => {
            index.kind = if is_constraint(old) { old } else { index.kind };
            table::change(ddl, &mut table, Alter::DropIndex(spec.name.clone()))?;
        }
        Some(_) => {
            return Err(Error::new(
                1913,
                format!("'{name}' has an index named '{}' already.", spec.name),
            ));
        }
        None if spec.drop_existing => {
            return Err(Error::new(7999, format!("'{name}' has no index '{}'.", spec.name)));
        }
        None => {}
    }
    check_one_clustered(Some(&table), std::slice::from_ref(&index))?;
    table::change(ddl, &mut table, Alter::AddIndex(index))
}

pub(super) fn drop(
    ddl: &mut Ddl<'_>,
    table_name: &ObjectName,
    name: &str,
    if_missing: IfMissing,
) -> Result<()> {
    let kind = match names::find_if_database(ddl, table_name)? {
        Some(Object::Table(table)) => table.index(name).map(|index| index.kind),
        _ => None,
    };
    match kind {
        None if if_missing == IfMissing::Skip => Ok(()),
        None => Err(Error::new(
            3701,
            format!("Cannot drop the index '{table_name}.{name}': it does not exist."),
        )),
        Some(kind) => {
            let mut table = table::alterable(ddl, table_name, 1088)?;
            if is_constraint(kind) {
                return Err(Error::new(
                    3723,
                    format!("'{name}' enforces a constraint; use ALTER TABLE .. DROP CONSTRAINT."),
                ));
            }
            table::change(ddl, &mut table, Alter::DropIndex(name.to_owned()))
        }
    }
}
