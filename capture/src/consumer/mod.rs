//! Named consumers: durable positions that cleanup does not pass.
//!
//! A position is a file and not a commit, so a process that only reads the store can move it.
//! Nothing marks a consumer as expired: it is so exactly when cleanup has removed a change beyond
//! its position, which the instance's own entry says.

mod cursor;
mod files;
mod holds;
mod report;
mod subscribe;

use std::ops::RangeInclusive;

use rowtide_engine::env::Lock;
use rowtide_engine::{Lsn, ObjectId};

pub use cursor::{Cursor, Part, Position};
pub use report::{Consumer, ConsumerState};
pub use subscribe::{Resume, Start, Subscription};

pub(crate) use files::{Files, Record};
pub(crate) use holds::Holds;

use crate::error::{Error, Result};
use crate::{Capture, View};

impl Capture {
    /// Durably moves a consumer to `cursor`, and lets cleanup have what lies before it. A cursor
    /// that it has already passed, or from inside a snapshot, changes nothing.
    pub fn acknowledge(&self, consumer: &str, cursor: Cursor) -> Result<()> {
        let files = Files::of(self.engine());
        files.require(consumer)?;
        let _locks = (files.gate(Lock::Shared)?, files.lock_one(consumer)?);
        let record = files.require(consumer)?;
        self.engine().refresh()?;
        cursor.check_history(self.engine())?;
        self.check_current(&record, cursor)?;
        if cursor.position.part == Part::Snapshot || cursor.position <= record.cursor.position {
            return files.settle();
        }
        files.write(&Record { cursor, updated: self.engine().now(), ..record })?;
        tracing::debug!(consumer, lsn = %cursor.lsn(), "a consumer has moved on");
        Ok(())
    }

    /// Has a consumer begin again with a snapshot, and refuses its earlier cursors from now on.
    /// If it had expired, returns the commits among which it lost changes.
    pub fn reset_consumer(&self, consumer: &str) -> Result<Option<RangeInclusive<Lsn>>> {
        let files = Files::of(self.engine());
        let _gate = files.gate(Lock::Exclusive)?;
        let mut record = files.require(consumer)?;
        self.engine().refresh()?;
        let lost = self.lost_by(&record)?;
        record.instances = subscribe::named(&self.views_of(&record.ids())?);
        let cursor = Cursor::new(self.engine(), &record.ids(), self.snapshot_position());
        let cursor = self.with_new_ticket(cursor, consumer, record.cursor.ticket);
        files.write(&Record { cursor, updated: self.engine().now(), ..record })?;
        tracing::info!(consumer, ?lost, "a consumer was reset");
        Ok(lost)
    }

    /// Forgets a consumer, so that it holds nothing back.
    pub fn drop_consumer(&self, consumer: &str) -> Result<()> {
        let files = Files::of(self.engine());
        let _gate = files.gate(Lock::Exclusive)?;
        files.remove(consumer)?;
        tracing::info!(consumer, "a consumer was dropped");
        Ok(())
    }

    /// Fails if a consumer has expired, or has been reset or dropped since it gave out `cursor`.
    /// Returns a version of the catalog up to which that holds.
    pub fn check_consumer(&self, consumer: &str, cursor: Cursor) -> Result<Lsn> {
        let version = self.pipeline().published().plan.version;
        let record = Files::of(self.engine()).require(consumer)?;
        self.check_current(&record, cursor).map(|()| version)
    }

    fn check_current(&self, record: &Record, cursor: Cursor) -> Result<()> {
        if cursor.ticket != record.cursor.ticket {
            return Err(Error::CursorOfOtherConsumer { consumer: record.name.clone() });
        }
        self.check_not_expired(record)
    }

    fn check_not_expired(&self, record: &Record) -> Result<()> {
        let Some(lost) = self.lost_by(record)? else { return Ok(()) };
        let (from, to) = lost.into_inner();
        Err(Error::ConsumerExpired { consumer: record.name.clone(), from, to })
    }

    /// The commits from its position to the last of its changes that is gone, if it needed that one.
    fn lost_by(&self, record: &Record) -> Result<Option<RangeInclusive<Lsn>>> {
        let from = record.cursor.position.needs_from();
        let removed = self.views_of(&record.ids())?.iter().filter_map(View::removed_through).max();
        Ok(removed.filter(|&to| to >= from).map(|to| from..=to))
    }

    /// The views of those instances that still exist.
    fn views_of(&self, instances: &[ObjectId]) -> Result<Vec<View>> {
        instances.iter().filter_map(|&id| self.find_view(id).transpose()).collect()
    }

    fn snapshot_position(&self) -> Position {
        Position { commit: self.engine().snapshot().lsn(), part: Part::Snapshot }
    }

    /// A ticket is neither 0 nor `old`.
    fn with_new_ticket(&self, mut cursor: Cursor, consumer: &str, old: u32) -> Cursor {
        let now = self.engine().now().ticks();
        let ticket = cursor::digest(format!("{consumer} {cursor} {old} {now}").as_bytes()) | 1;
        cursor.ticket = if ticket == old { ticket ^ 2 } else { ticket };
        cursor
    }
}
