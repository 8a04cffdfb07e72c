//! What an insert or an update does to one row: its values, defaults, computed columns and checks.

use std::borrow::Cow;

use rowtide::ColumnDef;
use rowtide::types::Type;

use super::named::definitions;
use super::target::Target;
use super::{Binder, Relation, Scope, Typed};
use crate::plan::{Change, Expr, RowRules, Slot, Slots, Verb};
use crate::security::Permission;
use crate::syntax::ast::{self, Assignment};
use crate::syntax::{parse_condition, parse_value};
use crate::{Error, Result};

/// How an `INSERT` gives its values, which decides the number of the error for a wrong count.
#[derive(Clone, Copy)]
pub(super) enum Given {
    Values,
    Query,
}

impl Binder<'_> {
    /// The positions of the columns that get the `count` values of each inserted row.
    pub(super) fn insert_columns(
        &mut self,
        target: &Target,
        names: &[String],
        count: usize,
        given: Given,
    ) -> Result<Vec<usize>> {
        let table = target.table.name();
        let identity = target.table.identity_position();
        let explicit = identity.is_some()
            && self.lookup()?.host.identity_insert(target.home, target.table.id());
        self.premises
            .identity_inserts
            .extend(identity.map(|_| (target.home, target.table.id(), explicit)));
        let positions = if names.is_empty() && count > 0 {
            let mut positions = target
                .positions(target.relation.columns.iter().map(|column| column.name.as_str()))?;
            positions.retain(|&place| target.definition(place).computed.is_none());
            if identity.is_some_and(|place| positions.contains(&place)) && count == positions.len()
            {
                let text = format!(
                    "A value for the identity column of {table} needs a column list and SET IDENTITY_INSERT ON."
                );
                return Err(Error::new(8101, text));
            }
            positions.retain(|&place| Some(place) != identity);
            positions
        } else {
            target.positions(names.iter().map(String::as_str))?
        };
        if positions.len() != count {
            let number = match (given, positions.len() > count) {
                _ if names.is_empty() => 213,
                (Given::Values, more) => 110 - u32::from(more),
                (Given::Query, more) => 121 - u32::from(more),
            };
            return Err(Error::new(
                number,
                format!("{count} value(s) are given for {} column(s) of {table}.", positions.len()),
            ));
        }
        match (identity.is_some_and(|place| positions.contains(&place)), explicit) {
            (true, false) => Err(Error::new(
                544,
                format!("A value for the identity column of {table} needs SET IDENTITY_INSERT ON."),
            )),
            (false, true) => Err(Error::new(
                545,
                format!("IDENTITY_INSERT is ON for {table}, so its identity column needs a value."),
            )),
            _ => Ok(positions),
        }
    }

    /// Binds an item of `VALUES` or `SET` for the column at `position`.
    pub(super) fn column_value(
        &mut self,
        target: &Target,
        position: usize,
        expr: &ast::Expr,
        scope: Scope,
    ) -> Result<Expr> {
        let column = target.definition(position);
        match expr {
            ast::Expr::Default if column.identity.is_some() => Err(Error::new(
                339,
                format!("DEFAULT is no value for the identity column '{}'.", column.name),
            )),
            ast::Expr::Default if column.computed.is_none() => self.default(column, scope),
            ast::Expr::Default => Err(computed_column(column)),
            _ => into_column(self.value(expr, scope)?, column),
        }
    }

    fn default(&mut self, column: &ColumnDef, scope: Scope) -> Result<Expr> {
        let Some(default) = &column.default else { return Ok(Expr::NULL) };
        self.value(&parse_value(&default.sql)?, Scope::of(scope.caller()?))?.into_column(column)
    }

    /// An insert of `given` columns; the others get their defaults.
    pub(super) fn insertion(
        &mut self,
        target: &Target,
        mut given: Vec<(usize, Expr)>,
        scope: Scope,
    ) -> Result<Change> {
        self.permit(target, Permission::Insert, &[], scope)?;
        let mut is_given = vec![false; target.new.len()];
        given.iter().for_each(|(position, _)| is_given[*position] = true);
        for (position, column) in definitions(&target.table).enumerate() {
            if !is_given[position] && column.identity.is_none() && column.computed.is_none() {
                given.push((position, self.default(column, scope)?));
            }
        }
        let mut rules = self.rules(target, target.new.clone().collect(), None, scope)?;
        let generated = target.table.identity_position().filter(|&position| !is_given[position]);
        rules.identity = generated.filter(|position| {
            rules.exprs().any(|rule| rule.reads(|slot| slot == target.new.start + position))
        });
        Ok(Change::new(Verb::Insert, given, rules))
    }

    pub(super) fn updating(
        &mut self,
        target: &Target,
        assignments: &[Assignment],
        scope: Scope,
    ) -> Result<Change> {
        let columns = || assignments.iter().filter_map(|assignment| assignment.column.as_ref());
        if let Some(table) = columns()
            .filter_map(|column| column.table.as_ref())
            .find(|table| !answers_to(target, table))
        {
            return Err(Error::new(
                4104,
                format!("SET names a column of '{table}', which is not the table being changed."),
            ));
        }
        let positions = target.positions(columns().map(|column| column.name.as_str()))?;
        self.permit(target, Permission::Update, &positions, scope)?;
        let (mut variables, mut values, mut positions) =
            (Vec::new(), Vec::new(), positions.into_iter());
        for assignment in assignments {
            let Some(position) = assignment.column.as_ref().and_then(|_| positions.next()) else {
                let value = self.value(&assignment.value, scope)?;
                variables.extend(
                    assignment
                        .variable
                        .as_ref()
                        .map(|variable| self.assign_variable(variable, value, scope))
                        .transpose()?,
                );
                continue;
            };
            let column = target.definition(position);
            if column.identity.is_some() {
                return Err(Error::new(
                    8102,
                    format!("The identity column '{}' cannot be updated.", column.name),
                ));
            }
            if column.ty == Type::RowVersion {
                return Err(Error::new(
                    272,
                    format!("The rowversion column '{}' cannot be updated.", column.name),
                ));
            }
            let mut value =
                self.column_value(target, position, &new_value(assignment, target), scope)?;
            if let Some(variable) = &assignment.variable {
                let slot = self.slot();
                variables.push((slot, std::mem::replace(&mut value, Expr::Slot(slot))));
                let stored = Typed::new(Expr::Slot(slot), crate::scalar::ExprType::of(column.ty));
                variables.push(self.assign_variable(variable, stored, scope)?);
            }
            values.push((position, value));
        }
        let changed: Slots = values.iter().map(|value| target.new.start + value.0).collect();
        let is_new = |position: usize, slot: &Slot| {
            changed.contains(slot) || target.definition(position).computed.is_some()
        };
        let row = target.new.clone().zip(target.old.clone()).enumerate();
        let row = row
            .map(|(position, (new, old))| if is_new(position, &new) { new } else { old })
            .collect();
        let rules = self.rules(target, row, Some(changed), scope)?;
        Ok(Change { variables, ..Change::new(Verb::Update, values, rules) })
    }

    pub(super) fn deletion(&mut self, target: &Target, scope: Scope) -> Result<Change> {
        self.permit(target, Permission::Delete, &[], scope)?;
        Ok(Change::new(Verb::Delete, Vec::new(), RowRules::default()))
    }

    /// Binds the table's rules over the slots of `row`. An update tests only the constraints that
    /// read what it has `changed`, as rows that were never checked may break the others.
    fn rules(
        &mut self,
        target: &Target,
        row: Vec<Slot>,
        mut changed: Option<Slots>,
        scope: Scope,
    ) -> Result<RowRules> {
        let mut rules = RowRules::default();
        let computed = definitions(&target.table)
            .enumerate()
            .filter_map(|(place, column)| Some((place, column.computed.as_ref()?)));
        let computed: Vec<_> = computed.collect();
        if computed.is_empty() && target.table.checks().is_empty() {
            return Ok(rules);
        }
        // The rules read the row whether or not the caller may.
        let named = std::mem::take(&mut self.named);
        let row =
            [Relation::of_columns(definitions(&target.table), row).of_object(target.table.name())];
        let scope = Scope::of(scope.caller()?).over(&row);
        for (position, sql) in computed {
            let value =
                self.value(&parse_value(sql)?, scope)?.into_type(target.definition(position).ty)?;
            if let Some(changed) = changed.as_mut().filter(|changed| value.reads_any(changed)) {
                changed.insert(target.new.start + position);
            }
            rules.computed.push((position, value));
        }
        for check in target.table.checks().iter().filter(|check| check.enforced) {
            let condition = self.condition(&parse_condition(&check.sql)?, scope)?;
            if changed.as_ref().is_none_or(|changed| condition.reads_any(changed)) {
                rules.checks.push((check.name.clone(), condition));
            }
        }
        self.named.retain(|slot| !target.old.contains(slot));
        self.named.extend(named);
        Ok(rules)
    }
}

