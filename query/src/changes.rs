//! The handle on one capture instance's changes.

use std::fmt;
use std::ops::RangeBounds;
use std::sync::Arc;

use rowtide_capture::{Capture, Instance, View};
use rowtide_engine::{Engine, Lsn, ObjectId};

use crate::{AllChanges, Batches, NetChanges, Query, Result};

/// The changes of one capture instance. While the capture job runs, every call sees each commit
/// that was acknowledged before it.
///
/// A range is one of commit LSNs. `..` is all that is kept, and a range that starts just past the
/// newest commit is empty. One that reaches changes that are gone or still to come is an error.
#[derive(Clone)]
pub struct Changes {
    capture: Capture,
    instance: ObjectId,
}

impl Changes {
    /// The handle on `instance`. Its calls fail once that instance is disabled.
    pub fn new(capture: Capture, instance: ObjectId) -> Self {
        Self { capture, instance }
    }

    /// The id of the instance.
    pub fn id(&self) -> ObjectId {
        self.instance
    }

    /// The instance as it now stands.
    pub fn instance(&self) -> Result<Arc<Instance>> {
        Ok(Arc::clone(self.view()?.instance()))
    }

    /// The lowest LSN that a range may start at.
    pub fn min_lsn(&self) -> Result<Lsn> {
        Ok(self.view()?.min_lsn())
    }

    /// The newest captured commit of the instance's database; zero if there is none yet.
    pub fn max_lsn(&self) -> Result<Lsn> {
        Ok(self.view()?.max_lsn().unwrap_or(Lsn::ZERO))
    }

    /// Every insert, update and delete in `range`, in the order in which they were made.
    pub fn all(&self, range: impl RangeBounds<Lsn>) -> Result<Batches> {
        self.query_all().read(range)
    }

    /// One row for each key that `range` changed, in the order of the keys' last changes.
    pub fn net(&self, range: impl RangeBounds<Lsn>) -> Result<Batches> {
        self.query_net().read(range)
    }

    /// [`all`](Self::all), with options.
    pub fn query_all(&self) -> AllChanges {
        Query::new(self.clone())
    }

    /// [`net`](Self::net), with options.
    pub fn query_net(&self) -> NetChanges {
        Query::new(self.clone())
    }

    pub(crate) fn view(&self) -> Result<View> {
        Ok(self.capture.view(self.instance)?)
    }

    pub(crate) fn engine(&self) -> &Engine {
        self.capture.engine()
    }
}

impl fmt::Debug for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Changes").field("instance", &self.instance).finish_non_exhaustive()
    }
}
