//! Capture alone: its job is stopped while the changes are written, and then started.

use std::path::Path;

use rowtide::Isolation;
use rowtide::cdc::JobKind;
use rowtide_benches::Shop;
use rowtide_workload::{Backlog, Change, Field, KeyKind, Order, Result, Writer};

/// The shop, with its capture job stopped.
pub(crate) struct StoppedShop(Shop);

impl Writer for StoppedShop {
    fn load(directory: &Path, key_kind: KeyKind, rows: &[Order]) -> Result<Self> {
        let shop = Shop::load(directory, key_kind, rows)?;
        shop.store.write_with(Isolation::Serializable, |tx| {
            shop.store.cdc().stop_job(tx, "main", JobKind::Capture)
        })?;
        Ok(Self(shop))
    }

    fn commit(&mut self, changes: &[Change]) -> Result {
        self.0.commit(changes)
    }

    fn settle(&mut self) -> Result {
        self.0.settle()?;
        match self.0.changes.all(..)?.next() {
            None => Ok(()),
            Some(_) => Err("changes were captured before the clock started".into()),
        }
    }

    fn visit_rows(&mut self, visit: &mut dyn FnMut(&[Field])) -> Result {
        self.0.visit_rows(visit)
    }

    fn visit_changes(&mut self, visit: &mut dyn FnMut(u8, &[Field])) -> Result {
        self.0.visit_changes(visit)
    }
}

impl Backlog for StoppedShop {
    /// Until the last change is compressed and synced.
    fn work_off(&mut self) -> Result {
        let store = &self.0.store;
        store.write_with(Isolation::Serializable, |tx| {
            store.cdc().start_job(tx, "main", JobKind::Capture)
        })?;
        Ok(store.cdc().flush()?)
    }

    fn rounds(_: usize) -> usize {
        1
    }
}
