//! Writing types and values.
//!
//! `char`, `varchar` and `text` hold any character here, and no code page does, so they travel as
//! their national forms.

use std::io;

use rowtide::types::{Collation, DateTime, Time, Type, Value};

use super::fields::{put, put_sized, put_utf16};
use super::type_code::*;

/// How the values of one type travel.
#[derive(Clone, Copy, Debug)]
pub(super) struct Form {
    ty: Type,
    code: u8,
    framing: Framing,
}

#[derive(Clone, Copy, Debug)]
enum Framing {
    /// Behind one byte, which is this length, or 0 for NULL.
    Small(u8),
    /// Behind two bytes of length, which is at most this.
    Short(usize),
    Chunks,
    /// Behind a text pointer, as `text`, `ntext` and `image` do.
    Legacy,
}

impl Form {
    pub(super) fn of(ty: Type) -> Self {
        let time = |extra: usize| Framing::Small((time_layout(ty.scale()).0 + extra) as u8);
        let short = |bytes: usize| {
            if bytes <= MAX_SHORT_BYTES { Framing::Short(bytes) } else { Framing::Chunks }
        };
        let (code, framing) = match ty {
            Type::Bit => (BIT, Framing::Small(1)),
            Type::TinyInt => (INT, Framing::Small(1)),
            Type::SmallInt => (INT, Framing::Small(2)),
            Type::Int => (INT, Framing::Small(4)),
            Type::BigInt => (INT, Framing::Small(8)),
            Type::Real => (FLOAT, Framing::Small(4)),
            Type::Float => (FLOAT, Framing::Small(8)),
            Type::SmallMoney => (MONEY, Framing::Small(4)),
            Type::Money => (MONEY, Framing::Small(8)),
            Type::Decimal { precision: ..=9, .. } => (DECIMAL, Framing::Small(5)),
            Type::Decimal { precision: ..=19, .. } => (DECIMAL, Framing::Small(9)),
            Type::Decimal { precision: ..=28, .. } => (DECIMAL, Framing::Small(13)),
            Type::Decimal { .. } => (DECIMAL, Framing::Small(17)),
            Type::SmallDateTime => (DATETIME, Framing::Small(4)),
            Type::DateTime => (DATETIME, Framing::Small(8)),
            Type::Date => (DATE, Framing::Small(3)),
            Type::Time(_) => (TIME, time(0)),
            Type::DateTime2(_) => (DATETIME2, time(3)),
            Type::DateTimeOffset(_) => (DATETIMEOFFSET, time(5)),
            Type::Uuid => (GUID, Framing::Small(16)),
            // Their length counts characters, of which each may take two UTF-16 units.
            Type::Char(len) | Type::VarChar(len) => (NVARCHAR, short(4 * usize::from(len))),
            Type::NChar(len) => (NCHAR, short(2 * usize::from(len))),
            Type::NVarChar(len) => (NVARCHAR, short(2 * usize::from(len))),
            Type::VarCharMax | Type::Text => (NVARCHAR, Framing::Chunks),
            Type::LegacyText | Type::LegacyNText => (NTEXT, Framing::Legacy),
            Type::Xml => (XML, Framing::Chunks),
            Type::Binary(len) => (BINARY, short(len.into())),
            Type::VarBinary(len) => (VARBINARY, short(len.into())),
            Type::RowVersion => (BINARY, short(8)),
            Type::Bytes => (VARBINARY, Framing::Chunks),
            Type::Image => (IMAGE, Framing::Legacy),
        };
        Self { ty, code, framing }
    }

    /// The user type, the flags and the type, as a column and an output parameter both have them.
    pub(super) fn put_description(self, nullable: bool, collation: Collation, out: &mut Vec<u8>) {
        put(out, if self.ty == Type::RowVersion { 80 } else { 0 }, 4);
        put(out, u64::from(nullable) | u64::from(collation != Collation::CaseInsensitive) << 1, 2);
        out.push(self.code);
        match (self.code, self.framing) {
            (DATE, _) => {}
            (XML, _) => out.push(0),
            (TIME | DATETIME2 | DATETIMEOFFSET, _) => out.push(self.ty.scale()),
            (DECIMAL, Framing::Small(len)) => {
                out.extend([len, self.ty.precision().unwrap_or_default(), self.ty.scale()])
            }
            (_, Framing::Small(len)) => out.push(len),
            (_, Framing::Short(len)) => put(out, len as u64, 2),
            (_, Framing::Chunks) => put(out, NO_LENGTH as u64, 2),
            (_, Framing::Legacy) => put(out, 0x7FFF_FFFE, 4),
        }
        if matches!(self.code, NCHAR | NVARCHAR | NTEXT) {
            out.extend(if collation == Collation::CaseInsensitive {
                IGNORING_CASE
            } else {
                BY_BYTES
            });
        }
        if let Framing::Legacy = self.framing {
            // Its table's name: one part, which is empty.
            out.extend([1, 0, 0]);
        }
    }

