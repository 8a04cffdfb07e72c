//! Whether a group should wait for the committers that the group before has just released.
//!
//! Threads that commit in a loop otherwise fall into two groups that take turns, and each commit
//! takes two syncs. Waiting for them makes one group, and pays if they are back within a sync. When
//! they are not, it is tried ever less often.

use std::time::Duration;

/// No group waits longer, however slow the last write was.
const MAX_PATIENCE: Duration = Duration::from_millis(2);
/// After many misses, one group in so many still waits.
const MAX_PAUSE_GROUPS: u32 = 256;

#[derive(Debug, Default)]
pub(super) struct Pace {
    /// How many commits the gathering group hopes for.
    expected: usize,
    patience: Duration,
    /// How many more groups go without waiting, and how many will after the next miss.
    pause: u32,
    next_pause: u32,
}

impl Pace {
    /// How long a group of `size` may wait for more, if at all.
    pub(super) fn patience(&self, size: usize) -> Option<Duration> {
        (size < self.expected).then_some(self.patience)
    }

    /// Notes that a group's patience ran out.
    pub(super) fn missed(&mut self) {
        self.next_pause = (2 * self.next_pause + 1).min(MAX_PAUSE_GROUPS);
        (self.expected, self.pause) = (0, self.next_pause);
    }

    /// Notes a group's end, with the number of commits in it and behind it.
    pub(super) fn written(&mut self, commits: usize, took: Duration) {
        if self.expected > 1 {
            self.next_pause /= 2;
        }
        self.expected = if self.pause == 0 { commits } else { 0 };
        self.pause = self.pause.saturating_sub(1);
        self.patience = (took * 3 / 4).min(MAX_PATIENCE);
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    const SYNC: Duration = Duration::from_micros(100);

    #[test]
    fn a_lone_committer_never_waits_and_committers_in_a_loop_are_waited_for() {
        let mut pace = Pace::default();
        pace.written(1, SYNC);
        assert_eq!(pace.patience(1), None);
        pace.written(16, SYNC);
        assert!(pace.patience(15).is_some_and(|patience| patience < SYNC));
        assert_eq!(pace.patience(16), None);
    }

    #[test]
    fn committers_that_do_not_come_back_are_seldom_waited_for() {
        let mut pace = Pace::default();
        let waited = (0..10_000).filter(|_| {
            pace.written(2, SYNC);
            pace.patience(1).inspect(|_| pace.missed()).is_some()
        });
        assert!((1..50).contains(&waited.count()));
    }
}
