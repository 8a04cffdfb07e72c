//! `rowtide verify`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use rowtide::Access;

use crate::failure::Failure;
use crate::{console, store};

/// Check every checksum of a store, and every index against its table
#[derive(Args)]
#[command(after_help = "\
It changes nothing, and a writer may go on meanwhile. Damage ends it with status 1 and the file's name.

Examples:
  rowtide verify shop")]
pub(crate) struct Verify {
    /// The store's directory
    #[arg(value_hint = ValueHint::DirPath)]
    store: PathBuf,
}

impl Verify {
    pub(crate) fn run(self) -> Result<(), Failure> {
        store::open(&self.store, Access::ReadOnly)?.verify()?;
        console::say(format_args!("{} is sound", self.store.display()));
        Ok(())
    }
}
