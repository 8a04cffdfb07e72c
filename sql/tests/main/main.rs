//! T-SQL through the public API.

mod cdc;
mod differential;
mod golden;
mod plans;
mod security;
mod session;
