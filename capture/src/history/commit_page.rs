//! One page of a commit index. Stored, it is columns of differences and runs, under zstd.

use std::iter::repeat_n;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rkyv::{Archive, Deserialize, Serialize};
use rowtide_engine::env::{self, SealedFile};
use rowtide_engine::log::Origin;
use rowtide_engine::types::DateTime;
use rowtide_engine::{Error, Lsn, ObjectId, Result, Stamp};

use super::{Page, Summary};

/// A look-up decodes a whole page, so pages are small: about 250 plain commits.
const PAGE_WEIGHT: usize = 16 << 10;
/// Far above a page with one commit of the largest origin.
const MAX_DECODED_BYTES: u64 = 64 << 20;
const ZSTD_LEVEL: i32 = 1;
const IN_MEMORY: &str = "the commit index in memory";

/// A commit that changed captured rows, enabled an instance or was a heartbeat.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Commit {
    /// Its LSN and time.
    pub stamp: Stamp,
    /// When its transaction began.
    pub began: DateTime,
    /// The LSN of its first row operation, or its own if it has none.
    pub first_lsn: Lsn,
    /// Its author and tags.
    pub origin: Arc<Origin>,
    /// The instances that it has changes in, by id; none in what SQL Server calls a dummy row.
    pub instances: Arc<[ObjectId]>,
}

impl Commit {
    /// Roughly its bytes in memory, if it shared nothing.
    fn weight(&self) -> usize {
        let tags = self.origin.tags.iter().map(|tag| size_of_val(tag) + tag.0.len() + tag.1.len());
        size_of::<Self>()
            + size_of_val(&*self.instances)
            + self.origin.author.as_ref().map_or(0, String::len)
            + tags.sum::<usize>()
    }
}

#[derive(Clone, Copy, Debug, Archive, Serialize, Deserialize)]
pub(crate) struct CommitSummary {
    pub(super) first: Lsn,
    pub(super) last: Stamp,
    weight: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct CommitPage {
    pub(super) summary: CommitSummary,
    body: Body,
}

#[derive(Clone, Debug)]
enum Body {
    Plain(Arc<[Commit]>),
    Compressed(Arc<[u8]>),
    Stored(Arc<SealedFile>, Range<usize>),
}

#[derive(Default, Archive, Serialize, Deserialize)]
struct Columns {
    lsn_steps: Vec<u64>,
    tick_steps: Vec<i64>,
    operations: Vec<u64>,
    duration_ticks: Vec<i64>,
    origins: Vec<(u32, Origin)>,
    instances: Vec<(u32, Vec<ObjectId>)>,
}

impl CommitPage {
    /// Cuts commits, in order, into plain pages.
    pub(crate) fn paginate(commits: &[Commit]) -> impl Iterator<Item = Self> {
        let mut rest = commits;
        std::iter::from_fn(move || {
            Self::plain(rest.split_off(..fitting(rest.iter().map(Commit::weight)))?.into())
        })
    }

    fn plain(commits: Arc<[Commit]>) -> Option<Self> {
        let weight =
            u32::try_from(commits.iter().map(Commit::weight).sum::<usize>()).unwrap_or(u32::MAX);
        let summary = CommitSummary {
            first: commits.first()?.stamp.lsn,
            last: commits.last()?.stamp,
            weight,
        };
        Some(Self { summary, body: Body::Plain(commits) })
    }

    fn join(pages: &[Self]) -> Result<Self> {
        Self::non_empty(
            pages.iter().map(Self::commits).collect::<Result<Vec<_>>>()?.concat().into(),
        )
    }

    fn non_empty(commits: Arc<[Commit]>) -> Result<Self> {
        Self::plain(commits).ok_or_else(|| Error::corrupt(Path::new(IN_MEMORY), "a page is empty"))
    }

    /// Whether it is one commit whose origin or instances alone weigh more than a page.
    pub(super) fn is_oversized(&self) -> bool {
        self.summary.weight as usize > PAGE_WEIGHT
    }

