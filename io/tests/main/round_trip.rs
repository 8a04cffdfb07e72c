//! What is written imports back to the same values.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, Float64Array, Int32Array, RecordBatch, StringArray, TimestampNanosecondArray,
};
use fastrand::Rng;
use rowtide::TableDef;
use rowtide::types::{
    DateTime, DateTimeOffset, Decimal, Kind, Truncation, Type, Uuid, Value, cast,
};
use rowtide_io::{Format, Formulas, Mode, ResultWriter};

use crate::support::{Fixture, keyed, plain};

const TYPES: &str = "bit tinyint int bigint real float decimal(9,3) decimal(38,10) money char(6) nvarchar(max) \
    varbinary(max) binary(2) date time(7) smalldatetime datetime datetime2(7) datetimeoffset(3) uniqueidentifier";
const WORDS: [&str; 18] = [
    "a", " ", ",", ";", "\"", "'", "\n", "\r", "\t", "=", "-", "@", "007", "1,234", "NULL", "\\N",
    "é😀", "\u{FEFF}",
];

fn random_value(rng: &mut Rng, ty: Type) -> Value<'static> {
    let moment = DateTime::UNIX_EPOCH.saturating_add_ticks(rng.i64(..) >> rng.u32(2..12));
    let value: Value<'_> = match ty.kind() {
        _ if rng.u8(..8) == 0 => return Value::Null,
        Kind::Bit | Kind::Int => (rng.i64(..) >> rng.u32(..64)).into(),
        Kind::Float => (rng.f64() * 10f64.powi(rng.i32(-40..40))).into(),
        Kind::Decimal => Decimal::new(rng.i128(..) >> rng.u32(..128), ty.scale()).into(),
        Kind::Text => {
            (0..rng.usize(..4)).map(|_| WORDS[rng.usize(..WORDS.len())]).collect::<String>().into()
        }
        Kind::Binary => (0..rng.usize(..4)).map(|_| rng.u8(..)).collect::<Vec<_>>().into(),
        Kind::Uuid => Uuid::from_bytes(rng.u128(..).to_le_bytes()).into(),
        _ => DateTimeOffset::new(moment, rng.i16(-840..=840)).ok().into(),
    };
    let from = value.natural_type().unwrap_or(ty);
    cast(value, from, ty, Truncation::Cut).unwrap_or_default()
}

#[test]
fn every_type_comes_back_from_every_format() {
    let (mut rng, fixture) = (Rng::with_seed(1), Fixture::new());
    let types: Vec<Type> = TYPES.split_whitespace().map(|name| name.parse().unwrap()).collect();
    let table = TableDef::new("t").column("id", Type::BigInt).primary_key(["id"]);
    let table = fixture
        .0
        .create_table(types.iter().fold(table, |table, &ty| table.column(format!("={ty}"), ty)))
        .unwrap();
    let rows: Vec<Vec<_>> = (0..300)
        .map(|id| {
            [id.into()]
                .into_iter()
                .chain(types.iter().map(|&ty| random_value(&mut rng, ty)))
                .collect()
        })
        .collect();
    fixture.0.write(|tx| rows.iter().try_for_each(|row| tx.insert(&table, row))).unwrap();

    for format in
        [Format::Csv(Formulas::Guarded), Format::JsonLines, Format::Parquet, Format::Arrow]
    {
        let file = fixture.export(format);
        assert_eq!(fixture.import(&file, &keyed(Mode::Sync)), [0, 0, 0, 300], "{format:?}");
        let copy = Fixture::new();
        copy.import(&file, &keyed(Mode::Insert));
        assert_eq!(
            fixture.import(copy.export(format), &keyed(Mode::Sync)),
            [0, 0, 0, 300],
            "{format:?}"
        );
        if matches!(format, Format::Parquet | Format::Arrow) {
            assert_eq!(copy.types(), fixture.types());
        }
    }
}

#[test]
fn a_lone_column_keeps_its_nulls() {
    let (fixture, file) = (Fixture::new(), "a\n\nx\n\"\"\n\n");
    assert_eq!(fixture.import(file, &plain()), [4, 0, 0, 0]);
    assert_eq!(fixture.csv(), file);
}

#[test]
fn parquet_from_elsewhere_is_converted_exactly_or_refused() {
    let parquet = |id: ArrayRef, at: ArrayRef| {
        let mut file = Vec::new();
        let mut writer = ResultWriter::new(Format::Parquet, &mut file);
        writer.write(&RecordBatch::try_from_iter([("id", id), ("at", at)]).unwrap()).unwrap();
        writer.finish().unwrap();
        file
    };
    let nanoseconds = |count| Arc::new(TimestampNanosecondArray::from(vec![count]));
    let (fixture, sync) = (Fixture::new(), keyed(Mode::Sync));
    fixture.import(parquet(Arc::new(Int32Array::from(vec![1])), nanoseconds(100)), &sync);
    assert_eq!(fixture.types(), "bigint datetime2(7)");

    let as_text = Arc::new(StringArray::from(vec!["1970-01-01T00:00:00.0000001"]));
    assert_eq!(
        fixture.import(parquet(Arc::new(Float64Array::from(vec![1.0])), as_text), &sync),
        [0, 0, 0, 1]
    );
    fixture.refuses(
        parquet(Arc::new(Float64Array::from(vec![1.5])), nanoseconds(0)),
        &sync,
        &["row 1, column id"],
    );
    fixture.refuses(
        parquet(Arc::new(Int32Array::from(vec![1])), nanoseconds(1)),
        &sync,
        &["row 1, column at"],
    );
}
