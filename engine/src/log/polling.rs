//! Whether a committer should poll for the end of a write, or sleep.
//!
//! Putting a group's threads to sleep and waking them takes as long as a fast disk's sync, so there
//! they poll, yielding the processor between looks. But a thread that yields to other work may get
//! it back only after a whole time slice, where a woken one would go first. So the time by which
//! polls run over is a debt, and polling pauses until time has paid that off.

use std::time::{Duration, Instant};

/// After a longer write, sleeping adds little to the wait.
const MAX_WRITE: Duration = Duration::from_micros(250);
/// A poll lasts so many writes at most: the wait for a full group, and its write, with room to spare.
const LIMIT_WRITES: u32 = 3;
/// An overrun takes so many times as long to pay off, which bounds the share of time that is lost.
const COST: u32 = 10;
/// Polling goes on with this much debt, as capture's own brief turns are no reason to stop.
const CREDIT: Duration = Duration::from_millis(25);
const MAX_DEBT: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(super) struct Polling {
    limit: Option<Duration>,
    /// Many threads run over together, and the time up to here has been counted.
    counted: Instant,
    paid_off: Instant,
}

impl Polling {
    pub(super) fn new(now: Instant) -> Self {
        Self { limit: None, counted: now, paid_off: now }
    }

    /// How long a waiter may poll, if at all.
    pub(super) fn limit(&self) -> Option<Duration> {
        self.limit
    }

    /// Notes the end of a poll that was to end by `deadline`.
    pub(super) fn ended(&mut self, deadline: Instant, end: Instant) {
        let from = deadline.max(self.counted);
        if from < end {
            let paid_off = self.paid_off.max(from) + (end - from) * COST;
            (self.counted, self.paid_off) = (end, paid_off.min(end + MAX_DEBT));
            self.limit.take_if(|_| paid_off > end + CREDIT);
        }
    }

    /// Notes a write's end.
    pub(super) fn written(&mut self, now: Instant, took: Duration) {
        let pays = took <= MAX_WRITE && self.paid_off <= now + CREDIT;
        self.limit = pays.then(|| took * LIMIT_WRITES);
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    const FAST: Duration = Duration::from_micros(100);

    /// The share of 10 seconds in which polling is on, if 16 polls run over at the first chance in each `period`.
    fn share_polled(period: Duration, overrun: Duration) -> f64 {
        let start = Instant::now();
        let (mut polling, mut now, mut next) = (Polling::new(start), start, start);
        let mut polled = Duration::ZERO;
        while now - start < Duration::from_secs(10) {
            let before = now;
            now += FAST;
            polling.written(now, FAST);
            if polling.limit().is_some() {
                if now >= next {
                    (0..16).for_each(|_| polling.ended(now, now + overrun));
                    (next, now) = (now + period, now + overrun);
                }
                polled += now - before;
            }
        }
        polled.div_duration_f64(now - start)
    }

    #[test]
    fn only_a_fast_disk_is_polled() {
        let now = Instant::now();
        let mut polling = Polling::new(now);
        polling.written(now, FAST);
        assert!(polling.limit().is_some_and(|limit| limit > FAST));
        polling.written(now, 10 * FAST);
        assert_eq!(polling.limit(), None);
    }

    #[test]
    fn polling_goes_on_beside_a_little_other_work_and_is_rare_beside_much() {
        assert!(share_polled(100 * FAST, 7 * FAST) > 0.99);
        for time_slice in [7 * FAST, 40 * FAST] {
            assert!(share_polled(Duration::ZERO, time_slice) < 0.13);
        }
    }
}
