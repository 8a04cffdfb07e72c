//! Writing a checkpoint's segments: its fresh pages, together with the segments being merged.
//!
//! A large section gets a file of its own, which cleanup can later remove whole. Small ones share a
//! file, so that a thousand quiet tables cost one sync.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rowtide_engine::{Lsn, ObjectId};

use super::folders::{Folders, folder_of};
use super::manifest::Progress;
use super::merge::{Census, LARGE_SECTION_BYTES};
use super::segment::{Extent, ExtentRecord, SegmentRecord, SegmentWriter};
use crate::error::Result;
use crate::history::{Page, Stream};
use crate::pipeline::Plan;

/// A consistent cut: the pages sealed under `number` or before are exactly what `progress` has passed.
pub(crate) struct Checkpoint {
    pub(crate) number: u64,
    pub(crate) plan: Arc<Plan>,
    pub(crate) progress: Progress,
}

/// A checkpoint's segments, durable but not yet in any manifest.
pub(super) struct Written {
    pub(super) segments: Vec<SegmentRecord>,
    /// Every stream's extents, old and new.
    pub(super) streams: Vec<(ObjectId, Vec<ExtentRecord>)>,
}

/// The part of one stream that is above its low water mark.
struct Live<P> {
    id: ObjectId,
    folder: Option<String>,
    floor: Lsn,
    extents: Vec<Extent>,
    fresh: Vec<P>,
}

impl<P: Page> Live<P> {
    fn new(
        id: ObjectId,
        stream: &Stream<P>,
        folder: Option<String>,
        floor: Lsn,
        number: u64,
        census: &mut Census,
    ) -> Self {
        let history = stream.history();
        let mut extents: Vec<_> = history
            .extents
            .iter()
            .filter(|extent| extent.last().last_commit() >= floor)
            .cloned()
            .collect();
        let mut fresh = history.sealed_for(number);
        fresh.retain(|page| page.summary().last_commit() >= floor);
        for extent in &mut extents {
            if let Err(error) = extent.give_up_before::<P>(floor) {
                tracing::warn!(%error, "a damaged segment stays until all of it is cleaned up");
            }
            census.count_stored(extent);
        }
        census.count_fresh(folder.as_deref(), size_of_pages(&fresh));
        Self { id, folder, floor, extents, fresh }
    }
}

fn size_of_pages(pages: &[impl Page]) -> u64 {
    pages.iter().map(|page| page.size() as u64).sum()
}

impl Checkpoint {
    pub(super) fn write_segments(
        &self,
        folders: &Folders,
        next_segment: &mut u64,
    ) -> Result<Written> {
        let mut census = Census::default();
        let changes = self.plan.routes.iter().map(|(&id, route)| {
            let folder = route.instance.own_filegroup().map(folder_of);
            Live::new(
                id,
                &route.changes,
                folder,
                route.instance.start_lsn(),
                self.number,
                &mut census,
            )
        });
        let changes: Vec<_> = changes.collect();
        let commits = self.plan.lanes.iter();
        let commits = commits.map(|(id, lane)| {
            Live::new(id.0, &lane.commits, None, lane.floor, self.number, &mut census)
        });
        let commits: Vec<_> = commits.collect();

        let mut output = Output {
            folders,
            next_segment,
            rewritten: census.choose(),
            used_folders: BTreeSet::new(),
            shared: BTreeMap::new(),
            written: Written { segments: Vec::new(), streams: Vec::new() },
        };
        changes.into_iter().try_for_each(|stream| output.add_stream(stream))?;
        commits.into_iter().try_for_each(|stream| output.add_stream(stream))?;
        output.finish()
    }
}

struct Output<'a> {
    folders: &'a Folders,
    next_segment: &'a mut u64,
    rewritten: BTreeSet<u64>,
    used_folders: BTreeSet<Option<String>>,
    /// For each folder, the file that small sections share.
    shared: BTreeMap<Option<String>, SegmentWriter>,
    written: Written,
}

impl Output<'_> {
    fn add_stream<P: Page>(&mut self, stream: Live<P>) -> Result<()> {
        let (mut extents, mut run) = (Vec::new(), Vec::<P>::new());
        for extent in &stream.extents {
            if self.rewritten.contains(&extent.record.segment) {
                run.extend(extent.pages(|page| page.last_commit() >= stream.floor)?);
            } else {
                extents.extend(self.add_section(
                    &stream.folder,
                    std::mem::take(&mut run),
                    stream.floor,
                )?);
                extents.push(extent.record);
            }
        }
        run.extend(stream.fresh);
        extents.extend(self.add_section(&stream.folder, run, stream.floor)?);
        self.written.streams.push((stream.id, extents));
        Ok(())
    }

    fn add_section(
        &mut self,
        folder: &Option<String>,
        mut pages: Vec<impl Page>,
        floor: Lsn,
    ) -> Result<Option<ExtentRecord>> {
        let Some(first) = pages.first_mut() else { return Ok(None) };
        if first.summary().first_commit() < floor {
            *first = first.since(floor)?;
        }
        let pages = &pages[..];
        if self.used_folders.insert(folder.clone()) && folder.is_some() {
            self.folders.create(folder.as_deref())?;
        }
        let mut create = || {
            *self.next_segment += 1;
            SegmentWriter::create(self.folders, *self.next_segment - 1, folder.clone())
        };
        if size_of_pages(pages) >= LARGE_SECTION_BYTES {
            let mut own = create()?;
            let extent = own.add_section(pages)?;
            self.written.segments.push(own.finish()?);
            return Ok(extent);
        }
        match self.shared.entry(folder.clone()) {
            Entry::Occupied(shared) => shared.into_mut().add_section(pages),
            Entry::Vacant(slot) => slot.insert(create()?).add_section(pages),
        }
    }

    fn finish(mut self) -> Result<Written> {
        for shared in self.shared.into_values() {
            self.written.segments.push(shared.finish()?);
        }
        self.used_folders
            .iter()
            .try_for_each(|folder| self.folders.directory(folder.as_deref()).sync())?;
        Ok(self.written)
    }
}
