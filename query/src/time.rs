//! Look-ups between a database's commit times and its LSNs.

use std::str::FromStr;

use rowtide_capture::Capture;
use rowtide_engine::Lsn;
use rowtide_engine::types::DateTime;

use crate::error::{Error, Result, parse_option};

/// Which commit a time stands for. Parses from SQL Server's texts, such as `largest less than`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeRelation {
    /// The last commit before the time.
    Before,
    /// The last commit at or before it.
    AtOrBefore,
    /// The first commit after it.
    After,
    /// The first commit at or after it.
    AtOrAfter,
}

impl FromStr for TimeRelation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let choices = [
            ("largest less than", Self::Before),
            ("largest less than or equal", Self::AtOrBefore),
            ("smallest greater than", Self::After),
            ("smallest greater than or equal", Self::AtOrAfter),
        ];
        parse_option(text, &choices)
    }
}

/// How finely commit times are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    /// As they are stored.
    Exact,
    /// Rounded to T-SQL's `datetime`, as `cdc.lsn_time_mapping` shows them.
    SqlDateTime,
}

/// The commit of `database` that stands in `relation` to `time`, if any does.
///
/// Unless `time` lies in the future, every later commit is stamped after it. So windows that meet
/// at a time give each commit exactly once.
pub fn lsn_at_time(
    capture: &Capture,
    database: &str,
    relation: TimeRelation,
    time: DateTime,
    resolution: Resolution,
) -> Result<Option<Lsn>> {
    capture.engine().fence_time(time)?;
    let is_included = matches!(relation, TimeRelation::AtOrBefore | TimeRelation::After);
    let first_late = time.saturating_add_ticks(is_included.into());
    let first_late = match resolution {
        Resolution::Exact => first_late,
        Resolution::SqlDateTime => first_late.first_rounded_to_or_past(),
    };
    let (early, late) = capture.commits(database)?.split_by_time(|exact| exact < first_late)?;
    let found = match relation {
        TimeRelation::Before | TimeRelation::AtOrBefore => early,
        TimeRelation::After | TimeRelation::AtOrAfter => late,
    };
    Ok(found.map(|stamp| stamp.lsn))
}

/// The time of the commit of `database` that has exactly this LSN, if one has.
pub fn time_of_lsn(capture: &Capture, database: &str, lsn: Lsn) -> Result<Option<DateTime>> {
    Ok(capture.commits(database)?.time_of(lsn)?)
}

/// The highest commit that has been captured in `database`, if any has.
pub fn max_lsn(capture: &Capture, database: &str) -> Result<Option<Lsn>> {
    Ok(capture.commits(database)?.last().map(|stamp| stamp.lsn))
}
