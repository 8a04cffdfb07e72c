//! Time and chance that follow from a seed.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rowtide::env::Clock;
use rowtide::types::DateTime;
use rowtide::{Background, Options};

/// Moves on by a microsecond at each look, so no job ever falls due.
#[derive(Debug)]
struct SeededClock {
    seed: u64,
    looks: AtomicU64,
}

impl Clock for SeededClock {
    fn now(&self) -> DateTime {
        const NOON_IN_2030: i64 = 1_893_499_200 * 10_000_000;
        let looks = self.looks.fetch_add(1, Ordering::Relaxed);
        DateTime::UNIX_EPOCH.saturating_add_ticks(NOON_IN_2030 + 10 * looks as i64)
    }

    fn nonce(&self) -> u64 {
        let looks = self.looks.fetch_add(1, Ordering::Relaxed);
        fastrand::Rng::with_seed(self.seed << 32 | looks).u64(..)
    }
}

/// A store in memory that does the same every time. At the smallest budget, a few dozen rows make
/// it spill, flush, compact and checkpoint.
pub(crate) fn replayable(seed: u64) -> Options {
    Options {
        memory_budget_bytes: rowtide::limits::MIN_MEMORY_BUDGET_BYTES,
        clock: Arc::new(SeededClock { seed, looks: AtomicU64::new(0) }),
        background: Background::Inline,
        ..Options::in_memory()
    }
}
