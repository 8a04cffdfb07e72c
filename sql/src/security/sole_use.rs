//! `SINGLE_USER`: a database belongs to the session that set it, and once that has ended, to the
//! next that uses it.
//!
//! Only one process writes a store, so who holds a database is kept in memory.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

/// Tells a session from every other of this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SessionKey(u64);

/// The holders, by [`Database::sole_use`](crate::ddl::Database::sole_use).
static HOLDERS: Mutex<BTreeMap<u64, SessionKey>> = Mutex::new(BTreeMap::new());

impl SessionKey {
    /// Takes a database if it is free, and tells whether this session has it.
    pub(super) fn take(self, sole_use: u64) -> bool {
        *HOLDERS.lock().entry(sole_use).or_insert(self) == self
    }
}

/// Lives as long as a session, and then frees the databases that it holds.
pub(crate) struct Presence(SessionKey);

impl Presence {
    pub(crate) fn begin() -> Self {
        static BEGUN: AtomicU64 = AtomicU64::new(0);
        Self(SessionKey(BEGUN.fetch_add(1, Ordering::Relaxed)))
    }

    pub(super) fn key(&self) -> SessionKey {
        self.0
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        HOLDERS.lock().retain(|_, holder| *holder != self.0);
    }
}
