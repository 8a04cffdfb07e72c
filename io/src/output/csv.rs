//! CSV that imports back to the same values.
//!
//! Quotes carry meaning, which is why no general CSV writer does this: they tell the empty text from NULL, the text
//! `NULL` from the word for it, and a space that belongs to a text from padding.

use std::ops::Range;

use arrow_schema::Schema;
use rowtide::types::arrow::ColumnReader;
use rowtide::types::{Type, Value};

use super::lines::LineFormat;
use super::{Result, column_types};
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

const fn is_special(byte: u8) -> bool {
    (byte == b',') | (byte == b'"') | (byte == b'\n') | (byte == b'\r') | (byte == b'\t')
}

pub(super) struct Csv {
    formulas: Formulas,
    /// The types of the current set; `None` before the first.
    types: Option<Vec<Type>>,
}

impl Csv {
    pub(super) fn new(formulas: Formulas) -> Self {
        Self { formulas, types: None }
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
    fn begin(&mut self, schema: &Schema, out: &mut Vec<u8>) -> Result<()> {
        if self.types.replace(column_types(schema)?).is_some() {
            out.push(b'\n');
        }
        for (position, field) in schema.fields().iter().enumerate() {
            if position > 0 {
                out.push(b',');
            }
            if !field.name().is_empty() {
                self.write_text(field.name().as_bytes(), out);
            }
        }
        out.push(b'\n');
        Ok(())
    }

    fn write_rows(
        &self,
        columns: &[ColumnReader<'_>],
        rows: Range<usize>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let types = self.types.as_deref().unwrap_or_default();
        let mut value = Value::Null;
        for row in rows {
            for (position, (column, ty)) in columns.iter().zip(types).enumerate() {
                if position > 0 {
                    out.push(b',');
                }
                column.load(row, &mut value)?;
                match &value {
                    Value::Null => {}
                    Value::Text(text) => self.write_text(text.as_bytes(), out),
                    other => ty.write_text(other, out),
                }
            }
            out.push(b'\n');
        }
        Ok(())
    }
}
