//! Timing a store on one shape, and checking its answers.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Instant;

use fastrand::Rng;

use super::draw::Tables;
use super::{Record, Shape, Step};
use crate::{Arguments, Field, Result};

/// Is shown each row of an answer.
pub type Visit<'a> = &'a mut dyn FnMut(&[Field]);

/// A store under test. Where there is no `visit`, rows are read in its fastest form, and dropped.
pub trait ShapeStore: Sized {
    /// Makes the tables in an empty directory, inserts the rows, and then starts capturing.
    fn load(directory: &Path, shape: Shape, rows: &[Step]) -> Result<Self>;

    /// Commits the steps durably, as one transaction.
    fn commit(&mut self, steps: &[Step]) -> Result;

    /// Does whatever the commits have made due.
    fn settle(&mut self) -> Result;

    /// Reads each table's net changes, as SQL Server's number for the operation and then the row.
    fn net_changes(&mut self, visit: Option<Visit>) -> Result;

    /// Reads each table's rows.
    fn scan(&mut self, visit: Option<Visit>) -> Result;

    /// Reads the row with this key.
    fn get(&mut self, table: usize, key: &Record, visit: &mut dyn FnMut(&[Field])) -> Result;

    /// The times of the commits, in any unit, ready to be looked up.
    fn commit_times(&mut self, commits: usize) -> Result<Vec<i64>>;

    /// Whether a look-up finds a commit at or after `time`.
    fn has_commit_from(&mut self, time: i64) -> Result<bool>;

    /// Closes the store.
    fn close(self) -> Result;

    /// Opens a store for writing, and reads the newest changes of its first table. Gives whatever
    /// keeps it open.
    fn first_query(directory: &Path) -> Result<impl Sized>;
}

/// Rows in any order.
#[derive(Default, PartialEq)]
struct Sum(u64);

impl Sum {
    fn add<'a>(&mut self, fields: impl IntoIterator<Item = Field<'a>>) {
        let mut hasher = DefaultHasher::new();
        fields.into_iter().for_each(|field| field.hash(&mut hasher));
        self.0 = self.0.wrapping_add(hasher.finish());
    }

    fn check(&self, expected: &Self, what: &str) -> Result {
        if self == expected { Ok(()) } else { Err(format!("{what} are not the workload's").into()) }
    }
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    let outcome = work()?;
    println!("{}", start.elapsed().as_secs_f64());
    Ok(outcome)
}

/// Takes the arguments `directory`, `seed`, `shape`, `rows` and `changes`. Prints the seconds of
/// the writes, the net changes, a scan, `rows` point reads, `rows` look-ups of a time, and the
/// first query after opening.
pub fn measure_shape<S: ShapeStore>(arguments: &Arguments) -> Result {
    let (shape, seed): (Shape, u64) = (arguments.get("shape")?, arguments.get("seed")?);
    let (directory, rows): (PathBuf, usize) = (arguments.get("directory")?, arguments.get("rows")?);
    let (mut tables, inserts) = Tables::new(shape, seed, rows);
    let mut store = S::load(&directory, shape, &inserts)?;
    let steps = Vec::from_iter((0..arguments.get::<usize>("changes")?).map(|_| tables.next_step()));

    timed(|| {
        steps.chunks(shape.commit_size).try_for_each(|commit| store.commit(commit))?;
        store.settle()
    })?;
    check_net_changes(&mut store, shape, &tables)?;
    timed(|| store.net_changes(None))?;

    let (mut expected, mut found) = (Sum::default(), Sum::default());
    tables.live.iter().for_each(|row| expected.add(row.values.fields()));
    store.scan(Some(&mut |fields| found.add(fields.iter().copied())))?;
    found.check(&expected, "the tables' rows")?;
    timed(|| store.scan(None))?;

    let mut rng = Rng::with_seed(seed);
    let places = Vec::from_iter((0..rows).map(|_| rng.usize(..tables.live.len())));
    let keys = Vec::from_iter(places.iter().map(|&at| (tables.live[at].table, tables.key(at))));
    let mut get_all = |visit: &mut dyn FnMut(&[Field])| {
        keys.iter().try_for_each(|(table, key)| store.get(*table, key, visit))
    };
    places.iter().for_each(|&at| expected.add(tables.live[at].values.fields()));
    get_all(&mut |fields| found.add(fields.iter().copied()))?;
    found.check(&expected, "the rows read by key")?;
    timed(|| get_all(&mut |fields| _ = black_box(fields)))?;

    let times = store.commit_times(steps.len().div_ceil(shape.commit_size))?;
    timed(|| {
        (0..rows).try_for_each(|_| {
            match store.has_commit_from(times[rng.usize(..times.len())])? {
                true => Ok(()),
                false => Err("a commit was not found by its time".into()),
            }
        })
    })?;

    store.close()?;
    timed(|| S::first_query(&directory)).map(drop)
}

/// Of a deleted row only the key is compared.
fn check_net_changes(store: &mut impl ShapeStore, shape: Shape, tables: &Tables) -> Result {
    let (mut expected, mut found) = (Sum::default(), Sum::default());
    let changed = tables.live.iter().filter_map(|row| Some((row.net?, &row.values)));
    for (operation, row) in changed.chain(tables.deleted.iter().map(|key| (1, key))) {
        expected.add([Field::Int(operation.into())].into_iter().chain(row.fields()));
    }
    store.net_changes(Some(&mut |fields| {
        let compared = if fields[0] == Field::Int(1) { shape.key_columns() } else { shape.columns };
        found.add(fields[..=compared].iter().copied());
    }))?;
    found.check(&expected, "the net changes")
}
