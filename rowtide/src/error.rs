//! One error for all layers, so that `?` works across them.

use crate::{EngineError, QueryError, cdc};

/// The result of a store's calls.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. An error is always the variant of the layer in which it arose.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Of tables, transactions or files.
    #[error(transparent)]
    Engine(EngineError),

    /// Of capture instances and jobs, also when they refuse DDL.
    #[error(transparent)]
    Capture(cdc::Error),

    /// Of a query for changes.
    #[error(transparent)]
    Query(QueryError),

    /// A name fits no capture instance and no table.
    #[error("there is no table or capture instance {name}; check the name")]
    UnknownName {
        /// The name given.
        name: String,
    },

    /// A name fits several capture instances.
    #[error("{name} could mean any of the capture instances {}; name one of them", candidates.join(", "))]
    AmbiguousName {
        /// The name given.
        name: String,
        /// Each as `database.instance`.
        candidates: Vec<String>,
    },
}

impl From<EngineError> for Error {
    fn from(error: EngineError) -> Self {
        match error {
            EngineError::Refused(refusal) => match refusal.downcast() {
                Ok(refusal) => Self::Capture(*refusal),
                Err(other) => Self::Engine(EngineError::Refused(other)),
            },
            error => Self::Engine(error),
        }
    }
}

impl From<cdc::Error> for Error {
    fn from(error: cdc::Error) -> Self {
        EngineError::from(error).into()
    }
}

impl From<QueryError> for Error {
    fn from(error: QueryError) -> Self {
        match error {
            QueryError::Capture(error) => error.into(),
            error => Self::Query(error),
        }
    }
}
