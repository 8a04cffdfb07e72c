//! The Rust API of a session.

use std::{io, thread};

use rowtide::types::{Date, Type, Value};
use rowtide::{Options, Store};
use rowtide_sql::{Argument, Event, ResultSet, Session, Sink, TransactionChange};

use crate::golden::Transcript;

fn shop() -> (Store, Session) {
    let store = Store::open_with("shop", Options::in_memory()).unwrap();
    let mut session = Session::new(&store);
    session
        .execute(
            "CREATE TABLE t (id int PRIMARY KEY, name varchar(5), born date, photo varbinary(9))",
            (),
        )
        .unwrap();
    (store, session)
}

#[track_caller]
fn one(session: &mut Session, sql: &str) -> Value<'static> {
    session.query(sql, ()).unwrap().rows().unwrap().remove(0).remove(0)
}

#[test]
fn values_are_parameters_and_never_text() {
    let (_store, mut session) = shop();
    let (insert, born) = ("INSERT t VALUES (@p1, @p2, @p3, @p4)", Date::new(2001, 2, 3).unwrap());
    assert_eq!(session.execute(insert, (1, "');--", born, Value::Null)), Ok(1));
    assert_eq!(session.execute(insert, (2, Value::Null, Value::Null, &[7_u8][..])), Ok(1));
    let found = session.query("SELECT name, born FROM t WHERE id = @p1", 1).unwrap();
    assert_eq!(found.rows().unwrap(), [["');--".into(), Value::from(born)]]);
    assert_eq!(found.columns[1].ty, Type::Date);
}

#[test]
fn a_prepared_batch_follows_the_catalog_and_refuses_what_does_not_fit() {
    let (_store, mut session) = shop();
    let insert = session
        .prepare("INSERT t (id, name) VALUES (@id, @name)", "@id int, @name varchar(5)")
        .unwrap();
    let select = session.prepare("SELECT * FROM t WHERE id = @id", "@id int").unwrap();
    assert_eq!(session.execute_prepared(&insert, (1, "a")), Ok(1));
    assert_eq!(session.query_prepared(&select, 1).unwrap().columns.len(), 4);

    session.execute("ALTER TABLE t ADD size int DEFAULT 3", ()).unwrap();
    assert_eq!(session.execute_prepared(&insert, (2, "b")), Ok(1));
    assert_eq!(session.query_prepared(&select, 2).unwrap().rows().unwrap()[0][4], Value::Int(3));

    assert_eq!(session.execute_prepared(&insert, (3, "too long")).unwrap_err().number(), 2628);
    assert_eq!(session.execute_prepared(&insert, 3).unwrap_err().number(), 8178);
    assert_eq!(one(&mut session, "SELECT COUNT(*) FROM t"), Value::Int(2));
}

#[test]
fn a_call_gives_outputs_and_a_return_code() {
    let (_store, mut session) = shop();
    session
        .execute("CREATE PROC twice @n int, @out bigint OUTPUT AS SET @out = 2 * @n RETURN 7", ())
        .unwrap();
    let mut arguments = [Argument::new(21), Argument::output(Type::VarChar(9)).named("@OUT")];
    assert_eq!(session.call("dbo.twice", &mut arguments, &mut Transcript::default()), Ok(7));
    assert_eq!(arguments[1].value, Some("42".into()));
}

#[test]
fn the_first_error_stops_the_batch_by_default() {
    let (_store, mut session) = shop();
    let error = session.execute(
        "INSERT t (id) VALUES (1)\nINSERT t (id) VALUES (1)\nINSERT t (id) VALUES (2)",
        (),
    );
    assert_eq!(error.map_err(|error| (error.number(), error.line())), Err((2627, Some(2))));
    assert_eq!(one(&mut session, "SELECT COUNT(*) FROM t"), Value::Int(1));
}

