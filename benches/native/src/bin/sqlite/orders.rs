//! The "orders" workload.

use std::path::Path;

use rowtide_workload::{
    Arguments, COLUMNS, Change, Field, KeyKind, Order, Result, SetWork, SetWriter, Writer,
};
use rusqlite::{Connection, Statement};

use crate::settings::{CHECKPOINT, lengthen_log, pragmas};
use crate::values::{bind, fields};

/// The connection lives as long as the process, so its prepared statements need no look-up.
pub struct Sqlite {
    connection: &'static Connection,
    begin: Statement<'static>,
    commit: Statement<'static>,
    /// By [`Change::kind`], each with the columns that it takes.
    changes: Vec<Option<(Statement<'static>, Vec<usize>)>>,
}

fn columns(prefix: &str) -> String {
    COLUMNS.map(|column| format!("{prefix}{column}")).join(", ")
}

fn load_table(connection: &Connection, table: &str, key_kind: KeyKind, rows: &[Order]) -> Result {
    let (key, storage) = match key_kind {
        KeyKind::BigInt => ("INTEGER", ""),
        KeyKind::Text => ("TEXT", "WITHOUT ROWID"),
    };
    let rest = COLUMNS[1..].join(", ");
    connection.execute_batch(&format!(
        "BEGIN; CREATE TABLE {table} (id {key} PRIMARY KEY, {rest}) {storage}"
    ))?;
    let mut insert =
        connection.prepare(&format!("INSERT INTO {table} VALUES ({})", columns(":")))?;
    for row in rows {
        bind(&mut insert, row.fields().into_iter())?;
        insert.raw_execute()?;
    }
    Ok(connection.execute_batch("COMMIT")?)
}

impl Sqlite {
    fn query(&self, sql: &str, mut visit: impl FnMut(&[Field])) -> Result {
        let mut query = self.connection.prepare(sql)?;
        let mut rows = query.raw_query();
        while let Some(row) = rows.next()? {
            visit(&fields(row)?);
        }
        Ok(())
    }
}

impl Writer for Sqlite {
    fn load(directory: &Path, key_kind: KeyKind, rows: &[Order]) -> Result<Self> {
        let path = directory.join("orders.db");
        let connection = &*Box::leak(Box::new(Connection::open(&path)?));
        connection.execute_batch(&pragmas(None))?;
        load_table(connection, "orders", key_kind, rows)?;
        let [old_columns, new_columns, old, new] = ["old_", "new_", "old.", "new."].map(columns);
        connection.execute_batch(&format!(
            "CREATE TABLE audit (operation, {old_columns}, {new_columns});
            CREATE TRIGGER deleted AFTER DELETE ON orders
                BEGIN INSERT INTO audit (operation, {old_columns}) VALUES (1, {old}); END;
            CREATE TRIGGER inserted AFTER INSERT ON orders
                BEGIN INSERT INTO audit (operation, {new_columns}) VALUES (2, {new}); END;
            CREATE TRIGGER updated AFTER UPDATE ON orders
                BEGIN INSERT INTO audit VALUES (4, {old}, {new}); END;
            {CHECKPOINT}"
        ))?;
        let arguments = Arguments::of_process();
        if let Ok(1) = arguments.get("commit_size") {
            lengthen_log(&path, arguments.get("changes")?)?;
        }
        Ok(Self {
            connection,
            begin: connection.prepare("BEGIN")?,
            commit: connection.prepare("COMMIT")?,
            changes: (0..Change::KINDS).map(|_| None).collect(),
        })
    }

    fn commit(&mut self, changes: &[Change]) -> Result {
        self.begin.raw_execute()?;
        for change in changes {
            let (statement, columns) = match &mut self.changes[change.kind()] {
                Some(prepared) => prepared,
                none => {
                    let (sql, columns) = change.statement(|number, _| format!("?{number}"));
                    none.insert((self.connection.prepare(&sql)?, columns))
                }
            };
            bind(statement, columns.iter().map(|&column| change.row().field(column)))?;
            statement.raw_execute()?;
        }
        self.commit.raw_execute()?;
        Ok(())
    }

    fn settle(&mut self) -> Result {
        Ok(self.connection.execute_batch(CHECKPOINT)?)
    }

    fn visit_rows(&mut self, visit: &mut dyn FnMut(&[Field])) -> Result {
        self.query("SELECT * FROM orders", visit)
    }

    fn visit_changes(&mut self, visit: &mut dyn FnMut(u8, &[Field])) -> Result {
        self.query("SELECT * FROM audit ORDER BY rowid", |fields| {
            let (old, new) = fields[1..].split_at(COLUMNS.len());
            match fields[0] {
                Field::Int(1) => visit(1, old),
                Field::Int(2) => visit(2, new),
                _ => {
                    visit(3, old);
                    visit(4, new);
                }
            }
        })
    }
}

impl SetWriter for Sqlite {
    fn stage(&mut self, rows: &[Order]) -> Result {
        load_table(self.connection, "staged", KeyKind::BigInt, rows)?;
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
