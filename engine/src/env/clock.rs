//! Time and chance.

use std::fmt::Debug;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, SystemTime};

use crate::types::DateTime;

/// Where the store gets the time, and its few random numbers.
pub trait Clock: Debug + Send + Sync {
    /// The time in UTC. It may step backwards.
    fn now(&self) -> DateTime;

    /// Holds the calling thread back.
    fn sleep(&self, duration: Duration) {
        std::thread::sleep(duration);
    }

    /// A number that no other call, in any process, is likely to give. It need not be secret.
    fn nonce(&self) -> u64 {
        RandomState::new().hash_one(SystemTime::now())
    }
}

/// The operating system's clock.
#[derive(Clone, Copy, Debug, Default)]
pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> DateTime {
        SystemTime::now().into()
    }
}
