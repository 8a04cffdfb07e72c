//! Records that many jobs write and many others read, regrouped by bucket on the way.
//!
//! A job sorts its records by bucket into one run. A bucket is then its slice of every run, in the
//! order of the runs, so records keep their order. Runs beyond the budget go to a temporary file
//! that has no name, and so cannot outlive the query.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rowtide_capture::block::Scratch;

use crate::{Error, Result};

/// The bytes of all the runs that this process holds in memory, so that concurrent queries share
/// their budget.
static HELD_BYTES: AtomicUsize = AtomicUsize::new(0);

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

enum Place {
    Memory(Scratch<u8>),
    File { start: u64 },
}

/// The runs of one step.
pub(super) struct Shuffle {
    runs: Vec<(Vec<u32>, Place)>,
    limit_bytes: usize,
    held_bytes: usize,
    file: Option<Mutex<File>>,
    file_bytes: u64,
}

impl Shuffle {
    /// Of `memory_bytes`, it leaves a quarter to the jobs.
    pub(super) fn new(memory_bytes: usize) -> Self {
        Self {
            runs: Vec::new(),
            limit_bytes: memory_bytes / 4 * 3,
            held_bytes: 0,
            file: None,
            file_bytes: 0,
        }
    }

    pub(super) fn push(&mut self, run: Run) -> Result<()> {
        let len = run.bytes.len();
        let reserve =
            |held: usize| (len == 0 || held + len <= self.limit_bytes).then_some(held + len);
        let place =
            if HELD_BYTES.fetch_update(Ordering::Relaxed, Ordering::Relaxed, reserve).is_ok() {
                self.held_bytes += len;
                Place::Memory(run.bytes)
            } else {
                self.spill(&run.bytes).map_err(Error::Spill)?
            };
        self.runs.push((run.offsets, place));
        Ok(())
    }

    fn spill(&mut self, bytes: &[u8]) -> io::Result<Place> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(Mutex::new(tempfile::tempfile()?)),
        };
        file.get_mut().write_all(bytes)?;
        let start = self.file_bytes;
        self.file_bytes += bytes.len() as u64;
        Ok(Place::File { start })
    }

    /// The length of the records of `bucket`.
    pub(super) fn bucket_bytes(&self, bucket: usize) -> usize {
        self.runs.iter().map(|(offsets, _)| span(offsets, bucket).len()).sum()
    }

    /// Gives `visit` the number of each run and its records of `bucket`.
    #[inline]
    pub(super) fn read(&self, bucket: usize, mut visit: impl FnMut(usize, &[u8])) -> Result<()> {
        let mut buffer = Vec::new();
        for (number, (offsets, place)) in self.runs.iter().enumerate() {
            let span = span(offsets, bucket);
            let records = match (place, &self.file) {
                (Place::Memory(bytes), _) => &bytes[span],
                (Place::File { start }, Some(file)) if !span.is_empty() => {
                    buffer.resize(span.len(), 0);
                    let mut file = file.lock();
                    let sought = file.seek(SeekFrom::Start(start + span.start as u64));
                    sought.and_then(|_| file.read_exact(&mut buffer)).map_err(Error::Spill)?;
                    &buffer
                }
                (Place::File { .. }, _) => continue,
            };
            visit(number, records);
        }
        Ok(())
    }
}

fn span(offsets: &[u32], bucket: usize) -> Range<usize> {
    offsets[bucket] as usize..offsets[bucket + 1] as usize
}

impl Drop for Shuffle {
    fn drop(&mut self) {
        HELD_BYTES.fetch_sub(self.held_bytes, Ordering::Relaxed);
    }
}
