//! Records in order: by lead, then by key, and then as they came.

use std::cmp::Reverse;
use std::collections::binary_heap::{BinaryHeap, PeekMut};

use super::Result;
use super::batch::{Batch, Record};
use super::buffer::Records;
use crate::Reservation;

/// So many runs of one size are merged while records still come, which bounds the mappings held.
const FAN_IN: usize = 64;

/// A sort under a limit drops the records beyond it whenever it holds at least this many more.
const SPARE_RECORDS: usize = 4096;

/// Sorted runs, oldest first.
#[derive(Default)]
pub struct Runs {
    pub(super) runs: Vec<Records>,
    /// How many merges the records of each run have been through.
    levels: Vec<u32>,
}

impl Runs {
    /// Empties a batch into a new run, and merges the newest runs if `fan_in` are of one level.
    pub(super) fn add(
        &mut self,
        batch: &mut Batch,
        fan_in: usize,
        memory: &Reservation,
    ) -> Result<()> {
        batch.sort();
        let (mut run, mut level) = (Records::in_files(batch.iter(), memory)?, 0);
        batch.clear();
        loop {
            self.runs.push(run);
            self.levels.push(level);
            let first = self.runs.len().checked_sub(fan_in);
            let Some(first) = first.filter(|&first| self.levels[first] == level) else {
                return Ok(());
            };
            self.levels.truncate(first);
            run = Records::in_files(merged(&self.runs.split_off(first)), memory)?;
            level += 1;
        }
    }

    /// All their records, in order.
    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        merged(&self.runs)
    }
}

fn merged(runs: &[Records]) -> impl Iterator<Item = Record<'_>> {
    let head = move |run: usize, number: usize| {
        let Record { lead, key, row } =
            (number < runs[run].len()).then(|| runs[run].get(number))?;
        Some(Reverse((lead, key, run, number, row)))
    };
    let mut heads = BinaryHeap::from_iter((0..runs.len()).filter_map(|run| head(run, 0)));
    std::iter::from_fn(move || {
        let mut first = heads.peek_mut()?;
        let Reverse((lead, key, run, number, row)) = *first;
        match head(run, number + 1) {
            Some(next) => *first = next,
            None => drop(PeekMut::pop(first)),
        }
        Some(Record { lead, key, row })
    })
}

/// Records that are being added.
pub struct Sorter {
    batch: Batch,
    pub(super) memory: Reservation,
    runs: Runs,
    /// Records after so many may be left out.
    wanted: usize,
    /// As many records as are wanted have come with this key or a lower one.
    cutoff: Option<Vec<u8>>,
}

impl Sorter {
    /// One that gives back every record.
    pub fn new(memory: Reservation) -> Self {
        Self::of_first(usize::MAX, memory)
    }

    /// One that may leave out all but the first `wanted`.
    pub fn of_first(wanted: usize, memory: Reservation) -> Self {
        Self { batch: Batch::default(), memory, runs: Runs::default(), wanted, cutoff: None }
    }

    /// Whether a record with this key could be among those wanted.
    #[inline]
    pub fn wants(&self, key: &[u8]) -> bool {
        self.cutoff.as_ref().is_none_or(|cutoff| key < &cutoff[..])
    }

    /// Adds a record.
    #[inline]
    pub fn push(&mut self, record: Record<'_>) -> Result<()> {
        self.batch.push(record);
        let fits = self.memory.fits(self.batch.bytes());
        if self.batch.len() / 2 >= self.wanted.max(if fits { SPARE_RECORDS } else { 1 }) {
            self.drop_unwanted();
        } else if !fits {
            self.runs.add(&mut self.batch, FAN_IN, &self.memory)?;
        }
        Ok(())
    }

    /// If any run is in a file, all are, and the memory is free for whoever reads them.
    pub fn finish(mut self) -> Result<Runs> {
        if self.runs.runs.is_empty() {
            self.batch.sort();
            let runs = vec![Records::in_memory(self.batch, self.memory)];
            return Ok(Runs { runs, levels: vec![0] });
        }
        self.runs.add(&mut self.batch, usize::MAX, &self.memory)?;
        Ok(self.runs)
    }

    fn drop_unwanted(&mut self) {
        self.batch.sort();
        let mut kept = Batch::default();
        self.batch.iter().take(self.wanted).for_each(|record| kept.push(record));
        self.cutoff = kept.iter().last().map(|last| last.key.to_vec());
        self.batch = kept;
    }
}
