//! Steps as calls of the Rust API.

use std::hint::black_box;
use std::path::Path;
use std::thread;

use rowtide::{
    CaptureOptions, Changes, Collation, ColumnDef, DateTime, Isolation, Resolution, Scan, Store,
    Table, TableDef, TimeRelation, Transaction, Type, Value, lsn_at_time,
};
use rowtide_benches::{field, plain_value, settle};
use rowtide_workload::shapes::{Action, Identity, Interface, Shape, Step, Visit};
use rowtide_workload::{Field, Result, thread_of};

use super::{INDEX, show};

/// So many share each sync that a million commits take seconds.
const BACKFILL_THREADS: usize = 64;

pub(super) struct Api {
    store: Store,
    shape: Shape,
    columns: Vec<String>,
    /// Those that have been used, by number.
    tables: Vec<Option<Table>>,
    transaction: Option<Transaction>,
}

fn name(table: usize) -> String {
    format!("t{table}")
}

impl Api {
    pub(super) fn new(store: Store, shape: Shape) -> Self {
        let columns = (0..shape.columns).map(|at| format!("c{at}")).collect();
        Self { store, shape, columns, tables: vec![None; shape.tables], transaction: None }
    }

    fn definition(&self, table: usize) -> TableDef {
        let shape = self.shape;
        let column = |(at, name): (usize, &String)| {
            let ty = if shape.is_text(at) { Type::Text } else { Type::BigInt };
            let column = ColumnDef::new(name, ty).not_null();
            match (at, shape.identity) {
                (0, Identity::AnyCase) => column.collation(Collation::CaseInsensitive),
                _ => column,
            }
        };
        let columns = self.columns.iter().enumerate().map(column);
        let table = columns.fold(TableDef::new(name(table).as_str()), TableDef::with_column);
        let table = table.primary_key(&self.columns[..shape.key_columns()]);
        if shape.identity == Identity::NamedIndex { table.unique(INDEX, ["c1"]) } else { table }
    }

    fn create(&mut self, table: usize) -> Result {
        let definition = self.definition(table);
        let tx = self.transaction.as_mut().ok_or("no transaction is open")?;
        self.tables[table] = Some(tx.create_table(definition)?);
        Ok(())
    }

    /// Takes a step that needs its table: in the open transaction, or else on the newest snapshot.
    fn on_table(&mut self, step: &Step, values: &[Value], visit: &mut Option<Visit>) -> Result {
        let (store, keys) = (&self.store, self.shape.key_columns());
        let table = match &mut self.tables[step.table] {
            Some(table) => table,
            none => none.insert(store.table(name(step.table).as_str())?),
        };
        match (step.action, &mut self.transaction) {
            (Action::Capture, Some(tx)) => {
                let options = match self.shape.identity {
                    Identity::NamedIndex => CaptureOptions::default().index(INDEX),
                    _ => CaptureOptions::default(),
                };
                store.cdc().ensure_table(tx, table, &options)?;
            }
            (Action::Insert, Some(tx)) => tx.insert(table, values)?,
            (Action::Update(at), Some(tx)) => {
                let assignment = (self.columns[at].as_str(), values[keys].borrowed());
                tx.update(table, &values[..keys], [assignment])?;
            }
            (Action::Delete, Some(tx)) => _ = tx.delete(table, values)?,
            (Action::Get, None) => match (store.snapshot().get(table, values)?, visit) {
                (Some(row), Some(visit)) => visit(&Vec::from_iter(row.values()?.iter().map(field))),
                (Some(row), None) => _ = black_box(row.values()?),
                (None, _) => {}
            },
            (Action::Scan, None) => {
                for batch in store.snapshot().scan(table, Scan::all())?.batches() {
                    show(batch?, visit)?;
                }
            }
            (action, _) => return Err(format!("{action:?} is out of place").into()),
        }
        Ok(())
    }

    fn read_changes(&self, step: &Step, visit: &mut Option<Visit>) -> Result {
        let changes: Changes = self.store.changes(&name(step.table))?;
        let columns = |operation: usize| {
            [operation].into_iter().chain(operation + 2..operation + 2 + self.shape.columns)
        };
        let mut batches = match step.action {
            Action::NetChanges => changes.query_net().project(columns(1)).read(..)?,
            Action::Newest => changes.query_all().project(columns(2)).read(changes.max_lsn()?..)?,
            _ => changes.query_all().project(columns(2)).read(..)?,
        };
        batches.try_for_each(|batch| show(batch?, visit))
    }

    /// A time is its ticks.
    fn read_commits(&self, step: &Step, visit: &mut Option<Visit>) -> Result {
        let mut ignore = |fields: &[Field]| _ = black_box(fields);
        let (cdc, visit) = (self.store.cdc(), visit.as_deref_mut().unwrap_or(&mut ignore));
        if let Some(Field::Int(ticks)) = step.values.fields().next() {
            let time = DateTime::UNIX_EPOCH.saturating_add_ticks(ticks);
            let lsn = lsn_at_time(cdc, "main", TimeRelation::AtOrAfter, time, Resolution::Exact)?;
            visit(&[lsn.map_or(Field::Null, |lsn| Field::Int(lsn.get() as i64))]);
            return Ok(());
        }
        for commit in cdc.commits("main")?.range(..) {
            let stamp = commit?.stamp;
            visit(&[stamp.time.ticks(), stamp.lsn.get() as i64].map(Field::Int));
        }
        Ok(())
    }
}

impl Interface for Api {
    fn open(directory: &Path, shape: Shape) -> Result<Self> {
        Ok(Self::new(super::open(directory, shape)?, shape))
    }

    fn run(&mut self, steps: &[Step], mut visit: Option<Visit>) -> Result {
        let mut values = Vec::new();
        for step in steps {
            match step.action {
                Action::Start => {}
                Action::Begin => {
                    self.transaction = Some(self.store.begin(Isolation::Serializable)?)
                }
                Action::Commit => {
                    _ = self.transaction.take().map(Transaction::commit).transpose()?
                }
                Action::Settle => settle(&self.store)?,
                Action::Create => self.create(step.table)?,
                Action::AllChanges | Action::NetChanges | Action::Newest => {
                    self.read_changes(step, &mut visit)?;
                }
                Action::Commits | Action::FindTime => self.read_commits(step, &mut visit)?,
                _ => {
                    values.clear();
                    values.extend(step.values.fields().map(plain_value));
                    self.on_table(step, &values, &mut visit)?;
                }
            }
        }
        Ok(())
    }

    /// Each key belongs to one thread, so no commit conflicts, and the tables end as drawn.
    fn backfill(&mut self, changes: Vec<Step>) -> Result {
        let mut shares = vec![Vec::new(); BACKFILL_THREADS];
        for change in changes {
            let key = change.values.fields().next().ok_or("a change has no key")?;
            shares[thread_of(key, BACKFILL_THREADS)].push(change);
        }
        let (store, shape) = (&self.store, self.shape);
        let commit_each = |share: Vec<Step>| {
            let mut api = Self::new(store.clone(), shape);
            let commit = |change| {
                api.run(&[Step::of(Action::Begin), change, Step::of(Action::Commit)], None)
            };
            share.into_iter().try_for_each(commit).map_err(|error| error.to_string())
        };
        thread::scope(|scope| {
            let spawn = |share| scope.spawn(|| commit_each(share));
            for thread in Vec::from_iter(shares.into_iter().map(spawn)) {
                thread.join().map_err(|_| "a writing thread panicked")??;
            }
            Ok(())
        })
    }

    fn close(self) -> Result {
        Ok(self.store.close()?)
    }
}
