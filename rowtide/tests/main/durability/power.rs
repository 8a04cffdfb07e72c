//! Crashes and failing disks. `scripts/crash.sh` runs the long tests, which are ignored here.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use rowtide::{Options, Store};

use super::clock::replayable;
use super::disk::{Disk, Fault, Moment, SyncSite};
use super::hazards::rely_on_a_consumers_last_call;
use super::simulation::{Simulation, Tally};
use crate::support::{seeds, two_columns};

/// The faults of one store's life, besides those in its openings.
const FAULTS: usize = 12;

fn run(seed: u64) -> Simulation {
    let mut simulation = Simulation::new(seed, None);
    let outcome = catch_unwind(AssertUnwindSafe(|| drop(simulation.run(FAULTS))));
    assert!(outcome.is_ok(), "replay it with ROWTIDE_SEEDS={seed}..{}", seed + 1);
    simulation
}

#[test]
fn random_faults_leave_whole_commits_and_every_acknowledged_one() {
    seeds(0..6).for_each(|seed| drop(run(seed)));
}

#[test]
fn the_power_may_fail_just_after_recovery_from_a_kill() {
    seeds(0..2).for_each(|seed| Simulation::new(seed, None).run_kills_then_cuts(FAULTS / 2));
}

#[test]
fn a_seed_replays_exactly() {
    let life = || {
        let mut simulation = Simulation::new(1, None);
        let workload = simulation.run(FAULTS);
        let store = workload.store();
        let files = store.engine().directory().child("tables").list().unwrap();
        (simulation.tally, store.snapshot().stamp(), store.engine().log().durable(), files)
    };
    assert_eq!(life(), life());
}

/// Returns the number of calls.
fn strike_every_call(fault: Fault, seed: u64, steps: usize) -> usize {
    let strikes = |&calls: &usize| Simulation::new(seed, None).run_once(fault, calls, steps);
    (0..).take_while(strikes).count()
}

#[test]
fn the_power_may_fail_at_any_call() {
    assert!(strike_every_call(Fault::PowerCut, 4, 12) > 50);
}

#[test]
fn any_one_call_may_fail() {
    assert!(strike_every_call(Fault::FailOnce, 4, 6) > 20);
}

#[test]
fn the_disk_may_fill_at_any_write() {
    assert!(strike_every_call(Fault::DiskFull, 4, 12) > 15);
}

#[test]
fn a_new_store_survives_though_the_maker_of_its_parent_died() {
    for seed in 0..40 {
        let (disk, calls) = (Disk::new(seed, None), seed as usize % 8);
        let open = || {
            let options = Options { file_system: Arc::new(disk.clone()), ..replayable(0) };
            Store::open_with("/a/b/store", options)
        };
        disk.plan(Some((Fault::Kill, Moment::AfterCalls(calls))));
        open().unwrap_err();
        disk.plan(None);
        open().unwrap().create_table(two_columns("t")).unwrap();
        disk.lose_power();
        open().unwrap().table("t").unwrap();
    }
}

fn sync_sites() -> BTreeSet<SyncSite> {
    (0..20).flat_map(|seed| run(seed).disk.sync_sites()).collect()
}

/// The first seed with which the simulation fails if the syncs from `site` do nothing.
fn first_to_notice(site: SyncSite, seeds: u64) -> Option<u64> {
    let live = |seed, left_out| {
        Simulation::new(seed, left_out).run(FAULTS);
        Simulation::new(seed, left_out).run_kills_then_cuts(FAULTS);
        rely_on_a_consumers_last_call(seed, left_out);
    };
    let seed = (0..seeds).find(|&seed| catch_unwind(|| live(seed, Some(site))).is_err());
    // With the sync, the same seed must pass.
    seed.inspect(|&seed| live(seed, None))
}

#[test]
fn without_the_sync_of_a_commit_the_simulation_fails() {
    let sites = run(0).disk.sync_sites();
    let commit = sites.iter().find(|site| site.file().ends_with("log/writer.rs")).unwrap();
    assert!(first_to_notice(commit, 4).is_some());
}

#[test]
#[ignore = "needs a release build"]
fn without_any_one_sync_the_simulation_fails() {
    let unnoticed = sync_sites().into_iter().filter(|site| {
        let seed = first_to_notice(site, 3000);
        println!("sync at {site}: noticed by seed {seed:?}");
        seed.is_none()
    });
    assert_eq!(unnoticed.collect::<Vec<_>>(), [] as [SyncSite; 0]);
}

#[test]
#[ignore = "takes minutes in a release build"]
fn a_hundred_thousand_crashes() {
    let mut total = Tally::new();
    for seed in seeds(0..u64::MAX) {
        for (kind, count) in run(seed).tally {
            *total.entry(kind).or_default() += count;
        }
        let crashes = total.iter().filter(|((_, fault), _)| fault.ends_the_process());
        if crashes.map(|(_, count)| count).sum::<u64>() >= 100_000 {
            return println!("up to seed {seed}: {total:#?}");
        }
    }
}
