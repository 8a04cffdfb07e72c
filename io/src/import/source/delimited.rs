//! The rows of a CSV or TSV file, once its layout is known.

use std::ops::ControlFlow;

use super::input::Input;
use super::layout::Layout;
use super::record::{Form, Record, Span, Visitor};
use crate::Formulas;
use crate::import::error::{Fault, Place, Result};
use crate::import::options::Dialect;

pub(in crate::import) struct Delimited {
    pub(super) input: Input,
    pub(super) layout: Layout,
    null_words: Vec<String>,
    formulas: Formulas,
    pub(super) keep_empty_rows: bool,
    /// How many rows the last scan passed over that `keep_empty_rows` would have kept.
    pub(super) empty_rows: u64,
}

impl Delimited {
    pub(super) fn new(input: Input, layout: Layout, dialect: &Dialect) -> Self {
        let Dialect { formulas, keep_empty_rows, .. } = *dialect;
        Self {
            input,
            layout,
            null_words: dialect.null.clone(),
            formulas,
            keep_empty_rows,
            empty_rows: 0,
        }
    }

    /// Visits the rows of data. Each has a field for every column.
    pub(super) fn scan(&mut self, visit: Visitor<'_>) -> Result<ControlFlow<()>> {
        let mut empty_rows = 0;
        let names = &self.layout.names[..];
        let (expected, mut spans) = (names.len(), Vec::new());
        let flow = self.layout.syntax.scan(&self.input, self.layout.lines_above_data, |record| {
            let is_empty = |span: &Span| {
                span.form == Form::Null || span.start == span.end && self.layout.quotes_everything
            };
            if record.spans.iter().all(is_empty)
                && !(self.keep_empty_rows && record.spans.len() == expected)
            {
                empty_rows += u64::from(record.spans.len() == expected);
                return Ok(ControlFlow::Continue(()));
            }
            if record.spans.len() != expected {
                return Err(Fault::FieldCount { found: record.spans.len(), expected }
                    .at(Place::Line(record.line)));
            }
            if let Some(above) = self.layout.sole_header
                && repeats(record, names)
            {
                return Err(Fault::RepeatedHeader { above }.at(Place::Line(record.line)));
            }
            if self.null_words.is_empty()
                && record.spans.iter().all(|span| span.form != Form::Quoted)
            {
                return visit(&Record { names, ..*record });
            }
            spans.clear();
            spans.extend(
                record
                    .spans
                    .iter()
                    .map(|&span| self.interpret(span, &record.text[span.start..span.end])),
            );
            visit(&Record { spans: &spans, names, ..*record })
        });
        self.empty_rows = empty_rows;
        flow
    }

    /// Applies the words for NULL and removes a formula's guard.
    fn interpret(&self, span: Span, text: &str) -> Span {
        // Quotes that stand around every field say nothing about any one of them.
        let bare = span.form == Form::Bare || self.layout.quotes_everything;
        if bare && (text.is_empty() || self.null_words.iter().any(|word| word == text)) {
            Span::NULL
        } else if span.form == Form::Quoted
            && text.starts_with('\'')
            && self.formulas.guards(text.as_bytes())
        {
            Span { start: span.start + 1, ..span }
        } else {
            span
        }
    }
}

/// Whether a row spells the columns' names. A file that was appended brings its byte-order mark along.
fn repeats(record: &Record<'_>, names: &[String]) -> bool {
    record.fields().zip(names).all(|(field, name)| match field.text.strip_prefix('\u{FEFF}') {
        Some(marked) => marked.trim_matches('"') == name,
        None => field.text == name,
    })
}