/// Converts a value for a column that a statement names.
pub(super) fn into_column(value: Typed, column: &ColumnDef) -> Result<Expr> {
    if column.computed.is_some() {
        return Err(computed_column(column));
    }
    if column.ty == Type::RowVersion && !value.ty.is_null_literal() {
        let text = format!(
            "The rowversion column '{}' takes no value. Leave it out, or write DEFAULT.",
            column.name
        );
        return Err(Error::new(273, text));
    }
    value.into_column(column)
}

/// In `c += x` the column is the target's, even if another table has one of that name.
fn new_value<'a>(assignment: &'a Assignment, target: &Target) -> Cow<'a, ast::Expr> {
    let mut value = Cow::Borrowed(&assignment.value);
    if assignment.compound
        && let ast::Expr::Chain(first, _) = value.to_mut()
        && let ast::Expr::Column(column) = &mut **first
    {
        column.table.clone_from(&target.relation.name);
    }
    value
}

fn computed_column(column: &ColumnDef) -> Error {
    Error::new(271, format!("Column '{}' is computed, so it cannot be written.", column.name))
}

/// `SET t.c = ..` may call the target by its alias, or by the name that the alias hides.
fn answers_to(target: &Target, name: &ast::ObjectName) -> bool {
    target.relation.answers_to(name)
        || target
            .relation
            .object
            .as_ref()
            .is_some_and(|object| Relation::default().of_object(object).answers_to(name))
}