    /// Its commits, of which there is at least one.
    pub(super) fn commits(&self) -> Result<Arc<[Commit]>> {
        let (bytes, path) = match &self.body {
            Body::Plain(commits) => return Ok(Arc::clone(commits)),
            Body::Compressed(bytes) => (&**bytes, Path::new(IN_MEMORY)),
            Body::Stored(file, range) => (file.read(range.clone())?, file.path()),
        };
        let malformed = || Error::corrupt(path, "a page of the commit index is malformed");
        let size = zstd::zstd_safe::get_frame_content_size(bytes)
            .ok()
            .flatten()
            .filter(|&size| size <= MAX_DECODED_BYTES);
        let plain = zstd::bulk::decompress(bytes, size.ok_or_else(malformed)? as usize)
            .map_err(|_| malformed())?;
        let commits =
            env::unarchive::<Columns>(&plain, path)?.into_commits().ok_or_else(malformed)?;
        let ends =
            commits.first().zip(commits.last()).map(|(first, last)| (first.stamp.lsn, last.stamp));
        if ends == Some((self.summary.first, self.summary.last)) {
            Ok(commits.into())
        } else {
            Err(malformed())
        }
    }
}

/// How many leading items of these weights fill a page; at least one, if there is any.
fn fitting(weights: impl Iterator<Item = usize>) -> usize {
    let mut total = 0;
    let fits = |&(position, weight): &(usize, usize)| {
        total += weight;
        position == 0 || total <= PAGE_WEIGHT
    };
    weights.enumerate().take_while(fits).count()
}

impl Columns {
    fn new(commits: &[Commit]) -> Self {
        let mut columns = Self::default();
        let (mut lsn, mut ticks) = (0, 0);
        for Commit { stamp, began, first_lsn, .. } in commits {
            columns.lsn_steps.push(stamp.lsn.get().wrapping_sub(lsn));
            columns.tick_steps.push(stamp.time.ticks() - ticks);
            (lsn, ticks) = (stamp.lsn.get(), stamp.time.ticks());
            columns.operations.push(lsn - first_lsn.get());
            columns.duration_ticks.push(ticks - began.ticks());
        }
        let origins = commits.chunk_by(|a, b| a.origin == b.origin);
        columns.origins =
            origins.map(|run| (run.len() as u32, Origin::clone(&run[0].origin))).collect();
        let instances = commits.chunk_by(|a, b| a.instances == b.instances);
        columns.instances =
            instances.map(|run| (run.len() as u32, run[0].instances.to_vec())).collect();
        columns
    }

    fn into_commits(self) -> Option<Vec<Commit>> {
        let mut origins = self
            .origins
            .into_iter()
            .flat_map(|(count, origin)| repeat_n(Arc::new(origin), count as usize));
        let mut instances = self
            .instances
            .into_iter()
            .flat_map(|(count, ids)| repeat_n(Arc::from(ids), count as usize));
        let (mut lsn, mut ticks) = (0_u64, 0_i64);
        let rows = self.lsn_steps.iter().enumerate().map(|(row, &step)| {
            lsn = lsn.checked_add(step).filter(|_| step > 0)?;
            ticks = ticks.checked_add(*self.tick_steps.get(row)?)?;
            Some(Commit {
                stamp: Stamp { lsn: Lsn::new(lsn), time: DateTime::from_ticks(ticks).ok()? },
                began: DateTime::from_ticks(ticks.checked_sub(*self.duration_ticks.get(row)?)?)
                    .ok()?,
                first_lsn: Lsn::new(lsn.checked_sub(*self.operations.get(row)?)?),
                origin: origins.next()?,
                instances: instances.next()?,
            })
        });
        rows.collect()
    }
}

impl Page for CommitPage {
    fn summary(&self) -> Summary {
        Summary::Commits(self.summary)
    }

    fn stored(file: Arc<SealedFile>, range: Range<usize>, summary: Summary) -> Option<Self> {
        let Summary::Commits(summary) = summary else { return None };
        Some(Self { summary, body: Body::Stored(file, range) })
    }

