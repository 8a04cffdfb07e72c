//! What a client that has logged in can do.

use futures_lite::future::block_on;
use tiberius::{ColumnData, Row, ToSql};

use crate::support::{Fixture, NO_HEADERS, calls, code, is_closed, mentions, receive, send, utf16};

/// Sends a value back just as it came.
struct Echo(ColumnData<'static>);

impl ToSql for Echo {
    fn to_sql(&self) -> ColumnData<'_> {
        self.0.clone()
    }
}

fn cells(row: Row) -> Vec<ColumnData<'static>> {
    row.into_iter().collect()
}

#[test]
fn changes_come_over_the_wire() {
    let fixture = Fixture::new();
    let mut client = fixture.sa();
    client.batch("CREATE TABLE t (id int PRIMARY KEY, v varchar(9)) EXEC sp_cdc_enable_db EXEC sp_cdc_enable_table 'dbo', 't', @role_name = NULL").unwrap();
    let counts = block_on(client.driver.execute(
        "INSERT t VALUES (1, @P1), (2, @P1) UPDATE t SET v = 'ebb' WHERE id = 2",
        &[&"flood"],
    ));
    assert_eq!(counts.unwrap().total(), 3);

    let range =
        client.query("SELECT sys.fn_cdc_get_min_lsn('dbo_t'), sys.fn_cdc_get_max_lsn()", &[]);
    let (from, to): (&[u8], &[u8]) = (range[0].get(0).unwrap(), range[0].get(1).unwrap());
    let changes = client.query(
        "SELECT * FROM cdc.fn_cdc_get_all_changes_dbo_t(@P1, @P2, 'all update old')",
        &[&from, &to],
    );
    let seen: Vec<(i32, &str)> = changes
        .iter()
        .map(|row| (row.get("__$operation").unwrap(), row.get("v").unwrap()))
        .collect();
    assert_eq!(seen, [(2, "flood"), (2, "flood"), (3, "flood"), (4, "ebb")]);
}

#[test]
fn every_type_goes_both_ways() {
    let fixture = Fixture::new();
    let mut client = fixture.sa();
    let samples =
        include_str!("../../interop/types.tsv").lines().filter_map(|line| line.split_once('\t'));
    for (ty, literal) in samples {
        client
            .batch(&format!("DROP TABLE IF EXISTS t CREATE TABLE t (id int PRIMARY KEY, v {ty})"))
            .unwrap();
        client.batch(&format!("INSERT t VALUES (1, {literal}), (2, NULL)")).unwrap();
        let sent = client.query("SELECT v FROM t", &[]);
        for row in sent {
            let value = Echo(cells(row).remove(0));
            client.query("INSERT t SELECT MAX(id) + 1, @P1 FROM t", &[&value]);
        }
        let all: Vec<_> = client.query("SELECT v FROM t", &[]).into_iter().map(cells).collect();
        assert_eq!(all[..2], all[2..], "{ty}");
        assert_ne!(all[0], all[1], "{ty}");
    }
}

#[test]
fn an_error_keeps_its_number_and_its_connection() {
    let fixture = Fixture::new();
    let mut client = fixture.sa();
    let Err(tiberius::error::Error::Server(error)) = client.batch("SELECT 1\nSELECT 1 / 0") else {
        panic!("no error came")
    };
    assert_eq!((error.code(), error.class(), error.line()), (8134, 16, 2));
    assert_eq!(code(client.batch("SELECT * FROM nowhere")), Some(208));
    assert_eq!(client.int("PRINT 'still here' SELECT 7"), 7);
}

#[test]
fn a_large_value_and_a_long_result_span_packets() {
    let fixture = Fixture::new();
    let (mut client, text) = (fixture.sa(), "прилив 🌊 ".repeat(30_000));
    assert_eq!(client.query("SELECT @P1", &[&text])[0].get(0), Some(&*text));
    let digits = "(VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9))";
    let rows = client.query(&format!("SELECT REPLICATE('x', 50) FROM {digits} a(n), {digits} b(n), {digits} c(n), {digits} d(n)"), &[]);
    assert_eq!(rows.len(), 10_000);
}

