//! loom models of ordered publication and of pinning; scripts/loom.sh runs them.
//!
//! The last two run the whole shipped pipeline, on a store in memory that starts no thread.

use rowtide_engine::sync::atomic::{AtomicU64, Ordering};
use rowtide_engine::sync::{Arc, model, thread};
use rowtide_engine::{Background, Engine, Isolation, Lsn, Options, Table, TableDef, Type};

use super::Task;
use super::baton::Baton;
use crate::{Capture, CaptureOptions, Instance, View};

/// loom's own stacks are too small for a store.
fn spawn(work: impl FnOnce() + Send + 'static) -> thread::JoinHandle<()> {
    thread::Builder::new().stack_size(1 << 17).spawn(work).unwrap()
}

#[test]
fn those_who_need_a_job_done_do_each_step_once_and_all_get_through() {
    model(|| {
        let shared = Arc::new((Baton::new(Vec::new()), AtomicU64::new(0)));
        let work = |(baton, done): &(Baton<Vec<u64>>, AtomicU64)| {
            while let Some(mut steps) = baton.take_unless(|| done.load(Ordering::Relaxed) == 2) {
                steps.push(done.fetch_add(1, Ordering::Relaxed));
            }
        };
        let other = Arc::clone(&shared);
        let other = thread::spawn(move || work(&other));
        work(&shared);
        other.join().unwrap();
        assert_eq!(*shared.0.take(), [0, 1]);
    });
}

#[test]
fn tasks_run_once_by_whoever_comes_first_and_are_finished_in_order() {
    model(|| {
        let tasks = [0, 1].map(|number| Task::new(move || Ok(number)));
        let offered = [tasks[1].offer(), tasks[0].offer()];
        let worker = thread::spawn(move || offered.into_iter().for_each(|run| run()));
        assert_eq!(tasks.map(|task| task.finish().unwrap()), [0, 1]);
        worker.join().unwrap();
    });
}

struct Store {
    capture: Capture,
    table: Table,
    instance: Instance,
}

impl Store {
    fn new() -> Self {
        let options = Options {
            memory_budget_bytes: 1 << 20,
            background: Background::Inline,
            ..Options::in_memory()
        };
        let capture = Capture::open(Engine::open("store", options).unwrap()).unwrap();
        let mut tx = capture.engine().begin(Isolation::Serializable).unwrap();
        let table = TableDef::new("t").column("id", Type::Int).primary_key(["id"]);
        let table = tx.create_table(table).unwrap();
        let instance = capture.ensure_table(&mut tx, &table, &CaptureOptions::default()).unwrap();
        tx.commit().unwrap();
        Self { capture, table, instance }
    }

    fn insert(&self, id: i32) -> Lsn {
        let insert = |tx: &mut rowtide_engine::Transaction| tx.insert(&self.table, id);
        self.capture.engine().write(Isolation::Serializable, insert).unwrap().lsn.unwrap()
    }

    /// A thread that pins a view, which must have each of `commits` that it claims to have.
    fn reader(&self, commits: [Lsn; 2]) -> thread::JoinHandle<()> {
        let (capture, instance) = (self.capture.unowned(), self.instance.id());
        spawn(move || {
            let view = capture.view(instance).unwrap();
            assert!(view.scanned() >= commits[1], "a read misses an acknowledged commit");
            let valid = Vec::from_iter(commits.into_iter().filter(|&lsn| lsn >= view.min_lsn()));
            assert_eq!(changes_in(&view), valid);
            assert!(valid.iter().all(|&lsn| view.commits().get(lsn).unwrap().is_some()));
        })
    }
}

fn changes_in(view: &View) -> Vec<Lsn> {
    let blocks = view.blocks(Lsn::ZERO, Lsn::MAX).unwrap();
    let commits = blocks.iter().flat_map(|block| block.commits().unwrap());
    commits.filter(|&lsn| lsn >= view.min_lsn()).collect()
}

#[test]
fn a_reader_beside_a_scan_and_a_checkpoint_sees_each_change_once() {
    model(|| {
        let run = || {
            let store = Store::new();
            let reader = store.reader([store.insert(1), store.insert(2)]);
            store.capture.flush().unwrap();
            reader.join().unwrap();
        };
        spawn(run).join().unwrap();
    });
}

#[test]
fn a_reader_beside_a_cleanup_has_everything_above_its_low_water_mark() {
    model(|| {
        let run = || {
            let store = Store::new();
            let (capture, commits) = (&store.capture, [store.insert(1), store.insert(2)]);
            capture.flush().unwrap();
            let mut tx = capture.engine().begin(Isolation::Serializable).unwrap();
            capture.discard_before(&mut tx, &store.instance, commits[1]).unwrap();
            let reader = store.reader(commits);
            // loom cannot see the engine's own pointers, so the reader is given its chance first.
            thread::yield_now();
            tx.commit().unwrap();
            capture.flush().unwrap();
            reader.join().unwrap();
        };
        spawn(run).join().unwrap();
    });
}
