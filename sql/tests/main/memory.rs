//! Statements whose rows exceed the memory budget give what they give when all fits.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use rowtide::env::{File, FileSystem, MemoryFileSystem, OpenMode, OsFileSystem};
use rowtide::{Options, Store, Value};
use rowtide_sql::Session;

const ROWS: usize = 3_000;
/// Of this, queries hold a quarter.
const SMALL_BUDGET_BYTES: usize = 64 << 10;

/// A store in memory, whose scratch files are real and counted.
#[derive(Debug, Default)]
struct Watched {
    files: MemoryFileSystem,
    scratch_files: AtomicUsize,
    /// Whether the scratch files are to be refused.
    is_full: AtomicBool,
    refuses_files: bool,
}

impl FileSystem for Watched {
    fn open(&self, path: &Path, mode: OpenMode) -> io::Result<Box<dyn File>> {
        if self.refuses_files {
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.files.open(path, mode)
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        self.files.create_dir(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        self.files.list(path)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.files.rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.files.remove(path)
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        self.files.sync_dir(path)
    }

    fn scratch(&self) -> Arc<dyn FileSystem> {
        self.scratch_files.fetch_add(1, Ordering::Relaxed);
        match self.is_full.load(Ordering::Relaxed) {
            true => Arc::new(Self { refuses_files: true, ..Self::default() }),
            false => OsFileSystem.scratch(),
        }
    }
}

struct Shop {
    session: Session,
    files: Arc<Watched>,
}

impl Shop {
    /// `sale` is captured, and `heap` has its rows and no index.
    fn new(memory_budget_bytes: usize) -> Self {
        let files = Arc::new(Watched::default());
        let options =
            Options { memory_budget_bytes, file_system: files.clone(), ..Options::default() };
        let mut session = Session::new(&Store::open_with("shop", options).unwrap());
        let script = format!(
            "CREATE TABLE sale (id int PRIMARY KEY, buyer varchar(20), price decimal(9, 2), day date)
             EXEC sp_cdc_enable_db EXEC sp_cdc_enable_table 'dbo', 'sale', @role_name = NULL;
             WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS})
             INSERT sale
             SELECT i, IIF(i % 50 = 0, NULL, CONCAT(IIF(i % 2 = 0, 'b', 'B'), i * 37 % 1009)),
                 (i * 7919 % 2003 - 1000) / 8.0, DATEADD(day, i * 13 % 700, '2026-01-01')
             FROM n OPTION (MAXRECURSION 0)
             SELECT * INTO heap FROM sale"
        );
        session.execute(&script, ()).unwrap();
        Self { session, files }
    }

    /// The first result, and whether a scratch file was made.
    fn ask(&mut self, sql: &str) -> (Vec<Vec<Value<'static>>>, bool) {
        self.files.scratch_files.store(0, Ordering::Relaxed);
        let result = self.session.query(sql, ()).unwrap_or_else(|error| panic!("{sql}: {error}"));
        (result.rows().unwrap(), self.files.scratch_files.load(Ordering::Relaxed) > 0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Same,
    Any,
}

fn assert_same_when_spilled(order: Order, statements: &[&str]) {
    let [mut large, mut small] = [512 << 20, SMALL_BUDGET_BYTES].map(Shop::new);
    for sql in statements {
        let [(mut expected, large_spilled), (mut rows, small_spilled)] =
            [&mut large, &mut small].map(|shop| shop.ask(sql));
        assert!(small_spilled && !large_spilled && !rows.is_empty(), "{sql}");
        if order == Order::Any {
            for rows in [&mut expected, &mut rows] {
                rows.sort_by_cached_key(|row| format!("{row:?}"));
            }
        }
        assert!(rows == expected, "{sql}");
    }
}

#[test]
fn sorts_and_windows() {
    assert_same_when_spilled(
        Order::Same,
        &[
            "SELECT * FROM heap ORDER BY buyer DESC, price",
            "SELECT id, REPLICATE(buyer, 50) AS wide FROM heap ORDER BY day, wide",
            "SELECT * FROM heap ORDER BY price OFFSET 2000 ROWS FETCH NEXT 50 ROWS ONLY",
            "SELECT __$operation, id FROM cdc.fn_cdc_get_all_changes_dbo_sale(
                 sys.fn_cdc_get_min_lsn('dbo_sale'), sys.fn_cdc_get_max_lsn(), 'all')
             ORDER BY day, __$seqval DESC",
            "SELECT id, LAG(buyer, 700) OVER (ORDER BY id), CUME_DIST() OVER (ORDER BY day),
                 SUM(price) OVER (PARTITION BY id % 2 ORDER BY id ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)
             FROM sale",
        ],
    );
}

#[test]
fn joins_sets_and_recursion() {
    assert_same_when_spilled(
        Order::Same,
        &[
            "SELECT a.id, b.id, b.buyer FROM heap a LEFT JOIN heap b ON a.buyer = b.buyer",
            "SELECT a.id, b.id, b.day FROM heap a FULL JOIN heap b ON a.id = b.price * 8 AND a.buyer < b.buyer",
            "SELECT DISTINCT buyer, id % 2 FROM heap",
            "SELECT price FROM heap UNION SELECT id FROM heap EXCEPT SELECT price * 2 FROM heap",
            "SELECT id FROM sale WHERE id IN (SELECT id * 3 + 900 FROM heap)",
            "SELECT COUNT(DISTINCT buyer), SUM(DISTINCT price) FROM heap",
            "WITH r AS (SELECT id, buyer, 0 AS depth FROM heap
                 UNION ALL SELECT id, buyer, depth + 1 FROM r WHERE depth < id % 3)
             SELECT * FROM r",
        ],
    );
}

