//! Cleanup: raising low water marks.
//!
//! A mark is part of its instance's catalog entry, so the changes below it vanish with that commit.
//! The checkpoint that follows frees their space. A mark never falls, and never passes the
//! database's last commit or a change that a consumer [`Holds`].

use std::time::Duration;

use rowtide_engine::types::DateTime;
use rowtide_engine::{Lsn, Stamp, Transaction};

use crate::catalog::{DatabaseRecord, Instance, JobKind, JobRecord, JobSetting, Retention};
use crate::consumer::Holds;
use crate::error::{Error, Result};
use crate::{Capture, CommitIndex, View};

/// How long `job` keeps an instance's changes; `None` for good.
pub(super) fn retention_of(instance: &Instance, job: &JobRecord) -> Option<Duration> {
    let of_job =
        Duration::from_secs(job.settings.retention_minutes.unsigned_abs().saturating_mul(60));
    match instance.retention() {
        Retention::UntilSet => job.retention_is_set.then_some(of_job),
        Retention::Job => Some(of_job),
        Retention::For(duration) => Some(duration),
        Retention::Forever => None,
    }
}

/// The first commit that T-SQL, which sees times as `datetime`, takes to be as late as `commit`.
fn first_of_same_time(commits: &CommitIndex, commit: Stamp) -> Result<Lsn> {
    let (_, first) = commits.split_by_time(|time| time.to_300ths() < commit.time.to_300ths())?;
    Ok(first.unwrap_or(commit).lsn)
}

/// The low water mark that keeps `retention` before the last commit. The clock plays no part, so
/// nothing expires while capture is stopped.
fn mark_for(commits: &CommitIndex, retention: Duration) -> Result<Option<Lsn>> {
    let Some(last) = commits.last() else { return Ok(None) };
    let cutoff = last
        .time
        .ticks()
        .saturating_sub((retention.as_nanos() / 100).try_into().unwrap_or(i64::MAX));
    let (expired, _) = commits.split_by_time(|time: DateTime| time.ticks() <= cutoff)?;
    expired.map(|commit| first_of_same_time(commits, commit)).transpose()
}

impl Capture {
    /// Gives up an instance's changes below `mark`, or as near to it as consumers and the last commit
    /// allow. Returns the low water mark. Their space is freed soon after `tx` commits, or by
    /// [`flush`](Self::flush).
    pub fn discard_before(
        &self,
        tx: &mut Transaction,
        instance: &Instance,
        mark: Lsn,
    ) -> Result<Lsn> {
        let holds = Holds::take(self, tx)?;
        self.raise_mark(tx, instance.reload(tx.catalog())?, mark, &holds)
    }

    fn raise_mark(
        &self,
        tx: &mut Transaction,
        instance: Instance,
        mark: Lsn,
        holds: &Holds<'_>,
    ) -> Result<Lsn> {
        if mark <= instance.start_lsn() {
            return Ok(instance.start_lsn());
        }
        let view = self.view(instance.id())?;
        let mark = holds.lower(&view, mark.min(view.max_lsn().unwrap_or(Lsn::ZERO)))?;
        let mark = mark.max(instance.start_lsn());
        let mut record = instance.record;
        record.removed_through = record.removed_through.max(view.last_change_before(mark)?);
        record.low_water_mark = Some(mark);
        record.store(tx);
        Ok(mark)
    }

    /// [`discard_before`](Self::discard_before) by the rules of `sp_cdc_cleanup_change_table`: the
    /// mark must be a commit's, and is lowered to the first commit with the same `datetime`.
    pub fn clean_instance(
        &self,
        tx: &mut Transaction,
        database: &str,
        instance: &str,
        mark: Option<Lsn>,
        threshold: i64,
    ) -> Result<Lsn> {
        DatabaseRecord::require(tx.catalog(), database)?;
        JobSetting::Threshold.check(threshold)?;
        let Some(mark) = mark else {
            return Ok(Instance::require(tx.catalog(), database, instance)?.start_lsn());
        };
        let commits = self.commits(database)?;
        let time = commits.time_of(mark)?.ok_or(Error::MarkIsNoCommit { mark })?;
        let instance = Instance::require(tx.catalog(), database, instance)?;
        if mark < instance.start_lsn() {
            return Err(Error::MarkBelowCurrent {
                instance: instance.name().to_owned(),
                mark,
                current: instance.start_lsn(),
            });
        }
        self.discard_before(tx, &instance, first_of_same_time(&commits, Stamp { lsn: mark, time })?)
    }

    /// How long the cleanup job now keeps an instance's changes; `None` for good.
    pub(crate) fn retention_in_force(&self, instance: &Instance) -> Result<Option<Duration>> {
        let job = JobRecord::find(&self.engine().catalog(), instance.database(), JobKind::Cleanup)?;
        Ok(job.and_then(|job| retention_of(instance, &job)))
    }

    /// The low water mark that the cleanup job would set, if there were no consumer.
    pub(crate) fn retention_mark(&self, view: &View) -> Result<Option<Lsn>> {
        let retention = self.retention_in_force(view.instance())?;
        retention.map_or(Ok(None), |retention| mark_for(view.commits(), retention))
    }

    /// One run of the cleanup job.
    pub(crate) fn apply_retention(
        &self,
        tx: &mut Transaction,
        database: &str,
        mut job: JobRecord,
    ) -> Result<()> {
        let holds = Holds::take(self, tx)?;
        for instance in Instance::in_database(tx.catalog(), database)? {
            if instance.created() != Stamp::PENDING
                && let Some(retention) = retention_of(&instance, &job)
                && let Some(mark) = mark_for(&self.commits(database)?, retention)?
            {
                self.raise_mark(tx, instance, mark, &holds)?;
            }
        }
        job.last_run = self.engine().now();
        job.store(tx, database, JobKind::Cleanup);
        Ok(())
    }
}
