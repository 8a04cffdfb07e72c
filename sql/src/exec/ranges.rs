//! From a probe and the values of its expressions to ranges of an index.
//!
//! Invariant: the ranges are ascending and disjoint, and hold every row that the probe could let
//! through. Whatever is hard to express widens them.

use std::cmp::Ordering;
use std::ops::Bound;

use rowtide::types::{Collation, Kind, Truncation, Type, Value, cast};

use super::frame::Frame;
use super::held_row::Values;
use super::run::Run;
use crate::Result;
use crate::plan::{KeyPart, Probe, WILDCARDS};
use crate::scalar::{is_plainly_of, order};
use crate::syntax::ast::CompareOp;

/// Two lists of alternatives are combined only if that gives at most this many, or no more than
/// one of them has.
const MAX_COMBINED: usize = 4096;

/// About what the range of one value takes while it is made.
const RANGE_BYTES: usize = 512;

/// A place between the keys of an index: before or after all that start with `prefix`.
#[derive(Clone)]
pub(super) struct Cut {
    pub(super) prefix: Vec<Value<'static>>,
    side: Side,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Before,
    After,
}

/// The keys from one cut to another.
#[derive(Clone)]
pub(super) struct KeyRange {
    pub(super) lower: Cut,
    pub(super) upper: Cut,
}

/// Ranges of single columns, by their place in the index, that must all hold.
type Conjunction = Vec<(usize, KeyRange)>;

impl Cut {
    fn compare(&self, other: &Self, parts: &[KeyPart]) -> Ordering {
        let values = self.prefix.iter().zip(&other.prefix).zip(parts);
        let mut orderings = values.map(|((left, right), part)| order(left, right, part.collation));
        let outside =
            |cut: &Self| if cut.side == Side::Before { Ordering::Less } else { Ordering::Greater };
        orderings.find(|ordering| ordering.is_ne()).unwrap_or_else(|| {
            match self.prefix.len().cmp(&other.prefix.len()) {
                Ordering::Less => outside(self),
                Ordering::Equal => self.side.cmp(&other.side),
                Ordering::Greater => outside(other).reverse(),
            }
        })
    }

    fn into_bound(self, including: Side) -> Bound<Vec<Value<'static>>> {
        match self.prefix.is_empty() {
            true => Bound::Unbounded,
            false if self.side == including => Bound::Included(self.prefix),
            false => Bound::Excluded(self.prefix),
        }
    }
}

impl KeyRange {
    pub(super) fn everything() -> Self {
        Self::starting_with(Vec::new())
    }

    fn starting_with(prefix: Vec<Value<'static>>) -> Self {
        Self {
            lower: Cut { prefix: prefix.clone(), side: Side::Before },
            upper: Cut { prefix, side: Side::After },
        }
    }

    /// Whether it holds just the keys with one value in each of `parts`.
    pub(super) fn is_point(&self, parts: &[KeyPart]) -> bool {
        let Self { lower, upper } = self;
        let mut values = lower.prefix.iter().zip(&upper.prefix).zip(parts);
        lower.prefix.len() == parts.len()
            && upper.prefix.len() == parts.len()
            && values.all(|((low, high), part)| order(low, high, part.collation).is_eq())
    }

    pub(super) fn into_bounds(self) -> [Bound<Vec<Value<'static>>>; 2] {
        [self.lower.into_bound(Side::Before), self.upper.into_bound(Side::After)]
    }
}

impl Run<'_> {
    pub(super) fn ranges(
        &self,
        probe: &Probe,
        parts: &[KeyPart],
        frame: &Frame,
    ) -> Result<Vec<KeyRange>> {
        let alternatives = self.alternatives(probe, parts, frame)?;
        let mut ranges: Vec<_> =
            alternatives.iter().filter_map(|columns| key_range(columns, parts)).collect();
        ranges.sort_by(|left, right| left.lower.compare(&right.lower, parts));
        ranges.dedup_by(|next, kept| {
            let touches = next.lower.compare(&kept.upper, parts).is_le();
            if touches && next.upper.compare(&kept.upper, parts).is_gt() {
                std::mem::swap(&mut kept.upper, &mut next.upper);
            }
            touches
        });
        Ok(ranges)
    }

    fn alternatives(
        &self,
        probe: &Probe,
        parts: &[KeyPart],
        frame: &Frame,
    ) -> Result<Vec<Conjunction>> {
        let compared = |place: usize, op, value, collation| {
            Some(vec![(place, column_range(parts[place].ty, op, value, collation)?)])
        };
        Ok(match probe {
            // A value that cannot be computed narrows nothing. The filter reports it if it needs it.
            Probe::Holds(condition) => match self.truth(condition, frame) {
                Ok(Some(true)) | Err(_) => vec![Vec::new()],
                Ok(_) => Vec::new(),
            },
            Probe::Compare(place, op, value, collation) => match self.eval(value, frame) {
                Ok(value) => {
                    compared(*place, *op, value.into_owned(), *collation).into_iter().collect()
                }
                Err(_) => vec![Vec::new()],
            },
            Probe::Like(place, pattern, collation) => {
                let pattern = self.eval(pattern, frame).unwrap_or_default();
                let bounds =
                    pattern.as_text().and_then(|pattern| prefix_bounds(pattern, *collation));
                let ranges = bounds
                    .into_iter()
                    .flatten()
                    .filter_map(|(op, text)| compared(*place, op, text.into(), *collation));
                vec![ranges.flatten().collect()]
            }
            Probe::IsNull(place) => {
                vec![vec![(*place, KeyRange::starting_with(vec![Value::Null]))]]
            }
            Probe::In(place, query, collation) => {
                let set = self.value_set(query, *collation, frame)?;
                let range = |op, value: Value| compared(*place, op, value.into_owned(), *collation);
                match (set.keys.few_rows(RANGE_BYTES), set.least_and_most.clone()) {
                    (Some(rows), _) => rows
                        .flat_map(Values)
                        .filter_map(|value| range(CompareOp::Eq, value))
                        .collect(),
                    (None, Some((least, most))) => {
                        let ends = [range(CompareOp::GtEq, least), range(CompareOp::LtEq, most)];
                        vec![ends.into_iter().flatten().flatten().collect()]
                    }
                    (None, None) => Vec::new(),
                }
            }
            Probe::Any(probes) => {
                let mut all = Vec::new();
                for probe in probes {
                    all.append(&mut self.alternatives(probe, parts, frame)?);
                }
                all
            }
            Probe::All(probes) => {
                let mut combined = vec![Vec::new()];
                for probe in probes {
                    let more = self.alternatives(probe, parts, frame)?;
                    if let [only] = &more[..] {
                        combined.iter_mut().for_each(|columns| columns.extend_from_slice(only));
                    } else if combined.len().saturating_mul(more.len())
                        <= MAX_COMBINED.max(combined.len()).max(more.len())
                    {
                        let pairs = combined.iter().flat_map(|left| {
                            more.iter().map(move |right| [&left[..], right].concat())
                        });
                        combined = pairs.collect();
                    }
                }
                combined
            }
        })
    }
}

