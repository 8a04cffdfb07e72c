//! JSON Lines. Numbers keep all their digits; dates, bytes and identifiers are strings, spelled as in CSV.

use std::io;

use arrow_schema::Schema;
use rowtide::types::{Type, Value};

use super::lines::LineFormat;
use super::{OutputError, Result, column_types, distinct_names};

#[derive(Default)]
pub(super) struct JsonLines {
    /// Each column's type, and the text that comes before its value.
    members: Vec<(Type, Vec<u8>)>,
}

impl LineFormat for JsonLines {
    const BETWEEN_SETS: &[u8] = b"";
    const LINE_START: &[u8] = b"{";
    const LINE_END: &[u8] = b"}\n";

    fn describe(&mut self, schema: &Schema) -> Result<Vec<u8>> {
        self.members.clear();
        for (ty, name) in column_types(schema)?.into_iter().zip(distinct_names(schema)) {
            let mut prefix = if self.members.is_empty() { Vec::new() } else { vec![b','] };
            write_string(&name, &mut prefix)?;
            prefix.push(b':');
            self.members.push((ty, prefix));
        }
        Ok(Vec::new())
    }

    #[inline(always)]
    fn write_field(&self, position: usize, value: &Value<'_>, out: &mut Vec<u8>) -> Result<()> {
        let Some((ty, prefix)) = self.members.get(position) else {
            return Err(OutputError::StrayRow);
        };
        out.extend_from_slice(prefix);
        Ok(write_value(*ty, value, out)?)
    }
}

#[inline]
pub(super) fn write_value(ty: Type, value: &Value<'_>, out: &mut Vec<u8>) -> io::Result<()> {
    match value {
        Value::Null => out.extend_from_slice(b"null"),
        Value::Bit(bit) => out.extend_from_slice(if *bit { b"true" } else { b"false" }),
        Value::Text(text) => write_string(text, out)?,
        number @ (Value::Int(_) | Value::Decimal(_)) => ty.write_text(number, out),
        number @ Value::Float(float) if float.is_finite() => ty.write_text(number, out),
        other => {
            out.push(b'"');
            ty.write_text(other, out);
            out.push(b'"');
        }
    }
    Ok(())
}

pub(super) fn write_string(text: &str, out: &mut Vec<u8>) -> io::Result<()> {
    Ok(serde_json::to_writer(out, text)?)
}
