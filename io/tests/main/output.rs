//! What each format writes.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::Schema;
use rowtide::types::arrow::ColumnBuilder;
use rowtide::types::{Truncation, Type, Value, cast};
use rowtide::{Batches, DateTime};
use rowtide_io::{Format, Formulas, Look, Mode, Narrator, OutputError, ResultWriter};

use crate::support::{Fixture, keyed};

const CSV: Format = Format::Csv(Formulas::Guarded);

/// A batch from `(name, type, values as text)`, where `~` is NULL.
fn batch(columns: &[(&str, &str, &[&str])]) -> RecordBatch {
    let (mut fields, mut arrays) = (Vec::new(), Vec::new());
    for &(name, ty, texts) in columns {
        let ty: Type = ty.parse().unwrap();
        let mut builder = ColumnBuilder::new(ty, 0);
        for &text in texts {
            let value = Value::from((text != "~").then_some(text));
            builder
                .push_value(&cast(value, Type::VarCharMax, ty, Truncation::Refuse).unwrap())
                .unwrap();
        }
        fields.push(ty.arrow_field(name, true));
        arrays.push(builder.finish());
    }
    RecordBatch::try_new(Arc::new(Schema::new(fields)), arrays).unwrap()
}

fn write(format: Format, sets: &[RecordBatch]) -> Result<String, OutputError> {
    let mut out = Vec::new();
    let mut writer = ResultWriter::new(format, &mut out);
    for set in sets {
        writer.begin(set.schema_ref())?;
        writer.write(set)?;
    }
    writer.finish()?;
    Ok(String::from_utf8_lossy(&out).into_owned())
}

fn typed() -> RecordBatch {
    batch(&[
        ("ok", "bit", &["1", "~"]),
        ("kg", "money", &["2.5", "~"]),
        ("", "real", &["0.1", "~"]),
        ("at", "datetime", &["2026-01-05 12:00", "~"]),
        ("at", "varbinary(2)", &["\n", "~"]),
    ])
}

#[test]
fn csv_separates_sets_and_shows_each_type_exactly() {
    let sets = [typed(), batch(&[("none", "int", &[])]), batch(&[("n", "int", &["1"])])];
    let expected =
        "ok,kg,,at,at\n1,2.5000,0.1,2026-01-05 12:00:00.000,0x0A\n,,,,\n\nnone\n\nn\n1\n";
    assert_eq!(write(CSV, &sets).unwrap(), expected);
}

