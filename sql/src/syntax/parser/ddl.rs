//! Which definition a `CREATE`, `ALTER` or `DROP` starts, and the short ones in full.

use super::Parser;
use crate::syntax::ast::{
    Ddl, DefineMode, IfMissing, ObjectKind, ObjectName, Sourced, StatementKind,
};
use crate::{Error, Result};

const DROPPED_KINDS: [(&str, ObjectKind); 11] = [
    ("DATABASE", ObjectKind::Database),
    ("SCHEMA", ObjectKind::Schema),
    ("TYPE", ObjectKind::Type),
    ("TABLE", ObjectKind::Table),
    ("VIEW", ObjectKind::View),
    ("PROCEDURE", ObjectKind::Procedure),
    ("PROC", ObjectKind::Procedure),
    ("FUNCTION", ObjectKind::Function),
    ("USER", ObjectKind::User),
    ("ROLE", ObjectKind::Role),
    ("LOGIN", ObjectKind::Login),
];

/// First words of the kinds of object whose names have two.
#[rustfmt::skip]
const COMPOUND_KINDS: [&str; 15] = [
    "APPLICATION", "ASYMMETRIC", "AVAILABILITY", "COLUMN", "EVENT", "EXTERNAL", "FULLTEXT", "MASTER",
    "PARTITION", "PRIMARY", "SECURITY", "SERVER", "SPATIAL", "SYMMETRIC", "XML",
];

