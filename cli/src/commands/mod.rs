//! The subcommands, one file each.

mod backup;
mod changes;
mod completions;
mod consumer;
mod export;
mod import;
mod salvage;
mod serve;
mod sql;
mod status;
mod tail;
mod verify;

use clap::Subcommand;

use crate::failure::Failure;

#[derive(Subcommand)]
pub(crate) enum Command {
    Import(import::Import),
    Changes(changes::Changes),
    Sql(sql::Sql),
    Tail(tail::Tail),
    Consumer(consumer::Consumer),
    Export(export::Export),
    Serve(serve::Serve),
    Status(status::Status),
    Verify(verify::Verify),
    Backup(backup::Backup),
    Salvage(salvage::Salvage),
    Completions(completions::Completions),
}

impl Command {
    pub(crate) fn run(self) -> Result<(), Failure> {
        match self {
            Self::Import(command) => command.run(),
            Self::Changes(command) => command.run(),
            Self::Sql(command) => command.run(),
            Self::Tail(command) => command.run(),
            Self::Consumer(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Serve(command) => command.run(),
            Self::Status(command) => command.run(),
            Self::Verify(command) => command.run(),
            Self::Backup(command) => command.run(),
            Self::Salvage(command) => command.run(),
            Self::Completions(command) => command.run(),
        }
    }
}
