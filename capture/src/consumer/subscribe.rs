//! Where a feed opens: from its start, its consumer's position, or a cursor that the caller kept.

use std::time::Duration;

use rowtide_engine::env::Lock;
use rowtide_engine::{Lsn, ObjectId};

use super::cursor::digest_of;
use super::{Cursor, Files, Part, Position, Record};
use crate::error::{Error, Result};
use crate::{Capture, Instance, View};

/// Where a feed begins if it has no position yet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    /// With the tables' rows as they stand, and then every later change.
    #[default]
    Snapshot,
    /// At the earliest commit from which all the changes of all its tables are kept.
    Earliest,
    /// With the next commit.
    Now,
    /// With this commit, or the first one after it.
    At(Lsn),
}

/// Whose word counts for a feed's position.
#[derive(Clone, Copy, Debug, Default)]
pub enum Resume {
    /// The consumer's last acknowledgement.
    #[default]
    Acknowledged,
    /// The caller's, who has this cursor or has read nothing.
    Kept(Option<Cursor>),
}

/// What a feed asks for as it opens.
#[derive(Clone, Debug, Default)]
pub struct Subscription {
    /// The consumer's name, if it has one.
    pub consumer: Option<String>,
    /// `None` means those that the consumer follows, or else all.
    pub instances: Option<Vec<ObjectId>>,
    /// Where to begin.
    pub start: Start,
    /// Where to go on.
    pub resume: Resume,
    /// A new cap on the consumer's lag.
    pub max_lag: Option<Duration>,
}

impl Capture {
    /// Settles a feed's instances, sorted by id, and its first cursor, unless `approve` refuses
    /// them. For a consumer both are durable when this returns.
    pub fn subscribe<E: From<Error>>(
        &self,
        request: &Subscription,
        approve: impl FnOnce(&[View], Position) -> Result<(), E>,
    ) -> Result<(Vec<View>, Cursor), E> {
        let Some(name) = &request.consumer else {
            let views = self.chosen(request.instances.as_deref())?;
            let cursor = self.first_cursor(request, &views)?;
            return approve(&views, cursor.position).map(|()| (views, cursor));
        };
        let files = Files::of(self.engine());
        let _gate = files.gate(Lock::Exclusive)?;
        let old = files.find(name)?;
        let views = match (&request.instances, &old) {
            (None, Some(old)) => self.followed_by(old)?,
            (asked, _) => self.chosen(asked.as_deref())?,
        };
        let cursor = match &old {
            Some(old) => self.resumed_cursor(request, old, &views)?,
            None => match self.first_cursor(request, &views)? {
                cursor if cursor.ticket == 0 => self.with_new_ticket(cursor, name, 0),
                cursor => cursor,
            },
        };
        approve(&views, cursor.position)?;
        let record = Record {
            name: old.as_ref().map_or(name, |old| &old.name).clone(),
            instances: named(&views),
            cursor,
            max_lag: request
                .max_lag
                .or(old.as_ref().and_then(|old| old.max_lag))
                .filter(|&cap| cap < Duration::MAX),
            updated: self.engine().now(),
        };
        if old.is_none_or(|old| Record { updated: record.updated, ..old } != record) {
            files.add(&record)?;
        } else {
            files.settle()?;
        }
        tracing::info!(consumer = name, lsn = %cursor.lsn(), "a consumer has opened its feed");
        Ok((views, cursor))
    }

    fn chosen(&self, instances: Option<&[ObjectId]>) -> Result<Vec<View>> {
        self.engine().refresh()?;
        let mut ids = match instances {
            Some(ids) => ids.to_vec(),
            None => Instance::all(&self.engine().catalog())?.iter().map(Instance::id).collect(),
        };
        ids.sort_unstable();
        ids.dedup();
        let views = ids.into_iter().map(|id| self.view(id)).collect::<Result<Vec<_>>>()?;
        let mut tables = hashbrown::HashSet::new();
        match views
            .iter()
            .map(|view| view.instance().table())
            .find(|table| !tables.insert(table.id()))
        {
            Some(table) => Err(Error::TwoInstancesInFeed { table: table.name().to_string() }),
            None if views.is_empty() => Err(Error::NothingToFollow),
            None => Ok(views),
        }
    }

