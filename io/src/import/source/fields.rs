//! Cutting delimited text into records.
//!
//! A line without a quote is only split. Quoting is `csv_core`'s work, field by field, so that each field's raw bytes
//! can be seen too: they say whether it was quoted, and expose the broken quoting that the parser would pass over.

use std::ops::ControlFlow;

use csv_core::{ReadFieldResult, ReaderBuilder};

use super::input::Input;
use super::lines::{Block, count_lines, for_each_block};
use super::record::{Form, Record, Span, Visitor};
use crate::import::error::{Fault, Place, Result};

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
        visit: Visitor<'_>,
    ) -> Result<ControlFlow<()>> {
        let parser = ReaderBuilder::new().delimiter(self.delimiter).build();
        let mut splitter =
            Splitter { syntax: self, parser, spans: Vec::new(), unquoted: Vec::new() };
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
    /// Takes the next record from `block`, unless the block ends before the record does.
    #[inline]
    fn next<'r, 'b: 'r>(&'r mut self, block: &mut Block<'b>) -> Result<Option<Record<'r>>> {
        let (bytes, line) = (block.text.as_bytes(), block.line);
        if bytes.is_empty() {
            return Ok(None);
        }
        self.spans.clear();
        let length = memchr::memchr3(b'\n', b'\r', self.syntax.quote.unwrap_or(b'\n'), bytes)
            .unwrap_or(bytes.len());
        let text = if matches!(bytes.get(length), None | Some(b'\n' | b'\r')) {
            let mut start = 0;
            for end in memchr::memchr_iter(self.syntax.delimiter, &bytes[..length]).chain([length])
            {
                self.spans.push(self.syntax.bare(bytes, start, end));
                start = end + 1;
            }
            block.take_line(length)
        } else {
            let Some((length, filled)) =
                self.unquote(block).map_err(|fault| fault.at(Place::Line(line)))?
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
    fn unquote(&mut self, block: &Block<'_>) -> Result<Option<(usize, usize)>, Fault> {
        let (bytes, syntax) = (block.text.as_bytes(), self.syntax);
        self.unquoted.resize(self.unquoted.len().max(bytes.len() + 1), 0);
        self.parser.reset();
        let (mut position, mut filled) = (0, 0);
        loop {
            position +=
                bytes[position..].iter().take_while(|&&byte| syntax.is_padding(byte)).count();
            let (result, read, written) =
                self.parser.read_field(&bytes[position..], &mut self.unquoted[filled..]);
            let (ends_record, raw_length) = match result {
                ReadFieldResult::Field { record_end } => (record_end, read.saturating_sub(1)),
                _ if block.is_last => (true, read),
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
