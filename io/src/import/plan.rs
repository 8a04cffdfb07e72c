//! Which column of the file goes to which column of the table, and what must change in the table first.

use std::collections::HashSet;

use rowtide::types::{Type, fold_name, same_name};
use rowtide::{Alter, Catalog, Column, ColumnDef, Table, TableDef, TableName, Transaction, Value};

use super::error::{ImportError, Result};
use super::infer::{Converter, Origin};
use super::memory::Memory;
use super::options::{ImportOptions, Mode};
use super::summary::Note;
use crate::Suggestion;

/// The table that an import writes to, which may not exist yet, and what the options say about its columns.
pub(super) struct Target<'a> {
    pub(super) options: &'a ImportOptions,
    pub(super) name: TableName,
    pub(super) table: Option<Table>,
    /// `None` if the table was declared, and so takes no new columns.
    pub(super) memory: Option<Memory>,
    pub(super) key: Vec<String>,
}

#[derive(Default)]
pub(super) struct Plan {
    pub(super) columns: Vec<Planned>,
    /// The file's columns that have no name and no values, as a delimiter at the end of each row makes.
    pub(super) blank_columns: Vec<usize>,
    /// How many columns the file is known to have.
    pub(super) width: usize,
    pub(super) has_decimal_comma: bool,
    pub(super) notes: Vec<Note>,
}

pub(super) struct Planned {
    pub(super) name: String,
    /// Its position in the file.
    pub(super) source: usize,
    pub(super) converter: Converter,
}

impl<'a> Target<'a> {
    pub(super) fn find(
        catalog: &Catalog,
        name: TableName,
        options: &'a ImportOptions,
    ) -> Result<Self> {
        let table = catalog.table(&name).cloned();
        let memory =
            table.as_ref().map_or(Some(Memory::default()), |table| Memory::of(catalog, table));
        let key = table.as_ref().map_or(options.key.clone(), |table| {
            key_positions(table).map(|position| table.columns()[position].name.clone()).collect()
        });
        let folded =
            |names: &[String]| names.iter().map(|name| fold_name(name)).collect::<HashSet<_>>();
        if table.is_none() && key.is_empty() && options.mode != Mode::Insert {
            let neighbours = catalog.tables().map(Table::name).filter(|other| {
                same_name(&other.database, &name.database) && same_name(&other.schema, &name.schema)
            });
            let suggestion = Suggestion::new(&name.table, neighbours.map(|other| &other.table));
            Err(ImportError::NoTable { table: name.to_string(), suggestion })
        } else if key.is_empty() && (options.mode != Mode::Insert || !options.key.is_empty()) {
            Err(ImportError::NoKey { table: name.to_string() })
        } else if !options.key.is_empty() && folded(&options.key) != folded(&key) {
            Err(ImportError::OtherKey { table: name.to_string(), key: key.join(", ") })
        } else if let Some(column) = key.iter().find(|column| is_listed(&options.ignore, column)) {
            Err(ImportError::IgnoredKey { column: column.clone() })
        } else {
            Ok(Self { options, name, table, memory, key })
        }
    }

    fn columns(&self) -> &[Column] {
        self.table.as_ref().map_or(&[], Table::columns)
    }

    pub(super) fn column(&self, name: &str) -> Option<&Column> {
        self.columns().get(self.table.as_ref()?.column_position(name)?)
    }

    pub(super) fn column_names(&self) -> Vec<String> {
        self.columns().iter().map(|column| column.name.clone()).collect()
    }

    pub(super) fn is_key(&self, name: &str) -> bool {
        is_listed(&self.key, name)
    }

    /// The name of the file's column at `position` of `width`. A file without names that has as many columns as a
    /// table with names is in the table's order.
    pub(super) fn name_for(&self, given: &str, position: usize, width: usize) -> String {
        let by_position = self.options.dialect.no_header
            && width == self.columns().len()
            && self.column("c1").is_none();
        match self.columns().get(position) {
            _ if !given.is_empty() => given.to_owned(),
            Some(column) if by_position => column.name.clone(),
            _ => format!("c{}", position + 1),
        }
    }

    /// Where the type of the file's column comes from; `None` if the column is not read.
    pub(super) fn origin(&self, name: &str) -> Option<Origin> {
        let chosen = self
            .options
            .types
            .iter()
            .find(|(column, _)| same_name(column, name))
            .map(|&(_, ty)| ty);
        match (self.column(name), chosen) {
            _ if is_listed(&self.options.ignore, name) => None,
            (Some(column), _) if is_derived(column) => None,
            (_, Some(ty)) => Some(Origin::Declared(ty)),
            (Some(column), None) if self.is_inferred(column) => Some(Origin::Inferred(column.ty)),
            (Some(column), None) => Some(Origin::Declared(column.ty)),
            (None, None) => Some(Origin::New),
        }
    }

    fn is_inferred(&self, column: &Column) -> bool {
        self.memory.as_ref().is_some_and(|memory| memory.inferred(column))
    }

