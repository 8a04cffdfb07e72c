//! One store's life on the simulated disk: work until a fault strikes, restart, compare, go on.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use rowtide::cdc::Error::Failed;
use rowtide::{Access, Error, Isolation, Options, Store};

use super::clock::replayable;
use super::disk::{Disk, Fault, Moment, SyncSite};
use crate::model::{Remains, Workload};

/// Two levels down, so that making the store has a parent to make too.
const PATH: &str = "/data/store";
/// A fault that the store has shrugged off gets so many steps to show its effects.
const STEPS_AFTER_A_FAULT: usize = 3;
const STEPS_PER_BACKUP: u8 = 40;

/// How many faults struck, by what was under way and by kind.
pub(super) type Tally = BTreeMap<(Phase, Fault), u64>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    Working,
    Opening,
}

/// A wrong answer panics, and so does an error that no fault explains.
pub(super) struct Simulation {
    pub(super) disk: Disk,
    pub(super) tally: Tally,
    options: Options,
    seed: u64,
    rng: Rng,
    /// Whether the cache may show what a failed sync has lost, which only a writer can mend.
    cache_may_lie: bool,
    /// The backups that have yet to meet a power cut, and whether each call returned.
    backups: Vec<(Remains, bool)>,
}

impl Simulation {
    pub(super) fn new(seed: u64, left_out: Option<SyncSite>) -> Self {
        let disk = Disk::new(seed, left_out);
        let memory_budget_bytes = [64 << 10, 64 << 10, 128 << 10, 512 << 10][seed as usize % 4];
        let file_system = Arc::new(disk.clone());
        let options = Options { memory_budget_bytes, file_system, ..replayable(seed) };
        let rng = Rng::with_seed(!seed);
        Self {
            disk,
            tally: Tally::new(),
            options,
            seed,
            rng,
            cache_may_lie: false,
            backups: Vec::new(),
        }
    }

    /// Makes the store, and takes it through so many random faults, and those of its openings.
    pub(super) fn run(&mut self, faults: usize) -> Workload {
        drop(self.open_despite_faults());
        let mut workload = self.start();
        for _ in 0..faults {
            let (fault, moment) = self.random_fault(150);
            self.disk.plan(Some((fault, moment)));
            self.work(&mut workload, usize::MAX);
            workload = self.recover(workload.abandon());
        }
        self.disk.plan(None);
        self.back_up(&mut workload).unwrap();
        self.disk.plan(Some((Fault::PowerCut, Moment::AfterCalls(0))));
        let remains = workload.abandon();
        self.lose_power();
        remains.resume(self.open(PATH, Access::Write).unwrap()).unwrap()
    }

    /// So many times, kills the process at a sync, and cuts the power while the next one opens the
    /// store, or soon after: that one must not rely on what it finds only in the cache.
    pub(super) fn run_kills_then_cuts(&mut self, times: usize) {
        let mut workload = self.start();
        for _ in 0..times {
            self.disk.plan(Some((Fault::Kill, Moment::AfterSyncs(self.rng.usize(..20)))));
            self.work(&mut workload, usize::MAX);
            let remains = workload.abandon();
            self.restart(Phase::Working);
            self.disk.plan(Some((Fault::PowerCut, Moment::AfterSyncs(self.rng.usize(2..8)))));
            let remains = match (self.open(PATH, Access::Write), self.disk.struck()) {
                (_, Some(_)) => remains,
                (opened, None) => {
                    self.disk.plan(None);
                    workload = remains.resume(opened.unwrap()).unwrap();
                    let moment = Moment::AfterSyncs(self.rng.usize(..3));
                    self.disk.plan(Some((Fault::PowerCut, moment)));
                    self.work(&mut workload, usize::MAX);
                    workload.abandon()
                }
            };
            workload = self.recover(remains);
        }
    }

    /// Has `fault` strike after exactly so many calls of a run of `steps`. Returns whether it did.
    pub(super) fn run_once(&mut self, fault: Fault, calls: usize, steps: usize) -> bool {
        let mut workload = self.start();
        self.disk.plan(Some((fault, Moment::AfterCalls(calls))));
        self.work(&mut workload, steps);
        let struck = self.disk.struck().is_some();
        if struck {
            self.recover(workload.abandon());
        }
        struck
    }

    fn start(&self) -> Workload {
        let widths = [[2, 5], [1, 12], [3, 3]][self.seed as usize % 3];
        Workload::new(PATH.into(), self.options.clone(), &widths, self.seed).unwrap()
    }

