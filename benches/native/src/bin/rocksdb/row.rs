//! Rows as RocksDB's values: each field is a tag, which gives its kind and length, and its bytes.

use rowtide_workload::{COLUMNS, Field};

const NULL: u8 = 0;
/// The tags below this are an integer's length, and those from it on a text's.
const TEXT: u8 = 9;

pub fn key(field: Field) -> Vec<u8> {
    match field {
        Field::Null => Vec::new(),
        Field::Int(number) => number.to_be_bytes().to_vec(),
        Field::Text(text) => text.into(),
    }
}

pub fn push(field: Field, out: &mut Vec<u8>) {
    match field {
        Field::Null => out.push(NULL),
        Field::Int(number) => {
            let length = 8 - (number | 1).leading_zeros() as usize / 8;
            out.push(length as u8);
            out.extend_from_slice(&number.to_le_bytes()[..length]);
        }
        Field::Text(text) => {
            out.push(TEXT + text.len() as u8);
            out.extend_from_slice(text.as_bytes());
        }
    }
}

/// Takes the first field off `bytes`, with its tag.
pub fn take<'a>(bytes: &mut &'a [u8]) -> &'a [u8] {
    let length = bytes[0].checked_sub(TEXT).unwrap_or(bytes[0]);
    let (field, rest) = bytes.split_at(1 + usize::from(length));
    *bytes = rest;
    field
}

/// Takes the first row off `bytes`.
pub fn decode<'a>(bytes: &mut &'a [u8]) -> [Field<'a>; COLUMNS.len()] {
    std::array::from_fn(|_| match take(bytes) {
        [] | [NULL] => Field::Null,
        [TEXT..=u8::MAX, text @ ..] => str::from_utf8(text).map_or(Field::Null, Field::Text),
        [_, number @ ..] => {
            Field::Int(number.iter().rfold(0, |high, &byte| high << 8 | i64::from(byte)))
        }
    })
}
