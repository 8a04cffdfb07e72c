//! Foreign keys: the cascades that a statement sets off, and the checks at its end.
//!
//! A child's check depends only on its parent going on existing. A parent's removal depends on the
//! whole range in which children could appear. So of two racing transactions, one always fails.

use std::collections::VecDeque;

use super::held::{Held, HeldChange};
use super::rows::RowRef;
use super::scan::Cursor;
use super::statement::{Statement, Workspace};
use super::{Found, Spill, StatementOptions, Transaction};
use crate::catalog::{ColumnId, ForeignKey, KeyCodec, ObjectId, ReferentialAction, Table};
use crate::error::{Error, Result};
use crate::lsm::{KeyRange, Probe};
use crate::types::{RowView, Value};

/// The foreign-key work that a statement has left for its end.
#[derive(Debug, Default)]
pub(super) struct References {
    /// For each table, rows whose keys may have gone: before, and after unless deleted.
    parents: VecDeque<(Table, Held)>,
    /// For a table and its foreign key, the rows that may be orphans once everything is done.
    suspects: Vec<(Table, ObjectId, Held)>,
    cascading: bool,
    parent_key: Vec<u8>,
}

/// A row's cells in these columns; `None` if one is NULL, for then it refers to nothing.
fn cells<'a>(table: &Table, row: RowView<'a>, columns: &[ColumnId]) -> Option<Vec<&'a [u8]>> {
    columns.iter().map(|&id| row.cell(table.schema().position(id)?)).collect()
}

/// The key in `keys` that starts with a row's cells in these columns; `None` if one is NULL.
fn key_among(
    keys: &KeyCodec,
    table: &Table,
    row: RowView<'_>,
    columns: &[ColumnId],
) -> Option<Vec<u8>> {
    let mut key = Vec::new();
    keys.of_cells(cells(table, row, columns)?.into_iter().map(Some), &mut key);
    Some(key)
}

impl References {
    #[inline]
    pub(super) fn parent_changed(
        &mut self,
        table: &Table,
        images: (&[u8], &[u8]),
        spill: &Spill,
    ) -> Result<()> {
        if table.definition().referenced_by.is_empty() {
            return Ok(());
        }
        match self.parents.back_mut().filter(|(last, _)| last.id() == table.id()) {
            Some((_, changes)) => changes,
            None => &mut self.parents.push_back_mut((table.clone(), Held::default())).1,
        }
        .add(None, images, spill)
    }

    #[inline]
    pub(super) fn child_written(
        &mut self,
        tx: &Transaction,
        table: &Table,
        row_key: &[u8],
        before: Option<RowView<'_>>,
        after: RowView<'_>,
    ) -> Result<()> {
        for key in table.foreign_keys().iter().filter(|key| key.enforced) {
            let same = before.is_some_and(|before| {
                cells(table, before, &key.columns) == cells(table, after, &key.columns)
            });
            if same || tx.has_parent(table, key, after, &mut self.parent_key)? {
                continue;
            }
            // Only this statement's own writes could still supply the parent.
            if key.parent != table.id() && !self.cascading {
                return Err(tx.orphan(table, key, after));
            }
            self.suspect(table, key, row_key, tx.engine.spill())?;
        }
        Ok(())
    }

    fn suspect(
        &mut self,
        table: &Table,
        key: &ForeignKey,
        row_key: &[u8],
        spill: &Spill,
    ) -> Result<()> {
        match self.suspects.iter_mut().find(|(_, id, _)| *id == key.id) {
            Some((.., rows)) => rows,
            None => &mut self.suspects.push_mut((table.clone(), key.id, Held::default())).2,
        }
        .add(Some(row_key), (&[], &[]), spill)
    }
}

impl Transaction {
    #[inline]
    pub(super) fn settle_references(&mut self, work: &mut Workspace) -> Result<()> {
        if work.references.parents.is_empty() && work.references.suspects.is_empty() {
            Ok(())
        } else {
            self.settle(work)
        }
    }

    /// Tests a foreign key on every row of its table.
    pub(super) fn check_existing_children(&self, table: &Table, key: &ForeignKey) -> Result<()> {
        let (mut cursor, mut parent_key) = (Cursor::over_rows(table), Vec::new());
        while let Some(rows) = self.checked_page(&mut cursor)? {
            rows.iter()
                .try_for_each(|row| self.check_child(table, key, row.view(), &mut parent_key))?;
        }
        Ok(())
    }

    fn settle(&mut self, work: &mut Workspace) -> Result<()> {
        work.references.cascading = true;
        let catalog = self.snapshot.catalog.clone();
        // This ends, because foreign keys that act form no cycle.
        while let Some((parent, changes)) = work.references.parents.pop_front() {
            for (child, key) in catalog.references_to(&parent) {
                self.snapshot.reads.get_mut().tables.insert(child.id());
                if key.enforced {
                    self.follow(&parent, &changes, child, key, work)?;
                }
            }
        }
        work.references.cascading = false;

        let mut row = Vec::new();
        for (table, key, rows) in std::mem::take(&mut work.references.suspects) {
            let Some(key) = table.foreign_keys().iter().find(|other| other.id == key) else {
                continue;
            };
            rows.visit(|suspect| {
                let stored = self.stored(&Probe::new(suspect.key))?;
                if stored.is_empty() {
                    return Ok(());
                }
                row.clear();
                table.append_current(stored, &mut row)?;
                self.check_child(&table, key, table.view(&row), &mut work.references.parent_key)
            })?;
        }
        Ok(())
    }

