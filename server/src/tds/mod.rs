//! The Tabular Data Stream protocol (MS-TDS), as a server speaks it. Decoders accept any bytes.

mod fields;
mod login;
mod packet;
mod parameter;
pub(crate) mod prelogin;
mod request;
mod response;
mod type_code;
mod value;

use std::io;

pub(crate) use login::Login;
pub(crate) use packet::{Header, MessageKind, Outbox, Reset, read_message};
pub(crate) use prelogin::Protection;
pub(crate) use request::Request;
pub(crate) use response::Response;
use rowtide_sql::Error;

/// Why a message could not be taken.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    /// The connection is gone.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It breaks the protocol, so the connection ends.
    #[error("The request is not valid TDS: {0}.")]
    Malformed(&'static str),
    /// It was not read to its end, so the connection ends.
    #[error("The request is over the limit of {0} bytes. Send less at a time, or raise the limit.")]
    TooLarge(usize),
    /// It is well formed, but asks for something that cannot be done.
    #[error("{}", .0.text())]
    Refused(Error),
}

impl Fault {
    /// What to tell the client, if it can still be told.
    pub(crate) fn into_error(self) -> Option<Error> {
        match self {
            Self::Io(_) => None,
            Self::Refused(error) => Some(error),
            Self::Malformed(_) | Self::TooLarge(_) => {
                Some(Error::new(4002, self.to_string()).with_severity(20))
            }
        }
    }
}

/// Decodes a stream of messages of any kind, and encodes each parameter again.
#[cfg(any(test, fuzzing))]
#[cfg_attr(not(fuzzing), allow(unreachable_pub, reason = "only fuzz builds export it"))]
pub fn decode_all(mut stream: &[u8]) -> usize {
    let (mut payload, mut decoded) = (Vec::new(), 0);
    while let Ok(header) = read_message(&mut stream, 1 << 20, &mut payload) {
        decoded += usize::from(match header.kind {
            MessageKind::PreLogin => prelogin::decode(&payload).is_ok(),
            MessageKind::Login => Login::decode(&payload).is_ok(),
            _ => Request::decode(header, &payload).is_ok_and(|request| {
                let Request::Calls(calls) = request else { return true };
                calls.flatten().flat_map(|call| call.arguments).all(|argument| {
                    let form = value::Form::of(argument.ty);
                    argument
                        .value
                        .iter()
                        .all(|value| form.put_value(value, &mut Vec::new()).is_ok())
                })
            }),
        });
        payload.clear();
    }
    decoded
}

#[cfg(test)]
mod tests;
