//! An export's folder, in which files and the cursor after them appear together or not at all.
//!
//! Files are written under names that readers skip, and synced. Replacing the position, which says
//! how many files count, commits them; only then do they get their names. Opening the folder
//! finishes the renames of a run that died after that, and removes the drafts of one that died before.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use arrow_array::RecordBatch;
use rowtide::EngineError;
use rowtide::env::{Directory, FileKind, Lock, NamedFile, OpenMode, OsFileSystem};
use rowtide::feed::Cursor;

use super::{ExportError, Result};
use crate::{Format, ResultWriter};

const KIND: FileKind = FileKind { magic: *b"RowtExpo", version: 1, name: "export's position" };
const POSITION: &str = "_rowtide.position";
const LOCK: &str = "_rowtide.lock";

/// Where the published files end.
pub(super) struct Position {
    pub(super) cursor: Cursor,
    /// The name of each column so far, in the order of the instance's.
    pub(super) names: Vec<String>,
}

struct Draft {
    writer: ResultWriter<'static>,
    file: File,
    rows: u64,
}

pub(super) struct Folder {
    directory: Directory,
    _lock: NamedFile,
    /// The files from `published` up to `begun` are drafts.
    published: u64,
    begun: u64,
    open: Option<Draft>,
}

fn draft_name(number: u64) -> String {
    format!("_part-{number}.draft")
}

fn draft_number(name: &str) -> Option<u64> {
    name.strip_prefix("_part-")?.strip_suffix(".draft")?.parse().ok()
}

impl Folder {
    /// Makes or recovers the folder, and keeps other exports out of it.
    pub(super) fn open(path: &Path) -> Result<(Self, Option<Position>)> {
        let directory = Directory::new(Arc::new(OsFileSystem), path);
        let has_others = directory.list()?.iter().any(|name| !name.starts_with(['_', '.']));
        if has_others && read_position(&directory)?.is_none() {
            return Err(ExportError::NotEmpty { folder: path.to_owned() });
        }
        directory.create()?;
        let lock = directory.open(LOCK, OpenMode::Write)?;
        if !lock.lock(Lock::Exclusive, Duration::ZERO)? {
            return Err(ExportError::Busy { folder: path.to_owned() });
        }
        let (published, position) = read_position(&directory)?.unzip();
        let published = published.unwrap_or(0);
        let folder = Self { directory, _lock: lock, published, begun: published, open: None };
        // The last run may have died before its position was durable.
        folder.directory.sync()?;
        folder.settle_drafts()?;
        Ok((folder, position))
    }

    /// Adds rows to the open file, or to a new one. Returns how many it now has.
    pub(super) fn write(&mut self, rows: &RecordBatch) -> Result<u64> {
        let draft = match self.open.take() {
            Some(draft) => draft,
            None => {
                self.begun += 1;
                let file = self.on_last_draft(File::create)?;
                let writer =
                    ResultWriter::new(Format::Parquet, self.on_last_draft(|_| file.try_clone())?);
                Draft { writer, file, rows: 0 }
            }
        };
        let draft = self.open.insert(draft);
        draft.writer.write(rows)?;
        draft.rows += rows.num_rows() as u64;
        Ok(draft.rows)
    }

    pub(super) fn close_file(&mut self) -> Result<()> {
        let Some(Draft { writer, file, .. }) = self.open.take() else { return Ok(()) };
        writer.finish()?;
        self.on_last_draft(|_| file.sync_data())
    }

    /// Commits the drafts, and returns how many there were.
    pub(super) fn publish(&mut self, position: &Position) -> Result<u64> {
        self.close_file()?;
        self.directory.sync()?;
        let record = serde_json::json!([self.begun, position.cursor.to_string(), position.names]);
        self.directory.replace(POSITION, KIND, record.to_string().as_bytes())?;
        let count = self.begun - std::mem::replace(&mut self.published, self.begun);
        self.settle_drafts().map(|()| count)
    }

    fn settle_drafts(&self) -> Result<()> {
        let mut drafts =
            Vec::from_iter(self.directory.list()?.iter().filter_map(|name| draft_number(name)));
        drafts.sort_unstable();
        for number in drafts {
            if number < self.published {
                self.directory
                    .rename(&draft_name(number), &format!("part-{number:010}.parquet"))?;
            } else {
                self.directory.remove(&draft_name(number))?;
            }
        }
        Ok(self.directory.sync()?)
    }

    fn on_last_draft<T>(
        &self,
        call: impl FnOnce(std::path::PathBuf) -> std::io::Result<T>,
    ) -> Result<T> {
        let path = self.directory.path().join(draft_name(self.begun - 1));
        call(path.clone()).map_err(|source| ExportError::Io { path, source })
    }
}

/// The number of files that count, and where they end.
fn read_position(directory: &Directory) -> Result<Option<(u64, Position)>> {
    let Some(bytes) = directory.read(POSITION, KIND)? else { return Ok(None) };
    let parse = || {
        let (files, cursor, names): (u64, String, _) = serde_json::from_slice(&bytes).ok()?;
        Some((files, Position { cursor: cursor.parse().ok()?, names }))
    };
    let malformed = || EngineError::corrupt(&directory.path().join(POSITION), "it is malformed");
    Ok(Some(parse().ok_or_else(malformed)?))
}
