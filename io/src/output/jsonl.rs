//! JSON Lines. Numbers keep all their digits; dates, bytes and identifiers are strings, spelled as in CSV.

use std::io;
use std::ops::Range;

use arrow_schema::Schema;
use rowtide::types::arrow::ColumnReader;
use rowtide::types::{Type, Value};

use super::lines::LineFormat;
use super::{Result, column_types, distinct_names};

#[derive(Default)]
pub(super) struct JsonLines {
    /// Each column's type, and the text that comes before its value.
    members: Vec<(Type, Vec<u8>)>,
}

impl LineFormat for JsonLines {
    fn begin(&mut self, schema: &Schema, _: &mut Vec<u8>) -> Result<()> {
        self.members.clear();
        for (ty, name) in column_types(schema)?.into_iter().zip(distinct_names(schema)) {
            let mut prefix = if self.members.is_empty() { Vec::new() } else { vec![b','] };
            write_string(&name, &mut prefix)?;
            prefix.push(b':');
            self.members.push((ty, prefix));
        }
        Ok(())
    }

    fn write_rows(
        &self,
        columns: &[ColumnReader<'_>],
        rows: Range<usize>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let mut value = Value::Null;
        for row in rows {
            out.push(b'{');
            for (column, (ty, prefix)) in columns.iter().zip(&self.members) {
                out.extend_from_slice(prefix);
                column.load(row, &mut value)?;
                write_value(*ty, &value, out)?;
            }
            out.extend_from_slice(b"}\n");
        }
        Ok(())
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
