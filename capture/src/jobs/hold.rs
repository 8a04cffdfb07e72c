//! Holding cleanup back for a reader who has not finished.
//!
//! Every way of losing changes (scheduled or manual cleanup, disabling, dropping the table) asks
//! [`Holds::slowest`] first, and nothing else.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rowtide_engine::{Lsn, ObjectId};

use crate::Capture;
use crate::catalog::Instance;
use crate::error::{Error, Result};

/// Keeps an instance's changes from some LSN on, until it is dropped. It is not stored.
#[derive(Debug)]
#[must_use = "dropping a hold releases it"]
pub struct Hold(Arc<Position>);

#[derive(Debug)]
struct Position {
    instance: ObjectId,
    holder: String,
    from: AtomicU64,
}

impl Hold {
    /// Lets go of the changes below `from`.
    pub fn advance(&self, from: Lsn) {
        self.0.from.fetch_max(from.get(), Ordering::Relaxed);
    }
}

#[derive(Default)]
pub(crate) struct Holds(Mutex<Vec<Weak<Position>>>);

impl Holds {
    /// The lowest LSN that someone still needs of an instance, and who that is.
    pub(super) fn slowest(&self, instance: ObjectId) -> Option<(Lsn, String)> {
        let positions = self.0.lock();
        let held = positions
            .iter()
            .filter_map(Weak::upgrade)
            .filter(|position| position.instance == instance);
        held.map(|position| {
            (Lsn::new(position.from.load(Ordering::Relaxed)), position.holder.clone())
        })
        .min()
    }
}

impl Capture {
    /// Stops cleanups that begin from now on at `from`, and refuses to disable the instance while
    /// it has changes from there on. Refusals name `holder`.
    pub fn hold(&self, instance: ObjectId, holder: &str, from: Lsn) -> Hold {
        let position =
            Arc::new(Position { instance, holder: holder.to_owned(), from: from.get().into() });
        let mut positions = self.holds().0.lock();
        positions.retain(|position| position.strong_count() > 0);
        positions.push(Arc::downgrade(&position));
        Hold(position)
    }

    pub(crate) fn check_not_held(&self, instance: &Instance) -> Result<()> {
        let Some((from, holder)) = self.holds().slowest(instance.id()) else { return Ok(()) };
        let view = self.view(instance.id())?;
        // Behind a stopped job there may be changes that nobody has seen yet.
        if view.is_stopped() || !view.blocks(from, Lsn::MAX)?.is_empty() {
            return Err(Error::InstanceHeld { instance: instance.name().to_owned(), holder });
        }
        Ok(())
    }
}
