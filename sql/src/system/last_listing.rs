//! The listing that a session made last, which serves its next statements too.
//!
//! Invariant: a listing follows from its caller and its catalogs, but for the dates of objects
//! that are not yet committed. A catalog that is held never changes, so the same address means the
//! same catalog.

use std::cell::RefCell;
use std::sync::Arc;

use rowtide::Catalog;

use super::listing::Listing;
use crate::Result;
use crate::security::Caller;

#[derive(Default)]
pub(crate) struct LastListing(RefCell<Option<Kept>>);

struct Kept {
    caller: Caller,
    catalogs: [Option<Arc<Catalog>>; 2],
    listing: Arc<Listing>,
}

impl LastListing {
    /// What `list` gives, which is called only if the caller or a catalog has changed.
    pub(super) fn get(
        &self,
        caller: &Caller,
        catalogs: [Option<&Arc<Catalog>>; 2],
        list: impl FnOnce() -> Result<Listing>,
    ) -> Result<Arc<Listing>> {
        let is_current = |kept: &Kept| {
            let seen = kept.catalogs.each_ref().map(|own| own.as_ref().map(Arc::as_ptr));
            kept.caller == *caller && seen == catalogs.map(|own| own.map(Arc::as_ptr))
        };
        let kept = match self.0.take().filter(is_current) {
            Some(kept) => kept,
            None => Kept {
                caller: caller.clone(),
                catalogs: catalogs.map(Option::<&_>::cloned),
                listing: Arc::new(list()?),
            },
        };
        Ok(Arc::clone(&self.0.borrow_mut().insert(kept).listing))
    }
}
