//! Which decimal mark and which order of dates a file follows. All its columns must agree.

use rowtide::types::DateOrder;

use super::profile::{Example, Profile};
use super::reading::Family;
use crate::import::error::{Fault, Place, Result};
use crate::import::options::{DecimalMark, Dialect};

/// `None` is a convention that the rows seen so far leave open. A value that depends on it cannot be loaded yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::import) struct Conventions {
    pub(in crate::import) mark: Option<DecimalMark>,
    pub(super) order: Option<DateOrder>,
    /// Whether 1.234 is in doubt. It is not, unless something suggests that the file might group with points.
    pub(super) doubts_points: bool,
    pub(super) admits_short_years: bool,
    pub(super) words_mean_null: bool,
    /// Whether the whole file has been seen.
    pub(super) is_closed: bool,
}

impl Conventions {
    /// What the options settle.
    pub(in crate::import) fn given(dialect: &Dialect, doubts_points: bool) -> Self {
        Self {
            mark: dialect.decimal,
            order: dialect.date_order,
            doubts_points,
            admits_short_years: dialect.date_order.is_some(),
            words_mean_null: dialect.null.is_empty(),
            is_closed: false,
        }
    }

    /// Adds what the columns show, and refuses a field that still has two meanings.
    pub(in crate::import) fn learn<'a>(
        mut self,
        columns: impl Iterator<Item = (&'a str, &'a Profile)>,
    ) -> Result<Self> {
        let columns = &columns.collect::<Vec<_>>();
        let (numbers, dates) =
            (|text| Fault::DecimalMark { text }, |text| Fault::DateOrder { text });
        let mark = |family| if let Family::Number(mark) = family { Some(mark) } else { None };
        let order = |family| if let Family::Moment(order) = family { Some(order) } else { None };
        self.mark =
            self.mark.map_or_else(|| shown(columns, mark, numbers), |given| Ok(Some(given)))?;
        self.order =
            self.order.map_or_else(|| shown(columns, order, dates), |given| Ok(Some(given)))?;
        for &(name, profile) in columns {
            let doubt = profile.comma_doubt.as_ref().or(profile.doubt.as_ref());
            match profile.survivors().next().map(|candidate| candidate.family) {
                Some(Family::Number(_))
                    if self.mark.is_none()
                        && (self.doubts_points
                            || profile.doubts_points()
                            || profile.comma_doubt.is_some()) =>
                {
                    refuse(doubt, name, numbers)?;
                }
                Some(Family::Moment(_)) if !self.admits_short_years => {
                    refuse(profile.short_year.as_ref(), name, |text| Fault::ShortYear { text })?;
                    refuse(doubt.filter(|_| self.order.is_none()), name, dates)?;
                }
                _ => {}
            }
        }
        Ok(self)
    }

    /// Closes what is open, once the whole file is known not to depend on it.
    pub(in crate::import) fn closed(self) -> Self {
        let (mark, order) = self.or_default();
        Self { mark: Some(mark), order: Some(order), is_closed: true, ..self }
    }

    pub(super) fn or_default(self) -> (DecimalMark, DateOrder) {
        (self.mark.unwrap_or(DecimalMark::Point), self.order.unwrap_or_default())
    }
}

/// The convention of the columns that have only one left.
fn shown<T: Copy + PartialEq>(
    columns: &[(&str, &Profile)],
    convention: impl Fn(Family) -> Option<T>,
    fault: impl Fn(String) -> Fault,
) -> Result<Option<T>> {
    let mut agreed = None;
    for &(name, profile) in columns {
        let left: Vec<T> =
            profile.survivors().filter_map(|candidate| convention(candidate.family)).collect();
        if let [only] = left[..]
            && *agreed.get_or_insert(only) != only
        {
            let other = profile.candidates.iter().find(|other| convention(other.family) == agreed);
            refuse(other.and_then(|other| other.contradiction.as_ref()), name, &fault)?;
        }
    }
    Ok(agreed)
}

fn refuse(example: Option<&Example>, column: &str, fault: impl Fn(String) -> Fault) -> Result<()> {
    example.map_or(Ok(()), |example| {
        Err(fault(example.text.clone()).in_column(Place::Line(example.line), column))
    })
}
