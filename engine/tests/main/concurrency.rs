//! Transactions that overlap.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use rowtide_engine::{
    Background, Engine, Error, Isolation, Options, Result, Scan, Snapshot, Table,
};

use crate::support::{begin, create, open, pairs, rows, tiny, write};

fn threaded() -> Engine {
    open(&Options { background: Background::Threads, ..tiny() })
}

fn value(snapshot: &Snapshot, table: &Table, id: i32) -> Result<i64> {
    Ok(snapshot.get(table, id)?.unwrap().value(1)?.as_int().unwrap())
}

fn total(snapshot: &Snapshot, table: &Table) -> Result<i64> {
    snapshot.scan(table, Scan::all())?.map(|row| Ok(row?.value(1)?.as_int().unwrap())).sum()
}

#[test]
fn conflicts_are_found_whether_or_not_the_other_commit_was_flushed() {
    for flush in [false, true] {
        let engine = open(&tiny());
        let table = create(&engine, pairs("t"));
        write(&engine, |tx| (1..=3).try_for_each(|id| tx.insert(&table, (id, 0)))).unwrap();
        let after_reading = |id: i32, isolation, read: &dyn Fn(&Snapshot)| {
            let mut tx = engine.begin(isolation).unwrap();
            read(&tx);
            tx.upsert(&table, (id, 1)).unwrap();
            tx
        };
        let losers = [
            after_reading(1, Isolation::ReadCommitted, &|_| ()),
            after_reading(10, Isolation::Serializable, &|tx| {
                assert!(tx.get(&table, 1).unwrap().is_some())
            }),
            after_reading(11, Isolation::Serializable, &|tx| {
                assert!(tx.get(&table, 7).unwrap().is_none())
            }),
            after_reading(12, Isolation::Serializable, &|tx| {
                assert_eq!(tx.scan(&table, Scan::all().prefix(7)).unwrap().count(), 0)
            }),
        ];
        let winners = [
            after_reading(13, Isolation::Serializable, &|tx| {
                assert!(tx.get(&table, 2).unwrap().is_some())
            }),
            after_reading(14, Isolation::ReadCommitted, &|tx| {
                assert_eq!(total(tx, &table).unwrap(), 0)
            }),
        ];
        write(&engine, |tx| tx.upsert(&table, (1, 5)).and(tx.insert(&table, (7, 5)))).unwrap();
        if flush {
            engine.compact().unwrap();
        }
        losers.into_iter().for_each(|tx| assert!(matches!(tx.commit(), Err(Error::Conflict))));
        winners.into_iter().for_each(|tx| assert!(tx.commit().unwrap().is_some()));
    }
}

#[test]
fn refreshing_shows_later_commits_and_keeps_own_writes() {
    let engine = open(&tiny());
    let table = create(&engine, pairs("t"));
    let mut tx = engine.begin(Isolation::ReadCommitted).unwrap();
    tx.insert(&table, (1, 1)).unwrap();
    write(&engine, |tx| tx.insert(&table, (2, 2))).unwrap();
    assert_eq!(total(&tx, &table).unwrap(), 1);
    tx.refresh().unwrap();
    assert_eq!(total(&tx, &table).unwrap(), 3);
}

#[test]
fn replacing_an_entry_conflicts_only_with_that_entry() {
    let engine = open(&tiny());
    let putting = |key: &str| {
        let mut tx = begin(&engine);
        tx.put_entry("notes", key, key);
        tx
    };
    let (first, second) = (putting("a"), putting("b"));
    first.commit().unwrap();
    assert!(matches!(second.commit(), Err(Error::Conflict)));
    let (replace, again, add) = (putting("a"), putting("a"), putting("b"));
    replace.commit().unwrap();
    add.commit().unwrap();
    assert!(matches!(again.commit(), Err(Error::Conflict)));
}

#[test]
fn concurrent_transfers_keep_their_total() {
    let engine = threaded();
    let table = create(&engine, pairs("accounts"));
    write(&engine, |tx| (0..5).try_for_each(|id| tx.insert(&table, (id, 100)))).unwrap();
    thread::scope(|scope| {
        for seed in 0..6 {
            let (engine, table, mut rng) = (&engine, &table, fastrand::Rng::with_seed(seed));
            scope.spawn(move || {
                for _ in 0..300 {
                    let (from, to) = (rng.i32(0..5), rng.i32(0..5));
                    let transfer = write(engine, |tx| {
                        tx.update(table, from, [("v", value(tx, table, from)? - 1)])?;
                        tx.update(table, to, [("v", value(tx, table, to)? + 1)])
                    });
                    assert!(transfer.unwrap());
                    assert_eq!(total(&engine.snapshot(), table).unwrap(), 500);
                }
            });
        }
    });
    engine.close().unwrap();
}

#[test]
fn a_large_transaction_ends_in_spite_of_many_small_ones() {
    let engine = threaded();
    let (table, done) = (create(&engine, pairs("t")), AtomicBool::new(false));
    write(&engine, |tx| (0..1000).try_for_each(|id| tx.insert(&table, (id, 0)))).unwrap();
    let increment = |tx: &mut rowtide_engine::Transaction, id| {
        tx.update(&table, id, [("v", value(tx, &table, id)? + 1)]).map(drop)
    };
    let small = thread::scope(|scope| {
        let keep_incrementing = || {
            (0..)
                .take_while(|_| !done.load(Ordering::Relaxed))
                .map(|_| write(&engine, |tx| increment(tx, 0)).unwrap())
                .count()
        };
        let threads = [scope.spawn(keep_incrementing), scope.spawn(keep_incrementing)];
        let large = write(&engine, |tx| (0..1000).try_for_each(|id| increment(tx, id)));
        done.store(true, Ordering::Relaxed);
        large.unwrap();
        threads.map(|thread| thread.join().unwrap()).iter().sum::<usize>()
    });
    assert_eq!(rows(&engine, &table)[..2], [format!("0,{}", small + 1), "1,1".to_owned()]);
}
