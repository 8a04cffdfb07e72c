//! The consumers' files, and the locks that let any process change them.
//!
//! The *gate* is taken alone by whoever makes, rewinds or removes a position, and shared by
//! cleanup, from before it reads the positions until its commit is durable. So a new position
//! either holds that cleanup back or sees what it removed. An acknowledgement only moves forward:
//! it shares the gate, and takes its consumer's own lock.

use std::time::Duration;

use rkyv::{Archive, Deserialize, Serialize};
use rowtide_engine::env::{self, Directory, FileKind, Lock, NamedFile, OpenMode};
use rowtide_engine::types::DateTime;
use rowtide_engine::{Engine, ObjectId};

use super::Cursor;
use crate::error::{Error, Result};

const KIND: FileKind = FileKind { magic: *b"RowtCons", version: 1, name: "consumer's position" };
const FOLDER: &str = "consumers";
const SUFFIX: &str = ".position";
const GATE: &str = "consumers.lock";
/// Only a transaction that has cleaned up and stays open holds a lock for longer than a few syncs.
const PATIENCE: Duration = Duration::from_secs(30);
const MAX_NAME_CHARS: usize = 100;

/// All that is stored of a consumer.
#[derive(Clone, Debug, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(super) name: String,
    /// Sorted. The names are for messages about instances that have gone.
    pub(super) instances: Vec<(ObjectId, String)>,
    pub(super) cursor: Cursor,
    pub(super) max_lag: Option<Duration>,
    pub(super) updated: DateTime,
}

impl Record {
    pub(super) fn ids(&self) -> Vec<ObjectId> {
        self.instances.iter().map(|&(id, _)| id).collect()
    }
}

/// Holds a lock until it is dropped.
pub(super) struct Guard {
    _file: NamedFile,
}

pub(crate) struct Files {
    store: Directory,
    folder: Directory,
}

/// A name is part of a file's name, on file systems that may ignore letter case.
fn file_name(consumer: &str, suffix: &str) -> Result<String> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    if consumer.len() <= MAX_NAME_CHARS
        && consumer.starts_with(|c: char| c.is_ascii_alphanumeric())
        && consumer.chars().all(is_allowed)
    {
        return Ok(consumer.to_ascii_lowercase() + suffix);
    }
    Err(Error::InvalidConsumerName { consumer: consumer.to_owned(), limit: MAX_NAME_CHARS })
}

fn lock(directory: &Directory, name: &str, lock: Lock) -> Result<Guard> {
    let file = directory.open(name, OpenMode::Write)?;
    if file.lock(lock, PATIENCE)? { Ok(Guard { _file: file }) } else { Err(Error::ConsumersBusy) }
}

impl Files {
    pub(crate) fn of(engine: &Engine) -> Self {
        Self::in_store(engine.directory())
    }

    pub(crate) fn in_store(store: &Directory) -> Self {
        Self { store: store.clone(), folder: store.child(FOLDER) }
    }

    pub(super) fn gate(&self, mode: Lock) -> Result<Guard> {
        lock(&self.store, GATE, mode)
    }

    pub(super) fn lock_one(&self, consumer: &str) -> Result<Guard> {
        lock(&self.folder, &file_name(consumer, ".lock")?, Lock::Exclusive)
    }

    pub(super) fn find(&self, consumer: &str) -> Result<Option<Record>> {
        Ok(self.read(&file_name(consumer, SUFFIX)?)?)
    }

    pub(super) fn require(&self, consumer: &str) -> Result<Record> {
        self.find(consumer)?.ok_or_else(|| Error::NoSuchConsumer { consumer: consumer.to_owned() })
    }

    /// By name.
    pub(crate) fn all(&self) -> rowtide_engine::Result<Vec<Record>> {
        let names = self.folder.list()?.into_iter();
        let own = names.filter(|name| name.ends_with(SUFFIX) && !name.starts_with('.'));
        own.filter_map(|name| self.read(&name).transpose()).collect()
    }

    fn read(&self, name: &str) -> rowtide_engine::Result<Option<Record>> {
        let bytes = self.folder.read(name, KIND)?;
        bytes.map(|bytes| env::unarchive(&bytes, &self.folder.path().join(name))).transpose()
    }

    /// Writes a record whose folder may not exist yet.
    pub(crate) fn add(&self, record: &Record) -> Result<()> {
        self.folder.create()?;
        self.write(record)
    }

    pub(super) fn write(&self, record: &Record) -> Result<()> {
        Ok(self.folder.replace(&file_name(&record.name, SUFFIX)?, KIND, &env::archive(record))?)
    }

    /// Makes durable what has just been read, before anything relies on it. Whoever replaced or
    /// removed a position may not have synced that yet, or may have died first.
    pub(super) fn settle(&self) -> Result<()> {
        match self.folder.sync() {
            Err(error) if error.is_not_found() => Ok(()),
            outcome => Ok(outcome?),
        }
    }

    /// Works on a damaged file too.
    pub(super) fn remove(&self, consumer: &str) -> Result<()> {
        let name = file_name(consumer, SUFFIX)?;
        if !self.folder.list()?.contains(&name) {
            self.settle()?;
            return Err(Error::NoSuchConsumer { consumer: consumer.to_owned() });
        }
        self.folder.remove(&name)?;
        self.folder.discard(&file_name(consumer, ".lock")?);
        Ok(self.folder.sync()?)
    }
}
