//! `rowtide backup`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use rowtide::Access;

use crate::failure::Failure;
use crate::{console, store};

/// Copy a store, consistently, while writes go on
#[derive(Args)]
#[command(after_help = "\
The copy is a store. To restore it, use it, or move it into the original's place.

Examples:
  rowtide backup shop backups/monday")]
pub(crate) struct Backup {
    /// The store's directory
    #[arg(value_hint = ValueHint::DirPath)]
    store: PathBuf,

    /// A new or empty directory for the copy
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    copy: PathBuf,
}

impl Backup {
    pub(crate) fn run(self) -> Result<(), Failure> {
        let lsn = store::open(&self.store, Access::ReadOnly)?.backup(&self.copy)?;
        console::say(format_args!("{} has every commit up to {lsn}", self.copy.display()));
        Ok(())
    }
}
