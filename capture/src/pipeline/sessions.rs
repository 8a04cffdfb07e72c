//! The record of recent scans, in memory: SQL Server's `sys.dm_cdc_log_scan_sessions`.

use std::collections::VecDeque;
use std::time::Duration;

use rowtide_engine::types::DateTime;
use rowtide_engine::{Lsn, Stamp};

use super::digest::Closing;
use crate::time;

/// How many scans, and how many errors, are remembered.
pub(super) const REMEMBERED: usize = 32;

/// One scan of the log for one database, a run of scans that found nothing, or the sum of them all.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ScanSession {
    /// Counts from 1 since the store was opened; 0 for the sum.
    pub id: u32,
    /// When it began.
    pub started: DateTime,
    /// When it ended.
    pub ended: DateTime,
    /// The time spent scanning.
    pub duration: Duration,
    /// From its last commit to its end; for the sum, the latest that was not zero.
    pub latency: Duration,
    /// The first operation of its first transaction; for the sum, of the latest scan's.
    pub first_lsn: Option<Lsn>,
    /// Its last transaction.
    pub last_commit: Option<Stamp>,
    /// The transactions that had changes.
    pub transactions: u64,
    /// The row operations and commits of those transactions, captured or not.
    pub log_records: u64,
    /// The changes captured.
    pub changes: u64,
    /// The commits that altered a captured table.
    pub schema_changes: u64,
    /// How many scans found nothing.
    pub empty_scans: u64,
}

impl ScanSession {
    fn new(now: DateTime) -> Self {
        Self {
            id: 0,
            started: now,
            ended: now,
            duration: Duration::ZERO,
            latency: Duration::ZERO,
            first_lsn: None,
            last_commit: None,
            transactions: 0,
            log_records: 0,
            changes: 0,
            schema_changes: 0,
            empty_scans: 0,
        }
    }

    fn is_empty(&self) -> bool {
        self.transactions == 0 && self.schema_changes == 0
    }

    fn add(&mut self, later: &Self) {
        self.ended = later.ended;
        self.duration += later.duration;
        if !later.latency.is_zero() {
            self.latency = later.latency;
        }
        self.first_lsn = later.first_lsn.or(self.first_lsn);
        self.last_commit = later.last_commit.or(self.last_commit);
        self.transactions += later.transactions;
        self.log_records += later.log_records;
        self.changes += later.changes;
        self.schema_changes += later.schema_changes;
        self.empty_scans += later.empty_scans;
    }
}

/// Something that went wrong in the background.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ScanError {
    /// When it happened.
    pub time: DateTime,
    /// The database whose job failed; `None` if all of capture did.
    pub database: Option<String>,
    /// What happened.
    pub message: String,
}

pub(super) struct SessionLog {
    /// A session ends with this many transactions.
    pub(super) max_transactions: u64,
    /// The sessions of the scan under way, the last of them open. Their times are set when it ends.
    current: Vec<ScanSession>,
    recent: VecDeque<ScanSession>,
    total: Option<ScanSession>,
}

impl SessionLog {
    pub(super) fn new(max_transactions: u64) -> Self {
        Self { max_transactions, current: Vec::new(), recent: VecDeque::new(), total: None }
    }

    pub(super) fn count_transaction(&mut self, closing: &Closing, changes: u64) {
        let session = self.open();
        session.first_lsn.get_or_insert(closing.first_lsn);
        session.last_commit = Some(closing.stamp);
        session.transactions += 1;
        session.log_records += closing.stamp.lsn.get() - closing.first_lsn.get() + 1;
        session.changes += changes;
    }

    pub(super) fn count_schema_change(&mut self) {
        self.open().schema_changes += 1;
    }

    fn open(&mut self) -> &mut ScanSession {
        if self.current.last().is_none_or(|open| open.transactions >= self.max_transactions) {
            self.current.push(ScanSession::new(DateTime::MIN));
        }
        let last = self.current.len() - 1;
        &mut self.current[last]
    }

    /// Ends the scan under way, which counts as an empty one if it found nothing.
    pub(super) fn end_scan(&mut self, mut started: DateTime, ended: DateTime) {
        if self.current.is_empty() {
            self.current.push(ScanSession { empty_scans: 1, ..ScanSession::new(started) });
        }
        let since = |earlier| time::between(earlier, ended);
        for mut session in self.current.drain(..) {
            (session.started, session.ended) = (started, ended);
            if !session.is_empty() {
                session.duration = since(started);
                session.latency =
                    session.last_commit.map_or(Duration::ZERO, |commit| since(commit.time));
            }
            self.total.get_or_insert_with(|| ScanSession::new(started)).add(&session);
            started = ended;
            match self.recent.back_mut() {
                Some(last) if last.is_empty() && session.is_empty() => last.add(&session),
                last => {
                    session.id = last.map_or(1, |last| last.id % i32::MAX.unsigned_abs() + 1);
                    if self.recent.len() == REMEMBERED {
                        self.recent.pop_front();
                    }
                    self.recent.push_back(session);
                }
            }
        }
    }

    /// The sum, and then the recent sessions, oldest first; nothing before the first scan.
    pub(super) fn report(&self) -> Vec<ScanSession> {
        self.total.iter().chain(&self.recent).cloned().collect()
    }
}
