//! Foreign keys: the cascades that a statement sets off, and the checks at its end.
//!
//! A child's check depends only on its parent going on existing. A parent's removal depends on the
//! whole range in which children could appear. So of two racing transactions, one always fails.

use std::collections::VecDeque;

use hashbrown::HashMap;

use super::rows::{Row, RowRef};
use super::scan::Cursor;
use super::statement::Workspace;
use super::{StatementOptions, Transaction};
use crate::catalog::{ColumnId, ForeignKey, KeyCodec, ObjectId, ReferentialAction, Table};
use crate::error::{Error, Result};
use crate::lsm::{KeyRange, Probe};
use crate::types::{RowView, Value};

/// The foreign-key work that a statement has left for its end.
#[derive(Debug, Default)]
pub(super) struct References {
    /// For each table, rows whose keys may have gone: before, and after unless deleted.
    parents: VecDeque<(Table, Vec<Images>)>,
    /// Rows that may be orphans once everything is done: table, foreign key and row key.
    suspects: Vec<(Table, ObjectId, Vec<u8>)>,
    cascading: bool,
    parent_key: Vec<u8>,
}

type Images = (Vec<u8>, Vec<u8>);

/// A row's cells in these columns; `None` if one is NULL, for then it refers to nothing.
fn cells<'a>(table: &Table, row: RowView<'a>, columns: &[ColumnId]) -> Option<Vec<&'a [u8]>> {
    columns.iter().map(|&id| row.cell(table.schema().position(id)?)).collect()
}

fn key_of(keys: &KeyCodec, cells: &[&[u8]]) -> Vec<u8> {
    let mut key = Vec::new();
    keys.of_cells(cells.iter().copied().map(Some), &mut key);
    key
}

impl References {
    #[inline]
    pub(super) fn parent_changed(&mut self, table: &Table, before: &[u8], after: &[u8]) {
        if table.definition().referenced_by.is_empty() {
            return;
        }
        let images = (before.to_vec(), after.to_vec());
        match self.parents.back_mut().filter(|(last, _)| last.id() == table.id()) {
            Some((_, changes)) => changes.push(images),
            None => self.parents.push_back((table.clone(), vec![images])),
        }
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
            self.suspects.push((table.clone(), key.id, row_key.to_vec()));
        }
        Ok(())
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
        for (table, key, row_key) in std::mem::take(&mut work.references.suspects) {
            let stored = self.stored(&Probe::new(&row_key))?;
            if let Some(key) =
                table.foreign_keys().iter().find(|other| other.id == key && !stored.is_empty())
            {
                row.clear();
                table.append_current(stored, &mut row)?;
                self.check_child(&table, key, table.view(&row), &mut work.references.parent_key)?;
            }
        }
        Ok(())
    }

    /// Applies one foreign key's actions for these changes to its parent.
    fn follow(
        &mut self,
        parent: &Table,
        changes: &[Images],
        child: &Table,
        key: &ForeignKey,
        work: &mut Workspace,
    ) -> Result<()> {
        let parent_keys = parent.index_keys(key.parent_index)?;
        let (mut gone, mut gone_cells) = (HashMap::new(), Vec::new());
        for (before, after) in changes {
            let Some(old) = cells(parent, parent.view(before), &key.parent_columns) else {
                continue;
            };
            let after = (!after.is_empty()).then(|| parent.view(after));
            let new = after.and_then(|after| cells(parent, after, &key.parent_columns));
            let old_key = key_of(parent_keys, &old);
            if new.is_none_or(|new| key_of(parent_keys, &new) != old_key)
                && gone.insert(old_key, after).is_none()
            {
                gone_cells.push(old);
            }
        }

        // All are found before any is changed, or a child could follow one key into the next.
        let (mut acted_on, mut suspects) = (Vec::<(Row, Option<RowView<'_>>)>::new(), Vec::new());
        for mut cursor in cursors_over_children(child, key, &gone_cells) {
            while let Some(rows) = self.checked_page(&mut cursor)? {
                for row in rows.iter() {
                    let referred = cells(child, row.view(), &key.columns)
                        .map(|cells| key_of(parent_keys, &cells));
                    let Some(&after) = referred.and_then(|referred| gone.get(&referred)) else {
                        continue;
                    };
                    match action(key, after) {
                        ReferentialAction::NoAction => {}
                        _ => acted_on.push((row.to_row(), after)),
                    }
                    suspects.push((child.clone(), key.id, row.key.to_vec()));
                }
            }
        }
        work.references.suspects.append(&mut suspects);

        self.run_statement(child, StatementOptions::default(), work, |statement| {
            for (row, after) in &acted_on {
                if after.is_none() && key.on_delete == ReferentialAction::Cascade {
                    statement.delete(row.borrowed())?;
                    continue;
                }
                let mut assignments = Vec::new();
                for (&column, &referred) in key.columns.iter().zip(&key.parent_columns) {
                    let Some((column, referred)) =
                        child.schema().position(column).zip(parent.schema().position(referred))
                    else {
                        continue;
                    };
                    assignments.push((
                        column,
                        match (action(key, *after), after) {
                            (ReferentialAction::Cascade, Some(after)) => {
                                RowRef::new(parent, &[], after.bytes()).value(referred)?
                            }
                            (ReferentialAction::SetDefault, _) => {
                                statement.tx.default_for(child, column)?
                            }
                            _ => Value::Null,
                        },
                    ));
                }
                statement.update(row.borrowed(), &assignments)?;
            }
            Ok(())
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

fn action(key: &ForeignKey, parent_after: Option<RowView<'_>>) -> ReferentialAction {
    if parent_after.is_some() { key.on_update } else { key.on_delete }
}

/// A seek for each key that has gone, if an index starts with the foreign key; else one whole scan.
fn cursors_over_children(child: &Table, key: &ForeignKey, gone: &[Vec<&[u8]>]) -> Vec<Cursor> {
    let seekable = child.keyed_indexes().find_map(|(index, keys)| {
        let leading = index.columns.get(..key.columns.len())?.iter();
        let order: Option<Vec<_>> =
            leading.map(|id| key.columns.iter().position(|other| other == id)).collect();
        Some((keys, order?))
    });
    match seekable {
        _ if gone.is_empty() => Vec::new(),
        None => vec![Cursor::over_rows(child)],
        Some((keys, order)) => (gone.iter())
            .map(|cells| {
                key_of(
                    keys,
                    &order
                        .iter()
                        .filter_map(|&place| cells.get(place).copied())
                        .collect::<Vec<_>>(),
                )
            })
            .map(|prefix| Cursor::new(child, keys, KeyRange::prefixed(prefix)))
            .collect(),
    }
}