    fn followed_by(&self, record: &Record) -> Result<Vec<View>> {
        if record.instances.is_empty() {
            return Err(Error::NothingToFollow);
        }
        let view = |(id, name): &(ObjectId, String)| {
            self.find_view(*id)?.ok_or_else(|| Error::InstanceGone { instance: name.clone() })
        };
        record.instances.iter().map(view).collect()
    }

    fn first_cursor(&self, request: &Subscription, views: &[View]) -> Result<Cursor> {
        let cursor = match request.resume {
            Resume::Kept(Some(cursor)) => {
                cursor.check_history(self.engine())?;
                if cursor.instances != digest_of(&ids(views)) {
                    return Err(Error::CursorOfOtherInstances);
                }
                cursor
            }
            _ => Cursor::new(self.engine(), &ids(views), self.position_of(request.start, views)?),
        };
        self.checked(cursor, views)
    }

    fn resumed_cursor(
        &self,
        request: &Subscription,
        old: &Record,
        views: &[View],
    ) -> Result<Cursor> {
        let consumer = || old.name.clone();
        let has_nothing = old.cursor.position.part == Part::Snapshot;
        let remaining = self.views_of(&old.ids())?;
        if ids(views) != ids(&remaining) {
            if !has_nothing {
                let instances = old.instances.iter().map(|(_, name)| name.clone()).collect();
                return Err(Error::ConsumerFollowsOthers { consumer: consumer(), instances });
            }
            let cursor = Cursor::new(self.engine(), &ids(views), self.snapshot_position());
            return Ok(self.with_new_ticket(cursor, &old.name, old.cursor.ticket));
        }
        self.check_not_expired(old)?;
        let cursor = match request.resume {
            Resume::Acknowledged => old.cursor,
            Resume::Kept(None) => {
                old.cursor.moved_to(self.engine(), self.position_of(request.start, views)?)
            }
            Resume::Kept(Some(kept)) if kept.ticket == old.cursor.ticket => kept,
            // A reset overrules the caller's cursor, and the feed's first event says so.
            Resume::Kept(Some(_)) if has_nothing => old.cursor,
            Resume::Kept(Some(kept)) => {
                kept.check_history(self.engine())?;
                return Err(Error::CursorOfOtherConsumer { consumer: consumer() });
            }
        };
        cursor.check_history(self.engine())?;
        if matches!(request.resume, Resume::Acknowledged) {
            Ok(cursor)
        } else {
            self.checked(cursor, views)
        }
    }

    /// The cursor, if all that follows it is kept. A snapshot starts afresh, so it needs nothing old.
    fn checked(&self, cursor: Cursor, views: &[View]) -> Result<Cursor> {
        if cursor.position.part == Part::Snapshot {
            return Ok(cursor.moved_to(self.engine(), self.snapshot_position()));
        }
        views.iter().try_for_each(|view| view.check_kept(cursor.position.needs_from()))?;
        Ok(cursor)
    }

    fn position_of(&self, start: Start, views: &[View]) -> Result<Position> {
        let head = self.snapshot_position();
        let began = |view: &View| view.instance().created().lsn;
        Ok(match start {
            Start::Snapshot => head,
            Start::Now => Position::after(head.commit),
            Start::Earliest => {
                let removed = views.iter().filter_map(View::removed_through).max();
                let first = views.iter().map(began).min().unwrap_or(head.commit);
                Position::after(removed.unwrap_or(first.previous()))
            }
            Start::At(asked) => {
                if let Some(view) = views.iter().find(|view| asked < began(view)) {
                    let instance = view.instance().name().to_owned();
                    return Err(Error::StartsBeforeCapture { instance, asked, began: began(view) });
                }
                if asked.previous() > head.commit {
                    return Err(Error::StartsPastEnd { asked, last: head.commit });
                }
                Position::after(asked.previous())
            }
        })
    }
}

pub(super) fn named(views: &[View]) -> Vec<(ObjectId, String)> {
    views.iter().map(|view| (view.instance().id(), view.instance().name().to_owned())).collect()
}

fn ids(views: &[View]) -> Vec<ObjectId> {
    views.iter().map(|view| view.instance().id()).collect()
}
