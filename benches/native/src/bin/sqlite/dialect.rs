//! The other shapes' steps as SQLite's SQL, and as calls of its shell.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use rowtide_workload::shapes::{Action, Dialect, Identity, Shape, Shell, Step, list};
use rowtide_workload::{Arguments, Result};

use crate::settings::{self, MAP_THE_FILE};

pub struct Sql;

pub fn database(directory: &Path) -> PathBuf {
    directory.join("shape.db")
}

/// Lengthens the log if `steps` are one-row commits.
pub fn ready_log(directory: &Path, shape: Shape, steps: &[Step]) -> Result {
    if shape.commit_size == 1 && steps.last().is_some_and(|last| last.action == Action::Settle) {
        settings::lengthen_log(&database(directory), shape.changes)?;
    }
    Ok(())
}

fn columns(shape: Shape, prefix: &str) -> String {
    list(shape.columns, ", ", |at| format!("{prefix}{at}"))
}

/// What a change is answered as.
fn audit_rows(shape: Shape, table: usize) -> String {
    format!("SELECT op, {} FROM audit{table}", columns(shape, "c"))
}

impl Dialect for Sql {
    const SETTLE: &str = settings::CHECKPOINT;
    const COMMITS: &str = "SELECT time, lsn FROM commits";

    /// The commits' times are made up beforehand, so the writes are spared keeping them.
    fn start(shape: Shape) -> String {
        format!(
            "CREATE TABLE commits (time INTEGER PRIMARY KEY, lsn);
            WITH RECURSIVE n (lsn) AS (SELECT 1 UNION ALL SELECT lsn + 1 FROM n LIMIT {})
            INSERT INTO commits SELECT lsn * 1000, lsn FROM n",
            shape.commits()
        )
    }

    fn create(shape: Shape, table: usize) -> String {
        let columns = list(shape.columns, ", ", |at| match (at, shape.identity) {
            (0, Identity::AnyCase) => "c0 TEXT COLLATE NOCASE".into(),
            (1, Identity::NamedIndex) => "c1 TEXT UNIQUE".into(),
            _ => format!("c{at} {}", if shape.is_text(at) { "TEXT" } else { "INTEGER" }),
        });
        let key = list(shape.key_columns(), ", ", |at| format!("c{at}"));
        let by_row_id = matches!(shape.identity, Identity::Number | Identity::NamedIndex);
        let storage = if by_row_id { "" } else { "WITHOUT ROWID" };
        format!("CREATE TABLE t{table} ({columns}, PRIMARY KEY ({key})) {storage}")
    }

    /// An audit row has the row that a change leaves or deletes, and then the row before an update.
    fn capture(shape: Shape, table: usize) -> String {
        let [row, before, old, new] =
            ["c", "before", "old.c", "new.c"].map(|of| columns(shape, of));
        format!(
            "CREATE TABLE audit{table} (op, {row}, {before});
            CREATE TRIGGER deleted{table} AFTER DELETE ON t{table}
                BEGIN INSERT INTO audit{table} (op, {row}) VALUES (1, {old}); END;
            CREATE TRIGGER inserted{table} AFTER INSERT ON t{table}
                BEGIN INSERT INTO audit{table} (op, {row}) VALUES (2, {new}); END;
            CREATE TRIGGER updated{table} AFTER UPDATE ON t{table}
                BEGIN INSERT INTO audit{table} VALUES (4, {new}, {old}); END"
        )
    }

    fn all_changes(shape: Shape, table: usize) -> String {
        format!("{} ORDER BY rowid", audit_rows(shape, table))
    }

    fn net_changes(shape: Shape, table: usize) -> String {
        let key = match shape.identity {
            Identity::Number => "c0",
            Identity::Composite => "c0, c1",
            Identity::AnyCase => "c0 COLLATE NOCASE",
            Identity::NamedIndex => "c1",
        };
        format!(
            "SELECT CASE WHEN op = 1 THEN 1 WHEN first_op = 2 THEN 2 ELSE 4 END, {}
            FROM (SELECT min(rowid * 8 + op) & 7 AS first_op, max(rowid) AS place
                FROM audit{table} GROUP BY {key})
            JOIN audit{table} ON audit{table}.rowid = place WHERE NOT (first_op = 2 AND op = 1)",
            columns(shape, "c")
        )
    }

    /// Audit rows have no LSN, so it is told how many to read.
    fn newest(shape: Shape, table: usize, count: &str) -> String {
        format!("{} ORDER BY rowid DESC LIMIT {count}", audit_rows(shape, table))
    }

    fn find_time(time: &str) -> String {
        format!("SELECT lsn FROM commits WHERE time >= {time} ORDER BY time LIMIT 1")
    }
}

impl Shell for Sql {
    const BATCH_END: &str = "";

    fn preamble(directory: &Path, shape: Shape, steps: &[Step]) -> Result<String> {
        ready_log(directory, shape, steps)?;
        let pragmas = settings::pragmas(shape.budget_mib);
        let map = if steps[0].action == Action::Begin { "" } else { MAP_THE_FILE };
        Ok(format!(".output /dev/null\n{pragmas}{map}\n.output"))
    }

    /// The argument `program` is the shell, and `preload` a library for when it writes.
    fn command(directory: &Path, _: Shape, script: &Path, steps: &[Step]) -> Result<Command> {
        let arguments = Arguments::of_process();
        let mut command = Command::new(arguments.get::<String>("program")?);
        if steps[0].action == Action::Begin {
            command.env("LD_PRELOAD", arguments.get::<String>("preload")?);
        }
        command.args(["-batch", "-bail", "-init", "/dev/null", "-list", "-separator", ","]);
        command.arg(database(directory)).stdin(File::open(script)?);
        Ok(command)
    }
}
