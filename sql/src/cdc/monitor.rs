//! The views of what capture has been doing.

use rowtide::Lsn;
use rowtide::cdc::{Capture, ScanSession};

use super::consumers::CONSUMERS;
use crate::error::SCAN_FAILED;
use crate::security::Permission;
use crate::system::{Inquiry, RowSet, View, rowset};
use crate::{Error, Result};

pub(crate) const VIEWS: &[View] = &[
    View::sys("dm_cdc_log_scan_sessions", SESSIONS),
    View::sys("dm_cdc_errors", ERRORS),
    View::sys("dm_cdc_consumers", CONSUMERS),
];

pub(super) fn capture<'a>(q: &Inquiry<'a>) -> Result<&'a Capture> {
    if q.may(Permission::ViewDatabaseState)? {
        return Ok(q.store().cdc());
    }
    let text =
        format!("You lack the VIEW DATABASE STATE permission in the database '{}'.", q.database);
    Err(Error::new(262, text))
}

/// An LSN's three fields, in hexadecimal; zeros for none.
fn colon_form(lsn: Option<Lsn>) -> String {
    let number = lsn.map_or(0, Lsn::get);
    format!("{:08X}:{:08X}:{:04X}", number >> 48, (number >> 16) as u32, number as u16)
}

/// SQL Server ends this text with a NUL, and remote clients know an empty scan by the whole of it.
/// A script would only trip over that character, so it is sent over the network alone.
fn start_lsn(q: &Inquiry<'_>, session: &ScanSession) -> String {
    let is_remote = q.lookup.host.session().client().address.is_some();
    colon_form(session.first_lsn) + if is_remote && session.first_lsn.is_none() { "\0" } else { "" }
}

const SESSIONS: RowSet = rowset!(|q|
    s in capture(q)?.scan_sessions(q.database),
    last in [colon_form(s.last_commit.map(|commit| commit.lsn))]
=>
    session_id: Int = s.id,
    start_time: DateTime = s.started,
    end_time: DateTime = s.ended,
    duration: Int = s.duration.as_secs(),
    scan_phase: NVarChar(200) = if s.id == 0 { "Aggregate" } else { "Done" },
    error_count: Int = if s.id == 0 { capture(q)?.scan_errors(q.database).len() } else { 0 },
    start_lsn: NVarChar(23) = start_lsn(q, &s),
    current_lsn: NVarChar(23) = if s.id == 0 { colon_form(None) } else { last.clone() },
    end_lsn: NVarChar(23) = &last,
    tran_count: BigInt = s.transactions,
    last_commit_lsn: NVarChar(23) = &last,
    last_commit_time: DateTime = s.last_commit.map(|commit| commit.time),
    log_record_count: BigInt = s.log_records,
    schema_change_count: Int = s.schema_changes,
    command_count: BigInt = s.changes,
    first_begin_cdc_lsn: NVarChar(23) = colon_form(s.first_lsn),
    last_commit_cdc_lsn: NVarChar(23) = &last,
    last_commit_cdc_time: DateTime = s.last_commit.map(|commit| commit.time),
    latency: Int = s.latency.as_secs(),
    empty_scan_count: Int = s.empty_scans.min(i32::MAX as u64),
    failed_sessions_count: Int = 0,
);

// A scan that fails stops all of capture, so no error belongs to one session.
const ERRORS: RowSet = rowset!(|q| error in capture(q)?.scan_errors(q.database) =>
    session_id: Int = 0,
    phase_number: Int = 0,
    entry_time: DateTime = error.time,
    error_number: Int = SCAN_FAILED,
    error_severity: Int = 16,
    error_state: Int = 1,
    error_message: NVarChar(1024) = &error.message,
    start_lsn: NVarChar(23) = colon_form(None),
    begin_lsn: NVarChar(23) = colon_form(None),
    sequence_value: NVarChar(23) = colon_form(None),
);
