//! Group commit: the first waiter writes and syncs for everyone queued.
//!
//! While one group is being written the next one gathers. Each has a condition variable of its own,
//! so that the end of a group wakes its own members and one leader for the next, and nobody else.
//! A group that [`Pace`] holds open is written by the commit that fills it, or else by the one
//! waiter who keeps the time.

use std::time::Instant;

use super::pace::Pace;
use crate::lsn::Lsn;
use crate::sync::atomic::{AtomicU64, Ordering};
use crate::sync::{Condvar, Mutex, thread};

/// Hands queued commits of type `T` to one writer at a time, in order.
#[derive(Debug)]
pub(crate) struct GroupCommit<T> {
    state: Mutex<State<T>>,
    /// Indexed by the parity of a group's number.
    wake: [Condvar; 2],
    durable: AtomicU64,
}

#[derive(Debug)]
struct State<T> {
    gathering: Vec<T>,
    /// The last LSN in `gathering`.
    gathered: Lsn,
    /// The last LSN of the group that is being written, if one is.
    writing: Option<Lsn>,
    /// The parity of the group that gathers.
    parity: usize,
    /// How many threads sleep on each condition variable; with none, no system call is made.
    sleepers: [usize; 2],
    /// Whether a waiter keeps the time for the group that gathers.
    is_timed: bool,
    pace: Pace,
    failure: Option<String>,
}

impl<T> GroupCommit<T> {
    pub(crate) fn new(durable: Lsn) -> Self {
        let state = State {
            gathering: Vec::new(),
            gathered: durable,
            writing: None,
            parity: 0,
            sleepers: [0; 2],
            is_timed: false,
            pace: Pace::default(),
            failure: None,
        };
        Self {
            state: Mutex::new(state),
            wake: [Condvar::new(), Condvar::new()],
            durable: AtomicU64::new(durable.get()),
        }
    }

    /// Queues a commit. Callers take turns, in LSN order, and each then waits for its commit.
    pub(crate) fn enqueue(&self, lsn: Lsn, commit: T) {
        let mut state = self.state.lock();
        state.gathering.push(commit);
        state.gathered = lsn;
    }

    /// Returns once the commit `lsn` is durable, calling `write` if it falls to this thread.
    /// After `write` has failed or panicked once, no later commit is ever written.
    pub(crate) fn wait(
        &self,
        lsn: Lsn,
        write: impl FnOnce(&[T]) -> Result<(), String>,
    ) -> Result<(), String> {
        if self.is_durable(lsn) {
            return Ok(());
        }
        let mut state = self.state.lock();
        loop {
            if self.is_durable(lsn) {
                return Ok(());
            }
            if let Some(failure) = &state.failure {
                return Err(failure.clone());
            }
            if state.gathered < lsn {
                // A commit can be read a moment before it is queued.
                drop(state);
                thread::yield_now();
                state = self.state.lock();
                continue;
            }
            let timeout = match (state.writing, state.pace.patience(state.gathering.len())) {
                (None, None) => break,
                (None, patience) if !std::mem::replace(&mut state.is_timed, true) => patience,
                _ => None,
            };
            let mine = state.parity ^ usize::from(state.writing >= Some(lsn));
            state.sleepers[mine] += 1;
            state = match timeout {
                Some(timeout) => self.wake[mine].doze(&self.state, state, timeout),
                None => self.wake[mine].wait(state),
            };
            state.sleepers[mine] -= 1;
            if timeout.is_some() && state.writing.is_none() && !self.is_durable(lsn) {
                state.pace.missed();
            }
        }
        // It is dropped last, when its members have been woken.
        let room = Vec::with_capacity(state.gathering.len());
        let group = std::mem::replace(&mut state.gathering, room);
        state.writing = Some(state.gathered);
        (state.parity, state.is_timed) = (state.parity ^ 1, false);
        drop(state);

        let mut lead =
            Lead { commits: self, size: group.len(), start: Instant::now(), outcome: None };
        lead.outcome.insert(write(&group)).clone()
    }

    fn is_durable(&self, lsn: Lsn) -> bool {
        self.durable.load(Ordering::Acquire) >= lsn.get()
    }
}

/// Ends a group when dropped, so that even a panic leaves nobody waiting.
struct Lead<'a, T> {
    commits: &'a GroupCommit<T>,
    size: usize,
    start: Instant,
    outcome: Option<Result<(), String>>,
}

impl<T> Drop for Lead<'_, T> {
    fn drop(&mut self) {
        let GroupCommit { state, wake, durable } = self.commits;
        let mut state = state.lock();
        match (self.outcome.take(), state.writing.take()) {
            (Some(Ok(())), Some(written)) => durable.store(written.get(), Ordering::Release),
            (Some(Err(cause)), _) => state.failure = Some(cause),
            _ => state.failure = Some("a thread panicked while writing the log".to_owned()),
        }
        let commits = self.size + state.gathering.len();
        state.pace.written(commits, self.start.elapsed());
        let (next, sleepers, failed) = (state.parity, state.sleepers, state.failure.is_some());
        drop(state);
        if failed {
            wake[next].notify_all();
        } else if sleepers[next] > 0 {
            wake[next].notify_one();
        }
        if sleepers[next ^ 1] > 0 {
            wake[next ^ 1].notify_all();
        }
    }
}

#[cfg(all(test, loom))]
mod models;

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn a_commit_that_is_not_yet_queued_is_not_taken_for_durable() {
        let (commits, lsn) = (GroupCommit::new(Lsn::ZERO), Lsn::new(1));
        let mut written = Vec::new();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(std::time::Duration::from_millis(20));
                commits.enqueue(lsn, "late");
            });
            let write = |group: &[_]| {
                written = group.to_vec();
                Ok(())
            };
            commits.wait(lsn, write).unwrap();
        });
        assert_eq!(written, ["late"]);
    }
}
