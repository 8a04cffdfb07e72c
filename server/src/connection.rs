//! One connection: read a request, have the session run it, stream the response.
//!
//! Whatever ends the connection drops its session, which rolls back.

use std::io::BufReader;
use std::sync::Arc;

use rowtide_sql::{Error, Session};

use crate::handshake;
use crate::server::Shared;
use crate::tds::{Fault, Header, Outbox, Request, Reset, Response, read_message};
use crate::watch::Seat;
use crate::wire::Wire;

/// A request's buffer is kept for the next one, up to this size.
const KEPT_BUFFER_BYTES: usize = 1 << 20;

pub(crate) fn serve(shared: &Shared, seat: &Seat) {
    let mut wire = BufReader::new(Wire { socket: Arc::clone(&seat.socket), tls: None });
    let mut outbox = Outbox::default();
    let ending = handshake::log_in(shared, seat, &mut wire, &mut outbox).and_then(|session| {
        let home = session.database().to_owned();
        Connection { shared, seat, session, home, transaction: 0 }.converse(&mut wire, &mut outbox)
    });
    if let Err(fault) = ending {
        tracing::debug!(%fault, "a connection has ended");
        if let Some(error) = fault.into_error() {
            let _the_client_may_be_gone =
                Response::new(&mut outbox, wire.get_mut(), &mut 0).refuse(&error);
        }
    }
}

struct Connection<'a> {
    shared: &'a Shared,
    seat: &'a Seat,
    session: Session,
    /// The database that the login ended in, to which a reset returns.
    home: String,
    /// The descriptor of its latest transaction.
    transaction: u64,
}

impl Connection<'_> {
    fn converse(&mut self, wire: &mut BufReader<Wire>, outbox: &mut Outbox) -> Result<(), Fault> {
        let mut payload = Vec::new();
        loop {
            payload.clear();
            payload.shrink_to(KEPT_BUFFER_BYTES);
            let header = read_message(wire, self.shared.config.max_request_bytes, &mut payload)?;
            if !self.shared.watch.begin(self.seat, self.session.canceller()) {
                return Ok(());
            }
            // What was read along with the request is beyond the watch's sight, and can only be a cancellation.
            if !wire.buffer().is_empty() || wire.get_ref().holds_unread() {
                self.seat.cancel();
            }
            let mut response = Response::new(outbox, wire.get_mut(), &mut self.transaction);
            match answer(&mut self.session, self.seat, &self.home, header, &payload, &mut response)
            {
                Err(Fault::Refused(error)) => response.error(&error),
                outcome => outcome?,
            }
            // Before the response ends, or the client's next request could be taken for a cancellation.
            self.seat.rest();
            let is_last = response.is_fatal();
            response.finish()?;
            if is_last {
                return Ok(());
            }
        }
    }
}

/// The session sends its errors to `response` itself, so those that it returns are dropped.
fn answer(
    session: &mut Session,
    seat: &Seat,
    home: &str,
    header: Header,
    payload: &[u8],
    response: &mut Response<'_>,
) -> Result<(), Fault> {
    match header.reset {
        Reset::No => {}
        Reset::KeepingTransaction => {
            return Err(Fault::Refused(Error::unsupported(
                "A connection reset that keeps its transaction",
            )));
        }
        Reset::Whole => {
            let (from, was_in_transaction) =
                (session.database().to_owned(), session.transaction_count() > 0);
            session.reset();
            let returned = session.use_database(home);
            response.reset(was_in_transaction, &from, session.database());
            returned.map_err(Fault::Refused)?;
        }
    }
    match Request::decode(header, payload)? {
        Request::Batch(sql) => drop(session.run(&sql, response)),
        Request::Calls(calls) => {
            for call in calls {
                if seat.is_cancelled() || response.is_fatal() {
                    response.fail_quietly();
                    break;
                }
                let mut call = call?;
                response.begin_call();
                drop(session.call(&call.procedure, &mut call.arguments, response));
                response.end_call(&call.arguments)?;
            }
        }
        Request::Attention => response.acknowledge_attention(),
        Request::Withdrawn => response.fail_quietly(),
    }
    Ok(())
}
