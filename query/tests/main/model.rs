//! Random histories: every option of both queries against a plain list of the changes.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use fastrand::Rng;
use rowtide_capture::CaptureOptions;
use rowtide_engine::{
    Background, Collation, ColumnDef, Lsn, Options, Table, TableDef, Transaction, Type, Value,
};
use rowtide_query::{AllFilter, NetFilter};

use crate::fixture::{Fixture, Row, binary, rows};

const OTHER_TYPES: [Type; 5] =
    [Type::Int, Type::Text, Type::Decimal { precision: 9, scale: 0 }, Type::Bit, Type::Bytes];

struct Case {
    /// The key's columns come first.
    key: &'static [Type],
    collation: Collation,
    columns: usize,
    commits: usize,
    largest_commit: usize,
    keys: i64,
    /// As text, every key but this is a UUID.
    odd_key: i64,
    budget_bytes: usize,
}

const ORDINARY: Case = Case {
    key: &[Type::BigInt],
    collation: Collation::Binary,
    columns: 6,
    commits: 40,
    largest_commit: 12,
    keys: 60,
    odd_key: 20,
    budget_bytes: 512 << 20,
};

struct Change {
    commit: Lsn,
    /// Where `__$seqval` points, as a command id.
    sequence: u32,
    command_id: u32,
    /// Of the commit.
    operations: u32,
    key: String,
    before: Option<Row>,
    after: Option<Row>,
}

impl Change {
    fn touches(&self, column: usize) -> bool {
        self.before.as_ref().map(|row| &row[column]) != self.after.as_ref().map(|row| &row[column])
    }
}

struct Model {
    case: Case,
    rng: Rng,
    table: BTreeMap<String, Row>,
    history: Vec<Change>,
}

fn name(column: usize) -> String {
    format!("c{column}")
}

impl Model {
    fn column_type(&self, column: usize) -> Type {
        self.case.key.get(column).copied().unwrap_or(OTHER_TYPES[column % OTHER_TYPES.len()])
    }

    fn definition(&self) -> TableDef {
        let column = |at| ColumnDef {
            collation: self.case.collation,
            ..ColumnDef::new(name(at), self.column_type(at))
        };
        let columns = (0..self.case.columns).map(column);
        columns
            .fold(TableDef::new("t"), TableDef::with_column)
            .primary_key((0..self.case.key.len()).map(name))
    }

