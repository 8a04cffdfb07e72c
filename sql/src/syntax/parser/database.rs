//! `CREATE DATABASE` and `ALTER DATABASE`.

use super::Parser;
use crate::Result;
use crate::syntax::ast::{AlterDatabase, Ddl, FileSpec, OpenTransactions, StatementKind};
use crate::syntax::lexer::Kind;

/// The options of `ALTER DATABASE .. SET` that take no value.
#[rustfmt::skip]
const STATES: [&str; 12] = [
    "DISABLE_BROKER", "EMERGENCY", "ENABLE_BROKER", "ERROR_BROKER_CONVERSATIONS", "MULTI_USER", "NEW_BROKER",
    "OFFLINE", "ONLINE", "READ_ONLY", "READ_WRITE", "RESTRICTED_USER", "SINGLE_USER",
];

impl Parser<'_> {
    /// Filegroups that are declared with the database become `ALTER DATABASE` statements after it.
    /// Its own data and log files are storage hints: every database lives in the store.
    pub(super) fn create_database(&mut self) -> Result<StatementKind> {
        let (start, first) = (self.position, self.peek());
        self.expect("CREATE DATABASE")?;
        let name = self.name()?;
        self.eat("CONTAINMENT = NONE");
        let mut additions = Vec::new();
        if self.eat("ON") {
            self.eat("PRIMARY");
            let mut group = None;
            self.list(|parser| {
                if parser.eat("FILEGROUP") {
                    let name = parser.name()?;
                    parser.refuse(&["CONTAINS FILESTREAM", "CONTAINS MEMORY_OPTIMIZED_DATA"])?;
                    parser.eat("DEFAULT");
                    additions.push(AlterDatabase::AddFilegroup(name.clone()));
                    group = Some(name);
                }
                let file = parser.file()?;
                if group.is_some() {
                    additions.push(AlterDatabase::AddFiles(vec![file], group.clone()));
                }
                Ok(())
            })?;
        }
        self.after("LOG ON", |parser| parser.list(Self::file))?;
        self.refuse(&["FOR ATTACH", "AS SNAPSHOT", "AS COPY", "CONTAINMENT"])?;
        let collation = self.after("COLLATE", Self::name)?;
        let idle = [
            "CATALOG_COLLATION = DATABASE_DEFAULT",
            "LEDGER = OFF",
            "TRUSTWORTHY OFF",
            "DB_CHAINING OFF",
        ];
        self.after("WITH", |parser| {
            parser.list(|parser| {
                if parser.eat_any(&idle) {
                    Ok(())
                } else {
                    parser.unknown_option("the database option")
                }
            })
        })?;

        let alterations =
            additions.into_iter().map(|addition| Ddl::AlterDatabase(Some(name.clone()), addition));
        let steps =
            std::iter::once(Ddl::CreateDatabase(name.clone(), collation)).chain(alterations);
        let statements = steps.map(|step| {
            let kind = self.ddl_from(start, step);
            self.numbered(first, kind)
        });
        Ok(StatementKind::Block(statements.collect()))
    }

    fn file(&mut self) -> Result<FileSpec> {
        let (mut name, mut path) = (None, None);
        self.tuple(|parser| {
            if parser.eat("NAME =") {
                name = Some(parser.name_or_string()?);
            } else if parser.eat("FILENAME =") {
                path = Some(parser.string()?);
            } else if parser.eat_any(&["SIZE", "MAXSIZE", "FILEGROWTH"]) {
                parser.skip_option_value()?;
            } else {
                return parser.unknown_option("the file option");
            }
            Ok(())
        })?;
        Ok(FileSpec { name: name.ok_or_else(|| self.error(1036, "A file needs a NAME"))?, path })
    }

    /// What follows `ALTER DATABASE`.
    pub(super) fn alter_database(&mut self) -> Result<Ddl> {
        if self.at("SCOPED CONFIGURATION") {
            return Err(self.unsupported("ALTER DATABASE SCOPED CONFIGURATION"));
        }
        let name = if self.eat("CURRENT") { None } else { Some(self.name()?) };
        let action = if self.eat("SET") {
            let options = self.list(Self::database_option)?;
            AlterDatabase::Set(options, self.termination()?)
        } else if self.eat("ADD FILEGROUP") {
            let group = self.name()?;
            self.refuse(&["CONTAINS FILESTREAM", "CONTAINS MEMORY_OPTIMIZED_DATA"])?;
            AlterDatabase::AddFilegroup(group)
        } else if self.eat("ADD FILE") {
            AlterDatabase::AddFiles(self.list(Self::file)?, self.after("TO FILEGROUP", Self::name)?)
        } else if self.eat_any(&["ADD LOG FILE", "MODIFY FILE"]) {
            self.list(Self::file)?;
            AlterDatabase::Set(Vec::new(), OpenTransactions::Leave)
        } else if self.eat("REMOVE FILEGROUP") {
            AlterDatabase::RemoveFilegroup(self.name()?)
        } else if self.eat("REMOVE FILE") {
            AlterDatabase::RemoveFile(self.name()?)
        } else if self.eat("MODIFY NAME =") {
            AlterDatabase::Rename(self.name()?)
        } else if self.eat("COLLATE") {
            AlterDatabase::Collate(self.name()?)
        } else if self.at("MODIFY FILEGROUP") {
            return Err(self.unsupported("ALTER DATABASE .. MODIFY FILEGROUP"));
        } else {
            return Err(self.expected("`SET`, `ADD`, `REMOVE`, `MODIFY` or `COLLATE`"));
        };
        Ok(Ddl::AlterDatabase(name, action))
    }

    /// `[WITH ROLLBACK .. | WITH NO_WAIT]`. Nothing waits, so no delay is kept.
    fn termination(&mut self) -> Result<OpenTransactions> {
        if self.eat("WITH ROLLBACK AFTER") {
            self.integer::<u32>()?;
            self.eat("SECONDS");
        } else if !self.eat("WITH ROLLBACK IMMEDIATE") {
            self.eat("WITH NO_WAIT");
            return Ok(OpenTransactions::Leave);
        }
        Ok(OpenTransactions::RollBack)
    }

    fn database_option(&mut self) -> Result<(String, String)> {
        let option = self.word("a database option")?;
        let mut value = String::new();
        if !STATES.contains(&option.as_str()) {
            self.eat("=");
            if self.peek().kind == Kind::Integer {
                value = self.advance().upper();
                self.eat_any(&["SECONDS", "MINUTES"]);
            } else if !self.at("(") {
                value = self.word("the option's value")?;
            }
            self.skip_group()?;
        }
        Ok((option, value))
    }
}
