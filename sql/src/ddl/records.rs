//! What T-SQL adds to the engine's catalog, kept as typed entries of it.
//!
//! A key is a fixed number of folded names, each ended by NUL, which no stored name holds. It leads
//! with the database, so that a prefix selects one database's records.

use rowtide::types::fold_name;
pub(crate) use rowtide::types::same_name;
use rowtide::{Catalog, Transaction};

use crate::Result;

/// A kind of entry. Implement it with [`record!`].
pub(crate) trait Record: Sized {
    const NAMESPACE: &'static str;

    fn key(&self) -> String;
    fn encode(&self) -> rkyv::util::AlignedVec;
    fn decode(bytes: &[u8]) -> Result<Self>;
}

/// Makes an rkyv type a [`Record`], given its namespace and the parts of its key.
macro_rules! record {
    ($record:ty, $namespace:literal, |$this:ident| $parts:expr) => {
        impl $crate::ddl::records::Record for $record {
            const NAMESPACE: &'static str = $namespace;

            fn key(&self) -> String {
                let $this = self;
                $crate::ddl::records::key(&$parts)
            }

            fn encode(&self) -> rkyv::util::AlignedVec {
                rowtide::env::archive(self)
            }

            fn decode(bytes: &[u8]) -> $crate::Result<Self> {
                Ok(rowtide::env::unarchive(bytes, std::path::Path::new("the catalog"))?)
            }
        }
    };
}

pub(crate) use record;

pub(crate) fn key(parts: &[&str]) -> String {
    let mut key = String::with_capacity(parts.iter().map(|part| part.len() + 1).sum());
    for part in parts {
        key.push_str(&fold_name(part));
        key.push('\0');
    }
    key
}

pub(crate) fn get<R: Record>(catalog: &Catalog, parts: &[&str]) -> Result<Option<R>> {
    catalog.entry(R::NAMESPACE, &key(parts)).map(|entry| R::decode(entry.value())).transpose()
}

/// The records whose keys begin with `parts`, by key.
pub(crate) fn list<R: Record>(catalog: &Catalog, parts: &[&str]) -> Result<Vec<R>> {
    let prefix = key(parts);
    let entries = catalog.entries_with_prefix(R::NAMESPACE, &prefix);
    entries.map(|(_, entry)| R::decode(entry.value())).collect()
}

/// Whether a record with the same key is stored.
pub(crate) fn exists<R: Record>(catalog: &Catalog, record: &R) -> bool {
    catalog.entry(R::NAMESPACE, &record.key()).is_some()
}

pub(crate) fn put<R: Record>(tx: &mut Transaction, record: &R) -> Result<()> {
    tx.put_entry(R::NAMESPACE, &record.key(), record.encode());
    Ok(())
}

pub(crate) fn remove<R: Record>(tx: &mut Transaction, record: &R) -> Result<()> {
    tx.remove_entry(R::NAMESPACE, &record.key());
    Ok(())
}
