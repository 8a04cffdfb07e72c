//! How much work statements do, counted in rows: seeks, sorts that are left out, and early ends.

use rowtide::{EngineError, Options, Store, Value};
use rowtide_sql::{Session, Work};

const ROWS: u64 = 2_000;

/// `item` and `heap` hold the same rows; only `item` has indexes.
fn depot() -> (Store, Session) {
    let store = Store::open_with("depot", Options::in_memory()).unwrap();
    let mut session = Session::new(&store);
    let script = format!(
        "CREATE TABLE item (id int PRIMARY KEY, bin int, slot int, name varchar(10), at datetime)
         CREATE INDEX by_place ON item (bin, slot)
         CREATE INDEX by_name ON item (name);
         WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS})
         SELECT i AS id, i / 10 AS bin, i % 10 AS slot, CONCAT('n', i) AS name INTO heap FROM n OPTION (MAXRECURSION 0)
         INSERT item (id, bin, slot, name) SELECT * FROM heap"
    );
    session.execute(&script, ()).unwrap();
    (store, session)
}

#[track_caller]
fn work(session: &mut Session, sql: &str) -> Work {
    session.take_work();
    session.execute(sql, ()).unwrap();
    session.take_work()
}

#[track_caller]
fn assert_reads(session: &mut Session, cases: &[(u64, &str)]) {
    for (most, sql) in cases {
        let done = work(session, sql);
        assert!(done.rows_read <= *most && done.rows_sorted == 0, "{sql}: {done:?}");
    }
}

#[test]
fn conditions_on_an_index_seek() {
    let (_store, mut session) = depot();
    assert_eq!(work(&mut session, "SELECT * FROM heap WHERE id = 7").rows_read, ROWS);
    session.execute("CREATE VIEW named AS SELECT id, UPPER(name) AS name FROM item", ()).unwrap();
    assert_reads(
        &mut session,
        &[
            (1, "SELECT * FROM item WHERE id = 7"),
            (1, "SELECT * FROM item WHERE '7' = id"),
            (0, "SELECT * FROM item WHERE id = 7.5 OR id = NULL OR id = 5000000000"),
            (0, "SELECT * FROM heap WHERE 1 = 0"),
            (3, "SELECT * FROM item WHERE id BETWEEN 7 AND 9"),
            (3, "SELECT * FROM item WHERE id > 1998.5"),
            (12, "SELECT * FROM item WHERE id IN (1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144, 233)"),
            (3, "SELECT * FROM item WHERE id IN (SELECT x FROM (VALUES (1), (900), (1800)) v (x))"),
            (1, "SELECT * FROM item WHERE name = N'N77  '"),
            (11, "SELECT * FROM item WHERE name LIKE 'N177%'"),
            (0, "SELECT * FROM item WHERE name IS NULL"),
            (4, "SELECT * FROM item WHERE bin IN (3, 9) AND slot >= 8"),
            (4, "SELECT * FROM item WHERE (bin = 199 AND slot > 6) OR bin > 199"),
            (
                1,
                "DECLARE @a int, @b int = 2 SELECT * FROM item WHERE (@a IS NULL OR id > @a) AND (@b IS NULL OR id < @b)",
            ),
            (1, "SELECT * FROM named WHERE id = 7"),
            (
                2,
                "SELECT * FROM (SELECT id FROM item UNION ALL SELECT id FROM named) u WHERE id = 7",
            ),
            (
                10,
                "SELECT * FROM (SELECT bin, COUNT(*) AS n FROM item GROUP BY bin) g WHERE bin = 7",
            ),
            (11, "SELECT * FROM item a, item b WHERE a.bin = b.id AND b.id = 7"),
            (1, "UPDATE item SET name = 'x' WHERE id = 7"),
            (10, "DELETE item WHERE bin = 50"),
            (1, "MERGE item USING (SELECT 8 AS id) s ON item.id = s.id WHEN MATCHED THEN DELETE;"),
        ],
    );
}

