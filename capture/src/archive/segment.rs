//! Change segments: sealed files of compressed pages.
//!
//! A segment has one *section* for each run of one stream's pages in it, and a footer that lists
//! them. It is mapped when first read, and removed when no manifest and no reader refers to it.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use rkyv::{Archive, Deserialize, Serialize};
use rowtide_engine::env::{self, Directory, FileKind, SealedFile, SealedWriter};
use rowtide_engine::{Error, Lsn};

use super::Folders;
use crate::block::Block;
use crate::error::Result;
use crate::history::{CommitPage, Page, Summary};

const KIND: FileKind = FileKind { magic: *b"RowtCdcS", version: 1, name: "change segment" };

pub(super) fn file_name(id: u64) -> String {
    format!("{id:016x}.changes")
}

pub(super) fn id_of(name: &str) -> Option<u64> {
    u64::from_str_radix(name.strip_suffix(".changes")?, 16).ok().filter(|&id| file_name(id) == name)
}

#[derive(Clone, Debug, Archive, Serialize, Deserialize)]
pub(super) struct SegmentRecord {
    pub(super) id: u64,
    /// The directory under `filegroups`, unless it is in the default one.
    pub(super) folder: Option<String>,
    /// The bytes of all its pages, those that nobody needs any more too.
    pub(super) page_bytes: u64,
}

#[derive(Debug, Archive, Serialize, Deserialize)]
pub(crate) struct PageRecord {
    start: u64,
    end: u64,
    pub(crate) summary: Summary,
}

/// Where each section's list of pages is.
type Footer = Vec<Range<u64>>;

/// Its list is read when first needed, so that a query pays for no other stream's pages.
pub(super) struct Section {
    list: Range<u64>,
    pages: OnceLock<Vec<PageRecord>>,
}

impl Section {
    fn pages(&self, file: &SealedFile) -> Result<&[PageRecord]> {
        if let Some(pages) = self.pages.get() {
            return Ok(pages);
        }
        let list = file.read(self.list.start as usize..self.list.end as usize)?;
        let pages: Vec<PageRecord> = env::unarchive(list, file.path())?;
        if pages.iter().any(|page| page.start > page.end || page.end > file.len()) {
            return Err(Error::corrupt(file.path(), "it lists a page that is not in it").into());
        }
        Ok(self.pages.get_or_init(|| pages))
    }
}

pub(crate) struct Segment {
    pub(super) record: SegmentRecord,
    directory: Directory,
    /// Ties the checksums to this file of this store.
    seed: u64,
    contents: OnceLock<(Arc<SealedFile>, Vec<Section>)>,
    is_obsolete: AtomicBool,
    has_failed: AtomicBool,
}

impl Segment {
    pub(super) fn new(folders: &Folders, record: SegmentRecord) -> Self {
        let (directory, seed) =
            (folders.directory(record.folder.as_deref()), folders.seed(record.id));
        Self {
            record,
            directory,
            seed,
            contents: OnceLock::new(),
            is_obsolete: AtomicBool::new(false),
            has_failed: AtomicBool::new(false),
        }
    }

    pub(super) fn open(&self) -> rowtide_engine::Result<&(Arc<SealedFile>, Vec<Section>)> {
        if let Some(contents) = self.contents.get() {
            return Ok(contents);
        }
        let file = SealedFile::open(&self.directory, &file_name(self.record.id), KIND, self.seed)?;
        let lists: Footer = env::unarchive(file.footer(), file.path())?;
        let sections = lists.into_iter().map(|list| Section { list, pages: OnceLock::new() });
        Ok(self.contents.get_or_init(|| (Arc::new(file), sections.collect())))
    }

    pub(crate) fn verify(&self) -> Result<()> {
        let outcome = self.open().and_then(|(file, _)| file.verify());
        self.has_failed.store(outcome.is_err(), Ordering::Relaxed);
        Ok(outcome?)
    }

