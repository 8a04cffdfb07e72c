//! The format: a stored copy of it still opens, and a later one is refused by name.

use rowtide::{Access, EngineError, Error};

use super::damage::{Sound, open};

#[test]
fn a_file_of_an_unknown_version_is_refused_by_name() {
    let sound = Sound::old();
    let is_read =
        |path: &&std::path::PathBuf| *path != "lock" && path.extension() != Some("spare".as_ref());
    for path in sound.files.0.keys().filter(is_read) {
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
