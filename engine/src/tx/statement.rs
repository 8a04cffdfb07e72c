//! The unit of writing: any number of changes to one table, applied whole or not at all.
//!
//! Uniqueness is judged at the statement's end. So an update that moves a key or a unique value is
//! held back until then, and logged as a delete and an insert, all the deletes first. In any other
//! order `SET id = id + 1` would end a key's history with a delete, and net changes would lose it.

use smallvec::SmallVec;

use super::foreign_key::References;
use super::held::{Held, HeldChange};
use super::rows::RowRef;
use super::snapshot::{check_count, row_key};
use super::table_writer::{TableWriter, check_size};
use super::{Counts, Found, OnClash, Snapshot, Split, StatementOptions, Transaction};
use crate::catalog::{IndexKind, Spelled, Table};
use crate::error::{Error, Result};
use crate::log::{Change, OperationKind};
use crate::lsm::Probe;
use crate::types::{IntoValues, RowView, Value};

/// A statement's memory.
#[derive(Debug, Default)]
pub(super) struct Workspace {
    /// The row in hand: its key, and its two images.
    pub(super) key: Vec<u8>,
    pub(super) before: Vec<u8>,
    pub(super) after: Vec<u8>,
    /// For a cell or an index entry's key.
    spare: Vec<u8>,
    /// For each column, where its assignment is among those in hand.
    assigned: Vec<Option<u16>>,
    held: Held,
    pub(super) references: References,
}

/// How far an update disturbs a table's keys.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Movement {
    None,
    UniqueValue,
    Identity,
}

#[inline]
fn movement(table: &Table, before: RowView<'_>, after: RowView<'_>) -> Movement {
    let moved = table.keyed_indexes().filter(|(_, keys)| keys.differs(before, after));
    moved.fold(Movement::None, |movement, (index, _)| {
        movement.max(match index.kind {
            _ if index.identifies_rows || index.clustered => Movement::Identity,
            IndexKind::PrimaryKey => Movement::Identity,
            IndexKind::UniqueConstraint | IndexKind::Unique | IndexKind::UniqueUnlessNull => {
                Movement::UniqueValue
            }
            IndexKind::Plain => Movement::None,
        })
    })
}

/// A statement under way; see [`Transaction::statement`].
pub struct Statement<'a> {
    pub(super) tx: &'a mut Transaction,
    pub(super) table: &'a Table,
    pub(super) options: StatementOptions,
    pub(super) work: &'a mut Workspace,
    pub(super) counts: Counts,
    /// A row that failed may be half written, so the statement cannot go on without it.
    broken: bool,
}

