//! The first exchange, which settles how much of the connection is encrypted.
//!
//! Each side sends a list of options (id u8, offset u16, length u16, big-endian) and their values.

use super::Fault;
use super::fields::Fields;
use super::login::PRODUCT_VERSION;

const VERSION: u8 = 0;
const ENCRYPTION: u8 = 1;
const INSTANCE: u8 = 2;
const THREAD: u8 = 3;
const MARS: u8 = 4;
const END: u8 = 0xFF;

/// A side's word on encryption.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Offer {
    Off = 0,
    On = 1,
    Unable = 2,
    Required = 3,
}

/// What TLS covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protection {
    None,
    LoginOnly,
    Whole,
    /// The two sides cannot agree.
    Refused,
}

impl Offer {
    pub(crate) fn settle(self, server_requires_it: bool) -> Protection {
        match (self, server_requires_it) {
            (Self::Unable, true) => Protection::Refused,
            (Self::Unable, false) => Protection::None,
            (Self::Off, false) => Protection::LoginOnly,
            _ => Protection::Whole,
        }
    }
}

pub(crate) fn decode(message: &[u8]) -> Result<Offer, Fault> {
    let mut options = Fields(message);
    loop {
        let id = options.byte()?;
        if id == END {
            return Ok(Offer::Unable);
        }
        let (offset, _length) = ((options.unsigned(2)? as u16).swap_bytes(), options.take(2)?);
        if id == ENCRYPTION {
            let offers = [Offer::Off, Offer::On, Offer::Unable, Offer::Required];
            let offer =
                message.get(usize::from(offset)).and_then(|&code| offers.get(usize::from(code)));
            return offer.copied().ok_or(Fault::Malformed("its word on encryption is unknown"));
        }
    }
}

/// The answer, which also declines multiple active result sets.
pub(crate) fn encode(client: Offer, protection: Protection, out: &mut Vec<u8>) {
    let offer = match protection {
        Protection::None => Offer::Unable,
        Protection::LoginOnly => Offer::Off,
        Protection::Whole if client != Offer::Off => Offer::On,
        Protection::Whole | Protection::Refused => Offer::Required,
    };
    let version = [&PRODUCT_VERSION[..], &[0; 2]].concat();
    let options: [(u8, &[u8]); 5] = [
        (VERSION, &version),
        (ENCRYPTION, &[offer as u8]),
        (INSTANCE, &[0]),
        (THREAD, &[]),
        (MARS, &[0]),
    ];
    let mut offset = 5 * options.len() as u16 + 1;
    for (id, value) in options {
        out.push(id);
        out.extend([offset, value.len() as u16].into_iter().flat_map(u16::to_be_bytes));
        offset += value.len() as u16;
    }
    out.push(END);
    options.iter().for_each(|(_, value)| out.extend_from_slice(value));
}
