//! A shape's seeded rows and changes, and what a store must answer after them.

use fastrand::Rng;

use super::shape::Mix;
use super::step::Cell;
use super::{Action, Identity, Record, Shape, Step};
use crate::Field;
use crate::answer::Answer;
use crate::words::Words;

/// SQL Server's numbers for the operations.
pub(super) const DELETE: i64 = 1;
const INSERT: i64 = 2;
const UPDATE: i64 = 4;

struct LiveRow {
    table: usize,
    values: Record,
    /// Its net operation, once it has one.
    net: Option<i64>,
}

/// The tables, as the steps drawn so far have left them.
pub(super) struct Tables {
    shape: Shape,
    rng: Rng,
    words: Words,
    inserted: i64,
    live: Vec<LiveRow>,
    /// The keys of the rows that were there before capture, and have gone.
    net_deletes: Answer,
    /// Each captured change, after its table.
    changes: Vec<(usize, Answer)>,
}

fn change<'a>(operation: i64, row: impl Iterator<Item = Field<'a>>) -> Answer {
    Answer::of_row([Field::Int(operation)].into_iter().chain(row))
}

impl Tables {
    /// Empty ones.
    pub(super) fn new(shape: Shape, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (words, net_deletes) = (Words::new(&mut rng), Answer::default());
        Self { shape, rng, words, inserted: 0, live: Vec::new(), net_deletes, changes: Vec::new() }
    }

    /// A row that is there before capture starts.
    pub(super) fn next_row(&mut self) -> Step {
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
        self.live.push(LiveRow { table, values: values.clone(), net: None });
        Step { action: Action::Insert, table, values }
    }

    pub(super) fn next_change(&mut self) -> Step {
        let roll = self.rng.u8(..10);
        if roll < 2 || self.live.len() < 2 || self.shape.mix == Mix::InsertOnly {
            let step = self.next_row();
            self.capture(self.live.len() - 1, INSERT);
            return step;
        }
        let skew = if self.shape.mix == Mix::Skewed && roll > 2 { 10 } else { 1 };
        let at = (self.rng.f64().powi(skew) * self.live.len() as f64) as usize;
        if roll == 2 { self.delete(at) } else { self.update(at) }
    }

    /// A point read, and its answer.
    pub(super) fn next_get(&mut self) -> (Step, Answer) {
        let at = self.rng.usize(..self.live.len());
        (self.by_key(at, Action::Get), Answer::of_row(self.live[at].values.fields()))
    }

    pub(super) fn rows(&self) -> Answer {
        self.live.iter().map(|row| Answer::of_row(row.values.fields())).sum()
    }

    pub(super) fn all_changes(&self) -> Answer {
        self.changes.iter().map(|&(_, change)| change).sum()
    }

    /// A deleted row is in them by its key alone.
    pub(super) fn net_changes(&self) -> Answer {
        let live = self.live.iter().filter_map(|row| Some(change(row.net?, row.values.fields())));
        live.chain([self.net_deletes]).sum()
    }

    /// The query for what the last `count` changes, one commit, did to the last one's table; and
    /// its answer.
    pub(super) fn newest(&self, count: usize) -> (Step, Answer) {
        let commit = &self.changes[self.changes.len() - count..];
        let table = commit[count - 1].0;
        let answer: Answer = commit.iter().filter(|of| of.0 == table).map(|of| of.1).sum();
        let values = Record(vec![Cell::Int(answer.rows as i64)]);
        (Step { action: Action::Newest, table, values }, answer)
    }

    fn update(&mut self, at: usize) -> Step {
        let column = self.rng.usize(2..self.shape.columns);
        let mut value = self.value(column);
        while value == self.live[at].values.0[column] {
            value = self.value(column);
        }
        self.live[at].values.0[column] = value.clone();
        self.capture(at, UPDATE);
        let mut step = self.by_key(at, Action::Update(column));
        step.values.0.push(value);
        step
    }

    fn delete(&mut self, at: usize) -> Step {
        self.capture(at, DELETE);
        let step = self.by_key(at, Action::Delete);
        let row = self.live.swap_remove(at);
        if row.net != Some(INSERT) {
            self.net_deletes
                .add(change(DELETE, row.values.fields().take(self.shape.key_columns())));
        }
        step
    }

    fn capture(&mut self, at: usize, operation: i64) {
        let row = &mut self.live[at];
        row.net.get_or_insert(operation);
        self.changes.push((row.table, change(operation, row.values.fields())));
    }

    fn by_key(&self, at: usize, action: Action) -> Step {
        let mut key = self.live[at].values.0[..self.shape.key_columns()].to_vec();
        if let (Identity::AnyCase, Cell::Text(text)) = (self.shape.identity, &mut key[0]) {
            text.make_ascii_uppercase();
        }
        Step { action, table: self.live[at].table, values: Record(key) }
    }

    fn value(&mut self, column: usize) -> Cell {
        if !self.shape.is_text(column) {
            return Cell::Int(self.rng.i64(0..100_000));
        }
        let least = if column + 1 == self.shape.columns { self.shape.text_bytes } else { 1 };
        Cell::Text(self.words.text(&mut self.rng, least).into())
    }
}
