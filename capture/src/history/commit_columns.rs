//! The stored form of a page of commits.
//!
//! ```text
//! commits u32 | width u8 | LSNs | width u8 | times | a zstd frame of all else
//! ```
//!
//! LSNs and times are distances back from the page's last commit, each in as many bytes as the
//! first needs. So a look-up searches them where they lie, and decodes nothing.

use std::hint::select_unpredictable;
use std::iter::repeat_n;
use std::path::Path;
use std::sync::Arc;

use rkyv::{Archive, Deserialize, Serialize};
use rowtide_engine::env;
use rowtide_engine::log::Origin;
use rowtide_engine::types::DateTime;
use rowtide_engine::{Lsn, ObjectId, Stamp};

use super::Commit;
use crate::codec::{Input, Output, zstd};

/// Far above a page with one commit of the largest origin.
const MAX_DETAIL_BYTES: usize = 64 << 20;

/// The commits on either side of some point, where there are any.
pub(super) type Neighbours = (Option<Stamp>, Option<Stamp>);

/// What a page says of its commits besides their stamps.
#[derive(Archive, Serialize, Deserialize)]
struct Details {
    operations: Vec<u64>,
    duration_ticks: Vec<i64>,
    origins: Vec<(u32, Origin)>,
    instances: Vec<(u32, Vec<ObjectId>)>,
}

/// `None` if there is no commit, or zstd fails. Commits out of order, which only a forged log can
/// give, make a page that does not decode.
pub(super) fn encode(commits: &[Commit]) -> Option<Vec<u8>> {
    let (last, mut out) = (commits.last()?.stamp, Vec::new());
    let stamps = || commits.iter().map(|commit| commit.stamp);
    out.put_size(commits.len());
    Distances::encode(stamps().map(|stamp| last.lsn.get().wrapping_sub(stamp.lsn.get())), &mut out);
    Distances::encode(
        stamps().map(|stamp| last.time.ticks().wrapping_sub(stamp.time.ticks()) as u64),
        &mut out,
    );

    let origins = commits.chunk_by(|a, b| a.origin == b.origin);
    let instances = commits.chunk_by(|a, b| a.instances == b.instances);
    let details = Details {
        operations: commits
            .iter()
            .map(|c| c.stamp.lsn.get().wrapping_sub(c.first_lsn.get()))
            .collect(),
        duration_ticks: commits
            .iter()
            .map(|c| c.stamp.time.ticks().wrapping_sub(c.began.ticks()))
            .collect(),
        origins: origins.map(|run| (run.len() as u32, Origin::clone(&run[0].origin))).collect(),
        instances: instances.map(|run| (run.len() as u32, run[0].instances.to_vec())).collect(),
    };
    out.append(&mut zstd::compress(&env::archive(&details))?);
    Some(out)
}

/// Numbers of one width.
struct Distances<'a> {
    width: usize,
    /// To the page's end, so that every number can be loaded as a whole word.
    bytes: &'a [u8],
}

impl<'a> Distances<'a> {
    fn encode(distances: impl Iterator<Item = u64> + Clone, out: &mut Vec<u8>) {
        let width = distances.clone().max().unwrap_or(0).max(1).ilog(256) as usize + 1;
        out.push(width as u8);
        distances.for_each(|distance| out.extend_from_slice(&distance.to_le_bytes()[..width]));
    }

    #[inline]
    fn parse(input: &mut Input<'a>, len: usize) -> Option<Self> {
        let width = input.byte().ok().map(usize::from).filter(|width| (1..=8).contains(width))?;
        let bytes = input.0;
        input.bytes(len.checked_mul(width)?).ok()?;
        (input.0.len() >= size_of::<u64>()).then_some(Self { width, bytes })
    }

    #[inline]
    fn get(&self, index: usize) -> u64 {
        let word = self.bytes.get(index * self.width..).and_then(<[u8]>::first_chunk);
        word.map_or(0, |word| u64::from_le_bytes(*word)) & u64::MAX >> (64 - 8 * self.width)
    }
}

/// An encoded page.
pub(super) struct CommitColumns<'a> {
    len: usize,
    last: Stamp,
    lsns: Distances<'a>,
    times: Distances<'a>,
    details: &'a [u8],
}

impl<'a> CommitColumns<'a> {
    /// `None` if the page is malformed.
    #[inline]
    pub(super) fn parse(bytes: &'a [u8], last: Stamp) -> Option<Self> {
        let mut input = Input(bytes);
        let len = input.size().ok()?;
        let (lsns, times) =
            (Distances::parse(&mut input, len)?, Distances::parse(&mut input, len)?);
        Some(Self { len, last, lsns, times, details: input.0 })
    }

    #[inline]
    fn stamp(&self, index: usize) -> Stamp {
        let lsn = Lsn::new(self.last.lsn.get().saturating_sub(self.lsns.get(index)));
        Stamp {
            lsn,
            time: self
                .last
                .time
                .saturating_add_ticks((self.times.get(index) as i64).wrapping_neg()),
        }
    }

    /// Its last commit that is early, and its first that is not.
    pub(super) fn split(&self, is_early: impl Fn(Stamp) -> bool) -> Neighbours {
        // Where a search goes next cannot be predicted, so it does not branch.
        let (mut early, mut unknown) = (0, self.len);
        while unknown > 0 {
            let half = unknown.div_ceil(2);
            early += select_unpredictable(is_early(self.stamp(early + half - 1)), half, 0);
            unknown -= half;
        }
        (
            early.checked_sub(1).map(|at| self.stamp(at)),
            (early < self.len).then(|| self.stamp(early)),
        )
    }

    /// `None` if the page is malformed.
    pub(super) fn commits(&self, path: &Path) -> Option<Vec<Commit>> {
        let details = zstd::decompress(self.details, MAX_DETAIL_BYTES)?;
        let Details { operations, duration_ticks, origins, instances } =
            env::unarchive(&details, path).ok()?;
        let mut origins = origins
            .into_iter()
            .flat_map(|(count, origin)| repeat_n(Arc::new(origin), count as usize));
        let mut instances =
            instances.into_iter().flat_map(|(count, ids)| repeat_n(Arc::from(ids), count as usize));
        let commit = |index: usize| {
            let stamp = self.stamp(index);
            let began = stamp.time.ticks().checked_sub(*duration_ticks.get(index)?)?;
            Some(Commit {
                stamp,
                began: DateTime::from_ticks(began).ok()?,
                first_lsn: Lsn::new(stamp.lsn.get().checked_sub(*operations.get(index)?)?),
                origin: origins.next()?,
                instances: instances.next()?,
            })
        };
        let commits: Vec<_> = (0..self.len).map(commit).collect::<Option<_>>()?;
        commits.is_sorted_by(|a, b| a.stamp.lsn < b.stamp.lsn).then_some(commits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commits_out_of_order_make_a_page_that_does_not_decode() {
        let commit = |number| {
            let stamp = Stamp { lsn: Lsn::new(number), time: DateTime::UNIX_EPOCH };
            let (origin, instances) = Default::default();
            Commit { stamp, began: stamp.time, first_lsn: stamp.lsn, origin, instances }
        };
        let decodes = |numbers: [u64; 3]| {
            let commits = numbers.map(commit);
            let page = encode(&commits).unwrap();
            CommitColumns::parse(&page, commits[2].stamp).unwrap().commits(Path::new("")).is_some()
        };
        assert!(decodes([3, 5, 9]) && !decodes([3, 9, 5]));
    }
}