#[test]
fn an_index_gives_its_order_and_top_ends_the_scan() {
    let (_store, mut session) = depot();
    assert_eq!(work(&mut session, "SELECT TOP 1 * FROM item ORDER BY slot").rows_sorted, ROWS);
    assert_reads(
        &mut session,
        &[
            (8, "SELECT TOP 5 * FROM heap"),
            (8, "SELECT TOP 5 * FROM item ORDER BY id DESC, name"),
            (8, "SELECT TOP 5 * FROM item ORDER BY bin, slot"),
            (10, "SELECT * FROM item WHERE bin = 4 ORDER BY slot DESC"),
            (
                8,
                "SELECT TOP 5 * FROM item WHERE bin > 7 OR (bin = 7 AND slot > 1) ORDER BY bin, slot",
            ),
            (16, "SELECT TOP 5 * FROM item a LEFT JOIN item b ON b.id = a.bin ORDER BY a.id"),
            (8, "SELECT TOP 5 ROW_NUMBER() OVER (ORDER BY id) FROM item ORDER BY id"),
            (8, "SELECT MAX(id) FROM item"),
            (8, "SELECT MIN(name) FROM item"),
            (8, "SELECT MIN(slot) FROM item WHERE bin = 4"),
            (8, "SELECT 1 WHERE EXISTS (SELECT * FROM heap)"),
            (8, "DELETE TOP (5) heap"),
        ],
    );
}

#[test]
fn joins_and_subqueries_without_an_index_are_not_quadratic() {
    let (_store, mut session) = depot();
    assert_reads(
        &mut session,
        &[
            (3 * ROWS, "SELECT COUNT(*) FROM heap a JOIN heap b ON a.id = b.bin + 1"),
            (
                5 * ROWS,
                "SELECT COUNT(*) FROM heap a, heap b, heap c WHERE a.id = c.id AND b.name = c.name",
            ),
            (3 * ROWS, "SELECT COUNT(*) FROM heap a RIGHT JOIN heap b ON a.name = b.name"),
            (2 * ROWS, "SELECT COUNT(*) FROM heap a FULL JOIN heap b ON a.id = b.bin"),
            (
                3 * ROWS,
                "SELECT COUNT(*) FROM heap a WHERE NOT EXISTS (SELECT * FROM heap b WHERE b.bin = a.id)",
            ),
            (3 * ROWS, "SELECT (SELECT MAX(id) FROM heap b WHERE b.slot = a.slot) FROM heap a"),
            (2 * ROWS, "SELECT COUNT(*) FROM heap WHERE id > (SELECT AVG(id) FROM heap)"),
            (
                3 * ROWS,
                "SELECT COUNT(*) FROM heap a JOIN (SELECT slot, SUM(id) AS s FROM heap GROUP BY slot) g ON g.slot = a.slot",
            ),
            (2 * ROWS, "UPDATE i SET at = 1 FROM item i JOIN heap h ON h.id = i.id"),
        ],
    );
}

#[test]
fn change_tables_seek_and_keep_their_order() {
    let (_store, mut session) = depot();
    let script = "EXEC sp_cdc_enable_db EXEC sp_cdc_enable_table 'dbo', 'item', @role_name = NULL
        DECLARE @i int = 1 WHILE @i <= 100 BEGIN DELETE item WHERE id = @i SET @i += 1 END";
    session.execute(script, ()).unwrap();
    let last = "__$start_lsn >= sys.fn_cdc_get_max_lsn()";
    assert_reads(
        &mut session,
        &[
            (1, &format!("SELECT * FROM cdc.dbo_item_CT WHERE {last}")),
            (100, "SELECT * FROM cdc.dbo_item_CT ORDER BY __$start_lsn, __$seqval, __$operation"),
            (
                2,
                &format!(
                    "SELECT id, tran_end_time FROM cdc.dbo_item_CT JOIN cdc.lsn_time_mapping ON start_lsn = __$start_lsn WHERE {last}"
                ),
            ),
        ],
    );
}

