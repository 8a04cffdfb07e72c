//! Tables and changes unlike "orders", to find what is fast only where it was tuned.
//!
//! All work is a list of [`Step`]s, so one function times and checks every [`Interface`] of every
//! store.

mod draw;
mod measure;
mod shape;
mod shell;
mod sql;
mod step;

use std::path::Path;

pub use measure::measure_shape;
pub use shape::{Identity, SHAPES, Shape};
pub use shell::{Process, Shell};
pub use sql::{Dialect, list};
pub use step::{Action, Record, Step};

use crate::{Field, Result};

/// Is shown each row of an answer.
pub type Visit<'a> = &'a mut dyn FnMut(&[Field]);

/// One way into a store.
pub trait Interface: Sized {
    /// Opens the store in `directory` for writing, or makes it there.
    fn open(directory: &Path, shape: Shape) -> Result<Self>;

    /// Gets ready for the next [`run`](Self::run)s, which take these steps, before the clock starts.
    fn stage(_directory: &Path, _shape: Shape, _steps: &[Step]) -> Result {
        Ok(())
    }

    /// Takes the steps in order. With no `visit`, answers are read in their fastest form, and dropped.
    fn run(&mut self, steps: &[Step], visit: Option<Visit>) -> Result;

    /// Leaves what a commit for each of `changes` would leave, by the quickest way.
    fn backfill(&mut self, changes: Vec<Step>) -> Result {
        self.run(&step::commits(changes, usize::MAX), None)
    }

    /// Closes the store.
    fn close(self) -> Result;
}
