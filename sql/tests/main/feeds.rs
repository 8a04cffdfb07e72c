//! What T-SQL shows of feeds: who made a commit and why, and the named consumers.

use rowtide::feed::Start;
use rowtide::{Options, Store, Value};
use rowtide_sql::Session;

fn shop() -> (Store, Session) {
    let store = Store::open_with("shop", Options::in_memory()).unwrap();
    let mut session = Session::new(&store);
    let set_up = "CREATE TABLE t (id int PRIMARY KEY, v int); EXEC sys.sp_cdc_enable_db;
        EXEC sys.sp_cdc_enable_table 'dbo', 't', @role_name = NULL; CREATE USER guest2 WITHOUT LOGIN;";
    session.execute(set_up, ()).unwrap();
    (store, session)
}

fn ask(session: &mut Session, sql: &str) -> String {
    let rows = session.query(sql, ()).unwrap().rows().unwrap();
    let line = |row: &Vec<Value<'_>>| Vec::from_iter(row.iter().map(Value::to_string)).join(" ");
    Vec::from_iter(rows.iter().map(line)).join(", ")
}

#[test]
fn a_change_leads_to_its_author_and_tags_for_those_who_may_read_it() {
    let (_store, mut session) = shop();
    let writes = "INSERT t VALUES (1, 0); EXEC sp_set_session_context 'reason', 'a recount';
        EXEC sp_set_session_context 'ticket', 42; INSERT t VALUES (2, 0);";
    session.execute(writes, ()).unwrap();
    let why = "SELECT c.id, m.author, g.name, g.value FROM cdc.dbo_t_CT c
        JOIN sys.dm_cdc_commits m ON m.start_lsn = c.__$start_lsn
        LEFT JOIN sys.dm_cdc_commit_tags g ON g.start_lsn = c.__$start_lsn ORDER BY c.id, g.name";
    assert_eq!(ask(&mut session, why), "1 sa NULL NULL, 2 sa reason a recount, 2 sa ticket 42");
    let latest = "SELECT value FROM sys.dm_cdc_commit_tags WHERE start_lsn = sys.fn_cdc_get_max_lsn() AND name = 'TICKET'";
    assert_eq!(ask(&mut session, latest), "42");

    let count = "EXECUTE AS USER = 'guest2'; SELECT COUNT(*) FROM sys.dm_cdc_commit_tags; REVERT";
    assert_eq!(ask(&mut session, count), "0");
    session.execute("GRANT SELECT ON t TO guest2", ()).unwrap();
    assert_eq!(ask(&mut session, count), "2");
}

#[test]
fn consumers_are_listed_respected_reset_and_dropped() {
    let (store, mut session) = shop();
    drop(store.consumer("warehouse").start(Start::Now).open().unwrap());
    let list = "SELECT name, state, capture_instances, unread_changes FROM sys.dm_cdc_consumers";
    let work = "INSERT t VALUES (1, 0); WAITFOR DELAY '00:00:00.010'; INSERT t VALUES (2, 0);
        DECLARE @mark binary(10) = sys.fn_cdc_get_max_lsn(); EXEC sys.sp_cdc_cleanup_change_table 'dbo_t', @mark;";
    session.execute(work, ()).unwrap();
    assert_eq!(ask(&mut session, list), "warehouse streaming dbo_t 2");

    for (sql, reason) in [
        ("DROP TABLE t", "warehouse has not finished"),
        ("EXEC sys.sp_cdc_disable_table 'dbo', 't', 'all'", "warehouse has not finished"),
        ("EXEC sys.sp_cdc_drop_consumer 'nobody'", "no consumer"),
        ("BEGIN TRAN; EXEC sys.sp_cdc_drop_consumer 'warehouse'", "inside a transaction"),
        ("EXECUTE AS USER = 'guest2'; EXEC sys.sp_cdc_drop_consumer 'warehouse'", "sysadmin"),
        ("EXECUTE AS USER = 'guest2'; SELECT * FROM sys.dm_cdc_consumers", "VIEW DATABASE STATE"),
    ] {
        let refusal = Session::new(&store).execute(sql, ()).unwrap_err();
        assert!(refusal.text().contains(reason), "{sql}: {refusal}");
    }
    session.execute("EXEC sys.sp_cdc_reset_consumer 'warehouse'", ()).unwrap();
    assert_eq!(ask(&mut session, list), "warehouse snapshot dbo_t 0");
    session
        .execute("EXEC sys.sp_cdc_drop_consumer @consumer = 'warehouse'; DROP TABLE t", ())
        .unwrap();
    assert_eq!(ask(&mut session, list), "");
}
