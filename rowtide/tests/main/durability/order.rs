//! DDL is ordered with the rows: after a power cut at any call, a store is as after some step.

use std::sync::Arc;

use rowtide::{
    Alter, CaptureOptions, IndexDef, IndexKind, Isolation, Options, Result, Store, Transaction,
};

use super::clock::replayable;
use super::disk::{Disk, Fault, Moment};
use super::specimen;
use crate::support::two_columns;

type Step = fn(&Store, &mut Transaction) -> Result<()>;

fn fill(store: &Store, tx: &mut Transaction, ids: std::ops::Range<i64>) -> Result<()> {
    let table = store.table("t")?;
    Ok(ids.into_iter().try_for_each(|id| tx.insert(&table, (id, format!("{id:0200}"))))?)
}

/// Twenty rows are a transaction that spills.
const STEPS: [Step; 10] = [
    |_, tx| Ok(tx.create_table(two_columns("t")).map(drop)?),
    |store, tx| fill(store, tx, 0..20),
    |store, tx| Ok(tx.truncate_table(&store.table("t")?)?),
    |store, tx| fill(store, tx, 5..8),
    |store, tx| {
        let index = Alter::AddIndex(IndexDef::new("by_v", IndexKind::Unique, ["v"]));
        Ok(tx.alter_table(&store.table("t")?, index).map(drop)?)
    },
    |store, tx| {
        store.cdc().add_filegroup(tx, "main", "cold")?;
        let options = CaptureOptions::default().filegroup("cold");
        Ok(store.cdc().ensure_table(tx, &store.table("t")?, &options).map(drop)?)
    },
    |store, tx| fill(store, tx, 10..30),
    |store, tx| Ok(tx.drop_table(&store.table("t")?)?),
    |_, tx| Ok(tx.create_table(two_columns("t")).map(drop)?),
    |store, tx| fill(store, tx, 1..3),
];

fn open(disk: &Disk) -> Store {
    Store::open_with("/store", Options { file_system: Arc::new(disk.clone()), ..replayable(0) })
        .unwrap()
}

fn state(store: &Store) -> String {
    format!("{:?}", specimen::contents(store).unwrap())
}

#[test]
fn truncating_dropping_and_indexing_happen_whole_and_in_order() {
    let take =
        |store: &Store, step: Step| store.write_with(Isolation::Serializable, |tx| step(store, tx));
    // Reading looks at the clock, so each state comes from a run of its own.
    let state_after = |steps: usize| {
        let store = open(&Disk::new(0, None));
        STEPS[..steps].iter().for_each(|&step| _ = take(&store, step).unwrap());
        state(&store)
    };
    let states: Vec<_> = (0..=STEPS.len()).map(state_after).collect();

    for calls in 0.. {
        let disk = Disk::new(calls as u64, None);
        let store = open(&disk);
        disk.plan(Some((Fault::PowerCut, Moment::AfterCalls(calls))));
        let acknowledged = STEPS.into_iter().take_while(|&step| take(&store, step).is_ok()).count();
        if disk.struck().is_none() {
            return assert!(calls > 50);
        }
        drop(store);
        disk.plan(None);
        disk.lose_power();
        let store = open(&disk);
        store.verify().unwrap();
        let possible = &states[acknowledged..states.len().min(acknowledged + 2)];
        assert!(possible.contains(&state(&store)), "at call {calls}");
    }
}
