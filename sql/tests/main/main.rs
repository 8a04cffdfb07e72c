//! T-SQL through the public API.

mod differential;
mod golden;
mod plans;
mod security;
mod session;
