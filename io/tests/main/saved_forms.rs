//! One table, saved as different programs save it. Each form gives the same rows, or an error that says what to do.

use rowtide::types::DateOrder;
use rowtide_io::{DecimalMark, ImportOptions, Mode, Note, Place};

use crate::support::{Fixture, keyed, plain, with};

const CLEAN: &str = "id,name,price,born\n1,Café,1219.90,2024-01-15\n2,\"a, \"\"b\"\"\nc\",-5.25,2023-12-03\n3,,7.00,\n";

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

#[test]
fn every_form_creates_the_same_table_and_syncs_as_no_change() {
    let quoted = "\"a, \"\"b\"\"\nc\"";
    let separated = |by: &str| CLEAN.replace(',', by).replace(&format!("a{by} "), "a, ");
    let texts = [
        format!("\u{FEFF}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().to_owned(),
        separated(";"),
        separated("\t"),
        separated("|"),
        separated(" , "),
        format!("sep=;\n{}", separated(";")),
        format!("\n\n{}\n \n,,,\n", CLEAN.replace("\n3", "\n\n3")),
        format!("```csv\n{CLEAN}```\n"),
        format!("Price list\n{CLEAN}"),
        format!("Price list,,,\n{CLEAN}"),
        format!("Price list, 2024\n\n{}", separated(";")),
        format!("Exported by,Ann\nOn,2024-05-01\n\n{CLEAN}"),
        format!(
            "id,name,price,born,\n1,Café,1219.90,2024-01-15,\n2,{quoted},-5.25,2023-12-03,\n3,,7.00,,\n"
        ),
        format!(
            "id,name,price,born\n1,Café,1219.90,2024-01-15,\n2,{quoted},-5.25,2023-12-03,\n3,,7.00,,\n"
        ),
        format!(
            "\"id\",\"name\",\"price\",\"born\"\n\"1\",\"Café\",\"1219.90\",\"2024-01-15\"\n\"2\",{quoted},\"-5.25\",\"2023-12-03\"\n\"3\",\"\",\"7.00\",\"\"\n"
        ),
        CLEAN.replace("1219.90", "\"1,219.90\"").replace("-5.25", "(5.25)"),
        CLEAN.replace("1219.90", "1.2199E+03").replace("-5.25", "\u{2212}５.25"),
        separated(";")
            .replace("1219.90", "1.219,90")
            .replace("-5.25", "5,25-")
            .replace("7.00", "7"),
        separated(";").replace("1219.90", "1\u{A0}219,9").replace('.', ","),
        CLEAN.replace("2024-01-15", "15.01.2024").replace("2023-12-03", "03.12.2023"),
        CLEAN.replace("2024-01-15", "1/15/2024").replace("2023-12-03", "12/3/2023"),
        CLEAN
            .replace("2024-01-15", "15 Jan 2024")
            .replace("2023-12-03", "2023/12/03")
            .replace("7.00,", "7.00,NULL"),
        r#"{"id":1,"name":"Caf\u00e9","price":1219.90,"born":"2024-01-15"}
           {"born":"2023-12-03","ID":2,"name":"a, \"b\"\nc","price":-525e-2}

           {"id":3,"name":null,"price":7}"#
            .to_owned(),
    ];
    let marked = format!("\u{FEFF}{CLEAN}");
    let files = texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes)]);

    let clean = Fixture::new();
    clean.import(CLEAN, &keyed(Mode::Sync));
    for file in files {
        let (fresh, shown) = (Fixture::new(), String::from_utf8_lossy(&file));
        fresh.try_import(&file, &plain()).unwrap_or_else(|error| panic!("{shown}: {error}"));
        assert_eq!((fresh.csv(), fresh.types()), (CLEAN.to_owned(), clean.types()), "{shown}");
        assert_eq!(
            clean.try_import(&file, &keyed(Mode::Sync)).map(|summary| summary.lsn),
            Ok(None),
            "{shown}"
        );
    }
}