    /// Checks the names of the file's columns against the table and the options.
    pub(super) fn check_names(&self, names: &[String]) -> Result<()> {
        let (options, table) = (self.options, || self.name.to_string());
        let mut folded = HashSet::new();
        let repeated = names
            .iter()
            .find(|name| !folded.insert(fold_name(name)) && self.origin(name).is_some());
        let in_file = |name: &str| folded.contains(&fold_name(name));
        let strangers = || {
            names.iter().filter(|name| self.column(name).is_none() && self.origin(name).is_some())
        };

        let may_be_absent = |column: &Column| {
            self.origin(&column.name).is_none()
                || column.identity.is_some() && options.mode == Mode::Insert
        };
        if let Some(column) =
            self.columns().iter().find(|column| !in_file(&column.name) && !may_be_absent(column))
        {
            let suggestion = Suggestion::new(&column.name, strangers());
            return Err(ImportError::MissingColumn {
                table: table(),
                column: column.name.clone(),
                suggestion,
            });
        }
        if let Some(column) = repeated {
            return Err(ImportError::RepeatedColumn { column: column.clone() });
        }
        let named = (options.key.iter().map(|name| ("--key", name)))
            .chain(
                options
                    .ignore
                    .iter()
                    .filter(|name| self.column(name).is_none())
                    .map(|name| ("--ignore", name)),
            )
            .chain(options.types.iter().map(|(name, _)| ("--types", name)));
        if let Some((option, column)) = named.into_iter().find(|(_, name)| !in_file(name)) {
            return Err(ImportError::UnknownColumn {
                column: column.clone(),
                option,
                suggestion: Suggestion::new(column, names),
            });
        }
        for (name, ty) in &options.types {
            if let Some(column) =
                self.column(name).filter(|column| column.ty != *ty && !self.is_inferred(column))
            {
                return Err(ImportError::DeclaredType {
                    table: table(),
                    column: name.clone(),
                    declared: column.ty.to_string(),
                });
            }
        }
        match strangers().next() {
            Some(column) if self.memory.is_none() => {
                Err(ImportError::ExtraColumn { table: table(), column: column.clone() })
            }
            _ => Ok(()),
        }
    }

    /// Creates the table, or adds and widens its columns, as the plan needs.
    pub(super) fn prepare(
        &self,
        tx: &mut Transaction,
        plan: &Plan,
        notes: &mut Vec<Note>,
    ) -> Result<Table> {
        let mut table = match tx.catalog().table(&self.name) {
            Some(table) => table.clone(),
            None => {
                let columns: Vec<_> = plan
                    .columns
                    .iter()
                    .map(|column| (column.name.clone(), column.converter.ty))
                    .collect();
                let def =
                    columns.iter().fold(TableDef::new(self.name.clone()), |def, (name, ty)| {
                        def.column(name, *ty)
                    });
                notes.push(Note::Created { table: self.name.to_string(), columns });
                tx.create_table(if self.key.is_empty() { def } else { def.primary_key(&self.key) })?
            }
        };
        let Some(mut memory) = self.memory.clone() else { return Ok(table) };
        for Planned { name, converter: Converter { ty, origin, .. }, .. } in &plan.columns {
            let (column, ty) = (name.clone(), *ty);
            match table.column_position(name).map(|position| table.columns()[position].clone()) {
                None => {
                    table = tx.alter_table(
                        &table,
                        Alter::AddColumn { column: ColumnDef::new(name, ty), fill: Value::Null },
                    )?;
                    notes.push(Note::Added { column, ty });
                }
                Some(old) if old.ty != ty => {
                    let alter = Alter::AlterColumn {
                        name: name.clone(),
                        ty,
                        nullable: old.nullable,
                        collation: old.collation,
                    };
                    let refused = |source: rowtide::EngineError| ImportError::Retype {
                        column: name.clone(),
                        to: ty,
                        source: Box::new(source.into()),
                    };
                    table = tx.alter_table(&table, alter).map_err(refused)?;
                    notes.push(Note::Retyped { column, from: old.ty, to: ty });
                }
                Some(_) => {}
            }
            if let Some(id) =
                table.column_position(name).map(|position| table.columns()[position].id.get())
            {
                if let Origin::Declared(_) = origin {
                    memory.inferred.remove(&id)
                } else {
                    memory.inferred.insert(id, ty)
                };
            }
        }
        if self.table.is_none() || self.memory.as_ref() != Some(&memory) {
            memory.saw_decimal_comma |= plan.has_decimal_comma;
            memory.store(tx, &table);
        }
        Ok(table)
    }
}

/// The positions of the primary key's columns, in the key's order.
pub(super) fn key_positions(table: &Table) -> impl Iterator<Item = usize> {
    table
        .primary_key()
        .into_iter()
        .flat_map(|key| &key.columns)
        .filter_map(|&id| table.schema().position(id))
}

fn is_listed(names: &[String], name: &str) -> bool {
    names.iter().any(|listed| same_name(listed, name))
}

/// Whether the store works the column's values out by itself.
fn is_derived(column: &Column) -> bool {
    column.computed.is_some() || column.ty == Type::RowVersion
}
