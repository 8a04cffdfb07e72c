//! The choices that go into a new capture instance.

use std::time::Duration;

use rkyv::{Archive, Deserialize, Serialize};

/// Whether an instance offers net changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NetChanges {
    /// If the table has a primary key, or an index is named.
    #[default]
    IfKeyed,
    /// Yes; refuse if nothing identifies the rows.
    On,
    /// No.
    Off,
}

/// How long the cleanup job leaves an instance's changes, counted back from the database's last commit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub enum Retention {
    /// For good, unless someone gives the cleanup job a retention.
    #[default]
    UntilSet,
    /// For the cleanup job's retention, which starts at three days.
    Job,
    /// For this long, whatever the job's retention.
    For(Duration),
    /// For good, whatever the job's retention.
    Forever,
}

/// What a new capture instance takes from its table.
///
/// By default it takes every column, also those added later, offers net changes if the table has
/// a primary key, and keeps its history.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CaptureOptions {
    pub(super) name: Option<String>,
    pub(super) columns: Option<Vec<String>>,
    fixed_shape: bool,
    pub(super) index: Option<String>,
    pub(super) net_changes: NetChanges,
    pub(super) role: Option<String>,
    pub(super) filegroup: Option<String>,
    pub(super) retention: Retention,
}

impl CaptureOptions {
    /// The defaults of `sp_cdc_enable_table`: a fixed shape, and the cleanup job's retention.
    pub fn sql_server() -> Self {
        Self::default().fixed_shape().retention(Retention::Job)
    }

    /// Names the instance; by default it is `<schema>_<table>`.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Captures only these columns, in the table's order. This fixes the shape.
    pub fn columns(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { columns: Some(names.into_iter().map(Into::into).collect()), ..self.fixed_shape() }
    }

    /// Ignores columns that are added later, and refuses to have a captured one renamed.
    pub fn fixed_shape(self) -> Self {
        Self { fixed_shape: true, ..self }
    }

    /// Identifies rows by this unique index instead of the primary key.
    pub fn index(self, name: impl Into<String>) -> Self {
        Self { index: Some(name.into()), ..self }
    }

    /// Chooses whether net changes are offered.
    pub fn net_changes(self, net_changes: NetChanges) -> Self {
        Self { net_changes, ..self }
    }

    /// Records the role that T-SQL readers must belong to.
    pub fn role(self, name: impl Into<String>) -> Self {
        Self { role: Some(name.into()), ..self }
    }

    /// Stores the changes in this filegroup's directory.
    pub fn filegroup(self, name: impl Into<String>) -> Self {
        Self { filegroup: Some(name.into()), ..self }
    }

    /// Chooses how long changes are kept.
    pub fn retention(self, retention: Retention) -> Self {
        Self { retention, ..self }
    }

    pub(super) fn follows_columns(&self) -> bool {
        !self.fixed_shape
    }
}
