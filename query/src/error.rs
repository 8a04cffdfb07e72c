//! Why a query was refused or failed.

use std::io;

use rowtide_engine::Lsn;
use rowtide_engine::types::ValueError;

/// The result of a query call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a query was refused or failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what its fields are")]
pub enum Error {
    #[error(
        "the changes of {instance} from {asked} were cleaned up, and the lowest LSN kept is {min}; \
         start again from a snapshot, and keep changes longer"
    )]
    CleanedUp { instance: String, asked: Lsn, min: Lsn },

    #[error(
        "the range starts at {asked}, before the capture of {instance} began at {min}; start there or later"
    )]
    BeforeStart { instance: String, asked: Lsn, min: Lsn },

    #[error(
        "the range reaches {asked}, past the highest LSN captured for {instance}, which is {max}; {}",
        if *capture_stopped { "start the capture job, or end there" } else { "end there or earlier" }
    )]
    PastEnd { instance: String, asked: Lsn, max: Lsn, capture_stopped: bool },

    #[error(
        "the range's bounds are reversed: it starts at {from} and ends at {to}; give the lower LSN first"
    )]
    Reversed { from: Lsn, to: Lsn },

    #[error("the {bound} of the range is NULL, as when no commit matches a time; give an LSN")]
    NullBound { bound: &'static str },

    #[error("{given:?} is not an option here; use one of: {expected}")]
    UnknownOption { given: String, expected: String },

    #[error(
        "{instance} does not offer net changes; enable capture with net changes, on a table with a key"
    )]
    NoNetChanges { instance: String },

    #[error(
        "the changes of {instance} have no column {column}; check the name and the captured columns"
    )]
    NoSuchColumn { instance: String, column: String },

    #[error(
        "an older change of column {column} of {instance} does not fit its present type: {source}"
    )]
    Conversion { instance: String, column: String, source: Box<ValueError> },

    #[error(
        "cannot use a temporary file for net changes that exceed the memory budget: {0}; \
         make room in the temporary directory, raise the budget, or read a shorter range"
    )]
    Spill(#[source] io::Error),

    #[error(
        "a feed with no name has no position to acknowledge and no lag to cap; open it as a consumer"
    )]
    UnnamedFeed,

    #[error(
        "net changes cannot start inside a transaction, where the feed's position is; read on to its end without net mode"
    )]
    CursorInsideCommit,

    #[error("the feed's position is inside a round of net changes; read on to its end in net mode")]
    CursorInsideRound,

    #[error("cannot form an Arrow batch: {0}")]
    Arrow(#[from] arrow_schema::ArrowError),

    #[error(transparent)]
    Capture(#[from] rowtide_capture::Error),
}

impl Error {
    /// Whether the range or the option was wrong: the cases of SQL Server's error 313.
    pub fn is_bad_argument(&self) -> bool {
        matches!(
            self,
            Self::CleanedUp { .. }
                | Self::BeforeStart { .. }
                | Self::PastEnd { .. }
                | Self::Reversed { .. }
                | Self::NullBound { .. }
                | Self::UnknownOption { .. }
        )
    }
}

impl From<rowtide_engine::Error> for Error {
    fn from(error: rowtide_engine::Error) -> Self {
        Self::Capture(error.into())
    }
}

/// The choice that `text` names, whatever its letter case and the spaces around it.
pub(crate) fn parse_option<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
    found.map(|&(_, choice)| choice).ok_or_else(|| Error::UnknownOption {
        given: text.to_owned(),
        expected: Vec::from_iter(choices.iter().map(|&(name, _)| name)).join(", "),
    })
}
