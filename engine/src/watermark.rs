//! A rising number that threads and tasks can wait on.
//!
//! Advancing takes no lock unless somebody sleeps. No wake-up is lost: a waiter raises `sleeping`
//! and then reads the value, an advancer writes the value and then reads `sleeping`, each with a
//! sequentially consistent fence between, so at least one of them sees the other.

use std::sync::Arc;
use std::task::{Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Instant;

use crate::sync::atomic::{AtomicBool, AtomicU64, Ordering, fence};
use crate::sync::{Condvar, Mutex};

/// How a wait on a [`Watermark`] ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// The watermark is above the value waited for.
    Passed,
    /// The deadline came first.
    TimedOut,
    /// The watermark will not rise again.
    Closed,
}

/// A number that only rises. Whoever sees a value also sees all that was written before it was set.
#[derive(Debug, Default)]
pub struct Watermark {
    value: AtomicU64,
    sleeping: AtomicBool,
    waiters: Mutex<Waiters>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct Waiters {
    tasks: Vec<Waker>,
    closed: bool,
}

impl Watermark {
    /// A watermark that stands at `value`.
    pub fn new(value: u64) -> Self {
        Self { value: AtomicU64::new(value), ..Self::default() }
    }

    /// The current value.
    #[inline]
    pub fn get(&self) -> u64 {
        self.value.load(Ordering::Acquire)
    }

    /// Raises the watermark to `value`, if that is higher, and wakes the waiters.
    pub fn advance(&self, value: u64) {
        self.value.fetch_max(value, Ordering::Release);
        fence(Ordering::SeqCst);
        if self.sleeping.load(Ordering::Relaxed) {
            self.wake_all();
        }
    }

    /// Ends every wait, now and later, that the current value does not satisfy.
    pub fn close(&self) {
        self.waiters.lock().closed = true;
        self.wake_all();
    }

    /// Blocks until the watermark is above `value`.
    pub fn wait_past(&self, value: u64, deadline: Option<Instant>) -> Wait {
        if self.get() > value {
            return Wait::Passed;
        }
        let mut waiters = self.waiters.lock();
        loop {
            if let Some(outcome) = self.announce_sleep(value, &waiters) {
                return outcome;
            }
            waiters =
                match deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())) {
                    None => self.changed.wait(waiters),
                    Some(left) if left.is_zero() => return Wait::TimedOut,
                    Some(left) => self.changed.wait_timeout(waiters, left),
                };
        }
    }

    /// Like [`wait_past`](Self::wait_past) for a task, which is woken at the next advance.
    pub fn poll_past(&self, value: u64, waker: &Waker) -> Poll<Wait> {
        let mut waiters = self.waiters.lock();
        if let Some(outcome) = self.announce_sleep(value, &waiters) {
            return Poll::Ready(outcome);
        }
        if !waiters.tasks.iter().any(|task| task.will_wake(waker)) {
            waiters.tasks.push(waker.clone());
        }
        Poll::Pending
    }

    /// The last look before sleeping. The caller holds the lock until it sleeps.
    fn announce_sleep(&self, value: u64, waiters: &Waiters) -> Option<Wait> {
        self.sleeping.store(true, Ordering::Relaxed);
        fence(Ordering::SeqCst);
        if self.get() > value { Some(Wait::Passed) } else { waiters.closed.then_some(Wait::Closed) }
    }

    fn wake_all(&self) {
        let tasks = {
            let mut waiters = self.waiters.lock();
            self.sleeping.store(false, Ordering::Relaxed);
            std::mem::take(&mut waiters.tasks)
        };
        self.changed.notify_all();
        tasks.into_iter().for_each(Waker::wake);
    }
}

/// A waker that unparks the calling thread, for one that waits on a watermark and on more besides.
pub fn unparker() -> Waker {
    struct Unpark(Thread);

    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    Waker::from(Arc::new(Unpark(thread::current())))
}

#[cfg(all(test, loom))]
mod models;
