//! Records that many jobs write and many others read, regrouped by bucket on the way.
//!
//! A job sorts its records by bucket into one run. A bucket is then its slice of every run, in the
//! order of the runs, so records keep their order.

use rowtide_capture::block::Scratch;

use super::Plan;
use super::spool::{Place, Spool, SpoolWriter};
use crate::{Error, Result};

/// How many slices of a bucket are fetched into the cache at once.
const TOUCHED_SLICES: usize = 32;

/// One job's records, by bucket.
pub(super) struct Run {
    /// Zero, and then where each bucket ends.
    offsets: Vec<u32>,
    bytes: Scratch<u8>,
}

impl Run {
    /// Sorts `count` records. `place` gives a record's bucket and length, and `write` fills it in.
    #[inline]
    pub(super) fn sort(
        buckets: usize,
        count: usize,
        place: impl Fn(usize) -> (usize, usize),
        mut write: impl FnMut(usize, &mut [u8]),
    ) -> Self {
        // While records are written, entry `b + 1` moves from the start of bucket `b` to its end.
        let mut offsets = vec![0_u32; buckets + 2];
        for (bucket, len) in (0..count).map(&place) {
            offsets[bucket + 2] += len as u32;
        }
        let mut total = 0;
        for offset in &mut offsets {
            total += *offset;
            *offset = total;
        }
        let mut bytes = Scratch::new(total as usize);
        let target = &mut *bytes;
        for record in 0..count {
            let (bucket, len) = place(record);
            let start = offsets[bucket + 1] as usize;
            offsets[bucket + 1] += len as u32;
            write(record, &mut target[start..start + len]);
        }
        offsets.pop();
        Self { offsets, bytes }
    }
}

/// The runs of a step that is under way.
pub(super) struct ShuffleWriter {
    runs: Vec<(Vec<u32>, Place)>,
    spool: SpoolWriter,
}

impl ShuffleWriter {
    pub(super) fn new(plan: &Plan) -> Self {
        Self { runs: Vec::new(), spool: SpoolWriter::new(plan.memory.another()) }
    }

    pub(super) fn push(&mut self, run: Run) -> Result<()> {
        self.runs.push((run.offsets, self.spool.put(run.bytes).map_err(Error::Spill)?));
        Ok(())
    }

    pub(super) fn finish(self) -> Result<Shuffle> {
        Ok(Shuffle { runs: self.runs, spool: self.spool.finish().map_err(Error::Spill)? })
    }
}

/// The runs of a finished step.
pub(super) struct Shuffle {
    runs: Vec<(Vec<u32>, Place)>,
    spool: Spool,
}

impl Shuffle {
    /// Each run's records of `bucket`.
    pub(super) fn bucket(&self, bucket: usize) -> impl Iterator<Item = &[u8]> {
        let slices = Vec::from_iter(self.runs.iter().map(move |(offsets, place)| {
            &self.spool.bytes(place)[offsets[bucket] as usize..offsets[bucket + 1] as usize]
        }));
        // The slices are too short for the processor to fetch ahead by itself. Touching a few of
        // them in a loop that waits for nothing lets their cache misses overlap.
        (0..slices.len()).map(move |at| {
            if at % TOUCHED_SLICES == 0 {
                for slice in slices[at..].iter().take(TOUCHED_SLICES) {
                    let lines = slice.as_chunks::<64>().0.iter().take(64);
                    std::hint::black_box(
                        lines.fold(slice.last().copied().unwrap_or(0), |all, line| all | line[0]),
                    );
                }
            }
            slices[at]
        })
    }
}
