//! Changing a table's definition. Whatever depends on the rows reads them all, so it conflicts
//! with a write that commits first; and a write that commits later finds the revision changed.

use hashbrown::HashSet;

use super::generate::null_not_allowed;
use super::rows::RowRef;
use super::scan::Cursor;
use super::table_writer::TableWriter;
use super::{Ddl, StatementOptions, Transaction};
use crate::catalog::{
    Alter, ColumnDef, DefinitionError, ExistingRows, ForeignKey, ForeignKeyDef, IndexDef,
    IndexKind, Table,
};
use crate::error::Result;
use crate::log::Change;
use crate::lsm::Probe;
use crate::types::{Collation, Truncation, Type, Value, cast, fold_name};

impl Transaction {
    /// Changes a table's definition, and returns its new revision.
    pub fn alter_table(&mut self, table: &Table, alter: Alter) -> Result<Table> {
        self.reviewed(table, Ddl::Alter(&alter), |tx, table| tx.apply_alter(table, &alter))
    }

    pub(super) fn apply_alter(&mut self, table: &Table, alter: &Alter) -> Result<Table> {
        let mut definition = table.definition().clone();
        match alter {
            Alter::AddColumn { column, fill } => return self.add_column(table, column, fill),
            Alter::AlterColumn { name, ty, nullable, collation } => {
                return self.alter_column(table, name, *ty, *nullable, *collation);
            }
            Alter::AddIndex(index) => return self.add_index(table, index),
            Alter::DropIndex(name) => return self.drop_index(table, name),
            Alter::AddForeignKey { key, existing } => {
                return self.add_foreign_key(table, key, *existing);
            }
            Alter::DropConstraint(name) => return self.drop_constraint(table, name),
            Alter::Enforce { constraint, enforced, existing } => {
                return self.enforce(table, constraint, *enforced, *existing);
            }
            Alter::DropColumn(name) => {
                let column = definition.columns.remove(definition.position(name)?);
                if let Some(user) = definition
                    .key_using(column.id)
                    .or(column.default.as_ref().map(|default| &default.name))
                {
                    return Err(definition.refuse(DefinitionError::ColumnInUse {
                        column: name.clone(),
                        user: user.clone(),
                    }));
                }
                definition.record_schema(None)?;
            }
            Alter::RenameColumn { from, to } => {
                let position = definition.position(from)?;
                definition.check_name(to)?;
                if table.column_position(to).is_some_and(|other| other != position) {
                    return Err(
                        definition.refuse(DefinitionError::ColumnExists { column: to.clone() })
                    );
                }
                definition.columns[position].def.name.clone_from(to);
            }
            Alter::Rename(name) => {
                self.check_name_is_free(name, Some(table.id()))?;
                definition.name.clone_from(name);
            }
            Alter::SetDefault { column, default } => {
                let position = definition.position(column)?;
                definition.columns[position].def.default = None;
                if let Some(default) = default {
                    let old = &definition.columns[position];
                    if old.identity.is_some()
                        || old.computed.is_some()
                        || old.ty == Type::RowVersion
                    {
                        return Err(definition
                            .refuse(DefinitionError::GeneratedColumn { column: column.clone() }));
                    }
                    definition.check_new_constraint(&default.name)?;
                }
                definition.columns[position].def.default.clone_from(default);
            }
            Alter::AddCheck(check) => {
                definition.check_new_constraint(&check.name)?;
                definition.checks.push(check.clone());
                self.depend_on_rows(table);
            }
            Alter::RenameConstraint { from, to } => {
                if fold_name(from) != fold_name(to) {
                    definition.check_new_constraint(to)?;
                }
                definition
                    .constraint_name(from)
                    .ok_or_else(|| table.definition().no_constraint(from))?
                    .clone_from(to);
            }
            Alter::IdentifyRows { index, identifies } => {
                let position = definition
                    .index_position(index)
                    .ok_or_else(|| definition.no_constraint(index))?;
                definition.indexes[position].identifies_rows = *identifies;
            }
        }
        self.put_table(definition)
    }

