//! Statements that read or change rows.

use super::{
    ColumnRef, Execute, Expr, ObjectName, Query, SelectItem, TableName, TableRef, TableSource, Top,
    Variable, With,
};

/// A statement that is planned and run over rows.
#[derive(Clone, Debug, PartialEq)]
pub enum Dml {
    /// A query whose rows go to the client, or to variables.
    Select(Query),
    /// `SELECT .. INTO table`.
    SelectInto(Query, ObjectName),
    /// `INSERT`.
    Insert(Insert),
    /// `UPDATE`.
    Update(Update),
    /// `DELETE`.
    Delete(Delete),
    /// `MERGE`.
    Merge(Merge),
}

/// `INSERT`.
#[derive(Clone, Debug, PartialEq)]
pub struct Insert {
    /// `WITH`.
    pub with: With,
    /// `TOP`.
    pub top: Option<Top>,
    /// The table written.
    pub target: TableRef,
    /// The column list, if given.
    pub columns: Vec<String>,
    /// At most one `OUTPUT .. INTO` and one plain `OUTPUT`.
    pub outputs: Vec<Output>,
    /// The rows.
    pub source: InsertSource,
}

/// Where an `INSERT` gets its rows.
#[derive(Clone, Debug, PartialEq)]
pub enum InsertSource {
    /// `VALUES`; the rows are equally long.
    Values(Vec<Vec<Expr>>),
    /// A query.
    Query(Box<Query>),
    /// The result sets of a procedure or of dynamic SQL.
    Execute(Box<Execute>),
    /// `DEFAULT VALUES`.
    DefaultValues,
}

/// `UPDATE`.
#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    /// `WITH`.
    pub with: With,
    /// `TOP`.
    pub top: Option<Top>,
    /// The table written, or its alias in `from`.
    pub target: TableRef,
    /// `SET`.
    pub assignments: Vec<Assignment>,
    /// At most one `OUTPUT .. INTO` and one plain `OUTPUT`.
    pub outputs: Vec<Output>,
    /// `FROM`.
    pub from: Option<TableSource>,
    /// `WHERE`.
    pub filter: Option<Expr>,
}

/// An item of `SET`. `c += x` arrives as `c = c + x`, and `@v = c = x` has both targets.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    /// The column assigned.
    pub column: Option<ColumnRef>,
    /// The variable assigned.
    pub variable: Option<Variable>,
    /// The new value.
    pub value: Expr,
    /// Whether a column was assigned by `+=` or its kin, so that `value` begins with that column.
    pub compound: bool,
}

/// `DELETE`.
#[derive(Clone, Debug, PartialEq)]
pub struct Delete {
    /// `WITH`.
    pub with: With,
    /// `TOP`.
    pub top: Option<Top>,
    /// The table written, or its alias in `from`.
    pub target: TableRef,
    /// At most one `OUTPUT .. INTO` and one plain `OUTPUT`.
    pub outputs: Vec<Output>,
    /// The second `FROM`.
    pub from: Option<TableSource>,
    /// `WHERE`.
    pub filter: Option<Expr>,
}

/// `MERGE`.
#[derive(Clone, Debug, PartialEq)]
pub struct Merge {
    /// `WITH`.
    pub with: With,
    /// `TOP`.
    pub top: Option<Top>,
    /// The table written.
    pub target: TableRef,
    /// Its alias.
    pub alias: Option<String>,
    /// `USING`.
    pub source: TableSource,
    /// `ON`.
    pub on: Expr,
    /// The `WHEN` clauses, in order; each action suits its kind of match.
    pub clauses: Vec<MergeClause>,
    /// At most one `OUTPUT .. INTO` and one plain `OUTPUT`.
    pub outputs: Vec<Output>,
}

/// `WHEN .. [AND condition] THEN action`.
#[derive(Clone, Debug, PartialEq)]
pub struct MergeClause {
    /// Which rows it is for.
    pub when: MergeMatch,
    /// The further condition.
    pub condition: Option<Expr>,
    /// What is done.
    pub action: MergeAction,
}

/// How a row of a `MERGE` was paired.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MergeMatch {
    /// `MATCHED`.
    Matched,
    /// `NOT MATCHED [BY TARGET]`.
    NotMatchedByTarget,
    /// `NOT MATCHED BY SOURCE`.
    NotMatchedBySource,
}

/// What a `MERGE` does with a row.
#[derive(Clone, Debug, PartialEq)]
pub enum MergeAction {
    /// `INSERT (columns) VALUES (values)`; no values means `DEFAULT VALUES`.
    Insert(Vec<String>, Vec<Expr>),
    /// `UPDATE SET ..`.
    Update(Vec<Assignment>),
    /// `DELETE`.
    Delete,
}

/// An `OUTPUT` clause.
#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    /// What is put out for each row.
    pub items: Vec<SelectItem>,
    /// `INTO table (columns)`; without it the rows go to the client.
    pub into: Option<(TableName, Vec<String>)>,
}
