//! The workloads, and the one way in which every writer is timed and checked.
//!
//! It depends on no store, so Rowtide and its native peers run the very same code. The same seed
//! gives the same changes in every program.

mod answer;
mod arguments;
mod backlog;
mod order;
mod orders;
mod sets;
pub mod shapes;
mod threads;
mod words;
mod writes;

pub use arguments::Arguments;
pub use backlog::{Backlog, measure_backlog};
pub use order::{COLUMNS, Change, Field, KeyKind, Order, PRICE, QUANTITY, UPDATED_AT};
pub use orders::Orders;
pub use sets::{SetWork, SetWriter, measure_set};
pub use threads::{SharedWriter, measure_threads, thread_of};
pub use writes::{Writer, load, measure_writes};

/// A benchmark only reports its errors.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
