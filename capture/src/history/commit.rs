//! One row of a commit index.

use std::sync::Arc;

use rowtide_engine::log::Origin;
use rowtide_engine::types::DateTime;
use rowtide_engine::{Lsn, ObjectId, Stamp};

/// A commit that changed captured rows, enabled an instance or was a heartbeat.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Commit {
    /// Its LSN and time.
    pub stamp: Stamp,
    /// When its transaction began.
    pub began: DateTime,
    /// The LSN of its first row operation, or its own if it has none.
    pub first_lsn: Lsn,
    /// Its author and tags.
    pub origin: Arc<Origin>,
    /// The instances that it has changes in, by id; none in what SQL Server calls a dummy row.
    pub instances: Arc<[ObjectId]>,
}

impl Commit {
    /// Roughly its bytes in memory, if it shared nothing.
    pub(super) fn weight(&self) -> usize {
        let tags = self.origin.tags.iter().map(|tag| size_of_val(tag) + tag.0.len() + tag.1.len());
        size_of::<Self>()
            + size_of_val(&*self.instances)
            + self.origin.author.as_ref().map_or(0, String::len)
            + tags.sum::<usize>()
    }
}
