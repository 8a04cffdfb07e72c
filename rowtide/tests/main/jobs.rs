//! The capture job: stopping, scanning by hand, settings and heartbeats.

use std::path::Path;

use rowtide::cdc::{
    self, Error as Refusal, JobChanges, JobKind, JobSetting, JobSettings, Outcome, ScanLimits,
};
use rowtide::{CaptureOptions, Options};

use crate::support::{MAIN, MINUTE, Shop, assert_refused, ids, two_columns};

fn stop(shop: &Shop) -> cdc::Result<()> {
    shop.edit(|cdc, tx| cdc.stop_job(tx, MAIN, JobKind::Capture))
}

fn start(shop: &Shop) -> cdc::Result<()> {
    shop.edit(|cdc, tx| cdc.start_job(tx, MAIN, JobKind::Capture))
}

fn change(shop: &Shop, kind: JobKind, changes: JobChanges) -> cdc::Result<()> {
    shop.edit(|cdc, tx| cdc.change_job(tx, MAIN, kind, &changes))
}

fn jobs(shop: &Shop) -> Vec<cdc::Job> {
    cdc::jobs(&shop.store.catalog(), MAIN).unwrap()
}

#[test]
fn a_stopped_job_holds_the_log_and_loses_nothing() {
    let options = Options { memory_budget_bytes: 64 << 10, ..Options::in_memory() };
    let mut shop = Shop::with(Path::new("shop"), options, CaptureOptions::sql_server());
    shop.insert(0);
    stop(&shop).unwrap();
    let held_from = shop.store.engine().log().durable().position;
    for id in 1..200 {
        shop.store.write(|tx| tx.insert(&shop.table, (id, "x".repeat(2000)))).unwrap();
    }
    shop.store.flush().unwrap();
    shop.reopen();
    assert_eq!(shop.ids(), [0]);
    assert!(shop.store.cdc().holds_log(MAIN) && !jobs(&shop)[0].running);
    assert_refused!(stop(&shop), Refusal::JobNotRunning { .. });

    start(&shop).unwrap();
    assert_eq!(shop.ids(), Vec::from_iter(0..200));
    assert_refused!(start(&shop), Refusal::JobRunning { .. });
    shop.store.flush().unwrap();
    assert!(shop.store.engine().log().start() > held_from);
}

#[test]
fn databases_are_stopped_and_caught_up_apart() {
    let mut shop = Shop::new();
    let other = shop.store.create_table(two_columns("other.dbo.u")).unwrap();
    shop.store.enable_capture(&other, CaptureOptions::default()).unwrap();
    let insert_in_both = |shop: &Shop, id: i64| {
        shop.store
            .write(|tx| {
                [&shop.table, &other].iter().try_for_each(|table| tx.insert(table, (id, "new")))
            })
            .unwrap();
    };
    let both = |shop: &Shop| (shop.ids(), ids(&shop.store.changes("other.dbo_u").unwrap()));
    insert_in_both(&shop, 1);
    stop(&shop).unwrap();
    insert_in_both(&shop, 2);
    assert_eq!(both(&shop), (vec![1], vec![1, 2]));

    shop.reopen();
    start(&shop).unwrap();
    insert_in_both(&shop, 3);
    assert_eq!(both(&shop), (vec![1, 2, 3], vec![1, 2, 3]));
    assert!(
        shop.store.cdc().commits("other").unwrap().range(..).all(|commit| commit
            .unwrap()
            .instances
            .len()
            <= 1)
    );
}

#[test]
fn a_manual_scan_takes_whole_transactions_in_cycles() {
    let mut shop = Shop::new();
    let limits = |max_transactions, max_scans| ScanLimits { max_transactions, max_scans };
    assert_refused!(shop.store.cdc().scan(MAIN, limits(0, 1)), Refusal::SettingOutOfRange { .. });
    assert_refused!(shop.store.cdc().scan(MAIN, limits(1, 1)), Refusal::ScanWhileJobRuns { .. });
    stop(&shop).unwrap();
    let lsns: Vec<_> = (1..=7).map(|id| shop.insert(id)).collect();

    assert_eq!(shop.store.cdc().scan(MAIN, limits(2, 2)).unwrap(), 4);
    let sessions = shop.store.cdc().scan_sessions(MAIN);
    let seen = sessions
        .iter()
        .map(|scan| (scan.id, scan.transactions, scan.last_commit.map(|commit| commit.lsn)));
    assert_eq!(
        Vec::from_iter(seen),
        [(0, 4, Some(lsns[3])), (1, 0, None), (2, 2, Some(lsns[1])), (3, 2, Some(lsns[3]))]
    );

    shop.reopen();
    assert_eq!(shop.ids(), [1, 2, 3, 4]);
    assert_eq!(shop.store.cdc().scan(MAIN, ScanLimits::default()).unwrap(), 3);
    assert_eq!(shop.ids(), Vec::from_iter(1..=7));
}

