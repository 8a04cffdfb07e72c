//! A job that any thread may do, and only one at a time.
//!
//! Whoever needs the job done takes the baton if it is free, and otherwise sleeps until it comes
//! back and looks again: the holder may have done what was needed. No wake-up is lost, because a
//! waiter notes the number of returns before it looks, and sleeps only while that number stands.

use std::ops::{Deref, DerefMut};

use rowtide_engine::Watermark;
use rowtide_engine::sync::atomic::{AtomicU64, Ordering};
use rowtide_engine::sync::{Mutex, MutexGuard};

/// Free exactly when `takes` equals `returns`.
pub(crate) struct Baton<T> {
    takes: AtomicU64,
    returns: Watermark,
    /// Never contended: only the holder locks it. It stands in for an `UnsafeCell`.
    state: Mutex<T>,
}

impl<T> Baton<T> {
    pub(crate) fn new(state: T) -> Self {
        Self { takes: AtomicU64::new(0), returns: Watermark::new(0), state: Mutex::new(state) }
    }

    pub(crate) fn take(&self) -> Held<'_, T> {
        loop {
            if let Some(held) = self.take_or_wait(self.returns.get()) {
                return held;
            }
        }
    }

    /// Takes the baton, unless `is_done` holds first. Only a holder may make it hold.
    pub(crate) fn take_unless(&self, is_done: impl Fn() -> bool) -> Option<Held<'_, T>> {
        loop {
            let turn = self.returns.get();
            if is_done() {
                return None;
            }
            if let Some(held) = self.take_or_wait(turn) {
                return Some(held);
            }
        }
    }

    fn take_or_wait(&self, turn: u64) -> Option<Held<'_, T>> {
        // Relaxed: reading `turn` from `returns` has already ordered us after the last holder.
        if self.takes.compare_exchange(turn, turn + 1, Ordering::Relaxed, Ordering::Relaxed).is_ok()
        {
            return Some(Held {
                state: self.state.lock(),
                _return: Return { returns: &self.returns, turn },
            });
        }
        self.returns.wait_past(turn, None);
        None
    }
}

/// The baton in hand. Fields drop in order, so the state is free before the baton is.
pub(crate) struct Held<'a, T> {
    state: MutexGuard<'a, T>,
    _return: Return<'a>,
}

struct Return<'a> {
    returns: &'a Watermark,
    turn: u64,
}

impl Drop for Return<'_> {
    fn drop(&mut self) {
        self.returns.advance(self.turn + 1);
    }
}

impl<T> Deref for Held<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.state
    }
}

impl<T> DerefMut for Held<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.state
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn threads_that_all_need_the_work_share_it_without_repeating_any() {
        let (baton, done) = (Baton::new(Vec::new()), AtomicU64::new(0));
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    while let Some(mut steps) =
                        baton.take_unless(|| done.load(Ordering::Relaxed) == 2000)
                    {
                        steps.push(done.fetch_add(1, Ordering::Relaxed));
                    }
                });
            }
        });
        assert_eq!(*baton.take(), (0..2000).collect::<Vec<_>>());
    }
}
