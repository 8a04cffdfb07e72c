//! Inferred types lose nothing, and make room for later files.

use rowtide::{TableDef, Type};
use rowtide_io::{DecimalMark, Format, ImportOptions, Mode, Note};

use crate::support::{Fixture, keyed, plain, with};

#[test]
fn a_column_gets_a_type_only_if_no_value_changes() {
    const TEXT: &str = "nvarchar(4000)";
    let cases = [
        ("1 -20 0", "bigint"),
        ("19.90 0.05", "decimal(18,2)"),
        ("123456789012345.5", "decimal(38,1)"),
        ("99999999999999999999", "decimal(38,0)"),
        ("1.5e300 1e-300", "float"),
        ("2024-02-29", "date"),
        ("2024-02-29_10:00:00.120", "datetime2(3)"),
        ("2024-02-29_10:00:00_+05:30", "datetimeoffset(0)"),
        ("10:00:00.5", "time(1)"),
        ("6F9619FF-8B86-D011-B42D-00C04FC964FF", "uniqueidentifier"),
        ("0x00FF 0x", "varbinary(max)"),
        ("9007199254740993 1e-60", TEXT),
        ("1.2345678901234567e-320", TEXT),
        ("1 007", TEXT),
        ("+4930123456", TEXT),
        ("1E5 2E10", TEXT),
        ("1.2.10 3.4.11", TEXT),
        ("3:1", TEXT),
        ("1 n/a", TEXT),
        ("2023-02-29", TEXT),
        ("2024-01-01_00:00:00.123456789", TEXT),
        ("2024-01-01_10:00Z 2024-01-01_10:00", TEXT),
        ("13/01/2024 01/13/2024", TEXT),
        ("6f9619ff-8b86-d011-b42d-00c04fc964ff", TEXT),
        ("1234567890123456789012345678901234567890", TEXT),
    ];
    for (values, ty) in cases {
        let (fixture, file) =
            (Fixture::new(), format!("c\n{}\n", values.replace(' ', "\n").replace('_', " ")));
        fixture.import(&file, &plain());
        assert_eq!((fixture.types(), fixture.csv()), (ty.to_owned(), file));
    }
}

#[test]
fn json_keeps_its_strings_and_its_nested_values() {
    let fixture = Fixture::new();
    fixture.import("{\"a\":\"1\",\"b\":true}\n{\"c\":[1, {}]}\n", &plain());
    assert_eq!(fixture.types(), "nvarchar(4000) bit nvarchar(4000)");
    assert_eq!(fixture.csv(), "a,b,c\n1,1,\n,,\"[1, {}]\"\n");
}

#[test]
fn one_odd_value_makes_text_and_is_pointed_out() {
    let notes =
        Fixture::new().try_import("a,b\n1,oops\nn/a,2\n3,3\n4,4\n", &plain()).unwrap().notes;
    let kept = |column: &str, line, text: &str| Note::KeptAsText {
        column: column.into(),
        line,
        text: text.into(),
    };
    assert_eq!(notes[..2], [kept("a", 3, "n/a"), kept("b", 2, "oops")]);
}

#[test]
fn a_later_file_widens_and_adds_columns() {
    let (fixture, sync) = (Fixture::new(), keyed(Mode::Sync));
    fixture.import("id,n,at\n1,5,2024-01-15\n", &sync);
    assert_eq!(fixture.import("id,n,at\n1.0,5.00,2024-01-15 00:00\n", &sync), [0, 0, 0, 1]);
    assert_eq!(fixture.types(), "bigint bigint date");

    assert_eq!(
        fixture.import("id,n,at,note\n1,5,2024-01-15,\n2,0.25,2024-01-15 10:00:00.5,x\n", &sync),
        [1, 0, 0, 1]
    );
    assert_eq!(fixture.types(), "bigint decimal(38,2) datetime2(1) nvarchar(4000)");
    assert_eq!(
        fixture.import(format!("id,n,at,note\n2,0.125,,{}\n", "x".repeat(4001)), &sync),
        [0, 1, 1, 0]
    );
    assert_eq!(fixture.types(), "bigint decimal(38,3) datetime2(1) nvarchar(max)");

    fixture.refuses("id,n,at,note\n1,many,,\n", &sync, &["line 2, column n", "'many'"]);
    fixture.refuses("id,n,at,note\n1,007,,\n", &sync, &["line 2, column n", "--types"]);
    fixture.import(
        "id,n,at,note\n1,007,,\n",
        &ImportOptions { types: vec![("n".into(), Type::Text)], ..sync },
    );
    assert_eq!(fixture.csv(), "id,n,at,note\n1,007,,\n");
}

#[test]
fn a_table_that_had_decimal_commas_doubts_points() {
    let fixture = Fixture::new();
    fixture.import("a\tn\nx\t1,5\n", &plain());
    fixture.refuses("a\tn\nx\t1.234\n", &plain(), &["--decimal"]);
}

