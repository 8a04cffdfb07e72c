//! The administrator's password, of which there is no default.

use rowtide::Store;
use rowtide_sql::{has_password, set_password};

use crate::StartError;

/// Thirty-two characters that no shell or connection string treats specially, and none of which
/// looks like another.
const ALPHABET: &[u8; 32] = b"abcdefghijkmnpqrstuvwxyz23456789";
/// At five bits each.
const LENGTH: usize = 24;

/// Gives `sa` the password `given`. Without one, if `sa` has none yet, makes one up and returns it:
/// only its hash is stored, so this is the one time that it can be shown.
pub fn ensure_sa_password(
    store: &Store,
    given: Option<&str>,
) -> Result<Option<String>, StartError> {
    if let Some(given) = given {
        set_password(store, "sa", given)?;
        return Ok(None);
    }
    if has_password(store, "sa")? {
        return Ok(None);
    }
    let mut random = [0; LENGTH];
    crate::tls::provider().secure_random.fill(&mut random).map_err(rustls::Error::from)?;
    let password: String = random
        .iter()
        .map(|&byte| char::from(ALPHABET[usize::from(byte) % ALPHABET.len()]))
        .collect();
    set_password(store, "sa", &password)?;
    Ok(Some(password))
}
