//! `LIKE` and `PATINDEX`.
//!
//! A pattern is matched as it stands, with nothing compiled or allocated. Only the latest `%` is ever
//! retried, so the time is at most the product of the two lengths.

use std::str::Chars;

use rowtide::types::{Collation, Type, Value};

use super::function::Signature;
use super::{ExprType, Function};
use crate::{Error, Result};

/// Resolves `text LIKE pattern [ESCAPE escape]`, which gives a bit or NULL.
pub(crate) fn like(arguments: &[ExprType]) -> Result<Function> {
    let mut call = Signature::counted("LIKE", arguments, 2, 3)?;
    call.open_legacy_text(0)?;
    let ty = call.texts()?;
    let collation = call.collation();
    call.returns(Type::Bit, move |a| {
        let escape = a.values.get(2).map(escape_character).transpose()?;
        let (pattern, text) = (Pattern { text: a.text(1), escape, collation }, a.text(0));
        // Spaces at the end of the text count only in Unicode matching.
        let forgiven = if ty.is_national() { text } else { text.trim_end_matches(' ') };
        Ok(pattern.find(text, text.len() - forgiven.len()).is_some().into())
    })
}

/// `PATINDEX(pattern, text)`: where what follows the pattern's leading `%` starts, from 1; else 0.
pub(super) fn pattern_index(mut call: Signature<'_>) -> Result<Function> {
    call.open_legacy_text(1)?;
    call.texts()?;
    let collation = call.collation();
    let ty = call.position_type(1);
    call.returns(ty, move |a| {
        let (pattern, text) = (Pattern { text: a.text(0), escape: None, collation }, a.text(1));
        let start = pattern.find(text, text.len() - text.trim_end_matches(' ').len());
        Ok(start.map_or(0, |start| text[..start].chars().count() + 1).into())
    })
}

fn escape_character(value: &Value<'_>) -> Result<char> {
    let text = value.as_text().unwrap_or_default();
    text.parse().map_err(|_| Error::new(506, format!("ESCAPE takes one character, not '{text}'.")))
}

struct Pattern<'p> {
    text: &'p str,
    escape: Option<char>,
    collation: Collation,
}

impl Pattern<'_> {
    /// Matches the whole of `text`, of which up to `slack` bytes may be left over. Gives the offset
    /// of the first character that a leading `%` did not take.
    fn find(&self, text: &str, slack: usize) -> Option<usize> {
        let (mut pattern, mut rest) = (self.text.chars(), text.chars());
        let after_leading_wildcards = self.text.trim_start_matches('%').len();
        let mut retry: Option<(Chars<'_>, Chars<'_>)> = None;
        let mut start = 0;
        loop {
            let matched = match pattern.next() {
                None if rest.as_str().len() <= slack => return Some(start),
                None => false,
                Some('%') if self.escape != Some('%') => {
                    if pattern.as_str().is_empty() {
                        return Some(start);
                    }
                    retry = Some((pattern.clone(), rest.clone()));
                    true
                }
                Some(first) => rest.next().is_some_and(|c| self.element(first, &mut pattern, c)),
            };
            if !matched {
                let (after_wildcard, from) = retry.as_mut()?;
                from.next()?;
                (pattern, rest) = (after_wildcard.clone(), from.clone());
                if pattern.as_str().len() == after_leading_wildcards {
                    start = text.len() - rest.as_str().len();
                }
            }
        }
    }

    /// Whether the element that begins with `first`, and goes on in `pattern`, matches a character.
    #[inline]
    fn element(&self, first: char, pattern: &mut Chars<'_>, character: char) -> bool {
        let fold = |character| self.collation.fold_char(character);
        match first {
            _ if Some(first) == self.escape => pattern.next().map(fold) == Some(fold(character)),
            '_' => true,
            '[' => self.class(pattern, fold(character)).unwrap_or(false),
            _ => fold(first) == fold(character),
        }
    }

    /// Reads a class such as `^a-f0]`; `None` if it is not closed.
    fn class(&self, pattern: &mut Chars<'_>, folded: char) -> Option<bool> {
        let negated = pattern.as_str().starts_with('^') && pattern.next().is_some();
        let mut found = false;
        loop {
            let low = match pattern.next()? {
                escape if Some(escape) == self.escape => pattern.next()?,
                ']' => return Some(found != negated),
                low => low,
            };
            let is_range = pattern.as_str().starts_with('-') && !pattern.as_str().starts_with("-]");
            let high = if is_range { pattern.nth(1)? } else { low };
            let [low, high] = [low, high].map(|end| self.collation.fold_char(end));
            found |= (low..=high).contains(&folded);
        }
    }
}
