//! Random statements give the same answers with indexes as without, and joins the same as nested
//! loops that nothing can optimize.

use fastrand::Rng;
use rowtide::{Options, Store, Value};
use rowtide_sql::Session;

/// A column, values that it may hold, and further values to compare it with.
type Domain = (&'static str, &'static [&'static str], &'static [&'static str]);

const DOMAINS: [Domain; 7] = [
    (
        "a",
        &["-2", "0", "1", "2", "300"],
        &["NULL", "1.5", "-0.5", "'2'", "5000000000", "1e0", "@one", "@none"],
    ),
    ("b", &["0", "1", "2", "255"], &["NULL", "-1", "256", "0.5", "@one"]),
    (
        "s",
        &["NULL", "''", "'a'", "'A '", "'ab'", "'a b'", "'B'", "'az'"],
        &["'abcdef'", "'ab     '", "N'a'", "'é'"],
    ),
    ("c", &["NULL", "'a'", "'A'", "'ab'", "'b'"], &["'a  '", "'ab '", "'abcd'", "''"]),
    ("d", &["NULL", "1.25", "-1.25", "0", "99.99"], &["1.251", "1.249", "1", "100", "-1.255"]),
    (
        "t",
        &["NULL", "'2026-01-01'", "'2026-01-01 00:00:00.003'", "'2026-01-01 23:00'"],
        &[
            "CAST('2026-01-01' AS date)",
            "CAST('2026-01-01 00:00:00.002' AS datetime2)",
            "CAST('2026-01-02 01:00 +02:00' AS datetimeoffset)",
            "CAST('0001-01-01' AS date)",
        ],
    ),
    ("x", &["NULL", "0x00", "0x01", "0x0100", "0x0101", "0xFF"], &["0x", "0x010000", "0x010001"]),
];

const COLUMNS: &str = "n int NOT NULL, a int NOT NULL, b tinyint NOT NULL, s varchar(3),
    c char(3) COLLATE Latin1_General_BIN2, d decimal(4, 2), t datetime, x binary(2)";

struct Generator(Rng);

impl Generator {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.0.usize(..items.len())]
    }

    fn probe(&mut self, (_, held, others): Domain) -> &'static str {
        let from = if self.0.u8(..3) == 0 { others } else { held };
        self.pick(from)
    }

    fn condition(&mut self, columns: &[Domain], depth: u8) -> String {
        if depth > 0 && self.0.u8(..4) > 0 {
            let parts =
                Vec::from_iter((0..self.0.u8(2..4)).map(|_| self.condition(columns, depth - 1)));
            return format!("({})", parts.join(self.pick(&[" AND ", " OR "])));
        }
        let domain = self.pick(columns);
        let (column, value, op) =
            (domain.0, self.probe(domain), self.pick(&["=", "=", "<", "<=", ">", ">=", "<>"]));
        match self.0.u8(..12) {
            0 => format!("{column} IS NULL"),
            1 => format!("{column} BETWEEN {value} AND {}", self.probe(domain)),
            2 => format!(
                "{column} IN ({})",
                Vec::from_iter((0..self.0.u8(1..12)).map(|_| self.probe(domain))).join(", ")
            ),
            3 => format!("{column} IN (SELECT {column} FROM plain WHERE n < 3)"),
            4 => format!("{value} {op} {column}"),
            5 => self.pick(&["@none IS NULL", "@one IS NULL"]).to_owned(),
            6 if matches!(column, "s" | "c") => {
                format!(
                    "{column} LIKE '{}'",
                    self.pick(&[
                        "a%", "A%", "a", "a %", "a_", "[ab]%", "%b", "ab%", "az%", "abcd%"
                    ])
                )
            }
            _ => format!("{column} {op} {value}"),
        }
    }

    /// A condition on the columns of one index, so that it has a chance to be sought.
    fn filter(&mut self) -> String {
        let columns = self.pick(&[
            &DOMAINS[..2],
            &DOMAINS[..2],
            &DOMAINS[2..3],
            &DOMAINS[3..5],
            &DOMAINS[5..6],
            &DOMAINS[6..],
            &DOMAINS[..],
        ]);
        let depth = self.0.u8(..3);
        self.condition(columns, depth)
    }
}

/// `keyed` and `plain` hold the same rows, which `n` tells apart.
fn tables(generator: &mut Generator, rows: usize) -> Session {
    let mut session = Session::new(&Store::open_with("tables", Options::in_memory()).unwrap());
    let row = |n| format!("({n}, {})", DOMAINS.map(|domain| generator.pick(domain.1)).join(", "));
    let rows = Vec::from_iter((0..rows).map(row)).join(", ");
    let script = format!(
        "CREATE TABLE plain ({COLUMNS})
         CREATE TABLE keyed ({COLUMNS}, PRIMARY KEY (a, b, n))
         CREATE INDEX s ON keyed (s) CREATE INDEX cd ON keyed (c, d) CREATE INDEX t ON keyed (t) CREATE INDEX x ON keyed (x)
         INSERT plain VALUES {rows} INSERT keyed SELECT * FROM plain"
    );
    session.execute(&script, ()).unwrap();
    session
}

