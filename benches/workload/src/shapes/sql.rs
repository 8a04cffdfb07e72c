//! Steps as SQL.

use super::{Action, Shape, Step};

/// The first `count` columns, each as `form` gives it.
pub fn list(count: usize, separator: &str, form: impl Fn(usize) -> String) -> String {
    Vec::from_iter((0..count).map(form)).join(separator)
}

/// The statements in which stores differ, each named for its [`Action`].
#[allow(missing_docs, reason = "the actions say what they do")]
pub trait Dialect {
    const SETTLE: &str;
    const COMMITS: &str;

    fn start(shape: Shape) -> String;
    fn create(shape: Shape, table: usize) -> String;
    fn capture(shape: Shape, table: usize) -> String;
    fn all_changes(shape: Shape, table: usize) -> String;
    fn net_changes(shape: Shape, table: usize) -> String;
    fn newest(shape: Shape, table: usize, count: &str) -> String;
    fn find_time(time: &str) -> String;

    /// The step's statement. `value` gives the parameter or literal for each of its values, from 0.
    fn statement(shape: Shape, step: &Step, value: impl Fn(usize) -> String) -> String {
        let (table, keys) = (step.table, shape.key_columns());
        let key = || list(keys, " AND ", |at| format!("c{at} = {}", value(at)));
        match step.action {
            Action::Start => Self::start(shape),
            Action::Begin => "BEGIN TRANSACTION".into(),
            Action::Commit => "COMMIT".into(),
            Action::Settle => Self::SETTLE.into(),
            Action::Create => Self::create(shape, table),
            Action::Capture => Self::capture(shape, table),
            Action::Insert => {
                format!("INSERT INTO t{table} VALUES ({})", list(shape.columns, ", ", &value))
            }
            Action::Update(at) => {
                format!("UPDATE t{table} SET c{at} = {} WHERE {}", value(keys), key())
            }
            Action::Delete => format!("DELETE FROM t{table} WHERE {}", key()),
            Action::Get => format!("SELECT * FROM t{table} WHERE {}", key()),
            Action::Scan => format!("SELECT * FROM t{table}"),
            Action::AllChanges => Self::all_changes(shape, table),
            Action::NetChanges => Self::net_changes(shape, table),
            Action::Newest => Self::newest(shape, table, &value(0)),
            Action::Commits => Self::COMMITS.into(),
            Action::FindTime => Self::find_time(&value(0)),
        }
    }
}
