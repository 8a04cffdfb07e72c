//! The table that a statement changes, which it may name through an alias, a view or a common
//! table expression.

use std::ops::Range;

use rowtide::{ColumnDef, Table};

use super::from::{Source, add_relation};
use super::scope::Column;
use super::{Binder, Relation, Scope};
use crate::exec::{Home, Need};
use crate::plan::{Slot, locator};
use crate::security::Permission;
use crate::syntax::ast::{ObjectName, TableName, TableRef, TableSource};
use crate::{Error, Result};

/// A stored table, and the relation through which a statement sees it.
pub(super) struct Target {
    pub(super) relation: Relation,
    pub(super) home: Home,
    pub(super) table: Table,
    /// The place of its use among the binder's.
    scan: usize,
    /// The slots of each stored table behind the relation.
    beside: Vec<Range<Slot>>,
    /// The slots of the row as it was.
    pub(super) old: Range<Slot>,
    /// The slots of the row as it will be.
    pub(super) new: Range<Slot>,
}

impl Target {
    pub(super) fn locator(&self) -> Slot {
        locator(&self.table, self.old.start)
    }

    /// Whether the statement names the table itself, and not a query over it.
    pub(super) fn is_direct(&self) -> bool {
        self.relation.object.as_ref() == Some(self.table.name())
    }

    pub(super) fn definition(&self, position: usize) -> &ColumnDef {
        &self.table.columns()[position]
    }

    /// Where a column of the relation is in the table, if it is there.
    pub(super) fn position_of(&self, column: &Column) -> Option<usize> {
        self.old.contains(&column.slot).then(|| column.slot - self.old.start)
    }

    /// Where the columns of these names are in the table.
    pub(super) fn positions<'n>(&self, names: impl Iterator<Item = &'n str>) -> Result<Vec<usize>> {
        let mut positions = Vec::new();
        for name in names {
            let column = self
                .relation
                .column(name)
                .ok_or_else(|| Error::new(207, format!("Invalid column name '{name}'.")))?;
            let Some(position) = self.position_of(column) else {
                return Err(match self.beside.iter().any(|slots| slots.contains(&column.slot)) {
                    true => several_tables(&self.relation),
                    false => Error::new(
                        4406,
                        format!("Column '{name}' is derived, so it cannot be written."),
                    ),
                });
            };
            if positions.contains(&position) {
                return Err(Error::new(264, format!("Column '{name}' is given a value twice.")));
            }
            positions.push(position);
        }
        Ok(positions)
    }
}

impl Binder<'_> {
    /// Binds the `FROM` of an `UPDATE` or a `DELETE`, and finds the place of its target there. A
    /// target that is not there is joined to it.
    pub(super) fn source_with_target(
        &mut self,
        target: &TableRef,
        from: Option<&TableSource>,
        scope: Scope,
    ) -> Result<(Source, usize)> {
        let Some(from) = from else {
            let (node, relation) = self.table(target, scope)?;
            return Ok((Source { node, relations: vec![relation] }, 0));
        };
        self.premises.locks |= target.locked;
        let mut source = self.source(from, scope)?;
        let written = match &target.name {
            TableName::Object(name) => name.clone(),
            TableName::Variable(variable) => ObjectName::bare(&variable.name),
        };
        if let Some(place) =
            source.relations.iter().position(|relation| relation.answers_to(&written))
        {
            return Ok((source, place));
        }
        let scans = self.scans.len();
        let (node, relation) = self.table(target, scope)?;
        let is_same = |place: &usize| source.relations[*place].object == relation.object;
        match (0..source.relations.len()).filter(is_same).collect::<Vec<_>>()[..] {
            [] => {
                add_relation(&mut source.relations, relation)?;
                let place = source.relations.len() - 1;
                Ok((Source { node: source.node.times(node), ..source }, place))
            }
            [place] => {
                self.scans.truncate(scans);
                Ok((source, place))
            }
            _ => Err(Error::new(
                8154,
                format!("'{written}' is in FROM more than once. Name one of its aliases."),
            )),
        }
    }

    /// Binds the table of an `INSERT`, whose rows are not read.
    pub(super) fn insert_target(
        &mut self,
        table: &TableRef,
        column: Option<&str>,
        scope: Scope,
    ) -> Result<Target> {
        let views = self.views.len();
        let (_, relation) = self.table(table, scope)?;
        self.views.truncate(views);
        self.target(relation, column)
    }

    /// Finds the stored table behind a relation. Of several, it is the one that has `column`.
    pub(super) fn target(&mut self, relation: Relation, column: Option<&str>) -> Result<Target> {
        let slots = |scan: usize| {
            self.scans[scan].first..locator(&self.scans[scan].table, self.scans[scan].first)
        };
        let name = relation.name.as_ref().map_or("", |name| &name.name);
        let scan = match relation.stored[..] {
            [] => {
                let text = format!(
                    "'{name}' cannot be changed: its rows are not those of a stored table."
                );
                return Err(Error::new(if relation.object.is_some() { 4403 } else { 259 }, text));
            }
            [scan] => scan,
            ref scans => {
                let slot = column.and_then(|name| relation.column(name)).map(|column| column.slot);
                let found = scans
                    .iter()
                    .find(|&&scan| slot.is_some_and(|slot| slots(scan).contains(&slot)));
                *found.ok_or_else(|| several_tables(&relation))?
            }
        };
        let (old, beside) = (slots(scan), relation.stored.iter().copied().map(slots).collect());
        let stored = &mut self.scans[scan];
        stored.is_target = true;
        let (home, table) = (stored.home, stored.table.clone());
        self.premises.needs[home] = Need::Write;
        Ok(Target { relation, home, table, scan, beside, new: self.slots(old.len()), old })
    }

    /// Checks a permission on the target, for the columns at `positions` if any are given.
    pub(super) fn permit(
        &mut self,
        target: &Target,
        permission: Permission,
        positions: &[usize],
        scope: Scope,
    ) -> Result<()> {
        if target.home != Home::Store {
            return Ok(());
        }
        let catalog = self.catalog()?;
        if let Some(view) = target
            .relation
            .object
            .as_ref()
            .filter(|name| !target.is_direct() && !name.database.is_empty())
        {
            scope.caller()?.check(catalog, permission, view)?;
        }
        let (caller, table) = (&self.scans[target.scan].caller, target.table.name());
        let columns: Vec<&str> =
            positions.iter().map(|&place| target.definition(place).name.as_str()).collect();
        match columns[..] {
            [] => caller.check(catalog, permission, table),
            _ => caller.check_columns(catalog, permission, table, &columns),
        }
    }

    /// Whether the statement reads its target anywhere but in the target's own scan.
    pub(super) fn reads_again(&self, target: &Target) -> bool {
        let same = |scan: &&super::StoredUse| {
            scan.home == target.home && scan.table.id() == target.table.id()
        };
        self.scans.iter().filter(same).count() > 1
    }
}

fn several_tables(relation: &Relation) -> Error {
    let name = relation.name.as_ref().map_or("", |name| &name.name);
    Error::new(4405, format!("This change to '{name}' would affect several tables."))
}
