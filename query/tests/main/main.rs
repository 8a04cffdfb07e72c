//! The queries, on a real engine and capture whose files are in memory.

mod fixture;
mod model;
mod ranges;
mod shapes;
mod times;
