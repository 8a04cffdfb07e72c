//! What the fields of one column could be.
//!
//! A profile starts with every reading that the options allow and drops each at the first field that contradicts it.
//! Numbers and dates have two readings each, so the column itself can show which convention the file follows.

use rowtide::types::{DateOrder, Kind, Type, Value};

use super::conventions::Conventions;
use super::convert::Converter;
use super::reading::{Evidence, Family, looks_like_data};
use super::shape::{SHORT_TEXT, Shape, widen};
use crate::import::error::excerpt;
use crate::import::options::{DecimalMark, Dialect};
use crate::import::source::{Field, Form};

const EARLY_VALUES: u64 = 16;

/// Where a column's type comes from, which decides how far it bends to the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::import) enum Origin {
    /// The file decides it.
    New,
    /// An earlier file decided it, and this one may widen it.
    Inferred(Type),
    /// The user chose it.
    Declared(Type),
}

impl Origin {
    pub(super) fn accepts(self) -> Evidence {
        match self {
            Self::New => Evidence::Plain,
            Self::Inferred(_) => Evidence::Weak,
            Self::Declared(_) => Evidence::Lossy,
        }
    }
}

/// A field to show in a message.
#[derive(Clone, Debug)]
pub(in crate::import) struct Example {
    pub(in crate::import) line: u64,
    pub(in crate::import) text: String,
}

#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub(super) family: Family,
    shape: Shape,
    /// How many fields it read before the first that it could not.
    read: u64,
    pub(super) contradiction: Option<Example>,
}

#[derive(Clone, Debug)]
pub(in crate::import) struct Profile {
    origin: Origin,
    pub(super) candidates: Vec<Candidate>,
    /// The first field that two conventions read as different values, and the first such with a comma.
    pub(super) doubt: Option<Example>,
    pub(super) comma_doubt: Option<Example>,
    pub(super) short_year: Option<Example>,
    values: u64,
    /// How many of the first few values look like numbers or dates.
    early_data: u64,
    has_long_text: bool,
    words_mean_null: bool,
}

impl Profile {
    pub(in crate::import) fn new(origin: Origin, dialect: &Dialect) -> Self {
        let marks =
            dialect.decimal.map_or([DecimalMark::Point, DecimalMark::Comma], |mark| [mark; 2]);
        let orders = dialect
            .date_order
            .map_or([DateOrder::MonthDayYear, DateOrder::DayMonthYear], |order| [order; 2]);
        let mut families: Vec<Family> = match origin {
            Origin::New => (marks.map(Family::Number).into_iter())
                .chain(orders.map(Family::Moment))
                .chain([Family::Bit, Family::Uuid, Family::Binary])
                .collect(),
            Origin::Inferred(ty) | Origin::Declared(ty) => marks
                .into_iter()
                .zip(orders)
                .filter_map(|(mark, order)| Family::of(ty, mark, order))
                .collect(),
        };
        families.dedup();
        let candidate =
            |family| Candidate { family, shape: Shape::default(), read: 0, contradiction: None };
        Self {
            origin,
            candidates: families.into_iter().map(candidate).collect(),
            doubt: None,
            comma_doubt: None,
            short_year: None,
            values: 0,
            early_data: 0,
            has_long_text: false,
            words_mean_null: dialect.null.is_empty(),
        }
    }