    /// Whether its last verification failed.
    pub(super) fn is_known_damaged(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }

    /// Says that the durable manifest no longer lists it.
    pub(super) fn retire(&self) {
        // Relaxed: dropping the last `Arc` orders this before `drop`.
        self.is_obsolete.store(true, Ordering::Relaxed);
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        // Pages that are still in use keep their mapping, which outlives the file's name.
        self.contents.take();
        if *self.is_obsolete.get_mut() {
            self.directory.discard(&file_name(self.record.id));
        }
    }
}

#[derive(Clone, Copy, Debug, Archive, Serialize, Deserialize)]
pub(super) struct ExtentRecord {
    pub(super) segment: u64,
    section: u32,
    first_commit: Lsn,
    /// Roughly the bytes of its rows from `live_from` on.
    pub(super) live_bytes: u64,
    live_from: Lsn,
    /// Of its last page.
    last: Summary,
}

/// One section of a segment, as part of a stream.
#[derive(Clone)]
pub(crate) struct Extent {
    pub(super) record: ExtentRecord,
    pub(super) segment: Arc<Segment>,
}

impl Extent {
    pub(crate) fn first_commit(&self) -> Lsn {
        self.record.first_commit
    }

    pub(crate) fn last(&self) -> &Summary {
        &self.record.last
    }

    /// Those of its pages that are `wanted`.
    pub(crate) fn pages<P: Page>(&self, wanted: impl Fn(&Summary) -> bool) -> Result<Vec<P>> {
        let (file, pages) = self.section()?;
        pages.iter().filter(|page| wanted(&page.summary)).map(|page| page.open(file)).collect()
    }

    /// The page whose position `choose` gives.
    pub(crate) fn page_at<P: Page>(
        &self,
        choose: impl FnOnce(&[PageRecord]) -> Option<usize>,
    ) -> Result<Option<P>> {
        let (file, pages) = self.section()?;
        choose(pages)
            .and_then(|position| pages.get(position))
            .map(|page| page.open(file))
            .transpose()
    }

    /// Notes that its rows below `floor` are garbage, and works out how much is left.
    pub(super) fn give_up_before<P: Page>(&mut self, floor: Lsn) -> Result<()> {
        if floor > self.record.live_from {
            let mut live_bytes = 0;
            for page in self.pages::<P>(|page| page.last_commit() >= floor)? {
                let share = if page.summary().first_commit() < floor {
                    page.share_since(floor)?
                } else {
                    1.0
                };
                live_bytes += (page.size() as f64 * share) as u64;
            }
            (self.record.live_from, self.record.live_bytes) = (floor, live_bytes);
        }
        Ok(())
    }

    /// The last commit of its last page that cannot be read, among those that reach `floor`.
    pub(super) fn damaged_through(&self, floor: Lsn) -> Option<Lsn> {
        let last = match self.section() {
            Ok((file, pages)) => {
                &pages.iter().rfind(|page| file.read(page.range()).is_err())?.summary
            }
            Err(_) => self.last(),
        };
        Some(last.last_commit()).filter(|&last| last >= floor)
    }

    /// Whether the pages that are still wanted can all be read.
    pub(super) fn is_readable(&self) -> bool {
        self.damaged_through(self.record.live_from).is_none()
    }

    /// Decodes every page, to find what checksums cannot.
    pub(super) fn decode(&self) -> Result<()> {
        fn each<P: Page>(extent: &Extent) -> Result<()> {
            Ok(extent.pages(|_| true)?.iter().try_for_each(P::verify)?)
        }
        match self.last() {
            Summary::Changes(_) => each::<Block>(self),
            Summary::Commits(_) => each::<CommitPage>(self),
        }
    }

    fn section(&self) -> Result<(&Arc<SealedFile>, &[PageRecord])> {
        let (file, sections) = self.segment.open()?;
        let section = sections.get(self.record.section as usize).ok_or_else(|| {
            Error::corrupt(file.path(), "it lacks a section that the manifest lists")
        })?;
        Ok((file, section.pages(file)?))
    }
}