#[test]
fn statements_outside_a_transaction_retry_their_conflicts() {
    let (store, mut session) = shop();
    session.execute("CREATE TABLE counter (n int) INSERT counter VALUES (0)", ()).unwrap();
    let count = || {
        let mut session = Session::new(&store);
        session.execute("CREATE TABLE #seen (n int)", ()).unwrap();
        let bump = "UPDATE counter SET n += 1 OUTPUT inserted.n INTO #seen OUTPUT inserted.n";
        (0..50).for_each(|_| assert_eq!(session.query(bump, ()).unwrap().rows().unwrap().len(), 1));
        assert_eq!(one(&mut session, "SELECT COUNT(*) FROM #seen"), Value::Int(50));
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(count))));
    assert_eq!(one(&mut session, "SELECT n FROM counter"), Value::Int(200));
}

#[test]
fn cancelling_ends_loops_and_waits_and_cannot_be_caught() {
    let (_store, mut session) = shop();
    for endless in ["WHILE 1 = 1 CONTINUE", "WAITFOR DELAY '20:00'", "again: GOTO again"] {
        let canceller = session.canceller();
        let mut sink = |event: Event<'_>| {
            if let Event::Message(_) = event {
                let canceller = canceller.clone();
                thread::spawn(move || canceller.cancel());
            }
            Ok(())
        };
        let batch = format!("BEGIN TRY PRINT 'go' {endless} END TRY BEGIN CATCH END CATCH");
        assert_eq!(session.run(&batch, &mut sink).unwrap_err().number(), 3617);
        assert_eq!(one(&mut session, "SELECT 1"), Value::Int(1));
    }
}

#[test]
fn a_failing_sink_ends_the_batch() {
    let (_store, mut session) = shop();
    let mut gone = |_: Event<'_>| Err(io::ErrorKind::BrokenPipe.into());
    assert!(session.run("SELECT 1 INSERT t (id) VALUES (1)", &mut gone).is_err());
    assert_eq!(one(&mut session, "SELECT COUNT(*) FROM t"), Value::Int(0));
}

#[test]
fn a_sink_that_takes_values_gets_what_batches_would_hold() {
    #[derive(Default)]
    struct Both(Vec<Vec<Value<'static>>>, ResultSet);

    impl Sink for Both {
        fn send(&mut self, event: Event<'_>) -> io::Result<()> {
            match event {
                Event::Row(row) => {
                    assert!(self.1.batches.is_empty(), "only the first rows come as values");
                    self.0.push(row.iter().cloned().map(Value::into_owned).collect())
                }
                Event::Rows(batch) => self.1.batches.push(batch),
                _ => {}
            }
            Ok(())
        }

        fn takes_values(&self) -> bool {
            true
        }
    }

    let (_store, mut session) = shop();
    for id in 0..20 {
        session.execute("INSERT t VALUES (@p1, 'ann', '2001-02-03', NULL)", id).unwrap();
    }
    let sql =
        "SELECT t.*, CAST(t.name AS char(7)), t.id * 1.50, CAST(t.born AS datetime) + 0.1, u.*
        FROM t LEFT JOIN t u ON u.id = t.id * 2";
    let mut sink = Both::default();
    session.run(sql, &mut sink).unwrap();
    assert!(!sink.0.is_empty() && !sink.1.batches.is_empty());
    let rows = [sink.0, sink.1.rows().unwrap()].concat();
    assert_eq!(rows, session.query(sql, ()).unwrap().rows().unwrap());

    // A whole page of rows, and then a few.
    let fill = "WITH n (i) AS (SELECT 20 UNION ALL SELECT i + 1 FROM n WHERE i < 4098)
        INSERT t (id) SELECT i FROM n OPTION (MAXRECURSION 0)";
    session.execute(fill, ()).unwrap();
    for sql in ["SELECT * FROM t", "SELECT name, id, name, born, photo FROM t WHERE id = 3"] {
        let mut sink = Both::default();
        session.run(sql, &mut sink).unwrap();
        let rows = [sink.0, sink.1.rows().unwrap()].concat();
        assert_eq!(rows, session.query(sql, ()).unwrap().rows().unwrap());
    }
}

#[test]
fn a_query_for_plain_columns_gives_what_a_filtered_one_does() {
    let (_store, mut session) = shop();
    let fill = "WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
        INSERT t (id, name) SELECT i, NULLIF(i % 77, 0) FROM n OPTION (MAXRECURSION 0)
        CREATE INDEX by_name ON t (name)";
    session.execute(fill, ()).unwrap();
    for limit in [0, 3, 4100] {
        session.execute(&format!("SET ROWCOUNT {limit}"), ()).unwrap();
        for order in ["", "ORDER BY id DESC", "ORDER BY t.name"] {
            let [plain, filtered] = ["", "WHERE id + 0 > 0"].map(|filter| {
                let sql = format!("SELECT name, id, name, photo FROM t {filter} {order}");
                session.query(&sql, ()).unwrap().rows().unwrap()
            });
            assert_eq!(plain.len(), if limit == 0 { 5000 } else { limit });
            assert!(plain == filtered, "{limit} {order}");
        }
    }
}

#[test]
fn a_look_up_by_key_finds_only_what_the_comparison_would() {
    let (_store, mut session) = shop();
    let texts = ["'ab'", "'AB'", "'ab  '", "'ab    '", "'abcde'", "N'ab'", "NULL"];
    let numbers = ["1", "1.0", "1.004", "'1'", "1e0", "5000000000", "(SELECT id FROM t)"];
    let times = ["'2001-02-03'", "CAST('2001-02-03 00:00:00.001' AS datetime2)"];
    session.execute("INSERT t (id) VALUES (1)", ()).unwrap();
    for (ty, values) in [
        ("varchar(4)", &texts[..]),
        ("char(4)", &texts),
        ("nvarchar(4) COLLATE Latin1_General_BIN2", &texts),
        ("int", &numbers),
        ("decimal(5,2)", &numbers),
        ("datetime", &times),
        ("binary(2)", &["0x01", "0x0100", "0x010000"]),
    ] {
        let create = format!(
            "DROP TABLE IF EXISTS keyed, heap CREATE TABLE keyed (k {ty} PRIMARY KEY)
            CREATE TABLE heap (k {ty}) INSERT keyed VALUES ({0}) INSERT heap VALUES ({0})",
            values[0]
        );
        session.execute(&create, ()).unwrap();
        for (first, second) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
            let [keyed, heap] = ["keyed", "heap"].map(|table| {
                let sql = format!("SELECT k FROM {table} WHERE k = {first} AND {second} = k");
                session.query(&sql, ()).unwrap().rows().unwrap()
            });
            assert_eq!(keyed, heap, "{ty}: {first}, {second}");
        }
    }
}

