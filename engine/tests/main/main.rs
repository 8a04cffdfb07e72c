//! The engine, through its public API.

mod concurrency;
mod constraints;
mod ddl;
mod model;
mod races;
mod recovery;
mod statements;
mod support;
