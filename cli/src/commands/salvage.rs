//! `rowtide salvage`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use rowtide::cdc::Loss;
use rowtide::{Options, Store};

use crate::console;
use crate::failure::Failure;

/// Mend damaged change files from the log, and give up the changes that it no longer has
#[derive(Args)]
#[command(after_help = "\
An instance loses all its changes up to the last damaged one, as if they had been cleaned up, so
first read what you still need. No table's rows are touched; for damaged tables, restore a backup.

Examples:
  rowtide salvage shop")]
pub(crate) struct Salvage {
    /// The store's directory
    #[arg(value_hint = ValueHint::DirPath)]
    store: PathBuf,
}

impl Salvage {
    pub(crate) fn run(self) -> Result<(), Failure> {
        let losses = Store::salvage(&self.store, Options::default())?;
        for Loss { database, instance, through, .. } in &losses {
            console::say(format_args!("{database}.{instance} gave up its changes up to {through}"));
        }
        if losses.is_empty() {
            console::say("no change was given up");
        }
        Ok(())
    }
}