impl Parser<'_> {
    pub(super) fn ddl_statement(&mut self) -> Result<StatementKind> {
        if self.at("CREATE DATABASE") {
            return self.create_database();
        }
        let modes = [
            ("CREATE OR ALTER", DefineMode::CreateOrAlter),
            ("CREATE", DefineMode::Create),
            ("ALTER", DefineMode::Alter),
        ];
        let start = self.position;
        let mode = self.choose(&modes);
        if let Some(mode) = mode.filter(|_| self.at_any(&["VIEW", "PROC", "PROCEDURE", "FUNCTION"]))
        {
            return self.module_statement(start, mode);
        }
        let node = match mode {
            Some(DefineMode::Create) => self.create()?,
            Some(DefineMode::Alter) => self.alter()?,
            Some(DefineMode::CreateOrAlter) => return Err(self.unknown_kind("CREATE OR ALTER")),
            None if self.eat("DROP") => self.drop()?,
            None if self.eat("UPDATE STATISTICS") => self.update_statistics()?,
            None if self.at("TRUNCATE") => self.truncate()?,
            None => Ddl::Security(self.permit()?),
        };
        Ok(self.ddl_from(start, node))
    }

    /// The statement that `node` is, whose first token is at `start`.
    pub(super) fn ddl_from(&self, start: usize, node: Ddl) -> StatementKind {
        StatementKind::Ddl(Box::new(Sourced { node, text: self.text_from(start) }))
    }

    fn unknown_kind(&self, verb: &str) -> Error {
        let kind = self.peek();
        if kind.is_any(&COMPOUND_KINDS) {
            self.unsupported(format!("{verb} {} {}", kind.upper(), self.ahead(1).upper()))
        } else if kind.is_word() {
            self.unsupported(format!("{verb} {}", kind.upper()))
        } else {
            self.expected("a kind of object, such as `TABLE`")
        }
    }

    fn create(&mut self) -> Result<Ddl> {
        if self.eat("TABLE") {
            let (name, elements) = (self.object_name()?, self.parenthesised(Self::table_elements)?);
            self.refuse(&["AS NODE", "AS EDGE", "FILESTREAM_ON"])?;
            self.storage_hints()?;
            Ok(Ddl::CreateTable(name, elements))
        } else if self.at_any(&["INDEX", "UNIQUE", "CLUSTERED", "NONCLUSTERED", "COLUMNSTORE"]) {
            self.create_index()
        } else if self.eat("SCHEMA") {
            let (name, owner) = (self.name()?, self.after("AUTHORIZATION", Self::principal)?);
            // SQL Server would create these inside the new schema, not in the default one.
            if self.at_any(&["CREATE TABLE", "CREATE VIEW"]) {
                return Err(self.unsupported("objects inside CREATE SCHEMA; end it with GO"));
            }
            Ok(Ddl::CreateSchema(name, owner))
        } else if self.eat("TYPE") {
            let name = self.object_name()?;
            if self.at("AS TABLE") {
                return Err(self.unsupported("table types"));
            }
            self.expect("FROM")?;
            Ok(Ddl::CreateType(name, self.data_type()?, self.nullability()))
        } else if self.eat("STATISTICS") {
            self.name()?;
            self.expect("ON")?;
            self.update_statistics()
        } else {
            self.create_principal()?.map(Ddl::Security).ok_or_else(|| self.unknown_kind("CREATE"))
        }
    }

    fn alter(&mut self) -> Result<Ddl> {
        if self.eat("TABLE") {
            self.alter_table()
        } else if self.eat("DATABASE") {
            self.alter_database()
        } else if self.eat("INDEX") {
            self.alter_index()
        } else if self.eat("SCHEMA") {
            let schema = self.name()?;
            self.expect("TRANSFER")?;
            self.eat("OBJECT ::");
            Ok(Ddl::TransferObject(schema, self.object_name()?))
        } else {
            self.alter_principal()?.map(Ddl::Security).ok_or_else(|| self.unknown_kind("ALTER"))
        }
    }

    fn alter_index(&mut self) -> Result<Ddl> {
        if !self.eat("ALL") {
            self.name()?;
        }
        self.expect("ON")?;
        let table = self.object_name()?;
        if !self.eat_any(&["REBUILD", "REORGANIZE"]) {
            return self.unknown_option("ALTER INDEX ..");
        }
        self.eat("PARTITION = ALL");
        self.storage_hints()?;
        Ok(Ddl::Maintain(table))
    }

    fn update_statistics(&mut self) -> Result<Ddl> {
        let table = self.object_name()?;
        if self.at_trailing_name() {
            self.name()?;
        }
        self.column_list()?;
        self.after("WITH", |parser| {
            parser.list(|parser| {
                if parser.eat("SAMPLE") {
                    parser.integer::<u64>()?;
                }
                parser.word("an option")?;
                parser.skip_option_value()
            })
        })?;
        Ok(Ddl::Maintain(table))
    }

    fn truncate(&mut self) -> Result<Ddl> {
        self.advance();
        self.expect("TABLE")?;
        let table = self.object_name()?;
        if self.at("WITH (") {
            return Err(self.unsupported("TRUNCATE TABLE of partitions"));
        }
        Ok(Ddl::TruncateTable(table))
    }

    pub(super) fn if_exists(&mut self) -> IfMissing {
        if self.eat("IF EXISTS") { IfMissing::Skip } else { IfMissing::Fail }
    }

    fn drop(&mut self) -> Result<Ddl> {
        if self.eat("INDEX") {
            let if_missing = self.if_exists();
            return Ok(Ddl::DropIndex(self.list(Self::dropped_index)?, if_missing));
        }
        let kind = self.choose(&DROPPED_KINDS).ok_or_else(|| self.unknown_kind("DROP"))?;
        let if_missing = self.if_exists();
        let names = match kind {
            ObjectKind::Database
            | ObjectKind::Schema
            | ObjectKind::User
            | ObjectKind::Role
            | ObjectKind::Login => self.list(|parser| parser.name().map(ObjectName::bare))?,
            _ => self.list(Self::object_name)?,
        };
        Ok(Ddl::Drop(kind, names, if_missing))
    }

    /// `index ON table`, or the older `table.index`.
    fn dropped_index(&mut self) -> Result<(ObjectName, String)> {
        let start = self.peek();
        let mut parts = self.name_parts()?;
        let index = parts.pop().unwrap_or_default();
        if !parts.is_empty() {
            return Ok((self.object_name_of(start, parts)?, index));
        }
        self.expect("ON")?;
        let table = self.object_name()?;
        self.storage_hints()?;
        Ok((table, index))
    }
}
