//! What the store should hold: every commit's row operations, and the tables after each.

use std::collections::BTreeMap;
use std::rc::Rc;

use rowtide::{Lsn, Type, Value};

use super::consumers::Consumer;

/// A row's values by column number. A column that the row lacks is NULL.
pub(crate) type Row = Rc<BTreeMap<usize, Value<'static>>>;
/// A table's rows by primary key.
pub(crate) type Rows = BTreeMap<i64, Row>;

/// The column that is every table's primary key.
pub(crate) const ID: usize = 0;
/// In tables that have it, a column with the unique index [`CODE_INDEX`].
pub(crate) const CODE: usize = 1;
pub(crate) const CODE_INDEX: &str = "by_code";

/// Stands for a commit's LSN until that is known.
pub(crate) const THIS_COMMIT: Lsn = Lsn::MAX;

pub(crate) fn column_name(number: usize) -> String {
    format!("c{number}")
}

pub(crate) fn cell(row: &Row, column: usize) -> Value<'static> {
    row.get(&column).cloned().unwrap_or(Value::Null)
}

pub(crate) fn number(row: &Row, column: usize) -> i64 {
    cell(row, column).as_int().expect("keys are integers")
}

#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub(crate) name: String,
    pub(crate) has_code: bool,
    /// By column number, which is never reused.
    pub(crate) columns: BTreeMap<usize, Type>,
    pub(crate) next_column: usize,
    pub(crate) rows: Rows,
}

#[derive(Clone, Debug)]
pub(crate) struct Instance {
    pub(crate) name: String,
    pub(crate) table: usize,
    /// The column numbers, by ordinal.
    pub(crate) columns: Vec<usize>,
    pub(crate) follows_columns: bool,
    /// The column that identifies rows.
    pub(crate) key: usize,
    /// The low water mark.
    pub(crate) start: Lsn,
}

#[derive(Clone, Debug)]
pub(crate) enum Change {
    Insert(Row),
    Update(Row, Row),
    Delete(Row),
    /// The insert half of a one-row key update.
    MovedInsert(Row),
}

#[derive(Clone, Debug)]
pub(crate) struct Commit {
    pub(crate) lsn: Lsn,
    /// Each with the index of its table.
    pub(crate) operations: Vec<(usize, Change)>,
    pub(crate) tables_after: Vec<Rows>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Model {
    pub(crate) tables: Vec<Table>,
    pub(crate) instances: Vec<Instance>,
    pub(crate) commits: Vec<Rc<Commit>>,
    pub(crate) consumers: Vec<Consumer>,
    /// While the capture job is stopped, the last commit that it has captured.
    pub(crate) stopped_at: Option<Lsn>,
}

impl Model {
    pub(crate) fn commit(&mut self, lsn: Lsn, operations: Vec<(usize, Change)>) {
        let starts = self.instances.iter_mut().map(|instance| &mut instance.start);
        starts
            .chain(&mut self.stopped_at)
            .filter(|at| **at == THIS_COMMIT)
            .for_each(|at| *at = lsn);
        let tables_after = self.tables.iter().map(|table| table.rows.clone()).collect();
        self.commits.push(Rc::new(Commit { lsn, operations, tables_after }));
    }

    pub(crate) fn last_lsn(&self) -> Lsn {
        self.commits.last().map_or(Lsn::ZERO, |commit| commit.lsn)
    }

    /// The commits that queries on `instance` can see.
    pub(crate) fn visible(&self, instance: &Instance) -> impl Iterator<Item = &Commit> {
        let valid = instance.start..=self.stopped_at.unwrap_or(Lsn::MAX);
        self.commits
            .iter()
            .map(|commit| &**commit)
            .filter(move |commit| valid.contains(&commit.lsn))
    }

    /// Gives a new column's value to every row that the table has or ever had.
    pub(crate) fn fill(&mut self, table: usize, column: usize, value: &Value<'static>) {
        let fill = |row: &mut Row| drop(Rc::make_mut(row).insert(column, value.clone()));
        self.tables[table].rows.values_mut().for_each(fill);
        for commit in self.commits.iter_mut().map(Rc::make_mut) {
            commit
                .tables_after
                .get_mut(table)
                .into_iter()
                .flat_map(Rows::values_mut)
                .for_each(fill);
            for (_, change) in commit.operations.iter_mut().filter(|(own, _)| *own == table) {
                match change {
                    Change::Insert(row) | Change::Delete(row) | Change::MovedInsert(row) => {
                        fill(row)
                    }
                    Change::Update(old, new) => [old, new].into_iter().for_each(fill),
                }
            }
        }
    }

    pub(crate) fn is_identified_by_code(&self, table: usize) -> bool {
        self.instances.iter().any(|instance| instance.table == table && instance.key == CODE)
    }
}
