//! Opening the store that a command names, and finding things in it.

use std::path::Path;

use rowtide::cdc::Instance;
use rowtide::{Access, Changes, Error, Options, Store};
use rowtide_io::Suggestion;

use crate::failure::Failure;

pub(crate) fn open(path: &Path, access: Access) -> Result<Store, Failure> {
    Ok(Store::open_with(path, Options { access, ..Options::default() })?)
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