    #[inline]
    pub(super) fn put_value(self, value: &Value<'_>, out: &mut Vec<u8>) -> io::Result<()> {
        let body = |out: &mut Vec<u8>| match value {
            Value::Text(text) => put_utf16(out, text),
            other => out.extend_from_slice(other.as_bytes().unwrap_or_default()),
        };
        match (self.framing, value) {
            (Framing::Small(_) | Framing::Legacy, Value::Null) => out.push(0),
            (Framing::Short(_), Value::Null) => put(out, NO_LENGTH as u64, 2),
            (Framing::Chunks, Value::Null) => put(out, u64::MAX, 8),
            (Framing::Small(len), _) => {
                out.push(len);
                self.put_small(value, len.into(), out).ok_or_else(|| self.misfit())?;
            }
            (Framing::Short(max), _) => {
                if put_sized(out, 2, body) > max {
                    return Err(self.misfit());
                }
            }
            (Framing::Chunks, _) => {
                let total = out.len();
                put(out, 0, 8);
                let len = put_sized(out, 4, body) as u64;
                out[total..total + 8].copy_from_slice(&len.to_le_bytes());
                put(out, 0, if len > 0 { 4 } else { 0 });
            }
            (Framing::Legacy, _) => {
                // A text pointer and a timestamp, which no client can use.
                out.push(16);
                out.extend([0; 24]);
                put_sized(out, 4, body);
            }
        }
        Ok(())
    }

    #[inline]
    fn put_small(self, value: &Value<'_>, len: usize, out: &mut Vec<u8>) -> Option<()> {
        let put_signed =
            |out: &mut Vec<u8>, number: i64, len| put(out, number.cast_unsigned(), len);
        let put_time = |out: &mut Vec<u8>, time: Time| {
            let (len, unit) = time_layout(self.ty.scale());
            put_signed(out, time.ticks() / unit, len);
        };
        let put_instant = |out: &mut Vec<u8>, instant: DateTime| {
            put_time(out, instant.time());
            put_signed(out, i64::from(instant.date().days()) - DATE_EPOCH, 3);
        };
        match (self.code, value) {
            (BIT, &Value::Bit(bit)) => out.push(bit.into()),
            (INT, &Value::Int(number)) => put_signed(out, number, len),
            (FLOAT, &Value::Float(number)) if len == 4 => {
                put(out, (number as f32).to_bits().into(), 4)
            }
            (FLOAT, &Value::Float(number)) => put(out, number.to_bits(), 8),
            (MONEY, Value::Decimal(number)) => {
                let units = number.rescale(4)?.mantissa as u64;
                put(out, if len == 8 { units.rotate_left(32) } else { units }, len);
            }
            (DECIMAL, Value::Decimal(number)) => {
                let mantissa = number.rescale(self.ty.scale())?.mantissa;
                out.push((mantissa >= 0).into());
                out.extend_from_slice(&mantissa.unsigned_abs().to_le_bytes()[..len - 1]);
            }
            (DATETIME, Value::DateTime(instant)) => {
                let steps = instant.to_300ths();
                put_signed(out, steps.div_euclid(STEPS_PER_DAY) - DATETIME_EPOCH, len / 2);
                put_signed(
                    out,
                    steps.rem_euclid(STEPS_PER_DAY) / if len == 4 { 300 * 60 } else { 1 },
                    len / 2,
                );
            }
            (DATE, Value::Date(date)) => put_signed(out, i64::from(date.days()) - DATE_EPOCH, 3),
            (TIME, &Value::Time(time)) => put_time(out, time),
            (DATETIME2, &Value::DateTime(instant)) => put_instant(out, instant),
            (DATETIMEOFFSET, Value::DateTimeOffset(instant)) => {
                put_instant(out, instant.utc());
                put_signed(out, instant.offset_minutes().into(), 2);
            }
            (GUID, Value::Uuid(uuid)) => out.extend(uuid.to_sql_bytes()),
            _ => return None,
        }
        Some(())
    }

    /// Half a row has been written, so this ends the connection.
    #[cold]
    fn misfit(self) -> io::Error {
        io::Error::other(format!("a value does not fit its own type, {}", self.ty))
    }
}
