//! Whether a committer should poll for the end of a write, or sleep.
//!
//! Putting a group's threads to sleep and waking them takes as long as a fast disk's sync, so there
//! they poll, yielding the processor between looks. But a thread that yields to other work may get
//! it back only after a whole time slice, where a woken one would go first. So polling stops for a
//! while whenever a poll ends late.

use std::time::{Duration, Instant};

/// After a longer write, sleeping adds little to the wait.
const MAX_WRITE: Duration = Duration::from_micros(250);
/// A poll lasts so many writes at most: the wait for a full group, and its write, with room to spare.
const LIMIT_WRITES: u32 = 3;
/// A poll that takes this long was held up by other work.
const LATE: Duration = Duration::from_millis(1);
/// The pause is so many times what the late poll took, which bounds the share of time that is lost.
const PAUSE_FACTOR: u32 = 32;
const MAX_PAUSE: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub(super) struct Polling {
    limit: Option<Duration>,
    paused_until: Option<Instant>,
}

impl Polling {
    /// How long a waiter may poll, if at all.
    pub(super) fn limit(&self) -> Option<Duration> {
        self.limit
    }

    /// Notes a poll's end.
    pub(super) fn ended(&mut self, start: Instant, took: Duration) {
        if took >= LATE {
            let until = start + (took * PAUSE_FACTOR).min(MAX_PAUSE);
            (self.limit, self.paused_until) = (None, self.paused_until.max(Some(until)));
        }
    }

    /// Notes a write's end.
    pub(super) fn written(&mut self, now: Instant, took: Duration) {
        let pays = took <= MAX_WRITE && self.paused_until <= Some(now);
        self.limit = pays.then(|| took * LIMIT_WRITES);
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    const FAST: Duration = Duration::from_micros(100);

    #[test]
    fn only_a_fast_disk_is_polled() {
        let (mut polling, now) = (Polling::default(), Instant::now());
        assert_eq!(polling.limit(), None);
        polling.written(now, FAST);
        assert!(polling.limit().is_some_and(|limit| FAST < limit && limit < LATE));
        polling.written(now, 10 * FAST);
        assert_eq!(polling.limit(), None);
    }

    #[test]
    fn a_late_poll_pauses_polling_for_many_times_as_long() {
        let (mut polling, start) = (Polling::default(), Instant::now());
        polling.written(start, FAST);
        polling.ended(start, 2 * FAST);
        assert!(polling.limit().is_some());
        polling.ended(start, 3 * LATE);
        polling.written(start + 30 * LATE, FAST);
        assert_eq!(polling.limit(), None);
        polling.written(start + MAX_PAUSE, FAST);
        assert!(polling.limit().is_some());
    }
}
