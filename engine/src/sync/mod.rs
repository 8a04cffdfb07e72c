//! The primitives that hand-over protocols are built on. Under `cfg(loom)` they are loom's, so
//! the models explore the shipped code.

#[cfg(loom)]
mod swap;

use std::sync::{LazyLock, PoisonError};
use std::time::{Duration, Instant};

#[cfg(loom)]
use loom as base;
#[cfg(not(loom))]
use std as base;

pub use base::sync::{Arc, MutexGuard, atomic};
pub use base::thread;

#[cfg(not(loom))]
pub use arc_swap::{ArcSwap, ArcSwapOption};
#[cfg(loom)]
pub use swap::{ArcSwap, ArcSwapOption};

/// The time. Under loom it stands still, so that an execution can be replayed.
pub(crate) fn now() -> Instant {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    if cfg!(loom) { *START } else { Instant::now() }
}

/// A mutex that ignores poisoning: a panic is reported through the store's stored failure instead.
#[derive(Debug, Default)]
pub struct Mutex<T>(base::sync::Mutex<T>);

impl<T> Mutex<T> {
    /// An unlocked mutex.
    pub fn new(value: T) -> Self {
        Self(base::sync::Mutex::new(value))
    }

    /// Blocks until the lock is held.
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A condition variable for [`Mutex`]. Waits may end spuriously.
#[derive(Debug, Default)]
pub struct Condvar(base::sync::Condvar);

impl Condvar {
    /// A condition variable with no waiter.
    pub fn new() -> Self {
        Self::default()
    }

    /// Releases the lock until notified.
    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        self.0.wait(guard).unwrap_or_else(PoisonError::into_inner)
    }

    /// Releases the lock until notified, or for `timeout` at most.
    pub fn wait_timeout<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        timeout: Duration,
    ) -> MutexGuard<'a, T> {
        self.0.wait_timeout(guard, timeout).unwrap_or_else(PoisonError::into_inner).0
    }

    /// As [`wait_timeout`](Self::wait_timeout), for a caller who relies on the time running out.
    /// loom has no clock, so there it runs out at once.
    pub(crate) fn doze<'a, T>(
        &self,
        mutex: &'a Mutex<T>,
        guard: MutexGuard<'a, T>,
        timeout: Duration,
    ) -> MutexGuard<'a, T> {
        if cfg!(loom) {
            drop(guard);
            return mutex.lock();
        }
        self.wait_timeout(guard, timeout)
    }

    /// Wakes one waiter.
    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    /// Wakes every waiter.
    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}

/// Explores the executions of a loom model that have up to three preemptions.
#[cfg(loom)]
pub fn model(execution: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(3);
    builder.max_branches = 100_000;
    builder.check(execution);
}
