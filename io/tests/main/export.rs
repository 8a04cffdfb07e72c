//! Exporting to a folder of Parquet files.

use std::fs;
use std::path::PathBuf;

use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use rowtide::feed::Start;
use rowtide::types::arrow::ColumnReader;
use rowtide::{Alter, CaptureOptions, ColumnDef, Options, Store, Table, TableDef, Type, Value};
use rowtide_io::{ExportError, ExportMode, Exported, export};

struct Lake {
    store: Store,
    table: Table,
    folder: PathBuf,
    _directory: tempfile::TempDir,
}

impl Lake {
    /// With the rows 1 and 2.
    fn new() -> Self {
        let store = Store::open_with("shop", Options::in_memory()).unwrap();
        let columns = TableDef::new("t").column("id", Type::Int).column("v", Type::Text);
        let table = store.create_table(columns.primary_key(["id"])).unwrap();
        store.write(|tx| (1..=2).try_for_each(|id| tx.insert(&table, (id, "a")))).unwrap();
        store.enable_capture(&table, CaptureOptions::default()).unwrap();
        let directory = tempfile::tempdir().unwrap();
        Self { store, table, folder: directory.path().join("lake/t"), _directory: directory }
    }

    fn set(&self, id: i32, v: &str) {
        self.store.write(|tx| tx.update(&self.table, id, [("v", v)])).unwrap();
    }

    fn alter(&self, alter: Alter) {
        self.store.write(|tx| tx.alter_table(&self.table, alter.clone())).unwrap();
    }

    fn export(&self, mode: ExportMode) -> Result<Exported, ExportError> {
        export(&self.store, &self.store.changes("t").unwrap(), "lake", &self.folder, mode, |_| {})
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).unwrap();
        let mut names =
            Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    /// Of every file that a reader would take.
    fn rows(&self) -> Vec<String> {
        let mut rows = Vec::new();
        for name in self.names().iter().filter(|name| !name.starts_with('_')) {
            let file = fs::File::open(self.folder.join(name)).unwrap();
            for batch in ParquetRecordBatchReaderBuilder::try_new(file).unwrap().build().unwrap() {
                let batch = batch.unwrap();
                let readers = ["_change_type", "id", "v"]
                    .map(|name| ColumnReader::new(&batch[name]).unwrap());
                let row = |row| {
                    readers
                        .each_ref()
                        .map(|reader| reader.value(row).unwrap().to_string())
                        .join(" ")
                };
                rows.extend((0..batch.num_rows()).map(row));
            }
        }
        rows
    }
}

#[test]
fn each_run_adds_what_is_new() {
    let every = [
        "update_preimage 1 a",
        "update_postimage 1 b",
        "update_preimage 2 a",
        "update_postimage 2 b",
        "delete 2 b",
    ];
    let net = ["update_preimage 1 a", "update_postimage 1 b", "delete 2 a"];
    for (mode, changes) in [(ExportMode::All, &every[..]), (ExportMode::Net, &net)] {
        let lake = Lake::new();
        assert_eq!(lake.export(mode).unwrap().rows, 2);
        (1..=2).for_each(|id| lake.set(id, "b"));
        lake.store.write(|tx| tx.delete(&lake.table, 2)).unwrap();
        assert_eq!([lake.export(mode), lake.export(mode)].map(|run| run.unwrap().files), [1, 0]);
        assert_eq!(lake.rows(), [&["insert 1 a", "insert 2 a"], changes].concat());
        assert_eq!(lake.store.consumers().unwrap()[0].unread_changes, 0);
    }
}

#[test]
fn a_crash_on_either_side_of_the_commit_repeats_and_loses_nothing() {
    for has_committed in [false, true] {
        let lake = Lake::new();
        lake.export(ExportMode::All).unwrap();
        let (position, cursor) =
            (lake.folder.join("_rowtide.position"), lake.store.consumers().unwrap()[0].cursor);
        let earlier = fs::read(&position).unwrap();
        lake.set(1, "b");
        lake.export(ExportMode::All).unwrap();
        let expected = (lake.rows(), lake.names());

        drop(lake.store.consumer("lake").at(cursor).open().unwrap());
        fs::rename(lake.folder.join("part-0000000001.parquet"), lake.folder.join("_part-1.draft"))
            .unwrap();
        fs::write(lake.folder.join("_part-2.draft"), "half a file").unwrap();
        if !has_committed {
            fs::write(&position, earlier).unwrap();
        }
        assert_eq!(lake.export(ExportMode::All).unwrap().files, u64::from(!has_committed));
        assert_eq!((lake.rows(), lake.names()), expected);
        assert_eq!(lake.store.consumers().unwrap()[0].unread_changes, 0);
    }
}

#[test]
fn what_would_make_the_folder_wrong_is_refused() {
    let mut lake = Lake::new();
    lake.export(ExportMode::All).unwrap();
    lake.set(1, "b");
    lake.alter(Alter::RenameColumn { from: "v".to_owned(), to: "status".to_owned() });
    lake.alter(Alter::AddColumn { column: ColumnDef::new("v", Type::Uuid), fill: Value::Null });
    lake.export(ExportMode::All).unwrap();
    assert_eq!(lake.rows()[3], "update_postimage 1 b");

    lake.alter(Alter::AddColumn { column: ColumnDef::new("w", Type::Int), fill: Value::Int(5) });
    assert!(matches!(lake.export(ExportMode::All), Err(ExportError::FilledColumn { .. })));
    let (old, new) = (lake.folder.clone(), lake.folder.with_file_name("again"));
    lake.folder.clone_from(&new);
    assert!(matches!(lake.export(ExportMode::All), Err(ExportError::ConsumerInUse { .. })));
    lake.store.reset_consumer("lake").unwrap();
    lake.folder = old;
    assert!(matches!(lake.export(ExportMode::All), Err(ExportError::SnapshotAgain { .. })));
    lake.folder = new;
    assert_eq!(lake.export(ExportMode::All).unwrap().rows, 2);
}

#[test]
fn a_folder_that_has_lost_its_consumer_is_told_what_to_do() {
    let lake = Lake::new();
    lake.export(ExportMode::All).unwrap();
    let changes = lake.store.changes("t").unwrap();
    let as_other = || export(&lake.store, &changes, "other", &lake.folder, ExportMode::All, |_| {});
    drop(lake.store.consumer("other").start(Start::Now).open().unwrap());
    assert!(matches!(as_other(), Err(ExportError::OtherConsumer { .. })));

    ["lake", "other"].iter().for_each(|name| lake.store.drop_consumer(name).unwrap());
    (1..=2).for_each(|id| lake.set(id, "b"));
    let (instance, mark) = (changes.instance().unwrap(), changes.max_lsn().unwrap());
    let discard = |tx: &mut _| lake.store.cdc().discard_before(tx, &instance, mark);
    lake.store.write_with(Default::default(), discard).unwrap();
    assert!(matches!(lake.export(ExportMode::All), Err(ExportError::Overtaken { .. })));
}