    fn value(&mut self, column: usize) -> Value<'static> {
        match (self.column_type(column), self.rng.i64(-3..300)) {
            (_, ..0) => Value::Null,
            (_, number) if number % 9 == 0 => Value::Null,
            (Type::Int, number) => number.into(),
            (Type::Text, number) => "wörd ".repeat(number as usize % 6).into(),
            (Type::Bit, number) => (number % 2 == 0).into(),
            (Type::Bytes, number) => binary(number.to_string()),
            (_, number) => rowtide_engine::Decimal::new(number.into(), 0).into(),
        }
    }

    /// A random key, as the index sees it and in one of its spellings.
    fn key(&mut self) -> (String, Row) {
        let number = self.rng.i64(0..self.case.keys) - 7;
        let mut text = format!("{:08x}-aaaa-4bbb-8ccc-00000000dddd", number as u32);
        text.truncate(if number == self.case.odd_key { 8 } else { 36 });
        if self.case.collation == Collation::CaseInsensitive && self.rng.bool() {
            text = text.to_uppercase() + " ";
        }
        let part = |ty: &Type| match ty {
            Type::Text => text.clone().into(),
            Type::SmallInt => (number % 3).into(),
            Type::Int => (number / 3).into(),
            _ => (number << 30).into(),
        };
        (number.to_string(), self.case.key.iter().map(part).collect())
    }

    fn log(&mut self, key: &str, after: Option<Row>) {
        let before = match after.clone() {
            Some(row) => self.table.insert(key.to_owned(), row),
            None => self.table.remove(key),
        };
        if before != after {
            let (commit, key) = (Lsn::MAX, key.to_owned());
            let command_id =
                1 + self.history.last().filter(|c| c.commit == commit).map_or(0, |c| c.command_id);
            self.history.push(Change {
                commit,
                sequence: command_id,
                command_id,
                operations: 0,
                key,
                before,
                after,
            });
        }
    }

    fn write(&mut self, tx: &mut Transaction, table: &Table) -> rowtide_engine::Result<()> {
        let ((key, mut row), (other_key, other)) = (self.key(), self.key());
        let key_len = row.len();
        match (self.table.get(&key).cloned(), self.rng.u8(..10)) {
            (None, _) => {
                row.extend((key_len..self.case.columns).map(|column| self.value(column)));
                tx.insert(table, &row[..])?;
                self.log(&key, Some(row));
            }
            (Some(_), 0 | 1) => {
                tx.delete(table, row)?;
                self.log(&key, None);
            }
            (Some(old), 2) if !self.table.contains_key(&other_key) => {
                tx.update(
                    table,
                    row,
                    other.iter().cloned().enumerate().map(|(at, value)| (name(at), value)),
                )?;
                self.log(&key, None);
                self.log(&other_key, Some([&other, &old[key_len..]].concat()));
                self.history.last_mut().unwrap().sequence -= 1;
            }
            (Some(mut row), _) if self.case.columns > key_len => {
                for _ in 0..self.rng.usize(1..4) {
                    let column = self.rng.usize(key_len..self.case.columns);
                    row[column] = self.value(column);
                }
                tx.upsert(table, &row[..])?;
                self.log(&key, Some(row));
            }
            _ => {}
        }
        Ok(())
    }

    fn mask(&self, changes: &[&Change]) -> Value<'static> {
        let mut mask = vec![0; self.case.columns.div_ceil(8)];
        for column in
            (0..self.case.columns).filter(|&column| changes.iter().any(|c| c.touches(column)))
        {
            mask[column / 8] |= 1 << (column % 8);
        }
        mask.reverse();
        binary(mask)
    }

    fn within(&self, range: &RangeInclusive<Lsn>) -> impl Iterator<Item = &Change> {
        self.history.iter().filter(|change| range.contains(&change.commit))
    }

    fn check_all(&self, fixture: &Fixture, rng: &mut Rng, ask: &Ask) {
        let (is_table, is_backward) = (rng.u8(..3) == 0, rng.u8(..3) == 0);
        let has_old = is_table || rng.bool();
        let command_id =
            if rng.u8(..3) == 0 { rng.u32(..self.case.largest_commit as u32) } else { 0 };
        let mut query = fixture.changes.query_all().columns(ask.columns.iter().copied().map(name));
        query = query
            .filter(if has_old { AllFilter::UpdateOld } else { AllFilter::All })
            .from_command(command_id);
        query = if is_table { query.change_table() } else { query };
        query = if is_backward { query.backward() } else { query };
        query = ask.changed.iter().fold(query, |query, columns| query.changed(columns.map(name)));

        let mut expected = Vec::new();
        let is_reached = |c: &&Change| (c.commit, c.command_id) >= (*ask.range.start(), command_id);
        for change in
            self.within(&ask.range).filter(is_reached).filter(|change| ask.passes(&[change]))
        {
            let images = match (&change.before, &change.after) {
                (Some(old), Some(new)) => {
                    Vec::from_iter(has_old.then_some((3, old)).into_iter().chain([(4, new)]))
                }
                (old, new) => Vec::from_iter(
                    old.iter().map(|row| (1, row)).chain(new.iter().map(|row| (2, row))),
                ),
            };
            let seqval = change.commit.get() - u64::from(1 + change.operations - change.sequence);
            for (operation, image) in images {
                let mut row = vec![binary(change.commit.to_bytes())];
                row.extend(is_table.then_some(Value::Null));
                row.extend([
                    binary(Lsn::new(seqval).to_bytes()),
                    operation.into(),
                    self.mask(&[change]),
                ]);
                row.extend(
                    ask.pick(image).chain(is_table.then(|| i64::from(change.command_id).into())),
                );
                expected.push(row);
            }
        }
        if is_backward {
            expected.reverse();
        }
        assert_eq!(rows(query.read(ask.range.clone())), expected, "{query:?} over {:?}", ask.range);
    }

    fn check_net(&self, fixture: &Fixture, rng: &mut Rng, ask: &Ask) {
        let filter = [NetFilter::All, NetFilter::WithMask, NetFilter::WithMerge][rng.usize(..3)];
        let has_before = rng.bool();
        let mut query = fixture
            .changes
            .query_net()
            .filter(filter)
            .columns(ask.columns.iter().copied().map(name));
        query = if has_before { query.with_before() } else { query };
        query = ask.changed.iter().fold(query, |query, columns| query.changed(columns.map(name)));

        let mut by_key = BTreeMap::<_, Vec<_>>::new();
        self.within(&ask.range)
            .for_each(|change| by_key.entry(&change.key).or_default().push(change));
        let mut groups = Vec::from_iter(by_key.into_values().filter(|group| ask.passes(group)));
        groups.sort_by_key(|group| group.last().map(|last| (last.commit, last.command_id)));
        let expected = groups.iter().filter_map(|group| {
            let (start, last) = (&group[0].before, group.last()?);
            let (operation, image) = match (start, &last.after) {
                (None, None) => return None,
                (Some(_), None) => (1, last.before.as_ref()?),
                (_, Some(row)) if filter == NetFilter::WithMerge => (5, row),
                (None, Some(row)) => (2, row),
                (Some(_), Some(row)) => (4, row),
            };
            let mask = if filter == NetFilter::WithMask && operation == 4 {
                self.mask(group)
            } else {
                Value::Null
            };
            let mut row = vec![binary(last.commit.to_bytes()), operation.into(), mask];
            row.extend(ask.pick(image));
            if has_before {
                row.push(start.is_some().into());
                row.extend(
                    ask.pick(start.as_ref().unwrap_or(&vec![Value::Null; self.case.columns])),
                );
            }
            Some(row)
        });
        assert_eq!(
            rows(query.read(ask.range.clone())),
            Vec::from_iter(expected),
            "{query:?} over {:?}",
            ask.range
        );
    }
}

