//! The functions that read a session's own state: every `@@NAME`, `ERROR_NUMBER()` and their kin.

use std::sync::Arc;

use rowtide::types::{Decimal, Type, Value, fold_name};

use super::State;
use super::state::Caught;
use crate::exec::{ContextFunction, Lookup};
use crate::syntax::DoubleQuotes;
use crate::{Error, Result};

const NAME: Type = Type::NVarChar(128);
const IDENTITY: Type = Type::Decimal { precision: 38, scale: 0 };

/// The release of SQL Server that Rowtide answers as. Clients choose by it what to send.
pub(crate) const PRODUCT_VERSION: &str = "15.0.2000.5";
pub(crate) const SERVER_NAME: &str = "rowtide";

type Read = for<'a> fn(&'a State, &[Value<'_>]) -> Value<'a>;

struct SessionFunction {
    parameters: &'static [Type],
    result: Type,
    read: Read,
}

impl ContextFunction for SessionFunction {
    fn parameters(&self) -> &[Type] {
        self.parameters
    }

    fn result_type(&self) -> Type {
        self.result
    }

    fn call(&self, cx: &Lookup<'_>, arguments: &[Value<'_>]) -> Result<Value<'static>> {
        Ok((self.read)(cx.host.session(), arguments).into_owned())
    }
}

/// The function of that name, if it is one of the session's.
pub(crate) fn function(name: &str, arguments: &[Type]) -> Result<Option<Arc<dyn ContextFunction>>> {
    let upper = name.to_ascii_uppercase();
    let function = match upper.as_str() {
        "SESSION_CONTEXT" => SessionFunction {
            parameters: &[NAME],
            result: Type::NVarChar(4000),
            read: session_context,
        },
        "CURSOR_STATUS" => SessionFunction {
            parameters: &[NAME, NAME],
            result: Type::SmallInt,
            read: cursor_status,
        },
        _ => match without_arguments(&upper) {
            Some((result, read)) => SessionFunction { parameters: &[], result, read },
            None if name.starts_with("@@") => return Err(Error::unsupported(upper)),
            None => return Ok(None),
        },
    };
    if arguments.len() != function.parameters.len() {
        return Err(Error::new(
            174,
            format!("{upper} takes {} argument(s).", function.parameters.len()),
        ));
    }
    Ok(Some(Arc::new(function)))
}

