//! Opening the store that a command names, and finding things in it.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use rowtide::cdc::Instance;
use rowtide::{Access, Changes, EngineError, Error, Lsn, Options, Store};
use rowtide_io::Suggestion;

use crate::failure::Failure;
use crate::span;

/// For the commands that write.
#[derive(Args, Default)]
pub(crate) struct WriteArgs {
    /// If another process is writing to the store, wait this long for it to end, such as 30s or 5m
    #[arg(long, value_name = "TIME", default_value = "0s", value_parser = span::parse)]
    wait: Duration,

    /// The memory for tables, capture and queries, in MiB [default: 512]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..))]
    memory: Option<u32>,
}

impl WriteArgs {
    pub(crate) fn open(&self, path: &Path, access: Access) -> Result<Store, Failure> {
        self.open_or(path, access, "")
    }

    /// A store is created only where a mistyped path can do no harm: in a new or empty directory. `other_remedy` ends
    /// the message about a store that another writer has.
    pub(crate) fn open_or(
        &self,
        path: &Path,
        access: Access,
        other_remedy: &str,
    ) -> Result<Store, Failure> {
        let stranger = (access == Access::Create).then(|| stranger_in(path)).flatten();
        let access = if stranger.is_some() { Access::Write } else { access };
        let mut options = Options { access, lock_wait: self.wait, ..Options::default() };
        if let Some(mebibytes) = self.memory {
            options.memory_budget_bytes = (mebibytes as usize).saturating_mul(1 << 20);
        }
        match (Store::open_with(path, options), stranger) {
            (Err(Error::Engine(EngineError::NoStore { .. })), Some(name)) => {
                Err(Failure::Error(format!(
                    "{} is not a store, and holds other things, such as {}; check the path, or name a new or empty directory",
                    path.display(),
                    name.display()
                )))
            }
            (Err(Error::Engine(EngineError::Locked { .. })), _) => Err(Failure::Error(format!(
                "another writer has the store at {} open; close it, or wait for it with --wait TIME{other_remedy}",
                path.display()
            ))),
            (opened, _) => Ok(opened?),
        }
    }
}

/// A place that had no store when the command began.
pub(crate) struct Vacancy {
    path: PathBuf,
    /// How many directories of the path did not exist.
    missing: usize,
}

impl Vacancy {
    pub(crate) fn at(path: &Path) -> Option<Self> {
        let missing =
            path.ancestors().take_while(|path| fs::symlink_metadata(path).is_err()).count();
        stranger_in(path).is_none().then(|| Self { path: path.to_owned(), missing })
    }

    /// Removes the store that was made here, unless something has been committed to it; says whether it did. The store
    /// goes while its lock is held, so no other writer can have used it.
    pub(crate) fn restore(&self, store: &Store) -> bool {
        const OWN: [&str; 8] = [
            "manifest",
            "durable",
            "changes",
            "consumers",
            "consumers.lock",
            "log",
            "tables",
            "lock",
        ];
        if store.snapshot().lsn() != Lsn::ZERO {
            return false;
        }
        for entry in OWN.map(|name| self.path.join(name)) {
            drop(fs::remove_file(&entry).or_else(|_| fs::remove_dir_all(&entry)));
        }
        drop(self.path.ancestors().take(self.missing).try_for_each(fs::remove_dir));
        true
    }
}

/// An entry of the directory that keeps it from counting as empty. Hidden ones do not, nor a file system's own, nor
/// what is left of a store whose creation was cut short.
fn stranger_in(directory: &Path) -> Option<OsString> {
    const HALF_MADE: [&str; 4] = ["lock", "log", "tables", "manifest.new"];
    let is_begun = directory.join(HALF_MADE[0]).is_file();
    let is_harmless = |name: &OsString| {
        name.as_encoded_bytes().starts_with(b".")
            || name == "lost+found"
            || is_begun && HALF_MADE.iter().any(|own| name == own)
    };
    let names = fs::read_dir(directory).ok()?.flatten().map(|entry| entry.file_name());
    names.filter(|name| !is_harmless(name)).min()
}

pub(crate) fn open(path: &Path, access: Access) -> Result<Store, Failure> {
    WriteArgs::default().open(path, access)
}

/// The changes of a table or a capture instance; for a mistyped name, an error that offers the right one.
pub(crate) fn changes(store: &Store, name: &str) -> Result<Changes, Failure> {
    store.changes(name).map_err(|error| match error {
        Error::UnknownName { .. } => {
            let catalog = store.catalog();
            let tables = catalog.tables().map(|table| table.name()).flat_map(|name| {
                [name.table.clone(), format!("{}.{}", name.schema, name.table), name.to_string()]
            });
            let instances = Instance::all(&catalog).unwrap_or_default();
            let known = tables.chain(instances.iter().map(|instance| instance.name().to_owned()));
            Failure::Error(format!("{error}{}", Suggestion::new(name, known)))
        }
        other => other.into(),
    })
}
