//! The date and time functions. The clock reads UTC in all of them.

use rowtide::types::{Date, DateTime, DateTimeOffset, Kind, Time, Type, Value};

use super::Definition;
use super::calendar::{Part, days_into_week, in_month, month_number};
use crate::scalar::function::{Arguments, Signature};
use crate::scalar::styles::{MONTHS, WEEKDAYS, offset_text};
use crate::scalar::typing::{counts_days, is_temporal};
use crate::scalar::{ExprType, Function};
use crate::{Error, Result};

pub(super) const FUNCTIONS: &[Definition] = &[
    ("GETDATE", 0, 0, |call| clock(call, Type::DateTime)),
    ("GETUTCDATE", 0, 0, |call| clock(call, Type::DateTime)),
    ("CURRENT_TIMESTAMP", 0, 0, |call| clock(call, Type::DateTime)),
    ("SYSDATETIME", 0, 0, |call| clock(call, Type::DateTime2(7))),
    ("SYSUTCDATETIME", 0, 0, |call| clock(call, Type::DateTime2(7))),
    ("SYSDATETIMEOFFSET", 0, 0, |call| clock(call, Type::DateTimeOffset(7))),
    ("YEAR", 1, 1, |call| date_part(call, Part::Year)),
    ("MONTH", 1, 1, |call| date_part(call, Part::Month)),
    ("DAY", 1, 1, |call| date_part(call, Part::Day)),
    ("EOMONTH", 1, 2, end_of_month),
    ("DATEFROMPARTS", 3, 3, |call| from_parts(call, |_| Type::Date)),
    ("TIMEFROMPARTS", 5, 5, |call| from_parts(call, Type::Time)),
    ("SMALLDATETIMEFROMPARTS", 5, 5, |call| from_parts(call, |_| Type::SmallDateTime)),
    ("DATETIMEFROMPARTS", 7, 7, |call| from_parts(call, |_| Type::DateTime)),
    ("DATETIME2FROMPARTS", 8, 8, |call| from_parts(call, Type::DateTime2)),
    ("DATETIMEOFFSETFROMPARTS", 10, 10, |call| from_parts(call, Type::DateTimeOffset)),
];

/// Resolves a function whose first argument is a part of a date. `rest` are its other arguments.
pub(crate) fn date_function(name: &str, part: &str, rest: &[ExprType]) -> Result<Function> {
    let (name, part) = (name.to_ascii_uppercase(), Part::named(part)?);
    let count = if matches!(&*name, "DATEADD" | "DATEDIFF" | "DATEDIFF_BIG") { 2 } else { 1 };
    let call = Signature::new(&name, rest);
    match &*name {
        "DATE_BUCKET" => Err(Error::unsupported(&name)),
        _ if rest.len() != count => {
            Err(Error::new(174, format!("{name} takes {} arguments.", count + 1)))
        }
        "DATEADD" => add(call, part),
        "DATEDIFF" => difference(call, part, Type::Int),
        "DATEDIFF_BIG" => difference(call, part, Type::BigInt),
        "DATENAME" => date_name(call, part),
        "DATETRUNC" => truncate(call, part),
        _ => date_part(call, part),
    }
}

/// Any date or time as an instant. A time of day falls on 1900-01-01.
pub(in crate::scalar) fn instant(value: &Value<'_>) -> DateTimeOffset {
    let time = if let Value::Time(time) = value { *time } else { Time::MIDNIGHT };
    value.to_instant().unwrap_or(DateTime::new(Date::SQL_EPOCH, time).into())
}

/// What clocks at an offset show, as a value of `ty`; `None` outside its range.
pub(super) fn typed(local: DateTime, offset_minutes: i16, ty: Type) -> Option<Value<'static>> {
    Some(match ty.kind() {
        Kind::Date => local.date().into(),
        Kind::Time => local.round(ty.scale()).time().into(),
        Kind::DateTime => local.round_for(ty).ok()?.into(),
        _ => DateTimeOffset::from_local(local, offset_minutes).ok()?.round(ty.scale()).into(),
    })
}

/// Converts an argument to a date type, unless it has one: text to `for_text`, a number to `datetime`.
pub(super) fn temporal(call: &mut Signature<'_>, position: usize, for_text: Type) -> Result<Type> {
    match call.ty(position) {
        ty if is_temporal(ty) => {}
        ty if ty.kind() == Kind::Text => call.coerce(position, for_text)?,
        _ => call.coerce(position, Type::DateTime)?,
    }
    Ok(call.ty(position))
}

/// Refuses a part that the type lacks, and the parts in `never`.
fn check_part(call: &Signature<'_>, part: Part, ty: Type, never: &[Part]) -> Result<()> {
    let lacks = match ty.kind() {
        Kind::Date => !part.is_of_date(),
        Kind::Time => part.is_of_date() || part == Part::Offset,
        _ => counts_days(ty) && part == Part::Offset,
    };
    if lacks || never.contains(&part) {
        let (name, ty) = (call.name, ty.name());
        return Err(Error::new(9810, format!("{name} does not take the part {part:?} for {ty}.")));
    }
    Ok(())
}

pub(super) fn out_of_range(ty: Type) -> Error {
    Error::new(517, format!("The result lies outside the range of {}.", ty.name()))
}

fn clock(call: Signature<'_>, ty: Type) -> Result<Function> {
    let function =
        call.returns(ty, move |a| typed(a.context.now, 0, ty).ok_or_else(|| out_of_range(ty)))?;
    Ok(function.volatile())
}

