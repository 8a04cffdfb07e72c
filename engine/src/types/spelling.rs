//! Reading dates and times in the spellings that SQL Server accepts under `us_english`.
//!
//! Text is cut into a time of day, an offset and up to three date fields; the fields' shapes then say which is the
//! year, the month and the day.

use std::str::FromStr;

use super::temporal::step;
use super::{Date, DateTime, DateTimeOffset, Time, Type, ValueError};

/// How to read a date whose fields are all numbers and whose first is not a four-digit year.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DateOrder {
    /// 03/04/2026 is in March.
    #[default]
    MonthDayYear,
    /// 03/04/2026 is in April.
    DayMonthYear,
    /// 03/04/26 is in 2003.
    YearMonthDay,
}

/// What a text says about a date and a time. Parts that it leaves out are `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SpelledTime {
    /// The date.
    pub date: Option<Date>,
    /// The time of day, cut to 100 ns.
    pub time: Option<Time>,
    /// The offset from UTC.
    pub offset_minutes: Option<i16>,
    /// How many digits stand after the second.
    pub fraction_digits: u8,
    /// Whether the [`DateOrder`] decided which number is the month.
    pub used_order: bool,
    /// Whether the year had two digits, and was taken to lie in 1950 to 2049.
    pub short_year: bool,
    /// Whether the day was left out, and taken to be the first.
    pub implied_day: bool,
}

/// The names of the months under `us_english`.
pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

#[derive(Clone, Copy)]
enum Field {
    Number { value: u32, width: usize },
    Month(u32),
}

enum Fault {
    Malformed,
    NoSuchTime,
}

impl From<ValueError> for Fault {
    fn from(_: ValueError) -> Self {
        Self::NoSuchTime
    }
}

impl SpelledTime {
    /// Reads `text`. `to` is the type that an error names.
    #[inline]
    pub fn parse(text: &str, order: DateOrder, to: Type) -> Result<Self, ValueError> {
        if let Some(spelled) = Self::parse_iso(text.as_bytes()) {
            return Ok(spelled);
        }
        Scanner(text.as_bytes()).read(order).map_err(|fault| match fault {
            Fault::Malformed => ValueError::bad_text(text, to),
            Fault::NoSuchTime => ValueError::no_such_time(format_args!("'{text}'")),
        })
    }

    /// A short way for `yyyy-mm-dd[ hh:mm:ss[.fffffff]]`, which is what files are full of.
    #[inline]
    fn parse_iso(text: &[u8]) -> Option<Self> {
        let number =
            |digits: &[u8]| digits.iter().all(u8::is_ascii_digit).then(|| value_of(digits));
        let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1, ref rest @ ..] = text else {
            return None;
        };
        let year = number(&[y0, y1, y2, y3])?.cast_signed();
        let date = Some(Date::new(year, number(&[m0, m1])?, number(&[d0, d1])?).ok()?);
        let &[b' ' | b'T', h0, h1, b':', m0, m1, b':', s0, s1, ref rest @ ..] = rest else {
            return rest.is_empty().then_some(Self { date, ..Self::default() });
        };
        let fraction = match rest {
            [] => rest,
            [b'.', digits @ ..] if digits.len() <= Time::MAX_DIGITS.into() => digits,
            _ => return None,
        };
        let fraction_digits = fraction.len() as u8;
        let ticks = number(fraction)? * step(fraction_digits) as u32;
        let time = Time::new(number(&[h0, h1])?, number(&[m0, m1])?, number(&[s0, s1])?, ticks);
        Some(Self { date, time: Some(time.ok()?), fraction_digits, ..Self::default() })
    }

    /// The date and time as written, with 1900-01-01 and midnight for what is left out.
    pub fn local(&self) -> DateTime {
        DateTime::new(self.date.unwrap_or(Date::SQL_EPOCH), self.time.unwrap_or(Time::MIDNIGHT))
    }

    /// The instant; in UTC if no offset is written.
    pub fn instant(&self) -> Result<DateTimeOffset, ValueError> {
        DateTimeOffset::from_local(self.local(), self.offset_minutes.unwrap_or(0))
    }

    /// Reads a text that needs no guess, and takes from it what `pick` finds.
    fn exact<T>(
        text: &str,
        to: Type,
        pick: impl FnOnce(Self) -> Option<T>,
    ) -> Result<T, ValueError> {
        Some(Self::parse(text, DateOrder::default(), to)?)
            .filter(|spelled| !(spelled.used_order || spelled.short_year || spelled.implied_day))
            .and_then(pick)
            .ok_or_else(|| ValueError::bad_text(text, to))
    }

    fn set_date(&mut self, fields: &[Field], order: DateOrder) -> Result<(), Fault> {
        use Field::{Month, Number};
        let ((year, year_width), month, day) = match *fields {
            [] => return Ok(()),
            [Number { value, width: width @ (6 | 8) }] => {
                ((value / 10_000, width - 4), value / 100 % 100, Some(value % 100))
            }
            [Number { value, width: 4 }] => ((value, 4), 1, None),
            [Month(month), Number { value, width: 4 }]
            | [Number { value, width: 4 }, Month(month)] => ((value, 4), month, None),
            [
                Month(month),
                Number { value: a, width: a_width },
                Number { value: b, width: b_width },
            ]
            | [
                Number { value: a, width: a_width },
                Month(month),
                Number { value: b, width: b_width },
            ]
            | [
                Number { value: a, width: a_width },
                Number { value: b, width: b_width },
                Month(month),
            ] => {
                if a_width == 4 {
                    ((a, 4), month, Some(b))
                } else {
                    ((b, b_width), month, Some(a))
                }
            }
            [
                Number { value: a, width: a_width },
                Number { value: b, width: ..=2 },
                Number { value: c, width },
            ] => {
                self.used_order = a_width != 4;
                match order {
                    _ if a_width == 4 => ((a, 4), b, Some(c)),
                    DateOrder::YearMonthDay if width != 4 => ((a, a_width), b, Some(c)),
                    DateOrder::DayMonthYear => ((c, width), b, Some(a)),
                    _ => ((c, width), a, Some(b)),
                }
            }
            _ => return Err(Fault::Malformed),
        };
        let century = match year_width {
            4 => 0,
            1 | 2 if year < 50 => 2000,
            1 | 2 => 1900,
            _ => return Err(Fault::Malformed),
        };
        (self.short_year, self.implied_day) = (century != 0, day.is_none());
        self.date = Some(Date::new((century + year).cast_signed(), month, day.unwrap_or(1))?);
        Ok(())
    }
}

