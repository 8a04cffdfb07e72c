//! Queries: set operations, select lists and their clauses.

use super::Parser;
use super::expr::is_assignment;
use crate::syntax::MAX_NESTING;
use crate::syntax::ast::{
    Cte, Dml, Expr, ForXml, ObjectName, OrderItem, Query, QueryBody, Select, SelectItem, SetOp,
    Top, With,
};
use crate::{Error, Result};

const UNIONS: [(&str, SetOp); 3] =
    [("UNION ALL", SetOp::UnionAll), ("UNION", SetOp::Union), ("EXCEPT", SetOp::Except)];

/// Where a `SELECT` stands. Only a statement's first may assign variables or have `INTO`.
enum Place<'a> {
    First { into: &'a mut Option<ObjectName> },
    Inner,
}

fn assigns(body: &QueryBody) -> bool {
    matches!(body, QueryBody::Select(select) if matches!(select.items.first(), Some(SelectItem::Assign(..))))
}

/// Whether a statement is `SELECT @variable = ..`.
pub(super) fn is_assigning_select(dml: &Dml) -> bool {
    matches!(dml, Dml::Select(query) if assigns(&query.body))
}

impl Parser<'_> {
    /// Whether the parenthesis that comes next holds a query and nothing else.
    pub(super) fn at_parenthesised_query(&self) -> bool {
        let opened = (0..=MAX_NESTING).take_while(|&distance| self.ahead(distance).is("(")).count();
        opened > 0
            && self.ahead(opened).is("SELECT")
            && (1..opened).all(|inner| {
                let follower = self.token_at(self.closer_of(self.position + inner) + 1);
                follower.is_any(&[")", "UNION", "EXCEPT", "INTERSECT", "ORDER"])
            })
    }

    pub(super) fn select_statement(&mut self, with: With) -> Result<Dml> {
        let mut into = None;
        let query = self.query_at(with, Place::First { into: &mut into })?;
        Ok(match into {
            Some(_) if matches!(query.body, QueryBody::Xml(..)) => return Err(self.misplaced_xml()),
            Some(table) => Dml::SelectInto(query, table),
            None => Dml::Select(query),
        })
    }

    /// A query that may begin with `WITH`.
    pub(super) fn query(&mut self) -> Result<Query> {
        let with = self.ctes()?;
        self.query_at(with, Place::Inner)
    }

    pub(super) fn subquery(&mut self) -> Result<Query> {
        self.parenthesised(|parser| parser.query_at(With::default(), Place::Inner))
    }

    pub(super) fn ctes(&mut self) -> Result<With> {
        self.refuse(&["WITH XMLNAMESPACES", "WITH CHANGE_TRACKING_CONTEXT"])?;
        let cte = |parser: &mut Self| {
            let (name, columns) = (parser.name()?, parser.column_list()?);
            parser.expect("AS")?;
            Ok(Cte { name, columns, query: parser.subquery()? })
        };
        let ctes = self.after("WITH", |parser| parser.list(cte))?.unwrap_or_default();
        Ok(With { ctes, max_recursion: None })
    }

    fn query_at(&mut self, with: With, place: Place<'_>) -> Result<Query> {
        let ends_statement = matches!(place, Place::First { .. });
        let first = self.intersection(place)?;
        let body =
            self.set_operations(first, &UNIONS, |parser| parser.intersection(Place::Inner))?;
        let mut query = Query { order_by: self.order_by()?, ..Query::of(body) };
        if !query.order_by.is_empty() && self.eat("OFFSET") {
            query.offset = Some(self.row_count()?);
            // `FETCH NEXT FROM` starts a statement on a cursor.
            if !self.at("FETCH NEXT FROM") && self.eat_any(&["FETCH NEXT", "FETCH FIRST"]) {
                query.fetch = Some(self.row_count()?);
                self.expect("ONLY")?;
            }
        }
        self.refuse(&["FOR JSON", "FOR BROWSE", "COMPUTE"])?;
        if self.at("FOR XML") && assigns(&query.body) {
            return Err(self.misplaced_xml());
        }
        if let Some(clause) = self.after("FOR XML", Self::for_xml)? {
            query = Query::of(QueryBody::Xml(Box::new(query), ForXml { ends_statement, ..clause }));
        }
        Ok(Query { with, ..query })
    }

    fn misplaced_xml(&self) -> Error {
        self.error(6819, "A SELECT with FOR XML cannot assign or have INTO; make it a subquery")
    }

    fn row_count(&mut self) -> Result<Expr> {
        let count = self.value()?;
        self.expect_choice(&[("ROWS", ()), ("ROW", ())])?;
        Ok(count)
    }

    fn intersection(&mut self, place: Place<'_>) -> Result<QueryBody> {
        let first = self.query_term(place)?;
        self.set_operations(first, &[("INTERSECT", SetOp::Intersect)], |parser| {
            parser.query_term(Place::Inner)
        })
    }

    fn set_operations(
        &mut self,
        first: QueryBody,
        operators: &[(&str, SetOp)],
        operand: fn(&mut Self) -> Result<QueryBody>,
    ) -> Result<QueryBody> {
        let mut rest = Vec::new();
        while let Some(operator) = self.choose(operators) {
            if assigns(&first) {
                return Err(self.error(
                    141,
                    "A SELECT that assigns variables cannot be part of a set operation",
                ));
            }
            rest.push((operator, operand(self)?));
        }
        Ok(if rest.is_empty() { first } else { QueryBody::Chain(Box::new(first), rest) })
    }

    fn query_term(&mut self, place: Place<'_>) -> Result<QueryBody> {
        if self.at("(") {
            let query = self.subquery()?;
            return Ok(if query.order_by.is_empty() {
                query.body
            } else {
                QueryBody::Nested(Box::new(query))
            });
        }
        self.expect("SELECT")?;
        let distinct = self.choose(&[("DISTINCT", true), ("ALL", false)]).unwrap_or(false);
        let top = self.top()?;
        let items = match place {
            Place::First { .. } if self.at_assignment() => self.list(Self::select_assignment)?,
            Place::First { into } => {
                let items = self.list(Self::select_item)?;
                *into = self.after("INTO", Self::object_name)?;
                items
            }
            Place::Inner => self.list(Self::select_item)?,
        };
        Ok(QueryBody::Select(Box::new(Select {
            distinct,
            top,
            items,
            from: self.after("FROM", Self::table_sources)?,
            filter: self.filter()?,
            group_by: self.group_by()?,
            having: self.after("HAVING", Self::condition)?,
        })))
    }

    pub(super) fn filter(&mut self) -> Result<Option<Expr>> {
        self.refuse(&["WHERE CURRENT OF"])?;
        self.after("WHERE", Self::condition)
    }

    fn group_by(&mut self) -> Result<Vec<Expr>> {
        self.refuse(&["GROUP BY ALL", "GROUP BY ( )"])?;
        if !self.eat("GROUP BY") {
            return Ok(Vec::new());
        }
        let keys = self.list(|parser| {
            if parser.at_any(&["ROLLUP (", "CUBE ("]) {
                parser.refuse(&["ROLLUP", "CUBE"])?;
            }
            parser.refuse(&["GROUPING SETS"])?;
            parser.value()
        })?;
        self.refuse(&["WITH ROLLUP", "WITH CUBE"])?;
        Ok(keys)
    }

    pub(super) fn order_by(&mut self) -> Result<Vec<OrderItem>> {
        let item = |parser: &mut Self| {
            let value = parser.value()?;
            Ok(OrderItem {
                value,
                descending: parser.choose(&[("DESC", true), ("ASC", false)]).unwrap_or(false),
            })
        };
        Ok(self.after("ORDER BY", |parser| parser.list(item))?.unwrap_or_default())
    }

    pub(super) fn top(&mut self) -> Result<Option<Top>> {
        if !self.eat("TOP") {
            return Ok(None);
        }
        let count = if self.at_parenthesised_query() {
            Expr::Subquery(Box::new(self.subquery()?))
        } else if self.at("(") {
            self.parenthesised(Self::value)?
        } else {
            Expr::Literal(
                self.literal()
                    .ok_or_else(|| self.expected("a number, or a value in parentheses"))?,
            )
        };
        Ok(Some(Top { count, percent: self.eat("PERCENT"), with_ties: self.eat("WITH TIES") }))
    }

    fn at_assignment(&self) -> bool {
        self.at_variable() && is_assignment(self.ahead(1))
    }

    fn mixed_assignment<T>(&self) -> Result<T> {
        Err(self.error(
            141,
            "A SELECT either assigns variables, as a statement of its own, or returns values",
        ))
    }

    fn select_assignment(&mut self) -> Result<SelectItem> {
        if !self.at_assignment() {
            return self.mixed_assignment();
        }
        let variable = self.scalar_variable()?;
        let value = self.assigned_value(Expr::Variable(variable.clone()))?;
        Ok(SelectItem::Assign(variable, value))
    }

    pub(super) fn select_item(&mut self) -> Result<SelectItem> {
        if self.eat("*") {
            return Ok(SelectItem::Wildcard(None));
        }
        if self.at_assignment() {
            return self.mixed_assignment();
        }
        if self.at_qualified_wildcard() {
            let table = self.object_name()?;
            self.expect(". *")?;
            return Ok(SelectItem::Wildcard(Some(table)));
        }
        if self.ahead(1).is("=") && (self.is_name(self.peek()) || self.is_string(self.peek())) {
            let alias = self.name_or_string()?;
            self.advance();
            return Ok(SelectItem::Value(self.value()?, Some(alias)));
        }
        let value = self.value()?;
        let has_alias = self.eat("AS") || self.at_trailing_name() || self.is_string(self.peek());
        // An empty string is how scripts ask for a column without a heading.
        let is_named = has_alias && !self.eat_any(&["''", "N''"]);
        Ok(SelectItem::Value(value, if is_named { Some(self.name_or_string()?) } else { None }))
    }

    fn at_qualified_wildcard(&self) -> bool {
        let mut distance = 0;
        while self.is_name(self.ahead(distance)) && self.ahead(distance + 1).is(".") {
            distance += if self.ahead(distance + 2).is(".") { 3 } else { 2 };
        }
        distance > 0 && self.ahead(distance).is("*")
    }
}
