//! The LOGIN7 message: fixed fields, then the offset and length of each text.

use rowtide_sql::Error;

use super::Fault;
use super::fields::{Fields, utf16};
use super::packet::DEFAULT_PACKET_BYTES;

/// 15.0.2000, as `SERVERPROPERTY('ProductVersion')` has it.
pub(super) const PRODUCT_VERSION: [u8; 4] = [15, 0, 0x07, 0xD0];

const TDS_7_3: u32 = 0x730A_0003;
const TDS_7_4: u32 = 0x7400_0004;
const PACKET_BYTES: (usize, usize) = (512, 32767);

/// Where each field's offset and length are.
const HOST: usize = 36;
const USER: usize = 40;
const PASSWORD: usize = 44;
const APPLICATION: usize = 48;
const LANGUAGE: usize = 64;
const DATABASE: usize = 68;
const ATTACHED_FILE: usize = 82;
const NEW_PASSWORD: usize = 86;

pub(crate) struct Login {
    /// The version that both sides speak.
    pub(super) tds_version: u32,
    pub(crate) packet_bytes: usize,
    pub(crate) user: String,
    pub(crate) password: String,
    /// Empty for the login's default.
    pub(crate) database: String,
    pub(crate) application: String,
    pub(crate) host: String,
}

impl Login {
    pub(crate) fn decode(message: &[u8]) -> Result<Self, Fault> {
        let at = |offset: usize| Fields(message.get(offset..).unwrap_or_default());
        let bytes = |place: usize| at(at(place).size(2)?).take(2 * at(place + 2).size(2)?);
        let text = |place: usize| utf16(bytes(place)?);
        let refuse = |feature: &str| Err(Fault::Refused(Error::unsupported(feature)));

        let tds_version = (at(4).unsigned(4)? as u32).min(TDS_7_4);
        if tds_version < TDS_7_3 {
            return refuse("A TDS version below 7.3");
        }
        let language = text(LANGUAGE)?;
        if at(25).byte()? & 0x80 != 0 {
            return refuse("Integrated authentication");
        } else if !bytes(ATTACHED_FILE)?.is_empty() {
            return refuse("Attaching a database file at login");
        } else if !bytes(NEW_PASSWORD)?.is_empty() {
            return refuse("Changing the password at login");
        } else if !["", "us_english", "english"]
            .iter()
            .any(|known| language.eq_ignore_ascii_case(known))
        {
            return refuse("A language other than us_english");
        }
        let unscrambled: Vec<_> =
            bytes(PASSWORD)?.iter().map(|byte| (byte ^ 0xA5).rotate_left(4)).collect();
        Ok(Self {
            tds_version,
            packet_bytes: match at(8).size(4)? {
                0 => DEFAULT_PACKET_BYTES,
                asked => asked.clamp(PACKET_BYTES.0, PACKET_BYTES.1),
            },
            user: text(USER)?,
            password: utf16(&unscrambled)?,
            database: text(DATABASE)?,
            application: text(APPLICATION)?,
            host: text(HOST)?,
        })
    }
}