/// The options that both queries have.
struct Ask {
    range: RangeInclusive<Lsn>,
    columns: Vec<usize>,
    changed: Option<[usize; 2]>,
}

impl Ask {
    fn pick(&self, row: &Row) -> impl Iterator<Item = Value<'static>> {
        self.columns.iter().map(|&column| row[column].clone())
    }

    fn passes(&self, changes: &[&Change]) -> bool {
        self.changed
            .is_none_or(|columns| changes.iter().any(|c| columns.iter().any(|&at| c.touches(at))))
    }
}

fn run(seed: u64, queries: usize, case: Case) {
    let mut rng = Rng::with_seed(seed);
    let background = if seed.is_multiple_of(3) { Background::Inline } else { Background::Threads };
    let options =
        Options { memory_budget_bytes: case.budget_bytes, background, ..Options::in_memory() };
    let mut model = Model { case, rng: rng.fork(), table: BTreeMap::new(), history: Vec::new() };
    let fixture = Fixture::with(model.definition(), &CaptureOptions::default(), options);
    for _ in 0..model.case.commits {
        let (first, writes) = (model.history.len(), rng.usize(1..=model.case.largest_commit));
        let commit =
            fixture.commit(|tx, table| (0..writes).try_for_each(|_| model.write(tx, table)));
        let operations = (model.history.len() - first) as u32;
        model.history[first..]
            .iter_mut()
            .for_each(|c| (c.commit, c.operations) = (commit, operations));
        if rng.u8(..8) == 0 {
            fixture.capture.flush().unwrap();
        }
    }
    let (min, max) = (fixture.changes.min_lsn().unwrap(), fixture.changes.max_lsn().unwrap());
    for round in 0..queries {
        let mut bound = || match rng.choice(&model.history) {
            Some(change) if rng.bool() => change.commit,
            _ => Lsn::new(rng.u64(min.get()..=max.get())),
        };
        let (one, other) = if round == 0 { (min, max) } else { (bound(), bound()) };
        let mut columns = Vec::from_iter(0..model.case.columns);
        if round > 0 {
            rng.shuffle(&mut columns);
            columns.truncate(rng.usize(..9));
        }
        let changed = (rng.u8(..3) == 0).then(|| [(); 2].map(|()| rng.usize(..model.case.columns)));
        let ask = Ask { range: one.min(other)..=one.max(other), columns, changed };
        model.check_all(&fixture, &mut rng, &ask);
        model.check_net(&fixture, &mut rng, &ask);
    }
}

#[test]
fn every_form_of_key() {
    let keys: [&[Type]; 6] = [
        &[Type::BigInt],
        &[Type::Int, Type::SmallInt],
        &[Type::BigInt, Type::SmallInt],
        &[Type::Text],
        &[Type::SmallInt, Type::Text],
        &[Type::BigInt, Type::BigInt, Type::Int],
    ];
    for (key, seed) in keys.into_iter().zip(1..) {
        run(seed, 25, Case { key, ..ORDINARY });
    }
}

#[test]
fn text_keys_that_are_all_uuids() {
    run(8, 25, Case { key: &[Type::Text], odd_key: i64::MAX, largest_commit: 40, ..ORDINARY });
}

#[test]
fn keys_that_differ_only_in_case_and_trailing_spaces_are_one() {
    run(7, 25, Case { key: &[Type::Text], collation: Collation::CaseInsensitive, ..ORDINARY });
}

#[test]
fn every_width_of_mask() {
    for (columns, seed) in [1, 8, 9, 96, 97, 1018].into_iter().zip(10..) {
        run(seed, 8, Case { columns, commits: 10, keys: 12, largest_commit: 6, ..ORDINARY });
    }
}

#[test]
fn a_range_far_beyond_the_budget_spills() {
    for (key, seed) in [(&[Type::BigInt], 20), (&[Type::Text], 21)] {
        run(
            seed,
            6,
            Case {
                key,
                commits: 12,
                largest_commit: 500,
                keys: 900,
                budget_bytes: 64 << 10,
                ..ORDINARY
            },
        );
    }
}

#[test]
fn commits_that_span_blocks_and_batches() {
    run(31, 3, Case { columns: 2, commits: 3, largest_commit: 24_000, keys: 16_000, ..ORDINARY });
}
