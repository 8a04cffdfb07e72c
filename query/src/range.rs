//! Checking a range of LSNs against an instance's validity interval.

use std::ops::{Bound, RangeBounds, RangeInclusive};

use rowtide_capture::View;
use rowtide_engine::Lsn;

use crate::error::{Error, Result};

/// What to do about a range that is not wholly inside the validity interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum RangeRule {
    /// Refuse it if the result could lack a change. An empty range is fine.
    #[default]
    Complete,
    /// Refuse it, and refuse an empty one too.
    SqlServer,
    /// Cut it to the interval.
    Clamp,
}

impl RangeRule {
    /// The commits to read. The range is empty if its start is above its end.
    pub(crate) fn resolve(
        self,
        view: &View,
        range: impl RangeBounds<Lsn>,
    ) -> Result<RangeInclusive<Lsn>> {
        let (min, max) = (view.min_lsn(), view.max_lsn().unwrap_or(Lsn::ZERO));
        let from = match range.start_bound() {
            Bound::Included(&lsn) => lsn,
            Bound::Excluded(&lsn) => lsn.next(),
            Bound::Unbounded => min,
        };
        let to = match range.end_bound() {
            Bound::Included(&lsn) => Some(lsn),
            Bound::Excluded(&lsn) => Some(lsn.previous()),
            Bound::Unbounded => None,
        };
        if self == Self::Clamp {
            return Ok(from.max(min)..=to.map_or(max, |to| to.min(max)));
        }

        let instance = view.instance();
        let name = || instance.name().to_owned();
        let is_lenient = self == Self::Complete;
        let began = instance.created().lsn;
        if from < began {
            return Err(Error::BeforeStart { instance: name(), asked: from, min });
        }
        // A reader that resumes has lost nothing if cleanup only passed over a quiet stretch.
        let resumes = is_lenient && matches!(range.start_bound(), Bound::Excluded(_));
        if from < min && !(resumes && view.removed_through() < Some(from)) {
            return Err(Error::CleanedUp { instance: name(), asked: from, min });
        }

        // Commits of other tables are known to hold no change, so they are sound bounds too.
        let known = if is_lenient { view.scanned().max(max) } else { max };
        let is_everything = is_lenient && range.start_bound() == Bound::Unbounded;
        let lowest_end = if is_lenient { from.previous() } else { from };
        let reach = if is_everything { to } else { to.max(Some(lowest_end)) };
        if let Some(asked) = reach.filter(|&reach| reach > known) {
            let (asked, capture_stopped) = (asked.max(from), view.is_stopped());
            return Err(Error::PastEnd { instance: name(), asked, max, capture_stopped });
        }
        match to {
            Some(to) if to < lowest_end && is_everything => Err(if to < began {
                Error::BeforeStart { instance: name(), asked: to, min }
            } else {
                Error::CleanedUp { instance: name(), asked: to, min }
            }),
            Some(to) if to < lowest_end => Err(Error::Reversed { from, to }),
            _ => Ok(from..=to.unwrap_or(max.max(lowest_end))),
        }
    }
}

/// The range between two bounds that may be NULL, as T-SQL passes them.
pub fn closed_range(from: Option<Lsn>, to: Option<Lsn>) -> Result<RangeInclusive<Lsn>> {
    let from = from.ok_or(Error::NullBound { bound: "start" })?;
    Ok(from..=to.ok_or(Error::NullBound { bound: "end" })?)
}

/// The `binary(10)` value just above `lsn`, or zero above the highest.
pub fn increment_lsn(lsn: [u8; 10]) -> [u8; 10] {
    add(lsn, 1)
}

/// The `binary(10)` value just below `lsn`, or the highest below zero.
pub fn decrement_lsn(lsn: [u8; 10]) -> [u8; 10] {
    add(lsn, -1)
}

fn add(lsn: [u8; 10], step: i128) -> [u8; 10] {
    let number = lsn.iter().fold(0, |number, &byte| number << 8 | i128::from(byte));
    let [_, _, _, _, _, _, sum @ ..] = (number + step).to_be_bytes();
    sum
}

#[cfg(test)]
mod tests {
    use super::{decrement_lsn, increment_lsn};

    #[test]
    fn steps_carry_across_all_ten_bytes_and_wrap() {
        let (below, above) =
            ([0, 0, 255, 255, 255, 255, 255, 255, 255, 255], [0, 1, 0, 0, 0, 0, 0, 0, 0, 0]);
        assert_eq!((increment_lsn(below), decrement_lsn(above)), (above, below));
        assert_eq!((increment_lsn([255; 10]), decrement_lsn([0; 10])), ([0; 10], [255; 10]));
    }
}
