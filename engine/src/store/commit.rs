//! The way of a commit: check it, give it its LSN and time, apply it, and wait for the log.
//!
//! Only the middle steps hold the sequencer, and it is never held across a sync. A commit is
//! applied before it is durable, but only [`Engine::write`] sees it until then.

use std::time::Duration;

use super::engine::{Engine, Writing};
use super::maintenance;
use super::recovery::publish;
use super::sequencer::Commit;
use super::view::Head;
use crate::error::{Error, Result};
use crate::log::{Body, Closing, Numbering};
use crate::lsn::{Lsn, Stamp};
use crate::tx::{Isolation, Transaction};
use crate::types::{DateTime, Time};

/// After so many conflicts, [`Engine::write`] runs its closure alone.
const OPTIMISTIC_ATTEMPTS: usize = 3;
/// A commit this large catches up with the others before it takes the sequencer.
const LARGE_COMMIT_BYTES: u64 = 1 << 20;
/// A time this far above another is still above it when rounded to `datetime`'s 1/300 second.
const DATETIME_STEP: i64 = 4 * Time::TICKS_PER_MILLISECOND;

/// What [`Engine::write`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Committed<T> {
    /// What the closure returned.
    pub value: T,
    /// The commit's LSN; `None` if nothing was written.
    pub lsn: Option<Lsn>,
}

/// What a transaction has prepared for its closing record.
pub(crate) struct Proposal {
    pub(crate) began: DateTime,
    pub(crate) forced: bool,
    pub(crate) extras: Vec<u8>,
}

/// A commit that waits for the log.
#[derive(Debug)]
pub(super) struct Queued {
    numbering: Numbering,
    body: Body,
    closing: Closing,
    extras: Vec<u8>,
    head: Head,
}

impl Engine {
    /// Runs `work` in a transaction and commits it. After a conflict `work` runs again, at last
    /// with other writers held back, so that it always ends.
    ///
    /// It reads commits that are not yet on disk, so a hot row does not cost a sync for each change.
    /// This returns, even with `work`'s own error, only once they are.
    pub fn write<T, E: From<Error>>(
        &self,
        isolation: Isolation,
        mut work: impl FnMut(&mut Transaction) -> Result<T, E>,
    ) -> Result<Committed<T>, E> {
        let Some(writing) =
            self.core().writing().ok().filter(|writing| writing.writer.check_open().is_ok())
        else {
            // Reading is still allowed; a write will be refused with the reason.
            let mut tx = self.begin(isolation)?;
            return Ok(Committed { value: work(&mut tx)?, lsn: tx.commit()? });
        };
        for attempt in 0..=OPTIMISTIC_ATTEMPTS {
            let alone = (attempt == OPTIMISTIC_ATTEMPTS).then(|| writing.writer.turn.lock());
            let mut tx = Transaction::new(self.clone(), writing.tables.views.latest(), isolation);
            let outcome = work(&mut tx);
            let sequenced = if outcome.is_ok() { self.sequence(&mut tx) } else { Ok(None) };
            drop(alone);
            if tx.met_conflict() && (outcome.is_err() || sequenced.is_err()) {
                continue;
            }
            let (read, lsn) = (tx.lsn(), sequenced?);
            let held = std::mem::take(&mut tx.held);
            drop(tx);
            writing.wait_durable(lsn.unwrap_or(read))?;
            drop(held);
            writing.maintain_inline();
            return Ok(Committed { value: outcome?, lsn });
        }
        // Only a closure that conflicts with a commit of its own gets here.
        Err(Error::Conflict.into())
    }

