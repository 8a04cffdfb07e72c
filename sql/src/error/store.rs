//! SQL Server's numbers for the errors of the engine, capture and queries. The text stays theirs.

use std::fmt::Display;

use rowtide::cdc::{self, JobKind, JobSetting};
use rowtide::held::NoRoom;
use rowtide::types::{Kind, Type, ValueError};
use rowtide::{DefinitionError, EngineError, Generated, IndexKind, QueryError};

use super::Error;

/// The cause's own words, as a sentence.
fn sentence(number: u32, cause: &impl Display) -> Error {
    let mut text = format!("{cause}.");
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    Error::new(number, text)
}

impl From<ValueError> for Error {
    fn from(cause: ValueError) -> Self {
        sentence(value_error_number(&cause), &cause)
    }
}

/// SQL Server's number for a value that does not convert or fit.
pub(crate) fn value_error_number(cause: &ValueError) -> u32 {
    match cause {
        ValueError::Overflow { to, .. } => match to.kind() {
            Kind::Date | Kind::Time | Kind::DateTime | Kind::DateTimeOffset => 242,
            _ => 8115,
        },
        ValueError::BadText { to, .. } => match to {
            Type::Bit | Type::TinyInt | Type::SmallInt | Type::Int => 245,
            Type::Money | Type::SmallMoney => 235,
            Type::SmallDateTime => 295,
            Type::Uuid => 8169,
            Type::BigInt | Type::Decimal { .. } | Type::Real | Type::Float => 8114,
            _ => 241,
        },
        ValueError::TooLong { .. } => 2628,
        ValueError::Inexact { .. } => 8115,
        ValueError::NoSuchTime { .. } => 242,
        ValueError::WrongType { .. } | ValueError::UnsupportedArrow { .. } => 206,
        ValueError::NoConversion { .. } => 529,
        ValueError::InvalidBytes { .. } => 824,
        ValueError::InvalidType { .. } => 2717,
        ValueError::UnknownType { .. } => 2715,
    }
}

impl From<NoRoom> for Error {
    fn from(NoRoom(cause): NoRoom) -> Self {
        let text = format!(
            "The statement's rows exceed the memory budget, and a temporary file cannot take them: \
             {cause}. Make room in the temporary directory, or raise the budget."
        );
        Self::new(1105, text).with_severity(17)
    }
}

impl From<EngineError> for Error {
    fn from(cause: EngineError) -> Self {
        let number = match cause {
            EngineError::Refused(refusal) => return refused(refusal),
            EngineError::InBatch { source, .. } => return (*source).into(),
            EngineError::Conflict => 3960,
            // The engine's remedy is a Rust call, and scripts look for the words "duplicate key".
            EngineError::DuplicateKey { table, index, kind, key } => {
                let is_index = matches!(kind, IndexKind::Unique | IndexKind::UniqueUnlessNull);
                let text = format!(
                    "Table {table} would have the duplicate key ({key}) in {index}; use another key, or update the row that has it."
                );
                return Self::new(if is_index { 2601 } else { 2627 }, text);
            }
            EngineError::NullNotAllowed { .. } => return sentence(515, &cause).with_state(2),
            EngineError::ForeignKey { .. } => return sentence(547, &cause).with_state(0),
            EngineError::Value { ref source, .. } => value_error_number(source),
            EngineError::GeneratedColumn { generated: Generated::Identity, .. } => 544,
            EngineError::GeneratedColumn { generated: Generated::RowVersion, .. } => 273,
            EngineError::WrongCount { .. } => 213,
            EngineError::NoSuchTable { .. } => 208,
            EngineError::NoSuchColumn { .. } => 207,
            EngineError::NoSuchConstraint { .. } => 3728,
            EngineError::RepeatedColumn { .. } => 1909,
            EngineError::Definition { ref problem, .. } => definition_number(problem),
            EngineError::Limit { .. } => 511,
            EngineError::StaleSavepoint => 6401,
            EngineError::ReadOnly => 3906,
            EngineError::Closed => 6005,
            EngineError::OutcomeUnknown { .. } | EngineError::Stopped { .. } => 9001,
            EngineError::Corrupt { .. } | EngineError::UnknownVersion { .. } => 824,
            EngineError::Io { .. } => 823,
            _ => INTERNAL,
        };
        sentence(number, &cause)
    }
}

/// The number of errors that no T-SQL statement should be able to cause.
const INTERNAL: u32 = 8624;

/// A failure of capture itself, which SQL Server reports as one of its log scan.
pub(crate) const SCAN_FAILED: u32 = 22859;
/// The Agent's refusal to start or stop a job.
pub(crate) const AGENT_REFUSED: u32 = 22022;

/// What a rule of T-SQL's or capture's guard raised inside the engine.
fn refused(refusal: Box<dyn std::error::Error + Send + Sync>) -> Error {
    match refusal.downcast::<Error>().map_err(|other| other.downcast::<cdc::Error>()) {
        Ok(ours) => *ours,
        Err(Ok(of_capture)) => (*of_capture).into(),
        Err(Err(other)) => sentence(INTERNAL, &other),
    }
}

