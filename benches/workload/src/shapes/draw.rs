//! A shape's seeded rows and changes, and what a store must hold after them.

use fastrand::Rng;

use super::{Identity, Mix, Shape};
use crate::Field;

#[derive(Clone, Debug, PartialEq)]
enum Cell {
    Int(i64),
    Text(Box<str>),
}

/// A row that owns its text.
#[derive(Clone, Debug)]
pub struct Record(Vec<Cell>);

impl Record {
    /// Its values.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = Field<'_>> {
        self.0.iter().map(|cell| match cell {
            Cell::Int(number) => Field::Int(*number),
            Cell::Text(text) => Field::Text(text),
        })
    }
}

/// What a [`Step`] does with its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Edit {
    /// They are a new row.
    Insert,
    /// They are a key, and then a new value for this column.
    Update(usize),
    /// They are a key.
    Delete,
}

/// One change.
#[derive(Clone, Debug)]
pub struct Step {
    /// The table's number.
    pub table: usize,
    /// What to do.
    pub edit: Edit,
    /// With what.
    pub values: Record,
}

pub(super) struct LiveRow {
    pub(super) table: usize,
    pub(super) values: Record,
    /// SQL Server's number for its net operation, once it has one.
    pub(super) net: Option<u8>,
}

pub(super) struct Tables {
    shape: Shape,
    rng: Rng,
    words: Vec<String>,
    inserted: i64,
    pub(super) live: Vec<LiveRow>,
    /// The keys of the rows that were there before capture, and have gone.
    pub(super) deleted: Vec<Record>,
}

impl Tables {
    /// Tables with `rows` rows between them, and the steps that insert those.
    pub(super) fn new(shape: Shape, seed: u64, rows: usize) -> (Self, Vec<Step>) {
        let mut rng = Rng::with_seed(seed);
        let word = |_| (0..rng.usize(3..=9)).map(|_| rng.lowercase()).collect();
        let words = (0..1_000).map(word).collect();
        let mut tables =
            Self { shape, rng, words, inserted: 0, live: Vec::new(), deleted: Vec::new() };
        let steps = (0..rows).map(|_| tables.insert(None)).collect();
        (tables, steps)
    }

    pub(super) fn next_step(&mut self) -> Step {
        let roll = self.rng.u8(..10);
        if roll < 2 || self.live.is_empty() || self.shape.mix == Mix::InsertOnly {
            return self.insert(Some(2));
        }
        let skew = if self.shape.mix == Mix::Skewed && roll > 2 { 10 } else { 1 };
        let at = (self.rng.f64().powi(skew) * self.live.len() as f64) as usize;
        let (table, mut values) = (self.live[at].table, self.key(at));
        if roll == 2 {
            if self.live.swap_remove(at).net != Some(2) {
                self.deleted.push(values.clone());
            }
            return Step { table, edit: Edit::Delete, values };
        }
        let column = self.rng.usize(2..self.shape.columns);
        let mut value = self.value(column);
        while value == self.live[at].values.0[column] {
            value = self.value(column);
        }
        self.live[at].values.0[column] = value.clone();
        self.live[at].net.get_or_insert(4);
        values.0.push(value);
        Step { table, edit: Edit::Update(column), values }
    }

    /// The primary key of a live row.
    pub(super) fn key(&self, at: usize) -> Record {
        Record(self.live[at].values.0[..self.shape.key_columns()].to_vec())
    }

    fn insert(&mut self, net: Option<u8>) -> Step {
        self.inserted += 1;
        let name = format!("User-{:x}-{}", self.rng.u16(..), self.inserted).into_boxed_str();
        let first = match self.shape.identity {
            Identity::Number | Identity::NamedIndex => Cell::Int(self.inserted),
            Identity::Composite => Cell::Int(self.rng.i64(0..100)),
            Identity::AnyCase => Cell::Text(name.clone()),
        };
        let rest = (2..self.shape.columns).map(|column| self.value(column));
        let values = Record([first, Cell::Text(name)].into_iter().chain(rest).collect());
        let table = self.rng.usize(..self.shape.tables);
        self.live.push(LiveRow { table, values: values.clone(), net });
        Step { table, edit: Edit::Insert, values }
    }

    fn value(&mut self, column: usize) -> Cell {
        if !self.shape.is_text(column) {
            return Cell::Int(self.rng.i64(0..100_000));
        }
        let least = if column + 1 == self.shape.columns { self.shape.text_bytes } else { 1 };
        let mut text = String::new();
        while text.len() < least {
            text.extend((!text.is_empty()).then_some(' '));
            text.push_str(&self.words[self.rng.usize(..self.words.len())]);
        }
        Cell::Text(text.into())
    }
}
