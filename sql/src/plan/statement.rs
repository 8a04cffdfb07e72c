//! What a plan does with its rows: returns them, assigns them or writes them.

use std::ops::Range;

use rowtide::types::Type;
use rowtide::{IdentityInsert, Table, TableDef};

use super::{Count, Expr, Node, Slot, TableScan};
use crate::exec::Home;

/// The work of a plan.
pub(crate) enum Body {
    Value(Expr),
    Select(Box<Select>),
    /// A query for just the cells that a scan finds. Its columns are the result's, in their order.
    Cells(Box<TableScan>),
    Assign(Assign),
    Write(Box<Write>),
}

/// A query whose rows go to the client.
pub(crate) struct Select {
    pub(crate) input: Node,
    /// The items that need computing, and the slots that they are put into.
    pub(crate) values: Vec<(Slot, Expr)>,
    /// One for each item.
    pub(crate) origins: Vec<Origin>,
    pub(crate) copied: Option<Copied>,
}

/// Where an input gives the bytes of the row that each [`Origin::Cell`] is in.
pub(crate) struct Copied {
    pub(crate) slot: Slot,
    pub(crate) table: Table,
}

/// `SELECT @v = ..`.
pub(crate) struct Assign {
    pub(crate) input: Node,
    pub(crate) shadows: Vec<Shadow>,
    /// Computed in order for each row, so that each sees those before it.
    pub(crate) values: Vec<(Slot, Expr)>,
}

/// A slot that stands in for a variable while a statement assigns it.
pub(crate) struct Shadow {
    pub(crate) variable: usize,
    pub(crate) initial: Expr,
    pub(crate) slot: Slot,
}

/// `INSERT`, `UPDATE`, `DELETE`, `MERGE` or `SELECT INTO`: each input row gets the first change
/// whose conditions hold.
pub(crate) struct Write {
    /// The statement's keyword, for messages.
    pub(crate) verb: &'static str,
    pub(crate) home: Home,
    pub(crate) destination: Destination,
    pub(crate) input: Node,
    /// For [`Node::Supplied`], the type of each of its slots.
    pub(crate) supplied: Vec<Type>,
    /// Where the input gives the stored row; NULL if it has none.
    pub(crate) locator: Option<Slot>,
    /// Where it gives that row's bytes, if they spare the engine a look-up.
    pub(crate) current: Option<Slot>,
    pub(crate) copied: Option<Copied>,
    /// Column `i` of the new row is slot `new.start + i`.
    pub(crate) new: Range<Slot>,
    pub(crate) changes: Vec<Change>,
    pub(crate) identity: IdentityInsert,
    pub(crate) repeats: Repeats,
    pub(crate) top: Option<Count>,
    pub(crate) shadows: Vec<Shadow>,
    /// If set, nothing is written until the whole input is read, and these slots are kept.
    pub(crate) buffered: Option<Vec<Slot>>,
    /// From how many rows on updates are logged as deletes and inserts, even if no key moves.
    pub(crate) split_from: Option<usize>,
    pub(crate) output: Option<Output>,
}

pub(crate) enum Destination {
    Existing(Table),
    New(TableDef),
}

/// What happens when the input gives one stored row twice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repeats {
    Impossible,
    Skipped,
    Refused,
}

pub(crate) struct Change {
    pub(crate) conditions: Vec<Expr>,
    pub(crate) verb: Verb,
    /// `SET @v = ..`, computed before the columns.
    pub(crate) variables: Vec<(Slot, Expr)>,
    /// Columns, by position, and their new values. Optimizing leaves only those that must be put
    /// into the new row's slots.
    pub(crate) values: Vec<(usize, Expr)>,
    pub(crate) rules: RowRules,
    /// The columns that the engine is given, ascending, and where each comes from. Optimizing
    /// fills them in.
    pub(crate) columns: Vec<usize>,
    pub(crate) origins: Vec<Origin>,
}

