//! The `rowtide` binary, as a user's shell runs it.
#![cfg(unix)]

mod changes;
mod feeds;
mod import;
mod manual;
mod shell;
mod sql;
mod upkeep;
