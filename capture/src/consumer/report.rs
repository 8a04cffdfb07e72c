//! How each consumer stands.

use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

use rowtide_engine::types::DateTime;
use rowtide_engine::{Lsn, ObjectId, Stamp};

use super::{Cursor, Files, Part, Record};
use crate::error::Result;
use crate::{Capture, time};

/// A named consumer, at one moment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Consumer {
    /// Its name.
    pub name: String,
    /// The id and name of each capture instance that it follows.
    pub instances: Vec<(ObjectId, String)>,
    /// What it would meet on opening.
    pub state: ConsumerState,
    /// Its position.
    pub cursor: Cursor,
    /// When its position or settings last changed.
    pub updated: DateTime,
    /// The captured changes that are kept and that it has not acknowledged.
    pub unread_changes: u64,
    /// The age of the oldest of them.
    pub lag: Duration,
    /// The lag beyond which cleanup may pass it.
    pub max_lag: Option<Duration>,
    /// Whether it keeps changes that their retention would have let go.
    pub holds_past_retention: bool,
}

/// What a consumer would meet on opening.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ConsumerState {
    /// A snapshot, as it has not yet acknowledged a whole one.
    Snapshot,
    /// The changes after its position.
    Streaming,
    /// An error until it is reset: it has lost changes among these commits.
    Expired(RangeInclusive<Lsn>),
    /// An error, as the capture instance of this name has been disabled.
    InstanceGone(String),
}

impl fmt::Display for ConsumerState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Snapshot => "snapshot",
            Self::Streaming => "streaming",
            Self::Expired(_) => "expired",
            Self::InstanceGone(_) => "instance gone",
        })
    }
}

impl Capture {
    /// Every named consumer, by name.
    pub fn consumers(&self) -> Result<Vec<Consumer>> {
        Files::of(self.engine()).all()?.into_iter().map(|record| self.report(record)).collect()
    }

    fn report(&self, record: Record) -> Result<Consumer> {
        let position = record.cursor.position;
        let (mut unread_changes, mut lag, mut is_overdue) = (0, Duration::ZERO, false);
        let mut gone = None;
        for (id, name) in &record.instances {
            let Some(view) = self.find_view(*id)? else {
                gone = Some(name.clone());
                continue;
            };
            let Some(first) = view.first_change_from(position.needs_from())? else { continue };
            unread_changes += match position.part {
                Part::Commands(done) => view.count_from(position.commit, done.saturating_add(1))?,
                _ => view.count_from(first.lsn, 0)?,
            };
            lag = lag.max(self.age_of(first));
            is_overdue |= self.retention_mark(&view)?.is_some_and(|mark| first.lsn < mark);
        }
        let lost = self.lost_by(&record)?;
        let holds = lost.is_none() && record.max_lag.is_none_or(|cap| lag <= cap);
        let state = match (lost, gone, position.part) {
            (Some(lost), ..) => ConsumerState::Expired(lost),
            (_, Some(instance), _) => ConsumerState::InstanceGone(instance),
            (.., Part::Snapshot) => ConsumerState::Snapshot,
            _ => ConsumerState::Streaming,
        };
        let Record { name, instances, cursor, max_lag, updated } = record;
        Ok(Consumer {
            name,
            instances,
            state,
            cursor,
            updated,
            unread_changes,
            lag,
            max_lag,
            holds_past_retention: holds && is_overdue,
        })
    }

    pub(crate) fn age_of(&self, commit: Stamp) -> Duration {
        time::between(commit.time, self.engine().now())
    }
}
