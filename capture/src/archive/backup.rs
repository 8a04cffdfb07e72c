//! Capture's files as they are on disk at one moment, to verify them or to copy them.

use rowtide_engine::env::Directory;
use rowtide_engine::log::LogPosition;
use rowtide_engine::{DerivedFiles, Engine};

use super::folders::Folders;
use super::manifest::Manifest;
use super::{Archive, Stored, segment};
use crate::consumer::{Files, Record};
use crate::error::Result;

/// A manifest and its segments, mapped, so that the writer can take none of them away.
pub(crate) struct ChangeFiles {
    archive: Archive,
    manifest: Manifest,
    stored: Stored,
    /// Read first, so that none is ahead of the log that is copied.
    consumers: Vec<Record>,
}

impl ChangeFiles {
    /// Opens every file afresh. Afterwards the engine is at least as new.
    pub(crate) fn pin(engine: &Engine) -> Result<Self> {
        let consumers = Files::of(engine).all()?;
        let mut archive = Archive::new(engine);
        let (progress, stored) = archive.load_beside_writer(engine)?.unwrap_or_default();
        let records = |(&id, extents): (_, &Vec<super::Extent>)| {
            (id, extents.iter().map(|extent| extent.record).collect())
        };
        let manifest = Manifest {
            store_id: archive.folders.store_id,
            generation: archive.generation,
            next_segment: archive.next_segment,
            progress,
            segments: archive.segments.values().map(|segment| segment.record.clone()).collect(),
            streams: stored.iter().map(records).collect(),
        };
        Ok(Self { archive, manifest, stored, consumers })
    }

    /// Checks every checksum, and decodes every page.
    pub(crate) fn verify(&self) -> Result<()> {
        self.archive.segments.values().try_for_each(|segment| segment.verify())?;
        self.stored.values().flatten().try_for_each(|extent| extent.decode())
    }
}

impl DerivedFiles for ChangeFiles {
    fn log_needed_from(&self) -> LogPosition {
        self.manifest.progress.oldest_needed()
    }

    fn copy_to(&self, target: &Directory) -> rowtide_engine::Result<()> {
        let folders = Folders::of(target.clone(), self.manifest.store_id);
        let mut segments: Vec<_> = self.archive.segments.values().collect();
        segments.sort_by_key(|segment| &segment.record.folder);
        for neighbours in segments.chunk_by(|a, b| a.record.folder == b.record.folder) {
            let folder = neighbours[0].record.folder.as_deref();
            folders.create(folder)?;
            let directory = folders.directory(folder);
            for segment in neighbours {
                segment.open()?.0.copy_to(&directory, &segment::file_name(segment.record.id))?;
            }
            // The manifest's own sync covers the default folder.
            if folder.is_some() {
                directory.sync()?;
            }
        }
        let files = Files::in_store(target);
        self.consumers.iter().try_for_each(|record| files.add(record))?;
        folders.create(None)?;
        self.manifest.write(&folders.directory(None))
    }
}
