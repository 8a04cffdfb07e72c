//! What is left of a workload after its process has died: the model, and what is in doubt.

use std::path::PathBuf;

use fastrand::Rng;
use rowtide::cdc::Loss;
use rowtide::{Lsn, Options, Result, Store};

use super::state::{Change, Model};
use super::{Workload, check, consumers};

/// What a call that failed may have done all the same.
#[derive(Default)]
pub(super) struct Doubt {
    /// The model after a commit whose outcome is unknown, and that commit's operations.
    pub(super) commit: Option<(Model, Vec<(usize, Change)>)>,
    /// How far a scan by hand was to go. It may have got part of the way.
    pub(super) scan: Option<Lsn>,
}

impl Doubt {
    /// Brings `model` to what `store` shows, which must be all of the commit or none of it.
    fn settle(&mut self, store: &Store, model: &mut Model) {
        let (found, acknowledged) = (store.snapshot().lsn(), model.last_lsn());
        assert!(found >= acknowledged, "commit {acknowledged} is lost: the store ends at {found}");
        if found > acknowledged {
            let (after, operations) = self.commit.take().expect("a commit that nobody made");
            assert_eq!(found.get(), acknowledged.get() + operations.len() as u64 + 1);
            *model = after;
            model.commit(found, operations);
        }
    }

    /// The model with a stopped job as far on as it is in `store`.
    pub(super) fn as_scanned(&self, store: &Store, model: &Model) -> Result<Model> {
        let Some((from, to)) = model.stopped_at.zip(self.scan) else { return Ok(model.clone()) };
        let scanned = store.cdc().view(store.changes(&model.instances[0].name)?.id())?.scanned();
        assert!((from..=to).contains(&scanned), "{scanned} is not from {from} to {to}");
        Ok(Model { stopped_at: Some(scanned), ..model.clone() })
    }
}

pub(crate) struct Remains {
    pub(crate) path: PathBuf,
    pub(super) options: Options,
    pub(super) model: Model,
    pub(super) doubt: Doubt,
    pub(super) rng: Rng,
}

impl Remains {
    /// Compares an opening with the model. A commit that it shows counts as acknowledged from now on.
    pub(crate) fn check(&mut self, store: &Store) -> Result<()> {
        self.doubt.settle(store, &mut self.model);
        check::everything(store, &self.doubt.as_scanned(store, &self.model)?, &mut self.rng)
    }

    /// Takes in a salvage, after which `store` has been opened.
    pub(crate) fn give_up(&mut self, losses: &[Loss], store: &Store) -> Result<()> {
        for instance in &mut self.model.instances {
            let loss = losses.iter().find(|loss| loss.instance == instance.name);
            instance.start = loss.map_or(instance.start, |loss| loss.through.next());
        }
        if !losses.is_empty() {
            self.model.commit(store.snapshot().lsn(), Vec::new());
        }
        consumers::reset_expired(store, &mut self.model)
    }

    /// Checks the store that has been opened for writing again, and goes on with it.
    pub(crate) fn resume(mut self, store: Store) -> Result<Workload> {
        self.check(&store)?;
        self.model = std::mem::take(&mut self.doubt).as_scanned(&store, &self.model)?;
        Ok(Workload::from_remains(self, store))
    }
}
