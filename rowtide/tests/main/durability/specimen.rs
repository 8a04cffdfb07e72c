//! A small store with every kind of file, type and record, and a way to read all of it as text.
//!
//! It depends only on `rowtide`, so that the fuzz targets can include it by path.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rowtide::arrow_array::RecordBatch;
use rowtide::cdc::Instance;
use rowtide::env::{Directory, MemoryFileSystem, OpenMode};
use rowtide::types::arrow::ColumnReader;
use rowtide::types::{Truncation, cast};
use rowtide::{
    Alter, CaptureOptions, Collation, ColumnDef, ForeignKeyDef, Isolation, Options, QueryError,
    Result, Scan, Store, Table, TableDef, Transaction, Type, Value,
};

pub(crate) const PATH: &str = "store";

/// A column of each type, and a value for it.
const TYPES: [(&str, &str); 18] = [
    ("bit", "1"),
    ("tinyint", "200"),
    ("smallint", "-3"),
    ("real", "0.5"),
    ("float", "-1e100"),
    ("decimal(38,4)", "1234567890123456789012345678.9012"),
    ("money", "19.99"),
    ("smallmoney", "-0.01"),
    ("char(3)", "ab"),
    ("nvarchar(max)", "größer"),
    ("varbinary(8)", "xyz"),
    ("date", "0001-01-01"),
    ("time(7)", "23:59:59.9999999"),
    ("smalldatetime", "2079-06-06 23:59"),
    ("datetime", "1753-01-01 00:00:00.003"),
    ("datetime2(7)", "9999-12-31 23:59:59.9999999"),
    ("datetimeoffset(3)", "2030-01-01 12:00:00.123 -09:30"),
    ("uniqueidentifier", "6F9619FF-8B86-D011-B42D-00C04FC964FF"),
];

/// A store's files, by their paths inside it.
#[derive(Clone, Debug)]
pub(crate) struct Files(pub(crate) BTreeMap<PathBuf, Vec<u8>>);

impl Files {
    /// The store at `path` of `options`' file system. Only files have a dot or a known name.
    pub(crate) fn read(path: &Path, options: &Options) -> Self {
        let (mut files, mut folders) = (BTreeMap::new(), vec![PathBuf::new()]);
        while let Some(folder) = folders.pop() {
            let directory = Directory::new(options.file_system.clone(), path.join(&folder));
            for name in directory.list().unwrap() {
                if name.contains('.') || ["manifest", "durable", "lock"].contains(&&*name) {
                    let file = directory.open(&name, OpenMode::Read).unwrap();
                    let mut bytes = vec![0; file.len().unwrap() as usize];
                    file.read_exact_at(&mut bytes, 0).unwrap();
                    files.insert(folder.join(name), bytes);
                } else {
                    folders.push(folder.join(name));
                }
            }
        }
        Self(files)
    }

    /// Puts them at [`PATH`] of a new file system in memory.
    pub(crate) fn mount(&self, options: Options) -> Options {
        let file_system = Arc::new(MemoryFileSystem::default());
        for (path, bytes) in &self.0 {
            let store = Directory::new(file_system.clone(), PATH);
            store
                .open(path.to_str().unwrap(), OpenMode::Create)
                .unwrap()
                .write_at(bytes, 0)
                .unwrap();
        }
        Options { file_system, ..options }
    }
}

fn create_tables(store: &Store, tx: &mut Transaction) -> Result<[Table; 3]> {
    let customers = TableDef::new("customers")
        .with_column(
            ColumnDef::new("name", Type::NVarChar(20)).collation(Collation::CaseInsensitive),
        )
        .column("number", Type::Int)
        .primary_key(["name"])
        .unique("by_number", ["number"]);
    let orders = TableDef::new("orders")
        .with_column(ColumnDef::new("id", Type::BigInt).not_null().identity(1, 1))
        .column("customer", Type::Int)
        .column("status", Type::Text)
        .column("note", Type::Text)
        .primary_key(["id"])
        .index("by_status", ["status"]);
    let typed = |table: TableDef, (ty, _): (&str, _)| table.column(ty, ty.parse().unwrap());
    let mut placed_by = ForeignKeyDef::new("placed_by", ["customer"], "customers");
    placed_by.parent_columns.push("number".to_owned());
    let tables = [
        tx.create_table(customers)?,
        tx.create_table(orders.foreign_key(placed_by))?,
        tx.create_table(TYPES.into_iter().fold(TableDef::new("keyless"), typed))?,
    ];
    store.cdc().add_filegroup(tx, "main", "cold")?;
    let options = CaptureOptions::default();
    store.cdc().ensure_table(tx, &tables[1], &options)?;
    store.cdc().ensure_table(tx, &tables[2], &options.filegroup("cold"))?;
    Ok(tables)
}