/// The bytes that are still to be read.
#[derive(Clone, Copy)]
struct Scanner<'a>(&'a [u8]);

impl<'a> Scanner<'a> {
    fn read(mut self, order: DateOrder) -> Result<SpelledTime, Fault> {
        let mut spelled = SpelledTime::default();
        let (mut fields, mut count) = ([Field::Month(0); 3], 0);
        self.skip_spaces();
        while !self.0.is_empty() {
            let field = if let Some((value, width)) = self.number() {
                if spelled.time.is_none()
                    && (self.0.starts_with(b":") || self.clone().half_day().is_some())
                {
                    self.time(value, &mut spelled)?;
                    self.skip_spaces();
                    continue;
                }
                Field::Number { value, width }
            } else {
                Field::Month(self.month().ok_or(Fault::Malformed)?)
            };
            *fields.get_mut(count).ok_or(Fault::Malformed)? = field;
            count += 1;
            self.skip_spaces();
            let whole_date = count == 3 || matches!(field, Field::Number { width: 8, .. });
            if whole_date {
                spelled.offset_minutes = spelled.offset_minutes.or(self.offset()?);
            }
            if self.take_any(if whole_date { b"Tt," } else { b"/-.," }) && self.0.is_empty() {
                return Err(Fault::Malformed);
            }
            self.skip_spaces();
        }
        spelled.set_date(&fields[..count], order)?;
        Ok(spelled)
    }

    /// Reads what follows the hour.
    fn time(&mut self, hour: u32, spelled: &mut SpelledTime) -> Result<(), Fault> {
        let (minute, second) = (self.clock_field()?, self.clock_field()?);
        let mut fraction = 0;
        if self.take_any(b".") {
            let digits = self.take_while(u8::is_ascii_digit);
            spelled.fraction_digits =
                u8::try_from(digits.len()).ok().filter(|&n| n <= 9).ok_or(Fault::Malformed)?;
            let kept = &digits[..digits.len().min(Time::MAX_DIGITS.into())];
            fraction = value_of(kept) * step(spelled.fraction_digits) as u32;
        } else if self.take_any(b":") {
            // After a colon the digits count milliseconds: 12:30:20:1 is 12:30:20.001.
            let (milliseconds, _) =
                self.number().filter(|&(_, width)| width <= 3).ok_or(Fault::Malformed)?;
            (fraction, spelled.fraction_digits) =
                (milliseconds * Time::TICKS_PER_MILLISECOND as u32, 3);
        }
        let hour = match (self.half_day(), hour) {
            (None, _) | (Some(12), 13..) => hour,
            (Some(12), 0) | (Some(_), 13..) => return Err(Fault::NoSuchTime),
            (Some(start), _) => start + hour % 12,
        };
        spelled.time = Some(Time::new(hour, minute, second, fraction)?);
        self.skip_spaces();
        spelled.offset_minutes = self.offset()?;
        Ok(())
    }

