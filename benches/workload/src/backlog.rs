//! Timing what is done with changes once they have all been committed.

use std::path::PathBuf;
use std::time::Instant;

use crate::writes::draw_changes;
use crate::{Arguments, Orders, Result, Writer};

const COMMIT_SIZE: usize = 1_000;

/// A store that leaves some work undone, even by [`Writer::settle`], until it is asked.
pub trait Backlog: Writer {
    /// Does that work.
    fn work_off(&mut self) -> Result;

    /// How often it can be timed on one store, if `wanted` times are asked for.
    fn rounds(wanted: usize) -> usize {
        wanted
    }
}

/// Takes the arguments `directory`, `seed`, `key`, `rows`, `changes` and `repeats`, and prints the
/// seconds of each round. Fails unless the table and the captured rows are right.
pub fn measure_backlog<W: Backlog>(arguments: &Arguments) -> Result {
    let key_kind = arguments.get("key")?;
    let mut orders = Orders::new(arguments.get("seed")?, key_kind, arguments.get("rows")?);
    let mut writer = W::load(&arguments.get::<PathBuf>("directory")?, key_kind, orders.rows())?;
    let (changes, expected) = draw_changes(&mut orders, arguments.get("changes")?);
    changes.chunks(COMMIT_SIZE).try_for_each(|commit| writer.commit(commit))?;
    writer.settle()?;

    for _ in 0..W::rounds(arguments.get("repeats")?) {
        let start = Instant::now();
        writer.work_off()?;
        println!("{}", start.elapsed().as_secs_f64());
    }
    expected.check(&mut writer)
}
