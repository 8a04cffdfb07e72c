use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::{
    ArrayRef, Date64Array, DictionaryArray, DurationSecondArray, LargeStringArray, NullArray,
    Time32SecondArray, TimestampNanosecondArray, TimestampSecondArray, UInt64Array,
};
use arrow_buffer::Buffer;
use fastrand::Rng;

use super::random::{types, value};
use crate::types::arrow::{ColumnBuilder, ColumnReader, fixed_array};
use crate::types::*;

fn cell(ty: Type, value: &Value<'_>) -> Vec<u8> {
    let mut cell = Vec::new();
    ty.encode(value, &mut cell).unwrap_or_else(|error| panic!("{value:?} as {ty}: {error}"));
    cell
}

fn key(ty: Type, collation: Collation, value: &Value<'_>) -> Vec<u8> {
    let mut key = Vec::new();
    ty.encode_key(collation, &cell(ty, value), &mut key);
    key
}

fn value_or_null(rng: &mut Rng, ty: Type) -> Value<'static> {
    if rng.u8(..4) == 0 { Value::Null } else { value(rng, ty) }
}

#[test]
fn keys_sort_as_values_do_and_none_is_a_prefix_of_another() {
    let mut rng = Rng::with_seed(1);
    for ty in types() {
        for collation in [Collation::Binary, Collation::CaseInsensitive, Collation::CaseSensitive] {
            let values: Vec<_> =
                (0..50).map(|_| value(&mut rng, ty)).map(|v| (key(ty, collation, &v), v)).collect();
            for (left_key, left) in &values {
                for (right_key, right) in &values {
                    assert_eq!(
                        left_key.cmp(right_key),
                        compare(left, right, collation),
                        "{ty} {left:?} {right:?}"
                    );
                    assert!(
                        left_key == right_key || !left_key.starts_with(right_key),
                        "{ty} {left:?} {right:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn widening_a_type_keeps_its_keys() {
    let mut rng = Rng::with_seed(2);
    let widenings = [
        ("tinyint", "bigint"),
        ("decimal(9,2)", "decimal(38,2)"),
        ("char(3)", "char(9)"),
        ("varchar(3)", "nvarchar(max)"),
    ];
    for (narrow, wide) in
        widenings.map(|(narrow, wide)| (narrow.parse().unwrap(), wide.parse().unwrap()))
    {
        for collation in
            [Collation::Binary, Collation::CaseInsensitive, Collation::CaseSensitive].repeat(100)
        {
            let value = value(&mut rng, narrow);
            assert_eq!(key(narrow, collation, &value), key(wide, collation, &value), "{value:?}");
        }
    }
}

#[test]
fn rows_give_back_their_values_and_damage_never_panics() {
    let (mut rng, all) = (Rng::with_seed(3), types());
    for _ in 0..300 {
        let types: Vec<_> = (0..rng.usize(..40)).map(|_| all[rng.usize(..all.len())]).collect();
        let values: Vec<_> = types.iter().map(|&ty| value_or_null(&mut rng, ty)).collect();
        let layout = RowLayout::new(SchemaVersion(rng.u16(..)), &types);
        let (mut buffer, mut copy) = (vec![0xEE; 3], Vec::new());
        let mut writer = layout.writer(&mut buffer);
        values.iter().for_each(|value| writer.push_value(value).unwrap());
        let view = layout.view(&buffer[3..]).unwrap();
        let mut writer = layout.writer(&mut copy);
        for (column, value) in values.iter().enumerate() {
            assert_eq!(&view.value(column).unwrap(), value, "{}", types[column]);
            writer.push_cell(view.cell(column));
        }
        assert_eq!(copy, view.bytes());
        assert!(layout.view(&copy[..rng.usize(..copy.len())]).is_err());

        for _ in 0..20 {
            let position = rng.usize(..copy.len());
            let original = std::mem::replace(&mut copy[position], rng.u8(..));
            if let Ok(view) = layout.view(&copy) {
                (0..view.len())
                    .for_each(|column| drop(view.value(column).map(|value| value.to_string())));
            } else {
                copy[position] = original;
            }
        }
    }
}

#[test]
fn arrays_give_back_their_values_and_their_type() {
    let mut rng = Rng::with_seed(4);
    for ty in types() {
        let values: Vec<_> = (0..70).map(|_| value_or_null(&mut rng, ty)).collect();
        let mut builder = ColumnBuilder::new(ty, 8);
        values.iter().for_each(|value| builder.push_value(value).unwrap());
        let array = builder.finish();
        values.iter().for_each(|v| {
            builder.push_cell((!v.is_null()).then(|| cell(ty, v)).as_deref()).unwrap()
        });
        assert_eq!(&array, &builder.finish());
        array.to_data().validate_full().unwrap();
        assert_eq!(array.data_type(), &ty.arrow_type());
        assert_eq!(Type::from_arrow(&ty.arrow_field("c", true)), Some(ty));

        let tail = array.slice(3, 67);
        let reader = ColumnReader::new(&tail).unwrap();
        assert_eq!(
            (0..67).map(|row| reader.value(row).unwrap()).collect::<Vec<_>>(),
            values[3..],
            "{ty}"
        );
    }
}

#[test]
fn a_misaligned_buffer_is_copied_and_a_ragged_one_refused() {
    let bytes = Buffer::from_slice_ref([0u8, 7, 0, 0, 0]);
    let array = fixed_array(Type::Int, bytes.slice(1), None).unwrap();
    assert_eq!(ColumnReader::new(&array).unwrap().value(0), Ok(Value::Int(7)));
    assert!(fixed_array(Type::Int, bytes, None).is_err());
}

#[test]
fn foreign_arrays_read_as_their_natural_values() {
    let first =
        |array: ArrayRef| Ok::<_, ValueError>(ColumnReader::new(&array)?.value(0)?.to_string());
    let cases: [(ArrayRef, &str); 8] = [
        (Arc::new(UInt64Array::from(vec![u64::MAX])), "18446744073709551615"),
        (Arc::new(LargeStringArray::from(vec!["é"])), "é"),
        (Arc::new(DictionaryArray::<Int8Type>::from_iter(["b", "a"])), "b"),
        (Arc::new(DictionaryArray::<Int8Type>::from_iter([None::<&str>])), "NULL"),
        (Arc::new(NullArray::new(1)), "NULL"),
        (Arc::new(Date64Array::from(vec![-86_400_000])), "1969-12-31"),
        (Arc::new(Time32SecondArray::from(vec![61])), "00:01:01"),
        (
            Arc::new(TimestampNanosecondArray::from(vec![-100]).with_timezone("UTC")),
            "1969-12-31 23:59:59.9999999 +00:00",
        ),
    ];
    for (array, expected) in cases {
        assert_eq!(first(array).unwrap(), expected);
    }
    assert!(matches!(
        first(Arc::new(TimestampSecondArray::from(vec![i64::MAX]))),
        Err(ValueError::Overflow { .. })
    ));
    assert!(matches!(
        first(Arc::new(DurationSecondArray::from(vec![1]))),
        Err(ValueError::UnsupportedArrow { .. })
    ));
}

#[test]
fn every_cast_gives_a_value_of_its_type_or_an_error() {
    let (mut rng, types) = (Rng::with_seed(5), types());
    for (&from, &to) in types.iter().flat_map(|from| types.iter().map(move |to| (from, to))) {
        for overflow in [Truncation::Cut, Truncation::Refuse].repeat(8) {
            let source = value(&mut rng, from);
            match cast(source.borrowed(), from, to, overflow) {
                Ok(result) => assert_eq!(
                    to.decode(&cell(to, &result)).unwrap(),
                    result,
                    "{source:?} {from} {to}"
                ),
                Err(error) => {
                    assert_eq!(matches!(error, ValueError::NoConversion { .. }), !from.can_cast(to))
                }
            }
        }
    }
}

#[test]
fn values_survive_their_text_and_their_binary_form() {
    let mut rng = Rng::with_seed(6);
    for ty in types().into_iter().filter(|ty| !matches!(ty.kind(), Kind::Text | Kind::Binary)) {
        for _ in 0..200 {
            let value = value(&mut rng, ty);
            assert_eq!(
                cast(ty.to_text(&value).into(), Type::Text, ty, Truncation::Refuse).as_ref(),
                Ok(&value),
                "{ty}"
            );
            if ty.kind() != Kind::Float {
                let bytes = cast(value.borrowed(), ty, Type::Bytes, Truncation::Refuse).unwrap();
                assert_eq!(
                    cast(bytes, Type::Bytes, ty, Truncation::Refuse).as_ref(),
                    Ok(&value),
                    "{ty}"
                );
            }
        }
    }
}

#[test]
fn the_calendar_counts_every_day_once() {
    let mut days = Date::MIN.days();
    for (year, month) in (1..=9999).flat_map(|year| (1..=12).map(move |month| (year, month))) {
        let length = Date::days_in(year, month);
        assert_eq!(Date::new(year, month, 1).unwrap().days(), days);
        assert_eq!(Date::from_days(days).unwrap().parts(), (year, month, 1));
        days += length.cast_signed();
        assert_eq!(Date::from_days(days - 1).unwrap().parts(), (year, month, length));
    }
    assert_eq!(days - 1, Date::MAX.days());
    assert_eq!(Date::new(1970, 1, 1).unwrap().days(), 0);
}

#[test]
fn storing_from_rust_refuses_what_would_be_lost() {
    let store = |ty: &str, value: Value<'_>| {
        let (ty, mut cell) = (ty.parse::<Type>().unwrap(), Vec::new());
        ty.encode(&value, &mut cell)
            .map_or_else(|error| error.to_string(), |()| ty.decode(&cell).unwrap().to_string())
    };
    assert_eq!(store("decimal(5,2)", 19.9.into()), "19.90");
    assert_eq!(
        store("decimal(5,2)", 0.001.into()),
        "0.001 has more digits than decimal(5,2) keeps; round it or widen the column"
    );
    assert_eq!(store("decimal(5,2)", 1000.into()), "1000 is out of range for decimal(5,2)");
    assert_eq!(store("tinyint", (-1).into()), "-1 is out of range for tinyint");
    assert_eq!(store("float", f64::NAN.into()), "NaN is out of range for float");
    assert_eq!(store("float", (-0.0).into()), "0");
    assert!(store("float", i64::MAX.into()).contains("more digits"));
    assert_eq!(store("int", "1".into()), "expected int, found text");
    assert_eq!(store("char(3)", "é".into()), "é  ");
    assert_eq!(store("varchar(1)", "😀".into()), "😀");
    assert!(store("nvarchar(1)", "😀".into()).contains("too long"));
    assert!("03/04/2026".parse::<Date>().is_err());
}

#[test]
fn rows_are_written_as_plain_rust_values() {
    let shown =
        |values: &[Value<'_>]| values.iter().map(Value::to_string).collect::<Vec<_>>().join("|");
    assert_eq!(7.with_values(shown), "7");
    assert_eq!((1, "a", None::<i32>, 2.5, b"\x01").with_values(shown), "1|a|NULL|2.5|0x01");
    assert_eq!(["a", "b"].with_values(shown), "a|b");
    assert_eq!(vec![Value::Bit(true)].with_values(shown), "1");
}

#[test]
fn names_fold_without_case_in_any_script() {
    assert_eq!(fold_name("Größe_ΟΔΟΣ_Я "), "größe_οδοσ_я");
    assert_eq!(fold_name("οδος"), fold_name("ΟΔΟΣ"));
}

#[test]
fn the_first_moment_rounded_to_or_past_another_is_just_that() {
    let rounded = |moment: DateTime| moment.round_for(Type::DateTime).unwrap();
    for ticks in -110_000..110_000 {
        let bound = DateTime::UNIX_EPOCH.saturating_add_ticks(ticks);
        let first = bound.first_rounded_to_or_past();
        assert!(rounded(first.saturating_add_ticks(-1)) < bound && bound <= rounded(first));
    }
}