    /// Applies one foreign key's actions for these changes to its parent.
    fn follow(
        &mut self,
        parent: &Table,
        changes: &Held,
        child: &Table,
        key: &ForeignKey,
        work: &mut Workspace,
    ) -> Result<()> {
        let (parent_keys, spill) = (parent.index_keys(key.parent_index)?, self.engine.spill());
        let mut gone = Held::default();
        changes.visit(|HeldChange { before, after, .. }| {
            let key_in =
                |row| key_among(parent_keys, parent, parent.view(row), &key.parent_columns);
            let Some(old) = key_in(before) else { return Ok(()) };
            let stays = !after.is_empty() && key_in(after).as_ref() == Some(&old);
            if stays || gone.get(&Probe::new(&old))?.is_some() {
                return Ok(());
            }
            gone.add(Some(&old), (before, after), spill)
        })?;

        // All are found before any is changed, or a child could follow one key into the next.
        let mut acted_on = Held::default();
        let mut find_children = |mut cursor: Cursor| {
            while let Some(rows) = self.checked_page(&mut cursor)? {
                for row in rows.iter() {
                    let referred = key_among(parent_keys, child, row.view(), &key.columns);
                    let Some(referred) = referred else { continue };
                    let Some(after) = gone.get(&Probe::new(&referred))? else { continue };
                    if action(key, after) != ReferentialAction::NoAction {
                        acted_on.add(Some(row.key), (&[], after), spill)?;
                    }
                    work.references.suspect(child, key, row.key, spill)?;
                }
            }
            Ok(())
        };
        match index_starting_with(child, key) {
            _ if gone.is_empty() => {}
            None => find_children(Cursor::over_rows(child))?,
            Some((keys, order)) => gone.visit(|parent_row| {
                let columns: Vec<_> =
                    order.iter().filter_map(|&at| key.parent_columns.get(at).copied()).collect();
                let prefix = key_among(keys, parent, parent.view(parent_row.before), &columns);
                prefix.map_or(Ok(()), |prefix| {
                    find_children(Cursor::new(child, keys, KeyRange::prefixed(prefix)))
                })
            })?,
        }
        self.run_statement(child, StatementOptions::default(), work, |statement| {
            acted_on.visit(|row| statement.act(key, row.key, parent, row.after))
        })
    }

    fn check_child(
        &self,
        table: &Table,
        key: &ForeignKey,
        row: RowView<'_>,
        parent_key: &mut Vec<u8>,
    ) -> Result<()> {
        if self.has_parent(table, key, row, parent_key)? {
            Ok(())
        } else {
            Err(self.orphan(table, key, row))
        }
    }

    fn has_parent(
        &self,
        table: &Table,
        key: &ForeignKey,
        row: RowView<'_>,
        parent_key: &mut Vec<u8>,
    ) -> Result<bool> {
        let Some(cells) = cells(table, row, &key.columns) else { return Ok(true) };
        let Some(parent) = self.catalog().table_by_id(key.parent) else { return Ok(false) };
        parent.index_keys(key.parent_index)?.of_cells(cells.into_iter().map(Some), parent_key);
        let exists = !self.stored(&Probe::new(parent_key))?.is_empty();
        if exists {
            let mut reads = self.snapshot.reads.lock();
            reads.tables.insert(parent.id());
            reads.existence.add_key(parent_key);
        } else {
            self.note(parent, |reads| reads.values.add_key(parent_key));
        }
        Ok(exists)
    }

    #[cold]
    fn orphan(&self, table: &Table, key: &ForeignKey, row: RowView<'_>) -> Error {
        let parent = self.catalog().table_by_id(key.parent).map(|parent| parent.name().to_string());
        Error::ForeignKey {
            constraint: key.name.clone(),
            table: table.name().to_string(),
            parent: parent.unwrap_or_default(),
            key: table.show(row, &key.columns),
        }
    }
}

impl Statement<'_> {
    /// Does what `key` asks to the child under `locator`, whose parent has become `after`.
    fn act(
        &mut self,
        key: &ForeignKey,
        locator: &[u8],
        parent: &Table,
        after: &[u8],
    ) -> Result<()> {
        let (child, action) = (self.table, action(key, after));
        if after.is_empty() && action == ReferentialAction::Cascade {
            return self.delete_found(Found { locator, current: None }).map(drop);
        }
        let mut assignments = Vec::new();
        for (&column, &referred) in key.columns.iter().zip(&key.parent_columns) {
            let positions = child.schema().position(column).zip(parent.schema().position(referred));
            let Some((column, referred)) = positions else { continue };
            let value = match action {
                ReferentialAction::Cascade => RowRef::new(parent, &[], after).value(referred)?,
                ReferentialAction::SetDefault => self.tx.default_for(child, column)?,
                ReferentialAction::SetNull | ReferentialAction::NoAction => Value::Null,
            };
            assignments.push((column, value));
        }
        self.guarded(|statement| Ok(statement.aim(locator) && statement.assign(&assignments)?))
            .map(drop)
    }
}

/// What `key` asks when a parent row becomes `after`, which is empty if it is deleted.
fn action(key: &ForeignKey, after: &[u8]) -> ReferentialAction {
    if after.is_empty() { key.on_delete } else { key.on_update }
}

/// An index that starts with the foreign key's columns, and their places in the foreign key.
fn index_starting_with<'a>(
    child: &'a Table,
    key: &ForeignKey,
) -> Option<(&'a KeyCodec, Vec<usize>)> {
    child.keyed_indexes().find_map(|(index, keys)| {
        let leading = index.columns.get(..key.columns.len())?.iter();
        let order = leading.map(|id| key.columns.iter().position(|other| other == id));
        Some((keys, order.collect::<Option<_>>()?))
    })
}
