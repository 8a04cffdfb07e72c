//! Backups, taken while the store is written.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};

use rowtide::{Access, CaptureOptions, EngineError, Error, Options, Scan, Store};

use super::damage::{Damage, Sound, contents, open};
use crate::support::{ids, two_columns};

const ROWS_PER_COMMIT: i64 = 10;

/// So small that flushes, compactions and the reuse of log files go on all the time.
fn options(access: Access) -> Options {
    Options { memory_budget_bytes: 256 << 10, access, ..Options::default() }
}

/// The rows of a copy, which must be the first so many, in its table and in its changes.
fn rows_in(path: &Path) -> i64 {
    let copy = Store::open_with(path, options(Access::Write)).unwrap();
    copy.verify().unwrap();
    let rows = copy.snapshot().scan(&copy.table("t").unwrap(), Scan::all()).unwrap().count() as i64;
    assert_eq!(ids(&copy.changes("t").unwrap()), Vec::from_iter(0..rows));
    assert_eq!(rows % ROWS_PER_COMMIT, 0);
    rows
}

#[test]
fn a_backup_beside_a_writer_has_whole_commits_and_every_acknowledged_one() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("store");
    let store = Store::open_with(&path, options(Access::Create)).unwrap();
    let table = store.create_table(two_columns("t")).unwrap();
    store.enable_capture(&table, CaptureOptions::default()).unwrap();
    let reader = Store::open_with(&path, options(Access::ReadOnly)).unwrap();
    let (acknowledged, is_done) = (AtomicI64::new(0), AtomicBool::new(false));
    let write = || {
        let first = acknowledged.load(Ordering::Relaxed);
        let rows = first..first + ROWS_PER_COMMIT;
        let insert = |tx: &mut rowtide::Transaction, id| tx.insert(&table, (id, "x".repeat(100)));
        store.write(|tx| rows.clone().try_for_each(|id| insert(tx, id))).unwrap();
        acknowledged.store(rows.end, Ordering::Release);
    };
    let back_up = |number: usize| {
        let (copy, before) =
            (path.with_extension(number.to_string()), acknowledged.load(Ordering::Acquire));
        [&store, &reader][number % 2].backup(&copy).map(|_| (copy, before))
    };
    (0..30).for_each(|_| write());
    let copies: rowtide::Result<Vec<_>> = std::thread::scope(|scope| {
        scope.spawn(|| {
            (0..500).take_while(|_| !is_done.load(Ordering::Relaxed)).for_each(|_| write())
        });
        let copies = (0..8).map(back_up).collect();
        is_done.store(true, Ordering::Relaxed);
        copies
    });
    copies.unwrap().iter().for_each(|(copy, before)| assert!(rows_in(copy) >= *before));
}

#[test]
fn a_backup_has_everything_and_overwrites_nothing() {
    let sound = Sound::old();
    let store = open(&sound.files, Access::ReadOnly).unwrap();
    assert_eq!(store.backup("copy").unwrap(), store.snapshot().lsn());
    for taken in ["copy", "store"] {
        assert!(matches!(store.backup(taken), Err(Error::Engine(EngineError::NotEmpty { .. }))));
    }
    let copy = Store::open_with("copy", store.engine().options().clone()).unwrap();
    assert_eq!(contents(&copy), sound.contents);
}

#[test]
fn damage_is_not_backed_up_and_the_unfinished_copy_does_not_open() {
    let sound = Sound::old();
    let segment = sound.files.0.keys().find(|path| path.starts_with("filegroups")).unwrap();
    let store =
        open(&Damage::FlipBit(200).done_to(&sound.files, segment), Access::ReadOnly).unwrap();
    let error = store.backup("copy").unwrap_err().to_string();
    assert!(error.contains(segment.to_str().unwrap()), "{error}");
    let options = Options { access: Access::Create, ..store.engine().options().clone() };
    assert!(Store::open_with("copy", options).is_err());
}
