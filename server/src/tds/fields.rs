//! The protocol's small fields: little-endian numbers, and UTF-16 text behind its length.

use encoding_rs::UTF_16LE;
use rowtide_sql::Error;

use super::Fault;

/// The unread rest of a message.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a>(pub(super) &'a [u8]);

impl<'a> Fields<'a> {
    pub(super) fn take(&mut self, len: usize) -> Result<&'a [u8], Fault> {
        self.0.split_off(..len).ok_or(Fault::Malformed("a field runs past the end of its message"))
    }

    /// A number of `len` bytes, at most eight.
    pub(super) fn unsigned(&mut self, len: usize) -> Result<u64, Fault> {
        Ok(self.take(len)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    pub(super) fn size(&mut self, len: usize) -> Result<usize, Fault> {
        Ok(self.unsigned(len)?.try_into().unwrap_or(usize::MAX))
    }

    pub(super) fn byte(&mut self) -> Result<u8, Fault> {
        Ok(self.unsigned(1)? as u8)
    }

    pub(super) fn text(&mut self, units: usize) -> Result<String, Fault> {
        utf16(self.take(2 * units)?)
    }

    /// Text behind a count of `len` bytes.
    pub(super) fn counted_text(&mut self, len: usize) -> Result<String, Fault> {
        let units = self.size(len)?;
        self.text(units)
    }
}

pub(super) fn utf16(bytes: &[u8]) -> Result<String, Fault> {
    let text = UTF_16LE.decode_without_bom_handling_and_without_replacement(bytes);
    text.map(Into::into)
        .ok_or_else(|| Fault::Refused(Error::unsupported("Text that is not well-formed UTF-16")))
}

/// Appends the low `len` bytes of `number`.
#[inline]
pub(super) fn put(out: &mut Vec<u8>, number: u64, len: usize) {
    let end = out.len() + len;
    out.extend_from_slice(&number.to_le_bytes());
    out.truncate(end);
}

#[inline]
pub(super) fn put_utf16(out: &mut Vec<u8>, text: &str) {
    if text.is_ascii() {
        let start = out.len();
        out.resize(start + 2 * text.len(), 0);
        out[start..]
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(text.bytes())
            .for_each(|(unit, byte)| *unit = [byte, 0]);
    } else {
        out.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    }
}

/// Appends what `body` writes, behind its size in `len` bytes, and returns that size.
#[inline]
pub(super) fn put_sized(out: &mut Vec<u8>, len: usize, body: impl FnOnce(&mut Vec<u8>)) -> usize {
    let start = out.len();
    put(out, 0, len);
    body(out);
    let size = out.len() - start - len;
    out[start..start + len].copy_from_slice(&size.to_le_bytes()[..len]);
    size
}

/// Appends text behind its count of UTF-16 units in `len` bytes, cut to `max_units`.
pub(super) fn put_counted_text(out: &mut Vec<u8>, len: usize, max_units: usize, text: &str) {
    let mut units = 0;
    let end = text.find(|character: char| {
        units += character.len_utf16();
        units > max_units
    });
    let text = &text[..end.unwrap_or(text.len())];
    put(out, text.encode_utf16().count() as u64, len);
    put_utf16(out, text);
}

pub(super) fn put_name(out: &mut Vec<u8>, name: &str) {
    put_counted_text(out, 1, u8::MAX.into(), name);
}
