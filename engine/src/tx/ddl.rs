//! Creating, emptying and dropping tables, and putting catalog entries. All are part of the
//! transaction, and mix freely with its rows.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Ddl, Transaction};
use crate::catalog::{
    Alter, Catalog, ColumnId, Definition, DefinitionError, Edit, ExistingRows, ForeignKey,
    IndexKind, ObjectId, Table, TableDef, TableName,
};
use crate::error::Result;
use crate::limits;
use crate::lsn::Stamp;
use crate::store::Counters;
use crate::types::fold_name;

impl Transaction {
    /// Creates a table. The columns of its primary key become NOT NULL.
    pub fn create_table(&mut self, def: TableDef) -> Result<Table> {
        self.atomically(|tx| {
            tx.check_name_is_free(&def.name, None)?;
            let (definition, foreign_keys) = (tx.define(&def)?, def.foreign_keys);
            let mut table = tx.put_table(definition)?;
            for key in foreign_keys {
                table = tx.apply_alter(
                    &table,
                    &Alter::AddForeignKey { key, existing: ExistingRows::Trust },
                )?;
            }
            Ok(table)
        })
    }

    /// Creates a table, or returns the one of that name if it has this very definition.
    pub fn ensure_table(&mut self, def: TableDef) -> Result<Table> {
        let Some(existing) = self.catalog().table(&def.name).cloned() else {
            return self.create_table(def);
        };
        let mut wanted = self.define(&def)?;
        for key in &def.foreign_keys {
            let parent = self.table_named(&key.parent)?.definition();
            let key = wanted.resolve_foreign_key(key, parent, wanted.id)?;
            wanted.foreign_keys.push(key);
        }
        let (has, wanted) =
            (describe(existing.definition(), self.catalog()), describe(&wanted, self.catalog()));
        let difference = match (has.difference(&wanted).next(), wanted.difference(&has).next()) {
            (None, None) => return Ok(existing),
            (Some(has), Some(wanted)) => format!("it has {has}, but {wanted} was asked for"),
            (Some(has), None) => format!("it has {has}, which was not asked for"),
            (None, Some(wanted)) => format!("it lacks {wanted}"),
        };
        Err(existing.definition().refuse(DefinitionError::Differs { difference }))
    }

    /// Drops a table that no other refers to. Its space comes back in the background.
    pub fn drop_table(&mut self, table: &Table) -> Result<()> {
        self.reviewed(table, Ddl::Drop, |tx, table| {
            tx.check_not_referenced(table, |child, _| child.id() != table.id())?;
            tx.edit(Edit::DropTable(table.id()));
            table
                .foreign_keys()
                .iter()
                .try_for_each(|key| tx.update_referrers(key.parent, table.id()))
        })
    }

    /// Empties a table that no other refers to, and starts its identity again. No row is logged.
    pub fn truncate_table(&mut self, table: &Table) -> Result<()> {
        self.reviewed(table, Ddl::Truncate, |tx, table| {
            tx.check_not_referenced(table, |child, _| child.id() != table.id())?;
            let mut definition = table.definition().clone();
            definition.identity_counter = tx.new_object_id()?;
            tx.move_to_new_spaces(&mut definition)?;
            tx.put_table(definition).map(drop)
        })
    }

    /// Gives the text of the statement whose DDL follows, for the [`DdlGuard`](super::DdlGuard).
    pub fn set_ddl_text(&mut self, text: &str) {
        self.ddl_text = Some(text.to_owned());
    }

    /// A number that no other object of this store has had.
    pub fn new_object_id(&mut self) -> Result<ObjectId> {
        let id = self.draw(Counters::OBJECT_IDS, |last| {
            last.max(Counters::LAST_RESERVED_ID).saturating_add(1)
        });
        limits::check(id as usize, i32::MAX as usize, || {
            "objects and revisions made in one store".to_owned()
        })?;
        Ok(ObjectId::new(id as u32))
    }

    /// Makes or replaces a catalog entry. Replacing one conflicts only with a change to that entry.
    pub fn put_entry(&mut self, namespace: &str, key: &str, value: impl AsRef<[u8]>) {
        self.edit(Edit::PutEntry {
            namespace: namespace.to_owned(),
            key: key.to_owned(),
            value: value.as_ref().to_vec(),
        });
    }

    /// Removes a catalog entry, if there is one.
    pub fn remove_entry(&mut self, namespace: &str, key: &str) {
        if self.catalog().entry(namespace, key).is_some() {
            self.edit(Edit::RemoveEntry { namespace: namespace.to_owned(), key: key.to_owned() });
        }
    }

    /// Shows `ddl` to the guard and then does it, as one atomic step.
    pub(super) fn reviewed<T>(
        &mut self,
        table: &Table,
        ddl: Ddl<'_>,
        work: impl FnOnce(&mut Self, &Table) -> Result<T>,
    ) -> Result<T> {
        self.atomically(|tx| {
            if let Some(guard) = tx.engine.ddl_guard() {
                let (table, text) = (tx.resolve(table)?.clone(), tx.ddl_text.clone());
                guard.review(tx, &table, ddl, text.as_deref())?;
            }
            let table = tx.resolve(table)?.clone();
            work(tx, &table)
        })
    }

    /// Makes `definition` the table's next revision.
    pub(super) fn put_table(&mut self, mut definition: Definition) -> Result<Table> {
        let id = definition.id;
        definition.revision = self.new_object_id()?;
        self.edit(Edit::PutTable(Box::new(definition)));
        Ok(self
            .catalog()
            .table_by_id(id)
            .expect("a definition that was built by its rules is sound")
            .clone())
    }

