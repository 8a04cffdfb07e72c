//! Queries and their sources of rows.

use super::{Expr, ObjectName, Variable};

/// A whole query.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    /// `WITH`.
    pub with: With,
    /// What gives the rows.
    pub body: QueryBody,
    /// `ORDER BY`.
    pub order_by: Vec<OrderItem>,
    /// `OFFSET n ROWS`.
    pub offset: Option<Expr>,
    /// `FETCH NEXT n ROWS ONLY`.
    pub fetch: Option<Expr>,
}

impl Query {
    /// A query that is only a body.
    pub fn of(body: QueryBody) -> Self {
        Self { with: With::default(), body, order_by: Vec::new(), offset: None, fetch: None }
    }
}

/// `WITH`, and how deep common table expressions may recurse.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct With {
    /// The definitions, in order.
    pub ctes: Vec<Cte>,
    /// A statement's `MAXRECURSION`, which also holds inside the views that it reads; 0 means no limit.
    pub max_recursion: Option<u16>,
}

impl With {
    /// The limit of a statement that names none.
    pub const DEFAULT_MAX_RECURSION: u16 = 100;
}

/// A common table expression.
#[derive(Clone, Debug, PartialEq)]
pub struct Cte {
    /// Its name.
    pub name: String,
    /// Names for its columns, if given.
    pub columns: Vec<String>,
    /// Its definition, which may use its own name.
    pub query: Query,
}

/// A query without its `WITH` and `ORDER BY`.
#[derive(Clone, Debug, PartialEq)]
pub enum QueryBody {
    /// One `SELECT`.
    Select(Box<Select>),
    /// Set operations of one precedence, applied from left to right.
    Chain(Box<QueryBody>, Vec<(SetOp, QueryBody)>),
    /// A parenthesised query with an `ORDER BY` of its own.
    Nested(Box<Query>),
    /// A query's rows as one value.
    Xml(Box<Query>, ForXml),
}

/// `FOR XML PATH [(element)] [, ROOT [(name)]] [, TYPE]`.
#[derive(Clone, Debug, PartialEq)]
pub struct ForXml {
    /// The element around each row; empty for none.
    pub element: String,
    /// The element around all of them.
    pub root: Option<String>,
    /// Whether the value is of the type `xml`, and not text.
    pub typed: bool,
    /// Whether it is the clause of a `SELECT` statement, and not of a query inside one.
    pub ends_statement: bool,
}

/// A set operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOp {
    /// `UNION`.
    Union,
    /// `UNION ALL`.
    UnionAll,
    /// `EXCEPT`.
    Except,
    /// `INTERSECT`.
    Intersect,
}

/// `SELECT .. FROM .. WHERE .. GROUP BY .. HAVING ..`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Select {
    /// Whether `DISTINCT` was written.
    pub distinct: bool,
    /// `TOP`.
    pub top: Option<Top>,
    /// The select list.
    pub items: Vec<SelectItem>,
    /// `FROM`; a comma is a [`JoinKind::Cross`].
    pub from: Option<TableSource>,
    /// `WHERE`.
    pub filter: Option<Expr>,
    /// `GROUP BY`.
    pub group_by: Vec<Expr>,
    /// `HAVING`.
    pub having: Option<Expr>,
}

/// `TOP (count) [PERCENT] [WITH TIES]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Top {
    /// How many.
    pub count: Expr,
    /// Whether `PERCENT` was written.
    pub percent: bool,
    /// Whether `WITH TIES` was written.
    pub with_ties: bool,
}

/// An item of a select list or an `OUTPUT` clause.
#[derive(Clone, Debug, PartialEq)]
pub enum SelectItem {
    /// `*` or `table.*`.
    Wildcard(Option<ObjectName>),
    /// A value and its alias, however that was written.
    Value(Expr, Option<String>),
    /// `@v = value`; `@v += x` arrives as `@v = @v + x`. Only in the outermost
    /// `SELECT` of a statement, and then all its items are assignments.
    Assign(Variable, Expr),
}

/// One key of an `ORDER BY`.
#[derive(Clone, Debug, PartialEq)]
pub struct OrderItem {
    /// The key; an integer literal is a position in the select list.
    pub value: Expr,
    /// Whether `DESC` was written.
    pub descending: bool,
}

/// Something in a `FROM` clause.
#[derive(Clone, Debug, PartialEq)]
pub enum TableSource {
    /// A table, view, common table expression or table variable.
    Table(TableRef, Option<Alias>),
    /// A table-valued function and its arguments.
    Function(ObjectName, Vec<Expr>, Option<Alias>),
    /// `(query) alias`.
    Derived(Box<Query>, Alias),
    /// `(VALUES ..) alias (columns)`; the rows are equally long.
    Values(Vec<Vec<Expr>>, Alias),
    /// Joins, applied from left to right.
    Joined(Box<TableSource>, Vec<Join>),
}

/// A table by name, with what its hints ask for.
#[derive(Clone, Debug, PartialEq)]
pub struct TableRef {
    /// Which table.
    pub name: TableName,
    /// Whether a hint (`UPDLOCK`, `HOLDLOCK`, `TABLOCKX`, ..) asks that what is read
    /// stay unchanged until the transaction ends.
    pub locked: bool,
}

/// How a statement names a table.
#[derive(Clone, Debug, PartialEq)]
pub enum TableName {
    /// A catalog object, a `#temporary` table, a common table expression or, as a target, an alias.
    Object(ObjectName),
    /// A table variable.
    Variable(Variable),
}

/// `AS name (columns)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Alias {
    /// The name.
    pub name: String,
    /// Names for the columns, if given.
    pub columns: Vec<String>,
}

/// One step of a chain of joins.
#[derive(Clone, Debug, PartialEq)]
pub struct Join {
    /// How rows are paired.
    pub kind: JoinKind,
    /// The right side.
    pub source: TableSource,
    /// `ON`; absent exactly for cross joins and `APPLY`.
    pub on: Option<Expr>,
}

/// The kinds of join.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    /// `INNER JOIN`.
    Inner,
    /// `LEFT JOIN`.
    Left,
    /// `RIGHT JOIN`.
    Right,
    /// `FULL JOIN`.
    Full,
    /// `CROSS JOIN`, or a comma.
    Cross,
    /// `CROSS APPLY`.
    CrossApply,
    /// `OUTER APPLY`.
    OuterApply,
}
