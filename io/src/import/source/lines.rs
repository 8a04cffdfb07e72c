//! Reading text in blocks of whole lines, in bounded memory. A line ends with LF, CRLF or CR.

use std::io::Read;
use std::ops::ControlFlow;

use crate::import::error::{Fault, Place, Result};

const BLOCK_BYTES: usize = 256 << 10;
const MAX_ROW_BYTES: usize = 256 << 20;

/// What is left of a block.
pub(super) struct Block<'a> {
    pub(super) text: &'a str,
    /// The number of the line that `text` starts with.
    pub(super) line: u64,
    /// How many bytes of the stream lie before the end of `text`.
    end: u64,
    pub(super) is_last: bool,
}

impl<'a> Block<'a> {
    /// How many bytes of the stream have been taken.
    pub(super) fn position(&self) -> u64 {
        self.end - self.text.len() as u64
    }

    /// Takes `length` bytes and the line end after them, and gives those bytes.
    #[inline]
    pub(super) fn take_line(&mut self, length: usize) -> &'a str {
        let (line, rest) = self.text.split_at(length);
        self.text = rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or(rest);
        self.line += 1;
        line
    }

    pub(super) fn next_line(&mut self) -> Option<&'a str> {
        let length = memchr::memchr2(b'\n', b'\r', self.text.as_bytes()).unwrap_or(self.text.len());
        (!self.text.is_empty()).then(|| self.take_line(length))
    }
}

/// Hands the stream to `take` block by block. What it leaves of a block comes again at the start of the next.
pub(super) fn for_each_block(
    mut reader: impl Read,
    mut take: impl FnMut(&mut Block<'_>) -> Result<ControlFlow<()>>,
) -> Result<ControlFlow<()>> {
    let (mut buffer, mut line, mut start) = (Vec::new(), 1, 0);
    loop {
        if buffer.len() > MAX_ROW_BYTES {
            return Err(Fault::LongRow { limit_bytes: MAX_ROW_BYTES }.at(Place::Line(line)));
        }
        // Doubling keeps the cost of a row that spans blocks in line with its length.
        let wanted = buffer.len().max(BLOCK_BYTES);
        buffer.reserve(wanted);
        let is_last = reader.by_ref().take(wanted as u64).read_to_end(&mut buffer)? < wanted;
        let length = if is_last { buffer.len() } else { whole_lines(&buffer) };
        let text = str::from_utf8(&buffer[..length]).map_err(|error| {
            let line = line + count_lines(&buffer[..error.valid_up_to()]);
            Fault::Encoding { encoding: "UTF-8" }.at(Place::Line(line))
        })?;
        let mut block = Block { text, line, end: start + length as u64, is_last };
        let flow = take(&mut block)?;
        if is_last || flow.is_break() {
            return Ok(flow);
        }
        let taken = length - block.text.len();
        (line, start) = (block.line, block.position());
        buffer.drain(..taken);
    }
}

/// The length of the lines that are certainly whole: a CR at the very end may be half of a CRLF.
fn whole_lines(bytes: &[u8]) -> usize {
    memchr::memrchr2(b'\n', b'\r', bytes.strip_suffix(b"\r").unwrap_or(bytes))
        .map_or(0, |last| last + 1)
}

/// How many lines end within `bytes`.
pub(super) fn count_lines(bytes: &[u8]) -> u64 {
    let starts_crlf = |&at: &usize| bytes[at..].starts_with(b"\r\n");
    memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|at| !starts_crlf(at)).count() as u64
}