    /// Abandons the table's rows and index entries where they are.
    pub(super) fn move_to_new_spaces(&mut self, definition: &mut Definition) -> Result<()> {
        for space in definition
            .indexes
            .iter_mut()
            .map(|index| &mut index.space)
            .chain([&mut definition.space])
        {
            *space = self.new_object_id()?;
        }
        Ok(())
    }

    /// Keeps the parent's list of referring tables true. Its new revision also fails every
    /// transaction that changed it without knowing of a new foreign key.
    pub(super) fn update_referrers(&mut self, parent: ObjectId, child: ObjectId) -> Result<()> {
        let catalog = self.catalog();
        let Some(mut definition) =
            catalog.table_by_id(parent).map(|parent| parent.definition().clone())
        else {
            return Ok(());
        };
        definition.referenced_by.retain(|&other| other != child);
        if catalog
            .table_by_id(child)
            .is_some_and(|child| child.foreign_keys().iter().any(|key| key.parent == parent))
        {
            definition.referenced_by.push(child);
        }
        self.put_table(definition).map(drop)
    }

    pub(super) fn check_not_referenced(
        &self,
        table: &Table,
        counts: impl Fn(&Table, &ForeignKey) -> bool,
    ) -> Result<()> {
        self.catalog().references_to(table).find(|(child, key)| counts(child, key)).map_or(
            Ok(()),
            |(child, key)| {
                let problem = DefinitionError::Referenced {
                    constraint: key.name.clone(),
                    child: child.name().to_string(),
                };
                Err(table.definition().refuse(problem))
            },
        )
    }

    /// Refuses `name` if it is malformed, or taken by a table other than `owner`.
    pub(super) fn check_name_is_free(
        &self,
        name: &TableName,
        owner: Option<ObjectId>,
    ) -> Result<()> {
        let none = ObjectId::new(0);
        let named = Definition::new(name.clone(), none, none, none);
        if self.catalog().table(name).is_some_and(|table| Some(table.id()) != owner) {
            return Err(named.refuse(DefinitionError::TableExists));
        }
        [&name.database, &name.schema, &name.table]
            .into_iter()
            .try_for_each(|part| named.check_name(part))
    }

    pub(super) fn table_named(&self, name: &TableName) -> Result<&Table> {
        self.catalog()
            .table(name)
            .ok_or_else(|| crate::Error::NoSuchTable { table: name.to_string() })
    }

    fn edit(&mut self, edit: Edit) {
        Arc::make_mut(&mut self.snapshot.catalog).apply(&edit, Stamp::PENDING);
        self.edits.push(edit);
    }

    /// All of `def` but its foreign keys.
    fn define(&mut self, def: &TableDef) -> Result<Definition> {
        let mut definition = Definition::new(
            def.name.clone(),
            self.new_object_id()?,
            self.new_object_id()?,
            self.new_object_id()?,
        );
        def.columns.iter().try_for_each(|column| definition.add_column(column.clone()))?;
        definition.record_schema(None)?;
        for index in &def.indexes {
            for column in index.columns.iter().filter(|_| index.kind == IndexKind::PrimaryKey) {
                let position = definition.position(column)?;
                definition.columns[position].def.nullable = false;
            }
            definition.add_index(index, self.new_object_id()?, self.new_object_id()?)?;
        }
        for check in &def.checks {
            definition.check_new_constraint(&check.name)?;
            definition.checks.push(check.clone());
        }
        Ok(definition)
    }
}

/// Each part of a definition in words, which are equal exactly if the parts mean the same.
fn describe(table: &Definition, catalog: &Catalog) -> BTreeSet<String> {
    let list = |ids: &[ColumnId]| {
        let columns =
            ids.iter().filter_map(|&id| table.columns.iter().find(|column| column.id == id));
        columns.map(|column| fold_name(&column.name)).collect::<Vec<_>>().join(", ")
    };
    let columns = table.columns.iter().zip(1..).map(|(column, number)| {
        let traits = [
            (!column.nullable).then(|| " not null".to_owned()),
            (column.collation != Default::default())
                .then(|| format!(" compared as {:?}", column.collation)),
            column
                .identity
                .map(|identity| format!(" identity({},{})", identity.seed, identity.step)),
            column.default.as_ref().map(|default| format!(" default {}", default.sql)),
            column.computed.as_ref().map(|sql| format!(" as {sql}")),
        ];
        format!(
            "column {number} ({} {}{})",
            fold_name(&column.name),
            column.ty,
            traits.into_iter().flatten().collect::<String>()
        )
    });
    let indexes = table.indexes.iter().map(|index| match index.kind {
        IndexKind::PrimaryKey => format!("the primary key ({})", list(&index.columns)),
        IndexKind::Plain => {
            format!("the index {} ({})", fold_name(&index.name), list(&index.columns))
        }
        IndexKind::UniqueUnlessNull => {
            format!(
                "the filtered unique index {} ({})",
                fold_name(&index.name),
                list(&index.columns)
            )
        }
        _ => format!("the unique index {} ({})", fold_name(&index.name), list(&index.columns)),
    });
    let foreign_keys = table.foreign_keys.iter().map(|key| {
        let parent = catalog.table_by_id(key.parent).map(|parent| parent.name().to_string()).unwrap_or_default();
        let (name, columns, ForeignKey { on_delete, on_update, .. }) = (fold_name(&key.name), list(&key.columns), key);
        format!("the foreign key {name} ({columns}) to {parent}, on delete {on_delete:?}, on update {on_update:?}")
    });
    let checks = table
        .checks
        .iter()
        .map(|check| format!("the check {} {}", fold_name(&check.name), check.sql));
    columns.chain(indexes).chain(foreign_keys).chain(checks).collect()
}
