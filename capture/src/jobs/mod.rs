//! What the jobs do besides capturing: manual scans, cleanup, heartbeats, and their schedule.

mod cleanup;
mod scan;
mod schedule;

pub use scan::ScanLimits;

pub(crate) use schedule::is_heartbeat_of;
