//! Real threads: writers, readers and cleanup at once.

use std::sync::atomic::{AtomicBool, Ordering};

use rowtide::{CaptureOptions, Isolation, Options, Store};

use crate::support::{ids, numbers, two_columns};

fn small_store() -> Store {
    Store::open_with("store", Options { memory_budget_bytes: 128 << 10, ..Options::in_memory() })
        .unwrap()
}

#[test]
fn a_read_sees_every_commit_acknowledged_before_it() {
    let store = small_store();
    let table = store.create_table(two_columns("t")).unwrap();
    let changes = store.enable_capture(&table, CaptureOptions::default()).unwrap();
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let (store, table, changes) = (&store, &table, &changes);
            scope.spawn(move || {
                for id in writer * 150..(writer + 1) * 150 {
                    let lsn = store.write(|tx| tx.insert(table, (id, "new"))).unwrap().lsn.unwrap();
                    assert_eq!(numbers(changes.all(lsn..=lsn).unwrap(), "id"), [id]);
                }
            });
        }
    });
    assert_eq!(ids(&changes).len(), 600);
    store.close().unwrap();
}

#[test]
fn readers_see_whole_commits_and_no_gap_while_cleanup_runs() {
    const ROWS: i64 = 40;
    let store = small_store();
    let table = store.create_table(two_columns("t")).unwrap();
    let changes = store.enable_capture(&table, CaptureOptions::default()).unwrap();
    let is_writing = AtomicBool::new(true);
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| {
            let mut was_writing = true;
            while std::mem::replace(&mut was_writing, is_writing.load(Ordering::Relaxed)) {
                let seen = ids(&changes);
                assert!(seen.windows(2).all(|pair| pair[0] + 1 == pair[1]));
                assert!(
                    seen.first()
                        .zip(seen.last())
                        .is_none_or(|(first, last)| first % ROWS == 0 && last % ROWS == ROWS - 1)
                );
            }
        });
        let writer = scope.spawn(|| {
            let mut lsns = Vec::new();
            for commit in 0..80 {
                let rows = commit * ROWS..(commit + 1) * ROWS;
                lsns.extend(
                    store
                        .write(|tx| {
                            rows.clone().try_for_each(|id| tx.insert(&table, (id, "x".repeat(50))))
                        })
                        .unwrap()
                        .lsn,
                );
                if commit % 5 == 4 {
                    let (instance, mark) = (changes.instance().unwrap(), lsns[lsns.len() - 4]);
                    store
                        .write_with(Isolation::Serializable, |tx| {
                            store.cdc().discard_before(tx, &instance, mark)
                        })
                        .unwrap();
                }
            }
        });
        let written = writer.join();
        is_writing.store(false, Ordering::Relaxed);
        written.and(reader.join()).unwrap();
    });
    assert_eq!(ids(&changes), Vec::from_iter(76 * ROWS..80 * ROWS));
}
