//! The simulated disk under the store's own threads. These runs do not replay.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::thread;
use std::time::Duration;

use rowtide::{Background, CaptureOptions, Options, Scan, Store, Table};

use super::clock::replayable;
use super::disk::{Disk, Fault, Moment};
use crate::support::{ids, seeds, two_columns};

fn open(disk: &Disk, seed: u64) -> (Store, Table) {
    let (file_system, background) = (Arc::new(disk.clone()), Background::Threads);
    let store = Store::open_with("/store", Options { file_system, background, ..replayable(seed) });
    let store = store.unwrap();
    let table = store.create_table(two_columns("t")).unwrap();
    store.enable_capture(&table, CaptureOptions::default()).unwrap();
    (store, table)
}

fn insert(store: &Store, table: &Table, id: i64) -> bool {
    store.write(|tx| tx.insert(table, (id, "x".repeat(600)))).is_ok()
}

#[test]
fn a_fault_on_any_thread_ends_every_writer_and_loses_no_acknowledged_commit() {
    for seed in seeds(0..12) {
        let (disk, next) = (Disk::new(seed, None), AtomicI64::new(0));
        let (store, table) = open(&disk, seed);
        let fault = [Fault::PowerCut, Fault::FailForGood, Fault::DiskFull][seed as usize % 3];
        disk.plan(Some((fault, Moment::AfterCalls(fastrand::Rng::with_seed(seed).usize(..300)))));
        let write = || {
            let fresh = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            fresh.take_while(|&id| insert(&store, &table, id)).collect::<Vec<_>>()
        };
        let acknowledged =
            thread::scope(|scope| [(); 3].map(|()| scope.spawn(write)).map(|w| w.join().unwrap()));
        assert!(store.close().is_err());
        drop(store);
        disk.plan(None);
        disk.lose_power();

        let (store, table) = open(&disk, !seed);
        store.verify().unwrap();
        let mut captured = ids(&store.changes("t").unwrap());
        captured.sort_unstable();
        let id = |row: Result<rowtide::Row, _>| row.unwrap().value(0).unwrap().as_int().unwrap();
        assert_eq!(
            Vec::from_iter(store.snapshot().scan(&table, Scan::all()).unwrap().map(id)),
            captured
        );
        assert!(acknowledged.concat().iter().all(|id| captured.contains(id)));
    }
}

#[test]
fn writers_wait_while_compaction_is_stuck_and_go_on_when_it_does() {
    const COMMITS: i64 = 600;
    let (disk, written) = (Disk::new(0, None), AtomicI64::new(0));
    let (store, table) = open(&disk, 0);
    disk.hold_up(Some("rowtide-compact"));
    let written_while_stuck = thread::scope(|scope| {
        scope.spawn(|| {
            for id in 0..COMMITS {
                assert!(insert(&store, &table, id));
                written.store(id + 1, Ordering::Relaxed);
            }
        });
        let mut seen = -1;
        while std::mem::replace(&mut seen, written.load(Ordering::Relaxed)) != seen {
            thread::sleep(Duration::from_millis(200));
        }
        disk.hold_up(None);
        seen
    });
    // Two dozen runs and three memtables, of about ten rows each.
    assert!(written_while_stuck < COMMITS / 3 * 2, "{written_while_stuck}");
    assert_eq!(ids(&store.changes("t").unwrap()).len() as i64, COMMITS);
}