fn answer(session: &mut Session, sql: &str) -> Vec<Vec<Value<'static>>> {
    let result = session.query(&format!("DECLARE @one int = 1, @none int; {sql}"), ());
    result.unwrap_or_else(|error| panic!("{sql}: {error}")).rows().unwrap()
}

#[track_caller]
fn assert_same_on_both(session: &mut Session, sql: &str) {
    let [keyed, plain] = ["keyed", "plain"].map(|table| answer(session, &sql.replace('?', table)));
    assert_eq!(keyed, plain, "{sql}");
}

#[test]
fn seeks_find_what_scans_find() {
    let mut generator = Generator(Rng::with_seed(1));
    let mut session = tables(&mut generator, 60);
    let mut saved = 0;
    for _ in 0..500 {
        let filter = generator.filter();
        let (direction, column) =
            (generator.pick(&["", "DESC"]), generator.pick(&["a", "b", "d", "t", "x"]));
        session.take_work();
        assert_same_on_both(&mut session, &format!("SELECT n FROM ? WHERE {filter} ORDER BY n"));
        saved += u32::from(session.take_work().rows_read < 2 * 60);
        let ordered = match generator.0.u8(..3) {
            0 => format!(
                "SELECT TOP 7 n FROM ? WHERE {filter} ORDER BY a {direction}, b {direction}, n {direction}"
            ),
            1 => format!("SELECT {column} FROM ? WHERE {filter} ORDER BY {column} {direction}"),
            _ => format!(
                "SELECT {}({column}) FROM ? WHERE {filter}",
                generator.pick(&["MIN", "MAX"])
            ),
        };
        assert_same_on_both(&mut session, &ordered);
    }
    assert!(saved > 150, "only {saved} conditions were sought");
}

#[test]
fn writes_through_an_index_change_what_a_scan_changes() {
    let mut generator = Generator(Rng::with_seed(2));
    let mut session = tables(&mut generator, 40);
    for _ in 0..100 {
        let filter = generator.filter();
        let change = generator.pick(&[
            "DELETE ?",
            "UPDATE ? SET a = a + 1",
            "UPDATE ? SET s = 'b', d = d / 2",
            "UPDATE ? SET t = t + 1, x = 0xFF",
        ]);
        assert_same_on_both(
            &mut session,
            &format!(
                "BEGIN TRAN {change} WHERE {filter} SELECT @@ROWCOUNT, * FROM ? ORDER BY n ROLLBACK"
            ),
        );
    }
}

#[test]
fn joins_find_what_nested_loops_find() {
    let mut generator = Generator(Rng::with_seed(3));
    let mut session = tables(&mut generator, 12);
    for _ in 0..120 {
        let mut link = |left: &str, right: &str| {
            let pairs = [
                ("a", "a"),
                ("a", "b"),
                ("d", "a"),
                ("s", "s"),
                ("s", "c"),
                ("t", "t"),
                ("x", "x"),
                ("n", "n"),
            ];
            let ((first, second), op) =
                (generator.pick(&pairs), generator.pick(&["=", "=", "=", "<"]));
            let more = generator.pick(&["", "", " AND ?.b > 0", " AND ?.s IS NULL", " OR ?.n = 3"]);
            format!(
                "{left}.{first} {op} {right}.{second}{}",
                more.replace('?', generator.pick(&[left, right]))
            )
        };
        let (first, second, filter) = (link("p", "q"), link("q", "r"), link("p", "r"));
        let kinds = [(); 2].map(|()| generator.pick(&["INNER", "INNER", "LEFT", "RIGHT", "FULL"]));
        let tables =
            [(); 3].map(|()| generator.pick(&["keyed", "plain", "(SELECT DISTINCT * FROM keyed)"]));
        let shape = generator.0.u8(..3);
        let query = |wrap: &dyn Fn(&str) -> String| {
            let ([p, q, r], [one, two]) = (tables, kinds);
            let [first, second, filter] = [&first, &second, &filter].map(|test| wrap(test));
            let joined = format!(
                "SELECT p.n, q.n, r.n FROM {p} p {one} JOIN {q} q ON {first} {two} JOIN {r} r ON {second}"
            );
            match shape {
                0 => format!("{joined} ORDER BY 1, 2, 3"),
                1 => format!("{joined} WHERE {filter} ORDER BY 1, 2, 3"),
                _ => format!(
                    "SELECT n, (SELECT SUM(q.n) FROM {q} q {one} JOIN {r} r ON {second} WHERE {first}) FROM {p} p ORDER BY 1"
                ),
            }
        };
        // A condition with a random part stays where it was written.
        let (optimized, naive) =
            (query(&str::to_owned), query(&|test| format!("(({test}) OR NEWID() IS NULL)")));
        assert_eq!(answer(&mut session, &optimized), answer(&mut session, &naive), "{optimized}");
    }
}