fn definition_number(problem: &DefinitionError) -> u32 {
    match problem {
        DefinitionError::TableExists | DefinitionError::NameTaken { .. } => 2714,
        DefinitionError::EmptyName => 1038,
        DefinitionError::NoColumns => 4923,
        DefinitionError::ColumnExists { .. } => 2705,
        DefinitionError::SecondPrimaryKey => 1779,
        DefinitionError::SecondIdentity { .. } => 2744,
        DefinitionError::SecondRowVersion { .. } => 2738,
        DefinitionError::BadIdentity { .. } => 2749,
        DefinitionError::UnindexableType { .. } => 1919,
        DefinitionError::NullableKey { .. } => 8111,
        DefinitionError::ColumnInUse { .. } => 5074,
        DefinitionError::GeneratedColumn { .. } => 4928,
        DefinitionError::Referenced { .. } => 3726,
        DefinitionError::NoParentKey { .. } => 1776,
        DefinitionError::ParentTypeDiffers { .. } => 1778,
        DefinitionError::CannotSetNull { .. } => 1761,
        DefinitionError::CascadeCycle { .. } => 1785,
        _ => INTERNAL,
    }
}

impl From<cdc::Error> for Error {
    fn from(cause: cdc::Error) -> Self {
        use cdc::Error as Cdc;
        let number = match cause {
            Cdc::Engine(cause) => return cause.into(),
            Cdc::SystemDatabase { .. } => 22989,
            Cdc::DatabaseNotEnabled { .. } => 22901,
            Cdc::EmptyName { .. } => 22963,
            Cdc::NoSuchTable { .. } => 22931,
            Cdc::ReservedSchema { .. } => 22974,
            Cdc::InstanceNameTooLong { .. } => 22927,
            Cdc::InvalidInstanceName { .. } => 22932,
            Cdc::InstanceNameTaken { .. } | Cdc::InstanceDiffers { .. } => 22926,
            Cdc::TooManyInstances { .. } => 22962,
            Cdc::EmptyRoleName => 22907,
            Cdc::InvalidRoleName { .. } => 22938,
            Cdc::NoSuchFilegroup { .. } => 22973,
            Cdc::FilegroupExists { .. } => 5035,
            Cdc::FilegroupInUse { .. } => 5042,
            Cdc::NoSuchIndex { .. } => 22928,
            Cdc::IndexNotUnique { .. } => 22929,
            Cdc::NullableKeyColumn { .. } => 22838,
            Cdc::NetChangesNeedKey { .. } => 22939,
            Cdc::TooManyKeyColumns { .. } => 22865,
            Cdc::UnclosedQuote { .. } => 22965,
            Cdc::MalformedColumnList { .. } | Cdc::NoSuchColumn { .. } => 22942,
            Cdc::ReservedColumnName { .. } => 22975,
            Cdc::KeyColumnNotCaptured { .. } => 22943,
            Cdc::TooManyColumns { .. } => 22925,
            Cdc::TableNotTracked { .. } => 22985,
            Cdc::InstanceOfOtherTable { .. } => 22960,
            Cdc::NoSuchInstance { .. } => 22981,
            Cdc::NoSuchConsumer { .. } | Cdc::InvalidConsumerName { .. } => 15165,
            Cdc::ConsumersBusy => 1222,
            Cdc::InstanceHeld { .. } | Cdc::ValuesUnseen { .. } => 22833,
            Cdc::NoSuchJob { .. } => 22997,
            Cdc::SettingOfOtherJob { job: JobKind::Cleanup, .. } => 22996,
            Cdc::SettingOfOtherJob { .. } => 22995,
            Cdc::SettingOutOfRange { setting, .. } => setting_number(setting),
            Cdc::JobRunning { .. } | Cdc::JobNotRunning { .. } => AGENT_REFUSED,
            Cdc::ScanWhileJobRuns { .. } => 22903,
            Cdc::MarkIsNoCommit { .. } => 22964,
            Cdc::MarkBelowCurrent { .. } => 22957,
            Cdc::TruncateTracked { .. } => 4711,
            // Scripts know this refusal by the word.
            Cdc::RenameCapturedColumn { .. } => {
                return Self::new(4928, format!("The column is 'REPLICATED': {cause}."));
            }
            Cdc::MoveTracked { .. } => 4928,
            Cdc::IdentifyingConstraint { .. } => 22979,
            Cdc::IdentifyingIndex { .. } => 22983,
            Cdc::IdentifyingColumn { .. } => 5074,
            Cdc::ChangesWouldNotFit { ref source, .. } => value_error_number(source),
            _ => SCAN_FAILED,
        };
        sentence(number, &cause)
    }
}

pub(crate) fn setting_number(setting: JobSetting) -> u32 {
    match setting {
        JobSetting::MaxTransactions => 22991,
        JobSetting::MaxScans => 22970,
        JobSetting::Continuous => 22998,
        JobSetting::PollingSeconds => 22990,
        JobSetting::RetentionMinutes => 22994,
        JobSetting::Threshold => 22850,
    }
}

impl From<QueryError> for Error {
    fn from(cause: QueryError) -> Self {
        let number = match cause {
            QueryError::Capture(cause) => return cause.into(),
            _ if cause.is_bad_argument() => return bad_range(&cause),
            QueryError::NoNetChanges { .. } => 208,
            QueryError::NoSuchColumn { .. } => 207,
            QueryError::Conversion { ref source, .. } => value_error_number(source),
            QueryError::Spill(_) => 1105,
            _ => INTERNAL,
        };
        sentence(number, &cause)
    }
}

/// The refusal of a CDC query function's arguments.
pub(crate) fn bad_range(cause: &impl Display) -> Error {
    sentence(313, cause).with_state(3)
}
