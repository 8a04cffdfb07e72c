//! The work that time alone makes due: the daily cleanup, and heartbeats in idle databases.

use std::time::Duration;

use rowtide_engine::log::Origin;
use rowtide_engine::types::{DateTime, Time};
use rowtide_engine::{Isolation, Lsn, Transaction};

use super::cleanup::retention_of;
use crate::catalog::{DatabaseRecord, JobKind, JobRecord, same_name, stopped_at};
use crate::error::{Result, contain};
use crate::pipeline::{LaneState, Plan, Scope};
use crate::{Capture, time};

const CLEANUP_TIME_TICKS: i64 = 120 * Time::TICKS_PER_MINUTE;
const HEARTBEAT_TICKS: i64 = 5 * Time::TICKS_PER_MINUTE;
/// The tag of a heartbeat's commit, whose value is the database's name.
const HEARTBEAT_TAG: &str = "rowtide.heartbeat";

pub(crate) fn is_heartbeat_of(origin: &Origin, database: &str) -> bool {
    origin.tags.iter().any(|(key, value)| key == HEARTBEAT_TAG && same_name(value, database))
}

/// The first 02:00 after `time`.
fn next_cleanup(time: DateTime) -> DateTime {
    let since_last = (time.ticks() - CLEANUP_TIME_TICKS).rem_euclid(Time::TICKS_PER_DAY);
    time.saturating_add_ticks(Time::TICKS_PER_DAY - since_last)
}

impl Capture {
    /// Commits nothing but a row in the database's commit index, so that its max LSN and that
    /// LSN's time move on. The capture job does this after five idle minutes.
    pub fn heartbeat(&self, database: &str) -> Result<Option<Lsn>> {
        self.commit(|tx| {
            DatabaseRecord::require(tx.catalog(), database)?;
            tx.set_tag(HEARTBEAT_TAG, database);
            tx.force_commit();
            Ok(())
        })
    }

    /// Runs the heartbeats and cleanups that are due, and returns the time until it is worth
    /// calling again. A background thread calls it, so only a store without one needs to.
    pub fn run_due_jobs(&self) -> Result<Duration> {
        let pipeline = self.pipeline();
        let mut next = self.engine().now().saturating_add_ticks(HEARTBEAT_TICKS);
        let mut failure = None;
        if !pipeline.is_read_only() {
            pipeline.catch_up(Scope::Front)?;
            let published = pipeline.published();
            for lane in &published.lanes {
                let database = &published.plan.lanes[&lane.id].database;
                match contain(|| {
                    Ok(self
                        .beat_if_due(lane, database)?
                        .min(self.clean_if_due(&published.plan, lane)?))
                }) {
                    Ok(due) => next = next.min(due),
                    Err(error) => pipeline.note_error(Some(database), failure.insert(error)),
                }
            }
        }
        failure.map_or(Ok(time::between(self.engine().now(), next)), Err)
    }

    /// What opening a store sets off: a cleanup that missed its time, and the end of a capture job
    /// that was told not to be continuous. Errors go on record, and do not fail the opening.
    pub(crate) fn run_missed_jobs(&self) {
        let published = self.pipeline().published();
        for lane in &published.lanes {
            let database = &published.plan.lanes[&lane.id].database;
            if let Err(error) = self
                .clean_if_due(&published.plan, lane)
                .and_then(|_| self.stop_unless_continuous(database))
            {
                self.pipeline().note_error(Some(database), &error);
            }
        }
    }

    /// Returns when the next heartbeat is due.
    fn beat_if_due(&self, lane: &LaneState, database: &str) -> Result<DateTime> {
        if lane.stopped_at.is_some() {
            return Ok(DateTime::MAX);
        }
        let idle_since =
            lane.last_commit.map_or(self.opened(), |last| last.time.max(self.opened()));
        let due = idle_since.saturating_add_ticks(HEARTBEAT_TICKS);
        if self.engine().now() < due {
            return Ok(due);
        }
        self.heartbeat(database).map(|_| DateTime::MAX)
    }

    /// Returns when the next cleanup is due.
    fn clean_if_due(&self, plan: &Plan, lane: &LaneState) -> Result<DateTime> {
        let database = &plan.lanes[&lane.id].database;
        let Some(job) = JobRecord::find(&self.engine().catalog(), database, JobKind::Cleanup)?
        else {
            return Ok(DateTime::MAX);
        };
        let now = self.engine().now();
        let mut instances = plan
            .routes
            .values()
            .map(|route| &route.instance)
            .filter(|instance| instance.lane() == lane.id);
        if now >= next_cleanup(job.last_run)
            && instances.any(|instance| retention_of(instance, &job).is_some())
        {
            self.commit(|tx| match JobRecord::find(tx.catalog(), database, JobKind::Cleanup)? {
                Some(job) => self.apply_retention(tx, database, job),
                None => Ok(()),
            })?;
            self.flush()?;
        }
        Ok(next_cleanup(now))
    }

    fn stop_unless_continuous(&self, database: &str) -> Result<()> {
        let catalog = self.engine().catalog();
        let job = JobRecord::find(&catalog, database, JobKind::Capture)?;
        if job.is_some_and(|job| !job.settings.continuous)
            && stopped_at(&catalog, database).is_none()
        {
            self.commit(|tx| self.stop_job(tx, database, JobKind::Capture))?;
        }
        Ok(())
    }

    fn commit(&self, edit: impl FnMut(&mut Transaction) -> Result<()>) -> Result<Option<Lsn>> {
        Ok(self.engine().write(Isolation::Serializable, edit)?.lsn)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cleanup_is_due_at_the_next_two_in_the_morning() {
        for (time, due) in [
            ("2030-05-01 01:59:59", "2030-05-01 02:00:00"),
            ("2030-05-01 02:00:00", "2030-05-02 02:00:00"),
            ("2030-12-31 23:00:00", "2031-01-01 02:00:00"),
        ] {
            assert_eq!(next_cleanup(time.parse().unwrap()), due.parse().unwrap());
        }
    }
}
