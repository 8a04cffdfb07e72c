//! Finding the log's end after a crash, and making it safe to write there.
//!
//! Beyond the last sync any page may be lost or torn, so the log ends with the last whole commit
//! before the first bad record. But if a later record says that the bad one had been synced, this
//! is damage, and cutting there would drop acknowledged commits.

use std::sync::Arc;

use super::files::{LogFile, LogFiles};
use super::record::{HEADER_BYTES, Header, Record, damaged, is_intact};
use super::{Ending, LogPosition, LogReader};
use crate::env::OpenMode;
use crate::error::{Error, Result};

const READ_BYTES: usize = 1 << 20;

/// The end of the last whole commit, which is on disk when this returns. `known` is the end of a
/// commit that is known to be durable.
pub(crate) fn find_end(files: &Arc<LogFiles>, known: LogPosition) -> Result<LogPosition> {
    let file = last_file(files, known, OpenMode::Read)?;
    let end = scan(files, &file, known.max(file.start))?;
    if end > known {
        file.file.sync()?;
    }
    Ok(end)
}

/// Finds the end as [`find_end`] does, cuts off what follows, and returns the last file, synced.
pub(crate) fn repair_tail(
    files: &Arc<LogFiles>,
    known: LogPosition,
    ending: Ending,
) -> Result<(LogFile, LogPosition)> {
    let file = last_file(files, known, OpenMode::Write)?;
    if ending == Ending::Clean && file.physical_end()? == known {
        return Ok((file, known));
    }
    let mut trusted = known.max(file.start);
    let end = scan(files, &file, trusted)?;
    // After a failed sync the cache may hold pages that the disk lacks, and believe them clean.
    let mut buffer = Vec::new();
    while trusted < end {
        buffer.resize(READ_BYTES.min(end.bytes_since(trusted) as usize), 0);
        file.file.read_exact_at(&mut buffer, file.offset_of(trusted))?;
        file.file.write_at(&buffer, file.offset_of(trusted))?;
        trusted = trusted.after(buffer.len() as u64);
    }
    // Left in place, a record of the torn group could later line up behind a new one.
    if file.physical_end()? > end {
        tracing::info!(file = %file.file.path().display(), end = end.0, "cutting the log after its last whole commit");
        file.file.set_len(file.offset_of(end))?;
    }
    // Even with nothing to cut: the last opening may have cut, and died before its sync.
    file.file.sync()?;
    Ok((file, end))
}

fn last_file(files: &LogFiles, known: LogPosition, mode: OpenMode) -> Result<LogFile> {
    let file = files.open(files.last_start().ok_or_else(|| files.missing(known))?, mode)?;
    if file.physical_end()? < known {
        let detail = format_args!(
            "it has been cut short, or the next file is missing: the log reached position {}",
            known.0
        );
        return Err(Error::corrupt(file.file.path(), detail));
    }
    Ok(file)
}

fn scan(files: &Arc<LogFiles>, file: &LogFile, from: LogPosition) -> Result<LogPosition> {
    let (mut end, limit) = (from, file.physical_end()?);
    let mut reader = LogReader::new(Arc::clone(files), from);
    let mut read_commits = || -> Result<()> {
        let mut buffer = Vec::new();
        while let Some(run) = reader.next_run(limit, READ_BYTES, buffer)? {
            for record in run.records() {
                if let Record::Close(close) = record? {
                    end = close.end();
                }
            }
            buffer = run.into_buffer();
        }
        Ok(())
    };
    match read_commits() {
        Ok(()) => Ok(end),
        Err(Error::Corrupt { .. }) if !was_synced_past(file, end, limit)? => Ok(end),
        Err(Error::Corrupt { .. }) => Err(damaged(file.file.path(), end)),
        Err(error) => Err(error),
    }
}

/// Whether any intact record after `end` was written when more than `end` was on disk.
fn was_synced_past(file: &LogFile, end: LogPosition, limit: LogPosition) -> Result<bool> {
    let mut window = vec![0; READ_BYTES.min(limit.bytes_since(end) as usize) + HEADER_BYTES - 1];
    for start in (end.0..limit.0).step_by(READ_BYTES).map(LogPosition) {
        let read = file.file.read_at(&mut window, file.offset_of(start))?;
        for (offset, bytes) in window[..read].windows(HEADER_BYTES).enumerate() {
            let position = start.after(offset as u64);
            if let Some(header) = Header::peek(bytes)
                && (end < header.synced && header.synced <= position)
                && header.record_len() as u64 <= limit.bytes_since(position)
            {
                let mut record = vec![0; header.record_len()];
                file.file.read_at(&mut record, file.offset_of(position))?;
                if is_intact(&record, file.seal, position) {
                    return Ok(true);
                }
            }
        }
    }
    Ok(false)
}
