//! Nothing grows without a bound. The `bounds` example measures the same at full size.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use rowtide::limits::{MAX_COLUMNS, MAX_KEY_BYTES, MAX_ORIGIN_BYTES, MAX_ROW_BYTES};
use rowtide::{
    CaptureOptions, EngineError, Error, Isolation, Options, Store, Table, TableDef, Type, Value,
};

use super::clock::replayable;
use super::disk::{Disk, Fault, Moment};
use super::specimen::{Files, PATH};
use crate::support::{column, ids, two_columns};

fn captured(path: impl AsRef<Path>, options: &Options, table: TableDef) -> (Store, Table) {
    let store = Store::open_with(path, options.clone()).unwrap();
    let table = store.create_table(table).unwrap();
    store.enable_capture(&table, CaptureOptions::default()).unwrap();
    (store, table)
}

/// Gives each of 50 rows a value that does not compress.
fn rewrite(store: &Store, table: &Table, rng: &mut fastrand::Rng) {
    for first in (0..50).step_by(10) {
        let mut rows = (first..first + 10).map(|id| (id, rng.u128(..).to_string()));
        store.write(|tx| rows.try_for_each(|row| tx.upsert(table, row))).unwrap();
    }
}

#[test]
fn values_at_the_edges_survive_a_reopening_and_those_beyond_a_limit_are_refused() {
    let blobs =
        || TableDef::new("t").column("k", Type::Bytes).column("v", Type::Bytes).primary_key(["k"]);
    let options = replayable(0);
    let (store, table) = captured(PATH, &options, blobs());
    let rows = [(0, 0), (1, (64 << 10) + 1), (MAX_KEY_BYTES / 2, 1 << 20)];
    let rows = rows.map(|(key, value)| [vec![1_u8; key], vec![7; value]].map(Value::from));
    store.write(|tx| rows.iter().try_for_each(|row| tx.insert(&table, &row[..]))).unwrap();

    let wide = (0..=MAX_COLUMNS)
        .fold(TableDef::new("wide"), |wide, n| wide.column(format!("c{n}"), Type::Bit));
    let refusals = [
        store.write(|tx| tx.insert(&table, (vec![1_u8; MAX_KEY_BYTES + 1], Value::Null))),
        store.write(|tx| tx.insert(&table, (vec![2_u8], vec![0_u8; MAX_ROW_BYTES]))),
        store.write(|tx| tx.create_table(wide.clone()).map(drop)),
        store.write(|tx| {
            tx.set_author(&"a".repeat(MAX_ORIGIN_BYTES + 1));
            tx.insert(&table, (vec![3_u8], Value::Null))
        }),
    ];
    for refusal in refusals {
        assert!(matches!(refusal, Err(EngineError::Limit { .. })), "{refusal:?}");
    }
    store.close().unwrap();
    let too_small =
        Store::open_with(PATH, Options { memory_budget_bytes: 1000, ..options.clone() });
    assert!(matches!(too_small, Err(Error::Engine(EngineError::BudgetTooSmall { .. }))));

    let (store, table) = captured(PATH, &options, blobs());
    let changed = column(store.changes("t").unwrap().all(..).unwrap(), "v");
    assert!(changed.iter().eq(rows.iter().map(|[_, value]| value)));
    for [key, value] in rows {
        assert!(store.snapshot().get(&table, key).unwrap().unwrap().value(1).unwrap() == value);
    }
}

#[test]
fn disk_use_levels_off_under_steady_updates_with_cleanup() {
    let (options, mut rng) = (replayable(0), fastrand::Rng::with_seed(0));
    let (store, table) = captured(PATH, &options, two_columns("t"));
    let changes = store.changes("t").unwrap();
    let round = |_| {
        let (instance, mark) = (changes.instance().unwrap(), changes.max_lsn().unwrap());
        rewrite(&store, &table, &mut rng);
        store
            .write_with(Isolation::Serializable, |tx| {
                store.cdc().discard_before(tx, &instance, mark)
            })
            .unwrap();
        Files::read(Path::new(PATH), &options).0.values().map(Vec::len).sum::<usize>()
    };
    let sizes: Vec<_> = (0..80).map(round).collect();
    let peak = |rounds: &[usize]| *rounds.iter().max().unwrap();
    assert!(peak(&sizes[60..]) < peak(&sizes[..20]) / 4 * 5, "{sizes:?}");
}

