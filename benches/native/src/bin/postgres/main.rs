//! PostgreSQL, whose log has both images of each change, and whose decoder pgoutput reads them.
//! harness/peers/postgres.py starts the server, and has its settings. Keys are bigints.

mod connection;
mod values;

use std::hint::black_box;
use std::path::Path;

use connection::{Connection, fields};
use rowtide_workload::{
    Arguments, Backlog, Change, Field, KeyKind, Order, Result, SharedWriter, Writer,
    measure_backlog, measure_threads,
};
use tokio_postgres::types::Type;
use values::{TYPES, rows_of};

const TABLE: &str = "
    CREATE TABLE orders (id bigint, customer_id bigint NOT NULL, status text NOT NULL,
        quantity int NOT NULL, price numeric(9, 2) NOT NULL, updated_at timestamp NOT NULL,
        sku text NOT NULL, note text)";

/// Commits of many changes only set the scene, so they go by the quickest way that keeps their order.
const CAPTURE: &str = "
    ALTER TABLE orders ADD PRIMARY KEY (id), REPLICA IDENTITY FULL;
    CREATE PUBLICATION orders FOR TABLE orders;
    CREATE TEMPORARY TABLE staged (n bigint, operation int, LIKE orders) ON COMMIT DELETE ROWS;
    CREATE PROCEDURE apply_staged() LANGUAGE plpgsql AS $$
    DECLARE s record;
    BEGIN
        FOR s IN SELECT * FROM staged ORDER BY n LOOP
            CASE s.operation
            WHEN 1 THEN DELETE FROM orders WHERE id = s.id;
            WHEN 2 THEN INSERT INTO orders VALUES
                (s.id, s.customer_id, s.status, s.quantity, s.price, s.updated_at, s.sku, s.note);
            ELSE UPDATE orders SET (customer_id, status, quantity, price, updated_at, sku, note) =
                (s.customer_id, s.status, s.quantity, s.price, s.updated_at, s.sku, s.note)
                WHERE id = s.id;
            END CASE;
        END LOOP;
    END $$";

/// Every change since the slot was made. Peeking leaves them there for the next time.
const DECODED: &str = "pg_logical_slot_peek_binary_changes('orders', NULL, NULL,
    'proto_version', '1', 'publication_names', 'orders', 'binary', 'true')";

/// Columns as wide as those of Rowtide's all-changes function, for the rows that were decoded.
const CHANGE_TABLE: &str = "
    CREATE TABLE changes AS
        SELECT substr(int8send(0) || int8send(n / 1700), 7) AS start_lsn,
            substr(int8send(0) || int8send(n), 7) AS seqval, operation, '\\xff'::bytea AS mask,
            id, customer_id, status, quantity, price, updated_at, sku, note
        FROM staged ORDER BY n";

struct Postgres(Connection);

impl Postgres {
    /// Begins a transaction, and fills `staged` for it.
    fn stage<'a>(&self, rows: impl Iterator<Item = (u8, Vec<Field<'a>>)>) -> Result {
        let rows = rows.zip(0..).map(|((operation, row), n)| {
            [vec![Field::Int(n), Field::Int(operation.into())], row].concat()
        });
        self.0.run("BEGIN")?;
        self.0.copy("staged", &[&[Type::INT8, Type::INT4][..], &TYPES].concat(), rows)
    }

    fn messages(&self, mut visit: impl FnMut(&[u8]) -> Result) -> Result {
        self.0.query(&format!("SELECT data FROM {DECODED}"), |row| visit(row.get(0)))
    }
}

impl Writer for Postgres {
    fn load(_: &Path, _: KeyKind, rows: &[Order]) -> Result<Self> {
        let connection = Connection::open()?;
        connection.run(TABLE)?;
        connection.copy("orders", &TYPES, rows.iter().map(|row| row.fields().to_vec()))?;
        let slot = "SELECT pg_create_logical_replication_slot('orders', 'pgoutput')";
        [CAPTURE, "VACUUM ANALYZE orders", "CHECKPOINT", slot]
            .into_iter()
            .try_for_each(|sql| connection.run(sql))?;
        Ok(Self(connection))
    }