    fn add_column(&mut self, old: &Table, column: &ColumnDef, fill: &Value<'_>) -> Result<Table> {
        let mut definition = old.definition().clone();
        definition.add_column(column.clone())?;
        let mut cell = (!fill.is_null()).then(Vec::new);
        if let Some(cell) = &mut cell {
            column
                .ty
                .encode(fill, cell)
                .map_err(|error| definition.bad_value(&column.name, error))?;
        }
        definition.record_schema(cell)?;
        if column.identity.is_some() {
            definition.identity_counter = self.new_object_id()?;
        }
        let (table, position) = (self.put_table(definition)?, old.columns().len());

        if column.identity.is_some() || column.computed.is_some() || column.ty == Type::RowVersion {
            let mut bytes = Vec::new();
            self.for_each_row(&table, &table, |writer, row| {
                let mut values = row.values()?;
                if column.identity.is_some() {
                    values[position] = Value::Int(writer.tx.next_identity(&table)?);
                }
                let rules = if column.computed.is_some() {
                    super::Rules::Hook
                } else {
                    super::Rules::AppliedByCaller
                };
                writer.tx.complete(
                    &table,
                    StatementOptions { rules, ..Default::default() },
                    &mut values,
                    &mut bytes,
                )?;
                writer.rewrite(&Probe::new(row.key), row.view(), table.view(&bytes))
            })?;
        } else if fill.is_null() && !column.nullable {
            self.for_each_row(&table, &table, |_, _| Err(null_not_allowed(&table, position)))?;
        }
        Ok(table)
    }

    fn alter_column(
        &mut self,
        table: &Table,
        name: &str,
        ty: Type,
        nullable: bool,
        collation: Collation,
    ) -> Result<Table> {
        let (mut definition, position) = (table.definition().clone(), table.position_of(name)?);
        definition.alter_column(position, ty, nullable, collation)?;
        let (old, mut cell) = (&table.columns()[position], Vec::new());
        if ty != old.ty || (old.nullable && !nullable) {
            self.for_each_row(table, table, |_, row| match row.value(position)? {
                Value::Null if nullable => Ok(()),
                Value::Null => Err(null_not_allowed(table, position)),
                value => {
                    cell.clear();
                    let converted = cast(value, old.ty, ty, Truncation::Refuse)
                        .and_then(|value| ty.encode(&value, &mut cell));
                    converted.map_err(|error| table.bad_value(position, error))
                }
            })?;
        }
        self.put_table(definition)
    }

    fn add_index(&mut self, old: &Table, def: &IndexDef) -> Result<Table> {
        let (mut definition, id) = (old.definition().clone(), self.new_object_id()?);
        definition.add_index(def, id, self.new_object_id()?)?;
        if def.kind == IndexKind::PrimaryKey {
            return self.move_rows(old, definition);
        }
        let table = self.put_table(definition)?;
        if let Some(index) = table.keyed_indexes().last() {
            self.for_each_row(&table, &table, |writer, row| {
                match writer.index_clash(row.key, row.view())? {
                    Some(index) => Err(writer.duplicate(index, row.view())),
                    None => writer.add_entry(index, row.key, row.view()),
                }
            })?;
        }
        Ok(table)
    }

    fn drop_index(&mut self, table: &Table, name: &str) -> Result<Table> {
        let mut definition = table.definition().clone();
        let index = definition
            .indexes
            .remove(definition.index_position(name).ok_or_else(|| definition.no_constraint(name))?);
        self.check_not_referenced(table, |_, key| key.parent_index == index.id)?;
        if index.kind == IndexKind::PrimaryKey {
            self.move_rows(table, definition)
        } else {
            self.put_table(definition)
        }
    }

    /// Copies the rows to new spaces, under the keys that `definition` gives them.
    fn move_rows(
        &mut self,
        old: &Table,
        mut definition: crate::catalog::Definition,
    ) -> Result<Table> {
        self.move_to_new_spaces(&mut definition)?;
        let (table, mut key) = (self.put_table(definition)?, Vec::new());
        self.for_each_row(old, &table, |writer, row| {
            writer.tx.key_for(&table, row.view(), &mut key);
            let key = Probe::new(&key);
            match writer.clash(&key, row.view())? {
                Some(index) => Err(writer.duplicate(index, row.view())),
                None => writer.insert(Change::Upkeep, &key, row.view()),
            }
        })?;
        Ok(table)
    }

