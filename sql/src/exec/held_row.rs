//! Values as bytes: one form that gives them back as they were, and one that sorts as they do.

use std::borrow::Cow;

use rowtide::held::{append_counted, take_counted};
use rowtide::types::{Collation, Date, DateTime, DateTimeOffset, Decimal, Time, Type, Uuid, Value};

const NULL: u8 = 0;
const BIT: u8 = 1;
const INT: u8 = 2;
const FLOAT: u8 = 3;
const DECIMAL: u8 = 4;
const WIDE_DECIMAL: u8 = 5;
const TEXT: u8 = 6;
const BINARY: u8 = 7;
const DATE: u8 = 8;
const TIME: u8 = 9;
const DATE_TIME: u8 = 10;
const WITH_OFFSET: u8 = 11;
const UUID: u8 = 12;

const INTACT: &str = "held rows are read as they were written";

/// Appends a value to a row that [`Values`] reads.
#[inline]
pub(crate) fn append_value(value: &Value<'_>, row: &mut Vec<u8>) {
    #[inline]
    fn put<const N: usize>(row: &mut Vec<u8>, tag: u8, bytes: [u8; N]) {
        row.push(tag);
        row.extend_from_slice(&bytes);
    }
    match value {
        Value::Null => row.push(NULL),
        Value::Bit(bit) => put(row, BIT, [u8::from(*bit)]),
        Value::Int(number) => put(row, INT, number.to_ne_bytes()),
        Value::Float(number) => put(row, FLOAT, number.to_ne_bytes()),
        Value::Decimal(Decimal { mantissa, scale }) => {
            match i64::try_from(*mantissa) {
                Ok(narrow) => put(row, DECIMAL, narrow.to_ne_bytes()),
                Err(_) => put(row, WIDE_DECIMAL, mantissa.to_ne_bytes()),
            }
            row.push(*scale);
        }
        Value::Text(text) => {
            row.push(TEXT);
            append_counted(text.as_bytes(), row);
        }
        Value::Binary(bytes) => {
            row.push(BINARY);
            append_counted(bytes, row);
        }
        Value::Date(date) => put(row, DATE, date.days().to_ne_bytes()),
        Value::Time(time) => put(row, TIME, time.ticks().to_ne_bytes()),
        Value::DateTime(moment) => put(row, DATE_TIME, moment.ticks().to_ne_bytes()),
        Value::DateTimeOffset(moment) => {
            put(row, WITH_OFFSET, moment.utc().ticks().to_ne_bytes());
            row.extend_from_slice(&moment.offset_minutes().to_ne_bytes());
        }
        Value::Uuid(id) => put(row, UUID, id.to_bytes()),
    }
}

/// The values of a row that are still to be read.
pub(crate) struct Values<'a>(pub(crate) &'a [u8]);

impl<'a> Values<'a> {
    /// Puts the next value, which must exist, in a place whose memory is used again.
    #[inline]
    pub(crate) fn load(&mut self, place: &mut Value<'static>) {
        match (self.take::<1>(), &mut *place) {
            ([INT], Value::Int(number)) => *number = self.integer(),
            ([TEXT], Value::Text(Cow::Owned(text))) => self.text().clone_into(text),
            ([BINARY], Value::Binary(Cow::Owned(bytes))) => {
                take_counted(&mut self.0).clone_into(bytes)
            }
            ([tag], _) => *place = self.value(tag).into_owned(),
        }
    }

    #[inline(always)]
    fn value(&mut self, tag: u8) -> Value<'a> {
        match tag {
            NULL => Value::Null,
            BIT => Value::Bit(self.take() != [0]),
            INT => Value::Int(self.integer()),
            FLOAT => Value::Float(f64::from_ne_bytes(self.take())),
            DECIMAL => Decimal::new(self.integer().into(), self.take::<1>()[0]).into(),
            WIDE_DECIMAL => {
                Decimal::new(i128::from_ne_bytes(self.take()), self.take::<1>()[0]).into()
            }
            TEXT => self.text().into(),
            BINARY => take_counted(&mut self.0).into(),
            DATE => Date::from_days(i32::from_ne_bytes(self.take())).expect(INTACT).into(),
            TIME => Time::from_ticks(self.integer()).expect(INTACT).into(),
            DATE_TIME => self.moment().into(),
            WITH_OFFSET => {
                let (utc, offset) = (self.moment(), i16::from_ne_bytes(self.take()));
                DateTimeOffset::new(utc, offset).expect(INTACT).into()
            }
            _ => Uuid::from_bytes(self.take()).into(),
        }
    }

    #[inline]
    fn take<const N: usize>(&mut self) -> [u8; N] {
        let (bytes, rest) = self.0.split_first_chunk().expect(INTACT);
        self.0 = rest;
        *bytes
    }

    #[inline]
    fn integer(&mut self) -> i64 {
        i64::from_ne_bytes(self.take())
    }

    #[inline]
    fn moment(&mut self) -> DateTime {
        DateTime::from_ticks(self.integer()).expect(INTACT)
    }

    #[inline]
    fn text(&mut self) -> &'a str {
        str::from_utf8(take_counted(&mut self.0)).expect(INTACT)
    }
}

impl<'a> Iterator for Values<'a> {
    type Item = Value<'a>;

    #[inline]
    fn next(&mut self) -> Option<Value<'a>> {
        let tag = *self.0.split_off_first()?;
        Some(self.value(tag))
    }
}

