//! One row of a text file, cut into fields but not yet given types.

use std::ops::ControlFlow;

use crate::import::error::Result;
use crate::null_word::is_null_word;

/// How a field was written, which limits what it can mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::import) enum Form {
    /// Empty or left out.
    Null,
    /// Without quotes; its padding is gone.
    Bare,
    Quoted,
    /// A JSON string, array or object.
    JsonText,
    /// A JSON number or truth value, whose spelling is never in doubt.
    JsonScalar,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::import) struct Field<'a> {
    pub(in crate::import) text: &'a str,
    pub(in crate::import) form: Form,
}

impl Field<'_> {
    #[inline]
    pub(in crate::import) fn is_null_word(self) -> bool {
        self.form == Form::Bare && is_null_word(self.text.as_bytes())
    }
}

/// Where a field lies in its record's text.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) form: Form,
}

impl Span {
    pub(super) const NULL: Self = Self { start: 0, end: 0, form: Form::Null };
}

pub(in crate::import) struct Record<'a> {
    pub(super) text: &'a str,
    pub(super) spans: &'a [Span],
    /// The names of the file's columns, as far as they are known.
    pub(in crate::import) names: &'a [String],
    pub(in crate::import) line: u64,
    /// How many bytes of the file have been read, this record included.
    pub(in crate::import) position: u64,
}

impl<'a> Record<'a> {
    /// The field of a column; NULL if the record stops short of it.
    #[inline]
    pub(in crate::import) fn field(&self, column: usize) -> Field<'a> {
        let span = self.spans.get(column).unwrap_or(&Span::NULL);
        Field { text: &self.text[span.start..span.end], form: span.form }
    }

    pub(in crate::import) fn fields(&self) -> impl ExactSizeIterator<Item = Field<'a>> {
        (0..self.spans.len()).map(|column| self.field(column))
    }
}

/// Receives records in order, and says whether it wants more.
pub(in crate::import) type Visitor<'v> = &'v mut dyn FnMut(&Record<'_>) -> Result<ControlFlow<()>>;