fn date_part(mut call: Signature<'_>, part: Part) -> Result<Function> {
    let ty = temporal(&mut call, 0, Type::DateTimeOffset(7))?;
    check_part(&call, part, ty, &[])?;
    call.returns(Type::Int, move |a| {
        Ok(part.of(instant(&a.values[0]), a.context.date_first).into())
    })
}

fn date_name(mut call: Signature<'_>, part: Part) -> Result<Function> {
    let ty = temporal(&mut call, 0, Type::DateTimeOffset(7))?;
    check_part(&call, part, ty, &[])?;
    call.returns(Type::NVarChar(30), move |a| {
        let moment = instant(&a.values[0]);
        let number = part.of(moment, a.context.date_first);
        Ok(match part {
            Part::Month => MONTHS[number as usize - 1].into(),
            Part::Weekday => WEEKDAYS[days_into_week(moment.local().date(), 1) as usize].into(),
            Part::Offset => offset_text(moment.offset_minutes()).into(),
            _ => number.to_string().into(),
        })
    })
}

fn add(mut call: Signature<'_>, part: Part) -> Result<Function> {
    call.coerce(0, Type::BigInt)?;
    let ty = temporal(&mut call, 1, Type::DateTime)?;
    let never = [Part::IsoWeek, Part::Offset, Part::Microsecond, Part::Nanosecond];
    check_part(&call, part, ty, if counts_days(ty) { &never } else { &never[..2] })?;
    call.returns(ty, move |a| {
        let moment = instant(&a.values[1]);
        let sum = part.add(a.int(0), moment.local());
        sum.and_then(|sum| typed(sum, moment.offset_minutes(), ty)).ok_or_else(|| out_of_range(ty))
    })
}

fn difference(mut call: Signature<'_>, part: Part, ty: Type) -> Result<Function> {
    temporal(&mut call, 0, Type::DateTimeOffset(7))?;
    temporal(&mut call, 1, Type::DateTimeOffset(7))?;
    check_part(&call, part, Type::DateTimeOffset(7), &[Part::IsoWeek, Part::Offset])?;
    call.returns(ty, move |a| {
        let [start, end] =
            [0, 1].map(|position| part.boundaries(instant(&a.values[position]).utc()));
        let count = i64::try_from(end - start).ok();
        count
            .filter(|&count| ty == Type::BigInt || i32::try_from(count).is_ok())
            .map(Value::Int)
            .ok_or_else(|| {
                Error::new(
                    535,
                    format!("The difference is too large for {ty}; use a coarser part."),
                )
            })
    })
}

fn truncate(mut call: Signature<'_>, part: Part) -> Result<Function> {
    let ty = temporal(&mut call, 0, Type::DateTime2(7))?;
    check_part(&call, part, ty, &[Part::Weekday, Part::Nanosecond, Part::Offset])?;
    call.returns(ty, move |a| {
        let moment = instant(&a.values[0]);
        let start = part.start(moment.local(), a.context.date_first);
        start
            .and_then(|start| typed(start, moment.offset_minutes(), ty))
            .ok_or_else(|| out_of_range(ty))
    })
}

fn end_of_month(mut call: Signature<'_>) -> Result<Function> {
    call.coerce(0, Type::Date)?;
    call.coerce(1, Type::Int)?;
    call.returns(Type::Date, |a| {
        let month = month_number(instant(&a.values[0]).local().date()) + a.int_or(1, 0);
        in_month(month, u32::MAX).map(Value::from).ok_or_else(|| out_of_range(Type::Date))
    })
}

/// The newer types take their precision, a constant, as the last argument.
fn from_parts(mut call: Signature<'_>, with_precision: fn(u8) -> Type) -> Result<Function> {
    let precision =
        call.types.last().and_then(|last| last.constant()).filter(|n| (0..=7).contains(n));
    let ty = with_precision(precision.unwrap_or(0) as u8);
    if precision.is_none() && ty != with_precision(1) {
        return Err(Error::new(
            10760,
            format!("{} needs a constant precision of 0 to 7.", call.name),
        ));
    }
    call.coerce_from(0, Type::Int)?;
    call.returns(ty, move |a| {
        assemble(&a, ty)
            .ok_or_else(|| Error::new(289, format!("These parts make no valid {}.", ty.name())))
    })
}

fn assemble(arguments: &Arguments<'_, '_>, ty: Type) -> Option<Value<'static>> {
    let mut positions = 0..;
    let mut next = || u32::try_from(arguments.int_or(positions.next()?, 0)).ok();
    let date = match ty.kind() {
        Kind::Time => Date::SQL_EPOCH,
        _ => Date::new(next()?.cast_signed(), next()?, next()?).ok()?,
    };
    let ticks_per_unit = 10u32.pow((Time::MAX_DIGITS - ty.scale()).into());
    let time = Time::new(next()?, next()?, next()?, next()?.checked_mul(ticks_per_unit)?).ok()?;
    let (hours, minutes) = match ty.kind() {
        Kind::DateTimeOffset => (arguments.int(7), arguments.int(8)),
        _ => (0, 0),
    };
    let offset = i16::try_from(hours * 60 + minutes)
        .ok()
        .filter(|_| hours * minutes >= 0 && minutes.abs() < 60)?;
    typed(DateTime::new(date, time), offset, ty)
}
