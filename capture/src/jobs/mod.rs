//! What the jobs do besides capturing: manual scans, cleanup, heartbeats, and their schedule.

mod cleanup;
mod hold;
mod scan;
mod schedule;

pub use hold::Hold;
pub use scan::ScanLimits;

pub(crate) use hold::Holds;
pub(crate) use schedule::is_heartbeat_of;
