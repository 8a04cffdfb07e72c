//! Damaged changes are captured again while the log has them, and can be given up when it has not.

use std::path::{Path, PathBuf};

use fastrand::Rng;
use rowtide::{Access, Options, QueryError, Store, Value};

use super::clock::replayable;
use super::damage::{Damage, Sound, contents, open};
use super::specimen::{Files, PATH};
use crate::model::Workload;
use crate::support::{numbers, seeds};

fn change_files(files: &Files) -> Vec<PathBuf> {
    let is_captures =
        |path: &&PathBuf| path.starts_with("changes") || path.starts_with("filegroups");
    files.0.keys().filter(is_captures).cloned().collect()
}

#[test]
fn a_damaged_change_file_is_rebuilt_while_the_log_covers_it() {
    let sound = Sound::young();
    for path in change_files(&sound.files) {
        for damage in [Damage::FlipBit(200), Damage::Remove] {
            let store = open(&damage.done_to(&sound.files, &path), Access::Write).unwrap();
            store.verify().unwrap();
            assert_eq!(contents(&store), sound.contents, "{damage:?} of {}", path.display());
        }
    }
}

#[test]
fn what_the_log_no_longer_has_is_given_up_only_on_request_and_leaves_no_silent_gap() {
    let sound = Sound::old();
    for path in change_files(&sound.files) {
        let options = Damage::Remove.done_to(&sound.files, &path).mount(replayable(1));
        let before = Store::open_with(PATH, options.clone()).and_then(|store| store.verify());
        let losses = Store::salvage(PATH, options.clone()).unwrap();
        assert_eq!(before.is_ok(), losses.is_empty(), "{}", path.display());

        let store = Store::open_with(PATH, options).unwrap();
        store.verify().unwrap();
        for (part, text) in contents(&store) {
            let whole = &sound.contents[&part];
            assert!(!part.starts_with("table") || text == *whole, "{part}");
            assert!(!part.starts_with("all") || whole.ends_with(&text), "{part}");
        }
        for loss in losses {
            let changes = store.changes(&loss.instance).unwrap();
            assert!(matches!(changes.all(loss.through..), Err(QueryError::CleanedUp { .. })));
        }
        let orders = store.table("orders").unwrap();
        store.write(|tx| tx.insert(&orders, (Value::Null, 1, "new", 1))).unwrap();
        let ids = numbers(store.changes("orders").unwrap().all(..).unwrap(), "id");
        assert!(ids.ends_with(&[77, 78]), "{ids:?}");
    }
}

#[test]
fn a_sound_store_loses_nothing_to_a_salvage_and_a_damaged_table_is_not_salvaged() {
    let sound = Sound::old();
    let options = sound.files.mount(replayable(1));
    assert_eq!(Store::salvage(PATH, options.clone()).unwrap(), []);
    assert_eq!(contents(&Store::open_with(PATH, options).unwrap()), sound.contents);

    let segment = sound.files.0.keys().find(|path| path.starts_with("tables")).unwrap();
    let options = Damage::FlipBit(200).done_to(&sound.files, segment).mount(replayable(1));
    let error = Store::salvage(PATH, options).unwrap_err().to_string();
    assert!(error.contains(segment.to_str().unwrap()), "{error}");
}

#[test]
fn a_stopped_job_whose_log_is_damaged_starts_afresh() {
    let store = open(&Sound::young().files, Access::Write).unwrap();
    let orders = store.table("orders").unwrap();
    let edit = |edit: fn(&Store, &mut rowtide::Transaction) -> rowtide::cdc::Result<()>,
                store: &Store| {
        store.write_with(Default::default(), |tx| edit(store, tx)).unwrap();
    };
    edit(|store, tx| store.cdc().stop_job(tx, "main", rowtide::cdc::JobKind::Capture), &store);
    store.write(|tx| tx.update(&orders, 5, [("status", "never captured")])).unwrap();
    store.flush().unwrap();
    store.close().unwrap();
    let files = Files::read(Path::new(PATH), store.engine().options());
    let (log, bytes) = files.0.iter().find(|(path, _)| path.starts_with("log")).unwrap();
    let place = bytes.windows(5).position(|bytes| bytes == b"never").unwrap();
    let options = Damage::FlipBit(8 * place).done_to(&files, log).mount(replayable(2));

    assert_eq!(Store::salvage(PATH, options.clone()).unwrap().len(), 2);
    let store = Store::open_with(PATH, options).unwrap();
    store.verify().unwrap();
    edit(|store, tx| store.cdc().start_job(tx, "main", rowtide::cdc::JobKind::Capture), &store);
    store.write(|tx| tx.delete(&orders, 5)).unwrap();
    assert_eq!(numbers(store.changes("orders").unwrap().all(..).unwrap(), "id"), [5]);
}

/// Here segments share commits, jobs are stopped, and cleanup has cut into pages.
#[test]
fn after_any_segment_is_damaged_a_salvage_equals_the_model() {
    for seed in seeds(0..4) {
        println!("seed {seed}");
        let (mut rng, options) = (Rng::with_seed(seed), replayable(seed));
        let mut workload = Workload::new(PATH.into(), options.clone(), &[3, 8], seed).unwrap();
        for _ in 0..5 {
            (0..20).for_each(|_| workload.step().unwrap());
            let directory = workload.store().engine().directory().clone();
            let mut remains = workload.abandon();
            let mut segments = change_files(&Files::read(Path::new(PATH), &options));
            segments.retain(|path| !path.ends_with("manifest"));
            let segment = rng.choice(segments).unwrap();
            let file = directory.open(segment.to_str().unwrap(), rowtide::env::OpenMode::Write);
            file.and_then(|file| file.write_at(b"damage", rng.u64(..file.len()?))).unwrap();

            let losses = Store::salvage(PATH, options.clone()).unwrap();
            let store =
                Store::open_with(PATH, Options { access: Access::Write, ..options.clone() });
            let store = store.unwrap();
            store.verify().unwrap();
            remains.give_up(&losses, &store).unwrap();
            workload = remains.resume(store).unwrap();
        }
    }
}