impl PageRecord {
    fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    fn open<P: Page>(&self, file: &Arc<SealedFile>) -> Result<P> {
        let page = P::stored(Arc::clone(file), self.range(), self.summary);
        Ok(page.ok_or_else(|| {
            Error::corrupt(file.path(), "it holds another kind of page than the manifest says")
        })?)
    }
}

pub(super) struct SegmentWriter {
    file: SealedWriter,
    record: SegmentRecord,
    sections: Vec<Vec<PageRecord>>,
}

impl SegmentWriter {
    pub(super) fn create(folders: &Folders, id: u64, folder: Option<String>) -> Result<Self> {
        let file = SealedWriter::create(
            &folders.directory(folder.as_deref()),
            &file_name(id),
            KIND,
            folders.seed(id),
        )?;
        Ok(Self { file, record: SegmentRecord { id, folder, page_bytes: 0 }, sections: Vec::new() })
    }

    /// Writes pages as one section, joining the small ones; `None` if there are none.
    pub(super) fn add_section<P: Page>(&mut self, mut pages: &[P]) -> Result<Option<ExtentRecord>> {
        let mut records = Vec::new();
        let section_start = self.file.position();
        while let Some(group @ [first, ..]) = pages.split_off(..P::fitting(pages)) {
            let is_ready = group.len() == 1 && first.compressed_bytes()?.is_some();
            let page = if is_ready { first.clone() } else { P::compress(group)? };
            let start = self.file.position();
            self.file
                .append(page.compressed_bytes()?.expect("the page has just been compressed"))?;
            records.push(PageRecord { start, end: self.file.position(), summary: page.summary() });
        }
        let (Some(first), Some(last)) = (records.first(), records.last()) else { return Ok(None) };
        let extent = ExtentRecord {
            segment: self.record.id,
            section: self.sections.len() as u32,
            first_commit: first.summary.first_commit(),
            live_bytes: self.file.position() - section_start,
            live_from: first.summary.first_commit(),
            last: last.summary,
        };
        self.record.page_bytes += extent.live_bytes;
        self.sections.push(records);
        Ok(Some(extent))
    }

    /// Syncs the file, but not its directory.
    pub(super) fn finish(mut self) -> Result<SegmentRecord> {
        let mut lists = Footer::new();
        for pages in &self.sections {
            let start = self.file.position();
            self.file.append(&env::archive(pages))?;
            lists.push(start..self.file.position());
        }
        self.file.finish(&env::archive(&lists))?;
        Ok(self.record)
    }
}

#[cfg(test)]
mod tests {
    use rowtide_engine::Options;
    use rowtide_engine::log::Origin;

    use super::*;
    use crate::Commit;

    /// Found by fuzzing, as an overflow when the sizes of pages were added up.
    #[test]
    fn a_list_with_a_page_beyond_the_file_is_refused() {
        let folders = Folders::of(Directory::new(Options::in_memory().file_system, "store"), 1);
        let stamp = rowtide_engine::Stamp { lsn: Lsn::new(1), time: rowtide_engine::DateTime::MIN };
        let (origin, instances) = (Arc::new(Origin::default()), Arc::default());
        let commit = Commit { stamp, began: stamp.time, first_lsn: stamp.lsn, origin, instances };
        let mut writer = SegmentWriter::create(&folders, 0, None).unwrap();
        writer.add_section(&Vec::from_iter(CommitPage::paginate(&[commit]))).unwrap();
        writer.sections[0][0].end = u64::MAX;
        let segment = Segment::new(&folders, writer.finish().unwrap());
        let (file, sections) = segment.open().unwrap();
        let error = sections[0].pages(file).unwrap_err();
        assert!(matches!(error, crate::Error::Engine(Error::Corrupt { .. })));
        assert!(error.to_string().contains("a page that is not in it"), "{error}");
    }
}
