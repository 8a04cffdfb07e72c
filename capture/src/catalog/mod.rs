//! What is captured and how, kept as entries of the engine's catalog.
//!
//! Entries change only in transactions, so every setting is ordered with the rows in the log, and
//! an entry's `created` stamp is the exact LSN from which it holds.

mod column_list;
mod database;
mod ddl_history;
mod definition;
mod enable;
mod filegroup;
mod guard;
mod instance;
mod job;
mod job_settings;
mod narrowing;
mod options;

use std::path::Path;

use rkyv::api::high::{HighDeserializer, HighValidator};
use rkyv::bytecheck::CheckBytes;
use rkyv::{Archive, Deserialize, rancor};
use rowtide_engine::types::fold_name;
pub(crate) use rowtide_engine::types::same_name;
use rowtide_engine::{Entry, Transaction, env};

pub use column_list::parse_column_list;
pub use database::{Outcome, is_enabled};
pub use ddl_history::DdlEvent;
pub use enable::Enabled;
pub use filegroup::filegroups;
pub use instance::{CapturedColumn, Instance, convert_forward, is_tracked};
pub use job::{Job, JobKind, jobs};
pub use job_settings::{JobChanges, JobSetting, JobSettings};
pub use options::{CaptureOptions, NetChanges, Retention};

pub(crate) use database::{DatabaseRecord, LaneId};
pub(crate) use ddl_history::{ddl_commits, revalued_at};
pub(crate) use guard::Guard;
pub(crate) use job::{JobRecord, stopped_at};

use crate::error::Result;

/// The key of something that has a name within a database.
fn scoped_key(database: &str, name: &str) -> String {
    format!("{}\0{}", fold_name(database), fold_name(name))
}

fn decode<T>(entry: &Entry) -> Result<T>
where
    T: Archive,
    T::Archived: for<'a> CheckBytes<HighValidator<'a, rancor::Error>>
        + Deserialize<T, HighDeserializer<rancor::Error>>,
{
    Ok(env::unarchive(entry.value(), Path::new("the catalog"))?)
}

/// Runs `edit`, and undoes all of it if it fails.
pub(crate) fn atomically<T>(
    tx: &mut Transaction,
    edit: impl FnOnce(&mut Transaction) -> Result<T>,
) -> Result<T> {
    let before = tx.savepoint();
    let outcome = edit(tx);
    if outcome.is_err() {
        tx.rollback_to(&before)?;
    }
    outcome
}
