//! SQLite, with triggers that write one audit row for each change.

use std::path::Path;

use rowtide_workload::{
    Arguments, COLUMNS, Change, Field, KeyKind, Order, Result, SetWork, SetWriter, Writer,
    measure_set, measure_writes,
};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row, Statement};

const SETTINGS: &str = include_str!("sqlite.sql");

const INSERT: &str = "INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
const DELETE: &str = "DELETE FROM orders WHERE id = ?";

/// The connection lives as long as the process, so its prepared statements need no look-up.
struct Sqlite {
    connection: &'static Connection,
    begin: Statement<'static>,
    commit: Statement<'static>,
    insert: Statement<'static>,
    delete: Statement<'static>,
    /// By mask.
    updates: Vec<Option<Statement<'static>>>,
}

fn columns(prefix: &str) -> String {
    COLUMNS.map(|column| format!("{prefix}{column}")).join(", ")
}

fn run(statement: &mut Statement, row: &Order, columns: impl Iterator<Item = usize>) -> Result {
    for (column, parameter) in columns.zip(1_usize..) {
        let value = match row.field(column) {
            Field::Null => ValueRef::Null,
            Field::Int(number) => ValueRef::Integer(number),
            Field::Text(text) => ValueRef::Text(text.as_bytes()),
        };
        statement.raw_bind_parameter(parameter, value)?;
    }
    statement.raw_execute()?;
    Ok(())
}

fn fields<'a>(row: &'a Row, first: usize) -> Result<Vec<Field<'a>>> {
    let field = |column| {
        Ok(match row.get_ref(column)? {
            ValueRef::Null => Field::Null,
            ValueRef::Integer(number) => Field::Int(number),
            other => Field::Text(other.as_str()?),
        })
    };
    (first..first + COLUMNS.len()).map(field).collect()
}

impl Writer for Sqlite {
    fn load(directory: &Path, key_kind: KeyKind, rows: &[Order]) -> Result<Self> {
        let connection = &*Box::leak(Box::new(Connection::open(directory.join("orders.db"))?));
        let (key, storage) = match key_kind {
            KeyKind::BigInt => ("INTEGER", ""),
            KeyKind::Text => ("TEXT", "WITHOUT ROWID"),
        };
        connection.execute_batch(&format!(
            "{SETTINGS}
            CREATE TABLE orders (id {key} PRIMARY KEY, {}) {storage};
            BEGIN;",
            COLUMNS[1..].join(", ")
        ))?;
        let mut insert = connection.prepare(INSERT)?;
        rows.iter().try_for_each(|row| run(&mut insert, row, 0..COLUMNS.len()))?;
        let [old_columns, new_columns, old, new] = ["old_", "new_", "old.", "new."].map(columns);
        connection.execute_batch(&format!(
            "CREATE TABLE audit (operation, {old_columns}, {new_columns});
            CREATE TRIGGER deleted AFTER DELETE ON orders
                BEGIN INSERT INTO audit (operation, {old_columns}) VALUES (1, {old}); END;
            CREATE TRIGGER inserted AFTER INSERT ON orders
                BEGIN INSERT INTO audit (operation, {new_columns}) VALUES (2, {new}); END;
            CREATE TRIGGER updated AFTER UPDATE ON orders
                BEGIN INSERT INTO audit VALUES (4, {old}, {new}); END;
            COMMIT;"
        ))?;
        let mut sqlite = Self {
            connection,
            begin: connection.prepare("BEGIN")?,
            commit: connection.prepare("COMMIT")?,
            insert,
            delete: connection.prepare(DELETE)?,
            updates: (0..=u8::MAX).map(|_| None).collect(),
        };
        sqlite.settle()?;
        Ok(sqlite)
    }

    fn commit(&mut self, changes: &[Change]) -> Result {
        self.begin.raw_execute()?;
        for change in changes {
            match change {
                Change::Insert(row) => run(&mut self.insert, row, 0..COLUMNS.len())?,
                Change::Delete(row) => run(&mut self.delete, row, 0..1)?,
                Change::Update(row, mask) => {
                    let update = match &mut self.updates[usize::from(*mask)] {
                        Some(update) => update,
                        none => {
                            let set = Vec::from_iter(
                                change.columns().map(|at| format!("{} = ?", COLUMNS[at])),
                            );
                            let text = format!("UPDATE orders SET {} WHERE id = ?", set.join(", "));
                            none.insert(self.connection.prepare(&text)?)
                        }
                    };
                    run(update, row, change.columns().chain([0]))?;
                }
            }
        }
        self.commit.raw_execute()?;
        Ok(())
    }

    /// The log keeps its length, so later commits overwrite it, which syncs faster than appending.
    fn settle(&mut self) -> Result {
        Ok(self.connection.execute_batch("PRAGMA wal_checkpoint(RESTART)")?)
    }

    fn visit_rows(&mut self, visit: &mut dyn FnMut(&[Field])) -> Result {
        let mut query = self.connection.prepare("SELECT * FROM orders")?;
        let mut rows = query.raw_query();
        while let Some(row) = rows.next()? {
            visit(&fields(row, 0)?);
        }
        Ok(())
    }

    fn visit_changes(&mut self, visit: &mut dyn FnMut(u8, &[Field])) -> Result {
        let mut query = self.connection.prepare("SELECT * FROM audit ORDER BY rowid")?;
        let mut rows = query.raw_query();
        while let Some(row) = rows.next()? {
            let (old, new) = (fields(row, 1)?, fields(row, 1 + COLUMNS.len())?);
            match row.get(0)? {
                1 => visit(1, &old),
                2 => visit(2, &new),
                _ => {
                    [(3, old), (4, new)].iter().for_each(|(operation, row)| visit(*operation, row))
                }
            }
        }
        Ok(())
    }
}

impl SetWriter for Sqlite {
    fn stage(&mut self, rows: &[Order]) -> Result {
        let rest = COLUMNS[1..].join(", ");
        let create = format!("CREATE TABLE staged (id INTEGER PRIMARY KEY, {rest}); BEGIN");
        self.connection.execute_batch(&create)?;
        let mut insert = self.connection.prepare(&INSERT.replace("orders", "staged"))?;
        rows.iter().try_for_each(|row| run(&mut insert, row, 0..COLUMNS.len()))?;
        self.commit.raw_execute()?;
        self.settle()
    }

    fn run(&mut self, work: SetWork) -> Result {
        let copy = "INSERT INTO orders SELECT * FROM staged";
        let set =
            Vec::from_iter(COLUMNS[1..].iter().map(|name| format!("{name} = excluded.{name}")));
        Ok(self.connection.execute_batch(&match work {
            SetWork::Update => "UPDATE orders SET quantity = quantity + 1".to_owned(),
            SetWork::Insert => copy.to_owned(),
            SetWork::Merge => {
                format!("{copy} WHERE true ON CONFLICT (id) DO UPDATE SET {}", set.join(", "))
            }
        })?)
    }
}

fn main() -> Result {
    let arguments = Arguments::of_process();
    match arguments.get::<String>("task").as_deref() {
        Ok("sql_set") => measure_set::<Sqlite>(&arguments),
        _ => measure_writes::<Sqlite>(&arguments),
    }
}
