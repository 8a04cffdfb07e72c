//! Keeping text in a CSV file from becoming a formula when a spreadsheet opens it.
//!
//! Such text is written in quotes behind an apostrophe. Text that already looks guarded gets one more, so reading
//! always gives the original back.

/// What a CSV file does about text such as `=SUM(A1)` or `@name`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Formulas {
    /// It stands behind an apostrophe, which writing adds and reading removes.
    #[default]
    Guarded,
    /// It stands as it is.
    Verbatim,
}

impl Formulas {
    /// Whether `text` is written behind an apostrophe.
    #[inline]
    pub(crate) fn guards(self, text: &[u8]) -> bool {
        // Signed numbers, phone numbers and offsets can name no cell and call no function.
        let harmless = |rest: &[u8]| rest.iter().all(|byte| b"0123456789 .,:-/()".contains(byte));
        let apostrophes = text.iter().take_while(|&&byte| byte == b'\'').count();
        self == Self::Guarded
            && match &text[apostrophes..] {
                [b'=' | b'@' | b'\t' | b'\r', _, ..] => true,
                [b'+' | b'-', rest @ ..] => !harmless(rest),
                _ => false,
            }
    }
}
