//! Functions that look for one text in another, under the collation of both.

use std::borrow::Cow;

use rowtide::types::{Collation, Type};

use super::Definition;
use super::text::{offset, roomy};
use crate::scalar::Function;
use crate::scalar::arithmetic::cut;
use crate::scalar::function::{Signature, check_size};
use crate::scalar::like::pattern_index;
use crate::{Error, Result};

pub(super) const FUNCTIONS: &[Definition] = &[
    ("CHARINDEX", 2, 3, char_index),
    ("PATINDEX", 2, 2, pattern_index),
    ("REPLACE", 3, 3, replace),
    ("TRANSLATE", 3, 3, translate),
];

/// The text with each character folded: positions in characters stay the same.
fn folded(text: &str, collation: Collation) -> Cow<'_, str> {
    let characters = || text.chars().map(|character| collation.fold_char(character));
    if characters().eq(text.chars()) { text.into() } else { characters().collect() }
}

fn char_index(mut call: Signature<'_>) -> Result<Function> {
    call.open_legacy_text(1)?;
    call.text(0)?;
    call.text(1)?;
    call.coerce(2, Type::BigInt)?;
    let (ty, collation) = (call.position_type(1), call.collation());
    call.returns(ty, move |a| {
        let (wanted, text) = (folded(a.text(0), collation), folded(a.text(1), collation));
        let start = offset(&text, a.int_or(2, 1).saturating_sub(1));
        let found = text[start..].find(&*wanted).filter(|_| !wanted.is_empty());
        Ok(found.map_or(0, |found| text[..start + found].chars().count() + 1).into())
    })
}

fn replace(mut call: Signature<'_>) -> Result<Function> {
    let (ty, collation) = (roomy(call.texts()?), call.collation());
    call.returns(ty, move |mut a| {
        if a.text(1).is_empty() {
            return cut(a.take(0), ty);
        }
        let (wanted, text) = (folded(a.text(1), collation), folded(a.text(0), collation));
        let wanted_characters = wanted.chars().count();
        // Folding may change a character's width, so the original is followed by characters.
        let (mut original, mut replaced) = (a.text(0).chars(), String::new());
        for (index, kept) in text.split(&*wanted).enumerate() {
            if index > 0 {
                original.nth(wanted_characters - 1);
                replaced += a.text(2);
                check_size(replaced.len())?;
            }
            replaced.extend(original.by_ref().take(kept.chars().count()));
        }
        cut(replaced.into(), ty)
    })
}

fn translate(mut call: Signature<'_>) -> Result<Function> {
    let (ty, collation) = (roomy(call.texts()?), call.collation());
    call.returns(ty, move |a| {
        let (from, to) = (folded(a.text(1), collation), a.text(2));
        if from.chars().count() != to.chars().count() {
            return Err(Error::new(9828, "The two lists of TRANSLATE must be of one length."));
        }
        let translated = |character| {
            let folded = collation.fold_char(character);
            from.chars()
                .zip(to.chars())
                .find(|pair| pair.0 == folded)
                .map_or(character, |pair| pair.1)
        };
        cut(a.text(0).chars().map(translated).collect::<String>().into(), ty)
    })
}
