//! Opening the store that a command names, and finding things in it.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::time::Duration;

use clap::Args;
use rowtide::cdc::Instance;
use rowtide::{Access, Changes, EngineError, Error, Options, Store};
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
    /// A store is created only where a mistyped path can do no harm: in a new or empty directory.
    pub(crate) fn open(&self, path: &Path, access: Access) -> Result<Store, Failure> {
        let stranger = stranger_in(path).filter(|_| access == Access::Create);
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
            (opened, _) => Ok(opened?),
        }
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