fn without_arguments(name: &str) -> Option<(Type, Read)> {
    Some(match name {
        "@@ROWCOUNT" => (Type::Int, |state, _| int(state.status.row_count.min(i32::MAX as u64))),
        "ROWCOUNT_BIG" => (Type::BigInt, |state, _| int(state.status.row_count)),
        "@@ERROR" => (Type::Int, |state, _| int(state.status.error_number)),
        "@@IDENTITY" => (IDENTITY, |state, _| identity(state.status.identity)),
        "SCOPE_IDENTITY" => (IDENTITY, |state, _| identity(state.frame.scope_identity)),
        "@@TRANCOUNT" => (Type::Int, |state, _| int(state.transaction_count)),
        "XACT_STATE" => (Type::SmallInt, |state, _| {
            int(if state.doomed { -1 } else { i64::from(state.transaction_count > 0) })
        }),
        "@@FETCH_STATUS" => (Type::Int, |state, _| int(state.status.fetch_status)),
        "@@CURSOR_ROWS" => (Type::Int, |state, _| int(state.status.cursor_rows)),
        "@@NESTLEVEL" => (Type::Int, |state, _| int(state.frame.level)),
        "@@PROCID" => {
            (Type::Int, |state, _| int(state.frame.procedure.as_ref().map_or(0, |(_, id)| *id)))
        }
        "@@SPID" => (Type::SmallInt, |state, _| int(state.id())),
        "@@DATEFIRST" => (Type::TinyInt, |state, _| int(state.settings.context.date_first)),
        "@@LOCK_TIMEOUT" => (Type::Int, |state, _| int(state.settings.lock_timeout)),
        "@@TEXTSIZE" => {
            (Type::Int, |state, _| int(state.settings.text_size.unwrap_or(i32::MAX as usize)))
        }
        "@@OPTIONS" => (Type::Int, options),
        "@@LANGUAGE" => (NAME, |_, _| "us_english".into()),
        "@@LANGID" => (Type::SmallInt, |_, _| int(0)),
        "@@MAX_PRECISION" => (Type::TinyInt, |_, _| int(38)),
        "@@MAX_CONNECTIONS" => (Type::Int, |_, _| int(i16::MAX)),
        "@@VERSION" => (Type::NVarChar(300), |_, _| {
            let own = env!("CARGO_PKG_VERSION");
            format!("Microsoft SQL Server 2019 - {PRODUCT_VERSION} compatible: Rowtide {own}")
                .into()
        }),
        "@@MICROSOFTVERSION" => (Type::Int, |_, _| int(15 << 24 | 2000)),
        "@@SERVERNAME" | "@@SERVICENAME" => (NAME, |_, _| SERVER_NAME.into()),
        "APP_NAME" => (NAME, |state, _| state.client().application.as_str().into()),
        "HOST_NAME" => (NAME, |state, _| state.client().host.as_str().into()),
        "CONTEXT_INFO" => (Type::VarBinary(128), |state, _| state.context_info.as_deref().into()),
        "ERROR_NUMBER" => {
            (Type::Int, |state, _| of_error(state, |caught| int(caught.error.number())))
        }
        "ERROR_SEVERITY" => {
            (Type::Int, |state, _| of_error(state, |caught| int(caught.error.severity())))
        }
        "ERROR_STATE" => {
            (Type::Int, |state, _| of_error(state, |caught| int(caught.error.state())))
        }
        "ERROR_LINE" => (Type::Int, |state, _| of_error(state, |caught| int(caught.line))),
        "ERROR_PROCEDURE" => {
            (NAME, |state, _| of_error(state, |caught| caught.error.procedure().into()))
        }
        "ERROR_MESSAGE" => (Type::NVarChar(4000), |state, _| {
            // 2,000 characters always fit in 4,000 units of UTF-16.
            of_error(state, |caught| {
                caught.error.text().chars().take(2000).collect::<String>().into()
            })
        }),
        _ => return None,
    })
}

fn int(number: impl TryInto<i64>) -> Value<'static> {
    number.try_into().map_or(Value::Null, Value::Int)
}

fn identity(last: Option<i64>) -> Value<'static> {
    last.map_or(Value::Null, |last| Value::Decimal(Decimal::new(last.into(), 0)))
}

fn of_error<'a>(state: &'a State, read: fn(&'a Caught) -> Value<'a>) -> Value<'a> {
    state.caught.last().map_or(Value::Null, read)
}

fn options<'a>(state: &'a State, _: &[Value<'_>]) -> Value<'a> {
    /// ANSI_WARNINGS, ANSI_NULLS, ARITHABORT, ANSI_NULL_DFLT_ON and CONCAT_NULL_YIELDS_NULL.
    const ALWAYS_ON: i64 = 8 | 32 | 64 | 1024 | 4096;
    let settings = &state.settings;
    let switches = [
        (settings.implicit_transactions, 2),
        (settings.cursor_close_on_commit, 4),
        (settings.ansi_padding, 16),
        (settings.quotes == DoubleQuotes::Name, 256),
        (settings.no_count, 512),
        (settings.xact_abort, 16384),
    ];
    int(switches.iter().filter(|(on, _)| *on).fold(ALWAYS_ON, |bits, (_, bit)| bits | bit))
}

fn session_context<'a>(state: &'a State, arguments: &[Value<'_>]) -> Value<'a> {
    let entry =
        arguments.first().and_then(Value::as_text).and_then(|key| state.session_context.get(key));
    entry.and_then(|entry| entry.value.as_deref()).into()
}

fn cursor_status<'a>(state: &'a State, arguments: &[Value<'_>]) -> Value<'a> {
    let [Value::Text(scope), Value::Text(name)] = arguments else { return Value::Null };
    let cursors =
        if scope.eq_ignore_ascii_case("global") { &state.cursors } else { &state.frame.cursors };
    int(match cursors.get(&fold_name(name)).map(|cursor| &cursor.open) {
        Some(Some(open)) => i64::from(open.rows.len() > 0),
        Some(None) => -1,
        None if scope.eq_ignore_ascii_case("variable") => -2,
        None => -3,
    })
}
