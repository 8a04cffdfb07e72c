//! Cleanup: by hand, by the job, and what holds it back.

use std::ops::Bound;
use std::path::Path;
use std::time::Duration;

use rowtide::cdc::{self, Error as Refusal, JobChanges, JobKind, Retention};
use rowtide::{CaptureOptions, Lsn, Options, QueryError};

use crate::support::{DAY, MAIN, MINUTE, Shop, assert_refused, ids, noise, numbers, two_columns};

fn clean(shop: &Shop, mark: Lsn) -> cdc::Result<Lsn> {
    shop.edit(|cdc, tx| cdc.clean_instance(tx, MAIN, "dbo_t", Some(mark), 5000))
}

fn run_job(shop: &Shop) {
    shop.edit(|cdc, tx| cdc.start_job(tx, MAIN, JobKind::Cleanup)).unwrap();
}

/// Inserts 1, 2 and 3, and four days later 4. Three days' retention keeps 3, the last one expired.
fn age(shop: &Shop) -> Vec<Lsn> {
    let mut lsns: Vec<_> = (1..=3).map(|id| shop.insert(id)).collect();
    shop.clock.advance(4 * DAY);
    lsns.push(shop.insert(4));
    lsns
}

fn insert_noise(shop: &Shop, ids: std::ops::Range<i64>) -> Lsn {
    let mut rng = fastrand::Rng::with_seed(ids.start as u64);
    shop.clock.advance(1);
    let written = shop.store.write(|tx| {
        ids.clone().try_for_each(|id| tx.insert(&shop.table, (id, noise(&mut rng, 100))))
    });
    written.unwrap().lsn.unwrap()
}

#[test]
fn a_manual_mark_must_be_a_commit_and_never_falls() {
    let mut shop = Shop::new();
    let second = shop
        .store
        .enable_capture(&shop.table, CaptureOptions::sql_server().name("second"))
        .unwrap();
    let lsns = age(&shop);
    assert_refused!(clean(&shop, lsns[1].previous()), Refusal::MarkIsNoCommit { .. });
    assert_refused!(
        shop.edit(|cdc, tx| cdc.clean_instance(tx, MAIN, "dbo_t", None, 0)),
        Refusal::SettingOutOfRange { .. }
    );
    assert_refused!(
        shop.edit(|cdc, tx| cdc.clean_instance(tx, MAIN, "missing", None, 1)),
        Refusal::NoSuchInstance { .. }
    );

    assert_eq!(clean(&shop, lsns[2]).unwrap(), lsns[2]);
    assert_eq!(clean(&shop, lsns[2]).unwrap(), lsns[2]);
    assert_refused!(clean(&shop, lsns[1]), Refusal::MarkBelowCurrent { .. });
    assert_eq!(ids(&second), [1, 2, 3, 4]);
    assert!(shop.changes().all(lsns[1]..).is_err());

    // The commit index keeps what any instance still needs.
    assert!(shop.store.cdc().commits(MAIN).unwrap().get(lsns[0]).unwrap().is_some());
    shop.store.disable_capture(&second).unwrap();
    shop.reopen();
    assert_eq!(shop.store.cdc().commits(MAIN).unwrap().range(..).count(), 2);
    assert_eq!((shop.ids(), shop.instance().removed_through()), (vec![3, 4], Some(lsns[1])));
}

#[test]
fn commits_that_share_a_time_are_kept_together() {
    let shop = Shop::new();
    shop.insert(1);
    let first = shop.insert(2);
    shop.clock.advance(-1);
    assert_eq!(clean(&shop, shop.insert(3)).unwrap(), first);
    assert_eq!(shop.ids(), [2, 3]);
}

#[test]
fn the_job_counts_back_from_the_last_commit_and_not_from_the_clock() {
    let shop = Shop::new();
    (1..=3).for_each(|id| _ = shop.insert(id));
    shop.clock.advance(30 * DAY);
    run_job(&shop);
    assert_eq!(shop.ids(), [1, 2, 3]);
    shop.store.cdc().heartbeat(MAIN).unwrap();
    run_job(&shop);
    assert_eq!(shop.ids(), [3]);
}