#[test]
fn the_catalog_views_follow_definitions_rights_and_the_database() {
    let (store, mut session) = shop();
    let mut other = Session::new(&store);
    let mut after = |sql: &str| {
        session.execute(sql, ()).unwrap();
        one(&mut session, "SELECT COUNT(*) FROM sys.tables").as_int().unwrap()
    };
    assert_eq!(after(""), 1);
    other.execute("CREATE TABLE u (n int) CREATE USER ann WITHOUT LOGIN", ()).unwrap();
    assert_eq!(after(""), 2);
    assert_eq!(after("BEGIN TRAN CREATE TABLE v (n int)"), 3);
    assert_eq!(after("CREATE TABLE w (n int)"), 4);
    assert_eq!(after("ROLLBACK"), 2);
    assert_eq!(after("EXECUTE AS USER = 'ann'"), 0);
    other.execute("GRANT SELECT ON u TO ann", ()).unwrap();
    assert_eq!(after(""), 1);
    assert_eq!(after("REVERT"), 2);
    assert_eq!(after("USE tempdb"), 0);
    assert_eq!(after("CREATE TABLE #t (n int)"), 1);
    assert_eq!(after("DROP TABLE #t"), 0);
}

#[test]
fn results_share_a_schema_only_if_their_columns_are_the_same() {
    let (_store, mut session) = shop();
    for length in (1..1500).chain(1..3) {
        let sql = format!("SELECT CAST('a' AS varchar({length})) AS c{}", length % 2);
        let schema = session.query(&sql, ()).unwrap().batches[0].schema();
        let expected = Type::VarChar(length).arrow_field(format!("c{}", length % 2), true);
        assert_eq!(*schema.field(0), expected);
    }
}