#[test]
fn a_merge_that_writes_as_it_reads_does_what_one_that_reads_first_does() {
    let mut generator = Generator(Rng::with_seed(4));
    let mut session = tables(&mut generator, 24);
    session
        .execute("SELECT * INTO source FROM plain CREATE UNIQUE INDEX n ON source (n)", ())
        .unwrap();
    session.execute("UPDATE source SET n += 12, s = c, d = -d", ()).unwrap();
    let mut streamed = 0;
    for _ in 0..200 {
        let target = generator.pick(&["keyed", "plain"]);
        let (source, on) = generator.pick(&[
            ("source", "g.n = f.n"),
            ("source", "g.n = f.n AND g.a = f.a AND g.b = f.b"),
            ("source", "g.n = f.n AND g.s >= 'a'"),
            ("source", "g.s = f.s"),
            ("(SELECT s, MIN(n) n, MIN(a) a, MIN(b) b, MIN(c) c, MIN(d) d FROM source GROUP BY s)", "g.s = f.s"),
            ("(SELECT c, MIN(n) n, MIN(a) a, MIN(b) b, MIN(s) s, MIN(d) d FROM source GROUP BY c)", "g.c = f.c"),
        ]);
        let clauses = [
            generator.pick(&[
                "WHEN MATCHED THEN UPDATE SET s = f.s, c = f.c, d = f.d",
                "WHEN MATCHED AND f.a > 0 THEN DELETE WHEN MATCHED THEN UPDATE SET d = f.d, t = NULL",
                "WHEN MATCHED THEN UPDATE SET s = 'b'",
                "WHEN MATCHED THEN UPDATE SET n = g.n + 1",
            ]),
            generator.pick(&[
                "",
                "WHEN NOT MATCHED THEN INSERT (n, a, b, s, c, d) VALUES (f.n, f.a, f.b, f.s, f.c, f.d)",
                "WHEN NOT MATCHED THEN INSERT (n, a, b, s) VALUES (f.n + 1, f.a, f.b, 'az')",
            ]),
            generator.pick(&["", "", "WHEN NOT MATCHED BY SOURCE THEN UPDATE SET x = 0x07"]),
        ];
        // Nothing is known of a union's rows.
        let opaque =
            format!("(SELECT * FROM {source} u UNION ALL SELECT * FROM {source} u WHERE 1 = 0)");
        let [direct, held] = [source, &opaque].map(|source| {
            let merge = format!("MERGE {target} g USING {source} f ON {on} {};", clauses.join(" "));
            session.take_work();
            let outcome = session.execute(&format!("BEGIN TRAN {merge}"), ());
            streamed += u32::from(outcome.is_ok() && session.take_work().rows_buffered == 0);
            let rows =
                answer(&mut session, &format!("SELECT * FROM {target} ORDER BY n, a, b, s, c, d"));
            session.execute("IF @@TRANCOUNT > 0 ROLLBACK", ()).unwrap();
            (merge, outcome.map(drop).map_err(|error| error.number()), rows)
        });
        assert_eq!((direct.1, direct.2), (held.1, held.2), "{}", direct.0);
    }
    assert!(streamed > 40, "only {streamed} wrote as they read");
}

#[test]
fn a_sliding_frame_totals_what_a_subquery_totals() {
    let mut generator = Generator(Rng::with_seed(5));
    let mut session = tables(&mut generator, 30);
    let bound = |offset: i32| match offset {
        0 => "CURRENT ROW".to_owned(),
        ..0 => format!("{} PRECEDING", -offset),
        _ => format!("{offset} FOLLOWING"),
    };
    for _ in 0..80 {
        let (start, call) = (
            generator.0.i32(-9..5),
            generator.pick(&[
                "COUNT(*)",
                "COUNT(s)",
                "SUM(a)",
                "AVG(d)",
                "MIN(t)",
                "MAX(x)",
                "CHECKSUM_AGG(a)",
                "SUM(CAST(a AS float))",
                "VAR(d)",
                "STDEVP(b)",
            ]),
        );
        let end = start + generator.0.i32(0..12);
        let (from, to) = (bound(start), bound(end));
        let [sliding, plain] = [
            format!("{call} OVER (ORDER BY n ROWS BETWEEN {from} AND {to})"),
            format!("(SELECT {call} FROM plain WHERE n - p.n BETWEEN {start} AND {end})"),
        ]
        .map(|total| {
            let total =
                if call.contains(['V', 'f']) { format!("ROUND({total}, 4)") } else { total };
            answer(&mut session, &format!("SELECT {total} FROM plain p ORDER BY n"))
        });
        assert_eq!(sliding, plain, "{call} from {from} to {to}");
    }
}
