//! The other shapes, through the Rust API.

use std::hint::black_box;
use std::path::Path;

use arrow_array::RecordBatch;
use rowtide::{
    CaptureOptions, Changes, Collation, ColumnDef, DateTime, Isolation, Resolution, Scan, Snapshot,
    Store, Table, TableDef, TimeRelation, Type, Value, lsn_at_time,
};
use rowtide_benches::{field, visit_batch};
use rowtide_workload::shapes::{Edit, Identity, Record, Shape, ShapeStore, Step, Visit};
use rowtide_workload::{Field, Result};

const INDEX: &str = "by_name";

pub(crate) struct Shaped {
    store: Store,
    shape: Shape,
    names: Vec<String>,
    tables: Vec<Table>,
    changes: Vec<Changes>,
    /// As of the last settling.
    snapshot: Snapshot,
}

fn values(record: &Record) -> impl Iterator<Item = Value<'_>> {
    record.fields().map(|field| match field {
        Field::Null => Value::Null,
        Field::Int(number) => number.into(),
        Field::Text(text) => text.into(),
    })
}

fn definition(shape: Shape, number: usize) -> TableDef {
    let names = shape.names();
    let column = |(at, name): (usize, &String)| {
        let column =
            ColumnDef::new(name, if shape.is_text(at) { Type::Text } else { Type::BigInt });
        match (at, shape.identity) {
            (0, Identity::AnyCase) => column.not_null().collation(Collation::CaseInsensitive),
            _ => column.not_null(),
        }
    };
    let empty = TableDef::new(format!("t{number}").as_str());
    let table = names.iter().enumerate().map(column).fold(empty, TableDef::with_column);
    let table = table.primary_key(&names[..shape.key_columns()]);
    if shape.identity == Identity::NamedIndex { table.unique(INDEX, ["c1"]) } else { table }
}

fn read(batch: &RecordBatch, visit: &mut Option<Visit>) -> Result {
    visit.as_mut().map_or(Ok(()), |visit| visit_batch(black_box(batch), visit))
}

impl ShapeStore for Shaped {
    fn load(directory: &Path, shape: Shape, rows: &[Step]) -> Result<Self> {
        let store = Store::open(directory)?;
        let tables = (0..shape.tables).map(|at| Ok(store.create_table(definition(shape, at))?));
        let (tables, snapshot) = (tables.collect::<Result<_>>()?, store.snapshot());
        let mut shaped =
            Self { store, shape, names: shape.names(), tables, changes: Vec::new(), snapshot };
        rows.chunks(1_000).try_for_each(|rows| shaped.commit(rows))?;
        for table in &shaped.tables {
            let options = match shape.identity {
                Identity::NamedIndex => CaptureOptions::default().index(INDEX),
                _ => CaptureOptions::default(),
            };
            shaped.changes.push(shaped.store.enable_capture(table, options)?);
        }
        shaped.store.flush()?;
        shaped.settle()?;
        Ok(shaped)
    }

    fn commit(&mut self, steps: &[Step]) -> Result {
        let (mut row, key_columns) = (Vec::new(), self.shape.key_columns());
        self.store.write_with(Isolation::Serializable, |tx| {
            steps.iter().try_for_each(|step| {
                row.clear();
                row.extend(values(&step.values));
                let (table, (key, rest)) = (&self.tables[step.table], row.split_at(key_columns));
                match step.edit {
                    Edit::Insert => tx.insert(table, &row[..]),
                    Edit::Update(at) => tx
                        .update(table, key, [(self.names[at].as_str(), rest[0].borrowed())])
                        .map(drop),
                    Edit::Delete => tx.delete(table, key).map(drop),
                }
            })
        })?;
        Ok(())
    }

    fn settle(&mut self) -> Result {
        self.store.cdc().flush()?;
        self.snapshot = self.store.snapshot();
        Ok(self.store.engine().settle()?)
    }

    fn net_changes(&mut self, mut visit: Option<Visit>) -> Result {
        for changes in &self.changes {
            let operation_and_row = [1].into_iter().chain(3..3 + self.shape.columns);
            for batch in changes.query_net().project(operation_and_row).read(..)? {
                read(&batch?, &mut visit)?;
            }
        }
        Ok(())
    }

    fn scan(&mut self, mut visit: Option<Visit>) -> Result {
        for table in &self.tables {
            for batch in self.snapshot.scan(table, Scan::all())?.batches() {
                read(&batch?, &mut visit)?;
            }
        }
        Ok(())
    }

    fn get(&mut self, table: usize, key: &Record, visit: &mut dyn FnMut(&[Field])) -> Result {
        if let Some(row) = self.snapshot.get(&self.tables[table], Vec::from_iter(values(key)))? {
            visit(&Vec::from_iter(row.values()?.iter().map(field)));
        }
        Ok(())
    }

    fn commit_times(&mut self, _: usize) -> Result<Vec<i64>> {
        let commits = self.store.cdc().commits("main")?;
        commits.range(..).map(|commit| Ok(commit?.stamp.time.ticks())).collect()
    }

    fn has_commit_from(&mut self, ticks: i64) -> Result<bool> {
        let (time, cdc) = (DateTime::UNIX_EPOCH.saturating_add_ticks(ticks), self.store.cdc());
        Ok(lsn_at_time(cdc, "main", TimeRelation::AtOrAfter, time, Resolution::Exact)?.is_some())
    }

    fn close(self) -> Result {
        Ok(self.store.close()?)
    }

    fn first_query(directory: &Path) -> Result<impl Sized> {
        let changes = Store::open(directory)?.changes("t0")?;
        black_box(changes.all(changes.max_lsn()?..)?.next().transpose()?);
        Ok(changes)
    }
}
