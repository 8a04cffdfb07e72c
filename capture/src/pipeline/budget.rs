//! How capture spends its eighth of the memory budget.
//!
//! A third holds what has been captured since the last checkpoint, a third the checkpoint being
//! stored, and the rest the runs in flight. A slow disk makes capture fall behind in the log.

use rowtide_engine::Options;

use super::scanner::Unsaved;

/// Large enough to make a worker's wake-up cheap, small enough to stay in its cache.
const MAX_RUN_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(super) struct Budget {
    bytes: usize,
}

impl Budget {
    pub(super) fn new(options: &Options) -> Self {
        Self { bytes: options.memory_budget_bytes / 8 }
    }

    pub(super) fn run_bytes(self) -> usize {
        (self.bytes / 64).clamp(1 << 10, MAX_RUN_BYTES)
    }

    /// The log after which the scanner looks up: for a checkpoint, or to let a reader go.
    pub(super) fn step_bytes(self) -> u64 {
        (self.bytes / 4).min(16 * MAX_RUN_BYTES) as u64
    }

    /// The bound on the log read keeps the log short, and with it the replay after a crash.
    pub(super) fn calls_for_checkpoint(self, unsaved: Unsaved) -> bool {
        unsaved.frees_space
            || unsaved.memory_bytes >= self.bytes / 3
            || unsaved.log_bytes >= self.bytes as u64
    }

    pub(super) fn is_exceeded_by(self, unsaved: Unsaved) -> bool {
        unsaved.memory_bytes > self.bytes
    }
}
