//! Offsets from UTC and time zones.

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use rowtide::types::{DateOrder, DateTime, DateTimeOffset, Kind, SpelledTime, Time, Type, Value};

use super::Definition;
use super::dates::{instant, out_of_range, temporal};
use crate::scalar::function::Signature;
use crate::scalar::{ExprType, Function};
use crate::{Error, Result};

pub(super) const FUNCTIONS: &[Definition] = &[
    ("TODATETIMEOFFSET", 2, 2, |call| {
        with_offset(call, |at, offset| DateTimeOffset::from_local(at.local(), offset).ok())
    }),
    ("SWITCHOFFSET", 2, 2, |call| {
        with_offset(call, |at, offset| DateTimeOffset::new(at.utc(), offset).ok())
    }),
];

/// Windows' zones, without their ending ` Standard Time`, and the places whose rules they follow.
const ZONES: &str = "\
    Alaskan=America/Anchorage;Arab=Asia/Riyadh;Arabian=Asia/Dubai;Argentina=America/Buenos_Aires;\
    Atlantic=America/Halifax;AUS Central=Australia/Darwin;AUS Eastern=Australia/Sydney;\
    Bangladesh=Asia/Dhaka;Canada Central=America/Regina;Cen. Australia=Australia/Adelaide;\
    Central=America/Chicago;Central America=America/Guatemala;Central Europe=Europe/Budapest;\
    Central European=Europe/Warsaw;China=Asia/Shanghai;E. Africa=Africa/Nairobi;\
    E. Australia=Australia/Brisbane;E. Europe=Europe/Chisinau;E. South America=America/Sao_Paulo;\
    Eastern=America/New_York;Egypt=Africa/Cairo;FLE=Europe/Helsinki;GMT=Europe/London;\
    Greenwich=Atlantic/Reykjavik;GTB=Europe/Bucharest;Hawaiian=Pacific/Honolulu;India=Asia/Kolkata;\
    Iran=Asia/Tehran;Israel=Asia/Jerusalem;Korea=Asia/Seoul;Mountain=America/Denver;\
    Nepal=Asia/Kathmandu;New Zealand=Pacific/Auckland;Newfoundland=America/St_Johns;\
    Pacific=America/Los_Angeles;Pacific SA=America/Santiago;Pakistan=Asia/Karachi;\
    Romance=Europe/Paris;Russian=Europe/Moscow;SA Pacific=America/Bogota;SE Asia=Asia/Bangkok;\
    Singapore=Asia/Singapore;South Africa=Africa/Johannesburg;Taipei=Asia/Taipei;Tokyo=Asia/Tokyo;\
    Turkey=Europe/Istanbul;US Mountain=America/Phoenix;W. Australia=Australia/Perth;\
    W. Central Africa=Africa/Lagos;W. Europe=Europe/Berlin";

fn with_offset(
    mut call: Signature<'_>,
    apply: fn(DateTimeOffset, i16) -> Option<DateTimeOffset>,
) -> Result<Function> {
    let ty = Type::DateTimeOffset(temporal(&mut call, 0, Type::DateTimeOffset(7))?.scale());
    if call.ty(1).kind() != Kind::Text {
        call.coerce(1, Type::Int)?;
    }
    call.returns(ty, move |a| {
        let offset = match &a.values[1] {
            Value::Text(text) => {
                SpelledTime::parse(&format!("00:00 {text}"), DateOrder::default(), ty)
                    .ok()
                    .and_then(|spelled| spelled.offset_minutes)
            }
            _ => a.int(1).try_into().ok(),
        };
        let invalid =
            || Error::new(9812, format!("'{}' is not a valid offset for this time.", a.values[1]));
        offset
            .and_then(|offset| apply(instant(&a.values[0]), offset))
            .map(Value::from)
            .ok_or_else(invalid)
    })
}

/// Resolves `value AT TIME ZONE name`. A value without an offset is taken to be of that zone.
pub(crate) fn at_time_zone(arguments: &[ExprType; 2]) -> Result<Function> {
    let mut call = Signature::new("AT TIME ZONE", arguments);
    if !matches!(call.ty(0).kind(), Kind::DateTime | Kind::DateTimeOffset)
        && !arguments[0].is_null_literal()
    {
        return Err(call.invalid(0));
    }
    call.text(1)?;
    let ty = Type::DateTimeOffset(call.ty(0).scale());
    call.returns(ty, move |a| {
        let zone = zone(a.text(1))?;
        let utc = match a.values[0] {
            Value::DateTime(local) => utc_of(local, &zone),
            ref other => Some(instant(other).utc()),
        };
        let zoned = utc
            .and_then(|utc| DateTimeOffset::new(utc, minutes(zone.to_offset(timestamp(utc)))).ok());
        zoned.map(Value::from).ok_or_else(|| out_of_range(ty))
    })
}

/// The zone of a Windows or an IANA name.
fn zone(name: &str) -> Result<TimeZone> {
    let lower = name.trim().to_ascii_lowercase();
    let windows = lower.strip_suffix(" standard time").and_then(|short| {
        let mut zones = ZONES.split(';').filter_map(|zone| zone.split_once('='));
        zones.find(|(known, _)| known.eq_ignore_ascii_case(short))
    });
    TimeZone::get(windows.map_or(&lower, |(_, place)| place)).map_err(|_| {
        Error::new(
            9820,
            format!("'{name}' is not a known time zone; names such as 'Asia/Baku' work too."),
        )
    })
}

/// A time that the clocks skipped or showed twice has the offset from before the change.
fn utc_of(local: DateTime, zone: &TimeZone) -> Option<DateTime> {
    let offset =
        match zone.to_ambiguous_timestamp(Offset::UTC.to_datetime(timestamp(local))).offset() {
            AmbiguousOffset::Unambiguous { offset } => offset,
            AmbiguousOffset::Gap { before, .. } | AmbiguousOffset::Fold { before, .. } => before,
        };
    Some(DateTimeOffset::from_local(local, minutes(offset)).ok()?.utc())
}

fn timestamp(moment: DateTime) -> Timestamp {
    Timestamp::from_second(moment.ticks().div_euclid(Time::TICKS_PER_SECOND))
        .unwrap_or(Timestamp::MAX)
}

fn minutes(offset: Offset) -> i16 {
    (offset.seconds() / 60) as i16
}
