//! The shapes, and their sizes.

use crate::{Arguments, Result};

/// What tells a row from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    /// The first column, a bigint, is the primary key.
    Number,
    /// The first two, a bigint and a text, are.
    Composite,
    /// The first, a text, is. It compares without case, and is asked for in capitals.
    AnyCase,
    /// The first, a bigint, is; but net changes go by a unique index on the second, a text.
    NamedIndex,
}

/// Which rows change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mix {
    /// 20% inserts, 70% updates of one column and 10% deletes, of evenly drawn rows.
    Even,
    /// The same, but half of the updates go to a thousandth of the rows.
    Skewed,
    InsertOnly,
}

/// Some tables of one definition, and how much is done to them.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// They are named `t0`, `t1` and so on.
    pub tables: usize,
    /// They are named `c0`, `c1` and so on, and are bigints and texts by turns.
    pub columns: usize,
    /// The length of the last column's text.
    pub text_bytes: usize,
    /// The key.
    pub identity: Identity,
    pub(super) mix: Mix,
    /// The rows, in all the tables, when capture starts.
    pub(super) rows: usize,
    /// One-row commits that are made before the clock starts.
    pub(super) earlier_commits: usize,
    /// The changes that are timed.
    pub changes: usize,
    /// How many of them a commit has.
    pub commit_size: usize,
    /// The point reads, and the look-ups of a time.
    pub(super) reads: usize,
    /// The memory that a store is allowed, if that is not its usual amount.
    pub budget_mib: Option<usize>,
}

const PLAIN: Shape = Shape {
    tables: 1,
    columns: 6,
    text_bytes: 24,
    identity: Identity::Number,
    mix: Mix::Even,
    rows: 150_000,
    earlier_commits: 0,
    changes: 300_000,
    commit_size: 1_000,
    reads: 20_000,
    budget_mib: None,
};

/// A row has at least 40 bytes besides its last text.
const OVER_BUDGET: Shape = {
    let (rows, text_bytes) = (400_000, 400);
    let budget_mib = Some((rows * (text_bytes + 40) / 10) >> 20);
    Shape { rows, text_bytes, budget_mib, changes: 200_000, ..PLAIN }
};

/// By name, at their full sizes.
pub const SHAPES: [(&str, Shape); 11] = [
    ("plain", PLAIN),
    ("skewed", Shape { mix: Mix::Skewed, ..PLAIN }),
    ("insert_only", Shape { mix: Mix::InsertOnly, ..PLAIN }),
    ("composite", Shape { identity: Identity::Composite, ..PLAIN }),
    ("any_case", Shape { identity: Identity::AnyCase, ..PLAIN }),
    ("named_index", Shape { identity: Identity::NamedIndex, ..PLAIN }),
    ("wide", Shape { columns: 200, rows: 10_000, changes: 20_000, reads: 2_000, ..PLAIN }),
    (
        "large_values",
        Shape {
            text_bytes: 100_000,
            commit_size: 10,
            rows: 500,
            changes: 1_000,
            reads: 500,
            ..PLAIN
        },
    ),
    ("many_tables", Shape { tables: 1_000, rows: 100_000, changes: 200_000, ..PLAIN }),
    ("one_row", Shape { earlier_commits: 990_000, changes: 10_000, commit_size: 1, ..PLAIN }),
    ("over_budget", OVER_BUDGET),
];

impl Shape {
    /// From the arguments `shape`, `scale`, which multiplies every count, and `size`, which
    /// multiplies those of the tables, rows and changes once more.
    pub(super) fn new(arguments: &Arguments) -> Result<Self> {
        let name: String = arguments.get("shape")?;
        let known = SHAPES.into_iter().find(|(known, _)| *known == name);
        let (_, full) = known.ok_or_else(|| format!("there is no shape {name:?}"))?;
        let scale: f64 = arguments.get("scale")?;
        let size = scale * arguments.get::<f64>("size")?;
        let times = |count: usize, factor: f64| {
            ((count as f64 * factor).round() as usize).max(count.min(1))
        };
        Ok(Self {
            tables: if full.tables == 1 { 1 } else { times(full.tables, size) },
            rows: times(full.rows, size),
            earlier_commits: times(full.earlier_commits, size),
            changes: times(full.changes, size),
            reads: times(full.reads, scale),
            budget_mib: full.budget_mib.map(|all| times(all, scale)),
            ..full
        })
    }

    /// How many columns the primary key has.
    pub fn key_columns(&self) -> usize {
        if self.identity == Identity::Composite { 2 } else { 1 }
    }

    /// Whether a column is text.
    pub fn is_text(&self, column: usize) -> bool {
        column % 2 == 1 || (column == 0 && self.identity == Identity::AnyCase)
    }

    /// How many commits there are in the end.
    pub fn commits(&self) -> usize {
        self.earlier_commits + self.changes.div_ceil(self.commit_size)
    }
}