    pub(in crate::import) fn add(&mut self, field: Field<'_>, line: u64) {
        if field.form == Form::Null || self.words_mean_null && field.is_null_word() {
            return;
        }
        let limit = SHORT_TEXT.length().unwrap_or(0);
        self.has_long_text |=
            field.text.len() > limit && SHORT_TEXT.text_length(field.text) > limit;
        // Some programs write a missing number as "".
        if field.text.is_empty() {
            return;
        }
        self.values += 1;
        self.early_data += u64::from(self.values <= EARLY_VALUES && looks_like_data(field.text));
        let example = || Example { line, text: excerpt(field.text) };
        let mut previous = Value::Null;
        for candidate in
            self.candidates.iter_mut().filter(|candidate| candidate.contradiction.is_none())
        {
            let Some(reading) = candidate
                .family
                .read(field)
                .filter(|reading| reading.evidence <= self.origin.accepts())
            else {
                candidate.contradiction = Some(example());
                continue;
            };
            candidate.read += 1;
            candidate.shape.add(&reading);
            if reading.spelled.short_year {
                self.short_year.get_or_insert_with(example);
            }
            if !previous.is_null() && previous != reading.value {
                if field.text.contains(',') { &mut self.comma_doubt } else { &mut self.doubt }
                    .get_or_insert_with(example);
            }
            previous = reading.value;
        }
    }

    pub(in crate::import) fn is_empty(&self) -> bool {
        self.values == 0
    }

    /// Whether 1.234 would be news to the column: its type has no room for three digits after the mark.
    pub(super) fn doubts_points(&self) -> bool {
        matches!(self.origin, Origin::Inferred(ty) | Origin::Declared(ty)
            if matches!(ty.kind(), Kind::Int | Kind::Decimal) && ty.scale() < 3)
    }

    /// Whether the column is new, and has no value to take a type from.
    pub(in crate::import) fn is_untyped(&self) -> bool {
        self.origin == Origin::New && self.is_empty()
    }

    /// The readings that explain the column. A column that has a type keeps those that got furthest, so that the
    /// error points at the field that is really wrong.
    pub(super) fn survivors(&self) -> impl Iterator<Item = &Candidate> {
        let furthest = self.candidates.iter().map(|candidate| candidate.read).max().unwrap_or(0);
        let needed = if self.origin == Origin::New { self.values } else { furthest };
        self.candidates.iter().filter(move |candidate| candidate.read == needed)
    }

    /// How to read the column under the file's conventions.
    pub(in crate::import) fn converter(&self, mut conventions: Conventions) -> Converter {
        conventions.doubts_points |= self.doubts_points();
        let converter = Converter::new(self.ty(conventions), self.origin, conventions);
        if self.is_untyped() && !conventions.is_closed {
            converter.without_values()
        } else {
            converter
        }
    }

    fn ty(&self, conventions: Conventions) -> Type {
        let (mark, order) = conventions.or_default();
        let text = if self.has_long_text { Type::Text } else { SHORT_TEXT };
        let new_type = |candidate: &Candidate| match candidate.family {
            Family::Number(its_mark) if its_mark == mark => candidate.shape.number_type(),
            Family::Moment(its_order) if its_order == order => candidate.shape.moment_type(),
            Family::Number(_) | Family::Moment(_) => None,
            Family::Bit => Some(Type::Bit),
            Family::Uuid => Some(Type::Uuid),
            Family::Binary => Some(Type::Bytes),
        };
        match self.origin {
            Origin::Declared(ty) => ty,
            Origin::Inferred(ty) if ty.kind() == Kind::Text && self.has_long_text => {
                widen(ty, text)
            }
            Origin::Inferred(ty) => (self.candidates.iter())
                .find(|candidate| {
                    Some(candidate.family) == Family::of(ty, mark, order) && candidate.read > 0
                })
                .map_or(ty, |candidate| candidate.shape.widen(ty)),
            Origin::New if self.is_empty() => text,
            Origin::New => self.survivors().find_map(new_type).unwrap_or(text),
        }
    }

    /// The field that keeps a new column from being numbers or dates, although it started as such or looks like it.
    pub(in crate::import) fn spoiler(&self) -> Option<&Example> {
        let furthest = self.candidates.iter().max_by_key(|candidate| candidate.read)?;
        let example = furthest.contradiction.as_ref().filter(|_| self.origin == Origin::New)?;
        (furthest.read > 0 || self.early_data * 2 > self.values.min(EARLY_VALUES))
            .then_some(example)
    }
}
