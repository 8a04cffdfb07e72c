//! Capture's files: merging, filegroups, damage, and a disk that fails.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use rowtide::cdc::Error as Refusal;
use rowtide::env::{File, FileSystem, MemoryFileSystem, OpenMode};
use rowtide::{Access, CaptureOptions, Error, Isolation, Options, Store};

use crate::support::{MAIN, Shop, assert_refused, ids, noise, numbers, two_columns};

fn on_disk(directory: &Path) -> Shop {
    Shop::with(directory, Options::default(), CaptureOptions::default())
}

fn segments(shop: &Shop, directory: &str) -> Vec<String> {
    shop.files(directory)
        .into_iter()
        .map(|(name, _)| name)
        .filter(|name| name.ends_with(".changes"))
        .collect()
}

#[test]
fn closing_leaves_a_few_changes_to_the_log_and_stores_more() {
    let mut shop = Shop::new();
    let mut count = 0;
    while segments(&shop, "changes").is_empty() {
        assert!(count < 400, "the log that is captured again has no bound");
        shop.insert(count);
        count += 1;
        shop.close_and_open();
        assert_eq!(shop.ids(), Vec::from_iter(0..count));
    }
    assert!(count > 100, "{count}");
}

#[test]
fn closing_lets_a_long_log_go_though_little_of_it_is_unsaved() {
    let mut shop = Shop::new();
    shop.store.write(|tx| tx.insert(&shop.table, (0, "x".repeat(200_000)))).unwrap();
    shop.store.cdc().flush().unwrap();
    shop.insert(1);
    shop.close_and_open();
    assert!(shop.bytes_in("log") < 1000, "{:?}", shop.files("log"));
}

#[test]
fn many_openings_leave_few_files() {
    let mut shop = Shop::new();
    for id in 0..150 {
        shop.insert(id);
        shop.reopen();
    }
    assert_eq!(shop.ids(), Vec::from_iter(0..150));
    assert!(segments(&shop, "changes").len() <= 3, "{:?}", shop.files("changes"));
    assert!(shop.bytes_in("changes") < 150 * 40, "{:?}", shop.files("changes"));
}

#[test]
fn a_large_section_has_its_own_file_which_only_cleanup_touches() {
    let mut shop = Shop::new();
    let mut rng = fastrand::Rng::with_seed(1);
    shop.insert(0);
    shop.store.flush().unwrap();
    let noise: Vec<_> = (1..=40).map(|id| (id, noise(&mut rng, 80_000))).collect();
    shop.store
        .write(|tx| noise.iter().try_for_each(|row| tx.insert(&shop.table, row.clone())))
        .unwrap();
    shop.store.flush().unwrap();
    let large = shop.files("changes").into_iter().find(|(_, bytes)| *bytes > 2 << 20).unwrap();

    let mut last = None;
    for id in 41..45 {
        last = Some(shop.insert(id));
        shop.reopen();
    }
    assert_eq!(shop.ids(), Vec::from_iter(0..45));
    assert!(shop.files("changes").contains(&large) && segments(&shop, "changes").len() == 2);
    shop.edit(|cdc, tx| cdc.discard_before(tx, &shop.instance(), last.unwrap())).unwrap();
    shop.store.flush().unwrap();
    assert!(shop.bytes_in("changes") < 4096, "{:?}", shop.files("changes"));
}

#[test]
fn many_quiet_tables_share_a_file() {
    let mut shop = Shop::new();
    let names: Vec<_> = (0..100).map(|table| format!("t{table}")).collect();
    let filled = shop.store.write_with(Isolation::Serializable, |tx| {
        for (id, name) in (0_i64..).zip(&names) {
            let table = tx.create_table(two_columns(name))?;
            shop.store.cdc().ensure_table(tx, &table, &CaptureOptions::default())?;
            tx.insert(&table, (id, "new"))?;
        }
        Ok::<_, Error>(())
    });
    filled.unwrap();
    shop.reopen();
    assert_eq!(segments(&shop, "changes").len(), 1);
    assert_eq!(ids(&shop.store.changes("t63").unwrap()), [63]);
}

