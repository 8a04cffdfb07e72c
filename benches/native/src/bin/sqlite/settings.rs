//! How SQLite is tuned.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use rowtide_workload::Result;

/// The log keeps its length, so later commits overwrite it.
pub const CHECKPOINT: &str = "PRAGMA wal_checkpoint(RESTART)";
/// For when the cache is small or new: reads come from the operating system's, as Rowtide's do.
pub const MAP_THE_FILE: &str = "PRAGMA mmap_size = 4294967296;";

/// More than any database here.
const AMPLE_CACHE_MIB: usize = 4096;
const PAGE_BYTES: usize = 4096;
const CHECKPOINT_PAGES: usize = 100_000;
const PAGES_A_COMMIT: usize = 4;

/// Every commit is synced, and checkpoints are rare.
pub fn pragmas(budget_mib: Option<usize>) -> String {
    format!(
        "PRAGMA locking_mode = EXCLUSIVE;
        PRAGMA journal_mode = WAL;
        PRAGMA synchronous = FULL;
        PRAGMA temp_store = MEMORY;
        PRAGMA cache_size = -{};
        PRAGMA wal_autocheckpoint = {CHECKPOINT_PAGES};
        {}",
        budget_mib.unwrap_or(AMPLE_CACHE_MIB) * 1024,
        if budget_mib.is_some() { MAP_THE_FILE } else { "" }
    )
}

/// Gives the log room for so many one-row commits: an overwrite syncs faster than an append, and a
/// long-running database does little else. SQLite takes the zeros for the end of the log.
pub fn lengthen_log(database: &Path, commits: usize) -> Result {
    let mut path = database.as_os_str().to_owned();
    path.push("-wal");
    let mut log = File::options().create(true).append(true).open(path)?;
    let written = log.metadata()?.len() as usize / PAGE_BYTES;
    // Page by page, as the cache would otherwise hold larger pieces, and write those whole.
    for _ in written..(commits * PAGES_A_COMMIT).min(CHECKPOINT_PAGES) {
        log.write_all(&[0; PAGE_BYTES])?;
    }
    Ok(log.sync_all()?)
}