#[test]
fn an_update_that_cannot_be_seen_is_pointed_out() {
    let (fixture, sync) = (Fixture::new(), keyed(Mode::Sync));
    fixture.import("id,name\n1,a\n2,Zoé's B-side\n", &sync);
    let notes = |name: &str| {
        let tried = ImportOptions { dry_run: true, ..sync.clone() };
        fixture.try_import(format!("name,id\nb,1\n{name},2\n"), &tried).unwrap().notes
    };
    for name in ["Zoe\u{301}'s B-side", "Zoé's\u{A0}B-side", "Zoé’s B–side", "\"Zoé's B-side \""]
    {
        assert_eq!(notes(name), [Note::Lookalike { place: Place::Line(3), column: "name".into() }]);
    }
    for name in ["Zoé's B-side", "Zoe's B-side"] {
        assert_eq!(notes(name), []);
    }
}

#[test]
fn names_match_in_any_case_and_order() {
    let fixture = Fixture::new();
    fixture.import("id,name\n1,a\n", &keyed(Mode::Sync));
    assert_eq!(fixture.import(" NAME ,Id\na,1\n", &keyed(Mode::Sync)), [0, 0, 0, 1]);
}

#[test]
fn a_doubt_is_refused_with_the_option_that_settles_it() {
    let cases: [(&[u8], &[&str], ImportOptions, &str); 16] = [
        (
            b"a,b\nx,y\na,b\n",
            &["line 3", "repeats the header", "--skip 0"],
            with(|d| d.skip = Some(0)),
            "a,b\nx,y\na,b\n",
        ),
        (
            b"d\n03/04/2026\n",
            &["line 2, column d", "--date-order"],
            with(|d| d.date_order = Some(DateOrder::DayMonthYear)),
            "d\n2026-04-03\n",
        ),
        (
            b"d\n1/31/26\n",
            &["line 2", "two-digit year"],
            with(|d| d.date_order = Some(DateOrder::MonthDayYear)),
            "d\n2026-01-31\n",
        ),
        (
            b"n\n7\n\"1,234\"\n",
            &["line 3", "--decimal"],
            with(|d| d.decimal = Some(DecimalMark::Point)),
            "n\n7\n1234\n",
        ),
        (
            b"a;n\nx;1.234\n",
            &["line 2", "--decimal"],
            with(|d| d.decimal = Some(DecimalMark::Comma)),
            "a,n\nx,1234\n",
        ),
        (
            b"a;b\n1.5;1,5\n",
            &["column b", "--decimal"],
            with(|d| d.decimal = Some(DecimalMark::Point)),
            "a,b\n1.5,\"1,5\"\n",
        ),
        (
            b"a\nx\n\xE9\n",
            &["line 3", "--encoding"],
            with(|d| d.encoding = Some("latin1".into())),
            "a\nx\né\n",
        ),
        (
            b"a\0\n\0x\0",
            &["--encoding utf-16le"],
            with(|d| d.encoding = Some("utf-16le".into())),
            "a\nx\n",
        ),
        (
            b"a\nx\nNULL\n",
            &["line 3", "--null"],
            with(|d| d.null = vec!["NULL".into()]),
            "a\nx\n\n",
        ),
        (
            b"a\nx\nNULL\n",
            &["line 3", "--null ''"],
            with(|d| d.null = vec![String::new()]),
            "a\nx\n\"NULL\"\n",
        ),
        (
            b"1,x\n2,y\n",
            &["line 1", "--no-header"],
            with(|d| d.no_header = true),
            "c1,c2\n1,x\n2,y\n",
        ),
        (
            b"a;b,c\nx;y,z\n",
            &["--delimiter"],
            with(|d| d.delimiter = Some(b';')),
            "a,\"b,c\"\nx,\"y,z\"\n",
        ),
        (
            b"a,b\nx,1\ny,2\nTotal,3\n\n",
            &["line 4", "--skip-last"],
            with(|d| d.skip_last = Some(1)),
            "a,b\nx,1\ny,2\n",
        ),
        (
            b"G,H\na,b\nx,1\ny,2\n",
            &["line 2", "--skip 1"],
            with(|d| d.skip = Some(1)),
            "a,b\nx,1\ny,2\n",
        ),
        (
            b"a\tb\n\"Big\" box\t1\n",
            &["line 2", "--no-quotes"],
            with(|d| d.no_quotes = true),
            "a,b\n\"\"\"Big\"\" box\",1\n",
        ),
        (
            b"name\nDoe, Jo\nRoe, Al\n",
            &["line 2", "--delimiter"],
            with(|d| d.delimiter = Some(b'\t')),
            "name\n\"Doe, Jo\"\n\"Roe, Al\"\n",
        ),
    ];
    for (file, message, settled, rows) in cases {
        let fixture = Fixture::new();
        fixture.refuses(file, &plain(), message);
        fixture.import(file, &settled);
        assert_eq!(fixture.csv(), rows);
    }
}

