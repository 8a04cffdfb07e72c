use rowtide::types::{Collation, Truncation, Type, Value, cast};

use super::fields::{Fields, put_name};
use super::value::Form;
use super::{MessageKind, Outbox, decode_all, parameter};

/// Each type with its values at their edges.
const SAMPLES: &[(&str, &[&str])] = &[
    ("bit", &["0", "1"]),
    ("tinyint", &["0", "255"]),
    ("smallint", &["-32768", "32767"]),
    ("int", &["-2147483648", "7"]),
    ("bigint", &["-9223372036854775808", "9223372036854775807"]),
    ("real", &["-1.5", "3e38"]),
    ("float", &["0.1", "-1e308"]),
    ("smallmoney", &["-214748.3648", "1.5"]),
    ("money", &["-922337203685477.5808", "429496.7297"]),
    ("decimal(9,2)", &["-9999999.99", "0"]),
    ("decimal(28,28)", &["0.9999999999999999999999999999"]),
    ("decimal(38,0)", &["-99999999999999999999999999999999999999"]),
    ("smalldatetime", &["1900-01-01", "2079-06-06 23:59"]),
    ("datetime", &["1753-01-01 00:00:00.003", "9999-12-31 23:59:59.997"]),
    ("date", &["0001-01-01", "9999-12-31"]),
    ("time(0)", &["23:59:59"]),
    ("time(7)", &["23:59:59.9999999"]),
    ("datetime2(3)", &["0001-01-01 00:00:00.001"]),
    ("datetimeoffset(7)", &["2020-02-29 01:02:03.0000004 -09:30"]),
    ("uniqueidentifier", &["00112233-4455-6677-8899-AABBCCDDEEFF"]),
    ("varchar(2)", &["", "🌊🌊"]),
    ("nvarchar(max)", &["", "прилив"]),
    ("xml", &["<a/>"]),
    ("varbinary(3)", &["", "a"]),
    ("varbinary(max)", &["", "tide"]),
];

/// The samples as parameters. A description is a parameter's type behind six other bytes.
fn parameters() -> Vec<(Value<'static>, Vec<u8>)> {
    let mut all = Vec::new();
    for (name, texts) in SAMPLES {
        let ty: Type = name.parse().unwrap();
        let values = texts
            .iter()
            .map(|&text| cast(text.into(), Type::Text, ty, Truncation::Refuse).unwrap());
        for value in values.chain([Value::Null]) {
            let (mut bytes, mut description) = (Vec::new(), Vec::new());
            put_name(&mut bytes, "@p");
            Form::of(ty).put_description(true, Collation::CaseInsensitive, &mut description);
            bytes.extend([0].iter().chain(&description[6..]));
            Form::of(ty).put_value(&value, &mut bytes).unwrap();
            all.push((value, bytes));
        }
    }
    all
}

#[test]
fn what_is_written_reads_back() {
    for (value, bytes) in parameters() {
        let mut fields = Fields(&bytes);
        assert_eq!(parameter::decode(&mut fields).unwrap().value, Some(value));
        assert!(fields.0.is_empty());
    }
}

#[test]
fn no_damage_to_a_call_makes_the_decoder_panic() {
    let (mut outbox, mut stream) = (Outbox::default(), Vec::new());
    outbox.packet_bytes = 512;
    outbox.payload.extend([4, 0, 0, 0, 0xFF, 0xFF, 10, 0, 0, 0]);
    outbox.payload.extend(parameters().into_iter().flat_map(|(_, bytes)| bytes));
    outbox.finish(MessageKind::Call, &mut stream).unwrap();
    assert_eq!(decode_all(&stream), 1);

    let mut rng = fastrand::Rng::with_seed(1);
    let survivors: usize = (0..2 * stream.len())
        .map(|trial| {
            let mut damaged = stream.clone();
            damaged[trial / 2] = if trial % 2 == 0 { 0xFF } else { rng.u8(..) };
            decode_all(&damaged)
        })
        .sum();
    assert!(survivors < 2 * stream.len());
}
