//! T-SQL text and its syntax tree.
//!
//! A script is cut into batches at its `GO` lines, and a batch is parsed whole before any of it
//! runs. The parser knows no catalog: it refuses only what the text alone shows to be wrong or
//! unsupported, and says where.

pub mod ast;
mod keywords;
mod lexer;
mod parser;
mod script;

use std::sync::Arc;

use ast::{Batch, Ddl, Expr, Module, ObjectName, Parameter, StatementKind};
pub(crate) use parser::Forms;
use parser::Parser;
pub use script::{ScriptBatch, batches, is_complete};

use crate::{Error, Result};

/// How deeply parentheses, subqueries, `CASE` expressions and blocks may nest, all counted together.
pub const MAX_NESTING: usize = 128;

/// What double quotes enclose, which `SET QUOTED_IDENTIFIER` decides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum DoubleQuotes {
    #[default]
    Name,
    String,
}

/// Text to parse, with what its reading depends on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Source<'a> {
    pub text: &'a str,
    /// The number of its first line within its script.
    pub first_line: u32,
    pub quotes: DoubleQuotes,
    /// Parameters that were given as NULL without a type. They read as the literal, which suits any.
    pub nulls: &'a [String],
}

impl<'a> Source<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { text, first_line: 1, quotes: DoubleQuotes::Name, nulls: &[] }
    }

    /// Statements may come as [`StatementKind::Lifted`], with a form that is in `forms` afterwards.
    pub(crate) fn parse(self, parameters: &[Parameter], forms: &'a mut Forms) -> Result<Batch> {
        Parser::whole(self, |parser| {
            parser.share(forms);
            parser.batch(parameters)
        })
    }
}

/// Parses one batch, in which `parameters` are declared already.
pub fn parse_batch(text: &str, parameters: &[Parameter]) -> Result<Batch> {
    Parser::whole(Source::new(text), |parser| parser.batch(parameters))
}

/// Parses declarations such as `@id int, @name nvarchar(20) OUTPUT`.
pub fn parse_parameters(text: &str) -> Result<Vec<Parameter>> {
    Parser::whole(Source::new(text), Parser::parameters)
}

/// Parses the definition of a view, procedure or function.
pub fn parse_module(text: &str) -> Result<Arc<Module>> {
    if let Some(statement) = parse_batch(text, &[])?.statements.pop()
        && let StatementKind::Ddl(ddl) = statement.kind
        && let Ddl::Define(_, module) = ddl.node
    {
        return Ok(module);
    }
    Err(Error::new(102, "The text does not define a view, a procedure or a function."))
}

/// Parses a value, such as a default or the formula of a computed column.
pub fn parse_value(text: &str) -> Result<Expr> {
    Parser::whole(Source::new(text), Parser::value)
}

/// Parses a condition, such as that of a `CHECK` constraint.
pub fn parse_condition(text: &str) -> Result<Expr> {
    Parser::whole(Source::new(text), Parser::condition)
}

/// Splits a name that was given as a string into its unquoted parts; an omitted part is empty.
///
/// Unlike in a statement, a part needs no brackets around spaces or reserved words.
pub fn parse_name_parts(text: &str) -> Option<Vec<String>> {
    let mut parts = Vec::new();
    let mut rest = text;
    loop {
        let after = if rest.trim_start().starts_with(['[', '"']) {
            let token =
                lexer::Lexer::new(rest, 1).next().filter(|token| token.fault().is_none())?;
            parts.push(token.unquoted());
            rest.get(token.end()..)?.trim_start()
        } else {
            let (part, after) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
            parts.push(part.trim_end().to_owned());
            after
        };
        if after.is_empty() {
            return Some(parts);
        }
        rest = after.strip_prefix('.')?;
    }
}

/// Reads an object's name that was given as a string, as `OBJECT_ID` does.
pub fn parse_object_name(text: &str) -> Option<ObjectName> {
    ObjectName::from_parts(parse_name_parts(text)?)
}

/// Writes a name in brackets, so that it parses back to itself whatever it holds.
pub fn quote_name(name: &str) -> String {
    format!("[{}]", name.replace(']', "]]"))
}

/// Writes a name as it is if it parses back to itself, and otherwise in brackets.
pub fn spell_name(name: &str) -> String {
    match lexer::Lexer::new(name, 1).next() {
        Some(token) if token.kind == lexer::Kind::Word && token.text == name => name.to_owned(),
        _ => quote_name(name),
    }
}

#[cfg(test)]
mod tests;
