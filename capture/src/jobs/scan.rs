//! Scanning the log by hand while the capture job is stopped, and what scans have done.

use crate::Capture;
use crate::catalog::{DatabaseRecord, JobSetting, same_name, stopped_at};
use crate::error::{Error, Result};
use crate::pipeline::{ScanError, ScanSession, Scope};

/// How much one manual scan takes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScanLimits {
    /// The transactions with changes in one cycle.
    pub max_transactions: i64,
    /// The cycles.
    pub max_scans: i64,
}

impl Default for ScanLimits {
    fn default() -> Self {
        Self { max_transactions: 500, max_scans: 10 }
    }
}

impl Capture {
    /// Captures some of what a stopped job has left in the log, durably (`sp_cdc_scan`). Returns
    /// how many transactions with changes it took.
    pub fn scan(&self, database: &str, limits: ScanLimits) -> Result<u64> {
        let catalog = self.engine().catalog();
        let record = DatabaseRecord::require(&catalog, database)?;
        JobSetting::MaxTransactions.check(limits.max_transactions)?;
        JobSetting::MaxScans.check(limits.max_scans)?;
        if record.lane.is_some() && stopped_at(&catalog, database).is_none() {
            return Err(Error::ScanWhileJobRuns { database: database.to_owned() });
        }
        self.scan_stopped(database, limits)
    }

    pub(crate) fn scan_stopped(&self, database: &str, limits: ScanLimits) -> Result<u64> {
        let pipeline = self.pipeline();
        if pipeline.is_read_only() {
            return Err(rowtide_engine::Error::ReadOnly.into());
        }
        let target = pipeline.catch_up(Scope::All)?;
        let Some(lane) = pipeline.published().plan.lane_of(database) else { return Ok(0) };
        let (cycle, mut total) = (limits.max_transactions.unsigned_abs(), 0);
        for _ in 0..limits.max_scans {
            let taken = pipeline.scan_by_hand(lane, target, cycle)?;
            total += taken;
            if taken < cycle {
                break;
            }
        }
        pipeline.flush().map(|()| total)
    }

    /// The sum of a database's scans since the store was opened, and then the last 32 of them.
    /// A database with no instance has none.
    pub fn scan_sessions(&self, database: &str) -> Vec<ScanSession> {
        // If capture has failed, `scan_errors` says why; the sessions before that are still wanted.
        self.commits(database).ok();
        self.pipeline().sessions(database)
    }

    /// The last errors of capture as a whole and of this database's jobs.
    pub fn scan_errors(&self, database: &str) -> Vec<ScanError> {
        let mut errors = self.pipeline().errors();
        errors.retain(|error| error.database.as_ref().is_none_or(|own| same_name(own, database)));
        errors
    }

    /// Whether the log is kept for this database, because its capture is stopped.
    pub fn holds_log(&self, database: &str) -> bool {
        let catalog = self.engine().catalog();
        DatabaseRecord::require(&catalog, database).is_ok_and(|record| record.lane.is_some())
            && stopped_at(&catalog, database).is_some()
    }
}
