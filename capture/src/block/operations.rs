//! What a block says of each change besides its cells: commit, LSN, command id and kind.
//!
//! Commits are stored as runs of changes. Within a run, a change's LSN and command id rise
//! together, so only the LSN is stored.

use std::ops::Range;

use rowtide_engine::Lsn;
use rowtide_engine::log::{OperationKind, RowOperation};

use crate::codec::{Effort, Input, Integers, Output, Result, Scratch, ensure};

const OUT_OF_ORDER: &str = "commits out of order";

/// By their stored codes.
const KINDS: [OperationKind; 4] = [
    OperationKind::Insert,
    OperationKind::Update,
    OperationKind::Delete,
    OperationKind::MovedInsert,
];

const fn code(kind: OperationKind) -> i64 {
    match kind {
        OperationKind::Insert => 0,
        OperationKind::Update => 1,
        OperationKind::Delete => 2,
        OperationKind::MovedInsert => 3,
    }
}

pub(super) fn kind(code: i64) -> OperationKind {
    KINDS[code as usize % KINDS.len()]
}

/// The runs of changes that share a commit.
#[derive(Default)]
struct Runs {
    /// Each run's first change; they rise from zero.
    starts: Vec<i64>,
    commits: Vec<i64>,
    /// A change's LSN less its command id.
    bases: Vec<i64>,
}

/// Part of a run.
pub(super) struct Run {
    pub(super) changes: Range<usize>,
    pub(super) commit: Lsn,
    pub(super) base: i64,
}

impl Runs {
    /// Notes the commit of change number `start` and those after it.
    #[inline]
    fn push(&mut self, start: usize, commit: Lsn, base: i64) {
        let commit = commit.get() as i64;
        if self.commits.last() != Some(&commit) || self.bases.last() != Some(&base) {
            self.starts.push(start as i64);
            self.commits.push(commit);
            self.bases.push(base);
        }
    }
}

/// A block's stored operations. It may have as many runs as changes, so they are searched where
/// they lie, and only those that are asked for are decoded and checked.
pub(super) struct Operations<'a> {
    pub(super) numbers: Integers<'a>,
    pub(super) kinds: Integers<'a>,
    changes: usize,
    runs: usize,
    starts: Integers<'a>,
    commits: Integers<'a>,
    bases: Integers<'a>,
}

impl<'a> Operations<'a> {
    pub(super) fn parse(bytes: &'a [u8], changes: usize) -> Result<Self> {
        let mut input = Input(bytes);
        let mut lists = Input(input.section()?);
        let runs = lists.size()?;
        ensure(runs <= changes, "more commits than changes")?;
        let mut list = || Integers::parse(lists.section()?, runs);
        let (starts, commits, bases) = (list()?, list()?, list()?);
        let numbers = Integers::parse(input.section()?, changes)?;
        let kinds = Integers::parse(input.0, changes)?;
        Ok(Self { numbers, kinds, changes, runs, starts, commits, bases })
    }

    /// The runs cut to `changes`, which they cover.
    pub(super) fn runs(&self, changes: Range<usize>) -> Result<impl Iterator<Item = Run> + use<>> {
        let begun_by = |change: usize| {
            self.starts.partition_point(self.runs, |start| start as usize <= change)
        };
        let first = begun_by(changes.start)?.saturating_sub(1);
        let wanted = first..begun_by(changes.end)?.max(first);
        let read = |list: Integers| list.read(wanted.clone());
        let (starts, commits, bases) = (read(self.starts)?, read(self.commits)?, read(self.bases)?);
        let is_ordered = starts.first().is_some_and(|&start| start as usize <= changes.start)
            && starts.is_sorted_by(|&a, &b| (a as usize) < b as usize)
            && starts.last().is_some_and(|&start| (start as usize) < self.changes)
            && (changes.end < self.changes || wanted.end == self.runs)
            && commits.is_sorted_by_key(|&commit| commit as u64);
        ensure(is_ordered, OUT_OF_ORDER)?;
        Ok((0..wanted.len()).filter_map(move |run| {
            let start = changes.start.max(starts[run] as usize);
            let end = starts.get(run + 1).map_or(changes.end, |&end| changes.end.min(end as usize));
            let commit = Lsn::new(commits[run] as u64);
            (start < end).then(|| Run { changes: start..end, commit, base: bases[run] })
        }))
    }