impl Transaction {
    /// Adds a row, given a value for each column; NULL for an identity or rowversion.
    pub fn insert<'a>(&mut self, table: &Table, row: impl IntoValues<'a>) -> Result<()> {
        row.with_values(|row| {
            self.statement(table, StatementOptions::default(), |statement| statement.insert(row))
        })
    }

    /// Adds a row, or replaces the one with its primary key. If they are equal, nothing is logged.
    pub fn upsert<'a>(&mut self, table: &Table, row: impl IntoValues<'a>) -> Result<()> {
        row.with_values(|row| {
            self.statement(table, StatementOptions::default(), |statement| statement.upsert(row))
        })
    }

    /// Sets the named columns of the row with this primary key. Returns whether there is such a row.
    pub fn update<'a>(
        &mut self,
        table: &Table,
        key: impl IntoValues<'a>,
        values: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Value<'a>>)>,
    ) -> Result<bool> {
        self.statement(table, StatementOptions::default(), |statement| {
            let mut assignments = SmallVec::<[_; 8]>::new();
            for (name, value) in values {
                assignments.push((statement.table.position_of(name.as_ref())?, value.into()));
            }
            key.with_values(|key| statement.update_key(key, &assignments))
        })
    }

    /// Removes the row with this primary key. Returns whether there was such a row.
    pub fn delete<'a>(&mut self, table: &Table, key: impl IntoValues<'a>) -> Result<bool> {
        key.with_values(|key| {
            self.statement(table, StatementOptions::default(), |statement| {
                statement.delete_key(key)
            })
        })
    }

    /// Runs `write` as one statement. Uniqueness, foreign keys and cascades are settled when it
    /// returns; after any error, the statement has changed nothing.
    #[inline]
    pub fn statement<T, E: From<Error>>(
        &mut self,
        table: &Table,
        options: StatementOptions,
        write: impl FnOnce(&mut Statement<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        self.atomically(|tx| {
            let table = tx.resolve(table)?.clone();
            let mut work = tx.workspace.take().unwrap_or_default();
            let value = tx.run_statement(&table, options, &mut work, write)?;
            tx.settle_references(&mut work)?;
            tx.workspace = Some(work);
            Ok(value)
        })
    }

    /// Leaves in `work.references` what is still to be done for foreign keys.
    #[inline]
    pub(super) fn run_statement<T, E: From<Error>>(
        &mut self,
        table: &Table,
        options: StatementOptions,
        work: &mut Workspace,
        write: impl FnOnce(&mut Statement<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        self.snapshot.reads.get_mut().tables.insert(table.id());
        work.after.clear();
        let mut statement =
            Statement { tx: self, table, options, work, counts: Counts::default(), broken: false };
        let value = write(&mut statement)?;
        statement.finish()?;
        Ok(value)
    }
}

impl Statement<'_> {
    /// Adds a row, given a value for each column. A clash with another row fails at once.
    pub fn insert(&mut self, values: &[Value<'_>]) -> Result<()> {
        self.guarded(|statement| statement.add(values, OnClash::Fail))
    }

    /// Adds a row, or replaces the one with its primary key.
    pub fn upsert(&mut self, values: &[Value<'_>]) -> Result<()> {
        self.guarded(|statement| {
            check_count(statement.table, "a row", statement.table.columns().len(), values.len())?;
            if statement.replace(|column| Some(&values[column]))? {
                Ok(())
            } else {
                statement.add(values, OnClash::Wait)
            }
        })
    }

    /// Sets some columns of a row, given by position. Returns whether the row is still there.
    pub fn update(&mut self, row: RowRef<'_>, assignments: &[(usize, Value<'_>)]) -> Result<bool> {
        self.guarded(|statement| Ok(statement.aim(row.locator()) && statement.assign(assignments)?))
    }

    /// Like [`update`](Self::update), for the row with this primary key.
    pub fn update_key(
        &mut self,
        key: &[Value<'_>],
        assignments: &[(usize, Value<'_>)],
    ) -> Result<bool> {
        self.guarded(|statement| Ok(statement.aim_at(key)? && statement.assign(assignments)?))
    }

    /// Removes a row. Returns whether it was still there.
    pub fn delete(&mut self, row: RowRef<'_>) -> Result<bool> {
        self.delete_found(Found { locator: row.locator(), current: None })
    }

    /// Like [`delete`](Self::delete), for the row with this primary key.
    pub fn delete_key(&mut self, key: &[Value<'_>]) -> Result<bool> {
        self.guarded(|statement| {
            let hash = if statement.aim_at(key)? { statement.load()? } else { None };
            hash.map_or(Ok(false), |hash| statement.remove(hash).map(|()| true))
        })
    }

    /// The row as the last successful insert, upsert or update left it; panics if there was none.
    pub fn written(&self) -> RowRef<'_> {
        assert!(!self.work.after.is_empty(), "the statement has written no row");
        RowRef::new(self.table, &self.work.key, &self.work.after)
    }

    /// What it has done so far.
    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// The table, as the transaction's catalog defines it.
    pub fn table(&self) -> &Table {
        self.table
    }

    /// Reads the transaction as it stands, with the statement's own changes but for those held back.
    pub fn snapshot(&self) -> &Snapshot {
        self.tx
    }

    /// See [`Transaction::next_identity`].
    pub fn next_identity(&mut self) -> Result<i64> {
        self.tx.next_identity(self.table)
    }

    #[inline]
    pub(super) fn guarded<T>(&mut self, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        change(self).inspect_err(|_| self.broken = true)
    }

    #[inline]
    pub(super) fn aim(&mut self, locator: &[u8]) -> bool {
        let key = &mut self.work.key;
        crate::lsm::start_key(key, self.table.row_keys().space);
        locator.strip_prefix(&key[..]).map(|rest| key.extend_from_slice(rest)).is_some()
    }

    #[inline]
    fn aim_at(&mut self, key: &[Value<'_>]) -> Result<bool> {
        Ok(row_key(self.table, key, &mut self.work.key, &mut self.work.spare)? == Spelled::Whole)
    }

    /// Fetches the before-image of the row aimed at, and returns its key's hash if there is one.
    #[inline]
    pub(super) fn load(&mut self) -> Result<Option<u64>> {
        let Workspace { key, before, held, .. } = &mut *self.work;
        let probe = Probe::new(key);
        before.clear();
        let stored = match held.get(&probe)? {
            Some(after) => after,
            None => self.tx.stored(&probe)?,
        };
        if stored.is_empty() {
            self.tx.note(self.table, |reads| reads.values.add_key(key));
            return Ok(None);
        }
        self.table.append_current(stored, before)?;
        Ok(Some(probe.hash))
    }

    #[inline]
    pub(super) fn add(&mut self, values: &[Value<'_>], on_clash: OnClash) -> Result<()> {
        check_count(self.table, "a row", self.table.columns().len(), values.len())?;
        self.tx.build_row(self.table, self.options, values, &mut self.work.after)?;
        self.add_built(on_clash)
    }

    /// Inserts the after-image in hand.
    #[inline]
    pub(super) fn add_built(&mut self, on_clash: OnClash) -> Result<()> {
        let (table, Workspace { key, after, spare, held, references, .. }) =
            (self.table, &mut *self.work);
        let row = table.view(after);
        self.tx.key_for(table, row, key);
        check_size(table, key, after)?;
        self.counts.inserted += 1;
        let (probe, mut writer) =
            (Probe::new(key), TableWriter { tx: self.tx, table, entry_key: spare });
        match writer.clash(&probe, row)? {
            None => {
                writer.insert(Change::Row(OperationKind::Insert), &probe, row)?;
                references.child_written(self.tx, table, key, None, row)
            }
            Some(index) if on_clash == OnClash::Fail => Err(writer.duplicate(index, row)),
            Some(index) => {
                let is_own = index.kind != IndexKind::PrimaryKey && held.get(&probe)?.is_none();
                held.add(is_own.then_some(key), (&[], after), self.tx.engine.spill())
            }
        }
    }

    /// The update half of an upsert: `given` has the primary key's values and any others.
    #[inline]
    pub(super) fn replace<'v>(
        &mut self,
        given: impl Fn(usize) -> Option<&'v Value<'v>>,
    ) -> Result<bool> {
        let (table, keys) = (self.table, self.table.row_keys());
        if keys.parts.is_empty() {
            return Err(Error::NoPrimaryKey { table: table.name().to_string() });
        }
        let key = keys.parts.iter().map(|part| given(part.position).unwrap_or(&Value::Null));
        let spelled = keys.of_values(key, &mut self.work.key, &mut self.work.spare);
        if spelled.map_err(|(position, error)| table.bad_value(position, error))?
            == Spelled::UpToNull
        {
            return Ok(false);
        }
        let Some(hash) = self.load()? else { return Ok(false) };
        let Workspace { before, after, .. } = &mut *self.work;
        let old = table.view(before);
        self.tx.rebuild_row(table, self.options, old, given, after)?;
        if let Some(row_version) = table.row_version_position() {
            let new = table.view(after);
            if (0..new.len())
                .all(|column| column == row_version || new.cell(column) == old.cell(column))
            {
                after.clone_from(before);
            }
        }
        self.change(hash).map(|()| true)
    }

    #[inline]
    pub(super) fn assign(&mut self, assignments: &[(usize, Value<'_>)]) -> Result<bool> {
        let (table, assigned) = (self.table, &mut self.work.assigned);
        assigned.clear();
        assigned.resize(table.columns().len(), None);
        for (place, &(column, _)) in assignments.iter().enumerate() {
            let slot = assigned
                .get_mut(column)
                .ok_or_else(|| table.definition().no_column(&format!("at position {column}")))?;
            if slot.replace(place as u16).is_some() {
                return Err(Error::RepeatedColumn {
                    table: table.name().to_string(),
                    column: table.columns()[column].name.clone(),
                });
            }
        }
        let Some(hash) = self.load()? else { return Ok(false) };
        let Workspace { before, after, assigned, .. } = &mut *self.work;
        let value =
            |column: usize| assigned[column].map(|place| &assignments[usize::from(place)].1);
        self.tx.rebuild_row(table, self.options, table.view(before), value, after)?;
        self.change(hash).map(|()| true)
    }

    /// Takes the row in hand from its before-image to its after-image.
    #[inline]
    pub(super) fn change(&mut self, hash: u64) -> Result<()> {
        let (table, Workspace { key, before, after, spare, held, references, .. }) =
            (self.table, &mut *self.work);
        let always = self.options.split == Split::Always;
        if before == after && !always {
            self.counts.unchanged += 1;
            self.tx.note(table, |reads| reads.values.add_key(key));
            return Ok(());
        }
        check_size(table, key, after)?;
        self.counts.updated += 1;
        let (old, new) = (table.view(before), table.view(after));
        let (probe, spill) = (Probe::with_hash(key, hash), self.tx.engine.spill());
        if held.amend(&probe, after, spill)? {
            return Ok(());
        }
        if always || movement(table, old, new) != Movement::None {
            return held.add(Some(key), (before, after), spill);
        }
        TableWriter { tx: self.tx, table, entry_key: spare }.update(&probe, old, new)?;
        references.child_written(self.tx, table, key, Some(old), new)
    }

    /// Deletes the row in hand.
    #[inline]
    pub(super) fn remove(&mut self, hash: u64) -> Result<()> {
        let (table, Workspace { key, before, spare, held, references, .. }) =
            (self.table, &mut *self.work);
        self.counts.deleted += 1;
        let probe = Probe::with_hash(key, hash);
        if !held.amend(&probe, &[], self.tx.engine.spill())? {
            TableWriter { tx: self.tx, table, entry_key: spare }
                .delete(&probe, table.view(before))?;
            references.parent_changed(table, (before, &[]), self.tx.engine.spill())?;
        }
        Ok(())
    }

    #[inline]
    fn finish(&mut self) -> Result<()> {
        if self.broken {
            return Err(Error::BrokenStatement { table: self.table.name().to_string() });
        }
        if self.work.held.is_empty() { Ok(()) } else { self.write_held() }
    }

    fn write_held(&mut self) -> Result<()> {
        let (table, Workspace { key: new_key, spare, held, references, .. }) =
            (self.table, &mut *self.work);
        let Counts { inserted, updated, deleted, unchanged } = self.counts;
        let single_row = inserted + updated + deleted + unchanged == 1;
        let held = std::mem::take(held);
        let mut writer = TableWriter { tx: self.tx, table, entry_key: spare };

        let mut stays_in_place = false;
        held.visit(|HeldChange { key, before, after }| {
            if before.is_empty() {
                return Ok(());
            }
            references.parent_changed(table, (before, after), writer.tx.engine.spill())?;
            let old = table.view(before);
            if single_row && self.options.split == Split::WhenMoved {
                let new = table.view(after);
                if movement(table, old, new) < Movement::Identity {
                    if let Some(index) = writer.index_clash(key, new)? {
                        return Err(writer.duplicate(index, new));
                    }
                    stays_in_place = true;
                    writer.update(&Probe::new(key), old, new)?;
                    return references.child_written(writer.tx, table, key, Some(old), new);
                }
            }
            writer.delete(&Probe::new(key), old)
        })?;
        held.visit(|HeldChange { key, before, after }| {
            if after.is_empty() || stays_in_place {
                return Ok(());
            }
            let new = table.view(after);
            if table.row_keys().parts.is_empty() {
                key.clone_into(new_key);
            } else {
                table.row_keys().of_row(new, new_key);
            }
            let probe = Probe::new(new_key);
            if let Some(index) = writer.clash(&probe, new)? {
                return Err(writer.duplicate(index, new));
            }
            let old = (!before.is_empty()).then(|| table.view(before));
            let kind = if single_row && old.is_some() {
                OperationKind::MovedInsert
            } else {
                OperationKind::Insert
            };
            writer.insert(Change::Row(kind), &probe, new)?;
            references.child_written(writer.tx, table, new_key, old, new)
        })
    }
}
