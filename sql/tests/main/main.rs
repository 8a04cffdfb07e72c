//! T-SQL through the public API.

mod golden;
mod security;
mod session;