#[test]
fn a_broken_file_is_refused_at_its_line() {
    let cases: [(&[u8], &[&str]); 13] = [
        (b"\xEF\xBB\xBFid,b\n1,y\n\xEF\xBB\xBFid,b\n2,z\n", &["line 3", "repeats the header"]),
        (b"ean\n4.00638E+12\n", &["line 2", "rounded"]),
        (b"a,b\n\"x\ny\",1\n2\n", &["line 4", "1 field(s), not 2"]),
        (b"a,b\r\nx,1\r\nx,2,3\r\n", &["line 3", "3 field(s)"]),
        (b"a,b\nx,1,2\ny,3,4\n", &["line 2", "3 field(s)"]),
        (b"a,b\nx,1\n\"y,2\nz,3\n", &["line 3", "never closed"]),
        (b"a,A\nx,y\n", &["two columns named A"]),
        (b"", &["no columns"]),
        (b"PK\x03\x04\x14\0", &["spreadsheet"]),
        (b"PAR1\x15\x04 and no more", &["Parquet"]),
        (b"{\"a\":1}\n{\"a\":2,}\n", &["line 2", "JSON Lines"]),
        (b"{\"a\":1,\"a\":2}\n", &["line 1", "twice"]),
        (b"[{\"a\":1}]\n", &["a JSON array", "jq"]),
    ];
    for (file, message) in cases {
        Fixture::new().refuses(file, &plain(), message);
    }
}

#[test]
fn a_header_may_have_years_and_a_row_may_be_longer_than_a_block() {
    let (fixture, long) = (Fixture::new(), "a \"\"line\"\"\n".repeat(60_000));
    let file = format!("country,2025,2026\n\"{long}\",1,2\nx,3,4\n");
    fixture.import(&file, &plain());
    assert_eq!(
        (fixture.csv() == file, fixture.types()),
        (true, "nvarchar(max) bigint bigint".to_owned())
    );
}

#[test]
fn no_bytes_make_an_import_panic() {
    let pieces: [&[u8]; 24] = [
        b",",
        b",",
        b";",
        b"\t",
        b"\"",
        b"\"",
        b"\n",
        b"\n",
        b"\r",
        b" ",
        b"1",
        b"000",
        b".",
        b"-",
        b"/",
        b":",
        b"e",
        b"a",
        b"{\"a\":",
        b"}",
        b"'=",
        b"2024",
        "é".as_bytes(),
        b"\xEF\xBB\xBF",
    ];
    let (mut rng, fixture, mut read) = (fastrand::Rng::with_seed(7), Fixture::new(), 0);
    for _ in 0..2000 {
        let file: Vec<u8> =
            (0..rng.usize(..16)).flat_map(|_| pieces[rng.usize(..pieces.len())]).copied().collect();
        let options = ImportOptions {
            dry_run: true,
            ..with(|d| (d.no_header, d.skip_last) = (rng.bool(), rng.bool().then_some(1)))
        };
        read += usize::from(fixture.try_import(file, &options).is_ok());
    }
    assert!((100..1900).contains(&read), "{read}");
}

#[test]
fn a_key_that_a_spreadsheet_rounded_is_not_taken_for_another() {
    let (fixture, sync) = (Fixture::new(), keyed(Mode::Sync));
    fixture.import("id,a\n123456789012,x\n", &sync);
    fixture.refuses("id,a\n1.23457E+11,x\n", &sync, &["line 2, column id", "rounded"]);
    assert_eq!(fixture.import("id,a\n1.23456789012E+11,x\n", &sync), [0, 0, 0, 1]);
}
