//! The subcommands, one file each.

mod changes;
mod completions;
mod import;

use clap::Subcommand;

use crate::failure::Failure;

#[derive(Subcommand)]
pub(crate) enum Command {
    Import(import::Import),
    Changes(changes::Changes),
    Completions(completions::Completions),
}

impl Command {
    pub(crate) fn run(self) -> Result<(), Failure> {
        match self {
            Self::Import(command) => command.run(),
            Self::Changes(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}
