//! What golden scripts cannot show of the CDC surface: how much is read, and calls from Rust.

use std::thread;

use rowtide::types::{Type, Value};
use rowtide::{CaptureOptions, Options, Store, TableDef};
use rowtide_sql::{Client, Session, Work};

const COMMITS: u64 = 30;
const ROWS_PER_COMMIT: u64 = 1000;

/// A table `t`, made from Rust, whose instance has had `commits` commits.
fn captured(commits: u64) -> (Store, Session) {
    let store = Store::open_with("store", Options::in_memory()).unwrap();
    let definition = TableDef::new("t").column("id", Type::BigInt).primary_key(["id"]);
    let table = store.create_table(definition).unwrap();
    store.enable_capture(&table, CaptureOptions::default()).unwrap();
    for commit in 0..commits {
        let ids = commit * ROWS_PER_COMMIT..(commit + 1) * ROWS_PER_COMMIT;
        store.write(|tx| ids.clone().try_for_each(|id| tx.insert(&table, id))).unwrap();
    }
    let session = Session::new(&store);
    (store, session)
}

#[track_caller]
fn run(session: &mut Session, sql: &str, lsn: &Value) -> (Vec<Vec<Value<'static>>>, Work) {
    session.take_work();
    (session.query(sql, lsn).unwrap().rows().unwrap(), session.take_work())
}

#[test]
fn changes_are_sought_by_lsn_and_read_in_their_own_order() {
    let (_store, mut session) = captured(COMMITS);
    let middle = "SELECT __$start_lsn FROM cdc.dbo_t_CT WHERE id = 15000";
    let lsn = run(&mut session, middle, &Value::Null).0.remove(0).remove(0);
    let function = "cdc.fn_cdc_get_all_changes_dbo_t(\
        sys.fn_cdc_get_min_lsn('dbo_t'), sys.fn_cdc_get_max_lsn(), 'all')";
    // A query that stops early has still taken one batch.
    let (commit, batch) = (ROWS_PER_COMMIT, 5000);
    for source in ["cdc.dbo_t_CT", function] {
        let cases = [
            ("SELECT MIN(id) FROM $ WHERE __$start_lsn = @p1", 15_000, commit),
            ("SELECT MIN(id) FROM $ WHERE __$start_lsn > @p1 AND __$start_lsn <= @p1", -1, 0),
            (
                "SELECT TOP 1 id FROM $ WHERE __$start_lsn > @p1 ORDER BY __$start_lsn, __$seqval",
                16_000,
                batch,
            ),
            (
                "SELECT TOP 1 id FROM $ WHERE __$start_lsn < @p1 ORDER BY __$start_lsn DESC, __$seqval DESC",
                14_999,
                batch,
            ),
            ("SELECT TOP 1 id FROM $ WHERE @p1 IS NULL OR __$start_lsn >= @p1", 15_000, batch),
            ("SELECT IIF(MAX(__$start_lsn) = sys.fn_cdc_get_max_lsn(), 1, 0) FROM $", 1, batch),
        ];
        for (sql, expected, most_read) in cases {
            let sql = sql.replace("FROM $", &format!("FROM {source}"));
            let (rows, work) = run(&mut session, &sql, &lsn);
            assert_eq!(rows[0][0].as_int().unwrap_or(-1), expected, "{sql}");
            assert!(work.rows_read <= most_read && work.rows_sorted == 0, "{sql}: {work:?}");
        }
    }
    for order in ["__$command_id, __$seqval", "__$command_id", "__$seqval"] {
        let sql = format!(
            "SELECT TOP 1 id FROM cdc.dbo_t_CT ORDER BY __$start_lsn, {order}, __$operation"
        );
        let (rows, work) = run(&mut session, &sql, &lsn);
        assert_eq!((rows, work.rows_sorted), (vec![vec![Value::Int(0)]], 0), "{sql}");
    }
    let last = "SELECT MAX(start_lsn) FROM cdc.lsn_time_mapping WHERE tran_id <> 0x00";
    assert!(run(&mut session, last, &lsn).1.rows_read < COMMITS / 2);
    let joined = "SELECT COUNT(*) FROM cdc.dbo_t_CT c \
        JOIN cdc.lsn_time_mapping m ON m.start_lsn = c.__$start_lsn WHERE c.__$start_lsn = @p1";
    let (rows, work) = run(&mut session, joined, &lsn);
    assert_eq!(rows, [[Value::from(commit)]]);
    assert!(work.rows_read <= 2 * commit + COMMITS, "{work:?}");
}

#[test]
fn an_instance_made_from_rust_has_its_jobs_and_follows_its_table() {
    let (_store, mut session) = captured(0);
    session.execute("ALTER TABLE t ADD size int", ()).unwrap();
    session.execute("INSERT t VALUES (1, 2)", ()).unwrap();
    let sql =
        "SELECT size, __$command_id, (SELECT COUNT(*) FROM msdb.dbo.cdc_jobs) FROM cdc.dbo_t_CT";
    assert_eq!(run(&mut session, sql, &Value::Null).0, [[2, 1, 2].map(Value::Int)]);
}

#[test]
fn a_continuous_scan_captures_until_it_is_cancelled() {
    let (store, mut scanner) = captured(0);
    let (mut writer, canceller) = (Session::new(&store), scanner.canceller());
    writer.execute("EXEC sys.sp_cdc_stop_job", ()).unwrap();
    let scan = thread::spawn(move || scanner.execute("EXEC sys.sp_cdc_scan @continuous = 1", ()));
    for id in 1..=2 {
        writer.execute("INSERT t VALUES (@p1)", id).unwrap();
        let wait = "WHILE NOT EXISTS (SELECT * FROM cdc.dbo_t_CT WHERE id = @p1) WAITFOR DELAY '00:00:00.005'";
        writer.execute(wait, id).unwrap();
    }
    canceller.cancel();
    assert_eq!(scan.join().unwrap().unwrap_err().number(), 3617);
}

#[test]
fn a_remote_client_gets_the_nul_that_ends_an_empty_scan() {
    let (store, mut local) = captured(0);
    local.execute("EXEC sys.sp_cdc_stop_job EXEC sys.sp_cdc_scan", ()).unwrap();
    let client = Client { address: Some("127.0.0.1".to_owned()), ..Client::default() };
    let mut remote = Session::login(&store, "sa", client).unwrap();
    let sql = "SELECT TOP 1 start_lsn FROM sys.dm_cdc_log_scan_sessions ORDER BY session_id DESC";
    assert_eq!(run(&mut local, sql, &Value::Null).0, [[Value::from("00000000:00000000:0000")]]);
    assert_eq!(run(&mut remote, sql, &Value::Null).0, [[Value::from("00000000:00000000:0000\0")]]);
}
