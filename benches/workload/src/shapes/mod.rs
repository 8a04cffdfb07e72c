//! Tables and changes unlike "orders", to find what is fast only where it was tuned.

mod draw;
mod measure;

use std::str::FromStr;

pub use draw::{Edit, Record, Step};
pub use measure::{ShapeStore, Visit, measure_shape};

/// What tells a row from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    /// The first column, a bigint, is the primary key.
    Number,
    /// The first two, a bigint and a text, are.
    Composite,
    /// The first, a text, is, and compares without case.
    AnyCase,
    /// The first, a bigint, is; but net changes go by a unique index on the second, a text.
    NamedIndex,
}

/// Which rows change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mix {
    /// 20% inserts, 70% updates of one column and 10% deletes, of evenly drawn rows.
    Even,
    /// The same, but half of the updates go to a thousandth of the rows.
    Skewed,
    /// Nothing but inserts.
    InsertOnly,
}

/// Some tables of one definition, and how they are written.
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
    /// The changes.
    pub mix: Mix,
    /// The changes in a commit.
    pub commit_size: usize,
}

impl Shape {
    /// How many columns the primary key has.
    pub fn key_columns(&self) -> usize {
        if self.identity == Identity::Composite { 2 } else { 1 }
    }

    /// Whether a column is text.
    pub fn is_text(&self, column: usize) -> bool {
        column % 2 == 1 || (column == 0 && self.identity == Identity::AnyCase)
    }

    /// The columns' names.
    pub fn names(&self) -> Vec<String> {
        (0..self.columns).map(|column| format!("c{column}")).collect()
    }
}

impl FromStr for Shape {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        let (identity, mix) = (Identity::Number, Mix::Even);
        let plain =
            Self { tables: 1, columns: 6, text_bytes: 24, identity, mix, commit_size: 1_000 };
        Ok(match name {
            "plain" => plain,
            "skewed" => Self { mix: Mix::Skewed, ..plain },
            "insert_only" => Self { mix: Mix::InsertOnly, ..plain },
            "composite" => Self { identity: Identity::Composite, ..plain },
            "any_case" => Self { identity: Identity::AnyCase, ..plain },
            "named_index" => Self { identity: Identity::NamedIndex, ..plain },
            "wide" => Self { columns: 200, ..plain },
            "large" => Self { text_bytes: 100_000, commit_size: 10, ..plain },
            "many_tables" => Self { tables: 1_000, ..plain },
            "one_row" => Self { commit_size: 1, ..plain },
            _ => return Err(()),
        })
    }
}
