//! `SELECT`, `INSERT`, `UPDATE`, `DELETE` and `MERGE` as statements.

use super::Parser;
use super::expr::is_assignment;
use crate::Result;
use crate::syntax::ast::{
    Assignment, Delete, Dml, Expr, Insert, InsertSource, Merge, MergeAction, MergeClause,
    MergeMatch, Output, TableRef, Update, With,
};

impl Parser<'_> {
    pub(super) fn dml(&mut self) -> Result<Dml> {
        let with = self.ctes()?;
        let mut dml = if self.eat("INSERT") {
            Dml::Insert(self.insert(with)?)
        } else if self.eat("UPDATE") {
            Dml::Update(self.update(with)?)
        } else if self.eat("DELETE") {
            Dml::Delete(self.delete(with)?)
        } else if self.eat("MERGE") {
            Dml::Merge(self.merge(with)?)
        } else {
            self.select_statement(with)?
        };

        let with = match &mut dml {
            Dml::Select(query) | Dml::SelectInto(query, _) => &mut query.with,
            Dml::Insert(Insert { with, .. })
            | Dml::Update(Update { with, .. })
            | Dml::Delete(Delete { with, .. })
            | Dml::Merge(Merge { with, .. }) => with,
        };
        with.max_recursion = Some(self.query_hints()?);
        Ok(dml)
    }

    fn target(&mut self) -> Result<TableRef> {
        let name = self.table_name()?;
        Ok(TableRef { name, locked: self.at("WITH") && self.table_hints()? })
    }

    fn insert(&mut self, with: With) -> Result<Insert> {
        if self.at("BULK") {
            return Err(self.unsupported("INSERT BULK"));
        }
        let top = self.top()?;
        self.eat("INTO");
        let (target, columns, outputs) = (self.target()?, self.column_list()?, self.outputs()?);
        let source = if self.eat("DEFAULT VALUES") {
            InsertSource::DefaultValues
        } else if self.at("VALUES") {
            InsertSource::Values(self.rows(Self::value_or_default)?)
        } else if self.eat_any(&["EXEC", "EXECUTE"]) {
            InsertSource::Execute(Box::new(self.execute()?))
        } else if self.at_any(&["SELECT", "("]) {
            InsertSource::Query(Box::new(self.query()?))
        } else {
            return Err(self.expected("`VALUES`, `SELECT` or `EXEC`"));
        };
        Ok(Insert { with, top, target, columns, outputs, source })
    }

    fn update(&mut self, with: With) -> Result<Update> {
        Ok(Update {
            with,
            top: self.top()?,
            target: self.target()?,
            assignments: self.assignments()?,
            outputs: self.outputs()?,
            from: self.after("FROM", Self::table_sources)?,
            filter: self.filter()?,
        })
    }

    fn assignments(&mut self) -> Result<Vec<Assignment>> {
        self.expect("SET")?;
        self.list(Self::assignment)
    }

    fn assignment(&mut self) -> Result<Assignment> {
        let mut variable = None;
        if self.at_variable() {
            let target = self.scalar_variable()?;
            if !(self.at("=") && self.is_name(self.ahead(1)) && is_assignment(self.ahead(2))) {
                let value = self.assigned_value(Expr::Variable(target.clone()))?;
                return Ok(Assignment {
                    column: None,
                    variable: Some(target),
                    value,
                    compound: false,
                });
            }
            self.advance();
            variable = Some(target);
        }
        let start = self.peek();
        let parts = self.name_parts()?;
        let column = self.column_of(start, parts)?;
        if self.at("(") {
            return Err(self.unsupported(format!("the method .{}()", column.name)));
        }
        let compound = !self.at("=");
        let value = if self.eat("= DEFAULT") {
            Expr::Default
        } else {
            self.assigned_value(Expr::Column(Box::new(column.clone())))?
        };
        Ok(Assignment { column: Some(column), variable, value, compound })
    }

    fn delete(&mut self, with: With) -> Result<Delete> {
        let top = self.top()?;
        self.eat("FROM");
        Ok(Delete {
            with,
            top,
            target: self.target()?,
            outputs: self.outputs()?,
            from: self.after("FROM", Self::table_sources)?,
            filter: self.filter()?,
        })
    }

    fn merge(&mut self, with: With) -> Result<Merge> {
        let top = self.top()?;
        self.eat("INTO");
        let target = self.target()?;
        let alias = if self.at("USING") { None } else { self.alias_name()? };
        self.expect("USING")?;
        let source = self.joined_source()?;
        self.expect("ON")?;
        let on = self.condition()?;
        let mut clauses = Vec::new();
        while clauses.is_empty() || self.at("WHEN") {
            clauses.push(self.merge_clause()?);
        }
        Ok(Merge { with, top, target, alias, source, on, clauses, outputs: self.outputs()? })
    }

    fn merge_clause(&mut self) -> Result<MergeClause> {
        let when = self.expect_choice(&[
            ("WHEN MATCHED", MergeMatch::Matched),
            ("WHEN NOT MATCHED BY SOURCE", MergeMatch::NotMatchedBySource),
            ("WHEN NOT MATCHED BY TARGET", MergeMatch::NotMatchedByTarget),
            ("WHEN NOT MATCHED", MergeMatch::NotMatchedByTarget),
        ])?;
        let condition = self.after("AND", Self::condition)?;
        self.expect("THEN")?;
        let action = if when == MergeMatch::NotMatchedByTarget {
            self.expect("INSERT")?;
            let columns = self.column_list()?;
            if self.eat("DEFAULT VALUES") {
                MergeAction::Insert(columns, Vec::new())
            } else {
                self.expect("VALUES")?;
                MergeAction::Insert(columns, self.tuple(Self::value_or_default)?)
            }
        } else if self.expect_choice(&[("UPDATE", true), ("DELETE", false)])? {
            MergeAction::Update(self.assignments()?)
        } else {
            MergeAction::Delete
        };
        Ok(MergeClause { when, condition, action })
    }

    /// `[OUTPUT .. INTO ..] [OUTPUT ..]`
    fn outputs(&mut self) -> Result<Vec<Output>> {
        let mut outputs = Vec::new();
        if self.eat("OUTPUT") {
            let items = self.list(Self::select_item)?;
            let into =
                self.after("INTO", |parser| Ok((parser.table_name()?, parser.column_list()?)))?;
            let another = into.is_some() && self.eat("OUTPUT");
            outputs.push(Output { items, into });
            if another {
                outputs.push(Output { items: self.list(Self::select_item)?, into: None });
            }
        }
        Ok(outputs)
    }
}
