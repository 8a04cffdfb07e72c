//! Insert, upsert and sync.

use rowtide::{ColumnDef, Options, Store, TableDef, Type};
use rowtide_io::{DeleteLimit, ImportOptions, Mode, Note};

use crate::support::{Fixture, keyed, plain, with};

fn numbered(rows: std::ops::Range<u32>) -> String {
    rows.fold("id\n".to_owned(), |file, id| file + &format!("{id}\n"))
}

#[test]
fn each_mode_does_its_job_under_the_key_that_the_table_remembers() {
    let (fixture, mode) = (Fixture::new(), |mode| ImportOptions { mode, ..plain() });
    assert_eq!(fixture.import("id,v\n1,a\n2,b\n", &keyed(Mode::Insert)), [2, 0, 0, 0]);
    fixture.refuses(
        "id,v\n3,c\n\n1,d\n",
        &plain(),
        &["line 4", "already has a row with the key (1)"],
    );
    fixture.refuses("id,v\n,c\n", &plain(), &["line 2", "does not allow NULL"]);
    assert_eq!(fixture.import("id,v\n1,a\n2,x\n3,c\n3,d\n", &mode(Mode::Upsert)), [1, 2, 0, 1]);
    fixture.refuses("id,v\n9,a\n2,x\n9,a\n", &mode(Mode::Sync), &["line 4", "also that of line 2"]);
    assert_eq!(fixture.import("id,v\n4,e\n3,d\n2,y\n", &mode(Mode::Sync)), [1, 1, 1, 1]);
    assert_eq!(fixture.csv(), "id,v\n2,y\n3,d\n4,e\n");

    let captured: usize = fixture
        .0
        .changes("t")
        .unwrap()
        .all(..)
        .unwrap()
        .map(|batch| batch.unwrap().num_rows())
        .sum();
    assert_eq!(captured, 8);
}

#[test]
fn options_that_do_not_fit_the_table_are_refused() {
    let fixture = Fixture::new();
    fixture.refuses("id\n1\n", &ImportOptions { mode: Mode::Sync, ..plain() }, &["--key"]);
    fixture.refuses("é\n1\n", &with(|dialect| dialect.delimiter = Some(0xC3)), &["--delimiter"]);
    fixture.refuses("ids\n1\n", &keyed(Mode::Sync), &["no column id"]);
    fixture.import("id,price\n1,2\n", &keyed(Mode::Sync));
    fixture.refuses(
        "id,price\n1,2\n",
        &ImportOptions { key: vec!["price".into()], ..plain() },
        &["is (id)"],
    );
    fixture.refuses(
        "id,prize\n1,2\n",
        &keyed(Mode::Sync),
        &["no column price", "did you mean prize?"],
    );
    fixture.refuses(
        "id,price\n2,2\n",
        &ImportOptions { ignore: vec!["id".into()], ..plain() },
        &["part of the key"],
    );
}

#[test]
fn an_ignored_column_keeps_its_values() {
    let fixture = Fixture::new();
    fixture.import("id,v,seen\n1,a,5\n", &keyed(Mode::Sync));
    let options = ImportOptions { ignore: vec!["SEEN".into()], ..keyed(Mode::Sync) };
    assert_eq!(fixture.import("id,v,seen\n1,a,later\n", &options), [0, 0, 0, 1]);
    assert_eq!(fixture.import("id,v\n1,b\n2,c\n", &options), [1, 1, 0, 0]);
    assert_eq!(fixture.csv(), "id,v,seen\n1,b,5\n2,c,\n");
}

#[test]
fn a_sync_refuses_to_delete_much_unless_it_is_allowed_to() {
    let (fixture, sync) = (Fixture::new(), keyed(Mode::Sync));
    let limit = |limit| ImportOptions { max_deletes: Some(limit), ..sync.clone() };
    fixture.import(numbered(0..1100), &sync);
    for empty in ["", "id\n", "\n\n"] {
        fixture.refuses(empty, &sync, &["read no rows", "--max-deletes 1100"]);
    }
    fixture.refuses(numbered(111..1100), &sync, &["111 of the table's 1100", "--max-deletes 111"]);
    fixture.refuses(numbered(1..1100), &limit(DeleteLimit::Rows(0)), &["1 of"]);

    let tried = fixture
        .try_import(numbered(1000..1101), &ImportOptions { dry_run: true, ..sync.clone() })
        .unwrap();
    assert_eq!((tried.lsn, tried.counts.inserted, tried.counts.deleted), (None, 1, 1000));
    assert!(matches!(tried.notes[..], [Note::WouldBeRefused { .. }]));

    assert_eq!(fixture.import(numbered(110..1100), &sync), [0, 0, 110, 990]);
    assert_eq!(
        fixture.import(numbered(1000..1100), &limit(DeleteLimit::Percent(90))),
        [0, 0, 890, 100]
    );
    assert_eq!(fixture.import(numbered(0..1), &sync), [1, 0, 100, 0]);
    assert_eq!(fixture.import("", &limit(DeleteLimit::Rows(1))), [0, 0, 1, 0]);
}

#[test]
fn a_sync_may_move_unique_values_between_rows() {
    let fixture = Fixture::new();
    let table =
        TableDef::new("t").column("id", Type::Int).column("code", Type::Text).primary_key(["id"]);
    fixture.0.create_table(table.unique("code", ["code"])).unwrap();
    fixture.import("id,code\n1,a\n2,b\n3,c\n", &plain());
    assert_eq!(fixture.import("id,code\n1,b\n2,a\n4,c\n", &keyed(Mode::Sync)), [1, 2, 1, 0]);
    assert_eq!(fixture.csv(), "id,code\n1,b\n2,a\n4,c\n");
}

#[test]
fn an_identity_is_taken_from_the_file_or_else_generated() {
    let fixture = Fixture::new();
    let id = ColumnDef::new("id", Type::Int).identity(1, 1);
    fixture.0.create_table(TableDef::new("t").with_column(id).column("v", Type::Text)).unwrap();
    fixture.import("7,a\n", &with(|dialect| dialect.no_header = true));
    fixture.import("v\nb\n", &plain());
    assert_eq!(fixture.csv(), "id,v\n7,a\n8,b\n");
}

#[test]
fn a_sync_whose_keys_outgrow_the_budget_finds_what_is_gone_and_what_is_repeated() {
    let options = Options { memory_budget_bytes: 256 << 10, ..Options::in_memory() };
    let fixture = Fixture(Store::open_with("store", options).unwrap());
    fixture.import(numbered(0..9000), &keyed(Mode::Insert));
    let scattered = (0..9000).map(|id| id * 7 % 9000).filter(|id| id % 1000 != 1);
    let file = scattered.fold("id\n".to_owned(), |file, id| file + &format!("{id}\n"));
    let sync = ImportOptions { mode: Mode::Sync, ..plain() };
    fixture.refuses(file.clone() + "14\n", &sync, &["line 8993", "also that of line 4"]);
    assert_eq!(fixture.import(file, &sync), [0, 0, 9, 8991]);
}
