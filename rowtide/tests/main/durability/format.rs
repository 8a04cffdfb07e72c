//! The format: a stored copy of it still opens, and a later one is refused by name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rowtide::{Access, EngineError, Error, Options};

use super::damage::{Damage, Sound, contents, has_staged_log, open};
use super::specimen::Files;

fn is_read(path: &Path) -> bool {
    path != "lock" && path.extension() != Some("spare".as_ref())
}

#[test]
fn a_file_of_an_unknown_version_is_refused_by_name() {
    let sound = Sound::old();
    for path in sound.files.0.keys().filter(|path| is_read(path)) {
        let mut files = sound.files.clone();
        let version = [99_u32.to_le_bytes(), (!99_u32).to_le_bytes()];
        files.0.get_mut(path).unwrap()[8..16].copy_from_slice(version.as_flattened());
        for access in [Access::ReadOnly, Access::Write] {
            match open(&files, access).and_then(|store| store.verify()) {
                Err(Error::Engine(EngineError::UnknownVersion {
                    path: named, found: 99, ..
                })) => {
                    assert!(named.ends_with(path));
                }
                other => panic!("{} with {access:?}: {other:?}", path.display()),
            }
        }
    }
}

fn fixture() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1")
}

fn listing(contents: &BTreeMap<String, String>) -> String {
    contents.iter().map(|(part, text)| format!("== {part}\n{text}")).collect()
}

#[test]
fn the_stored_fixture_opens_reads_and_takes_writes() {
    let files = Files::read(&fixture().join("store"), &Options::default());
    let expected = std::fs::read_to_string(fixture().join("contents.txt")).unwrap();
    assert!(has_staged_log(&files));
    // Only `durable` says that the last commit was there.
    let last_log = files.0.keys().rfind(|path| path.starts_with("log")).unwrap();
    assert!(open(&Damage::CutTo(60).done_to(&files, last_log), Access::Write).is_err());
    for access in [Access::ReadOnly, Access::Write] {
        let store = open(&files, access).unwrap();
        store.verify().unwrap();
        assert_eq!(listing(&contents(&store)), expected);
        if access == Access::Write {
            let orders = store.table("orders").unwrap();
            assert!(store.write(|tx| tx.delete(&orders, 1)).unwrap().value);
            store.flush().and(store.compact()).and(store.verify()).unwrap();
        }
    }
}

/// A released format keeps its fixture for good: a new version gets a new directory.
#[test]
#[ignore = "it replaces the fixture"]
fn write_the_fixture() {
    let Sound { files, contents } = Sound::old();
    drop(std::fs::remove_dir_all(fixture()));
    for (path, bytes) in files.0.iter().filter(|(path, _)| is_read(path)) {
        let path = fixture().join("store").join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    std::fs::write(fixture().join("contents.txt"), listing(&contents)).unwrap();
}
