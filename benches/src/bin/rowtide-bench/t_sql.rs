//! The workload through T-SQL: prepared statements, statements over many rows, and the two CDC
//! functions beside the Rust API.

use std::hint::black_box;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use arrow_array::RecordBatch;
use rowtide::Batches;
use rowtide_benches::{Shop, types, value};
use rowtide_sql::{Event, Prepared, Session, Sink};
use rowtide_workload::{
    Arguments, COLUMNS, Change, Field, KeyKind, Order, Result, SetWork, SetWriter, Writer,
};

/// The shop, written through a session.
pub(crate) struct SqlShop {
    shop: Shop,
    key_kind: KeyKind,
    session: Session,
    begin: Prepared,
    commit: Prepared,
    /// By [`Change::kind`], each with the columns that it takes.
    changes: Vec<Option<(Prepared, Vec<usize>)>>,
}

impl Writer for SqlShop {
    fn load(directory: &Path, key_kind: KeyKind, rows: &[Order]) -> Result<Self> {
        let shop = Shop::load(directory, key_kind, rows)?;
        let session = Session::new(&shop.store);
        Ok(Self {
            begin: session.prepare("BEGIN TRAN", "")?,
            commit: session.prepare("COMMIT", "")?,
            changes: vec![None; Change::KINDS],
            shop,
            key_kind,
            session,
        })
    }

    fn commit(&mut self, changes: &[Change]) -> Result {
        let (session, mut parameters) = (&mut self.session, Vec::new());
        session.execute_prepared(&self.begin, ())?;
        for change in changes {
            let (statement, columns) = match &mut self.changes[change.kind()] {
                Some(prepared) => prepared,
                none => {
                    let name = |column: usize| format!("@{}", COLUMNS[column]);
                    let (sql, columns) = change.statement(|_, column| name(column));
                    let declare =
                        |&at: &usize| format!("{} {}", name(at), types(self.key_kind)[at]);
                    let declarations = Vec::from_iter(columns.iter().map(declare)).join(", ");
                    none.insert((session.prepare(&sql, &declarations)?, columns))
                }
            };
            parameters.clear();
            parameters.extend(columns.iter().map(|&column| value(change.row(), column)));
            session.execute_prepared(statement, &parameters)?;
        }
        session.execute_prepared(&self.commit, ())?;
        Ok(())
    }

    fn settle(&mut self) -> Result {
        self.shop.settle()
    }

    fn visit_rows(&mut self, visit: &mut dyn FnMut(&[Field])) -> Result {
        self.shop.visit_rows(visit)
    }

    fn visit_changes(&mut self, visit: &mut dyn FnMut(u8, &[Field])) -> Result {
        self.shop.visit_changes(visit)
    }
}

impl SetWriter for SqlShop {
    fn stage(&mut self, rows: &[Order]) -> Result {
        let store = &self.shop.store;
        rowtide_benches::load_table(store, "staged", self.key_kind, rows)?;
        store.flush()?;
        Ok(store.engine().settle()?)
    }

    fn run(&mut self, work: SetWork) -> Result {
        let sql = match work {
            SetWork::Update => "UPDATE orders SET quantity = quantity + 1".to_owned(),
            SetWork::Insert => "INSERT orders SELECT * FROM staged".to_owned(),
            SetWork::Merge => format!(
                "MERGE orders USING staged s ON orders.id = s.id
                 WHEN MATCHED THEN UPDATE SET {} WHEN NOT MATCHED THEN INSERT VALUES ({});",
                COLUMNS.map(|name| format!("{name} = s.{name}"))[1..].join(", "),
                COLUMNS.map(|name| format!("s.{name}")).join(", ")
            ),
        };
        Ok(self.session.execute(&sql, ()).map(drop)?)
    }
}

/// Hands a result's batches to a function.
struct EachBatch<F>(F);

impl<F: FnMut(RecordBatch) -> io::Result<()>> Sink for EachBatch<F> {
    fn send(&mut self, event: Event<'_>) -> io::Result<()> {
        if let Event::Rows(batch) = event { (self.0)(batch) } else { Ok(()) }
    }
}

/// Takes the arguments `directory`, `query` and `repeats`. Checks that T-SQL and Rust read the same
/// whole history, then prints the seconds of each, taking turns.
pub(crate) fn measure_functions(arguments: &Arguments) -> Result {
    let Shop { store, changes, .. } = Shop::open(&arguments.get::<PathBuf>("directory")?)?;
    let query: String = arguments.get("query")?;
    let (option, rust): (_, &dyn Fn() -> Result<Batches>) = match query.as_str() {
        "all_changes" => ("all", &|| Ok(changes.all(..)?)),
        "net_changes" => ("all with mask", &|| Ok(changes.query_net().with_mask().read(..)?)),
        other => return Err(format!("there is no query {other:?}").into()),
    };
    let sql = format!(
        "SELECT * FROM cdc.fn_cdc_get_{query}_dbo_orders(
             sys.fn_cdc_get_min_lsn('dbo_orders'), sys.fn_cdc_get_max_lsn(), '{option}')"
    );
    let (mut session, mut expected) = (Session::new(&store), rust()?);
    let mut compare = EachBatch(|batch: RecordBatch| match expected.next() {
        Some(Ok(same)) if same.columns() == batch.columns() => Ok(()),
        _ => Err(io::Error::other("T-SQL and Rust give different rows")),
    });
    session.run(&sql, &mut compare)?;
    if expected.next().is_some() {
        return Err("T-SQL gives fewer rows than Rust".into());
    }
    for _ in 0..arguments.get::<usize>("repeats")? {
        let start = Instant::now();
        session.run(&sql, &mut EachBatch(|batch| black_box(Ok(batch)).map(drop)))?;
        println!("{}", start.elapsed().as_secs_f64());
        let start = Instant::now();
        rust()?.try_for_each(|batch| batch.map(black_box).map(drop))?;
        println!("{}", start.elapsed().as_secs_f64());
    }
    Ok(())
}
