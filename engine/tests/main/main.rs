//! The engine, through its public API.

mod concurrency;
mod constraints;
mod ddl;
mod model;
mod races;
mod recovery;
mod segments;
mod statements;
mod support;