#[test]
fn opening_after_a_crash_reads_no_more_for_a_longer_history() {
    let (disk, mut rng) = (Disk::new(0, None), fastrand::Rng::with_seed(0));
    let options = Options { file_system: Arc::new(disk.clone()), ..replayable(0) };
    let crash = |_| {
        let before = disk.bytes_read();
        let (store, table) = captured("/store", &options, two_columns("t"));
        let read = disk.bytes_read() - before;
        (0..rng.usize(1..5)).for_each(|_| rewrite(&store, &table, &mut rng));
        disk.plan(Some((Fault::PowerCut, Moment::AfterCalls(0))));
        drop(store);
        disk.plan(None);
        disk.lose_power();
        read
    };
    let read: Vec<_> = (0..40).map(crash).collect();
    let total = |openings: &[usize]| openings.iter().sum::<usize>();
    assert!(total(&read[30..]) < 2 * total(&read[..10]), "{read:?}");
}

#[test]
fn brief_openings_leave_no_heap_of_files() {
    let options = Options { memory_budget_bytes: 256 << 10, ..replayable(0) };
    for id in 0..300 {
        let (store, table) = captured(PATH, &options, two_columns("t"));
        store.write(|tx| tx.insert(&table, (id, "x".repeat(500)))).unwrap();
        store.close().unwrap();
    }
    let files = Files::read(Path::new(PATH), &options).0;
    assert!(files.len() < 20, "{:?}", files.keys());
}

const ALONE: &str = "ROWTIDE_TEST_ALONE";

/// Whether this is the process that the test `name` has to itself, with 256 file descriptors.
/// If not, it runs that process.
fn is_alone(name: &str) -> bool {
    if std::env::var_os(ALONE).is_some() {
        return true;
    }
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -n 256 && exec "$0" --exact "$1""#]).env(ALONE, "yes");
    shell.arg(std::env::current_exe().unwrap()).arg(format!("durability::bounds::{name}"));
    let report = String::from_utf8(shell.output().unwrap().stdout).unwrap();
    assert!(report.contains("ok. 1 passed"), "{report}");
    false
}

#[test]
fn a_thousand_captured_tables_need_few_descriptors() {
    if !is_alone("a_thousand_captured_tables_need_few_descriptors") {
        return;
    }
    let directory = tempfile::tempdir().unwrap();
    let store = Store::open(directory.path()).unwrap();
    let create = |tx: &mut rowtide::Transaction, number| {
        let table = tx.create_table(two_columns(&format!("t{number}")))?;
        Ok::<_, Error>(store.cdc().ensure_table(tx, &table, &CaptureOptions::default())?)
    };
    let all =
        |tx: &mut _| (0..1000).map(|number| create(tx, number)).collect::<Result<Vec<_>, _>>();
    let instances = store.write_with(Isolation::Serializable, all).unwrap().value;
    for id in 0..2 {
        store
            .write(|tx| instances.iter().try_for_each(|own| tx.insert(own.table(), (id, "new"))))
            .unwrap();
        store.flush().unwrap();
    }
    store.close().unwrap();
    let store = Store::open(directory.path()).unwrap();
    instances.iter().for_each(|instance| assert_eq!(ids(&store.changes_of(instance)), [0, 1]));
}

#[test]
#[cfg(target_os = "linux")]
fn an_idle_store_wakes_no_thread() {
    if !is_alone("an_idle_store_wakes_no_thread") {
        return;
    }
    let directory = tempfile::tempdir().unwrap();
    let options = Options { memory_budget_bytes: 256 << 10, ..Options::default() };
    let (store, table) = captured(directory.path(), &options, two_columns("t"));
    (0..20).for_each(|seed| rewrite(&store, &table, &mut fastrand::Rng::with_seed(seed)));
    // The kernel's account of each of the store's threads: its time on a CPU, and its turns there.
    let accounts = || -> Vec<_> {
        let threads =
            std::fs::read_dir("/proc/self/task").unwrap().map(|task| task.unwrap().path());
        let read = |thread: &Path, file| std::fs::read_to_string(thread.join(file)).unwrap();
        let ours = threads.filter(|thread| read(thread, "comm").starts_with("rowtide-"));
        ours.map(|thread| read(&thread, "schedstat")).collect()
    };
    let is_still = |_| {
        let before = accounts();
        std::thread::sleep(std::time::Duration::from_millis(500));
        before.len() >= 4 && before == accounts()
    };
    assert!((0..40).any(is_still));
}
