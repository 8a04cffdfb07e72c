//! Random transactions, savepoints, spills, flushes, compactions and reopenings, against a map.

use std::collections::BTreeMap;
use std::ops::Bound;

use fastrand::Rng;
use rowtide_engine::{
    Access, Background, Error, Options, Scan, Snapshot, Table, TableDef, Transaction, Type, Value,
};

use crate::support::{begin, create, open, scanned, tiny};

/// From (group, name) to (code, note). Names share a long prefix, which the sort must see past.
type Model = BTreeMap<(i64, String), (i64, Option<String>)>;

fn random_key(rng: &mut Rng) -> (i64, String) {
    (rng.i64(-2..3), format!("a name that starts like all the others {}", rng.u32(0..150)))
}

fn show((key, row): (&(i64, String), &(i64, Option<String>))) -> String {
    format!("{},{},{},{}", key.0, key.1, row.0, Value::from(row.1.as_deref()))
}

fn random_write(rng: &mut Rng, tx: &mut Transaction, table: &Table, model: &mut Model) {
    let key = random_key(rng);
    let row = (rng.i64(0..4000), rng.bool().then(|| "n".repeat(rng.usize(0..40))));
    let by_key = (key.0, key.1.as_str());
    let code_is_taken = model.iter().any(|(other, values)| *other != key && values.0 == row.0);
    let (outcome, clashes) = match rng.u8(0..10) {
        0..3 => (
            tx.insert(table, (key.0, &*key.1, row.0, row.1.as_deref())),
            code_is_taken || model.contains_key(&key),
        ),
        3..6 => (tx.upsert(table, (key.0, &*key.1, row.0, row.1.as_deref())), code_is_taken),
        6..8 => return assert_eq!(tx.delete(table, by_key).unwrap(), model.remove(&key).is_some()),
        _ => {
            let moved = (rng.i64(-2..3), key.1.clone());
            let outcome = tx.update(
                table,
                by_key,
                [("group", Value::from(moved.0)), ("note", row.1.as_deref().into())],
            );
            if model.contains_key(&key) && moved != key && model.contains_key(&moved) {
                return assert!(matches!(outcome, Err(Error::DuplicateKey { .. })));
            }
            let old = model.remove(&key);
            assert_eq!(outcome.unwrap(), old.is_some());
            return model.extend(old.map(|old| (moved, (old.0, row.1))));
        }
    };
    assert_eq!(matches!(outcome, Err(Error::DuplicateKey { .. })), clashes, "{outcome:?}");
    if !clashes {
        outcome.unwrap();
        model.insert(key, row);
    }
}

fn check(rng: &mut Rng, snapshot: &Snapshot, table: &Table, model: &Model) {
    assert_eq!(scanned(snapshot, table, Scan::all()), model.iter().map(show).collect::<Vec<_>>());

    let (low, high) = (random_key(rng), rng.i64(-2..3));
    let scan =
        Scan::all().lower(Bound::Excluded((low.0, &*low.1))).upper(Bound::Included(high)).reverse();
    let expected: Vec<_> =
        model.iter().rev().filter(|(key, _)| **key > low && key.0 <= high).map(show).collect();
    assert_eq!(scanned(snapshot, table, scan), expected);

    let without_note: Vec<_> = model.iter().filter(|(_, row)| row.1.is_none()).map(show).collect();
    assert_eq!(
        scanned(
            snapshot,
            table,
            Scan::all().index(table.index("by_note").unwrap().id).prefix(Value::Null)
        ),
        without_note
    );

    let keys: Vec<_> = (0..40).map(|_| random_key(rng)).collect();
    snapshot.prefetch(table, keys[..30].iter().map(|key| (key.0, &*key.1)));
    for key in keys.iter().filter(|_| rng.u8(0..4) > 0) {
        let row = snapshot.get(table, (key.0, &*key.1)).unwrap();
        let code = row.map(|row| row.value(2).unwrap().as_int().unwrap());
        assert_eq!(code, model.get(key).map(|row| row.0));
    }
}

fn run(seed: u64, background: Background) {
    let (mut rng, options) = (Rng::with_seed(seed), Options { background, ..tiny() });
    let mut engine = open(&options);
    let def = TableDef::new("t")
        .column("group", Type::Int)
        .column("name", Type::Text)
        .column("code", Type::BigInt);
    let def = def.column("note", Type::VarChar(40)).primary_key(["group", "name"]);
    let table = create(&engine, def.unique("by_code", ["code"]).index("by_note", ["note"]));
    let follower = open(&Options { access: Access::ReadOnly, ..options.clone() });
    let (mut committed, mut held) = (Model::new(), (engine.snapshot(), Model::new()));

    for _ in 0..60 {
        let (mut tx, mut model, mut savepoints) = (begin(&engine), committed.clone(), Vec::new());
        for _ in 0..[1, 3, 10, 250][rng.usize(0..4)] {
            match rng.u8(0..100) {
                0..3 => savepoints.push((tx.savepoint(), model.clone())),
                3 if !savepoints.is_empty() => {
                    savepoints.truncate(rng.usize(1..=savepoints.len()));
                    let (savepoint, then) = savepoints.last().unwrap();
                    tx.rollback_to(savepoint).unwrap();
                    model.clone_from(then);
                }
                4 => check(&mut rng, &tx, &table, &model),
                _ => random_write(&mut rng, &mut tx, &table, &mut model),
            }
        }
        if rng.u8(0..8) > 0 {
            tx.commit().unwrap();
            committed = model;
        } else {
            drop(tx);
        }
        engine.log().release_before(engine.log().durable().position);
        match rng.u8(0..12) {
            0 => engine.flush().unwrap(),
            1 => engine.compact().unwrap(),
            2 => {
                engine.close().unwrap();
                engine = open(&options);
            }
            3 | 4 => {
                follower.refresh().unwrap();
                check(&mut rng, &follower.snapshot(), &table, &committed);
            }
            5 => {
                check(&mut rng, &held.0, &table, &held.1);
                held = (engine.snapshot(), committed.clone());
            }
            _ => check(&mut rng, &engine.snapshot(), &table, &committed),
        }
    }
    engine.verify().unwrap();
    engine.close().unwrap();
}

#[test]
fn the_engine_agrees_with_a_map() {
    (0..3).for_each(|seed| run(seed, Background::Inline));
}

#[test]
fn the_engine_agrees_with_a_map_while_its_threads_work() {
    (100..103).for_each(|seed| run(seed, Background::Threads));
}