/// Where a column's value is when its row is written or sent.
pub(crate) enum Origin {
    /// In a slot, a constant or a variable.
    Value(Expr),
    /// In the [`Copied`] row, at this position.
    Cell(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verb {
    Insert,
    Update,
    Delete,
}

/// The computed columns and `CHECK` constraints that a change affects.
#[derive(Default)]
pub(crate) struct RowRules {
    /// The position of the identity column, if they read it before the engine would set it.
    pub(crate) identity: Option<usize>,
    pub(crate) computed: Vec<(usize, Expr)>,
    pub(crate) checks: Vec<(String, Expr)>,
}

/// The `OUTPUT` clauses of a statement.
pub(crate) struct Output {
    /// The columns of `inserted` that are used, by position.
    pub(crate) inserted: Vec<usize>,
    /// The slot of its first column.
    pub(crate) first_inserted: Slot,
    /// Where `$action` is found.
    pub(crate) action: Slot,
    pub(crate) to_client: Option<Vec<Expr>>,
    /// Values for a table, and the statement that inserts them.
    pub(crate) to_table: Option<(Vec<Expr>, Box<Write>)>,
}

/// A user's scalar function. Its variables are the first slots of its frame.
#[derive(Default)]
pub(crate) struct Routine {
    pub(crate) name: String,
    pub(crate) frame: Range<Slot>,
    /// Has a new value in each statement, so that a random subquery that reads it runs again.
    pub(crate) turn: Slot,
    pub(crate) body: Vec<Instruction>,
}

/// A statement of a scalar function.
pub(crate) enum Instruction {
    Set(Slot, Expr),
    Select(Assign),
    /// The first branch whose condition holds; an `ELSE` has none.
    If(Vec<(Option<Expr>, Vec<Instruction>)>),
    While(Expr, Vec<Instruction>),
    Break,
    Continue,
    Return(Expr),
}

impl Verb {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Insert => "INSERT",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
        }
    }
}

impl Select {
    /// The items that are not taken as cells, as they were before any was put into a slot.
    pub(crate) fn items(&self) -> Vec<&Expr> {
        let mut values = self.values.iter().peekable();
        let leaves = self.origins.iter().filter_map(|origin| match origin {
            Origin::Value(leaf) => Some(leaf),
            Origin::Cell(_) => None,
        });
        let item = |leaf| {
            let computed = values.next_if(|value| Expr::Slot(value.0).same(leaf));
            computed.map_or(leaf, |value| &value.1)
        };
        leaves.map(item).collect()
    }
}

impl Destination {
    pub(crate) fn column_type(&self, position: usize) -> Type {
        match self {
            Self::Existing(table) => table.columns()[position].ty,
            Self::New(definition) => definition.columns[position].ty,
        }
    }
}

impl Change {
    pub(crate) fn new(verb: Verb, values: Vec<(usize, Expr)>, rules: RowRules) -> Self {
        let (conditions, variables, columns, origins) = Default::default();
        Self { conditions, verb, variables, values, rules, columns, origins }
    }

    /// What is computed to decide whether and how a row changes.
    pub(crate) fn deciding_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let values = self.variables.iter_mut().chain(&mut self.values).map(|value| &mut value.1);
        self.conditions.iter_mut().chain(values)
    }

    /// Whether it gives a stored row another value, or may, in the column at `position`.
    pub(crate) fn updates(&self, position: usize, new: Slot) -> bool {
        let assigned = |position| self.values.iter().any(|value| value.0 == position);
        let follows = |(computed, value): &(usize, Expr)| {
            *computed == position && value.reads(|slot| slot.checked_sub(new).is_some_and(assigned))
        };
        self.verb == Verb::Update && (assigned(position) || self.rules.computed.iter().any(follows))
    }
}

impl RowRules {
    pub(crate) fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let computed = self.computed.iter().map(|column| &column.1);
        computed.chain(self.checks.iter().map(|check| &check.1))
    }
}

impl Output {
    pub(crate) fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.to_client.iter().chain(self.to_table.iter().map(|into| &into.0)).flatten()
    }
}
