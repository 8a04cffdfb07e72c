//! `rowtide sql`, without a terminal.

use std::fs;

use crate::shell::Shell;

#[test]
fn the_tour_shows_all_changes_net_changes_and_a_window() {
    let shown = Shell::new().ok(concat!(
        "rowtide sql s -f ",
        env!("CARGO_MANIFEST_DIR"),
        "/../examples/tour.sql"
    ));
    let expected = "\
__$operation,__$update_mask,id,status,total
2,0x07,1,new,19.9000
2,0x07,2,new,5.0000
3,0x02,1,new,19.9000
4,0x02,1,paid,19.9000
1,0x07,2,new,5.0000

__$operation,id,status,total
2,1,paid,19.9000

__$operation,id,status,total
4,1,paid,19.9000
1,2,new,5.0000
";
    assert_eq!(shown, expected);
}

#[test]
fn the_first_error_stops_everything_unless_told_otherwise() {
    let shell = Shell::new();
    fs::write(
        shell.path().join("a.sql"),
        "PRINT 'start'\nGO\nPRINT 1 / 0\nSELECT 1 AS a\nGO\nSELECT 2 AS b",
    )
    .unwrap();
    shell.fails(
        "rowtide sql s -f a.sql -c 'SELECT 3 AS c'",
        1,
        "Msg 8134, Level 16, State 1, Line 3",
    );
    let outcome = shell.run("rowtide sql s -f a.sql -c 'SELECT 3 AS c' --keep-going");
    assert_eq!((outcome.status, outcome.out.as_str()), (Some(1), "a\n1\n\nb\n2\n\nc\n3\n"));
    assert!(outcome.err.contains("(in a.sql)"), "{outcome:?}");
}

#[test]
fn an_open_transaction_is_rolled_back_aloud() {
    let shell = Shell::new();
    shell.fails(
        "rowtide sql s -c 'CREATE TABLE t (n int) BEGIN TRAN INSERT t VALUES (1)'",
        0,
        "rolled back",
    );
    assert_eq!(
        shell.ok("echo 'SELECT COUNT(*) AS n FROM t' | rowtide sql s --read-only"),
        "n\n0\n"
    );
    shell.fails("rowtide sql s --read-only -c 'DELETE t'", 1, "read-only");
}

#[test]
fn a_script_gives_the_same_however_it_was_saved() {
    let shell = Shell::new();
    let script = "-- café\nSELECT N'é' AS a\ngo \nSELECT 2 AS b\nGO";
    let windows = format!("\u{FEFF}{}", script.replace('\n', "\r\n"));
    let latin: Vec<_> = script.chars().map(|c| c as u8).collect();
    let unmarked: Vec<_> = script.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, option, refusal) in [
        (script.into(), "", None),
        (script.replace('\n', "\r").into_bytes(), "", None),
        (script.replace("SELECT ", "SELECT\u{A0}").into_bytes(), "", None),
        (windows.clone().into_bytes(), "", None),
        (windows.encode_utf16().flat_map(u16::to_le_bytes).collect(), "", None),
        (windows.encode_utf16().flat_map(u16::to_be_bytes).collect(), "", None),
        (
            latin,
            "--encoding windows-1252",
            Some("line 1: the text is not UTF-8; name its encoding"),
        ),
        (unmarked, "--encoding utf-16le", Some("--encoding utf-16le")),
    ] {
        fs::write(shell.path().join("a.sql"), bytes).unwrap();
        assert_eq!(shell.ok(&format!("rowtide sql s -f a.sql {option}")), "a\né\n\nb\n2\n");
        refusal.into_iter().for_each(|refusal| shell.fails("rowtide sql s -f a.sql", 1, refusal));
    }
}

#[test]
fn a_script_that_cannot_be_read_changes_nothing() {
    let shell = Shell::new();
    shell.fails(
        "echo 'CREATE TABLE t (n int)' | rowtide sql s -f - -f missing.sql",
        1,
        "cannot read missing.sql",
    );
    assert!(!shell.path().join("s").exists());
}

#[test]
fn mistyped_names_get_suggestions_and_messages_stay_text() {
    let shell = Shell::new();
    shell.fails(
        "rowtide sql s -c 'CREATE TABLE orders (n int) SELECT * FROM ordres'",
        1,
        "did you mean orders?",
    );
    shell.fails(
        "rowtide sql s -c 'EXEC sys.sp_cdc_enabledb'",
        1,
        "did you mean sys.sp_cdc_enable_db?",
    );
    for (call, name) in [
        ("-c 'CREATE TABLE t (status int) SELECT stauts FROM t'", "status"),
        ("-c 'UPDATE t SET stauts = 1'", "status"),
        ("-c 'USE mian'", "main"),
        ("-d mian -c ''", "main"),
        ("-c 'SELECT getdat()'", "GETDATE"),
    ] {
        shell.fails(&format!("rowtide sql s {call}"), 1, &format!("did you mean {name}?"));
    }
    assert!(!shell.run("rowtide sql s -c 'SELECT m FROM orders'").err.contains("did you mean"));
    shell.fails("rowtide sql s -d nowhere -c ''", 1, "nowhere");
    assert!(!shell.run("rowtide sql s -c 'PRINT CHAR(27)'").err.contains('\x1b'));
}

