//! Identity values, hidden row ids, rowversions and object ids.
//!
//! They rise outside any transaction's isolation, so they never conflict. A commit logs the counters
//! that it drew from, so after a crash none falls below a value that is in use.

use hashbrown::HashMap;
use parking_lot::Mutex;

use crate::catalog::ObjectId;

#[derive(Debug, Default)]
pub(crate) struct Counters(Mutex<HashMap<ObjectId, u64>>);

impl Counters {
    pub(crate) const OBJECT_IDS: ObjectId = ObjectId::new(1);
    pub(crate) const ROW_VERSION: ObjectId = ObjectId::new(2);
    /// Ids up to this one are left for the objects that every store has.
    pub(crate) const LAST_RESERVED_ID: u64 = 99_999;

    pub(crate) fn get(&self, counter: ObjectId) -> u64 {
        self.0.lock().get(&counter).copied().unwrap_or(0)
    }

    pub(crate) fn advance(&self, counter: ObjectId, step: impl FnOnce(u64) -> u64) -> u64 {
        let mut counters = self.0.lock();
        let value = counters.entry(counter).or_default();
        *value = step(*value);
        *value
    }

    pub(super) fn restore(&self, values: &[(ObjectId, u64)]) {
        for &(counter, value) in values {
            self.advance(counter, |current| current.max(value));
        }
    }
}
