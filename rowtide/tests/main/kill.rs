//! `kill -9` in the middle of writing, over and over on one store.

use std::collections::BTreeMap;

use rowtide::{Access, CaptureOptions, Options, Scan, Store};

use crate::process::Process;
use crate::support::{numbers, two_columns};

const WRITERS: i64 = 3;
/// Writer `w` numbers its rows from `w * BAND`.
const BAND: i64 = 1 << 32;
const ROWS_PER_COMMIT: i64 = 5;

/// So small that the kill often falls into a flush, a compaction or a checkpoint.
fn options(access: Access) -> Options {
    Options { memory_budget_bytes: 256 << 10, access, ..Options::default() }
}

/// Prints the first id of each commit, once it is acknowledged.
#[test]
#[ignore = "the process that the test below starts and kills"]
fn writer_process() {
    let Some(path) = Process::directory() else { return };
    let store = Store::open_with(path, options(Access::Create)).unwrap();
    let table = store.create_table(two_columns("t")).unwrap();
    store.enable_capture(&table, CaptureOptions::default()).unwrap();
    let stored = table_ids(&store);
    std::thread::scope(|scope| {
        for writer in 0..WRITERS {
            let next =
                writer * BAND + stored.iter().filter(|&id| id / BAND == writer).count() as i64;
            let (store, table) = (&store, &table);
            scope.spawn(move || {
                for first in (next..).step_by(ROWS_PER_COMMIT as usize) {
                    let ids = first..first + ROWS_PER_COMMIT;
                    store
                        .write(|tx| {
                            ids.clone()
                                .try_for_each(|id| tx.insert(table, (id, format!("{id:060}"))))
                        })
                        .unwrap();
                    println!("acknowledged {first}");
                }
            });
        }
    });
}

fn table_ids(store: &Store) -> Vec<i64> {
    let (snapshot, table) = (store.snapshot(), store.table("t").unwrap());
    snapshot
        .scan(&table, Scan::all())
        .unwrap()
        .map(|row| row.unwrap().value(0).unwrap().as_int().unwrap())
        .collect()
}

/// Checks that the changes are whole commits, each once and in its writer's order, and that they
/// include those acknowledged. Returns their ids, sorted.
fn check_changes(store: &Store, acknowledged: &[i64]) -> Vec<i64> {
    let changes = store.changes("t").unwrap();
    let mut ids = numbers(changes.all(..).unwrap(), "id");
    let mut counts = BTreeMap::new();
    for commit in ids.chunks(ROWS_PER_COMMIT as usize) {
        let writer = commit[0] / BAND;
        let count = counts.entry(writer).or_insert(0);
        assert_eq!(
            commit,
            Vec::from_iter((writer * BAND + *count..).take(ROWS_PER_COMMIT as usize))
        );
        *count += ROWS_PER_COMMIT;
    }
    ids.sort_unstable();
    assert_eq!(acknowledged.iter().find(|first| ids.binary_search(first).is_err()), None);
    ids
}

#[test]
fn a_killed_writer_loses_no_acknowledged_commit_and_duplicates_no_change() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("store");
    let mut rng = fastrand::Rng::with_seed(9);
    let mut acknowledged = Vec::new();
    for round in 0..8 {
        let mut writer = Process::start("kill::writer_process", &path);
        let first_id = |line: std::io::Result<String>| {
            line.unwrap().rsplit_once("acknowledged ")?.1.parse::<i64>().ok()
        };
        let before = acknowledged.len();
        let wanted = rng.usize(1..120);
        acknowledged.extend(writer.lines.by_ref().filter_map(first_id).take(wanted));
        assert_eq!(acknowledged.len(), before + wanted, "the writer ended by itself");
        if round % 3 == 0 {
            check_changes(
                &Store::open_with(&path, options(Access::ReadOnly)).unwrap(),
                &acknowledged,
            );
        }
        writer.kill();
        acknowledged.extend(writer.lines.by_ref().filter_map(first_id));

        // Every other writer has to recover by itself.
        let store = Store::open_with(
            &path,
            options(if round % 2 == 0 { Access::ReadOnly } else { Access::Write }),
        )
        .unwrap();
        let ids = check_changes(&store, &acknowledged);
        assert_eq!(ids, table_ids(&store));
        let commits = store
            .cdc()
            .commits("main")
            .unwrap()
            .range(..)
            .filter(|commit| !commit.as_ref().unwrap().instances.is_empty());
        assert_eq!(commits.count() * ROWS_PER_COMMIT as usize, ids.len());
        store.verify().unwrap();
    }
}
