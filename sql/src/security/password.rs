//! Passwords, of which only Argon2id hashes are stored.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};

use crate::{Error, Result};

const MAX_CHARS: usize = 128;
/// Under `CHECK_POLICY`, the fewest characters and the fewest sorts of them.
const POLICY_CHARS: usize = 8;
const POLICY_SORTS: usize = 3;
/// A shorter name may be part of a password by chance.
const SHORTEST_TELLING_NAME: usize = 3;

pub(super) fn hash(password: &str) -> Result<String> {
    if !(1..=MAX_CHARS).contains(&password.chars().count()) {
        let number = if password.is_empty() { 15116 } else { 15117 };
        return Err(Error::new(number, format!("A password has 1 to {MAX_CHARS} characters.")));
    }
    match Argon2::default().hash_password(password.as_bytes()) {
        Ok(hash) => Ok(hash.to_string()),
        Err(cause) => Err(Error::new(15119, format!("The password could not be hashed: {cause}."))),
    }
}

pub(super) fn verify(stored: Option<&str>, password: &str) -> bool {
    match stored.and_then(|stored| PasswordHash::new(stored).ok()) {
        Some(stored) => Argon2::default().verify_password(password.as_bytes(), &stored).is_ok(),
        None => {
            // The same work, so that the time does not tell which logins exist.
            std::hint::black_box(Argon2::default().hash_password(password.as_bytes()).is_ok());
            false
        }
    }
}

/// Refuses a password that a login with `CHECK_POLICY` may not have.
pub(super) fn check_strength(password: &str, login: &str) -> Result<()> {
    let sorts: [fn(char) -> bool; 4] =
        [char::is_uppercase, char::is_lowercase, char::is_numeric, |other| {
            !other.is_alphanumeric()
        }];
    let holds_name = password.to_lowercase().contains(&login.to_lowercase());
    let (number, rule) = if password.chars().count() < POLICY_CHARS {
        (15116, format!("have at least {POLICY_CHARS} characters"))
    } else if sorts.into_iter().filter(|sort| password.contains(sort)).count() < POLICY_SORTS {
        (
            15118,
            format!("mix at least {POLICY_SORTS} of capitals, small letters, digits and symbols"),
        )
    } else if holds_name && login.chars().count() >= SHORTEST_TELLING_NAME {
        (15118, "not hold the login's name".to_owned())
    } else {
        return Ok(());
    };
    Err(Error::new(number, format!("Under CHECK_POLICY, a password must {rule}.")))
}