#[test]
fn rows_are_held_back_only_if_the_statement_could_meet_its_own_writes() {
    let (_store, mut session) = depot();
    session.execute("CREATE TABLE copy (id int PRIMARY KEY, n int)", ()).unwrap();
    let merge = |source: &str, matched: &str, inserted: &str| {
        format!(
            "DELETE copy MERGE copy USING {source} s ON copy.id = {matched}
             WHEN MATCHED THEN UPDATE SET n = 1 WHEN NOT MATCHED THEN INSERT VALUES ({inserted}, 0);"
        )
    };
    for (buffered, sql) in [
        (0, "UPDATE item SET bin += 1"),
        (0, "UPDATE i SET name = h.name FROM item i JOIN heap h ON h.id = i.id"),
        (ROWS, "UPDATE item SET bin += 1 WHERE bin >= 0"),
        (ROWS, "UPDATE item SET id = -id"),
        (ROWS, "INSERT heap SELECT * FROM heap"),
        (0, "INSERT heap SELECT id, bin, slot, name FROM item"),
        (0, &merge("item", "s.id", "s.id")),
        (0, &merge("(SELECT id FROM heap WHERE id > 0 GROUP BY id)", "s.id", "s.id")),
        (ROWS, &merge("(SELECT id FROM heap WHERE id > 0 UNION SELECT 1)", "s.id", "s.id")),
        (ROWS, &merge("item", "-s.id", "s.id")),
        (ROWS, &merge("item", "s.id", "s.id + 1")),
        (0, "DELETE item"),
    ] {
        assert_eq!(work(&mut session, sql).rows_buffered, buffered, "{sql}");
    }
}

#[test]
fn a_sort_under_top_keeps_the_right_rows_when_it_drops_others() {
    let (_store, mut session) = depot();
    let sql = "SELECT TOP 3 a.id * 10 + b.slot FROM heap a JOIN heap b ON b.bin = a.bin ORDER BY a.id % 1000 DESC, b.slot";
    let rows = session.query(sql, ()).unwrap().rows().unwrap();
    assert_eq!(rows, [9990, 19990, 9991].map(|number| [Value::Int(number)]));
}

#[test]
fn statements_that_expand_without_bound_are_refused() {
    let mut session = Session::new(&Store::open_with("s", Options::in_memory()).unwrap());
    let chain = |levels: usize, from: &str| {
        let step = |level: usize| {
            format!(
                ", t{level} AS (SELECT 1 AS x FROM {})",
                from.replace('?', &format!("t{}", level - 1))
            )
        };
        format!(
            "WITH t0 AS (SELECT 1 AS x){} SELECT x FROM t{levels}",
            String::from_iter((1..=levels).map(step))
        )
    };
    assert!(session.query(&chain(100, "?"), ()).is_ok());
    assert_eq!(session.query(&chain(200, "?"), ()).err().map(|error| error.number()), Some(191));
    assert_eq!(
        session.query(&chain(40, "? a, ? b"), ()).err().map(|error| error.number()),
        Some(8623)
    );
    let joins =
        String::from_iter((0..250).map(|n| format!(" LEFT JOIN (SELECT 1 AS y) j{n} ON 1 = 1")));
    assert!(session.query(&chain(2, &format!("?{joins}")), ()).is_ok());
    assert_eq!(
        session.query(&chain(9, &format!("?{joins}")), ()).err().map(|error| error.number()),
        Some(8623)
    );
    let terms = vec!["1"; 20_000].join(" + ");
    assert_eq!(
        session.query(&format!("SELECT {terms}"), ()).unwrap().rows().unwrap(),
        [[Value::Int(20_000)]]
    );
}

#[test]
fn long_work_notices_cancellation() {
    let (_store, mut session) = depot();
    let (canceller, (done, finished)) = (session.canceller(), std::sync::mpsc::channel::<()>());
    let cancelling = std::thread::spawn(move || {
        while finished.recv_timeout(std::time::Duration::from_millis(5))
            == Err(std::sync::mpsc::RecvTimeoutError::Timeout)
        {
            canceller.cancel();
        }
    });
    assert!(
        session.execute("SELECT COUNT_BIG(*) FROM heap a, heap b, heap c, heap d", ()).is_err()
    );
    drop(done);
    cancelling.join().unwrap();
}

#[test]
fn rules_written_in_sql_hold_for_writes_from_rust() {
    let (store, mut session) = depot();
    let script = "CREATE TABLE can (id int PRIMARY KEY, litres decimal(4, 1) CHECK (litres > 0), label AS CONCAT(litres, ' l'))";
    session.execute(script, ()).unwrap();
    let can = store.table("can").unwrap();
    store.write(|tx| tx.insert(&can, (1, 2, Value::Null))).unwrap();
    assert_eq!(
        store.snapshot().get(&can, 1).unwrap().unwrap().get("label").unwrap(),
        "2.0 l".into()
    );
    let refusal = store.write(|tx| tx.update(&can, 1, [("litres", 0)])).unwrap_err();
    assert!(
        matches!(&refusal, EngineError::Refused(cause) if cause.to_string().contains("CHECK")),
        "{refusal}"
    );
}
