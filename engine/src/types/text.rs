//! The text that a value is shown as. It loses nothing, so reading it gives the value back.
//!
//! Dates are ISO 8601 with a space before the time, binary is `0x` and upper-case hexadecimal, and a bit is 0 or 1.
//! It is built as bytes, without `fmt`, because exports spend most of their time here.

use std::fmt;

use super::temporal::step;
use super::{Date, DateTime, DateTimeOffset, Decimal, Time, Type, Uuid, Value};

impl Type {
    /// Appends the UTF-8 text of a value of this type. The type sets the digits of times and of `real`.
    #[inline]
    pub fn write_text(self, value: &Value<'_>, out: &mut Vec<u8>) {
        match value {
            Value::Null => out.extend_from_slice(b"NULL"),
            Value::Bit(bit) => out.push(b'0' + u8::from(*bit)),
            Value::Int(number) => {
                out.extend_from_slice(itoa::Buffer::new().format(*number).as_bytes())
            }
            Value::Float(number) if self == Self::Real => write_float(*number as f32, out),
            Value::Float(number) => write_float(*number, out),
            Value::Decimal(number) => write_decimal(*number, out),
            Value::Text(text) => out.extend_from_slice(text.as_bytes()),
            Value::Binary(bytes) => {
                out.extend_from_slice(b"0x");
                write_hex(bytes, out);
            }
            Value::Date(date) => write_date(*date, out),
            Value::Time(time) => write_time(*time, self.scale(), out),
            Value::DateTime(moment) => write_date_time(*moment, self.scale(), out),
            Value::DateTimeOffset(moment) => write_offset_time(*moment, self.scale(), out),
            Value::Uuid(id) => write_uuid(*id, out),
        }
    }

    /// The text of a value of this type; see [`write_text`](Self::write_text).
    pub fn to_text(self, value: &Value<'_>) -> String {
        let mut text = Vec::new();
        self.write_text(value, &mut text);
        String::from_utf8(text).unwrap_or_default()
    }
}

fn write_float(number: impl ryu::Float, out: &mut Vec<u8>) {
    let mut buffer = ryu::Buffer::new();
    let text = buffer.format(number);
    out.extend_from_slice(text.strip_suffix(".0").unwrap_or(text).as_bytes());
}

fn write_decimal(number: Decimal, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let magnitude = number.mantissa.unsigned_abs();
    let digits = match u64::try_from(magnitude) {
        Ok(narrow) => buffer.format(narrow),
        Err(_) => buffer.format(magnitude),
    };
    let scale = usize::from(number.scale);
    let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(scale));
    if number.mantissa < 0 {
        out.push(b'-');
    }
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if scale > 0 {
        out.push(b'.');
        out.resize(out.len() + scale - fraction.len(), b'0');
        out.extend_from_slice(fraction);
    }
}

fn write_hex(bytes: &[u8], out: &mut Vec<u8>) {
    static PAIRS: [[u8; 2]; 256] = {
        let (digits, mut pairs, mut byte) = (b"0123456789ABCDEF", [[0; 2]; 256], 0);
        while byte < pairs.len() {
            pairs[byte] = [digits[byte >> 4], digits[byte & 0xF]];
            byte += 1;
        }
        pairs
    };
    out.extend(bytes.iter().flat_map(|&byte| PAIRS[usize::from(byte)]));
}

fn write_uuid(id: Uuid, out: &mut Vec<u8>) {
    let bytes = id.to_bytes();
    write_hex(&bytes[..4], out);
    for group in [4..6, 6..8, 8..10, 10..16] {
        out.push(b'-');
        write_hex(&bytes[group], out);
    }
}

/// The last `N` decimal digits of a number.
fn digits<const N: usize>(mut number: u32) -> [u8; N] {
    let mut digits = [0; N];
    for digit in digits.iter_mut().rev() {
        *digit = b'0' + (number % 10) as u8;
        number /= 10;
    }
    digits
}

fn write_date(date: Date, out: &mut Vec<u8>) {
    let (year, month, day) = date.parts();
    let ([y0, y1, y2, y3], [m0, m1], [d0, d1]) =
        (digits(year.unsigned_abs()), digits(month), digits(day));
    out.extend_from_slice(&[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1]);
}

fn write_time(time: Time, scale: u8, out: &mut Vec<u8>) {
    let (hour, minute, second, fraction) = time.parts();
    let ([h0, h1], [m0, m1], [s0, s1]) = (digits(hour), digits(minute), digits(second));
    out.extend_from_slice(&[h0, h1, b':', m0, m1, b':', s0, s1]);
    let shown = if fraction.is_multiple_of(step(scale) as u32) {
        scale.min(Time::MAX_DIGITS)
    } else {
        time.digits()
    };
    if shown > 0 {
        out.push(b'.');
        out.extend_from_slice(&digits::<7>(fraction));
        out.truncate(out.len() - usize::from(Time::MAX_DIGITS - shown));
    }
}

fn write_date_time(moment: DateTime, scale: u8, out: &mut Vec<u8>) {
    write_date(moment.date(), out);
    out.push(b' ');
    write_time(moment.time(), scale, out);
}

fn write_offset_time(moment: DateTimeOffset, scale: u8, out: &mut Vec<u8>) {
    write_date_time(moment.local(), scale, out);
    let minutes = u32::from(moment.offset_minutes().unsigned_abs());
    let ([h0, h1], [m0, m1]) = (digits(minutes / 60), digits(minutes % 60));
    out.extend_from_slice(&[
        b' ',
        if moment.offset_minutes() < 0 { b'-' } else { b'+' },
        h0,
        h1,
        b':',
        m0,
        m1,
    ]);
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.pad(text),
            _ => f.pad(&self.natural_type().unwrap_or(Type::Text).to_text(self)),
        }
    }
}

macro_rules! show_as_value {
    ($($form:ident for $($scalar:ty),+;)+) => {$($(
        impl fmt::$form for $scalar {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&Value::from(*self), f)
            }
        }
    )+)+};
}

show_as_value! {
    Display for Decimal, Date, Time, DateTime, DateTimeOffset, Uuid;
    Debug for Date, Time, DateTime, DateTimeOffset, Uuid;
}
