//! The simulated disk under the store's own threads. These runs do not replay.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use rowtide::env::Clock;
use rowtide::{Background, CaptureOptions, DateTime, Options, Scan, Store, Table};

use super::clock::replayable;
use super::disk::{Disk, Fault, Moment};
use crate::support::{ids, seeds, two_columns};

fn open(disk: &Disk, seed: u64) -> (Store, Table) {
    open_with(disk, replayable(seed))
}

fn open_with(disk: &Disk, options: Options) -> (Store, Table) {
    let (file_system, background) = (Arc::new(disk.clone()), Background::Threads);
    let store = Store::open_with("/store", Options { file_system, background, ..options });
    let store = store.unwrap();
    let table = store.create_table(two_columns("t")).unwrap();
    store.enable_capture(&table, CaptureOptions::default()).unwrap();
    (store, table)
}

fn insert(store: &Store, table: &Table, id: i64) -> bool {
    store.write(|tx| tx.insert(table, (id, "x".repeat(600)))).is_ok()
}

/// Commits the rows from `first` on: one in three commits has so many that it spills.
fn insert_some(store: &Store, table: &Table, first: i64) -> bool {
    store
        .write(|tx| rows_from(first).try_for_each(|id| tx.insert(table, (id, "x".repeat(600)))))
        .is_ok()
}

fn rows_from(first: i64) -> Range<i64> {
    first..first + if first % 3 == 0 { 10 } else { 1 }
}

#[test]
fn a_fault_on_any_thread_ends_every_writer_and_loses_no_acknowledged_commit() {
    for seed in seeds(0..12) {
        let (disk, next) = (Disk::new(seed, None), AtomicI64::new(0));
        let (store, table) = open(&disk, seed);
        let fault = [Fault::PowerCut, Fault::FailForGood, Fault::DiskFull][seed as usize % 3];
        disk.plan(Some((fault, Moment::AfterCalls(fastrand::Rng::with_seed(seed).usize(..600)))));
        let fresh = || std::iter::repeat_with(|| next.fetch_add(10, Ordering::Relaxed));
        let write = || Vec::from_iter(fresh().take_while(|&id| insert_some(&store, &table, id)));
        let mut acknowledged = thread::scope(|scope| {
            Vec::from([(); 3].map(|()| scope.spawn(write)).map(|writer| writer.join().unwrap()))
        });
        // A spill that fails ends only its transaction. A single row fails with the whole store.
        let single = fresh().filter(|&id| rows_from(id).count() == 1);
        acknowledged.push(single.take_while(|&id| insert_some(&store, &table, id)).collect());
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
        let commits = captured.iter().filter(|&id| id % 10 == 0);
        assert_eq!(Vec::from_iter(commits.flat_map(|&first| rows_from(first))), captured);
    }
}

/// Notes how long it is asked to sleep, and does not.
#[derive(Debug, Default)]
struct Sleepless(Mutex<BTreeSet<Duration>>);

impl Clock for Sleepless {
    fn now(&self) -> DateTime {
        DateTime::UNIX_EPOCH
    }

    fn sleep(&self, duration: Duration) {
        self.0.lock().unwrap().insert(duration);
    }
}

#[test]
fn writers_wait_while_compaction_is_stuck_and_go_on_when_it_does() {
    const COMMITS: i64 = 600;
    const STEPS: usize = 6;
    let (disk, written) = (Disk::new(0, None), AtomicI64::new(0));
    let clock = Arc::new(Sleepless::default());
    let (store, table) = open_with(&disk, Options { clock: clock.clone(), ..replayable(0) });
    let delays = || clock.0.lock().unwrap().clone();
    disk.hold_up(Some("rowtide-compact"));
    let written_while_stuck = thread::scope(|scope| {
        scope.spawn(|| {
            for id in 0..COMMITS {
                // Keys of one length, all over the table, so that runs overlap.
                assert!(insert(&store, &table, 1000 + id * 251 % COMMITS));
                written.store(id + 1, Ordering::Relaxed);
            }
        });
        let mut seen = -1;
        for _ in 0..300 {
            thread::sleep(Duration::from_millis(200));
            let before = std::mem::replace(&mut seen, written.load(Ordering::Relaxed));
            if before == seen && delays().len() >= STEPS {
                break;
            }
        }
        disk.hold_up(None);
        seen
    });
    // Before they stop, each further run adds the same to their delay. Two may come between commits.
    let steps: Vec<_> = delays().iter().map(Duration::as_nanos).collect();
    let is_step = |step: u128| steps.iter().all(|delay| delay % step == 0);
    let longest = steps.last().unwrap();
    assert!(steps.len() >= STEPS && (1..=12).any(|runs| is_step(longest / runs)), "{steps:?}");
    // Thirty runs and three memtables, of about ten rows each.
    assert!(written_while_stuck < COMMITS / 4 * 3, "{written_while_stuck}");
    assert_eq!(ids(&store.changes("t").unwrap()).len() as i64, COMMITS);
}