    fn random_fault(&mut self, horizon: usize) -> (Fault, Moment) {
        let crashes = [Fault::PowerCut, Fault::PowerCut, Fault::PowerCut, Fault::Kill];
        let fault = self.rng.choice([&crashes[..], &Fault::ALL].concat()).unwrap();
        let site = self.rng.choice(Vec::from_iter(self.disk.sync_sites()));
        let soon = self.rng.usize(1..=horizon);
        match site.filter(|_| self.rng.u8(..3) == 0) {
            Some(site) => (fault, Moment::AtSync(site, 2 * horizon)),
            None => (fault, Moment::AfterCalls(self.rng.usize(..soon))),
        }
    }

    /// Steps until the planned fault has struck. A process that outlives it tries to go on.
    fn work(&mut self, workload: &mut Workload, steps: usize) {
        let disk = self.disk.clone();
        for _ in (0..steps).take_while(|_| disk.struck().is_none()) {
            let backs_up = self.rng.u8(..STEPS_PER_BACKUP) == 0;
            if let Err(error) = if backs_up { self.back_up(workload) } else { workload.step() } {
                assert!(self.disk.struck().is_some(), "an error without a fault: {error}");
            }
        }
        let Some(fault) = self.disk.struck().filter(|fault| !fault.ends_the_process()) else {
            return;
        };
        for _ in 0..self.rng.usize(..=STEPS_AFTER_A_FAULT) {
            drop(workload.step());
        }
        let is_open = workload.store().begin(Isolation::Serializable).is_ok();
        if is_open && fault != Fault::FailOnce {
            // Reads go on, but for changes that capture can neither store nor hold in memory.
            let outcome = workload.check();
            assert!(matches!(outcome, Ok(()) | Err(Error::Capture(Failed(_)))), "{outcome:?}");
        }
    }

    /// Ends the fault that has struck, now that its process is gone.
    fn restart(&mut self, phase: Phase) {
        let fault = self.disk.struck().expect("only a fault ends a process");
        *self.tally.entry((phase, fault)).or_default() += 1;
        self.disk.plan(None);
        self.cache_may_lie |= matches!(fault, Fault::FailOnce | Fault::FailForGood);
        if fault == Fault::PowerCut {
            self.lose_power();
        }
    }

    /// A backup that returned must survive this. One that did not may refuse to open instead.
    fn lose_power(&mut self) {
        self.disk.plan(None);
        self.disk.lose_power();
        self.cache_may_lie = false;
        for (mut remains, has_returned) in std::mem::take(&mut self.backups) {
            let copy = self.open(&remains.path, Access::Write);
            if has_returned || copy.is_ok() {
                let copy = copy.unwrap();
                copy.verify().unwrap();
                remains.check(&copy).unwrap();
            }
        }
    }

    fn recover(&mut self, mut remains: Remains) -> Workload {
        self.restart(Phase::Working);
        // What a reader has seen must be there for good.
        if !self.cache_may_lie && self.rng.u8(..4) == 0 {
            let reader = self.open(PATH, Access::ReadOnly).unwrap();
            reader.verify().unwrap();
            remains.check(&reader).unwrap();
            drop(reader);
            if self.rng.bool() {
                self.lose_power();
            }
        }
        let store = self.open_despite_faults();
        store.verify().unwrap();
        remains.resume(store).unwrap()
    }

    fn open_despite_faults(&mut self) -> Store {
        loop {
            let fault = (self.rng.u8(..5) < 2).then(|| self.random_fault(25));
            self.disk.plan(fault);
            match (self.open(PATH, Access::Create), self.disk.struck()) {
                (opened, None) => {
                    self.disk.plan(None);
                    self.cache_may_lie = false;
                    return opened.unwrap();
                }
                (opened, Some(_)) => drop(opened),
            }
            self.restart(Phase::Opening);
        }
    }

    fn back_up(&mut self, workload: &mut Workload) -> rowtide::Result<()> {
        let (remains, outcome) = workload.back_up(format!("/copies/{}", self.rng.u64(..)).into());
        self.backups.push((remains, outcome.is_ok()));
        outcome
    }

    fn open(&self, path: impl AsRef<Path>, access: Access) -> rowtide::Result<Store> {
        Store::open_with(path, Options { access, ..self.options.clone() })
    }
}
