//! From a new connection to a session: pre-login, TLS and login.

use std::io::{self, BufReader};
use std::sync::Arc;

use rowtide_sql::{Client, Error, OnError, Session};
use rustls::ServerConnection;

use crate::server::Shared;
use crate::tds::{Fault, Login, MessageKind, Outbox, Protection, Response, prelogin, read_message};
use crate::watch::Seat;
use crate::wire::Wire;

/// Nothing larger is read from a client that has not logged in.
const MAX_MESSAGE_BYTES: usize = 64 << 10;

/// Returns once the client has been told that it is in. An error is for the caller to send.
pub(crate) fn log_in(
    shared: &Shared,
    seat: &Seat,
    wire: &mut BufReader<Wire>,
    outbox: &mut Outbox,
) -> Result<Session, Fault> {
    let offer = prelogin::decode(&expect(wire, MessageKind::PreLogin)?)?;
    let protection = offer.settle(shared.config.requires_encryption());
    prelogin::encode(offer, protection, &mut outbox.payload);
    outbox.finish(MessageKind::Response, wire.get_mut())?;
    match protection {
        Protection::Refused => {
            return Err(
                io::Error::other("the client cannot encrypt, which this server requires").into()
            );
        }
        Protection::None => {}
        Protection::LoginOnly | Protection::Whole => start_tls(shared, wire, outbox)?,
    }

    let message = expect(wire, MessageKind::Login);
    if protection == Protection::LoginOnly {
        wire.get_mut().tls = None;
    }
    let login = Login::decode(&message?)?;
    // From here on the client waits for the server, which its time limit must not count.
    seat.rest();
    let session = open_session(shared, seat, &login).map_err(Fault::Refused)?;
    outbox.session_id = session.id().cast_unsigned();
    Response::new(outbox, wire.get_mut(), &mut 0).welcome(&login, session.database())?;
    outbox.packet_bytes = login.packet_bytes;
    Ok(session)
}

fn open_session(shared: &Shared, seat: &Seat, login: &Login) -> Result<Session, Error> {
    if seat.is_over_limit {
        let text = format!(
            "The server has its limit of {} connections. Close one, or raise the limit.",
            shared.config.max_connections
        );
        return Err(Error::new(17809, text).with_severity(20));
    }
    shared.authenticate(&login.user, &login.password)?;
    let address = seat.socket.peer_addr().ok().map(|peer| peer.ip().to_string());
    let client =
        Client { application: login.application.clone(), host: login.host.clone(), address };
    let mut session = Session::login(&shared.store, &login.user, client)?;
    session.set_on_error(OnError::Continue);
    if !login.database.is_empty() {
        session.use_database(&login.database).map_err(|cause| {
            Error::new(
                4060,
                format!("The login asked for a database that it cannot open. {}", cause.text()),
            )
            .with_severity(11)
        })?;
    }
    Ok(session)
}

/// The TLS handshake, whose records travel inside pre-login messages.
fn start_tls(
    shared: &Shared,
    wire: &mut BufReader<Wire>,
    outbox: &mut Outbox,
) -> Result<(), Fault> {
    let mut tls = ServerConnection::new(Arc::clone(&shared.tls)).map_err(io::Error::other)?;
    while tls.is_handshaking() {
        let (message, mut outcome) = (expect(wire, MessageKind::PreLogin)?, Ok(()));
        let mut records = &message[..];
        while outcome.is_ok() && !records.is_empty() && tls.read_tls(&mut records)? > 0 {
            outcome = tls.process_new_packets().map(drop);
        }
        // After a failure, this is the alert that tells the client why.
        while tls.wants_write() {
            tls.write_tls(&mut outbox.payload)?;
        }
        if !outbox.payload.is_empty() {
            outbox.finish(MessageKind::PreLogin, wire.get_mut())?;
        }
        outcome.map_err(io::Error::other)?;
    }
    // Bytes that came in the clear must not be taken for the start of the encrypted stream.
    if !wire.buffer().is_empty() {
        return Err(Fault::Malformed("the client spoke before the TLS handshake had ended"));
    }
    wire.get_mut().tls = Some(Box::new(tls));
    Ok(())
}

fn expect(wire: &mut BufReader<Wire>, kind: MessageKind) -> Result<Vec<u8>, Fault> {
    let mut payload = Vec::new();
    match read_message(wire, MAX_MESSAGE_BYTES, &mut payload)? {
        header if header.kind == kind => Ok(payload),
        _ => Err(Fault::Malformed("a connection starts with a pre-login and a login")),
    }
}
