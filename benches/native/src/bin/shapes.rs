//! The other shapes on SQLite, with triggers that write one audit row for each change.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hint::black_box;
use std::path::Path;

use rowtide_workload::shapes::{
    Edit, Identity, Record, Shape, ShapeStore, Step, Visit, measure_shape,
};
use rowtide_workload::{Arguments, Field, Result};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Statement};

const SETTINGS: &str = include_str!("sqlite.sql");

/// The statements on a table.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Use {
    Edit(Edit),
    Get,
    Scan,
    Net,
    FindTime,
}

struct Sqlite {
    connection: &'static Connection,
    shape: Shape,
    statements: HashMap<(usize, Use), Statement<'static>>,
}

/// The first `count` columns, each as `form` gives it.
fn list(count: usize, separator: &str, form: impl Fn(usize) -> String) -> String {
    Vec::from_iter((0..count).map(form)).join(separator)
}

fn definition(shape: Shape, table: usize) -> String {
    let columns = list(shape.columns, ", ", |at| match (at, shape.identity) {
        (0, Identity::AnyCase) => "c0 TEXT COLLATE NOCASE".into(),
        (1, Identity::NamedIndex) => "c1 TEXT UNIQUE".into(),
        _ => format!("c{at} {}", if shape.is_text(at) { "TEXT" } else { "INTEGER" }),
    });
    let key = list(shape.key_columns(), ", ", |at| format!("c{at}"));
    let by_row_id = matches!(shape.identity, Identity::Number | Identity::NamedIndex);
    let storage = if by_row_id { "" } else { "WITHOUT ROWID" };
    format!("CREATE TABLE t{table} ({columns}, PRIMARY KEY ({key})) {storage};")
}

/// An audit row has the row that a change leaves or deletes, and then the row before an update.
fn triggers(shape: Shape, table: usize) -> String {
    let [row, before, old, new] = ["c", "before", "old.c", "new.c"]
        .map(|prefix| list(shape.columns, ", ", |at| format!("{prefix}{at}")));
    format!(
        "CREATE TABLE audit{table} (op, {row}, {before});
        CREATE TRIGGER deleted{table} AFTER DELETE ON t{table}
            BEGIN INSERT INTO audit{table} (op, {row}) VALUES (1, {old}); END;
        CREATE TRIGGER inserted{table} AFTER INSERT ON t{table}
            BEGIN INSERT INTO audit{table} (op, {row}) VALUES (2, {new}); END;
        CREATE TRIGGER updated{table} AFTER UPDATE ON t{table}
            BEGIN INSERT INTO audit{table} VALUES (4, {new}, {old}); END;"
    )
}

fn text(shape: Shape, table: usize, what: Use) -> String {
    let keys = shape.key_columns();
    let key = list(keys, " AND ", |at| format!("c{at} = ?{}", at + 1));
    let all = |form: fn(usize) -> String| list(shape.columns, ", ", form);
    match what {
        Use::Edit(Edit::Insert) => format!("INSERT INTO t{table} VALUES ({})", all(|_| "?".into())),
        Use::Edit(Edit::Update(at)) => {
            format!("UPDATE t{table} SET c{at} = ?{} WHERE {key}", keys + 1)
        }
        Use::Edit(Edit::Delete) => format!("DELETE FROM t{table} WHERE {key}"),
        Use::Get => format!("SELECT * FROM t{table} WHERE {key}"),
        Use::Scan => format!("SELECT * FROM t{table}"),
        Use::Net => format!(
            "SELECT CASE WHEN op = 1 THEN 1 WHEN first_op = 2 THEN 2 ELSE 4 END, {}
            FROM (SELECT min(rowid * 8 + op) & 7 AS first_op, max(rowid) AS place
                FROM audit{table} GROUP BY {})
            JOIN audit{table} ON audit{table}.rowid = place WHERE NOT (first_op = 2 AND op = 1)",
            all(|at| format!("c{at}")),
            match shape.identity {
                Identity::Number => "c0",
                Identity::Composite => "c0, c1",
                Identity::AnyCase => "c0 COLLATE NOCASE",
                Identity::NamedIndex => "c1",
            }
        ),
        Use::FindTime => "SELECT lsn FROM commits WHERE time >= ? ORDER BY time LIMIT 1".into(),
    }
}

