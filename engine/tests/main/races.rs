//! Real threads that race for one invariant each, while flushes and compactions go on.

use std::thread;

use fastrand::Rng;
use rowtide_engine::{
    Background, Engine, Error, ForeignKeyDef, Isolation, Options, Result, Scan, Snapshot, Table,
};

use crate::support::{create, open, pairs, rows, tiny, write};

const THREADS: u64 = 4;

fn threaded() -> Options {
    Options { background: Background::Threads, ..tiny() }
}

/// Has each thread call `act` so many times, and returns how often it said that it had an effect.
fn race(times: usize, act: impl Fn(&mut Rng) -> bool + Sync) -> usize {
    thread::scope(|scope| {
        let act = &act;
        let run = move |mut rng: Rng| (0..times).filter(|_| act(&mut rng)).count();
        let spawn = |seed| scope.spawn(move || run(Rng::with_seed(seed)));
        let threads: Vec<_> = (0..THREADS).map(spawn).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    })
}

/// One attempt, which lets other threads in before it commits. Returns whether it wrote.
fn attempt(
    engine: &Engine,
    isolation: Isolation,
    work: impl FnOnce(&mut rowtide_engine::Transaction) -> Result<()>,
) -> bool {
    let mut tx = engine.begin(isolation).unwrap();
    let outcome = work(&mut tx);
    thread::yield_now();
    match outcome.and_then(|()| tx.commit()) {
        Ok(lsn) => lsn.is_some(),
        Err(Error::Conflict | Error::DuplicateKey { .. } | Error::ForeignKey { .. }) => false,
        Err(error) => panic!("{error}"),
    }
}

fn values(snapshot: &Snapshot, table: &Table, column: usize) -> Vec<i64> {
    let rows = snapshot.scan(table, Scan::all()).unwrap();
    rows.map(|row| row.unwrap().value(column).unwrap().as_int().unwrap()).collect()
}

#[test]
fn no_update_is_lost_even_at_read_committed() {
    let engine = open(&threaded());
    let table = create(&engine, pairs("t"));
    write(&engine, |tx| tx.insert(&table, (0, 0))).unwrap();
    let increments = race(300, |_| {
        attempt(&engine, Isolation::ReadCommitted, |tx| {
            tx.update(&table, 0, [("v", values(tx, &table, 1)[0] + 1)]).map(drop)
        })
    });
    assert!(increments >= 300);
    assert_eq!(rows(&engine, &table), [format!("0,{increments}")]);
}

#[test]
fn a_rule_over_a_range_survives_write_skew_and_phantoms() {
    let engine = open(&threaded());
    let on_call = create(&engine, pairs("on_call"));
    write(&engine, |tx| tx.insert(&on_call, (0, 0))).unwrap();
    let changes = race(300, |rng| {
        attempt(&engine, Isolation::Serializable, |tx| match values(tx, &on_call, 0)[..] {
            [_] => tx.insert(&on_call, (rng.i32(..), 0)),
            [first, second] => {
                tx.delete(&on_call, if rng.bool() { first } else { second }).map(drop)
            }
            ref others => panic!("one or two must be on call, not {others:?}"),
        })
    });
    assert_eq!(rows(&engine, &on_call).len(), 1 + changes % 2);
}

#[test]
fn a_key_and_a_unique_value_each_go_to_one_of_those_who_want_them() {
    let engine = open(&threaded());
    let table = create(&engine, pairs("t").unique("by_v", ["v"]));
    let inserted = race(300, |rng| {
        let row = (rng.i32(0..200), rng.i32(0..200));
        attempt(&engine, Isolation::ReadCommitted, |tx| tx.insert(&table, row))
    });
    let mut distinct = values(&engine.snapshot(), &table, 1);
    distinct.sort_unstable();
    distinct.dedup();
    assert_eq!((rows(&engine, &table).len(), distinct.len()), (inserted, inserted));
    engine.verify().unwrap();
}

#[test]
fn no_child_outlives_its_parent() {
    let engine = open(&threaded());
    let parents = create(&engine, pairs("parents"));
    let children = pairs("children").foreign_key(ForeignKeyDef::new("fk", ["v"], "parents"));
    let children = create(&engine, children);
    let changes = race(400, |rng| {
        let (parent, child) = (rng.i32(0..2), rng.i32(0..2));
        let wrote = attempt(&engine, Isolation::ReadCommitted, |tx| match rng.u8(..4) {
            0 => tx.insert(&parents, (parent, 0)),
            1 => tx.delete(&parents, parent).map(drop),
            2 => tx.upsert(&children, (child, parent)),
            _ => tx.delete(&children, child).map(drop),
        });
        let snapshot = engine.snapshot();
        let living = values(&snapshot, &parents, 0);
        assert!(values(&snapshot, &children, 1).iter().all(|parent| living.contains(parent)));
        wrote
    });
    assert!(changes > 50);
}

#[test]
fn a_flush_or_compaction_that_races_with_closing_ends_before_the_next_writer_starts() {
    let options = threaded();
    let table = create(&open(&options), pairs("t"));
    for id in 0..40 {
        let engine = open(&options);
        write(&engine, |tx| tx.insert(&table, (id, 0))).unwrap();
        thread::scope(|scope| {
            scope.spawn(|| {
                let refusal = std::iter::repeat_with(|| engine.compact()).find_map(Result::err);
                assert!(matches!(refusal, Some(Error::Closed)), "{refusal:?}");
            });
            (0..id).for_each(|_| thread::yield_now());
            engine.close().unwrap();
            let next = open(&options);
            write(&next, |tx| tx.update(&table, id, [("v", 1)])).unwrap();
            next.compact().unwrap();
        });
    }
    let engine = open(&options);
    assert_eq!(values(&engine.snapshot(), &table, 1), [1; 40]);
    engine.verify().unwrap();
}
