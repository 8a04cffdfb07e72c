//! `ALTER DATABASE .. SET`. An option is enforced, or cannot change a result, or is refused.

use rowtide::Catalog;

use super::{Database, records};
use crate::{Error, Result};

/// Options that are a single word, each with the setting that it is a value of.
const WORDS: [(&str, &str); 7] = [
    ("ONLINE", "STATE"),
    ("OFFLINE", "STATE"),
    ("READ_WRITE", "UPDATEABILITY"),
    ("READ_ONLY", "UPDATEABILITY"),
    ("MULTI_USER", "USER_ACCESS"),
    ("SINGLE_USER", "USER_ACCESS"),
    ("RESTRICTED_USER", "USER_ACCESS"),
];

/// Options about storage, plans and features that Rowtide lacks, and defaults for `SET` options that
/// every session overrides.
const INERT: &str = "ACCELERATED_DATABASE_RECOVERY ALLOW_SNAPSHOT_ISOLATION ANSI_NULL_DEFAULT ANSI_NULLS \
    ANSI_PADDING ANSI_WARNINGS ARITHABORT AUTO_CLOSE AUTO_CREATE_STATISTICS AUTO_SHRINK \
    AUTO_UPDATE_STATISTICS AUTO_UPDATE_STATISTICS_ASYNC AUTOMATIC_TUNING COMPATIBILITY_LEVEL \
    CONCAT_NULL_YIELDS_NULL DATE_CORRELATION_OPTIMIZATION DISABLE_BROKER ENABLE_BROKER \
    FILESTREAM HONOR_BROKER_PRIORITY MIXED_PAGE_ALLOCATION OPTIMIZED_LOCKING PAGE_VERIFY PARAMETERIZATION \
    QUERY_STORE QUOTED_IDENTIFIER READ_COMMITTED_SNAPSHOT RECOVERY RECURSIVE_TRIGGERS TARGET_RECOVERY_TIME \
    TORN_PAGE_DETECTION";

/// Options that may only be turned off.
const ALWAYS_OFF: &str = "CHANGE_TRACKING CONTAINMENT CURSOR_CLOSE_ON_COMMIT DB_CHAINING DELAYED_DURABILITY \
    ENCRYPTION NUMERIC_ROUNDABORT TRUSTWORTHY";

impl Database {
    /// The value that an option was set to, in upper case. `STATE`, `UPDATEABILITY` and `USER_ACCESS`
    /// hold the options that are a single word.
    pub(crate) fn option(&self, name: &str) -> Option<&str> {
        self.options.iter().find(|(option, _)| option == name).map(|(_, value)| value.as_str())
    }

    /// Whether only its owners may use it.
    pub(crate) fn is_restricted(&self) -> bool {
        self.option("USER_ACCESS") == Some("RESTRICTED_USER")
    }

    fn is_offline(&self) -> bool {
        self.option("STATE") == Some("OFFLINE")
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.option("UPDATEABILITY") == Some("READ_ONLY")
    }

    pub(super) fn takes_writes(&self) -> bool {
        !self.is_offline() && !self.is_read_only()
    }

    /// Refuses any use of a database that is offline, and writes to one that is read-only.
    pub(crate) fn check_state(catalog: &Catalog, name: &str, writing: bool) -> Result<()> {
        match records::get::<Self>(catalog, &[name])? {
            Some(database) if database.is_offline() => {
                Err(Error::new(942, format!("The database '{name}' is offline.")).with_severity(14))
            }
            Some(database) if writing && database.is_read_only() => {
                Err(Error::new(3906, format!("The database '{name}' is read-only.")))
            }
            _ => Ok(()),
        }
    }
}

pub(super) fn set(database: &mut Database, option: &str, value: &str) -> Result<()> {
    let among = |options: &str| options.split(' ').any(|known| known == option);
    let is_off = matches!(value, "OFF" | "NONE" | "DISABLED");
    let (option, value) = match WORDS.iter().find(|(word, _)| *word == option) {
        Some(_) if database.is_system() => {
            return Err(Error::new(
                5058,
                format!("{option} cannot be set in '{}'.", database.name),
            ));
        }
        Some(&(word, setting)) => (setting, word),
        None if among(INERT) || (among(ALWAYS_OFF) && is_off) => (option, value),
        None if (option, value) == ("CURSOR_DEFAULT", "GLOBAL") => (option, value),
        None => {
            return Err(Error::unsupported(
                format!("the database option {option} {value}").trim_end(),
            ));
        }
    };
    if option == "USER_ACCESS" {
        database.sole_use = (value == "SINGLE_USER").then(|| fastrand::u64(..));
    }
    database.options.retain(|(known, _)| known != option);
    database.options.push((option.to_owned(), value.to_owned()));
    Ok(())
}
