//! The figures that an operator watches: how far capture and consumers lag, and what takes up space.

use std::fmt;
use std::time::Duration;

use rowtide_engine::env::{Directory, OpenMode};
use rowtide_engine::{Engine, Lsn, Stamp, TableName};

use crate::archive::Folders;
use crate::error::Result;
use crate::{Capture, Consumer, ConsumerState, Instance, View};

/// A store's state at one moment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Status {
    /// The last durable commit.
    pub last_commit: Stamp,
    /// Every table, captured or not.
    pub tables: Vec<TableName>,
    /// Every capture instance, by database and name.
    pub instances: Vec<InstanceStatus>,
    /// The capture of each database that has an instance.
    pub databases: Vec<CaptureStatus>,
    /// Every named consumer.
    pub consumers: Vec<Consumer>,
    /// The sizes of the files.
    pub disk: DiskUse,
}

/// What one capture instance keeps.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct InstanceStatus {
    /// Its name.
    pub name: String,
    /// Its table.
    pub table: TableName,
    /// The low end of its validity interval.
    pub min_lsn: Lsn,
    /// The high end; `None` if capture was stopped before it took any commit.
    pub max_lsn: Option<Lsn>,
    /// The changes in that interval.
    pub changes: u64,
    /// The size of their blocks, in files or still in memory.
    pub bytes: u64,
    /// How long they are kept; `None` for good.
    pub retention: Option<Duration>,
}

/// How far one database's capture has come.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CaptureStatus {
    /// The database.
    pub database: String,
    /// Whether its capture job is stopped.
    pub is_stopped: bool,
    /// The last commit that it has read.
    pub scanned: Lsn,
    /// The log after that commit, which is kept for it.
    pub lag_bytes: u64,
}

/// The sizes of a store's files.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DiskUse {
    /// The log, with the spare files that wait to be written again.
    pub log_bytes: u64,
    /// The tables and their indexes.
    pub table_bytes: u64,
    /// The changes and the commit index, in all filegroups.
    pub change_bytes: u64,
}

/// Something that will not mend by itself.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Problem<'a> {
    /// The log grows until the job is started.
    CaptureStopped(&'a CaptureStatus),
    /// The changes grow until the consumer moves on.
    CleanupHeld(&'a Consumer),
    /// The consumer cannot read until somebody sees to it.
    ConsumerStuck(&'a Consumer),
}

impl fmt::Display for Problem<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CaptureStopped(CaptureStatus { database, lag_bytes, .. }) => write!(
                f,
                "the capture job of database {database} is stopped, and keeps {lag_bytes} bytes of log; start it"
            ),
            Self::CleanupHeld(Consumer { name, unread_changes, .. }) => write!(
                f,
                "consumer {name} holds cleanup back past retention, with {unread_changes} changes unread; run it, or drop it"
            ),
            Self::ConsumerStuck(Consumer { name, state, .. }) => {
                write!(f, "consumer {name} cannot read ({state}); reset it, or drop it")
            }
        }
    }
}

impl Status {
    /// What needs an operator; nothing if all is well.
    pub fn problems(&self) -> Vec<Problem<'_>> {
        let stopped = self.databases.iter().filter(|capture| capture.is_stopped);
        let consumers = self.consumers.iter().filter_map(|consumer| match consumer.state {
            ConsumerState::Expired(_) | ConsumerState::InstanceGone(_) => {
                Some(Problem::ConsumerStuck(consumer))
            }
            _ => consumer.holds_past_retention.then_some(Problem::CleanupHeld(consumer)),
        });
        stopped.map(Problem::CaptureStopped).chain(consumers).collect()
    }
}

impl Capture {
    /// Gathers the figures, and gives each as a `tracing` event too. It reads no table's rows.
    pub fn status(&self) -> Result<Status> {
        self.engine().refresh()?;
        let (snapshot, end) = (self.engine().snapshot(), self.engine().log().durable().position);
        let (mut instances, mut databases) = (Vec::new(), Vec::<CaptureStatus>::new());
        for instance in Instance::all(snapshot.catalog())? {
            let Some(view) = self.find_view(instance.id())? else { continue };
            instances.push(self.instance_status(&view)?);
            let database = instance.database();
            if databases.last().is_none_or(|last| last.database != database) {
                let (is_stopped, scanned) = (view.is_stopped(), view.scanned());
                let lag_bytes = end.bytes_since(view.lane.mark.position);
                tracing::info!(database, is_stopped, %scanned, lag_bytes, "capture");
                let database = database.to_owned();
                databases.push(CaptureStatus { database, is_stopped, scanned, lag_bytes });
            }
        }
        let consumers = self.consumers()?;
        for Consumer { name, state, unread_changes, lag, .. } in &consumers {
            tracing::info!(name, %state, unread_changes, lag_seconds = lag.as_secs_f64(), "consumer");
        }
        let mut tables =
            Vec::from_iter(snapshot.catalog().tables().map(|table| table.name().clone()));
        tables.sort_by_cached_key(TableName::to_string);
        let (last_commit, disk) = (snapshot.stamp(), disk_use(self.engine())?);
        let status = Status { last_commit, tables, instances, databases, consumers, disk };
        status.problems().iter().for_each(|problem| tracing::warn!(%problem));
        Ok(status)
    }

    fn instance_status(&self, view: &View) -> Result<InstanceStatus> {
        let (instance, min_lsn) = (view.instance(), view.min_lsn());
        let blocks = view.blocks(min_lsn, Lsn::MAX)?;
        let bytes = blocks.iter().map(|block| block.stored_bytes() as u64).sum();
        let changes = view.count_from(min_lsn, 0)?;
        tracing::info!(name = instance.name(), %min_lsn, changes, bytes, "capture instance");
        Ok(InstanceStatus {
            name: instance.name().to_owned(),
            table: instance.table().name().clone(),
            min_lsn,
            max_lsn: view.max_lsn(),
            changes,
            bytes,
            retention: self.retention_in_force(instance)?,
        })
    }
}

fn disk_use(engine: &Engine) -> Result<DiskUse> {
    let store = engine.directory();
    let change_bytes = Folders::new(engine).list()?.iter().map(bytes_in).sum::<Result<u64>>()?;
    let (log_bytes, table_bytes) =
        (bytes_in(&store.child("log"))?, bytes_in(&store.child("tables"))?);
    tracing::info!(log_bytes, table_bytes, change_bytes, "disk");
    Ok(DiskUse { log_bytes, table_bytes, change_bytes })
}

fn bytes_in(directory: &Directory) -> Result<u64> {
    let size = |name: &String| match directory.open(name, OpenMode::Read) {
        // The writer has removed it since it was listed.
        Err(error) if error.is_not_found() => Ok(0),
        file => Ok(file?.len()?),
    };
    directory.list()?.iter().map(size).sum()
}
