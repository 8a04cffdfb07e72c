//! T-SQL and SQL Server's Change Data Capture surface for Rowtide.

mod error;
mod scalar;
mod stack;
pub mod syntax;

pub use error::{Ends, Error, Result};
