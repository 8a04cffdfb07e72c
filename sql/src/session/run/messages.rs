//! `PRINT`, `RAISERROR`, `THROW` and `WAITFOR`.

use std::time::Duration;

use rowtide::types::{Time, Type, Value};

use super::{Flow, Run};
use crate::exec::Host;
use crate::scalar::format_message;
use crate::session::Event;
use crate::session::arguments::convert;
use crate::session::program::PlanSlot;
use crate::syntax::ast::{Expr, RaiseOption};
use crate::{Ends, Error, Result};

/// The number of an error that is given as text, and the lowest that `THROW` takes.
const USER_ERROR: u32 = 50_000;
/// Up to this severity an error is only a message.
const MESSAGE_SEVERITY: i64 = 10;
const HIGHEST_USER_SEVERITY: i64 = 18;

impl Run<'_> {
    pub(super) fn print(&mut self, slot: Option<&PlanSlot>, value: &Expr, line: u32) -> Result<()> {
        let text = match self.value(slot, value)? {
            (binary @ Value::Binary(_), _) => binary.to_string(),
            (value, ty) => convert(value, ty, Type::Text, &self.state.context())?
                .as_text()
                .unwrap_or("")
                .to_owned(),
        };
        self.output.send(Event::Message(&self.placed(Error::new(0, text).with_severity(0), line)));
        Ok(())
    }

    pub(super) fn raise_error(
        &mut self,
        arguments: &[Expr],
        options: &[RaiseOption],
        line: u32,
    ) -> Flow {
        let [message, severity, state, rest @ ..] = arguments else { return Ok(()) };
        let severity = self.integer(severity)?.unwrap_or(0).clamp(0, 25);
        let state = self.integer(state)?.map_or(1, |state| if state < 0 { 1 } else { state as u8 });
        let template = match self.value(None, message)?.0 {
            Value::Text(template) => template,
            Value::Null => "".into(),
            number => {
                let text = format!(
                    "RAISERROR names the message {number}, but there are no stored messages; pass its text."
                );
                return Err(Error::new(18054, text).into());
            }
        };
        if severity > HIGHEST_USER_SEVERITY
            && !self.state.caller.is_sysadmin(&self.transactions.store_catalog(self.state))?
        {
            return Err(Error::new(
                2754,
                "Only a member of sysadmin can raise a severity above 18.",
            )
            .into());
        }
        let values =
            rest.iter().map(|value| Ok(self.value(None, value)?.0)).collect::<Result<Vec<_>>>()?;
        let error = Error::new(USER_ERROR, format_message(&template, &values)?).with_state(state);
        if options.contains(&RaiseOption::Log) {
            tracing::warn!(
                login = self.state.caller.login_name(),
                severity,
                text = error.text(),
                "RAISERROR"
            );
        }
        if severity > MESSAGE_SEVERITY {
            return self.raise_mildly(error.with_severity(severity as u8), line);
        }
        self.output.send(Event::Message(
            &self.placed(error.with_severity((severity % MESSAGE_SEVERITY) as u8), line),
        ));
        self.succeed(0);
        self.state.status.error_number =
            if options.contains(&RaiseOption::SetError) { USER_ERROR } else { 0 };
        Ok(())
    }

    /// The error that a `THROW` raises.
    pub(super) fn thrown(&mut self, arguments: Option<&[Expr; 3]>) -> Result<Error> {
        let error = match (arguments, self.state.caught.last()) {
            (Some([number, message, state]), _) => {
                let number = self
                    .value_as(None, number, Type::Int)?
                    .as_int()
                    .and_then(|number| u32::try_from(number).ok());
                let number = number.filter(|&number| number >= USER_ERROR).ok_or_else(|| {
                    Error::new(35100, "THROW takes a number from 50000 to 2147483647.")
                        .ending(Ends::Batch)
                })?;
                let state = self.value_as(None, state, Type::TinyInt)?.as_int().unwrap_or(1) as u8;
                Error::new(number, self.text(message)?.unwrap_or_default()).with_state(state)
            }
            (None, Some(caught)) => caught.error.clone(),
            (None, None) => {
                Error::new(10704, "THROW without arguments can stand only inside CATCH.")
            }
        };
        Ok(error.ending(Ends::Batch))
    }

    pub(super) fn wait_delay(&mut self, time: &Expr) -> Result<()> {
        let ticks = self.time_of_day(time)?;
        self.sleep(ticks)
    }

    pub(super) fn wait_until(&mut self, time: &Expr) -> Result<()> {
        let ticks = self.time_of_day(time)? - self.state.now().time().ticks();
        self.sleep(ticks.rem_euclid(Time::TICKS_PER_DAY))
    }

    fn sleep(&self, ticks: i64) -> Result<()> {
        self.state
            .canceller
            .sleep(Duration::from_micros((ticks / Time::TICKS_PER_MICROSECOND).unsigned_abs()))
    }

    fn time_of_day(&mut self, time: &Expr) -> Result<i64> {
        match self.value_as(None, time, Type::Time(Time::MAX_DIGITS)) {
            Ok(Value::Time(time)) => Ok(time.ticks()),
            Ok(_) => Ok(0),
            Err(_) => {
                Err(Error::new(148, "WAITFOR takes a time under 24 hours, such as '00:00:05'."))
            }
        }
    }
}
