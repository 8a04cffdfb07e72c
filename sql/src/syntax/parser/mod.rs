//! A recursive-descent parser, with one file for each family of constructs.
//!
//! It never backtracks, so its time is linear in the text. Every cycle of calls passes through
//! [`Parser::nested`], which enforces the nesting limit. This file holds the token cursor.

mod call;
mod cursor;
mod database;
mod ddl;
mod dml;
mod errors;
mod execute;
mod expr;
mod flow;
mod forms;
mod from;
mod hints;
mod module;
mod names;
mod query;
mod scope;
mod security;
mod set;
mod statement;
mod table;
mod xml;

pub(crate) use forms::Forms;
use scope::Scope;

use super::ast::Sourced;
use super::lexer::{Kind, Lexer, Token};
use super::{DoubleQuotes, MAX_NESTING, Source};
use crate::{Result, stack};

/// The list of tokens starts with room for at most this many, which is enough for most statements.
const FIRST_TOKENS: usize = 128;

/// A phrase, and the node that is made of what follows it.
type Opener<Part, Node> = (&'static str, fn(Part) -> Node);

pub(super) struct Parser<'a> {
    source: &'a str,
    tokens: Vec<Token<'a>>,
    /// For each opening parenthesis, the position of the one that closes it.
    closers: Vec<usize>,
    /// Stands for every position past the last token.
    end: Token<'a>,
    position: usize,
    depth: usize,
    quotes: DoubleQuotes,
    scope: Scope,
    /// Absent if literals stay in their statements.
    forms: Option<&'a mut Forms>,
}

/// Whether a batch is unfinished rather than wrong, or is a procedure, which any text may extend.
pub(super) fn awaits_more(text: &str) -> bool {
    let mut parser = Parser::new(Source::new(text));
    let is_procedure =
        parser.tokens.iter().take(4).any(|token| token.is_any(&["PROC", "PROCEDURE"]))
            && parser.at_any(&["CREATE", "ALTER"]);
    is_procedure || parser.batch(&[]).is_err_and(|error| error.number() == 102 && parser.at_end())
}

impl<'a> Parser<'a> {
    fn new(source: Source<'a>) -> Self {
        let mut tokens = Vec::with_capacity(FIRST_TOKENS.min(source.text.len() / 2));
        tokens.extend(Lexer::new(source.text, source.first_line));
        let mut closers = vec![tokens.len(); tokens.len()];
        let mut open = Vec::new();
        for (position, token) in tokens.iter().enumerate() {
            match token.text {
                "(" => open.push(position),
                ")" => open.pop().into_iter().for_each(|opener| closers[opener] = position),
                _ => {}
            }
        }
        let (offset, line) =
            tokens.last().map_or((0, source.first_line), |last| (last.end(), last.line));
        Self {
            source: source.text,
            tokens,
            closers,
            end: Token { kind: Kind::End, text: "", offset, line },
            position: 0,
            depth: 0,
            quotes: source.quotes,
            scope: Scope::with_nulls(source.nulls),
            forms: None,
        }
    }

    /// Parses all of `source` by `rule`.
    pub(super) fn whole<T>(
        source: Source<'a>,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut parser = Self::new(source);
        parser.check_tokens()?;
        let parsed = rule(&mut parser)?;
        if parser.at_end() { Ok(parsed) } else { Err(parser.expected("the end of the text")) }
    }

    fn token_at(&self, position: usize) -> Token<'a> {
        *self.tokens.get(position).unwrap_or(&self.end)
    }

    fn peek(&self) -> Token<'a> {
        self.token_at(self.position)
    }

    fn ahead(&self, distance: usize) -> Token<'a> {
        self.token_at(self.position + distance)
    }

    fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += 1;
        token
    }

    fn at_end(&self) -> bool {
        self.position >= self.tokens.len()
    }

    /// Whether the next tokens are the space-separated keywords or symbols of `phrase`.
    fn at(&self, phrase: &str) -> bool {
        self.phrase_end(phrase).is_some()
    }

    fn phrase_end(&self, phrase: &str) -> Option<usize> {
        let (mut rest, mut position) = (phrase.as_bytes(), self.position);
        loop {
            let text = self.tokens.get(position)?.text.as_bytes();
            let (word, after) = rest.split_at_checked(text.len())?;
            position += 1;
            match after {
                _ if !word.eq_ignore_ascii_case(text) => return None,
                [] => return Some(position),
                [b' ', more @ ..] => rest = more,
                _ => return None,
            }
        }
    }

    fn at_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.at(phrase))
    }

    fn eat(&mut self, phrase: &str) -> bool {
        self.phrase_end(phrase).map(|end| self.position = end).is_some()
    }

    fn eat_any(&mut self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.eat(phrase))
    }

    /// Eats the first of the phrases that comes next, and gives what it stands for.
    fn choose<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(phrase, _)| self.eat(phrase)).map(|&(_, meaning)| meaning)
    }

    fn expect(&mut self, phrase: &str) -> Result<()> {
        if self.eat(phrase) { Ok(()) } else { Err(self.expected(&format!("`{phrase}`"))) }
    }

    fn expect_choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        self.choose(choices).ok_or_else(|| {
            let phrases: Vec<_> = choices.iter().map(|(phrase, _)| format!("`{phrase}`")).collect();
            self.expected(&phrases.join(" or "))
        })
    }

    fn on_or_off(&mut self) -> Result<bool> {
        self.expect_choice(&[("ON", true), ("OFF", false)])
    }

    /// `[phrase rule]`
    fn after<T>(
        &mut self,
        phrase: &str,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        if self.eat(phrase) { rule(self).map(Some) } else { Ok(None) }
    }

    /// `rule, rule, ..`
    fn list<T>(&mut self, mut rule: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![rule(self)?];
        while self.eat(",") {
            items.push(rule(self)?);
        }
        Ok(items)
    }

    /// `(rule)`
    fn parenthesised<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let inside = self.nested(rule)?;
        self.expect(")")?;
        Ok(inside)
    }

    /// `(rule, rule, ..)`
    fn tuple<T>(&mut self, rule: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.parenthesised(|parser| parser.list(rule))
    }

    fn closer_of(&self, opener: usize) -> usize {
        self.closers.get(opener).copied().unwrap_or(self.tokens.len())
    }

    /// Passes over a parenthesised group, if one comes next.
    fn skip_group(&mut self) -> Result<()> {
        if self.at("(") {
            self.position = self.closer_of(self.position);
            self.expect(")")?;
        }
        Ok(())
    }

    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            let text = format!(
                "The text nests more than {MAX_NESTING} levels deep; break it into smaller statements"
            );
            return Err(self.error(191, text));
        }
        self.depth += 1;
        let parsed = stack::deeper(|| rule(self));
        self.depth -= 1;
        parsed
    }

    fn sourced<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<Sourced<T>> {
        let start = self.position;
        let node = rule(self)?;
        Ok(Sourced { node, text: self.text_from(start) })
    }

    /// The text from the token at `start` to the last one eaten. Strings in double quotes are
    /// rewritten, so that the text means the same whatever `QUOTED_IDENTIFIER` is when it is read.
    fn text_from(&self, start: usize) -> String {
        let mut text = String::new();
        let mut copied = self.token_at(start).offset;
        for token in self.tokens.get(start..self.position).unwrap_or_default() {
            text.push_str(&self.source[copied..token.offset]);
            if token.kind == Kind::DoubleQuoted && self.quotes == DoubleQuotes::String {
                text.extend(["'", &token.unquoted().replace('\'', "''"), "'"]);
            } else {
                text.push_str(token.text);
            }
            copied = token.end();
        }
        text
    }
}
