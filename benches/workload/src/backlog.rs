//! Timing what is done with changes once they have all been committed.

use std::time::Instant;

use crate::writes::draw_changes;
use crate::{Arguments, Result, Writer, load};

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
    let (mut orders, mut writer) = load::<W>(arguments)?;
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
