//! Dates and times in the proleptic Gregorian calendar, years 1 to 9999.
//!
//! A *tick* is 100 ns. Days and ticks count from 1970-01-01, as Arrow's do. Every constructor checks the range, so
//! arithmetic on the parts cannot overflow.

use std::time::{SystemTime, UNIX_EPOCH};

use super::{Type, ValueError};

/// A day of the calendar.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(i32);

/// A time of day, to 100 ns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

/// A date and a time of day, to 100 ns. Commit times have this type and are in UTC.
#[derive(
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    rkyv::Archive,
    rkyv::Serialize,
    rkyv::Deserialize,
)]
pub struct DateTime(i64);

/// An instant, and the offset from UTC that it was given in. [`compare`](super::compare) looks at the instant alone.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DateTimeOffset {
    utc: DateTime,
    offset_minutes: i16,
}

/// The calendar repeats every 400 years. Years start in March here, which puts the leap day last.
const DAYS_PER_ERA: u32 = 146_097;
const DAYS_FROM_MARCH_OF_YEAR_0_TO_1970: i32 = 719_468;

impl Date {
    /// 0001-01-01.
    pub const MIN: Self = Self(-719_162);
    /// 9999-12-31.
    pub const MAX: Self = Self(2_932_896);
    /// 1900-01-01: T-SQL's day 0, and the date of a time that has none.
    pub const SQL_EPOCH: Self = Self(-25_567);

    /// The date with these parts; months and days count from 1.
    #[inline]
    pub fn new(year: i32, month: u32, day: u32) -> Result<Self, ValueError> {
        if !(1..=9999).contains(&year)
            || !(1..=12).contains(&month)
            || !(1..=Self::days_in(year, month)).contains(&day)
        {
            return Err(ValueError::no_such_time(format_args!("{year:04}-{month:02}-{day:02}")));
        }
        let year = year.unsigned_abs() - u32::from(month <= 2);
        let day_of_year = (153 * ((month + 9) % 12) + 2) / 5 + day - 1;
        let days = year * 365 + year / 4 - year / 100 + year / 400 + day_of_year;
        Ok(Self(days.cast_signed() - DAYS_FROM_MARCH_OF_YEAR_0_TO_1970))
    }

    /// The date so many days after 1970-01-01.
    #[inline]
    pub fn from_days(days: i32) -> Result<Self, ValueError> {
        if (Self::MIN.0..=Self::MAX.0).contains(&days) {
            Ok(Self(days))
        } else {
            Err(ValueError::overflow("a date outside the years 1 to 9999", Type::Date))
        }
    }

    /// Days since 1970-01-01.
    #[inline]
    pub const fn days(self) -> i32 {
        self.0
    }

    /// Year, month and day.
    #[inline]
    pub fn parts(self) -> (i32, u32, u32) {
        let quarter_days = 4 * (self.0 + DAYS_FROM_MARCH_OF_YEAR_0_TO_1970).unsigned_abs() + 3;
        let (century, of_century) =
            (quarter_days / DAYS_PER_ERA, (quarter_days % DAYS_PER_ERA) | 3);
        let (year, day_of_year) = (100 * century + of_century / 1461, of_century % 1461 / 4);
        let from_march = (5 * day_of_year + 2) / 153;
        let month = (from_march + 2) % 12 + 1;
        (
            (year + u32::from(month <= 2)).cast_signed(),
            month,
            day_of_year - (153 * from_march + 2) / 5 + 1,
        )
    }

    /// How many days a month has.
    #[inline]
    pub fn days_in(year: i32, month: u32) -> u32 {
        match month {
            2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        }
    }
}

impl Time {
    /// The start of the day.
    pub const MIDNIGHT: Self = Self(0);
    /// The most digits after the second.
    pub const MAX_DIGITS: u8 = 7;
    /// Ticks in a microsecond.
    pub const TICKS_PER_MICROSECOND: i64 = 10;
    /// Ticks in a millisecond.
    pub const TICKS_PER_MILLISECOND: i64 = 10_000;
    /// Ticks in a second.
    pub const TICKS_PER_SECOND: i64 = 10_000_000;
    /// Ticks in a minute.
    pub const TICKS_PER_MINUTE: i64 = 60 * Self::TICKS_PER_SECOND;
    /// Ticks in a day.
    pub const TICKS_PER_DAY: i64 = 86_400 * Self::TICKS_PER_SECOND;