/// Appends bytes that sort as [`order`](crate::scalar::order) sorts the values of one expression.
/// No key is a prefix of another, so keys can be joined, and inverted.
#[inline]
pub(crate) fn append_sort_key(value: &Value<'_>, collation: Collation, key: &mut Vec<u8>) {
    key.push(u8::from(!value.is_null()));
    let mut put = |ty: Type, cell: &[u8]| ty.encode_key(collation, cell, key);
    match value {
        Value::Null => {}
        Value::Int(number) => {
            put(Type::BigInt, &number.to_le_bytes());
            key.push(0);
        }
        // The whole part, rounded down, and then the fraction if there is one.
        Value::Bit(_) | Value::Decimal(_) => {
            let Decimal { mantissa, scale } = value.to_decimal().unwrap_or_default();
            let power = |digits| Decimal::power_of_ten(digits).expect("a scale is at most 38");
            let whole = mantissa.div_euclid(power(scale));
            put(Type::Decimal { precision: Decimal::MAX_DIGITS, scale: 0 }, &whole.to_le_bytes());
            let fraction = mantissa.rem_euclid(power(scale)) * power(Decimal::MAX_DIGITS - scale);
            key.push(u8::from(fraction != 0));
            if fraction != 0 {
                key.extend_from_slice(&fraction.to_be_bytes());
            }
        }
        // Adding zero turns the negative zero into the positive one.
        Value::Float(number) => put(Type::Float, &(number + 0.0).to_le_bytes()),
        Value::Text(text) => put(Type::Text, text.as_bytes()),
        Value::Binary(bytes) => put(Type::Bytes, bytes),
        Value::Time(time) => put(Type::BigInt, &time.ticks().to_le_bytes()),
        Value::Date(_) | Value::DateTime(_) | Value::DateTimeOffset(_) => {
            put(Type::BigInt, &value.to_instant().map_or(0, |at| at.utc().ticks()).to_le_bytes());
        }
        Value::Uuid(id) => put(Type::Uuid, &id.to_bytes()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scalar::order;

    fn parsed<T: std::str::FromStr<Err: std::fmt::Debug> + Into<Value<'static>>>(
        texts: &[&str],
    ) -> Vec<Value<'static>> {
        texts.iter().map(|text| text.parse::<T>().unwrap().into()).collect()
    }

    /// Lists of values that one expression could have.
    fn kinds() -> Vec<Vec<Value<'static>>> {
        let (nines, tiny) = ("9".repeat(38), format!("-0.{}1", "0".repeat(37)));
        let decimals = ["-1.5", "-1.25", "-1.0", "0.00", "0.10", "0.1", "1.000", "256.5", &tiny];
        let integers = [i64::MIN, -257, -256, -1, 0, 1, 255, 256, i64::MAX].map(Value::Int);
        let long = "x".repeat(20_000);
        let texts = ["", " ", "\0", "a", "A", "a ", "a\t", "a b", "ab", "B", "É", "é", "𝄞", &long];
        let bytes: [&[u8]; 7] = [&[], &[0], &[0, 0], &[0, 1], &[1], &[1, 0], &[255]];
        vec![
            [
                parsed::<Decimal>(&decimals),
                parsed::<Decimal>(&[&nines, &format!("-{nines}")]),
                integers.to_vec(),
                vec![true.into(), false.into()],
            ]
            .concat(),
            [f64::MIN, -1.5, -0.0, 0.0, 1e-300, 2.0].map(Value::Float).to_vec(),
            texts.map(|text| text.to_owned().into()).to_vec(),
            bytes.map(|bytes| bytes.to_vec().into()).to_vec(),
            parsed::<Time>(&["00:00:00", "00:00:00.0000001", "23:59:59"]),
            [
                parsed::<Date>(&["0001-01-01", "2026-01-01"]),
                parsed::<DateTime>(&["1969-12-31 23:59:59", "2026-01-01 00:00:00"]),
                parsed::<DateTimeOffset>(&[
                    "2026-01-01 01:00:00 +01:00",
                    "2026-01-01 00:30:00 +02:00",
                ]),
            ]
            .concat(),
            (0..16)
                .map(|place| Uuid::from_bytes((1u128 << (8 * place)).to_le_bytes()).into())
                .collect(),
        ]
    }

    #[test]
    fn rows_give_their_values_back() {
        let (values, mut row) = ([kinds().concat(), vec![Value::Null]].concat(), Vec::new());
        values.iter().for_each(|value| append_value(value, &mut row));
        assert_eq!(format!("{:?}", Vec::from_iter(Values(&row))), format!("{values:?}"));
        let (mut reader, mut place) = (Values(&row), Value::Null);
        for value in &values {
            reader.load(&mut place);
            assert_eq!(place, *value);
        }
    }

    #[test]
    fn keys_sort_as_values_do_and_none_begins_another() {
        for collation in [Collation::Binary, Collation::CaseInsensitive, Collation::CaseSensitive] {
            let key = |value: &Value<'_>| {
                let mut key = Vec::new();
                append_sort_key(value, collation, &mut key);
                key
            };
            let kinds =
                Vec::from_iter(kinds().into_iter().map(|kind| [kind, vec![Value::Null]].concat()));
            for (left, right) in kinds.iter().flat_map(|kind| {
                kind.iter().flat_map(move |left| kind.iter().map(move |right| (left, right)))
            }) {
                let (ordering, keys) = (order(left, right, collation), (key(left), key(right)));
                assert_eq!(keys.0.cmp(&keys.1), ordering, "{left:?} and {right:?}");
                assert_eq!(keys.0.starts_with(&keys.1), ordering.is_eq(), "{left:?} and {right:?}");
            }
        }
    }
}
