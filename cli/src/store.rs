//! Opening the store that a command names, and finding things in it.

use std::path::Path;
use std::time::Duration;

use clap::Args;
use rowtide::cdc::Instance;
use rowtide::{Access, Changes, Error, Options, Store};
use rowtide_io::Suggestion;

use crate::failure::Failure;
use crate::span;

/// For the commands that write.
#[derive(Args)]
pub(crate) struct WaitArgs {
    /// If another process is writing to the store, wait this long for it to end, such as 30s or 5m
    #[arg(long, value_name = "TIME", default_value = "0s", value_parser = span::parse)]
    wait: Duration,
}

impl WaitArgs {
    pub(crate) fn open(&self, path: &Path, access: Access) -> Result<Store, Failure> {
        Ok(Store::open_with(path, Options { access, lock_wait: self.wait, ..Options::default() })?)
    }
}

pub(crate) fn open(path: &Path, access: Access) -> Result<Store, Failure> {
    WaitArgs { wait: Duration::ZERO }.open(path, access)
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
