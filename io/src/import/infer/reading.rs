//! Reading one field as one family of types. Inference and loading both go through here, so they cannot disagree.

use rowtide::types::{DateOrder, Kind, SpelledTime, Time, Type, Uuid, Value};

use super::number::read_number;
use crate::import::options::DecimalMark;
use crate::import::source::{Field, Form};

/// How strongly a spelling speaks for a type. A column takes values up to the level that its origin allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::import) enum Evidence {
    /// Enough to give a new column the type.
    Plain,
    /// Right in a column that has the type already: 1 as a bit, 20260105 as a date.
    Weak,
    /// Right only where the user chose the type, because something is lost: 007 as a number.
    Lossy,
}

/// Types whose values are spelled alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    Bit,
    Number(DecimalMark),
    Moment(DateOrder),
    Uuid,
    Binary,
}

pub(super) struct Reading {
    pub(super) value: Value<'static>,
    pub(super) evidence: Evidence,
    /// What the spelling of a date or a time left to be guessed.
    pub(super) spelled: SpelledTime,
}

impl Family {
    /// The family of a type; `None` for text, which needs no reading.
    pub(super) fn of(ty: Type, mark: DecimalMark, order: DateOrder) -> Option<Self> {
        match ty.kind() {
            Kind::Text => None,
            Kind::Bit => Some(Self::Bit),
            Kind::Int | Kind::Float | Kind::Decimal => Some(Self::Number(mark)),
            Kind::Date | Kind::Time | Kind::DateTime | Kind::DateTimeOffset => {
                Some(Self::Moment(order))
            }
            Kind::Uuid => Some(Self::Uuid),
            Kind::Binary => Some(Self::Binary),
        }
    }

    pub(super) fn read(self, field: Field<'_>) -> Option<Reading> {
        let text = field.text.trim_matches(' ');
        let weak_unless = |plain: bool| if plain { Evidence::Plain } else { Evidence::Weak };
        // These print in upper case, so other spellings stay text unless the column says otherwise.
        let as_printed = |digits: &str| {
            weak_unless(!digits.bytes().any(|byte| byte.is_ascii_lowercase() || byte == b'{'))
        };
        let mut spelled = SpelledTime::default();
        let (value, evidence) = match self {
            Self::Bit => read_bit(text)?,
            Self::Number(_) if field.form == Form::JsonScalar => {
                read_number(text, DecimalMark::Point).map(|(value, evidence)| {
                    (value, if evidence == Evidence::Weak { Evidence::Plain } else { evidence })
                })?
            }
            Self::Number(mark) => read_number(text, mark)?,
            Self::Moment(order) => {
                spelled = SpelledTime::parse(text, order, Type::Date).ok()?;
                read_moment(text, &spelled)?
            }
            Self::Uuid => (text.parse::<Uuid>().ok()?.into(), as_printed(text)),
            Self::Binary => {
                let digits = text.strip_prefix("0x")?;
                (read_hex(digits)?.into(), as_printed(digits))
            }
        };
        // JSON has numbers and truth values of its own, and quotes keep spaces on purpose.
        let meant_as_text = field.form == Form::JsonText
            && matches!(self, Self::Bit | Self::Number(_))
            || text.len() < field.text.len();
        Some(Reading { value, evidence: evidence.max(weak_unless(!meant_as_text)), spelled })
    }
}

/// Whether a field spells a number or a date, under any convention.
pub(in crate::import) fn looks_like_data(text: &str) -> bool {
    let families = [
        Family::Number(DecimalMark::Point),
        Family::Number(DecimalMark::Comma),
        Family::Moment(DateOrder::MonthDayYear),
        Family::Moment(DateOrder::DayMonthYear),
        Family::Uuid,
    ];
    families.into_iter().any(|family| family.read(Field { text, form: Form::Bare }).is_some())
}

fn read_bit(text: &str) -> Option<(Value<'static>, Evidence)> {
    let spellings = [("false", "true"), ("0", "1"), ("f", "t"), ("no", "yes"), ("n", "y")];
    spellings.iter().enumerate().find_map(|(position, (no, yes))| {
        let bit = text.eq_ignore_ascii_case(yes);
        let evidence = if position == 0 { Evidence::Plain } else { Evidence::Weak };
        (bit || text.eq_ignore_ascii_case(no)).then_some((bit.into(), evidence))
    })
}

fn read_moment(text: &str, spelled: &SpelledTime) -> Option<(Value<'static>, Evidence)> {
    let value = match (spelled.date, spelled.time, spelled.offset_minutes) {
        (Some(date), None, None) => date.into(),
        (None, Some(time), None) => time.into(),
        (Some(_), Some(_), None) => spelled.local().into(),
        (Some(_), Some(_), Some(_)) => spelled.instant().ok()?.into(),
        _ => return None,
    };
    let all_digits = text.bytes().all(|byte| byte.is_ascii_digit());
    let too_fine = spelled.fraction_digits > Time::MAX_DIGITS
        && (text.rsplit_once('.')?.1.bytes().take(spelled.fraction_digits.into()))
            .skip(Time::MAX_DIGITS.into())
            .any(|digit| digit != b'0');
    if spelled.implied_day || too_fine || all_digits && spelled.short_year {
        return None;
    }
    // Scores, versions and bank codes: 3:1, 1.2.10, 10-11-12, 1/2/3.
    let is_label = all_digits
        || spelled.date.is_none()
            && !matches!(text.as_bytes(), [_, _, b':', _, _, ..] | [_, b':', _, _, _, ..])
        || spelled.short_year
            && spelled.used_order
            && (!text.contains('/') || text.len() < "1/2/26".len());
    Some((value, if is_label { Evidence::Weak } else { Evidence::Plain }))
}

fn read_hex(digits: &str) -> Option<Vec<u8>> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let (pairs, []) = digits.as_bytes().as_chunks() else { return None };
    pairs.iter().map(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8)).collect()
}
