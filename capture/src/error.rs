//! What capture refuses or fails at. Each refusal of SQL Server's is a variant of its own.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use rowtide_engine::Lsn;
use rowtide_engine::types::{Type, ValueError};

use crate::catalog::{JobKind, JobSetting};

/// The result of a capture call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a capture call failed. A refusal changes nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what its fields are")]
pub enum Error {
    #[error(transparent)]
    Engine(#[from] rowtide_engine::Error),

    #[error("capture has failed: {0}; remove the cause and reopen the store")]
    Failed(Arc<Error>),

    #[error("a capture task panicked: {message}")]
    Panicked { message: String },

    #[error("cannot start a capture thread: {0}")]
    Thread(#[source] std::io::Error),

    #[error(
        "the changes of the system database {database} cannot be captured; use another database"
    )]
    SystemDatabase { database: String },

    #[error("change data capture is not enabled in database {database}; enable it there first")]
    DatabaseNotEnabled { database: String },

    #[error("the {what} is empty; give a name")]
    EmptyName { what: &'static str },

    #[error("there is no table {table}; check the name")]
    NoSuchTable { table: String },

    #[error(
        "table {table} is in the schema cdc, whose tables cannot be captured; move it to another schema"
    )]
    ReservedSchema { table: String },

    #[error(
        "the capture instance name {instance} has more than {limit} characters; choose a shorter one"
    )]
    InstanceNameTooLong { instance: String, limit: usize },

    #[error("{instance:?} cannot name a capture instance; use printable characters")]
    InvalidInstanceName { instance: String },

    #[error("capture instance {instance} already exists, for table {table}; choose another name")]
    InstanceNameTaken { instance: String, table: String },

    #[error("table {table} already has two capture instances; disable one first")]
    TooManyInstances { table: String },

    #[error(
        "capture instance {instance} already exists, but {difference}; match it, or choose another name"
    )]
    InstanceDiffers { instance: String, difference: String },

    #[error("the gating role's name is empty; name a role, or give none")]
    EmptyRoleName,

    #[error("{role:?} cannot name a role; use at most 128 printable characters")]
    InvalidRoleName { role: String },

    #[error("database {database} has no filegroup {filegroup}; add it first")]
    NoSuchFilegroup { database: String, filegroup: String },

    #[error("database {database} already has a filegroup {filegroup}; choose another name")]
    FilegroupExists { database: String, filegroup: String },

    #[error(
        "filegroup {filegroup} holds the changes of capture instance {instance}; disable that first"
    )]
    FilegroupInUse { filegroup: String, instance: String },

    #[error("table {table} has no index {index}; check the name")]
    NoSuchIndex { table: String, index: String },

    #[error(
        "index {index} of {table} is not unique, so it cannot identify rows; name a unique index"
    )]
    IndexNotUnique { table: String, index: String },

    #[error(
        "index {index} of {table} cannot identify rows, as its column {column} allows NULL; make it NOT NULL"
    )]
    NullableKeyColumn { table: String, index: String, column: String },

    #[error(
        "net changes need a key, and {table} has none; add a primary key, or name a unique index"
    )]
    NetChangesNeedKey { table: String },

    #[error(
        "index {index} of {table} has more than {limit} columns, too many for net changes; name a narrower one"
    )]
    TooManyKeyColumns { table: String, index: String, limit: usize },

    #[error("a quoted name is not closed in the column list {list:?}; close it")]
    UnclosedQuote { list: String },

    #[error("the column list {list:?} is not a list of names with commas between them")]
    MalformedColumnList { list: String },

    #[error("table {table} has no column {column} to capture; check the column list")]
    NoSuchColumn { table: String, column: String },

    #[error(
        "column {column} of {table} has a name that change tables reserve; rename it, or leave it out"
    )]
    ReservedColumnName { table: String, column: String },

    #[error(
        "net changes of {table} need its identifying column {column}; add it to the column list"
    )]
    KeyColumnNotCaptured { table: String, column: String },

    #[error("a capture instance of {table} can have at most {limit} columns; list fewer")]
    TooManyColumns { table: String, limit: usize },

    #[error("the changes of table {table} are not captured; enable capture on it first")]
    TableNotTracked { table: String },

    #[error("table {table} has no capture instance {instance}; check the name")]
    InstanceOfOtherTable { table: String, instance: String },

    #[error(
        "there is no capture instance {instance}; check the name, and that it has not been disabled"
    )]
    NoSuchInstance { instance: String },

    #[error(
        "consumer {consumer} has not finished reading capture instance {instance}; let it finish, or drop it"
    )]
    InstanceHeld { instance: String, consumer: String },

    #[error(
        "column {column} of {table} could get values that consumer {consumer} is never sent; \
         drop the consumer, alter the table, and let the consumer begin again with a snapshot"
    )]
    ValuesUnseen { table: String, column: String, consumer: String },

    #[error(
        "{consumer:?} cannot name a consumer; use up to {limit} ASCII letters, digits, _, - and ., starting with a letter or digit"
    )]
    InvalidConsumerName { consumer: String, limit: usize },

    #[error("there is no consumer {consumer}; check the name")]
    NoSuchConsumer { consumer: String },

    #[error(
        "the consumers' positions stay locked, as by an open transaction that has cleaned up; end it, and try again"
    )]
    ConsumersBusy,

    #[error(
        "consumer {consumer} has expired: changes of the commits from {from} to {to} were removed before it read them; \
         reset it, to begin again with a snapshot"
    )]
    ConsumerExpired { consumer: String, from: Lsn, to: Lsn },

    #[error(
        "consumer {consumer} follows {}, and not the capture instances that were asked for, even if they have those names; \
         reset it to change them", instances.join(", ")
    )]
    ConsumerFollowsOthers { consumer: String, instances: Vec<String> },

    #[error(
        "capture instance {instance}, which the feed follows, has been disabled; \
         open the feed with just its other tables, or begin again with a snapshot"
    )]
    InstanceGone { instance: String },

    #[error("the feed has no table to follow; enable capture on one, and name it")]
    NothingToFollow,

    #[error("table {table} has two capture instances, and a feed follows one; name it")]
    TwoInstancesInFeed { table: String },

    #[error(
        "changes of {instance} in the commits from {from} to {to} were cleaned up; \
         begin again with a snapshot, and name the consumer so that cleanup waits for it"
    )]
    ChangesLost { instance: String, from: Lsn, to: Lsn },

    #[error(
        "the feed would start at {asked}, before the capture of {instance} began at {began}; start there or later"
    )]
    StartsBeforeCapture { instance: String, asked: Lsn, began: Lsn },

    #[error("the feed would start at {asked}, past the last commit, {last}; start earlier")]
    StartsPastEnd { asked: Lsn, last: Lsn },

    #[error("{text:?} is not a cursor; give it whole, as the feed printed it")]
    MalformedCursor { text: String },

    #[error("the cursor is from another store; use that store, or begin again with a snapshot")]
    CursorOfOtherStore,

    #[error(
        "the cursor has seen a commit {lsn} that is not in this store's history, as after restoring a backup; \
         begin again with a snapshot"
    )]
    HistoriesParted { lsn: Lsn },

    #[error(
        "the cursor is from other capture instances, or one of them was disabled and enabled again; \
         follow the same ones, or begin again with a snapshot"
    )]
    CursorOfOtherInstances,

    #[error(
        "the cursor is not from consumer {consumer}, or is from before its reset; open its feed again, and use a cursor of that"
    )]
    CursorOfOtherConsumer { consumer: String },

    #[error("database {database} has no {job} job; add it first")]
    NoSuchJob { database: String, job: JobKind },

    #[error("the {job} job has no setting {setting}; leave it out")]
    SettingOfOtherJob { job: JobKind, setting: JobSetting },

    #[error("the setting {setting} cannot be {value}; give a number from {} to {}", setting.range().start(), setting.range().end())]
    SettingOutOfRange { setting: JobSetting, value: i64 },

    #[error("the {job} job of database {database} is already running; stop it first")]
    JobRunning { database: String, job: JobKind },

    #[error("the {job} job of database {database} is not running, so there is nothing to stop")]
    JobNotRunning { database: String, job: JobKind },

    #[error(
        "the capture job of database {database} is scanning the log; stop it before scanning by hand"
    )]
    ScanWhileJobRuns { database: String },

    #[error(
        "{mark} is not the LSN of a captured commit that is still kept; take one from the commit index"
    )]
    MarkIsNoCommit { mark: Lsn },

    #[error(
        "capture instance {instance} already starts at {current}; give a low water mark of at least that, not {mark}"
    )]
    MarkBelowCurrent { instance: String, mark: Lsn, current: Lsn },

    #[error(
        "table {table} is captured, and truncating it would log no changes; delete its rows instead"
    )]
    TruncateTracked { table: String },

    #[error(
        "column {column} of {table} is captured by {instance} and cannot be renamed; disable that instance first"
    )]
    RenameCapturedColumn { table: String, column: String, instance: String },

    #[error(
        "table {table} is captured by {instance} and cannot leave its database; disable that instance first"
    )]
    MoveTracked { table: String, instance: String },

    #[error(
        "constraint {constraint} identifies the rows of {table} for {instance}; disable that instance first"
    )]
    IdentifyingConstraint { table: String, constraint: String, instance: String },

    #[error(
        "index {index} identifies the rows of {table} for {instance}; disable that instance first"
    )]
    IdentifyingIndex { table: String, index: String, instance: String },

    #[error(
        "column {column} identifies the rows of {table} for {instance}; disable that instance first"
    )]
    IdentifyingColumn { table: String, column: String, instance: String },

    #[error(
        "capture instance {instance} has a change whose {column} would not fit {to}: {source}; \
         clean those changes up, or disable the instance"
    )]
    ChangesWouldNotFit { instance: String, column: String, to: Type, source: Box<ValueError> },
}

/// Lets capture calls run in an engine's `write`, where a conflict must stay a conflict.
impl From<Error> for rowtide_engine::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Engine(error) => error,
            refusal => Self::Refused(Box::new(refusal)),
        }
    }
}

impl Error {
    fn panicked(payload: &(dyn Any + Send)) -> Self {
        let message = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        Self::Panicked { message: message.unwrap_or("no message").to_owned() }
    }
}

/// Runs `work`, turning a panic into an error. The caller must not use what `work` left half done.
pub(crate) fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| Err(Error::panicked(&*payload)))
}
