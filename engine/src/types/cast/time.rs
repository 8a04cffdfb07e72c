//! Conversions to the date and time types. An offset that the target cannot keep is dropped, not applied.

use crate::types::{
    Date, DateOrder, DateTime, DateTimeOffset, Kind, SpelledTime, Time, Type, Value, ValueError,
};

/// `None` if the value is of a kind that has no such conversion.
pub(super) fn to_time(
    value: &Value<'_>,
    from: Type,
    to: Type,
) -> Result<Option<Value<'static>>, ValueError> {
    let (local, offset_minutes) = match *value {
        Value::Text(ref text) => {
            return cast_text_to_time(text, DateOrder::default(), to).map(Some);
        }
        Value::Date(date) => (date.into(), 0),
        Value::Time(time) => (DateTime::new(Date::SQL_EPOCH, time), 0),
        // A finer type shows the thirds: .003 becomes .0033333.
        Value::DateTime(moment) if from == Type::DateTime => {
            (DateTime::from_ticks((moment.to_300ths() * 100_000 + 1).div_euclid(3))?, 0)
        }
        Value::DateTime(moment) => (moment, 0),
        Value::DateTimeOffset(moment) => (moment.local(), moment.offset_minutes()),
        _ => {
            let Some(days) = value.to_f64() else { return Ok(None) };
            // Whole days are counted apart, because a float cannot hold all the ticks.
            let midnight = (days.floor() as i64).saturating_mul(Time::TICKS_PER_DAY);
            let ticks =
                midnight.saturating_add(
                    ((days - days.floor()) * Time::TICKS_PER_DAY as f64).round() as i64,
                );
            let moment =
                DateTime::from_ticks(ticks.saturating_add(DateTime::from(Date::SQL_EPOCH).ticks()));
            (moment.map_err(|_| ValueError::overflow(value, to))?, 0)
        }
    };
    from_local(local, offset_minutes, to).map(Some)
}

/// Converts text to a date or time type as [`cast`](super::cast) does, under any `SET DATEFORMAT`.
pub fn cast_text_to_time(
    text: &str,
    order: DateOrder,
    to: Type,
) -> Result<Value<'static>, ValueError> {
    let spelled = SpelledTime::parse(text, order, to)?;
    let too_fine = spelled.fraction_digits > 3
        || spelled.offset_minutes.is_some_and(|_| !text.trim_end().ends_with('Z'));
    if matches!(to, Type::DateTime | Type::SmallDateTime) && too_fine {
        return Err(ValueError::bad_text(text, to));
    }
    from_local(spelled.local(), spelled.offset_minutes.unwrap_or(0), to)
}

pub(super) fn from_local(
    local: DateTime,
    offset_minutes: i16,
    to: Type,
) -> Result<Value<'static>, ValueError> {
    Ok(match to.kind() {
        Kind::Date => local.date().into(),
        Kind::Time => local.time().round(to.scale()).into(),
        Kind::DateTimeOffset => {
            DateTimeOffset::from_local(local, offset_minutes)?.round(to.scale()).into()
        }
        _ => local.round_for(to)?.into(),
    })
}