#[test]
fn only_the_last_32_scans_are_remembered_and_empty_ones_share_a_row() {
    let shop = Shop::new();
    stop(&shop).unwrap();
    change(
        &shop,
        JobKind::Capture,
        JobChanges { max_transactions: Some(2), ..JobChanges::default() },
    )
    .unwrap();
    (0..80).for_each(|id| _ = shop.insert(id));
    start(&shop).unwrap();
    stop(&shop).unwrap();
    (0..3).for_each(|_| _ = shop.store.cdc().scan(MAIN, ScanLimits::default()).unwrap());

    let sessions = shop.store.cdc().scan_sessions(MAIN);
    let [total, full @ .., empty] = &sessions[..] else { panic!("{sessions:?}") };
    assert_eq!((total.transactions, total.changes, full.len(), empty.empty_scans), (80, 80, 31, 3));
    assert!(full.iter().all(|scan| scan.transactions == 2));
}

#[test]
fn settings_are_checked_and_survive_reopening() {
    let mut shop = Shop::new();
    let none = JobChanges::default();
    assert_eq!(
        jobs(&shop).iter().map(|job| job.name.as_str()).collect::<Vec<_>>(),
        ["cdc.main_capture", "cdc.main_cleanup"]
    );
    assert_refused!(
        change(
            &shop,
            JobKind::Cleanup,
            JobChanges { max_scans: Some(1), retention_minutes: Some(0), ..none }
        ),
        Refusal::SettingOfOtherJob { setting: JobSetting::MaxScans, .. }
    );
    assert_refused!(
        change(
            &shop,
            JobKind::Capture,
            JobChanges { max_scans: Some(0), polling_seconds: Some(86_400), ..none }
        ),
        Refusal::SettingOutOfRange { setting: JobSetting::PollingSeconds, .. }
    );

    change(&shop, JobKind::Capture, JobChanges { continuous: Some(false), ..none }).unwrap();
    assert_eq!(jobs(&shop)[0].settings.polling_seconds, 0);
    change(&shop, JobKind::Capture, JobChanges { polling_seconds: Some(9), ..none }).unwrap();
    change(&shop, JobKind::Cleanup, JobChanges { retention_minutes: Some(60), ..none }).unwrap();
    shop.reopen();
    let zero = JobSettings::default();
    let capture = JobSettings {
        max_transactions: 500,
        max_scans: 10,
        continuous: true,
        polling_seconds: 9,
        ..zero
    };
    let cleanup = JobSettings { retention_minutes: 60, threshold: 5000, ..zero };
    assert_eq!(jobs(&shop).iter().map(|job| job.settings).collect::<Vec<_>>(), [capture, cleanup]);
}

#[test]
fn a_job_that_is_not_continuous_makes_its_scans_and_stops() {
    let shop = Shop::new();
    shop.edit(|cdc, tx| cdc.drop_job(tx, MAIN, JobKind::Capture)).unwrap();
    assert_refused!(start(&shop), Refusal::NoSuchJob { .. });
    (1..=3).for_each(|id| _ = shop.insert(id));
    assert!(shop.ids().is_empty());

    let once = JobChanges {
        continuous: Some(false),
        max_transactions: Some(1),
        max_scans: Some(2),
        ..JobChanges::default()
    };
    for outcome in [Outcome::Done, Outcome::Unchanged] {
        assert_eq!(
            shop.edit(|cdc, tx| cdc.add_job(tx, MAIN, JobKind::Capture, &once)).unwrap(),
            outcome
        );
    }
    start(&shop).unwrap();
    assert_eq!((shop.ids(), jobs(&shop)[0].running), (vec![1, 2], false));
}

#[test]
fn a_running_job_told_not_to_be_continuous_stops_at_the_next_opening() {
    let mut shop = Shop::new();
    change(
        &shop,
        JobKind::Capture,
        JobChanges { continuous: Some(false), ..JobChanges::default() },
    )
    .unwrap();
    shop.insert(1);
    shop.reopen();
    shop.insert(2);
    assert_eq!(shop.ids(), [1]);
}

#[test]
fn an_idle_database_gets_a_heartbeat_every_five_minutes() {
    let shop = Shop::new();
    let untracked = shop.store.create_table(two_columns("u")).unwrap();
    let last_after = |seconds| {
        shop.clock.advance(seconds);
        shop.store.cdc().run_due_jobs().unwrap();
        shop.store.cdc().commits(MAIN).unwrap().range(..).next_back().unwrap().unwrap()
    };
    let inserted = shop.insert(1);
    shop.store.write(|tx| tx.insert(&untracked, (1, "new"))).unwrap();
    assert_eq!(last_after(5 * MINUTE - 1).stamp.lsn, inserted);
    assert_eq!(shop.store.cdc().run_due_jobs().unwrap().as_secs(), 1);

    let beat = last_after(1);
    assert!(beat.stamp.lsn > inserted && beat.instances.is_empty());
    assert_eq!(last_after(MINUTE), beat);
    stop(&shop).unwrap();
    assert_eq!(last_after(60 * MINUTE), beat);
}