/// Comparisons that every text matching a `LIKE` pattern satisfies. The prefix that they come from
/// ends in a visible ASCII character, whose successor is plain under every collation.
fn prefix_bounds(pattern: &str, collation: Collation) -> Option<[(CompareOp, String); 2]> {
    let prefix =
        pattern.split(WILDCARDS).next()?.trim_end_matches(|last: char| !last.is_ascii_graphic());
    let mut beyond = prefix.to_owned();
    let last = collation.fold_char(beyond.pop()?);
    beyond.push(char::from_u32(u32::from(last) + 1)?);
    Some([(CompareOp::GtEq, prefix.to_owned()), (CompareOp::Lt, beyond)])
}

/// The keys that start with the columns pinned to one value, and lie in the next column's range.
fn key_range(columns: &Conjunction, parts: &[KeyPart]) -> Option<KeyRange> {
    let mut prefix = Vec::new();
    for (place, part) in parts.iter().enumerate() {
        let (part, ranges) =
            (std::slice::from_ref(part), || columns.iter().filter(|column| column.0 == place));
        let lower = ranges().map(|column| &column.1.lower).max_by(|a, b| a.compare(b, part));
        let upper = ranges().map(|column| &column.1.upper).min_by(|a, b| a.compare(b, part));
        let Some(range) = lower
            .zip(upper)
            .map(|(lower, upper)| KeyRange { lower: lower.clone(), upper: upper.clone() })
        else {
            break;
        };
        if range.lower.compare(&range.upper, part).is_ge() {
            return None;
        }
        if !range.is_point(part) {
            let extend =
                |cut: Cut| Cut { prefix: [&prefix[..], &cut.prefix].concat(), side: cut.side };
            return Some(KeyRange { lower: extend(range.lower), upper: extend(range.upper) });
        }
        prefix.extend(range.lower.prefix);
    }
    Some(KeyRange::starting_with(prefix))
}

/// The values of a column that may compare so with `value`; `None` if there are none.
fn column_range(
    ty: Type,
    op: CompareOp,
    value: Value<'static>,
    collation: Collation,
) -> Option<KeyRange> {
    let (value, exact) = match fit(value, ty, collation) {
        Fit::Exact(value) => (value, true),
        Fit::Null => return None,
        _ if op == CompareOp::Eq => return None,
        Fit::Neighbor(value) => (value, false),
        Fit::None => return Some(KeyRange::everything()),
    };
    let mut range = KeyRange::starting_with(vec![value]);
    match op {
        CompareOp::Eq | CompareOp::NotEq => return Some(range),
        CompareOp::Gt if exact => range.lower.side = Side::After,
        CompareOp::Lt if exact => range.upper.side = Side::Before,
        _ => {}
    }
    let open =
        if let CompareOp::Gt | CompareOp::GtEq = op { &mut range.upper } else { &mut range.lower };
    open.prefix.clear();
    Some(range)
}

/// A value in the type of a column.
pub(super) enum Fit<'a> {
    Null,
    Exact(Value<'a>),
    /// No value of the type equals it, and none lies between it and this one.
    Neighbor(Value<'a>),
    /// No value of the type equals it.
    None,
}

#[inline]
pub(super) fn fit(value: Value<'_>, ty: Type, collation: Collation) -> Fit<'_> {
    let value = match value {
        _ if is_plainly_of(&value, ty) => return Fit::Exact(value),
        // A cast would keep the local time, but comparisons go by UTC.
        Value::DateTimeOffset(moment) if ty.kind() != Kind::DateTimeOffset => {
            Value::DateTime(moment.utc())
        }
        value => value,
    };
    let Some(from) = value.natural_type() else { return Fit::Null };
    let Ok(fitted) = cast(value.clone(), from, ty, Truncation::Cut) else { return Fit::None };
    match ty.kind() {
        _ if order(&value, &fitted, collation).is_eq() => Fit::Exact(fitted),
        Kind::Bit | Kind::Text | Kind::Binary => Fit::None,
        _ => Fit::Neighbor(fitted),
    }
}
