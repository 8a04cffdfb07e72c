//! Cutting delimited text into records.
//!
//! A line whose fields can be used where they lie is only split. Any other quoting is `csv_core`'s work, field by
//! field, so that each field's raw bytes can be seen too: they say whether it was quoted, and expose the broken quoting
//! that the parser would pass over.

use std::ops::ControlFlow;

use csv_core::{ReadFieldResult, ReaderBuilder};

use super::input::Input;
use super::lines::{Block, count_lines, for_each_block};
use super::record::{Form, Record, Span};
use crate::import::error::{Fault, Place, Result};

/// Lines are searched so many bytes at a time, a bit for each.
const WINDOW_BYTES: usize = 64;

/// The characters that give a delimited file its structure.
#[derive(Clone, Copy, Debug)]
pub(super) struct Syntax {
    pub(super) delimiter: u8,
    pub(super) quote: Option<u8>,
}

struct Splitter {
    syntax: Syntax,
    parser: csv_core::Reader,
    spans: Vec<Span>,
    /// The fields of a record with quotes, without them.
    unquoted: Vec<u8>,
}

impl Syntax {
    /// Visits every record below the first `skip` lines. A blank line is a record with one empty field.
    pub(super) fn scan(
        self,
        input: &Input,
        skip: u64,
        mut visit: impl FnMut(&Record<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<ControlFlow<()>> {
        let mut splitter = Splitter::new(self);
        for_each_block(input.reader(input.range.clone())?, |block| {
            while block.line <= skip && block.next_line().is_some() {}
            while let Some(record) = splitter.next(block)? {
                if visit(&record)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        })
    }

    /// A bit for each delimiter, quote and line end in the window at the start of `bytes`, which count as followed by
    /// line ends. Fields are too short for a call of `memchr` each to pay.
    #[inline]
    fn marks(self, bytes: &[u8]) -> u64 {
        let mut last;
        let window = match bytes.first_chunk() {
            Some(window) => window,
            None => {
                last = [b'\n'; WINDOW_BYTES];
                last[..bytes.len()].copy_from_slice(bytes);
                &last
            }
        };
        let (quote, mut flags) = (self.quote.unwrap_or(b'\n'), [0; WINDOW_BYTES]);
        for (flag, &byte) in flags.iter_mut().zip(window) {
            *flag = u8::from(
                (byte == self.delimiter) | (byte == quote) | (byte == b'\n') | (byte == b'\r'),
            );
        }
        // The product has the eight flags side by side in its top byte.
        let pack = |flags| u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        flags.as_chunks().0.iter().rfold(0, |marks, &flags| marks << 8 | pack(flags))
    }

    /// Finds the fields of the first line, and gives its length. `None` unless every quote in it is one of two that
    /// stand right around a field.
    #[inline]
    fn split(self, bytes: &[u8], spans: &mut Vec<Span>) -> Option<usize> {
        let (mut start, mut quotes) = (0, 0);
        for window in (0..=bytes.len()).step_by(WINDOW_BYTES) {
            let mut marks = self.marks(&bytes[window..]);
            while marks != 0 {
                let end = window + marks.trailing_zeros() as usize;
                marks &= marks - 1;
                let mark = bytes.get(end).copied().unwrap_or(b'\n');
                if Some(mark) == self.quote {
                    quotes += 1;
                    continue;
                }
                spans.push(match quotes {
                    0 => self.bare(bytes, start, end),
                    1 if mark == self.delimiter && bytes[start] == b'"' => continue,
                    2 if matches!(bytes[start..end], [b'"', .., b'"']) => {
                        Span { start: start + 1, end: end - 1, form: Form::Quoted }
                    }
                    _ => return None,
                });
                if mark != self.delimiter {
                    return Some(end);
                }
                (start, quotes) = (end + 1, 0);
            }
        }
        None
    }

    #[inline]
    fn is_padding(self, byte: u8) -> bool {
        matches!(byte, b' ' | b'\t') && byte != self.delimiter
    }

    /// The span of a field without quotes, less its padding.
    #[inline]
    fn bare(self, bytes: &[u8], mut start: usize, mut end: usize) -> Span {
        while start < end && self.is_padding(bytes[start]) {
            start += 1;
        }
        while start < end && self.is_padding(bytes[end - 1]) {
            end -= 1;
        }
        Span { start, end, form: if start == end { Form::Null } else { Form::Bare } }
    }
}

impl Splitter {
    fn new(syntax: Syntax) -> Self {
        let parser = ReaderBuilder::new().delimiter(syntax.delimiter).build();
        Self { syntax, parser, spans: Vec::new(), unquoted: Vec::new() }
    }

    /// Takes the next record from `block`, unless the block ends before the record does.
    #[inline(always)]
    fn next<'r, 'b: 'r>(&'r mut self, block: &mut Block<'b>) -> Result<Option<Record<'r>>> {
        let (bytes, line) = (block.text.as_bytes(), block.line);
        if bytes.is_empty() {
            return Ok(None);
        }
        self.spans.clear();
        let text = if let Some(length) = self.syntax.split(bytes, &mut self.spans) {
            block.take_line(length)
        } else {
            self.spans.clear();
            let Some((length, filled)) =
                self.unquote(bytes, block.is_last).map_err(|fault| fault.at(Place::Line(line)))?
            else {
                return Ok(None);
            };
            block.line += count_lines(&bytes[..length]);
            block.take_line(length);
            str::from_utf8(&self.unquoted[..filled])
                .map_err(|_| Fault::Quote.at(Place::Line(line)))?
        };
        Ok(Some(Record { text, spans: &self.spans, names: &[], line, position: block.position() }))
    }

    /// Parses a record that has quotes. Gives its length without the line end, and that of its unquoted fields.
    fn unquote(&mut self, bytes: &[u8], is_last: bool) -> Result<Option<(usize, usize)>, Fault> {
        let syntax = self.syntax;
        self.unquoted.resize(self.unquoted.len().max(bytes.len() + 1), 0);
        self.parser.reset();
        // A parser that has read nothing would drop a byte-order mark. It passes over a blank line.
        self.parser.read_field(b"\n", &mut self.unquoted);
        let (mut position, mut filled) = (0, 0);
        loop {
            position +=
                bytes[position..].iter().take_while(|&&byte| syntax.is_padding(byte)).count();
            let (result, read, written) =
                self.parser.read_field(&bytes[position..], &mut self.unquoted[filled..]);
            let (ends_record, raw_length) = match result {
                ReadFieldResult::Field { record_end } => (record_end, read.saturating_sub(1)),
                _ if is_last => (true, read),
                _ => return Ok(None),
            };
            let (raw, start) = (&bytes[position..position + raw_length], filled);
            filled += written;
            self.spans.push(if raw.starts_with(b"\"") {
                let padding = raw.iter().rev().take_while(|&&byte| syntax.is_padding(byte)).count();
                let quotes = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte == b'"').count();
                let closed = raw[..raw.len() - padding].ends_with(b"\"");
                if !closed || quotes(raw) != 2 + 2 * quotes(&self.unquoted[start..filled]) {
                    return Err(Fault::Quote);
                }
                Span { start, end: filled - padding, form: Form::Quoted }
            } else {
                syntax.bare(&self.unquoted, start, filled)
            });
            if ends_record {
                let length = position + raw_length;
                if bytes[length..].starts_with(b"\r") && self.unquoted[..filled].contains(&b'\r') {
                    self.unify_line_ends();
                }
                return Ok(Some((length, filled)));
            }
            position += read;
        }
    }

    /// In a row that itself ends with CR or CRLF, those stand for LF within the fields too.
    fn unify_line_ends(&mut self) {
        for span in &mut self.spans {
            let field = &mut self.unquoted[span.start..span.end];
            let text = String::from_utf8_lossy(field).replace("\r\n", "\n").replace('\r', "\n");
            field.fill(b' ');
            field.iter_mut().zip(text.bytes()).for_each(|(place, byte)| *place = byte);
            span.end = span.end.min(span.start + text.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_is_only_split_has_the_fields_that_the_parser_finds() {
        let syntax = Syntax { delimiter: b',', quote: Some(b'"') };
        let pieces =
            [",", ",", "\"", "\"a,b\"", "\"\"", " ", "é", "twenty-three characters", "\r", "\n"];
        let fields = |text: &[u8], spans: &[Span]| {
            Vec::from_iter(
                spans.iter().map(|span| (text[span.start..span.end].to_vec(), span.form)),
            )
        };
        let (mut rng, mut with_quotes) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..5000 {
            let mut line = "\u{FEFF}first,".to_owned();
            line.extend((0..rng.usize(..16)).map(|_| pieces[rng.usize(..pieces.len())]));
            let mut spans = Vec::new();
            let Some(length) = syntax.split(line.as_bytes(), &mut spans) else { continue };
            let mut splitter = Splitter::new(syntax);
            assert_eq!(
                splitter.unquote(line.as_bytes(), true).unwrap().unwrap().0,
                length,
                "{line:?}"
            );
            assert_eq!(
                fields(line.as_bytes(), &spans),
                fields(&splitter.unquoted, &splitter.spans),
                "{line:?}"
            );
            with_quotes += usize::from(line[..length].contains('"'));
        }
        assert!(with_quotes > 100, "{with_quotes}");
    }
}
