//! T-SQL text and its syntax tree.

pub mod ast;
