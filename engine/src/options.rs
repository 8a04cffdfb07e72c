//! How a store is opened.

use std::sync::Arc;
use std::time::Duration;

use crate::env::{Clock, FileSystem, MemoryFileSystem, OsFileSystem, SystemClock};

/// What an opening may do to the store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    /// Write, and create the store if there is none.
    #[default]
    Create,
    /// Write to a store that exists.
    Write,
    /// Read, beside a writer in any process.
    ReadOnly,
}

/// Where flushes, compactions and capture run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Background {
    /// On threads of the store's own.
    #[default]
    Threads,
    /// On the thread whose call makes them due, so that a simulation replays exactly.
    Inline,
}

/// The settings of one opening; none is stored.
#[derive(Clone, Debug)]
pub struct Options {
    /// The memory for tables (a half), capture (an eighth) and queries; 512 MiB by default.
    pub memory_budget_bytes: usize,
    /// Whether to create, write or only read.
    pub access: Access,
    /// How long to wait for another writer to close the store; by default not at all.
    pub lock_wait: Duration,
    /// Where the files are.
    pub file_system: Arc<dyn FileSystem>,
    /// Where commit times come from.
    pub clock: Arc<dyn Clock>,
    /// Where background work runs.
    pub background: Background,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            memory_budget_bytes: 512 << 20,
            access: Access::default(),
            lock_wait: Duration::ZERO,
            file_system: Arc::new(OsFileSystem),
            clock: Arc::new(SystemClock),
            background: Background::default(),
        }
    }
}

impl Options {
    /// A store whose files live in memory, for as long as these options or a clone of them do.
    pub fn in_memory() -> Self {
        Self { file_system: Arc::new(MemoryFileSystem::default()), ..Self::default() }
    }

    /// The size of one memtable. The engine's half of the budget holds one that fills, two that
    /// wait for their flush, and a transaction's writes or a compaction's buffers.
    pub(crate) fn memtable_bytes(&self) -> usize {
        (self.memory_budget_bytes / 9).min(crate::lsm::MAX_MEMTABLE_BYTES)
    }
}