    fn size(&self) -> usize {
        match &self.body {
            Body::Plain(_) => self.summary.weight as usize,
            Body::Compressed(bytes) => bytes.len(),
            Body::Stored(_, range) => range.len(),
        }
    }

    fn compressed_bytes(&self) -> Result<Option<&[u8]>> {
        Ok(match &self.body {
            Body::Plain(_) => None,
            Body::Compressed(bytes) => Some(bytes),
            Body::Stored(file, range) => Some(file.read(range.clone())?),
        })
    }

    fn share_since(&self, floor: Lsn) -> Result<f64> {
        let commits = self.commits()?;
        Ok(commits.iter().filter(|commit| commit.stamp.lsn >= floor).count() as f64
            / commits.len() as f64)
    }

    fn since(&self, floor: Lsn) -> Result<Self> {
        Self::non_empty(
            self.commits()?.iter().filter(|commit| commit.stamp.lsn >= floor).cloned().collect(),
        )
    }

    fn verify(&self) -> Result<()> {
        self.commits().map(drop)
    }

    fn join_small(tail: &mut Vec<Self>) -> Result<()> {
        while let [.., earlier, last] = &tail[..]
            && earlier.size() <= last.size()
            && earlier.size() + last.size() <= PAGE_WEIGHT / 8
        {
            let pair = tail.split_off(tail.len() - 2);
            tail.push(Self::join(&pair)?);
        }
        Ok(())
    }

    fn fitting(pages: &[Self]) -> usize {
        fitting(pages.iter().map(|page| page.summary.weight as usize))
    }

    fn compress(pages: &[Self]) -> Result<Self> {
        let joined = Self::join(pages)?;
        let plain = env::archive(&Columns::new(&joined.commits()?));
        let bytes = zstd::bulk::compress(&plain, ZSTD_LEVEL)
            .map_err(Error::io("compress", Path::new(IN_MEMORY)))?;
        Ok(Self { summary: joined.summary, body: Body::Compressed(bytes.into()) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commits(count: u64) -> Vec<Commit> {
        let commit = |number: u64| {
            let time = DateTime::UNIX_EPOCH.saturating_add_ticks(number as i64 / 2 * 900);
            Commit {
                stamp: Stamp { lsn: Lsn::new(number * 3), time },
                began: time.saturating_add_ticks(-(number as i64 % 7)),
                first_lsn: Lsn::new(number * 3 - number % 3),
                origin: Arc::new(Origin {
                    author: Some(format!("user {}", number / 500)),
                    tags: Vec::new(),
                }),
                instances: (0..number / 300 % 3).map(|id| ObjectId::new(id as u32 + 1)).collect(),
            }
        };
        (1..=count).map(commit).collect()
    }

    #[test]
    fn pages_give_back_their_commits() {
        let commits = commits(3000);
        let pages: Vec<_> = CommitPage::paginate(&commits)
            .map(|page| CommitPage::compress(&[page]).unwrap())
            .collect();
        assert!(pages.len() > 1);
        assert_eq!(
            pages.iter().map(|page| page.commits().unwrap()).collect::<Vec<_>>().concat(),
            commits
        );
    }

    #[test]
    fn a_damaged_page_never_panics_and_a_short_one_is_refused() {
        let page =
            CommitPage::compress(&CommitPage::paginate(&commits(20)).collect::<Vec<_>>()).unwrap();
        let bytes = page.compressed_bytes().unwrap().unwrap();
        let decode = |bytes: &[u8]| {
            CommitPage { summary: page.summary, body: Body::Compressed(bytes.into()) }.commits()
        };
        for position in 0..bytes.len() {
            assert!(decode(&bytes[..position]).is_err());
            let mut damaged = bytes.to_vec();
            damaged[position] ^= 0x10;
            assert!(
                decode(&damaged)
                    .ok()
                    .is_none_or(|commits| commits.is_sorted_by_key(|commit| commit.stamp.lsn))
            );
        }
    }
}
