//! The parts of a date, and counting in them.

use rowtide::types::{Date, DateTime, DateTimeOffset, Time};

use crate::{Error, Result};

/// What `DATEADD`, `DATEPART` and their kin take as their first argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Year,
    Quarter,
    Month,
    DayOfYear,
    Day,
    Week,
    IsoWeek,
    Weekday,
    Hour,
    Minute,
    Second,
    Millisecond,
    Microsecond,
    Nanosecond,
    Offset,
}

const NANOSECONDS_PER_TICK: i128 = 100;
const MONDAY: u8 = 1;

impl Part {
    pub(super) fn named(name: &str) -> Result<Self> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "year" | "yy" | "yyyy" => Self::Year,
            "quarter" | "qq" | "q" => Self::Quarter,
            "month" | "mm" | "m" => Self::Month,
            "dayofyear" | "dy" | "y" => Self::DayOfYear,
            "day" | "dd" | "d" => Self::Day,
            "week" | "wk" | "ww" => Self::Week,
            "iso_week" | "isowk" | "isoww" => Self::IsoWeek,
            "weekday" | "dw" | "w" => Self::Weekday,
            "hour" | "hh" => Self::Hour,
            "minute" | "mi" | "n" => Self::Minute,
            "second" | "ss" | "s" => Self::Second,
            "millisecond" | "ms" => Self::Millisecond,
            "microsecond" | "mcs" => Self::Microsecond,
            "nanosecond" | "ns" => Self::Nanosecond,
            "tzoffset" | "tz" => Self::Offset,
            _ => return Err(Error::new(155, format!("'{name}' is not a part of a date."))),
        })
    }

    /// Whether the part belongs to the date and not to the time of day.
    pub(super) fn is_of_date(self) -> bool {
        self < Self::Hour
    }

    /// The part's length, if it is counted in months.
    fn months(self) -> Option<i64> {
        match self {
            Self::Year => Some(12),
            Self::Quarter => Some(3),
            Self::Month => Some(1),
            _ => None,
        }
    }

    /// The length of any other part.
    fn nanoseconds(self) -> i128 {
        const SECOND: i128 = 1_000_000_000;
        match self {
            Self::Week | Self::IsoWeek => 7 * 86_400 * SECOND,
            Self::Hour => 3600 * SECOND,
            Self::Minute => 60 * SECOND,
            Self::Second => SECOND,
            Self::Millisecond => 1_000_000,
            Self::Microsecond => 1000,
            Self::Nanosecond => 1,
            _ => 86_400 * SECOND,
        }
    }

    /// `DATEPART`. The week starts on `date_first`, counted from 1 for Monday.
    pub(super) fn of(self, moment: DateTimeOffset, date_first: u8) -> i64 {
        let date = moment.local().date();
        let ((year, month, day), (hour, minute, second, ticks)) =
            (date.parts(), moment.local().time().parts());
        match self {
            Self::Year => year.into(),
            Self::Quarter => month.div_ceil(3).into(),
            Self::Month => month.into(),
            Self::DayOfYear => days_into_year(date) + 1,
            Self::Day => day.into(),
            Self::Week => (days_into_year(date) + 6 - days_into_week(date, date_first)) / 7 + 1,
            Self::IsoWeek => {
                let thursday = i64::from(date.days()) - days_into_week(date, MONDAY) + 3;
                days_into_year(Date::from_days(thursday as i32).unwrap_or(date)) / 7 + 1
            }
            Self::Weekday => days_into_week(date, date_first) + 1,
            Self::Hour => hour.into(),
            Self::Minute => minute.into(),
            Self::Second => second.into(),
            Self::Offset => moment.offset_minutes().into(),
            _ => (i128::from(ticks) * NANOSECONDS_PER_TICK / self.nanoseconds()) as i64,
        }
    }

    /// `DATEADD`; `None` outside the years 1 to 9999.
    pub(super) fn add(self, count: i64, moment: DateTime) -> Option<DateTime> {
        if let Some(months) = self.months() {
            let date = in_month(
                month_number(moment.date()).checked_add(count.checked_mul(months)?)?,
                moment.date().parts().2,
            )?;
            return Some(DateTime::new(date, moment.time()));
        }
        let nanoseconds = i128::from(count) * self.nanoseconds();
        let ticks =
            (nanoseconds + nanoseconds.signum() * NANOSECONDS_PER_TICK / 2) / NANOSECONDS_PER_TICK;
        DateTime::from_ticks((ticks + i128::from(moment.ticks())).try_into().ok()?).ok()
    }

    /// How many of the part's boundaries lie before a moment. Weeks start on Sunday.
    pub(super) fn boundaries(self, moment: DateTime) -> i128 {
        if let Some(months) = self.months() {
            return (month_number(moment.date()) / months).into();
        }
        // Day 0 is a Thursday.
        let since_sunday = if self == Self::Week { 4 * Time::TICKS_PER_DAY } else { 0 };
        (i128::from(moment.ticks() + since_sunday) * NANOSECONDS_PER_TICK)
            .div_euclid(self.nanoseconds())
    }

    /// `DATETRUNC`; `None` before the year 1.
    pub(super) fn start(self, moment: DateTime, date_first: u8) -> Option<DateTime> {
        let date = moment.date();
        let week = |first| Date::from_days(date.days() - days_into_week(date, first) as i32).ok();
        match (self, self.months()) {
            (_, Some(months)) => in_month(month_number(date) / months * months, 1).map(Into::into),
            (Self::Week, _) => week(date_first).map(Into::into),
            (Self::IsoWeek, _) => week(MONDAY).map(Into::into),
            _ => {
                let ticks = self.boundaries(moment) * self.nanoseconds() / NANOSECONDS_PER_TICK;
                DateTime::from_ticks(ticks as i64).ok()
            }
        }
    }
}

/// Months since January of the year 0.
pub(super) fn month_number(date: Date) -> i64 {
    let (year, month, _) = date.parts();
    i64::from(year) * 12 + i64::from(month) - 1
}

/// A day of a month, or the month's last if it has no such day.
pub(super) fn in_month(month_number: i64, day: u32) -> Option<Date> {
    let (year, month) =
        (i32::try_from(month_number / 12).ok()?, month_number.rem_euclid(12) as u32 + 1);
    Date::new(year, month, day.min(Date::days_in(year, month))).ok()
}

/// 0 on the week's first day, which is counted from 1 for Monday.
pub(super) fn days_into_week(date: Date, first: u8) -> i64 {
    (i64::from(date.days()) + 4 - i64::from(first)).rem_euclid(7)
}

fn days_into_year(date: Date) -> i64 {
    (date.days() - Date::new(date.parts().0, 1, 1).unwrap_or(date).days()).into()
}
