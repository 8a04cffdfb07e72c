//! Timing one SQL statement that changes as many rows as the table has.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Instant;

use crate::order::Key;
use crate::writes::Digest;
use crate::{Arguments, KeyKind, Order, Orders, Result, Writer};

/// A statement over many rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetWork {
    /// Adds one to every quantity.
    Update,
    /// Inserts the staged rows, which are all new.
    Insert,
    /// Replaces the rows that have a staged row's key, which half of those do, and inserts the rest.
    Merge,
}

impl FromStr for SetWork {
    type Err = ();

    fn from_str(text: &str) -> std::result::Result<Self, ()> {
        match text {
            "update" => Ok(Self::Update),
            "insert" => Ok(Self::Insert),
            "merge" => Ok(Self::Merge),
            _ => Err(()),
        }
    }
}

/// A store that runs SQL.
pub trait SetWriter: Writer {
    /// Makes the table `staged`, keyed like `orders` and not captured. Leaves no work for later.
    fn stage(&mut self, rows: &[Order]) -> Result;

    /// Runs the statement and commits it durably.
    fn run(&mut self, work: SetWork) -> Result;
}

/// Takes the arguments `directory`, `seed`, `rows` and `work`, and prints the seconds that the
/// statement took. Fails unless the table and the captured rows are right.
pub fn measure_set<W: SetWriter>(arguments: &Arguments) -> Result {
    let (seed, count, work): (u64, usize, _) =
        (arguments.get("seed")?, arguments.get("rows")?, arguments.get("work")?);
    let mut rows = Orders::new(seed, KeyKind::BigInt, count).rows().to_vec();
    let mut writer = W::load(&arguments.get::<PathBuf>("directory")?, KeyKind::BigInt, &rows)?;

    // The row with the key `k` is at `k - 1`, and so is the change that is planned for it.
    let (first, mut changed) = match work {
        SetWork::Update => (0, rows.clone()),
        SetWork::Insert => (count, Orders::new(!seed, KeyKind::BigInt, count).rows().to_vec()),
        SetWork::Merge => (count / 2, Orders::new(!seed, KeyKind::BigInt, count).rows().to_vec()),
    };
    let mut expected = Digest::default();
    for (row, place) in changed.iter_mut().zip(first..) {
        row.id = Key::BigInt(place as i64 + 1);
        row.quantity += 1;
        if let Some(old) = rows.get_mut(place) {
            expected.add_change(3, &std::mem::replace(old, *row).fields());
            expected.add_change(4, &row.fields());
        } else {
            expected.add_change(2, &row.fields());
            rows.push(*row);
        }
    }
    rows.iter().for_each(|row| expected.add_row(&row.fields()));
    if work != SetWork::Update {
        writer.stage(&changed)?;
    }

    let start = Instant::now();
    writer.run(work)?;
    writer.settle()?;
    let seconds = start.elapsed().as_secs_f64();
    expected.check(&mut writer)?;
    println!("{seconds}");
    Ok(())
}
