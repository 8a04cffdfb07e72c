//! The capture and cleanup jobs of a database, and whether capture is stopped.
//!
//! Stopping is a commit like any other. Capture takes every commit up to that one and no later
//! one, so what a stopped job has captured depends neither on timing nor on a crash.

use std::fmt;

use rkyv::{Archive, Deserialize, Serialize};
use rowtide_engine::types::{DateTime, Uuid, fold_name};
use rowtide_engine::{Catalog, Lsn, Transaction, env};

use super::{DatabaseRecord, JobChanges, JobSettings, Outcome, atomically, decode, scoped_key};
use crate::error::{Error, Result};
use crate::{Capture, ScanLimits};

const NAMESPACE: &str = "cdc.job";
/// An empty entry for each database whose capture is stopped.
const STOPPED: &str = "cdc.stopped";
const DEFAULT_POLLING_SECONDS: i64 = 5;

/// Which of a database's two jobs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobKind {
    /// Turns the log into changes.
    Capture,
    /// Removes changes past their retention, daily at 02:00 UTC.
    Cleanup,
}

impl JobKind {
    const BOTH: [Self; 2] = [Self::Capture, Self::Cleanup];
}

impl fmt::Display for JobKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Capture => "capture",
            Self::Cleanup => "cleanup",
        })
    }
}

/// One job of a database.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Job {
    /// Its random id.
    pub id: Uuid,
    /// Which job it is.
    pub kind: JobKind,
    /// `cdc.<database>_capture` or `cdc.<database>_cleanup`.
    pub name: String,
    /// Its settings.
    pub settings: JobSettings,
    /// Whether it is at work. Cleanup is over when the call that starts it returns.
    pub running: bool,
}

#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub(crate) struct JobRecord {
    id: [u8; 16],
    pub(crate) settings: JobSettings,
    /// Whether someone chose the retention, as opposed to getting the default.
    pub(crate) retention_is_set: bool,
    /// When it was added, or last cleaned up.
    pub(crate) last_run: DateTime,
}

impl JobRecord {
    pub(crate) fn find(catalog: &Catalog, database: &str, kind: JobKind) -> Result<Option<Self>> {
        catalog.entry(NAMESPACE, &key(database, kind)).map(decode).transpose()
    }

    pub(crate) fn store(&self, tx: &mut Transaction, database: &str, kind: JobKind) {
        tx.put_entry(NAMESPACE, &key(database, kind), env::archive(self));
    }

    fn require(catalog: &Catalog, database: &str, job: JobKind) -> Result<Self> {
        DatabaseRecord::require(catalog, database)?;
        Self::find(catalog, database, job)?
            .ok_or_else(|| Error::NoSuchJob { database: database.to_owned(), job })
    }

    fn apply(&mut self, changes: &JobChanges) {
        let old = self.settings;
        let polls = changes.polling_seconds.is_some_and(|seconds| seconds > 0);
        let continuous = changes.continuous.unwrap_or(old.continuous || polls);
        self.settings = JobSettings {
            max_transactions: changes.max_transactions.unwrap_or(old.max_transactions),
            max_scans: changes.max_scans.unwrap_or(old.max_scans),
            continuous,
            polling_seconds: if continuous {
                changes.polling_seconds.unwrap_or(old.polling_seconds)
            } else {
                0
            },
            retention_minutes: changes.retention_minutes.unwrap_or(old.retention_minutes),
            threshold: changes.threshold.unwrap_or(old.threshold),
        };
        self.retention_is_set |= changes.retention_minutes.is_some();
    }
}

fn key(database: &str, kind: JobKind) -> String {
    scoped_key(database, &kind.to_string())
}

/// The commit that stopped the capture of `database`, if it is stopped.
pub(crate) fn stopped_at(catalog: &Catalog, database: &str) -> Option<Lsn> {
    catalog.entry(STOPPED, &fold_name(database)).map(|entry| entry.created.lsn)
}

fn stop_capture(tx: &mut Transaction, database: &str) {
    if stopped_at(tx.catalog(), database).is_none() {
        tx.put_entry(STOPPED, &fold_name(database), []);
    }
}

pub(super) fn remove_jobs(tx: &mut Transaction, database: &str) {
    for kind in JobKind::BOTH {
        tx.remove_entry(NAMESPACE, &key(database, kind));
    }
    tx.remove_entry(STOPPED, &fold_name(database));
}

/// The jobs of `database`, capture first (`sp_cdc_help_jobs`).
pub fn jobs(catalog: &Catalog, database: &str) -> Result<Vec<Job>> {
    let database = DatabaseRecord::require(catalog, database)?.name;
    let mut jobs = Vec::new();
    for kind in JobKind::BOTH {
        jobs.extend(JobRecord::find(catalog, &database, kind)?.map(|record| Job {
            id: Uuid::from_bytes(record.id),
            kind,
            name: format!("cdc.{database}_{kind}"),
            settings: record.settings,
            running: kind == JobKind::Capture && stopped_at(catalog, &database).is_none(),
        }));
    }
    Ok(jobs)
}