    fn add_foreign_key(
        &mut self,
        table: &Table,
        def: &ForeignKeyDef,
        existing: ExistingRows,
    ) -> Result<Table> {
        let (mut definition, id) = (table.definition().clone(), self.new_object_id()?);
        definition.check_new_constraint(&def.name)?;
        let key =
            definition.resolve_foreign_key(def, self.table_named(&def.parent)?.definition(), id)?;
        if self.closes_a_cycle(table, &key) {
            return Err(
                definition.refuse(DefinitionError::CascadeCycle { constraint: def.name.clone() })
            );
        }
        if key.enforced && existing == ExistingRows::Check {
            self.check_existing_children(table, &key)?;
        }
        let parent = key.parent;
        definition.foreign_keys.push(key);
        self.put_table(definition)?;
        self.update_referrers(parent, table.id())?;
        self.resolve(table).cloned()
    }

    fn closes_a_cycle(&self, table: &Table, key: &ForeignKey) -> bool {
        let (mut seen, mut ancestors) =
            (HashSet::new(), Vec::from_iter(key.acts().then_some(key.parent)));
        while let Some(ancestor) = ancestors.pop() {
            if let Some(ancestor) =
                self.catalog().table_by_id(ancestor).filter(|_| seen.insert(ancestor))
            {
                ancestors.extend(
                    ancestor.foreign_keys().iter().filter(|key| key.acts()).map(|key| key.parent),
                );
            }
        }
        seen.contains(&table.id())
    }

    fn drop_constraint(&mut self, table: &Table, name: &str) -> Result<Table> {
        let mut definition = table.definition().clone();
        if let Some(position) = definition.foreign_key_position(name) {
            let parent = definition.foreign_keys.remove(position).parent;
            self.put_table(definition)?;
            self.update_referrers(parent, table.id())?;
            return self.resolve(table).cloned();
        } else if let Some(position) = definition.check_position(name) {
            definition.checks.remove(position);
        } else if let Some(position) = definition.default_position(name) {
            definition.columns[position].def.default = None;
        } else {
            return self.drop_index(table, name);
        }
        self.put_table(definition)
    }

    fn enforce(
        &mut self,
        table: &Table,
        name: &str,
        enforced: bool,
        existing: ExistingRows,
    ) -> Result<Table> {
        let (mut definition, tests_rows) =
            (table.definition().clone(), enforced && existing == ExistingRows::Check);
        if let Some(position) = definition.foreign_key_position(name) {
            definition.foreign_keys[position].enforced = enforced;
            if tests_rows {
                self.check_existing_children(table, &definition.foreign_keys[position])?;
            }
        } else {
            let position =
                definition.check_position(name).ok_or_else(|| definition.no_constraint(name))?;
            definition.checks[position].enforced = enforced;
            if tests_rows {
                self.depend_on_rows(table);
            }
        }
        self.put_table(definition)
    }

    /// For a test of the rows that the caller makes, perhaps at an isolation that notes no reads.
    fn depend_on_rows(&mut self, table: &Table) {
        self.snapshot
            .reads
            .get_mut()
            .values
            .add_range(crate::lsm::KeyRange::space(table.row_keys().space));
    }

    /// Gives each row of `source`, and a writer for `target`.
    fn for_each_row(
        &mut self,
        source: &Table,
        target: &Table,
        mut visit: impl FnMut(&mut TableWriter<'_>, RowRef<'_>) -> Result<()>,
    ) -> Result<()> {
        let (mut cursor, mut entry_key) = (Cursor::over_rows(source), Vec::new());
        while let Some(rows) = self.checked_page(&mut cursor)? {
            let mut writer = TableWriter { tx: self, table: target, entry_key: &mut entry_key };
            rows.iter().try_for_each(|row| visit(&mut writer, row))?;
        }
        Ok(())
    }
}
