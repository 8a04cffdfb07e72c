//! The settings of the capture and cleanup jobs, and the values that each may have.

use std::fmt;
use std::ops::RangeInclusive;

use rkyv::{Archive, Deserialize, Serialize};

use super::JobKind;
use crate::error::{Error, Result};

/// Names one of the [`JobSettings`], in errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields of `JobSettings` are documented")]
pub enum JobSetting {
    MaxTransactions,
    MaxScans,
    Continuous,
    PollingSeconds,
    RetentionMinutes,
    Threshold,
}

impl JobSetting {
    /// The values that it may have.
    pub fn range(self) -> RangeInclusive<i64> {
        match self {
            Self::MaxTransactions | Self::MaxScans => 1..=i32::MAX.into(),
            Self::Continuous => 0..=1,
            Self::PollingSeconds => 0..=86_399,
            Self::RetentionMinutes => 1..=52_594_800,
            Self::Threshold => 1..=i64::MAX,
        }
    }

    /// Refuses a value outside its range.
    pub fn check(self, value: i64) -> Result<()> {
        if self.range().contains(&value) {
            Ok(())
        } else {
            Err(Error::SettingOutOfRange { setting: self, value })
        }
    }

    fn job(self) -> JobKind {
        if matches!(self, Self::RetentionMinutes | Self::Threshold) {
            JobKind::Cleanup
        } else {
            JobKind::Capture
        }
    }
}

impl fmt::Display for JobSetting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::MaxTransactions => "maxtrans",
            Self::MaxScans => "maxscans",
            Self::Continuous => "continuous",
            Self::PollingSeconds => "pollinginterval",
            Self::RetentionMinutes => "retention",
            Self::Threshold => "threshold",
        })
    }
}

/// A job's settings. Those of the other kind of job are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Archive, Serialize, Deserialize)]
pub struct JobSettings {
    /// The transactions in one scan.
    pub max_transactions: i64,
    /// The scans that a job makes before it stops, unless it is continuous.
    pub max_scans: i64,
    /// Whether the capture job keeps running.
    pub continuous: bool,
    /// An upper bound on the pause between scans; capture never waits that long.
    pub polling_seconds: i64,
    /// How long changes are kept.
    pub retention_minutes: i64,
    /// SQL Server's rows per delete. Cleanup removes whole blocks, with the same result for any value.
    pub threshold: i64,
}

/// New values for some of the [`JobSettings`].
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs, reason = "the fields of `JobSettings` are documented")]
pub struct JobChanges {
    pub max_transactions: Option<i64>,
    pub max_scans: Option<i64>,
    pub continuous: Option<bool>,
    pub polling_seconds: Option<i64>,
    pub retention_minutes: Option<i64>,
    pub threshold: Option<i64>,
}

impl JobChanges {
    pub(super) fn check(&self, job: JobKind) -> Result<()> {
        let settings = [
            (JobSetting::PollingSeconds, self.polling_seconds),
            (JobSetting::RetentionMinutes, self.retention_minutes),
            (JobSetting::Threshold, self.threshold),
            (JobSetting::MaxTransactions, self.max_transactions),
            (JobSetting::MaxScans, self.max_scans),
            (JobSetting::Continuous, self.continuous.map(i64::from)),
        ];
        let given = || settings.iter().filter_map(|&(setting, value)| Some((setting, value?)));
        match given().find(|(setting, _)| setting.job() != job) {
            Some((setting, _)) => Err(Error::SettingOfOtherJob { job, setting }),
            None => given().try_for_each(|(setting, value)| setting.check(value)),
        }
    }
}
