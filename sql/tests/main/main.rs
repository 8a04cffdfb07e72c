//! T-SQL through the public API.

mod golden;
mod session;
