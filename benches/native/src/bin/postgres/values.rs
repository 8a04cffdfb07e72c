//! The workload's fields in PostgreSQL's binary format, which parameters, rows and pgoutput share.

use std::error::Error;

use bytes::{Buf, BufMut, BytesMut};
use rowtide_workload::{COLUMNS, Field, Result};
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};

pub const TYPES: [Type; COLUMNS.len()] = [
    Type::INT8,
    Type::INT8,
    Type::TEXT,
    Type::INT4,
    Type::NUMERIC,
    Type::TIMESTAMP,
    Type::TEXT,
    Type::TEXT,
];

/// 2000-01-01, from which PostgreSQL counts, in microseconds since 1970.
const EPOCH: i64 = 946_684_800_000_000;

type Failure = Box<dyn Error + Send + Sync>;

/// A field on its way to the server or back.
#[derive(Debug)]
pub struct Cell<'a>(pub Field<'a>);

impl ToSql for Cell<'_> {
    fn to_sql(&self, ty: &Type, out: &mut BytesMut) -> std::result::Result<IsNull, Failure> {
        match (self.0, ty) {
            (Field::Null, _) => return Ok(IsNull::Yes),
            (Field::Text(text), _) => out.put_slice(text.as_bytes()),
            (Field::Int(number), &Type::INT4) => out.put_i32(number.try_into()?),
            (Field::Int(time), &Type::TIMESTAMP) => out.put_i64(time - EPOCH),
            // The count of base-10,000 digits, the weight of the first, the sign, the scale, and them.
            (Field::Int(cents), &Type::NUMERIC) => [2, 0, 0, 2, cents / 100, cents % 100 * 100]
                .into_iter()
                .for_each(|part| out.put_i16(part as i16)),
            (Field::Int(number), _) => out.put_i64(number),
        }
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl<'a> FromSql<'a> for Cell<'a> {
    fn from_sql(ty: &Type, mut bytes: &'a [u8]) -> std::result::Result<Self, Failure> {
        Ok(Self(match *ty {
            Type::TEXT => Field::Text(str::from_utf8(bytes)?),
            Type::INT4 => Field::Int(bytes.get_i32().into()),
            Type::TIMESTAMP => Field::Int(bytes.get_i64() + EPOCH),
            // A price has a whole part of one digit.
            Type::NUMERIC => {
                bytes.advance(8);
                let whole = i64::from(bytes.get_i16());
                Field::Int(whole * 100 + i64::from(bytes.try_get_i16().unwrap_or(0)) / 100)
            }
            _ => Field::Int(bytes.get_i64()),
        }))
    }

    fn from_sql_null(_: &Type) -> std::result::Result<Self, Failure> {
        Ok(Self(Field::Null))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

/// The rows in a message of pgoutput, each with SQL Server's number for its operation.
pub fn rows_of(mut message: &[u8]) -> Result<Vec<(u8, [Field<'_>; COLUMNS.len()])>> {
    let operations: &[u8] = match message.get_u8() {
        b'D' => &[1],
        b'I' => &[2],
        b'U' => &[3, 4],
        _ => return Ok(Vec::new()),
    };
    let _table = message.get_u32();
    let mut rows = Vec::new();
    for &operation in operations {
        let (_old_or_new, _columns) = (message.get_u8(), message.get_u16());
        let mut fields = [Field::Null; COLUMNS.len()];
        for (field, ty) in fields.iter_mut().zip(&TYPES) {
            if message.get_u8() != b'n' {
                let length = message.get_u32() as usize;
                let bytes = message.split_off(..length).ok_or("a message ends early")?;
                *field = Cell::from_sql(ty, bytes).map_err(|error| error.to_string())?.0;
            }
        }
        rows.push((operation, fields));
    }
    Ok(rows)
}