    /// Closes the past up to `time`: every commit stamped no later is durable when this returns, and
    /// every later one is stamped after it, also when rounded to `datetime`.
    /// For a time in the future it only waits for the commits already stamped.
    pub fn fence_time(&self, time: DateTime) -> Result<()> {
        if let Ok(writing) = self.core().writing() {
            let floor = time.saturating_add_ticks(DATETIME_STEP);
            if floor > writing.tables.views.durable_time() {
                let ahead = floor.ticks() - self.now().ticks();
                if ahead <= 2 * DATETIME_STEP {
                    // Waiting for the clock keeps commit times from running ahead of it.
                    self.options()
                        .clock
                        .sleep(Duration::from_nanos(ahead.max(0).unsigned_abs() * 100));
                    let mut current = writing.writer.time_floor.lock();
                    *current = floor.max(*current);
                }
                let stamped = writing.writer.sequencer.lock().head.stamp.lsn;
                writing.wait_durable(stamped)?;
            }
        }
        Ok(())
    }

    pub(crate) fn commit(&self, mut tx: Transaction) -> Result<Option<Lsn>> {
        let Some(lsn) = self.sequence(&mut tx)? else { return Ok(None) };
        let held = std::mem::take(&mut tx.held);
        drop(tx);
        let writing = self.core().writing()?;
        writing.wait_durable(lsn)?;
        drop(held);
        writing.maintain_inline();
        Ok(Some(lsn))
    }

    /// Gives the transaction its place in history, and queues it for the log.
    fn sequence(&self, tx: &mut Transaction) -> Result<Option<Lsn>> {
        let Some(Proposal { began, forced, extras }) = tx.propose()? else { return Ok(None) };
        let Writing { tables, writer } = self.core().writing()?;
        let bytes = tx.changes().0.log_bytes() + Closing::log_bytes(&extras);
        let delay = maintenance::delay(bytes, tx.run_count());
        if !delay.is_zero() {
            self.options().clock.sleep(delay);
        }
        if bytes > LARGE_COMMIT_BYTES {
            tx.advance(tables.views.latest())?;
        }
        let now = self.options().clock.now();

        let _turn = writer.turn.lock();
        let mut sequencer = writer.sequencer.lock();
        writer.check_open()?;
        tx.advance(tables.views.latest())?;
        let (writes, edits) = tx.changes();
        let last = &sequencer.head;
        let numbering = Numbering::after(last.stamp.lsn, writes.row_operations);
        let time = now.max(last.stamp.time).max(*writer.time_floor.lock());
        let (stamp, end) = (Stamp { lsn: numbering.commit, time }, last.position.after(bytes));
        let flush = sequencer.apply(
            &tables.views,
            &Commit { stamp, end, epoch: writer.epoch, edits, path: tables.root.path() },
            writes,
        )?;

        let closing = Closing {
            time,
            began: began.min(time),
            epoch: writer.epoch,
            edits_catalog: !edits.is_empty(),
            forced,
        };
        let (body, head) = (writes.take_body(), sequencer.head.clone());
        writer.commits.enqueue(stamp.lsn, Queued { numbering, body, closing, extras, head });
        flush.into_iter().for_each(|job| writer.maintenance.submit(job));
        Ok(Some(stamp.lsn))
    }
}

impl Writing<'_> {
    /// Returns once the sequenced commit `lsn` is on disk and visible, writing the log if nobody is.
    pub(super) fn wait_durable(self, lsn: Lsn) -> Result<()> {
        let outcome = self
            .writer
            .commits
            .wait(lsn, |group| self.write_group(group).map_err(|error| error.to_string()));
        outcome.map_err(|cause| {
            self.writer.fail(cause.clone());
            Error::OutcomeUnknown { cause }
        })
    }

    fn write_group(self, group: &[Queued]) -> Result<()> {
        let mut log = self.writer.log.lock();
        let log = log.as_mut().ok_or(Error::Closed)?;
        for Queued { numbering, body, closing, extras, .. } in group {
            log.add(*numbering, body, *closing, extras)?;
        }
        log.sync()?;
        group.last().into_iter().for_each(|last| publish(self.tables, last.head.clone()));
        Ok(())
    }
}
