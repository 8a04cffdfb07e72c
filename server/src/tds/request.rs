//! What a client can ask for once it has logged in.

use rowtide_sql::{Argument, Error};

use super::fields::{Fields, utf16};
use super::{Fault, Header, MessageKind, parameter};

/// SQL Server's limit.
const MAX_PARAMETERS: usize = 2100;
/// Between two calls of one request.
const NEXT_CALL: u8 = 0xFF;

/// The procedures that a call can name by number, from 1.
const NUMBERED: [&str; 15] = [
    "sp_cursor",
    "sp_cursoropen",
    "sp_cursorprepare",
    "sp_cursorexecute",
    "sp_cursorprepexec",
    "sp_cursorunprepare",
    "sp_cursorfetch",
    "sp_cursoroption",
    "sp_cursorclose",
    "sp_executesql",
    "sp_prepare",
    "sp_execute",
    "sp_prepexec",
    "sp_prepexecrpc",
    "sp_unprepare",
];

pub(crate) enum Request<'a> {
    /// A batch, or the statements that a transaction request stands for.
    Batch(String),
    Calls(Calls<'a>),
    /// Cancels the request before it, which has ended by the time that this is read.
    Attention,
    Withdrawn,
}

/// The calls of one request, decoded one at a time: together they can take many times its size.
pub(crate) struct Calls<'a> {
    first: Option<Call>,
    rest: Fields<'a>,
}

pub(crate) struct Call {
    pub(crate) procedure: String,
    pub(crate) arguments: Vec<Argument>,
}

impl<'a> Request<'a> {
    pub(crate) fn decode(header: Header, payload: &'a [u8]) -> Result<Self, Fault> {
        match header.kind {
            _ if header.is_withdrawn => Ok(Self::Withdrawn),
            MessageKind::Attention => Ok(Self::Attention),
            MessageKind::Batch => utf16(body(payload)?.0).map(Self::Batch),
            MessageKind::Call => Calls::check(body(payload)?).map(Self::Calls),
            MessageKind::Transaction => transaction(body(payload)?).map(Self::Batch),
            MessageKind::BulkLoad => Err(Fault::Refused(Error::unsupported("Bulk load"))),
            MessageKind::Login | MessageKind::PreLogin | MessageKind::Response => {
                Err(Fault::Malformed("the client has logged in already"))
            }
        }
    }
}

/// What follows the headers, which only name the connection's one transaction and a trace.
fn body(payload: &[u8]) -> Result<Fields<'_>, Fault> {
    let mut fields = Fields(payload);
    fields.take(Fields(payload).size(4)?.max(4))?;
    Ok(fields)
}

impl<'a> Calls<'a> {
    /// Checks every call, so that a request which is refused has changed nothing.
    fn check(mut rest: Fields<'a>) -> Result<Self, Fault> {
        let first = Some(call(&mut rest)?);
        Self { first: None, rest }.try_for_each(|call| call.map(drop))?;
        Ok(Self { first, rest })
    }
}

impl Iterator for Calls<'_> {
    type Item = Result<Call, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        self.first
            .take()
            .map(Ok)
            .or_else(|| (!self.rest.0.is_empty()).then(|| call(&mut self.rest)))
    }
}

fn call(fields: &mut Fields<'_>) -> Result<Call, Fault> {
    let procedure = match fields.size(2)? {
        0xFFFF => NUMBERED
            .get(fields.size(2)?.wrapping_sub(1))
            .ok_or(Fault::Malformed("no procedure has that number"))?
            .to_string(),
        units => fields.text(units)?,
    };
    let (_recompile_or_skip_metadata, mut arguments) = (fields.take(2)?, Vec::new());
    while fields.0.first().is_some_and(|&next| next != NEXT_CALL) {
        if arguments.len() == MAX_PARAMETERS {
            let text = format!(
                "The call has more than {MAX_PARAMETERS} parameters. Send fewer at a time."
            );
            return Err(Fault::Refused(Error::new(8003, text)));
        }
        arguments.push(parameter::decode(fields)?);
    }
    fields.0.split_off_first();
    Ok(Call { procedure, arguments })
}

/// The T-SQL that means the same as a request to the transaction manager.
fn transaction(mut fields: Fields<'_>) -> Result<String, Fault> {
    let verb = match fields.unsigned(2)? {
        5 => return begin(&mut fields),
        7 => "COMMIT",
        8 => "ROLLBACK",
        9 => "SAVE",
        _ => return Err(Fault::Refused(Error::unsupported("A distributed transaction"))),
    };
    let name = quoted_name(&mut fields)?;
    let begins_another = fields.0.split_off_first().is_some_and(|flags| flags & 1 != 0);
    Ok(format!(
        "{verb} TRANSACTION {name}; {}",
        if begins_another { begin(&mut fields)? } else { String::new() }
    ))
}

fn begin(fields: &mut Fields<'_>) -> Result<String, Fault> {
    const LEVELS: [&str; 5] =
        ["READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE", "SNAPSHOT"];
    let set_level = match fields.size(1)?.checked_sub(1).map(|level| LEVELS.get(level)) {
        None => String::new(),
        Some(Some(level)) => format!("SET TRANSACTION ISOLATION LEVEL {level}; "),
        Some(None) => return Err(Fault::Malformed("its isolation level is unknown")),
    };
    Ok(format!("{set_level}BEGIN TRANSACTION {}", quoted_name(fields)?))
}

/// Here a name's length counts bytes.
fn quoted_name(fields: &mut Fields<'_>) -> Result<String, Fault> {
    let len = fields.size(1)?;
    let name = utf16(fields.take(len)?)?;
    Ok(if name.is_empty() { name } else { format!("[{}]", name.replace(']', "]]")) })
}
