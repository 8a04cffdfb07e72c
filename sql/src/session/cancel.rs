//! Stopping a session from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::{Ends, Error, Result};

/// Stops what a session runs. The statement is undone, its batch ends with error 3617, and an open
/// transaction stays open unless `XACT_ABORT` is on.
#[derive(Clone, Debug, Default)]
pub struct Canceller(Arc<Signal>);

#[derive(Debug, Default)]
struct Signal {
    raised: AtomicBool,
    /// Held while the flag is raised, so that a sleeper cannot miss it.
    lock: Mutex<()>,
    woken: Condvar,
}

impl Canceller {
    /// Cancels the call that is running or, if there is none, the next one.
    pub fn cancel(&self) {
        let _held = self.0.lock.lock();
        self.0.raised.store(true, Ordering::Relaxed);
        self.0.woken.notify_all();
    }

    /// Takes back a cancellation that came too late for the call it was meant for.
    pub fn withdraw(&self) {
        self.0.raised.store(false, Ordering::Relaxed);
    }

    #[inline]
    pub(super) fn is_raised(&self) -> bool {
        self.0.raised.load(Ordering::Relaxed)
    }

    #[inline]
    pub(super) fn check(&self) -> Result<()> {
        if self.is_raised() {
            return Err(Error::new(3617, "The statement was cancelled.").ending(Ends::Batch));
        }
        Ok(())
    }

    pub(super) fn sleep(&self, duration: Duration) -> Result<()> {
        let deadline = Instant::now() + duration;
        self.0.woken.wait_while_until(&mut self.0.lock.lock(), |()| !self.is_raised(), deadline);
        self.check()
    }
}
