//! The parser's errors. Each names the line and the column.

use std::fmt::Display;

use super::Parser;
use crate::syntax::lexer::{Fault, Kind, Token};
use crate::{Ends, Error, Result};

/// How much of a token an error quotes.
const QUOTED_CHARACTERS: usize = 40;

impl Parser<'_> {
    /// Reports the first token that the lexer could not read.
    pub(super) fn check_tokens(&self) -> Result<()> {
        let faulty = self.tokens.iter().find_map(|token| Some((*token, token.fault()?)));
        let Some((token, fault)) = faulty else { return Ok(()) };
        let (number, text) = match fault {
            Fault::UnclosedQuote => {
                (105, format!("The quotation mark that opens {} is never closed", excerpt(token)))
            }
            Fault::UnclosedComment => (113, "A comment lacks its closing `*/`".to_owned()),
            Fault::CurlyQuote => {
                let straight = if token.text < "\u{201C}" { '\'' } else { '"' };
                let curly = token.text;
                (
                    102,
                    format!(
                        "Found the curly quote {curly}, as web pages and word processors write it; type {straight} instead"
                    ),
                )
            }
            Fault::Character => {
                let code = token.text.chars().next().map_or(0, u32::from);
                (
                    102,
                    format!(
                        "Incorrect syntax near the character `{}`, U+{code:04X}",
                        token.text.escape_debug()
                    ),
                )
            }
        };
        Err(self.error_at(token, number, text))
    }

    /// An error at the next token. `text` is a sentence without its full stop.
    pub(super) fn error(&self, number: u32, text: impl Display) -> Error {
        self.error_at(self.peek(), number, text)
    }

    pub(super) fn error_at(&self, token: Token<'_>, number: u32, text: impl Display) -> Error {
        let line_so_far = self.source[..token.offset].rsplit(['\n', '\r']).next().unwrap_or("");
        let column = line_so_far.trim_start_matches('\u{FEFF}').chars().count() + 1;
        Error::new(number, format!("{text} (line {}, column {column}).", token.line))
            .ending(Ends::Scope)
            .at_line(token.line)
    }

    pub(super) fn expected(&self, what: &str) -> Error {
        let token = self.peek();
        let near = excerpt(token);
        match token.kind {
            Kind::End => self
                .error(102, format!("Incorrect syntax: the text ends where {what} should follow")),
            Kind::Reserved => self
                .error(156, format!("Incorrect syntax near the keyword {near}: expected {what}")),
            _ if self.at("$ (") => self.unsupported("sqlcmd's $(variables)"),
            _ if self.at("{") => self.unsupported("ODBC escapes in braces"),
            _ if self.at("% %") => self.unsupported(format!("%%{}%%", self.ahead(2).text)),
            _ => self.error(102, format!("Incorrect syntax near {near}: expected {what}")),
        }
    }

    pub(super) fn unsupported(&self, feature: impl Display) -> Error {
        self.unsupported_at(self.peek(), feature)
    }

    pub(super) fn unsupported_at(&self, token: Token<'_>, feature: impl Display) -> Error {
        self.error_at(token, Error::UNSUPPORTED, format!("Rowtide does not support {feature}"))
    }

    /// Refuses, by its own words, any of `phrases` that comes next.
    pub(super) fn refuse(&self, phrases: &[&str]) -> Result<()> {
        phrases
            .iter()
            .find(|phrase| self.at(phrase))
            .map_or(Ok(()), |phrase| Err(self.unsupported(phrase)))
    }
}

fn excerpt(token: Token<'_>) -> String {
    let shown: String =
        token.text.chars().take_while(|c| !c.is_control()).take(QUOTED_CHARACTERS).collect();
    let more = if shown.len() < token.text.len() { "..." } else { "" };
    format!("`{shown}{more}`")
}