    /// The time with these parts; `fraction` is the ticks after the second.
    #[inline]
    pub fn new(hour: u32, minute: u32, second: u32, fraction: u32) -> Result<Self, ValueError> {
        if hour > 23 || minute > 59 || second > 59 || i64::from(fraction) >= Self::TICKS_PER_SECOND
        {
            return Err(ValueError::no_such_time(format_args!(
                "{hour:02}:{minute:02}:{second:02}"
            )));
        }
        Ok(Self(
            i64::from(hour * 3600 + minute * 60 + second) * Self::TICKS_PER_SECOND
                + i64::from(fraction),
        ))
    }

    /// The time so many ticks after midnight.
    #[inline]
    pub fn from_ticks(ticks: i64) -> Result<Self, ValueError> {
        if (0..Self::TICKS_PER_DAY).contains(&ticks) {
            Ok(Self(ticks))
        } else {
            Err(ValueError::overflow("a time outside the day", Type::Time(Self::MAX_DIGITS)))
        }
    }

    /// Ticks since midnight.
    #[inline]
    pub const fn ticks(self) -> i64 {
        self.0
    }

    /// Hour, minute, second, and ticks after the second.
    #[inline]
    pub fn parts(self) -> (u32, u32, u32, u32) {
        let seconds = (self.0 / Self::TICKS_PER_SECOND) as u32;
        (seconds / 3600, seconds / 60 % 60, seconds % 60, (self.0 % Self::TICKS_PER_SECOND) as u32)
    }

    /// The time rounded to `digits` after the second. It stops short of the next midnight.
    #[inline]
    pub fn round(self, digits: u8) -> Self {
        Self(round_below(self.0, digits, Self::TICKS_PER_DAY))
    }

    /// The fewest digits after the second that show this time exactly.
    pub fn digits(self) -> u8 {
        (0..Self::MAX_DIGITS).find(|&digits| self.0 % step(digits) == 0).unwrap_or(Self::MAX_DIGITS)
    }
}

impl DateTime {
    /// The first tick of year 1.
    pub const MIN: Self = Self::new(Date::MIN, Time::MIDNIGHT);
    /// The last tick of year 9999.
    pub const MAX: Self = Self::new(Date::MAX, Time(Time::TICKS_PER_DAY - 1));
    /// 1970-01-01 00:00.
    pub const UNIX_EPOCH: Self = Self(0);

    /// `time` on `date`.
    #[inline]
    pub const fn new(date: Date, time: Time) -> Self {
        Self(date.0 as i64 * Time::TICKS_PER_DAY + time.0)
    }

    /// The moment so many ticks after 1970-01-01.
    #[inline]
    pub fn from_ticks(ticks: i64) -> Result<Self, ValueError> {
        if (Self::MIN.0..=Self::MAX.0).contains(&ticks) {
            Ok(Self(ticks))
        } else {
            Err(ValueError::overflow(
                "a time outside the years 1 to 9999",
                Type::DateTime2(Time::MAX_DIGITS),
            ))
        }
    }

    /// Ticks since 1970-01-01.
    #[inline]
    pub const fn ticks(self) -> i64 {
        self.0
    }

    /// The day.
    #[inline]
    pub fn date(self) -> Date {
        Date(self.0.div_euclid(Time::TICKS_PER_DAY) as i32)
    }

    /// The time of day.
    #[inline]
    pub fn time(self) -> Time {
        Time(self.0.rem_euclid(Time::TICKS_PER_DAY))
    }

    /// The moment `ticks` later, held within [`MIN`](Self::MIN) and [`MAX`](Self::MAX).
    #[inline]
    #[must_use]
    pub fn saturating_add_ticks(self, ticks: i64) -> Self {
        Self(self.0.saturating_add(ticks).clamp(Self::MIN.0, Self::MAX.0))
    }

    /// The moment rounded to `digits` after the second. It stops short of year 10000.
    #[inline]
    #[must_use]
    pub fn round(self, digits: u8) -> Self {
        Self(round_below(self.0, digits, Self::MAX.0 + 1))
    }

    /// The moment as a column of type `to` holds it.
    ///
    /// `datetime` counts in 1/300 s and shows the nearest millisecond (.000, .003, .007); that millisecond is the value.
    #[inline]
    pub fn round_for(self, to: Type) -> Result<Self, ValueError> {
        const DATETIME_DAYS: (Date, Date) = (Date(-79_257), Date::MAX); // from 1753-01-01
        const SMALLDATETIME_DAYS: (Date, Date) = (Date::SQL_EPOCH, Date(39_968)); // to 2079-06-06
        let (rounded, (first, last)) = match to {
            Type::DateTime => (Self::from_300ths(self.to_300ths()), DATETIME_DAYS),
            Type::SmallDateTime => (
                Self(round_to(Self::from_300ths(self.to_300ths()).0, Time::TICKS_PER_MINUTE)),
                SMALLDATETIME_DAYS,
            ),
            _ => return Ok(self.round(to.scale())),
        };
        if (first..=last).contains(&rounded.date()) {
            Ok(rounded)
        } else {
            Err(ValueError::overflow(self, to))
        }
    }

