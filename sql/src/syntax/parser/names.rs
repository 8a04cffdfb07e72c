//! Names, aliases, types and the plain numbers and strings of the grammar.

use std::str::FromStr;

use super::Parser;
use crate::Result;
use crate::syntax::DoubleQuotes;
use crate::syntax::ast::{DataType, ObjectName, TypeSize};
use crate::syntax::lexer::{Kind, Token};

const MAX_NAME_CHARACTERS: usize = 128;

/// The standard's spellings of several words. A longer one precedes its prefix.
const TYPE_PHRASES: [(&str, &str); 9] = [
    ("DOUBLE PRECISION", "float"),
    ("NATIONAL CHARACTER VARYING", "nvarchar"),
    ("NATIONAL CHAR VARYING", "nvarchar"),
    ("NATIONAL CHARACTER", "nchar"),
    ("NATIONAL CHAR", "nchar"),
    ("NATIONAL TEXT", "ntext"),
    ("CHARACTER VARYING", "varchar"),
    ("CHAR VARYING", "varchar"),
    ("BINARY VARYING", "varbinary"),
];

impl Parser<'_> {
    pub(super) fn is_name(&self, token: Token<'_>) -> bool {
        match token.kind {
            Kind::Word | Kind::Bracketed => true,
            Kind::DoubleQuoted => self.quotes == DoubleQuotes::Name,
            _ => false,
        }
    }

    pub(super) fn is_string(&self, token: Token<'_>) -> bool {
        match token.kind {
            Kind::String | Kind::NString => true,
            Kind::DoubleQuoted => self.quotes == DoubleQuotes::String,
            _ => false,
        }
    }

    /// Whether a name comes next that cannot be the start of the next statement.
    pub(super) fn at_trailing_name(&self) -> bool {
        self.is_name(self.peek())
            && !self.ahead(1).is(":")
            && !self.at_any(&["THROW", "ENABLE TRIGGER", "DISABLE TRIGGER"])
    }

    pub(super) fn name(&mut self) -> Result<String> {
        let token = self.peek();
        if token.kind == Kind::Reserved {
            return Err(self.expected("a name, which needs [brackets] if it is a keyword"));
        }
        if !self.is_name(token) {
            return Err(self.expected("a name"));
        }
        self.take_as_name()
    }

    pub(super) fn take_as_name(&mut self) -> Result<String> {
        let name = self.peek().unquoted();
        if name.is_empty() {
            return Err(self.error(1038, "A name cannot be empty"));
        }
        if name.chars().nth(MAX_NAME_CHARACTERS).is_some() {
            return Err(self
                .error(103, format!("A name can have at most {MAX_NAME_CHARACTERS} characters")));
        }
        self.advance();
        Ok(name)
    }

    pub(super) fn name_or_string(&mut self) -> Result<String> {
        if self.is_string(self.peek()) { self.take_as_name() } else { self.name() }
    }

    pub(super) fn string(&mut self) -> Result<String> {
        if self.is_string(self.peek()) {
            Ok(self.advance().unquoted())
        } else {
            Err(self.expected("a string"))
        }
    }

    /// Any keyword, in upper case.
    pub(super) fn word(&mut self, what: &str) -> Result<String> {
        if self.peek().is_word() { Ok(self.advance().upper()) } else { Err(self.expected(what)) }
    }

    /// A whole number, with its sign.
    pub(super) fn integer<T: FromStr>(&mut self) -> Result<T> {
        let sign = self.choose(&[("-", "-"), ("+", "")]).unwrap_or("");
        let token = self.peek();
        if token.kind != Kind::Integer {
            return Err(self.expected("a whole number"));
        }
        let number = format!("{sign}{}", token.text)
            .parse()
            .map_err(|_| self.expected("a number within range"))?;
        self.advance();
        Ok(number)
    }

    /// `a.b..c`, stopping before `.*`. An omitted part is empty.
    pub(super) fn name_parts(&mut self) -> Result<Vec<String>> {
        let mut parts = vec![self.name()?];
        while !self.at(". *") && self.eat(".") {
            parts.push(if self.at(".") { String::new() } else { self.name()? });
        }
        Ok(parts)
    }

    pub(super) fn object_name(&mut self) -> Result<ObjectName> {
        let start = self.peek();
        let parts = self.name_parts()?;
        self.object_name_of(start, parts)
    }

    pub(super) fn object_name_of(
        &self,
        start: Token<'_>,
        parts: Vec<String>,
    ) -> Result<ObjectName> {
        match ObjectName::from_parts(parts) {
            Some(name) if name.name.starts_with("##") => {
                Err(self.unsupported_at(start, "global ##temporary tables"))
            }
            Some(name) => Ok(name),
            None => {
                Err(self
                    .unsupported_at(start, "names of four parts, which refer to linked servers"))
            }
        }
    }

    /// `[(name, ..)]`
    pub(super) fn column_list(&mut self) -> Result<Vec<String>> {
        if self.at("(") && !self.at_parenthesised_query() {
            self.tuple(Self::name)
        } else {
            Ok(Vec::new())
        }
    }

    pub(super) fn data_type(&mut self) -> Result<DataType> {
        let (schema, name) = match self.choose(&TYPE_PHRASES) {
            Some(name) => (None, name.to_owned()),
            None if !self.is_name(self.peek()) => return Err(self.expected("a data type")),
            None => {
                let first = self.name()?;
                match self.after(".", Self::name)? {
                    Some(name) => (Some(first), name),
                    None => (None, first),
                }
            }
        };
        if name.eq_ignore_ascii_case("xml") && self.at("(") && self.is_name(self.ahead(1)) {
            return Err(self.unsupported("xml with a schema collection"));
        }
        let size = if self.eat("( MAX )") {
            TypeSize::Max
        } else if self.at("(") && !self.at_parenthesised_query() {
            self.parenthesised(|parser| {
                let first = parser.integer()?;
                Ok(parser
                    .after(",", Self::integer)?
                    .map_or(TypeSize::One(first), |scale| TypeSize::Two(first, scale)))
            })?
        } else {
            TypeSize::Default
        };
        Ok(DataType { schema, name, size })
    }
}
