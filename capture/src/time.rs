//! Between the engine's times and durations.

use std::time::Duration;

use rowtide_engine::{DateTime, Time};

/// Rounded up to a microsecond; zero if `to` is the earlier.
pub(crate) fn between(from: DateTime, to: DateTime) -> Duration {
    let ticks = (to.ticks() - from.ticks()).max(0).unsigned_abs();
    Duration::from_micros(ticks.div_ceil(Time::TICKS_PER_MICROSECOND.unsigned_abs()))
}