    fn commit(&mut self, changes: &[Change]) -> Result {
        let images = changes.iter().flat_map(|change| change.images(None));
        self.stage(images.map(|(operation, row)| (operation, row.fields().to_vec())))?;
        self.0.run("CALL apply_staged(); COMMIT")
    }

    /// Nothing falls due: no checkpoint is near, and decoding is left to the reader.
    fn settle(&mut self) -> Result {
        Ok(())
    }

    fn visit_rows(&mut self, visit: &mut dyn FnMut(&[Field])) -> Result {
        self.0.query("SELECT * FROM orders", |row| {
            visit(&fields(&row));
            Ok(())
        })
    }

    fn visit_changes(&mut self, visit: &mut dyn FnMut(u8, &[Field])) -> Result {
        self.messages(|message| {
            rows_of(message)?.iter().for_each(|(operation, row)| visit(*operation, row));
            Ok(())
        })
    }
}

impl SharedWriter for Postgres {
    fn client(&self) -> Result<impl FnMut(&[Change]) -> Result + Send> {
        let mut connection = Connection::open()?;
        Ok(move |changes: &[Change]| changes.iter().try_for_each(|one| connection.commit_one(one)))
    }
}

impl Backlog for Postgres {
    /// The messages are only counted: they stay in the server's memory.
    fn work_off(&mut self) -> Result {
        self.0.run(&format!("SELECT count(*) FROM {DECODED}"))
    }
}

/// PostgreSQL's quickest way to hand out changes: from a plain table, in memory, in stored order.
struct ChangeTable(Postgres);

impl Writer for ChangeTable {
    fn load(directory: &Path, key_kind: KeyKind, rows: &[Order]) -> Result<Self> {
        Postgres::load(directory, key_kind, rows).map(Self)
    }

    fn commit(&mut self, changes: &[Change]) -> Result {
        self.0.commit(changes)
    }

    fn settle(&mut self) -> Result {
        let (mut messages, mut rows) = (Vec::new(), Vec::new());
        self.0.messages(|message| {
            messages.push(message.to_vec());
            Ok(())
        })?;
        for message in &messages {
            rows.extend(rows_of(message)?);
        }
        self.0.stage(rows.into_iter().map(|(operation, row)| (operation, row.to_vec())))?;
        [CHANGE_TABLE, "COMMIT", "VACUUM changes"].into_iter().try_for_each(|sql| self.0.0.run(sql))
    }

    fn visit_rows(&mut self, visit: &mut dyn FnMut(&[Field])) -> Result {
        self.0.visit_rows(visit)
    }

    fn visit_changes(&mut self, visit: &mut dyn FnMut(u8, &[Field])) -> Result {
        self.0.0.query("SELECT * FROM changes ORDER BY seqval", |row| {
            visit(row.get::<_, i32>(2).try_into()?, &fields(&row));
            Ok(())
        })
    }
}

impl Backlog for ChangeTable {
    /// To decode is also to copy text and binary values out, as tiberius cannot help doing.
    fn work_off(&mut self) -> Result {
        if !Arguments::of_process().get::<bool>("decode")? {
            return self.0.0.query("SELECT * FROM changes", |_| Ok(()));
        }
        self.0.0.query("SELECT * FROM changes", |row| {
            black_box([0, 1, 3].map(|column| row.get::<_, Vec<u8>>(column)));
            for field in black_box(fields(&row)) {
                if let Field::Text(text) = field {
                    black_box(String::from(text));
                }
            }
            Ok(())
        })
    }
}

fn main() -> Result {
    let arguments = Arguments::of_process();
    match arguments.get::<String>("task")?.as_str() {
        "login" => Connection::open()?.run("SELECT 1"),
        "threads" => measure_threads::<Postgres>(&arguments),
        "backlog" => measure_backlog::<Postgres>(&arguments),
        "delivery" => measure_backlog::<ChangeTable>(&arguments),
        other => Err(format!("there is no task {other:?}").into()),
    }
}