    /// The earliest moment that is no earlier than this one once rounded to `datetime`.
    #[inline]
    #[must_use]
    pub fn first_rounded_to_or_past(self) -> Self {
        let nearest = self.to_300ths();
        let count = nearest + i64::from(Self::from_300ths(nearest) < self);
        Self::UNIX_EPOCH.saturating_add_ticks((count * 100_000 - 50_000 + 2).div_euclid(3))
    }

    /// The nearest count of 1/300 s since 1970-01-01, which is what `datetime` measures in.
    #[inline]
    pub fn to_300ths(self) -> i64 {
        (self.0 * 3 + 50_000).div_euclid(100_000)
    }

    #[inline]
    fn from_300ths(count: i64) -> Self {
        Self((count * 10 + 1).div_euclid(3) * Time::TICKS_PER_MILLISECOND)
    }
}

impl From<Date> for DateTime {
    #[inline]
    fn from(date: Date) -> Self {
        Self::new(date, Time::MIDNIGHT)
    }
}

impl From<SystemTime> for DateTime {
    fn from(time: SystemTime) -> Self {
        let ticks =
            |span: std::time::Duration| i64::try_from(span.as_nanos() / 100).unwrap_or(i64::MAX);
        let since_epoch =
            time.duration_since(UNIX_EPOCH).map_or_else(|before| -ticks(before.duration()), ticks);
        Self::UNIX_EPOCH.saturating_add_ticks(since_epoch)
    }
}

impl DateTimeOffset {
    const MAX_OFFSET_MINUTES: u16 = 14 * 60;

    /// The instant `utc`, seen from a zone that is `offset_minutes` ahead of UTC.
    #[inline]
    pub fn new(utc: DateTime, offset_minutes: i16) -> Result<Self, ValueError> {
        if offset_minutes.unsigned_abs() > Self::MAX_OFFSET_MINUTES {
            return Err(ValueError::overflow(
                "an offset of over 14 hours",
                Type::DateTimeOffset(Time::MAX_DIGITS),
            ));
        }
        let moment = Self { utc, offset_minutes };
        DateTime::from_ticks(moment.local().0).map(|_| moment)
    }

    /// The instant at which clocks that are `offset_minutes` ahead of UTC show `local`.
    #[inline]
    pub fn from_local(local: DateTime, offset_minutes: i16) -> Result<Self, ValueError> {
        Self::new(
            DateTime::from_ticks(local.0 - i64::from(offset_minutes) * Time::TICKS_PER_MINUTE)?,
            offset_minutes,
        )
    }

    /// The instant, in UTC.
    #[inline]
    pub fn utc(self) -> DateTime {
        self.utc
    }

    /// What clocks show at the offset.
    #[inline]
    pub fn local(self) -> DateTime {
        DateTime(self.utc.0 + i64::from(self.offset_minutes) * Time::TICKS_PER_MINUTE)
    }

    /// How far the zone is ahead of UTC.
    #[inline]
    pub fn offset_minutes(self) -> i16 {
        self.offset_minutes
    }

    /// The instant rounded to `digits` after the second.
    #[must_use]
    pub fn round(self, digits: u8) -> Self {
        let ahead = i64::from(self.offset_minutes.max(0)) * Time::TICKS_PER_MINUTE;
        Self { utc: DateTime(round_below(self.utc.0, digits, DateTime::MAX.0 + 1 - ahead)), ..self }
    }
}

impl From<DateTime> for DateTimeOffset {
    #[inline]
    fn from(utc: DateTime) -> Self {
        Self { utc, offset_minutes: 0 }
    }
}

/// Ticks between two times that have `digits` after the second.
#[inline]
pub(super) fn step(digits: u8) -> i64 {
    [10_000_000, 1_000_000, 100_000, 10_000, 1000, 100, 10]
        .get(usize::from(digits))
        .copied()
        .unwrap_or(1)
}

#[inline]
fn round_to(ticks: i64, step: i64) -> i64 {
    (ticks + step / 2).div_euclid(step) * step
}

/// Rounds half up, but never as far as `end`.
#[inline]
fn round_below(ticks: i64, digits: u8, end: i64) -> i64 {
    let step = step(digits);
    round_to(ticks, step).min(end - step)
}