#[test]
fn a_filegroup_is_a_directory_inside_the_store() {
    let directory = tempfile::tempdir().unwrap();
    let mut shop = on_disk(directory.path());
    shop.edit(|cdc, tx| cdc.add_filegroup(tx, MAIN, "../Fast")).unwrap();
    assert_refused!(
        shop.edit(|cdc, tx| cdc.add_filegroup(tx, MAIN, "../FAST")),
        Refusal::FilegroupExists { .. }
    );
    shop.store
        .enable_capture(&shop.table, CaptureOptions::default().name("fast").filegroup("../fast"))
        .unwrap();
    shop.insert(1);
    shop.reopen();
    assert_eq!(segments(&shop, "filegroups/___fast").len(), 1);
    assert_eq!(ids(&shop.store.changes("fast").unwrap()), [1]);

    assert_refused!(
        shop.edit(|cdc, tx| cdc.remove_filegroup(tx, MAIN, "../fast")),
        Refusal::FilegroupInUse { .. }
    );
    shop.edit(|cdc, tx| cdc.forget_database(tx, MAIN)).unwrap();
    shop.store.flush().unwrap();
    assert!(segments(&shop, "filegroups/___fast").is_empty());
    assert!(rowtide::cdc::filegroups(&shop.store.catalog(), MAIN).is_empty());
}

#[test]
fn a_damaged_segment_is_named_and_capture_goes_on() {
    let directory = tempfile::tempdir().unwrap();
    let mut shop = on_disk(directory.path());
    shop.insert(1);
    // The log goes with this, so the segment cannot be rebuilt.
    shop.store.flush().unwrap();
    shop.store.close().unwrap();
    let name = segments(&shop, "changes").remove(0);
    let path = directory.path().join("changes").join(&name);
    let mut bytes = std::fs::read(&path).unwrap();
    bytes[40] ^= 1;
    std::fs::write(&path, bytes).unwrap();

    shop.reopen();
    let later = shop.insert(2);
    shop.reopen();
    assert!(shop.store.verify().unwrap_err().to_string().contains(&name));
    let everything =
        shop.changes().all(..).and_then(|batches| batches.collect::<Result<Vec<_>, _>>());
    assert!(everything.unwrap_err().to_string().contains(&name));
    assert_eq!(numbers(shop.changes().all(later..).unwrap(), "id"), [2]);
}

#[test]
fn without_its_manifest_capture_is_rebuilt_while_the_log_is_whole_and_refused_after() {
    let directory = tempfile::tempdir().unwrap();
    let options = Options { memory_budget_bytes: 64 << 10, ..Options::default() };
    let mut shop = Shop::with(directory.path(), options, CaptureOptions::default());
    let lose_manifest = |shop: &Shop| {
        shop.store.cdc().flush().unwrap();
        shop.store.close().unwrap();
        std::fs::remove_file(directory.path().join("changes/manifest")).unwrap();
    };
    shop.insert(0);
    lose_manifest(&shop);
    shop.reopen();
    assert_eq!(shop.ids(), [0]);

    (1..20).for_each(|id| {
        _ = shop.store.write(|tx| tx.insert(&shop.table, (id, "x".repeat(20_000)))).unwrap()
    });
    shop.store.flush().unwrap();
    lose_manifest(&shop);
    let error = Store::open_with(directory.path(), shop.options.clone()).unwrap_err().to_string();
    assert!(error.contains("manifest"), "{error}");
}

