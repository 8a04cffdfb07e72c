//! CSV that imports back to the same values.
//!
//! Quotes carry meaning, which is why no general CSV writer does this: they tell the empty text from NULL, the text
//! `NULL` from the word for it, and a space that belongs to a text from padding.

use arrow_schema::Schema;
use rowtide::types::{Type, Value};

use super::lines::LineFormat;
use super::{OutputError, Result, column_types};
use crate::Formulas;
use crate::null_word::is_null_word;

/// Up to this length a table finds special bytes faster than vector instructions do.
const SHORT_TEXT_BYTES: usize = 48;
static IS_SPECIAL: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < table.len() {
        table[byte] = is_special(byte as u8);
        byte += 1;
    }
    table
};

#[inline(always)]
const fn is_special(byte: u8) -> bool {
    (byte == b',') | (byte == b'"') | (byte == b'\n') | (byte == b'\r') | (byte == b'\t')
}

pub(super) struct Csv {
    formulas: Formulas,
    /// The types of the current set.
    types: Vec<Type>,
}

impl Csv {
    pub(super) fn new(formulas: Formulas) -> Self {
        Self { formulas, types: Vec::new() }
    }

    #[inline]
    fn write_text(&self, text: &[u8], out: &mut Vec<u8>) {
        let special = if text.len() <= SHORT_TEXT_BYTES {
            text.iter().fold(false, |any, &byte| any | IS_SPECIAL[usize::from(byte)])
        } else {
            // Without an early exit the test of all bytes is vectorized.
            text.iter().fold(0, |any, &byte| any | u8::from(is_special(byte))) != 0
        };
        let (guarded, padded) =
            (self.formulas.guards(text), matches!(text, [] | [b' ', ..] | [.., b' ']));
        if !(special || guarded || padded || is_null_word(text)) {
            return out.extend_from_slice(text);
        }
        out.extend_from_slice(if guarded { b"\"'" } else { b"\"" });
        for run in text.split_inclusive(|&byte| byte == b'"') {
            out.extend_from_slice(run);
            if run.ends_with(b"\"") {
                out.push(b'"');
            }
        }
        out.push(b'"');
    }
}

impl LineFormat for Csv {
    const BETWEEN_SETS: &[u8] = b"\n";
    const LINE_START: &[u8] = b"";
    const LINE_END: &[u8] = b"\n";

    fn describe(&mut self, schema: &Schema) -> Result<Vec<u8>> {
        self.types = column_types(schema)?;
        let mut header = Vec::new();
        for (position, field) in schema.fields().iter().enumerate() {
            if position > 0 {
                header.push(b',');
            }
            if !field.name().is_empty() {
                self.write_text(field.name().as_bytes(), &mut header);
            }
        }
        header.push(b'\n');
        Ok(header)
    }

    #[inline(always)]
    fn write_field(&self, position: usize, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        let Some(ty) = self.types.get(position) else { return Err(OutputError::StrayRow) };
        if position > 0 {
            out.push(b',');
        }
        match value {
            Value::Null => {}
            Value::Text(text) => self.write_text(text.as_bytes(), out),
            other => ty.write_text(other, out),
        }
        Ok(())
    }
}
