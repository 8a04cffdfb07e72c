//! Runs of faults too rare for a random workload: a process is killed, the next one relies on what
//! it finds only in the cache, and then the power fails.

use std::path::Path;
use std::sync::Arc;

use rowtide::cdc::{ConsumerState, Instance};
use rowtide::feed::{Cursor, Start};
use rowtide::{CaptureOptions, Isolation, Options, Store};

use super::clock::replayable;
use super::disk::{Disk, Fault, Moment, SyncSite};
use super::specimen::Files;
use crate::support::{MAIN, seeds, two_columns};

const PATH: &str = "/store";
const CONSUMER: &str = "reader";

struct Machine {
    disk: Disk,
    options: Options,
}

impl Machine {
    /// Its store has a captured table with one row.
    fn new(seed: u64, left_out: Option<SyncSite>) -> (Self, Store) {
        let disk = Disk::new(seed, left_out);
        let options = Options { file_system: Arc::new(disk.clone()), ..replayable(seed) };
        let machine = Self { disk, options };
        let store = machine.open().unwrap();
        let table = store.create_table(two_columns("t")).unwrap();
        store.enable_capture(&table, CaptureOptions::default()).unwrap();
        insert(&store, 1, "one").unwrap();
        (machine, store)
    }

    fn open(&self) -> rowtide::Result<Store> {
        Store::open_with(PATH, self.options.clone())
    }

    /// Ends the process of `store`, which gets no chance to tidy up.
    fn kill(&self, store: Store) {
        self.disk.plan(Some((Fault::Kill, Moment::AfterCalls(0))));
        drop(store);
        self.disk.plan(None);
    }
}

fn insert(store: &Store, id: i64, text: &str) -> rowtide::Result<()> {
    let table = store.table("t")?;
    store.write(|tx| tx.insert(&table, (id, text)))?;
    Ok(())
}

/// Whether the log is on disk as an opening left it, when the opening before had cut a torn tail
/// off and was killed at `sync`, which was to make that durable.
fn cut_survives(seed: u64, sync: SyncSite, left_out: Option<SyncSite>) -> bool {
    let (machine, store) = Machine::new(seed, None);
    let (disk, log) = (&machine.disk, Path::new(PATH).join("log"));
    disk.plan(Some((Fault::PowerCut, Moment::AfterSyncs(0))));
    insert(&store, 2, &"torn ".repeat(300)).unwrap_err();
    machine.kill(store);
    disk.lose_power();

    disk.plan(Some((Fault::Kill, Moment::AtSync(sync, usize::MAX))));
    machine.open().unwrap_err();
    disk.plan(None);

    disk.leave_out(left_out);
    machine.kill(machine.open().unwrap());
    let mended = Files::read(&log, &machine.options);
    disk.lose_power();
    Files::read(&log, &machine.options).0 == mended.0
}

/// If a cut came undone, the rest of a torn commit could line up behind the start of a new one.
#[test]
fn an_opening_with_nothing_to_cut_syncs_the_cut_of_the_one_before() {
    let sites = Machine::new(0, None).0.disk.sync_sites();
    let sync = sites.into_iter().find(|site| site.file().ends_with("log/tail.rs")).unwrap();
    let always = |left_out| (0..16).all(|seed| cut_survives(seed, sync, left_out));
    assert!(always(None) && !always(Some(sync)));
}

/// The state and the cursor of the consumer after `first` was killed after `syncs` syncs, the next
/// process did `second`, and the power failed. Both calls get the cursor after the table's row.
fn after_a_kill_and_a_cut(
    (machine, store): (Machine, Store),
    first: fn(&Store, Cursor) -> rowtide::Result<()>,
    syncs: usize,
    second: fn(&Store, Cursor),
) -> (Option<(ConsumerState, Cursor)>, Cursor) {
    let mut feed = store.consumer(CONSUMER).start(Start::Earliest).until_now().open().unwrap();
    let cursor = feed.next(Default::default()).unwrap().unwrap().cursor();
    drop(feed);
    insert(&store, 2, "two").unwrap();
    machine.disk.plan(Some((Fault::Kill, Moment::AfterSyncs(syncs))));
    first(&store, cursor).unwrap_err();
    machine.kill(store);

    let store = machine.open().unwrap();
    second(&store, cursor);
    machine.kill(store);
    machine.disk.lose_power();
    let consumer = machine.open().unwrap().consumers().unwrap().pop();
    (consumer.map(|consumer| (consumer.state, consumer.cursor)), cursor)
}

fn acknowledge(store: &Store, cursor: Cursor) -> rowtide::Result<()> {
    store.ack_consumer(CONSUMER, cursor)
}

fn clean_up(store: &Store, _: Cursor) {
    let instance = Instance::find(&store.catalog(), MAIN, "dbo_t").unwrap().unwrap();
    let mark = store.snapshot().lsn();
    let discard = |tx: &mut _| store.cdc().discard_before(tx, &instance, mark);
    assert_eq!(store.write_with(Isolation::Serializable, discard).unwrap().value, mark);
}

/// Panics if the power can undo an acknowledgement or a drop that was cut short and then relied on.
pub(super) fn rely_on_a_consumers_last_call(seed: u64, left_out: Option<SyncSite>) {
    let repeat = |store: &Store, cursor| acknowledge(store, cursor).unwrap();
    let resume = |store: &Store, _| drop(store.consumer(CONSUMER).open().unwrap());
    for second in [clean_up, repeat, resume] {
        let machine = Machine::new(seed, left_out);
        let (consumer, cursor) = after_a_kill_and_a_cut(machine, acknowledge, 1, second);
        assert_eq!(consumer, Some((ConsumerState::Streaming, cursor)), "seed {seed}");
    }

    let remove = |store: &Store, _| store.drop_consumer(CONSUMER);
    let repeat = |store: &Store, _| drop(store.drop_consumer(CONSUMER).unwrap_err());
    for second in [clean_up, repeat] {
        let (consumer, _) = after_a_kill_and_a_cut(Machine::new(seed, left_out), remove, 0, second);
        assert_eq!(consumer, None, "seed {seed}");
    }
}

#[test]
fn a_position_that_was_relied_on_survives_though_its_process_died() {
    seeds(0..8).for_each(|seed| rely_on_a_consumers_last_call(seed, None));
}
