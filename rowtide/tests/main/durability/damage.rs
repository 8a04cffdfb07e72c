//! Any damage to any file gives the right data, or an error that names the file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use rowtide::{Access, Options, Store};

use super::clock::replayable;
use super::specimen::{self, Files, PATH};
use crate::support::seeds;

#[derive(Clone, Copy, Debug)]
pub(super) enum Damage {
    FlipBit(usize),
    CutTo(usize),
    Remove,
}

impl Damage {
    /// The two ends, and a few places between them.
    fn samples(len: usize, rng: &mut Rng) -> Vec<Self> {
        let Some(last) = len.checked_sub(1) else { return vec![Self::Remove] };
        let flips = [0, 8 * last, rng.usize(..8 * len), rng.usize(..8 * len)].map(Self::FlipBit);
        let cuts = [0, last, rng.usize(..len)].map(Self::CutTo);
        [&flips[..], &cuts, &[Self::Remove]].concat()
    }

    pub(super) fn done_to(self, files: &Files, path: &Path) -> Files {
        let mut files = files.clone();
        let bytes = files.0.get_mut(path).unwrap();
        match self {
            Self::FlipBit(bit) => bytes[bit / 8] ^= 1 << (bit % 8),
            Self::CutTo(len) => bytes.truncate(len),
            Self::Remove => drop(files.0.remove(path)),
        }
        files
    }
}

/// The specimen, and what reading it gives.
pub(super) struct Sound {
    pub(super) files: Files,
    pub(super) contents: BTreeMap<String, String>,
}

impl Sound {
    /// Its log still has every commit.
    pub(super) fn young() -> Self {
        Self::built_with(Options { memory_budget_bytes: 4 << 20, ..replayable(0) })
    }

    /// Its log has only the last commits, in several files.
    pub(super) fn old() -> Self {
        Self::built_with(replayable(0))
    }

    /// The same store after a writer has closed it.
    fn closed(self) -> Self {
        let store = open(&self.files, Access::Write).unwrap();
        store.close().unwrap();
        Self { files: Files::read(Path::new(PATH), store.engine().options()), ..self }
    }

    fn built_with(options: Options) -> Self {
        let files = specimen::build(&options).unwrap();
        Self { contents: contents(&open(&files, Access::ReadOnly).unwrap()), files }
    }

    fn check(&self, path: &Path, damage: Damage, access: Access) {
        let context = format!("{damage:?} of {} with {access:?}", path.display());
        // Nothing says where a log file began but its own name, so a lost one is known by its folder.
        let is_lost_log = matches!(damage, Damage::Remove) && path.starts_with("log");
        let name = if is_lost_log { "log" } else { path.to_str().unwrap() };
        let must_name_it = |error: rowtide::Error| {
            assert!(error.to_string().contains(name), "{context}: {error}");
        };
        let store = match open(&damage.done_to(&self.files, path), access) {
            Ok(store) => store,
            Err(error) => return must_name_it(error),
        };
        let is_sound = store.verify().map_err(must_name_it).is_ok();
        let is_checksummed = !path.starts_with("log") && path != "durable" && path != "lock";
        let can_be_rebuilt = access == Access::Write || path == "changes/manifest";
        assert!(!is_sound || !is_checksummed || can_be_rebuilt, "{context}: not noticed");

        let parts = specimen::contents(&store).unwrap();
        assert!(parts.keys().eq(self.contents.keys()), "{context}");
        for (part, text) in parts {
            assert!(text.is_ok() || !is_sound, "{context}: verified, but {text:?}");
            text.map_or_else(must_name_it, |text| {
                assert_eq!(text, self.contents[&part], "{context}")
            });
        }
    }
}

pub(super) fn open(files: &Files, access: Access) -> rowtide::Result<Store> {
    let options = Options { access, memory_budget_bytes: 1 << 20, ..replayable(1) };
    Store::open_with(PATH, files.mount(options))
}

/// Whether a log file's header names a staged commit.
pub(super) fn has_staged_log(files: &Files) -> bool {
    let mut logs = files.0.iter().filter(|(path, _)| path.extension() == Some("log".as_ref()));
    logs.any(|(_, bytes)| bytes[40..48] != [0; 8])
}

pub(super) fn contents(store: &Store) -> BTreeMap<String, String> {
    let parts = specimen::contents(store).unwrap().into_iter();
    parts.map(|(part, text)| (part, text.unwrap())).collect()
}

#[test]
fn a_flipped_bit_a_cut_or_a_lost_file_gives_the_right_data_or_names_the_file() {
    let (killed, closed) = (Sound::old(), Sound::old().closed());
    assert!(has_staged_log(&killed.files));
    for mut rng in seeds(0..1).map(Rng::with_seed) {
        let files = killed.files.0.iter().map(|file| (&killed, file));
        // Closing changes how these are opened.
        let of_log = |(path, _): &(&PathBuf, _)| path.starts_with("log") || *path == "durable";
        let files = files.chain(closed.files.0.iter().filter(of_log).map(|file| (&closed, file)));
        for (sound, (path, bytes)) in files {
            for damage in Damage::samples(bytes.len(), &mut rng) {
                sound.check(path, damage, Access::ReadOnly);
                sound.check(path, damage, Access::Write);
            }
        }
    }
}

#[test]
fn a_file_in_the_place_of_another_is_refused() {
    let sound = Sound::old();
    for kind in ["rows", "changes", "log"] {
        let mut files = sound.files.clone();
        let mut of_kind =
            files.0.iter_mut().filter(|(path, _)| path.extension() == Some(kind.as_ref()));
        let ((path, first), (_, second)) = (of_kind.next().unwrap(), of_kind.next().unwrap());
        first.clone_from(second);
        let path = path.clone();
        let error = open(&files, Access::ReadOnly).and_then(|store| store.verify()).unwrap_err();
        assert!(error.to_string().contains(path.to_str().unwrap()), "{error}");
    }
}

#[test]
fn files_that_are_not_the_stores_are_left_alone() {
    let mut sound = Sound::old();
    let foreign = ["notes.txt", "log/old.log", "tables/my.rows", "changes/1.changes"];
    sound.files.0.extend(foreign.map(|path| (path.into(), b"mine".to_vec())));
    let store = open(&sound.files, Access::Write).unwrap();
    assert_eq!(contents(&store), sound.contents);
    store.compact().unwrap();
    store.close().unwrap();
    let after = Files::read(Path::new(PATH), store.engine().options());
    assert!(foreign.iter().all(|path| after.0[Path::new(path)] == b"mine"));
}
