//! The words that database tools write for NULL. An import heeds them without quotes, so CSV output quotes them.

#[inline]
pub(crate) fn is_null_word(text: &[u8]) -> bool {
    matches!(text, b"NULL" | b"\\N")
}