impl Capture {
    /// Adds a job without starting it (`sp_cdc_add_job`). One that exists is left as it is.
    pub fn add_job(
        &self,
        tx: &mut Transaction,
        database: &str,
        kind: JobKind,
        changes: &JobChanges,
    ) -> Result<Outcome> {
        DatabaseRecord::require(tx.catalog(), database)?;
        changes.check(kind)?;
        if JobRecord::find(tx.catalog(), database, kind)?.is_some() {
            return Ok(Outcome::Unchanged);
        }
        let mut job = self.new_job(kind);
        job.apply(changes);
        job.store(tx, database, kind);
        if kind == JobKind::Capture {
            stop_capture(tx, database);
        }
        Ok(Outcome::Done)
    }

    /// Changes a job's settings (`sp_cdc_change_job`), for the next time that it starts.
    pub fn change_job(
        &self,
        tx: &mut Transaction,
        database: &str,
        kind: JobKind,
        changes: &JobChanges,
    ) -> Result<()> {
        DatabaseRecord::require(tx.catalog(), database)?;
        changes.check(kind)?;
        let mut job = JobRecord::require(tx.catalog(), database, kind)?;
        job.apply(changes);
        job.store(tx, database, kind);
        Ok(())
    }

    /// Removes a job (`sp_cdc_drop_job`). Without its capture job a database holds the log.
    pub fn drop_job(&self, tx: &mut Transaction, database: &str, kind: JobKind) -> Result<()> {
        JobRecord::require(tx.catalog(), database, kind)?;
        tx.remove_entry(NAMESPACE, &key(database, kind));
        if kind == JobKind::Capture {
            stop_capture(tx, database);
        }
        Ok(())
    }

    /// Starts a job (`sp_cdc_start_job`). Cleanup raises the low water marks in `tx`. A capture job
    /// that is not continuous makes its scans at once, whatever becomes of `tx`, and stays stopped.
    pub fn start_job(&self, tx: &mut Transaction, database: &str, kind: JobKind) -> Result<()> {
        let job = JobRecord::require(tx.catalog(), database, kind)?;
        let JobSettings { max_transactions, max_scans, continuous, .. } = job.settings;
        match kind {
            JobKind::Cleanup => atomically(tx, |tx| self.apply_retention(tx, database, job)),
            JobKind::Capture if stopped_at(tx.catalog(), database).is_none() => {
                Err(Error::JobRunning { database: database.to_owned(), job: kind })
            }
            JobKind::Capture if continuous => {
                // The scanner takes up new settings only if it has seen the job stopped.
                self.catch_up()?;
                tx.remove_entry(STOPPED, &fold_name(database));
                Ok(())
            }
            JobKind::Capture => {
                self.scan_stopped(database, ScanLimits { max_transactions, max_scans }).map(drop)
            }
        }
    }

    /// Stops the capture job (`sp_cdc_stop_job`), until it is started again, across reopenings
    /// too. The log keeps every later commit for it.
    pub fn stop_job(&self, tx: &mut Transaction, database: &str, kind: JobKind) -> Result<()> {
        JobRecord::require(tx.catalog(), database, kind)?;
        if kind == JobKind::Cleanup || stopped_at(tx.catalog(), database).is_some() {
            return Err(Error::JobNotRunning { database: database.to_owned(), job: kind });
        }
        stop_capture(tx, database);
        Ok(())
    }

    /// Adds and starts whichever job a database lacks when its first table is enabled.
    pub(super) fn start_missing_jobs(
        &self,
        tx: &mut Transaction,
        database: &str,
    ) -> Result<Vec<Job>> {
        let mut added = Vec::new();
        for kind in JobKind::BOTH {
            if JobRecord::find(tx.catalog(), database, kind)?.is_none() {
                self.new_job(kind).store(tx, database, kind);
                added.push(kind);
            }
        }
        if added.contains(&JobKind::Capture) {
            tx.remove_entry(STOPPED, &fold_name(database));
        }
        Ok(jobs(tx.catalog(), database)?
            .into_iter()
            .filter(|job| added.contains(&job.kind))
            .collect())
    }

    fn new_job(&self, kind: JobKind) -> JobRecord {
        let ScanLimits { max_transactions, max_scans } = ScanLimits::default();
        let (none, polling_seconds) = (JobSettings::default(), DEFAULT_POLLING_SECONDS);
        let settings = match kind {
            JobKind::Capture => JobSettings {
                max_transactions,
                max_scans,
                continuous: true,
                polling_seconds,
                ..none
            },
            JobKind::Cleanup => {
                JobSettings { retention_minutes: 3 * 24 * 60, threshold: 5000, ..none }
            }
        };
        let clock = &self.engine().options().clock;
        let id = (u128::from(clock.nonce()) << 64 | u128::from(clock.nonce())).to_le_bytes();
        JobRecord { id, settings, retention_is_set: false, last_run: self.engine().now() }
    }
}
