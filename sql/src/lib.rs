//! T-SQL and SQL Server's Change Data Capture surface for Rowtide.

mod error;

pub use error::{Ends, Error, Result};
