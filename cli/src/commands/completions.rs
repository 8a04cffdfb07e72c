//! `rowtide completions`.

use std::io::{self, Write};

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::Cli;
use crate::failure::Failure;

/// Print a script that makes a shell complete rowtide's commands and options
#[derive(Args)]
#[command(after_help = "\
Examples:
  source <(rowtide completions bash)
  rowtide completions fish > ~/.config/fish/completions/rowtide.fish")]
pub(crate) struct Completions {
    /// The shell to write it for
    shell: Shell,
}

impl Completions {
    pub(crate) fn run(self) -> Result<(), Failure> {
        // The generator panics if it cannot write, so it is kept away from the pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "rowtide", &mut script);
        Ok(io::stdout().write_all(&script)?)
    }
}
