//! What a view, function or procedure of the system has at hand while it answers.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rowtide::types::{DateTime, Value};
use rowtide::{Catalog, Stamp, Store};

use super::listing::{Listed, Listing};
use crate::ddl::records::same_name;
use crate::exec::{Catalogs, Lookup};
use crate::security::{Caller, Permission};
use crate::session::Call;
use crate::{Error, Result, cdc};

pub(super) fn catalog<'a>(lookup: &Lookup<'a>) -> Result<&'a Catalog> {
    let missing = || Error::unsupported("system views and functions here");
    Ok(lookup.catalogs.store.ok_or_else(missing)?)
}

/// Who asks, in which database. It lives as long as a plan, and so under one catalog: what it
/// remembers from one row to the next cannot go stale.
pub(crate) struct Viewer {
    pub caller: Caller,
    pub instance: cdc::LastInstance,
    /// Whether capture is enabled in the database.
    pub is_captured: OnceLock<bool>,
    listing: Mutex<Option<(String, Arc<Listing>)>>,
}

impl Viewer {
    /// Fails if `database` is closed to the caller.
    pub(super) fn new(catalog: &Catalog, caller: &Caller, database: &str) -> Result<Self> {
        let is_there = same_name(caller.database(), database);
        let caller = if is_there { caller.clone() } else { caller.using(catalog, database)? };
        let (instance, is_captured, listing) = Default::default();
        Ok(Self { caller, instance, is_captured, listing })
    }

    pub(crate) fn inquire<'a>(
        &'a self,
        lookup: &'a Lookup<'a>,
        arguments: &'a [Value<'a>],
    ) -> Result<Inquiry<'a>> {
        let (caller, database) = (&self.caller, self.caller.database());
        Ok(Inquiry { lookup, catalog: catalog(lookup)?, caller, database, viewer: self, arguments })
    }
}

/// One scan of a view, or one call.
pub(crate) struct Inquiry<'a> {
    pub lookup: &'a Lookup<'a>,
    pub catalog: &'a Catalog,
    pub caller: &'a Caller,
    pub database: &'a str,
    pub viewer: &'a Viewer,
    pub arguments: &'a [Value<'a>],
}

impl<'a> Inquiry<'a> {
    /// Lets a procedure ask as a view would, with its parameters as the arguments.
    pub(crate) fn of_call<T>(
        call: &Call<'_, '_>,
        answer: impl FnOnce(&Inquiry<'_>) -> Result<T>,
    ) -> Result<T> {
        let catalog = call.catalog();
        let catalogs = Catalogs { store: Some(&catalog), temporary: None, variable: None };
        let viewer = Viewer::new(&catalog, call.caller(), call.caller().database())?;
        answer(&viewer.inquire(&Lookup { host: call.state(), catalogs }, call.values())?)
    }

    pub(crate) fn store(&self) -> &'a Store {
        self.lookup.host.store()
    }

    /// An argument that is text. It is `None` if it is NULL or was left out, like the others below.
    pub(crate) fn text(&self, argument: usize) -> Option<&'a str> {
        self.arguments.get(argument)?.as_text()
    }

    pub(crate) fn int(&self, argument: usize) -> Option<i64> {
        self.arguments.get(argument)?.as_int()
    }

    pub(crate) fn bytes(&self, argument: usize) -> Option<&'a [u8]> {
        self.arguments.get(argument)?.as_bytes()
    }

    /// The time of a commit, or the present for one that is still to be made.
    pub(crate) fn time_of(&self, stamp: Stamp) -> DateTime {
        if stamp == Stamp::PENDING { self.store().now() } else { stamp.time }
    }

    /// Whether the caller has a permission on the database.
    pub(crate) fn may(&self, permission: Permission) -> Result<bool> {
        self.caller.has_on_database(self.catalog, permission, self.database)
    }

    /// The objects of a database that the caller may see.
    pub(super) fn listing_of(&self, database: &str) -> Result<Arc<Listing>> {
        let mut last = self.viewer.listing.lock();
        if let Some((_, listing)) = last.as_ref().filter(|(known, _)| same_name(known, database)) {
            return Ok(Arc::clone(listing));
        }
        let listing = Listing::of_database(self, database)?;
        *last = Some((database.to_owned(), Arc::clone(&listing)));
        Ok(listing)
    }

    /// The visible objects of this database, with those of the system.
    pub(super) fn all_objects(&self) -> Result<Vec<Arc<Listed>>> {
        Ok(self.listing_of(self.database)?.objects().to_vec())
    }

    /// The rows of `sys.objects`.
    pub(super) fn objects(&self) -> Result<impl Iterator<Item = Arc<Listed>> + use<>> {
        Ok(self.all_objects()?.into_iter().filter(|object| !object.is_system()))
    }

    /// The objects of some kinds, such as `["U", "V"]`.
    pub(super) fn objects_of(&self, kinds: &[&str]) -> Result<Vec<Arc<Listed>>> {
        Ok(self.objects()?.filter(|object| kinds.contains(&object.kind.code)).collect())
    }

    /// A visible object of this database.
    pub(super) fn object(&self, id: i64) -> Result<Option<Arc<Listed>>> {
        Ok(self.listing_of(self.database)?.by_id(id).cloned())
    }
}
