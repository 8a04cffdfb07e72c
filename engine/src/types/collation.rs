//! How text and names compare.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::folding::fold_char;

/// The rule by which a column's text is equal and ordered. The column keeps what was typed either way.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
pub enum Collation {
    /// By UTF-8 bytes, which is by code point.
    #[default]
    Binary,
    /// T-SQL's default: by code point, without case and trailing spaces. Binary values lose their trailing zeros.
    CaseInsensitive,
    /// T-SQL's case-sensitive collations: as `CaseInsensitive`, but case counts.
    CaseSensitive,
}

impl Collation {
    /// Orders two texts.
    #[inline]
    pub fn compare(self, left: &str, right: &str) -> Ordering {
        match self {
            Self::Binary => left.cmp(right),
            Self::CaseSensitive => left.trim_end_matches(' ').cmp(right.trim_end_matches(' ')),
            Self::CaseInsensitive => {
                folded(left.trim_end_matches(' ')).cmp(folded(right.trim_end_matches(' ')))
            }
        }
    }

    /// The text that all texts equal to `text` have in common.
    pub fn fold(self, text: &str) -> Cow<'_, str> {
        if self == Self::Binary {
            return text.into();
        }
        let text = text.trim_end_matches(' ');
        if self == Self::CaseSensitive || folded(text).eq(text.chars()) {
            text.into()
        } else {
            folded(text).collect()
        }
    }

    /// The character that all characters equal to `character` have in common.
    #[inline]
    pub fn fold_char(self, character: char) -> char {
        if self == Self::CaseInsensitive { fold_char(character) } else { character }
    }

    /// The bytes that count in a comparison: all, or all but the `padding` at the end.
    #[inline]
    pub(super) fn significant(self, bytes: &[u8], padding: u8) -> &[u8] {
        if self == Self::Binary { bytes } else { unpadded(bytes, padding) }
    }
}

/// The form in which names of tables, columns and everything else are compared.
pub fn fold_name(name: &str) -> String {
    Collation::CaseInsensitive.fold(name).into_owned()
}

/// Whether two names have the same [`fold_name`].
#[inline]
pub fn same_name(left: &str, right: &str) -> bool {
    if left.is_ascii() && right.is_ascii() {
        return left.trim_end_matches(' ').eq_ignore_ascii_case(right.trim_end_matches(' '));
    }
    Collation::CaseInsensitive.compare(left, right).is_eq()
}

#[inline]
pub(super) fn unpadded(bytes: &[u8], padding: u8) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != padding).map_or(0, |last| last + 1)]
}

#[inline]
fn folded(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(fold_char)
}