#[test]
fn a_call_by_name_returns_its_code_and_outputs_even_past_a_failed_statement() {
    let fixture = Fixture::new();
    let mut client = fixture.sa();
    for (first, done_status) in [("", 0), ("SET @n /= 0", 2)] {
        client
            .batch(&format!(
                "CREATE OR ALTER PROC twice @n int OUTPUT AS {first} SET @n *= 2 RETURN 5"
            ))
            .unwrap();
        let output_of_21 = [0, 1, 0x26, 4, 4, 21, 0, 0, 0];
        send(
            &mut client.socket,
            0x03,
            1,
            &[&NO_HEADERS[..], &[5, 0], &utf16("twice"), &[0, 0], &output_of_21].concat(),
        );
        let (status, value) =
            ([0x79, 5, 0, 0, 0], [0xAC, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0x26, 4, 4, 42, 0, 0, 0]);
        let done = [0xFE, done_status, 0, 0xE0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
        assert!(
            receive(&mut client.socket).ends_with(&[&status[..], &value, &done].concat()),
            "{first}"
        );
    }
}

#[test]
fn a_prepared_statement_whose_first_run_aborts_keeps_no_handle() {
    let fixture = Fixture::new();
    let mut client = fixture.sa();
    let prepare =
        |sql| format!("DECLARE @h int EXEC sp_prepexec @h OUTPUT, NULL, N'{sql}' SELECT @h");
    assert_eq!(code(client.batch(&prepare("THROW 50000, NULL, 1"))), Some(50000));
    let kept = client.int(&prepare("PRINT 1"));
    assert_eq!(code(client.batch(&format!("EXEC sp_unprepare {}", kept - 1))), Some(8179));
    client.batch(&format!("EXEC sp_unprepare {kept}")).unwrap();
}

#[test]
fn transaction_requests_quote_their_names() {
    let fixture = Fixture::new();
    let mut client = fixture.sa();
    client.batch("CREATE TABLE t (id int)").unwrap();
    let name = utf16("a] DROP TABLE t--");
    let named = |kind: u8| [&NO_HEADERS[..], &[kind, 0, name.len() as u8], &name].concat();
    let request = |client: &mut crate::support::Client, payload: &[u8]| {
        send(&mut client.socket, 0x0E, 1, payload);
        receive(&mut client.socket)
    };
    assert_eq!(
        request(&mut client, &[&NO_HEADERS[..], &[5, 0, 4, 0]].concat())[..4],
        [0xE3, 11, 0, 8]
    );
    client.batch("INSERT t VALUES (1)").unwrap();
    request(&mut client, &named(9));
    client.batch("INSERT t VALUES (2)").unwrap();
    request(&mut client, &named(8));
    assert_eq!(
        request(&mut client, &[&NO_HEADERS[..], &[7, 0, 0, 0]].concat())[..4],
        [0xE3, 11, 0, 9]
    );
    assert_eq!(fixture.sa().int("SELECT SUM(id) FROM t"), 1);
}

#[test]
fn attention_cancels_what_runs() {
    let fixture = Fixture::new();
    let mut client = fixture.sa();
    for endless in ["WAITFOR DELAY '10:00'", "WHILE 1 = 1 SET NOCOUNT OFF"] {
        client.send_batch(1, &format!("{endless} PRINT 'went on'"));
        send(&mut client.socket, 0x06, 1, &[]);
        assert!(!mentions(&receive(&mut client.socket), "went on"));
        assert_eq!(receive(&mut client.socket)[..2], [0xFD, 0x20]);
        assert_eq!(client.int("SELECT 1"), 1);
    }
}

#[test]
fn a_reset_forgets_the_last_user_of_a_pooled_connection() {
    let fixture = Fixture::new();
    let mut client = fixture.sa();
    client.batch("CREATE TABLE #mine (id int) USE master BEGIN TRAN").unwrap();
    client.send_batch(0x09, "PRINT CONCAT(DB_NAME(), @@TRANCOUNT)");
    assert!(mentions(&receive(&mut client.socket), "main0"));
    assert_eq!(code(client.batch("SELECT * FROM #mine")), Some(208));
}

/// Its message arrives while it runs, which tells a test that it does.
const ENDLESS: &str = "RAISERROR('begun', 0, 1) WITH NOWAIT WAITFOR DELAY '10:00'";

#[test]
fn attention_cancels_the_later_calls_of_a_request_too() {
    let fixture = Fixture::new();
    let mut client = fixture.sa();
    client.batch("CREATE TABLE t (id int)").unwrap();
    let insert = "INSERT t VALUES (1)";
    send(&mut client.socket, 0x03, 1, &calls(&[insert, ENDLESS, insert, insert]));
    client.socket.peek(&mut [0]).unwrap();
    send(&mut client.socket, 0x06, 1, &[]);
    assert!(mentions(&receive(&mut client.socket), "begun"));
    assert_eq!(receive(&mut client.socket)[..2], [0xFD, 0x20]);
    assert_eq!(client.int("SELECT COUNT(*) FROM t"), 1);
}

#[test]
fn stopping_starts_no_further_call() {
    let fixture = Fixture::new();
    let mut client = fixture.sa();
    send(&mut client.socket, 0x03, 1, &calls(&[ENDLESS, "CREATE TABLE late (id int)"]));
    client.socket.peek(&mut [0]).unwrap();
    fixture.server.stop();
    assert!(fixture.store.table("late").is_err());
}

#[test]
fn a_request_with_a_bad_call_runs_none() {
    let fixture = Fixture::new();
    let mut client = fixture.sa();
    let variant_parameter = vec![0, 0, 0x62];
    let request = [calls(&["CREATE TABLE t (id int)", "SELECT 1"]), variant_parameter].concat();
    send(&mut client.socket, 0x03, 1, &request);
    assert!(mentions(&receive(&mut client.socket), "sql_variant"));
    assert_eq!(code(client.batch("SELECT * FROM t")), Some(208));
}

#[test]
fn a_fatal_error_ends_its_connection() {
    let fixture = Fixture::new();
    let mut client = fixture.sa();
    client.send_batch(1, "RAISERROR('no further', 20, 1) WITH LOG");
    assert!(mentions(&receive(&mut client.socket), "no further"));
    assert!(is_closed(&mut client.socket));
}
