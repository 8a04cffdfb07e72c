//! A captured table, and results as plain values.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use rowtide_capture::{Capture, CaptureOptions};
use rowtide_engine::types::arrow::ColumnReader;
use rowtide_engine::{
    Alter, Engine, Isolation, Lsn, Options, Table, TableDef, Transaction, Type, Value,
};
use rowtide_query::{Batches, Changes, Result, column};

pub(crate) type Row = Vec<Value<'static>>;

pub(crate) struct Fixture {
    pub(crate) capture: Capture,
    pub(crate) table: Table,
    pub(crate) changes: Changes,
}

/// `t(id bigint primary key, v int)`.
pub(crate) fn simple() -> TableDef {
    TableDef::new("t").column("id", Type::BigInt).column("v", Type::Int).primary_key(["id"])
}

impl Fixture {
    pub(crate) fn new(table: TableDef) -> Self {
        Self::with(table, &CaptureOptions::default(), Options::in_memory())
    }

    pub(crate) fn with(table: TableDef, how: &CaptureOptions, options: Options) -> Self {
        let capture = Capture::open(Engine::open("store", options).unwrap()).unwrap();
        let mut tx = capture.engine().begin(Isolation::Serializable).unwrap();
        let table = tx.create_table(table).unwrap();
        let instance = capture.ensure_table(&mut tx, &table, how).unwrap();
        tx.commit().unwrap();
        Self { changes: Changes::new(capture.clone(), instance.id()), capture, table }
    }

    pub(crate) fn commit<T>(
        &self,
        work: impl FnOnce(&mut Transaction, &Table) -> rowtide_engine::Result<T>,
    ) -> Lsn {
        let mut tx = self.capture.engine().begin(Isolation::Serializable).unwrap();
        work(&mut tx, &self.table).unwrap();
        tx.force_commit();
        tx.commit().unwrap().unwrap()
    }

    pub(crate) fn alter(&self, alter: Alter) -> Lsn {
        self.commit(|tx, table| tx.alter_table(table, alter))
    }

    pub(crate) fn clean_up_to(&self, mark: Lsn) {
        let instance = self.changes.instance().unwrap();
        self.commit(|tx, _| Ok(self.capture.discard_before(tx, &instance, mark).unwrap()));
        self.capture.flush().unwrap();
    }
}

pub(crate) fn binary(bytes: impl Into<Vec<u8>>) -> Value<'static> {
    Value::Binary(bytes.into().into())
}

/// The rows of a result. `__$before` comes as whether it is there, and then its fields.
pub(crate) fn rows(batches: Result<Batches>) -> Vec<Row> {
    let batches = batches.unwrap();
    let (schema, mut rows) = (batches.schema(), Vec::new());
    for batch in batches.map(Result::unwrap) {
        assert!(batch.num_rows() > 0 && batch.schema() == schema);
        let first = rows.len();
        rows.resize(first + batch.num_rows(), Row::new());
        for (field, array) in schema.fields().iter().zip(batch.columns()) {
            array.to_data().validate_full().unwrap();
            let mut arrays = std::slice::from_ref(array);
            if field.name() == column::BEFORE {
                rows[first..]
                    .iter_mut()
                    .enumerate()
                    .for_each(|(at, row)| row.push(array.is_valid(at).into()));
                arrays = array.as_struct().columns();
            }
            for reader in arrays.iter().map(|array| ColumnReader::new(array).unwrap()) {
                for (at, row) in rows[first..].iter_mut().enumerate() {
                    row.push(reader.value(at).unwrap().into_owned());
                }
            }
        }
    }
    rows
}

/// Each row from its `skip`th column on, as text.
pub(crate) fn lines(batches: Result<Batches>, skip: usize) -> Vec<String> {
    let line = |row: &Row| Vec::from_iter(row[skip..].iter().map(Value::to_string)).join(" ");
    rows(batches).iter().map(line).collect()
}
