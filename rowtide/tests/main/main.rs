//! The store as an embedder uses it.

mod cleanup;
mod commit_index;
mod concurrency;
mod ddl;
mod durability;
mod example;
mod feeds;
mod files;
mod instances;
mod jobs;
mod kill;
mod model;
mod process;
mod random;
mod support;
