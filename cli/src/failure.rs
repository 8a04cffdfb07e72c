//! How a command ends when it cannot do its job.

use std::error::Error;
use std::io;
use std::process::ExitCode;

use rowtide_io::OutputError;

use crate::console;

/// Any error converts to this with `?`.
#[derive(Debug)]
pub(crate) enum Failure {
    /// The work failed: status 1.
    Error(String),
    /// The arguments ask for something impossible: status 2.
    Usage(String),
    /// The work failed and the command has said why: status 1.
    Reported,
    /// The reader of the output has gone, as `head` does: status 0, and no message.
    ClosedPipe,
}

impl Failure {
    pub(crate) fn report(self) -> ExitCode {
        if let Self::Error(message) | Self::Usage(message) = &self {
            console::say(format_args!("error: {message}"));
        }
        match self {
            Self::ClosedPipe => ExitCode::SUCCESS,
            Self::Error(_) | Self::Reported => ExitCode::FAILURE,
            Self::Usage(_) => ExitCode::from(2),
        }
    }
}

impl<E: Error + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        let error: &(dyn Error + 'static) = &error;
        let cause = match error.downcast_ref() {
            Some(OutputError::Io(cause)) => Some(cause),
            _ => error.downcast_ref::<io::Error>(),
        };
        match cause.map(io::Error::kind) {
            Some(io::ErrorKind::BrokenPipe) => Self::ClosedPipe,
            _ => Self::Error(error.to_string()),
        }
    }
}
