//! Sorting the keys of a file in bounded memory, and finding the ones that it repeats.
//!
//! Sorted runs go to one temporary file, as `[length: u32][place: u64][key]`, and are merged as they are read back.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::rc::Rc;

use super::error::{Fault, ImportError, Place, Result};
use super::source::scratch_file;

const HEADER_BYTES: usize = 12;
const READ_BYTES: usize = 32 << 10;

pub(super) struct KeySorter {
    limit_bytes: usize,
    /// The entries of the open run, end to end.
    bytes: Vec<u8>,
    /// The first bytes of each key, which settle most comparisons, and where its entry lies.
    entries: Vec<(u64, Range<u32>)>,
    spilled: Option<(File, Vec<Range<u64>>)>,
    /// Whether places are lines or rows.
    place: fn(u64) -> Place,
}

impl KeySorter {
    pub(super) fn new(limit_bytes: usize) -> Self {
        Self {
            limit_bytes,
            bytes: Vec::new(),
            entries: Vec::new(),
            spilled: None,
            place: Place::Line,
        }
    }

    pub(super) fn push(&mut self, key: &[u8], place: Place) -> Result<()> {
        let (Place::Line(number) | Place::Row(number)) = place;
        self.place = if let Place::Line(_) = place { Place::Line } else { Place::Row };
        let start = self.bytes.len() as u32;
        self.bytes.extend_from_slice(&(key.len() as u32).to_le_bytes());
        self.bytes.extend_from_slice(&number.to_le_bytes());
        self.bytes.extend_from_slice(key);
        let prefix =
            u64::from_be_bytes(std::array::from_fn(|at| key.get(at).copied().unwrap_or(0)));
        self.entries.push((prefix, start..self.bytes.len() as u32));
        if self.bytes.len() + size_of_val(&self.entries[..]) >= self.limit_bytes {
            let run = self.take_run();
            let (file, runs) = match &mut self.spilled {
                Some(spilled) => spilled,
                none => none.insert((scratch_file()?, Vec::new())),
            };
            file.write_all(&run).map_err(ImportError::Scratch)?;
            let start = runs.last().map_or(0, |last| last.end);
            runs.push(start..start + run.len() as u64);
        }
        Ok(())
    }

    fn take_run(&mut self) -> Vec<u8> {
        let entry = |range: &Range<u32>| &self.bytes[range.start as usize..range.end as usize];
        let rest = |range: &Range<u32>| (&entry(range)[HEADER_BYTES..], range.start);
        self.entries
            .sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| rest(&a.1).cmp(&rest(&b.1))));
        let mut run = Vec::with_capacity(self.bytes.len());
        self.entries.drain(..).for_each(|(_, range)| run.extend_from_slice(entry(&range)));
        self.bytes.clear();
        run
    }

    pub(super) fn finish(mut self) -> Result<SortedKeys> {
        let mut runs: Vec<Box<dyn BufRead>> = vec![Box::new(Cursor::new(self.take_run()))];
        if let Some((file, ranges)) = self.spilled {
            let file = Rc::new(file);
            let open = |range| {
                Box::new(BufReader::with_capacity(
                    READ_BYTES,
                    Part { file: Rc::clone(&file), range },
                )) as _
            };
            runs.extend(ranges.into_iter().map(open));
        }
        let mut heads = BinaryHeap::new();
        for (run, reader) in runs.iter_mut().enumerate() {
            let mut head = Head { key: Vec::new(), place: 0, run };
            if head.read(reader).map_err(ImportError::Scratch)? {
                heads.push(Reverse(head));
            }
        }
        Ok(SortedKeys { runs, heads, previous: Vec::new(), place: self.place })
    }
}

/// The keys in ascending order.
pub(super) struct SortedKeys {
    runs: Vec<Box<dyn BufRead>>,
    heads: BinaryHeap<Reverse<Head>>,
    previous: Vec<u8>,
    place: fn(u64) -> Place,
}

impl SortedKeys {
    pub(super) fn current(&self) -> Option<&[u8]> {
        self.heads.peek().map(|head| &head.0.key[..])
    }

    /// Moves to the next key, and refuses it if it is the same.
    pub(super) fn advance(&mut self) -> Result<()> {
        let Some(mut least) = self.heads.peek_mut() else { return Ok(()) };
        let (first, run) = (least.0.place, least.0.run);
        std::mem::swap(&mut self.previous, &mut least.0.key);
        if least.0.read(&mut self.runs[run]).map_err(ImportError::Scratch)? {
            drop(least);
        } else {
            PeekMut::pop(least);
        }
        match self.heads.peek() {
            Some(Reverse(next)) if next.key == self.previous => {
                Err(Fault::RepeatedKey { first: (self.place)(first) }.at((self.place)(next.place)))
            }
            _ => Ok(()),
        }
    }
}

/// The least entry of a run that has not been taken.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Head {
    key: Vec<u8>,
    place: u64,
    run: usize,
}

impl Head {
    /// Becomes the run's next entry, if it has one.
    fn read(&mut self, run: &mut impl BufRead) -> io::Result<bool> {
        if run.fill_buf()?.is_empty() {
            return Ok(false);
        }
        let mut header = [0; HEADER_BYTES];
        run.read_exact(&mut header)?;
        let [a, b, c, d, place @ ..] = header;
        self.place = u64::from_le_bytes(place);
        self.key.resize(u32::from_le_bytes([a, b, c, d]) as usize, 0);
        run.read_exact(&mut self.key).map(|()| true)
    }
}

/// A range of a file that others read too.
struct Part {
    file: Rc<File>,
    range: Range<u64>,
}

impl Read for Part {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self.file).seek(SeekFrom::Start(self.range.start))?;
        let read = (&*self.file).take(self.range.end - self.range.start).read(buffer)?;
        self.range.start += read as u64;
        Ok(read)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sort(keys: &[Vec<u8>]) -> Result<Vec<Vec<u8>>> {
        let mut sorter = KeySorter::new(1000);
        (1..).zip(keys).try_for_each(|(line, key)| sorter.push(key, Place::Line(line)))?;
        let (mut sorted, mut keys) = (sorter.finish()?, Vec::new());
        while let Some(key) = sorted.current() {
            keys.push(key.to_vec());
            sorted.advance()?;
        }
        Ok(keys)
    }

    #[test]
    fn keys_are_sorted_across_runs_and_a_repeat_names_both_lines() {
        let mut keys: Vec<_> =
            (0..3000).map(|number| format!("{number:0>0$}", number % 3 * 6).into_bytes()).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut keys);
        let mut expected = keys.clone();
        expected.sort();
        assert_eq!(sort(&keys).unwrap(), expected);

        keys.push(keys[6].clone());
        assert!(
            sort(&keys)
                .unwrap_err()
                .to_string()
                .starts_with("line 3001: its key is also that of line 7")
        );
    }
}