#[test]
fn a_declared_table_does_not_bend() {
    let fixture = Fixture::new();
    let columns =
        [("n", Type::TinyInt), ("s", Type::VarChar(2)), ("at", Type::DateTime), ("ok", Type::Bit)];
    fixture
        .0
        .create_table(
            columns.into_iter().fold(TableDef::new("t"), |def, (name, ty)| def.column(name, ty)),
        )
        .unwrap();
    fixture.import("n,s,at,ok\n007,ab,20240115,yes\n", &plain());
    assert_eq!(fixture.csv(), "n,s,at,ok\n7,ab,2024-01-15 00:00:00.000,1\n");

    fixture.refuses("n,s,at,ok\n256,,,\n", &plain(), &["line 2, column n", "out of range"]);
    fixture.refuses("n,s,at,ok\n1.5,,,\n", &plain(), &["more digits"]);
    fixture.refuses("n,s,at,ok\n,abc,,\n", &plain(), &["too long"]);
    fixture.refuses("n,s,at,ok\n,,2024-01-15 00:00:00.001,\n", &plain(), &["more digits"]);
    fixture.refuses("n,s,at,ok\n,,45306,\n", &plain(), &["not a valid datetime"]);
    fixture.refuses("n,s,at,ok,x\n1,,,,\n", &plain(), &["no column x", "--ignore x"]);
    fixture.refuses(
        "n,s,at,ok\n1,,,\n",
        &ImportOptions { types: vec![("n".into(), Type::Int)], ..plain() },
        &["ALTER TABLE"],
    );
}

#[test]
fn the_end_of_a_long_file_counts_as_much_as_its_start() {
    let filler = "x".repeat(3000);
    let file = |first: &str, last: &str| {
        format!("a,b\n{}x,{last}\n", format!("{filler},{first}\n").repeat(400))
    };
    let cases = [
        ("1", "2.5", "decimal(18,1)", "1.0"),
        ("1", "007", "nvarchar(4000)", "1"),
        ("", "2024-01-15", "date", ""),
        ("03/04/2026", "25/04/2026", "date", "2026-04-03"),
        ("1.234", "\"1,5\"", "decimal(18,1)", "1234.0"),
    ];
    for (first, last, ty, first_value) in cases {
        let fixture = Fixture::new();
        assert_eq!(fixture.import(file(first, last), &plain())[0], 401);
        assert_eq!(fixture.types(), format!("nvarchar(4000) {ty}"));
        assert_eq!(fixture.csv().lines().nth(1), Some(&*format!("{filler},{first_value}")));
    }
    Fixture::new().refuses(file("1", "\"1,234\""), &plain(), &["line 402", "--decimal"]);

    let fixture = Fixture::new();
    fixture.import(format!("{{\"a\":\"{filler}\"}}\n").repeat(400) + "{\"b\":1}", &plain());
    assert_eq!(fixture.types(), "nvarchar(4000) bigint");
}

#[test]
fn a_column_without_thousandths_doubts_points() {
    let long = format!("{}\t7\n", "x".repeat(3000)).repeat(400);
    for (first, above) in [("1000", ""), ("1000.25", ""), ("1000", &*long)] {
        let (fixture, file) = (Fixture::new(), format!("a\tn\n{above}x\t1.000\n"));
        fixture.import(format!("a,n\nx,{first}\n"), &plain());
        fixture.refuses(&file, &plain(), &["column n", "'1.000'", "--decimal"]);
        fixture.import(&file, &with(|dialect| dialect.decimal = Some(DecimalMark::Comma)));
        assert!(fixture.csv().lines().last().unwrap().starts_with("x,1000"));
        fixture.import(file + "x\t1.5\n", &plain());
    }
    let fixture = Fixture::new();
    fixture.import("n\n1.234\n", &plain());
    fixture.import("n\n1.235\n", &plain());
    assert_eq!(fixture.csv(), "n\n1.234\n1.235\n");
}

#[test]
fn an_inferred_float_rounds_nothing() {
    let (fixture, whole, real) = (Fixture::new(), Fixture::new(), Fixture::new());
    fixture.import("v\n1e-60\n9007199254740992\n0.10000000000000001\n", &plain());
    assert_eq!(fixture.types(), "float");
    whole.import("v\n12345678901234567\n", &plain());
    for format in [Format::JsonLines, Format::Parquet] {
        fixture.refuses(whole.export(format), &plain(), &["would not be the same"]);
    }

    real.import("v\n0.5\n", &ImportOptions { types: vec![("v".into(), Type::Real)], ..plain() });
    let copy = Fixture::new();
    copy.import(real.export(Format::Parquet), &plain());
    copy.import("v\n0.1\n", &plain());
    copy.refuses("v\n16777217\n", &plain(), &["would not be the same"]);
}

#[test]
fn empty_rows_and_empty_columns_are_pointed_out() {
    let notes = Fixture::new().try_import("a,b\n1,\n,\n\n,\n2,\n", &plain()).unwrap().notes;
    assert!(notes.contains(&Note::SkippedEmptyRows { rows: 2 }), "{notes:?}");
    assert!(notes.contains(&Note::NoValues { columns: vec!["b".into()] }), "{notes:?}");
}

#[test]
fn a_title_as_wide_as_the_table_is_no_header() {
    Fixture::new().refuses("Orders, January\nid,v\n1,2\n", &plain(), &["line 2", "--skip 1"]);
}
