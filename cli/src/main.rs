//! The `rowtide` command. It reads arguments and prints; the libraries do the work.
//!
//! Data goes to standard output. Messages, progress and errors go to standard error.

mod commands;
mod console;
mod draft;
mod failure;
mod output;
mod progress;
mod span;
mod store;

use std::process::ExitCode;

use clap::Parser;

/// An embedded table store whose every commit is also a change stream
#[derive(Parser)]
#[command(name = "rowtide", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

const EXAMPLES: &str = "\
Examples:
  rowtide import shop orders monday.csv --key id
  rowtide import shop orders tuesday.csv --mode sync
  rowtide changes shop orders --net
  rowtide tail shop --follow
  rowtide sql shop -c 'SELECT * FROM orders'

Exit status: 0, 1 for a failure, 2 for a wrong call.";

fn main() -> ExitCode {
    Cli::parse().command.run().map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