#[test]
fn a_reader_writes_nothing() {
    let shop = Shop::new();
    shop.insert(1);
    shop.store.flush().unwrap();
    shop.insert(2);
    let before = shop.files("changes");
    let reader =
        Store::open_with(&shop.path, Options { access: Access::ReadOnly, ..shop.options.clone() })
            .unwrap();
    let changes = reader.changes("t").unwrap();
    assert_eq!(ids(&changes), [1, 2]);
    shop.insert(3);
    assert_eq!(ids(&changes), [1, 2, 3]);
    assert!(reader.disable_capture(&changes).is_err());
    reader.close().unwrap();
    assert_eq!(shop.files("changes"), before);
}

/// Files in memory, which fail or panic once so many change segments have been created.
#[derive(Debug, Default)]
struct Failing {
    files: MemoryFileSystem,
    segments_left: AtomicI64,
    panics: bool,
}

impl FileSystem for Failing {
    fn open(&self, path: &Path, mode: OpenMode) -> io::Result<Box<dyn File>> {
        if mode == OpenMode::Create
            && path.extension() == Some("changes".as_ref())
            && self.segments_left.fetch_sub(1, Ordering::Relaxed) <= 0
        {
            assert!(!self.panics, "the disk is full");
            return Err(io::Error::other("the disk is full"));
        }
        self.files.open(path, mode)
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        self.files.create_dir(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        self.files.list(path)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.files.rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        self.files.remove(path)
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        self.files.sync_dir(path)
    }
}

#[test]
fn a_failed_checkpoint_stops_writes_but_not_reads_and_loses_nothing() {
    for panics in [false, true] {
        let disk = Arc::new(Failing { panics, ..Failing::default() });
        let options = Options { file_system: disk.clone(), ..Options::default() };
        let shop = Shop::with(Path::new("shop"), options, CaptureOptions::default());
        let names_the_cause =
            |message: String| assert!(message.contains("the disk is full"), "{message}");
        shop.insert(1);

        names_the_cause(shop.store.flush().unwrap_err().to_string());
        names_the_cause(
            shop.store.write(|tx| tx.insert(&shop.table, (2, "new"))).unwrap_err().to_string(),
        );
        names_the_cause(shop.store.cdc().scan_errors(MAIN).remove(0).message);
        assert_eq!(shop.ids(), [1]);
        names_the_cause(shop.store.close().unwrap_err().to_string());

        disk.segments_left.store(i64::MAX, Ordering::Relaxed);
        assert_eq!(
            ids(&Store::open_with("shop", shop.options.clone()).unwrap().changes("t").unwrap()),
            [1]
        );
    }
}

#[test]
fn capture_resumes_inside_a_commit_that_outgrew_its_memory() {
    for checkpoints in 1..=4 {
        let disk = Arc::new(Failing { segments_left: i64::MAX.into(), ..Failing::default() });
        let options = Options {
            file_system: disk.clone(),
            memory_budget_bytes: 1 << 20,
            ..Options::default()
        };
        let mut shop = Shop::with(Path::new("shop"), options, CaptureOptions::default());
        let early = shop.store.create_table(two_columns("early")).unwrap();
        shop.store.enable_capture(&early, CaptureOptions::default()).unwrap();

        disk.segments_left.store(checkpoints, Ordering::Relaxed);
        let written = shop.store.write(|tx| {
            tx.insert(&early, (0, "new"))?;
            (0..400).try_for_each(|id| tx.insert(&shop.table, (id, "x".repeat(4000))))
        });
        let lsn = written.unwrap().lsn.unwrap();
        assert!(shop.store.close().is_err());

        disk.segments_left.store(i64::MAX, Ordering::Relaxed);
        shop.store = Store::open_with("shop", shop.options.clone()).unwrap();
        assert_eq!(shop.ids(), Vec::from_iter(0..400));
        assert_eq!(ids(&shop.store.changes("early").unwrap()), [0]);
        assert_eq!(
            shop.store.cdc().commits(MAIN).unwrap().get(lsn).unwrap().unwrap().instances.len(),
            2
        );
    }
}
