//! Statements that differ only in their literals share a plan, and answer as if each had its own.

use rowtide::{Options, Store};
use rowtide_sql::{Event, OnError, Session, Sink};

use crate::golden::Transcript;

/// A hint that changes nothing, but whose literal keeps those of its statement in place.
const OWN_PLAN: &str = " OPTION (MAXRECURSION 100)";

#[rustfmt::skip]
const TYPES: [&str; 20] = [
    "bit", "tinyint", "int", "bigint", "decimal(5, 2)", "money", "real", "float", "char(3)",
    "varchar(3)", "varchar(12) COLLATE Latin1_General_BIN2", "nvarchar(2)", "varchar(max)", "text",
    "binary(2)", "varbinary(20)", "date", "datetime", "uniqueidentifier", "xml",
];

#[rustfmt::skip]
const LITERALS: [&str; 36] = [
    "0", "1", "007", "-1", "256", "2147483647", "-2147483648", "5000000000", "50000000000", "1.5",
    "-2.5", "123.456", "1e0", "-1e30", "1e999", "$1.5", "NULL", "''", "'1'", "'1.5'", "'a'", "'A  '",
    "'abc    '", "'it''s'", "'é😀'", "N'é😀'", "N'a'", "N'256'", "'2026-01-05'", "'20260105 12:00'",
    "'<a/>'", "'6F9619FF-8B86-D011-B42D-00C04FC964FF'", "0x", "0x01", "0x6100", "0x010203",
];

/// Rows, counts, errors with their lines, and the exact columns of each result.
fn transcript(script: &str) -> String {
    let store = Store::open_with("forms", Options::in_memory()).unwrap();
    let (mut session, mut transcript) = (Session::new(&store), Transcript::default());
    session.set_on_error(OnError::Continue);
    let mut sink = |event: Event<'_>| {
        if let Event::Columns(columns, _) = &event {
            transcript.text += &format!("{columns:?}\n");
        }
        transcript.send(event)
    };
    let _shown_in_the_transcript = session.run_script(script, &mut sink);
    transcript.text
}

/// A `|` ends each statement that may share a plan.
#[track_caller]
fn assert_same_as_with_own_plans(script: &str) -> String {
    let shared = transcript(&script.replace('|', ";"));
    let own = transcript(&script.replace('|', &format!("{OWN_PLAN};")));
    for (shared, own) in shared.lines().zip(own.lines()) {
        assert_eq!(shared, own, "{}", script.lines().next().unwrap());
    }
    assert_eq!(shared.len(), own.len());
    shared
}

#[test]
fn every_literal_meets_every_type_as_it_does_in_a_plan_of_its_own() {
    for ty in TYPES {
        let mut script = format!("CREATE TABLE t (id int PRIMARY KEY, v {ty})\nGO\n");
        script += "CREATE INDEX by_v ON t (v)\nGO\n";
        let mut add = |statement: &dyn Fn(usize, &str) -> String| {
            // An error of binding ends its batch, so each literal comes once first and once second.
            for pair in Vec::from_iter(LITERALS.into_iter().enumerate()).windows(2) {
                for &(id, literal) in pair {
                    script += &format!(
                        "BEGIN TRY {}| END TRY BEGIN CATCH PRINT ERROR_MESSAGE() END CATCH\n",
                        statement(id, literal)
                    );
                }
                script += "GO\n";
            }
        };
        add(&|id, value| format!("INSERT t VALUES ({id}, {value})"));
        add(&|_, value| format!("SELECT * FROM t WHERE v = {value}"));
        add(&|id, value| format!("SELECT id FROM t WHERE v < {value} AND id <= {id} ORDER BY id"));
        add(&|id, value| format!("UPDATE t SET v = {value} OUTPUT inserted.* WHERE id = {id}"));
        add(&|_, value| format!("DELETE t OUTPUT deleted.id WHERE v = {value}"));
        let shown = assert_same_as_with_own_plans(&script);
        assert!(shown.contains("(1 affected)") && !shown.contains("Msg 102,"), "{ty}: {shown}");
    }
}

#[test]
fn a_shared_plan_follows_what_changes_between_its_statements() {
    let shown = assert_same_as_with_own_plans(
        "CREATE TABLE t (id int IDENTITY PRIMARY KEY, v varchar(9), day date)
         CREATE USER guest_1 WITHOUT LOGIN CREATE DATABASE other EXEC sys.sp_cdc_enable_db
         GO
         INSERT t (v, day) VALUES ('a', '1/2/2026')| SET DATEFORMAT dmy
         INSERT t (v, day) VALUES ('bb', '1/2/2026')| SET IDENTITY_INSERT t ON
         INSERT t (v, day) VALUES ('c', '1/2/2026')|
         GO
         SELECT * FROM t WHERE id = 1| ALTER TABLE t ADD w int
         SELECT * FROM t WHERE id = 2| EXECUTE AS USER = 'guest_1'
         SELECT * FROM t WHERE id = 1|
         GO
         REVERT SELECT * FROM t WHERE id = 1| USE other
         SELECT * FROM t WHERE id = 2|
         GO
         USE main SELECT @@ROWCOUNT FROM t WHERE id = 1| DECLARE @@ROWCOUNT int = 77
         SELECT @@ROWCOUNT FROM t WHERE id = 2|
         SELECT sys.fn_cdc_is_bit_set(1, 0x01)| SELECT sys.fn_cdc_is_bit_set(2, 0x01)|
         SELECT TOP 1 v FROM t WHERE id > 0| SELECT TOP 2 v FROM t WHERE id > 0|
         SELECT 'a' FROM t WHERE id = 1| SELECT 'bb' FROM t WHERE id = 1|",
    );
    for expected in ["2 | bb | 2026-02-01 | NULL", "Msg 545,", "Msg 229,", "Msg 208,", "\n77\n"] {
        assert!(shown.contains(expected), "{expected}: {shown}");
    }
}

#[test]
fn a_variable_of_one_batch_is_not_taken_for_that_of_another() {
    let shown = assert_same_as_with_own_plans(
        "CREATE TABLE t (id int PRIMARY KEY) INSERT t VALUES (1)|
         GO
         DECLARE @v int = 5 SELECT @v FROM t WHERE id = 1|
         GO
         DECLARE @u int = 6, @v char(2) = 'ab' SELECT @v FROM t WHERE id = 1|
         GO
         DELETE t WHERE id = 1|
         SELECT @v FROM t WHERE id = 1|
         GO
         INSERT t VALUES (2)| DELETE t WHERE id = 2| SELECT * FROM t WHERE id > 0|",
    );
    for expected in ["\n5\n", "\nab\n", "Msg 137,", "id\n1\n"] {
        assert!(shown.contains(expected), "{expected}: {shown}");
    }
}

#[test]
fn a_script_with_more_forms_than_it_keeps_gives_each_its_own_plan() {
    let mut script = "CREATE TABLE t (id int PRIMARY KEY) INSERT t VALUES (1)\nGO\n".to_owned();
    for number in (0..3000).chain(0..10) {
        script += &format!("SELECT id AS c{number:0120} FROM t WHERE id = 1|\nGO\n");
    }
    assert_same_as_with_own_plans(&script);
}