impl Sqlite {
    fn run<'a>(
        &mut self,
        (table, what): (usize, Use),
        parameters: impl IntoIterator<Item = Field<'a>>,
        visit: &mut dyn FnMut(&[Field]),
    ) -> Result {
        let statement = match self.statements.entry((table, what)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(self.connection.prepare(&text(self.shape, table, what))?)
            }
        };
        for (field, number) in parameters.into_iter().zip(1_usize..) {
            let value = match field {
                Field::Null => ValueRef::Null,
                Field::Int(number) => ValueRef::Integer(number),
                Field::Text(text) => ValueRef::Text(text.as_bytes()),
            };
            statement.raw_bind_parameter(number, value)?;
        }
        let (columns, mut rows) = (statement.column_count(), statement.raw_query());
        while let Some(row) = rows.next()? {
            let fields = (0..columns).map(|column| match row.get_ref_unwrap(column) {
                ValueRef::Integer(number) => Field::Int(number),
                other => other.as_str().map_or(Field::Null, Field::Text),
            });
            visit(&Vec::from_iter(fields));
        }
        Ok(())
    }

    fn read_all(&mut self, what: Use, visit: Option<Visit>) -> Result {
        let mut ignore = |fields: &[Field]| _ = black_box(fields);
        let visit = visit.unwrap_or(&mut ignore);
        (0..self.shape.tables).try_for_each(|table| self.run((table, what), [], visit))
    }
}

impl ShapeStore for Sqlite {
    fn load(directory: &Path, shape: Shape, rows: &[Step]) -> Result<Self> {
        let connection = &*Box::leak(Box::new(Connection::open(directory.join("shape.db"))?));
        let for_each_table = |sql: fn(Shape, usize) -> String| {
            let statements = String::from_iter((0..shape.tables).map(|table| sql(shape, table)));
            connection.execute_batch(&format!("BEGIN; {statements} COMMIT"))
        };
        connection.execute_batch(SETTINGS)?;
        for_each_table(definition)?;
        let mut sqlite = Self { connection, shape, statements: HashMap::new() };
        sqlite.commit(rows)?;
        for_each_table(triggers)?;
        sqlite.settle()?;
        Ok(sqlite)
    }

    fn commit(&mut self, steps: &[Step]) -> Result {
        self.connection.execute_batch("BEGIN")?;
        for step in steps {
            self.run((step.table, Use::Edit(step.edit)), step.values.fields(), &mut |_| ())?;
        }
        Ok(self.connection.execute_batch("COMMIT")?)
    }

    fn settle(&mut self) -> Result {
        Ok(self.connection.execute_batch("PRAGMA wal_checkpoint(RESTART)")?)
    }

    fn net_changes(&mut self, visit: Option<Visit>) -> Result {
        self.read_all(Use::Net, visit)
    }

    fn scan(&mut self, visit: Option<Visit>) -> Result {
        self.read_all(Use::Scan, visit)
    }

    fn get(&mut self, table: usize, key: &Record, visit: &mut dyn FnMut(&[Field])) -> Result {
        self.run((table, Use::Get), key.fields(), visit)
    }

    /// The writes are spared keeping this table.
    fn commit_times(&mut self, commits: usize) -> Result<Vec<i64>> {
        self.connection.execute_batch(&format!(
            "CREATE TABLE commits (time INTEGER PRIMARY KEY, lsn);
            WITH RECURSIVE n (lsn) AS (SELECT 1 UNION ALL SELECT lsn + 1 FROM n LIMIT {commits})
            INSERT INTO commits SELECT lsn * 1000, lsn FROM n"
        ))?;
        Ok((1..=commits as i64).map(|lsn| lsn * 1000).collect())
    }

    fn has_commit_from(&mut self, time: i64) -> Result<bool> {
        let mut found = false;
        self.run((0, Use::FindTime), [Field::Int(time)], &mut |_| found = true)?;
        Ok(found)
    }

    /// The connection is never freed, so it gives up its lock instead.
    fn close(self) -> Result {
        let release = "PRAGMA wal_checkpoint(TRUNCATE); PRAGMA journal_mode = DELETE;
            PRAGMA locking_mode = NORMAL; SELECT count(*) FROM commits";
        Ok(self.connection.execute_batch(release)?)
    }

    fn first_query(directory: &Path) -> Result<impl Sized> {
        let connection = Connection::open(directory.join("shape.db"))?;
        connection.execute_batch("SELECT * FROM audit0 ORDER BY rowid DESC LIMIT 1")?;
        Ok(connection)
    }
}

fn main() -> Result {
    measure_shape::<Sqlite>(&Arguments::of_process())
}