#[test]
fn the_sink_hears_of_the_outermost_transaction_and_the_database() {
    let (_store, mut session) = shop();
    let (mut changes, mut databases) = (Vec::new(), Vec::new());
    let mut sink = |event: Event<'_>| {
        match event {
            Event::Transaction(change) => changes.push(change),
            Event::Database { to, .. } => databases.push(to.to_owned()),
            _ => {}
        }
        Ok(())
    };
    session
        .run(
            "BEGIN TRAN BEGIN TRAN COMMIT COMMIT BEGIN TRAN ROLLBACK EXEC('USE msdb') USE MASTER",
            &mut sink,
        )
        .unwrap();
    use TransactionChange::{Began, Committed, RolledBack};
    assert_eq!(changes, [Began, Committed, Began, RolledBack]);
    assert_eq!(databases, ["master"]);
}

#[test]
fn reset_forgets_everything_since_the_login() {
    let (_store, mut session) = shop();
    session.execute("CREATE TABLE #a (n int) SET DATEFIRST 1 BEGIN TRAN INSERT t (id) VALUES (1) USE master", ()).unwrap();
    session.reset();
    assert_eq!((session.database(), session.transaction_count()), ("main", 0));
    assert_eq!(one(&mut session, "SELECT COUNT(*) + @@DATEFIRST FROM t"), Value::Int(7));
    assert_eq!(session.query("SELECT * FROM #a", ()).unwrap_err().number(), 208);
}

#[test]
fn commits_carry_the_login_and_the_context() {
    let (store, mut session) = shop();
    store.enable_capture(&store.table("t").unwrap(), Default::default()).unwrap();
    for write in ["INSERT t (id) VALUES (1)", "BEGIN TRAN INSERT t (id) VALUES (2) COMMIT"] {
        session.execute(&format!("EXEC sp_set_session_context 'why', @p1 {write}"), write).unwrap();
        let commit = store.cdc().commits("main").unwrap().range(..).next_back().unwrap().unwrap();
        assert_eq!(commit.origin.author.as_deref(), Some("sa"));
        assert_eq!(commit.origin.tags, [("why".to_owned(), write.to_owned())]);
    }
}

#[test]
fn the_largest_statements_run_on_a_small_stack() {
    let run = || {
        let (_store, mut session) = shop();
        let chain = |count: usize, item: fn(usize) -> String, between: &str| {
            (0..count).map(item).collect::<Vec<_>>().join(between)
        };
        let insert = format!("INSERT t (id) VALUES {}", chain(1000, |n| format!("({n})"), ","));
        assert_eq!(session.execute(&insert, ()), Ok(1000));
        let nest =
            |open: &str, close: &str| format!("{}3000{}", open.repeat(120), close.repeat(120));
        for query in [
            format!("SELECT {}", chain(3000, |_| "1".into(), "+")),
            format!(
                "SELECT 3000 FROM t WHERE id = 0 AND ({})",
                chain(3000, |n| format!("id = {n}"), " OR ")
            ),
            format!(
                "SELECT COUNT(*) FROM ({}) u (n)",
                chain(3000, |n| format!("SELECT {n}"), " UNION ")
            ),
            format!("SELECT {}", nest("(SELECT ", ")")),
            format!("SELECT {}", nest("ABS(", ")")),
            format!("{} SELECT 3000 {}", "BEGIN ".repeat(120), "END ".repeat(120)),
        ] {
            assert_eq!(one(&mut session, &query), Value::Int(3000), "{}", &query[..40]);
        }
        let recursive = format!(
            "CREATE PROC deep AS {} EXEC deep {}",
            "BEGIN ".repeat(120),
            "END ".repeat(120)
        );
        session.execute(&recursive, ()).unwrap();
        assert_eq!(session.execute("deep", ()).unwrap_err().number(), 217);
    };
    thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap();
}

#[test]
fn a_session_moves_between_threads_with_its_open_transaction() {
    let (_store, mut session) = shop();
    let insert = session.prepare("INSERT t (id) VALUES (@id)", "@id int").unwrap();
    session.execute("BEGIN TRAN", ()).unwrap();
    let moved = thread::spawn(move || session.execute_prepared(&insert, 1).map(|_| session));
    let mut session = moved.join().unwrap().unwrap();
    assert_eq!(one(&mut session, "COMMIT SELECT COUNT(*) FROM t"), Value::Int(1));
}