/// Makes the store. The smaller the budget, the less of its log is left. The last commits are
/// only in the log.
pub(crate) fn build(options: &Options) -> Result<Files> {
    let store = Store::open_with(PATH, options.clone())?;
    let [customers, orders, keyless] =
        store.write_with(Isolation::Serializable, |tx| create_tables(&store, tx))?.value;
    store.write(|tx| {
        tx.set_author("ada");
        tx.set_tag("reason", "first load");
        tx.insert(&customers, ("Ada", 1))?;
        tx.insert(&customers, ("Émile", 2))?;
        let value = |(ty, text): (&str, &'static str)| {
            cast(text.into(), Type::Text, ty.parse().unwrap(), Truncation::Refuse).unwrap()
        };
        tx.insert(&keyless, TYPES.map(value))?;
        tx.insert(&keyless, TYPES.map(|_| Value::Null))?;
        (0..60).try_for_each(|n| {
            let note = format!("leave parcel {} at door {}", n * 7919 % 1000, n % 7);
            tx.insert(&orders, (Value::Null, 1 + n % 2, "new", note))
        })
    })?;
    store.flush()?;
    for id in (1..60).step_by(9) {
        store.write(|tx| {
            tx.update(&orders, id, [("status", "paid")]).and(tx.delete(&orders, id + 1))
        })?;
    }
    let column = ColumnDef::new("items", Type::Int);
    let add = Alter::AddColumn { column, fill: Value::Int(1) };
    store.write(|tx| tx.alter_table(&orders, add.clone()))?;
    store.write(|tx| tx.update(&orders, 3, [("items", 5)]))?;
    store.flush()?;
    store.write(|tx| tx.update(&customers, "ADA", [("name", "Ada L.")]))?;
    store.write(|tx| tx.alter_table(&orders, Alter::DropColumn("note".to_owned())))?;
    store.write(|tx| tx.update(&orders, 4, [("status", Value::Null)]))?;
    store.cdc().flush()?;
    // At the smallest budget this is staged.
    store.write(|tx| (0..16).try_for_each(|n| tx.insert(&orders, (Value::Null, 1, "new", n))))?;
    let rename = Alter::RenameColumn { from: "number".to_owned(), to: "no".to_owned() };
    store.write(|tx| tx.alter_table(&customers, rename.clone()))?;
    store.write(|tx| {
        tx.set_tag("enough to end a small log file", "-".repeat(3000));
        tx.insert(&customers, ("Bo", 3))
    })?;
    store.write(|tx| tx.insert(&orders, (Value::Null, 2, "new", 3)))?;
    // Closing would mark the log's end as clean.
    Ok(Files::read(Path::new(PATH), options))
}

/// Each table, index, query and commit index as text, or why it cannot be read.
pub(crate) fn contents(store: &Store) -> Result<BTreeMap<String, Result<String>>> {
    let (snapshot, mut parts) = (store.snapshot(), BTreeMap::new());
    for table in snapshot.catalog().tables() {
        let by_index = table.indexes().iter().map(|by| (&*by.name, Scan::all().index(by.id)));
        for (order, scan) in by_index.chain([("reverse", Scan::all().reverse())]) {
            let rows = || text(snapshot.scan(table, scan)?.batches().map(|batch| Ok(batch?)));
            parts.insert(format!("table {} by {order}", table.name()), rows());
        }
    }
    for instance in Instance::all(snapshot.catalog())? {
        let (changes, name) = (store.changes_of(&instance), instance.name());
        let read =
            |batches: Result<rowtide::Batches, QueryError>| text(batches?.map(|batch| Ok(batch?)));
        parts.insert(format!("all of {name}"), read(changes.query_all().update_old().read(..)));
        if instance.supports_net_changes() {
            parts.insert(format!("net of {name}"), read(changes.query_net().with_mask().read(..)));
        }
    }
    let commits = || {
        let line = |commit: rowtide::cdc::Commit| {
            let (stamp, origin) = (commit.stamp, commit.origin);
            format!("{} {} {:?} {:?}\n", stamp.lsn, stamp.time, origin.author, origin.tags)
        };
        store.cdc().commits("main")?.range(..).map(|commit| Ok(line(commit?))).collect()
    };
    parts.insert("commits".to_owned(), commits());
    Ok(parts)
}

fn text(batches: impl Iterator<Item = Result<RecordBatch>>) -> Result<String> {
    let mut text = String::new();
    for batch in batches {
        let batch = batch?;
        let columns: Vec<_> =
            batch.columns().iter().map(|array| ColumnReader::new(array)).collect();
        for row in 0..batch.num_rows() {
            for column in &columns {
                match column.as_ref().expect("the array is of one of our types").value(row) {
                    Ok(value) => write!(text, "{value}|").unwrap(),
                    Err(error) => write!(text, "{error}|").unwrap(),
                }
            }
            text.push('\n');
        }
    }
    Ok(text)
}
