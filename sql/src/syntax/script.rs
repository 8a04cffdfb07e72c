//! Scripts: batches between `GO` lines.
//!
//! `GO` separates only when it is alone on its line, but for a count and a comment, and never from
//! inside a string or a comment.

use super::lexer::{Fault, Kind, Lexer, Token};

/// One batch of a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScriptBatch<'a> {
    /// Its text, without the `GO`.
    pub text: &'a str,
    /// The script's line on which the text starts, from 1.
    pub first_line: u32,
    /// How often it runs: the count after `GO`.
    pub repeat: u32,
}

/// Cuts a script into its batches, leaving out those that hold no statement.
pub fn batches(script: &str) -> impl Iterator<Item = ScriptBatch<'_>> {
    let mut tokens = Lexer::new(script, 1);
    let (mut start, mut first_line) = (0, 1);
    std::iter::from_fn(move || {
        let mut previous: Option<Token<'_>> = None;
        for token in tokens.by_ref() {
            if token.offset < start {
                continue;
            }
            let Some((repeat, end)) = separator(script, previous, token) else {
                previous = Some(token);
                continue;
            };
            let batch = ScriptBatch { text: &script[start..token.offset], first_line, repeat };
            let ends_line = script[..end].ends_with(['\n', '\r']);
            (start, first_line) = (end, token.line.saturating_add(ends_line.into()));
            if previous.is_some() {
                return Some(batch);
            }
        }
        previous.map(|_| ScriptBatch { text: &script[start..], first_line, repeat: 1 })
    })
}

/// If `token` is a separating `GO`: its count, and where the next batch starts.
fn separator(script: &str, previous: Option<Token<'_>>, token: Token<'_>) -> Option<(u32, usize)> {
    let starts_line =
        |previous: Token<'_>| script[previous.end()..token.offset].contains(['\n', '\r']);
    if !token.is("GO") || !previous.is_none_or(starts_line) {
        return None;
    }
    let rest = &script[token.end()..];
    let line = &rest[..rest.find(['\n', '\r']).unwrap_or(rest.len())];
    let mut repeat = None;
    for word in Lexer::new(line, 1) {
        match word.kind {
            Kind::Integer if repeat.is_none() => repeat = Some(word.text.parse().ok()?),
            Kind::Symbol if word.is(";") => {}
            Kind::Invalid(Fault::UnclosedComment) => {
                return Some((repeat.unwrap_or(1), token.end() + word.offset));
            }
            _ => return None,
        }
    }
    let line_break =
        ["\r\n", "\n", "\r"].into_iter().find(|end| rest[line.len()..].starts_with(end));
    Some((repeat.unwrap_or(1), token.end() + line.len() + line_break.map_or(0, str::len)))
}

/// Whether someone typing `text` has finished: it ends with a `GO` line, or with a semicolon that
/// closes a whole batch. Only `GO` ends a procedure, whose body runs to the end of its batch.
pub fn is_complete(text: &str) -> bool {
    let (previous, last) = Lexer::new(text, 1)
        .filter(|token| token.kind != Kind::Integer)
        .fold((None, None), |(_, last), token| (last, Some(token)));
    let Some(last) = last else { return true };
    if separator(text, previous, last).is_some() {
        return true;
    }
    last.is(";") && batches(text).last().is_none_or(|batch| !super::parser::awaits_more(batch.text))
}
