//! Messages, and the packets that carry them.
//!
//! ```text
//! kind u8 | status u8 | length u16, big-endian | session u16, big-endian | number u8 | 0 | payload
//! ```

use std::io::{self, Read, Write};

use super::Fault;

const HEADER_BYTES: usize = 8;
pub(super) const DEFAULT_PACKET_BYTES: usize = 4096;
/// A response is written out whenever this much has gathered.
const WRITE_BYTES: usize = 128 << 10;

const LAST: u8 = 0x01;
const WITHDRAWN: u8 = 0x02;
const RESET: u8 = 0x08;
const RESET_KEEPING_TRANSACTION: u8 = 0x10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MessageKind {
    Batch = 0x01,
    Call = 0x03,
    Response = 0x04,
    Attention = 0x06,
    BulkLoad = 0x07,
    Transaction = 0x0E,
    Login = 0x10,
    PreLogin = 0x12,
}

impl MessageKind {
    const FROM_CLIENTS: [Self; 7] = [
        Self::Batch,
        Self::Call,
        Self::Attention,
        Self::BulkLoad,
        Self::Transaction,
        Self::Login,
        Self::PreLogin,
    ];
}

/// What a pool asks for when it hands a connection out again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reset {
    No,
    Whole,
    KeepingTransaction,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    pub(crate) kind: MessageKind,
    pub(crate) reset: Reset,
    /// The client gave up halfway through sending it.
    pub(super) is_withdrawn: bool,
}

/// Appends one whole message's payload to `payload`.
pub(crate) fn read_message(
    stream: &mut impl Read,
    max_bytes: usize,
    payload: &mut Vec<u8>,
) -> Result<Header, Fault> {
    let mut first = None;
    loop {
        let mut header = [0; HEADER_BYTES];
        stream.read_exact(&mut header)?;
        let [code, status, high, low, ..] = header;
        let (kind, first_status) = *match &mut first {
            Some(first) => first,
            None => {
                let kind = MessageKind::FROM_CLIENTS.into_iter().find(|&kind| kind as u8 == code);
                first.insert((
                    kind.ok_or(Fault::Malformed("its kind is none of TDS 7.3 or 7.4"))?,
                    status,
                ))
            }
        };
        let len = usize::from(u16::from_be_bytes([high, low])).checked_sub(HEADER_BYTES);
        let len = len
            .filter(|_| code == kind as u8)
            .ok_or(Fault::Malformed("a packet's header does not fit its message"))?;
        let start = payload.len();
        if start + len > max_bytes {
            return Err(Fault::TooLarge(max_bytes));
        }
        payload.resize(start + len, 0);
        stream.read_exact(&mut payload[start..])?;
        if status & LAST != 0 {
            let reset = match first_status {
                status if status & RESET != 0 => Reset::Whole,
                status if status & RESET_KEEPING_TRANSACTION != 0 => Reset::KeepingTransaction,
                _ => Reset::No,
            };
            return Ok(Header { kind, reset, is_withdrawn: status & WITHDRAWN != 0 });
        }
    }
}

/// How much of what has gathered is sent.
#[derive(Clone, Copy)]
enum Extent {
    /// The last part stays behind, so that there is one to end the message with.
    FullPackets,
    /// All of it; more will follow.
    SoFar,
    ToTheEnd,
}

/// The message being sent. Writing blocks while the client does not read, which is the back-pressure.
pub(crate) struct Outbox {
    pub(crate) payload: Vec<u8>,
    pub(crate) packet_bytes: usize,
    pub(crate) session_id: u16,
    packets: Vec<u8>,
    number: u8,
}

impl Default for Outbox {
    fn default() -> Self {
        Self {
            payload: Vec::new(),
            packet_bytes: DEFAULT_PACKET_BYTES,
            session_id: 0,
            packets: Vec::new(),
            number: 0,
        }
    }
}

impl Outbox {
    /// Sends the full packets of a response, if enough have gathered.
    #[inline]
    pub(super) fn relieve(&mut self, stream: &mut dyn Write) -> io::Result<()> {
        if self.payload.len() < WRITE_BYTES {
            Ok(())
        } else {
            self.send(MessageKind::Response, Extent::FullPackets, stream)
        }
    }

    /// Sends all that has gathered of a response, to which the caller must add before it ends.
    pub(super) fn hurry(&mut self, stream: &mut dyn Write) -> io::Result<()> {
        self.send(MessageKind::Response, Extent::SoFar, stream)
    }

    /// Sends the rest of the message.
    pub(crate) fn finish(&mut self, kind: MessageKind, stream: &mut dyn Write) -> io::Result<()> {
        self.send(kind, Extent::ToTheEnd, stream)?;
        self.number = 0;
        self.payload.shrink_to(2 * WRITE_BYTES);
        self.packets.shrink_to(2 * WRITE_BYTES);
        Ok(())
    }

    fn send(
        &mut self,
        kind: MessageKind,
        extent: Extent,
        stream: &mut dyn Write,
    ) -> io::Result<()> {
        let (mut sent, mut parts) =
            (0, self.payload.chunks(self.packet_bytes - HEADER_BYTES).peekable());
        self.packets.clear();
        while let Some(part) = parts.next() {
            let status = match (parts.peek(), extent) {
                (Some(_), _) | (None, Extent::SoFar) => 0,
                (None, Extent::ToTheEnd) => LAST,
                (None, Extent::FullPackets) => break,
            };
            self.number = self.number.wrapping_add(1);
            let ([high, low], session) =
                (((HEADER_BYTES + part.len()) as u16).to_be_bytes(), self.session_id.to_be_bytes());
            self.packets.extend_from_slice(&[
                kind as u8,
                status,
                high,
                low,
                session[0],
                session[1],
                self.number,
                0,
            ]);
            self.packets.extend_from_slice(part);
            sent += part.len();
        }
        self.payload.drain(..sent);
        stream.write_all(&self.packets)?;
        stream.flush()
    }
}