    /// `value` of each run, repeated for each of its changes in `changes`.
    pub(super) fn spread(
        &self,
        changes: Range<usize>,
        value: impl Fn(&Run) -> u64,
    ) -> Result<Scratch<u64>> {
        let mut values = Scratch::new(changes.len());
        let (target, first) = (&mut *values, changes.start);
        for run in self.runs(changes)? {
            target[run.changes.start - first..run.changes.end - first].fill(value(&run));
        }
        Ok(values)
    }

    /// The number of changes before `commit`.
    pub(super) fn seek(&self, commit: Lsn) -> Result<usize> {
        let run = self.commits.partition_point(self.runs, |other| (other as u64) < commit.get())?;
        if run == self.runs {
            return Ok(self.changes);
        }
        let start = self.starts.read(run..run + 1)?[0] as usize;
        ensure(start < self.changes, OUT_OF_ORDER).map(|()| start)
    }
}

/// Operations that wait to be encoded.
#[derive(Default)]
pub(super) struct OperationBuffer {
    runs: Runs,
    numbers: Vec<i64>,
    kinds: Vec<i64>,
}

impl OperationBuffer {
    pub(super) fn plain_bytes(&self) -> usize {
        (2 * self.len() + 3 * self.runs.starts.len()) * size_of::<i64>()
    }

    pub(super) fn capacity_bytes(&self) -> usize {
        (2 * self.numbers.capacity() + 3 * self.runs.starts.capacity()) * size_of::<i64>()
    }

    pub(super) fn len(&self) -> usize {
        self.numbers.len()
    }

    pub(super) fn updates(&self) -> usize {
        self.kinds.iter().filter(|&&kind| kind == code(OperationKind::Update)).count()
    }

    pub(super) fn commit_bounds(&self) -> (Lsn, Lsn) {
        let lsn = |commit: Option<&i64>| commit.map_or(Lsn::ZERO, |&lsn| Lsn::new(lsn as u64));
        (lsn(self.runs.commits.first()), lsn(self.runs.commits.last()))
    }

    #[inline]
    pub(super) fn push(&mut self, commit: Lsn, operation: &RowOperation) {
        let number = operation.number.get() as i64;
        self.runs.push(self.len(), commit, number.wrapping_sub(operation.command_id.into()));
        self.numbers.push(number);
        self.kinds.push(code(operation.kind));
    }

    /// Adds these `changes` of a block.
    pub(super) fn append(&mut self, stored: &Operations, changes: Range<usize>) -> Result<()> {
        for run in stored.runs(changes.clone())? {
            self.runs.push(self.len() + run.changes.start - changes.start, run.commit, run.base);
        }
        self.numbers.extend_from_slice(&stored.numbers.read(changes.clone())?);
        self.kinds.extend_from_slice(&stored.kinds.read(changes)?);
        Ok(())
    }

    pub(super) fn write(&self, effort: Effort, out: &mut Vec<u8>) {
        let Runs { starts, commits, bases } = &self.runs;
        out.put_section(|out| {
            out.put_size(starts.len());
            for list in [starts, commits, bases] {
                out.put_section(|out| Integers::encode(list, effort, out));
            }
        });
        out.put_section(|out| Integers::encode(&self.numbers, effort, out));
        Integers::encode(&self.kinds, effort, out);
    }

    pub(super) fn clear(&mut self) {
        let Runs { starts, commits, bases } = &mut self.runs;
        [starts, commits, bases, &mut self.numbers, &mut self.kinds]
            .into_iter()
            .for_each(Vec::clear);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_that_starts_beyond_the_last_change_is_refused() {
        let is_read = |second_start| {
            let runs =
                Runs { starts: vec![0, second_start], commits: vec![2, 4], bases: vec![0; 2] };
            let mut bytes = Vec::new();
            OperationBuffer { runs, numbers: vec![1, 3], kinds: vec![0; 2] }
                .write(Effort::Plain, &mut bytes);
            Operations::parse(&bytes, 2).unwrap().runs(0..2).is_ok()
        };
        assert_eq!([1, 2, 3].map(is_read), [true, false, false]);
    }
}
