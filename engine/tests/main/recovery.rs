//! Opening: locks, torn tails, damage, and time.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use rowtide_engine::env::{Clock, Directory, OpenMode};
use rowtide_engine::log::{LogPosition, Record};
use rowtide_engine::{Access, DateTime, Engine, Error, Options, Table, Time, Transaction, Type};

use crate::support::{begin, create, open, pairs, rows, tiny, write};

const FIRST_LOG: &str = "log/0000000000000000.log";

/// A closed store with three one-row commits, and its log's length after each.
fn three_commits() -> (Options, Directory, Table, Vec<u64>) {
    let options = Options::in_memory();
    let root = Directory::new(options.file_system.clone(), "store");
    let table = create(&open(&options), pairs("t"));
    let commit = |id| {
        write(&open(&options), |tx| tx.insert(&table, (id, id))).unwrap();
        root.open(FIRST_LOG, OpenMode::Read).unwrap().len().unwrap()
    };
    let ends = (0..3).map(commit).collect();
    (options, root, table, ends)
}

#[test]
fn a_tail_cut_at_any_byte_gives_whole_commits() {
    let (options, root, table, ends) = three_commits();
    let log = root.open(FIRST_LOG, OpenMode::Write).unwrap();
    let whole = log.map().unwrap();
    for len in ends[0]..=ends[2] {
        root.remove("durable").unwrap();
        log.write_at(&whole, 0).unwrap();
        log.set_len(len).unwrap();
        let kept = ends.iter().filter(|&&end| end <= len).count();
        for access in [Access::ReadOnly, Access::Write] {
            assert_eq!(rows(&open(&Options { access, ..options.clone() }), &table).len(), kept);
        }
    }
}

#[test]
fn damage_to_a_synced_commit_is_refused_not_cut() {
    for beacon_survives in [true, false] {
        let (options, root, _, ends) = three_commits();
        root.open(FIRST_LOG, OpenMode::Write).unwrap().write_at(b"?", ends[0] + 50).unwrap();
        if !beacon_survives {
            root.remove("durable").unwrap();
        }
        let error = Engine::open("store", options).unwrap_err();
        assert!(
            matches!(&error, Error::Corrupt { path, .. } if path.ends_with(FIRST_LOG)),
            "{error}"
        );
        assert_eq!(root.open(FIRST_LOG, OpenMode::Read).unwrap().len().unwrap(), ends[2]);
    }
}

#[test]
fn a_lost_manifest_is_not_taken_for_a_new_store() {
    let (options, root, ..) = three_commits();
    root.remove("manifest").unwrap();
    assert!(
        matches!(Engine::open("store", options), Err(Error::Corrupt { path, .. }) if path.ends_with("manifest"))
    );
}

#[test]
fn segments_are_not_cleared_away_when_the_manifest_and_the_log_are_both_lost() {
    let (options, root, ..) = three_commits();
    open(&options).flush().unwrap();
    let (log, tables) = (root.child("log"), root.child("tables"));
    root.remove("manifest").unwrap();
    log.list().unwrap().iter().for_each(|name| log.remove(name).unwrap());
    assert!(matches!(Engine::open("store", options), Err(Error::Corrupt { .. })));
    assert_eq!(tables.list().unwrap().len(), 1);
}

#[test]
fn verifying_notices_that_a_file_in_use_is_gone() {
    let (options, root, ..) = three_commits();
    let (engine, tables) = (open(&options), root.child("tables"));
    engine.flush().unwrap();
    let segment = tables.list().unwrap().remove(0);
    tables.remove(&segment).unwrap();
    assert!(engine.verify().unwrap_err().to_string().contains(&segment));
}

#[test]
fn a_reader_replays_a_commit_larger_than_its_memory_and_writes_nothing_to_the_store() {
    let directory = tempfile::tempdir().unwrap();
    let writer = Engine::open(directory.path(), Options::default()).unwrap();
    let table = create(&writer, pairs("t"));
    write(&writer, |tx| (0..2000).try_for_each(|id| tx.insert(&table, (id, id)))).unwrap();
    let small = Options { memory_budget_bytes: 256 << 10, ..Options::default() };
    let reader = Engine::open(directory.path(), Options { access: Access::ReadOnly, ..small });
    assert_eq!(rows(&reader.unwrap(), &table), rows(&writer, &table));
    assert!(writer.directory().child("tables").list().unwrap().is_empty());
}

