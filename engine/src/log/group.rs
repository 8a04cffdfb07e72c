//! Group commit: the first waiter writes and syncs for everyone queued.
//!
//! While one group is being written the next one gathers. Each has a condition variable of its own,
//! so that the end of a group wakes its own members and one leader for the next, and nobody else.
//! A group that [`Pace`] holds open is written by the commit that fills it, or else by the one
//! waiter who keeps the time. Where [`Polling`] allows, a waiter yields the processor in a loop
//! before it sleeps.

use std::time::{Duration, Instant};

use super::pace::Pace;
use super::polling::Polling;
use crate::lsn::Lsn;
use crate::sync::atomic::{AtomicU64, Ordering};
use crate::sync::{Condvar, Mutex, MutexGuard, now, thread};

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
    polling: Polling,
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
            polling: Polling::new(now()),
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
        let (mut state, mut may_poll) = (self.state.lock(), true);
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
            state = match state.polling.limit().filter(|_| may_poll) {
                Some(limit) => {
                    let (state, took) = self.poll(state, timeout.unwrap_or(limit));
                    may_poll = took < limit;
                    state
                }
                None => self.sleep(state, lsn, timeout),
            };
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

        let mut lead = Lead { commits: self, size: group.len(), start: now(), outcome: None };
        lead.outcome.insert(write(&group)).clone()
    }

    /// Lets other threads run until a group has ended, or for `limit`. Gives the time that it took.
    fn poll<'a>(
        &'a self,
        state: MutexGuard<'a, State<T>>,
        limit: Duration,
    ) -> (MutexGuard<'a, State<T>>, Duration) {
        // Relaxed: the lock is taken again before anything is concluded.
        let durable = || self.durable.load(Ordering::Relaxed);
        let (seen, start) = (durable(), now());
        drop(state);
        while now() - start < limit && durable() == seen {
            thread::yield_now();
        }
        let (end, mut state) = (now(), self.state.lock());
        state.polling.ended(start + limit, end);
        (state, end - start)
    }

    /// Sleeps until the group of `lsn` has ended or needs a leader, or for `timeout` at most.
    fn sleep<'a>(
        &'a self,
        mut state: MutexGuard<'a, State<T>>,
        lsn: Lsn,
        timeout: Option<Duration>,
    ) -> MutexGuard<'a, State<T>> {
        let mine = state.parity ^ usize::from(state.writing >= Some(lsn));
        state.sleepers[mine] += 1;
        state = match timeout {
            Some(timeout) => self.wake[mine].doze(&self.state, state, timeout),
            None => self.wake[mine].wait(state),
        };
        state.sleepers[mine] -= 1;
        state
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
        let end = now();
        state.pace.written(commits, end - self.start);
        state.polling.written(end, end - self.start);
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
