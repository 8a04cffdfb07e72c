//! A client of `rowtide serve`. Keys are bigints.

mod connection;
mod values;

use std::hint::black_box;
use std::path::Path;

use connection::Connection;
use rowtide_workload::{
    Arguments, Backlog, Change, Field, KeyKind, Order, Result, SharedWriter, Writer,
    measure_backlog, measure_threads,
};
use values::literal;

const LOAD_COMMIT_ROWS: usize = 1_000;

const TABLE: &str = "
    CREATE TABLE orders (id bigint PRIMARY KEY, customer_id bigint NOT NULL,
        status varchar(40) NOT NULL, quantity int NOT NULL, price decimal(9, 2) NOT NULL,
        updated_at datetime2(6) NOT NULL, sku varchar(40) NOT NULL, note varchar(40) NULL)";

const CAPTURE: &str = "
    EXEC sys.sp_cdc_enable_db;
    EXEC sys.sp_cdc_enable_table 'dbo', 'orders', @role_name = NULL";

const ALL_CHANGES: &str = "
    SELECT * FROM cdc.fn_cdc_get_all_changes_dbo_orders(
        sys.fn_cdc_get_min_lsn('dbo_orders'), sys.fn_cdc_get_max_lsn(), 'all update old')";

impl Writer for Connection {
    fn load(_: &Path, _: KeyKind, rows: &[Order]) -> Result<Self> {
        let mut connection = Self::open()?;
        connection.run(TABLE)?;
        for rows in rows.chunks(LOAD_COMMIT_ROWS) {
            connection.commit(&Vec::from_iter(rows.iter().copied().map(Change::Insert)))?;
        }
        connection.run(CAPTURE)?;
        Ok(connection)
    }

    /// Commits of many changes only set the scene, so they go as one batch of plain statements.
    fn commit(&mut self, changes: &[Change]) -> Result {
        let statement = |change: &Change| change.statement(|_, at| literal(change.row(), at)).0;
        let statements = Vec::from_iter(changes.iter().map(statement)).join(";\n");
        self.run(&format!("BEGIN TRAN; {statements}; COMMIT"))
    }

    /// The newest LSN is not known until capture has caught up.
    fn settle(&mut self) -> Result {
        self.run("SELECT sys.fn_cdc_get_max_lsn()")
    }

    fn visit_rows(&mut self, visit: &mut dyn FnMut(&[Field])) -> Result {
        self.query("SELECT * FROM orders", visit)
    }

    fn visit_changes(&mut self, visit: &mut dyn FnMut(u8, &[Field])) -> Result {
        self.query(ALL_CHANGES, |fields| {
            if let [_, _, Field::Int(operation), _, row @ ..] = fields {
                visit(*operation as u8, row);
            }
        })
    }
}

impl SharedWriter for Connection {
    fn client(&self) -> Result<impl FnMut(&[Change]) -> Result + Send> {
        let mut connection = Self::open()?;
        Ok(move |changes: &[Change]| changes.iter().try_for_each(|one| connection.commit_one(one)))
    }
}

impl Backlog for Connection {
    fn work_off(&mut self) -> Result {
        if Arguments::of_process().get("decode")? {
            self.visit_changes(&mut |_, fields| _ = black_box(fields))
        } else {
            self.receive(ALL_CHANGES)
        }
    }
}

fn main() -> Result {
    let arguments = Arguments::of_process();
    match arguments.get::<String>("task")?.as_str() {
        "login" => Connection::open()?.run("SELECT 1"),
        "threads" => measure_threads::<Connection>(&arguments),
        "delivery" => measure_backlog::<Connection>(&arguments),
        other => Err(format!("there is no task {other:?}").into()),
    }
}