#[test]
fn a_large_transaction_joins_the_log_as_a_file_or_leaves_none() {
    let options = tiny();
    let (engine, rest) = (open(&options), 400..800);
    let (table, log) = (create(&engine, pairs("t")), engine.directory().child("log"));
    let staged = || log.list().unwrap().iter().filter(|name| name.ends_with(".staged")).count();
    let fill = |tx: &mut Transaction, mut ids: Range<i32>| {
        ids.try_for_each(|id| tx.insert(&table, (id, id))).unwrap();
    };
    let (mut kept, mut dropped) = (begin(&engine), begin(&engine));
    fill(&mut kept, 0..400);
    fill(&mut dropped, rest.clone());
    assert_eq!(staged(), 2);
    // What a rollback leaves at the file's end must not pass for part of the commit.
    let savepoint = kept.savepoint();
    fill(&mut kept, rest);
    kept.rollback_to(&savepoint).unwrap();
    kept.commit().unwrap();
    drop(dropped);
    assert_eq!(staged(), 0);

    let (mut reader, mut numbers) = (engine.log().reader(LogPosition::new(0)), Vec::new());
    let end = engine.log().durable();
    while let Some(run) = reader.next_run(end.position, 1 << 20, Vec::new()).unwrap() {
        for record in run.records() {
            if let Record::Rows(rows) = record.unwrap() {
                assert_eq!(rows.commit(), end.lsn);
                numbers.extend(rows.operations().map(|row| row.unwrap().number.get()));
            }
        }
    }
    assert!(numbers.into_iter().eq(end.lsn.get() - 400..end.lsn.get()));
}

#[test]
fn there_is_one_writer_and_only_it_creates() {
    let parent = tempfile::tempdir().unwrap();
    let path = parent.path().join("a/b");
    let attempt =
        |path: &Path, access| Engine::open(path, Options { access, ..Options::default() });
    for access in [Access::Write, Access::ReadOnly] {
        assert!(matches!(attempt(&path, access), Err(Error::NoStore { .. })));
    }
    assert!(!path.exists());
    let writer = attempt(&path, Access::Create).unwrap();
    assert!(matches!(attempt(&path, Access::Write), Err(Error::Locked { .. })));
    let reader = attempt(&path, Access::ReadOnly).unwrap();
    assert!(matches!(write(&reader, |tx| tx.create_table(pairs("t"))), Err(Error::ReadOnly)));
    writer.close().unwrap();
    assert!(matches!(write(&writer, |tx| tx.create_table(pairs("t"))), Err(Error::Closed)));
    attempt(&path, Access::Write).unwrap();
}

#[test]
fn a_writer_that_waited_for_a_store_which_was_removed_locks_the_new_one() {
    let parent = tempfile::tempdir().unwrap();
    let path = parent.path().join("store");
    let first = Engine::open(&path, Options::default()).unwrap();
    let patient = Options { lock_wait: Duration::from_secs(60), ..Options::default() };
    let _second = std::thread::scope(|scope| {
        let second = scope.spawn(|| Engine::open(&path, patient).unwrap());
        std::thread::sleep(Duration::from_millis(100));
        std::fs::remove_dir_all(&path).unwrap();
        drop(first);
        second.join().unwrap()
    });
    assert!(matches!(Engine::open(&path, Options::default()), Err(Error::Locked { .. })));
}

#[test]
fn the_log_goes_only_when_tables_and_its_reader_have_both_passed() {
    let engine = open(&tiny());
    let (table, log) = (create(&engine, pairs("t")), engine.log());
    (0..300).for_each(|id| write(&engine, |tx| tx.insert(&table, (id, id))).unwrap());
    engine.flush().unwrap();
    assert_eq!(log.start().get(), 0);
    log.release_before(log.durable().position);
    assert!(log.durable().position.bytes_since(log.start()) < 8 << 10);
}

#[derive(Debug)]
struct Dial(AtomicI64);

impl Clock for Dial {
    fn now(&self) -> DateTime {
        DateTime::UNIX_EPOCH
            .saturating_add_ticks(self.0.load(Ordering::Relaxed) * Time::TICKS_PER_SECOND)
    }
}

#[test]
fn commit_times_never_fall_and_never_cross_a_fence() {
    let dial = Arc::new(Dial(1000.into()));
    let engine = open(&Options { clock: dial.clone(), ..tiny() });
    let table = create(&engine, pairs("t"));
    let commit = |id: i32| {
        write(&engine, |tx| tx.insert(&table, (id, id))).unwrap();
        engine.snapshot().stamp().time
    };
    let first = commit(1);
    dial.0.store(900, Ordering::Relaxed);
    assert_eq!((commit(2), engine.now()), (first, first));
    engine.fence_time(first).unwrap();
    assert!(commit(3).round_for(Type::DateTime).unwrap() > first);
}