#[test]
fn groups() {
    assert_same_when_spilled(
        Order::Any,
        &[
            "SELECT buyer, COUNT(*), AVG(price), MAX(day), COUNT(DISTINCT id % 2) FROM heap GROUP BY buyer",
            "SELECT price, MIN(buyer) FROM heap GROUP BY price, id % 2",
            "SELECT day, STRING_AGG(buyer, ',') WITHIN GROUP (ORDER BY id DESC) FROM heap GROUP BY day",
        ],
    );
}

#[test]
fn writes() {
    assert_same_when_spilled(
        Order::Same,
        &[
            "INSERT heap SELECT -id, buyer, price, day FROM heap SELECT * FROM heap",
            "UPDATE s SET price = h.price FROM heap h JOIN sale s ON s.id = ABS(h.id) SELECT * FROM sale",
            "MERGE sale USING (SELECT id + 1500 AS id, buyer FROM heap WHERE id > 0) h ON sale.id = h.id
             WHEN MATCHED THEN UPDATE SET buyer = h.buyer WHEN NOT MATCHED THEN INSERT (id) VALUES (h.id)
             WHEN NOT MATCHED BY SOURCE THEN DELETE OUTPUT $action, deleted.*, inserted.*;",
            "INSERT heap EXEC ('SELECT * FROM sale') SELECT * FROM heap",
            "DECLARE c CURSOR FOR SELECT * FROM sale OPEN c FETCH c",
            "DELETE sale OUTPUT deleted.* INTO heap SELECT * FROM heap",
        ],
    );
}

#[test]
fn a_few_first_rows_of_a_sort_need_no_file() {
    let sql = "SELECT TOP 5 * FROM heap ORDER BY id DESC";
    let (rows, spilled) = Shop::new(SMALL_BUDGET_BYTES).ask(sql);
    assert_eq!((&rows[4][0], spilled), (&Value::from(ROWS - 4), false));
}

#[test]
fn large_temporary_tables_move_to_files() {
    let mut shop = Shop::new(512 << 20);
    let sql = "SELECT id, REPLICATE('x', 4000) AS wide INTO #t FROM heap
        BEGIN TRAN UPDATE #t SET wide = REPLICATE('y', 3000) ROLLBACK
        DELETE #t WHERE id > 2000
        SELECT SUM(LEN(wide)) FROM #t";
    assert_eq!(shop.ask(sql), (vec![vec![Value::Int(2000 * 4000)]], true));
}

#[test]
fn without_room_for_a_file_the_statement_fails_and_changes_nothing() {
    let mut shop = Shop::new(SMALL_BUDGET_BYTES);
    shop.files.is_full.store(true, Ordering::Relaxed);
    shop.session.execute("BEGIN TRAN", ()).unwrap();
    let error = shop.session.execute("DELETE sale OUTPUT deleted.*", ()).unwrap_err();
    assert_eq!(error.number(), 1105, "{error}");
    assert_eq!(shop.ask("SELECT COUNT(*) FROM sale").0, [[Value::from(ROWS)]]);
}
