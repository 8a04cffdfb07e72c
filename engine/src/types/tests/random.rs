//! Random values of every type, crowded at the edges and around each other.

use fastrand::Rng;

use crate::types::{
    Date, DateTime, DateTimeOffset, Decimal, Kind, Time, Truncation, Type, Uuid, Value, cast,
};

pub(super) fn types() -> Vec<Type> {
    "bit tinyint smallint int bigint real float decimal(5,2) decimal(18,0) decimal(19,4) decimal(38,38) decimal(38,0) \
     money smallmoney char(4) varchar(4) varchar(max) nchar(4) nvarchar(4) nvarchar(max) text ntext xml binary(3) \
     varbinary(3) varbinary(max) image rowversion date time(0) time(6) time(7) smalldatetime datetime datetime2(0) \
     datetime2(6) datetime2(7) datetimeoffset(2) datetimeoffset(7) uniqueidentifier"
        .split(' ')
        .map(|name| name.parse().unwrap())
        .collect()
}

/// A value that `ty` holds as it is.
pub(super) fn value(rng: &mut Rng, ty: Type) -> Value<'static> {
    loop {
        let raw = raw_value(rng, ty);
        let from = raw.natural_type().unwrap();
        if let Ok(value) = cast(raw, from, ty, Truncation::Cut) {
            return value;
        }
    }
}

fn raw_value(rng: &mut Rng, ty: Type) -> Value<'static> {
    let (first, last) = (DateTime::MIN.ticks(), DateTime::MAX.ticks());
    let ticks = [rng.i64(first..=last), rng.i64(first..=last) >> rng.u32(..60), first, last]
        [rng.usize(..4)];
    let moment = DateTime::from_ticks(ticks).unwrap();
    match ty.kind() {
        Kind::Bit => rng.bool().into(),
        Kind::Int => (rng.i64(..) >> rng.u32(..64)).into(),
        Kind::Float if rng.bool() => (f64::from(rng.i8(..)) / -4.0).into(),
        Kind::Float => f64::from_bits(rng.u64(..)).into(),
        Kind::Decimal => Decimal::new(rng.i128(..) >> rng.u32(..128), ty.scale()).into(),
        Kind::Text => {
            let alphabet = [
                'a', 'A', 'b', ' ', ' ', '\0', '\t', '!', '_', 'é', 'É', 'ς', 'Σ', '\u{212A}', 'k',
                '😀',
            ];
            (0..rng.usize(..5))
                .map(|_| alphabet[rng.usize(..alphabet.len())])
                .collect::<String>()
                .into()
        }
        Kind::Binary => {
            (0..rng.usize(..5)).map(|_| [0, 1, 0xFF][rng.usize(..3)]).collect::<Vec<u8>>().into()
        }
        Kind::Date => Date::from_days(moment.date().days()).unwrap().into(),
        Kind::Time => Time::from_ticks(moment.time().ticks()).unwrap().into(),
        Kind::DateTime => moment.into(),
        Kind::DateTimeOffset => {
            DateTimeOffset::new(moment, rng.i16(-840..=840)).unwrap_or(moment.into()).into()
        }
        Kind::Uuid => Uuid::from_bytes(std::array::from_fn(|_| rng.u8(..2) * 0xF1)).into(),
    }
}
