//! One page of a commit index.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rkyv::{Archive, Deserialize, Serialize};
use rowtide_engine::env::SealedFile;
use rowtide_engine::{Error, Lsn, Result, Stamp};

use super::commit_columns::{self, CommitColumns, Neighbours};
use super::{Commit, Page, Summary};

/// Reading a commit decodes its whole page, so pages are small: about 250 plain commits.
const PAGE_WEIGHT: usize = 16 << 10;
const IN_MEMORY: &str = "the commit index in memory";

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
        if let Body::Plain(commits) = &self.body {
            return Ok(Arc::clone(commits));
        }
        let ends = Some((self.summary.first, self.summary.last));
        let is_as_listed = |commits: &Vec<Commit>| {
            commits.first().zip(commits.last()).map(|(a, z)| (a.stamp.lsn, z.stamp)) == ends
        };
        self.decode(|columns| columns.commits(self.path()).filter(is_as_listed).map(Arc::from))
    }

    /// Its last commit that is early, and its first that is not.
    pub(super) fn split(&self, is_early: impl Fn(Stamp) -> bool) -> Result<Neighbours> {
        if let Body::Plain(commits) = &self.body {
            let (early, late) = commits.split_at(commits.partition_point(|c| is_early(c.stamp)));
            return Ok((early.last().map(|c| c.stamp), late.first().map(|c| c.stamp)));
        }
        self.decode(|columns| Some(columns.split(is_early)))
    }

    /// What `read` makes of a page that is not plain; its `None` means damage.
    fn decode<T>(&self, read: impl FnOnce(&CommitColumns) -> Option<T>) -> Result<T> {
        let bytes = self.compressed_bytes()?.unwrap_or_default();
        CommitColumns::parse(bytes, self.summary.last)
            .and_then(|columns| read(&columns))
            .ok_or_else(|| Error::corrupt(self.path(), "a page of the commit index is malformed"))
    }

    fn path(&self) -> &Path {
        match &self.body {
            Body::Stored(file, _) => file.path(),
            Body::Plain(_) | Body::Compressed(_) => Path::new(IN_MEMORY),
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
        let bytes = commit_columns::encode(&joined.commits()?)
            .ok_or_else(|| Error::corrupt(joined.path(), "zstd cannot compress a page"))?;
        Ok(Self { summary: joined.summary, body: Body::Compressed(bytes.into()) })
    }
}

#[cfg(test)]
mod tests {
    use rowtide_engine::log::Origin;
    use rowtide_engine::{DateTime, ObjectId};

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
    fn a_page_of_any_length_is_split_at_each_of_its_commits() {
        for commits in [1, 2, 3, 8, 100].map(commits) {
            let plain = CommitPage::non_empty(commits[..].into()).unwrap();
            let stamp = |index: usize| commits.get(index).map(|commit| commit.stamp);
            for page in [CommitPage::compress(std::slice::from_ref(&plain)).unwrap(), plain] {
                for early in 0..=commits.len() {
                    let found = page.split(|stamp| stamp.lsn.get() <= 3 * early as u64).unwrap();
                    assert_eq!(found, (stamp(early.wrapping_sub(1)), stamp(early)));
                }
            }
        }
    }

    #[test]
    fn a_damaged_page_never_panics_and_a_short_one_is_refused() {
        let page =
            CommitPage::compress(&CommitPage::paginate(&commits(20)).collect::<Vec<_>>()).unwrap();
        let bytes = page.compressed_bytes().unwrap().unwrap();
        let decode = |bytes: &[u8]| {
            let page = CommitPage { summary: page.summary, body: Body::Compressed(bytes.into()) };
            page.split(|stamp| stamp.lsn.get() < 30).and(page.commits())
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