#[test]
fn a_closed_pipe_ends_an_endless_script_quietly() {
    let outcome = Shell::new().run("rowtide sql s -c 'WHILE 1 = 1 SELECT 1 AS n' | head -n 2");
    assert_eq!((outcome.out.as_str(), outcome.err.as_str()), ("n\n1\n", ""));
}

#[test]
fn results_keep_their_place_among_messages_and_do_not_wait_for_a_sleeping_script() {
    let shell = Shell::new();
    assert_eq!(
        shell.ok("rowtide sql s -c 'SELECT 1 AS n PRINT 2 SELECT 3 AS n' 2>&1"),
        "n\n1\n2\n\nn\n3\ns is a new store\n"
    );
    if cfg!(target_os = "linux") {
        shell.fails("rowtide sql s -c 'SELECT 1 AS n' > /dev/full", 1, "cannot write the output");
    }
    shell
        .start("exec rowtide sql s -c \"SELECT 7 AS n WHILE 1 = 1 WAITFOR DELAY '00:10'\"")
        .wait_for("7");
    let many = "SELECT 1 AS n ".repeat(40);
    shell
        .start(&format!("exec rowtide sql t -c \"{many} SELECT 7 AS n WAITFOR DELAY '00:10'\""))
        .wait_for("7");
}

#[test]
fn an_extension_that_names_no_format_needs_one() {
    let shell = Shell::new();
    shell.fails("rowtide sql s -c 'SELECT 1 AS n' -o n.xlsx", 2, "--format");
    assert!(!shell.path().join("n.xlsx").exists());
    assert_eq!(
        shell.ok("rowtide sql s -c 'SELECT 1 AS n' -o n.dat --format csv && cat n.dat"),
        "n\n1\n"
    );
}

#[test]
fn only_a_run_that_succeeds_replaces_a_file() {
    let shell = Shell::new();
    shell.ok("echo 'SELECT 1 AS n' > q.txt; chmod 600 q.txt; ln -s q.txt link.txt");
    for (call, status, message) in [
        ("--read-only -c ''", 1, "store"),
        ("-c 'SELECT FROM'", 1, "left as it was"),
        ("-c 'SELECT 2 AS n PRINT 1 / 0' --keep-going", 1, "left as it was"),
        ("-f link.txt", 2, "names a script"),
        ("< q.txt", 2, "names a script"),
    ] {
        shell.fails(&format!("rowtide sql s -o q.txt {call}"), status, message);
        assert_eq!(shell.ok("cat q.txt; ls -A"), "SELECT 1 AS n\nlink.txt\nq.txt\n");
    }
    shell.ok("rowtide sql s -c 'SELECT 2 AS n' -o link.txt");
    assert_eq!(shell.ok("cat q.txt; ls -l q.txt | cut -c-10"), "n\n2\n-rw-------\n");
    assert_eq!(shell.ok("rowtide sql s -c 'SELECT 3 AS n' -o /dev/stdout | cat"), "n\n3\n");
    shell.fails("rowtide sql s -c 'PRINT 1 / 0 SELECT 4 AS n' --keep-going -o new.csv", 1, "8134");
    assert_eq!(shell.ok("cat new.csv"), "n\n4\n");
}

/// The first rows come as values, and the later ones in a batch.
#[test]
fn every_row_of_a_result_is_spelled_alike() {
    let shell = Shell::new();
    let script = "
        DECLARE @at datetimeoffset = '2026-01-05 12:00:59.1234567 +02:00';
        WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 40)
        SELECT CAST(1 AS bit), CAST(2 AS tinyint), 1.50, 1 / 3.0, $2.5, CAST(0.1 AS real), 1e-7,
            CAST('a' AS char(3)), N'=é', '', NULL, CAST(1 AS binary(3)), CAST('<a/>' AS xml), @at,
            CAST(@at AS date), CAST(@at AS time(2)), CAST(@at AS datetime), CAST(@at AS datetime2),
            CAST(@at AS smalldatetime), CAST(0x01 AS uniqueidentifier)
        FROM n";
    fs::write(shell.path().join("a.sql"), script).unwrap();
    for format in ["csv", "jsonl"] {
        let shown = shell.ok(&format!("rowtide sql s -f a.sql --format {format}"));
        let rows = Vec::from_iter(shown.lines().rev().take(40));
        assert_eq!(rows, [rows[0]; 40]);
    }
}