#[test]
fn csv_text_stays_text() {
    let long = "long ".repeat(20) + ",";
    let cases = [
        ("plain é", "plain é"),
        ("", r#""""#),
        ("say \"hi\"", r#""say ""hi""""#),
        (" padded", r#"" padded""#),
        ("NULL", r#""NULL""#),
        (&long, &format!("\"{long}\"")),
        ("=1+1", r#""'=1+1""#),
        ("'@a", r#""''@a""#),
        ("-A1", r#""'-A1""#),
        ("+1 (555) 010-99", "+1 (555) 010-99"),
    ];
    for (text, field) in cases {
        assert_eq!(
            write(CSV, &[batch(&[("t", "text", &[text])])]).unwrap(),
            format!("t\n{field}\n")
        );
    }
    assert_eq!(
        write(Format::Csv(Formulas::Verbatim), &[batch(&[("t", "text", &["=1"])])]).unwrap(),
        "t\n=1\n"
    );
}

#[test]
fn rows_written_in_parallel_keep_their_order() {
    let numbers: Vec<String> = (0..5000).map(|number| number.to_string()).collect();
    let all = batch(&[("n", "int", &numbers.iter().map(String::as_str).collect::<Vec<_>>())]);
    let mut out = Vec::new();
    let mut writer = ResultWriter::new(CSV, &mut out);
    for (first, count) in [(0, 3000), (3000, 1), (3001, 0), (3001, 1999)] {
        writer.write(&all.slice(first, count)).unwrap();
    }
    writer.finish().unwrap();
    assert_eq!(String::from_utf8(out).unwrap(), format!("n\n{}\n", numbers.join("\n")));
}

#[test]
fn json_lines_give_every_column_its_own_name() {
    let expected = r#"{"ok":true,"kg":2.5000,"c3":0.1,"at":"2026-01-05 12:00:00.000","at_2":"0x0A"}
{"ok":null,"kg":null,"c3":null,"at":null,"at_2":null}
"#;
    assert_eq!(write(Format::JsonLines, &[typed()]).unwrap(), expected);
}

#[test]
fn a_table_fits_its_width_and_escapes_controls() {
    let rows = [batch(&[
        ("n", "int", &["7", "1200"]),
        ("note", "text", &["\x1b[2J the quick brown fox jumps", "~"]),
    ])];
    let table = |width| write(Format::Table(Look { width, colour: false }), &rows).unwrap();
    let rule = |width| format!("   n  note\n----  {}\n", "-".repeat(width));
    assert_eq!(table(None), rule(35) + "   7  \\u{1b}[2J the quick brown fox jumps\n1200  NULL\n");
    assert_eq!(
        table(Some(30)),
        rule(24) + "   7  \\u{1b}[2J the quick \n      brown fox jumps\n1200  NULL\n"
    );
    assert!(table(Some(28)).ends_with("n     1200\nnote  NULL\n\n"));
}

#[test]
fn a_columnar_file_takes_sets_of_one_shape_only() {
    for format in [Format::Parquet, Format::Arrow] {
        assert!(!write(format, &[]).unwrap().is_empty());
        assert!(write(format, &[typed(), typed()]).is_ok());
        assert!(matches!(
            write(format, &[typed(), batch(&[("n", "int", &[])])]),
            Err(OutputError::SeveralSchemas)
        ));
    }
}

#[test]
fn changes_are_told_by_commit_with_old_and_new_values() {
    let (fixture, sync) = (Fixture::new(), keyed(Mode::Sync));
    let first = fixture.try_import("id,v,n\n1,a,5\n2,\x1b,6\n", &sync).unwrap().lsn.unwrap();
    let second = fixture
        .try_import("id,v,n\n1,a rather long text to wrap,5\n3,,7\n", &sync)
        .unwrap()
        .lsn
        .unwrap();
    let changes = fixture.0.changes("t").unwrap();
    let tell = |batches: Batches, width| {
        let mut out = Vec::new();
        let mut narrator = Narrator::new(Look { width, colour: false }, &mut out);
        for batch in batches.map(Result::unwrap) {
            // One row at a time, so that an update's two rows are in different batches.
            for row in 0..batch.num_rows() {
                narrator
                    .batch(&batch.slice(row, 1), &["id".into()], |_| Some(DateTime::UNIX_EPOCH))
                    .unwrap();
            }
        }
        drop(narrator);
        String::from_utf8(out).unwrap()
    };
    let heading = format!("1970-01-01 00:00:00.000 UTC  {second}\n");
    let others = "  insert  id=3  v=NULL  n=7\n  delete  id=2  v=\\u{1b}  n=6\n";
    let all = changes.query_all().update_old().read(first.next()..).unwrap();
    assert_eq!(
        tell(all, None),
        format!("{heading}  update  id=1  v: a → 'a rather long text to wrap'\n{others}")
    );
    let net = changes.query_net().with_before().read(first.next()..).unwrap();
    let wrapped = "  update  id=1\n          v: a → 'a rather long \n          text to wrap'\n";
    assert_eq!(tell(net, Some(32)), format!("{heading}{wrapped}{others}"));
}

#[test]
fn single_rows_are_written_as_batches_are_and_in_their_order() {
    let set = batch(&[("n", "int", &["1", "~"]), ("t", "varchar(9)", &["a,b", ""])]);
    let (first, second) = ([1.into(), "a,b".into()], [Value::Null, "".into()]);
    for format in [CSV, Format::JsonLines, Format::Table(Look::default())] {
        let mut out = Vec::new();
        let mut writer = ResultWriter::new(format, &mut out);
        assert!(matches!(writer.write_row(&first), Err(OutputError::StrayRow)));
        writer.write(&set.slice(0, 1)).unwrap();
        writer.write_row(&second).unwrap();
        writer.begin(set.schema_ref()).unwrap();
        assert!(matches!(writer.write_row(&first[..1]), Err(OutputError::StrayRow)));
        writer.write_row(&first).unwrap();
        writer.write(&set.slice(1, 1)).unwrap();
        writer.finish().unwrap();
        let expected = write(format, &[set.clone(), set.clone()]).unwrap();
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }
}
