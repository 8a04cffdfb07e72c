//! T-SQL through the public API.

mod cdc;
mod differential;
mod feeds;
mod forms;
mod golden;
mod memory;
mod plans;
mod security;
mod session;
