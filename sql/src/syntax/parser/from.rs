//! `FROM` clauses: tables, derived tables and joins.

use super::Parser;
use crate::Result;
use crate::syntax::ast::{Alias, Expr, Join, JoinKind, TableName, TableRef, TableSource};

/// Joins run as operators stacked one on another, so their number is bounded like nesting.
const MAX_JOINS: usize = 256;

const JOIN_STARTS: [&str; 7] = ["JOIN", "INNER", "LEFT", "RIGHT", "FULL", "CROSS", "OUTER APPLY"];

impl Parser<'_> {
    pub(super) fn table_sources(&mut self) -> Result<TableSource> {
        let mut source = self.joined_source()?;
        while self.eat(",") {
            let join = Join { kind: JoinKind::Cross, source: self.joined_source()?, on: None };
            source = self.extend(source, join)?;
        }
        Ok(source)
    }

    pub(super) fn joined_source(&mut self) -> Result<TableSource> {
        let first = self.table_source()?;
        self.joins(first)
    }

    fn joins(&mut self, mut left: TableSource) -> Result<TableSource> {
        while let Some(kind) = self.join_kind()? {
            let mut join = Join { kind, source: self.table_source()?, on: None };
            if !matches!(kind, JoinKind::Cross | JoinKind::CrossApply | JoinKind::OuterApply) {
                // In `a JOIN b JOIN c ON x ON y`, b and c are joined first.
                if self.at_any(&JOIN_STARTS) {
                    join.source = self.nested(|parser| parser.joins(join.source))?;
                }
                self.expect("ON")?;
                join.on = Some(self.condition()?);
            }
            left = self.extend(left, join)?;
        }
        Ok(left)
    }

    fn extend(&self, left: TableSource, join: Join) -> Result<TableSource> {
        match left {
            TableSource::Joined(_, joins) if joins.len() == MAX_JOINS => {
                Err(self.error(106, format!("A FROM clause can have at most {MAX_JOINS} joins")))
            }
            TableSource::Joined(first, mut joins) => {
                joins.push(join);
                Ok(TableSource::Joined(first, joins))
            }
            single => Ok(TableSource::Joined(Box::new(single), vec![join])),
        }
    }

    fn join_kind(&mut self) -> Result<Option<JoinKind>> {
        let whole = self.choose(&[
            ("JOIN", JoinKind::Inner),
            ("CROSS JOIN", JoinKind::Cross),
            ("CROSS APPLY", JoinKind::CrossApply),
            ("OUTER APPLY", JoinKind::OuterApply),
        ]);
        if whole.is_some() {
            return Ok(whole);
        }
        let sides = [
            ("INNER", JoinKind::Inner),
            ("LEFT", JoinKind::Left),
            ("RIGHT", JoinKind::Right),
            ("FULL", JoinKind::Full),
        ];
        let Some(kind) = self.choose(&sides) else { return Ok(None) };
        if kind != JoinKind::Inner {
            self.eat("OUTER");
        }
        self.eat_any(&["LOOP", "HASH", "MERGE", "REMOTE"]);
        self.expect("JOIN")?;
        Ok(Some(kind))
    }

    fn table_source(&mut self) -> Result<TableSource> {
        self.refuse(&[
            "OPENROWSET",
            "OPENQUERY",
            "OPENDATASOURCE",
            "OPENXML",
            "CONTAINSTABLE",
            "FREETEXTTABLE",
        ])?;
        if self.at_any(&["OPENJSON (", "CHANGETABLE ("]) {
            return Err(self.unsupported(self.peek().upper()));
        }
        if self.at("(") && self.ahead(1).is_any(&["INSERT", "UPDATE", "DELETE", "MERGE"]) {
            let verb = self.ahead(1).upper();
            return Err(self
                .unsupported(format!("{verb} inside FROM; use OUTPUT .. INTO a table variable")));
        }
        let source = if self.at_parenthesised_query() {
            TableSource::Derived(Box::new(self.subquery()?), self.required_alias()?)
        } else if self.at("( VALUES") {
            TableSource::Values(
                self.parenthesised(|parser| parser.rows(Self::value))?,
                self.required_alias()?,
            )
        } else if self.at("(") {
            self.parenthesised(Self::joined_source)?
        } else {
            self.named_source()?
        };
        self.refuse(&["PIVOT", "UNPIVOT"])?;
        Ok(source)
    }

    fn named_source(&mut self) -> Result<TableSource> {
        let name = self.table_name()?;
        if let TableName::Object(function) = &name
            && self.at("(")
            && !self.at_bare_table_hints()
        {
            return Ok(TableSource::Function(
                function.clone(),
                self.parenthesised(Self::arguments)?,
                self.alias()?,
            ));
        }
        self.refuse(&["FOR SYSTEM_TIME"])?;
        let locked_before_alias = self.table_hints()?;
        let alias = self.alias_name()?.map(|name| Alias { name, columns: Vec::new() });
        self.refuse(&["TABLESAMPLE"])?;
        let locked = self.table_hints()? || locked_before_alias;
        Ok(TableSource::Table(TableRef { name, locked }, alias))
    }

    pub(super) fn table_name(&mut self) -> Result<TableName> {
        if self.at_variable() {
            self.table_variable().map(TableName::Variable)
        } else {
            self.object_name().map(TableName::Object)
        }
    }

    pub(super) fn alias_name(&mut self) -> Result<Option<String>> {
        if self.eat("AS") || self.at_trailing_name() { self.name().map(Some) } else { Ok(None) }
    }

    fn alias(&mut self) -> Result<Option<Alias>> {
        let Some(name) = self.alias_name()? else { return Ok(None) };
        Ok(Some(Alias { name, columns: self.column_list()? }))
    }

    fn required_alias(&mut self) -> Result<Alias> {
        self.alias()?.ok_or_else(|| self.expected("an alias for the derived table"))
    }

    /// `VALUES (item, ..), ..`
    pub(super) fn rows(&mut self, item: fn(&mut Self) -> Result<Expr>) -> Result<Vec<Vec<Expr>>> {
        self.expect("VALUES")?;
        let mut width = None;
        self.list(|parser| {
            let start = parser.peek();
            let row = parser.tuple(item)?;
            let expected = *width.get_or_insert(row.len());
            if row.len() != expected {
                let text = format!(
                    "This row of VALUES has {} values, but the first has {expected}",
                    row.len()
                );
                return Err(parser.error_at(start, 10709, text));
            }
            Ok(row)
        })
    }
}
