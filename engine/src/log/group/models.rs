//! loom models of the commit hand-over; scripts/loom.sh runs them.

use loom::cell::UnsafeCell;

use super::GroupCommit;
use crate::lsn::Lsn;
use crate::sync::atomic::{AtomicU64, Ordering};
use crate::sync::{Arc, Mutex, model, thread};

/// A store's write path, as far as the hand-over can tell.
struct Store {
    commits: GroupCommit<u64>,
    /// Stands for the sequencer: the last LSN given out.
    sequencer: Mutex<u64>,
    /// Stands for the latest view, which is published before the commit is queued.
    latest: AtomicU64,
    /// The last LSN written. Relaxed, so that only the hand-over can make it visible.
    written: AtomicU64,
    /// Lets loom catch two writers at once.
    log: UnsafeCell<()>,
    /// The group with this commit fails.
    bad_commit: u64,
}

impl Store {
    fn new(bad_commit: u64) -> Arc<Self> {
        let (sequencer, latest, written, log) = Default::default();
        let commits = GroupCommit::new(Lsn::ZERO);
        Arc::new(Self { commits, sequencer, latest, written, log, bad_commit })
    }

    fn commit(&self) {
        let mut last = self.sequencer.lock();
        *last += 1;
        let lsn = *last;
        self.latest.store(lsn, Ordering::Release);
        self.commits.enqueue(Lsn::new(lsn), lsn);
        drop(last);
        self.wait(lsn);
    }

    fn wait(&self, lsn: u64) {
        let outcome = self.commits.wait(Lsn::new(lsn), |group| {
            self.log.with_mut(|_| ());
            for &commit in group {
                if commit == self.bad_commit {
                    return Err("the disk failed".to_owned());
                }
                let before = self.written.swap(commit, Ordering::Relaxed);
                assert_eq!(before + 1, commit, "commits are written once, in order");
            }
            Ok(())
        });
        match outcome {
            Ok(()) => assert!(self.written.load(Ordering::Relaxed) >= lsn, "acknowledged too soon"),
            Err(_) => assert_ne!(self.bad_commit, u64::MAX, "nothing has failed"),
        }
    }
}

fn committers(count: usize, bad_commit: u64) {
    model(move || {
        let store = Store::new(bad_commit);
        let spawn = |_| {
            let store = Arc::clone(&store);
            thread::spawn(move || store.commit())
        };
        let others: Vec<_> = (1..count).map(spawn).collect();
        store.commit();
        others.into_iter().for_each(|other| other.join().unwrap());
    });
}

#[test]
fn every_commit_is_written_once_in_order_before_it_is_acknowledged() {
    committers(3, u64::MAX);
}

#[test]
fn a_failed_group_wakes_everybody_and_nothing_is_written_after_it() {
    committers(3, 1);
    committers(3, 2);
}

#[test]
fn a_reader_of_the_latest_view_waits_until_it_is_durable() {
    model(|| {
        let store = Store::new(u64::MAX);
        let writer = Arc::clone(&store);
        let writer = thread::spawn(move || writer.commit());
        store.wait(store.latest.load(Ordering::Acquire));
        writer.join().unwrap();
    });
}
