//! The syntax tree of T-SQL.
//!
//! Invariants that the parser gives every reader of a tree:
//! - Its depth is bounded. Operator chains, joins and set operations are flat
//!   lists, so a recursive walk cannot overflow the stack.
//! - Conditions stand only where T-SQL wants a condition, and values only where
//!   it wants a value.
//! - Every variable was declared, and carries its slot in its batch.
//! - Names are unquoted and keep the case in which they were typed.
//! - Hints that cannot change a result are already gone.

mod ddl;
mod dml;
mod expr;
mod name;
mod query;
mod security;
mod statement;

pub use ddl::*;
pub use dml::*;
pub use expr::*;
pub use name::*;
pub use query::*;
pub use security::*;
pub use statement::*;