#[test]
fn the_job_runs_at_two_and_on_opening_if_it_missed_that() {
    let mut shop = Shop::new();
    let minute = JobChanges { retention_minutes: Some(1), ..JobChanges::default() };
    shop.edit(|cdc, tx| cdc.change_job(tx, MAIN, JobKind::Cleanup, &minute)).unwrap();
    let ids_after = |shop: &Shop, seconds| {
        shop.clock.advance(seconds);
        shop.store.cdc().run_due_jobs().unwrap();
        shop.ids()
    };
    (1..=2).for_each(|id| _ = shop.insert(id));
    assert_eq!(ids_after(&shop, 14 * 60 * MINUTE - 3), [1, 2]);
    assert_eq!(ids_after(&shop, 1), [2]);

    (3..=4).for_each(|id| _ = shop.insert(id));
    assert_eq!(ids_after(&shop, 10 * MINUTE), [2, 3, 4]);
    shop.clock.advance(DAY);
    shop.reopen();
    assert_eq!(shop.ids(), [4]);
}

#[test]
fn an_instance_made_from_rust_keeps_its_history_until_a_retention_is_set() {
    let shop = Shop::with(Path::new("shop"), Options::in_memory(), CaptureOptions::default());
    let forever = CaptureOptions::default().name("forever").retention(Retention::Forever);
    let forever = shop.store.enable_capture(&shop.table, forever).unwrap();
    age(&shop);
    run_job(&shop);
    assert_eq!(shop.ids(), [1, 2, 3, 4]);

    let day = JobChanges { retention_minutes: Some(24 * 60), ..JobChanges::default() };
    shop.edit(|cdc, tx| cdc.change_job(tx, MAIN, JobKind::Cleanup, &day)).unwrap();
    run_job(&shop);
    assert_eq!(shop.ids(), [3, 4]);

    shop.edit(|cdc, tx| cdc.set_retention(tx, &shop.instance(), Retention::For(Duration::ZERO)))
        .unwrap();
    run_job(&shop);
    assert_eq!((shop.ids(), ids(&forever)), (vec![4], vec![1, 2, 3, 4]));
}

#[test]
fn a_quiet_table_has_lost_nothing_when_its_mark_moves() {
    let shop = Shop::new();
    let read_through = shop.insert(1);
    let after = |lsn| (Bound::Excluded(lsn), Bound::Unbounded);
    for _ in 0..2 {
        shop.clock.advance(4 * DAY);
        shop.store.cdc().heartbeat(MAIN).unwrap();
    }
    run_job(&shop);
    shop.insert(2);
    assert!(shop.instance().start_lsn() > read_through);
    assert_eq!(numbers(shop.changes().all(after(read_through)).unwrap(), "id"), [2]);
    assert!(matches!(
        shop.changes().all(after(read_through.previous())),
        Err(QueryError::CleanedUp { .. })
    ));
}

#[test]
fn cleanup_frees_space_even_inside_a_block_and_spares_a_query_under_way() {
    let directory = tempfile::tempdir().unwrap();
    let shop = Shop::with(directory.path(), Options::default(), CaptureOptions::sql_server());
    insert_noise(&shop, 0..2000);
    let last = insert_noise(&shop, 2000..2100);
    shop.store.flush().unwrap();
    let (before, under_way) = (shop.bytes_in("changes"), shop.changes().all(..).unwrap());

    clean(&shop, last).unwrap();
    shop.store.flush().unwrap();
    assert_eq!(numbers(under_way, "id"), Vec::from_iter(0..2100));
    assert_eq!(shop.ids(), Vec::from_iter(2000..2100));
    assert!(
        shop.bytes_in("changes") < before / 5,
        "{before} bytes became {:?}",
        shop.files("changes")
    );
}

#[test]
fn a_quiet_table_keeps_no_space_of_a_busy_one() {
    let shop = Shop::new();
    let quiet = shop.store.create_table(two_columns("quiet")).unwrap();
    let kept = shop.store.enable_capture(&quiet, CaptureOptions::default()).unwrap();
    shop.store.write(|tx| tx.insert(&quiet, (7, "new"))).unwrap();
    insert_noise(&shop, 0..1000);
    shop.store.flush().unwrap();
    let before = shop.bytes_in("changes");

    clean(&shop, shop.insert(-1)).unwrap();
    shop.store.flush().unwrap();
    assert!(shop.bytes_in("changes") < before / 10);
    assert_eq!(ids(&kept), [7]);
}