    /// Reads `:mm`, or gives 0 if there is no colon.
    fn clock_field(&mut self) -> Result<u32, Fault> {
        if !self.take_any(b":") {
            return Ok(0);
        }
        self.number()
            .filter(|&(_, width)| width <= 2)
            .map(|(value, _)| value)
            .ok_or(Fault::Malformed)
    }

    /// Reads AM or PM, and gives the hour at which that half of the day starts.
    fn half_day(&mut self) -> Option<u32> {
        let mut ahead = *self;
        ahead.skip_spaces();
        let start = match ahead.take_while(u8::is_ascii_alphabetic) {
            [b'a' | b'A', b'm' | b'M'] => 0,
            [b'p' | b'P', b'm' | b'M'] => 12,
            _ => return None,
        };
        *self = ahead;
        Some(start)
    }

    /// Reads `Z`, `+hh:mm`, `+hhmm` or `+hh`, if one is next.
    fn offset(&mut self) -> Result<Option<i16>, Fault> {
        if self.take_any(b"Zz") {
            return Ok(Some(0));
        }
        let sign = if self.0.starts_with(b"-") { -1 } else { 1 };
        if !self.take_any(b"+-") {
            return Ok(None);
        }
        match self.number() {
            Some((hours, ..=2)) => Some((hours, self.clock_field()?)),
            Some((both, 4)) => Some((both / 100, both % 100)),
            _ => None,
        }
        .filter(|&(hours, minutes)| minutes < 60 && hours * 60 + minutes <= 14 * 60)
        .map(|(hours, minutes)| Some(sign * (hours * 60 + minutes) as i16))
        .ok_or(Fault::Malformed)
    }

    fn month(&mut self) -> Option<u32> {
        let word = self.take_while(u8::is_ascii_alphabetic);
        let names =
            |name: &[u8]| word.eq_ignore_ascii_case(name) || word.eq_ignore_ascii_case(&name[..3]);
        (1..).zip(MONTHS).find(|(_, name)| names(name.as_bytes())).map(|(month, _)| month)
    }

    /// Reads one to eight digits, and gives their value and their count.
    fn number(&mut self) -> Option<(u32, usize)> {
        let mut ahead = *self;
        let digits = ahead.take_while(u8::is_ascii_digit);
        (1..=8).contains(&digits.len()).then(|| {
            *self = ahead;
            (value_of(digits), digits.len())
        })
    }

    fn take_any(&mut self, choices: &[u8]) -> bool {
        let next = self.0.split_first().filter(|(byte, _)| choices.contains(byte));
        next.map(|(_, rest)| self.0 = rest).is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(self.0.iter().take_while(|byte| wanted(byte)).count());
        self.0 = rest;
        taken
    }

    fn skip_spaces(&mut self) {
        self.0 = self.0.trim_ascii_start();
    }
}

#[inline]
fn value_of(digits: &[u8]) -> u32 {
    digits.iter().fold(0, |value, digit| value * 10 + u32::from(digit - b'0'))
}

impl FromStr for Date {
    type Err = ValueError;

    /// Reads a date that can be taken in only one way, such as `2016-01-16` or `16 Jan 2016`.
    fn from_str(text: &str) -> Result<Self, ValueError> {
        SpelledTime::exact(text, Type::Date, |spelled| {
            spelled.date.filter(|_| spelled.time.is_none())
        })
    }
}

impl FromStr for Time {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        SpelledTime::exact(text, Type::Time(Self::MAX_DIGITS), |spelled| {
            spelled.time.filter(|_| spelled.date.is_none() && spelled.offset_minutes.is_none())
        })
    }
}

impl FromStr for DateTime {
    type Err = ValueError;

    /// Reads a date and an optional time. One with an offset is converted to UTC.
    fn from_str(text: &str) -> Result<Self, ValueError> {
        let to = Type::DateTime2(Time::MAX_DIGITS);
        SpelledTime::exact(text, to, |spelled| {
            spelled.date.and(spelled.instant().ok()).map(DateTimeOffset::utc)
        })
    }
}

impl FromStr for DateTimeOffset {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let to = Type::DateTimeOffset(Time::MAX_DIGITS);
        SpelledTime::exact(text, to, |spelled| spelled.date.and(spelled.instant().ok()))
    }
}
