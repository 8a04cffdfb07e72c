//! Appending a table's changes to a folder of Parquet files, each exactly once.
//!
//! The folder keeps the cursor, together with the files, so it alone says where the next run goes
//! on. The consumer is acknowledged afterwards, and only holds cleanup back.

mod delta;
mod folder;

use std::io;
use std::path::{Path, PathBuf};

use rowtide::cdc::{self, ConsumerState};
use rowtide::feed::{Cursor, Event, Feed};
use rowtide::{Changes, Lsn, QueryError, Store};

use crate::OutputError;
use delta::Layout;
use folder::{Folder, Position};

/// A file ends at about this many rows, and a long run saves its progress as often.
const FILE_ROWS: u64 = 4 << 20;

/// Which changes an export takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ExportMode {
    /// Every one.
    #[default]
    All,
    /// Each key's net change since the last run.
    Net,
}

/// What one run of an export added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exported {
    /// The rows; an update is two.
    pub rows: u64,
    /// The files.
    pub files: u64,
    /// The commit that the folder now reaches.
    pub lsn: Lsn,
    /// Whether later commits wait behind a stopped capture job.
    pub is_capture_stopped: bool,
}

/// Why an export failed. The folder is as its last saved progress left it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what its fields are")]
pub enum ExportError {
    #[error(transparent)]
    Store(#[from] rowtide::Error),

    #[error(transparent)]
    Output(#[from] OutputError),

    #[error("cannot write {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },

    #[error("another export is writing to {}; wait for it to end", folder.display())]
    Busy { folder: PathBuf },

    #[error("{} has files that are not an export's; name a new or empty folder", folder.display())]
    NotEmpty { folder: PathBuf },

    #[error(
        "consumer {consumer} is already under way, and {} has none of its rows; \
         export to the folder that it has been filling, or give this folder a consumer of its own", folder.display()
    )]
    ConsumerInUse { consumer: String, folder: PathBuf },

    #[error(
        "the consumer begins again with a snapshot, which cannot follow the changes in {}; export to a new folder",
        folder.display()
    )]
    SnapshotAgain { folder: PathBuf },

    #[error(
        "{} was filled for another consumer than {consumer}, or before that was reset; \
         go on with the folder's own consumer, or export to a new folder", folder.display()
    )]
    OtherConsumer { consumer: String, folder: PathBuf },

    #[error(
        "changes that the folder lacks, among the commits from {from} to {to}, were cleaned up; \
         export to a new folder, with a new consumer or one that has been reset"
    )]
    Overtaken { from: Lsn, to: Lsn },

    #[error(
        "the new column {column} gave a value to rows that are already exported, and no change carries it; \
         reset the consumer, and export to a new folder"
    )]
    FilledColumn { column: String },

    #[error("column {column} has a name that an export uses for itself; rename it")]
    ReservedColumn { column: String },
}

impl From<QueryError> for ExportError {
    fn from(error: QueryError) -> Self {
        match error.into() {
            // A feed's remedy is a new snapshot, which a folder cannot take.
            rowtide::Error::Capture(
                cdc::Error::ChangesLost { from, to, .. }
                | cdc::Error::ConsumerExpired { from, to, .. },
            ) => Self::Overtaken { from, to },
            error => Self::Store(error),
        }
    }
}

impl From<rowtide::EngineError> for ExportError {
    fn from(error: rowtide::EngineError) -> Self {
        Self::Store(error.into())
    }
}

type Result<T, E = ExportError> = std::result::Result<T, E>;

/// Adds to `folder` all that it lacks up to now: at first a snapshot, and later the changes. The
/// files have the table's columns, and then Delta's `_change_type`, `_commit_version` and
/// `_commit_timestamp`, and `_command_id` for the order within a commit. `on_rows` hears how many
/// rows have been written so far.
pub fn export(
    store: &Store,
    changes: &Changes,
    consumer: &str,
    folder: &Path,
    mode: ExportMode,
    mut on_rows: impl FnMut(u64),
) -> Result<Exported> {
    let (mut files, saved) = Folder::open(folder)?;
    let is_under_way = |known: &cdc::Consumer| {
        known.name.eq_ignore_ascii_case(consumer) && known.state != ConsumerState::Snapshot
    };
    if saved.is_none() && store.consumers()?.iter().any(is_under_way) {
        return Err(ExportError::ConsumerInUse {
            consumer: consumer.to_owned(),
            folder: folder.to_owned(),
        });
    }
    let (mut last_saved, names) = saved.map(|saved| (saved.cursor, saved.names)).unzip();
    let feed = store.consumer(consumer).instances([changes]).at(last_saved).until_now();
    let mut feed = if mode == ExportMode::Net { feed.net() } else { feed }.open().map_err(
        |error| match error {
            QueryError::Capture(cdc::Error::CursorOfOtherConsumer { consumer }) => {
                ExportError::OtherConsumer { consumer, folder: folder.to_owned() }
            }
            error => error.into(),
        },
    )?;

    let mut layout = Layout::new(names.unwrap_or_default());
    let mut done = Exported { rows: 0, files: 0, lsn: Lsn::ZERO, is_capture_stopped: false };
    let mut unsaved_rows = 0;
    while let Some(batch) = feed.next(std::time::Duration::ZERO)? {
        for event in batch.events() {
            match event {
                Event::Reset(_) if last_saved.is_some() => {
                    return Err(ExportError::SnapshotAgain { folder: folder.to_owned() });
                }
                Event::Reset(stamp) => layout.snapshot = Some(*stamp),
                Event::Schema(shape) => {
                    layout.adopt(shape)?;
                    files.close_file()?;
                    // Even an empty table gets a file, from which readers learn its columns.
                    if last_saved.is_none() {
                        files.write(&layout.no_rows())?;
                    }
                }
                Event::CaptureStopped { .. } => done.is_capture_stopped = true,
                _ => {}
            }
        }
        for (shape, rows) in batch.to_arrow() {
            let rows = layout.convert(store, shape, &rows)?;
            done.rows += rows.num_rows() as u64;
            unsaved_rows += rows.num_rows() as u64;
            if files.write(&rows)? >= FILE_ROWS {
                files.close_file()?;
            }
        }
        on_rows(done.rows);
        if unsaved_rows >= FILE_ROWS && batch.is_consistent() {
            done.files += save(&mut files, &feed, &layout, &mut last_saved)?;
            unsaved_rows = 0;
        }
    }
    done.files += save(&mut files, &feed, &layout, &mut last_saved)?;
    Ok(Exported { lsn: feed.cursor().lsn(), ..done })
}

/// Returns how many files it published.
fn save(
    files: &mut Folder,
    feed: &Feed,
    layout: &Layout,
    last_saved: &mut Option<Cursor>,
) -> Result<u64> {
    let cursor = feed.cursor();
    let has_moved = last_saved.replace(cursor) != Some(cursor);
    let published = if has_moved {
        files.publish(&Position { cursor, names: layout.names.clone() })?
    } else {
        0
    };
    feed.ack(cursor)?;
    Ok(published)
}
