//! Columns, constraints and indexes, in `CREATE TABLE`, `ALTER TABLE` and `CREATE INDEX`.

use super::Parser;
use crate::Result;
use crate::syntax::ast::{
    AlterTable, Checking, ColumnKind, ColumnSpec, Constraint, ConstraintKind, DataType, Ddl,
    DefaultSpec, ForeignKeySpec, IndexSpec, KeySpec, Nullability, ReferentialAction, TableElements,
    TablePart, TypeSize,
};

const CONSTRAINT_STARTS: [&str; 7] =
    ["CONSTRAINT", "PRIMARY", "UNIQUE", "FOREIGN", "REFERENCES", "CHECK", "DEFAULT"];

const ACTIONS: [(&str, ReferentialAction); 4] = [
    ("NO ACTION", ReferentialAction::NoAction),
    ("CASCADE", ReferentialAction::Cascade),
    ("SET NULL", ReferentialAction::SetNull),
    ("SET DEFAULT", ReferentialAction::SetDefault),
];

impl Parser<'_> {
    pub(super) fn table_elements(&mut self) -> Result<TableElements> {
        let mut elements = TableElements::default();
        loop {
            self.refuse(&["PERIOD FOR SYSTEM_TIME"])?;
            if self.at_any(&CONSTRAINT_STARTS) {
                let name = self.after("CONSTRAINT", Self::name)?;
                elements.constraints.push(Constraint { name, kind: self.constraint(None)? });
            } else if self.eat("INDEX") {
                elements.indexes.push(self.inline_index(None)?);
            } else {
                self.column(&mut elements)?;
            }
            // SQL Server forgives a comma after the last element, and a missing one before a constraint.
            let continues = if self.eat(",") { !self.at(")") } else { self.at("CONSTRAINT") };
            if !continues {
                return Ok(elements);
            }
        }
    }

    /// A column's name, and its type and collation or its formula.
    fn column_head(&mut self) -> Result<ColumnSpec> {
        let name = self.name()?;
        let kind = if self.eat("AS") {
            ColumnKind::Computed(self.sourced(Self::value)?)
        } else if name.eq_ignore_ascii_case("timestamp") && self.at_any(&[",", ")", "NOT", "NULL"])
        {
            // A row version needs no name of its own.
            ColumnKind::Typed(DataType {
                schema: None,
                name: name.clone(),
                size: TypeSize::Default,
            })
        } else {
            ColumnKind::Typed(self.data_type()?)
        };
        let collation = self.after("COLLATE", Self::name)?;
        Ok(ColumnSpec { name, kind, collation, nullability: None, identity: None, default: None })
    }

    fn column(&mut self, elements: &mut TableElements) -> Result<()> {
        let mut column = self.column_head()?;
        loop {
            self.refuse(&[
                "FILESTREAM",
                "GENERATED ALWAYS",
                "MASKED WITH",
                "ENCRYPTED WITH",
                "COLUMN_SET",
                "HIDDEN",
            ])?;
            let start = self.peek();
            let repeated = if let Some(nullability) = self.nullability() {
                column.nullability.replace(nullability).is_some()
            } else if self.eat("COLLATE") {
                column.collation.replace(self.name()?).is_some()
            } else if self.eat("IDENTITY") {
                column.identity.replace(self.identity()?).is_some()
            } else if let Some(default) =
                column.default.as_mut().filter(|_| self.eat("WITH VALUES"))
            {
                std::mem::replace(&mut default.with_values, true)
            } else if self.eat("INDEX") {
                elements.indexes.push(self.inline_index(Some(&column.name))?);
                false
            } else if self.at_any(&CONSTRAINT_STARTS) {
                let name = self.after("CONSTRAINT", Self::name)?;
                if self.eat("DEFAULT") {
                    let value = self.sourced(Self::value)?;
                    column
                        .default
                        .replace(DefaultSpec { name, value, with_values: false })
                        .is_some()
                } else {
                    if !self.at_any(&["NULL", "NOT NULL"]) {
                        elements
                            .constraints
                            .push(Constraint { name, kind: self.constraint(Some(&column.name))? });
                    }
                    false
                }
            } else if self.eat_any(&["PERSISTED", "ROWGUIDCOL", "SPARSE", "NOT FOR REPLICATION"]) {
                false
            } else {
                elements.columns.push(column);
                return Ok(());
            };
            if repeated {
                let text =
                    format!("The column {} is given this property more than once", column.name);
                return Err(self.error_at(start, 8148, text));
            }
        }
    }

    pub(super) fn nullability(&mut self) -> Option<Nullability> {
        self.choose(&[("NULL", Nullability::Null), ("NOT NULL", Nullability::NotNull)])
    }

    fn identity(&mut self) -> Result<(i64, i64)> {
        if !self.at("(") {
            return Ok((1, 1));
        }
        self.parenthesised(|parser| {
            let seed = parser.integer()?;
            parser.expect(",")?;
            Ok((seed, parser.integer()?))
        })
    }

    /// A constraint after its name; `column` is the one on which it is written.
    fn constraint(&mut self, column: Option<&str>) -> Result<ConstraintKind> {
        if let Some(is_primary) = self.choose(&[("PRIMARY KEY", true), ("UNIQUE", false)]) {
            let key = KeySpec { clustered: self.clustering()?, columns: self.key_columns(column)? };
            self.storage_hints()?;
            Ok(if is_primary {
                ConstraintKind::PrimaryKey(key)
            } else {
                ConstraintKind::Unique(key)
            })
        } else if self.eat("CHECK") {
            self.eat("NOT FOR REPLICATION");
            Ok(ConstraintKind::Check(self.sourced(|parser| parser.parenthesised(Self::condition))?))
        } else if self.eat("DEFAULT") {
            let value = self.sourced(Self::value)?;
            self.expect("FOR")?;
            let (column, with_values) = (self.name()?, self.eat("WITH VALUES"));
            Ok(ConstraintKind::Default { value, column, with_values })
        } else if self.eat("FOREIGN KEY") || self.at("REFERENCES") {
            self.foreign_key(column).map(ConstraintKind::ForeignKey)
        } else {
            Err(self.expected("`PRIMARY KEY`, `UNIQUE`, `FOREIGN KEY`, `CHECK` or `DEFAULT`"))
        }
    }

    fn foreign_key(&mut self, column: Option<&str>) -> Result<ForeignKeySpec> {
        let columns = self.key_columns(column)?;
        self.expect("REFERENCES")?;
        let mut key = ForeignKeySpec {
            columns,
            parent: self.object_name()?,
            parent_columns: self.column_list()?,
            on_delete: ReferentialAction::NoAction,
            on_update: ReferentialAction::NoAction,
        };
        loop {
            if self.eat("ON DELETE") {
                key.on_delete = self.expect_choice(&ACTIONS)?;
            } else if self.eat("ON UPDATE") {
                key.on_update = self.expect_choice(&ACTIONS)?;
            } else if !self.eat("NOT FOR REPLICATION") {
                return Ok(key);
            }
        }
    }

    fn clustering(&mut self) -> Result<Option<bool>> {
        let clustered = self.choose(&[("CLUSTERED", true), ("NONCLUSTERED", false)]);
        self.refuse(&["COLUMNSTORE", "HASH"])?;
        Ok(clustered)
    }

    fn key_columns(&mut self, column: Option<&str>) -> Result<Vec<String>> {
        match column {
            Some(column) if !self.at("(") => Ok(vec![column.to_owned()]),
            _ => self.tuple(|parser| {
                let name = parser.name()?;
                parser.eat_any(&["ASC", "DESC"]);
                Ok(name)
            }),
        }
    }

    fn inline_index(&mut self, column: Option<&str>) -> Result<IndexSpec> {
        let (name, unique, clustered) = (self.name()?, self.eat("UNIQUE"), self.clustering()?);
        let key = KeySpec { clustered, columns: self.key_columns(column)? };
        self.index_tail(name, unique, key)
    }

    /// What follows `CREATE` in `CREATE INDEX`.
    pub(super) fn create_index(&mut self) -> Result<Ddl> {
        let (unique, clustered) = (self.eat("UNIQUE"), self.clustering()?);
        self.expect("INDEX")?;
        let name = self.name()?;
        self.expect("ON")?;
        let table = self.object_name()?;
        let key = KeySpec { clustered, columns: self.key_columns(None)? };
        Ok(Ddl::CreateIndex(table, self.index_tail(name, unique, key)?))
    }

    fn index_tail(&mut self, name: String, unique: bool, key: KeySpec) -> Result<IndexSpec> {
        Ok(IndexSpec {
            name,
            unique,
            key,
            include: self.after("INCLUDE", |parser| parser.tuple(Self::name))?.unwrap_or_default(),
            filter: self.after("WHERE", |parser| parser.sourced(Self::condition))?,
            drop_existing: self.index_options()?,
        })
    }

    /// What follows `ALTER TABLE`.
    pub(super) fn alter_table(&mut self) -> Result<Ddl> {
        let table = self.object_name()?;
        let existing =
            self.choose(&[("WITH CHECK", Checking::Check), ("WITH NOCHECK", Checking::NoCheck)]);
        let enforcement =
            [("CHECK CONSTRAINT", Checking::Check), ("NOCHECK CONSTRAINT", Checking::NoCheck)];
        let action = if self.eat("ADD") {
            AlterTable::Add(self.table_elements()?, existing)
        } else if self.eat("ALTER COLUMN") {
            AlterTable::AlterColumn(Box::new(self.altered_column()?))
        } else if self.eat("DROP") {
            let mut part = TablePart::Constraint;
            let parts = [("COLUMN", TablePart::Column), ("CONSTRAINT", TablePart::Constraint)];
            AlterTable::Drop(self.list(|parser| {
                part = parser.choose(&parts).unwrap_or(part);
                let (if_missing, name) = (parser.if_exists(), parser.name()?);
                parser.storage_hints()?;
                Ok((part, name, if_missing))
            })?)
        } else if let Some(enforce) = self.choose(&enforcement) {
            let names = if self.eat("ALL") { Vec::new() } else { self.list(Self::name)? };
            AlterTable::Enforce { names, enforce, existing }
        } else if self.eat("SET") {
            self.tuple(Self::storage_option)?;
            return Ok(Ddl::Maintain(table));
        } else if self.eat_any(&["REBUILD PARTITION = ALL", "REBUILD"]) {
            self.storage_hints()?;
            return Ok(Ddl::Maintain(table));
        } else if self.at_any(&["ENABLE", "DISABLE"]) {
            return Err(self.unsupported(format!(
                "ALTER TABLE .. {} {}",
                self.peek().upper(),
                self.ahead(1).upper()
            )));
        } else {
            return self.unknown_option("ALTER TABLE ..");
        };
        Ok(Ddl::AlterTable(table, action))
    }

    fn altered_column(&mut self) -> Result<ColumnSpec> {
        if self.ahead(1).is_any(&["ADD", "DROP", "AS"]) {
            return Err(self.unsupported(format!("ALTER COLUMN .. {}", self.ahead(1).upper())));
        }
        let mut column = self.column_head()?;
        self.eat("SPARSE");
        column.nullability = self.nullability();
        self.storage_hints()?;
        Ok(column)
    }
}
